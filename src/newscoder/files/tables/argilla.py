"""Argilla: a record holds a list of responses to each question, nested or in columns side by side."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from newscoder.core.sheet import SPANS, ColumnNotes
from newscoder.files.tables.batch import Batch, cell_text

_BOOKKEEPING = re.compile(
    r"status|_server_id|inserted_at|updated_at|(?:suggestions|vectors)\..*|.*\.suggestion.*"
)
_PREFIX = re.compile(r"^(?:fields|metadata)\.")


def questions(frame: pd.DataFrame) -> dict[str, str]:
    """Give each question's column."""
    nested = {name.removeprefix("responses."): name for name in frame if name.startswith("responses.")}
    found = {
        question: name for question, name in nested.items() if frame[name].str.contains('"user_id"').any()
    }
    flat = (name for name in frame if name.endswith(".responses") and f"{name}.users" in frame)
    return found | {name.removesuffix(".responses"): name for name in flat}


def responses(row: Mapping[str, str], column: str) -> Iterator[tuple[str, Any]]:
    """Give each coder's answer. A draft or a discarded record is none."""
    values = _list(row[column])
    if column.startswith("responses."):
        answers = [(one.get("user_id"), one.get("value"), one.get("status")) for one in values]
    else:
        states = _list(row.get(f"{column}.status", "")) or [None] * len(values)
        answers = list(zip(_list(row[f"{column}.users"]), values, states, strict=False))
    return ((str(user), value) for user, value, status in answers if status not in ("draft", "discarded"))


def _list(cell: str) -> list[Any]:
    try:
        return list(json.loads(cell)) if cell.startswith("[") else []
    except ValueError:
        return []


def plain_names(frame: pd.DataFrame) -> pd.DataFrame:
    """Take "fields." and "metadata." off the names."""
    names = {name: plain for name in frame if (plain := _PREFIX.sub("", name)) not in frame}
    return frame.rename(columns={name: plain for plain, name in {v: k for k, v in names.items()}.items()})


def adapt(batch: Batch) -> Batch:
    """Give a row for each coder of a record."""
    if not (asked := questions(batch.frame)):
        return batch
    frame = plain_names(batch.frame)
    common = [name for name in frame if not name.startswith((*asked.values(), "responses."))]
    notes = {name: ColumnNotes(is_copied=True) for name in common}
    notes |= {
        name: ColumnNotes(no_variable="it is Argilla's own")
        for name in filter(_BOOKKEEPING.fullmatch, common)
    }
    numbers, rows = [], []
    for number, record in zip(frame.index, frame.to_dict("records"), strict=True):
        answers: dict[str, dict[str, str]] = {}
        for question, column in asked.items():
            for coder, value in responses(record, column):
                answers.setdefault(coder, {})[question] = cell_text(value) if value != [] else "[]"
                if isinstance(value, list) and value:
                    notes[question] = (
                        SPANS if isinstance(value[0], dict) else ColumnNotes(multiple_choice=True)
                    )
        for coder, given in answers.items() or [("", {})]:
            numbers.append(number)
            rows.append({name: record[name] for name in common} | {"coder": coder} | given)
    return Batch(pd.DataFrame(rows, index=numbers, dtype=object).fillna(""), {**batch.notes, **notes})
