"""All variables as yes-or-no questions, to be learned together and scored out of fold."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Self

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from newscoder.core.context import Context, cores
from newscoder.core.training_set import TrainingSet
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.stats.splits import folds

_LARGE = 2500
"""From this many texts, fewer folds and steps serve. That keeps dozens of variables cheap."""
_NO_FOLD = -1
_QUESTIONS_AT_ONCE = 32

Solver = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From answers and weights (rows x questions) to every text's scores and the parameters, by column."""


def asked_codes(variable: Variable) -> list[int]:
    """Two codes make one question, about the positive one. More codes make one each."""
    return list(range(len(variable.codes))) if variable.positive_index is None else [variable.positive_index]


def question_slices(variables: Sequence[Variable]) -> list[slice]:
    ends = accumulate((len(asked_codes(variable)) for variable in variables), initial=0)
    return [slice(*pair) for pair in pairwise(ends)]


def class_weights(answers: np.ndarray, weights: np.ndarray, power: float) -> np.ndarray:
    """Weigh yes and no by their shares to the power `-power`, keeping each question's total weight."""
    total = weights.sum(axis=0)
    share = ((weights * answers).sum(axis=0) + 1) / (total + 2)
    scaled = weights * (answers * share**-power + (1 - answers) * (1 - share) ** -power)
    return np.asarray(scaled * total / np.maximum(scaled.sum(axis=0), 1e-9), dtype=np.float32)


@dataclass(frozen=True)
class Task:
    answers: np.ndarray
    """Rows x questions, from 0 to 1. The texts' rows come first, then any that SMOTE blends from them."""
    weights: np.ndarray
    """The same shape, and 0 where there is no code."""
    mixing: sparse.csr_array
    """Rows x texts: what each row is made of."""
    fold_of: np.ndarray
    """By text."""
    threads: int

    @classmethod
    def of(cls, data: TrainingSet, context: Context) -> Self:
        answers, weights = _questions(data.variables, data.targets)
        real_targets = np.where(data.real[:, None], data.targets, NOT_CODED)
        return cls(
            answers,
            class_weights(answers, weights, 1) if data.weigh_classes else weights,
            sparse.eye_array(len(answers), format="csr", dtype=np.float32),
            folds(real_targets, data.groups, 4 if len(answers) < _LARGE else 3, context.seed),
            context.threads or cores(),
        )

    @property
    def texts(self) -> int:
        return len(self.fold_of)

    @property
    def ridge_steps(self) -> int:
        return 60 if self.texts < _LARGE else 15

    def only(self, questions: slice) -> Self:
        return replace(self, answers=self.answers[:, questions], weights=self.weights[:, questions])

    def with_guesses(self, probabilities: np.ndarray, weights: np.ndarray) -> Self:
        """Put a teacher's answers into the last rows."""
        coded = slice(len(self.answers) - len(probabilities))
        return replace(
            self,
            answers=np.vstack([self.answers[coded], probabilities], dtype=np.float32),
            weights=np.vstack([self.weights[coded], weights], dtype=np.float32),
        )

    def blended(self, data: TrainingSet, features: sparse.csr_array) -> Self:
        """Add SMOTE's rows, if asked for. Each teaches only the variable that it was made for."""
        if data.blender is None:
            return self
        mixing, targets = [self.mixing], []
        for column in range(len(data.variables)):
            rows = data.coded_rows(column)
            plan = data.blender(features[rows], data.targets[rows, column])
            first, second, share = rows[plan.first], rows[plan.second], plan.share[:, None]
            mixing.append(self.mixing[first] * (1 - share) + self.mixing[second] * share)
            targets.append(np.where(np.arange(len(data.variables)) == column, data.targets[first], NOT_CODED))
        answers, weights = _questions(data.variables, np.concatenate(targets))
        return replace(
            self,
            answers=np.vstack([self.answers, answers]),
            weights=np.vstack([self.weights, weights]),
            mixing=sparse.vstack(mixing, "csr", np.float32),
        )

    def cross_fit(self, solve: Solver) -> tuple[np.ndarray, np.ndarray]:
        """Give out-of-fold scores (texts x questions), and the parameters learned from all rows."""
        count = self.answers.shape[1]
        left_out = np.repeat([_NO_FOLD, *np.unique(self.fold_of)], count)
        scores = np.zeros((self.texts, count), dtype=np.float32)

        def run(jobs: np.ndarray) -> np.ndarray:
            questions, held = jobs % count, self.fold_of[:, None] == left_out[jobs]
            free = self.mixing @ held.astype(np.float32) == 0
            found, parameters = solve(self.answers[:, questions], self.weights[:, questions] * free)
            rows, columns = np.nonzero(held)
            scores[rows, questions[columns]] = found[rows, columns]
            return parameters[:, jobs < count]

        # The blocks do not depend on the number of threads, so neither does the result.
        blocks = np.array_split(
            np.arange(len(left_out)), 2 * math.ceil(len(left_out) / _QUESTIONS_AT_ONCE / 2)
        )
        with threadpool_limits(1), ThreadPoolExecutor(min(self.threads, 8)) as pool:
            return scores, np.hstack(list(pool.map(run, blocks)))


def _questions(variables: Sequence[Variable], targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    asked = [(column, code) for column, variable in enumerate(variables) for code in asked_codes(variable)]
    columns, codes = np.transpose(asked)
    given = targets[:, columns]
    return (given == codes).astype(np.float32), (given != NOT_CODED).astype(np.float32)
