"""Saving what a coder does, and giving them their work back."""

import json
import sqlite3
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from newscoder.core.errors import NewscoderError
from newscoder.project import cells, codebooks, questions, texts
from newscoder.project.cells import ITEM, Cells, Mark
from newscoder.project.project import Project
from newscoder.project.questions import Question
from newscoder.study.store.database import now
from newscoder.text.units import paragraph_spans

MAX_COMMENT = 5000

Id = Annotated[int, Field(ge=0, lt=2**53)]
Key = tuple[int, str]
"""Of a cell: the event, and the variable's name."""


class SentMark(BaseModel, extra="forbid"):
    value: Annotated[str, Field(max_length=MAX_COMMENT)] = ""
    start: Id | None = None
    end: Id | None = None


class SentCell(BaseModel, extra="forbid"):
    """A whole answer to one question. No marks take it back."""

    event: Id = ITEM
    variable: str
    marks: list[SentMark]
    was: list[SentMark] | None = None
    """What the screen showed before."""


class Change(BaseModel, extra="forbid"):
    """One step of a coder. The browser keeps it, and sends it again, until it hears that it is saved.

    It may have waited there since an earlier release, so a new field needs a default.
    """

    uid: Annotated[str, Field(min_length=8, max_length=64)]
    round: Id
    item: Id
    version: Id
    """Of the codebook that was on the screen. Names and codes are spelled as in that one."""
    cells: list[SentCell] = []
    codes: dict[str, str] = {}
    """The item's categories as a sheet has them. An empty code takes the answer back."""
    state: Literal["open", "skipped", "done"] | None = None
    flagged: bool | None = None
    comment: Annotated[str, Field(max_length=MAX_COMMENT)] | None = None
    seconds: Annotated[float, Field(ge=0, le=86_400)] = 0
    was_done: bool | None = None
    was_comment: str | None = None
    """Both say what the screen showed before."""


def save(project: Project, who: int, change: Change) -> None:
    """Save a change once, however often it comes. One from a screen that was out of date is refused."""
    with project.transaction():
        if is_saved(project, change):
            return
        work = assignment(project, change.round, change.item, who)
        given = checked_cells(project, change)
        asked = questions.of_round(project, change.round, change.version)
        stored = cells.read(project, work["id"], change.version)
        versions = _versions(project, work["id"], change.version)
        if _is_stale(change, work["state"], stored, versions):
            raise NewscoderError(
                f"{texts.document(project, change.item).id} was changed on another screen meanwhile, and "
                "keeps the answers given there."
            )
        after = {**stored, **given}
        events = {event for event, name in [*versions, *given] if given.get((event, name), True)} - {ITEM}
        steps = questions.steps(asked, after, sorted(events))
        if given:
            names, applying = {question.name for question in asked}, set(steps)
            lapsed: Cells = {
                key: [] for key in [*versions, *given] if key[1] in names and key not in applying
            }
            cells.write(project, work["id"], {**given, **lapsed}, change.version)

        returned = _still_returned(project, work)
        state = change.state or work["state"]
        if state == "released" or (change.state == "done" and not all(map(after.get, steps))):
            state = "open"
        if state != "skipped" and (returned or (work["state"], state) == ("returned", "open")):
            state = "returned"
        project.run(
            """UPDATE assignments SET state = ?, returned = ?, flagged = coalesce(?, flagged), comment = ?,
                   seconds = seconds + ?, changed = ? WHERE id = ?""",
            [
                state,
                json.dumps(list(dict.fromkeys(returned.values()))),
                change.flagged,
                _comment(work["comment"], change),
                change.seconds,
                now(),
                work["id"],
            ],
        )
        if change.state == state == "done":
            project.run("UPDATE assignments SET read_version = ? WHERE id = ?", [change.version, work["id"]])
        project.run("INSERT INTO receipts VALUES (?)", [change.uid])


def is_saved(project: Project, change: Change) -> bool:
    return bool(project.one("SELECT 1 FROM receipts WHERE uid = ?", [change.uid]))


def checked_cells(project: Project, change: Change) -> Cells:
    """Give a change's answers, if its version of the codebook allows them."""
    asked = _asked(project, change.round, change.version)
    questions.check(asked, change.codes)
    sent = {(cell.event, cell.variable): _marks(cell.marks) for cell in change.cells}
    has_passages = any(mark.start is not None for marks in sent.values() for mark in marks)
    questions.check_cells(asked, sent, len(texts.document(project, change.item).text) if has_passages else 0)
    return {**cells.of_codes(project, change.codes, change.version), **sent}


def _asked(project: Project, number: int, version: int) -> tuple[Question, ...]:
    if not 0 < version <= codebooks.latest_version(project):
        raise NewscoderError("This was coded under a codebook that the study does not have.")
    return questions.of_round(project, number, version)


