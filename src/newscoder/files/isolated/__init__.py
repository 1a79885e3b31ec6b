"""Run the parsers of PDF, Word and Excel files in a process of their own.

A small file can unpack to gigabytes inside such a parser, which then takes its process with it. Here that
process is watched and can be replaced. The modules of this package run in it, and import little.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil

from newscoder.core.run import check_cancelled

T = TypeVar("T")

MAX_MEMORY = 1_500_000_000
MAX_STEP_SECONDS = 20
"""Of CPU time, for one page of a PDF or one worksheet. A large file gets more of both, as it needs more."""
_MEMORY_PER_BYTE = 40
_SECONDS_PER_BYTE = 1e-6

_ONE_AT_A_TIME = threading.Lock()


class OverLimitError(Exception):
    """The parser needed too much memory or time, or it crashed."""


class _Parser:
    def __init__(self) -> None:
        self.owner = os.getpid()
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__name__}.process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(str(Path(x).resolve()) for x in sys.path if x)},
            cwd=sys.prefix,  # on Windows, nobody could move a folder that it stayed in
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        # On Windows, the python.exe of a virtual environment only starts the real one.
        self._process = psutil.Process(self._receive())
        self._steps = 0
        atexit.register(self.stop)

    @property
    def is_usable(self) -> bool:
        return self.owner == os.getpid() and self._child.poll() is None

    def run(self, function: Callable[..., Iterator[T]], arguments: tuple[Any, ...]) -> list[T]:
        done, results = threading.Event(), list[T]()
        size = sum(len(argument) for argument in arguments if isinstance(argument, bytes))
        watch = threading.Thread(target=self._watch, args=[done, size], daemon=True)
        watch.start()
        try:
            assert self._child.stdin
            pickle.dump((function, arguments), self._child.stdin)
            self._child.stdin.flush()
            while (reply := self._receive())[0] == "result":
                results.append(reply[1])
                self._steps += 1
                check_cancelled()
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            self.stop()
            raise OverLimitError from error
        except BaseException:
            self.stop()
            raise
        finally:
            done.set()
            watch.join()
        with suppress(psutil.Error):
            if self._process.memory_info().rss > MAX_MEMORY / 5:  # the next file gets all of the allowance
                self.stop()
        if reply[1]:
            raise OverLimitError if isinstance(reply[1], MemoryError) else reply[1]
        return results

    def _receive(self) -> Any:
        assert self._child.stdout
        return pickle.load(self._child.stdout)

    def _watch(self, done: threading.Event, size: int) -> None:
        most_memory = max(MAX_MEMORY, min(_MEMORY_PER_BYTE * size, psutil.virtual_memory().total // 2))
        most_seconds = max(MAX_STEP_SECONDS, _SECONDS_PER_BYTE * size)
        step, since = -1, 0.0
        with suppress(psutil.Error):
            while not done.wait(0.05):
                seconds = sum(self._process.cpu_times()[:2])
                if step != self._steps:
                    step, since = self._steps, seconds
                if self._process.memory_info().rss > most_memory or seconds - since > most_seconds:
                    self._process.kill()

    def stop(self) -> None:
        if self.owner == os.getpid():
            with suppress(psutil.Error):
                self._process.kill()
            with suppress(OSError), self._child:
                pass  # leaving the block closes the pipes, and waits
            atexit.unregister(self.stop)


_parser: _Parser | None = None


def parsed(function: Callable[..., Iterator[T]], *arguments: Any) -> list[T]:
    """Give all that a generator of this package yields, or raise what it raises."""
    global _parser
    with _ONE_AT_A_TIME:
        if not (_parser and _parser.is_usable):
            _parser = _Parser()
        return _parser.run(function, arguments)
