"""Ridge regression for many questions at once, each with its own rows, weights and feature scales."""

import numpy as np
from scipy import sparse

from newscoder.systems.ensemble.task import Task

_TOLERANCE = 0.05


def ridge(
    features: np.ndarray | sparse.sparray,
    task: Task,
    answers: np.ndarray,
    weights: np.ndarray,
    penalty: float,
    emphasis: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Give the texts' scores, and the coefficients with the intercept last.

    Conjugate gradients solve the dual by products with the features alone, so memory is linear in the
    number of texts. `emphasis` (features x questions) is each coefficient's prior variance.
    """
    root, mixing = np.sqrt(weights), task.mixing

    def coefficients(dual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        by_text = mixing.T @ (root * dual)
        slopes = features.T @ by_text
        if emphasis is not None:
            slopes *= emphasis
        return slopes, by_text.sum(axis=0)

    residual = root * (2 * answers - 1)
    dual, direction, size = np.zeros_like(residual), residual.copy(), _dot(residual, residual)
    # A rare code's signal is a small part of the residual, so the goal is set by the answers' variance.
    yes, total = _dot(weights, answers), weights.sum(axis=0)
    goal = _TOLERANCE**2 * 4 * np.maximum(yes * (total - yes) / np.maximum(total, 1), 1)
    for _ in range(task.ridge_steps):
        if (size <= goal).all():
            break
        slopes, intercept = coefficients(direction)
        image = root * (mixing @ (features @ slopes + intercept)) + penalty * direction
        step = size / (_dot(direction, image) + 1e-20)
        dual += step * direction
        residual -= step * image
        previous, size = size, _dot(residual, residual)
        direction = residual + size / (previous + 1e-20) * direction
    slopes, intercept = coefficients(dual)
    return features @ slopes + intercept, np.vstack([slopes, intercept])


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("ij,ij->j", first, second))
