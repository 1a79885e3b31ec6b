"""One run of `code`, from its sources to a DataFrame or a file."""

import json
import os
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from newscoder.coding.checkpoint import FORMAT, Checkpoint, checkpointing, shard_folder
from newscoder.coding.options import CodeOptions
from newscoder.coding.pipeline import Pipeline
from newscoder.coding.result import Coded
from newscoder.coding.rows import METADATA, marks_of, table_of, texts_read, totals_of
from newscoder.coding.second_coder import SecondCoder, prompts_of, usage_warnings
from newscoder.coding.shards import Shard, cut, document_digest
from newscoder.coding.submission import check_submission, is_submission, write_submission
from newscoder.coding.survey import Survey
from newscoder.coding.totals import Totals
from newscoder.coding.verdicts import scores_for_archive, scores_of_run
from newscoder.core.coded import CodedMeta
from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.hints import AskedModel
from newscoder.core.options import ReadOptions
from newscoder.core.run import Message, collecting_warnings, filtering, remark, task, warn
from newscoder.core.scores import Scores
from newscoder.core.settings import adapter
from newscoder.dataset.selection import Selection
from newscoder.files.output import check_output, replacing, write_sidecar
from newscoder.files.record import read_record, sidecar_path
from newscoder.files.sources import Sources, read_documents
from newscoder.files.tables import check_table_path, write_table
from newscoder.llm.prompt import prompt_key
from newscoder.llm.session import UsageForecast
from newscoder.marking.extractor import asked_models
from newscoder.marking.table import marks_frame
from newscoder.model.folder import fingerprint
from newscoder.version import __version__

SLOW = 200_000
"""Characters a second. Beside a slower model, reading the archive twice costs next to nothing."""
_BYTES_AT_ONCE = 4_000_000


