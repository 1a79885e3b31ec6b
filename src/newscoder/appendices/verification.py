"""Run a command of the replication folder as a reader would, and compare its figures with the study's."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from newscoder.appendices.outputs import Output
from newscoder.core.errors import NewscoderError, some

_OUTPUTS = {"merge": "final.parquet", "events": "events"}
"""Of the commands that must write one."""


def verify(output: Output, words: Sequence[str], folder: Path) -> None:
    if any(word.startswith("--out") for word in words):
        raise NewscoderError("its record is damaged")
    with tempfile.TemporaryDirectory() as scratch:
        out = ["--out", str(Path(scratch, _OUTPUTS[output.command]))] if output.command in _OUTPUTS else []
        done = subprocess.run(
            [sys.executable, "-P", "-m", "newscoder", *words, *out, "--json"],
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=os.environ | {"PYTHONUTF8": "1"},
        )
    if done.returncode:
        message = " ".join(done.stderr.rpartition("Error: ")[2].split())
        raise NewscoderError(f"its command stops there ({message[:300].rstrip('.')})")
    facts = output.facts["merged"] if output.command == "merge" else output.facts
    again = json.loads(done.stdout)
    had, has = ({row["variable"] for row in each.get("estimates", ())} for each in (facts, again))
    if had - has:
        raise NewscoderError(
            f"the shares of {some(sorted(had - has))} need words of the texts, which it lacks"
        )
    before, now = (_figures(output.command, each) for each in (facts, again))
    if before.shape != now.shape or not np.allclose(before, now, rtol=1e-6, equal_nan=True):
        raise NewscoderError("its command gives other figures there, as when codes have changed since")


def _figures(command: str, facts: Mapping[str, Any]) -> np.ndarray:
    if command in ("merge", "agreement"):
        keys = ("human", "model", "changed") if command == "merge" else ("items", "agreement", "alpha")
        rows = [[entry[key] for key in keys] for entry in facts["variables"].values()]
    elif command == "events":
        rows = [[row["listed"], row["count"], *(row["count_ci"] or (None, None))] for row in facts["counts"]]
    else:
        estimates = (row for key in ("estimates", "means", "coefficients") for row in facts.get(key, ()))
        rows = [[row["estimate"], *(row["ci"] or (None, None))] for row in estimates]
    return np.array(rows, dtype=float)
