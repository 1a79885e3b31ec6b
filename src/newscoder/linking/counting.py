"""Count events by the period of their first report, and by region."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from newscoder.archive.archive import Archive
from newscoder.archive.groups import NO_GROUP, group_items
from newscoder.core.errors import NewscoderError, count
from newscoder.core.run import warn
from newscoder.core.scores import Interval
from newscoder.core.sheet import find_column
from newscoder.core.variable import code_key
from newscoder.linking.checking import AREAS, Checked
from newscoder.stats.event_counts import corrected_count

MIN_CHECKED = 10
AREA_KINDS = ("region", "country")
_UNKNOWN = "(unknown)"


@dataclass(frozen=True)
class EventCount:
    group: str | None
    """None for the whole archive."""
    listed: int
    """The events in the list, which lacks some and has some too many."""
    checked: int = 0
    count: float | None = None
    count_ci: Interval | None = None


def areas_among(by: Sequence[str], columns: Collection[str]) -> list[str]:
    """Give those of `by` that stand for the event's own region or country, and for no column."""
    return [name for name in by if name.casefold() in AREA_KINDS and not find_column(name, columns)]


def area_of(by: Sequence[str], archive: Archive) -> str | None:
    return next(map(str.casefold, areas_among(by, archive.frame.columns)), None)


def count_events(
    archive: Archive,
    inside: np.ndarray,
    by: Sequence[str],
    listed: pd.DataFrame,
    machine: pd.DataFrame,
    checked: Checked | None,
) -> list[EventCount]:
    """`listed` has each event's first `row` and `area`, and `machine` the same without people's links."""
    area = area_of(by, archive)
    counts = [_counted(None, inside, None, listed, machine, checked)]
    if not by:
        return counts
    groups = group_items(archive, [name for name in by if name.casefold() != area], inside)
    parts = {"": inside}
    if len(groups.levels):
        is_placed = groups.of_item != NO_GROUP
        parts = {groups.label(n): is_placed & (groups.of_item == part) for n, part in enumerate(groups.parts)}
    areas: Sequence[str | None] = [None]
    if area:
        _check_areas(checked, area)
        named = [
            *listed["area"],
            *machine["area"],
            *(name for each in (checked.areas if checked else ()) for name in each),
        ]
        areas = sorted({code_key(name): name for name in reversed(named)}.values())
    for label, texts in parts.items():
        for name in areas:
            group = ", ".join(filter(None, [label, _UNKNOWN if name == "" else name]))
            if texts.any():
                counts.append(_counted(group, texts, name, listed, machine, checked))
    if checked and (thin := sum(each.count_ci is None for each in counts)):
        warn(
            f"No interval for {count(thin, 'group')}, with under {MIN_CHECKED} checked texts each. Take "
            "longer periods, or check a larger sample."
        )
    return counts


def _check_areas(checked: Checked | None, area: str) -> None:
    for number, names, place in (
        zip(checked.events, checked.areas, checked.places, strict=True) if checked else ()
    ):
        if len(names) != number:
            raise NewscoderError(
                f'{place} has {count(int(number), "new event")}, so "{AREAS}" needs the {area} of each, '
                "with | between them."
            )


def _counted(
    group: str | None,
    texts: np.ndarray,
    area: str | None,
    listed: pd.DataFrame,
    machine: pd.DataFrame,
    checked: Checked | None,
) -> EventCount:
    def first_rows(events: pd.DataFrame) -> np.ndarray:
        rows = events["row"] if area is None else events["row"][events["key"] == code_key(area)]
        return np.asarray(rows[texts[rows]])

    if not checked:
        return EventCount(group, len(first_rows(listed)))
    among, found = texts[checked.rows], first_rows(machine)
    people = checked.events
    if area is not None:
        people = np.array([list(map(code_key, names)).count(code_key(area)) for names in checked.areas])
    if among.sum() < min(MIN_CHECKED, texts.sum()):
        return EventCount(group, len(first_rows(listed)), int(among.sum()))
    errors = people[among] - np.bincount(found, minlength=len(texts))[checked.rows[among]]
    weights = checked.weights[among] if among.sum() < texts.sum() else np.ones(among.sum())
    estimate, low, high = corrected_count(len(found), errors, weights, people[among].sum())
    return EventCount(group, len(first_rows(listed)), int(among.sum()), estimate, (low, high))
