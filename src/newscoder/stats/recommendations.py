"""Forecasts for a weak variable: what review, more coding, or merging two codes would give."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import numpy as np

from newscoder.core.prediction import Prediction
from newscoder.core.scores import RELIABLE_ALPHA, Recommendations, Scores, Verdict
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.stats.metrics import confusion, table_alpha
from newscoder.stats.review import alpha_by_step, steps_needed, tables_by_step, usefulness

NOTICEABLE = 0.01
"""A smaller change in a score is none."""

_DECAY = -0.75
_FURTHEST = 5
"""A learning curve is followed to this many times the items that it has seen."""
_PERCENTS = (*range(0, 50, 2), *range(50, 101, 10))
_PAIRS = 20
_WORTH_MERGING = 0.02


@dataclass(frozen=True)
class Growth:
    """A learning curve, continued from its last point by a power law, which levels off."""

    score: float
    slope: float
    is_noisy: bool

    @classmethod
    def of(cls, shares: Sequence[float], scores: Sequence[float]) -> "Growth":
        """A curve is noisy if it falls, or if its last stretch promises another thing than the whole."""
        steps, rises = -np.diff(np.power(shares, _DECAY)), np.diff(scores)
        last, whole = max(rises[-1] / steps[-1], 0), max(rises.sum() / steps.sum(), 0)
        apart = abs(last - whole) * (1 - 2**_DECAY) > NOTICEABLE and min(last, whole) < max(last, whole) / 3
        falls = not (rises >= -NOTICEABLE).all()
        return cls(scores[-1], float(last + whole) / 2, bool(apart or falls))

    def at(self, times: float) -> float:
        """Forecast the score with this many times the items. At most half of what is lacking is made up."""
        return self.score + min(self.slope * (1 - math.pow(times, _DECAY)), (1 - self.score) / 2)


def recommend(
    variable: Variable,
    scores: Scores,
    human: np.ndarray,
    prediction: Prediction,
    weights: np.ndarray | None = None,
    growth: Growth | None = None,
) -> Recommendations | None:
    """Try each way on the scored items, whose human codes play the reviewer. `growth` is that of alpha."""
    if scores.verdict not in (Verdict.TENTATIVE, Verdict.UNRELIABLE):
        return None
    rows = np.flatnonzero((human != NOT_CODED) & prediction.answered)
    weight = np.ones(len(rows)) if weights is None else weights[rows] / weights[rows].mean()
    scored = Prediction(prediction.probabilities[rows], prediction.codes[rows])
    alphas = _alpha_by_percent(variable, human[rows], scored, weight, scores.people_alpha)
    needed = steps_needed(alphas, RELIABLE_ALPHA)
    ways = Recommendations(
        review_share=needed / 100 if needed <= 100 else None,
        shares_reviewed=tuple(percent / 100 for percent in _PERCENTS),
        alpha_after_review=tuple(alphas[list(_PERCENTS)].round(4).tolist()),
    )
    if growth and not growth.is_noisy and ways.review_share is not None:
        ways = replace(ways, more_items=_more_items(growth, scores.n), alpha_when_doubled=growth.at(2))
    alpha, pair = _best_merge(variable, confusion(human[rows], scored.codes, len(variable.codes), weight))
    if alpha >= min(alphas[0] + _WORTH_MERGING, RELIABLE_ALPHA) and alpha > (scores.alpha or 0):
        ways = replace(ways, merge_codes=pair, alpha_when_merged=alpha)
    return ways


def _alpha_by_percent(
    variable: Variable, human: np.ndarray, scored: Prediction, weight: np.ndarray, people: float | None
) -> np.ndarray:
    useful = usefulness(variable, scored, RELIABLE_ALPHA)
    order = np.lexsort((np.random.default_rng(0).random(len(human)), -useful))
    step_of = np.ceil(100 * weight[order].cumsum() / weight.sum() - 1e-9).astype(int).clip(1, 100) - 1
    truth = np.eye(len(variable.codes))[human] * weight[:, None]
    return alpha_by_step(variable, tables_by_step(scored.codes[order], truth[order], step_of, 100), people)


def _more_items(growth: Growth, coded: int) -> int | None:
    step = 50 if coded < 1000 else 100
    amounts = range(step, (_FURTHEST - 1) * coded + 1, step)
    return next((more for more in amounts if growth.at(1 + more / coded) >= RELIABLE_ALPHA), None)


def _best_merge(variable: Variable, table: np.ndarray) -> tuple[float, tuple[str, str] | None]:
    """Try the most confused pairs. On a scale, only neighbours can be merged."""
    used = np.flatnonzero(table.sum(axis=1)).tolist()
    pairs = list(combinations(used, 2) if variable.level == "nominal" else pairwise(used))
    found: list[tuple[float, tuple[str, str] | None]] = [(-math.inf, None)]
    for first, second in sorted(pairs, key=lambda pair: -(table[pair] + table[pair[::-1]]))[:_PAIRS]:
        into = np.eye(len(table))
        into[second] = into[first]
        alpha = float(table_alpha(into.T @ table @ into, variable))
        found.append((alpha, (variable.codes[first], variable.codes[second])))
    return max(found if len(used) > 2 else found[:1], key=lambda each: each[0])
