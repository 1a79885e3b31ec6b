"""SPSS (SAV) and Stata (DTA), with their labels."""

import errno
import io
import itertools
import json
import re
import struct
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from newscoder.core.codes import as_number
from newscoder.core.columns import CONFIDENCE
from newscoder.core.errors import NewscoderError, some
from newscoder.core.options import ReadOptions
from newscoder.core.run import remark
from newscoder.core.sheet import ColumnNotes
from newscoder.core.variable import Variable
from newscoder.files.tables import long_cells
from newscoder.files.tables.batch import BATCH_ROWS, Batch, cell_text, column_texts, text_frame
from newscoder.files.tables.stream import extension, read_bytes

_NAMES = "newscoder:"
"""Opens each of the file's notes that hold, as JSON, the full names of its renamed columns."""
_SPSS_WORDS = "all and by eq ge gt le lt ne not or to with"
_STATA_WORDS = """aggregate array boolean break byte case catch class colvector complex const continue
default delegate delete do double else eltypedef end enum explicit export external float for friend function
global goto if in inline int local long null pragma protected quad rowvector short str strl typedef typename
using virtual with"""


def read(path: Path, options: ReadOptions) -> Iterator[Batch]:
    is_stata, data = extension(path) == ".dta", read_bytes(path)
    if b"ENCRYPTED" in data[:20]:
        raise NewscoderError(f"{path} is protected by a password. Save a copy without one.")
    try:
        reader: Any = pyreadstat.read_dta if is_stata else pyreadstat.read_sav
        columns, meta = reader(io.BytesIO(data), user_missing=True, output_format="dict")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        program = "Stata" if is_stata else "SPSS"
        raise NewscoderError(f"{path} is cut off, damaged or no {program} file. Save it again.") from error
    for name, cells in columns.items():
        if as_date := _calendar(meta.original_variable_types.get(name) or ""):
            columns[name] = [_dated(cell, as_date) for cell in cells]
    frame, full = text_frame(pd.DataFrame(columns, dtype=object)), _full_names(meta)
    notes = {full.get(name, name): _notes(name, frame[name], meta, full.get(name)) for name in frame.columns}
    frame = frame.rename(columns=full)
    for start in range(0, len(frame), BATCH_ROWS):
        yield Batch(frame.iloc[start : start + BATCH_ROWS], notes)