def _marks(sent: Sequence[SentMark]) -> list[Mark]:
    return [Mark(mark.value, mark.start, mark.end) for mark in sent]


def _versions(project: Project, assignment_id: int, version: int) -> dict[Key, int]:
    """Give the version under which each cell was answered, even if this one has no code for it."""
    variables = codebooks.by_identity(codebooks.at(project, version))
    rows = project.all(
        "SELECT event, variable, version FROM answers WHERE assignment_id = ?", [assignment_id]
    )
    return {(event, variables[each].name): then for event, each, then in rows if each in variables}


def _is_stale(change: Change, state: str, stored: Cells, versions: dict[Key, int]) -> bool:
    """Whether the change would undo work that its screen has not seen."""
    is_unseen_done = state == "done" and change.was_done is False
    if is_unseen_done and change.state in ("open", "skipped"):
        return True
    for cell in change.cells:
        key = cell.event, cell.variable
        standing = set(stored.get(key, ()))
        if cell.was is None or (standing and standing == set(_marks(cell.marks))):
            continue
        has_newer_code = not standing and versions.get(key, 0) > change.version
        if has_newer_code or standing != set(_marks(cell.was)):
            return True
    return False


def _comment(standing: str, change: Change) -> str:
    """A screen replaces only the words that it showed. What was written elsewhere meanwhile stays."""
    if change.comment is None:
        return standing
    if change.was_comment is None or standing == change.comment:
        return change.comment
    elsewhere = standing.removesuffix(change.was_comment).rstrip()
    return "\n".join(filter(None, [elsewhere, change.comment]))


def _still_returned(project: Project, work: sqlite3.Row) -> dict[Key, str]:
    """Give the cells that were sent back and are not yet answered anew, with their variables' identities."""
    if not (identities := json.loads(work["returned"])):
        return {}
    latest = codebooks.latest_version(project)
    sent_back = {v.name: v.identity for v in codebooks.latest(project).variables if v.identity in identities}
    changed = project.pairs("SELECT variable, changed FROM meanings")
    versions = _versions(project, work["id"], latest)
    events = sorted({event for event, _ in versions} - {ITEM})
    steps = questions.steps(
        questions.of_round(project, work["round_id"]), cells.read(project, work["id"]), events
    )
    return {
        (event, name): sent_back[name]
        for event, name in steps
        if name in sent_back and versions.get((event, name), 0) < changed[sent_back[name]]
    }


def assignment(project: Project, number: int, text: int, who: int) -> sqlite3.Row:
    row = project.one(
        "SELECT * FROM assignments WHERE text_id = ? AND round_id = ? AND person_id = ?", [text, number, who]
    )
    if row is None:
        raise NewscoderError("This item was not given to you.")
    return row


def item(project: Project, number: int, text: int, who: int, version: int | None = None) -> dict[str, Any]:
    """Give a coder a text and their answers. Nothing here tells of others, or of a model."""
    work, document = assignment(project, number, text, who), texts.document(project, text)
    version = version or codebooks.latest_version(project)
    asked = {question.name: question for question in _asked(project, number, version)}
    given = {key: marks for key, marks in cells.read(project, work["id"], version).items() if key[1] in asked}
    names = {each.identity: each.name for each in codebooks.at(project, version).variables}
    events = sorted(
        {event for event, name in _versions(project, work["id"], version) if name in asked} - {ITEM}
    )
    # Offsets count the stored text, so its paragraphs go out with all their spaces and line ends.
    edges = [0, *(start for start, _ in paragraph_spans(document.text)[1:]), len(document.text)]
    return {
        "id": text,
        **texts.for_reading(document),
        "paragraphs": [document.text[start:end] for start, end in pairwise(edges)],
        "codes": cells.codes_of(project, work["id"], version),
        "cells": [
            {"event": event, "variable": name, "marks": [mark._asdict() for mark in marks]}
            for (event, name), marks in given.items()
        ],
        "events": events,
        "has_all_events": _has_all_events(project, work, events),
        "places": {
            mark.value: questions.label_of(asked[name], mark.value)
            for (_, name), marks in given.items()
            for mark in marks
            if asked[name].kind == "place"
        },
        "state": work["state"],
        "returned": [
            (event, names[identity])
            for (event, _), identity in _still_returned(project, work).items()
            if identity in names
        ],
        "flagged": bool(work["flagged"]),
        "comment": work["comment"],
    }


def _has_all_events(project: Project, work: sqlite3.Row, events: Sequence[int]) -> bool | None:
    """Whether the coder has said that there are no more. Of an unfinished item, only their screen knows."""
    if work["state"] == "done" and not events:
        return any(each.per == "event" for each in codebooks.at(project, work["read_version"]).variables)
    return True if events and work["state"] in ("done", "returned") else None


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
