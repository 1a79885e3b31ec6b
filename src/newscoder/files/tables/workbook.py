"""Workbooks: XLSX, XLS and ODS are read, and XLSX is written."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import clear_frames
from typing import TYPE_CHECKING

import pandas as pd

from newscoder.core.codes import as_number
from newscoder.core.columns import EVIDENCE
from newscoder.core.errors import NewscoderError, some, suggest
from newscoder.core.options import ReadOptions
from newscoder.core.run import remark, warn
from newscoder.core.sheet import column_key
from newscoder.core.variable import Variable
from newscoder.files.isolated import OverLimitError, parsed, workbook_cells
from newscoder.files.isolated.errors import DamagedError, ProtectedError, StrayCellError
from newscoder.files.tables import long_cells
from newscoder.files.tables.batch import Batch, cell_text
from newscoder.files.tables.header import SEARCHED_ROWS, Row, grid_batches, names_a_column
from newscoder.files.tables.stream import read_bytes, too_large

if TYPE_CHECKING:
    from xlsxwriter import Workbook
    from xlsxwriter.format import Format
    from xlsxwriter.worksheet import Worksheet

MOST_ROWS = 1_048_575
MOST_COLUMNS = 16_384
LONGEST_CELL = long_cells.LONGEST_CELL
CODEBOOK = "codebook"
CODEBOOK_COLUMNS = {"variable": 22, "code": 12, "label": 28, "definition": 55, "examples": 55, "notes": 45}
"""The worksheet that explains a coding sheet's variables, and the width of each of its columns."""


def read(path: Path, options: ReadOptions) -> Iterator[Batch]:
    data = read_bytes(path)
    try:
        name = _worksheet(path, data, options)
        rows = _rows(data, [name]).get(name, [])
    except ProtectedError as error:
        raise NewscoderError(f"{path} is protected by a password. Save a copy without one.") from error
    except DamagedError as error:
        raise NewscoderError(
            f"{path} is cut off, damaged or no workbook. Copy it again, or save it as XLSX in Excel."
        ) from error
    except StrayCellError as error:
        raise NewscoderError(
            f"{path} has a stray cell far away from its table{_last_cell(data)}. In Excel, Ctrl+End leads "
            "there. Delete that cell's row and column, and save the file again."
        ) from error
    except OverLimitError as error:
        raise too_large(path) from error
    return grid_batches(str(path), rows, options)


def _rows(data: bytes, names: list[str], most: int | None = None) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for name, rows in parsed(workbook_cells.rows, data, names, most):
        found.setdefault(name, []).extend((number, list(map(cell_text, cells))) for number, cells in rows)
    return found


def _last_cell(data: bytes) -> str:
    """Each worksheet of an XLSX file opens with its extent."""
    ends = []
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as book:
        for name in book.namelist():
            with book.open(name) as part:
                ends += re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(2000))
    farthest = max(ends, key=lambda end: 26 ** len(end[0]) * int(end[1]), default=None)
    return f", which reaches to {b''.join(farthest).decode()}" if farthest else ""


def _worksheet(path: Path, data: bytes, options: ReadOptions) -> str:
    """Take the one asked for, else the first with ids or texts, else the fullest: notes often come first."""
    sheets = dict(parsed(workbook_cells.worksheets, data))
    shown = [name for name, is_shown in sheets.items() if is_shown] or list(sheets)
    if not shown:
        raise DamagedError
    if options.worksheet:
        for name in sheets:
            if column_key(name) == column_key(options.worksheet):
                return name
        lacks = f'{path} has no worksheet "{options.worksheet}".'
        if len(shown) > 1:
            raise NewscoderError(f"{lacks} {suggest(options.worksheet, shown)}")
        warn(f'{lacks} Its only one, "{shown[0]}", is read.')  # the flag may be meant for another file
    if len(shown) == 1:
        return shown[0]
    heads = _rows(data, shown, SEARCHED_ROWS)
    heads = {name: head for name, head in heads.items() if head[0][1] != list(CODEBOOK_COLUMNS)}
    tables = [name for name, head in heads.items() if any(names_a_column(row, options) for _, row in head)]
    fullest = sorted(heads, key=lambda name: -sum(bool(cell) for _, row in heads[name] for cell in row))
    chosen, *rivals = tables or fullest or shown[:1]
    if others := [name for name in heads if name != chosen]:
        (warn if rivals else remark)(
            f'{path}: the worksheet "{chosen}" is read, and not {some(others)}. Choose with --worksheet.'
        )
    return chosen


