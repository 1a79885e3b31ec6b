"""The child process of background work. Each line of its input is a list of calls, and it prints events.

The end of its input cancels it, so it never outlives the workbench. It only reads the database.
"""

import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from importlib import import_module
from queue import SimpleQueue
from time import monotonic, sleep
from typing import Any, BinaryIO

import newscoder
from newscoder.core import run
from newscoder.core.errors import NewscoderError
from newscoder.project.jobs import Call

_GRACE_SECONDS = 5
"""A cancelled job that reaches no step within this time is ended. Outputs appear whole or not at all."""

Emit = Callable[..., None]


def main() -> None:
    requests, cancelled, events = SimpleQueue[bytes](), threading.Event(), sys.stdout

    def emit(**event: Any) -> None:
        events.write(f"{json.dumps(event)}\n")
        events.flush()

    def watch(pipe: BinaryIO) -> None:
        for line in pipe:
            requests.put(line)
        cancelled.set()
        requests.put(b"")
        sleep(_GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, args=[_take_input()], daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(19)  # coders come first
    with redirect_stdout(sys.stderr), run.showing_warnings_ourselves(), run.cancellable(cancelled.is_set):
        while line := requests.get():
            emit(**_carry_out(json.loads(line), emit))


def _take_input() -> BinaryIO:
    """Move the pipe away from standard input.

    On Windows, loading a library such as NumPy's touches standard input, and so waits for ever while a thread
    is reading that.
    """
    pipe = os.fdopen(os.dup(0), "rb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    return pipe


def _carry_out(calls: list[Call], emit: Emit) -> dict[str, Any]:
    def tell_of_waiting(message: run.Message) -> bool:
        if message.text.startswith("Waiting"):
            emit(note=message.text)
        return True

    try:
        with (
            run.listening(partial(_progress, emit)),
            run.filtering(tell_of_waiting),
            run.collecting_warnings() as warnings,
        ):
            *_, last = [_function(name)(**arguments) for name, arguments in calls]
    except run.Cancelled:
        return {"state": "cancelled"}
    except NewscoderError as error:
        return {"state": "failed", "cause": error.cause, "hint": error.hint}
    except MemoryError:
        cause = "The computer ran out of memory. Close other programs, and try again."
        return {"state": "failed", "cause": cause}
    return {"state": "done", "warnings": warnings, "result": last if isinstance(last, list | dict) else None}


def _function(name: str) -> Callable[..., Any]:
    module, _, function = name.rpartition(".")
    found: Callable[..., Any] = getattr(
        import_module(f"newscoder.project.{module}") if module else newscoder, function
    )
    return found


@contextmanager
def _progress(emit: Emit, label: str, total: float | None) -> Iterator[run.Advance]:
    done, told = 0.0, 0.0

    def advance(amount: float) -> None:
        nonlocal done, told
        done += amount
        if monotonic() - told > 0.3:
            told = monotonic()
            emit(label=label, share=min(done / total, 1) if total else None)

    advance(0)
    yield advance


if __name__ == "__main__":
    main()
