"""Lists of codes become a column of 0 and 1 for each code."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from newscoder.core.codes import sorted_codes
from newscoder.core.sheet import ColumnNotes, Sheet, find_column
from newscoder.core.variable import code_key
from newscoder.files.tables.batch import cell_text

NO_CHOICE = "[]"
"""The coder answered, and ticked nothing."""
GIVEN = ColumnNotes(code_labels={"0": "not given", "1": "given"})
"""Of a code in a program for qualitative analysis. A coder's file lacks the codes that they never gave."""


def choice_cell(cell: str) -> str:
    """Spell a list of one code as that code."""
    return codes[0] if len(codes := _choices(cell)) == 1 else cell


def _choices(cell: str) -> list[str]:
    with suppress(ValueError):
        if cell.startswith("["):
            return [cell_text(code) for code in json.loads(cell)]
    return [cell] if cell else []


def with_choices_spread(sheet: Sheet) -> Sheet:
    """Spread each column in which some row has several codes, or none."""
    for column in [
        name for name, note in sheet.notes.items() if note.multiple_choice and name in sheet.frame
    ]:
        lists = [_choices(cell) for cell in sheet.frame[column].dropna().unique() if cell]
        if any(len(codes) != 1 for codes in lists):
            spelling = {code_key(code): code for codes in lists for code in codes}
            sheet = _spread(sheet, column, sorted_codes(spelling.values()))
    return sheet


def _spread(sheet: Sheet, column: str, codes: Sequence[str]) -> Sheet:
    frame, boxes = sheet.frame, {}
    ticked = [set(map(code_key, _choices(cell))) if cell else None for cell in frame[column].fillna("")]
    for code in codes:
        name = find_column(f"{column}_{code}", frame.columns) or f"{column}_{code}"
        earlier = frame[name] if name in frame else [""] * len(frame)
        pairs = zip(ticked, earlier, strict=True)
        boxes[name] = [cell if keys is None else str(int(code_key(code) in keys)) for keys, cell in pairs]
    spread = pd.DataFrame(boxes, index=frame.index, dtype=object)
    frame = pd.concat([frame.drop(columns=list(boxes), errors="ignore"), spread], axis=1)
    reason = f"each of its codes is a variable, {column}_CODE"
    note = replace(sheet.notes.get(column, ColumnNotes()), no_variable=reason)
    return replace(sheet, frame=frame, notes={**sheet.notes, column: note})


def with_all_codes(sheets: Sequence[Sheet]) -> list[Sheet]:
    """Add the codes that only other coders gave, as not given."""
    codes = dict.fromkeys(name for sheet in sheets for name, note in sheet.notes.items() if note == GIVEN)
    completed = []
    for sheet in sheets:
        if given := [name for name, note in sheet.notes.items() if note == GIVEN]:
            lacking = [name for name in codes if not find_column(name, sheet.frame.columns)]
            cells = sheet.frame[given[0]].replace("1", "0")
            frame = sheet.frame.assign(**dict.fromkeys(lacking, cells))
            sheet = replace(sheet, frame=frame, notes={**sheet.notes, **dict.fromkeys(lacking, GIVEN)})
        completed.append(sheet)
    return completed