class CodingJob:
    def __init__(
        self,
        pipeline: Pipeline,
        second: SecondCoder,
        source: Sources,
        options: CodeOptions,
        reading: ReadOptions,
        out: Path | None,
        marks_out: Path | None,
    ) -> None:
        self.pipeline, self.model, self.layout = pipeline, pipeline.model, pipeline.layout
        self.source, self.options, self.reading = source, options, reading
        self.out, self.marks_out = out, marks_out
        self.replaces = options.force or options.update
        self.selection = Selection(options.where, reading)
        self.fingerprint = fingerprint(self.model)
        self.archive = self.survey = Survey()
        """In an update, `survey` is of the new documents alone."""
        self.covered = Counter[int]()
        """The documents that an update need not code."""
        self.second, self.prompts = second, prompts_of(self.model)
        self.totals, self.scores = Totals(), self.model.scores

    def to_frame(self) -> pd.DataFrame:
        self._check_marks_out()
        shards = list(self._code(None))
        frame = pd.concat(self._frames(shards), ignore_index=True)
        frame.attrs["newscoder"] = adapter(CodedMeta).dump_python(self._meta(), mode="json")
        self._write_marks(shards)
        return frame

    def to_file(self, out: Path) -> Coded:
        if is_submission(out):
            check_submission(self.layout)
        self._check_rows(0)
        self._check_marks_out()
        check_output(out, self._may_replace(out))
        update = self.options.update
        with (
            checkpointing(out, self._identity(), self.replaces, keep=update) as checkpoint,
            collecting_warnings() as warnings,
        ):
            shards = sum(1 for _ in self._code(checkpoint))
            if not update:
                checkpoint.cut_to(shards)
            self._write_marks(checkpoint.shards())
            batches = self._frames(checkpoint.shards())
            with replacing(out) as new, closing(batches):
                if is_submission(out):
                    write_submission(new, batches, self.layout.variables[0])
                else:
                    write_table(new, batches, variables=self.layout.variables)
            coded = replace(
                Coded.of(out, self._meta(), self.totals, self.selection.exclusions),
                shards=len(checkpoint.files),
                resumed_shards=checkpoint.reused,
                marks_out=self.marks_out,
                new_documents=self.survey.documents,
                new_unlike_training=self.survey.is_unlike(self.model.profile),
            )
            write_sidecar(out, coded.sidecar() | {"warnings": warnings})
        return coded

    def _identity(self) -> dict[str, str]:
        identity = {
            "another format of shards": str(FORMAT),
            "another model": self.fingerprint,
            "other options": self.layout.key,
        }
        if asked := [
            (p.share_asked, p.recipe.prompt and prompt_key(p.recipe.prompt))
            for p in self.model.parts
            if p.hinting or p.recipe.prompt
        ]:
            identity["another language model or gate"] = json.dumps(asked)
        return identity

    def _may_replace(self, path: Path) -> bool:
        """An update replaces only what `code` wrote."""
        ours = self.options.update and (read_record(path) or {}).get("command") == "code"
        return self.options.force or ours

    def _check_rows(self, rows: int) -> None:
        if self.out and not is_submission(self.out):
            check_table_path(self.out, rows)
        if self.marks_out:
            check_table_path(self.marks_out, sum(self.totals.marks.values()))

    def _check_marks_out(self) -> None:
        if not self.marks_out:
            return
        if self.out and self.out.resolve() == self.marks_out.resolve():
            raise NewscoderError("The codes and the marks are two tables.", "Give --marks-out another name.")
        check_table_path(self.marks_out)
        # A run that was stopped between its two tables has left this one.
        unfinished = self.out and not self.out.exists() and shard_folder(self.out).exists()
        is_left = bool(unfinished) and sidecar_path(self.marks_out).exists()
        check_output(self.marks_out, self._may_replace(self.marks_out) or is_left)

    def _write_marks(self, shards: Iterable[bytes]) -> None:
        if self.marks_out:
            with replacing(self.marks_out) as new:
                write_table(new, map(marks_frame, _joined(map(marks_of, shards))))
            verdicts = {v.name: self.scores[v.name].verdict for v in self.layout.marked}
            write_sidecar(self.marks_out, {"model": self.fingerprint, "marks_by_machine": verdicts})

    def _code(self, checkpoint: Checkpoint | None) -> Iterator[bytes]:
        with self.pipeline.cluster() as cluster, _without_repeated_remarks():
            if checkpoint and self.options.update:
                self._take_over(checkpoint)
            shards, total = self.survey.watch(self._shards(checkpoint)), None
            if self.prompts or self.model.pace < SLOW or (self.out and self.out.suffix.lower() == ".xlsx"):
                # A first pass finds a broken row, too many rows or foreign texts before the night is spent.
                self._first_pass(shards)
                self._valid_scores()
                shards, total = self._shards(checkpoint), self.survey.documents
            with (
                task("Coding", total) as advance,
                closing(self.pipeline.coded(shards, checkpoint, cluster)) as results,
            ):
                for coded in results:
                    self.totals.add(totals := totals_of(coded))
                    self._check_rows(self.totals.rows)
                    advance(totals.documents)
                    yield coded
            self._review()

    def _take_over(self, checkpoint: Checkpoint) -> None:
        """Count in the shards of earlier runs that still hold."""
        shards = self.archive.watch(self._shards(None))
        archive = Counter(digest for shard in shards for digest in shard.document_digests())
        self.covered, self.survey = checkpoint.keep_only(archive, self.options.force), Survey()
        for coded in checkpoint.shards():
            self.totals.add(totals_of(coded))

    def _valid_scores(self) -> Mapping[str, Scores]:
        if self.covered and self.survey.is_unlike(self.model.profile):
            warn(
                f"The {count(self.survey.documents, 'new text')} are unlike those that the model was trained "
                "on, so its verdicts do not cover them. Have people code a random sample of them."
            )
        return scores_for_archive(self.model, self.archive, self.layout.unit == "document")

    def _first_pass(self, shards: Iterator[Shard]) -> None:
        forecasts = dict.fromkeys(self.prompts, UsageForecast())
        for shard in shards:
            self._check_rows(self.survey.documents)
            for prompt in forecasts:
                session = self.second.session
                texts = shard.texts if prompt.questions else texts_read(self.model, self.layout, shard)
                forecasts[prompt] += session.forecast(prompt, texts)
                if (
                    self.survey.documents == len(shard.ids)
                    and session.endpoint
                    and not forecasts[prompt].kept
                ):
                    session.models(prompt.model)  # a server that is down is found now
        for prompt, forecast in forecasts.items():
            remark(forecast.for_share(self.prompts[prompt]).sentence(prompt.model))

    def _shards(self, checkpoint: Checkpoint | None) -> Iterator[Shard]:
        self.selection = Selection(self.options.where, self.reading)  # each pass counts anew
        outs = filter(None, [self.out, self.marks_out])
        ours = [path for out in outs for path in (out, sidecar_path(out), shard_folder(out))]
        batches = self.selection.batches(read_documents(self.source, self.reading, ours))
        if checkpoint and self.options.update:
            first = max(checkpoint.files, default=-1) + 1
            shards = cut(_without(batches, self.covered.copy()), self.model.pace, first=first)
        else:
            shards = cut(
                batches, self.model.pace, checkpoint.length_of if checkpoint else lambda number: None
            )
        table = self.second.table
        return (replace(shard, hints=table.lookup(shard.ids)) for shard in shards) if table else shards

    def _review(self) -> None:
        totals = self.totals
        if not totals.documents:
            raise NewscoderError("The sources hold no documents. Name a file or folder with texts.")
        if totals.empty:
            given = "0" if self.out and is_submission(self.out) else "blank codes"
            ids = some(totals.first_empty) + (", ..." if totals.empty > len(totals.first_empty) else "")
            warn(f"{count(totals.empty, 'empty text')} got {given}: {ids}")
        if totals.cleaned_away:
            texts = count(totals.cleaned_away, "text")
            warn(f"The model's cleaning leaves no word of {texts}, whose codes are a guess.")
        if totals.trained_ids:
            remark(f"The model was trained on {count(len(totals.trained_ids), 'document')} of this archive.")
        for rows in dict.fromkeys(totals.abstained.values()):
            names = some(name for name, number in totals.abstained.items() if number == rows)
            warn(f"The model had no answer for {names} in {count(rows, 'row')}, which are left blank.")
        for note in usage_warnings(self._asked_models()):
            warn(note)
        self.scores = scores_of_run(replace(self.model, scores=self._valid_scores()), self.second, totals)
        if (unit := self.layout.unit) != "document":
            remark(f"The verdicts cover single {unit}s only if the study's texts were {unit}s.")

    def _frames(self, shards: Iterable[bytes]) -> Generator[pd.DataFrame, None, None]:
        """Give all shards the same columns, though their files had different metadata."""
        names = self.layout.metadata_names(self.totals.metadata, list(self.model.scores))
        if renamed := [f"{old} as {new}" for old, new in names.items() if old != new]:
            remark(f"Columns of the source that are named like the model's are kept: {some(renamed)}.")
        with task("Writing", self.totals.rows) as advance:
            for table in _joined(map(table_of, shards)):
                found = dict(zip(table.column_names, table.columns, strict=True))
                blank = pa.repeat(pa.scalar("", pa.large_string()), len(table))
                columns = {name: found[name] for name in self.layout.leading}
                columns |= {new: found.get(METADATA + old, blank) for old, new in names.items()}
                columns |= {name: found[name] for name in self.layout.trailing}
                yield pa.table(columns).to_pandas(use_threads=False)
                advance(len(table))

    def _asked_models(self) -> tuple[AskedModel, ...]:
        usage = self.totals.usage
        return self.second.asked_models(self.model.parts, usage) + asked_models(self.model.marker, usage)

    def _meta(self) -> CodedMeta:
        names = [variable.name for variable in (*self.layout.variables, *self.layout.marked)]
        home = self.out.parent if self.out else Path()
        return CodedMeta(
            version=__version__,
            model=self.fingerprint,
            unit=self.layout.unit,
            rows=self.totals.rows,
            variables=self.layout.variables,
            marked_variables=self.layout.marked,
            marks_file=_seen_from(home, self.marks_out) if self.marks_out else "",
            verdicts={name: self.scores[name].verdict for name in names},
            scores={name: self.scores[name] for name in names},
            language_models=self._asked_models(),
            unlike_training=self.archive.is_unlike(self.model.profile),
            trained_ids=tuple(self.totals.trained_ids),
            training_hashes=tuple(sorted(self.model.training_hashes)),
            empty_ids=tuple(self.totals.empty_ids)
            if len(self.totals.empty_ids) == self.totals.empty
            else None,
        )


def _without(batches: Iterable[list[Document]], covered: Counter[int]) -> Iterator[list[Document]]:
    for batch in batches:
        new = []
        for document in batch:
            if covered[digest := document_digest(document)]:
                covered[digest] -= 1
            else:
                new.append(document)
        yield new


def _seen_from(folder: Path, file: Path) -> str:
    try:
        return Path(os.path.relpath(file, folder)).as_posix()
    except ValueError:  # Windows has no way from one drive to another
        return file.absolute().as_posix()


def _joined(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Join shards that have the same columns. Writing uses one core, and is quicker for many rows at once."""
    alike: list[pa.Table] = []
    size = 0
    for table in tables:
        if alike and (table.schema != alike[0].schema or size > _BYTES_AT_ONCE):
            yield pa.concat_tables(alike)
            alike, size = [], 0
        alike.append(table)
        size += table.nbytes
    yield pa.concat_tables(alike)


def _without_repeated_remarks() -> AbstractContextManager[None]:
    """Readers say the same on a second pass."""
    said = set()

    def is_new(message: Message) -> bool:
        new = message not in said
        said.add(message)
        return new

    return filtering(is_new)
