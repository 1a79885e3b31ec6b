"""`--search`: read a search string as Nexis does.

OR binds first, then nearness from the smallest distance up, then AND, and AND NOT last.
"""

import re
import unicodedata
from dataclasses import dataclass

from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError
from newscoder.core.run import warn
from newscoder.corpus.query import And, AtLeast, InSection, Near, Not, Or, PhraseQuery, Query, lowered

MAX_CHARACTERS = 20_000
_MAX_DEPTH = 40
_FARTHEST = 255

_QUOTES = '"“”„«»'
_EDGE = rf"(?![^\s(){_QUOTES}])"
_TOKEN = re.compile(
    rf"""(?P<quoted>[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]) | (?P<quote>[{_QUOTES}])
    | (?P<open>\() | (?P<close>\))
    | (?P<near>(?P<negated>not\s*)?(?P<kind>w|pre|near|onear|n)?/(?P<distance>\d+|s(?:ent)?|p(?:ara)?)){_EDGE}
    | (?P<not>(?:(?:and|but|&)\s*)?not){_EDGE} | (?P<and>and|&&?){_EDGE} | (?P<or>or|\|\|?){_EDGE}
    | (?P<section>[a-z]+\d*(?=\()|(?:headline|title|hlead|body|atleast\s?\d+)(?=\s*\())
    | (?P<word>[^\s(){_QUOTES}]+)""",
    re.VERBOSE | re.IGNORECASE,
)
_SECTIONS = {"headline": "HEADLINE", "title": "HEADLINE", "hlead": "HLEAD", "body": "BODY"}
_UNITS = {"s": "sentence", "p": "paragraph"}
_SLIPS = {
    r"(?i:(?:w|pre|o?near)/.*)|O?NEAR\d*|ADJ\d*": "write nearness as W/5, PRE/5, W/s or W/p",
    r".*[,;]": "write OR between words of which one is enough",
    r"-.+": "write AND NOT before a word that must not occur",
    r"\+.+": "write AND between words that must all occur",
}


def parse_search(text: str) -> Query:
    """Read a search string, such as `suicid* AND NOT "suicide bomb*"`."""
    if len(text) > MAX_CHARACTERS:
        raise NewscoderError(f"The search has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}.")
    return _Parser(unicodedata.normalize("NFC", text)).parse()


