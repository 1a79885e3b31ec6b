"""A text too long for a cell of Excel or SPSS goes on in further columns, and is joined on reading."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from newscoder.core.run import remark
from newscoder.core.sheet import find_column

LONGEST_CELL = 32_767
"""In Excel's units of UTF-16, and in SPSS's bytes."""
EXCEL, SPSS = "utf-16-le", "utf-8"

_CONTINUED = re.compile(r"(.+) \(continued (\d+)\)", re.IGNORECASE)
_SURELY_FITS = LONGEST_CELL // 4


def pieces(text: str, encoding: str = EXCEL) -> list[str]:
    """Each later piece starts with the space before its first word, as SPSS drops spaces at a cell's end."""
    found, most, start = list[str](), LONGEST_CELL * len(" ".encode(encoding)), 0
    while True:
        ahead = text[start : start + LONGEST_CELL].encode(encoding, "replace")
        end = start + len(ahead[:most].decode(encoding, "ignore"))
        if end >= len(text):
            return [*found, text[start:]]
        space = text.rfind(" ", end - 200, end + 1)
        piece = text[start : space if space > start else end].rstrip() or text[start:end]
        found.append(piece)
        start += len(piece)


def widths(frame: pd.DataFrame, encoding: str = EXCEL) -> dict[str, int]:
    """Count the cells that each column's longest text takes, where that is more than one."""
    counts = {}
    for name, cells in frame.items():
        if not pd.api.types.is_numeric_dtype(cells):
            long = (cell for cell in cells.tolist() if isinstance(cell, str) and len(cell) > _SURELY_FITS)
            counts[name] = max((len(pieces(cell, encoding)) for cell in long), default=1)
    return {name: number for name, number in counts.items() if number > 1}


def spread(
    frame: pd.DataFrame, encoding: str = EXCEL, width: Mapping[str, int] | None = None
) -> pd.DataFrame:
    """Add "text (continued 2)" and so on after "text". `width` gives the batches of a table the same ones."""
    frame = frame.copy(deep=False)
    for name, number in (widths(frame, encoding) if width is None else width).items():
        rows = [pieces(cell, encoding) if isinstance(cell, str) else [cell] for cell in frame[name].tolist()]
        frame[name] = pd.Series([row[0] for row in rows], frame.index, object)
        for at in range(1, number):
            cells = pd.Series(["".join(row[at : at + 1]) for row in rows], frame.index, object)
            frame.insert(frame.columns.get_loc(name) + at, f"{name} (continued {at + 1})", cells)
    return frame


def announce(path: Path, width: Mapping[str, int]) -> None:
    for name in width:
        remark(
            f'{path.name}: a text in "{name}" fills its cell, and goes on in "{name} (continued 2)". '
            "newscoder reads it back whole."
        )


def joined(frame: pd.DataFrame) -> pd.DataFrame:
    matches = filter(None, map(_CONTINUED.fullmatch, frame.columns))
    for match in sorted(matches, key=lambda match: int(match[2])):
        if name := find_column(match[1], frame.columns):
            frame = frame.assign(**{name: frame[name] + frame[match[0]]}).drop(columns=match[0])
    return frame
