"""Prodigy: the ticked options are a list under `accept`, or `answer` says whether one `label` applies."""

import pandas as pd

from newscoder.core.sheet import SPANS, ColumnNotes
from newscoder.files.tables.batch import Batch
from newscoder.files.tables.choices import NO_CHOICE, choice_cell

_BOOKKEEPING = ("_", "config.", "options", "answer", "tokens", "relations", "score", "priority", "meta.score")


def is_export(frame: pd.DataFrame) -> bool:
    return "answer" in frame and any(name in frame for name in ("_input_hash", "_task_hash", "_view_id"))


def coder_column(frame: pd.DataFrame) -> str | None:
    return next((name for name in ("_annotator_id", "_session_id") if name in frame), None)


def adapt(batch: Batch) -> Batch:
    if not is_export(batch.frame):
        return batch
    frame = batch.frame.copy()
    notes = {
        name: ColumnNotes(no_variable="it is Prodigy's own")
        for name in frame
        if name.startswith(_BOOKKEEPING)
    }
    if "spans" in frame:
        notes["spans"] = SPANS
    if "coder" not in frame and (coders := coder_column(frame)):
        frame["coder"] = frame[coders]
    if "id" not in frame and "meta.id" in frame:
        frame = frame.rename(columns={"meta.id": "id"})
    if "accept" in frame:
        ticked = frame["accept"].map(choice_cell)
        takes_several = frame.get("config.choice_style", "") != "single"
        ticked = ticked.mask((ticked == "") & takes_several & (frame.get("options", "") != ""), NO_CHOICE)
        frame["accept"] = ticked.where(frame["answer"] == "accept", "").astype(object)
        notes["accept"] = ColumnNotes(multiple_choice=True)
    elif "label" in frame:
        says = frame["answer"].map({"accept": "1", "reject": "0"}).fillna("")
        for label in filter(None, frame["label"].unique()):
            frame[label] = says.where(frame["label"] == label, "").astype(object)
        notes["label"] = ColumnNotes(no_variable="each of its codes is a variable")
    return Batch(frame, {**batch.notes, **notes})
