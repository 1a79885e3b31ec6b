"""A search as a tree, and how each of its parts matches an article. `search.parse_search` builds one."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from newscoder.text.sentences import Span
from newscoder.text.units import paragraph_spans, unit_spans

_WILDCARDS = re.compile(r"[*?]")
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese, where nothing shows the edges of a word."""


def lowered(text: str) -> str:
    """Every letter keeps its place."""
    return text.replace("İ", "i").lower()


class _Article:
    def __init__(self, text: str, title: str) -> None:
        # Text from a Mac or a PDF may have its accents apart from their letters.
        self.text, self.title = text, title = [unicodedata.normalize("NFC", part) for part in (text, title)]
        self.whole = f"{title}\n\n{text}" if title and not text.startswith(title) else text
        self.lower = lowered(self.whole)
        self._ends: dict[str, list[int]] = {}

    def reach(self, end: int, distance: int | str) -> int:
        """Find where the n-th word after a place ends, or the sentence or paragraph of that place."""
        if isinstance(distance, int):
            found = _next_words(distance).match(self.lower, end)
            return found.end() if found else end
        if distance not in self._ends:
            self._ends[distance] = [*(stop for _, stop in unit_spans(self.whole, distance)), len(self.whole)]
        return self._ends[distance][bisect_left(self._ends[distance], end)]


@lru_cache
def _next_words(number: int) -> re.Pattern[str]:
    return re.compile(rf"(?:['’]\w+)?(?:\W*+\w++(?:['’]\w++)?){{0,{number}}}")


class Query:
    def matches(self, text: str, title: str = "") -> bool:
        return self.holds(_Article(text, title))

    def places(self, text: str) -> list[Span]:
        """Give the places to mark for a reader. The text has its accents composed."""
        if self.has_places:
            return sorted(self.hits(_Article(text, "")))
        match self:
            case And(parts) | Or(parts):
                return sorted(place for part in parts for place in part.places(text))
            case AtLeast(_, part) | InSection(_, part):
                return part.places(text)
        return []

    def holds(self, article: _Article) -> bool:
        return next(self.hits(article), None) is not None

    def hits(self, article: _Article) -> Iterator[Span]:
        """Give the places that match. Only words, and what OR and nearness make of them, have places."""
        raise NotImplementedError

    @property
    def has_places(self) -> bool:
        return False


@dataclass(frozen=True)
class PhraseQuery(Query):
    words: tuple[str, ...]
    """In lower case. `*` stands for any letters, and `?` for one."""

    has_places = True

    def holds(self, article: _Article) -> bool:
        return self._longest in article.lower and bool(self._pattern.search(article.lower))

    def hits(self, article: _Article) -> Iterator[Span]:
        found = self._pattern.finditer(article.lower) if self._longest in article.lower else ()
        return (hit.span() for hit in found)

    @cached_property
    def _longest(self) -> str:
        return max(_WILDCARDS.split("*".join(self.words)), key=len)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        words = " ".join(self.words)
        bare = words.lstrip("*")
        head = re.split("[*? ]", bare)[0]
        rest = (
            re.escape(bare[len(head) :]).replace(r"\*", r"\w*").replace(r"\?", r"\w").replace(r"\ ", r"\W+")
        )
        # With the letters before the look back, `re` can jump from one occurrence to the next.
        start = "" if bare != words or UNSPACED.match(bare) else rf"(?<!\w{re.escape(head)})"
        end = "" if UNSPACED.match(bare[-1]) else r"(?!\w)"
        return re.compile(re.escape(head) + start + rest + end)

    def __str__(self) -> str:
        return self.words[0] if len(self.words) == 1 else f'"{" ".join(self.words)}"'


@dataclass(frozen=True)
class Or(Query):
    parts: tuple[Query, ...]

    def holds(self, article: _Article) -> bool:
        return any(part.holds(article) for part in self.parts)

    def hits(self, article: _Article) -> Iterator[Span]:
        return iter({hit for part in self.parts for hit in part.hits(article)})

    @property
    def has_places(self) -> bool:
        return all(part.has_places for part in self.parts)

    def __str__(self) -> str:
        return " OR ".join(map(_bracketed, self.parts))


@dataclass(frozen=True)
class And(Query):
    parts: tuple[Query, ...]

    def holds(self, article: _Article) -> bool:
        return all(part.holds(article) for part in self.parts)

    def __str__(self) -> str:
        return " AND ".join(map(_bracketed, self.parts))


@dataclass(frozen=True)
class Not(Query):
    part: Query

    def holds(self, article: _Article) -> bool:
        return not self.part.holds(article)

    def __str__(self) -> str:
        return f"NOT {_bracketed(self.part)}"


@dataclass(frozen=True)
class Near(Query):
    left: Query
    right: Query
    distance: int | str
    """A number of words, where 1 is the next, or "sentence" or "paragraph"."""
    ordered: bool = False
    negated: bool = False
    """Then `left` must occur somewhere without `right` near it."""

    has_places = True

    def hits(self, article: _Article) -> Iterator[Span]:
        if not (left := sorted(self.left.hits(article))):
            return
        right = sorted(self.right.hits(article))
        if self.negated:
            near = {first for first, _ in self._followed(article, left, right)}
            for _, places in () if self.ordered else self._followed(article, right, left):
                near.update(left[at] for at in places)
            yield from (hit for hit in left if hit not in near)
            return
        for firsts, seconds in [(left, right), (right, left)][: 1 if self.ordered else 2]:
            for first, places in self._followed(article, firsts, seconds):
                yield first[0], max(first[1], seconds[places[-1]][1])

    def _followed(
        self, article: _Article, firsts: Sequence[Span], seconds: Sequence[Span]
    ) -> Iterator[tuple[Span, range]]:
        """Give each hit of the first kind with the positions of those of the second that follow in reach."""
        for start, end in firsts:
            begin = bisect_left(seconds, (end if self.ordered else start + 1,))
            if begin < len(seconds):
                stop = bisect_left(seconds, (article.reach(end, self.distance),))
                yield from [((start, end), range(begin, stop))] if stop > begin else ()

    def __str__(self) -> str:
        distance = self.distance if isinstance(self.distance, int) else self.distance[0]
        connector = f"{'NOT ' if self.negated else ''}{'PRE' if self.ordered else 'W'}/{distance}"
        return f"{_bracketed(self.left)} {connector} {_bracketed(self.right)}"


@dataclass(frozen=True)
class AtLeast(Query):
    times: int
    part: Query

    def holds(self, article: _Article) -> bool:
        return len({start for start, _ in self.part.hits(article)}) >= self.times

    def __str__(self) -> str:
        return f"ATLEAST{self.times}({self.part})"


@dataclass(frozen=True)
class InSection(Query):
    section: str
    """HEADLINE, BODY, or HLEAD for the headline and the first paragraph."""
    part: Query

    def holds(self, article: _Article) -> bool:
        text = "" if self.section == "HEADLINE" else article.text
        if self.section == "HLEAD":
            body = text.removeprefix(article.title)[:3000]
            text = "".join(body[start:end] for start, end in paragraph_spans(body)[:1])
        return self.part.matches(text, "" if self.section == "BODY" else article.title)

    def __str__(self) -> str:
        return f"{self.section}({self.part})"


def _bracketed(query: Query) -> str:
    return f"({query})" if isinstance(query, Or | And | Near) else str(query)
