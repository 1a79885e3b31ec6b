"""Exact and near copies of a text, in time that grows linearly.

Two texts are compared by the runs of three words that they share. Each is reduced to a sketch by
one-permutation MinHash (Li, Owen and Zhang 2012), and only texts that agree in a whole band of
their sketches are compared. Models store sketches, so the way they are made is part of their format.
"""

import re
import string
import unicodedata
from array import array
from collections.abc import Iterable, Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

SHARED = 0.55
"""Near copies share this part of their runs of three words (Jaccard)..."""
SHORTNESS = 7
"""...plus this number divided by the length in words: in a headline, one word makes another story."""
DRIFT = 0.3
"""Two clusters join only if their first texts share this much, so that copies of copies do not chain."""

_BINS = 128
_BATCH = 1024
_RUN = 3
_MIX = np.uint64(0x9E3779B97F4A7C15)
_SIGNS_TO_SPACES = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_WIDE_SIGN = re.compile(r"[\x80-\xbf\u2000-\u206f\u3000-\u303f]")
_UNSPACED_LETTER = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")  # Thai, Japanese, Chinese


def duplicate_groups(texts: Iterable[str]) -> np.ndarray:
    """Give for each text the position of the first text of its cluster of exact and near copies."""
    first_with: dict[int, int] = {}
    exact, positions, lengths = array("q"), array("q"), array("q")
    sketches, batch = [], []
    for position, text in enumerate(texts):
        text = _folded(text)
        exact.append(first_with.setdefault(_exact_key(text), position) if text.strip() else position)
        if exact[-1] == position and len(hashes := _word_hashes(text)) > SHORTNESS / (1 - SHARED):
            positions.append(position)
            lengths.append(len(hashes))
            batch.append(hashes)
        if len(batch) == _BATCH:
            sketches.append(_sketch(batch))
            batch = []
    near = np.arange(len(exact))
    if positions:
        sketched = np.asarray(positions)
        near[sketched] = sketched[_clusters(np.vstack([*sketches, _sketch(batch)]), np.asarray(lengths))]
    return near[np.asarray(exact)]


def sketches_of(texts: Sequence[str]) -> np.ndarray:
    """Reduce texts to what recognises their near copies: a row each, with its length in words last."""
    rows = [np.zeros((0, _BINS + 1), np.uint16)]
    for start in range(0, len(texts), _BATCH):
        hashes = [_word_hashes(_folded(text)) for text in texts[start : start + _BATCH]]
        lengths = np.minimum(list(map(len, hashes)), np.iinfo(np.uint16).max)
        rows.append(np.column_stack([_sketch(hashes), lengths.astype(np.uint16)]))
    return np.vstack(rows)


def near_copies(sketches: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Mark the sketches that fall into one cluster with any of those that are known."""
    return _firsts(np.vstack([known, sketches]))[len(known) :] < len(known)


def exact_keys(texts: Iterable[str]) -> np.ndarray:
    """Give numbers that are equal for exact copies."""
    return np.array([_exact_key(_folded(text)) for text in texts], np.uint64)


def groups_of_sketches(keys: np.ndarray, sketches: np.ndarray) -> np.ndarray:
    """Give what `duplicate_groups` does, from the `exact_keys` and `sketches_of` texts that are not empty."""
    _, firsts, exact = np.unique(keys, return_index=True, return_inverse=True)
    distinct = np.sort(firsts)
    near = np.arange(len(keys))
    near[distinct] = distinct[_firsts(sketches[distinct])]
    return near[firsts[exact]]


def _firsts(sketches: np.ndarray) -> np.ndarray:
    long = np.flatnonzero(sketches[:, -1] > SHORTNESS / (1 - SHARED))
    first = np.arange(len(sketches))
    first[long] = long[_clusters(np.ascontiguousarray(sketches[long, :-1]), sketches[long, -1])]
    return first


def _exact_key(folded: str) -> int:
    return xxh3_64_intdigest("".join(folded.split()).encode(errors="replace"))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold())


def _word_hashes(text: str) -> np.ndarray:
    if not text.isascii():
        text = _UNSPACED_LETTER.sub(r" \g<0> ", _WIDE_SIGN.sub(" ", text))
    words = text.encode(errors="replace").translate(_SIGNS_TO_SPACES).split()
    return np.fromiter(map(xxh3_64_intdigest, words), np.uint64, len(words))


def _sketch(texts: list[np.ndarray]) -> np.ndarray:
    """Throw each text's runs of words into bins, and keep 16 bits of the least in each. 0 is empty."""
    words = np.concatenate([*texts, np.zeros(0, np.uint64)])
    text_of = np.repeat(np.arange(len(texts)), list(map(len, texts)))
    runs = ((words[:-2] * _MIX + words[1:-1]) * _MIX + words[2:]) * _MIX
    within = text_of[: 1 - _RUN] == text_of[_RUN - 1 :]
    runs, text_of = runs[within], text_of[_RUN - 1 :][within]
    bins = (runs >> np.uint64(32)).astype(np.int64) % _BINS
    empty = np.iinfo(np.uint64).max
    least = np.full(len(texts) * _BINS, empty, np.uint64)
    np.minimum.at(least, text_of * _BINS + bins, runs)
    return np.where(least == empty, 0, least.astype(np.uint16) | 1).reshape(-1, _BINS)


def _similarity(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return ((one == other) & (one > 0)).sum(axis=-1) / ((one | other) > 0).sum(axis=-1)


def _clusters(sketches: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    first = np.arange(len(sketches))
    needed = SHARED + SHORTNESS / lengths
    for band in sketches.view(np.uint64).T:  # four bins each
        pairs = _candidates(band)
        pairs = pairs[first[pairs[:, 0]] != first[pairs[:, 1]]]
        for some in np.split(pairs, range(_BATCH, len(pairs), _BATCH)):
            alike = _similarity(sketches[some[:, 0]], sketches[some[:, 1]]) >= needed[some].max(axis=1)
            for pair in some[alike].tolist():
                early, late = sorted(_root(first, text) for text in pair)
                if early != late and _similarity(sketches[early], sketches[late]) >= DRIFT:
                    first[late] = early
        while (first != (higher := first[first])).any():
            first = higher
    return first


def _candidates(band: np.ndarray) -> np.ndarray:
    """Pair each text with the first and the previous one of its bucket: all pairs would be quadratic."""
    filled = np.flatnonzero(band)
    order = filled[np.argsort(band[filled], kind="stable")]
    later = np.flatnonzero(np.diff(band[order]) == 0) + 1
    opening = np.searchsorted(band[order], band[order[later]])
    distant = later - opening > 1
    return order[np.column_stack([np.r_[opening, later[distant] - 1], np.r_[later, later[distant]]])]


def _root(first: np.ndarray, text: int) -> int:
    while first[text] != text:
        first[text] = first[first[text]]
        text = int(first[text])
    return text