@dataclass
class Search:
    """A step of a `Selection`."""

    criterion: str
    kind: str = "search"

    def __post_init__(self) -> None:
        self.query = parse_search(self.criterion)

    def keep(self, documents: list[Document]) -> list[Document]:
        return [each for each in documents if self.query.matches(each.text, each.meta.get("title", ""))]

    def finish(self, anything_left: bool) -> str:
        return f"It was read as {self.query}. Words side by side are a phrase, and * stands for any ending."


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = list(_TOKEN.finditer(text))
        self.at = self.depth = 0
        self.may_surprise = False

    def parse(self) -> Query:
        query = self._group()
        if self._next:
            raise self._mistake("this bracket closes none")
        if self.may_surprise:
            warn(
                f"As in Nexis, OR binds first and AND NOT last, so the search means {query}. "
                "Add brackets if you mean something else."
            )
        return query

    @property
    def _next(self) -> str | None:
        return self.tokens[self.at].lastgroup if self.at < len(self.tokens) else None

    def _take(self, *kinds: str) -> re.Match[str] | None:
        if self._next not in kinds:
            return None
        self.at += 1
        return self.tokens[self.at - 1]

    def _mistake(self, problem: str, token: re.Match[str] | None = None, hint: str = "") -> NewscoderError:
        token = token or (self.tokens[self.at] if self._next else None)
        place = token.start() if token else len(self.text.rstrip())
        shown = f"{self.text[max(place - 40, 0) : place]}>>>{self.text[place : place + 30]}"
        return NewscoderError(f"Cannot read the search at character {place + 1} ({shown}): {problem}.", hint)

    def _group(self) -> Query:
        parts = [] if self._next == "not" else [self._all(negated=False)]
        while self._take("not"):
            parts.append(Not(self._all(negated=True)))
        if self._next == "quote":
            raise self._mistake("this quotation mark is never closed")
        if self._next not in (None, "close"):
            raise self._mistake("AND, OR or another connector is missing here")
        return parts[0] if len(parts) == 1 else And(tuple(parts))

    def _all(self, negated: bool) -> Query:
        parts, loose = list[Query](), negated
        while not parts or self._take("and"):
            part, has_or = self._near()
            parts.append(part)
            loose |= has_or
        self.may_surprise |= loose and len(parts) > 1
        return parts[0] if len(parts) == 1 else And(tuple(parts))

    def _near(self) -> tuple[Query, bool]:
        """Also tell whether there was an OR outside brackets."""
        operands, connectors = [self._any()], []
        while connector := self._take("near"):
            connectors.append(connector)
            operands.append(self._any())
            if len(connectors) > _MAX_DEPTH:
                raise self._mistake(
                    f"more than {_MAX_DEPTH} connectors of nearness follow each other", connector
                )
        parts = [each[0] if len(each) == 1 else Or(tuple(each)) for each in operands]
        while connectors:
            first = min(range(len(connectors)), key=lambda at: _rank(connectors[at]))
            parts[first : first + 2] = [self._joined(parts[first], connectors.pop(first), parts[first + 1])]
        return parts[0], any(len(each) > 1 for each in operands)

    def _joined(self, left: Query, connector: re.Match[str], right: Query) -> Query:
        negated = bool(connector["negated"])
        if isinstance(right, And) and left.has_places and not negated:  # near each of them
            return And(tuple(self._joined(left, connector, part) for part in right.parts))
        if isinstance(left, And) and right.has_places and not negated:
            return And(tuple(self._joined(part, connector, right) for part in left.parts))
        if not (left.has_places and right.has_places):
            raise self._mistake("nearness needs words, or words joined by OR, on both sides", connector)
        distance = _UNITS.get(connector["distance"][0].lower()) or int(connector["distance"][:4])
        if isinstance(distance, int) and not 1 <= distance <= _FARTHEST:
            raise self._mistake(f"the distance must be from 1 to {_FARTHEST} words", connector)
        return Near(left, right, distance, (connector["kind"] or "").lower() in ("pre", "onear"), negated)

    def _any(self) -> list[Query]:
        parts = [self._term()]
        while self._take("or"):
            parts.append(self._term())
        return parts

    def _term(self) -> Query:
        if section := self._take("section"):
            return self._section(section)
        if opening := self._take("open"):
            self.depth += 1
            if self.depth > _MAX_DEPTH:
                raise self._mistake(f"more than {_MAX_DEPTH} brackets are open", opening)
            query = self._group()
            if not self._take("close"):
                raise self._mistake("this bracket is never closed", opening)
            self.depth -= 1
            return query
        if quoted := self._take("quoted"):
            return self._phrase(quoted[0][1:-1], quoted)
        if self._next == "quote":
            raise self._mistake("this quotation mark is never closed")
        if not (words := list(iter(lambda: self._take("word"), None))):
            advice = ". To search for a word such as not, put it in quotation marks"
            raise self._mistake("a word is missing here" + advice * (self._next in ("and", "or", "not")))
        for word in words:
            for slip, advice in _SLIPS.items():
                if re.fullmatch(slip, word[0]):
                    raise self._mistake(advice, word)
        return self._phrase(" ".join(word[0] for word in words), words[0])

    def _section(self, token: re.Match[str]) -> Query:
        name = token[0].lower()
        if name in _SECTIONS:
            return InSection(_SECTIONS[name], self._term())
        if not (times := re.fullmatch(r"atleast\s?(\d{1,3})", name)):
            problem = (
                "only HEADLINE, HLEAD, BODY, ATLEAST3 and the like, or a connector, can precede a bracket"
            )
            raise self._mistake(problem, token, "Choose by date, outlet or length with --where.")
        if not (part := self._term()).has_places:
            raise self._mistake("ATLEAST counts words, or words joined by OR", token)
        return AtLeast(int(times[1]), part)

    def _phrase(self, text: str, token: re.Match[str]) -> PhraseQuery:
        """Hyphens and other signs count as spaces."""
        signs = lowered(text).replace("!", "*")
        spaced = "".join(s if s in "*?_" or unicodedata.category(s)[0] in "LMN" else " " for s in signs)
        words = tuple(re.sub(r"\*+", "*", spaced).split())
        if not words or not all(word.strip("*?") for word in words):
            raise self._mistake(
                "each word needs a letter or digit. For any word between two, use PRE/2", token
            )
        return PhraseQuery(words)


def _rank(connector: re.Match[str]) -> tuple[int, int]:
    distance = connector["distance"].lower()
    return (0, int(distance[:4])) if distance.isdigit() else (1, distance[0] == "p")
