"""The first release's output folders, which have no record and no JSON."""

import html
import re
from pathlib import Path
from typing import Any

import pandas as pd

from newscoder.core.api import note_input

_WITHOUT_RECORD = {
    "comparison.html": "compare",
    "manifest.json": "train",
    "reliability.csv": "evaluate",
    "estimates.csv": "estimate",
    "agreement.csv": "agreement",
}
"""A folder is known by a file, together with one of `_SECOND_FILES`."""
_SECOND_FILES = ("report.html", "disagreements.csv")


def command_without_record(folder: Path) -> str | None:
    if not any((folder / name).is_file() for name in _SECOND_FILES):
        return None
    return next((command for name, command in _WITHOUT_RECORD.items() if (folder / name).is_file()), None)


def facts_without_record(folder: Path, command: str) -> dict[str, Any]:
    """Estimates and agreement were kept as tables only, and the methods of estimates on their page."""
    names = {"estimate": "estimates.csv", "agreement": "agreement.csv"}
    if command not in names or not (file := folder / names[command]).is_file():
        return {}
    note_input(file)
    table = pd.read_csv(file, dtype=dict.fromkeys(["variable", "code", "group"], str))
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    limits = ("ci_low", "ci_high") if command == "estimate" else ("alpha_low", "alpha_high")
    intervals = [None if row.get(limits[0]) is None else [row[limit] for limit in limits] for row in rows]
    if command == "agreement":
        return {
            "variables": {
                row["variable"]: row | {"alpha_ci": ci} for row, ci in zip(rows, intervals, strict=True)
            }
        }
    methods = re.search(r'class="methods">(.*?)</p>', (folder / "report.html").read_text("utf-8"), re.DOTALL)
    estimates = [row | {"ci": ci} for row, ci in zip(rows, intervals, strict=True)]
    return {"estimates": estimates, "methods": html.unescape(methods[1]) if methods else ""}
