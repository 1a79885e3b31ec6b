"""Krippendorff's alpha for unitizing (Content Analysis, 2004), with texts laid end to end.

Alpha is one less the ratio of observed to expected disagreement. Both are given by text, to be resampled.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import numpy as np

from newscoder.core.scores import Interval
from newscoder.stats.metrics import DRAWS, interval

Span = tuple[int, int]

_CELLS_AT_ONCE = 2_000_000


def unitizing_disagreement(
    texts: Sequence[Mapping[int, Iterable[Span]]], lengths: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Take for each text the passages of two or more coders. One coder's overlapping ones count as one."""
    observed, sizes, owners = np.zeros(len(texts)), [], []
    gaps, open_gaps, total = [], dict[int, int](), 0
    for number, (by_coder, length) in enumerate(zip(texts, lengths, strict=True)):
        units = {coder: _without_overlaps(spans) for coder, spans in by_coder.items()}
        distances = (_distance(first, second) for first, second in combinations(units.values(), 2))
        observed[number] = 2 * sum(distances) / (len(units) - 1)
        total += len(units) * length
        for coder, spans in units.items():
            last = -open_gaps.get(coder, 0)
            for start, end in spans:
                gaps.append(start - last)
                sizes.append(end - start)
                owners.append(number)
                last = end
            open_gaps[coder] = length - last
    size, gap = np.array(sizes, dtype=float), np.sort(np.array([*gaps, *open_gaps.values()], dtype=float))
    # The places in which a passage would lie wholly inside a gap.
    shorter = np.searchsorted(gap, size)
    places = (gap.sum() - np.r_[0, gap.cumsum()][shorter]) - (len(gap) - shorter) * (size - 1)
    by_unit = (len(size) - 1) / 3 * (2 * size**3 - 3 * size**2 + size) + size**2 * places
    pairs = max(total * (total - 1) - (size * (size - 1)).sum(), 1)
    return observed, np.bincount(owners, 2 * total * by_unit / pairs, minlength=len(texts)).astype(float)


def _without_overlaps(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def _distance(first: Sequence[Span], second: Sequence[Span]) -> float:
    """Overlapping passages differ by the squares at their two ends, and a lone one by that of its length."""
    one, other = (np.array(spans, dtype=float).reshape(-1, 2) for spans in (first, second))
    overlap = (one[:, None, 0] < other[:, 1]) & (other[:, 0] < one[:, None, 1])
    rows, columns = np.nonzero(overlap)
    lone = np.concatenate([one[~overlap.any(axis=1)], other[~overlap.any(axis=0)]])
    return float(((one[rows] - other[columns]) ** 2).sum() + (np.diff(lone) ** 2).sum())


def alpha_from(
    observed: np.ndarray, expected: np.ndarray, seed: int | None = 0, cases: float = 0
) -> tuple[float | None, Interval | None]:
    """Give alpha from each item's disagreements and, with a seed, its interval by a Bayesian bootstrap.

    A prior worth two items coded by chance keeps a small, flawless sample from an interval of zero width.
    Where the items hold more `cases` than that, such as passages, it is worth two of those.
    """
    if expected.sum() <= 1e-12:
        return None, None
    alpha = float(1 - observed.sum() / expected.sum())
    if seed is None:
        return alpha, None
    random, both = np.random.default_rng(seed), np.column_stack([observed, expected])
    step = max(1, _CELLS_AT_ONCE // len(both))
    blocks = [
        random.exponential(size=(min(step, DRAWS - n), len(both))) @ both for n in range(0, DRAWS, step)
    ]
    sums = np.concatenate(blocks) + random.gamma(2, size=(DRAWS, 1)) * expected.sum() / max(cases, len(both))
    return alpha, interval(1 - sums[:, 0] / sums[:, 1], alpha)
