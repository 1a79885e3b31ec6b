"""A draft's headline and sentences, and the plain form in which patterns see them."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from newscoder.core.errors import NewscoderError
from newscoder.text.sentences import Span, sentence_spans

MAX_CHARACTERS = 100_000

_LINE = re.compile(r"[^\s\ufeff](?:[^\r\n]*\S)?")
_BYLINE = re.compile(
    r"[*_]*(?:(?i:(?:(?:written|words|story|reported) )?by|byline|author|reporter):? +(?:[A-Z]\S* ?){1,4}"
    r"(?:(?:[,|/]|and ).{0,80})?"
    r"|(?i:(?:published|updated|date)\b.{0,30}\d.{0,30}"
    r"|by (?:a |our )?(?:\w+ )?(?:reporters?|correspondent|staff))"
    r"|(?:\w+day,? )?(?:\d\d? \w+|\w+ \d\d?,?) \d{4}|[\d./-]{8,10})[*_]*"
)
"""A line that names the author or the date."""
_KICKER = re.compile(
    r"\W*(?:(?:world|breaking|live|special|local|exclusive|news|update[ds]?|opinion|comment|analysis|report"
    r"|feature|investigation|revealed|latest|video|watch|pictured|draft|embargoed|just in"
    r"|developing)\W*){1,3}",
    re.IGNORECASE,
)
"""A line that labels a story, above its headline."""
_LABEL = re.compile(r"#+ |(?:headline|title|hed)\s*:", re.IGNORECASE)
_SPEAKER = re.compile(
    r"(?:anchor|host|presenter|reporter|newsreader|announcer)\b[^:]{0,20}:|>>", re.IGNORECASE
)
_ENDS_A_SENTENCE = re.compile(r"""(?:\w\w|["”’')])[.,;]["”’')]*$""")
_HEADLINE_WORDS = 25
_HEADLINE_LINES = 3
_FULL_LINE = 60
"""Characters from which a line may have been wrapped to fit a file."""
_LINE_OF_ITS_OWN = re.compile(r"(?<=[\r\n])(?=[ \t]*(?:[•*–-] |[A-Z][A-Z .'’]{1,30}:))")

_TYPOGRAPHY = str.maketrans("‘’‚‛ʼ`“”„«»‐‑‒−", "''''''\"\"\"\"\"----")
_UNSEEN = "\u00ad\u200b\u2060\ufeff*_"  # soft hyphen, zero-width signs, and Markdown's emphasis
_MARKUP = re.compile(r"&#?\w{1,31};|</?(?:b|i|u|em|strong|span)(?: [^<>]{0,200})?>", re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")


class DraftError(NewscoderError):
    """This draft cannot be checked, though others may be."""


@dataclass(frozen=True)
class Draft:
    text: str
    """As a reader sees it, without HTML's entities and emphasis."""
    spans: list[Span]
    headline: int | None
    """Its position among the spans."""
    origins: list[Span]
    """Where each character stood in the draft as it was given. Empty if none has moved."""

    def as_given(self, start: int, end: int) -> Span:
        return (self.origins[start][0], self.origins[end - 1][1]) if self.origins else (start, end)


def check_size(text: str, name: str) -> None:
    if not any(character.isalnum() for character in text):
        raise DraftError(f"{name} is empty: it has no words to check.")
    if len(text) > MAX_CHARACTERS:
        raise DraftError(
            f"{name} is too long: it has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Check one article at a time."
        )


def title_apart(text: str, title: str) -> str:
    """Give what must go before a text for its title to be the first line: nothing, if it already is."""
    if not title.strip() or text.lstrip().partition("\n")[0].strip() == title.strip():
        return ""
    return re.sub(r"[\r\n]", " ", title) + "\n\n"


def split_draft(text: str, language: str, titled: bool = False) -> Draft:
    """`titled` says that the first line is a headline, whatever it looks like."""
    text = _SURROGATE.sub("\ufffd", text)  # half an emoji, as an editor can send, breaks the splitter
    text, origins = _without_markup(text)
    top = _top_lines(text, titled)
    starts = [top[-1][1] if top else 0]
    starts += [line.start() for line in _LINE_OF_ITS_OWN.finditer(text, starts[0])]
    body = [
        (start + a, start + b)
        for start, end in zip(starts, [*starts[1:], len(text)], strict=True)
        for a, b in sentence_spans(text[start:end], language)
    ]
    return Draft(text, top + body, len(top) - 1 if top else None, origins)


def _without_markup(text: str) -> tuple[str, list[Span]]:
    """A draft that is copied from a newsroom's editor can have `&nbsp;` between its words."""
    pieces: list[str] = []
    origins: list[Span] = []
    done = 0
    for found in _MARKUP.finditer(text):
        seen = html.unescape(found[0]) if found[0].startswith("&") else ""
        pieces += [text[done : found.start()], seen]
        origins += [(at, at + 1) for at in range(done, found.start())] + [found.span()] * len(seen)
        done = found.end()
    if not done:
        return text, []
    return "".join(pieces) + text[done:], origins + [(at, at + 1) for at in range(done, len(text))]


def _top_lines(text: str, titled: bool) -> list[Span]:
    """Give any bylines and kickers, and last the headline. Give nothing if there is no headline."""
    lines = list(islice(_unwrapped_lines(text), 8))
    texts = [text[start:end] for start, end in lines]
    if titled and lines and not _KICKER.fullmatch(texts[0]):
        return lines[:1]
    first = next((n for n, line in enumerate(texts) if not _is_byline_or_kicker(line)), None)
    if first is None:
        return []
    signed = any(_BYLINE.fullmatch(below) for below in texts[first + 1 : first + 2])
    if not _is_headline(texts[first], signed):
        return []
    breaks = [text.count("\n", above[1], below[0]) for above, below in pairwise(lines)]
    last = first
    for n in range(first + 1, min(first + _HEADLINE_LINES, len(lines) - 1)):
        if _BYLINE.fullmatch(texts[n]) or texts[n].endswith(":") or not _is_headline(texts[n], signed=False):
            break
        # A line that sticks to the one below it may be the start of a wrapped paragraph.
        sticks = breaks[n] == 1 and (max(breaks[first:n]) > 1 or len(texts[n]) >= _FULL_LINE)
        if not sticks or _BYLINE.fullmatch(texts[n + 1]):
            last = n
    return [*lines[:first], (lines[first][0], lines[last][1])]


def _unwrapped_lines(text: str) -> Iterator[Span]:
    """A line that starts with a small letter goes on with the one above it."""
    above: Span | None = None
    for line in _LINE.finditer(text):
        if above is None:
            above = line.span()
        elif line[0][0].islower() and not _BYLINE.fullmatch(line[0]) and _goes_on(text, above, line.start()):
            above = above[0], line.end()
        else:
            yield above
            above = line.span()
    if above:
        yield above


def _goes_on(text: str, above: Span, start: int) -> bool:
    line = text[slice(*above)]
    is_next = text.count("\n", above[1], start) == 1
    return (is_next or line.endswith(",")) and not (_LABEL.match(line) or _is_byline_or_kicker(line))


def _is_byline_or_kicker(line: str) -> bool:
    return bool(_BYLINE.fullmatch(line) or _KICKER.fullmatch(line))


def _is_headline(line: str, signed: bool) -> bool:
    """A short line above a byline, or one with no full stop."""
    if len(line.split()) > _HEADLINE_WORDS or len(line) > 300 or _SPEAKER.match(line):
        return False
    return signed or bool(_LABEL.match(line)) or not _ENDS_A_SENTENCE.search(line)


def plain(sentence: str) -> tuple[str, list[int]]:
    """Give straight quotes and single spaces, and for each character where it stood."""
    characters: list[str] = []
    places = []
    for place, character in enumerate(sentence.translate(_TYPOGRAPHY)):
        if character.isspace():
            character = " "
        if character not in _UNSEEN and not (character == " " and characters[-1:] in ([], [" "])):
            characters.append(character)
            places.append(place)
    return "".join(characters), places
