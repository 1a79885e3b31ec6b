"""Regressions of a series on counts of items that a machine coded, corrected by a checked random sample.

A cell is one period of one region. The machine's expected count is an instrument for the true one: the
sample tells how its error rises with it, the counts are adjusted for that, and the model is fitted to the
adjusted counts. Errors allow for autocorrelation and for the sample, and intervals are Fieller's, since an
effect is a ratio whose denominator the sample estimates.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage, sparse, stats

from newscoder.stats.cell_counts import Count
from newscoder.stats.glm import Cases, dummies, solver
from newscoder.stats.series_model import SeriesFit, SeriesModel, fit_series

_EXACT = np.zeros((2, 2))
_MANY_COLUMNS = 1000
"""Only a fixed effect for each period of a long series makes more."""
_MIN_LEFT = 0.1
"""Where the fit leaves less of a contrast's variance in the residuals, they give no honest error."""


@dataclass(frozen=True)
class Dependence:
    """A column rises by `factor` with each unit of a count, `lag` periods earlier."""

    column: int
    count: int
    lag: int
    factor: np.ndarray


def shifted(cells: np.ndarray, periods: int, lag: int, fill: float = np.nan) -> np.ndarray:
    """Give each cell the value that its region had `lag` periods earlier."""
    table = cells.reshape(-1, periods)
    result = np.full(table.shape, fill, dtype=float)
    if 0 <= lag < periods:
        result[:, lag:] = table[:, : periods - lag]
    elif -periods < lag < 0:
        result[:, :lag] = table[:, -lag:]
    return result.ravel()


def bandwidth(periods: int) -> int:
    """Give the last lag of the Newey-West kernel, by the rule of Lazarus, Lewis, Stock and Watson (2018)."""
    return round(1.3 * np.sqrt(periods)) - 1


@dataclass(frozen=True, kw_only=True)
class SeriesProblem:
    """Arrays have an entry for each cell: all periods of the first region, then of the second, and so on."""

    model: SeriesModel
    periods: int
    rows: np.ndarray
    """The cells that the model is about."""
    outcome: np.ndarray | Count
    columns: np.ndarray
    """Rows x terms, with the expected counts."""
    offset: np.ndarray
    """By row."""
    groups: sparse.csr_array
    """Rows x fixed effects."""
    counts: Sequence[Count] = ()
    dependences: Sequence[Dependence] = ()

    @cached_property
    def period(self) -> np.ndarray:
        return self.rows % self.periods

    @cached_property
    def coded(self) -> np.ndarray:
        """Mark the columns that depend on a count."""
        return np.isin(np.arange(self.columns.shape[1]), [each.column for each in self.dependences])

    def cases(self, outcome: np.ndarray, changes: Sequence[np.ndarray] = ()) -> Cases:
        """`changes` are added to the counts."""
        columns = self.columns.copy() if changes else self.columns
        for each in self.dependences if changes else ():
            change = shifted(changes[each.count], self.periods, each.lag, 0)[self.rows]
            columns[:, each.column] += each.factor * change
        item, ones = np.arange(len(self.rows)), np.ones(len(self.rows))
        return Cases(columns, item, self.groups, outcome[self.rows], ones, self.offset, self.groups.shape[1])


@dataclass(frozen=True)
class EffectEstimate:
    """`ci` is None where the data allow effects of any size."""

    value: float
    se: float
    ci: tuple[float, float] | None
    p: float | None


@dataclass(frozen=True)
class _FirstStage:
    """The regression of the counts' errors on the expected counts, beyond what the other terms explain."""

    basis: np.ndarray
    """Cells x predictors."""
    weights: np.ndarray

    @cached_property
    def _inverse(self) -> np.ndarray:
        return np.linalg.pinv(
            self.basis.T @ (self.weights[:, None] * self.basis), rcond=1e-10, hermitian=True
        )

    def fitted(self, errors: np.ndarray) -> np.ndarray:
        return self.basis @ (self._inverse @ ((self.weights * errors) @ self.basis))

    def transposed(self, gradient: np.ndarray) -> np.ndarray:
        """Turn a gradient by the fitted errors into one by the errors."""
        return self.weights * (self.basis @ (self._inverse @ (gradient @ self.basis)))


