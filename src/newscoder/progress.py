"""How the library tells of long work without printing.

Remarks and warnings go to the logger "newscoder". Progress goes to whoever listens, such as the
command line's bars.
"""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Advance = Callable[[float], None]
Listener = Callable[[str, float | None], AbstractContextManager[Advance]]

log = logging.getLogger("newscoder")


def _ignore(label: str, total: float | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda amount: None)


_listener: ContextVar[Listener] = ContextVar("listener", default=_ignore)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def filtering(passes: Callable[[logging.LogRecord], bool]) -> Iterator[None]:
    """Show each remark and warning to a function, which decides whether it goes on."""
    log.addFilter(passes)
    try:
        yield
    finally:
        log.removeFilter(passes)


def task(label: str, total: float | None) -> AbstractContextManager[Advance]:
    """Open a piece of long work. Call the function that it gives with each amount done."""
    return _listener.get()(label, total)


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
