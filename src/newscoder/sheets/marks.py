"""A table of marks, with a row for each passage or value."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from newscoder.core.codes import as_number
from newscoder.core.coding import DECISION
from newscoder.core.document import Document, id_key
from newscoder.core.errors import NewscoderError, some, suggest
from newscoder.core.numbers import NO_NUMBER
from newscoder.core.sheet import Sheet, column_key, find_column
from newscoder.core.variable import Kind, Variable, code_key
from newscoder.files.record import read_record
from newscoder.sheets.passages import true_span
from newscoder.sheets.pool import GivenAs, Pool, PooledSource, coders_of, sheet_part
from newscoder.sheets.values import ValueColumn
from newscoder.study.pairing import CoderMark
from newscoder.study.records import NO_PASSAGE

_COLUMNS = ("event", "variable", "start", "end", "text", "value", "latitude", "longitude")
_MOST_CODES = 50
_FEW_IDS, _SHARE_OF_IDS = 3, 0.05
"""A table with more ids that have no text was made for more texts than are at hand."""


def is_table_of_marks(sheet: Sheet) -> bool:
    keys = set(map(column_key, sheet.frame.columns))
    return {"id", "variable", "start", "end"} <= keys and DECISION not in keys


def marks_part(sheet: Sheet, given_as: GivenAs) -> PooledSource:
    """Each coder who has a row for an id has read that item."""
    frame = sheet.frame
    headers = {name: find_column(name, frame.columns) for name in ("id", *_COLUMNS)}
    if lacking := [name for name in ("id", "variable") if not headers[name]]:
        raise NewscoderError(
            f'{sheet.name} is no table of marks, as it has no column "{lacking[0]}". '
            + suggest(lacking[0], frame.columns),
            "Give a sheet that has a column for each variable with --codes.",
        )
    marks = pd.DataFrame(
        {name: frame[headers[name]] if headers[name] else "" for name in _COLUMNS}, dtype=object
    )
    for name in ("event", "variable", "start", "end"):
        marks[name] = marks[name].map({cell: _tidy(cell, name) for cell in marks[name].unique()})
    if len(nameless := marks.index[_is_mark(marks) & (marks["variable"] == "")]):
        raise NewscoderError(f"{sheet.name}, row {nameless[0]}: the mark names no variable. Fill that in.")

    if (read_record(Path(sheet.name)) or {}).get("command") == "code":
        frame = frame.assign(coder="model")
    coders = coders_of(replace(sheet, frame=frame))
    pairs = [(id_key(name), code_key(coder)) for name, coder in zip(frame["id"], coders, strict=True)]
    reading = pd.factorize(pd.Series(pairs, dtype=object))[0]
    first = np.unique(reading, return_index=True)[1]
    kept = [name for name in frame if name in ("id", "coder") or name.startswith("sample_")]
    part = sheet_part(Sheet(sheet.name, frame[kept].iloc[first]), given_as)
    marks = marks.assign(reading=reading, table=sheet.name, row=marks.index).reset_index(drop=True)
    spelling = {column_key(name): name for name in reversed(marks["variable"].unique())}
    marks["variable"] = marks["variable"].map(lambda name: spelling[column_key(name)])
    # Rows are dropped later, and what the table was read for must not go with them.
    marks["asked"] = [frozenset(spelling) - {""}] * len(marks)
    return replace(part, has_cells=False, marks=marks)


def _is_mark(rows: pd.DataFrame) -> pd.Series:
    """Any other row says only that its item was read."""
    return (rows[["start", "text", "value"]] != "").any(axis=1)


def _tidy(cell: str, column: str) -> str:
    if cell.strip() == "NA" or (column != "variable" and cell.strip().casefold() in NO_NUMBER):
        return ""
    if column in ("start", "end") and (number := as_number(cell)) is not None and number.is_integer():
        return str(int(number))  # R writes 1e+05
    return " ".join(cell.split()) if column == "variable" else code_key(cell)


def check_ids(pool: Pool, is_found: np.ndarray, where: str) -> None:
    """`is_found` marks the readings whose id is among the texts. One that two sources have is no typo."""
    if is_found[pool.marks["reading"]].all():
        return
    is_repeated = np.bincount(pool.item_of_row)[pool.item_of_row] > 1
    for table, marks in pool.marks.groupby("table", sort=False):
        readings = marks["reading"].to_numpy()
        marks = marks.assign(id=pool.rows["id"].to_numpy()[readings]).set_index("row")
        refuse_mistyped_ids(str(table), marks, is_found[readings], where, is_repeated[readings])


def refuse_mistyped_ids(
    table: str, marks: pd.DataFrame, is_found: np.ndarray, where: str, is_sure: np.ndarray | bool = False
) -> None:
    """With a mistyped id, the item that was meant would count as read, and as having no such mark."""
    ids = marks["id"]
    is_typo = _is_mark(marks).to_numpy() & ~(is_found | is_sure)
    if ids[~is_found].nunique() > max(_FEW_IDS, _SHARE_OF_IDS * ids.nunique()):
        is_amid_an_item = (ids.shift(1) == ids.shift(-1)).to_numpy(bool) & np.roll(is_found, 1)
        is_typo &= is_amid_an_item
    if len(typos := ids[is_typo].drop_duplicates()):
        others = f" The same holds for {some(typos.iloc[1:])}." if len(typos) > 1 else ""
        raise NewscoderError(
            f'{table}, row {typos.index[0]}: the id "{typos.iloc[0]}" is not in {where}.{others} If it is '
            "mistyped, its article would count as having no such mark. Correct the id, or delete its rows."
        )


def marks_for(pool: Pool, name: str) -> pd.DataFrame:
    names = [each for each in pool.marked_names if column_key(each) == column_key(name)]
    return pool.marks[pool.marks["variable"].isin(names)]


def readings_for(pool: Pool, name: str) -> np.ndarray:
    """Give the readings of the tables that have a variable, and of those that have nothing but ids."""
    if not len(pool.marks):
        return np.array([], dtype=int)
    is_asked = [column_key(name) in asked or not asked for asked in pool.marks["asked"]]
    return np.unique(pool.marks["reading"][is_asked])


def guessed_variable(pool: Pool, name: str) -> Variable:
    """Tell from its marks what kind of variable it is, where no codebook does."""
    rows = marks_for(pool, name)
    values = {cell.strip() for cell in rows["value"].unique()} - {"", "NA"}
    kind: Kind = "category"
    if not values:
        kind = "passage"
    elif (rows["latitude"] != "").any():
        kind = "place"
    elif all(re.fullmatch(r"\d{4}-\d\d-\d\d", value) for value in values):
        kind = "date"
    elif all(re.fullmatch(r"[\d.,' -]+", value) for value in values) and len(values) > 10:
        kind = "number"
    elif len(values) > _MOST_CODES:
        kind = "text"
    distinct = rows.drop_duplicates(["reading", "event", "value"])
    several = kind != "passage" and bool(distinct.duplicated(["reading", "event"]).any())
    return Variable(
        name, (), kind=kind, per="event" if (rows["event"] != "").any() else "item", multiple=several
    )


def read_marks(
    pool: Pool, variable: Variable, documents: Mapping[str, Document]
) -> Iterator[tuple[int, str, CoderMark, str]]:
    """Give each mark with its reading, its event and its place. The value of a category is still as typed."""
    rows = marks_for(pool, variable.name)
    for table, part in rows.groupby("table", sort=False) if len(rows) else ():
        column = ValueColumn(variable, str(table), part["value"].set_axis(part["row"]), pool.options)
        taken: dict[int, list[tuple[int, int]]] = {}
        for row in part.to_dict("records"):
            place, document = f"{table}, row {row['row']}", documents.get(pool.keys[row["reading"]])
            mark = _passage(row, place, document)
            if mark.start == NO_PASSAGE and mark.text:
                mark = column.pasted(mark.text, row["row"], document, taken.setdefault(row["reading"], []))
                taken[row["reading"]].append((mark.start, mark.end))
            coordinates = [as_number(row[name]) for name in ("latitude", "longitude")]
            north, east = (math.nan if number is None else number for number in coordinates)
            mark = mark._replace(value=row["value"], latitude=north, longitude=east)
            if variable.kind != "category":
                mark = column.completed(mark, row["row"], document)
            if (mark.value or mark.text or mark.start != NO_PASSAGE) and (variable.per == "event") != bool(
                row["event"]
            ):
                raise _wrong_unit(variable, place)
            yield row["reading"], row["event"], mark, place


def _passage(row: Mapping[str, str], place: str, document: Document | None) -> CoderMark:
    words = "" if row["text"].strip() == "" or (row["text"] == "NA" and not row["start"]) else row["text"]
    if not (row["start"] or row["end"]):
        return CoderMark(text=words.strip())
    if not all(row[name].isdecimal() and len(row[name]) < 10 for name in ("start", "end")) or int(
        row["start"]
    ) >= int(row["end"]):
        raise NewscoderError(
            f'{place}: the mark runs from "{row["start"]}" to "{row["end"]}". Give two whole numbers from 0, '
            "the smaller first, or leave both blank."
        )
    start, end = int(row["start"]), int(row["end"])
    if not document:
        return CoderMark("", start, end, words)
    if span := true_span(start, end, words, document):
        return CoderMark("", *span, document.text[slice(*span)])
    if end > len(document.text):
        cause = (
            f'the mark ends at {end:,}, outside the text of "{document.id}", which has '
            f"{len(document.text):,} characters"
        )
    else:
        cause = (
            f'from {start:,} to {end:,}, the text of "{document.id}" has "{document.text[start:end][:60]}" '
            f'and not "{words[:60]}"'
        )
    raise NewscoderError(
        f"{place}: {cause}. Offsets count from 0, and end is the first character after the passage. Correct "
        "them, or leave both blank to have the words looked up."
    )


def _wrong_unit(variable: Variable, place: str) -> NewscoderError:
    if variable.per == "event":
        return NewscoderError(
            f'{place}: "{variable.name}" is asked for each event. Give the number of its event.'
        )
    return NewscoderError(
        f'{place}: "{variable.name}" is asked once for the item, and this row has an event. Leave that cell '
        'blank, or write per = "event" in the codebook.'
    )
