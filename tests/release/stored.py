"""What users keep, such as a study's folder: how each is made, and what is read from it.

The texts are generated, and their known codes stand in for people's.
"""

import contextlib
import json
import os
import shutil
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import openpyxl
import pandas as pd
from language_servers import MODEL, ChatServer
from studies import ANNA, BEN, MARKED_CODEBOOK, change, code, finish, make_round, make_study, mark
from support import toy_frame

import newscoder
from newscoder.core.variable import Variable
from newscoder.files.codebook import parse_codebook
from newscoder.files.study_folder import DATABASE
from newscoder.project import (
    analysis,
    answers,
    codebooks,
    earlier_results,
    exchange,
    exclusions,
    memos,
    reliability,
    removals,
    report_links,
    rounds,
    settling,
    texts,
    undoing,
    uploads,
)
from newscoder.project.cells import Mark
from newscoder.project.executor import JobRunner
from newscoder.project.project import Project
from newscoder.project.report_links import EventReport
from newscoder.project.search import TextFilter

CODEBOOK = """format = 1

[variables.protest]
codes = { 0 = "no", 1 = "yes" }
examples = { 1 = ["Workers went on strike."] }

[variables.tactics]
only_if = "protest=1"
multiple = true
codes = { march = "march", strike = "strike" }

[variables.topic]
codes = ["health", "money", "sport"]
recode = { sport = "health" }

[variables.length]
level = "interval"
codes = [3, 4]
"""
ITEMS = toy_frame(200).assign(
    title=lambda frame: "Item " + frame["id"],
    date=["2020-05-01", "2021-05-01"] * 100,
    tactics=lambda frame: frame["text"].str.contains("strike").map({True: "strike", False: "march"}),
    length=lambda frame: frame["protest"] + 3,
)
ITEMS["tactics"] = ITEMS["tactics"].where(ITEMS["protest"] == 1, "")
TRUTH = ITEMS.set_index("id")[["protest", "tactics", "topic", "length"]].astype(str)
TEXTS = ITEMS.drop(columns=TRUTH.columns)


def write_study(folder):
    def anna(project, item):
        return {name: value for name, value in TRUTH.loc[texts.document(project, item).id].items() if value}

    def ben(project, item):
        return anna(project, item) | ({"topic": "money"} if item < 4 else {})

    with make_study(folder, CODEBOOK, TEXTS) as project:
        pilot = make_round(project, 60, overlap=60)
        code(project, pilot, ANNA, coder=anna)
        code(project, pilot, BEN, items=20, coder=ben)
        answers.save(project, BEN, change(project, pilot, 2, comment="Is a bank a bank?", flagged=True))
        for case in settling.cases(project):
            if case.undecided:
                settling.decide(project, pilot, case.text, {"topic": anna(project, case.text)["topic"]})
        codebooks.add_example(project, "topic", "money", "The bank raised interest rates.")
        removals.remove(project, "texts", "The last one", [len(ITEMS)])
        _change_study(project, pilot)
        with JobRunner(project).running():
            assert finish(project, analysis.train(project, "fast")).state == "done"
            assert finish(project, analysis.code(project)).state == "done"
            checked = rounds.start(project, rounds.Plan(purpose="validation", size=70, coders=[ANNA]))
            code(project, checked, ANNA, items=60, coder=anna)
            assert finish(project, analysis.estimate(project, "Shares", ["protest"], [])).state == "done"
        analysis.merge(project, "csv")  # this one still waits


def _change_study(project, pilot):
    """Add what came with format 2. The variables of marks are deleted again, so that no model learns them."""
    codebooks.adopt(project, parse_codebook(MARKED_CODEBOOK, "the marks"), "Added marks")
    given = {(0, "speaker"): [Mark("", 0, 6)], (0, "blamed"): [Mark()], (0, "topic"): [Mark("money", 7, 13)]}
    events = {(1, "size"): [Mark("200..999", 14, 20)], (1, "form"): [Mark("march")], (2, "size"): [Mark("5")]}
    mark(project, pilot, 1, ANNA, given | events)
    form = Variable("form", ("1", "2"), code_labels={"1": "march", "2": "strike"}, per="event")
    codebooks.put(project, form, "", is_new=False)
    for name in ("speaker", "blamed", "size", "form"):
        codebooks.delete(project, name)
    memos.add(project, "A bridge?", 1, "Bridge museum")
    report_links.record(project, EventReport("d0-000", "1"), EventReport("d0-001"), True)
    rule = exclusions.Rule(TextFilter("zebra"))
    exclusions.exclude(project, rule.reason, [], rule)


def _exported(project, scratch):
    exchange.export(project, Path(scratch, "all.zip"))
    with zipfile.ZipFile(Path(scratch, "all.zip")) as packed:
        names = [name for name in packed.namelist() if name.endswith(".csv")]
        return {name: pd.read_csv(packed.open(name), dtype=str).fillna("").to_dict("list") for name in names}


def _after_undo(project, scratch):
    """Give the marks of a copy in which the deleted variables are back, and what becomes of a new text."""
    project.copy_to(Path(scratch, DATABASE))
    with Project(scratch) as copy:
        for removal in removals.standing(copy, "variable"):
            undoing.undo(copy, removal["id"])
        upload = uploads.add(copy, pd.DataFrame({"id": ["z"], "text": ["A zebra."]}), ["later.csv"])
        return {"marks.csv": _exported(copy, scratch).get("marks.csv"), "excluded": upload["excluded"]}


