"""`--where`: keep the rows that meet every condition."""

import operator
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from newscoder.core.codes import as_number
from newscoder.core.errors import NewscoderError, count, some, suggest
from newscoder.core.options import ReadOptions, StudyOptions
from newscoder.core.run import warn
from newscoder.core.sheet import column_key, find_column
from newscoder.core.variable import code_key
from newscoder.files.dates import DAY_FIRST, iso_date

WORDS = "words"
"""Stands for the length of the text, unless a column has that name."""

_PARTS = re.compile(r"\s*(?P<column>.*?)\s*(?P<sign>!?[=<>~≤≥≠]+)\s*(?P<value>.*?)\s*", re.DOTALL)
_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_SIGNS = {"=": "=", "==": "=", "!=": "!=", "≠": "!=", "≤": "<=", "≥": ">="} | {sign: sign for sign in _ORDERS}
_SECOND_CONDITION = re.compile(r"\s(and|or|&&?|\|\|?)\s[^=<>]+[=<>]", re.IGNORECASE)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+")
_PERIOD = re.compile(r"(\d{4})(?:-(0?[1-9]|1[0-2])|-W(0[1-9]|[1-4]\d|5[0-3]))?", re.IGNORECASE)
_EXAMPLES = 'Write --where "COLUMN=VALUE", in quotes, with one of =, !=, <, <=, > and >=.'

_Range = tuple[Any, Any]
"""The least and the most that a cell can mean: a month is its first and its last day."""


@dataclass(frozen=True)
class Condition:
    column: str
    sign: str
    value: str
    date_order: str | None = None

    @property
    def equal(self) -> bool:
        return self.sign == "="

    @property
    def is_ordering(self) -> bool:
        return self.sign in _ORDERS

    def __str__(self) -> str:
        return f"{self.column}{self.sign}{self.value}"

    def holds(self, cells: pd.Series) -> np.ndarray:
        """Mark the cells that meet the condition. A blank is neither less nor more than anything."""
        return self.judge(cells)[0]

    def judge(self, cells: pd.Series, missing: Collection[str] = ()) -> tuple[np.ndarray, np.ndarray]:
        """Mark the cells that meet the condition, and those that cannot be compared with its value."""
        distinct = cells.dropna().unique()
        if not self.is_ordering:
            same = [cell for cell in distinct if self._is_same(cell, cells.name)]
            return cells.isin(same).to_numpy() == self.equal, np.zeros(len(cells), dtype=bool)
        unknown = set(map(code_key, missing))
        answers = {cell: None if code_key(cell) in unknown else self._compare(cell) for cell in distinct}
        met, undecided = ([cell for cell in answers if answers[cell] is kind] for kind in (True, None))
        return cells.isin(met).to_numpy(), cells.isin(undecided).to_numpy()

    def _is_same(self, cell: str, column: object) -> bool:
        if column == "id":  # 007 is not 7
            return cell.strip().casefold() == self.value.strip().casefold()
        if column == "date" and self.days and (days := _days(cell, self.date_order)):
            return bool(self.days[0] <= days[0] and days[1] <= self.days[1])
        return code_key(cell) == code_key(self.value)

    def _compare(self, cell: str) -> bool | None:
        ends, limits = _numbers(cell), _numbers(self.value)
        if not (ends and limits):
            ends, limits = self.days and _days(cell, self.date_order), self.days
        if not (ends and limits):
            return None
        limit = limits[self.sign in ("<=", ">")]  # up to March includes its last day
        least, most = (_ORDERS[self.sign](end, limit) for end in ends)
        return least if least == most else None

    @cached_property
    def days(self) -> _Range | None:
        return _days(self.value, self.date_order)


def _numbers(text: str) -> _Range | None:
    """`1,200` is a thousand times more in English than in German."""
    number = as_number(text)
    if _THOUSANDS.fullmatch(text.strip()):
        whole = float(text.replace(",", ""))
        return whole if number is None else number, whole
    return None if number is None else (number, number)


def _days(text: str, order: str | None) -> _Range | None:
    if period := _PERIOD.fullmatch(text.strip()):
        year, month, week = period.groups()
        if week:
            monday = date.fromisocalendar(max(int(year), 1), 1, 1).toordinal() + 7 * (int(week) - 1)
            return str(date.fromordinal(monday)), str(date.fromordinal(monday + 6))
        return f"{year}-{int(month or 1):02}-01", f"{year}-{int(month or 12):02}-31"
    day = iso_date(text, order)
    return (day, day) if day else None


