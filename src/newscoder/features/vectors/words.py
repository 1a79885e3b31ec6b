"""Words as vector models see them: tokens, their keys, and fastText's subwords."""

import re
import string
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import xxhash

_SIGNS = re.escape(string.punctuation) + "\u2000-\u206f«»¿¡।、。，"
_TOKEN = re.compile(rf"'s\b|[^\s{_SIGNS}]+|\S")
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")

word_key = xxhash.xxh3_64_intdigest
"""Stands for a word's UTF-8 bytes, so that neither an index nor a saved model holds any word."""


def tokens(sentence: str) -> list[str]:
    """Split off punctuation, as the texts of published vectors did."""
    return _TOKEN.findall(sentence.translate(_PLAIN_QUOTES))


def embed_words(sentences: Sequence[str], look_up: Callable[[list[str]], np.ndarray]) -> list[np.ndarray]:
    """Give tokens x 1 x size for each sentence, looking each distinct word up once."""
    rows: dict[str, int] = {}
    numbered = [[rows.setdefault(word, len(rows)) for word in tokens(sentence)] for sentence in sentences]
    table = look_up(list(rows)).astype("<f2")[:, None]
    return [table[numbers] for numbers in numbered]


@dataclass(frozen=True)
class WordIndex:
    keys: np.ndarray
    """Sorted."""
    places: np.ndarray

    @classmethod
    def of(cls, keys: Iterable[int], places: Iterable[int]) -> "WordIndex":
        """Of a word that is listed twice, the first counts."""
        distinct, first = np.unique(np.fromiter(keys, dtype=np.uint64), return_index=True)
        return cls(distinct, np.fromiter(places, dtype=np.int64)[first])

    def find(self, words: Sequence[str]) -> np.ndarray:
        """Give the place of each word as it is spelt, or else in lower case, or else -1."""
        exact = self._find(words)
        return np.where(exact >= 0, exact, self._find([word.lower() for word in words]))

    def _find(self, words: Sequence[str]) -> np.ndarray:
        keys = np.array([word_key(word.encode(errors="replace")) for word in words], dtype=np.uint64)
        at = np.searchsorted(self.keys, keys) % len(self.keys)
        return np.where(self.keys[at] == keys, self.places[at], -1)


def subword_buckets(word: str, shortest: int, longest: int, buckets: int) -> list[int]:
    """Hash a word's character n-grams as fastText does."""
    marked = f"<{word}>"
    grams = [
        marked[start : start + size]
        for size in range(max(shortest, 1), longest + 1 if buckets else 0)
        for start in range(len(marked) - size + 1)
        if size > 1 or 0 < start < len(marked) - 1
    ]
    return [_fnv(gram.encode(errors="replace")) % buckets for gram in grams]


def _fnv(gram: bytes) -> int:
    value = 2166136261
    for byte in gram:
        signed = byte if byte < 128 else byte - 256  # fastText's own slip, which its files depend on
        value = (value ^ signed) * 16777619 & 0xFFFFFFFF
    return value
