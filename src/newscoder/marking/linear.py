"""Logistic regressions on named features. The names are hashed, so a saved model holds no words."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import xxhash
from scipy import sparse
from scipy.special import softmax

Features = dict[str, float]

SIZE = 2**20


def feature_rows(rows: Sequence[Features]) -> sparse.csr_array:
    ends = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    columns = np.fromiter((_column(name) for row in rows for name in row), np.int32, ends[-1])
    values = np.fromiter((value for row in rows for value in row.values()), np.float32, ends[-1])
    return sparse.csr_array((values, columns, ends), shape=(len(rows), SIZE))


def stacked(blocks: Sequence[sparse.csr_array]) -> sparse.csr_array:
    return sparse.vstack(blocks, format="csr") if blocks else feature_rows([])


@lru_cache(maxsize=2**17)
def _column(name: str) -> int:
    return xxhash.xxh32_intdigest(name.encode(errors="replace")) % SIZE


@dataclass(frozen=True)
class Linear:
    columns: np.ndarray
    """The hashes that have weights, sorted."""
    weights: np.ndarray
    """Columns x classes."""
    bias: np.ndarray

    @classmethod
    def fit(
        cls,
        rows: sparse.csr_array,
        labels: Sequence[int] | np.ndarray,
        classes: int = 2,
        of_words: bool = False,
    ) -> Self:
        """A class that was never seen is never given.

        With `of_words`, a few telling features hide among many, and are held back less.
        """
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        seen, bias = np.unique(labels).astype(int), np.full(classes, -30, dtype=np.float32)
        columns, times = np.unique(rows.indices, return_counts=True)
        columns = columns[times > 1]
        if len(seen) < 2 or not len(columns):
            bias[seen if len(seen) else 0] = 0
            return cls(columns[:0], np.zeros((0, classes), dtype=np.float32), bias)
        rows = _only(rows, columns)
        scales = _telling(rows, np.asarray(labels)) if of_words else np.ones(len(columns))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = LogisticRegression(max_iter=150, tol=3e-4).fit(rows @ sparse.diags_array(scales), labels)
        weights = np.zeros((len(columns), classes), dtype=np.float32)
        bias[seen] = 0
        with_weights = seen[-len(fitted.coef_) :]
        weights[:, with_weights], bias[with_weights] = (fitted.coef_ * scales).T, fitted.intercept_
        return cls(columns, weights, bias)

    def chances(self, rows: sparse.csr_array) -> np.ndarray:
        """Give rows x classes."""
        return np.asarray(
            softmax((_only(rows, self.columns) @ self.weights + self.bias).astype(float), axis=1)
        )

    def yes(self, rows: sparse.csr_array) -> np.ndarray:
        return self.chances(rows)[:, 1]

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}/{part}": array for part, array in vars(self).items()}

    @classmethod
    def restore(cls, name: str, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(*(arrays[f"{name}/{part}"] for part in ("columns", "weights", "bias")))


def best_threshold(chances: np.ndarray, right: np.ndarray, true: int) -> float:
    """Give the cut for the highest F1, where `true` things are to be found.

    For calibrated chances that is half the highest F1 (Lipton et al. 2014), which is steadier than the
    place of the peak.
    """
    hits = np.cumsum(right[np.argsort(-chances, kind="stable")])
    best = (2 * hits / (np.arange(len(hits)) + 1 + true)).max(initial=0)
    return float(np.clip(best / 2, 0.2, 0.5))


def _telling(rows: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Give each column's largest log ratio of being present within a class and outside it."""
    members = (labels[:, None] == np.unique(labels)).astype(float)
    within, sizes = (rows != 0).T @ members, members.sum(axis=0)
    totals = within.sum(axis=1, keepdims=True)
    usual = 4 * (totals + 1) / (len(labels) + 2)  # four imagined rows, so that chance counts for little
    ratios = (within + usual) / (sizes + 4) / ((totals - within + usual) / (len(labels) - sizes + 4))
    return np.asarray(0.5 + 1.5 * np.abs(np.log(ratios)).max(axis=1))


def _only(rows: sparse.csr_array, columns: np.ndarray) -> sparse.csr_array:
    """Keep these columns, in a time that does not grow with `SIZE`."""
    places = columns.searchsorted(rows.indices)
    known = np.r_[columns, -1][places] == rows.indices
    ends = np.append(0, known.cumsum())[rows.indptr]
    return sparse.csr_array(
        (rows.data[known], places[known].astype(np.int32), ends.astype(np.int32)),
        shape=(rows.shape[0], len(columns)),
    )
