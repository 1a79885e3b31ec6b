"""Who may ask for what. Every request passes here before its body is read."""

import ipaddress
import socket
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from newscoder.project import links, people
from newscoder.project.project import Project
from newscoder.study.store.database import StorageError
from newscoder.web.workbench.frame import problem

MAX_UPLOAD_MB = 500
MAX_CODER_MB = 5
UNENCRYPTED = (
    "This workbench is shared without HTTPS. Anyone who can watch the network can read the texts and the "
    "codes, and can copy a person's link and act as them. Do this only on a network that you trust."
)

_OPEN_TO_ALL = ("/enter/", "/static/", "/shared/")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Site:
    """Where the workbench is reached."""

    url: str
    """What people's links begin with."""
    shared: bool = False
    serves_https: bool = False
    """The workbench does so itself, and no proxy."""
    fingerprint: str = ""
    """Of its certificate, if that is self-signed."""

    @property
    def is_secure(self) -> bool:
        return self.url.startswith("https:")

    def answers_to(self, host: str) -> bool:
        """A hostile page can point its own name at this machine, but it cannot pose as a bare IP address."""
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            if name in ("localhost", "127.0.0.1", urlsplit(self.url).hostname):
                return True
            machine = socket.gethostname().lower()  # earlier links named it
            return self.shared and (name == machine or bool(ipaddress.ip_address(name)))
        return False


def cookie_name(project: Project) -> str:
    """Cookies do not tell ports apart, and two studies may be open at once."""
    return f"newscoder-{project.id}"


class Access:
    def __init__(self, app: ASGIApp, project: Project, site: Site) -> None:
        self.app, self.project, self.site = app, project, site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        try:
            self._check_site(request)
            if self.site.serves_https and request.url.scheme != "https":
                redirect = RedirectResponse(request.url.replace(scheme="https"), 307)
                return await redirect(scope, receive, with_headers)
            request.state.person = await run_in_threadpool(self._person, request)
            receive = _limited(request, receive)
        except HTTPException as error:
            return await problem(request, error.status_code, error.detail)(scope, receive, with_headers)
        except StorageError as error:
            return await problem(request, 507, error.cause)(scope, receive, with_headers)
        return await self.app(scope, receive, with_headers)

    def _check_site(self, request: Request) -> None:
        host = request.headers.get("host", "").lower()
        if not self.site.answers_to(host):
            raise HTTPException(
                403, "The workbench does not answer to this address. Use the link you were given."
            )
        origins = (f"{request.scope['scheme']}://{host}", self.site.url)
        is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        is_visit = request.method == "GET" and request.headers.get("sec-fetch-mode") == "navigate"
        if request.headers.get("origin", origins[0]) not in origins or (is_foreign and not is_visit):
            raise HTTPException(403, "The workbench answers only its own pages.")

    def _person(self, request: Request) -> people.Person | None:
        path = request.scope["path"]
        if path.startswith(_OPEN_TO_ALL):
            return None
        person = links.holder(self.project, request.cookies.get(cookie_name(self.project), ""))
        if person is None:
            raise HTTPException(
                401,
                "Open your personal link to come in. If it no longer works, ask the study's owner for a new "
                "one. If you are the owner, open the study again, as you did the first time.",
            )
        if not (person.is_owner or path in ("/", "/code") or path.startswith(("/code/", "/manual/"))):
            raise HTTPException(403, "This page is for the study's owner.")
        return person


def _limited(request: Request, receive: Receive) -> Receive:
    """Refuse a body past the limit: at once if it states its length, and else when it gets there."""
    person = request.state.person
    megabytes = MAX_UPLOAD_MB if person and person.is_owner else MAX_CODER_MB
    refusal = HTTPException(413, f"This is more than the limit of {megabytes} MB. Send it in several parts.")
    if int(request.headers.get("content-length", 0)) > megabytes * 10**6:
        raise refusal
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > megabytes * 10**6:
            raise refusal
        return message

    return counted
