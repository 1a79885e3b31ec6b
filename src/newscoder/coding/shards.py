"""An archive as shards, each small enough to lose and large enough to be worth sending."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import xxhash

from newscoder.core.document import Document
from newscoder.core.hints import Hints

SECONDS = 15
"""Of one core's work, at most."""
CHARACTERS = 2_000_000
"""At most, which bounds the memory that a quick model needs."""
DOCUMENTS = 2000


@dataclass(frozen=True)
class Shard:
    """Documents by column, which travels between processes much faster than by row."""

    number: int
    ids: list[str]
    texts: list[str]
    metadata: list[Mapping[str, str]]
    hints: list[Hints] | None = None
    """From a table."""

    @property
    def documents(self) -> Iterator[Document]:
        return map(Document, self.ids, self.texts, self.metadata)

    def document_digests(self) -> list[int]:
        return list(map(document_digest, self.documents))

    def digest(self) -> str:
        """Identify the content, whichever file it came from."""
        metadata = ["\x1f".join([*row, *row.values()]) for row in self.metadata]
        content = xxhash.xxh3_64()
        for column in (self.ids, self.texts, metadata, map(repr, self.hints or ())):
            for cell in column:
                content.update(cell.encode(errors="replace"))
                content.update(b"\0")
        return content.hexdigest()


def document_digest(document: Document) -> int:
    """Identify a document by its id, its text and the metadata that it has."""
    cells = sorted(f"{name}\x1f{cell}" for name, cell in document.meta.items() if cell)
    return xxhash.xxh3_64_intdigest("\0".join([document.id, document.text, *cells]).encode(errors="replace"))


def cut(
    batches: Iterable[list[Document]],
    pace: float,
    length_of: Callable[[int], int | None] = lambda number: None,
    first: int = 0,
) -> Iterator[Shard]:
    """Cut for a model that codes `pace` characters a second.

    The cuts depend on the texts alone, and not on a clock or the workers, so every run has the same.
    `length_of` knows the shards of an unfinished run, which another version may have cut at another pace.
    """
    room = min(CHARACTERS, SECONDS * pace)
    shard, size, length = Shard(first, [], [], []), 0, length_of(first)
    for batch in batches:
        for document in batch:
            shard.ids.append(document.id)
            shard.texts.append(document.text)
            shard.metadata.append(document.meta)
            size += len(document.text)
            if len(shard.ids) == (length or DOCUMENTS) or (size >= room and not length):
                yield shard
                shard, size, length = Shard(shard.number + 1, [], [], []), 0, length_of(shard.number + 1)
    if shard.ids:
        yield shard
