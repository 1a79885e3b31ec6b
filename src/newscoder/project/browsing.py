"""Look through the coded archive without spoiling a blind check.

What the owner is shown is noted first. Items that still wait for a person are never shown.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

import pandas as pd
import pyarrow.parquet as pq
from pydantic import BaseModel, Field

from newscoder.core.columns import CONFIDENCE, EVIDENCE
from newscoder.core.document import id_key
from newscoder.core.errors import NewscoderError, count
from newscoder.core.run import warn
from newscoder.core.variable import Variable
from newscoder.project import coded_archive, copies, draft_examples
from newscoder.project.people import OWNER
from newscoder.project.project import Project
from newscoder.project.queue import PRACTICE

PAGE = 20
_PLACE = ("name", "region", "country")
_SHOWN = ("id", "title", "source", "date")

_AWAITED = """SELECT text_id FROM round_items i JOIN rounds r ON r.id = i.round_id
              WHERE r.closed IS NULL AND r.removal_id IS NULL AND (
                  NOT EXISTS (SELECT 1 FROM assignments a WHERE a.text_id = i.text_id AND a.round_id = r.id
                              AND state = 'done' AND (person_id = :owner OR NOT i.shared))
                  AND EXISTS (SELECT 1 FROM round_coders WHERE round_id = r.id AND person_id = :owner)
                  OR NOT EXISTS (SELECT 1 FROM assignments a WHERE a.text_id = i.text_id AND a.round_id = r.id
                                 AND state = 'done'))"""


class CodedFilter(BaseModel):
    choice: str = ""
    """`VARIABLE=CODE`, or `VARIABLE=` for any code."""
    confidence: str = ""
    """`low` puts the most doubtful items first, and `high` the surest."""
    source: str = ""
    since: str = ""
    until: str = ""
    page: Annotated[int, Field(ge=0, lt=2**31)] = 0


@dataclass(frozen=True)
class Listing:
    variable: Variable
    total: int
    items: list[dict[str, Any]]
    """One page. Each has its text's `number`, and the model's `code`, `confidence` and `evidence`."""


def awaited(project: Project) -> set[int]:
    """Give the texts that an open round has yet to get from anybody, or may yet get from the owner.

    A copy of such a text gives as much away, so it counts too.
    """
    return copies.with_copies(project, project.column(_AWAITED, {"owner": OWNER}))


def listing(project: Project, wanted: CodedFilter) -> Listing:
    variables = [*coded_archive.variables(project), *coded_archive.marked_variables(project)]
    choices = {f"{v.name}={code}": (v, code) for v in variables for code in ("", *v.codes)}
    if wanted.choice not in choices:
        raise NewscoderError("The archive has no codes for this variable.")
    variable, code = choices[wanted.choice]
    if variable.is_marked:
        marks = _marks(project, "variable", variable.name)
        rows = marks.merge(_read(project, list(_SHOWN)), on="id")
    else:
        names = {variable.name: "code", variable.name + CONFIDENCE: "confidence"}
        names[variable.name + EVIDENCE] = "evidence"
        rows = _read(project, [*_SHOWN, *names]).rename(columns=names)
    day = rows["date"].str[:10]
    tests = [
        (code, rows["code"] == code),
        (wanted.source, rows["source"] == wanted.source),
        (wanted.since, day >= wanted.since),
        (wanted.until, (day != "") & (day <= wanted.until)),
    ]
    hidden = project.column(
        "SELECT name FROM texts WHERE removal_id IS NOT NULL OR id IN (SELECT value FROM json_each(?))",
        [json.dumps(list(awaited(project)))],
    )
    kept = ((rows["code"] != "") | variable.is_marked) & ~rows["id"].isin(hidden)
    for value, passes in tests:
        if value:
            kept &= passes
    rows = rows[kept]
    if wanted.confidence:
        rows = rows.sort_values("confidence", ascending=wanted.confidence == "low", kind="stable")
    items = rows.iloc[wanted.page * PAGE :].head(PAGE).to_dict("records")
    numbers = numbers_of(project, (item["id"] for item in items))
    return Listing(
        variable,
        len(rows),
        [item | {"number": numbers[item["id"]]} for item in items if item["id"] in numbers],
    )


def codes_of(project: Project, name: str) -> list[dict[str, Any]]:
    """Give what the model said of one text, for each variable."""
    found = pq.read_table(project.coded_archive, filters=[("id", "=", name)]).to_pylist()
    return [
        {
            "variable": v,
            "code": str(row[v.name]),
            "confidence": row[v.name + CONFIDENCE],
            "evidence": row.get(v.name + EVIDENCE) or "",
        }
        for row in found[:1]
        for v in coded_archive.variables(project)
        if row[v.name] not in (None, "")
    ]


def marks_of(project: Project, name: str) -> list[dict[str, Any]]:
    """Give the passages, numbers, dates, places and events that the model found in one text."""
    variables = {variable.name: variable for variable in coded_archive.marked_variables(project)}
    found = _marks(project, "id", name).to_dict("records") if variables else []
    return [mark | {"variable": variables[mark["variable"]]} for mark in found]


def _marks(project: Project, column: str, value: str) -> pd.DataFrame:
    """Give marks as codes are given: the words are the `evidence`, and the value or place is the `code`."""
    marks = pd.read_parquet(coded_archive.marks_file(project), filters=[(column, "=", value)])
    marks = marks.assign(**{name: "" for name in _PLACE if name not in marks})
    for name in ("event", "variable", "text", "value", *_PLACE):
        marks[name] = marks[name].astype("string").fillna("")
    marks = marks[(marks["text"] != "") | (marks["value"] != "")]
    places = [", ".join(dict.fromkeys(filter(None, parts))) for parts in marks[list(_PLACE)].to_numpy()]
    codes = [place or given for place, given in zip(places, marks["value"], strict=True)]
    numbers = {name: pd.to_numeric(marks[name]).fillna(-1).astype(int) for name in ("start", "end")}
    marks = marks.assign(code=codes, evidence=marks["text"], **numbers)
    return marks[["id", "event", "variable", "start", "end", "code", "evidence", "confidence"]]


def numbers_of(project: Project, ids: Iterable[str]) -> dict[str, int]:
    """Give by id the numbers of those texts that the study has."""
    found = {name: project.value("SELECT id FROM texts WHERE key = ?", [id_key(name)]) for name in ids}
    return {name: number for name, number in found.items() if number}


def note_seen(project: Project, texts: list[int]) -> None:
    project.run_many("INSERT OR IGNORE INTO seen VALUES (?)", [(text,) for text in texts])


def may_show(project: Project, texts: list[int]) -> bool:
    return _seen(project).issuperset(texts) and awaited(project).isdisjoint(texts)


def _seen(project: Project) -> set[int]:
    return set(project.column("SELECT text_id FROM seen"))


def keep_blind(project: Project, number: int) -> None:
    """Let nobody code an item of a new random sample whose answer they may know.

    Those whose model's codes the owner has seen are left to others.
    """
    drawn = project.column(
        """SELECT text_id FROM round_items JOIN rounds ON id = round_id
           WHERE round_id = ? AND purpose IN ('pilot', 'validation')""",
        [number],
    )
    if not drawn:
        return
    draft_examples.withdraw(project, drawn)
    texts = copies.with_copies(project, _seen(project)).intersection(drawn)
    project.run_many(
        "INSERT OR IGNORE INTO assignments (round_id, person_id, text_id, state) VALUES (?, ?, ?, 'seen')",
        [(PRACTICE, OWNER, text) for text in texts],
    )
    if texts and project.one(
        "SELECT 1 FROM round_coders WHERE round_id = ? AND person_id = ?", [number, OWNER]
    ):
        warn(
            f"You have seen the model's codes for {count(len(texts), 'item')} of this round, so another "
            "coder has to take those. If you code alone, add someone to the team and to this round."
        )


def _read(project: Project, columns: list[str]) -> pd.DataFrame:
    present = pq.read_schema(project.coded_archive).names
    frame = pd.read_parquet(project.coded_archive, columns=[name for name in columns if name in present])
    frame = frame.reindex(columns=columns)
    return frame.assign(
        **{name: frame[name].astype("string").fillna("") for name in columns if not name.endswith(CONFIDENCE)}
    )
