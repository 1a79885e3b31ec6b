"""Counts of distinct events, corrected by a sample of texts that people checked.

Each event has exactly one first report, so the number of events is the sum, over texts, of those that a text
is the first to report. People give that number for the sampled texts. A missed event, a false one and a
wrong link all show as a difference from the machine's.
"""

import numpy as np
from scipy import stats

_SHARES = (0.3, 0.3, 0.4)
"""Of the sample, for the texts in which the machine found no event, only known events, and a new one."""


def draw_texts(kinds: np.ndarray, size: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Draw within each kind of text. Give the rows in random order, and their weights."""
    random, members = np.random.default_rng(seed), np.bincount(kinds, minlength=len(_SHARES))
    quota, taken = (
        (np.array(_SHARES) + members / members.sum()) * (members > 0),
        np.zeros(len(members), dtype=int),
    )
    for _ in range(min(size, len(kinds))):
        taken[np.argmax(quota / (taken + 1) * (taken < members))] += 1
    rows = [random.choice(np.flatnonzero(kinds == kind), n, replace=False) for kind, n in enumerate(taken)]
    drawn = random.permutation(np.concatenate(rows))
    return drawn, members[kinds[drawn]] / taken[kinds[drawn]]


def corrected_count(
    machine: float, errors: np.ndarray, weights: np.ndarray, seen: float
) -> tuple[float, float, float]:
    """Give a count and its 95% limits. `errors` are people's numbers less the machine's.

    What the machine lacks and what it has too many are each a weighted sum of rare cases, whose limits come
    from the gamma distribution (Fay and Feuer 1997). Each upper limit allows for half a case that the
    sample may have missed. No count is below the events that people have `seen`.
    """
    heaviest = weights.max(initial=1) - 1
    parts = []
    for side in (np.maximum(errors, 0), np.maximum(-errors, 0)):
        total, variance = (weights - 1) @ side, (weights * (weights - 1)) @ side**2
        low = _gamma(0.025, total, variance)
        high = _gamma(0.975, total + heaviest / 2, variance + heaviest * (heaviest + 1) / 2)
        parts.append((total, total - low, high - total))
    (lacking, lacking_down, lacking_up), (surplus, surplus_down, surplus_up) = parts
    estimate = machine + errors.sum() + lacking - surplus
    limits = estimate - np.hypot(lacking_down, surplus_up), estimate + np.hypot(lacking_up, surplus_down)
    return float(max(estimate, seen)), float(max(limits[0], seen)), float(max(limits[1], seen))


def _gamma(quantile: float, mean: float, variance: float) -> float:
    return float(stats.gamma.ppf(quantile, mean**2 / variance, scale=variance / mean)) if mean > 0 else 0
