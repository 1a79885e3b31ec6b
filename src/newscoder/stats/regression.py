"""Regressions on machine codes, corrected by a random sample that people checked.

Each item contributes the score that it is expected to have, given the machine's output. Each checked item
adds the difference between its true score and that expectation, for all the items that it stands for. The sum
is unbiased however poor the expectations are. This is design-based supervised learning (Egami et al. 2023).
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse, stats

from newscoder.core.run import check_cancelled
from newscoder.stats.glm import Cases, Solution, dummies, solve
from newscoder.stats.imputation import CodedVariable, RegressionProblem, possible_cases

MIN_UNITS = 2.5
"""A contrast that rests on fewer clusters or items has no honest standard error."""
_MAX_UNVERIFIED = 0.2
_UNSEEN = 4
"""The calibration's own idea of the variance counts as much as this many mistakes seen in the sample."""
_POWER = stats.norm.ppf(0.975) + stats.norm.ppf(0.8)


@dataclass(frozen=True)
class Inference:
    """An entry for each coefficient or contrast. `se` is NaN where there is no honest one."""

    estimate: np.ndarray
    se: np.ndarray
    df: np.ndarray
    from_sampling: np.ndarray
    """The part of the variance that would go if all items were checked."""
    slack: np.ndarray | float = 0
    """Entries x 2: how far down and up the estimate could move, were the sample's gaps filled."""

    @cached_property
    def intervals(self) -> np.ndarray:
        return self.estimate[:, None] + np.outer(stats.t.ppf(0.975, self.df) * self.se, [-1, 1]) + self.slack

    @property
    def p(self) -> np.ndarray:
        low, high = (self.estimate[:, None] + np.zeros(2) + self.slack).T
        return 2 * stats.t.sf(np.abs(np.clip(0, low, high)) / np.maximum(self.se, 1e-300), self.df)

    def more_to_detect(self, checked: int, size: int) -> np.ndarray:
        """Count the further checked items that would find effects of these sizes in four studies of five.

        It is 0 for an effect that is told from zero already, and NaN where all `size` items would not do.
        """
        allowed = (self.estimate / _POWER) ** 2 - (self.se**2 - self.from_sampling)
        with np.errstate(all="ignore"):
            needed = size / (allowed / self.from_sampling * (size / max(checked, 1) - 1) + 1)
        return np.where(self.p < 0.05, 0, np.where(allowed > 0, np.ceil(needed) - checked, np.nan))


