"""Find the texts that are most like a passage, by their phrases and by an encoder's table of tokens."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from newscoder.core.context import Context
from newscoder.exploration.phrases import counter
from newscoder.features.encoder import STATIC, Encoder, load_encoder
from newscoder.systems.ensemble.encoders import SMALL_ENGLISH, SMALL_MULTILINGUAL

INDEX = "index.npz"
READ = 4000
"""Characters of each text."""


def encoder_for(languages: Sequence[str]) -> str:
    return SMALL_ENGLISH if list(languages) == ["en"] else SMALL_MULTILINGUAL


def opening(text: str) -> str:
    return " ".join(text[: 2 * READ].split())[:READ]


@dataclass(frozen=True)
class TextVectors:
    """Two quick descriptions of texts. Each row has length 1, or 0 if there is nothing to go by."""

    phrases: sparse.csr_matrix
    tokens: np.ndarray
    """Without an encoder, it has no columns."""

    def __getitem__(self, rows: np.ndarray | slice) -> "TextVectors":
        return TextVectors(self.phrases[rows], self.tokens[rows])


@dataclass(frozen=True)
class Vectorizer:
    languages: Sequence[str]
    vocabulary: np.ndarray
    idf: np.ndarray
    centre: np.ndarray
    """The mean of the corpus's token vectors. It is empty without an encoder."""

    def transform(self, texts: Sequence[str]) -> TextVectors:
        tokens = self._table.encode(texts) if self.centre.size else np.zeros((len(texts), 0), np.float32)
        return self.weighted(self._counter.transform(texts), tokens)

    def weighted(self, counts: sparse.csr_matrix, tokens: np.ndarray) -> TextVectors:
        phrases = counts.copy()
        phrases.data = (1 + np.log(phrases.data)) * self.idf[phrases.indices]
        return TextVectors(
            normalize(phrases), normalize(tokens - self.centre) if self.centre.size else tokens
        )

    @cached_property
    def _counter(self) -> CountVectorizer:
        return counter(self.languages, vocabulary=self.vocabulary)

    @cached_property
    def _table(self) -> Encoder:
        return token_table(self.languages)


def token_table(languages: Sequence[str]) -> Encoder:
    return load_encoder(encoder_for(languages), Context(), STATIC)


@dataclass(frozen=True)
class Index:
    ids: Sequence[str]
    vectorizer: Vectorizer
    features: TextVectors

    def closest(self, passages: Sequence[str], unlike: Sequence[str] = (), number: int = 500) -> list[str]:
        """Give ids, the closest first. What the passages share with `unlike` is discounted (Rocchio 1971)."""
        asked = self.vectorizer.transform([opening(passage) for passage in (*passages, *unlike)])
        weights = np.array([1 / len(passages) for _ in passages] + [-1 / len(unlike) for _ in unlike], "f4")
        scores = self.features.phrases @ (asked.phrases.T @ weights)
        scores += 0.5 * (self.features.tokens @ (asked.tokens.T @ weights))
        return [self.ids[row] for row in np.argsort(-scores, kind="stable")[:number] if scores[row] > 0]

    def save(self, folder: Path) -> None:
        phrases, vectorizer = self.features.phrases, self.vectorizer
        np.savez(
            folder / INDEX,
            ids=_packed(self.ids),
            languages=_packed(vectorizer.languages),
            vocabulary=_packed(vectorizer.vocabulary.tolist()),
            idf=vectorizer.idf,
            centre=vectorizer.centre,
            weights=phrases.data.astype(np.float16),
            columns=phrases.indices,
            rows=phrases.indptr,
            tokens=self.features.tokens.astype(np.float16),
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / INDEX) as saved:
            ids, languages, words = (_unpacked(saved[name]) for name in ("ids", "languages", "vocabulary"))
            parts = saved["weights"].astype(np.float32), saved["columns"], saved["rows"]
            phrases = sparse.csr_matrix(parts, (len(ids), len(words)))
            phrases.check_format()
            vectorizer = Vectorizer(languages, np.array(words, dtype=object), saved["idf"], saved["centre"])
            return cls(ids, vectorizer, TextVectors(phrases, saved["tokens"].astype(np.float32)))


def _packed(strings: Sequence[str]) -> np.ndarray:
    """An array of strings would give each the room of the longest."""
    return np.frombuffer(json.dumps(list(strings)).encode(), np.uint8)


def _unpacked(packed: np.ndarray) -> list[str]:
    return list(json.loads(packed.tobytes()))