def check_rows(path: Path, rows: int) -> None:
    if rows > MOST_ROWS:
        raise NewscoderError(f"{path.name}: Excel holds at most {MOST_ROWS:,} rows. Write .csv or .parquet.")


def write(path: Path, frames: Iterator[pd.DataFrame], variables: Sequence[Variable]) -> None:
    """Hold the whole table: the header comes first, and the longest text decides how many columns it has."""
    batches, width, rows = [], Counter[str](), 0
    for frame in frames:
        check_rows(path, rows := rows + len(frame))
        batches.append(frame)
        width |= Counter(long_cells.widths(frame))
    long_cells.announce(path, width)
    batches = [long_cells.spread(frame, width=width) for frame in batches]
    columns, names = list(batches[0].columns), {variable.name for variable in variables}
    with new_workbook(path) as book:
        sheet, bold = book.add_worksheet("data"), book.add_format({"bold": True})
        for place, name in enumerate(columns[:MOST_COLUMNS]):
            is_prose = name in ("text", "title", "sentence") or name.endswith(EVIDENCE)
            sheet.set_column(place, place, 80 if is_prose else max(12, len(name) + 2))
            write_text(sheet, 0, place, name, bold)
        sheet.freeze_panes(1, 1)
        write_rows(path, sheet, batches, [n for n, name in enumerate(columns) if name in names])


@contextmanager
def new_workbook(path: Path) -> Iterator["Workbook"]:
    """Zip in memory, so that a full disk is one plain `OSError`. Rows go to temporary files as they come."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    zipped = io.BytesIO()
    with TemporaryDirectory(dir=path.parent, ignore_cleanup_errors=True) as scratch:
        book = Workbook(zipped, {"constant_memory": True, "use_zip64": True, "tmpdir": scratch})
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same rows give the same bytes
        try:
            yield book
            book.close()
        except FileCreateError as error:
            clear_frames(error.args[0].__traceback__)  # closes its ZIP file while the buffer is open
            raise error.args[0] from None
        finally:
            for sheet in book.worksheets():
                with suppress(OSError):
                    sheet.row_data_fh.close()
    path.write_bytes(zipped.getbuffer())


def write_rows(path: Path, sheet: "Worksheet", frames: Iterable[pd.DataFrame], coded: Iterable[int]) -> None:
    """Fill a worksheet below its header. `coded` are the places of the columns that hold codes."""
    rows, coded = 0, set(coded)
    for frame in frames:
        check_rows(path, rows + len(frame))
        if len(frame.columns) > MOST_COLUMNS:
            raise NewscoderError(f"{path.name}: Excel holds at most {MOST_COLUMNS:,} columns. Write .csv.")
        for cells in zip(*(column.tolist() for _, column in frame.items()), strict=True):
            rows += 1
            for place, cell in enumerate(cells):
                write_cell(sheet, rows, place, cell, is_code=place in coded)


def within(text: str, most: int) -> str:
    """Excel counts UTF-16 units, so an emoji takes two."""
    return text.encode("utf-16-le", "replace")[: 2 * most].decode("utf-16-le", "ignore")


def write_cell(sheet: "Worksheet", row: int, place: int, value: object, is_code: bool) -> None:
    if not (text := cell_text(value)):
        return
    number = as_number(text) if is_code or not isinstance(value, str) else None
    if number is not None and cell_text(number) == text:  # the code 01 must stay 01
        sheet.write_number(row, place, number)
    else:
        write_text(sheet, row, place, text)


def write_text(sheet: "Worksheet", row: int, place: int, text: str, style: "Format | None" = None) -> None:
    if len(text) > LONGEST_CELL // 2 and len(long_cells.pieces(text)) > 1:
        raise NewscoderError(
            f"Row {row + 1} has a text of {len(text):,} characters, which no cell of Excel holds. Write .csv."
        )
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own markup
        sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, place, text, style)
