"""Know newscoder's output when it comes back as a sheet."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from newscoder.core.codes import as_number
from newscoder.core.columns import BY, CONFIDENCE, EVIDENCE, MODEL, PROBABILITY
from newscoder.core.document import COMMENT
from newscoder.core.sheet import ColumnNotes, Sheet, column_key
from newscoder.core.variable import code_key
from newscoder.files.record import read_sidecar

BY_HUMAN, BY_MODEL = "human", "model"
"""The values of `VAR_by`."""

COMMENTS = (COMMENT, "comments")
METADATA = ColumnNotes(no_variable="it is metadata of a coded archive")

_OURS = re.compile(r"original_(?:id|text|date|source)|sample_.+")
_BESIDE = re.compile(rf"(.+?)(?:{CONFIDENCE}|{EVIDENCE}|{PROBABILITY}.+)")


def with_machine_marks(sheet: Sheet, path: Path | None) -> Sheet:
    """Give each variable of a coded archive a column `VAR_by`, as merged data has, that says `model`."""
    frame, listed = sheet.frame, _coded_variables(path) if path else set()
    coded = [
        column
        for column in frame.columns
        if not by_column(frame, column) and (column_key(column) in listed or _has_confidence(frame, column))
    ]
    is_ours = listed or any(by_column(frame, column) for column in frame.columns)
    marks = pd.DataFrame({column + BY: BY_MODEL for column in coded}, index=frame.index, dtype=object)
    if coded:
        frame = pd.concat([frame.drop(columns=marks.columns, errors="ignore"), marks], axis=1)
    others = [column for column in frame.columns if is_ours and not by_column(frame, column)]
    return replace(sheet, frame=frame, notes={**sheet.notes, **dict.fromkeys(others, METADATA)})


def by_column(rows: pd.DataFrame, column: str) -> str | None:
    """Find the column that says who gave each code. A study may have its own `killed_by` beside `killed`."""
    if (found := column + BY) not in rows:
        return None
    says = set(map(code_key, rows[found].dropna().unique())) - {""}
    return found if says and says <= {BY_HUMAN, BY_MODEL} else None


def why_no_variable(rows: pd.DataFrame, column: str) -> str:
    """Know the columns that newscoder writes beside the codes."""
    if (key := column_key(column)) in COMMENTS:
        return "it holds comments"
    stem = column.removesuffix(MODEL)
    beside = _BESIDE.fullmatch(column)
    is_ours = (beside and beside[1] in rows) or (column.endswith(MODEL) and by_column(rows, stem))
    return "newscoder wrote it" if is_ours or _OURS.fullmatch(key) else ""


def _has_confidence(frame: pd.DataFrame, column: str) -> bool:
    """A model's confidence is a probability. A coder's own, such as 1 to 5, is not."""
    if (found := column + CONFIDENCE) not in frame:
        return False
    numbers = (as_number(cell) for cell in frame[found].unique() if code_key(cell) not in ("", "na"))
    return all(number is not None and 0 <= number <= 1 for number in numbers)


def _coded_variables(path: Path) -> set[str]:
    meta = read_sidecar(path) or {}
    is_coded = "training_hashes" in meta and meta.get("record", {}).get("command", "code") == "code"
    return {column_key(variable["name"]) for variable in meta.get("variables", ())} if is_coded else set()
