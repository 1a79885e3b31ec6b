"""Finished shards, kept in `FILE.shards` beside the output until that is whole, or for its next update."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import xxhash

from newscoder.coding.rows import documents_of, totals_of
from newscoder.coding.shards import Shard
from newscoder.core.errors import NewscoderError, count
from newscoder.core.run import remark

FORMAT = 1
_RECORD = "job.json"
_PATTERN = "[0-9]" * 7 + "-*-*.arrow"


def shard_folder(out: Path) -> Path:
    return out.with_name(f"{out.name}.shards")


class Checkpoint:
    """A file's name holds the shard's number, the digest of its input, and the digest of the file."""

    def __init__(self, out: Path, job: Mapping[str, str], force: bool) -> None:
        """`job` holds what shards depend on besides their input, each under the words for a change in it."""
        self.out, self.folder, self.job, self.force = out, shard_folder(out), job, force
        self.files = {int(path.name.partition("-")[0]): path for path in self.folder.glob(_PATTERN)}
        self.reused = self.added = 0
        if self.files:
            before = self._recorded_job()
            if change := next((words for words in job if before.get(words) != job[words]), None):
                self._drop(list(self.files), change)
                remark(f"The shards in {self.folder} were of a run with {change}, so all is coded anew.")
        if self.files:
            remark(f"Going on from {count(len(self.files), 'finished shard')} in {self.folder}.")

    def length_of(self, number: int) -> int | None:
        """Count the documents of a finished shard."""
        return totals_of(coded).documents if (coded := self._read(number)) else None

    def find(self, shard: Shard, digest: str) -> bytes | None:
        if (coded := self._read(shard.number)) is None:
            return None
        if self.files[shard.number].stem.split("-")[1] != digest:
            self._drop([shard.number], f'other input (first among the documents from "{shard.ids[0]}" on)')
            return None
        self.reused += 1
        return coded

    def keep_only(self, archive: Counter[int], force: bool) -> Counter[int]:
        """Keep the shards whose documents are all still in the archive, and give those documents.

        A shard with an abstention goes too, so that its texts are asked about again.
        """
        covered, stale, overlaps = Counter[int](), [], False
        for number in sorted(self.files):
            if (coded := self._read(number)) is None:
                continue
            documents = Counter(documents_of(coded))
            overlaps |= not documents or any(document in archive for document in documents)
            is_whole = all(covered[each] + times <= archive[each] for each, times in documents.items())
            if documents and is_whole and not any(totals_of(coded).abstained.values()):
                covered.update(documents)
            else:
                stale.append(number)
        if stale and not overlaps and not force:
            raise NewscoderError(
                f"The sources have none of the texts in {self.out}, whose codes would be lost. An update "
                "takes the whole archive, the old texts with the new.",
                "To replace that file, add --force.",
            )
        self._drop(stale, "other input")
        self.reused = len(self.files)
        return covered

    def add(self, number: int, digest: str, coded: bytes) -> None:
        if not self.files:
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / _RECORD).write_text(json.dumps(self.job, indent=1), encoding="utf-8")
        path = self.folder / f"{number:07}-{digest}-{xxhash.xxh3_64_hexdigest(coded)}.arrow"
        path.write_bytes(coded)
        self.files[number] = path
        self.added += 1

    def cut_to(self, shards: int) -> None:
        """Drop what lies beyond an input of this many shards."""
        self._drop([number for number in self.files if number >= shards], "a longer input")

    def shards(self) -> Iterator[bytes]:
        return (path.read_bytes() for _, path in sorted(self.files.items()))

    def remove(self) -> None:
        for path in [*self.folder.glob(_PATTERN), self.folder / _RECORD]:
            path.unlink(missing_ok=True)
        with suppress(OSError):  # it holds files of the user's, or was never made
            self.folder.rmdir()

    def _read(self, number: int) -> bytes | None:
        if (path := self.files.get(number)) is None:
            return None
        coded = path.read_bytes()
        if not path.stem.endswith(xxhash.xxh3_64_hexdigest(coded)):  # as after a power cut
            self.files.pop(number).unlink()
            return None
        return coded

    def _recorded_job(self) -> Mapping[str, str]:
        try:
            return dict(json.loads((self.folder / _RECORD).read_text(encoding="utf-8")))
        except (OSError, ValueError):
            return {}

    def _drop(self, numbers: list[int], change: str) -> None:
        if numbers and not self.force:
            raise NewscoderError(
                f"{self.folder} holds the unfinished work of a run with {change}.",
                "Repeat that run to finish it, choose another --out, or add --force to code again "
                "whatever differs.",
            )
        for number in numbers:
            self.files.pop(number).unlink()


@contextmanager
def checkpointing(out: Path, job: Mapping[str, str], force: bool, keep: bool) -> Iterator[Checkpoint]:
    """Clear the shards away once the block has written the output, unless they are to be kept."""
    try:
        checkpoint = Checkpoint(out, job, force)
        try:
            yield checkpoint
        except BaseException:
            if checkpoint.added:
                remark(f"The work so far is kept in {checkpoint.folder}. The same command goes on from it.")
            raise
        if not keep:
            checkpoint.remove()
    except OSError as error:
        raise NewscoderError(
            f"Cannot keep the work on {out}: {error.strerror or error}. "
            "Check that the disk has room, and run the same command to go on."
        ) from error
