"""Dates as people and archives spell them, to ISO."""

import re
from datetime import date, timedelta
from functools import cache, lru_cache
from importlib import import_module
from typing import Any, NamedTuple

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"

_TIME = re.compile(
    r"(?:T|(?:\b(?:at|um|à|a las)\s+)?\b)\d{1,2}(?::\d\d){1,2}(?:[.,]\d+)?(?:\s*(?:[AaPp]\.?[Mm]\b\.?|Uhr))?"
    r"(?:\s*(?:Z|[A-Z]{1,3}[TC])\b)?(?:\s*[+-]\d\d:?\d\d)?"
)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|((?:19|20)\d\d)(\d\d)(\d\d)(?:\d{6})?")
_YEAR_LAST = re.compile(r"(?:[^\W\d]+\.?,? )?(\d\d?) ?[-/. ] ?(\d\d?) ?[-/. ] ?(\d{4}|\d\d)")
_ISO = re.compile(
    r"""(?:\+0{0,2})?(?P<year>\d{4})(?P<dash>-?)
    (?:(?P<month>\d\d)(?P=dash)(?P<day>\d\d)|W(?P<week>\d\d)(?:(?P=dash)(?P<weekday>\d))?|(?P<ordinal>\d{3}))
    (?:[T\ ]\d\d(?::?\d\d){0,2}(?:[.,]\d+)?)?
    (?:\ ?(?:Z|[+−-]\d\d(?::?\d\d)?))?
    (?:\[[\w/+-]+\])?(?:/[\dPT][\w:.,+-]*)?  # a zone's name, and the end of an interval""",
    re.VERBOSE | re.IGNORECASE,
)
_LONGEST = 80

_DAY = r"(?<![\d:])(?P<day>\d\d?)(?P<dot>\.)?(?:er|st|nd|rd|th|º|°|:?[ae])?"
_MONTH = r"(?P<month>[^\s\d.,;:()'’/|-]{2,20})\.?"
_YEAR = r"(?<!\d)(?P<year>\d{4})(?!\d)"
_SPELLED = [
    re.compile(pattern)
    for pattern in (
        rf"{_DAY}[ -]?(?:de |of |d['’])?{_MONTH},?[ -]?(?:del? )?{_YEAR}",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"{_YEAR}\.? (?:m\. )?{_MONTH} {_DAY}(?![\d:])",
        rf"{_YEAR} ?[年년] ?(?P<month>\d\d?) ?[月월] ?{_DAY} ?[日일]",
        rf"{_DAY} (?i:tháng) (?P<month>\d\d?),? (?:năm )?{_YEAR}",
        rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.]{_DAY}(?!\d)",
        rf"{_DAY}(?<=\.) ?(?P<month>\d\d?)\. ?{_YEAR}",
    )
]
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_WIDELY_WRITTEN = 45
"""Of the other languages only longer names count, since many words of three letters are a month somewhere."""
_AFTER_A_DOT = {"listopada": 10, "lip": 6, "listopad": 0, "lis": 0, "srp": 0}
"""Croatian has Polish and Czech names for other months. Like Czech, it puts a dot after the day."""


class FoundDate(NamedTuple):
    iso: str
    start: int
    end: int


def find_date(line: str) -> FoundDate | None:
    """Find the first full date that cannot be read in two ways, such as "4 mei 2021" or "04.05.2021"."""
    found = []
    for match in (
        (m for pattern in _SPELLED for m in pattern.finditer(line)) if re.search(_YEAR, line) else ()
    ):
        name, year = match["month"].casefold(), int(match["year"])
        month = int(name) if name.isdecimal() else _month_names().get(name, 0)
        if match["dot"]:
            month = _AFTER_A_DOT.get(name, month)
        if 1500 < year < 2200 and (iso := _date(year, month, int(match["day"]))):
            found.append(FoundDate(iso, *match.span()))
    return min(found, key=lambda each: each.start, default=None)


@cache
def _month_names() -> dict[str, int]:
    """Gather the names in all of dateparser's languages. Where two clash, the commoner language has it."""
    from dateparser.data import language_order  # slow to import, and most dates name no month

    names: dict[str, int] = {}
    for rank, language in enumerate(language_order):
        words = import_module(f"dateparser.data.date_translation_data.{language}").info
        for number, month in enumerate(_MONTHS.split(), 1):
            for name in (name.casefold().rstrip(".") for name in words.get(month, ())):
                if rank < _WIDELY_WRITTEN or len(name) > 3 or not name.isascii():
                    names.setdefault(name, number)
    return names


def is_weekday(word: str) -> bool:
    return word.casefold().rstrip(".") in _weekday_names()


@cache
def _weekday_names() -> frozenset[str]:
    """Without the abbreviations, which are other words too: "Sun" is a newspaper."""
    from dateparser.data import language_order

    languages = (import_module(f"dateparser.data.date_translation_data.{one}").info for one in language_order)
    names = (name for words in languages for day in _WEEKDAYS.split() for name in words.get(day, ()))
    return frozenset(name.casefold() for name in names if len(name) > 4 or not name.isascii())


def iso_date(text: str, order: str | None = None) -> str | None:
    """Read a date in any language. None if it is incomplete or ambiguous."""
    if len(text) > _LONGEST:
        return None
    if (iso := _ISO.fullmatch(text.strip())) and (iso["dash"] or "1500" < iso["year"] < "2200"):
        return _from_iso(iso)
    return _read(" ".join(_TIME.sub(" ", text).split()).strip(" ,."), order)


def _from_iso(iso: re.Match[str]) -> str | None:
    year = int(iso["year"])
    if iso["month"]:
        return _date(year, int(iso["month"]), int(iso["day"]))
    try:
        if iso["week"]:
            return date.fromisocalendar(year, int(iso["week"]), int(iso["weekday"] or 1)).isoformat()
        day = date(year, 1, 1) + timedelta(int(iso["ordinal"]) - 1)
    except (ValueError, OverflowError):
        return None
    return day.isoformat() if day.year == year else None


@lru_cache(maxsize=2**16)
def _read(text: str, order: str | None) -> str | None:
    if match := _YEAR_FIRST.fullmatch(text):
        return _date(*(int(part) for part in match.groups() if part))
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        if year < 100:
            year += 2000 if year < 69 else 1900  # as POSIX has it
        readings = {DAY_FIRST: _date(year, second, first), MONTH_FIRST: _date(year, first, second)}
        possible = ({readings[order]} if order else set(readings.values())) - {None}
        return possible.pop() if len(possible) == 1 else None
    if (spelled := find_date(text)) and not re.search(r"\d", text[: spelled.start] + text[spelled.end :]):
        return spelled.iso
    if not (re.search(r"[^\W\d]{3}", text) and re.search(r"\d", text)):
        return None
    found = _parser().get_date_data(text).date_obj
    return found.date().isoformat() if found else None


def _date(year: int, month: int, day: int) -> str | None:
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return None


@cache
def _parser() -> Any:
    """For the rarer orders, such as Twitter's "Sun Mar 14 20:19:24 +0000 2021"."""
    from dateparser.date import DateDataParser

    settings: Any = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    return DateDataParser(languages=["en", "de", "fr", "es"], use_given_order=True, settings=settings)
