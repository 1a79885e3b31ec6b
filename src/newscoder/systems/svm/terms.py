"""Word 1- to 3-grams, counted once. A term is a 64-bit hash, so a model holds no readable phrase."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xxhash
from scipy import sparse

from newscoder.text.words import folded, stop_words

TOKEN = re.compile(r"[^\W_]+(?:'[^\W_]+)*|\S")
"""A word, or one sign of punctuation."""

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LENGTH_BITS = np.uint64(3)
"""The last two bits of a term say how many words it has."""


@dataclass(frozen=True)
class TermCounts:
    terms: np.ndarray
    """In rising order."""
    matrix: sparse.csr_array
    """Texts x terms."""


@dataclass(frozen=True)
class TermVocabulary:
    terms: np.ndarray
    idf: np.ndarray | None
    """None for plain counts."""

    def features(self, counts: TermCounts) -> sparse.csr_array:
        places = np.searchsorted(self.terms, counts.terms)
        known = places < len(self.terms)
        known[known] = self.terms[places[known]] == counts.terms[known]
        part = counts.matrix[:, np.flatnonzero(known)]
        columns = places[known].astype(np.int32)[part.indices]
        features = sparse.csr_array((part.data, columns, part.indptr), (part.shape[0], len(self.terms)))
        if self.idf is not None:
            features.data = features.data * self.idf[columns]
            lengths = np.sqrt(features.power(2).sum(axis=1))
            features.data /= np.repeat(lengths, np.diff(features.indptr))
        return features


def count_terms(texts: Sequence[str], longest: int, drop_stops: bool, language: str) -> TermCounts:
    """Count n-grams of up to `longest` tokens, with or without stop words and punctuation."""
    numbers: dict[str, int] = {}
    by_text = [
        [numbers.setdefault(token, len(numbers)) for token in TOKEN.findall(folded(text))] for text in texts
    ]
    tokens = np.fromiter((number for text in by_text for number in text), dtype=np.int32)
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), list(map(len, by_text)))
    if drop_stops:
        stops = stop_words(language)
        kept = np.array([token[0].isalnum() and token not in stops for token in numbers], dtype=bool)[tokens]
        tokens, rows = tokens[kept], rows[kept]
    hashes = [xxhash.xxh3_64_intdigest(token.encode(errors="replace")) for token in numbers]
    grams = words = np.array(hashes, dtype=np.uint64)[tokens]
    found, found_in = [], []
    for length in range(1, longest + 1):
        within_a_text = rows[: len(grams)] == rows[length - 1 :]
        found.append(grams[within_a_text] & ~_LENGTH_BITS | np.uint64(length))
        found_in.append(rows[length - 1 :][within_a_text])
        grams = grams[:-1] * _MIXER + words[length:]
    terms, columns = np.unique(np.concatenate(found), return_inverse=True)
    places = np.concatenate(found_in), columns.astype(np.int32)
    return TermCounts(terms, sparse.csr_array((np.ones(len(columns)), places), (len(texts), len(terms))))


class TermFrequencies:
    """How common each term is in some texts. Every vocabulary of the search is a cut of this."""

    def __init__(self, counts: TermCounts) -> None:
        self.terms, self.texts = counts.terms, counts.matrix.shape[0]
        self.spread = np.bincount(counts.matrix.indices, minlength=len(self.terms))
        used = np.flatnonzero(self.spread)
        self.ranked = used[np.argsort(-counts.matrix.sum(axis=0)[used], kind="stable")]

    def vocabulary(self, longest: int, limit: int | None, idf: bool) -> TermVocabulary:
        """Take the `limit` commonest n-grams. The idf is smoothed as in scikit-learn."""
        columns = np.sort(self.ranked[self.terms[self.ranked] & _LENGTH_BITS <= longest][:limit])
        weights = np.log((1 + self.texts) / (1 + self.spread[columns])) + 1
        return TermVocabulary(self.terms[columns], weights.astype(np.float32) if idf else None)
