"""The outputs in a study's folder, and whether each still holds."""

import json
import os
import shlex
import subprocess
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from newscoder.core.errors import NewscoderError, some
from newscoder.files.record import RECORD, read_record
from newscoder.project import jobs, kinds
from newscoder.project.freshness import digest, file_digest
from newscoder.project.project import Project

MADE = "output"
"""In a job's basis, what tells its output from one that a command or a later job put in its place."""

NOT_MADE_HERE = "it was made by a command, or after the backup that the study was restored from"


@dataclass(frozen=True)
class Result:
    path: Path
    record: Mapping[str, Any]
    job: jobs.Job | None
    """None for an output that no job of this database wrote."""
    damaged: Sequence[str]
    """Its files that are missing, or no longer as they were written."""
    changes: list[str]
    """Why it is out of date."""

    @property
    def time(self) -> str:
        return str(self.record["time"])

    @property
    def command(self) -> str:
        """Repeats it in the study's folder."""
        words = [*map(str, self.record["command_line"]), "--force"]
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)

    @property
    def files(self) -> list[str]:
        return list(self.record["files"])

    def facts(self, name: str) -> Any:
        """Give the content of one of its JSON files, or None if that is damaged."""
        if name not in self.damaged:
            with suppress(OSError, ValueError):
                return json.loads((self.path / name).read_bytes())
        return None


def identity(project: Project, output: str) -> str:
    record = read_record(project.folder / output) or {}
    return digest([record.get("time"), record.get("files")])


def find(project: Project, output: str) -> Result | None:
    path = project.folder / output
    record = read_record(path)
    if not record or not {"time", "command_line", "files", "command"} <= record.keys():
        return None
    job = jobs.maker(project, output)
    if job and job.basis.get(MADE) != identity(project, output):
        job = None
    kind = kinds.kind_of(job) if job else kinds.all_kinds().get(record["command"])
    damaged = _damaged(path, record["files"], kind.files if kind else ())
    changes = kinds.changes_since(project, job) if job else [NOT_MADE_HERE]
    if damaged:
        changes = [f"{some(damaged)} {'is' if len(damaged) == 1 else 'are'} missing or damaged"]
    return Result(path, record, job, damaged, changes)


def _damaged(path: Path, written: Mapping[str, str], checked: Sequence[str]) -> list[str]:
    """People may edit a table or a document in a result's folder, so most files need only be there."""
    if not path.is_dir():
        return [] if file_digest(path) == written.get(path.name) else [path.name]
    return [
        name
        for name, sha256 in written.items()
        if not (path / name).is_file()
        or ((name in checked or not (path / name).stat().st_size) and file_digest(path / name) != sha256)
    ]


def is_current(project: Project, output: str) -> bool:
    result = find(project, output)
    return result is not None and not result.changes


def listed(project: Project, kind_names: Collection[str]) -> list[tuple[jobs.Job, list[str]]]:
    """Give the last job of each result of these kinds, newest first, with why it is out of date."""
    return [
        (job, result.changes if (result := find(project, job.output)) else ["its files are missing"])
        for job in jobs.makers(project, kind_names)
    ]


def remove(project: Project, output: str) -> None:
    """Delete what a job wrote. Files that people have added or edited stay."""
    jobs.remove(project, output)
    folder = (project.folder / output).resolve()
    if not folder.is_relative_to(project.folder.resolve()):
        return
    written = (read_record(folder) or {}).get("files", {})
    try:
        for file in sorted(folder.rglob("*"), reverse=True):
            name = file.relative_to(folder).as_posix()
            if name == RECORD or (name in written and file_digest(file) == written[name]):
                file.unlink()
            elif file.is_dir() and not any(file.iterdir()):
                file.rmdir()
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
    except OSError as error:
        raise NewscoderError(f"It is off the list, but {error.filename} stays: {error.strerror}.") from error
