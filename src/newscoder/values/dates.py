"""Words for one day, such as "Monday", "yesterday" or "Aug. 2", resolved from the article's date.

The words are dateparser's. Its parser takes milliseconds a phrase, and guesses where we must abstain.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from importlib import import_module

from newscoder.values.numbers import LONGEST, in_digits

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_SHIFT = re.compile(r"(in )?(\d+|\\1) (day|week)(?: ago)?")
_MORE_DAYS = {
    "en": {
        **dict.fromkeys(("tonight", "this morning", "this afternoon", "this evening"), 0),
        "last night": -1,
    },
    "de": {"heute morgen": 0, "gestern morgen": -1, "am morgen": 0},
    "es": {"esta mañana": 0, "esta tarde": 0, "esta noche": 0, "anoche": -1},
    "fr": {"ce matin": 0, "ce soir": 0},
    "nl": {"vanochtend": 0, "vanmorgen": 0, "vanmiddag": 0, "vanavond": 0, "gisteravond": -1},
}
_LAST = re.compile(
    r"\b(?:last|past|(?:letzt|vergangen|vorig)e[nmr]?|pasad[oa]|passad[oa]|derni[eè]re?|scors[oa]|afgelopen)\b"
)
_NEXT = re.compile(
    r"\b(?:next|coming|(?:nächst|kommend|volgend|komend)e[nmr]?|próxim[oa]|prochaine?|prossim[oa])\b"
)
_FUTURE = re.compile(
    r"\b(?:will|scheduled|planned|plans? to|expected to|set (?:for|to)|due|(?:is|are) to"
    r"|soll|sollen|geplant|zal)\b"
)
_PAST_PLAN = re.compile(r"\b(?:had|previously|originally|due to (?:the|a))\b")
_IN_DIGITS = re.compile(
    r"(?<![\d./-])(?:(\d{4})-(\d\d)-(\d\d)|(\d\d?)[./](\d\d?)[./](\d{4}|\d\d))(?![\d/-]|\.\d)"
)
_DAY = r"(?<![\d:.,])(?P<day>\d\d?)(?:\.|er|st|nd|rd|th|º)?"
_YEAR = r"(?:,? (?:del? )?(?P<year>(?:1[5-9]|20)\d\d)\b)?"


@dataclass(frozen=True)
class _Vocabulary:
    months: dict[str, int]
    weekdays: dict[str, int]
    shifts: dict[str, int]
    """Days from the article's date, for "yesterday" and its like."""
    counted: list[tuple[re.Pattern[str], int]]
    """Patterns such as "3 days ago", each with the days that one unit stands for."""
    day_and_month: list[re.Pattern[str]]
    weekday: re.Pattern[str]
    shift: re.Pattern[str]


def read_date(
    words: str, published: date | str | None, language: str = "en", before: str = ""
) -> date | None:
    """Give the day that some words name. None where that is not clear.

    `published` is the article's date, or ISO text that starts with it. `before` is the text ahead of the
    words, whose last clause tells a coming Monday from a past one.
    """
    if len(words) > LONGEST:
        return None
    today = as_date(published)
    known = _vocabulary(language)
    plain = " ".join(words.casefold().split())
    if match := _IN_DIGITS.search(plain):
        return _from_digits(match)
    counted = in_digits(re.sub(r"\ba (?=day|week)", "1 ", plain), language)
    clause = re.split(r"[!?;:\n]|\.\s+(?=[A-Z])", before[-150:])[-1].casefold()
    for spelling in (plain, counted):
        for pattern in known.day_and_month:
            if match := pattern.search(spelling):
                return _day_of_year(match, known, today, _direction(plain, clause))
    if today is None:
        return None
    with suppress(OverflowError):
        if match := known.weekday.search(plain):
            return _weekday(known.weekdays[match[0]], today, plain, clause)
        for pattern, unit in known.counted:
            if (match := pattern.search(counted)) and match[1].isdecimal():
                return today + timedelta(unit * int(match[1]))
        if match := known.shift.search(plain):
            return today + timedelta(known.shifts[match[0]])
    return None


def find_dates(text: str, language: str = "en") -> Iterator[tuple[int, int]]:
    """Give the start and end of each run of words that may name a day. They may overlap."""
    known = _vocabulary(language)
    counted = (pattern for pattern, _ in known.counted)
    for pattern in (_IN_DIGITS, *known.day_and_month, known.weekday, known.shift, *counted):
        for match in pattern.finditer(text):
            yield match.span()


