"""Linear, Poisson and negative binomial models of a series, whose small values may have been suppressed."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize, special, stats

from newscoder.core.run import check_cancelled
from newscoder.stats.glm import LINEAR, POISSON, Cases, Elementwise, Family, NoFit, solve, solver

_MAX_STEPS = 100
_STEP = 1e-4


@dataclass(frozen=True)
class SeriesModel:
    """Its dispersion is the variance for a linear model, and else alpha in the variance mu + alpha mu^2."""

    name: str
    """linear, poisson or negbin."""
    suppressed: tuple[float, float] | None = None
    """Values from the first to the second were not published, so the distribution is truncated."""

    @property
    def family(self) -> Family:
        return LINEAR if self.name == "linear" else POISSON

    def expected(self, linear: np.ndarray, dispersion: float) -> np.ndarray:
        """Give the mean of the values that are published."""
        means = self.family.mean(linear)
        if not self.suppressed:
            return means
        chance, total = self._suppressed_part(means, dispersion)
        return (means - total) / (1 - chance)

    def _suppressed_part(self, means: np.ndarray, dispersion: float) -> tuple[np.ndarray, np.ndarray]:
        """Give the chance of a suppressed value, and what such values add to the mean."""
        low, high = self.suppressed or (0, 0)
        if self.name == "linear":
            below = (high - means) / np.sqrt(dispersion)
            chance = stats.norm.cdf(below)
            total = means * chance - np.sqrt(dispersion) * stats.norm.pdf(below)
        else:
            size, p = 1 / dispersion, 1 / (1 + dispersion * means)
            chance = stats.nbinom.cdf(high, size, p) - stats.nbinom.cdf(low - 1, size, p)
            total = means * (stats.nbinom.cdf(high - 1, size + 1, p) - stats.nbinom.cdf(low - 2, size + 1, p))
        return np.minimum(chance, 1 - 1e-9), total

    def best_dispersion(self, outcome: np.ndarray, means: np.ndarray) -> float:
        """Maximise the likelihood."""

        def loss(logarithm: float) -> float:
            dispersion = np.exp(logarithm)
            if self.name == "linear":
                logs = -((outcome - means) ** 2) / (2 * dispersion) - logarithm / 2
            else:
                size = 1 / dispersion
                logs = special.gammaln(outcome + size) - special.gammaln(size)
                logs += outcome * np.log(dispersion * means) - (outcome + size) * np.log1p(dispersion * means)
            if self.suppressed:
                logs -= np.log1p(-self._suppressed_part(means, dispersion)[0])
            return -float(logs.sum())

        spread = np.log(outcome.var() + 1e-12)
        bounds = (spread - 15, spread + 5) if self.name == "linear" else (-14, 5)
        return float(np.exp(optimize.minimize_scalar(loss, bounds=bounds, options={"xatol": 1e-7}).x))


@dataclass(frozen=True)
class SeriesFit:
    """Arrays have an entry for each row."""

    cases: Cases
    coefficients: np.ndarray
    dispersion: float | None
    means: np.ndarray
    residuals: np.ndarray
    weights: np.ndarray
    """Those of the residuals in the estimating equations."""
    slopes: np.ndarray
    """The derivative of the expected outcome by the linear predictor."""
    solve: Elementwise
    """Multiplies by the inverse Hessian."""

    @property
    def information(self) -> np.ndarray:
        return self.weights * self.slopes

    @property
    def variances(self) -> np.ndarray:
        """Of the outcome, up to a common factor."""
        return self.slopes / self.weights


def fit_series(cases: Cases, model: SeriesModel, dispersion: float | None = None) -> SeriesFit:
    """Solve the estimating equations, in turns with the dispersion if that is needed and not given."""
    start = solve(cases, model.family, check_cancelled)
    if model.name != "negbin" and not model.suppressed:
        means, slopes = start.means, model.family.slope(start.means)
        residuals, weights = cases.outcome - means, np.ones(len(means))
        return SeriesFit(cases, start.coefficients, None, means, residuals, weights, slopes, start.solve)
    coefficients = start.coefficients
    for _ in range(_MAX_STEPS):
        check_cancelled()
        linear = cases.times(coefficients) + cases.offset
        means = model.family.mean(linear)
        found = dispersion or model.best_dispersion(cases.outcome, means)
        residuals = cases.outcome - model.expected(linear, found)
        slopes = (model.expected(linear + _STEP, found) - model.expected(linear - _STEP, found)) / (2 * _STEP)
        weights = 1 / (1 + found * means) if model.name == "negbin" else np.ones(len(means))
        curvature = weights * (slopes + (1 - weights) * residuals)
        try:
            inverse = solver(cases.gram(curvature), cases.terms)
        except linalg.LinAlgError:
            break
        step = inverse(cases.total(weights * residuals))
        scale = np.sqrt(found) if model.name == "linear" else 1
        move = np.abs(cases.times(step)) / scale
        if np.average(move, weights=np.abs(slopes)) < 1e-7:
            return SeriesFit(cases, coefficients + step, found, means, residuals, weights, slopes, inverse)
        coefficients = coefficients + step / max(1, move.max() / 2)
    raise NoFit
