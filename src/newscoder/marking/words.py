"""A text as words, with what can be seen of each without knowing its meaning."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from newscoder.core.variable import Variable
from newscoder.marking.marks import Article
from newscoder.text.sentences import Span, sentence_spans
from newscoder.values.dates import find_dates
from newscoder.values.numbers import find_numbers
from newscoder.values.places import find_places, prominence

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_ACCENTS = "\u0300-\u036f\u0900-\u0963\u0981-\u0dff"
_LETTER = rf"(?:[^\W{_UNSPACED}]|[{_ACCENTS}])"
_WORD = re.compile(rf"{_LETTER}(?:(?!(?<=[a-z0-9])[A-Z]){_LETTER})*|\S")
"""Text from the web often lacks a space between two elements, as in "NewsCHICAGO"."""
_SHAPES = [
    re.compile(pattern)
    for pattern in (r"\d", r"\d\d", r"\d{3}", r"\d{4}", r"\d+\D\w*", r"[.!?]", r",", r"[-–—]", r"[:;]", r"\W")
] + [re.compile(pattern) for pattern in (r"[\"“”„«»`]", r"['‘’]", r"[(\[]", r"[)\]]", r"\w", r"\w{8,}")]
_POSITIONS = np.array([1, 6, 20, 60, 150, 400])
_POPULATIONS = np.array([0, 5e3, 5e4, 1e6])


@dataclass(frozen=True, eq=False)
class Words:
    """Spans of words run from `first` to just before `stop`."""

    article: Article
    language: str
    variables: Sequence[Variable]
    """Their kinds say which names, numbers and dates are looked for."""

    @cached_property
    def offsets(self) -> np.ndarray:
        spans = [match.span() for match in _WORD.finditer(self.article.text)]
        return np.array(spans, dtype=np.int32).reshape(-1, 2)

    def __len__(self) -> int:
        return len(self.offsets)

    @cached_property
    def lower(self) -> list[str]:
        return [_lower(word) for word in _WORD.findall(self.article.text)]

    @cached_property
    def sentence(self) -> np.ndarray:
        """Each word's sentence, by number."""
        starts = [start for start, _ in sentence_spans(self.article.text, self.language)[1:]]
        return np.searchsorted(starts, self.offsets[:, 0], side="right").astype(np.int32)

    def covering(self, start: int, end: int) -> Span:
        """Give the words that some characters touch."""
        return int(self.offsets[:, 1].searchsorted(start, "right")), int(self.offsets[:, 0].searchsorted(end))

    def characters(self, first: int, stop: int) -> Span:
        return int(self.offsets[first, 0]), int(self.offsets[stop - 1, 1])

    def text(self, first: int, stop: int) -> str:
        return self.article.text[slice(*self.characters(first, stop))]

    def repeats(self, first: int, stop: int) -> list[Span]:
        """Give every span with the same words as this one, which is among them."""
        wanted, size = self.lower[first:stop], stop - first
        starts = self._positions[wanted[0]]
        return [(start, start + size) for start in starts if self.lower[start : start + size] == wanted]

    @cached_property
    def by_rule(self) -> dict[str, list[Span]]:
        """By kind of variable, the spans that look like a value."""
        text, kinds = self.article.text, {variable.kind for variable in self.variables}
        vague = {words: bounds for variable in self.variables for words, bounds in variable.vague.items()}
        found: dict[str, Iterable[Span]] = {
            "number": find_numbers(text, self.language, vague) if "number" in kinds else (),
            "date": find_dates(text, self.language) if "date" in kinds else (),
            "place": find_places(text) if "place" in kinds else (),
        }
        return {kind: sorted({self.covering(*span) for span in spans}) for kind, spans in found.items()}

    def surface(self) -> np.ndarray:
        """Give a row of yes and no for each word. Saved models depend on these columns."""
        size, spelled = len(self), _WORD.findall(self.article.text)
        shapes = np.frombuffer(b"".join(map(_shape, spelled)), dtype=bool).reshape(size, len(_shape("a")))
        opens = np.diff(self.sentence, prepend=-1) > 0
        gaps = self.offsets[:, 0] - np.r_[-1, self.offsets[:-1, 1]]
        breaks = [match.start() for match in re.finditer("\n", self.article.text)]
        lines = np.searchsorted(breaks, self.offsets[:, 0])
        times, seen = Counter(self.lower), set(spelled)
        inside = {word for word, first in zip(spelled, opens, strict=True) if not first}
        counts = np.array([times[word] for word in self.lower])
        columns = [
            shapes,
            opens,
            np.roll(opens, -1),
            gaps == 0,
            np.diff(lines, prepend=-1) > 0,
            self._quoted(lines),
            np.arange(size)[:, None] < _POSITIONS,
            self.sentence[:, None] < np.array([1, 2, 4]),
            counts[:, None] > np.array([1, 2, 5]),
            [self._positions[word][0] == position for position, word in enumerate(self.lower)],
            [word in seen for word in self.lower],
            [word.capitalize() in inside for word in self.lower],
            *(self._cover(spans) for spans in self.by_rule.values()),
            self._places(),
        ]
        return np.column_stack(columns).astype(bool)

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, word in enumerate(self.lower):
            positions.setdefault(word, []).append(position)
        return positions

    def _quoted(self, lines: np.ndarray) -> np.ndarray:
        """Mark the words in quotation marks. A quotation ends with its paragraph."""
        quoted, opened = np.zeros(len(self), dtype=bool), None
        for position, word in enumerate(self.lower):
            if opened is not None and lines[position] != lines[opened]:
                quoted[opened:position], opened = True, None
            if word in '"“”„«»':
                if opened is not None:
                    quoted[opened : position + 1], opened = True, None
                elif word != "”":
                    opened = position
        return quoted

    def _cover(self, spans: Iterable[Span]) -> np.ndarray:
        cover = np.zeros((len(self), 3), dtype=bool)
        for first, stop in spans:
            cover[first:stop, 0] = cover[first, 1] = cover[stop - 1, 2] = True
        return cover

    def _places(self) -> np.ndarray:
        """Mark the names of places by their kind and size, and those of several words."""
        marked = np.zeros((len(self), 5 + len(_POPULATIONS)), dtype=bool)
        for first, stop in self.by_rule["place"]:
            kind, population = prominence(self.text(first, stop))
            marked[first:stop, min(max(kind, 0), 3)] = True
            marked[first:stop, 4] |= stop - first > 1
            marked[first:stop, 5:] |= population > _POPULATIONS
        return marked


@lru_cache(maxsize=2**17)
def _lower(word: str) -> str:
    """The cache also lets all texts share one string for a word."""
    return word.casefold()


@lru_cache(maxsize=2**17)
def _shape(word: str) -> bytes:
    cases = (word[0].isupper(), word.isupper() and len(word) > 1, word.islower())
    return bytes([*cases, *(bool(pattern.fullmatch(word)) for pattern in _SHAPES)])
