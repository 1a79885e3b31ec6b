"""SoSci Survey: its row of descriptions, its own columns, and the files that hold its labels."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from newscoder.core.api import note_input
from newscoder.core.codes import as_number
from newscoder.core.options import ReadOptions
from newscoder.core.sheet import ColumnNotes
from newscoder.files.tables import delimited
from newscoder.files.tables.batch import Batch

_SYSTEM = re.compile(
    r"CASE|SERIAL|REF|QUESTNNR|MODE|LANGUAGE|STARTED|TIME\d{3}|TIME_(SUM|RSI)|MAILSENT|LASTDATA|STATUS"
    r"|FINISHED|Q_VIEWER|LASTPAGE|MAXPAGE|MISSING|MISSREL|DEG_(MISS|TIME)|DEGRADE",
    re.IGNORECASE,
)


def is_export(frame: pd.DataFrame) -> bool:
    names = {name.upper() for name in frame.columns}
    return "CASE" in names and bool(names & {"QUESTNNR", "SERIAL", "LASTDATA"})


def adapt(first: Batch, path: Path | None) -> Batch:
    """Take the first batch of an export, which may open with the descriptions."""
    frame = first.frame
    labels = {row["VAR"]: row.get("LABEL", "") for row in _companion(path, "variables")}
    case = next(name for name in frame.columns if name.upper() == "CASE")
    if as_number(frame[case].iloc[0]) is None:
        labels, frame = labels | frame.iloc[0].to_dict(), frame.iloc[1:]
    code_labels: dict[str, dict[str, str]] = defaultdict(dict)
    for row in _companion(path, "values"):
        code_labels[row["VAR"]][row.get("RESPONSE", "")] = row.get("MEANING", "")
    notes = {}
    for name in frame.columns:
        note = first.notes.get(name, ColumnNotes())
        label = note.label or labels.get(name, "")
        reason = "it is SoSci Survey's own" if _SYSTEM.fullmatch(name) else ""
        if _is_counter(frame, name, label):
            reason = "it counts the ticked boxes of a question"
        notes[name] = ColumnNotes(label, note.code_labels or code_labels[name], note.missing, reason)
    return Batch(frame, notes)


def _is_counter(frame: pd.DataFrame, name: str, label: str) -> bool:
    """A question of tick boxes, say MF02, has a column for each (MF02_01...; 2 is ticked) and their count."""
    if re.search("number of selected options|Anzahl ausgewählter Optionen", label):
        return True
    boxes = list(
        filter(re.compile(rf"{re.escape(name)}_\d+", re.IGNORECASE).fullmatch, frame.columns.tolist())
    )
    if len(boxes) < 2:
        return False
    counts = pd.to_numeric(frame[name], errors="coerce")
    answered = counts >= 0
    return bool(answered.any() and (counts == (frame[boxes] == "2").sum(axis=1))[answered].all())


def _companion(path: Path | None, kind: str) -> Iterator[Mapping[str, str]]:
    """Beside data_NAME.csv, SoSci offers variables_NAME.csv and values_NAME.csv."""
    if path and path.name.startswith("data_"):
        companion = path.with_name(f"{kind}_{path.stem.removeprefix('data_')}.csv")
        if companion.is_file():
            note_input(companion)
            for batch in delimited.read(companion, ReadOptions(id_column="VAR")):
                yield from (row for row in batch.frame.to_dict("records") if "VAR" in row)
