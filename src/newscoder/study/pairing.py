"""When two coders' marks agree, and which of their events are the same."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from newscoder.core.variable import Variable, code_key
from newscoder.study.records import NO_PASSAGE
from newscoder.values.numbers import parse_number

_EARTH_DIAMETER = 12_742
"""In kilometres."""


class CoderMark(NamedTuple):
    """One annotation, as the records spell it."""

    value: str = ""
    start: int = NO_PASSAGE
    end: int = NO_PASSAGE
    text: str = ""
    latitude: float = math.nan
    longitude: float = math.nan

    def at(self, latitude: float, longitude: float) -> "CoderMark":
        return self._replace(latitude=latitude, longitude=longitude)


Event = Mapping[str, Sequence[CoderMark]]
"""What one coder said of one event, by variable."""


def agree(variable: Variable, first: CoderMark, second: CoderMark) -> bool:
    """Values agree within the variable's tolerance. Passages agree if they overlap or have the same words."""
    if variable.kind == "passage" or not (first.value and second.value):
        if first.start < second.end and second.start < first.end:
            return True
        words = _plain(first.text or first.value)
        return bool(words) and words == _plain(second.text or second.value)
    if code_key(first.value) == code_key(second.value):
        return True
    if first.value in variable.uncodable or second.value in variable.uncodable:
        return False
    if variable.kind == "number":
        one, other = parse_number(first.value), parse_number(second.value)
        if not (one and other):
            return False
        below, above = min(one.high, other.high), max(one.low, other.low)
        allowed = max(variable.tolerance, variable.relative_tolerance * max(abs(below), abs(above)))
        return above - below <= allowed + 1e-9
    if variable.kind == "date":
        return _days_apart(first.value, second.value) <= variable.tolerance
    if variable.kind == "place":
        return kilometres(first, second) <= variable.tolerance
    return variable.kind == "text" and _plain(first.value) == _plain(second.value)


@lru_cache(maxsize=2**14)
def _plain(words: str) -> str:
    return " ".join(re.findall(r"\w+", words.casefold()))


def _days_apart(first: str, second: str) -> float:
    """A month or a year agrees only with itself."""
    try:
        return abs((date.fromisoformat(first) - date.fromisoformat(second)).days)
    except ValueError:
        return math.inf


def kilometres(first: CoderMark, second: CoderMark) -> float:
    """Give the distance on a great circle, or NaN if a place has no coordinates."""
    north, other_north = math.radians(first.latitude), math.radians(second.latitude)
    east = math.radians(first.longitude - second.longitude)
    chord = math.sin((north - other_north) / 2) ** 2
    chord += math.cos(north) * math.cos(other_north) * math.sin(east / 2) ** 2
    return _EARTH_DIAMETER * math.asin(math.sqrt(min(chord, 1)))


def pair_marks(
    variable: Variable, first: Sequence[CoderMark], second: Sequence[CoderMark]
) -> list[tuple[int, int]]:
    """Pair as many marks that agree as possible, each at most once. Give their positions."""
    if len(first) == len(second) == 1:
        return [(0, 0)] if agree(variable, first[0], second[0]) else []
    return _best_pairs(_agreeing(variable, first, second))


def _agreeing(variable: Variable, first: Sequence[CoderMark], second: Sequence[CoderMark]) -> np.ndarray:
    """Give a row for each of the first marks, and a column for each of the second."""
    if not any(mark.value or mark.text for mark in (*first, *second)):  # a text has hundreds of passages
        one, other = (np.array([(m.start, m.end) for m in marks]).reshape(-1, 2) for marks in (first, second))
        return np.asarray((one[:, None, 0] < other[:, 1]) & (other[:, 0] < one[:, None, 1]))
    table = [[agree(variable, one, other) for other in second] for one in first]
    return np.array(table, dtype=bool).reshape(len(first), len(second))


def same_answer(variable: Variable, first: Sequence[CoderMark], second: Sequence[CoderMark]) -> bool:
    """Whether each mark of one coder agrees with one of the other's. Two who found nothing agree."""
    table = _agreeing(variable, first, second)
    return bool(table.any(axis=1).all() and table.any(axis=0).all())


def pair_events(
    variables: Iterable[Variable], first: Sequence[Event], second: Sequence[Event]
) -> list[tuple[int, int]]:
    """Pair two coders' events of one item so that the most fields agree. Give their positions, in order.

    Events that agree in nothing stay unpaired, unless each coder has only one.
    """
    if len(first) == len(second) == 1:
        return [(0, 0)]
    variables = list(variables)

    def likeness(one: Event, other: Event) -> float:
        fields = [(v, one.get(v.name, ()), other.get(v.name, ())) for v in variables]
        return sum(2 * len(pair_marks(v, a, b)) / (len(a) + len(b)) for v, a, b in fields if a and b)

    return _best_pairs([[likeness(one, other) for other in second] for one in first])


def _best_pairs(likeness: np.ndarray | list[list[float]]) -> list[tuple[int, int]]:
    table = np.array(likeness, dtype=float, ndmin=2)
    rows, columns = linear_sum_assignment(table, maximize=True)
    return [pair for pair in zip(rows.tolist(), columns.tolist(), strict=True) if table[pair] > 0]
