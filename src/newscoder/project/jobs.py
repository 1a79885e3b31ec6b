"""Long work as rows of the database, so that it outlasts the browser and the server."""

import json
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from newscoder.core.errors import NewscoderError
from newscoder.project.project import Project
from newscoder.study.store.database import now

Call = tuple[str, Mapping[str, Any]]
"""A function's name and its arguments. Paths are relative to the study's folder."""


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    title: str
    output: str
    calls: Sequence[Call]
    state: str
    """One of waiting, running, done, failed, cancelled, dismissed and removed."""
    time: str
    basis: Mapping[str, Any]
    """By name, the fingerprint of each thing that it was computed from."""
    cause: str
    warnings: Sequence[str]

    @classmethod
    def of(cls, row: sqlite3.Row) -> Self:
        return cls(**dict(row) | {key: json.loads(row[key]) for key in ("calls", "basis", "warnings")})

    @property
    def is_active(self) -> bool:
        return self.state in ("waiting", "running")

    @property
    def arguments(self) -> Mapping[str, Any]:
        """Those of the call that writes its output."""
        return self.calls[-1][1] if self.calls else {}

    def does(self, calls: Sequence[Call]) -> bool:
        return json.dumps(self.calls, sort_keys=True) == json.dumps(calls, sort_keys=True)


def add(project: Project, kind: str, title: str, output: str, calls: Sequence[Call]) -> int:
    """Queue a job in place of any that is under way for the same output."""
    with project.transaction():
        project.run(
            "UPDATE jobs SET state = 'cancelled' WHERE output = ? AND state IN ('waiting', 'running')",
            [output],
        )
        return project.run(
            "INSERT INTO jobs (kind, title, output, calls, time) VALUES (?, ?, ?, ?, ?)",
            [kind, title, output, json.dumps(calls), now()],
        )


def get(project: Project, number: int) -> Job:
    if found := _select(project, "id = ?", [number]):
        return found[0]
    raise NewscoderError("There is no such job.")


def latest(project: Project, output: str) -> Job | None:
    return next(iter(_select(project, "output = ? ORDER BY id DESC LIMIT 1", [output])), None)


def maker(project: Project, output: str) -> Job | None:
    """Give the job that last wrote an output. One that failed later has not touched it."""
    return next(
        iter(_select(project, "output = ? AND state = 'done' ORDER BY id DESC LIMIT 1", [output])), None
    )


def unfinished(project: Project) -> list[Job]:
    """Give the jobs under way, and the failures that no later job has made good."""
    is_last = "id = (SELECT max(id) FROM jobs other WHERE other.output = jobs.output)"
    return _select(project, f"state IN ('waiting', 'running', 'failed') AND {is_last} ORDER BY id", [])


def active(project: Project) -> list[Job]:
    return [job for job in unfinished(project) if job.is_active]


def makers(project: Project, kinds: Collection[str]) -> list[Job]:
    """Give the last finished job of each output of these kinds, newest first."""
    last = "SELECT max(id) FROM jobs WHERE state = 'done' GROUP BY output"
    return [job for job in _select(project, f"id IN ({last}) ORDER BY id DESC", []) if job.kind in kinds]


def of_kind(project: Project, kind: str) -> list[Job]:
    return _select(project, "kind = ? ORDER BY id", [kind])


def since(project: Project, number: int) -> list[Job]:
    return _select(project, "id >= ? ORDER BY id", [number])


def next_number(project: Project) -> int:
    return int(project.value("SELECT coalesce(max(id), 0) + 1 FROM jobs"))


def last_done(project: Project) -> int:
    """Give a number that changes whenever a job has finished."""
    return int(project.value("SELECT coalesce(max(id), 0) FROM jobs WHERE state = 'done'"))


def begin(project: Project, job: Job, calls: Sequence[Call], basis: Mapping[str, Any]) -> None:
    project.run(
        """UPDATE jobs SET state = 'running', time = ?, calls = ?, basis = ?
           WHERE id = ? AND state IN ('waiting', 'running')""",
        [now(), json.dumps(calls), json.dumps(basis), job.id],
    )


def set_basis(project: Project, job: Job, basis: Mapping[str, Any]) -> None:
    project.run("UPDATE jobs SET basis = ? WHERE id = ?", [json.dumps(basis), job.id])


def end(project: Project, job: Job, state: str, cause: str = "", warnings: Sequence[str] = ()) -> None:
    project.run(
        "UPDATE jobs SET state = ?, time = ?, cause = ?, warnings = ? WHERE id = ? AND state != 'removed'",
        [state, now(), cause, json.dumps(list(warnings)), job.id],
    )


def remove(project: Project, output: str) -> None:
    project.run("UPDATE jobs SET state = 'removed' WHERE output = ?", [output])


def _select(project: Project, condition: str, values: list[Any]) -> list[Job]:
    return [Job.of(row) for row in project.all(f"SELECT * FROM jobs WHERE {condition}", values)]
