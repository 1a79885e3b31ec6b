"""Run the workbench on a study's folder, or join the one that runs on it."""

import asyncio
import ipaddress
import re
import socket
import ssl
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from threading import Event, Thread
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI

from newscoder.core.errors import NewscoderError
from newscoder.core.run import Cancelled, cancellable, remark, warn
from newscoder.project import backups, links, opening, people
from newscoder.project.project import Project, study_path
from newscoder.web.listening import listen, network_address
from newscoder.web.workbench import https
from newscoder.web.workbench.access import UNENCRYPTED, Site
from newscoder.web.workbench.app import make_app
from newscoder.web.workbench.frame import Notice
from newscoder.web.workbench.options import OpenOptions

LOCAL = "127.0.0.1"
FIRST_PORT = 8766

_BACKUP_SECONDS, _NOTE_SECONDS = 600, 2


def open_workbench(folder: Path, options: OpenOptions) -> tuple[str, bool]:
    """Run until interrupted. Give the address, and whether it is that of a workbench that ran already."""
    _check(options)
    folder = study_path(folder)
    with ExitStack() as stack:
        try:
            project = stack.enter_context(
                opening.opened(folder, take_over=options.take_over, restore=options.restore)
            )
        except opening.InUseError:
            if not (note := opening.read_note(folder)) or not note.url:
                raise
            return _join(folder, note.url, options), True
        return _serve(project, stack.enter_context(_listen(project, options)), options), False


def _serve(project: Project, listener: socket.socket, options: OpenOptions) -> str:
    host, port = listener.getsockname()[:2]
    local, site = addresses(host, port, options)
    context = _given_context(options)
    if site.serves_https and not context:
        certificate = https.self_signed(urlsplit(site.url).hostname or LOCAL)
        context = https.server_context(certificate)
        site = replace(site, fingerprint=https.fingerprint(certificate))
    app = make_app(project, site)
    config = uvicorn.Config(
        app,
        log_level="error",
        access_log=False,  # paths hold secrets
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=5,
        http=https.either_protocol(context) if context else "auto",
    )
    server = uvicorn.Server(config)

    def stop_if_taken_over(stopped: Event) -> None:
        if opening.taken_over_by(project.folder):
            server.should_exit = True

    opening.write_note(project.folder, local)
    links.drop_printed(project)
    if site.shared:
        _announce(app, project, site)
    with (
        _repeating(lambda stopped: _back_up(app, project, stopped), _BACKUP_SECONDS),
        _repeating(stop_if_taken_over, _NOTE_SECONDS),
        suppress(KeyboardInterrupt),
        asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner,
    ):
        _enter(project, local, options)
        remark("Keep this window open while people work. Ctrl+C stops the workbench, and loses nothing.")
        runner.run(server.serve([listener]))
    if machine := opening.taken_over_by(project.folder):
        raise NewscoderError(f"The study was opened on the computer {machine}, so it has stopped here.")
    return local


def addresses(host: str, port: int, options: OpenOptions) -> tuple[str, Site]:
    """Give the address for a browser on this machine, and the site that everyone's links name."""
    serves_https = _serves_https(host, options)
    scheme = "https" if serves_https else "http"
    is_any = host in ("0.0.0.0", "::")
    name = f"[{host}]" if ":" in host else host
    public = (options.url or f"{scheme}://{network_address() if is_any else name}:{port}").lower()
    url = re.sub(r"^(http:.*):80$|^(https:.*):443$", r"\1\2", public.rstrip("/"))
    site = Site(url, options.share, serves_https)
    if options.certificate:  # it is valid for the public name alone
        return url, site
    return f"{scheme}://{LOCAL if is_any else name}:{port}", site


def _serves_https(host: str, options: OpenOptions) -> bool:
    if options.certificate:
        return True
    is_behind_proxy = bool(options.url) and ipaddress.ip_address(host).is_loopback
    wants_http = options.plain_http or urlsplit(options.url or "").scheme == "http"
    return options.share and not (is_behind_proxy or wants_http)


