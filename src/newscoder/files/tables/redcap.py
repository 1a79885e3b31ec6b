"""REDCap: its own columns, and double data entry, where 7--1 and 7--2 are item 7 by two people."""

import re

from newscoder.core.coding import FINAL
from newscoder.core.sheet import ColumnNotes, find_column
from newscoder.files.tables.batch import Batch
from newscoder.files.tables.columns import tool_column

_FORM_STATUS = re.compile(r"[\w ]+[_ ]complete|complete\?.*", re.IGNORECASE)
_SYSTEM = re.compile(rf"{_FORM_STATUS.pattern}|redcap[_ ].+", re.IGNORECASE)
_ENTRY = r"^(.+)--([12])$"


def adapt(batch: Batch) -> Batch:
    """Take a batch whose columns have their roles."""
    frame = batch.frame
    has_status = any(map(_FORM_STATUS.fullmatch, frame.columns))
    record = find_column("id", frame.columns) or tool_column("record_id", frame.columns)
    if not record or not (has_status or "text" not in frame):
        return batch
    entries = frame[record].str.strip().str.extract(_ENTRY)
    is_double = entries[1].nunique() == 2 and (has_status or entries[1].notna().mean() > 0.5)
    if not (is_double or (has_status and (record != "id" or entries[1].notna().any()))):
        return batch
    frame = frame.rename(columns={record: "id"})
    if entries[1].notna().any():
        # The reviewer's merged record has the plain id.
        coders = frame["coder"] if "coder" in frame else entries[1].fillna(FINAL)
        frame = frame.assign(id=entries[0].fillna(frame["id"]), coder=coders).astype(object)
    notes = {name: ColumnNotes(no_variable="it is REDCap's own") for name in filter(_SYSTEM.fullmatch, frame)}
    return Batch(frame, {**batch.notes, **notes})
