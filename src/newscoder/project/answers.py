"""Saving what a coder does, and giving them their own work back."""

import json
import sqlite3
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from newscoder.core.errors import NewscoderError
from newscoder.project import cells, codebooks, questions, texts
from newscoder.project.database import now
from newscoder.project.project import Project

MAX_COMMENT = 5000

Id = Annotated[int, Field(ge=0, lt=2**53)]


class Change(BaseModel, extra="forbid"):
    """One step of a coder. The browser keeps it, and sends it again, until it hears that it is saved."""

    uid: Annotated[str, Field(min_length=8, max_length=64)]
    round: Id
    item: Id
    version: Id
    """Of the codebook that was on the screen."""
    codes: dict[str, str] = {}
    """An empty code takes the answer back."""
    state: Literal["open", "skipped", "done"] | None = None
    flagged: bool | None = None
    comment: Annotated[str, Field(max_length=MAX_COMMENT)] | None = None
    seconds: Annotated[float, Field(ge=0, le=86_400)] = 0


def save(project: Project, who: int, change: Change) -> None:
    """Save a change once, however often it comes. One that was made offline counts in a closed round too."""
    with project.transaction():
        if project.one("SELECT 1 FROM receipts WHERE uid = ?", [change.uid]):
            return
        work = assignment(project, change.round, change.item, who)
        if not 0 < change.version <= codebooks.latest_version(project):
            raise NewscoderError("This was coded under a codebook that the study does not have.")
        asked = questions.of_round(project, change.round, change.version)
        questions.check(asked, change.codes)
        codes = cells.codes_of(project, work["id"], change.version) | change.codes
        applying = questions.applying(asked, codes)
        if change.codes:
            void = {each.name: "" for each in asked if each.name not in applying}
            given = cells.of_codes(project, change.codes | void, change.version)
            cells.write(project, work["id"], given, change.version)
        answered = change.codes if change.version == codebooks.latest_version(project) else {}
        variables = codebooks.at(project, change.version).variables
        done_with = {v.identity for v in variables if v.name in answered or v.name not in applying}
        present = codebooks.by_identity(codebooks.latest(project))
        returned = [
            each for each in json.loads(work["returned"]) if each in present and each not in done_with
        ]
        state = change.state or work["state"]
        if state == "released" or (change.state == "done" and not all(map(codes.get, applying))):
            state = "open"
        if state != "skipped" and (returned or (work["state"], state) == ("returned", "open")):
            state = "returned"
        project.run(
            """UPDATE assignments SET state = ?, returned = ?, flagged = coalesce(?, flagged),
                   comment = coalesce(?, comment), seconds = seconds + ?, changed = ? WHERE id = ?""",
            [state, json.dumps(returned), change.flagged, change.comment, change.seconds, now(), work["id"]],
        )
        if change.state == "done":
            project.run("UPDATE assignments SET read_version = ? WHERE id = ?", [change.version, work["id"]])
        project.run("INSERT INTO receipts VALUES (?)", [change.uid])


def assignment(project: Project, number: int, text: int, who: int) -> sqlite3.Row:
    row = project.one(
        "SELECT * FROM assignments WHERE text_id = ? AND round_id = ? AND person_id = ?", [text, number, who]
    )
    if row is None:
        raise NewscoderError("This item was not given to you.")
    return row


def item(project: Project, number: int, text: int, who: int) -> dict[str, Any]:
    """Give a coder a text and their own answers. Nothing here tells of others, or of a model."""
    work = assignment(project, number, text, who)
    returned = json.loads(work["returned"])
    return {
        "id": text,
        **texts.for_reading(texts.document(project, text)),
        "codes": cells.codes_of(project, work["id"]),
        "state": work["state"],
        "returned": [v.name for v in codebooks.latest(project).variables if v.identity in returned],
        "flagged": bool(work["flagged"]),
        "comment": work["comment"],
    }


def history(project: Project, number: int, who: int) -> list[dict[str, Any]]:
    """List the items that a person has worked on, in the order in which they got them."""
    rows = project.all(
        """SELECT t.id, t.name, state, flagged, comment
           FROM assignments a CROSS JOIN texts t ON t.id = text_id
           WHERE round_id = ? AND person_id = ? AND changed != '' AND state != 'released'
             AND t.removal_id IS NULL ORDER BY a.id""",
        [number, who],
    )
    captions = texts.captions(project, [row["id"] for row in rows])
    return [{**row, "caption": captions[row["id"]]} for row in rows]
