"""Programs count characters in different ways, and hold a text with or without its headline."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

from newscoder.core.variable import Variable

_VISIBLE = re.compile(r"[^\s\ufeff]")
_INVISIBLE = re.compile(r"[\s\ufeff]+")
_UNEVEN = re.compile("\r\n|[\U00010000-\U0010ffff]")


@dataclass(frozen=True)
class Span:
    label: str
    start: int | None
    """None for a code without a passage."""
    end: int | None
    words: str = ""
    """As the program quotes them, if it does."""
    question: str = ""
    """The field that the label is an answer to, or the code above it."""
    event: str = ""
    value: str = ""
    default: Variable | None = None
    """What the file itself says that its variable is."""
    is_attribute: bool = False
    """It says something of another span, and counts only if the codebook has a variable of its name."""


@dataclass(frozen=True)
class MarkedText:
    """One coder's work on one text."""

    number: int
    """Of the record or line."""
    id: str
    text: str
    coder: str
    spans: Sequence[Span] = field(default_factory=list)


class Counting(NamedTuple):
    utf16: bool
    """An emoji counts twice, as in JavaScript, Java and .NET."""
    short_line_ends: bool = False
    """The two characters of a Windows line end count once."""
    inclusive: bool = False
    """The end is the last character, and not the one after it."""
    shift: int = 0
    """1 if a byte order mark was counted, which we do not keep."""

    def places(self, text: str, start: int, end: int) -> tuple[int, int]:
        return self._place(text, start), self._place(text, end + self.inclusive)

    def _place(self, text: str, offset: int) -> int:
        place = max(offset - self.shift, 0)
        for found in _UNEVEN.finditer(text) if self.utf16 or self.short_line_ends else ():
            if found.start() >= place:
                break
            if found[0] == "\r\n":
                place += self.short_line_ends
            elif self.utf16:
                place = max(place - 1, found.end())
        return place


def in_code_points(texts: Sequence[MarkedText], usual: Counting, is_loose: bool = False) -> list[MarkedText]:
    """Take the counting under which the file's spans best fit their quoted words and the ends of words.

    Versions of one program differ. `is_loose` also allows for an inclusive end and a byte order mark.
    """
    either, rare = (False, True), (False, True) if is_loose else (False,)
    ways = product(rare, rare, (usual.utf16, not usual.utf16), either)  # of equals, the first wins
    countings = [Counting(utf16, short, last, int(shift)) for shift, last, utf16, short in ways]
    spans = [(one.text, span) for one in texts for span in one.spans if span.start is not None]
    best = max(countings, key=lambda counting: sum(_fit(text, span, counting) for text, span in spans))
    return [replace(one, spans=[_moved(one.text, span, best) for span in one.spans]) for one in texts]


def _moved(text: str, span: Span, counting: Counting) -> Span:
    if span.start is None or span.end is None:
        return span
    start, end = counting.places(text, span.start, span.end)
    return replace(span, start=start if span.start >= 0 else -1, end=end)


def _fit(text: str, span: Span, counting: Counting) -> int:
    start, end = counting.places(text, span.start or 0, span.end or 0)
    if not 0 <= start < end <= len(text):
        return -1
    opens = not text[start].isspace() and not (start and text[start - 1 : start + 1].isalnum())
    closes = not text[end - 1].isspace() and not (end < len(text) and text[end - 1 : end + 1].isalnum())
    is_quoted = bool(span.words.strip()) and squashed(text[start:end]) == squashed(span.words)
    return opens + closes + 3 * is_quoted


def squashed(text: str) -> str:
    return _INVISIBLE.sub("", text)


def nearest(words: str, text: str, place: int) -> tuple[int, int] | None:
    """Find words whatever their spacing, where they stand closest to a place."""
    pattern = r"\s*".join(map(re.escape, words.split()))
    found = min(re.finditer(pattern, text), key=lambda hit: abs(hit.start() - place), default=None)
    return found.span() if found and pattern else None


class Alignment:
    """From their text to ours, where one holds the other and they differ in their spaces and line ends."""

    def __init__(self, theirs: str, ours: str) -> None:
        self._theirs, self._ours = ([hit.start() for hit in _VISIBLE.finditer(x)] for x in (theirs, ours))
        their_letters, our_letters = squashed(theirs), squashed(ours)
        self.shift: int | None = None
        if our_letters and our_letters in their_letters:
            self.shift = -their_letters.rindex(our_letters)
        elif their_letters and their_letters in our_letters:
            self.shift = our_letters.index(their_letters)

    def moved(self, start: int, end: int) -> tuple[int, int] | None:
        """Give the part that lies within our text, without the spaces around it."""
        first = max(bisect_left(self._theirs, start) + (self.shift or 0), 0)
        last = min(bisect_left(self._theirs, end) + (self.shift or 0), len(self._ours)) - 1
        return (self._ours[first], self._ours[last] + 1) if first <= last else None
