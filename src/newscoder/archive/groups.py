"""The groups of `--by`: columns of the archive, and the year, quarter, month, week or day of its dates."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import combinations, pairwise
from math import prod

import numpy as np
import pandas as pd

from newscoder.archive.archive import Archive
from newscoder.core.codes import sorted_codes
from newscoder.core.errors import NewscoderError, count, some, suggest
from newscoder.core.run import filtering, warn
from newscoder.core.sheet import column_key, find_column
from newscoder.core.variable import code_key
from newscoder.dataset.conditions import meeting, parse_condition

NO_GROUP = -1
BLANK = "(blank)"
MAX_GROUPS = 10_000
_ALL_PAIRS = 6
"""Up to this many levels, each is compared with every other."""
MAX_CELLS = 200_000
"""Of a complete table of periods."""
PERIODS = {"year": 365.2425, "quarter": 365.2425 / 4, "month": 365.2425 / 12, "week": 7, "day": 1}
"""Each with its length in days."""
_FINEST_DATE = {"year": 4, "quarter": 7, "month": 7, "week": 10, "day": 10}
"""How many characters of an ISO date each needs."""
_QUARTER = re.compile(r"(\d{4})-Q([1-4])")


@dataclass(frozen=True)
class Factor:
    """One column or period that an archive is split by."""

    name: str
    levels: Sequence[str]
    days: Sequence[int] | None = None
    """Where the levels are times, the number of each one's first day."""

    @property
    def period(self) -> str:
        """The unit of a trend."""
        return self.name.casefold() if self.name.casefold() in PERIODS else "year"

    @property
    def times(self) -> np.ndarray:
        """Count the periods from the first level to each."""
        periods = (np.array(self.days) - min(self.days or [0])) / PERIODS[self.period]
        return np.asarray(periods.round() if self.name.casefold() in PERIODS else periods)


@dataclass(frozen=True)
class Groups:
    factors: Sequence[Factor]
    levels: np.ndarray
    """Groups x factors: the position of each level. Unless the table is complete, each group has items."""
    of_item: np.ndarray
    """The part of the archive that each item is in by its metadata, or `NO_GROUP`."""
    parts: np.ndarray
    """The part that each group lies in. A coded variable splits a part into several groups."""
    missing: np.ndarray
    """Marks the groups in a period of which the archive has no item at all."""

    def by(self, group: int) -> dict[str, str]:
        return {f.name: f.levels[level] for f, level in zip(self.factors, self.levels[group], strict=True)}

    def label(self, group: int) -> str:
        return ", ".join(self.by(group).values())

    def comparisons(self, sizes: Mapping[int, int]) -> list[tuple[int, int]]:
        """Pair those of the given groups that differ in one factor alone.

        Of many times, neighbours are compared, and the last with the first. Of many other levels, each
        is compared with the largest.
        """
        pairs: list[tuple[int, int]] = []
        for place, factor in enumerate(self.factors):
            alike = defaultdict(list)
            for group in sorted(sizes):
                alike[np.delete(self.levels[group], place).tobytes()].append(group)
            for groups in alike.values():
                if len(groups) <= _ALL_PAIRS:
                    pairs += combinations(groups, 2)
                elif factor.days:
                    pairs += [(groups[0], groups[-1]), *pairwise(groups)]
                else:
                    largest = max(groups, key=sizes.__getitem__)
                    pairs += [(largest, group) for group in groups if group != largest]
        return pairs


def selected(archive: Archive, where: Sequence[str]) -> np.ndarray:
    """Mark the items that meet every condition. As in `--by`, a period stands in for a column."""
    frame = archive.frame.drop(columns="text", errors="ignore")
    for period in {parse_condition(text).column.casefold() for text in where} & set(PERIODS):
        if "date" in frame and not find_column(period, frame.columns):
            factor, positions = factor_of(archive, period, np.ones(len(frame), dtype=bool))
            frame = frame.assign(**{period: np.array([*factor.levels, ""], dtype=object)[positions]})
    return meeting(archive.name, frame, where, archive.options)


def group_items(
    archive: Archive,
    names: Sequence[str],
    kept: np.ndarray,
    coded: Sequence[Factor] = (),
    complete: bool = False,
) -> Groups:
    """Split the kept items. One without a readable date is in no period.

    `coded` are those of the names that are variables. Only people can tell an item's group in those. If
    `complete`, a table over time has every period from the first to the last, for each of the other groups.
    """
    of_item, levels = np.full(len(archive.frame), NO_GROUP), pd.DataFrame(index=[0] if names else [])
    distinct = list({column_key(name): name for name in names}.values())
    factors = {column_key(factor.name): factor for factor in coded}
    plain = {
        key: factor_of(archive, name, kept) for name in distinct if (key := column_key(name)) not in factors
    }
    times = [key for key, (factor, _) in plain.items() if factor.days]
    time = times[0] if complete and len(times) == 1 else None
    if time:
        plain[time] = _with_all_periods(*plain[time])
    if plain:
        positions = pd.DataFrame({key: column for key, (_, column) in plain.items()})
        placed = (positions != NO_GROUP).all(axis=1).to_numpy()
        positions = positions[placed]
        levels = positions.drop_duplicates()
        if time:
            others = (
                levels.drop(columns=time).drop_duplicates() if len(plain) > 1 else pd.DataFrame(index=[0])
            )
            _check_cells(plain[time][0], len(others), distinct)
            levels = others.merge(pd.DataFrame({time: range(len(plain[time][0].levels))}), how="cross")
        levels = levels[list(plain)].sort_values(list(plain), ignore_index=True)
        parts = pd.MultiIndex.from_frame(levels).get_indexer(pd.MultiIndex.from_frame(positions))
        of_item[np.flatnonzero(kept)[placed]] = parts
    elif names:
        of_item[kept] = 0
    most = MAX_CELLS if time else MAX_GROUPS
    if (number := len(levels) * prod(len(factor.levels) for factor in coded)) > most:
        raise NewscoderError(
            f"Splitting by {some(distinct)} makes {number:,} groups, and the limit is {most:,}.",
            "Give --by a column with fewer values, or a longer period.",
        )
    parts = levels.index.to_numpy(dtype=int)
    for key, factor in factors.items():
        parts = parts.repeat(len(factor.levels))
        levels = levels.merge(pd.DataFrame({key: range(len(factor.levels))}), how="cross")
    factors |= {key: factor for key, (factor, _) in plain.items()}
    missing = (
        ~_downloaded(archive, factors[time])[levels[time]] if time else np.zeros(len(levels), dtype=bool)
    )
    keys = list(map(column_key, distinct))
    table = levels[keys].to_numpy(dtype=int)
    order = np.lexsort(table.T[::-1]) if keys else parts
    return Groups([factors[key] for key in keys], table[order], of_item, parts[order], missing[order])


