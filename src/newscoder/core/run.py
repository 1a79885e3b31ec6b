"""The context of a run: its warnings, its progress and its cancellation.

It lives in a context variable, so two runs in one process never see each other's. A thread that works
for a run must be started in `contextvars.copy_context()`. The library never prints: messages go to
whoever listens, and to the logger "newscoder". A warning is also issued as a `NewscoderWarning`.
"""

import inspect
import logging
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from newscoder.core.api import current_call
from newscoder.core.errors import NewscoderWarning

T = TypeVar("T")
Advance = Callable[[float], None]
ProgressListener = Callable[[str, float | None], AbstractContextManager[Advance]]

_log = logging.getLogger("newscoder")


class Cancelled(BaseException):
    """The run was asked to stop. Like `KeyboardInterrupt`, it passes every `except Exception`."""


@dataclass(frozen=True)
class Message:
    text: str
    is_warning: bool


@dataclass(frozen=True)
class _RunContext:
    progress: ProgressListener = lambda label, total: nullcontext(lambda amount: None)
    filters: tuple[Callable[[Message], bool], ...] = ()
    """Innermost first."""
    is_cancelled: Callable[[], bool] = lambda: False


_current: ContextVar[_RunContext] = ContextVar("run", default=_RunContext())  # noqa: B039 (it is frozen)


@contextmanager
def _with(**changes: Any) -> Iterator[None]:
    token = _current.set(replace(_current.get(), **changes))
    try:
        yield
    finally:
        _current.reset(token)


def listening(listener: ProgressListener) -> AbstractContextManager[None]:
    """Show the progress of all work in this block to a function."""
    return _with(progress=listener)


def cancellable(is_cancelled: Callable[[], bool]) -> AbstractContextManager[None]:
    """Let work in this block raise `Cancelled` at its next step, once the function says so."""
    return _with(is_cancelled=is_cancelled)


def filtering(passes: Callable[[Message], bool]) -> AbstractContextManager[None]:
    """Show each message of this block to a function, which decides whether it goes on."""
    return _with(filters=(passes, *_current.get().filters))


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """Give a list that gathers this block's warnings, each once, so that a result can carry them."""
    collected: list[str] = []

    def note(message: Message) -> bool:
        if message.is_warning and message.text not in collected:
            collected.append(message.text)
        return True

    with filtering(note):
        yield collected


def showing_warnings_ourselves() -> AbstractContextManager[None]:
    """For a program that shows the warnings that it collects, so that Python does not print them too."""
    return warnings.catch_warnings(action="ignore", category=NewscoderWarning)


def warn(text: str) -> None:
    _send(Message(text, is_warning=True))


def remark(text: str) -> None:
    _send(Message(text, is_warning=False))


def _send(message: Message) -> None:
    if not all(passes(message) for passes in _current.get().filters):
        return
    _log.log(logging.WARNING if message.is_warning else logging.INFO, "%s", message.text)
    call = current_call()
    if message.is_warning and not (call and message.text in call.warned):
        if call:
            call.warned.add(message.text)
        warnings.warn(message.text, NewscoderWarning, stacklevel=_callers_level())


def _callers_level() -> int:
    """Count the frames up to the line that called the library, which is the one that Python should name."""
    level, outermost, frame = 0, 0, inspect.currentframe()
    while frame:
        if frame.f_globals.get("__name__", "").startswith("newscoder."):
            outermost = level
        level, frame = level + 1, frame.f_back
    return outermost + 1


def check_cancelled() -> None:
    if _current.get().is_cancelled():
        raise Cancelled


@contextmanager
def task(label: str, total: float | None) -> Iterator[Advance]:
    """Open a piece of long work. Call the function that it gives with each amount done."""
    check_cancelled()
    with _current.get().progress(label, total) as show:

        def advance(amount: float) -> None:
            show(amount)
            check_cancelled()

        yield advance


def track(steps: Collection[T], label: str) -> Iterator[T]:
    with task(label, len(steps)) as advance:
        for step in steps:
            yield step
            advance(1)


def duration(seconds: float) -> str:
    """Word a forecast no more exactly than it deserves."""
    if seconds < 90:
        return "about a minute" if seconds > 40 else "under a minute"
    return f"about {seconds / 60:.0f} minutes" if seconds < 5400 else f"about {seconds / 3600:.0f} hours"
