"""WISO and Genios: title, the text, "Quelle:", more fields, "Dokumentnummer:", an address and notices."""

import re
from collections.abc import Sequence
from itertools import dropwhile

from newscoder.core.document import Document
from newscoder.files.dates import DAY_FIRST, find_date, iso_date
from newscoder.files.documents.base import cut_off
from newscoder.files.documents.headlines import Headings, is_contents, one_line
from newscoder.files.documents.lines import article_text, blocks, tidy

_FIELD = re.compile(
    r"(Quelle|Ressort|Rubrik|Ausgabe|Autor(?:en)?|Dokumentnummer|Dauerhafte Adresse des Dokuments"
    r"|Alle Rechte vorbehalten):(.*)"
)
_VENDOR = "GBI-Genios"
_FURNITURE = re.compile(r"Dokumente|Inhaltsverzeichnis|Seite \d+ von \d+")
_SHORT_DATE = re.compile(r"\b\d\d?\.\d\d?\.\d\d\b")
_AFTER_SOURCE = re.compile(r"(?:,| vom\b| v\.| Nr\.| \d+/\d{4}).*| den$", re.IGNORECASE)
_ID = re.compile(r"/document/([\w%.-]*\w)")
_TAIL_LINES = 20


def split(lines: Sequence[str], headings: Headings) -> list[Document]:
    if not any(_VENDOR in line or "Dauerhafte Adresse des Dokuments" in line for line in lines):
        return []
    lines = [line for line in map(tidy, lines) if not _FURNITURE.fullmatch(line)]
    numbers = [at for at, line in enumerate(lines) if line.startswith("Dokumentnummer:")]
    if not numbers:
        return []
    start = max((at + 1 for at in range(numbers[0]) if is_contents(lines[at])), default=0)
    articles = []
    for number, following in zip(numbers, [*numbers[1:], len(lines)], strict=True):
        near = range(max(number - _TAIL_LINES, start), number)
        tail = max((at for at in near if lines[at].startswith("Quelle:")), default=number)
        end = _record_end(lines, number, following)
        articles.append(_article(lines[start:tail], _fields(lines[tail:end]), headings))
        start = end
    if sum(map(len, lines[start:])) > 500:
        raise cut_off(f"article {len(articles) + 1} of this WISO export has no document number")
    return articles


def _record_end(lines: Sequence[str], number: int, following: int) -> int:
    near = range(number, min(number + _TAIL_LINES, following))
    if closing := next((at + 1 for at in near if _VENDOR in lines[at]), None):
        return closing
    end, needs_value = number, False
    for at in (at for at in near if lines[at]):
        if not (needs_value or _FIELD.fullmatch(lines[at])):
            break
        end, needs_value = at + 1, lines[at].endswith(":")
    return end


def _fields(lines: Sequence[str]) -> dict[str, str]:
    """A value follows its label, in the next cell of a table, or wraps to further lines."""
    values, label = dict[str, str](), ""
    for line in lines:
        if found := _FIELD.fullmatch(line):
            label, line = found.groups()
        values[label] = tidy(f"{values.get(label, '')} {line}")
    return values


def _title(lines: Sequence[str], headings: Headings) -> range:
    """Take the largest heading near the top, since a kicker can stand above it, or else the first block."""
    sizes = [headings.get(line, 0) for line in lines]
    if largest := max(sizes[:5], default=0):
        start = sizes.index(largest)
        return range(start, next((at for at in range(start, len(lines)) if sizes[at] != largest), len(lines)))
    length = len(blocks(lines)[0]) if lines else 0
    return range(length if length <= 3 else 1)


def _article(lines: Sequence[str], fields: dict[str, str], headings: Headings) -> Document:
    origin = fields.get("Quelle", "")
    spelled, short = find_date(origin), _SHORT_DATE.search(origin)
    date = spelled.iso if spelled else iso_date(short[0], DAY_FIRST) if short else ""
    source = _AFTER_SOURCE.sub("", origin[: spelled.start if spelled else short.start() if short else None])
    lines = list(dropwhile(lambda line: not line, lines))
    if lines and source and lines[0].startswith(source.strip()) and find_date(lines[0]):
        lines = list(dropwhile(lambda line: not line, lines[1:]))  # the source is also named above the title
    title = _title(lines, headings)
    number = _ID.search(fields.get("Dauerhafte Adresse des Dokuments", "").replace(" ", ""))
    meta = {
        "title": one_line(lines[title.start : title.stop]),
        "date": date or "",
        "source": source.strip(),
        "author": fields.get("Autor") or fields.get("Autoren", ""),
        "section": fields.get("Ressort") or fields.get("Rubrik", ""),
    }
    return Document(
        number[1] if number else "", article_text([*lines[: title.start], "", *lines[title.stop :]]), meta
    )
