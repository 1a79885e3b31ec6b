"""The reliability of merged data, from a random sample of the items that nobody reviewed."""

from dataclasses import dataclass

import numpy as np

from newscoder.core.scores import Interval
from newscoder.core.variable import Variable
from newscoder.stats.metrics import DRAWS, confusion
from newscoder.stats.prevalence import Z
from newscoder.stats.review import merged_alpha

_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class MergedCounts:
    """One variable of merged data. Its matrices have the human code by row, and the model's by column."""

    reviewed: np.ndarray
    """By code, the items that carry people's codes."""
    seen: np.ndarray
    """The matrix of the items that carry the model's code, and whose human code is known too."""
    unseen: np.ndarray
    """By the model's code, the items that no person has read."""
    human: np.ndarray
    """With `model` and `weights`, the random sample that stands for those."""
    model: np.ndarray
    weights: np.ndarray


def merged_alpha_interval(
    variable: Variable,
    counts: MergedCounts,
    people: tuple[float | None, Interval | None] = (None, None),
    reviewers: tuple[float | None, Interval | None] = (None, None),
    design_effect: float = 1,
) -> tuple[float, Interval] | None:
    """Give the median and the central 95% of the alphas that the unread items could lead to.

    For each of the model's codes, the shares of the true ones are drawn from a Dirichlet posterior, and
    then the unread items themselves. The prior keeps a sample without a mistake from proving perfection.
    The alphas of the `people` and of the `reviewers` are drawn too, each as its own interval has it.
    """
    size, random = len(variable.codes), np.random.default_rng(0)
    sums, squares = (confusion(counts.human, counts.model, size, counts.weights**n) for n in (1, 2))
    effective = sums * sums.sum(axis=0) / np.maximum(squares.sum(axis=0), 1e-9) / design_effect
    wrong = 1 / max(int(np.count_nonzero(counts.unseen)), 2) / (size - 1)
    posterior = effective.T + np.where(np.eye(size), 0.5, wrong)
    alphas = []
    for draws in np.array_split(np.arange(DRAWS), DRAWS * size**2 // _CELLS_AT_ONCE + 1):
        shares = random.gamma(posterior, size=(len(draws), size, size)) + 1e-300
        unread = random.multinomial(counts.unseen, shares / shares.sum(axis=-1, keepdims=True))
        left = counts.seen + unread.swapaxes(1, 2)
        people_alpha, reviewer_alpha = (_drawn(*alpha, random, len(draws)) for alpha in (people, reviewers))
        alphas.append(merged_alpha(variable, left, counts.reviewed, people_alpha, reviewer_alpha))
    if np.isnan(found := np.concatenate(alphas)).mean() > 0.5:
        return None
    low, middle, high = np.nanquantile(found, [0.025, 0.5, 0.975]).tolist()
    return middle, (low, high)


def _drawn(
    alpha: float | None, interval: Interval | None, random: np.random.Generator, size: int
) -> np.ndarray | float | None:
    """Draw from a normal distribution with a spread of its own on each side."""
    if alpha is None or interval is None:
        return alpha
    reach = random.normal(size=size) / Z
    return np.minimum(alpha + reach * np.where(reach < 0, alpha - interval[0], interval[1] - alpha), 1)


def recall_bound(positive: int, counts: MergedCounts, design_effect: float = 1) -> tuple[float, float] | None:
    """Give the share of all positive items that the data code as such, and its lower bound of 95%."""

    is_positive, called = counts.human == positive, counts.model == positive
    unread_calls = int(counts.unseen[positive])
    unread_others = int(counts.unseen.sum()) - unread_calls
    risk = 0.025 if unread_calls and unread_others else 0.05
    missed = _unseen(is_positive[~called], counts.weights[~called], unread_others, risk, design_effect)
    false = _unseen(~is_positive[called], counts.weights[called], unread_calls, risk, design_effect)
    found = counts.reviewed[positive] + counts.seen[positive, positive] + unread_calls - false
    total = found + counts.seen[positive].sum() - counts.seen[positive, positive] + missed
    if not total[0]:
        return None
    estimate, bound = (found / np.maximum(total, 1e-9)).tolist()
    return estimate, bound


def _unseen(hits: np.ndarray, weights: np.ndarray, unread: int, risk: float, effect: float) -> np.ndarray:
    """Give an estimate and an upper bound of the hits among the unread items that a sample stands for.

    With equal chances, the misses before a sample's next hit are negative binomial, and the bound is exact.
    Otherwise it takes that hit to have the largest weight.
    """
    from scipy.stats import nbinom  # slow to import, and only merged data need it

    if not (unread and len(weights)):
        return np.array([0, unread], dtype=float)
    others = np.maximum(weights - 1, 1e-9)
    others *= unread / others.sum()
    worst = np.r_[others[hits], others.max() * effect]
    success = worst.sum() / (worst * (worst + 1)).sum() / effect
    bound = nbinom.ppf(1 - risk, worst.sum() * success / (1 - success), success)
    return np.array([others[hits].sum(), min(bound, unread)])