def _with_all_periods(factor: Factor, positions: np.ndarray) -> tuple[Factor, np.ndarray]:
    """A column of the archive may hold times in a form of its own, and then stays as it is."""
    period, days = factor.name.casefold() if factor.name.casefold() in PERIODS else "day", factor.days or [1]
    every = range(min(days), max(days) + 1, max(int(PERIODS[period]) // 2, 1))
    labels = list(dict.fromkeys(_period(str(date.fromordinal(day)), period) for day in (*every, max(days))))
    if ((places := pd.Index(labels).get_indexer(factor.levels)) < 0).any():
        return factor, positions
    whole = replace(factor, levels=labels, days=list(map(_first_day, labels)))
    return whole, np.append(places, NO_GROUP)[positions]


def _check_cells(time: Factor, others: int, names: Sequence[str]) -> None:
    if (number := len(time.levels) * others) > MAX_CELLS:
        raise NewscoderError(
            f"Splitting by {some(names)} from {time.levels[0]} to {time.levels[-1]} makes {number:,} groups, "
            f"and the limit is {MAX_CELLS:,}.",
            'Take a longer period, or leave out stray dates as in --where "date>=2000".',
        )


def _downloaded(archive: Archive, time: Factor) -> np.ndarray:
    """Mark the periods in which the archive has any item, be it one that `--where` leaves out."""
    with filtering(lambda message: False):
        found, _ = factor_of(archive, time.name, np.ones(len(archive.frame), dtype=bool))
    return np.asarray(pd.Index(time.levels).isin(found.levels))


def factor_of(archive: Archive, name: str, kept: np.ndarray) -> tuple[Factor, np.ndarray]:
    """Give a factor, and each kept item's level. A column goes before a period of its name."""
    frame, period = archive.frame, name.casefold()
    column = find_column(name, frame.columns)
    if column is None and period not in PERIODS:
        advice = suggest(name, [*frame.columns.drop("id"), *PERIODS])
        raise NewscoderError(f'{archive.name} has no column "{name}". {advice}')
    if column is None and "date" not in frame:
        raise NewscoderError(
            f'{archive.name} has no column "date", which a {period} needs.', "Name it with --date-column."
        )
    cells, values = pd.factorize(frame[column or "date"][kept])
    labels = _spelled_alike(values) if column else [_period(value, period) for value in values]
    levels = sorted_codes(set(filter(None, labels)))
    place = {level: position for position, level in enumerate(levels)}
    positions = np.array([place.get(label, NO_GROUP) for label in labels])[cells]
    if len(undated := frame[kept][positions == NO_GROUP]):
        first = undated.head(3)
        examples = some(f'{id_} ("{day[:40]}")' for id_, day in zip(first["id"], first["date"], strict=True))
        cause = f"The date gives no {period} for {count(len(undated), 'item')}, such as {examples}"
        if not levels:
            raise NewscoderError(
                f"{cause}.", "Write dates as YYYY-MM-DD, or name their column with --date-column."
            )
        warn(f"{cause}. They count in the whole archive, and in no {period}.")
    days = [_first_day(level) for level in levels] if period in (*PERIODS, "date") else [0]
    return Factor(column or period, levels, days if all(days) else None), positions


def _spelled_alike(values: Sequence[str]) -> list[str]:
    """`Ohio` and `ohio ` are one group, and so are `2020` and `2020.0`."""
    spelling = {"": BLANK}
    return [spelling.setdefault(code_key(value), value.strip().removesuffix(".0")) for value in values]


def _period(iso: str, period: str) -> str:
    """Name a date's period, such as its ISO week, or give "" if it is unreadable or too coarse."""
    iso = iso[:10]
    if not (day := _first_day(iso)) or len(iso) < _FINEST_DATE[period]:
        return ""
    if period == "week":
        return "{}-W{:02}".format(*date.fromordinal(day).isocalendar())
    if period == "quarter":
        return f"{iso[:4]}-Q{(date.fromordinal(day).month + 2) // 3}"
    return iso[: _FINEST_DATE[period]]


def _first_day(label: str) -> int:
    """Number the day on which `2024`, `2024-Q2`, `2024-03`, `2024-W05` or `2024-03-09` begins, or give 0."""
    if quarter := _QUARTER.fullmatch(label):
        label = f"{quarter[1]}-{3 * int(quarter[2]) - 2:02}"
    try:
        return date.fromisoformat(label + {4: "-01-01", 7: "-01"}.get(len(label), "")).toordinal()
    except ValueError:
        return 0
