"""Work in the background: its progress on any page, and the button that stops it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import JSONResponse

from newscoder.core.recommendations import recommended_steps
from newscoder.project import jobs
from newscoder.project.executor import JobRunner
from newscoder.project.messages import for_screen
from newscoder.web.workbench.frame import TEMPLATES, Id, Study, fragment, go


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with _executor_of(app).running():
        yield


def _executor_of(app: FastAPI) -> JobRunner:
    if not hasattr(app.state, "executor"):
        app.state.executor = JobRunner(app.state.project)
    executor: JobRunner = app.state.executor
    return executor


async def _executor(request: Request) -> JobRunner:
    return _executor_of(request.app)


TEMPLATES.globals["last_done"] = jobs.last_done
TEMPLATES.globals["recommended_steps"] = recommended_steps
TEMPLATES.filters["for_screen"] = for_screen

router = APIRouter(prefix="/jobs", lifespan=_lifespan)
Background = Annotated[JobRunner, Depends(_executor)]


def started(request: Request, path: str, text: str = "") -> Response:
    """Answer the form that queued a job."""
    _executor_of(request.app).wake()
    return go(request, path, text)


@router.get("")
def progress(project: Study, executor: Background) -> Response:
    return fragment(
        "jobs.html",
        jobs=jobs.unfinished(project),
        progress=executor.progress,
        last_done=jobs.last_done(project),
    )


@router.post("/{number}/cancel")
def cancel(project: Study, executor: Background, number: Id) -> Response:
    executor.cancel(jobs.get(project, number))
    return JSONResponse({"go": ""})
