"""Qualtrics: the rows of questions and import ids below its header, and its own columns."""

import re
from dataclasses import replace

import pandas as pd

from newscoder.core.sheet import ColumnNotes
from newscoder.files.tables.batch import Batch

_SYSTEM = re.compile(
    r"StartDate|EndDate|Status|IPAddress|Progress|Duration \(in seconds\)|Finished|RecordedDate|ResponseId"
    r"|Recipient(Last|First)Name|RecipientEmail|External(Data)?Reference|Location(Latitude|Longitude)"
    r"|DistributionChannel|UserLanguage|Q_\w+"
)
_ALWAYS_NUMBERED = ("StartDate", "EndDate", "RecordedDate", "Progress", "Duration (in seconds)")


def is_export(frame: pd.DataFrame) -> bool:
    return "ResponseId" in frame or {"StartDate", "EndDate", "Finished"} <= set(frame) or bool(_ids(frame))


def _ids(frame: pd.DataFrame) -> int:
    """Count the rows down to that of the import ids. Excel's format has no such row."""
    rows = enumerate(frame.iloc[:2].to_numpy(), 1)
    return next((number for number, row in rows if any(re.match(r"""\{["']ImportId""", c) for c in row)), 0)


def adapt(first: Batch) -> Batch:
    """Take the first batch of an export."""
    frame, top = first.frame, first.frame.iloc[0]
    stamps = [top[name] for name in _ALWAYS_NUMBERED if name in frame]
    is_worded = top.get("ResponseId") == "Response ID" or any(c and not re.search(r"\d", c) for c in stamps)
    heads = _ids(frame) or int(is_worded)
    has_questions = heads > 0 and not _ids(frame.iloc[:1])
    notes = dict(first.notes)
    for name in frame.columns:
        note = notes.get(name, ColumnNotes())
        reason = "it is Qualtrics' own" if _SYSTEM.fullmatch(name) else note.no_variable
        label = note.label or (" ".join(top[name].split()) if has_questions else "")
        notes[name] = replace(note, label=label, no_variable=reason)
    return Batch(frame.iloc[heads:], notes)
