"""The workbench's end of a worker process."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic
from typing import Any, Self

from newscoder.project.jobs import Call

Event = Mapping[str, Any]

_POLL_SECONDS = 0.2


class Child:
    def __init__(self, folder: Path, api_key: str = "") -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "newscoder.project.worker"],  # -P: run nothing from the folder
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=folder,
            env=os.environ | {"NEWSCODER_ENDPOINT": "", "NEWSCODER_API_KEY": api_key},
            encoding="utf-8",
            errors="replace",
            # Ctrl+C is for the workbench, which then stops its child in good order.
            start_new_session=True,
            creationflags=getattr(subprocess, "IDLE_PRIORITY_CLASS", 0)
            | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._events = SimpleQueue[Event]()
        self._last_error = "the system ended it, perhaps for want of memory"
        self._readers = [Thread(target=read, daemon=True) for read in (self._read_events, self._read_errors)]
        for reader in self._readers:
            reader.start()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(self, calls: Sequence[Call], show: Callable[[Event], None], stop: Callable[[], bool]) -> Event:
        """Give the last event, which has a `state`. Once `stop` says so, the child ends for good."""
        assert self._process.stdin
        with suppress(OSError):  # it has died, as is found below
            print(json.dumps(calls), file=self._process.stdin, flush=True)
        asked = monotonic()
        while self.is_alive or not self._events.empty():
            with suppress(Empty):
                if "state" in (event := self._events.get(timeout=_POLL_SECONDS)):
                    return event
                show(event)
            if monotonic() - asked > _POLL_SECONDS:
                asked = monotonic()
                if stop():
                    self.close()
            if not self.is_alive:
                for reader in self._readers:
                    reader.join(1)
        return {"state": "failed", "cause": f"The work stopped unexpectedly: {self._last_error}"}

    def close(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        self._process.wait()

    def _read_events(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                with suppress(ValueError, TypeError):  # a library may print past Python
                    self._events.put(dict(json.loads(line)))

    def _read_errors(self) -> None:
        assert self._process.stderr
        with self._process.stderr as lines:
            for line in filter(str.strip, lines):
                self._last_error = line.strip()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
