"""A reliability report in the terminal."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.text import Text

from newscoder.cli.terminal import command_line, table
from newscoder.core.recommendations import recommendation_line
from newscoder.core.scores import Scores, Verdict
from newscoder.core.wording import alpha_figure, alpha_with_interval, figure, with_interval
from newscoder.llm.options import HintOptions

if TYPE_CHECKING:
    from newscoder.training.report import Report

_COLOURS = {Verdict.RELIABLE: "green", Verdict.TENTATIVE: "yellow", Verdict.UNRELIABLE: "red"}


def reliability_summary(report: "Report") -> list[RenderableType]:
    from newscoder.training.report import hint_rows

    people = any(entry.people for entry in report.variables.values())
    rows = []
    for name, entry in report.variables.items():
        rows.append(
            [name, *_cells(entry.scores), *([alpha_figure(entry.people.alpha)] if entry.people else [])]
        )
        rows += [[f"  {value}", *_cells(scores)] for value, scores in entry.by.items()]
    headers = ["variable", "n", "alpha [95%]", "macro-F1 [95%]", "verdict"]
    if any(entry.scores.marks for entry in report.variables.values()):
        headers[3] = "F1"
    if people:
        headers.append("people's alpha")
    notes = [f"{name}: {note}" for name, entry in report.variables.items() for note in entry.notes]
    ways = [
        line for name, entry in report.variables.items() if (line := recommendation_line(name, entry.scores))
    ]
    hinted = [
        ["" if place else name, coder, alpha_figure(alpha), figure(f1)]
        for name, entry in report.variables.items()
        for place, (coder, alpha, f1) in enumerate(hint_rows(entry.scores))
    ]
    tables = [table(headers, rows)]
    if hinted:
        tables.append(table(["variable", "coded by", "alpha", "macro-F1"], hinted))
    return [*report.study.lines, *tables, *notes, *([""] if notes and ways else []), *ways]


def code_command(model: Path, report: "Report", hinting: HintOptions) -> str:
    """Spell the next step, with what a model that has a second coder needs."""
    flags = [] if hinting.hints is None else ["--hints", "HINTS"]
    if report.language_models and (hinting.endpoint or not os.environ.get("NEWSCODER_ENDPOINT")):
        flags += ["--endpoint", hinting.endpoint or "URL"]
    if hinting.send_texts and report.language_models:
        flags.append("--send-texts")
    if any(entry.variable.is_marked and entry.system for entry in report.variables.values()):
        flags += ["--marks-out", "marks.xlsx"]
    return command_line("code", model, "ARCHIVE", *flags, "--out", "coded.xlsx")


def _cells(scores: Scores) -> list[RenderableType]:
    return [
        f"{scores.n:,}",
        alpha_with_interval(scores.alpha, scores.alpha_ci),
        figure(scores.marks.f1) if scores.marks else with_interval(scores.macro_f1, scores.macro_f1_ci),
        Text(scores.verdict, _COLOURS.get(scores.verdict, "")),
    ]
