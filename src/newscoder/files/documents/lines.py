"""Lines to paragraphs, and the dates and notices that stand on a line of their own."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby, pairwise

from newscoder.core.document import Document
from newscoder.files.dates import find_date

SOFT_HYPHEN = "\xad"

_WIDEST_WRAPPED = 200
_SENTENCE_END = re.compile(r"""[.!?…:。！？؟।]["”’'»«“」』)\]]*$""")
_BROKEN_WORD = re.compile(r"\w[-–]$")
_WEEKDAY = re.compile(r"(?:[^\s\d]{2,14} (?:den |le |el |il |dia )?)?")
_FLAG = re.compile(
    r"(?:correction|clarification|retraction|editor'?s'? note|update)s? appended|correction ajoutée"
    r"|korrektur angehängt|corrección adjunta|correctie toegevoegd",
    re.IGNORECASE,
)
_NOTICE = re.compile(
    r"(?:\(c\)|©|copyright\b(?=\W{0,3}(?:©|\(c\)|\d{3})))(?:.{0,250})"
    r"|all rights reserved\.?|alle rechte vorbehalten\.?|tous droits réservés\.?"
    r"|todos los derechos reservados\.?|no part of this (?:data|publication) may be reproduced.{0,150}"
    r"|the views expressed in any and all content distributed by newstex.*",
    re.IGNORECASE,
)


def tidy(text: str) -> str:
    """Give single spaces, and each accent joined to its letter as macOS does not write it."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def blocks(lines: Iterable[str]) -> list[list[str]]:
    """Gather the lines between empty ones, each tidied."""
    return [list(block) for filled, block in groupby(map(tidy, lines), bool) if filled]


def paragraphs(lines: Iterable[str]) -> list[str]:
    """Undo hard wrapping. A line break stays only where the line did not have to end."""
    found = []
    for block in blocks(lines):
        width = max(map(len, block))
        pieces = []
        for line, following in pairwise(block):
            had_room = len(line) + len(following.split()[0]) < 0.75 * width
            ends_paragraph = had_room + ends_sentence(line) + (width > _WIDEST_WRAPPED) >= 2
            glued = line.endswith(SOFT_HYPHEN) or _BROKEN_WORD.search(line[-2:])
            pieces += [line, "\n" if ends_paragraph else "" if glued else " "]
        found += "".join([*pieces, block[-1]]).replace(SOFT_HYPHEN, "").split("\n")
    return found


def prose(lines: Iterable[str]) -> str:
    return "\n\n".join(paragraphs(lines))


def article_text(lines: Iterable[str]) -> str:
    """Give the prose of an archive's article, without the legal notices that end it."""
    found = paragraphs(lines)
    while found and is_notice(found[-1]):
        found.pop()
    return "\n\n".join(found)


def spaced(found: Iterable[Sequence[str]]) -> list[str]:
    """Turn blocks back into lines."""
    return [line for block in found for line in (*block, "")]


def ends_sentence(line: str) -> bool:
    return bool(_SENTENCE_END.search(line[-6:]))


def is_notice(paragraph: str) -> bool:
    # "(c) the third point" in a list has no year, and no capital either
    listed = paragraph.startswith("(c) ") and paragraph[4:5].islower()
    return not listed and bool(_NOTICE.fullmatch(paragraph))


def is_no_heading(line: str) -> bool:
    """Tell the notices and flags that can stand anywhere in a header from its title and source."""
    return is_notice(line) or bool(_FLAG.fullmatch(line))


@lru_cache(maxsize=4096)
def leading_date(line: str) -> str:
    """Give the ISO date with which a line starts, as in "Montag 11. Januar 2010 9:20 AM GMT", or ""."""
    found = find_date(line[:60])
    return found.iso if found and _WEEKDAY.fullmatch(line, 0, found.start) else ""


def lone_date(line: str) -> str:
    found = find_date(line) if len(line) < 60 else None
    return leading_date(line) if found and found.end == len(line) else ""


def whole_document(name: str, lines: Sequence[str]) -> Document:
    """Take a file as one text. A short first paragraph is its title, and a lone date its date."""
    found = paragraphs(lines)
    title = found[0] if len(found) > 1 and len(found[0]) < 200 and not found[0].endswith(".") else ""
    dates = (lone_date(line) for block in blocks(lines[:60]) for line in block)
    return Document(name, "\n\n".join(found), {"title": title, "date": next(filter(None, dates), "")})
