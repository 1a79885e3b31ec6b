"""What the benchmarks share: the real data, timing of whole commands, and Markdown tables."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import psutil

DATA = Path(os.environ.get("NEWSCODER_DATA") or Path(__file__).parents[2] / "shared" / "data") / "benchmarks"
CODEBOOKS = Path(__file__).parent / "codebooks"
FOLDERS = (
    *("police-events", "protest-documents", "protest-sentences"),
    *("gun-frames", "protectionism", "climate-frames"),
)
NEWSCODER = (sys.executable, "-m", "newscoder")


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak resident memory of the command and its children together."""


def run_cold(*command: object) -> Cost:
    """Run a whole command with an empty cache of features."""
    with tempfile.TemporaryDirectory() as cache:
        return run(*command, cache=Path(cache))


def run(*command: object, cache: Path) -> Cost:
    start, before, peak = time.perf_counter(), os.times(), 0
    environment = os.environ | {"NEWSCODER_CACHE": str(cache)}
    process = psutil.Popen(list(map(str, command)), env=environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.2)
    if process.returncode:
        raise SystemExit(f"Failed: {command}")
    after = os.times()
    busy = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(time.perf_counter() - start, busy, peak / 1e6)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in chain([headers, ["---"] * len(headers)], rows):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
    print()
