"""Reports as vectors of their words. Rare words and names weigh most: they tell look-alike events apart."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W{_UNSPACED}]+")
_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")
_LEAD = 2000
"""An article tells what happened within this many characters."""
_STEM = 5
_MAX_TERMS = 100


@dataclass(frozen=True)
class Wording:
    stems: dict[str, int]
    weights: np.ndarray
    """For each stem, and then for any other."""

    def vectors(self, texts: Iterable[str]) -> sparse.csr_array:
        """Give those of further texts. Their unknown words lower the weight of the known ones."""
        stems = dict(self.stems)
        counts, _ = _counts(texts, stems)
        weights = np.pad(self.weights, (0, len(stems) - len(self.stems)), "edge")[:-1]
        return _weighted(counts, weights)[:, : len(self.stems)]


def learn_wording(texts: Iterable[str]) -> tuple[Wording, sparse.csr_array]:
    stems: dict[str, int] = {}
    counts, in_capitals = _counts(texts, stems)
    documents = np.append(np.bincount(counts.indices, minlength=len(stems)), 1)
    rarity = 1 + np.log((1 + counts.shape[0]) / (1 + documents))
    weights = rarity**1.5 * (1 + np.append(in_capitals, 0) ** 2)
    return Wording(stems, weights), _weighted(counts, weights[:-1])


class _Numbering(dict[str, int]):
    def __missing__(self, word: str) -> int:
        self[word] = len(self)
        return self[word]


def _counts(texts: Iterable[str], stems: dict[str, int]) -> tuple[sparse.csr_array, np.ndarray]:
    """Count the stems, adding new ones to `stems`. Also give how often each is a name or a number."""
    words, rows, openings = _Numbering(), [np.zeros(0, np.int32)], []
    for text in texts:
        lead = text[:_LEAD]
        found = _WORD.findall(lead) if lead.isascii() else _WORD.findall(lead) + _PAIR.findall(lead)
        rows.append(np.fromiter(map(words.__getitem__, found), np.int32, len(found)))
        openings += rows[-1][:1].tolist()
    stem_of = np.array([stems.setdefault(word.casefold()[:_STEM], len(stems)) for word in words], np.int32)
    tokens, ends = np.concatenate(rows), np.cumsum([len(row) for row in rows])
    counts = sparse.csr_array(
        (np.ones(len(tokens), np.float32), stem_of[tokens], ends), (len(ends) - 1, len(stems))
    )
    counts.sum_duplicates()
    inner = np.bincount(tokens, minlength=len(words)) - np.bincount(
        np.array(openings, int), minlength=len(words)
    )
    is_name = np.array([not word[0].islower() for word in words], dtype=bool)
    names, mentions = (np.bincount(stem_of, each, len(stems)) for each in (inner * is_name, inner))
    return counts, np.where(mentions > 0, names / np.maximum(mentions, 1), 1)


def _weighted(counts: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    counts.data = ((1 + np.log(counts.data)) * weights[counts.indices]).astype(np.float32)
    vectors = strongest(counts, _MAX_TERMS)
    lengths = np.sqrt(vectors.multiply(vectors).sum(axis=1))
    vectors.data /= np.repeat(lengths, np.diff(vectors.indptr))
    return vectors


def strongest(matrix: sparse.csr_array, number: int) -> sparse.csr_array:
    """Keep the largest entries of each row."""
    kept = matrix.copy()
    for row in np.flatnonzero(np.diff(kept.indptr) > number):
        values = kept.data[kept.indptr[row] : kept.indptr[row + 1]]
        values[np.argpartition(values, -number)[:-number]] = 0
    kept.eliminate_zeros()
    return kept
