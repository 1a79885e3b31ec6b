"""Write a table in the format that its extension names."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from newscoder.core.errors import NewscoderError, some
from newscoder.core.variable import Variable
from newscoder.files.tables import delimited, json_records, workbook
from newscoder.files.tables.stream import extension, is_gzipped

_PLAIN = (".csv", ".tsv", ".jsonl")
_BINARY = (".xlsx", ".parquet", ".sav", ".dta")


def check_table_path(path: Path, rows: int | None = None) -> None:
    """Refuse now, before long work, a table that could not be written."""
    if (extension(path) not in _PLAIN) if is_gzipped(path) else (path.suffix.lower() not in _PLAIN + _BINARY):
        raise NewscoderError(
            f"Cannot tell the format of {path.name}. End its name with one of {', '.join(_PLAIN + _BINARY)}. "
            "The first three may be followed by .gz."
        )
    if rows and extension(path) == ".xlsx":
        workbook.check_rows(path, rows)


def write_table(
    path: Path,
    batches: Iterable[pd.DataFrame],
    *,
    variables: Sequence[Variable] = (),
) -> None:
    """Write straight to `path`. The first batch sets the columns and their types."""
    check_table_path(path)
    frames = _aligned(path, batches)
    match extension(path):
        case ".csv" | ".tsv":
            delimited.write(path, frames)
        case ".jsonl":
            json_records.write(path, frames)
        case ".xlsx":
            workbook.write(path, frames, variables)
        case ".parquet":
            from newscoder.files.tables import parquet

            parquet.write(path, frames)
        case _:
            from newscoder.files.tables import spss_stata

            spss_stata.write(path, frames, variables)


def _aligned(path: Path, batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Give at least one frame, and all with the same columns."""
    batches = iter(batches)
    first = next(batches, pd.DataFrame({"id": pd.Series(dtype=object)}))
    yield first
    for frame in batches:
        if late := [column for column in frame.columns if column not in first]:
            raise NewscoderError(
                f"Cannot write {path.name}: only later rows have the columns {some(late)}. "
                "Give all sources the same columns."
            )
        yield frame.reindex(columns=first.columns)
