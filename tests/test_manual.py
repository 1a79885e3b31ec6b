"""What the manual says can be done, can be."""

import json
import re
import shlex
from functools import cache
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from studies import DEMO

from newscoder.project.demo import write_demo_files

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL, CASE_STUDIES = (ROOT / "docs" / "tutorial.md").read_text("utf-8").split("## Case study", 1)


def commands(part):
    blocks = re.findall(r"```sh\n(.*?)```", part, re.DOTALL)
    return list(map(shlex.split, "".join(blocks).splitlines()))


def test_the_tutorials_commands_run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for program, *arguments in commands(TUTORIAL):
        if program == "cd":
            monkeypatch.chdir(arguments[0])
            continue
        output = cli(*arguments).stdout
        if arguments[0] == "demo":
            assert "$ newscoder train" in output and "no evidence of accuracy" in output
            assert Path(re.search("The report: +(.*)", output)[1]).exists()
        if arguments[0] == "sample":
            out = Path(arguments[-1])
            for sheet in out.glob("*.xlsx") if out.is_dir() else [out]:
                fill_in(sheet, codes)
    assert pd.read_csv("final.csv")["topic_by"].value_counts().to_dict() == {"human": 195, "model": 105}
    assert np.isfinite(pd.read_csv("findings/estimates.csv")["estimate"]).any()
    assert Path("appendix/appendix.docx").exists() and Path("compared/tables.docx").exists()


def test_the_case_studies_find_what_the_demo_was_made_with(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_demo_files(tmp_path)
    for _, *arguments in commands(CASE_STUDIES):
        cli(*arguments)
        if arguments[0] == "sample":
            fill_in(arguments[-1], codes)
        if "--sample" in arguments:
            fill_in(arguments[arguments.index("--sample") + 1], new_events)
    (effect,) = json.loads(Path("effects/regression.json").read_bytes())["over_time"]["effects"]
    low, high = effect["rate_ratio_ci"]
    assert low < 1.05 < high and effect["rate_ratio"] == pytest.approx(1.05, abs=0.02)
    assert "A further 180 items had human codes" in Path("effects/report.html").read_text("utf-8")
    counts = pd.read_csv("events/counts.csv", index_col="group")
    for group, truth in {"all": 50, "2023": 21, "2024": 29}.items():
        assert counts.loc[group, "count_low"] <= truth <= counts.loc[group, "count_high"]
    assert 45 <= counts.loc["all", "listed"] <= 55


def fill_in(path, answer):
    """The demo's model-written labels stand in for a person."""
    book = openpyxl.load_workbook(path)
    header, *rows = book.worksheets[0].rows
    for row in rows:
        cells = {name.value: cell for name, cell in zip(header, row, strict=True)}
        for name, code in answer(cells["text"].value).items():
            if name in cells:
                cells[name].value = code
    book.save(path)


def codes(text):
    item = next(
        each for each in demo_rows("items.jsonl") + demo_rows("archive.jsonl") if each["text"] == text
    )
    return {name: code for name, code in item.items() if name not in ("id", "date", "source", "text")}


def new_events(text):
    reports = demo_rows("protests.jsonl")
    place = [report["text"] for report in reports].index(text)
    earlier = {event["event_id"] for report in reports[:place] for event in report["events"]}
    return {"events": sum(event["event_id"] not in earlier for event in reports[place]["events"])}


@cache
def demo_rows(name):
    return [json.loads(line) for line in (DEMO / name).read_bytes().splitlines()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    def anchors(file):
        headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    targets = [(page.parent / name if name else page, anchor) for name, anchor in links]
    assert [
        (file.name, at) for file, at in targets if not file.exists() or (at and at not in anchors(file))
    ] == []
