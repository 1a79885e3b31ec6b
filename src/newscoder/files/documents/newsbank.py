"""NewsBank: title, "June 8, 2021 | Source" or "Source - June 8, 2021", fields, the text, a citation."""

import re
from collections.abc import Sequence

from newscoder.core.document import Document
from newscoder.files.dates import find_date
from newscoder.files.documents.headlines import Headings, headline_above, one_line
from newscoder.files.documents.lines import article_text, leading_date, tidy

_MARKS = ("NewsBank", "newsbank.com", "OpenURL Link", "Record Number:")
_LABELS = "Author(?:/Byline)?|Section|Page|Edition|Column|Series|Readability|Record Number|Index Terms"
_FIELD = re.compile(rf"(?:{_LABELS}):.*|(?:.{{0,200}}[ |])?\d[\d,]* Words|OpenURL Link.*")
_VALUE = re.compile(rf"({_LABELS}): ?(.*?)[ |]*(?=(?:{_LABELS}):|\d[\d,]* Words|OpenURL Link|$)")
_AFTER_TEXT = re.compile(r"Citation(?: \(\w+ Style\).*)?|(?:Record Number|Index Terms):.*", re.IGNORECASE)
_ID = re.compile(r"docref=news(?:/|%2F)([0-9A-F]{16})|RecordNumber:(\w{8,}?)(?=Copyright|Citation|$)")
_HEAD_LINES = 8


def split(lines: Sequence[str], headings: Headings) -> list[Document]:
    if not any(mark in line for line in lines for mark in _MARKS):
        return []
    lines = list(map(tidy, lines))
    sources = {at: found for at in range(len(lines)) if (found := _date_and_source(lines, at))}
    titles = [headline_above(lines, headings, at) for at in sources]
    ends = [*(title.start for title in titles[1:]), len(lines)]
    return [
        _article(one_line(lines[title.start : title.stop]), *sources[at], lines[at + 1 : end])
        for at, title, end in zip(sources, titles, ends, strict=False)
    ]


def _date_and_source(lines: Sequence[str], at: int) -> tuple[str, str] | None:
    line = lines[at]
    if len(line) > 250 or not ("|" in line or " - " in line) or not (date := find_date(line)):
        return None
    if leading_date(line) and line[date.end :].startswith(" |"):
        source = line[date.end :].split("|")[1]
    elif date.end == len(line) and " - " in line[: date.start]:
        source = line[: date.start].rpartition(" - ")[0]
    else:
        return None
    below = list(filter(None, lines[at + 1 : at + _HEAD_LINES]))
    return (date.iso, source.strip()) if "|" in line or any(map(_FIELD.fullmatch, below[:2])) else None


def _article(title: str, date: str, source: str, lines: list[str]) -> Document:
    if source.count("(") > source.count(")") and lines:
        source, lines = f"{source} {lines[0]}", lines[1:]
    filled = [at for at, line in enumerate(lines) if line]
    start = max((at + 1 for at in filled[:_HEAD_LINES] if lines[at].startswith("OpenURL Link")), default=0)
    while start < len(lines) and (not lines[start] or _FIELD.fullmatch(lines[start])):
        start += 1
    end = next((at for at in filled if at >= start and _AFTER_TEXT.fullmatch(lines[at])), len(lines))
    while end > start and (not lines[end - 1] or _FIELD.fullmatch(lines[end - 1])):
        end -= 1
    head = one_line(lines[:start])
    values = dict(_VALUE.findall(f"{head} OpenURL Link"))
    number = _ID.search("".join(lines[end:]).replace(" ", ""))
    meta = {
        "title": title,
        "date": date,
        "source": source,
        "author": values.get("Author") or values.get("Author/Byline", ""),
        "section": values.get("Section", ""),
    }
    return Document(number[1] or number[2] if number else "", article_text(lines[start:end]), meta)
