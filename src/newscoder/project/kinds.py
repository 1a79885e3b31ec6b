"""The kinds of background work.

To add one, give any module of this package a list `KINDS`. It is found by itself, and `queue` then runs it in
the background, marks its result when that is out of date, and can refresh it and put it into the appendix.
"""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from newscoder.core.errors import NewscoderError
from newscoder.core.options import as_texts
from newscoder.project import jobs
from newscoder.project.freshness import ResultInput
from newscoder.project.jobs import Call, Job
from newscoder.project.project import Project

_PATHS = {
    *("study", "model", "source", "sheets", "coded", "codes", "paths", "out"),
    *("marks", "marks_out", "model_marks", "series", "links", "events"),
}
"""Any call may have these arguments, as long as they lie within the study's folder."""


@dataclass(frozen=True, kw_only=True)
class Kind:
    name: str
    functions: Mapping[str, Sequence[str]]
    """What its jobs may call, with the arguments that are no paths.

    A name is that of a public function, or `module.function` within this package.
    """
    rests_on: Sequence[ResultInput] = ()
    files: Sequence[str] = ()
    """Those in its output folder that screens read, and that must be as they were written."""
    waits_for: Callable[[Project], str] = lambda project: ""
    """Says why it is not possible yet, if so. It is asked when a job is queued, and when that starts."""
    plan: Callable[[Project, Job], Sequence[Call]] = lambda project, job: job.calls
    """Gives the calls when a job starts, if they depend on the study as it then is."""
    keep: Callable[[Project, Job, Any], None] = lambda project, job, result: None
    """Stores what its last call gave, if that is a list or a dict, since a child only reads the database."""
    asks_language_model: Callable[[Project, Job], bool] = lambda project, job: False
    in_appendix: bool = False
    is_refreshed: bool = False
    """Its results are computed again when the study is brought up to date."""


@cache
def all_kinds() -> dict[str, Kind]:
    names = (each.name for each in pkgutil.iter_modules([str(Path(__file__).parent)]))
    modules = (import_module(f"{__package__}.{name}") for name in names)
    return {kind.name: kind for module in modules for kind in getattr(module, "KINDS", ())}


def kind_of(job: Job) -> Kind:
    """A job of an unknown kind may call nothing."""
    return all_kinds().get(job.kind) or Kind(name=job.kind, functions={})


def waits_for(project: Project, kind: str) -> str:
    return all_kinds()[kind].waits_for(project)


def queue(project: Project, kind: str, title: str, output: str, calls: Sequence[Call]) -> int:
    """Asking again for what is under way, as by a double click, adds nothing. Any other order replaces it."""
    if reason := waits_for(project, kind):
        raise NewscoderError(reason)
    last = jobs.latest(project, output)
    if last and last.state == "waiting" and last.does(calls):
        return last.id
    if last and last.state == "running" and last.does(calls) and not changes_since(project, last):
        return last.id
    return jobs.add(project, kind, title, output, calls)


def again(project: Project, job: Job) -> int:
    return queue(project, job.kind, job.title, job.output, job.calls)


def basis(project: Project, job: Job) -> dict[str, str]:
    """Give the present fingerprints of all that a job's result rests on."""
    return {each.name: each.fingerprint(project, job) for each in kind_of(job).rests_on}


def changes_since(project: Project, job: Job) -> list[str]:
    """Say what is no longer as it was when a job ran."""
    return [
        each.change
        for each in kind_of(job).rests_on
        if (each.counts_if_absent or job.basis.get(each.name))
        and job.basis.get(each.name) != each.fingerprint(project, job)
    ]


def check_allowed(project: Project, job: Job, calls: Sequence[Call]) -> None:
    """A study may come from anyone, with its jobs. So a job stays within what the screens ask for."""
    functions, folder = kind_of(job).functions, project.folder.resolve()
    for name, arguments in calls:
        paths = [path for key in _PATHS & set(arguments) for path in as_texts(arguments[key])]
        if (
            name not in functions
            or set(arguments) - {*functions[name], *_PATHS, "force"}
            or not all((folder / Path(path).expanduser()).resolve().is_relative_to(folder) for path in paths)
        ):
            raise NewscoderError("This job asks for something that the workbench never does.")
