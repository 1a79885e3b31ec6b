"""Numbers as people write them. `5,000` is five thousand or five, and only its column can tell."""

import math
import re
from collections.abc import Iterable

from newscoder.core.errors import NewscoderError

NO_CODE = frozenset(("", ".", "na", "n/a", "n.a.", "n. a.", "k.a.", "k. a.", "nan", "null", "<na>"))
NO_NUMBER = NO_CODE | {"..", "-", "--", "\u2013", "\u2014", "?", "none", "missing"}
"""Among numbers, these say that there is none. They are in lower case."""

_SPACES = "[ '’\u00a0\u2009\u202f]"
_START = re.compile(r"\s*[-+]?[.,]?\d")


def _form(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{thousands}\d{{3}})+|(?:{_SPACES}\d{{3}})+)"
    indian = rf"[1-9]\d?(?:{thousands}\d\d)+{thousands}\d{{3}}"
    whole = rf"(?P<whole>{grouped}|{indian}|\d+|(?={decimal}\d))"
    fraction = rf"(?:{decimal}(?P<fraction>\d*))?"
    return re.compile(rf"(?P<sign>[+-]?){whole}{fraction}(?P<power>[eE][+-]?\d{{1,3}})?", re.ASCII)


_FORMS = {".": _form(r"\.", ","), ",": _form(",", r"\.")}


def read_number(cell: str, decimal: str) -> float | None:
    """Read a cell whose decimal mark is known."""
    if not (parts := _FORMS[decimal].fullmatch(cell.strip().replace("\u2212", "-"))):
        return None
    digits = re.sub(r"\D", "", parts["whole"])
    number = float(f"{parts['sign']}{digits or 0}.{parts['fraction'] or 0}{parts['power'] or ''}")
    return number if math.isfinite(number) else None


def read_numbers(cells: Iterable[str], name: str, decimal: str = "") -> dict[str, float | None]:
    """Give the number of each distinct cell of a column, or None where a cell is no number.

    A column that can be read both ways is refused. `name` opens that message. `decimal` is the mark to
    take for the cells that leave it open.
    """
    readings = {cell: {mark: read_number(cell, mark) for mark in _FORMS} for cell in dict.fromkeys(cells)}
    doubtful = [cell for cell, both in readings.items() if len(set(both.values()) - {None}) == 2]
    if doubtful and not (decimal := decimal or decimal_mark(readings)):
        small, large = sorted(number for number in readings[doubtful[0]].values() if number is not None)
        raise NewscoderError(
            f'{name} has "{doubtful[0].strip()}", which could be {large:.0f} or {small:g}, and its other '
            "cells do not tell. Write the numbers without a mark between thousands or, if these are "
            f"decimals, give one of them four places, as in {doubtful[0].strip()}0."
        )
    first, second = (",", ".") if decimal == "," else (".", ",")
    return {cell: both[second] if both[first] is None else both[first] for cell, both in readings.items()}


def holds_numbers(cells: Iterable[str]) -> bool:
    """Say whether any cell starts as a number does. The others may be slips, which reading then names."""
    return any(map(_START.match, cells))


def decimal_mark(cells: Iterable[str]) -> str:
    """Give the decimal mark that a column shows, or "" if it shows neither or both."""
    proven, doubtful, has_plain = set[str](), list[str](), False
    for cell in cells:
        both = {mark: number for mark in _FORMS if (number := read_number(cell, mark)) is not None}
        if len(both) == 1:
            proven.update(both)
        elif len(set(both.values())) == 2:
            doubtful.append(cell.strip())
        elif both:
            has_plain = True
    if not proven and has_plain and len({cell[-4] for cell in doubtful}) == 1:
        # Whoever writes 300 without decimals does not write 5 as 5,000.
        proven = {"." if cell[-4] == "," else "," for cell in doubtful if cell.endswith("0")}
    return proven.pop() if len(proven) == 1 else ""
