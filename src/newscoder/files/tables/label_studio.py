"""Label Studio: the full JSON export, and the flat ones (JSON-MIN, CSV and TSV)."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from newscoder.core.sheet import SPANS, ColumnNotes
from newscoder.files.tables.batch import Batch, cell_text
from newscoder.files.tables.columns import tool_column
from newscoder.files.tables.installations import TASK_NUMBERS

_BOOKKEEPING = ("annotation_id", "created_at", "updated_at", "lead_time")
_NO_CODES = ColumnNotes(no_variable="it is Label Studio's own")


def is_task(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and isinstance(record.get("annotations"), list)


def is_choice(value: Mapping[str, Any]) -> bool:
    return list(value) == ["choices"]


def rows(task: Mapping[str, Any], notes: dict[str, ColumnNotes]) -> Iterator[dict[str, Any]]:
    """Give a row for each annotator of a task, and note what its questions are."""
    item = dict(task["data"])
    if not any(key.casefold() == "id" for key in item):
        item, notes["id"] = {"id": task.get("id"), **item}, TASK_NUMBERS
    annotations = [entry for entry in task["annotations"] if not entry.get("was_cancelled")]
    for annotation in annotations:
        row = item | {"coder": _annotator(annotation.get("completed_by"))}
        stamp = {"annotation_id": annotation.get("id")} | {
            key: annotation.get(key) for key in _BOOKKEEPING[1:]
        }
        for key in (key for key in stamp if key not in item):
            row[key], notes[key] = stamp[key], _NO_CODES
        for result in annotation.get("result") or ():
            if not (name := result.get("from_name")):  # a relation between two passages
                continue
            value = result.get("value") or {}
            name = f"{name}_answer" if name.casefold() in ("id", "text") else name
            if "start" in value:
                if not isinstance(row.get(name, []), list):  # a field of the task has that name too
                    name = f"{name}_answer"
                labels = value.get("labels") or value.get("choices") or ()
                row.setdefault(name, []).append({**value, "labels": labels})
                notes.setdefault(name, SPANS)
            elif "choices" in value or "taxonomy" in value:
                row[name] = _cell(value)
                notes[name] = ColumnNotes(multiple_choice=True)
            elif "text" in value:
                row[name] = " ".join(value["text"])
                notes[name] = ColumnNotes(no_variable="it holds free text")
            else:
                row[name] = value.get(result.get("type"))
        yield row
    if not annotations:
        yield item


def _annotator(user: Any) -> Any:
    return user.get("email") or user.get("id") if isinstance(user, dict) else user


def _cell(value: Mapping[str, Any]) -> str:
    paths = [" > ".join(path) for path in value.get("taxonomy", ())]
    choices = [*value.get("choices", ()), *paths]
    return cell_text(choices[0] if len(choices) == 1 else choices)


def adapt(batch: Batch) -> Batch:
    """Read a flat export: `annotator` is the coder, and some answers are JSON inside a cell."""
    found = {tool_column(name, batch.frame.columns): name for name in ("annotator", *_BOOKKEEPING)}
    if not {"annotator", "annotation_id"} <= set(found.values()):
        return batch
    batch = Batch(batch.frame.rename(columns=found), batch.notes)
    frame = (
        batch.frame.copy() if "coder" in batch.frame else batch.frame.rename(columns={"annotator": "coder"})
    )
    notes: dict[str, ColumnNotes] = dict.fromkeys(_BOOKKEEPING, _NO_CODES) | {"id": TASK_NUMBERS}
    for name, cells in batch.frame.items():
        if cells.str.match(r'\[\{.*"start":').any():
            notes[name] = SPANS
        elif cells.str.match(r'\{"choices":|\[\{"taxonomy":').any():
            frame[name], notes[name] = cells.map(_flat_answer), ColumnNotes(multiple_choice=True)
    return Batch(frame, {**batch.notes, **notes})


def _flat_answer(cell: str) -> str:
    with suppress(ValueError):
        if cell.startswith(("{", "[{")):
            value = json.loads(cell)
            return _cell(value[0] if isinstance(value, list) else value)
    return cell
