"""Cells and marks that hold a number, a date, a place, pasted words or free text."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError
from newscoder.core.numbers import NO_NUMBER
from newscoder.core.options import StudyOptions
from newscoder.core.sheet import ColumnNotes
from newscoder.core.variable import Variable, code_key
from newscoder.files.tables.date_column import DateColumn
from newscoder.sheets.cells import gap_keys, gaps_of, numbers_in, uncodable_keys
from newscoder.sheets.passages import Span, find_words, occurrences, without_position
from newscoder.study.pairing import CoderMark
from newscoder.values.dates import as_date, find_dates, read_date
from newscoder.values.numbers import Number, find_numbers, parse_number, read_number
from newscoder.values.places import coordinates, place, read_place

NOTHING = ("none", "-", "\u2013")
"""A coder's way to say that the text has no such thing."""

_WITH_ID = re.compile(r"(.*?) ?\((\d{2,9})\)")
"""A place with its GeoNames id, as in "Springfield (4250542)"."""
_SEVERAL = {"passage": r"\||\n", "text": r"\||\n"}
_ADVICE = {
    "number": 'which is no number. Write digits, a range such as "200 to 300", or words listed under vague',
    "date": "which is no full date. Write it as YYYY-MM-DD",
}


@dataclass(frozen=True)
class ValueColumn:
    """All that one table has for a variable. It has one decimal mark, and one order of dates."""

    variable: Variable
    table: str
    cells: pd.Series
    """By the rows' numbers."""
    options: StudyOptions

    def marks_in(self, cell: str, row: object, document: Document | None) -> list[CoderMark] | None:
        """Read a sheet's cell, and look its words up in the text. None is "not coded"."""
        key = code_key(cell)
        if code := uncodable_keys(self.variable).get(key):
            return [CoderMark(code)]
        if key in NOTHING:
            return []
        if key in self._gaps:
            return None
        if self.variable.kind != "passage":
            return [self._typed(part, row, document) for part in self._parts(cell)]
        whole = document and "|" not in cell and find_words(cell.strip(), document.text)
        marks: list[CoderMark] = []
        for part in [cell.strip()] if whole else self._parts(cell):
            marks.append(self.pasted(part, row, document, [(mark.start, mark.end) for mark in marks]))
        return marks

    def pasted(self, words: str, row: object, document: Document | None, taken: list[Span]) -> CoderMark:
        """Words of the headline have no offsets, and nor have those of a text that is not at hand."""
        if document and (span := find_words(words, document.text, taken)):
            return CoderMark("", *span, document.text[slice(*span)])
        if document and not find_words(words, document.meta.get("title", "")):
            raise NewscoderError(
                f'{self.table}, row {row}: the words "{words[:60]}" of "{self.variable.name}" are not in '
                f'the text of "{document.id}". Copy them from the text as they stand, with | between two '
                "passages."
            )
        return CoderMark(text=without_position(words))

    def completed(self, mark: CoderMark, row: object, document: Document | None) -> CoderMark:
        """Spell a mark's value as the records do. One that is left out is read from its words."""
        if code := uncodable_keys(self.variable).get(code_key(mark.value)):
            return CoderMark(code)
        if code_key(mark.value) in self._gaps or code_key(mark.value) in NOTHING:
            return mark._replace(value=self._from_words(mark.text, mark.start, document) or "")
        value = self._value(mark.value.strip(), row, document, mark.start)
        return self._located(mark._replace(value=value), document)

    def _typed(self, cell: str, row: object, document: Document | None) -> CoderMark:
        with_id = _WITH_ID.fullmatch(cell) if self.variable.kind == "place" else None
        words, geonames_id = with_id.groups() if with_id else (cell, "")
        found = list(occurrences(words, document.text)) if document and self.variable.kind != "text" else []
        value = geonames_id or self._value(words, row, document, found[0][0] if found else 0)
        if document and not found:
            found = self._wordings(value, words, document)
        # A 5 that stands twice in a text may count different things.
        if not (document and found) or (len(found) > 1 and self.variable.kind == "number"):
            return self._located(CoderMark(value), document)
        return self._located(CoderMark(value, *found[0], document.text[slice(*found[0])]), document)

    def _wordings(self, value: str, words: str, document: Document) -> list[Span]:
        """Find where a text says in other words what a coder typed, as "Monday" for a date."""
        if self.variable.kind == "place":
            return list(occurrences(words.partition(",")[0], document.text))
        finder = {"number": find_numbers, "date": find_dates}.get(self.variable.kind)
        spans = finder(document.text) if finder else ()
        return [(a, b) for a, b in spans if self._from_words(document.text[a:b], a, document) == value]

    def _value(self, cell: str, row: object, document: Document | None, start: int) -> str:
        if self.variable.kind not in _ADVICE:
            return cell
        if value := self._plain.get(cell) or self._from_words(cell, start, document):
            return value
        name, advice = self.variable.name, _ADVICE[self.variable.kind]
        raise NewscoderError(
            f'{self.table}, row {row}: "{name}" has "{cell[:60]}", {advice}. If it means "cannot be coded", '
            "list it in the codebook under missing."
        )

    def _from_words(self, words: str, start: int, document: Document | None) -> str | None:
        if self.variable.kind == "number":
            number = read_number(words, "de" if self.variable.decimal == "," else "en", self.variable.vague)
            return str(number) if number else None
        if self.variable.kind == "date" and words:
            published = document.meta.get("date") if document else None
            day = read_date(words, published, before=document.text[: max(start, 0)] if document else "")
            return day.isoformat() if day else None
        return words if self.variable.kind == "text" else None

    def _located(self, mark: CoderMark, document: Document | None) -> CoderMark:
        """A typed name stays the value. It gets coordinates where it is clear which place it means."""
        if self.variable.kind != "place" or not math.isnan(mark.latitude):
            return mark
        text, meta = (document.text, document.meta) if document else ("", {})
        found = place(mark.value) or read_place(
            mark.value, text, meta.get("dateline", ""), meta.get("source", "")
        )
        return mark.at(*coordinates(found))

    def _parts(self, cell: str) -> list[str]:
        separator = _SEVERAL.get(self.variable.kind, r"[|;\n]")
        parts = re.split(separator, cell) if self.variable.has_several else [cell]
        return [part.strip() for part in parts if part.strip()]

    @cached_property
    def _gaps(self) -> set[str]:
        gaps = gap_keys(gaps_of(self.variable, ColumnNotes(), self.options.missing))
        return gaps | (NO_NUMBER if self.variable.kind in _ADVICE else {"n/a", "."})

    @cached_property
    def _plain(self) -> Mapping[str, str]:
        """Give the values of the cells that hold nothing but a number or a date."""
        parts = pd.Series(dict(self._all_parts()), dtype=object)
        if self.variable.kind == "date":
            cells = pd.Series(parts.index, parts.to_numpy(), dtype=object)
            days = DateColumn(self.table, self.options.date_order, lambda: [cells]).to_iso(cells)
            return {cell: day for cell, day in zip(cells, days, strict=True) if _is_day(day)}
        numbers = numbers_in(parts.index.tolist(), self.variable, f'In {self.table}, "{self.variable.name}"')
        ranges = {cell: parse_number(cell) if n is None else Number(n, n) for cell, n in numbers.items()}
        return {cell: str(number) for cell, number in ranges.items() if number and number.low <= number.high}

    def _all_parts(self) -> Iterator[tuple[str, object]]:
        for row, cell in reversed(list(self.cells.dropna().items())):
            yield from ((part, row) for part in self._parts(cell) if code_key(part) not in self._gaps)


def _is_day(text: str) -> bool:
    return len(text) == len("2020-01-31") and as_date(text) is not None