def read_study(folder):
    with Project(folder) as project, TemporaryDirectory() as scratch:
        tables = _exported(project, scratch) | {"after undo": _after_undo(project, scratch)}
        earlier_results.carry_over(project)
        known = reliability.of_model(project)
        return tables | {
            "codebooks": {
                str(row["version"]): codebooks.text_at(project, row["version"])
                for row in codebooks.history(project)
            },
            "rounds": {
                row["name"]: rounds.progress(project, row["id"]).finished for row in rounds.listed(project)
            },
            "model": {name: entry.scores.verdict for name, entry in known.training.variables.items()},
            "out of date": {"model": known.model.changes},
            "shares": _shares(newscoder.estimate(project.coded_archive, folder, variables="protest")),
        }


def write_sheets(folder):
    folder.mkdir()
    with contextlib.chdir(folder):
        Path("codebook.toml").write_text(CODEBOOK, "utf-8")
        book = {"codebook": "codebook.toml"}
        newscoder.read(TEXTS, out="texts.csv")
        newscoder.sample(
            "texts.csv", 60, purpose="pilot", coders=["anna", "ben"], overlap=20, out="pilot", **book
        )
        _fill_in("pilot/anna.xlsx")
        _fill_in("pilot/ben.xlsx", TRUTH.assign(topic=TRUTH["topic"].mask(ITEMS.index % 5 == 0, "money")))
        newscoder.agreement(_PILOT, out="settled.xlsx", **book)
        _decide("settled.xlsx")
        model = newscoder.train("texts.csv", codes=[*_PILOT, "settled.xlsx"], system="fast", **book)
        newscoder.code(model, "texts.csv", with_text=True, probabilities=True, out="coded.csv")
        newscoder.sample("coded.csv", 10, purpose="review", codes=_PILOT, out="review.xlsx")
        _fill_in("review.xlsx")
        newscoder.sample("coded.csv", 60, known=_KNOWN, out="check.xlsx")
        _fill_in("check.xlsx")


_PILOT = ["pilot/anna.xlsx", "pilot/ben.xlsx"]
_KNOWN = [*_PILOT, "settled.xlsx", "review.xlsx"]


def read_sheets(folder):
    with contextlib.chdir(folder):
        book = parse_codebook(Path("codebook.toml").read_text("utf-8"), "the codebook")
        agreement = newscoder.agreement(_PILOT, codebook="codebook.toml").to_frame()
        return {
            "codebook": {
                v.name: [list(v.codes), v.level, str(v.only_if or ""), v.multiple, dict(v.recode)]
                for v in book.variables
            },
            "alpha": dict(zip(agreement["variable"], agreement["alpha"].round(2), strict=True)),
            "final": newscoder.merge("coded.csv", [*_KNOWN, "check.xlsx"])
            .filter(regex="^(id|protest|topic|tactics)(_by)?$")
            .astype(str)
            .to_dict("list"),
            "shares": _shares(
                newscoder.estimate("coded.csv", "check.xlsx", known=_KNOWN, variables="protest")
            ),
        }


def _shares(findings):
    return {row["code"]: round(row["estimate"], 2) for row in findings.to_dict()["estimates"]}


def _edit(path, fill):
    book = openpyxl.load_workbook(path)
    header, *rows = book.worksheets[0].rows
    for row in rows:
        fill({name.value: cell for name, cell in zip(header, row, strict=True)})
    book.save(path)


def _fill_in(path, truth=TRUTH):
    def fill(cells):
        for name in set(truth) & set(cells):
            cells[name].value = truth.loc[cells["id"].value, name]

    _edit(path, fill)


def _decide(path):
    def fill(cells):
        cells["decision"].value = TRUTH.loc[cells["id"].value, cells["variable"].value]

    _edit(path, fill)


def write_answers(folder):
    """A model with hints and one that only asks, beside the answers that were paid for."""
    server, study = ChatServer(), toy_frame(40)
    with mock.patch.dict(os.environ, NEWSCODER_CACHE=str(folder)):
        for name, choice in {
            "hinted": {"system": "fast", "llm": MODEL},
            "asking": {"system": f"llm:{MODEL}"},
        }.items():
            model = newscoder.train(study, endpoint=server.url, **choice)
            model.code(_NEW_TEXTS, endpoint=server.url, **_ASK_ALL[name])
            model.save(folder / name)
            keep_only_the_model(folder / name)
    server.stop()


_NEW_TEXTS = toy_frame(8, seed=1)[["id", "text"]]
_ASK_ALL = {"hinted": {"ask": 1}, "asking": {}}


def read_answers(folder):
    with TemporaryDirectory() as scratch, mock.patch.dict(os.environ, NEWSCODER_CACHE=scratch):
        shutil.copytree(folder / "answers", Path(scratch, "answers"))
        return {
            name: newscoder.code(folder / name, _NEW_TEXTS, **ask)[["protest", "topic"]].to_dict("list")
            for name, ask in _ASK_ALL.items()
        }


def keep_only_the_model(folder):
    for file in folder.iterdir():
        if file.suffix != ".npz" and file.name != "manifest.json":
            file.unlink()


def store(folder, write, read):
    """Make a fixture unless it is there, with what today's release reads from it."""
    if not folder.exists():
        write(folder)
        folder.with_suffix(".json").write_text(json.dumps(read(folder)) + "\n", "utf-8")