def _announce(app: FastAPI, project: Project, site: Site) -> None:
    remark(f"Coders reach it at {site.url}, each by their link from the page Team.")
    if not site.is_secure:
        warn(UNENCRYPTED)
    if site.fingerprint:
        remark(
            "The connection is encrypted with this computer's own certificate, so each browser asks once "
            f"whether to trust it. Its SHA-256 fingerprint is\n{site.fingerprint}"
        )
    last = project.setting("address")
    if last and urlsplit(last).netloc != urlsplit(site.url).netloc:
        text = (
            f"The workbench was last shared at {last}, and is now at {site.url}. Coders' links go on working "
            "if they put the new address in place of the old."
        )
        warn(text)
        app.state.standing["address"] = Notice(text, "caution")
    project.set("address", site.url)


def _check(options: OpenOptions) -> None:
    if not options.share and (options.host or options.url or options.plain_http):
        raise NewscoderError("--host, --url and --plain-http are for a shared workbench.", "Add --share.")
    if options.url:
        parts = urlsplit(options.url)
        if (
            parts.scheme not in ("http", "https")
            or not parts.hostname
            or parts.path.strip("/")
            or parts.query
        ):
            raise NewscoderError(
                f'"{options.url}" is no address of a whole site.',
                "Give one such as --url https://coding.example.org",
            )
    if options.key and not options.certificate:
        raise NewscoderError("A key is of no use without its certificate.", "Add --certificate.")
    if options.certificate and (options.plain_http or urlsplit(options.url or "").scheme == "http"):
        raise NewscoderError(
            "A certificate is for HTTPS.", "Leave out --plain-http, and begin --url with https://."
        )
    _given_context(options)


def _given_context(options: OpenOptions) -> ssl.SSLContext | None:
    if not options.certificate:
        return None
    key = Path(options.key).expanduser() if options.key else None
    return https.server_context(Path(options.certificate).expanduser(), key)


def _listen(project: Project, options: OpenOptions) -> socket.socket:
    """Keep a study's port, since people's links name it, and so do the codes that wait in their browsers."""
    host = options.host or ("0.0.0.0" if options.share else LOCAL)
    last = int(project.setting("port") or FIRST_PORT)
    for port in range(last, min(last + 20, 65536)) if options.port is None else [options.port]:
        try:
            listener = listen(host, port)
        except OSError as error:
            cause = error.strerror
            continue
        if not project.setting("port") or options.port:
            project.set("port", listener.getsockname()[1])
        elif options.port is None and port != last:
            warn(f"Port {last} is in use, so the study is at port {port} for now. Links name the port.")
        return listener
    raise NewscoderError(
        f"Cannot listen on {host}, port {port}: {cause}.", "Check --host, or choose another --port."
    )


def _enter(project: Project, url: str, options: OpenOptions) -> None:
    link = f"{url}/enter/{links.new(project, people.OWNER)}"
    remark(
        f"The workbench for {project.name} is at this link, which is yours alone and works for an hour:"
        f"\n\n    {link}\n"
    )
    if not options.no_browser:
        Thread(target=webbrowser.open, args=[link]).start()  # it can wait for the browser to close


def _join(folder: Path, url: str, options: OpenOptions) -> str:
    if options.share or options.certificate or options.port or options.restore:
        raise NewscoderError(
            f"The study {folder} is open already, at {url}.",
            "To open it with other flags, first stop it with Ctrl+C in its window.",
        )
    with Project(folder) as project:
        _enter(project, url, options)
    return url


def _back_up(app: FastAPI, project: Project, stopped: Event) -> None:
    try:
        with suppress(Cancelled), cancellable(stopped.is_set):
            backups.back_up_daily(project, date.today())
        app.state.standing.pop("backup", None)
    except backups.DamagedStudyError as error:
        advice = "Export the study now. Then stop the workbench and open it again, to restore a backup."
        app.state.standing["backup"] = Notice(f"{error.cause} {advice}", "bad")
    except NewscoderError as error:
        app.state.standing["backup"] = Notice(f"Today's backup failed. {error.cause}", "bad")


@contextmanager
def _repeating(work: Callable[[Event], None], seconds: float) -> Iterator[None]:
    """Do something now and then, until the block ends. The event tells it of that end."""
    stopped = Event()

    def loop() -> None:
        while not stopped.is_set():
            work(stopped)
            stopped.wait(seconds)

    (thread := Thread(target=loop, daemon=True)).start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