def _calendar(display: str) -> Callable[[float], datetime] | None:
    """pyreadstat knows only the plainest date formats. A week, month or quarter becomes its first day."""
    if display.startswith(("QYR", "MOYR", "WKYR")):
        return lambda seconds: datetime(1582, 10, 14) + timedelta(seconds=seconds)
    if not (match := re.match(r"%-?(?:t([cCdwmqh])|d)", display)):
        return None
    unit = (match[1] or "d").lower()
    if unit in "cd":
        return lambda n: datetime(1960, 1, 1) + (timedelta(n) if unit == "d" else timedelta(milliseconds=n))
    if unit == "w":
        return lambda n: datetime(1960 + int(n // 52), 1, 1) + timedelta(weeks=n % 52)
    months = {"m": 1, "q": 3, "h": 6}[unit]
    return lambda n: datetime(1960 + int(n * months // 12), 1 + int(n * months % 12), 1)


def _dated(cell: object, as_date: Callable[[float], datetime]) -> object:
    with suppress(OverflowError, ValueError):
        return as_date(cell) if isinstance(cell, int | float) else cell
    return cell


def _full_names(meta: pyreadstat.metadata_container) -> dict[str, str]:
    """Undo the renaming on export. Without a note, a confidence's label has the full name."""
    with suppress(ValueError, TypeError):
        return dict(
            json.loads("".join(n.strip().removeprefix(_NAMES) for n in meta.notes if n.startswith(_NAMES)))
        )
    labels = {name: label or "" for name, label in meta.column_names_to_labels.items()}
    coded = tuple(label.removesuffix(CONFIDENCE) for label in labels.values() if label.endswith(CONFIDENCE))
    ours = {name: label for name, label in labels.items() if label.startswith(coded) and _stem(label) == name}
    return ours | {_stem(name): name for name in coded if _stem(name + CONFIDENCE) in ours}


def _notes(
    name: str, cells: pd.Series, meta: pyreadstat.metadata_container, full_name: str | None
) -> ColumnNotes:
    missing = [cell_text(value) for value in meta.missing_user_values.get(name, ())]  # Stata's .a to .z
    spans: Sequence[Any] = meta.missing_ranges.get(name, ())
    for span in spans:
        if span["lo"] == span["hi"]:
            missing.append(cell_text(span["lo"]))
        else:
            numbers = {cell: as_number(cell) for cell in cells.unique()}
            missing += [
                cell for cell, n in numbers.items() if n is not None and span["lo"] <= n <= span["hi"]
            ]
    labels = {cell_text(code): label for code, label in meta.variable_value_labels.get(name, {}).items()}
    label = meta.column_names_to_labels.get(name) or ""
    return ColumnNotes("" if (full_name or "").startswith(label) else label, labels, tuple(missing))


def write(path: Path, frames: Iterable[pd.DataFrame], variables: Sequence[Variable]) -> None:
    """Hold the whole table: both formats begin with the width of each column's longest text."""
    frame, is_stata = pd.concat(frames, ignore_index=True), extension(path) == ".dta"
    if not is_stata:
        long_cells.announce(path, width := long_cells.widths(frame, long_cells.SPSS))
        frame = long_cells.spread(frame, long_cells.SPSS, width)
    known = {variable.name: variable for variable in variables}
    names = _valid_names(frame.columns, *((32, _STATA_WORDS) if is_stata else (64, _SPSS_WORDS)))
    typed = {old: _typed(old, frame[old], known.get(old)) for old in names}
    if not is_stata:
        names = _with_distinct_openings(names, [old for old, cells in typed.items() if _is_long(cells)])
    if full := {new: old for old, new in names.items() if old != new}:
        renamed = some(f'"{old}" is {new}' for new, old in full.items())
        remark(
            f"{path.name} allows fewer names, so {renamed}. newscoder reads them back by their full names."
        )
    # A note of SPSS is one line of 80 characters, and loses spaces at its end.
    text = json.dumps(full, separators=(",", ":")).replace(" ", "\\u0020") if full else ""
    notes = [_NAMES + text[start : start + 70] for start in range(0, len(text), 70)]
    columns, labels, code_labels = {}, {}, {}
    for old, name in names.items():
        variable = known.get(old)
        columns[name] = typed[old]
        labels[name] = (variable and variable.label) or (old if old != name else "")
        if variable and variable.code_labels:
            code_labels[name] = _value_labels(variable, pd.api.types.is_numeric_dtype(columns[name]))
    (_write_dta if is_stata else _write_sav)(path, pd.DataFrame(columns), labels, code_labels, notes)


def _valid_names(columns: Iterable[str], longest: int, reserved: str) -> dict[str, str]:
    names: dict[str, str] = {}
    taken = set(reserved.split())
    for column in columns:
        stem = _stem(column)
        name, number = _within(stem, longest).rstrip("_"), 1
        while name.casefold() in taken:
            number += 1
            name = f"{_within(stem, longest - len(str(number)) - 1)}_{number}"
        taken.add(name.casefold())
        names[column] = name
    return names


def _stem(column: str) -> str:
    stem = re.sub(r"\W+", "_", column).strip("_")
    return stem if stem[:1].isalpha() else f"v{stem}"


def _is_long(cells: pd.Series) -> bool:
    return cells.dtype == object and any(len(text.encode()) > 255 for text in cells)


def _with_distinct_openings(names: Mapping[str, str], long: Collection[str]) -> dict[str, str]:
    """SPSS splits a long text into several columns if another name has the same first eight bytes."""

    def opening(name: str) -> bytes:
        return name.upper().encode()[:8]

    openings, distinct = [opening(name) for name in names.values()], dict(names)
    prefixes = (f"t{number}_" for number in itertools.count(1))
    for old in long:
        while openings.count(opening(distinct[old])) > 1:
            distinct[old] = _within(next(prefixes) + names[old], 64).rstrip("_")
            openings.append(opening(distinct[old]))
    return distinct


def _within(text: str, most_bytes: int) -> str:
    return text.encode()[:most_bytes].decode(errors="ignore")


def _typed(name: str, cells: pd.Series, variable: Variable | None) -> pd.Series:
    """Make numbers of numeric codes, and dates of dates. Words stay words, and so do 1.10 and 007."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float)
    texts = pd.Series(column_texts(cells), dtype=object)
    if variable and all(cell_text(as_number(code)) == code for code in {*variable.codes, *texts} - {""}):
        return texts.map(as_number).astype(float)
    if name == "date" and texts.any():
        dates = pd.to_datetime(texts, format="%Y-%m-%d", errors="coerce")
        if (dates.notna() == (texts != "")).all():
            return dates
    return texts


def _value_labels(variable: Variable, numeric: bool) -> dict[Any, str]:
    labels = {as_number(code) if numeric else code: label for code, label in variable.code_labels.items()}
    return {code: label for code, label in labels.items() if code is not None}


def _write_dta(
    path: Path,
    frame: pd.DataFrame,
    labels: Mapping[str, str],
    code_labels: Mapping[str, Any],
    notes: Sequence[str],
) -> None:
    data = io.BytesIO()
    texts = [name for name, cells in frame.items() if cells.dtype == object and len(cells)]
    frame.to_stata(
        data,
        version=118,
        byteorder="little",
        write_index=False,
        time_stamp=datetime(2000, 1, 1),
        convert_dates=dict.fromkeys(frame.select_dtypes("datetime"), "td"),
        convert_strl=[name for name in texts if frame[name].str.len().max() > 200],
        variable_labels={name: label[:80] for name, label in labels.items()},
        value_labels={  # Stata labels whole numbers only
            name: {int(code): label for code, label in meanings.items()}
            for name, meanings in code_labels.items()
            if all(isinstance(code, float) and code.is_integer() for code in meanings)
        },
    )
    path.write_bytes(_with_notes(data.getvalue(), notes))


def _with_notes(data: bytes, notes: Sequence[str]) -> bytes:
    """pandas writes no notes. They are characteristics of `_dta`, and the file's map must move with them."""
    lines = enumerate([str(len(notes)), *notes] if notes else [])
    bodies = (struct.pack("129s129s", b"_dta", b"note%d" % n) + line.encode() + b"\0" for n, line in lines)
    added = b"".join(b"<ch>" + struct.pack("<I", len(body)) + body + b"</ch>" for body in bodies)
    start = data.index(b"<map>") + len("<map>")
    offsets = struct.unpack_from("<14Q", data, start)
    place = offsets[8] + len("<characteristics>")
    moved = struct.pack("<14Q", *(offset + len(added) if offset > place else offset for offset in offsets))
    return b"".join([data[:start], moved, data[start + len(moved) : place], added, data[place:]])


def _write_sav(
    path: Path,
    frame: pd.DataFrame,
    labels: Mapping[str, str],
    code_labels: Mapping[str, Any],
    notes: Sequence[str],
) -> None:
    formats = {}
    for name, cells in frame.items():
        if pd.api.types.is_datetime64_dtype(cells):
            formats[name] = "SDATE10"
        elif pd.api.types.is_numeric_dtype(cells):
            formats[name] = "F8.0" if (cells.dropna() % 1 == 0).all() else "F8.3"
    try:
        pyreadstat.write_sav(
            frame,
            path,
            column_labels={name: _within(label, 255) for name, label in labels.items()},
            variable_value_labels={
                name: {code: _within(label, 120) for code, label in meanings.items()}
                for name, meanings in code_labels.items()
            },
            variable_format=formats,
            row_compress=True,
            note=list(notes),
        )
    except pyreadstat.ReadstatError as error:
        if "Unable to write" not in str(error):
            raise
        raise OSError(errno.ENOSPC, "No space left on device") from error
