"""What the screens share: the page around them, and the answers that a form can get."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

from fastapi import Depends, Form, Query, Request, Response, UploadFile
from fastapi import Path as PathPart
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.background import BackgroundTask

from newscoder.core.errors import NewscoderError, count
from newscoder.core.wording import (
    alpha_figure,
    alpha_with_interval,
    figure,
    percent,
    with_interval,
    without_flags,
)
from newscoder.project.people import Person
from newscoder.project.project import Project


async def _project(request: Request) -> Project:
    project: Project = request.app.state.project
    return project


async def _person(request: Request) -> Person:
    person: Person = request.state.person
    return person


Study = Annotated[Project, Depends(_project)]
Who = Annotated[Person, Depends(_person)]
Id = Annotated[int, PathPart(ge=0, lt=2**53)]
Round = Annotated[int, Query(ge=0, lt=2**53, alias="round")]
"""The round that a page is narrowed to, or 0 for all."""
Text = Annotated[str, Form()]
Ticked = Annotated[bool, Form()]
Several = Annotated[list[str], Form(default_factory=list)]


@dataclass(frozen=True, order=True)
class NavigationEntry:
    """A line of the navigation."""

    place: int
    label: str
    path: str
    icon: str
    """The `d` of an SVG path, drawn as a line in a square of 24."""
    manual: str = "workbench.md"
    """The page of the manual that explains it, and any anchor."""


MY_CODING = NavigationEntry(45, "My coding", "/code", "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3", manual="coders.md")
BOOK = "M12 6c-2-1.5-5-2-8-2v14c3 0 6 .5 8 2 2-1.5 5-2 8-2V4c-3 0-6 .5-8 2zv14"
_FOR_CODERS = [MY_CODING, NavigationEntry(50, "Codebook", "/code/codebook", BOOK, manual="coders.md")]


@dataclass(frozen=True)
class Notice:
    text: str
    tone: str = "good"
    undo: str = ""
    """The path to post to."""


class Unconfirmed(Exception):
    """Makes the browser ask the question, and send the form again with `confirmed`."""

    def __init__(self, question: str, button: str) -> None:
        self.question, self.button = question, button


def moment(time: str) -> str:
    """Word a stored time for this machine's zone."""
    return datetime.fromisoformat(time).astimezone().strftime("%d %b %Y, %H:%M").lstrip("0") if time else ""


TEMPLATES = Environment(
    loader=PackageLoader("newscoder.web.workbench"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(
    figure=figure,
    alpha_figure=alpha_figure,
    alpha_with_interval=alpha_with_interval,
    percent=percent,
    with_interval=with_interval,
    thousands="{:,}".format,
    whole="{:z,.0f}".format,
    counted=count,
    moment=moment,
)


def page(request: Request, template: str, **values: Any) -> HTMLResponse:
    state, person = request.app.state, request.state.person
    entries = state.navigation if person.is_owner else _FOR_CODERS
    within = [entry for entry in entries if f"{request.url.path}/".startswith(f"{entry.path}/")]
    here = max(within, key=lambda entry: len(entry.path), default=None)
    frame = {
        "project": state.project,
        "site": state.site,
        "person": person,
        "navigation": entries,
        "here": here,
        "manual": here.manual if here else "",
        "notices": [*state.notices.pop(person.id, ()), *(state.standing.values() if person.is_owner else ())],
    }
    return fragment(template, **frame | values)


def fragment(template: str, **values: Any) -> HTMLResponse:
    return HTMLResponse(TEMPLATES.get_template(template).render(**values))


def go(
    request: Request, path: str, text: str = "", *, undo: str = "", warnings: Sequence[str] = ()
) -> Response:
    """Answer a form: the browser goes to this page, which then shows the notices."""
    notices = [Notice(text, undo=undo)] if text else []
    notices += [Notice(without_flags(warning), "caution") for warning in warnings]
    request.app.state.notices[request.state.person.id] = notices
    return JSONResponse({"go": path})


def problem(request: Request, status: int, cause: str) -> Response:
    """A script gets the cause as JSON, and a person as a page."""
    if "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"detail": cause}, status)
    return HTMLResponse(TEMPLATES.get_template("problem.html").render(cause=cause, status=status), status)


@contextmanager
def received(uploads: Sequence[UploadFile]) -> Iterator[list[Path]]:
    """Put uploads on the disk under their own names. An error names the file without its temporary folder."""
    with tempfile.TemporaryDirectory() as folder:
        paths: dict[str, Path] = {}
        try:
            for upload in filter(lambda upload: upload.filename, uploads):
                name = PureWindowsPath(upload.filename or "").name.strip(". ") or "file"
                if name.casefold() in paths:
                    raise NewscoderError(f"Two files are called {name}. Add them one after the other.")
                paths[name.casefold()] = Path(folder, name)
                with Path(folder, name).open("wb") as copy:
                    shutil.copyfileobj(upload.file, copy)
        except (OSError, ValueError) as error:
            raise NewscoderError(
                f"Cannot keep the upload {name}: {getattr(error, 'strerror', error)}."
            ) from error
        if not paths:
            raise NewscoderError("Choose a file first.")
        try:
            yield list(paths.values())
        except NewscoderError as error:
            raise type(error)(without_folder(error.cause, Path(folder))) from error


def without_folder(message: str, folder: Path) -> str:
    return message.replace(str(folder / "_")[:-1], "")


def download(name: str, write: Callable[[Path], object]) -> FileResponse:
    """Send the file that a function writes to the path that it is given."""
    folder = tempfile.TemporaryDirectory()
    write(path := Path(folder.name, f"download{Path(name).suffix}"))
    return FileResponse(path, filename=name, background=BackgroundTask(folder.cleanup))
