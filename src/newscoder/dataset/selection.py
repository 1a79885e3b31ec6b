"""Choose documents from a stream, step by step, and count what each step excludes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Protocol

import pandas as pd

from newscoder.core.codes import sorted_codes
from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError, count
from newscoder.core.options import ReadOptions
from newscoder.core.sheet import column_key, find_column
from newscoder.dataset.conditions import (
    WORDS,
    locate,
    parse_condition,
    quoted,
    renamed,
    warn_of_undecided,
    word_count,
)

_PERIOD_LENGTHS = {"year": 4, "month": 7}
_SHOWN_VALUES = 1000


@dataclass(frozen=True)
class Exclusion:
    """One step in the choice of a corpus."""

    step: str
    """Its kind: `where`, `search`, `duplicates`."""
    criterion: str
    excluded: int
    left: int


class SelectionStep(Protocol):
    kind: str
    criterion: str

    def keep(self, documents: list[Document]) -> list[Document]: ...

    def finish(self, anything_left: bool) -> str:
        """Give the warnings that had to wait for the end. If nothing is left, give a sentence that helps."""


class Selection:
    """Use as `for batch in Selection(where, options).batches(read_documents(...))`.

    A broken condition is refused at once. An unknown column, and a step that leaves nothing, show only
    when the stream ends.
    """

    def __init__(
        self, where: Sequence[str], options: ReadOptions, then: Sequence[SelectionStep] = ()
    ) -> None:
        self._steps: list[SelectionStep] = [*(_Where(text, options) for text in where), *then]
        self._left = [0] * len(self._steps)
        self.read = 0

    @property
    def exclusions(self) -> list[Exclusion]:
        return [
            Exclusion(step.kind, step.criterion, before - left, left)
            for step, before, left in zip(self._steps, [self.read, *self._left], self._left, strict=False)
        ]

    def batches(self, batches: Iterable[list[Document]]) -> Iterator[list[Document]]:
        for batch in batches:
            self.read += len(batch)
            for place, step in enumerate(self._steps):
                batch = step.keep(batch)
                self._left[place] += len(batch)
            if batch:
                yield batch
        for step, done in zip(self._steps, self.exclusions, strict=True) if self.read else ():
            advice = step.finish(done.left > 0)
            if not done.left:
                what = "search" if step.kind == "search" else "condition"
                before = (
                    f" of {self.read:,} that the steps before it left" if done.excluded < self.read else ""
                )
                raise NewscoderError(
                    f"No document is left: the {what} '{step.criterion}' excluded the "
                    f"{count(done.excluded, 'document')}{before}. {advice}".strip()
                )


class _Where:
    kind = "where"

    def __init__(self, criterion: str, options: ReadOptions) -> None:
        self.criterion, self.options = criterion, options
        self.condition = parse_condition(criterion, options.date_order)
        self.key = column_key(renamed(self.condition.column, options))
        self.columns = dict.fromkeys(["id", "text", WORDS])
        self.values: Counter[str] = Counter()
        self.undecided: Counter[str] = Counter()
        self.ends: list[str] = []

    def keep(self, documents: list[Document]) -> list[Document]:
        headers = dict.fromkeys(header for document in documents for header in document.meta)
        self.columns |= headers | dict.fromkeys(_PERIOD_LENGTHS if "date" in headers else ())
        matching = [header for header in headers if column_key(header) == self.key]
        cells = pd.Series(
            [self._cell(document, matching) for document in documents], name=self.key, dtype=object
        )
        met, undecided = self.condition.judge(cells)
        self.undecided.update(cells[undecided])
        if self.condition.is_ordering:
            ordered = sorted_codes({*self.ends, *cells[~undecided]})
            self.ends = ordered[:1] + ordered[-1:]
        if len(self.values) < _SHOWN_VALUES:
            self.values.update(cell[:30] for cell in cells)
        return list(compress(documents, met))

    def _cell(self, document: Document, headers: Sequence[str]) -> str:
        for header in headers:
            if header in document.meta:
                return document.meta[header]
        if self.key in _PERIOD_LENGTHS:
            return document.meta.get("date", "")[: _PERIOD_LENGTHS[self.key]]
        if self.key == WORDS:
            return str(word_count(document.text))
        return {"id": document.id, "text": document.text}.get(self.key, "")

    def finish(self, anything_left: bool) -> str:
        if not find_column(self.key, self.columns):
            locate("The source", self.condition.column, self.columns, self.options)
        if anything_left:
            warn_of_undecided(self.criterion, self.undecided.total(), "document", self.undecided)
        if self.ends:
            return "That column runs from {} to {}.".format(*self.ends)
        return f"That column has {quoted(value for value, _ in self.values.most_common())}."
