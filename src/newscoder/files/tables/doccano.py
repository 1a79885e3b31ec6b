"""doccano: a text's labels are a list, or in CSV joined by "#"."""

import json
import re
from contextlib import suppress

import pandas as pd

from newscoder.core.sheet import SPANS, ColumnNotes
from newscoder.files.tables.batch import Batch, cell_text
from newscoder.files.tables.installations import TASK_NUMBERS

_PART_OF_A_CODE = re.compile(r"^#|#$|\s#|#\s|^[^\d#]+#\d+$")


def adapt(batch: Batch) -> Batch:
    frame, notes = batch.frame, dict(batch.notes)
    if is_export := "Comments" in frame and "label" in frame:
        notes["Comments"] = ColumnNotes(no_variable="it holds free text")
        notes["id"] = TASK_NUMBERS
    for name in {"label", "labels", "cats", "entities", "relations"}.intersection(frame.columns):
        cells = frame[name]
        if cells.str.match(r"\[[\[{]").any():  # [start, end, tag] is no class
            notes[name] = SPANS
        elif cells.str.startswith("[").any() or (name == "label" and _joins_labels(frame, is_export)):
            frame, notes[name] = frame.assign(**{name: cells.map(_cell)}), ColumnNotes(multiple_choice=True)
    return Batch(frame, notes)


def _joins_labels(frame: pd.DataFrame, is_export: bool) -> bool:
    """Without doccano's column of comments, "C#", "#metoo" and "Frame #1" show that "#" is part of a code."""
    joined = [cell for cell in frame["label"].unique() if "#" in cell]
    return bool(joined) and (is_export or not any(map(_PART_OF_A_CODE.search, joined)))


def _cell(text: str) -> str:
    labels = text.split("#")
    with suppress(ValueError):
        if text.startswith("["):
            labels = json.loads(text)
    return cell_text(labels[0] if len(labels) == 1 else labels)
