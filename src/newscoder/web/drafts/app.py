"""The routes. A draft lives in memory for one request, and reaches no file and no log."""

import mimetypes
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ValidationError

from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError
from newscoder.core.run import collecting_warnings
from newscoder.files.documents import keeping_margins
from newscoder.files.sources import read_upload
from newscoder.guidelines.check import TYPED, Submitted, check_documents
from newscoder.guidelines.checker import Checker
from newscoder.guidelines.draft import MAX_CHARACTERS, check_size, title_apart
from newscoder.guidelines.review import About

if TYPE_CHECKING:
    from newscoder.model.predictor import Predictor

T = TypeVar("T")

MAX_UPLOAD_BYTES = 20_000_000
_MAX_JSON_BYTES = 13 * MAX_CHARACTERS  # an emoji takes 12 bytes when it is escaped
_LOCAL = re.compile(r"(?:127\.0\.0\.1|localhost)(?::\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class DraftRequest(BaseModel, extra="forbid"):
    text: str
    title: str = ""
    region: str | None = None
    about: About = About.SUBJECT


def make_app(checker: Checker, model: "Predictor | None" = None, region: str | None = None) -> FastAPI:
    pack = checker.pack
    default_text = pack.region_text(region)
    # FastAPI's documentation pages load scripts from the internet, and its telemetry records errors.
    app = FastAPI(openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})
    one_at_a_time = Lock()  # the checker's memory and the PDF reader are not safe between threads

    async def alone(work: Callable[..., T], *arguments: object) -> T:
        def locked() -> T:
            with one_at_a_time:
                return work(*arguments)

        return await run_in_threadpool(locked)

    @app.get("/api/guidelines")
    def guidelines() -> dict[str, Any]:
        return {
            "title": pack.title,
            "notice": pack.notice,
            "subject": pack.subject_name,
            "regions": [one.name for one in pack.region],
            "region": next((one.name for one in pack.region if one.text == default_text), None),
            "rules": [
                {"id": rule.id, "level": rule.level, "label": rule.label or rule.id, "scope": rule.scope}
                for rule in pack.rule
            ],
        }

    @app.post("/api/check")
    async def check(request: Request) -> dict[str, Any]:
        draft = _parsed(await _body(request, _MAX_JSON_BYTES))
        document = Document(TYPED, draft.text, {"title": draft.title})
        result = await alone(
            check_documents, checker, [Submitted(TYPED, document)], draft.region or region, model, draft.about
        )
        return result.to_dict()

    @app.post("/api/read")
    async def read(request: Request, name: str = "draft.txt") -> dict[str, Any]:
        # The file is the request's body, because a multipart form would be spooled to the disk.
        with collecting_warnings() as warnings, keeping_margins():
            documents = await alone(read_upload, name, await _body(request, MAX_UPLOAD_BYTES))
        if len(documents) > 1:
            raise NewscoderError(
                f"{name} holds {len(documents):,} articles. Open one, or use newscoder check."
            )
        text = (
            title_apart(documents[0].text, documents[0].meta.get("title", "")) + documents[0].text
            if documents
            else ""
        )
        check_size(text, name)
        return {"text": text, "warnings": warnings}

    app.middleware("http")(_only_from_this_machine)
    app.exception_handler(NewscoderError)(lambda request, error: JSONResponse({"detail": str(error)}, 422))
    # The Windows registry often calls scripts plain text, which a browser then refuses to run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/shared", StaticFiles(directory=Path(__file__).parents[1] / "static"))
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app


async def _only_from_this_machine(
    request: Request, respond: Callable[[Request], Awaitable[Response]]
) -> Response:
    """Another site's page shows itself by its Origin or, if its name was pointed here, by the Host."""
    host = request.headers.get("host", "").lower()
    origin = f"http://{host}"
    if not _LOCAL.fullmatch(host) or request.headers.get("origin", origin) != origin:
        refusal = "This server answers only its own page, and programs on this machine, at 127.0.0.1."
        return JSONResponse({"detail": refusal}, 403)
    response = await respond(request)
    response.headers.update(_HEADERS)
    return response


async def _body(request: Request, limit: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise HTTPException(
                413,
                f"The draft is too long. The limit is {MAX_CHARACTERS:,} characters, "
                f"in a file of at most {MAX_UPLOAD_BYTES // 10**6} MB.",
            )
    return bytes(body)


def _parsed(body: bytes) -> DraftRequest:
    try:
        return DraftRequest.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f'"{key}": ' for key in first["loc"])
        raise NewscoderError(
            f'Send JSON such as {{"text": "...", "region": "uk"}}. {place}{first["msg"]}.'
        ) from None