@dataclass(frozen=True)
class _Sample:
    """The randomly checked items, with the true case and the possible cases of each."""

    cases: Cases
    weights: np.ndarray
    """By item."""
    chance: np.ndarray
    """By case, and 0 for the true one."""
    doubt: np.ndarray

    def variance(
        self, solution: Solution, directions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give the variance that comes of checking only a sample, an allowance for luck, and their df.

        A sample may happen to show few of the machine's mistakes. The fewer the calibration expects it to
        show, the more the variance is raised toward what the calibration expects.
        """
        cases, chance = self.cases, self.chance[:, None]
        reach = cases.times(directions)
        means = solution.family.mean(cases.times(solution.coefficients) + cases.offset)
        scores = reach * (cases.outcome - means)[:, None]
        by_item, inflation = dummies(cases.item, len(self.weights)).T, self.weights * (self.weights - 1)
        expected = by_item @ (chance * scores)
        squares = inflation[:, None] * (by_item @ ((chance == 0) * scores) - expected) ** 2
        seen = squares.sum(axis=0)

        shift, noise = (scores - expected[cases.item]) ** 2, reach**2 * self.doubt[:, None]
        absent = np.maximum(1 - by_item @ chance, 0)  # the chance that the regression is not about the item
        foreseen = inflation @ (by_item @ (chance * (shift + noise)) + absent * expected**2)
        tails = (
            reach**2 * np.maximum(1 - 3 * self.doubt, 3 * self.doubt)[:, None]
            if _is_binary(cases)
            else 3 * noise
        )
        fourth = inflation**2 @ (by_item @ (chance * (shift**2 + 6 * shift * noise + noise * tails)))
        mistakes = foreseen**2 / np.maximum(fourth, 1e-300)
        allowance = np.maximum(foreseen - seen, 0) * _UNSEEN / (_UNSEEN + mistakes)
        return (
            seen,
            allowance,
            np.maximum(2 * seen**2 / np.maximum(len(squares) * squares.var(axis=0), 1e-300), 1),
        )


def _is_binary(cases: Cases) -> bool:
    return bool(((cases.outcome >= 0) & (cases.outcome <= 1)).all())


@dataclass(frozen=True)
class Fit:
    problem: RegressionProblem
    solution: Solution
    values: np.ndarray
    """Cases x coded predictors."""
    sample: _Sample | None = None
    unverified: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=int))
    """Cases of a kind that people have hardly checked. A contrast that rests on them gets no error."""

    def coefficients(self) -> Inference:
        return self.infer(np.eye(len(self.solution.coefficients), self.solution.cases.terms))

    def infer(self, contrasts: np.ndarray) -> Inference:
        """Each column of `contrasts` weighs all the coefficients, those of fixed effects included."""
        cases, clusters = self.solution.cases, self.problem.clusters
        directions = self.solution.solve(contrasts)
        unit = cases.item if clusters is None else clusters[cases.item]
        variance, leverage, units = self.solution.sandwich(directions, unit)
        variance, df = variance * self._small_sample_factor(), np.maximum(units - 1, 1)
        sampling = np.zeros_like(variance)
        if self.sample:
            seen, allowance, sample_df = self.sample.variance(self.solution, directions)
            rest, sampling = np.maximum(variance - seen, 0), seen + allowance
            variance = rest + sampling
            joint = variance**2 / np.maximum(sampling**2 / sample_df + rest**2 / df, 1e-300)
            df = joint if clusters is None else np.minimum(joint, df)
        is_thin = self.solution.leverage(directions, self.unverified) > _MAX_UNVERIFIED * leverage
        se = np.where(is_thin | (units < MIN_UNITS), np.nan, np.sqrt(variance))
        estimate = self.solution.coefficients @ contrasts
        return Inference(estimate, se, np.maximum(df, 1), sampling, self._slack(directions))

    def _slack(self, directions: np.ndarray) -> np.ndarray | float:
        """Give each gap in the sample the codes that would move a contrast the most, to first order."""
        gaps, solution, outcome = self.problem.gaps, self.solution, self.problem.outcome
        if not self.sample or gaps is None or not len(rows := np.flatnonzero(gaps[solution.cases.item])):
            return 0
        cases, means = solution.cases.take(rows), solution.means[rows]
        reach, weights = cases.times(directions), gaps[np.unique(solution.cases.item[rows])]
        expected = dummies(cases.item, len(weights)).T @ (
            reach * (cases.weight * (cases.outcome - means))[:, None]
        )
        extremes = [cases.outcome]
        if isinstance(outcome, CodedVariable):
            extremes = [np.nanmin(outcome.human), np.nanmax(outcome.human)]
        # An item may also turn out to be none that the regression is about, with a score of 0.
        low, high = (
            np.zeros((2, *expected.shape)) if self.problem.applies else (expected.copy(), expected.copy())
        )
        for value in extremes:
            np.minimum.at(low, cases.item, reach * (value - means)[:, None])
            np.maximum.at(high, cases.item, reach * (value - means)[:, None])
        return np.column_stack([weights @ (low - expected), weights @ (high - expected)])

    def _small_sample_factor(self) -> float:
        """That of HC1, or with clusters Stata's. Fixed effects within clusters cost no degrees of freedom."""
        cases, clusters = self.solution.cases, self.problem.clusters
        items = np.flatnonzero(np.bincount(cases.item))
        unit = items if clusters is None else clusters[items]
        units, fitted = int(np.count_nonzero(np.bincount(unit))), cases.terms
        for levels in (levels[items] for levels in self.problem.fixed_effects):
            if clusters is None or len(np.unique(levels * (unit.max() + 1) + unit)) > len(np.unique(levels)):
                fitted += len(np.unique(levels))
        return (
            units
            / max(units - 1, 1)
            * (len(items) - 1)
            / (len(items) - fitted if len(items) > fitted else np.nan)
        )


def raw_fit(problem: RegressionProblem) -> Fit:
    """Take the machine's codes for true."""
    return _plain_fit(problem, "machine", np.ones(len(problem.weights)))


def checked_fit(problem: RegressionProblem) -> Fit:
    """Use the people's codes alone, with their weights."""
    return _plain_fit(problem, "human", problem.weights + problem.known)


def _plain_fit(problem: RegressionProblem, coder: str, weights: np.ndarray) -> Fit:
    item, values, outcome = problem.answers(coder, weights > 0)
    cases = problem.cases(item, problem.varying(item, values), outcome, weights[item])
    return Fit(problem, solve(cases, problem.family, check_cancelled), values)


def corrected_fit(problem: RegressionProblem) -> Fit:
    weights = problem.weights
    if not problem.unchecked.any():
        return checked_fit(
            replace(problem, weights=np.zeros(len(weights)), known=np.ones(len(weights), bool))
        )
    possible, varying = possible_cases(problem)
    item, values, outcome = problem.answers("human", problem.known | (weights > 0))
    cases = problem.cases(
        np.append(possible.item, item),
        sparse.vstack([varying, problem.varying(item, values)], format="csr"),
        np.append(possible.outcome, outcome),
        np.append(possible.chance * (1 - weights[possible.item]), (weights + problem.known)[item]),
    )
    rows = np.flatnonzero(weights[cases.item] > 0)
    chance, doubt = (
        np.pad(each, (0, len(item)))[rows] for each in (np.maximum(possible.chance, 1e-300), possible.doubt)
    )
    sample = _Sample(cases.take(rows), np.maximum(weights[weights > 0], 1), chance, doubt)
    return Fit(
        problem, solve(cases, problem.family, check_cancelled), np.vstack([possible.values, values]), sample
    )
