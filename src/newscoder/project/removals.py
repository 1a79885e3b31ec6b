"""Deleting that can be undone. What is deleted stays in the database, and points to its removal."""

import json
import sqlite3
from collections.abc import Collection, Mapping
from typing import Literal

from newscoder.project.project import Project
from newscoder.study.store.database import now

Kind = Literal["texts", "person", "round", "memo", "variable"]
_TABLES = {"texts": "texts", "person": "people", "round": "rounds", "memo": "memos"}
"""A variable leaves by a new version of the codebook."""


def remove(
    project: Project,
    kind: Kind,
    subject: str,
    ids: Collection[int] = (),
    rule: Mapping[str, object] | None = None,
) -> int:
    """Give the id of the removal. `subject` is the name of what goes or, for texts, the reason."""
    with project.transaction():
        removal = project.run(
            "INSERT INTO removals (kind, subject, time, rule) VALUES (?, ?, ?, ?)",
            [kind, subject, now(), json.dumps(rule) if rule else None],
        )
        if kind in _TABLES:
            extend(project, kind, removal, ids)
    return removal


def extend(project: Project, kind: Kind, removal: int, ids: Collection[int]) -> None:
    project.run(
        f"""UPDATE {_TABLES[kind]} SET removal_id = ?
            WHERE +removal_id IS NULL AND id IN (SELECT value FROM json_each(?))""",
        [removal, json.dumps(list(ids))],
    )


def undo(project: Project, removal: int) -> None:
    with project.transaction():
        project.run("UPDATE removals SET undone = ? WHERE id = ?", [now(), removal])
        for table in _TABLES.values():
            project.run(f"UPDATE {table} SET removal_id = NULL WHERE removal_id = ?", [removal])


def standing(project: Project, kind: Kind) -> list[sqlite3.Row]:
    """Give the removals that have not been undone."""
    return project.all("SELECT * FROM removals WHERE kind = ? AND undone IS NULL ORDER BY id", [kind])


def codings_lost(
    project: Project, column: Literal["text_id", "person_id", "round_id"], ids: Collection[int]
) -> int:
    """Count the codes that would stop counting with these texts, people or rounds."""
    return int(
        project.value(
            f"""SELECT count(*) FROM work JOIN answers ON assignment_id = work.id
                WHERE +{column} IN (SELECT value FROM json_each(?))""",
            [json.dumps(list(ids))],
        )
    )
