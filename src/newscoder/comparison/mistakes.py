"""Where a model goes wrong: by length, by words unseen in training, and by typical words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np
from scipy.stats import hypergeom

from newscoder.comparison.result import Band, MistakeAnalysis, TypicalWords
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.text.words import stop_words, words

_WORDS = 10
_FEWEST_TEXTS = 3
_CHANCE = 0.01


@dataclass(frozen=True)
class TextMeasures:
    """What is measured of each scored text, once for all variables."""

    lengths: Sequence[int]
    unseen: Sequence[float]
    words: Sequence[set[str]]


def measures_of(texts: Sequence[str], rows: np.ndarray, trained_on: np.ndarray) -> TextMeasures:
    known = {word for row in trained_on for word in words(texts[row].lower())}
    by_text = [words(texts[row].lower()) for row in rows]
    return TextMeasures(
        [len(held) for held in by_text],
        [sum(word not in known for word in held) / max(len(held), 1) for held in by_text],
        [set(held) - stop_words() for held in by_text],
    )


def analyse_mistakes(
    variable: Variable, pieces: Sequence[tuple[TextMeasures, np.ndarray, np.ndarray]]
) -> MistakeAnalysis:
    """Take sets of texts, each with its human codes and the model's."""
    measured, humans, models = zip(*pieces, strict=True)
    model = np.concatenate(models)
    human = np.where(model == NOT_CODED, NOT_CODED, np.concatenate(humans))
    coded, wrong = human != NOT_CODED, human != model
    texts = [held for measures in measured for held in measures.words]
    codes = range(len(variable.codes)) if variable.positive_index is None else [variable.positive_index]
    typical = [
        TypicalWords(
            variable.codes[code],
            false_alarms=_typical(texts, coded & (human != code), model == code),
            misses=_typical(texts, human == code, wrong),
        )
        for code in codes
    ]
    return MistakeAnalysis(
        _bands(np.concatenate([measures.lengths for measures in measured])[coded], wrong[coded]),
        _bands(np.concatenate([measures.unseen for measures in measured])[coded], wrong[coded]),
        [each for each in typical if each.false_alarms or each.misses],
    )


def _bands(values: np.ndarray, wrong: np.ndarray) -> list[Band]:
    """Cut the texts into thirds. Equal values stay together."""
    if not len(values):
        return []
    band_of = np.searchsorted(np.quantile(values, [1 / 3, 2 / 3]), values)
    return [
        Band(float(values[rows].min()), float(values[rows].max()), int(rows.sum()), int(wrong[rows].sum()))
        for rows in (band_of == band for band in np.unique(band_of))
    ]


def _typical(texts: Sequence[set[str]], among: np.ndarray, wrong: np.ndarray) -> list[str]:
    """Rank the words that are commoner in the wrong texts than in the right ones, by Fisher's exact test."""
    in_all = Counter(chain.from_iterable(compress(texts, among)))
    in_wrong = Counter(chain.from_iterable(compress(texts, among & wrong)))
    found = sorted(word for word, number in in_wrong.items() if number >= _FEWEST_TEXTS)
    if not found:
        return []
    hits, totals = np.array([(in_wrong[word], in_all[word]) for word in found]).T
    chances = hypergeom.sf(hits - 1, among.sum(), totals, (among & wrong).sum())
    return [found[place] for place in np.argsort(chances, kind="stable")[:_WORDS] if chances[place] < _CHANCE]
