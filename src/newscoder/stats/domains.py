"""Means and trends within a domain: the items that meet a condition which only people can judge for sure.

The three columns of the `Items` here are an item's value from 0 to 1, its lack of it, and, for an item
outside the domain, 1 in place of both. A value of 0 or 1 makes the mean a share.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtr, stdtrit

from newscoder.stats.prevalence import MIN_CHECKED, Items, Shares, effective_size, item_errors

_UNSEEN = 2.0
"""A sample with few errors cannot show their spread, so this many that it may have missed are added."""


@dataclass(frozen=True)
class Slope:
    estimate: float
    low: float
    high: float
    p: float


def columns(values: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Lay out values, and whether or how likely each item is in the domain."""
    return np.column_stack([values * inside, (1 - values) * inside, 1 - inside])


def mean(items: Items, reliance: np.ndarray) -> Shares | None:
    """Estimate the domain's mean, or None if too few of its items were checked.

    It is the ratio of the first column's share to that of the first two. Its limits come from theirs
    and their correlation (the method of variance estimates recovery), and so keep their skew.
    """
    found = items.shares(reliance)
    if not found or not (inside := found.estimate[:2].sum()):
        return None
    if not (items.predicted[:, 2].any() or items.outcomes[:, 2].any()):
        return Shares(found.estimate[:1], found.low[:1], found.high[:1])
    coded = items.known | (items.weights > 0)
    if np.count_nonzero(items.outcomes[coded, 2] < 1) < MIN_CHECKED and not coded.all():
        return None
    ratio, correlation = found.estimate[0] / inside, _correlation(items, reliance)

    def limit(end: float, reaches: np.ndarray) -> float:
        def excess(value: float) -> float:
            first, second = (1 - value) * reaches[0], value * reaches[1]
            spread = np.sqrt(max(first**2 + second**2 - 2 * correlation * first * second, 0))
            return float(inside * abs(ratio - value) - spread)

        return float(brentq(excess, ratio, end)) if excess(end) > 0 else end

    below, above = found.estimate - found.low, found.high - found.estimate
    low, high = limit(0, np.array([below[0], above[1]])), limit(1, np.array([above[0], below[1]]))
    return Shares(np.array([ratio]), np.array([low]), np.array([high]))


def _correlation(items: Items, reliance: np.ndarray) -> float:
    """The unseen errors are of the worst kind: an item that moves from the first column to the second."""
    if not (sample := items.sample).size:
        return 0
    errors = sample.by_cluster(item_errors(sample, reliance))[:, :2]
    products = errors.T @ errors + _UNSEEN / effective_size(sample.parts) ** 2 * np.array([[1, -1], [-1, 1]])
    return float(products[0, 1] / np.sqrt(products[0, 0] * products[1, 1]))


def trend(
    items: Items, reliance: np.ndarray, times: np.ndarray, articles: np.ndarray | None = None
) -> Slope | None:
    """Estimate the least-squares slope of the domain's values on the items' times.

    As in a regression, the errors hold the items' own variation beside that of the sample. They are those
    of a flat line, as in a score test, which keeps a rare code from seeming to rise.
    """
    sampled, sample = items.weights * items.mass > 0, items.sample
    coded = items.known | sampled
    if len(np.unique(times[coded & (items.outcomes[:, 2] < 1)])) < 2:
        return None
    if sample.size < MIN_CHECKED and not coded.all():
        return None
    value, lack, _ = (items.mass[:, None] * items.corrected_outcomes(reliance)).T
    if (total := (inside := value + lack).sum()) <= 0:
        return None
    level, since = value.sum() / total, times - inside @ times / total
    if (spread := inside @ since**2) <= 0:
        return None
    errors, freedom = since * (value - level * inside), np.inf
    if articles is not None:
        errors = np.bincount(articles, errors)
        freedom = len(np.unique(articles[coded])) - 1
    variance = errors @ errors
    if not coded.all():
        one_error = since[sampled] * sample.parts * items.mass[~coded].sum() * max(level, 1 - level)
        variance += _UNSEEN * np.mean(one_error**2)
    if not (variance and freedom):
        return None
    slope, error = float(value @ since / spread), float(np.sqrt(variance) / spread)
    reach = float(stdtrit(freedom, 0.975)) * error
    return Slope(slope, slope - reach, slope + reach, float(2 * stdtr(freedom, -abs(slope) / error)))
