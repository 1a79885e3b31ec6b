"""Join the archive and the series: a value in every cell for each name that a formula can use."""

import calendar
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from newscoder.archive.population import Population
from newscoder.core.errors import NewscoderError, count, some, suggest
from newscoder.core.run import warn
from newscoder.core.sheet import find_column
from newscoder.dataset.conditions import parse_condition
from newscoder.regression.covariates import column_values
from newscoder.regression.data import Data
from newscoder.regression.expressions import Values
from newscoder.regression.options import RegressOptions
from newscoder.regression.series.counts import counted
from newscoder.regression.series.grid import Grid, check_regions, covered_periods, grid_of
from newscoder.regression.series.table import SeriesTable
from newscoder.regression.series.terms import HARMONICS, PeriodSummary, SeriesFormula
from newscoder.stats.cell_counts import NO_CELL, Count, Placement

_YEAR = 365.2425
_FROM_DATES = ("weekday", "season", "trend", "year", "month", "date")
_ITEMS = "items"


@dataclass(frozen=True)
class Inputs:
    table: SeriesTable
    grid: Grid
    cells: np.ndarray
    """That of each row of the table."""
    columns: Mapping[str, Values]
    counts: Mapping[PeriodSummary, Count]
    coded: Sequence[Data]
    """For each of the counts, its items."""
    items: int
    """How many of the archive's items fall in the cells."""


