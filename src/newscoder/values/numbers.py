"""Numbers as news writes them: "about 2,000", "twenty-one", "200 to 300", "hundreds"."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from text_to_num import alpha2digit

VagueNumbers = Mapping[str, tuple[float, float]]
"""Words, each with the lowest and highest number that it stands for."""

_RANGES = {
    (2, 3): ("a couple",),
    (3, 9): ("several", "a few", "a handful"),
    (6, 6): ("half a dozen",),
    (12, 12): ("a dozen",),
    (20, 99): ("tens", "decenas", "dizaines", "decine", "tientallen", "dezenas"),
    (24, 99): ("dozens", "dutzende", "docenas"),
    (36, 99): ("several dozen", "a few dozen"),
    (40, 199): ("scores",),
    (200, 999): ("hundreds", "hunderte", "cientos", "centaines", "centinaia", "honderden", "centenas"),
    (300, 999): ("several hundred", "a few hundred", "mehrere hundert"),
    (2_000, 9_999): ("thousands", "tausende", "miles", "milliers", "migliaia", "duizenden", "milhares"),
    (3_000, 9_999): ("several thousand", "a few thousand", "mehrere tausend"),
    (20_000, 99_999): ("tens of thousands", "zehntausende", "decenas de miles", "dizaines de milliers"),
    (200_000, 999_999): (
        *("hundreds of thousands", "hunderttausende", "cientos de miles", "centaines de milliers"),
    ),
    (500_000, 500_000): ("half a million",),
    (2_000_000, 9_999_999): ("millions",),
}
VAGUE_NUMBERS: VagueNumbers = {words: bounds for bounds, wordings in _RANGES.items() for words in wordings}

LONGEST = 200
"""Characters. A longer passage is no number."""

_DECIMAL_POINT = {"en", "zh", "ja", "ko", "he", "th", "hi"}
_DIGITS = r"\d{1,3}(?:[,.'’\u00a0\u202f ]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:,\d\d)*,\d{3}(?!\d)|\d+(?:[.,]\d+)?"
_NUMBER = re.compile(
    rf"(?:(?<![\w)])(?<!\d )(?P<sign>[-−]))?(?P<digits>{_DIGITS})(?: (?P<scale>10{{2,}})\b)?"
)
_BETWEEN = re.compile(r" ?(?:[-–—]|\.\.|to|and|or|bis|und|à|a|y|e|et|tot|en) ?")
_DECADE = re.compile(r"['’]?s\b")
_SCALES = {"k": 1e3, "m": 1e6, "bn": 1e9, "dozen": 12, "lakh": 1e5, "crore": 1e7}
_SCALE = re.compile(r"(k|m|bn)\b| (dozen|lakh|crore)s?\b")
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]+")


@dataclass(frozen=True)
class Number:
    """A number or, where `low` and `high` differ, a range."""

    low: float
    high: float

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2

    def __str__(self) -> str:
        """As a table of marks has it: "2000" or "200..999". Excel would take "10-12" for a date."""
        low, high = (np.format_float_positional(float(end), trim="-") for end in (self.low, self.high))
        return low if low == high else f"{low}..{high}"


def read_number(words: str, language: str = "en", vague: VagueNumbers | None = None) -> Number | None:
    """Give the one number or range in some words. None if there is none, or several.

    `vague` changes and extends `VAGUE_NUMBERS`. The language decides whether "1.500" is over a thousand.
    """
    if len(words) > LONGEST:
        return None
    words = " ".join(words.casefold().split())
    table = _table(vague)
    if match := _vague_pattern(tuple(table)).search(words):
        rest = words[: match.start()] + words[match.end() :]
        return None if re.search(r"\d", rest) else Number(*table[match[0]])
    return _exact(in_digits(words, language), language)


def parse_number(value: str) -> Number | None:
    """Read back what `str(Number)` wrote, and nothing else."""
    match = re.fullmatch(r"(-?\d+(?:\.\d+)?)(?:\.\.(-?\d+(?:\.\d+)?))?", value.strip())
    return Number(float(match[1]), float(match[2] or match[1])) if match else None


def find_numbers(
    text: str, language: str = "en", vague: VagueNumbers | None = None
) -> Iterator[tuple[int, int]]:
    """Give the start and end of each run of words that may be a number."""
    for match in _vague_pattern(tuple(_table(vague))).finditer(text):
        yield match.span()
    start = end = -1
    for word in _WORD.finditer(text):
        if not _is_number_word(word[0].casefold(), language):
            continue
        if end < 0 or text[end : word.start()] not in (" ", "-") or word[0][0].isdigit():
            if end >= 0:
                yield start, end
            start = word.start()
        end = word.end()
    if end >= 0:
        yield start, end


def in_digits(words: str, language: str) -> str:
    """Turn number words into digits, in the languages that text2num knows."""
    # It joins "twenty-one", but not in "twenty-one-year-old".
    parted = re.sub(r"(?<=[^\W\d])-(?=[^\W\d])", " ", words)
    with suppress(ValueError):  # another language
        return str(alpha2digit(parted, language, 0))
    return words


@lru_cache(maxsize=2**16)
def _is_number_word(word: str, language: str) -> bool:
    return in_digits(word, language)[:1].isdigit()


def _table(vague: VagueNumbers | None) -> VagueNumbers:
    return {**VAGUE_NUMBERS, **{" ".join(words.casefold().split()): b for words, b in (vague or {}).items()}}


@lru_cache(maxsize=32)
def _vague_pattern(wordings: tuple[str, ...]) -> re.Pattern[str]:
    longest_first = sorted(wordings, key=len, reverse=True)
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, longest_first))})\b", re.IGNORECASE)


def _exact(words: str, language: str) -> Number | None:
    matches = list(_NUMBER.finditer(words))
    if len(matches) not in (1, 2):
        return None
    first, last = matches[0], matches[-1]
    if first is not last and not _BETWEEN.fullmatch(words[first.end() : last.start()]):
        return None
    low, high = _value(first, language), _value(last, language)
    if low is None or high is None:
        return None
    low, high = low * _scale(first), high * _scale(last)
    if first is not last and low < 1000:  # "two to three million"
        low *= next((scale for scale in (1e9, 1e6, 1e3) if low * scale < high <= 5 * low * scale), 1)
    if first is last and 10 <= low <= 90 and low % 10 == 0 and _DECADE.match(words, last.end()):
        high = low + 9  # "in his 20s"
    return Number(round(low, 9), round(high, 9)) if low <= high else None


def _scale(match: re.Match[str]) -> float:
    word = _SCALE.match(match.string, match.end())
    return float(match["scale"] or 1) * (_SCALES[word[1] or word[2]] if word else 1)


def _value(match: re.Match[str], language: str) -> float | None:
    digits = re.sub(r"['’\u00a0\u202f ]", "", match["digits"])
    marks = re.findall(r"[.,]", digits)
    decimal = "." if language in _DECIMAL_POINT else ","
    if len(set(marks)) == 2:
        decimal = marks[-1]
    elif len(marks) > 1:
        decimal = ""
    elif marks and not re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        decimal = marks[0]  # it cannot part thousands
    plain = "".join("." if sign == decimal else sign for sign in digits if sign.isdigit() or sign == decimal)
    with suppress(ValueError):
        return -float(plain) if match["sign"] else float(plain)
    return None
