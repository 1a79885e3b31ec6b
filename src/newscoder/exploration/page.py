"""The folder that `explore` writes: its tables and a report."""

import json
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from newscoder.exploration.result import DEFAULT_LEVEL, LEVELS, MARKER, NO_FINDINGS, Exploration
from newscoder.files.tables import write_table
from newscoder.pages.page import render


def write_exploration(result: Exploration, texts: Mapping[str, str], folder: Path) -> None:
    (folder / MARKER).write_text(json.dumps(result.to_dict(), indent=1), encoding="utf-8")
    courses = [
        (theme.level, theme.number, by, group, number)
        for theme in result.themes
        for by, groups in (("period", theme.periods), ("source", theme.outlets))
        for group, number in groups.items()
    ]
    tables = {
        "items": result.items,
        "themes": result.to_frame(),
        "courses": pd.DataFrame(courses, columns=["level", "theme", "by", "group", "texts"]),
        "phrases": result.phrases,
        "contexts": result.contexts,
        "similar": result.similar,
    }
    for name, table in tables.items():
        if len(table):
            write_table(folder / f"{name}.csv", [table])
    page = render(
        "exploration/templates/themes.html",
        result=result,
        texts=texts,
        levels=sorted(LEVELS, key=lambda level: level != DEFAULT_LEVEL),
        caution=NO_FINDINGS,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")