def parse_condition(text: str, date_order: str | None = None) -> Condition:
    """Read a condition such as `outlet=Sun`, `words>=100` or `date<2020-03`."""

    def mistake(place: int, problem: str, hint: str = _EXAMPLES) -> NewscoderError:
        return NewscoderError(
            f'Cannot read the condition "{text}" at character {place + 1}: {problem}.', hint
        )

    if not (parts := _PARTS.fullmatch(text)):
        raise mistake(len(text.rstrip()), "a sign and a value must follow")
    column, sign, value = parts.groups()
    if not column:
        raise mistake(parts.start("sign"), "the name of a column must come first")
    if sign not in _SIGNS:
        raise mistake(parts.start("sign"), f'"{sign}" is no comparison')
    start = parts.start("value")
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        value = value[1:-1]
    elif second := _SECOND_CONDITION.search(value):
        hint = "Give each its own --where. A row must meet them all."
        raise mistake(start + second.start(1), "a second condition begins here", hint)
    condition = Condition(column, _SIGNS[sign], value, date_order)
    if condition.is_ordering:
        numbers = _numbers(value)
        if numbers and numbers[0] != numbers[1]:
            raise mistake(start, f"write {numbers[1]:.0f} or {numbers[0]:g}, whichever you mean")
        if not (numbers or condition.days):
            if iso_date(value, DAY_FIRST):
                raise mistake(start, "this date could be day-first or month-first", "Write it as YYYY-MM-DD.")
            raise mistake(start, f'"{sign}" needs one number, or a date such as 2024-03-31')
    return condition


def locate(name: str, wanted: str, columns: Iterable[str], options: ReadOptions) -> str:
    """Find a column by its header in the file, though the readers have renamed those with a role."""
    columns = list(columns)
    if column := find_column(renamed(wanted, options), columns):
        return column
    raise NewscoderError(f'{name} has no column "{wanted}". {suggest(wanted, columns)}')


def renamed(header: str, options: ReadOptions) -> str:
    roles = {"id": options.id_column, "text": options.text_column, "date": options.date_column}
    return next(
        (role for role, named in roles.items() if column_key(named or "") == column_key(header)), header
    )


def word_count(text: str) -> int:
    """Count as a word processor does."""
    return len(text.split())


def meeting(
    name: str,
    rows: pd.DataFrame,
    where: Sequence[str],
    options: ReadOptions,
    texts: Sequence[str] | None = None,
) -> np.ndarray:
    """Mark the rows to keep. NaN stands for a column that a row's sheet lacks, which excludes nothing.

    `texts` gives each row its `words`, where the rows have no column of texts.
    """
    kept = np.ones(len(rows), dtype=bool)
    missing = (options.missing or ("-9",)) if isinstance(options, StudyOptions) else ()
    for text in where:
        condition = parse_condition(text, options.date_order)
        cells = _cells(name, condition.column, rows, options, texts)
        if (lacking := cells.isna().to_numpy()).any():
            sheets = some(rows.index[lacking].get_level_values(0).unique())
            warn(f'--where "{text}" does not apply to {sheets}, which has no such column.')
        met, undecided = condition.judge(cells, missing)
        left_out = cells[kept & undecided]
        kept &= met | lacking
        if not kept.any():
            values = quoted(cells.value_counts().index)
            raise NewscoderError(f'No row of {name} is left after "{text}". That column has {values}.')
        warn_of_undecided(text, len(left_out), "row", left_out.unique())
    return kept


def _cells(
    name: str, wanted: str, rows: pd.DataFrame, options: ReadOptions, texts: Sequence[str] | None
) -> pd.Series:
    if column_key(wanted) != WORDS or find_column(WORDS, rows.columns):
        return rows[locate(name, wanted, rows.columns, options)]
    if texts is None and "text" not in rows:
        raise NewscoderError(
            f"{name} has no texts whose words could be counted.",
            "Give this --where to read or code, which see the texts.",
        )
    counted = rows["text"].fillna("") if texts is None else texts
    return pd.Series([str(word_count(text)) for text in counted], rows.index, dtype=object)


def quoted(cells: Iterable[str]) -> str:
    return some((f'"{cell[:30]}"' for cell in cells), 8)


def warn_of_undecided(condition: str, number: int, noun: str, cells: Iterable[str]) -> None:
    if number:
        warn(
            f'"{condition}" left out {count(number, noun)} with nothing in that column that can be compared: '
            f"{quoted(cells)}."
        )
