"""Where people's disagreement comes from. `positions` is items x coders, with `NOT_CODED` in the gaps."""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammaincc, ndtr

from newscoder.core.variable import NOT_CODED, Variable
from newscoder.stats.alpha import alpha_of, distances


def coincidences(positions: np.ndarray, size: int) -> np.ndarray:
    """Give Krippendorff's table of how often each two of `size` codes met in one item."""
    items, coders = np.nonzero(positions != NOT_CODED)
    counts = np.bincount(items * size + positions[items, coders], minlength=len(positions) * size)
    counts = counts.reshape(len(positions), size)
    counts = counts[counts.sum(axis=1) > 1]
    weighted = counts / (counts.sum(axis=1, keepdims=True) - 1)
    return np.asarray(weighted.T @ counts - np.diag(weighted.sum(axis=0)))


def alpha(table: np.ndarray, variable: Variable) -> float | None:
    """Take a table of coincidences. Alpha is not defined where only one code is in use."""
    if np.count_nonzero(table.sum(axis=0) > 1e-9) < 2:
        return None
    return float(alpha_of(table, variable.level, _values(variable)))


def merged_table(table: np.ndarray, kept: int, dropped: int) -> np.ndarray:
    """Give the coincidences as they would be if two codes were one."""
    into = np.eye(len(table))
    into[dropped] = into[kept]
    return np.asarray(into.T @ table @ into)


def _values(variable: Variable) -> Sequence[float] | None:
    return variable.values if variable.level == "interval" else None


def dissent(positions: np.ndarray, variable: Variable) -> np.ndarray:
    """Give each code's mean distance from the item's other codes, or NaN where it has none to meet.

    Two different nominal codes are 1 apart. On a scale, so are two different codes drawn by chance.
    """
    size, given = len(variable.codes), positions != NOT_CODED
    totals = np.bincount(positions[given], minlength=size)
    distance = np.sqrt(distances(totals, variable.level, _values(variable)))
    chance = np.outer(totals, totals) * (1 - np.eye(size))
    distance = distance / (np.average(distance, weights=chance) if chance.any() else 1)
    counts = np.stack([(positions == code).sum(axis=1) for code in range(size)], axis=1)
    others = given.sum(axis=1, keepdims=True) - 1
    summed = np.take_along_axis(counts @ distance, np.maximum(positions, 0), axis=1)
    return np.where(given & (others > 0), summed / np.maximum(others, 1), np.nan)


def outlier_chances(dissents: Sequence[np.ndarray]) -> np.ndarray:
    """Give each coder's chance of dissenting this much, over all these variables, if all were equally good.

    This is a permutation test, with its distribution matched on three moments. Among three or more coders
    of an item, each could have given any of its rows. Where items have two coders, who dissent alike, each
    coder could have had any of those items.
    """
    excess, summed, times = (np.zeros(dissents[0].shape) for _ in range(3))
    for table in dissents:
        given, filled = ~np.isnan(table), np.nan_to_num(table)
        mean = filled.sum(axis=1, keepdims=True) / np.maximum(given.sum(axis=1, keepdims=True), 1)
        excess, summed, times = excess + (filled - mean) * given, summed + filled, times + given
    present = times > 0
    coders = np.maximum(present.sum(axis=1), 1)
    total = excess.sum(axis=0)
    variance, third = ((excess**power).sum(axis=1) / coders @ present for power in (2, 3))

    if (by_two := coders == 2).sum() > 2:
        level = summed[by_two].sum(axis=1) / times[by_two].sum(axis=1)
        level, share = level - level.mean(), present[by_two].mean(axis=0)
        total = total + level @ present[by_two]
        variance = variance + share * (1 - share) * (level**2).sum() * len(level) / (len(level) - 1)
        third = third + share * (1 - share) * (1 - 2 * share) * (level**3).sum()
    return np.array([_upper_tail(*moments) for moments in zip(total, variance, third, strict=True)])


def _upper_tail(value: float, variance: float, third: float) -> float:
    if variance < 1e-9:
        return 1.0
    z, skew = value / variance**0.5, third / variance**1.5
    if skew < 0.01:
        return float(ndtr(-z))
    shape = 4 / skew**2
    return float(gammaincc(shape, max(shape + z * shape**0.5, 0)))
