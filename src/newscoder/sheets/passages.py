"""Find in a text the words that a coder pasted, and check the offsets of a table of marks."""

import re
import unicodedata
from collections.abc import Collection, Iterator

from newscoder.core.document import Document

Span = tuple[int, int]

_AT = re.compile(r"(.+) @(\d{1,9})", re.DOTALL)
_ALIKE = ("'‘’‚`´", '"“”„«»', "-‐‑–—−")
_UNSEEN = "\u00ad\u200b\u200c\u200d\ufe0f\ufeff"
CARRIAGE_RETURN = "_x000D_"
"""As Excel saves it."""


def with_position(words: str, start: int, text: str) -> str:
    """Spell a passage for a cell. Words that also stand earlier get their offset, as in `he @416`."""
    return words if start < 0 or next(occurrences(words, text), (None,))[0] == start else f"{words} @{start}"


def find_words(cell: str, text: str, taken: Collection[Span] = ()) -> Span | None:
    """Give the first place of some words that is not `taken`, or the one that `@OFFSET` names."""
    if (at := _AT.fullmatch(cell)) and (found := list(occurrences(at[1], text))):
        return min(found, key=lambda span: abs(span[0] - int(at[2])))
    for words in (cell, cell.strip("".join(_ALIKE[:2]) + ". \u2026")):
        if found := list(occurrences(words, text)):
            return next((span for span in found if span not in taken), found[0])
    return None


def without_position(cell: str) -> str:
    return at[1] if (at := _AT.fullmatch(cell)) else cell


def occurrences(words: str, text: str) -> Iterator[Span]:
    """Find whole words, whatever their spacing and quotation marks. Letter case counts if it can."""
    if not (pattern := _pattern(words)):
        return
    # Scripts without spaces have no edges of words.
    before, after = (r"(?<!\w)", r"(?!\w)")
    whole = (
        (before if _has_edge(words.strip()[0]) else "")
        + pattern
        + (after if _has_edge(words.strip()[-1]) else "")
    )
    exact = [match.span() for match in re.finditer(whole, text)]
    yield from exact or (match.span() for match in re.finditer(whole, text, re.IGNORECASE))


def _has_edge(sign: str) -> bool:
    return sign.isalnum() and ord(sign) < 0x0E00


def _pattern(words: str) -> str:
    pieces = []
    for sign in unicodedata.normalize("NFC", " ".join(words.replace(CARRIAGE_RETURN, "").split())):
        alike = next((signs for signs in _ALIKE if sign in signs), None)
        parted = unicodedata.normalize("NFD", sign)
        if sign == " ":
            pieces.append(r"\s+")
        elif alike:
            pieces.append(f"[{re.escape(alike)}]")
        elif sign not in _UNSEEN:
            pieces.append(re.escape(sign) if parted == sign else f"(?:{sign}|{parted})")
    return f"[{_UNSEEN}]*".join(pieces)


def true_span(start: int, end: int, words: str, document: Document) -> Span | None:
    """Give the offsets in the document's text, or None if the words are not there.

    Other programs count an emoji twice, a line end once or twice, or the headline too.
    """
    text = document.text
    if not words.strip():
        return (start, end) if 0 <= start < end <= len(text) else None
    if start >= 0 and end <= len(text) and text[start:end] == words:
        return start, end
    pattern = re.compile(rf"[\s{_UNSEEN}]*{_pattern(words)}[\s{_UNSEEN}]*", re.IGNORECASE)
    for offsets in _countings(document):
        first, last = offsets.get(start), offsets.get(end)
        if first is not None and last is not None and pattern.fullmatch(text[first:last]):
            return first, last
    return None


def _countings(document: Document) -> Iterator[dict[int, int]]:
    """For each way to count, give our offset by theirs."""
    text, title = document.text, document.meta.get("title", "").strip()
    for emoji in (1, 2):
        for widths in ({}, {"\r": 0}, {"\r": 0, "\n": 2}):
            theirs = [0]
            for sign in text:
                theirs.append(theirs[-1] + (emoji if sign > "\uffff" else widths.get(sign, 1)))
            size = len(title.encode("utf-16-le")) // 2 if emoji == 2 else len(title)
            for shift in (0, size + 1, size + 2, size + 4) if title else (0,):
                yield {offset + shift: ours for ours, offset in reversed(list(enumerate(theirs)))}
