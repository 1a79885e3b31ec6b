"""The lengths and the kinds of words of a set of texts."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from newscoder.auditing.result import SHORT_TEXT, CorpusProfile, Lengths
from newscoder.text.sentences import sentence_spans
from newscoder.text.words import folded, stop_words, words

_SPECIAL = re.compile(r"[^\w\s]|_")
_BARS = 30


@dataclass(frozen=True)
class TextCounts:
    """Of one text."""

    sentence_lengths: Sequence[int]
    characters: int
    special_characters: int

    @property
    def length(self) -> int:
        return sum(self.sentence_lengths)


def count_text(text: str, language: str, vocabulary: Counter[str]) -> TextCounts:
    """Its words are added to `vocabulary`."""
    sentences = [words(folded(text[start:end])) for start, end in sentence_spans(text, language)]
    for sentence in sentences:
        vocabulary.update(sentence)
    return TextCounts(list(map(len, sentences)), len("".join(text.split())), len(_SPECIAL.findall(text)))


def histogram_edges(texts: Sequence[TextCounts]) -> list[int]:
    """One book among the articles must not squeeze them all into the first bar."""
    longest = math.ceil(np.percentile([text.length for text in texts], 99)) + 1
    width = math.ceil(longest / _BARS)
    return list(range(0, longest + width, width))


def describe(
    texts: Sequence[TextCounts], vocabulary: Counter[str], language: str, edges: list[int]
) -> CorpusProfile:
    lengths = np.array([text.length for text in texts])
    sentences = np.array([length for text in texts for length in text.sentence_lengths])
    stops, total = stop_words(language), vocabulary.total()
    lexical = sum(times for word, times in vocabulary.items() if word not in stops and not word.isnumeric())
    return CorpusProfile(
        documents=len(texts),
        sentences=len(sentences),
        words=total,
        distinct_words=len(vocabulary),
        document_length=_summarise(lengths),
        sentence_length=_summarise(sentences),
        short_share=float((lengths < SHORT_TEXT).mean()),
        lexical_density=_share(lexical, total),
        stop_word_share=_share(sum(vocabulary[word] for word in stops), total),
        special_character_share=_share(
            sum(text.special_characters for text in texts), sum(text.characters for text in texts)
        ),
        histogram=np.histogram(lengths.clip(max=edges[-1]), edges)[0].tolist(),
        histogram_edges=edges,
    )


def _summarise(lengths: np.ndarray) -> Lengths:
    if not len(lengths):
        lengths = np.zeros(1)
    median, p90, p95, p99 = np.percentile(lengths, [50, 90, 95, 99]).tolist()
    spread = float(lengths.std(ddof=1)) if len(lengths) > 1 else 0.0
    return Lengths(float(lengths.mean()), spread, median, p90, p95, p99, int(lengths.max()))


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
