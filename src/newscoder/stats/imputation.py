"""The data of a regression on machine codes, and the cases that each unchecked item may turn out to be."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from newscoder.stats.calibration import Calibration, CaseFeatures, calibrate
from newscoder.stats.glm import LINEAR, LOGIT, POISSON, Cases, Family, dummies

_CASES_PER_ITEM = 3
_CASES_ANYWAY = 500_000
"""Beyond both, the least likely combinations of codes are dropped. That costs precision, not validity."""
_MAX_GROUPS = 300
"""Fixed effects with more levels do not help to predict the codes."""


@dataclass(frozen=True)
class CodedVariable:
    """A variable that a machine coded for all items, and people for some. NaN stands for no answer."""

    human: np.ndarray
    machine: np.ndarray
    scores: np.ndarray
    """Items x 1, or x codes for three or more: the machine's probabilities, or any number that it gives."""
    codes: int = 0
    """If not 0, `human` holds positions among this many codes."""

    def clues(self, code: int, family: Family) -> np.ndarray:
        scores = self.scores[:, code if self.codes > 2 else 0]
        is_scaled = family is POISSON or (family is LOGIT and scores.min() >= 0 and scores.max() <= 1)
        clues = [family.link(scores) if is_scaled else scores, np.isnan(self.machine)]
        return np.column_stack([*clues, self.machine == code] if self.codes else clues)


