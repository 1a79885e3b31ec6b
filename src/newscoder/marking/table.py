"""Marks as the rows of a table."""

from collections.abc import Iterable, Sequence

import pandas as pd
import pyarrow as pa

from newscoder.core.variable import Variable
from newscoder.marking.marks import NO_PASSAGE, Mark
from newscoder.values.places import place

_TEXT, _OFFSET, _FIGURE = pa.large_string(), pa.int64(), pa.float64()
_COLUMNS = {
    **dict.fromkeys(("id", "event", "variable"), _TEXT),
    **dict.fromkeys(("start", "end"), _OFFSET),
    **dict.fromkeys(("text", "value"), _TEXT),
    "confidence": _FIGURE,
}
_OF_PLACES = dict.fromkeys(("name", "region", "country"), _TEXT) | dict.fromkeys(
    ("latitude", "longitude"), _FIGURE
)


def marks_table(
    ids: Sequence[str], found: Sequence[Sequence[Mark] | None], variables: Sequence[Variable]
) -> pa.Table:
    """A text without marks has a row with its id alone. One that could not be read, as None, has no row."""
    places = {variable.name for variable in variables if variable.kind == "place"}
    rows: list[dict[str, object]] = []
    for name, marks in zip(ids, found, strict=True):
        if marks is not None:
            rows += [{"id": name, **_row(mark, mark.variable in places)} for mark in marks] or [{"id": name}]
    return pa.Table.from_pylist(rows, pa.schema((_COLUMNS | _OF_PLACES if places else _COLUMNS).items()))


def marks_frame(table: pa.Table) -> pd.DataFrame:
    """Keep the offsets whole numbers beside blanks."""
    frame: pd.DataFrame = table.to_pandas(use_threads=False, types_mapper={_OFFSET: pd.Int64Dtype()}.get)
    return frame.fillna({field.name: "" for field in table.schema if field.type == _TEXT})


def marks_by_id(frame: pd.DataFrame) -> dict[str, list[Mark]]:
    """Read settled marks."""
    frame = frame.assign(
        **{name: frame[name].astype("Int64").fillna(NO_PASSAGE) for name in ("start", "end")}
    )
    rows: Iterable[tuple] = zip(*(frame[name].tolist() for name in ("id", *Mark._fields[:-1])), strict=True)
    by_id: dict[str, list[Mark]] = {}
    for name, *cells in rows:
        by_id.setdefault(name, []).append(Mark(*cells))
    return by_id


def _row(mark: Mark, is_place: bool) -> dict[str, object]:
    row = mark._asdict() | {"confidence": None if pd.isna(mark.confidence) else round(mark.confidence, 3)}
    if mark.start == NO_PASSAGE:
        row |= {"start": None, "end": None}
    if is_place and (known := place(mark.value)):
        row |= {name: getattr(known, name) for name in _OF_PLACES}
    return row
