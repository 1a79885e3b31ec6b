"""The fewest items whose review is expected to reach a target, with a margin."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from newscoder.core.prediction import Prediction
from newscoder.core.scores import RELIABLE_ALPHA, Scores
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.stats.recalibration import as_logs, flattened, recalibrated
from newscoder.stats.review import merged_alpha, steps_needed, tables_by_step, usefulness

MARGIN = 1.0
"""In standard errors of the mistakes that a review leaves."""

_ALWAYS_UNSURE = 0.15
"""However many items were scored, a forecast of mistakes is off by about this part."""
_WITHOUT_SCORES = 100
"""Probabilities that nobody has checked are trusted as if this many items had been."""
_STEPS = 600
_MOST_CELLS = 4_000_000
_ROUNDS = 25


@dataclass(frozen=True)
class Need:
    """What one variable asks of a review: items whose `useful` adds up to `amount`."""

    useful: np.ndarray
    amount: float


@dataclass(frozen=True)
class ReviewForecast:
    """One variable, before a review. Each array has an entry for each item that could be picked."""

    variable: Variable
    given: np.ndarray
    """The model's code, or `NOT_CODED` where it has none or people have given theirs."""
    chances: np.ndarray
    """Of each true code. They are 0 where people have given theirs."""
    known: np.ndarray
    """How many items people gave each code."""
    evidence: float
    """The number of human codes that the chances were checked against."""
    people_alpha: float | None = None

    @classmethod
    def of(
        cls,
        variable: Variable,
        machine: Prediction,
        known: np.ndarray,
        sampled: np.ndarray,
        weights: np.ndarray,
        scores: Scores | None,
        people_alpha: float | None = None,
        trained: np.ndarray | bool = False,
    ) -> Self:
        """`known` and `sampled` are the people's codes, outside and inside a random sample with `weights`.

        The `scores` say nothing of the items that the model was `trained` on, where it is rightly sure.
        """
        logs, coded, evidence = as_logs(machine.probabilities), machine.answered, 0
        new = coded & np.logical_not(trained)
        if scores and scores.alpha is not None and scores.alpha_ci and new.any():
            credible = (scores.alpha + scores.alpha_ci[1]) / 2
            logs[new] = flattened(variable, logs[new], machine.codes[new], credible)
            evidence = scores.n
        if len(rows := np.flatnonzero((sampled >= 0) & coded)):
            logs = recalibrated(logs, rows, sampled[rows], weights[rows])
            evidence += len(rows)
        is_open = known == NOT_CODED
        return cls(
            variable,
            np.where(is_open, machine.codes, NOT_CODED),
            softmax(logs, axis=1) * is_open[:, None],
            np.bincount(known[known >= 0], minlength=len(variable.codes)),
            evidence or _WITHOUT_SCORES,
            people_alpha,
        )

    def useful(self, target: float = RELIABLE_ALPHA) -> np.ndarray:
        """Give each item's worth for alpha, in parts of the disagreement that chance would give."""
        useful, coded = np.zeros(len(self.given), dtype=np.float32), self.given != NOT_CODED
        if coded.any():
            prediction = Prediction(self.chances[coded], self.given[coded])
            useful[coded] = usefulness(self.variable, prediction, target, self.known)
        return useful

    def need_for_alpha(self, target: float, margin: float = MARGIN) -> Need:
        """Where people agree less than the target, plan for a reviewer who makes no mistakes."""
        useful = self.useful(target)
        order = np.argsort(-useful, kind="stable")
        order = order[self.given[order] != NOT_CODED]
        steps = min(_STEPS, _MOST_CELLS // len(self.known) ** 2 + 20)
        stops = np.unique(np.r_[0, np.ceil(np.geomspace(1, len(order) or 1, steps))].clip(0, len(order)))
        step_of = np.searchsorted(stops, np.arange(len(order)), side="right") - 1
        left, reviewed = self._tables(order, step_of, len(stops) - 1)
        people = self.people_alpha if (self.people_alpha or 0) > target else None
        mistakes = left.sum(axis=(1, 2)) - left.trace(axis1=1, axis2=2)
        lacking = 1 - merged_alpha(self.variable, left, reviewed, None)
        alphas = merged_alpha(self.variable, left, reviewed, people, limited=False)
        cautious = np.nan_to_num(alphas - margin * lacking * self._error(mistakes), nan=1)
        size = int(stops[min(steps_needed(cautious, target), len(stops) - 1)])
        return Need(useful, float(useful[order[:size]].sum(dtype=float)))

    def need_for_recall(self, share: float, margin: float = MARGIN) -> Need:
        useful, total = self.chances[:, self.variable.positive_index].astype(np.float32), self._positives()
        found = np.r_[0, np.sort(useful[useful > 0])[::-1].cumsum(dtype=float)]
        missed = found[-1] - found
        cautious = missed * (1 + margin * self._error(missed))
        reached = 1 - cautious / np.maximum(total - missed + cautious, 1e-9)
        return Need(useful, float(found[min(steps_needed(reached, share), len(found) - 1)]))

    def alphas(self, rows: np.ndarray) -> tuple[float, float]:
        """Give the alpha expected now, and once these items are reviewed."""
        coded = np.flatnonzero(self.given != NOT_CODED)
        left, reviewed = self._tables(coded, np.where(np.isin(coded, rows), 0, 1), 2)
        now, after, _ = merged_alpha(self.variable, left, reviewed, self.people_alpha).tolist()
        return now, after

    def recalls(self, rows: np.ndarray) -> tuple[float, float]:
        """Give the share of positive items that people are expected to have seen, now and after these."""
        positive, total = self.variable.positive_index, max(self._positives(), 1e-9)
        now = float(self.known[positive] / total)
        return now, min(now + float(self.chances[rows, positive].sum(dtype=float)) / total, 1)

    def _positives(self) -> float:
        positive = self.variable.positive_index
        return float(self.known[positive] + self.chances[:, positive].sum(dtype=float))

    def _tables(self, rows: np.ndarray, step_of: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Give the confusion matrix of what is left and the people's counts, before and after each step."""
        tables = tables_by_step(self.given[rows], self.chances[rows], step_of, steps)
        done = np.concatenate([np.zeros((1, *tables.shape[1:])), tables.cumsum(axis=0)])
        return done[-1] - done, self.known + done.sum(axis=2)

    def _error(self, mistakes: np.ndarray) -> np.ndarray:
        """Give the relative error of a count of mistakes: from luck, and from the few that were ever seen."""
        luck = 1 + len(self.given) / self.evidence
        return np.asarray(np.sqrt(luck / np.maximum(mistakes, 1e-9) + _ALWAYS_UNSURE**2))


def fewest_items(needs: Sequence[Need]) -> np.ndarray:
    """Give the rows that meet all needs at once, most useful first.

    A person codes all variables of an item, so the best items are the top of one weighted sum of their
    worth. The weights are found in rounds: the variable that is satisfied last gains weight.
    """
    if not (needs := [need for need in needs if need.amount > 0]):
        return np.zeros(0, dtype=int)
    shares = np.array([need.useful / np.float32(need.amount) for need in needs])
    best, weights = np.flatnonzero(shares.any(axis=0)), np.ones(len(needs), dtype=np.float32)
    for number in range(_ROUNDS if len(needs) > 1 else 1):
        order = np.argsort(-(weights @ shares), kind="stable")
        ends = np.array([_enough(parts[order]) for parts in shares])
        best = min(best, order[: ends.max()], key=len)
        weights *= (ends / ends.max()) ** (1 / np.sqrt(1 + number))
        weights /= weights.max()
    return best[np.argsort(-shares[:, best].sum(axis=0), kind="stable")]


def _enough(shares: np.ndarray) -> int:
    """Count the first items whose shares add up to 1. A need for all of a variable's worth takes them all."""
    sums = shares.cumsum(dtype=float)
    if sums[-1] < 1 + 1e-6:
        return int(np.flatnonzero(shares)[-1]) + 1
    return int(np.searchsorted(sums, 1 - 1e-6)) + 1
