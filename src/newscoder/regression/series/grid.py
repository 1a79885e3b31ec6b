"""The cells of a regression over time: every period of every region, and what falls in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.run import warn
from newscoder.core.variable import code_key
from newscoder.regression.series.table import SeriesTable
from newscoder.stats.cell_counts import NO_CELL

_MAX_CELLS = 2_000_000
_SPACING = {1: "day", 7: "week", **dict.fromkeys(range(28, 32), "month")}


@dataclass(frozen=True)
class Grid:
    """Cells are numbered through all periods of the first region, then of the second, and so on."""

    per: str
    start: np.datetime64
    """The first day of the first period. Weeks begin on its day of the week."""
    periods: int
    regions: Sequence[str]

    @property
    def size(self) -> int:
        return self.periods * len(self.regions)

    def period_of(self, days: np.ndarray) -> np.ndarray:
        return _periods_since(self.start, days, self.per)

    def first_day(self, periods: np.ndarray) -> np.ndarray:
        return _first_day(self.start, periods, self.per)

    @cached_property
    def days(self) -> np.ndarray:
        return self.first_day(np.arange(self.periods))

    def label(self, period: int) -> str:
        day = str(self.days[period])
        return day[:7] if self.per == "month" else day

    def place(self, cell: int) -> str:
        region, label = self.regions[cell // self.periods], self.label(cell % self.periods)
        return f"{label} in {region}" if region else label

    def by_cell(self, by_period: np.ndarray) -> np.ndarray:
        return np.tile(by_period, len(self.regions))

    def filled(self, cells: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Give these cells their values, and all others NaN."""
        result = np.full(self.size, np.nan)
        result[cells] = values
        return result

    def cells(self, days: np.ndarray, regions: pd.Series | None) -> np.ndarray:
        period = self.period_of(days)
        region = np.zeros(len(days), dtype=int) if regions is None else self.region_of(regions)
        is_inside = ~np.isnat(days) & (period >= 0) & (period < self.periods) & (region >= 0)
        return np.where(is_inside, region * self.periods + period, NO_CELL)

    def region_of(self, names: pd.Series) -> np.ndarray:
        places = {code_key(region): place for place, region in enumerate(self.regions)}
        positions, distinct = pd.factorize(names)
        return np.array([places.get(code_key(str(name)), NO_CELL) for name in distinct])[positions]


def _periods_since(start: np.datetime64, days: np.ndarray, per: str) -> np.ndarray:
    if per == "month":
        return (days.astype("datetime64[M]") - start.astype("datetime64[M]")).astype(int)
    return (days - start).astype(int) // (7 if per == "week" else 1)


def _first_day(start: np.datetime64, periods: np.ndarray, per: str) -> np.ndarray:
    if per == "month":
        return (start.astype("datetime64[M]") + periods * np.timedelta64(1, "M")).astype("datetime64[D]")
    return start + periods * np.timedelta64(7 if per == "week" else 1, "D")


def period_of_rows(table: SeriesTable, per: str | None) -> str:
    """Tell whether the rows are days, weeks or months, and hold that against what the user said."""
    days = np.unique(table.days)
    usual = int(np.median(np.diff(days).astype(int))) if len(days) > 1 else 0
    if not (spacing := _SPACING.get(usual)):
        raise NewscoderError(
            f"{table.name} needs a row for each day, week or month, and its dates are "
            f"{count(usual, 'day')} apart."
        )
    if per not in (None, spacing):
        raise NewscoderError(
            f"{table.name} has a row for each {spacing}, and not for each {per}.",
            f"Take --per {spacing}, or give a series with a row for each {per}.",
        )
    return spacing