def join(population: Population, table: SeriesTable, terms: SeriesFormula, options: RegressOptions) -> Inputs:
    grid, cells = grid_of(table, options.per, max(terms.longest_lag, options.leads or 0, 7))
    placement = _placement(population, table, grid, options)
    columns = {}
    for name in dict.fromkeys(i.source for i in terms.inputs.values() if isinstance(i.source, str)):
        column = find_column(name, table.frame.columns.drop("date", errors="ignore"))
        if table.regions is not None and column == table.regions.name:
            columns[name] = Values(np.arange(grid.size) // grid.periods * 1.0, grid.regions, is_factor=True)
        elif column:
            are_counts = options.family != "linear" and name == terms.formula.outcome.label
            values = table.values(column, population.settings.missing, are_counts)
            columns[name] = replace(values, data=grid.filled(cells, values.data))
        elif name.casefold() == _ITEMS:
            columns[name] = Values(placement.total(1))
        elif name.casefold() in (*_FROM_DATES, *HARMONICS):
            columns[name] = _from_dates(name.casefold(), grid, table)
        elif population.is_variable(name):
            raise NewscoderError(
                f'"{name}" is a variable of the items. Write count({name}) or share({name}).'
            )
        else:
            advice = suggest(name, [*table.frame.columns, *_FROM_DATES, _ITEMS])
            raise NewscoderError(f'{table.name} has no column "{name}". {advice}')
    found = {summary: counted(population, summary, placement) for summary in terms.summaries}
    inside = (placement.cells != NO_CELL) & placement.covered[placement.cells]
    counts = {summary: pair[0] for summary, pair in found.items()}
    return Inputs(
        table, grid, cells, columns, counts, [pair[1] for pair in found.values()], int(inside.sum())
    )


def _placement(population: Population, table: SeriesTable, grid: Grid, options: RegressOptions) -> Placement:
    archive, kept = population.archive, population.kept

    def column(name: str, hint: str = "") -> pd.Series:
        if not (found := find_column(name, archive.frame.columns)):
            raise NewscoderError(f'{archive.name} has no column "{name}".', hint)
        if population.is_variable(found):
            raise NewscoderError(f'A machine coded "{name}", so it cannot tell where an item counts.')
        return archive.frame[found]

    days = _days(column("date", "Name it with --date-column."), grid.per)
    if ids := archive.ids(kept & np.isnat(days)):
        cause = f"The date gives no {grid.per} for {count(len(ids), 'item')}, such as {some(ids, 3)}"
        if len(ids) == kept.sum():
            raise NewscoderError(f"{cause}. Write dates as YYYY-MM-DD.")
        warn(f"{cause}. They count in no period.")
    regions = column(options.by, "Add it with --metadata.").astype(str) if options.by else None
    covered = grid.by_cell(covered_periods(grid, days, options.empty_periods == "zero", archive.name))
    if regions is not None:
        check_regions(grid, regions, kept, archive.name, table.name)
    cells = grid.cells(days, regions)
    covered &= _selected(
        grid, cells, kept, [parse_condition(text).column for text in population.where], options.by
    )
    weights = np.ones(len(kept))
    if options.weight:
        values = column_values(column(options.weight), (), archive.name)
        weights = np.where(kept, values.numbers(options.weight), 0)
        if ids := archive.ids(~(weights >= 0)):
            raise NewscoderError(
                f'"{options.weight}" is blank or below 0 for {count(len(ids), "item")}: {some(ids, 3)}.'
            )
    return Placement(cells[kept], covered, weights[kept])


def _selected(
    grid: Grid, cells: np.ndarray, kept: np.ndarray, conditions: Sequence[str], by: str | None
) -> np.ndarray:
    """A period or a region that a condition leaves out is missing, and no zero."""
    selected, inside = np.ones(grid.size, dtype=bool), cells != NO_CELL
    numbers = np.arange(grid.size)
    if by and find_column(by, conditions):
        selected &= np.isin(numbers // grid.periods, cells[inside & kept] // grid.periods)
    if any(find_column(name, conditions) for name in ("date", "year", "quarter", "month", "week")):
        taken, left = cells[inside & kept] % grid.periods, cells[inside & ~kept] % grid.periods
        period = numbers % grid.periods
        selected &= (period >= taken.min(initial=grid.periods)) & (period <= taken.max(initial=-1))
        selected &= np.isin(period, taken) | ~np.isin(period, left)
    return selected


def _days(dates: pd.Series, per: str) -> np.ndarray:
    positions, distinct = pd.factorize(dates)
    text = pd.Series(distinct, dtype=str).str[:10]
    if per == "month":
        text = text.mask(text.str.len() == 7, text + "-01")
    return pd.to_datetime(text, format="%Y-%m-%d", errors="coerce").to_numpy("datetime64[D]")[positions]


def _from_dates(name: str, grid: Grid, table: SeriesTable) -> Values:
    days = pd.DatetimeIndex(grid.days)
    span = (table.days.max() - table.days.min()).astype(int)
    if name == "weekday" and grid.per != "day":
        raise NewscoderError(f"A series by {grid.per} has no weekdays. Take weekday out of the formula.")
    if name.startswith("season") and span < 330:
        raise NewscoderError(
            f"A season needs a year of data, and {table.name} has {count(span + 1, 'day')}. Take season out "
            "of the formula."
        )
    if name in HARMONICS:
        place = HARMONICS.index(name)
        angle = 2 * np.pi * (place // 2 + 1) * days.day_of_year.to_numpy() / _YEAR
        return Values(grid.by_cell(np.cos(angle) if place % 2 else np.sin(angle)))
    if name == "trend":
        years = grid.period_of(grid.days) - grid.period_of(table.days.min())
        return Values(grid.by_cell(years / {"day": _YEAR, "week": _YEAR / 7, "month": 12}[grid.per]))
    if name == "year":
        return Values(grid.by_cell(days.year.to_numpy(float)))
    if name == "weekday":
        positions, levels = days.day_of_week.to_numpy(), list(calendar.day_name)
    elif name == "season":
        positions, levels = days.month.to_numpy() - 1, list(calendar.month_name)[1:]
    else:
        positions, labels = pd.factorize(days.strftime("%Y-%m" if name == "month" else "%Y-%m-%d"))
        levels = list(labels)
    return Values(grid.by_cell(positions.astype(float)), levels, is_factor=True)
