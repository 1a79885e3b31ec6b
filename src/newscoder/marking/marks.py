"""An article, and the marks that people or the model give it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from newscoder.core.document import Document
from newscoder.core.eligibility import condition_of, in_dependency_order, parent_of
from newscoder.core.variable import Variable

NO_PASSAGE = -1

_NOT_OF_A_WORDING = re.compile(r"\b(?:a|an|the)\b|[^\w\s]")


@dataclass(frozen=True)
class Article:
    text: str
    date: str = ""
    outlet: str = ""
    dateline: str = ""

    @classmethod
    def of(cls, document: Document) -> Self:
        meta: Mapping[str, str] = document.meta
        dateline = next((cell for name, cell in meta.items() if name.casefold() == "dateline"), "")
        return cls(document.text, meta.get("date", ""), meta.get("source", ""), dateline)


class Mark(NamedTuple):
    variable: str
    event: str = ""
    start: int = NO_PASSAGE
    end: int = NO_PASSAGE
    text: str = ""
    value: str = ""
    confidence: float = 1.0


@dataclass(frozen=True)
class Example:
    article: Article
    marks: Sequence[Mark]
    read: Collection[str]
    """The variables that people looked for. Where one of them has no mark, there is nothing to find."""

    def of(self, variable: str) -> list[Mark]:
        return [mark for mark in self.marks if mark.variable == variable]

    @property
    def events(self) -> list[list[Mark]]:
        return events_of(self.marks)


def events_of(marks: Sequence[Mark]) -> list[list[Mark]]:
    events: dict[str, list[Mark]] = {}
    for mark in marks:
        if mark.event:
            events.setdefault(mark.event, []).append(mark)
    return list(events.values())


def where_conditions_hold(variables: Sequence[Variable], marks: Sequence[Mark]) -> list[Mark]:
    """Keep the marks of these variables, but none in an event whose codes do not meet its `only_if`."""
    kept = [mark for mark in marks if any(mark.variable == variable.name for variable in variables)]
    for variable in in_dependency_order(variables):
        if parent := parent_of(variable, variables):
            codes = [parent.codes[position] for position in condition_of(variable).positions(parent)]
            events = {mark.event for mark in kept if mark.variable == parent.name and mark.value in codes}
            kept = [mark for mark in kept if mark.variable != variable.name or mark.event in events]
    return kept


def wording(words: str) -> str:
    """ "The Mayor," and "mayor" are one wording."""
    plain = _NOT_OF_A_WORDING.sub(" ", words.casefold()).split()
    return " ".join(plain or words.casefold().split())
