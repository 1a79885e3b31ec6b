"""Bring in what was coded elsewhere. Each import is a closed round, and can be undone.

Only the rows of a sheet that a round has handed out go back into that round.
"""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from newscoder.core.coding import FINAL
from newscoder.core.draw import PURPOSES, RANDOM_PURPOSES
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.variable import code_key
from newscoder.project import answers, cells, codebooks, people, queue, removals, revisions, rounds
from newscoder.project.filled_sheets import FilledSheet
from newscoder.project.project import Project
from newscoder.study.records import NO_PASSAGE, Records
from newscoder.study.store.cells import TAKEN_BACK
from newscoder.study.store.database import now

Coders = Mapping[str, str]
"""By a coder of the sheet, their name in the team, which may be new. An empty one leaves their rows out."""


@dataclass(frozen=True)
class _Row:
    coder: str
    text: int
    cells: dict[tuple[int, str], list[cells.Mark]]
    comment: str


def _team(project: Project) -> dict[str, int]:
    return {code_key(person.name): person.id for person in people.team(project)} | {FINAL: people.SETTLER}


def suggested_coders(project: Project, sheet: FilledSheet) -> dict[str, str]:
    """Leave out those whom the sheet does not name."""
    spelling = {code_key(person.name): person.name for person in people.team(project)}
    return {name: spelling.get(code_key(name), name) for name in sheet.coders if name not in sheet.unsigned}


def _rows(sheet: FilledSheet, coders: Coders) -> Iterator[_Row]:
    """Give the readings with an answer, oldest first."""
    assert sheet.records
    names, given = {code_key(coder): name for coder, name in coders.items()}, dict[int, _Row]()
    readings = sheet.records.readings[["coder", "comment"]].to_numpy()
    marks = sheet.records.annotations.sort_values("reading", kind="stable")
    events: dict[int, dict[str, int]] = {}
    for reading, variable, event, value, start, end, words in zip(
        *(marks[name].tolist() for name in ("reading", "variable", "event", "value", "start", "end", "text")),
        strict=True,
    ):
        coder, comment = readings[reading]
        if not (name := names.get(code_key(coder))):
            continue
        row = given.setdefault(reading, _Row(name, sheet.texts[reading], {}, comment))
        numbers = events.setdefault(reading, {})
        number = _event_number(event, numbers) if event else cells.ITEM
        mark = cells.Mark(value or words) if start == NO_PASSAGE else cells.Mark(value, start, end)
        row.cells.setdefault((number, variable), []).append(mark)
    return iter(given.values())


def _event_number(event: str, numbers: dict[str, int]) -> int:
    """A number stays, so that a second sheet can add to the same events. A name gets a higher number."""
    is_number = event.isdecimal() and 0 < int(event[:9]) < 1000
    return int(event) if is_number else numbers.setdefault(event, 1000 + len(numbers))


def replaced_answers(project: Project, sheet: FilledSheet, coders: Coders) -> int:
    """Count the answers that differ from what the same people said before."""
    team, found = _team(project), 0
    for row in _rows(sheet, coders):
        query = "SELECT id FROM work WHERE text_id = ? AND person_id = ? ORDER BY id"
        old: dict[tuple[int, str], list[cells.Mark]] = {}
        for assignment in project.column(query, [row.text, team.get(code_key(row.coder))]):
            old |= cells.read(project, assignment, sheet.version)
        found += sum(set(old[key]) != set(marks) for key, marks in row.cells.items() if key in old)
    return found


def bring_in(project: Project, sheet: FilledSheet, coders: Coders | None = None) -> int:
    """Give the number of the import."""
    if sheet.records is None:
        raise NewscoderError(" ".join(sheet.problems))
    coders = suggested_coders(project, sheet) if coders is None else coders
    if unnamed := [name for name in sheet.coders if name not in coders]:
        raise NewscoderError(f"Choose whose codes those of {some(unnamed)} are.")
    if not (rows := list(_rows(sheet, coders))):
        raise NewscoderError("You have left out every coder.")
    with project.transaction():
        before: dict[str, Any] = {"people": [], "held": []}
        for name in dict.fromkeys(row.coder for row in rows):
            if code_key(name) not in _team(project):
                before["people"].append(people.add(project, name).id)
                people.leave(project, before["people"][-1])  # they have no link
        team, note = _team(project), f"from {sheet.name}"
        keys = [(team[code_key(row.coder)], row.text) for row in rows]
        held = {key: number for key in keys if (number := _handed_out(project, *key))}
        others = [row for row, key in zip(rows, keys, strict=True) if key not in held]
        number = _new_round(project, sheet, others) if others else None
        for row, (who, text) in zip(rows, keys, strict=True):
            if (who, text) not in held:
                assert number
                queue.assign(project, number, who, [text], "done")
            work = answers.assignment(project, held.get((who, text), number or 0), text, who)
            if work["state"] == "offline":
                earlier = project.all("SELECT * FROM answers WHERE assignment_id = ?", [work["id"]])
                before["held"].append({"work": dict(work), "answers": list(map(dict, earlier))})
            cells.write(project, work["id"], row.cells, sheet.version, note)
            # A row with gaps is finished too: a blank in a sheet means that it was not coded.
            project.run(
                """UPDATE assignments SET state = 'done', comment = coalesce(nullif(?, ''), comment),
                       changed = ? WHERE id = ?""",
                [row.comment, now(), work["id"]],
            )
        before["last coding"] = project.value("SELECT max(id) FROM codings")
        return project.run(
            "INSERT INTO imports (name, time, answers, round_id, before) VALUES (?, ?, ?, ?, ?)",
            [sheet.name, now(), sum(len(row.cells) for row in rows), number, json.dumps(before)],
        )


