"""Two ridge members on word and character n-grams.

The plain one reads a text's whole wording. The focused one stresses n-grams by their naive Bayes
log-count ratios (Wang and Manning 2012) and divides less by length, so that a few words in a long
text can decide.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from newscoder.core.context import Context
from newscoder.core.training_set import TextLike, TrainingSet
from newscoder.features.ngrams import BUCKETS, count_ngrams
from newscoder.features.tfidf import Vocabulary
from newscoder.systems.ensemble.ridge import ridge
from newscoder.systems.ensemble.task import Task
from newscoder.systems.ensemble.view import all_sentences, batches

_KINDS = ("words", "characters")
_PLAIN_PENALTY = 1.5
_FOCUSED_PENALTY = 1.0
_LENGTH_POWERS = (1, 0.5)
_counted: WeakKeyDictionary[TextLike, list[tuple[np.ndarray, np.ndarray]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class NgramView:
    vocabularies: Sequence[Vocabulary]
    coefficients: np.ndarray
    """(features + intercept) x questions x members, in half precision."""
    scales: np.ndarray
    """Questions x members: the factor that each column of coefficients was divided by."""

    @classmethod
    def fit(cls, data: TrainingSet, task: Task) -> tuple[Self, np.ndarray, Task]:
        """Also give the out-of-fold scores, and the task with the rows that SMOTE plans on these features."""
        vocabularies, weighed = [], []
        for counts in _counts(data.texts):
            vocabularies.append(Vocabulary.of([counts]))
            weighed.append(vocabularies[-1].weigh(counts))
        plain = _side_by_side(weighed, _LENGTH_POWERS[0])
        task = task.blended(data, plain.tocsr()) if data.blender else task
        first = task.cross_fit(lambda answers, weights: ridge(plain, task, answers, weights, _PLAIN_PENALTY))
        plain = None
        second = _fit_focused(_side_by_side(weighed, _LENGTH_POWERS[1]), task)
        scores, coefficients = (np.stack(pair, axis=-1) for pair in zip(first, second, strict=True))
        scales = np.abs(coefficients).max(axis=0) / 1000 + 1e-20
        return cls(vocabularies, (coefficients / scales).astype(np.float16), scales), scores, task

    def scores(self, texts: Sequence[TextLike], context: Context) -> np.ndarray:
        return self._scores([text.content for text in texts], _LENGTH_POWERS)

    def sentence_scores(self, texts: Sequence[TextLike], context: Context) -> np.ndarray:
        """What a sentence adds to its text's score is not divided by the sentence's own length."""
        return self._scores(all_sentences(texts), (0, 0))

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = {"coefficients": self.coefficients, "scales": self.scales}
        for kind, vocabulary in zip(_KINDS, self.vocabularies, strict=True):
            arrays |= {f"{kind}.buckets": vocabulary.buckets, f"{kind}.idf": vocabulary.idf}
        return arrays

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        vocabularies = [Vocabulary(arrays[f"{kind}.buckets"], arrays[f"{kind}.idf"]) for kind in _KINDS]
        return cls(vocabularies, arrays["coefficients"], arrays["scales"])

    @cached_property
    def _by_kind(self) -> list[np.ndarray]:
        """The coefficients for words, those for characters, and the intercepts."""
        flat = self.coefficients.reshape(len(self.coefficients), -1).astype(np.float32)
        return np.split(flat, np.cumsum([vocabulary.width for vocabulary in self.vocabularies]))

    def _scores(self, strings: Sequence[str], length_powers: tuple[float, float]) -> np.ndarray:
        *slopes, intercepts = self._by_kind
        pieces = []
        for batch in batches(strings):
            total = np.tile(intercepts.reshape(self.scales.shape).astype(float), (len(batch), 1, 1))
            for vocabulary, counts, part in zip(self.vocabularies, count_ngrams(batch), slopes, strict=True):
                values, lengths = vocabulary.weigh(counts)
                total += (values @ part).reshape(total.shape) / lengths[..., None] ** length_powers
            pieces.append(total * self.scales)
        return np.concatenate(pieces)


def _counts(texts: Sequence[TextLike]) -> Iterator[sparse.csr_array]:
    """Give the counts of each kind of n-gram. Every fold asks again, so they last as long as their text."""
    new = iter([text for text in texts if text not in _counted])
    for batch in batches([text.content for text in texts if text not in _counted]):
        kinds = count_ngrams(batch) if batch else ()
        for row, text in enumerate(islice(new, len(batch))):
            cells = [(kind, slice(*kind.indptr[row : row + 2])) for kind in kinds]
            _counted[text] = [
                (kind.indices[part].astype(np.int32), _small(kind.data[part])) for kind, part in cells
            ]
    for kind in range(len(_KINDS)):
        columns, values = zip(*(_counted[text][kind] for text in texts), strict=True)
        ends = np.cumsum([0, *map(len, columns)], dtype=np.int32)
        layout = np.concatenate(values, dtype=np.float32), np.concatenate(columns), ends
        yield sparse.csr_array(layout, (len(texts), BUCKETS))


def _small(counts: np.ndarray) -> np.ndarray:
    return counts.astype(np.min_scalar_type(int(counts.max(initial=0))))


def _fit_focused(features: sparse.csc_array, task: Task) -> tuple[np.ndarray, np.ndarray]:
    layout = (features.indices, features.indptr)
    present = sparse.csc_array((np.ones_like(features.data), *layout), features.shape)
    squares = sparse.csc_array((features.data**2, *layout), features.shape)

    def solve(answers: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        used = (weights[: task.texts] > 0).astype(np.float32)
        yes = present.T @ (used * answers[: task.texts]) + 1
        no = present.T @ used - yes + 2
        emphasis = np.log(yes / no * (no.sum(axis=0) / yes.sum(axis=0))) ** 2 * (yes + no >= 4)
        mean_square = ((squares.T @ used) * emphasis).sum(axis=0) / np.maximum(used.sum(axis=0), 1)
        return ridge(features, task, answers, weights, _FOCUSED_PENALTY, emphasis / (mean_square + 1e-9))

    return task.cross_fit(solve)


def _side_by_side(weighed: Sequence[tuple[sparse.csr_array, np.ndarray]], power: float) -> sparse.csc_array:
    """By column, the products of `ridge` run through the large array in order, which is much faster."""
    kinds = [(sparse.diags_array(lengths[:, 0] ** -power) @ values).tocsc() for values, lengths in weighed]
    return sparse.csc_array(sparse.hstack(kinds, format="csc"))
