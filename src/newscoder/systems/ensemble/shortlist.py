"""The sentences of an article that are worth a large encoder's time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from newscoder.core.training_set import TextLike
from newscoder.features.ngrams import count_ngrams
from newscoder.systems.ensemble.task import Task
from newscoder.systems.ensemble.view import all_sentences, batches, pooling_matrix

_SHARE, _AT_LEAST = 0.4, 3
_BY_CHANCE = 1.5
"""Standard errors. A weaker link between a word and a code counts for nothing."""

Chosen = Sequence[Sequence[int]]
"""For each text, the places of some of its sentences, in rising order."""


@dataclass(frozen=True)
class Shortlist:
    """It ranks sentences by their words and pairs of words that go with any code."""

    buckets: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(cls, texts: Sequence[TextLike], task: Task) -> tuple[Self, Chosen]:
        """Also choose for each of these texts, by words learned without its fold, as for a new text."""
        words = _words(texts)
        buckets = np.flatnonzero(np.bincount(words.indices) > 1).astype(np.int32)
        words, pooling = words[:, buckets], pooling_matrix([len(text.sentences) for text in texts])
        held_by_text = (pooling @ words > 0).astype(np.float32)
        answers, coded = task.answers[: task.texts], (task.weights[: task.texts] > 0).astype(np.float32)
        merits = np.zeros(words.shape[0])
        for fold in np.unique(task.fold_of):
            held = task.fold_of == fold
            in_fold = pooling.T @ held > 0
            merits[in_fold] = (words @ _weights(held_by_text, answers, coded * ~held[:, None]))[in_fold]
        weights = _weights(held_by_text, answers, coded)
        return cls(buckets[weights > 0], weights[weights > 0]), _best(texts, merits)

    def choose(self, texts: Sequence[TextLike]) -> Chosen:
        return _best(texts, _words(texts)[:, self.buckets] @ self.weights.astype(float))


def _words(texts: Sequence[TextLike]) -> sparse.csr_array:
    counts = sparse.vstack([count_ngrams(batch)[0] for batch in batches(all_sentences(texts))], format="csr")
    return (counts > 0).astype(np.float32)


def _weights(words: sparse.csr_array, answers: np.ndarray, coded: np.ndarray) -> np.ndarray:
    """Give each question the same say, and each word its strongest link to any of them."""
    texts = np.maximum(coded.sum(axis=0), 1)
    share, holding = (coded * answers).sum(axis=0) / texts, words.T @ coded
    excess = words.T @ (coded * answers) - holding * share
    error = np.sqrt((holding * (1 - holding / texts) + 2) * share * (1 - share) + 0.5)
    links = np.maximum(excess / error - _BY_CHANCE, 0) ** 2
    spreads = np.sqrt((links**2 * holding).sum(axis=0)) + 1e-9
    return np.asarray((links / spreads).max(axis=1), dtype=np.float32)


def _best(texts: Sequence[TextLike], merits: np.ndarray) -> Chosen:
    by_text = np.split(merits, np.cumsum([len(text.sentences) for text in texts])[:-1])
    return [
        sorted(np.argsort(-ranked, kind="stable")[: max(_AT_LEAST, math.ceil(_SHARE * len(ranked)))].tolist())
        for ranked in by_text
    ]
