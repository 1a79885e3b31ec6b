"""Read a table of any format. A new format is a file with a `read` function, and a line in `_READERS`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

import pandas as pd

from newscoder.core.api import note_input
from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions, StudyOptions
from newscoder.core.sheet import ColumnNotes, Sheet
from newscoder.files.tables import (
    argilla,
    choices,
    clef,
    columns,
    doccano,
    installations,
    label_studio,
    long_cells,
    maxqda,
    prodigy,
    qualtrics,
    redcap,
    sosci,
)
from newscoder.files.tables.batch import BATCH_ROWS, Batch, text_frame
from newscoder.files.tables.date_column import DateColumn
from newscoder.files.tables.header import is_filled
from newscoder.files.tables.stream import extension

TableSource: TypeAlias = str | Path | pd.DataFrame

_READERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), "delimited"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json_records"),
    **dict.fromkeys((".sav", ".zsav", ".dta"), "spss_stata"),
    ".parquet": "parquet",
    ".qdpx": "refi_sheet",
}


def is_table(path: Path) -> bool:
    return extension(Path(path)) in _READERS


def read_table(source: TableSource, options: ReadOptions) -> Iterator[pd.DataFrame]:
    """Stream a table as text, indexed by row number. A later batch may bring a new column."""
    return (batch.frame for batch in _dated(source, options))


def read_sheet(source: TableSource, options: ReadOptions) -> Sheet:
    frames, notes = [], dict[str, ColumnNotes]()
    for batch in _dated(source, options):
        frames.append(batch.frame)
        notes |= batch.notes
    if not frames:
        raise NewscoderError(f"{_name(source)} is empty. It needs a header and at least one row below it.")
    sheet = Sheet(_name(source), pd.concat(frames).fillna(""), notes)
    coder_column = options.coder_column if isinstance(options, StudyOptions) else None
    return choices.with_choices_spread(maxqda.as_items(sheet, options.id_column, coder_column))


def reconciled(sheets: Sequence[Sheet]) -> list[Sheet]:
    """Make the exports of one study speak alike of their items, coders and codes."""
    sheets = installations.with_distinct_coders(installations.with_common_ids(sheets))
    return choices.with_all_codes(sheets)


def _name(source: TableSource) -> str:
    return "The DataFrame" if isinstance(source, pd.DataFrame) else str(Path(source).expanduser())


def _dated(source: TableSource, options: ReadOptions) -> Iterator[Batch]:
    def read_dates() -> Iterator[pd.Series]:
        with suppress(NewscoderError):  # a broken row is reported when the reading proper comes to it
            yield from (batch.frame["date"] for batch in _named(source, options) if "date" in batch.frame)

    dates = DateColumn(_name(source), options.date_order, read_dates)
    for batch in _named(source, options):
        if "date" in batch.frame:
            batch.frame["date"] = dates.to_iso(batch.frame["date"])
        yield batch
    dates.report()


def _named(source: TableSource, options: ReadOptions) -> Iterator[Batch]:
    name, headlines = _name(source), None
    for position, batch in enumerate(_raw(source, options)):
        batch = columns.with_distinct_names(name, batch)
        batch = Batch(long_cells.joined(batch.frame), batch.notes)
        if position == 0 and len(batch.frame) and sosci.is_export(batch.frame):
            batch = sosci.adapt(batch, None if isinstance(source, pd.DataFrame) else Path(source))
        elif position == 0 and len(batch.frame) and qualtrics.is_export(batch.frame):
            batch = qualtrics.adapt(batch)
        for tool in (clef, argilla, prodigy, doccano, label_studio):
            batch = tool.adapt(batch)
        if position == 0:
            columns.check_stand_ins(name, batch.frame.columns, options)
        frame = batch.frame.loc[[is_filled(row) for row in batch.frame.to_numpy()]]
        if len(frame):
            batch = redcap.adapt(Batch(columns.with_roles(name, frame, options), batch.notes))
            frame = batch.frame
            headlines = headlines if position else columns.headline_column(frame)
            if headlines in frame and "title" not in frame:
                frame["title"] = frame[headlines]
            for outlet in filter(None, (columns.tool_column(x, frame.columns) for x in columns.OUTLETS)):
                frame["source"] = frame.get("source", frame[outlet])
            yield Batch(columns.tidied(frame), batch.notes)


def _raw(source: TableSource, options: ReadOptions) -> Iterator[Batch]:
    if isinstance(source, pd.DataFrame):
        keys = [name for name in source.index.names if name is not None and name not in source.columns]
        frame = source.reset_index(keys) if keys else source
        for start in range(0, len(frame), BATCH_ROWS):
            yield Batch(text_frame(frame.iloc[start : start + BATCH_ROWS], start + 1))
        return
    path = Path(source).expanduser()
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "does not exist"
        raise NewscoderError(f"{path} {cause}. Give the path of a table, such as a CSV or Excel file.")
    # Excel saves tab-separated sheets as .txt.
    reader = _READERS.get(extension(path), "delimited" if extension(path) == ".txt" else None)
    if not reader:
        raise NewscoderError(
            f"{path} is no table of a known format. Save it as one of {', '.join(_READERS)}."
        )
    note_input(path)
    try:
        for batch in import_module(f"{__package__}.{reader}").read(path, options):
            lacking = {name: value for name, value in _partitions(path).items() if name not in batch.frame}
            yield Batch(batch.frame.assign(**lacking).astype(object), batch.notes) if lacking else batch
    except OSError as error:
        raise NewscoderError(
            f"Cannot read {path}: {error.strerror or error}. Close it if it is open in another program."
        ) from error


def _partitions(path: Path) -> dict[str, str]:
    """Spark and Arrow keep a column's values in the names of folders, as in `year=2021/part-0.parquet`."""
    if not (path.name.startswith("part-") or extension(path) == ".parquet"):
        return {}
    folders = takewhile(lambda folder: "=" in folder[1:], reversed(path.parent.parts))
    pairs = (map(unquote, folder.split("=", 1)) for folder in reversed(list(folders)))
    return {name: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs}
