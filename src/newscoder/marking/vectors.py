"""A vector of bytes for each word: a frozen encoder's view of it, or without one, hashes of its spelling."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
import xxhash

from newscoder.features.encoder import Encoder
from newscoder.marking.words import Words

UNIT = 16
"""What stands for 1 in a vector."""
_WINDOW = 110
"""Words that the encoder reads together. A window holds whole sentences where it can."""


def word_vectors(words: Words, encoder: Encoder | None) -> np.ndarray:
    """Give words x features, for a text with at least one word."""
    if encoder:
        meaning = np.vstack([_encoded(words, *window, encoder) for window in pairwise(_cuts(words))])
    else:
        bits = np.frombuffer(b"".join(map(_spelling, words.lower)), dtype=np.uint8).reshape(len(words), -1)
        meaning = np.unpackbits(bits, axis=1).astype(np.int8) * np.int8(2 * UNIT) - np.int8(UNIT)
    return np.hstack([meaning, words.surface().astype(np.int8) * np.int8(4 * UNIT)])


@lru_cache(maxsize=2**16)
def _spelling(word: str) -> bytes:
    whole, start, end = (part.encode(errors="replace") for part in (word, word[:4], word[-3:]))
    halves = xxhash.xxh3_128_digest(whole), xxhash.xxh3_128_digest(whole, 1)
    return b"".join([*halves, xxhash.xxh3_64_digest(start), xxhash.xxh3_64_digest(end)])


def _encoded(words: Words, first: int, stop: int, encoder: Encoder) -> np.ndarray:
    """Join each word's first and last token. It is scaled by its own size, so no other text can sway it."""
    text, offsets = _spaced(words, first, stop)
    ((spans, tokens),) = encoder.token_vectors([text])
    if not len(spans):
        return np.zeros((stop - first, tokens.shape[1]), dtype=np.int8)
    opening = spans[:, 1].searchsorted(offsets[:, 0], "right").clip(max=len(spans) - 1)
    closing = np.maximum(spans[:, 0].searchsorted(offsets[:, 1]) - 1, opening)
    tokens = tokens.astype(np.float32)
    layers = (tokens[opening] + tokens[closing]).reshape(stop - first, len(encoder.id.depths), -1)
    layers *= 0.8 * UNIT / np.abs(layers).mean(axis=2, keepdims=True)
    return np.asarray(np.rint(layers).clip(-127, 127).reshape(stop - first, -1), dtype=np.int8)


def _spaced(words: Words, first: int, stop: int) -> tuple[str, np.ndarray]:
    """Give a window's text with a space between any two words that touch, and their offsets in it."""
    text, (starts, ends) = words.article.text, words.offsets[first:stop].T
    touching = (starts[1:] == ends[:-1]).nonzero()[0] + 1
    cuts = [int(starts[n]) for n in touching if text[starts[n] - 1 : starts[n] + 1].isalnum()]
    spaced = " ".join(text[a:b] for a, b in pairwise([starts[0], *cuts, ends[-1]]))
    shifts = np.searchsorted(cuts, starts, side="right") - starts[0]
    return spaced, words.offsets[first:stop] + shifts[:, None]


def _cuts(words: Words) -> list[int]:
    starts, cuts = np.flatnonzero(np.diff(words.sentence, prepend=0)), [0]
    while len(words) - cuts[-1] > _WINDOW:
        fitting = starts[(starts > cuts[-1]) & (starts <= cuts[-1] + _WINDOW)]
        cuts.append(int(fitting[-1]) if len(fitting) else cuts[-1] + _WINDOW)
    return [*cuts, len(words)]
