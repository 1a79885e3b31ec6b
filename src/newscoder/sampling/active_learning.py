"""Pick the items that are most worth coding for training. It needs probabilities and texts, and no file."""

from collections.abc import Callable, Collection, Iterable

import numpy as np

from newscoder.core.document import text_hash
from newscoder.features.ngrams import count_ngrams
from newscoder.stats.active_learning import Doubts
from newscoder.text.duplicates import duplicate_groups

_CHOICE = 4
"""The shortlist holds this many distinct texts for each that is wanted."""
_SHORTEST = 200
_OPENING = 5_000
"""Likeness is judged on this many characters."""


def pick_for_training(
    probabilities: Iterable[np.ndarray],
    texts_of: Callable[[np.ndarray], list[str]],
    size: int,
    eligible: np.ndarray,
    done: np.ndarray,
    trained_hashes: Collection[str] = (),
    seed: int = 0,
) -> np.ndarray:
    """Give rows of `eligible`, most instructive first, and no copy of a text that people have coded.

    `probabilities` has items x codes for each variable, and `done` are the rows that people have coded.
    """
    doubts = Doubts.of(probabilities)
    order = np.random.default_rng(seed).permutation(eligible)
    depth = max(_CHOICE * size, _SHORTEST)
    while True:
        rows = doubts.shortlist(depth, order)
        both = np.concatenate([done, rows])
        texts = texts_of(both)
        # The coded texts come first, so a copy of one is never the first of its cluster.
        firsts = both[duplicate_groups(texts)]
        fresh = [
            place
            for place in range(len(done), len(texts))
            if firsts[place] == both[place] and text_hash(texts[place]) not in trained_hashes
        ]
        if 2 * len(fresh) >= _CHOICE * size or len(rows) == len(order):
            break
        depth *= _CHOICE
    if not fresh:
        return rows[:0]
    words, _ = count_ngrams([texts[place][:_OPENING] for place in fresh])
    return both[fresh][doubts.most_instructive(both[fresh], words, size)]
