"""The workbench's app: its screens, its static files, and its answers to errors."""

import errno
import mimetypes
import pkgutil
from importlib import import_module
from pathlib import Path
from types import ModuleType

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from newscoder.core.errors import NewscoderError
from newscoder.project.project import Project
from newscoder.study.store.database import StorageError
from newscoder.web.workbench import screens
from newscoder.web.workbench.access import Access, Site
from newscoder.web.workbench.frame import Unconfirmed, problem

_HERE = Path(__file__).parent


def screen_modules() -> list[ModuleType]:
    names = (each.name for each in pkgutil.iter_modules(screens.__path__))
    return [import_module(f"{screens.__name__}.{name}") for name in names]


def make_app(project: Project, site: Site) -> FastAPI:
    # FastAPI's own documentation pages load scripts from the internet, and its telemetry records errors.
    app = FastAPI(openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})
    modules = screen_modules()
    for module in modules:
        app.include_router(module.router)
    app.state.project, app.state.site = project, site
    app.state.navigation = sorted(entry for module in modules for entry in getattr(module, "NAVIGATION", ()))
    app.state.notices = {}  # by person, for their next page
    app.state.standing = {}  # by topic, on each of the owner's pages for as long as they hold

    # The Windows registry often calls scripts plain text, which a browser then refuses to run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/static", StaticFiles(directory=_HERE / "static"))
    app.mount("/shared", StaticFiles(directory=_HERE.parent / "static"))
    app.add_middleware(Access, project=project, site=site)
    for kind in (NewscoderError, Unconfirmed, HTTPException, RequestValidationError, OSError, Exception):
        app.add_exception_handler(kind, _answer)
    return app


def _answer(request: Request, error: Exception) -> Response:
    match error:
        case Unconfirmed():
            return JSONResponse({"question": error.question, "button": error.button}, 409)
        case NewscoderError():
            return problem(request, 507 if isinstance(error, StorageError) else 422, error.cause)
        case HTTPException(__cause__=OSError() as failure):  # an upload is kept in a temporary file
            return _answer(request, failure)
        case OSError():
            return problem(request, 507, _explained(error))
        case HTTPException():
            cause = "There is no such page." if error.status_code == 404 else error.detail
            return problem(request, error.status_code, cause)
        case RequestValidationError():
            first = error.errors()[0]
            return problem(request, 422, f'Check "{first["loc"][-1]}": {first["msg"]}.')
    cause = (
        f"newscoder has met a fault of its own ({type(error).__name__}). What was saved before is safe. The "
        "window that runs the workbench shows the details, which the developers would like to see."
    )
    return problem(request, 500, cause)


def _explained(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or "temporary directory" in str(error):
        return "A disk is full: the study's, or the one for temporary files. Make room, and try again."
    return f"Cannot use {error.filename or 'a file'}: {error.strerror or error}."
