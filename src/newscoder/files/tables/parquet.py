"""Parquet."""

import io
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.files.tables.batch import BATCH_ROWS, Batch, cell_text, column_texts
from newscoder.files.tables.stream import is_compressed, read_bytes


def read(path: Path, options: ReadOptions) -> Iterator[Batch]:
    row = 1
    try:
        with path.open("rb") as file:
            # pandas users name a file .parquet.gz when only its columns are gzipped.
            packed = is_compressed(path) and file.read(4) != b"PAR1"
            table = pq.ParquetFile(
                io.BytesIO(read_bytes(path)) if packed else file, buffer_size=2**20, pre_buffer=False
            )
            names = [name for name in table.schema_arrow.names if not name.startswith("__index_level_")]
            for part in table.iter_batches(BATCH_ROWS, columns=names, use_threads=False):
                cells = {name: list(map(cell_text, values)) for name, values in part.to_pydict().items()}
                yield Batch(pd.DataFrame(cells, index=range(row, row + len(part)), dtype=object))
                row += len(part)
    except (pa.ArrowException, OSError) as error:
        place = f" at row {row}" if row > 1 else ""
        raise NewscoderError(f"{path} is cut off, damaged or not Parquet{place}. Copy it again.") from error


def write(path: Path, frames: Iterator[pd.DataFrame]) -> None:
    first = next(frames)
    schema = pa.schema(
        (name, pa.array(cells).type if pd.api.types.is_numeric_dtype(cells) else pa.string())
        for name, cells in first.items()
    )
    with path.open("wb") as file, pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for frame in chain([first], frames):
            writer.write_table(pa.table([_array(frame[f.name], f.type) for f in schema], schema=schema))


def _array(cells: pd.Series, kind: pa.DataType) -> pa.Array:
    if kind == pa.string():
        texts = pa.array(cells if isinstance(cells.dtype, pd.StringDtype) else column_texts(cells), kind)
        return pc.if_else(pc.equal(texts, ""), None, texts)
    return pa.array(cells, kind, from_pandas=True)