def _first_stage(problem: SeriesProblem, information: np.ndarray) -> _FirstStage:
    """With lags, an error may also rise with the counts of the periods around it."""
    size, rows = len(problem.counts[0].expected), problem.rows
    nearest = _nearest_row(rows, size, problem.periods)
    counted = np.all([np.isfinite(count.expected) for count in problem.counts], axis=0)
    predictors = []
    for number, count in enumerate(problem.counts):
        expected, uses = np.nan_to_num(count.expected), [d for d in problem.dependences if d.count == number]
        predictors.append(expected)
        factors = {use.factor.tobytes(): use.factor for use in uses if np.ptp(use.factor) > 1e-9}
        predictors += [expected * factor[nearest] for factor in factors.values()]
        if reach := max(use.lag for use in uses) - min(use.lag for use in uses):
            around = _smoothed(expected * counted, problem.periods, reach)
            predictors.append(around / np.maximum(_smoothed(counted * 1.0, problem.periods, reach), 1e-9))
    basis, weights = np.column_stack(predictors), information[nearest] * counted
    scale = np.sqrt(weights @ basis**2) + 1e-300
    others = Cases(
        problem.columns[:, ~problem.coded],
        nearest,
        problem.groups[nearest],
        *np.zeros((3, size)),
        problem.groups.shape[1],  # type: ignore[call-arg]
    )
    if len(gram := others.gram(weights)):
        totals = np.column_stack([others.total(weights * each) for each in basis.T])
        basis = basis - others.times(solver(gram, 0)(totals))
    return _FirstStage(basis / scale * counted[:, None], weights)


