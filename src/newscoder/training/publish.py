"""A reliability report as files."""

import json
from pathlib import Path

import pandas as pd

from newscoder.files.tables import write_table
from newscoder.training.page import reliability_page
from newscoder.training.report import Report


def write_report(report: Report, folder: Path) -> None:
    write_page(report, folder)
    (folder / "report.json").write_text(json.dumps(report.to_dict(), indent=1), encoding="utf-8")
    write_table(folder / "reliability.csv", [report.rounded_frame(4)])
    if prompts := dict.fromkeys(asked.prompt for asked in report.language_models):
        (folder / "prompt.txt").write_text(f"\n\n{'-' * 80}\n\n".join(prompts), encoding="utf-8")
    if report.predictions:
        write_table(folder / "predictions.csv", [pd.DataFrame(report.predictions)])
    if report.marks:
        write_table(folder / "predicted-marks.csv", [pd.DataFrame(report.marks, dtype=object)])
    write_suspects(report, folder)


def write_page(report: Report, folder: Path) -> None:
    (folder / "report.html").write_text(reliability_page(report), encoding="utf-8")


def write_suspects(report: Report, folder: Path) -> None:
    if report.suspects:
        write_table(folder / "suspects.csv", [pd.DataFrame(report.suspects)])
