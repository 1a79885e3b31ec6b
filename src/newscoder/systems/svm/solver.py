"""Linear SVMs with squared hinge loss, one code against the rest.

liblinear solves each. It is handed far fewer columns than there are terms, in two ways that leave the
solution the same.
"""

import warnings
from functools import cached_property

import numpy as np
import sklearn
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

ABSENT = -30.0
"""The score of a code that has no example."""

_TOLERANCE = 1e-3
_GROWTH = 300
"""Columns that join an L1 problem at a time."""


class SvmProblem:
    """One matrix of features and its codes, to be solved under many settings."""

    def __init__(self, features: sparse.csr_array, targets: np.ndarray, codes: int) -> None:
        self.columns = features.tocsc()
        self.targets, self.codes = targets, codes
        self.counts = np.bincount(targets, minlength=codes)
        self.useful: dict[int, np.ndarray] = {}

    def solve(self, penalty: str, c: float, balanced: bool) -> tuple[np.ndarray, np.ndarray]:
        """Give the weights, terms x codes, and the intercepts."""
        present = np.flatnonzero(self.counts)
        weights, intercepts = np.zeros((self.columns.shape[1], self.codes)), np.full(self.codes, ABSENT)
        intercepts[present] = 0
        if len(present) < 2 or not self.columns.nnz:
            intercepts[self.counts.argmax()] = 1
            return weights, intercepts
        costs = np.full(len(self.targets), c)
        if balanced:
            costs *= len(self.targets) / (len(present) * self.counts[self.targets])
        for code in present[1:] if len(present) == 2 else present:
            signs = np.where(self.targets == code, 1.0, -1.0)
            solution = self._l1(code, signs, costs) if penalty == "l1" else self._l2(signs, costs)
            weights[:, code], intercepts[code] = solution
        if len(present) == 2:
            weights[:, present[0]], intercepts[present[0]] = -weights[:, present[1]], -intercepts[present[1]]
        return weights, intercepts

    @cached_property
    def _merged(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Most terms occur in one text. Under L2, those of a text act as one column of their joint length."""
        texts, terms = self.columns.shape
        lone = np.diff(self.columns.indptr) == 1
        first = self.columns.indptr[:-1][lone]
        owners, values = self.columns.indices[first], self.columns.data[first]
        lengths = np.sqrt(np.bincount(owners, values**2, texts)).clip(min=1e-300)
        places, scales = texts + np.cumsum(~lone) - 1, np.ones(terms)
        places[lone], scales[lone] = owners, values / lengths[owners]
        merge = sparse.csr_array((scales, places, np.arange(terms + 1)), (terms, texts + (~lone).sum()))
        return _for_liblinear(self.columns @ merge), merge

    def _l2(self, signs: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, float]:
        features, merge = self._merged
        weights, intercept = _liblinear(features, signs, costs, "l2")
        return merge @ weights, intercept

    def _l1(self, code: int, signs: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, float]:
        """Under L1 a weight is zero unless the loss falls faster than 1 along it. Add those until none is."""
        working = self.useful.get(code, np.zeros(1, dtype=int))
        while True:
            features = _for_liblinear(self.columns[:, working])
            found, intercept = _liblinear(features, signs, costs, "l1")
            slack = np.maximum(1 - signs * (features @ found + intercept), 0)
            slopes = np.abs(self.columns.T @ (2 * costs * signs * slack))
            slopes[working] = 0
            steep = np.flatnonzero(slopes > 1.01)
            if not len(steep):
                break
            steepest = steep[np.argsort(-slopes[steep], kind="stable")[: max(_GROWTH, len(working))]]
            working = np.union1d(working, steepest)
        weights = np.zeros(self.columns.shape[1])
        weights[working] = found
        self.useful[code] = np.union1d(working[found != 0], [0])  # where the next setting starts
        return weights, intercept


def _for_liblinear(matrix: sparse.sparray) -> sparse.csr_array:
    rows = matrix.tocsr()
    return sparse.csr_array(
        (rows.data, rows.indices.astype(np.int32), rows.indptr.astype(np.int32)), rows.shape
    )


def _liblinear(
    features: sparse.csr_array, signs: np.ndarray, costs: np.ndarray, penalty: str
) -> tuple[np.ndarray, float]:
    svm = LinearSVC(penalty=penalty, dual=penalty == "l2", tol=_TOLERANCE, random_state=0)
    with (
        warnings.catch_warnings(),
        sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        warnings.simplefilter("ignore", ConvergenceWarning)  # the search judges such a fit by its score
        svm.fit(features, signs, sample_weight=costs)
    return svm.coef_[0], float(svm.intercept_[0])
