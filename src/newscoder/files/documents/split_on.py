"""Any other layout: the user says by a regular expression where each item starts."""

import re
from collections.abc import Sequence

from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError, count
from newscoder.core.options import ReadOptions
from newscoder.files.dates import iso_date
from newscoder.files.documents.base import warn
from newscoder.files.documents.lines import prose, tidy

NOWHERE = "none"
"""In place of a pattern: each file is one document."""


def pattern(options: ReadOptions) -> re.Pattern[str] | None:
    try:
        return re.compile(options.split_on) if options.split_on else None
    except re.error as error:
        raise NewscoderError(
            f'The pattern "{options.split_on}" is no regular expression: {error}.',
            "In --split-on, put a backslash before a sign such as ( [ * + that stands for itself.",
        ) from error


def matches(line: str, options: ReadOptions) -> bool:
    opening = pattern(options)
    return bool(opening and _search(opening, line))


def split(lines: Sequence[str], options: ReadOptions) -> list[Document]:
    if not (opening := pattern(options)):
        return []
    starts = {at: found for at, line in enumerate(lines) if (found := _search(opening, line))}
    if not starts:
        warn("has no line that matches --split-on, and was read without it. Check the pattern.")
        return []
    documents = []
    if before := prose(lines[: min(starts)]):
        if opening.groups:
            warn(f"has {count(len(before.split()), 'word')} before the first item, which were left out.")
        else:
            documents.append(Document("", before))
    for (start, found), end in zip(starts.items(), [*list(starts)[1:], len(lines)], strict=True):
        rest = found.string[: found.start()] + found.string[found.end() :].lstrip(" \t:|-–—")
        text = prose([rest if re.search(r"[^\W_]", rest) else "", *lines[start + 1 : end]])
        if text or opening.groups:  # a rule after the last item opens nothing
            documents.append(_document(found, text, options))
    return documents


def _search(opening: re.Pattern[str], line: str) -> re.Match[str] | None:
    return opening.search(line) or opening.search(line.strip())


def _document(found: re.Match[str], text: str, options: ReadOptions) -> Document:
    """The first unnamed group is the id, and named groups become metadata."""
    meta = {name: tidy(value) for name, value in found.groupdict("").items()}
    named = found.re.groupindex.values()
    unnamed = (tidy(value) for number, value in enumerate(found.groups(""), 1) if number not in named)
    if "date" in meta:
        meta["date"] = iso_date(meta["date"], options.date_order) or meta["date"]
    return Document(meta.pop("id", "") or next(unnamed, ""), text, meta)