def grid_of(table: SeriesTable, per: str | None, margin: int) -> tuple[Grid, np.ndarray]:
    """Give the grid, with `margin` more periods on either side for lags and leads, and each row's cell."""
    days, spacing = np.unique(table.days), period_of_rows(table, per)
    if spacing == "week" and (off := (table.days - days[0]).astype(int) % 7 != 0).any():
        raise NewscoderError(
            f"{table.name}, row {table.frame.index[off.argmax()]}: this week begins on another day of the "
            "week than the first one does. Correct its date."
        )
    spellings = (
        {} if table.regions is None else {code_key(r): r.strip() for r in table.regions.unique()[::-1]}
    )
    (start,) = _first_day(days[0], np.array([-margin]), spacing)
    periods = int(_periods_since(start, days[-1:], spacing)[0]) + 1 + margin
    grid = Grid(spacing, start, periods, sorted(spellings.values()) or [""])
    if grid.size > _MAX_CELLS:
        raise NewscoderError(
            f"{table.name} runs from {days[0]} to {days[-1]}, which makes {grid.size:,} periods of all "
            f"regions. The limit is {_MAX_CELLS:,}. Check its dates."
        )
    cells = grid.cells(table.days, table.regions)
    _check_rows(table, grid, cells)
    return grid, cells


def _check_rows(table: SeriesTable, grid: Grid, cells: np.ndarray) -> None:
    if (repeated := pd.Series(cells).duplicated().to_numpy()).any():
        cell = cells[repeated.argmax()]
        raise NewscoderError(
            f"{table.name} has {grid.place(cell)} more than once, in rows "
            f"{some(table.frame.index[cells == cell])}. Keep one row for each {grid.per}.",
            "If the rows are regions, name their column with --by." if table.regions is None else "",
        )
    ordered = np.sort(cells)
    is_gap = (np.diff(ordered) > 1) & (np.diff(ordered // grid.periods) == 0)
    if is_gap.any():
        lacking = int((np.diff(ordered)[is_gap] - 1).sum())
        raise NewscoderError(
            f"{table.name} has a gap: it lacks {count(lacking, grid.per)}, such as "
            f"{some(map(grid.place, ordered[:-1][is_gap][:3] + 1))}. Add a row for each, with 0 if nothing "
            "happened, or with a blank if the figure is not known."
        )


def check_regions(grid: Grid, regions: pd.Series, kept: np.ndarray, archive: str, series: str) -> None:
    """A region that is spelled in two ways would pass for one without any coverage."""
    places = grid.region_of(regions)
    unknown = [name or "(blank)" for name in regions[kept & (places == NO_CELL)].unique()]
    unused = np.delete(np.array(grid.regions), np.unique(places[places != NO_CELL])).tolist()
    sentences = []
    if unknown:
        sentences.append(f"{series} lacks {some(unknown)}.")
    if unused:
        sentences.append(f"{archive} has no item of {some(unused)}.")
    if sentences:
        raise NewscoderError(
            f'The regions in "{regions.name}" do not match. {" ".join(sentences)} Spell them alike, or '
            "leave those regions out.",
            f'To leave one out of the archive, add --where "{regions.name}!=NAME".' if unknown else "",
        )


def covered_periods(grid: Grid, days: np.ndarray, empty_is_zero: bool, archive: str) -> np.ndarray:
    """Mark the periods whose items were downloaded. A week or month may be cut short at either end."""
    days = np.unique(days[~np.isnat(days)])
    periods, numbers = grid.period_of(days), np.arange(grid.periods)
    longest_pause = np.diff(days).astype(int).max(initial=1)
    first, last = periods[0], periods[-1]
    if (days[0] - grid.first_day(first)).astype(int) >= longest_pause:
        first += 1
    if (grid.first_day(last + 1) - days[-1]).astype(int) > longest_pause:
        last -= 1
    inside = (numbers >= first) & (numbers <= last)
    if not inside.any():
        raise NewscoderError(
            f"The series and {archive} have no whole {grid.per} in common. The archive runs from {days[0]} "
            f"to {days[-1]}."
        )
    empty = inside & ~np.isin(numbers, periods)
    if empty_is_zero:
        return inside
    if empty.any():
        warn(
            f"{archive} has no item at all in {count(int(empty.sum()), grid.per)}, such as "
            f"{some(map(grid.label, np.flatnonzero(empty)[:3]))}. They count as missing. If they were "
            "searched and nothing was published, add --empty-periods zero."
        )
    return inside & ~empty
