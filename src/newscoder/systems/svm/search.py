"""The search for one variable's settings, and the final fit with the best of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax

from newscoder.core.training_set import Blender
from newscoder.stats.metrics import confusion, macro_f1
from newscoder.stats.splits import folds
from newscoder.systems.svm.solver import SvmProblem
from newscoder.systems.svm.terms import TermCounts, TermFrequencies, TermVocabulary

FOLDS = 5


class Choice(NamedTuple):
    drop_stop_words: bool
    ngrams: int
    max_features: int | None
    penalty: str
    class_weights: bool
    c: float


class SettingsGrid(NamedTuple):
    """The values to try. A tie goes to the earlier one, so the plainest come first."""

    drop_stop_words: Sequence[bool] = (False, True)
    ngrams: Sequence[int] = (1, 2, 3)
    max_features: Sequence[int | None] = (None, 50_000, 25_000, 10_000)
    penalty: Sequence[str] = ("l2", "l1")
    class_weights: Sequence[bool] = (True, False)
    c: Sequence[float] = (1.0, 0.3, 0.1, 0.01)

    @classmethod
    def of(cls, choice: Choice) -> "SettingsGrid":
        return cls._make([value] for value in choice)


@dataclass(frozen=True)
class Svm:
    vocabulary: TermVocabulary
    weights: np.ndarray
    """A row for each term and a last one for the keywords, and a column per code."""
    intercepts: np.ndarray

    def scores(self, counts: TermCounts, keywords: np.ndarray) -> np.ndarray:
        return _features(self.vocabulary, counts, keywords) @ self.weights + self.intercepts


@dataclass(frozen=True)
class GridSearch:
    """One variable's coded rows."""

    counts: Mapping[bool, TermCounts]
    """With stop words and punctuation dropped, and with them kept."""
    keywords: np.ndarray
    targets: np.ndarray
    groups: np.ndarray
    real: np.ndarray
    codes: int
    idf: bool
    blender: Blender | None

    def learn(self, grid: SettingsGrid, seed: int) -> tuple[Choice, Svm, np.ndarray]:
        """Choose on one fifth of the real rows, calibrate on all five fifths, and fit on every row."""
        fold_of = self._folds(seed)
        choice = self.choose(grid, fold_of == 0)
        scores = np.zeros((len(self.targets), self.codes))
        for fold in np.unique(fold_of):
            held = fold_of == fold
            ((_, _, scores[held]),) = self._fits(SettingsGrid.of(choice), held)
        ((_, svm, _),) = self._fits(SettingsGrid.of(choice), np.zeros(len(self.targets), dtype=bool))
        return choice, svm, _calibration(scores[self.real], self.targets[self.real])

    def choose(self, grid: SettingsGrid, held: np.ndarray) -> Choice:
        real = self.real[held]
        human = self.targets[held][real]
        scores = {
            choice: macro_f1(confusion(human, found[real].argmax(axis=1), self.codes))
            for choice, _, found in self._fits(grid, held)
        }
        return max(scores, key=lambda choice: float(scores[choice]))

    def _folds(self, seed: int) -> np.ndarray:
        """Stratify the real rows. A synthetic row follows its group."""
        if not len(self.targets):
            return self.targets
        fold_of = np.zeros(self.groups.max() + 1, dtype=int)
        groups = self.groups[self.real]
        fold_of[groups] = folds(self.targets[self.real, None], groups, FOLDS, seed)
        return np.unique(fold_of[self.groups], return_inverse=True)[1]

    def _fits(self, grid: SettingsGrid, held: np.ndarray) -> Iterator[tuple[Choice, Svm, np.ndarray]]:
        """Fit each setting without the held rows, and score those. Features are made once for many."""
        train, test = np.flatnonzero(~held), np.flatnonzero(held)
        for drop in grid.drop_stop_words:
            counts = self.counts[drop]
            seen, unseen = (TermCounts(counts.terms, counts.matrix[rows]) for rows in (train, test))
            frequencies, sizes = TermFrequencies(seen), set()
            for ngrams, limit in product(grid.ngrams, grid.max_features):
                vocabulary = frequencies.vocabulary(ngrams, limit, self.idf)
                if (ngrams, len(vocabulary.terms)) in sizes:
                    continue  # a limit above the number of terms changes nothing
                sizes.add((ngrams, len(vocabulary.terms)))
                problem = self._problem(
                    _features(vocabulary, seen, self.keywords[train]), self.targets[train]
                )
                features = _features(vocabulary, unseen, self.keywords[test])
                for penalty, balanced, c in product(grid.penalty, grid.class_weights, grid.c):
                    svm = Svm(vocabulary, *problem.solve(penalty, c, balanced))
                    choice = Choice(drop, ngrams, limit, penalty, balanced, c)
                    yield choice, svm, features @ svm.weights + svm.intercepts

    def _problem(self, features: sparse.csr_array, targets: np.ndarray) -> SvmProblem:
        if self.blender:
            blends = self.blender(features, targets)
            first = sparse.diags_array(1 - blends.share) @ features[blends.first]
            second = sparse.diags_array(blends.share) @ features[blends.second]
            features = sparse.vstack([features, first + second], format="csr")
            targets = np.concatenate([targets, targets[blends.first]])
        return SvmProblem(features, targets, self.codes)


def _features(vocabulary: TermVocabulary, counts: TermCounts, keywords: np.ndarray) -> sparse.csr_array:
    return sparse.hstack([vocabulary.features(counts), sparse.csr_array(keywords[:, None])], format="csr")


def log_probabilities(scores: np.ndarray, calibration: np.ndarray) -> np.ndarray:
    """`calibration` is one scale for all scores, and then a shift for each code."""
    return log_softmax(calibration[0] * scores + calibration[1:], axis=1)


def _calibration(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Platt scaling for any number of codes. Softened targets keep a flawless sample from giving 0 and 1."""
    codes = scores.shape[1]
    doubt = 1 / (np.bincount(targets, minlength=codes)[targets, None] + 2)
    wanted = np.where(np.eye(codes, dtype=bool)[targets], 1 - doubt, doubt / max(codes - 1, 1))

    def loss(calibration: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_probabilities(scores, calibration)
        errors = np.exp(logs) - wanted
        return -(wanted * logs).sum(), np.append((errors * scores).sum(), errors.sum(axis=0))

    bounds = [(0, 100), *[(None, None)] * codes]
    return minimize(loss, np.append(1.0, np.zeros(codes)), jac=True, bounds=bounds).x
