"""What every reader yields: some rows, with each cell as text."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import TypeVar

import numpy as np
import pandas as pd

from newscoder.core.errors import NewscoderError
from newscoder.core.sheet import ColumnNotes

T = TypeVar("T")
BATCH_ROWS = 1000


@dataclass(frozen=True)
class Batch:
    frame: pd.DataFrame
    notes: Mapping[str, ColumnNotes] = field(default_factory=dict)


def in_chunks(rows: Iterable[T]) -> Iterator[list[T]]:
    """Gather rows. Those before a broken one are given out first, so that a long job keeps their work."""
    chunk: list[T] = []
    try:
        for row in rows:
            chunk.append(row)
            if len(chunk) == BATCH_ROWS:
                yield chunk
                chunk = []
    except NewscoderError:
        if chunk:
            yield chunk
        raise
    if chunk:
        yield chunk


def cell_text(value: object) -> str:
    """Spell a typed value as a person would have typed it: 12.0 is 12, and nothing is a blank."""
    if isinstance(value, str):
        # Half an emoji, as in a shortened post, can be neither written nor tokenised.
        return str(value) if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, float | np.floating):
        return "" if value != value else _number_text(value)
    if isinstance(value, list | tuple | dict | np.ndarray):
        plain = value.tolist() if isinstance(value, np.ndarray) else value
        return cell_text(json.dumps(plain, ensure_ascii=False, default=str)) if len(plain) else ""
    if pd.isna(value):
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _number_text(number: float | np.floating) -> str:
    return str(int(number) if number.is_integer() else number)


def column_texts(cells: pd.Series, finish: Callable[[str], str] = str) -> list[str]:
    """Spell a whole column, each distinct value once: codes and rounded probabilities recur."""
    if cells.dtype == object or not isinstance(cells.dtype, np.dtype | pd.StringDtype):
        return [finish(cell_text(value)) for value in cells.tolist()]  # it may hold lists, or both 1 and True
    positions, distinct = pd.factorize(cells)
    if cells.dtype.kind == "f":  # most cells of a coded archive, and no format has to escape one
        texts = list(map(_number_text, distinct.tolist()))
    else:
        texts = [finish(cell_text(value)) for value in distinct.tolist()]
    return np.array([*texts, ""], dtype=object)[positions].tolist()


def text_frame(frame: pd.DataFrame, first_row: int = 1) -> pd.DataFrame:
    columns = [column_texts(cells) for _, cells in frame.items()]
    rows = range(first_row, first_row + len(frame))
    texts = pd.DataFrame(dict(enumerate(columns)), index=rows, dtype=object)
    return texts.set_axis([cell_text(name) for name in frame.columns], axis=1)
