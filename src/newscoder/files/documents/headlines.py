"""Find an article's headline among the lines of its header."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from newscoder.files.documents.lines import SOFT_HYPHEN

Headings: TypeAlias = Mapping[str, float]
"""The tidied lines that a file sets in bold or large type, each with its size. Plain text has none."""

_LEADER = re.compile(r".*(?:[.·…_] ?){4,} ?\d{1,4}")
_MOST_LINES = 5


def is_contents(line: str) -> bool:
    """Is this an entry of a table of contents, as in "Ferry returns . . . . 2"?"""
    return line[-1:].isdigit() and len(line) < 600 and bool(_LEADER.fullmatch(line[-40:]))


def one_line(lines: Sequence[str]) -> str:
    text = " ".join(filter(None, lines))
    return text.replace(f"{SOFT_HYPHEN} ", "").replace(SOFT_HYPHEN, "")


def last_heading(lines: Sequence[str], headings: Headings, end: int, reach: int) -> range:
    """Find the largest heading within `reach` filled lines above `end`, with the lines that it wraps to."""
    filled = [at for at in range(max(end - 4 * (reach + _MOST_LINES), 0), end) if lines[at]]
    if not (near := [at for at in filled[-reach:] if lines[at] in headings]):
        return range(0)
    size = max(headings[lines[at]] for at in near)
    last = first = next(at for at in reversed(near) if headings[lines[at]] == size)
    while first and last - first + 1 < _MOST_LINES and headings.get(lines[first - 1]) == size:
        first -= 1
    return range(first, last + 1)


def headline_above(lines: Sequence[str], headings: Headings, end: int) -> range:
    """Take the heading above a line or, where type tells nothing, the lines up to an empty one."""
    if heading := last_heading(lines, headings, end, 3):
        return heading
    while end and not lines[end - 1]:
        end -= 1
    start = end
    while start and end - start < _MOST_LINES and _may_be_headline(lines[start - 1]):
        start -= 1
    is_apart = not start or not _may_be_headline(lines[start - 1])
    return range(start if is_apart else end - 1, end)


def _may_be_headline(line: str) -> bool:
    return any(map(str.isalnum, line)) and "://" not in line and not is_contents(line)
