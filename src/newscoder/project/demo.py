"""The demo: a researcher's files, and a study for the workbench that is half done."""

import json
import secrets
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from newscoder.files.codebook import read_codebook
from newscoder.files.tables import write_table
from newscoder.project import answers, codebooks, people, queue, rounds, texts, uploads
from newscoder.project.project import Project

ABOUT = "about-the-demo.md"

_SHIPPED = files("newscoder") / "data" / "demo"
_CODERS = ("Simulated coder 1", "Simulated coder 2")
_SLIPS = 0.06
"""The second coder's share of answers at random, so that there is something to settle."""
_PILOT, _TRAINING = 40, 140
_UNCODED = ["id", "date", "source", "text"]
_RECORD = """{title}

Publication title: {source}

Publication date: {date}

Full text: {text}

ProQuest document ID: {id}

____________________________________________________________

"""


def write_demo_files(folder: Path) -> None:
    (folder / ABOUT).write_bytes((_SHIPPED / "README.md").read_bytes())
    for name in ("codebook.toml", "draft.txt", "calls.csv"):
        (folder / name).write_bytes((_SHIPPED / name).read_bytes())
    items, archive = _table("items.jsonl"), _table("archive.jsonl")
    (folder / "texts").mkdir()
    for name, text in zip(items["id"], items["text"], strict=True):
        (folder / "texts" / f"{name}.txt").write_text(text, encoding="utf-8")
    variables = read_codebook(folder / "codebook.toml").variables
    write_table(folder / "codes.xlsx", [items.drop(columns="text")], variables=variables)
    write_table(folder / "archive.csv", [archive[_UNCODED]])

    # The same items as a database would give them, with some stories twice.
    download = pd.concat([items, archive, archive.head(4)], ignore_index=True)
    download["id"] = [str(1001 + row) for row in download.index]
    download["title"] = [" ".join(text.split()[:7]) for text in download["text"]]
    records = (_RECORD.format(**row) for row in download.to_dict("records"))
    (folder / "download.txt").write_text("".join(records), encoding="utf-8")
    sheet = download.head(_PILOT + _TRAINING)[["id", *(variable.name for variable in variables)]]
    write_table(folder / "training.xlsx", [sheet], variables=variables)
    _write_protests(folder)


def _write_protests(folder: Path) -> None:
    """Every second report is coded, in a sheet with a row for each of its events."""
    reports = [json.loads(line) for line in (_SHIPPED / "protests.jsonl").read_bytes().splitlines()]
    write_table(folder / "protests.csv", [pd.DataFrame(reports).drop(columns="events")])
    rows = []
    for report in reports[::2]:
        if not report["events"]:
            rows.append({"id": report["id"], "event": 0, "protest": 0})
        for number, fields in enumerate(report["events"], 1):
            rows.append({"id": report["id"], "event": number, "protest": 1, **fields})
    sheet = pd.DataFrame(rows).drop(columns="event_id").fillna("").astype(str)
    write_table(folder / "protest-codes.xlsx", [sheet])


def make_demo_study(folder: Path) -> None:
    """Simulated coders have finished a pilot and a training round. The rest is left to the visitor."""
    items = pd.concat([_table("items.jsonl"), _table("archive.jsonl")])
    truth, book = items.set_index("id"), read_codebook(Path(str(_SHIPPED / "codebook.toml")))
    random = np.random.default_rng(0)
    with Project(folder) as project:
        uploads.add(project, items[_UNCODED], ["demo"])
        codebooks.adopt(project, book, "The demo's codebook")
        coders = [people.add(project, name).id for name in _CODERS]
        for plan in (
            rounds.Plan(purpose="pilot", size=_PILOT, coders=coders, overlap=_PILOT),
            rounds.Plan(purpose="training", size=_TRAINING, coders=coders),
        ):
            number = rounds.start(project, plan)
            with project.transaction():
                for coder, slips in zip(coders, (0, _SLIPS), strict=True):
                    while ahead := queue.take(project, number, coder):
                        row = truth.loc[texts.document(project, ahead[0]).id]
                        codes = {
                            v.name: str(random.choice(v.codes) if random.random() < slips else row[v.name])
                            for v in book.variables
                        }
                        _finish(project, number, coder, ahead[0], codes)


def _finish(project: Project, number: int, coder: int, item: int, codes: dict[str, str]) -> None:
    version, uid = codebooks.latest_version(project), secrets.token_hex(8)
    change = answers.Change(uid=uid, round=number, item=item, version=version, codes=codes, state="done")
    answers.save(project, coder, change)


def _table(name: str) -> pd.DataFrame:
    return pd.DataFrame(map(json.loads, (_SHIPPED / name).read_bytes().splitlines()), dtype=str)