def _handed_out(project: Project, who: int, text: int) -> int | None:
    query = "SELECT max(round_id) FROM work WHERE text_id = ? AND person_id = ? AND state = 'offline'"
    return project.value(query, [text, who])


def _new_round(project: Project, sheet: FilledSheet, rows: list[_Row]) -> int:
    """A sheet that `sample` drew keeps its purpose, its draw and its blank rows."""
    assert sheet.records
    purposes = {each.purpose for each in sheet.records.rounds}
    purpose = purposes.pop() if len(purposes) == 1 and purposes <= set(PURPOSES) else "sheet"
    items = _items(sheet.records).assign(text=sheet.texts)
    if purpose not in RANDOM_PURPOSES:
        items = items[items["text"].isin([row.text for row in rows])]
    items = items.drop_duplicates("text")
    if purpose == "sheet":
        items = items[["id"]]
    then = {v.name: v.identity for v in codebooks.at(project, sheet.version).variables}
    asked = {then[name] for row in rows for _, name in row.cells}
    names = [variable.name for variable in codebooks.latest(project).variables if variable.identity in asked]
    plan = rounds.Plan(purpose=purpose, size=len(items), coders=(), name=sheet.name, variables=names)
    number = rounds.create(project, plan, items)
    rounds.set_closed(project, number, True)
    return number


def _items(records: Records) -> pd.DataFrame:
    draws = pd.Series([records.rounds[number].draw for number in records.readings["round"]], dtype=object)
    return records.readings[["id", "weight", "number", "passed_over"]].assign(draw=draws)


def listed(project: Project) -> list[sqlite3.Row]:
    """Give the imports that stand, newest first."""
    return project.all(
        """SELECT imports.* FROM imports LEFT JOIN rounds ON rounds.id = round_id
           WHERE undone IS NULL AND (removal_id IS NULL OR json_array_length(before, '$.held'))
           ORDER BY imports.id DESC"""
    )


def undo(project: Project, number: int) -> str:
    """Delete its round, and hand out again what it had brought back. Give a message."""
    with project.transaction():
        if not (found := project.one("SELECT * FROM imports WHERE id = ? AND undone IS NULL", [number])):
            raise NewscoderError("This has been undone already.")
        project.run("UPDATE imports SET undone = ? WHERE id = ?", [now(), number])
        if project.one("SELECT 1 FROM rounds WHERE id = ? AND removal_id IS NULL", [found["round_id"]]):
            removals.remove(project, "round", found["name"], [found["round_id"]])
        before = json.loads(found["before"])
        kept = sum(not _hand_out_again(project, each, before["last coding"]) for each in before["held"])
        revisions.pass_over_harmless(project)
    message = f"The codes of {found['name']} no longer count."
    if kept:
        message += f" Those of {count(kept, 'item')} stay, as they were worked on since."
    if before["people"]:
        message += " The coders that it added are still listed under Team."
    return message


def _hand_out_again(project: Project, held: Mapping[str, Any], last_coding: int) -> bool:
    work = held["work"]
    present = project.all("SELECT * FROM answers WHERE assignment_id = ?", [work["id"]])
    if any(row["sequence"] > last_coding for row in present):
        return False
    earlier = {(row["event"], row["variable"]): (row["cell"], row["version"]) for row in held["answers"]}
    restored = [
        (work["id"], *key, *earlier.get(key, (TAKEN_BACK, row["version"])))
        for row in present
        if earlier.get(key := (row["event"], row["variable"])) != (row["cell"], row["version"])
    ]
    cells.append(project, restored, "an import was undone")
    state = "offline" if queue.is_coding(project, work["round_id"], work["person_id"]) else "released"
    project.run(
        "UPDATE assignments SET state = ?, returned = '[]', comment = ?, changed = ? WHERE id = ?",
        [state, work["comment"], work["changed"], work["id"]],
    )
    return True