def as_date(value: date | str | None) -> date | None:
    """Take a date, or ISO text that starts with one."""
    with suppress(ValueError):
        return date.fromisoformat(str(value)[:10])
    return None


def _from_digits(match: re.Match[str]) -> date | None:
    if match[1]:
        return _date(*map(int, match.group(1, 2, 3)))
    first, second, year = map(int, match.group(4, 5, 6))
    if year < 100:
        year += 2000 if year < 69 else 1900
    readings = {_date(year, second, first)}
    if "/" in match[0]:  # with dots, the day comes first everywhere
        readings.add(_date(year, first, second))
    readings.discard(None)
    return readings.pop() if len(readings) == 1 else None


def _direction(words: str, clause: str) -> int:
    """-1 for the past, 1 for the future, and 0 where nothing says which."""
    near = " ".join([*clause.split()[-1:], words])
    if _LAST.search(near) or near.startswith(("since ", "ended ")):
        return -1
    recent = " ".join(clause.split()[-8:])
    return 1 if _NEXT.search(near) or (_FUTURE.search(recent) and not _PAST_PLAN.search(recent)) else 0


def _day_of_year(match: re.Match[str], known: _Vocabulary, today: date | None, direction: int) -> date | None:
    month, day = known.months[match["month"].casefold()], int(match["day"])
    if match["year"]:
        return _date(int(match["year"]), month, day)
    if today is None:
        return None
    earliest = {-1: -366, 0: -245, 1: -30}[direction]  # news looks further back than ahead
    days = (_date(today.year + shift, month, day) for shift in (-1, 0, 1))
    return next((found for found in days if found and 0 <= (found - today).days - earliest <= 365), None)


def _weekday(weekday: int, today: date, words: str, clause: str) -> date:
    back = (today.weekday() - weekday) % 7
    direction = _direction(words, clause)
    if direction < 0:
        return today - timedelta(back or 7)
    if direction > 0 and (back or _NEXT.search(words)):
        return today + timedelta(7 - back)
    return today - timedelta(back)


def _date(year: int, month: int, day: int) -> date | None:
    with suppress(ValueError):
        return date(year, month, day)
    return None


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"


@cache
def _vocabulary(language: str) -> _Vocabulary:
    from dateparser.data import language_order  # slow to import

    name = language if language in language_order else "en"
    info = import_module(f"dateparser.data.date_translation_data.{name}").info
    months = {
        word.casefold().rstrip("."): number
        for number, month in enumerate(_MONTHS.split(), 1)
        for word in info[month]
        if not word.isdecimal()
    }
    weekdays: dict[str, int] = {}
    for number, weekday in enumerate(_WEEKDAYS.split()):
        longest = max(map(len, info[weekday]))  # "sat" and "sun" are words too
        weekdays |= {word.casefold(): number for word in info[weekday] if len(word) >= min(longest, 5)}
    shifts = dict(_MORE_DAYS.get(name, {}))
    for meaning, wordings in info["relative-type"].items():
        if (match := _SHIFT.fullmatch(meaning)) and match[3] == "day":
            shifts |= dict.fromkeys(map(str.casefold, wordings), int(match[2]) * (1 if match[1] else -1))
    counted = [
        (re.compile(rf"\b{pattern}\b", re.I), (7 if match[3] == "week" else 1) * (1 if match[1] else -1))
        for meaning, patterns in info.get("relative-type-regex", {}).items()
        if (match := _SHIFT.fullmatch(meaning))
        for pattern in patterns
    ]
    month = rf"(?P<month>{_any_of(months)})\b"
    return _Vocabulary(
        months,
        weekdays,
        shifts,
        counted,
        [
            re.compile(rf"{_DAY} ?(?:de |of |d['’])?{month}{_YEAR}", re.I),
            re.compile(rf"\b{month}\.? (?:the )?{_DAY}\b(?![:\d]){_YEAR}", re.I),
        ],
        # German and Dutch join the time of day to the weekday.
        re.compile(rf"\b(?:{_any_of(weekdays)})" + ("" if name in ("de", "nl") else r"\b"), re.I),
        re.compile(rf"\b(?:{_any_of(shifts)})\b", re.I),
    )
