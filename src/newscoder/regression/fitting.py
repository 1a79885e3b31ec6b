"""Fit a design three ways, and say in the user's terms what stands in the way."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.run import task, warn
from newscoder.regression.design import RegressionDesign
from newscoder.regression.expressions import Values
from newscoder.regression.margins import marginal_effects
from newscoder.regression.result import Coefficient
from newscoder.stats.glm import LOGIT, Collinear, NoFit, Separated
from newscoder.stats.imputation import CodedVariable, RegressionProblem
from newscoder.stats.prevalence import MIN_CHECKED
from newscoder.stats.regression import Fit, Inference, checked_fit, corrected_fit, raw_fit

_MIN_CLUSTERS = 5
_FEW_CLUSTERS = 30
_FEW_CASES = 15
_CHECKED_PER_TERM = 5
_DRAW_MORE = "Draw more with: newscoder sample CODED --for validation --codes SHEET"

_Effects = tuple[Sequence[str], Inference]


def fit_design(design: RegressionDesign) -> tuple[list[Coefficient], list[Coefficient]]:
    """Give the coefficients and, for a logit, the average marginal effects."""
    problem = design.problem()
    _check_clusters(design, problem)
    _check_cases(design, problem)
    with task("Fitting", 3) as advance:
        try:
            corrected = _effects(design, _with_unverified(design, corrected_fit(problem)))
        except NoFit as failure:
            raise NewscoderError(*_explained(design, failure)) from None
        advance(1)
        raw = _beside(design, problem, raw_fit, "the machine's codes")
        advance(1)
        checked = _beside(design, problem, checked_fit, "the checked items alone")
    sizes = int(np.count_nonzero(problem.weights)), int(np.count_nonzero(~problem.known))
    coefficients, margins = (_rows(*fits, sizes) for fits in zip(corrected, raw, checked, strict=True))
    if lacking := [row.term for row in coefficients if row.se is None]:
        clusters = " or clusters" if design.data.cluster else ""
        warn(f"No estimate for {some(lacking)}, which would rest on too few checked items{clusters}.")
    order = [column.name for column in design.columns]
    return sorted(coefficients, key=lambda row: order.index(row.term)), margins


def _effects(design: RegressionDesign, fit: Fit) -> list[_Effects | None]:
    names = [column.name for column in (*design.shared, *design.varying)]
    return [(names, fit.coefficients()), marginal_effects(design, fit) if design.family is LOGIT else None]


def _beside(
    design: RegressionDesign, problem: RegressionProblem, fit: Callable[[RegressionProblem], Fit], what: str
) -> list[_Effects | None]:
    try:
        return _effects(design, fit(problem))
    except NoFit as failure:
        warn(f"There is no fit to {what} to compare with. {_explained(design, failure)[0]}")
        return [None, None]


def _rows(
    corrected: _Effects | None, raw: _Effects | None, checked: _Effects | None, sizes: tuple[int, int]
) -> list[Coefficient]:
    def figures(effects: _Effects | None, place: int) -> tuple:
        if effects is None or np.isnan(effects[1].se[place]):
            return None, None, None
        found = effects[1]
        return float(found.estimate[place]), float(found.se[place]), tuple(found.intervals[place].tolist())

    if corrected is None:
        return []
    p, more = corrected[1].p, corrected[1].more_to_detect(*sizes)
    return [
        Coefficient(  # type: ignore[call-arg]
            term,
            *figures(corrected, place),
            None if np.isnan(p[place]) else float(p[place]),
            *figures(raw, place),
            *figures(checked, place),
            None if np.isnan(more[place]) else int(more[place]),
        )
        for place, term in enumerate(corrected[0])
    ]


def _check_clusters(design: RegressionDesign, problem: RegressionProblem) -> None:
    if problem.clusters is None:
        return
    clusters = problem.clusters.max() + 1
    cause = f'"{design.data.cluster}" makes only {count(clusters, "cluster")}'
    if clusters < _MIN_CLUSTERS:
        raise NewscoderError(
            f"{cause}, and clustered errors need at least {_MIN_CLUSTERS}.",
            "Leave out --cluster, and put that column into the formula.",
        )
    if clusters < _FEW_CLUSTERS:
        warn(f"{cause}. With so few clusters the errors are rough, and the intervals are widened for it.")


def _check_cases(design: RegressionDesign, problem: RegressionProblem) -> None:
    """The correction of a code that the sample hardly shows would be luck."""
    checked = problem.answers("human", problem.weights > 0)[0]
    if not problem.unchecked.any():
        return
    if len(checked) < (needed := max(20, _CHECKED_PER_TERM * len(design.columns) // 2)):
        raise NewscoderError(
            f"Only {count(len(checked), 'randomly checked item')} can be used, and a model of "
            f"{count(len(design.columns), 'term')} needs at least {needed}.",
            _DRAW_MORE,
        )
    variables = [(factor.label, values) for factor, values in design.found.items() if design.is_coded(factor)]
    if isinstance(problem.outcome, CodedVariable):
        variables.append((design.formula.outcome.label, Values(problem.outcome.human)))
    for label, values in variables:
        if not values.is_discrete:
            continue
        levels = values.levels if values.is_factor else ("0", "1")
        cases = np.bincount(values.data[checked].astype(int), minlength=len(levels))
        rare = [
            f"{n} of {label} = {level}" for level, n in zip(levels, cases, strict=True) if n < MIN_CHECKED
        ]
        if rare:
            merging = " Or merge rare codes with recode in the codebook." if len(levels) > 2 else ""
            raise NewscoderError(
                f"Among the {len(checked):,} randomly checked items, people found too few cases for an "
                f"honest interval: {some(rare)}. Each code needs at least {MIN_CHECKED}.",
                _DRAW_MORE + merging,
            )
        if cases.min() < _FEW_CASES:
            warn(f"The sample has only {cases.min()} cases of {label} = {levels[int(cases.argmin())]}.")


def _with_unverified(design: RegressionDesign, fit: Fit) -> Fit:
    """Find the unchecked items in levels, or crossed levels, of which people have checked too few."""
    problem, cases = fit.problem, fit.solution.cases
    lookup = design.lookup(cases.item, fit.values)
    is_checked = (problem.weights[cases.item] > 0) & (cases.weight > 0)
    is_thin = np.zeros(len(cases.item), dtype=bool)
    for term in design.formula.terms:
        cell = np.zeros(len(cases.item), dtype=int)
        for factor in (factor for factor in term if design.found[factor].is_discrete):
            found = design.found[factor]
            levels = design.factor(factor, lookup) if design.is_coded(factor) else found.data[cases.item]
            cell = cell * max(len(found.levels), 2) + np.nan_to_num(levels).astype(int)
        is_thin |= (np.bincount(cell, is_checked) < MIN_CHECKED)[cell]
    return replace(fit, unverified=np.flatnonzero(is_thin & problem.unchecked[cases.item]))


def _explained(design: RegressionDesign, failure: NoFit) -> tuple[str, str]:
    names = [column.name for column in (*design.shared, *design.varying)]
    blamed = [names[column] for column in failure.columns if column < len(names)]
    if isinstance(failure, Collinear):
        *others, last = blamed
        if design.formula.fixed_effects:
            others.append("the fixed effects")
        reason = f"it follows from {some(others)}" if others else "it is 0 for all items"
        return f"The term {last} is collinear: {reason}.", "Take one of them out of the formula."
    if isinstance(failure, Separated):
        where = some([*blamed, "the fixed effects"] if len(blamed) < len(failure.columns) else blamed)
        return (
            f"Separation: the coefficients of {where} grow without end. In some group of items the outcome "
            "never or always occurs, or too few of its items were checked to show otherwise.",
            "Merge small groups, check more items, or take --family linear.",
        )
    return (
        "The fit does not converge. This happens when few items were checked for the number of terms.",
        f"Take a simpler formula. {_DRAW_MORE}",
    )
