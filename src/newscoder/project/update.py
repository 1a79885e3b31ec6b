"""Bring a study up to date with new downloads, in one call that a scheduler can make."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from time import sleep
from typing import Any

from newscoder.core.api import public
from newscoder.core.errors import NewscoderError
from newscoder.core.run import check_cancelled, remark, warn
from newscoder.files.record import read_sidecar
from newscoder.files.study_folder import DATABASE
from newscoder.llm.endpoint import Endpoint
from newscoder.project import analysis, backups, jobs, opening, results, rounds, updating, uploads
from newscoder.project.executor import Connection, JobRunner
from newscoder.project.options import UpdateOptions
from newscoder.project.project import CODED_ARCHIVE, Project

Place = str | os.PathLike[str]


@dataclass(frozen=True)
class Update:
    found: int
    """The texts in the sources."""
    added: int
    """Those that the study did not have, and that passed its filters."""
    coded: int
    """Those that the model had to code."""
    unlike_training: bool
    """The new texts differ from those that the model learned from."""
    round: str | None
    """The validation round that people have yet to finish."""
    to_check: int
    """How many of its items are left."""
    refreshed: Sequence[str]
    """The results that were written again, as paths within the study's folder."""
    out_of_date: Sequence[str]
    """The findings that are not up to date yet."""
    waits_for: str
    """What new findings wait for, if anything."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@public
def update(study: Place, source: Place | Sequence[Place] = (), *, options: UpdateOptions) -> Update:
    """Add new downloads to a study, code only those, draw the sample that they need, and refresh findings.

    The findings wait until people have coded that sample. A running workbench then refreshes them by itself,
    and otherwise the next call does.

    Args:
        study: The folder of a study that has a model.
        source: Files, folders or globs. Texts that the study has already are passed over.

    Example:
        >>> newscoder.update("my-study", "downloads/").to_check
    """
    folder = Path(study).expanduser()
    if not ((folder / DATABASE).exists() or backups.newest_first(folder)):
        raise NewscoderError(
            f"{folder} is no study's folder.", "Name the folder first, and then the downloads."
        )
    sources = [source] if isinstance(source, str | os.PathLike) else list(source)
    with _working_on(folder, options) as project:
        if reason := analysis.waits_for_model(project):
            raise NewscoderError(reason, f'Open the study with: newscoder open "{folder}"')
        first_job = jobs.next_number(project)
        delivery = _add(project, sources) if sources else {}
        updating.begin(project)
        _wait(project)
        return _outcome(project, delivery, jobs.since(project, first_job))


@contextmanager
def _working_on(folder: Path, options: UpdateOptions) -> Iterator[Project]:
    """If the workbench has the study open, that does the work."""
    server = Endpoint.named(options.endpoint, options.send_texts)
    with ExitStack() as stack:
        try:
            project = stack.enter_context(opening.opened(folder))
        except opening.InUseError:
            if not ((note := opening.read_note(folder)) and note.url):
                raise
            project = stack.enter_context(Project(folder))
        else:
            backups.back_up_daily(project, date.today())
            executor = JobRunner(project, picks=False)
            if server:
                executor.connect(Connection("", server.url, options.send_texts, server.key))
            stack.enter_context(executor.running())
        yield project


def _add(project: Project, sources: Sequence[Place]) -> dict[str, Any]:
    delivery = uploads.add_files(project, [Path(each) for each in sources])
    for warning in delivery["warnings"]:
        warn(warning)
    if not (delivery["added"] or delivery["corrected"]):
        with suppress(NewscoderError):  # a run without news leaves no line in the list of files
            uploads.erase(project, delivery["id"])
    return delivery


def _wait(project: Project) -> None:
    told = set[int]()
    while updating.is_busy(project):
        if not opening.is_in_use(project.folder):
            raise NewscoderError(
                "The workbench stopped before the update was done.", "Run the command again."
            )
        for job in jobs.active(project)[:1]:
            if job.id not in told:
                remark(f"{job.title}…")
                told.add(job.id)
        check_cancelled()
        sleep(0.2)


def _outcome(project: Project, delivery: dict[str, Any], work: Sequence[jobs.Job]) -> Update:
    for warning in dict.fromkeys(warning for job in work for warning in job.warnings):
        warn(warning)
    if failures := [f"{job.title} did not work. {job.cause}" for job in work if job.state == "failed"]:
        raise NewscoderError(" ".join(failures), "The texts are in the study, and the next run goes on.")
    sample, has_coded = updating.open_sample(project), any(job.kind == "code" for job in work)
    facts = (read_sidecar(project.folder / CODED_ARCHIVE) or {}) if has_coded else {}
    return Update(
        coded=facts.get("new_documents", 0),
        found=delivery.get("found", 0),
        added=delivery.get("added", 0) - delivery.get("excluded", 0),
        unlike_training=facts.get("new_unlike_training", False),
        round=rounds.get(project, sample[0])["name"] if sample else None,
        to_check=sample[1] if sample else 0,
        refreshed=[job.output for job in work if job.state == "done"],
        out_of_date=[job.output for job, changes in results.listed(project, analysis.FINDINGS) if changes],
        waits_for=analysis.waits_for_sample(project),
    )
