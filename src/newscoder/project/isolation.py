"""Read what users upload in a child process, so that no file can crash or exhaust the workbench."""

import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from newscoder.core.errors import NewscoderError
from newscoder.core.run import collecting_warnings, showing_warnings_ourselves, warn

T = TypeVar("T")

MAX_MINUTES = 30
_ADVICE = "Nothing was changed. If it is very large, split it. If not, it may be damaged: save it anew."


def run_apart(name: str, call: Callable[[], T]) -> T:
    """Give the result of a `partial` that reads the file `name`, with its warnings and its errors."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "call.pickle")
        path.write_bytes(pickle.dumps(call))
        try:
            child = subprocess.run(
                [sys.executable, "-P", "-m", __name__, str(path)],  # -P: run nothing from the current folder
                stdin=subprocess.DEVNULL,
                timeout=60 * MAX_MINUTES,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise NewscoderError(f"Reading {name} took over {MAX_MINUTES} minutes. {_ADVICE}") from None
        if child.returncode:
            raise NewscoderError(f"Reading {name} failed, or took more memory than there is. {_ADVICE}")
        result: T
        result, warnings, refusal = pickle.loads(path.read_bytes())
    if refusal:
        raise NewscoderError(*refusal)
    for warning in warnings:
        warn(warning)
    return result


def _main(path: Path) -> None:
    with showing_warnings_ourselves(), collecting_warnings() as warnings:
        try:
            result, refusal = pickle.loads(path.read_bytes())(), None
        except NewscoderError as error:
            result, refusal = None, (error.cause, error.hint)
    path.write_bytes(pickle.dumps((result, warnings, refusal)))


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