def _nearest_row(rows: np.ndarray, size: int, periods: int) -> np.ndarray:
    """A cell that only supplies a lag borrows the covariates of a row near it, in its region if possible."""
    cells = np.arange(size)
    after = np.minimum(np.searchsorted(rows, cells), len(rows) - 1)
    return np.where(rows[after] // periods == cells // periods, after, np.maximum(after - 1, 0))


def _kernel(last_lag: int) -> np.ndarray:
    """Bartlett's."""
    return 1 - np.abs(np.arange(-last_lag, last_lag + 1)) / (last_lag + 1)


def _smoothed(cells: np.ndarray, periods: int, reach: int) -> np.ndarray:
    return ndimage.convolve1d(cells.reshape(-1, periods), _kernel(reach), mode="constant").ravel()


@dataclass(frozen=True)
class CorrectedFit:
    problem: SeriesProblem
    fit: SeriesFit
    first_stage: _FirstStage | None = None

    @cached_property
    def last_lag(self) -> int:
        return bandwidth(len(np.unique(self.problem.period)))

    def estimate(self, contrast: np.ndarray) -> EffectEstimate:
        """`contrast` weighs the terms. One that mixes coded terms with others is not provided for."""
        problem, fit = self.problem, self.fit
        whole = np.pad(contrast, (0, len(fit.coefficients) - len(contrast)))
        reach, value = fit.cases.times(fit.solve(whole)), float(fit.coefficients @ whole)
        variance, df, shortfall = self.variance_over_time(reach)
        if not df:
            return EffectEstimate(value, np.sqrt(variance), None, None)
        if isinstance(problem.outcome, Count):  # the residuals show the sampling errors that were seen
            gradient = self._by_cell(reach * fit.weights)
            seen, foreseen = _sampling_covariances([problem.outcome], [[gradient]])
            variance += max(foreseen[0, 0] - seen[0, 0], 0)
            return _fieller(value, variance, df, shortfall, slack=_slack([problem.outcome], [gradient]))
        if not self.first_stage:
            return _fieller(value, variance, df, shortfall)

        along = contrast * problem.coded / (contrast @ contrast)
        gradients = [self._gradients(reach, each) for each in (fit.coefficients, along)]
        if along.any():
            gradients = [[self.first_stage.transposed(each) for each in part] for part in gradients]
        else:  # a covariate may also go with the errors that the first stage leaves
            for gradient, count in zip(gradients[0], problem.counts, strict=True):
                value -= float(gradient @ (count.error - self.first_stage.fitted(count.error)))
        seen, foreseen = _sampling_covariances(problem.counts, gradients)
        place = 1 if along.any() else 0
        sampling = seen if seen[place, place] > foreseen[place, place] else foreseen
        return _fieller(
            value, variance, df, shortfall, sampling, _slack(problem.counts, [-each for each in gradients[0]])
        )

    def variance_over_time(self, reach: np.ndarray) -> tuple[float, float, float]:
        """Give Newey and West's variance of the sums over regions, its degrees of freedom, and its shortfall.

        `reach` is the change of each row's linear predictor along the contrast, after the inverse Hessian.
        There are no degrees of freedom where the contrast rests on a few periods in a row.
        """
        problem, fit, kernel = self.problem, self.fit, _kernel(self.last_lag)
        scores = np.bincount(problem.period, reach * fit.weights * fit.residuals)
        leverage = np.bincount(problem.period, reach**2 * fit.information)
        variance = scores @ ndimage.convolve1d(scores, kernel, mode="constant")
        df = leverage.sum() ** 2 / (leverage @ ndimage.convolve1d(leverage, kernel**2, mode="constant"))
        rows, left = len(problem.rows), 1 - self._absorbed(reach, kernel) / leverage.sum()
        corrected = variance * rows / max(rows - len(fit.coefficients), 1)
        if left < _MIN_LEFT:
            return float(corrected), 0, 0
        return (
            float(corrected),
            float(max(df * np.sqrt(left), 1)),
            float(max(variance / left - corrected, 0)),
        )

    def _absorbed(self, reach: np.ndarray, kernel: np.ndarray) -> float:
        """Say how much of the variance the fit takes out of the residuals, were the errors independent.

        In a short series with many terms that is most of it (Bell and McCaffrey 2002).
        """
        problem, cases = self.problem, self.fit.cases
        if len(self.fit.coefficients) > _MANY_COLUMNS:
            return 0
        by_period = sparse.diags_array(reach * self.fit.information) @ dummies(
            problem.period, problem.periods
        )
        totals = np.hstack([by_period.T @ cases.shared, (by_period.T @ cases.varying).toarray()])
        around = ndimage.convolve1d(totals, kernel, axis=0, mode="constant")
        return float(np.trace(self.fit.solve(totals.T @ around)))

    def _gradients(self, reach: np.ndarray, coefficients: np.ndarray) -> list[np.ndarray]:
        """For each count, give the fall of a contrast with each cell's count, were these the coefficients."""
        problem = self.problem
        gradients = [np.zeros(len(count.expected)) for count in problem.counts]
        for each in problem.dependences:
            if coefficient := coefficients[each.column]:
                by_cell = self._by_cell(coefficient * each.factor * reach * self.fit.information)
                gradients[each.count] += shifted(by_cell, problem.periods, -each.lag, 0)
        return gradients

    def _by_cell(self, by_row: np.ndarray) -> np.ndarray:
        outcome = self.problem.outcome
        size = len(outcome.expected if isinstance(outcome, Count) else outcome)
        return np.bincount(self.problem.rows, by_row, size)

    def autocorrelation(self, last_lag: int) -> np.ndarray:
        """Give that of the standardised residuals within regions, from lag 1."""
        residuals = self._by_cell(self.fit.residuals / np.sqrt(self.fit.variances))
        products = [residuals @ shifted(residuals, self.problem.periods, k, 0) for k in range(last_lag + 1)]
        return np.array(products[1:]) / max(products[0], 1e-300)


def _sampling_covariances(
    counts: Sequence[Count], gradients: Sequence[Sequence[np.ndarray]]
) -> tuple[np.ndarray, np.ndarray]:
    """Give the covariance of some functions of the errors: as the sample shows it, and as is to be expected.

    A sample may happen to show few of the machine's mistakes, or none in the periods that matter.
    """
    by_item, foreseen = np.zeros((len(gradients), len(counts[0].unchecked))), np.zeros((len(gradients),) * 2)
    for number, count in enumerate(counts):
        by_cell = np.array([each[number] for each in gradients])
        by_item += (by_cell @ count.errors) * np.sqrt(count.unchecked)
        foreseen += (by_cell * count.doubt) @ by_cell.T
    return by_item @ by_item.T, foreseen


def _slack(counts: Sequence[Count], gradients: Sequence[np.ndarray]) -> tuple[float, float]:
    """Give how far down and up an estimate could move, were the sample's gaps filled."""
    moves = np.hstack([count.slack * gradient for count, gradient in zip(counts, gradients, strict=True)])
    return float(moves.min(axis=0).sum()), float(moves.max(axis=0).sum())


def _fieller(
    value: float,
    variance: float,
    df: float,
    shortfall: float = 0,
    sampling: np.ndarray = _EXACT,
    slack: tuple[float, float] = (0, 0),
) -> EffectEstimate:
    """Keep the effects that a test does not reject, with the sampling variance that each would have.

    At a distance d from the estimate, that variance is (1, d) `sampling` (1, d).
    """
    se = float(np.sqrt(variance + sampling[0, 0]))
    total, tilt, growth = se**2 + shortfall, sampling[0, 1], sampling[1, 1]
    square = stats.t.ppf(0.975, df) ** 2
    at_zero = max(total - 2 * tilt * value + growth * value**2, 1e-300)
    p = float(2 * stats.t.sf(abs(np.clip(0, value + slack[0], value + slack[1])) / np.sqrt(at_zero), df))
    if (curvature := 1 - square * growth) <= 0:
        return EffectEstimate(value, se, None, p)
    centre = value + square * tilt / curvature
    half = np.sqrt((square * tilt) ** 2 + curvature * square * total) / curvature
    return EffectEstimate(value, se, (float(centre - half + slack[0]), float(centre + half + slack[1])), p)


def corrected_series_fit(problem: SeriesProblem) -> CorrectedFit:
    outcome, model = problem.outcome, problem.model
    if isinstance(outcome, Count):
        dispersion = fit_series(problem.cases(outcome.expected), model).dispersion
        cases = problem.cases(outcome.expected + outcome.error)
        return CorrectedFit(problem, fit_series(cases, model, dispersion))
    fit = fit_series(problem.cases(outcome), model)
    if not problem.dependences:
        return CorrectedFit(problem, fit)
    stage = _first_stage(problem, fit.information)
    changes = [stage.fitted(count.error) for count in problem.counts]
    return CorrectedFit(problem, fit_series(problem.cases(outcome, changes), model), stage)


def window_excess(problem: SeriesProblem, inside: np.ndarray) -> tuple[float, EffectEstimate]:
    """Give the sum of the outcome in the marked rows, and its excess over what the other rows lead to expect.

    Its error is that of the expectation, and that which windows of this length show elsewhere in the series.
    """
    assert isinstance(problem.outcome, np.ndarray)
    outside = np.flatnonzero(~inside)
    rest = replace(
        problem,
        rows=problem.rows[outside],
        columns=problem.columns[outside],
        offset=problem.offset[outside],
        groups=problem.groups[outside],
    )
    baseline, family = corrected_series_fit(rest), problem.model.family
    fit, window = baseline.fit, problem.cases(problem.outcome).take(np.flatnonzero(inside))
    means = family.mean(window.times(fit.coefficients) + window.offset)
    of_expectation, _, shortfall = baseline.variance_over_time(
        fit.cases.times(fit.solve(window.total(family.slope(means))))
    )

    length = len(np.unique(problem.period[inside]))
    sums, variances, seen = (
        np.convolve(np.bincount(rest.period, each), np.ones(length), "valid")
        for each in (fit.residuals, fit.variances, np.ones(len(outside)))
    )
    whole = seen >= 0.9 * seen.max()
    overdispersion = fit.dispersion if problem.model.name == "negbin" and fit.dispersion else 0
    in_window = (family.slope(means) * (1 + overdispersion * means)).sum()
    of_window = np.mean(sums[whole] ** 2 / variances[whole]) * in_window
    observed = float(window.outcome.sum())
    df = max(whole.sum() / length, 1)
    return observed, _fieller(observed - means.sum(), of_expectation + of_window, df, shortfall)
