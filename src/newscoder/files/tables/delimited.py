"""CSV and TSV."""

import csv
import gzip
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from newscoder.core.codes import as_number
from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.core.run import warn
from newscoder.files.tables.batch import Batch, column_texts
from newscoder.files.tables.header import (
    SEARCHED_ROWS,
    Row,
    find_header,
    grid_batches,
    is_filled,
    names_a_column,
)
from newscoder.files.tables.stream import encoding_in, extension, is_compressed, is_gzipped, read_lines

LONGEST_CELL = 50_000_000
_HEAD_CHARACTERS = 2**18
FENCE = re.compile(r"\s*(?:```|~~~)\w*[,;\t]*\s*")
"""Stands around a table that was copied from a chat with a language model."""
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
# Apostrophes that the text itself starts with count too, so that taking one off always restores it.
_FORMULA = re.compile(r"'*[\t\r]*[=+\-@]")


def read(path: Path, options: ReadOptions) -> Iterator[Batch]:
    csv.field_size_limit(LONGEST_CELL)
    if not is_compressed(path):
        with path.open("rb") as file:
            if file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
                raise NewscoderError(
                    f"{path} is a workbook or a ZIP file. Rename it, or save it as CSV in Excel."
                )
    encoding = encoding_in(path, options.encoding)
    head = _head(read_lines(path, encoding, LONGEST_CELL))
    declared = _SEPARATOR_LINE.fullmatch(head[0]) if head else None
    skipped = 1 if declared else 0
    separators = declared[1] if declared else "\t,;|" if extension(path) == ".tsv" else ",;\t|"
    dialects: list[dict[str, Any]] = [
        {"delimiter": separator, "escapechar": escape, "skipinitialspace": spaced}
        for escape in (None, "\\")  # R's write.table puts a backslash before a quote
        for spaced in (False, True)
        for separator in separators
    ]
    dialect = max(dialects, key=lambda dialect: _fit(head[skipped:], dialect, options)[0])
    width = _fit(head[skipped:], dialect, options)[1]
    rows = _rows(
        path, islice(read_lines(path, encoding, LONGEST_CELL), skipped, None), dialect, width, skipped
    )
    return grid_batches(str(path), rows, options)


def _head(lines: Iterator[str]) -> list[str]:
    head, size = [], 0
    with suppress(NewscoderError):  # a broken line is reported when the reading proper comes to it
        while size < _HEAD_CHARACTERS and (line := next(lines, "")):
            head.append("" if FENCE.fullmatch(line) else line[:_HEAD_CHARACTERS])
            size += len(line)
    return head


def _fit(lines: Sequence[str], dialect: dict[str, Any], options: ReadOptions) -> tuple[tuple, int]:
    """Rank a dialect by the table that it makes of the first lines, and give that table's width."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows += islice(filter(is_filled, csv.reader(lines, **dialect)), SEARCHED_ROWS)
    if not rows:
        return (), 0
    above = find_header(rows, options)
    header, *body = rows[above:]
    even = (1 + sum(len(row) == len(header) for row in body)) / (1 + len(body))
    named, has_columns = names_a_column(header, options), len(header) > 1
    well_quoted = 0
    with suppress(csv.Error):
        for _ in csv.reader(lines, strict=True, **dialect):
            well_quoted += 1
    tight = not all(cell.startswith(" ") for cell in header[1:])
    # Decimal commas make even rows too, but only below the header.
    return (named, named and has_columns, even * (1 + has_columns), well_quoted, -above, tight), len(header)


def _rows(path: Path, lines: Iterator[str], dialect: dict[str, Any], width: int, line: int) -> Iterator[Row]:
    """Parse strictly, so that a stray quote cannot swallow the rows after it unnoticed."""
    taken: list[str] = []
    put_back: deque[str] = deque()

    def feed() -> Iterator[str]:
        while following := put_back.popleft() if put_back else next(lines, ""):
            taken.append(following)
            yield following

    def is_bare_row(text: str) -> bool:
        """Many programs write TSV without quoting, and a text may well begin with a quotation."""
        return dialect["delimiter"] == "\t" and text.count("\t") == width - 1

    reader, number, is_unquoted = csv.reader(feed(), strict=True, **dialect), 0, False
    while True:
        try:
            cells: list[str] | None = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise NewscoderError(
                    f"{path}, line {line + 1}: a cell is longer than the limit of {LONGEST_CELL:,} "
                    "characters. Split its text, or close its quotation mark if it is many rows."
                ) from error
            cells = None
        may_be_rows = len(taken) > 1 and width > 1 and all(map(is_bare_row, taken))
        if cells is None or (may_be_rows and is_unquoted):
            if not is_bare_row(taken[0]):
                raise NewscoderError(
                    f"{path}, line {line + 1}: a quotation mark is not closed, or the file is cut off. "
                    'Correct that line. Inside a quoted text, " is written as "".'
                )
            cells, is_unquoted = taken[0].rstrip("\r\n").split("\t"), True
            put_back.extendleft(reversed(taken[1:]))
            del taken[1:]
            reader = csv.reader(feed(), strict=True, **dialect)
        elif may_be_rows:
            warn(
                f"{path}, lines {line + 1} to {line + len(taken)}, are one row, since quotation marks "
                "enclose them. If they are several rows, delete the first mark."
            )
        number += 1
        if len(cells) > width and number > SEARCHED_ROWS and is_filled(cells[width:]):
            raise NewscoderError(
                f"{path}, line {line + 1}, has {len(cells)} cells, and the header has {width}. "
                "Put quotation marks around a text that holds the separator."
            )
        if len(taken) > 1 or "'" in taken[0]:
            cells = [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]
        if not FENCE.fullmatch(taken[0]):
            yield number, cells
        line += len(taken)
        taken.clear()


@contextmanager
def open_for_writing(path: Path, encoding: str) -> Iterator[TextIO]:
    """Gzip by the extension, with no name or time inside, so that the same rows give the same bytes."""
    with path.open("wb") as file:
        raw: Any = (
            gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0) if is_gzipped(path) else file
        )
        with io.TextIOWrapper(raw, encoding, newline="") as text:
            yield text


def write(path: Path, frames: Iterable[pd.DataFrame]) -> None:
    # Without a byte order mark, Excel reads UTF-8 as Windows-1252.
    with open_for_writing(path, "utf-8" if is_gzipped(path) else "utf-8-sig") as file:
        writer = csv.writer(file, delimiter="\t" if extension(path) == ".tsv" else ",")
        for position, frame in enumerate(frames):
            if position == 0:
                writer.writerow(map(_harmless, frame.columns))
            writer.writerows(
                zip(*(column_texts(cells, _harmless) for _, cells in frame.items()), strict=True)
            )


def _harmless(text: str) -> str:
    """Keep a spreadsheet from running a text as a formula."""
    return f"'{text}" if _FORMULA.match(text) and as_number(text) is None else text
