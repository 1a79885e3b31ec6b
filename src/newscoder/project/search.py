"""Find texts, by the search strings of `read --search`.

The index of words proposes candidates. Unless it can answer exactly, the search itself then judges each.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from time import monotonic

from newscoder.core.errors import NewscoderError
from newscoder.corpus.query import (
    UNSPACED,
    And,
    AtLeast,
    InSection,
    Near,
    Not,
    Or,
    PhraseQuery,
    Query,
    lowered,
)
from newscoder.corpus.search import parse_search
from newscoder.project.project import Project

PAGE = 25
_SECONDS = 0.5
"""A page shows what has been found by then, and offers to search on."""

_COUNTED = 2000
"""A page counts its matches up to here, so that it takes no longer in a large study."""
_EXCERPT = 240

_WORD = re.compile(r"\w+")
_SHORTEST_STEM = 3
"""For a shorter one, the index would merge much of itself, and matches are soon found without it."""


@dataclass(frozen=True)
class TextFilter:
    search: str = ""
    source: str = ""
    since: str = ""
    until: str = ""
    words: str = ""
    """The fewest."""

    def describe(self) -> str:
        named = {
            "search": "search",
            "source": "outlet",
            "since": "from",
            "until": "to",
            "words": "words from",
        }
        return ", ".join(
            f"{label} {value}" for name, label in named.items() if (value := getattr(self, name))
        )


@dataclass(frozen=True)
class Found:
    ids: list[int]
    total: int | None
    """None where the page would have had to wait for it."""
    goes_on_after: int | None
    is_indexed: bool = True
    """Whether `total` can count the matches without reading the texts."""


@dataclass(frozen=True)
class _Plan:
    source: str
    """The candidates, as SQL from FROM on."""
    key: str
    values: list[object]
    judge: Query | None
    """The search, if it must still read each candidate."""


def indexed_words(title: str, text: str) -> str:
    whole = text if text.startswith(title) else f"{title} {text}"
    return " ".join(_WORD.findall(lowered(unicodedata.normalize("NFC", whole))))


def page(project: Project, wanted: TextFilter, after: int = 0) -> Found:
    plan = _plan(wanted)
    if plan.judge is None:
        ids = _candidates(project, plan, after, PAGE + 1)
        number = len(_candidates(project, plan, 0, _COUNTED)) if wanted.search else total(project, wanted)
        is_whole = number < _COUNTED or not wanted.search
        return Found(ids[:PAGE], number if is_whole else None, ids[PAGE - 1] if len(ids) > PAGE else None)
    ids, last, deadline = [], after, monotonic() + _SECONDS
    for text, matches in _judged(project, plan, plan.judge, after):
        if len(ids) == PAGE or (last != after and monotonic() > deadline):
            return Found(ids, None, last, is_indexed=False)
        if matches:
            ids.append(text)
        last = text
    return Found(ids, None if after else len(ids), None, is_indexed=False)


def total(project: Project, wanted: TextFilter) -> int:
    if (plan := _plan(wanted)).judge:
        return len(every(project, wanted))
    return int(project.value(f"SELECT count(*) FROM {plan.source}", plan.values))


def every(project: Project, wanted: TextFilter, after: int = 0) -> list[int]:
    if (plan := _plan(wanted)).judge:
        return [text for text, matches in _judged(project, plan, plan.judge, after) if matches]
    return _candidates(project, plan, after, -1)


def excerpt(text: str, search: str) -> list[tuple[str, bool]]:
    """Give the passage around the first match, in pieces, each with whether it matches."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    places = parse_search(search).places(text) if search.strip() else []
    start = text.rfind(" ", 0, max(places[0][0] - _EXCERPT // 3, 0)) + 1 if places else 0
    end = space if (space := text.find(" ", start + _EXCERPT)) >= 0 else len(text)
    end, pieces, at = min(end, start + 2 * _EXCERPT), [("…" if start else "", False)], start
    for first, last in places:
        if at <= first < end:
            pieces += [(text[at:first], False), (text[first : (at := min(last, end))], True)]
    return [*pieces, (text[at:end] + ("…" if end < len(text) else ""), False)]


def _candidates(project: Project, plan: _Plan, after: int, limit: int) -> list[int]:
    query = f"SELECT id FROM {plan.source} AND {plan.key} > ? ORDER BY {plan.key} LIMIT ?"
    return project.column(query, [*plan.values, after, limit])


def _judged(project: Project, plan: _Plan, query: Query, after: int) -> Iterator[tuple[int, bool]]:
    select = "SELECT id, title, text FROM texts JOIN bodies ON text_id = id WHERE id IN"
    while ids := _candidates(project, plan, after, _COUNTED):
        for start in range(0, len(ids), 50):
            batch = ",".join(map(str, ids[start : start + 50]))
            for number, title, text in project.all(f"{select} ({batch}) ORDER BY id"):
                yield number, query.matches(text, title)
        after = ids[-1]


def _plan(wanted: TextFilter) -> _Plan:
    if not re.fullmatch(r"[0-9]{0,9}", wanted.words):
        raise NewscoderError("The number of words must be a whole number.")
    tests = {
        "source = ?": wanted.source,
        "date >= ?": wanted.since,
        "date != '' AND substr(date, 1, 10) <= ?": wanted.until,
        "texts.words >= ?": int(wanted.words or 0),
    }
    query = parse_search(wanted.search) if wanted.search.strip() else None
    expression, is_exact = _narrowed(query) if query else ("", True)
    used = {test: value for test, value in (tests | {"word_index MATCH ?": expression}).items() if value}
    # The index gives its matches in order, so a page can stop it early.
    tables = "word_index CROSS JOIN texts ON id = word_index.rowid" if expression else "texts"
    source = " AND ".join([f"{tables} WHERE removal_id IS NULL", *used])
    return _Plan(
        source, "word_index.rowid" if expression else "id", list(used.values()), None if is_exact else query
    )


def _narrowed(query: Query) -> tuple[str, bool]:
    """Give an FTS5 expression that finds every match, or none, and whether it finds nothing else."""
    match query:
        case PhraseQuery(words):
            return _phrase(words)
        case Or(parts):
            found = list(map(_narrowed, parts))
            if all(expression for expression, _ in found):
                return f"({' OR '.join(expression for expression, _ in found)})", all(
                    exact for _, exact in found
                )
        case And(parts):
            needed = [_narrowed(part) for part in parts if not isinstance(part, Not)]
            barred = [_narrowed(part.part) for part in parts if isinstance(part, Not)]
            if required := " AND ".join(expression for expression, _ in needed if expression):
                without = " OR ".join(expression for expression, exact in barred if exact)
                expression = f"(({required}) NOT ({without}))" if without else f"({required})"
                return expression, all(exact for _, exact in needed + barred)
        case Near(left, right, negated=negated):
            return _narrowed(left if negated else And((left, right)))[0], False
        case AtLeast(times, part) if times:
            return _narrowed(part)[0], False
        case InSection(_, PhraseQuery() as part):
            return _narrowed(part)[0], False
    return "", False


def _phrase(words: tuple[str, ...]) -> tuple[str, bool]:
    tokens = []
    for word in words:
        stem = re.split(r"[*?]", word)[0]
        if (
            _WORD.fullmatch(stem)
            and not UNSPACED.search(word)
            and (stem == word or len(stem) >= _SHORTEST_STEM)
        ):
            tokens.append(f'"{stem}"' if stem == word else f'"{stem}"*')
    if len(tokens) == len(words):
        return f"({' + '.join(tokens)})", all(re.fullmatch(r"\w+\*?", word) for word in words)
    return f"({' AND '.join(tokens)})" if tokens else "", False