@dataclass(frozen=True, kw_only=True)
class RegressionProblem:
    """Arrays have a row for each item of the archive."""

    family: Family
    outcome: CodedVariable | np.ndarray
    covariates: np.ndarray
    """The columns that depend on no coded variable, with any intercept."""
    weights: np.ndarray
    """The number of items that a randomly checked one stands for, and 0 for any other."""
    known: np.ndarray
    """Marks the items that people coded outside the random sample. They stand for themselves."""
    gaps: np.ndarray | None = None
    """The weights of the drawn items that people left without a code, and 0 for any other."""
    predictors: Sequence[CodedVariable] = ()
    columns: Callable[[np.ndarray, np.ndarray], np.ndarray | sparse.csr_array] = lambda item, values: values
    """Gives the other columns, for these items with these values of the predictors."""
    applies: CodedVariable | None = None
    """If the regression is only about the items with some code: 1 for those."""
    fixed_effects: Sequence[np.ndarray] = ()
    """For each factor, every item's level, numbered from 0."""
    clusters: np.ndarray | None = None
    offset: np.ndarray | None = None
    trusts_machine: bool = True
    """False if it was trained on the checked items, so that they hide its mistakes."""

    @property
    def unchecked(self) -> np.ndarray:
        return (self.weights == 0) & ~self.known

    @cached_property
    def groups(self) -> sparse.csr_array:
        blocks = [dummies(levels, levels.max() + 1) for levels in self.fixed_effects]
        return sparse.hstack([sparse.csr_array((len(self.weights), 0)), *blocks], format="csr")

    def varying(self, item: np.ndarray, values: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array(self.columns(item, values) if self.predictors else (len(item), 0))

    def cases(
        self, item: np.ndarray, varying: sparse.csr_array, outcome: np.ndarray, weight: np.ndarray
    ) -> Cases:
        varying = sparse.hstack([varying, self.groups[item]], format="csr")
        offset = np.zeros(len(item)) if self.offset is None else self.offset[item]
        return Cases(self.covariates, item, varying, outcome, weight, offset, self.groups.shape[1])

    def answers(self, coder: str, among: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give the items that count by the "human" or the "machine" codes, their predictors and outcomes."""
        outcome = getattr(self.outcome, coder) if isinstance(self.outcome, CodedVariable) else self.outcome
        table = np.column_stack([*(getattr(each, coder) for each in self.predictors), outcome])
        counts = among & np.isfinite(table).all(axis=1)
        item = np.flatnonzero(counts & (getattr(self.applies, coder) == 1) if self.applies else counts)
        return item, table[item, :-1], table[item, -1]


@dataclass(frozen=True)
class Possible:
    """Each item that is not known, with each combination of predictors that it may have."""

    item: np.ndarray
    values: np.ndarray
    chance: np.ndarray
    outcome: np.ndarray
    """Its expected value."""
    doubt: np.ndarray
    """Its variance."""


def possible_cases(problem: RegressionProblem) -> tuple[Possible, sparse.csr_array]:
    """Predict each coded variable in turn, given those before it. Give the cases' varying columns too."""
    item = np.flatnonzero(~problem.known)
    values, chance = np.empty((len(item), 0)), np.ones(len(item))
    checked, answers, truth = problem.answers("human", problem.weights > 0)
    learner = _Learner(problem)
    for place, variable in enumerate(problem.predictors):
        seen, unseen = (_spelled_out(each[:, :place], problem.predictors) for each in (answers, values))
        options, chances = learner.distribution(variable, (checked, seen), (item, unseen))
        rows, picks = _likeliest(chance[:, None] * chances, item, len(problem.weights))
        item, chance = item[rows], chance[rows] * chances[rows, picks]
        values = np.column_stack([values[rows], options[rows, picks]])
        chance /= np.bincount(item, chance)[item]
    varying = problem.varying(item, values)
    if isinstance(problem.outcome, CodedVariable):
        family = LOGIT if problem.outcome.codes else problem.family
        seen_varying = problem.varying(checked, answers)
        model, outcome = learner.learn(
            problem.outcome, 1, family, truth, (checked, seen_varying), (item, varying)
        )
        doubt = family.slope(outcome) * (family is LOGIT or model.error / family.slope(outcome).mean())
    else:
        outcome, doubt = problem.outcome[item], np.zeros(len(item))
    if problem.applies:
        sampled = np.flatnonzero(problem.weights > 0)
        bare = [(each, np.empty((len(each), 0))) for each in (sampled, item)]
        chance = chance * learner.learn(problem.applies, 1, LOGIT, problem.applies.human[sampled], *bare)[1]
    return Possible(item, values, chance, outcome, doubt), varying


_Rows = tuple[np.ndarray, np.ndarray | sparse.csr_array]
"""The item of each case, and what is known of the case beyond its item."""


@dataclass(frozen=True)
class _Learner:
    problem: RegressionProblem

    def learn(
        self,
        variable: CodedVariable,
        code: int,
        family: Family,
        truth: np.ndarray,
        seen: _Rows,
        unseen: _Rows,
    ) -> tuple[Calibration, np.ndarray]:
        blocks = [variable.clues(code, family) * self.problem.trusts_machine, *self._context(variable)]
        checked = CaseFeatures(seen[0], blocks, seen[1])
        model = calibrate(checked, truth, self.problem.weights[checked.item], family)
        return model, model.predict(replace(checked, item=unseen[0], of_cases=unseen[1]))

    def distribution(
        self, variable: CodedVariable, seen: _Rows, unseen: _Rows
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give cases x values, and their chances. A number takes two values with its mean and variance."""
        truth = variable.human[seen[0]]
        if not variable.codes:
            model, mean = self.learn(variable, 0, LINEAR, truth, seen, unseen)
            options = mean[:, None] + np.sqrt(model.error) * np.array([-1, 1])
            lowest = truth.min() if truth.min() >= 0 and options.min() <= 0 else -np.inf  # as for a logarithm
            return np.maximum(options, lowest), np.full(options.shape, 0.5)
        learned = range(variable.codes) if variable.codes > 2 else [1]
        chances = np.column_stack(
            [self.learn(variable, c, LOGIT, truth == c, seen, unseen)[1] for c in learned]
        )
        chances = np.column_stack([1 - chances, chances]) if variable.codes == 2 else chances + 1e-12
        return np.broadcast_to(np.arange(variable.codes), chances.shape), chances / chances.sum(axis=1)[
            :, None
        ]

    def _context(self, variable: CodedVariable) -> list[np.ndarray | sparse.csr_array]:
        problem = self.problem
        others = [each for each in (problem.outcome, *problem.predictors) if each is not variable]
        return [
            problem.covariates,
            *(each[:, None] for each in others if not isinstance(each, CodedVariable)),
            *(each.scores for each in others if isinstance(each, CodedVariable) and problem.trusts_machine),
            *([] if problem.offset is None else [problem.offset[:, None]]),
            *([problem.groups] if problem.groups.shape[1] <= _MAX_GROUPS else []),
        ]


def _spelled_out(values: np.ndarray, variables: Sequence[CodedVariable]) -> sparse.csr_array:
    blocks = [
        dummies(column.astype(int), variable.codes)[:, 1:]
        if variable.codes
        else sparse.csr_array(column[:, None])
        for column, variable in zip(values.T, variables, strict=False)
    ]
    return sparse.hstack([sparse.csr_array((len(values), 0)), *blocks], format="csr")


def _likeliest(chances: np.ndarray, item: np.ndarray, items: int) -> tuple[np.ndarray, ...]:
    """Choose among cases x values, so that each item keeps at least one."""
    room, best = max(_CASES_PER_ITEM * items, _CASES_ANYWAY), np.zeros(items)
    least = np.quantile(chances, 1 - room / chances.size) if chances.size > room else 0
    np.maximum.at(best, item, chances.max(axis=1))
    return np.nonzero((chances > least) | (chances == best[item, None]))
