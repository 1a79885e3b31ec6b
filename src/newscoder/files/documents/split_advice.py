"""Warn of a file that seems to hold many articles, and find a --split-on that parts them."""

import re
from collections.abc import Sequence
from itertools import takewhile

from newscoder.files.dates import find_date
from newscoder.files.documents.base import warn
from newscoder.files.documents.line_kinds import (
    DATE,
    HEADING,
    ID,
    LONGEST_LINE,
    NOTICE_WORDS,
    NUMERIC_DATE,
    RULE,
    Recurrence,
    escaped,
    shape,
)


def warn_of_many(lines: Sequence[str], group: Sequence[Recurrence], sizes: Sequence[int]) -> None:
    def from_edge(one: Recurrence) -> int:
        """The line that opens or closes the file is likeliest to open or close each article."""
        parts = one.kind == RULE and len(one.places) != len(group[0].places)
        return -1 if parts else min(sizes[one.places[0]], sizes[-1] - sizes[one.places[-1] + 1])

    advice = "Say with --split-on at which line each starts."
    for one in sorted((one for one in group if one.kind != HEADING), key=from_edge):
        pattern = _pattern(one.kind, [lines[at] for at in one.places])
        # It must cut at those lines and nowhere else, such as in a table of contents.
        if [at for at, line in enumerate(lines) if re.search(pattern, line)] == one.places:
            advice = f'To split it, add --split-on "{pattern}"'
            break
    first = group[0]
    warn(
        f"is read as one document, but seems to hold about {len(first.places):,} articles: {first.kind} "
        f'recurs, as in "{lines[first.places[0]]}". {advice}'
    )


def _pattern(kind: str, lines: Sequence[str]) -> str:
    """Describe the lines by what they share, and keep a date that they have."""
    if kind == RULE:
        return f"^(?:{escaped(lines[0][0])} ?){{3,}}$"
    if kind == DATE and (dates := [(line, found) for line in lines if (found := find_date(line))]):
        spellings = sorted({shape(line[found.start : found.end]) for line, found in dates})
        before, after = max(found.start for _, found in dates), max(len(x) - found.end for x, found in dates)
        return rf"^\s*.{{0,{before}}}?(?P<date>{'|'.join(spellings)}).{{0,{after}}}$"
    shapes = sorted({shape(line, r"\d+") for line in lines})
    if len(shapes) == 1 and not re.search(r'["$`!%]', lines[0]):
        return f"^{shapes[0]}$"
    shared = takewhile(lambda signs: len(set(signs)) == 1, zip(*lines, strict=False))
    if len(start := re.split(r'[\d"$`!%]', "".join(signs[0] for signs in shared))[0].rstrip()) > 2:
        return f"^{escaped(start)}.*"
    if phrases := sorted({shape(hit[0], r"\d+") for line in lines if (hit := NOTICE_WORDS.search(line))}):
        return f"^.*(?:{'|'.join(phrases)}).*"
    return (
        rf"^.{{0,{LONGEST_LINE}}}\d{{5}}\w*$"
        if kind == ID
        else rf"^.{{0,60}}{NUMERIC_DATE.pattern}.{{0,40}}$"
    )
