"""Run a study's jobs one after the other, each in a child process of low priority."""

import logging
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from newscoder.core.errors import NewscoderError
from newscoder.project import active_learning, analysis, earlier_results, jobs, kinds, results, updating
from newscoder.project.child import Child, Event
from newscoder.project.language_model import TRIAL
from newscoder.project.messages import for_screen
from newscoder.project.project import Project

_POLL_SECONDS = 2
_CONNECT = "Connect it under Model, Language model."


@dataclass(frozen=True)
class Connection:
    """A language model's server. It is kept in memory only, so a copy of the study can send nothing."""

    model: str
    endpoint: str
    send_texts: bool
    key: str = field(repr=False)


@dataclass(frozen=True)
class JobProgress:
    label: str = "Starting"
    share: float | None = None
    note: str = ""
    """What it is waiting for, such as a server that has stopped answering."""


class JobRunner:
    def __init__(self, project: Project, *, picks: bool = True) -> None:
        self.project = project
        self.connection: Connection | None = None
        self.trial: dict[str, Any] | None = None
        """The language model's answers on a few texts, once the connection has proved to work."""
        self.progress = JobProgress()
        self.picker = active_learning.Picker(project)
        self._picks = picks
        self._woken, self._stopping = threading.Event(), threading.Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        """A job that the end of this block interrupts goes on when the study is next opened."""
        earlier_results.carry_over(self.project)
        (thread := threading.Thread(target=self._loop, daemon=True)).start()
        try:
            yield
        finally:
            self._stopping.set()
            self.wake()
            thread.join()

    def wake(self) -> None:
        self._woken.set()

    def connect(self, connection: Connection | None) -> None:
        """Consent ends with its connection, so the jobs that would send texts there are stopped."""
        if self.connection and self.connection != connection:
            for job in jobs.active(self.project):
                if kinds.kind_of(job).asks_language_model(self.project, job):
                    self.cancel(job)
        self.connection, self.trial = connection, None

    def cancel(self, job: jobs.Job) -> None:
        """Stop a job, or put away the notice of its failure."""
        if job.is_active or job.state == "failed":
            jobs.end(self.project, job, "cancelled" if job.is_active else "dismissed", job.cause)

    def _loop(self) -> None:
        while not self._stopping.is_set():
            try:
                if self._turn():
                    continue
            except NewscoderError:
                pass  # a busy or full disk: the next turn tries again
            except Exception:
                logging.getLogger(__name__).exception("Background work failed")
            self._woken.wait(_POLL_SECONDS)
            self._woken.clear()
        self.picker.rest()

    def _turn(self) -> bool:
        if waiting := jobs.active(self.project):
            self._run(waiting[0])
            return True
        if updating.advance(self.project):
            return True
        if self._picks and self.picker.refit_if_due(self._stopping.is_set):
            analysis.train_if_grown(self.project)
        return False

    def _run(self, job: jobs.Job) -> None:
        project, kind = self.project, kinds.kind_of(job)
        asks = kind.asks_language_model(project, job)
        server, self.progress = self.connection if asks else None, JobProgress()

        def is_stopped() -> bool:
            with suppress(NewscoderError):
                return self._stopping.is_set() or not jobs.get(project, job.id).is_active
            return False

        try:
            kinds.check_allowed(project, job, job.calls)
            if reason := kind.waits_for(project):
                raise NewscoderError(reason)
            calls, before = kind.plan(project, job), kinds.basis(project, job)
            kinds.check_allowed(project, job, calls)
            jobs.begin(project, job, calls, before)
            with Child(project.folder, server.key if server else "") as child:
                end = child.call(_with_address(calls, server), self._show, is_stopped)
        except NewscoderError as error:
            end = {"state": "failed", "cause": error.cause}
        except Exception as error:  # or it would be tried for ever, and hold up all later jobs
            end = {"state": "failed", "cause": f"It cannot start: {error}."}
        cause = _worded(end.get("cause", ""), server)
        if server and "--send-texts" in end.get("hint", ""):
            cause += " To allow that, connect it again under Model, Language model."
        if asks and not server and "--endpoint" in end.get("hint", ""):
            cause = f"This needs the language model, which is not connected. {_CONNECT}"
        if job.kind == TRIAL and server is self.connection:
            self.trial = end.get("result")
        if end["state"] == "done":
            # What changed while it ran may or may not be in the result.
            after = kinds.basis(project, job)
            basis = {name: mark if mark == after[name] else "changing" for name, mark in before.items()}
            warnings = [_worded(warning, server) for warning in end["warnings"]]
            with project.transaction():
                kind.keep(project, job, end["result"])
                jobs.set_basis(project, job, basis | {results.MADE: results.identity(project, job.output)})
                jobs.end(project, job, "done", warnings=warnings)
        elif not is_stopped():
            jobs.end(project, job, "failed", cause)

    def _show(self, event: Event) -> None:
        if "note" in event:
            self.progress = replace(self.progress, note=_worded(event["note"], self.connection))
        elif "label" in event:
            self.progress = JobProgress(event["label"], event["share"])


def _with_address(calls: Sequence[jobs.Call], server: Connection | None) -> list[jobs.Call]:
    """The address is added only now, so that the database never holds it."""
    address = {"endpoint": server.endpoint, "send_texts": server.send_texts} if server else {}
    return [(name, {**arguments, **address}) for name, arguments in calls]


def _worded(message: str, server: Connection | None) -> str:
    """Leave out what only a terminal can follow, and the address of a language model's server."""
    if server:
        for address in (server.endpoint, urlsplit(server.endpoint).netloc):
            message = re.sub(re.escape(address), "the address that you gave", message, flags=re.IGNORECASE)
    return for_screen(message)
