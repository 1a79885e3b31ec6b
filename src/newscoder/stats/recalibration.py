"""A model's probabilities, corrected by what is known of its real mistakes."""

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import log_softmax, softmax

from newscoder.core.variable import Variable
from newscoder.stats.metrics import table_alpha
from newscoder.stats.review import tables_by_step

_LEAST = 1e-4
"""A coded archive has four decimals, and nothing is quite certain."""
_FLATTEST = 0.05
_ROWS = 20_000
_SLOPE_SPREAD, _BIAS_SPREAD = 0.25, 0.7
"""How far a sample may move the slope and each code's log odds, as standard deviations of a prior."""


def as_logs(probabilities: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(np.maximum(probabilities, _LEAST / (probabilities.shape[1] - 1))))


def flattened(variable: Variable, logs: np.ndarray, given: np.ndarray, most: float) -> np.ndarray:
    """Flatten log probabilities that promise a higher alpha than is credible. Never sharpen them."""
    some = slice(None, None, len(given) // _ROWS + 1)

    def excess(slope: float) -> float:
        chances = softmax(slope * logs[some], axis=1)
        (table,) = tables_by_step(given[some], chances, np.zeros(len(chances), dtype=int), 1)
        return float(table_alpha(table, variable)) - most

    if not excess(1) > 0:
        return logs
    return logs * (_FLATTEST if excess(_FLATTEST) >= 0 else float(brentq(excess, _FLATTEST, 1, xtol=1e-3)))


def recalibrated(logs: np.ndarray, rows: np.ndarray, human: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Fit a slope, and a bias for each code, to a random sample. A small one moves them little."""
    sampled, weight = logs[rows].astype(float), weights / weights.mean()
    wanted = np.eye(logs.shape[1])[human] * weight[:, None]
    start = np.r_[1, np.zeros(logs.shape[1])]
    precision = np.r_[_SLOPE_SPREAD, np.full(logs.shape[1], _BIAS_SPREAD)] ** -2

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        fitted = log_softmax(flat[0] * sampled + flat[1:], axis=1)
        errors, pull = np.exp(fitted) * weight[:, None] - wanted, precision * (flat - start)
        gradient = np.r_[(errors * sampled).sum(), errors.sum(axis=0)] + pull
        return float(pull @ (flat - start) / 2 - (wanted * fitted).sum()), gradient

    bounds = [(_FLATTEST, None), *[(None, None)] * logs.shape[1]]
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x.astype(logs.dtype)
    return np.asarray(found[0] * logs + found[1:])
