"""Bring a study up to date: code the new texts, have people check a few, and compute the findings again.

People take days over their part, so the stage is kept in the study, and the executor moves it on.
"""

from newscoder.core.errors import NewscoderError
from newscoder.project import analysis, coded_items, jobs, people, rounds
from newscoder.project.project import Project

_STAGE = "update"
_CODING, _CHECKING = "coding", "checking"


def begin(project: Project) -> None:
    if reason := analysis.waits_for_model(project):
        raise NewscoderError(reason)
    if analysis.archive_changes(project):
        analysis.code(project)
    project.set(_STAGE, _CODING)


def is_busy(project: Project) -> bool:
    """Say whether the computer has more to do, before people have."""
    return project.setting(_STAGE) == _CODING or bool(jobs.active(project))


def advance(project: Project) -> bool:
    """Take the next step if it is due, while no job is under way. Give whether one was taken."""
    stage = project.setting(_STAGE)
    if stage == _CODING and analysis.archive_changes(project):  # the coding failed, or was cancelled
        project.set(_STAGE, "")
    elif stage == _CODING:
        _ask_for_sample(project)
        _refresh_unless_waiting(project)
    elif stage == _CHECKING and not open_sample(project):
        _refresh_unless_waiting(project)
    else:
        return False
    return True


def _refresh_unless_waiting(project: Project) -> None:
    if open_sample(project):
        project.set(_STAGE, _CHECKING)
    else:
        analysis.refresh(project)
        project.set(_STAGE, "")


def open_sample(project: Project) -> tuple[int, int] | None:
    """Give the validation round that people have yet to finish, and how many of its items are left."""
    for each in rounds.listed(project):
        if each["purpose"] == "validation" and not each["closed"]:
            progress = rounds.progress(project, each["id"])
            if progress.finished < progress.items:
                return each["id"], progress.items - progress.finished
    return None


def owner_is_checking(project: Project) -> bool:
    """Say whether the owner codes an unfinished validation round, and so must not see the model's codes."""
    sample = open_sample(project)
    return sample is not None and any(person.is_owner for person in rounds.coders_of(project, sample[0]))


def _ask_for_sample(project: Project) -> None:
    """Those who coded the last sample get this one. A study's first sample is left to its owner."""
    earlier = [each["id"] for each in rounds.listed(project) if each["purpose"] == "validation"]
    if not earlier or open_sample(project) or not (size := coded_items.size_for_new_texts(project)):
        return
    coders = [person.id for person in rounds.coders_of(project, earlier[0])] or [people.OWNER]
    try:
        rounds.start(project, rounds.Plan(purpose="validation", size=size, coders=coders))
    except NewscoderError as error:  # it is shown as any failure of background work is
        notice = jobs.add(project, "sample", "Drawing a sample of the new texts", "sample", [])
        jobs.end(project, jobs.get(project, notice), "failed", error.cause)
