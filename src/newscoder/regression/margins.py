"""Average marginal effects: by how much a predictor changes the chance of the outcome."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from newscoder.regression.design import RegressionDesign
from newscoder.regression.expressions import overriding
from newscoder.regression.formula import Expression
from newscoder.stats.regression import Fit, Inference

_ENOUGH = 20_000
"""Of a larger archive, about this many unchecked items stand for the others in the average."""
_STEP = 1e-4

Setting = Mapping[Expression, np.ndarray]
"""Values that some factors are given in place of their own."""


@dataclass(frozen=True)
class _Change:
    term: str
    before: Setting
    after: Setting
    size: float = 1


def marginal_effects(design: RegressionDesign, fit: Fit) -> tuple[list[str], Inference]:
    """Name the effects, and give their errors by the delta method."""
    problem, solution = fit.problem, fit.solution
    rate, checked = min(1, _ENOUGH / len(problem.weights)), problem.weights > 0
    stands_for = np.where(checked, 1, (np.random.default_rng(0).random(len(checked)) < rate) / rate)
    rows = np.flatnonzero(stands_for[solution.cases.item])
    item, cases = solution.cases.item[rows], solution.cases.take(rows)
    weights = cases.weight * stands_for[item] / (cases.weight @ stands_for[item])
    lookup, columns = design.lookup(item, fit.values[rows]), [*design.shared, *design.varying]
    factors = {factor: design.factor(factor, lookup) for factor in design.formula.factors}
    linear = cases.times(solution.coefficients) + cases.offset

    def average(setting: Setting) -> np.ndarray:
        """Give the mean outcome, and then its gradient."""
        shifts = {
            place: np.nan_to_num(
                column.values({**factors, **setting}.__getitem__, len(item))
                - column.values(factors.__getitem__, len(item))
            )
            for place, column in enumerate(columns)
            if any(factor in setting for factor, _ in column.parts)
        }
        means = solution.family.mean(
            linear + sum(solution.coefficients[p] * shift for p, shift in shifts.items())
        )
        slopes = weights * solution.family.slope(means)
        gradient = cases.total(slopes)
        gradient[list(shifts)] += [slopes @ shift for shift in shifts.values()]
        return np.append(weights @ means, gradient)

    terms, effects = [], [np.empty((0, 1 + len(solution.coefficients)))]
    for change in _changes(design, item, fit.values[rows]):
        terms.append(change.term)
        effects.append((average(change.after) - average(change.before)) / change.size)
    table = np.vstack(effects)
    return terms, replace(fit.infer(table[:, 1:].T), estimate=table[:, 0])


def _changes(design: RegressionDesign, item: np.ndarray, values: np.ndarray) -> Iterator[_Change]:
    """A factor or a switch goes from its first level to each other. A number takes a small step.

    A column that enters in two such ways, as in `x + I(x > 3)`, has no single effect.
    """
    factors, lookup = design.formula.factors, design.lookup(item, values)
    for name in dict.fromkeys(name for factor in factors for name in factor.columns):
        using = [factor for factor in factors if name in factor.columns]
        first, found = using[0], design.found[using[0]]
        if not any(design.found[factor].is_discrete for factor in using):
            column = lookup(name)
            numbers = column.numbers(name)
            step = _STEP * numbers.std()
            moved = [
                overriding(lookup, name, replace(column, data=numbers + by, levels=()))
                for by in (-step, step)
            ]
            before, after = ({factor: design.factor(factor, each) for factor in using} for each in moved)
            yield _Change(name, before, after, 2 * step)
        elif len(using) == 1 and first.columns == [name]:
            for level in range(1, len(found.levels) if found.is_factor else 2):
                term = f"{first.label}[T.{found.levels[level]}]" if found.is_factor else first.label
                yield _Change(term, {first: np.zeros(len(item))}, {first: np.full(len(item), level)})
