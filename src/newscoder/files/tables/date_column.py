"""A column of dates to ISO. Whether the day or the month comes first is decided once for the whole column."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta

import pandas as pd

from newscoder.core.codes import as_number
from newscoder.core.errors import NewscoderError, count
from newscoder.core.run import warn
from newscoder.files.dates import DAY_FIRST, MONTH_FIRST, iso_date

_ENOUGH_EVIDENCE = 500
_TYPOS = 0.05


class DateOrderError(NewscoderError):
    """The dates can be read in two ways."""


@dataclass
class DateColumn:
    name: str
    order: str | None
    read_again: Callable[[], Iterable[pd.Series]]
    """Gives the column from its start, since the date that settles the order may come in a later batch."""
    unreadable: int = 0
    example: str = field(default="", init=False)

    def to_iso(self, cells: pd.Series) -> pd.Series:
        dates = {}
        for text in cells.unique():
            iso = iso_date(text, self.order) or _from_number(text)
            if not iso and not self.order and iso_date(text, DAY_FIRST):
                self.order = self._decide(text, cells.index[cells == text][0])
                return self.to_iso(cells)
            dates[text] = iso or text
        unreadable = cells[cells.isin([text for text, iso in dates.items() if _is_unreadable(iso)])]
        if len(unreadable):
            self.unreadable += len(unreadable)
            self.example = self.example or f'"{unreadable.iloc[0][:40]}" in row {unreadable.index[0]}'
        return cells.map(dates).astype(object)

    def report(self) -> None:
        if self.unreadable:
            order = f" (read as {self.order})" if self.order else ""
            warn(
                f"{self.name} has {count(self.unreadable, 'date')} that cannot be read{order}, such as "
                f"{self.example}. Such dates stay as they are. Write them as YYYY-MM-DD."
            )

    def _decide(self, text: str, row: int) -> str:
        evidence: Counter[str] = Counter()
        for cells in self.read_again():
            for cell, times in cells.value_counts().items():
                orders = [order for order in (DAY_FIRST, MONTH_FIRST) if iso_date(cell, order)]
                if len(orders) == 1:
                    evidence[orders[0]] += times
            if evidence.total() >= _ENOUGH_EVIDENCE:
                break
        for order, times in evidence.items():
            if times >= (1 - _TYPOS) * evidence.total():
                return order
        cause = ", and the column has dates of both kinds" if evidence else ""
        raise DateOrderError(
            f'{self.name}, row {row}: the date "{text}" could be day-first or month-first{cause}. '
            "Write the dates as YYYY-MM-DD.",
            "Or add --date-order day-first or --date-order month-first.",
        )


def _is_unreadable(text: str) -> bool:
    """A year or a month alone is ISO already."""
    return text.strip() not in ("", "NA") and not re.fullmatch(r"\d{4}(-\d\d){0,2}", text)


def _from_number(text: str) -> str | None:
    """Read the counts that programs export dates as: Excel's days, and seconds or milliseconds since 1970."""
    number = as_number(text) or 0
    if 20_000 < number < 70_000:
        return (date(1899, 12, 30) + timedelta(days=int(number))).isoformat()
    for per_second in (1, 1000):
        if 1e8 < number / per_second < 4e9:
            return (date(1970, 1, 1) + timedelta(seconds=number / per_second)).isoformat()
    return None
