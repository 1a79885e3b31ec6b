"""Hashed counts of word 1-2-grams and of character 3-5-grams within words.

Hashing needs no vocabulary, so counts can be shared between folds, and a model holds no phrase of
its training texts. Saved models depend on these hashes: they must never change.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

_BITS = 21
BUCKETS = 1 << _BITS
"""Columns for each of the two kinds of n-gram."""

_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese: each character is a token
_MARKS = r"\u0300-\u036f\u0900-\u0963\u0981-\u0dff"  # accents and Indic vowels, which \w leaves out
_TOKEN = re.compile(rf"(?:[^\W{_UNSPACED}]+|[{_MARKS}])+|\S")
_MIX = np.uint64(0x9E3779B97F4A7C15)


def count_ngrams(texts: Sequence[str]) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Give the counts of word n-grams and of character n-grams, each texts x BUCKETS."""
    tokens, sequence, lengths = _tokenise(texts)
    letters = np.frombuffer("".join([f" {token} " for token in tokens]).encode("utf-32-le"), "<u4")
    sizes = np.fromiter(map(len, tokens), np.int64, len(tokens)) + 2
    owner = np.repeat(np.arange(len(tokens)), sizes)
    text_of = np.repeat(np.arange(len(texts)), lengths)

    distinct = _token_hashes(letters, sizes)
    hashes = distinct[sequence]
    adjacent = text_of[1:] == text_of[:-1]
    pairs = (hashes[:-1] * _MIX + hashes[1:])[adjacent]
    words = _counts(
        np.r_[text_of, text_of[1:][adjacent]], _bucket(np.r_[hashes, pairs]), (len(texts), BUCKETS)
    )

    # A word's character n-grams depend on the word alone, so they are found once for each distinct word.
    # Numbering words by their hashes gives a row the same order, and so the same sums, in any batch.
    rank = distinct.argsort().argsort()
    rows, grams = _character_grams(letters, owner)
    rows, sequence = rank[rows], rank[sequence]
    buckets, columns = np.unique(_bucket(grams), return_inverse=True)
    narrow = _counts(text_of, sequence, (len(texts), len(tokens))) @ _counts(
        rows, columns, (len(tokens), len(buckets))
    )
    characters = sparse.csr_array(
        (narrow.data, buckets[narrow.indices], narrow.indptr), (len(texts), BUCKETS)
    )
    return words, characters


def _tokenise(texts: Sequence[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Give the distinct tokens, every token's number among them, and each text's length in tokens.

    Splitting at spaces is several times faster than the pattern, which sees each distinct chunk once.
    """
    encoded = pa.array([text.lower().encode(errors="replace") for text in texts], pa.large_binary())
    lists = pc.ascii_split_whitespace(encoded.view(pa.large_string()))
    chunks = lists.flatten().dictionary_encode()
    token_number: defaultdict[str, int] = defaultdict(count().__next__)
    pieces: list[int] = []
    bounds = [0]
    for chunk in chunks.dictionary.to_pylist():
        plain = chunk.isalnum() and chunk.isascii()
        pieces += map(token_number.__getitem__, (chunk,) if plain else _TOKEN.findall(chunk))
        bounds.append(len(pieces))
    used, starts = chunks.indices.to_numpy(), np.array(bounds)
    sizes = np.diff(starts)[used]
    offsets = np.r_[0, sizes.cumsum()]
    positions = np.repeat(starts[used] - offsets[:-1], sizes) + np.arange(offsets[-1])
    lengths = np.diff(offsets[lists.offsets.to_numpy()])
    return list(token_number), np.array(pieces, np.int64)[positions], lengths


def _token_hashes(letters: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    starts = sizes.cumsum() - sizes
    places = np.arange(len(letters)) - np.repeat(starts, sizes)
    return np.add.reduceat(_scramble(letters + (places.astype(np.uint64) << np.uint64(32))), starts)


def _character_grams(letters: np.ndarray, owner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each n-gram's token and hash."""
    rows, grams, rolling = [], [], letters.astype(np.uint64)
    for reach in range(1, 5):
        rolling = rolling[:-1] * _MIX + letters[reach:]
        if reach >= 2:
            inside = owner[reach:] == owner[:-reach]
            rows.append(owner[reach:][inside])
            grams.append(rolling[inside])
    return np.concatenate(rows), np.concatenate(grams)


def _scramble(values: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def _bucket(hashes: np.ndarray) -> np.ndarray:
    return (_scramble(hashes) >> np.uint64(64 - _BITS)).astype(np.int32)


def _counts(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """One sort of packed cells is faster than SciPy's summing of duplicates."""
    cells, counts = np.unique(rows << 32 | columns, return_counts=True)
    starts = np.searchsorted(cells, np.arange(shape[0] + 1) << 32).astype(np.int32)
    return sparse.csr_array((counts.astype(np.float32), cells.astype(np.int32), starts), shape)
