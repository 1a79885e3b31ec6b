"""The appendix says only what was done, passes on no text, and its commands give the same figures."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import docx
import lxml.html
import pandas as pd
import pytest
from support import PROTEST, toy_frame

import newscoder

ARCHIVE = toy_frame(300).assign(date=["2020-05-01", "2021-05-01", "2022-05-01"] * 100, source="<b>Post</b>")
TRUTH = ARCHIVE.set_index("id")[["protest", "topic"]]
EXAMPLE = "A march passed the town hall."
CODEBOOK = f"""
[variables.protest]
definition = "People act together in public."
codes = {{ 0 = "no", 1 = "yes" }}
examples = {{ 1 = ["{EXAMPLE}"] }}

[variables.topic]
codes = ["health", "money", "sport"]
"""


def fill_in(path):
    sheet = pd.read_csv(path)
    codes = TRUTH.loc[sheet["id"]].reset_index(drop=True)
    codes.loc[::9, "protest"] = 1
    sheet.assign(**codes, comment=PROTEST[0]).to_csv(path, index=False)


@pytest.fixture(scope="module")
def study(tmp_path_factory, cli):
    with chdir(folder := tmp_path_factory.mktemp("study")):
        ARCHIVE.drop(columns=TRUTH.columns).to_csv("download.csv", index=False)
        Path("codebook.toml").write_text(CODEBOOK)
        for line in (
            "read download.csv --where date>=2021 --out texts.csv",
            "sample texts.csv --for pilot --codebook codebook.toml -n 60 --out pilot.csv",
            "train texts.csv --codes pilot.csv --codebook codebook.toml --system fast --out model",
            "code model texts.csv --evidence --with-text --workers 1 --out coded.csv",
            "sample coded.csv --for validation -n 70 --known pilot.csv --out check.csv",
            "estimate coded.csv --codes check.csv --known pilot.csv --by source --out findings",
            "regress coded.csv --codes check.csv --known pilot.csv --formula protest~year --out fit",
            "appendix findings fit --out appendix",
        ):
            cli(*line.split())
            if line.startswith("sample"):
                fill_in(line.split()[-1])
    return folder


def words_of(folder):
    return " ".join(lxml.html.parse(folder / "appendix.html").getroot().text_content().split())


def test_the_results_lead_to_every_earlier_step(study):
    facts = json.loads((study / "appendix" / "appendix.json").read_bytes())
    commands = ["read", "sample", "train", "code", "sample", "estimate", "regress"]
    assert [output["command"] for output in facts["outputs"]] == commands
    assert facts["verified"] == ["findings", "fit"]


def test_word_and_the_page_tell_the_same_story_with_the_results_figures(study):
    page, word = words_of(study / "appendix"), docx.Document(study / "appendix" / "appendix.docx")
    cells = {cell.text for table in word.tables for row in table.rows for cell in row.cells}
    share = pd.read_csv(study / "findings" / "estimates.csv").query("variable == 'protest' and code == '1'")
    assert f"{share['estimate'].iloc[0]:.1%}" in cells and "<b>Post</b>" in cells and "<b>Post</b>" in page
    for fact in ("learned from 60 items", "coded 200 documents", "People act together in public."):
        assert fact in page and any(fact in paragraph.text for paragraph in word.paragraphs)


def test_what_no_output_records_is_named_as_missing(study):
    missing = " ".join(json.loads((study / "appendix" / "appendix.json").read_bytes())["missing"])
    assert "how well the coders agreed" in missing and "Run evaluate" in missing


def test_there_is_no_section_on_a_review_that_never_was(study):
    assert "Review" not in words_of(study / "appendix")


def test_precision_and_recall_are_those_of_the_positive_code(study):
    tables = docx.Document(study / "appendix" / "appendix.docx").tables
    rows = [[cell.text for cell in row.cells] for table in tables for row in table.rows]
    (scores,) = (
        c
        for c in json.loads((study / "model" / "report.json").read_bytes())["variables"]["protest"]["codes"]
        if c["code"] == "1"
    )
    assert [
        "protest",
        "1",
        str(scores["n"]),
        *(f"{scores[key]:.2f}" for key in ("precision", "recall", "f1")),
    ] in rows


def test_no_coders_name_is_published_and_their_agreement_comes_out_the_same(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sheet = ARCHIVE[["id", "protest"]].head(40)
    sheet.to_csv("Annika Lund.csv", index=False)
    sheet.assign(protest=sheet["protest"].mask(sheet.index < 4, 1)).to_csv("benedikt_v2.csv", index=False)
    both = [sheet.assign(who=name, seen_by="Carmela") for name in ("Carmela", "Dmitri", "Eleni")]
    pd.concat(both).to_csv("team.csv", index=False)
    sheet.rename(columns={"protest": "protest_farid"}).assign(protest_gudrun=1 - sheet["protest"]).to_csv(
        "wide.csv", index=False
    )
    cli("agreement", "Annika Lund.csv", "benedikt_v2.csv", "--out", "annika-and-benedikt")
    cli(
        "agreement",
        "team.csv",
        "--coder-column",
        "who",
        "--where",
        "who!=Eleni",
        "-v",
        "protest",
        "--out",
        "team",
    )
    cli("agreement", "wide.csv", "--coder", "farid", "--coder", "gudrun", "--out", "wide")
    result = newscoder.appendix(["annika-and-benedikt", "team", "wide"], out="appendix")
    assert len(result.verified) == 3
    files = [file for file in Path("appendix").rglob("*") if file.is_file() and file.name != "record.json"]
    published = b" ".join(str(file).encode() + file.read_bytes() for file in files).lower()
    names = ("annika", "lund", "benedikt", "carmela", "dmitri", "eleni", "farid", "gudrun")
    assert [name for name in names if name.encode() in published] == []


def test_no_text_quotation_or_example_is_passed_on_unless_asked(study, tmp_path):
    def quoted(folder):
        files = (file.read_bytes() for file in folder.rglob("*") if file.is_file())
        return {text for data in files for text in (*PROTEST, EXAMPLE) if text.encode() in data}

    assert not quoted(study / "appendix")
    newscoder.appendix(study / "model", out=tmp_path / "open", with_text=True)
    assert quoted(tmp_path / "open") == {*PROTEST, EXAMPLE}


@pytest.mark.skipif(not shutil.which("sh"), reason="the scripts need a shell")
def test_a_reader_with_the_same_download_gets_the_same_estimates(study, tmp_path):
    folder = shutil.copytree(study / "appendix" / "replication", tmp_path / "reader")
    (folder / "downloads").mkdir()
    shutil.copy(study / "download.csv", folder / "downloads")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(["sh", "study.sh"], cwd=folder, env=os.environ | {"PATH": path}, check=True)
    for table in ("findings/estimates.csv", "fit/coefficients.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(folder / "rerun" / table), pd.read_csv(study / table))


def test_a_result_whose_sheet_has_changed_is_called_out_of_date(study, tmp_path):
    folder = shutil.copytree(study, tmp_path / "study")
    pd.read_csv(folder / "check.csv").assign(topic="sport").to_csv(folder / "check.csv", index=False)
    result = newscoder.appendix(folder / "findings", out=tmp_path / "appendix")
    assert not result.verified
    assert "findings was made from an earlier version of check.csv" in " ".join(result.missing)


def test_a_folder_without_outputs_is_refused(cli, tmp_path):
    assert "no output of newscoder" in cli.error("appendix", tmp_path, "--out", tmp_path / "appendix")


def test_days_and_events_are_published_as_they_were_understood(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    days = [f"2021-03-{day:02}" for day in range(1, 25)]
    texts = [
        f"Some {100 + n} nurses of Ward{n}x marched yesterday. They did so in silence." for n in range(24)
    ]
    sheet = pd.DataFrame(
        {"id": [f"a{n}" for n in range(24)], "date": days, "text": texts, "day": "yesterday"}
    )
    Path("book.toml").write_text('[variables.day]\nkind = "date"\n')
    sheet.to_csv("anna.csv", index=False)
    sheet.assign(day=sheet["day"].mask(sheet.index < 3, "2020-01-01")).to_csv("ben.csv", index=False)
    sheet.drop(columns="day").to_csv("texts.csv", index=False)
    cli("agreement", "anna.csv", "ben.csv", "--codebook", "book.toml", "--out", "agreement")
    listed = cli.json("events", "texts.csv", "--out", "events")["events"]
    assert newscoder.appendix(["agreement", "events"], out="appendix").verified == ["agreement", "events"]
    assert f"grouped into {listed} distinct event" in words_of(Path("appendix"))
    published = b" ".join(
        file.read_bytes() for file in Path("appendix/replication").rglob("*") if file.is_file()
    )
    assert b"2021-02-28" in published and b"in silence" not in published and b"anna" not in published
