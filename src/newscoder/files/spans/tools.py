"""The spans of doccano, Label Studio, Prodigy and Argilla, which all export tables or JSON."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.core.run import warn
from newscoder.core.sheet import SPANS, Sheet
from newscoder.files.spans.offsets import Counting, MarkedText, Span, in_code_points
from newscoder.files.tables import prodigy, read_sheet

_EVENT = re.compile(r"(.+) \(event (\S+)\)")


def marked_texts(path: Path, options: ReadOptions, owner: str = "") -> list[MarkedText] | None:
    """Give None for a table that is no such export. `owner` is the coder for whom doccano wrote the file."""
    sheet = read_sheet(path, options)
    frame = sheet.frame
    columns = [name for name, note in sheet.notes.items() if note == SPANS and name != "relations"]
    is_unmarked = "text" in frame and any(
        name in frame and not any(frame[name]) for name in ("label", "entities")
    )
    if "variable" in frame or not (columns or is_unmarked):
        return None
    if "text" not in frame:
        raise NewscoderError(
            f'{path} has spans, and no column "text" that they point into.', "Name it with --text-column."
        )
    if is_prodigy := prodigy.is_export(frame):
        frame = frame[frame["answer"] == "accept"]
    elif "Comments" in frame:
        frame = frame.assign(coder=owner) if owner else frame  # a column of that name came in with the texts
    elif "coder" in frame:  # nobody has done the tasks that have neither a coder nor spans
        frame = frame[(frame[["coder", *columns]] != "").any(axis=1)]
    texts = []
    for number, row in zip(frame.index, frame.to_dict("records"), strict=True):
        try:
            spans = [span for column in columns for span in _spans(row[column], column)]
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise NewscoderError(
                f"{path}, record {number}: a span lacks its start, end or label. Export the file again."
            ) from error
        texts.append(MarkedText(number, row.get("id", ""), row["text"], row.get("coder", ""), spans))
    if "Comments" in frame and 2 * (unmarked := sum(not one.spans for one in texts)) > len(texts):
        warn(
            f"{path} has no span in {unmarked:,} of its {len(texts):,} texts, which count as read. If nobody "
            "has read them yet, export only the approved documents from doccano."
        )
    if _has_one_numbered_coder(sheet):
        texts = [replace(one, coder="") for one in texts]
    # Prodigy and Argilla convert to Python's offsets. The others keep those of the browser.
    return in_code_points(texts, Counting(utf16=not is_prodigy and "status" not in frame))


def _has_one_numbered_coder(sheet: Sheet) -> bool:
    """Everyone is annotator 1 in their own Label Studio, so the file says more than the number."""
    coders = set(sheet.frame.get("coder", pd.Series())) - {""}
    return "annotation_id" in sheet.frame and len(coders) == 1 and coders.pop().isdigit()


def _spans(cell: str, column: str) -> Iterator[Span]:
    for entry in json.loads(cell) if cell else ():
        found: Mapping[str, Any] = (
            dict(zip(("start", "end", "label"), entry, strict=True)) if isinstance(entry, list) else entry
        )
        start, end = (int(found[key] if key in found else found[f"{key}_offset"]) for key in ("start", "end"))
        words = str(found.get("text") or "").replace("\\n", "\n")  # as Label Studio spells a line break
        for label in found.get("labels", ()) if "label" not in found else [found["label"]]:
            event = _EVENT.fullmatch(str(label))
            yield Span(
                event[1] if event else str(label), start, end, words, column, event[2] if event else ""
            )
