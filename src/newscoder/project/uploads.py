"""The files that were read into the study, and mending what was read wrongly."""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count as numbers
from typing import Any

import pandas as pd

from newscoder.core.document import id_key, text_hash
from newscoder.core.errors import NewscoderError, count, some
from newscoder.project.database import now
from newscoder.project.project import Project
from newscoder.project.search import indexed_words
from newscoder.study.identities import text_digest

REVISED = "texts revised"
"""The setting that holds when a date, an outlet or another column of a stored text last changed."""

_BATCH = 200
"""Texts in one transaction, for which coders wait."""

_IN_USE = """(id IN (SELECT text_id FROM round_items) OR id IN (SELECT text_id FROM assignments)
              OR id IN (SELECT text_id FROM seen))"""


def add(
    project: Project,
    frame: pd.DataFrame,
    files: Sequence[str],
    warnings: Sequence[str] = (),
    unit: str = "document",
) -> dict[str, Any]:
    """Store a table from `read`, and give the upload.

    Adding the same texts again adds nothing. From a file of the same name, it corrects their dates and
    other columns.
    """
    earlier = {each["id"] for each in listed(project) if set(each["files"]) & set(files)}
    columns = [name for name in frame if name not in ("id", "text", "title", "date", "source")]
    upload = project.run(
        "INSERT INTO uploads (files, unit, time, found, warnings, columns) VALUES (?, ?, ?, ?, ?, ?)",
        [json.dumps(list(files)), unit, now(), len(frame), json.dumps(list(warnings)), json.dumps(columns)],
    )
    renamed, outcomes = [], Counter[str]()
    for start in range(0, len(frame), _BATCH):
        rows = frame.iloc[start : start + _BATCH].fillna("").astype(str).to_dict("records")
        with project.transaction():
            for row in (row for row in rows if row["text"].strip()):
                first = row.pop("id").strip()
                name, old = _place(project, first, text_hash(row["text"]))
                if old is None:
                    _store(project, upload, name, row)
                    renamed += [name] * (name != first)
                outcomes["added"] += old is None
                outcomes["excluded"] += bool(old and old["removal_id"])
                if old and old["upload_id"] in earlier:
                    outcomes["corrected"] += _correct(project, old, row)
            project.run(
                "UPDATE uploads SET added = ?, corrected = ? WHERE id = ?",
                [outcomes["added"], outcomes["corrected"], upload],
            )
    told = list(warnings)
    if renamed:
        told.append(f"{count(len(renamed), 'text')} had the id of another one, and became {some(renamed)}.")
    if excluded := outcomes["excluded"]:
        told.append(f"You had excluded {excluded:,} of these texts. To have them, undo that under Excluded.")
    project.run("UPDATE uploads SET finished = 1, warnings = ? WHERE id = ?", [json.dumps(told), upload])
    return get(project, upload)


def _place(project: Project, first: str, digest: str) -> tuple[str, sqlite3.Row | None]:
    """Give an id that no other text has, and the text's row if it is there already."""
    for number in numbers(1):
        name = first if number == 1 else f"{first}-{number if number < 10 else digest}"
        old = project.one("SELECT * FROM texts WHERE key = ?", [id_key(name)])
        if old is None or old["hash"] == digest:
            break
    return name, old


def _store(project: Project, upload: int, name: str, row: dict[Any, str]) -> None:
    text, title, date, source = (row.pop(column, "") for column in ("text", "title", "date", "source"))
    hashed, meta = text_hash(text), json.dumps(row, ensure_ascii=False)
    digest = text_digest(name, hashed, title, date, source, meta)
    stored = project.run(
        """INSERT INTO texts (name, key, hash, title, date, source, source_as_read, words, upload_id, digest)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        [name, id_key(name), hashed, title, date, source, source, len(text.split()), upload, digest],
    )
    project.run("INSERT INTO bodies VALUES (?, ?, ?)", [stored, meta, text])
    project.run("INSERT INTO word_index (rowid, words) VALUES (?, ?)", [stored, indexed_words(title, text)])


def _correct(project: Project, old: sqlite3.Row, row: dict[Any, str]) -> bool:
    """An empty cell corrects nothing, and what coders have read stays as it was."""
    meta = json.loads(project.value("SELECT meta FROM bodies WHERE text_id = ?", [old["id"]]))
    before = meta | {"date": old["date"], "source": old["source_as_read"]}
    after = before | {name: cell for name, cell in row.items() if cell and name not in ("text", "title")}
    if after == before:
        return False
    date, source = after.pop("date"), after.pop("source")
    shown = old["source"] if source == old["source_as_read"] else source
    project.run(
        "UPDATE texts SET date = ?, source = ?, source_as_read = ? WHERE id = ?",
        [date, shown, source, old["id"]],
    )
    project.run(
        "UPDATE bodies SET meta = ? WHERE text_id = ?", [json.dumps(after, ensure_ascii=False), old["id"]]
    )
    project.set(REVISED, now())
    renew_digests(project, [old["id"]])
    return True


def renew_digests(project: Project, texts: Collection[int]) -> None:
    rows = project.all(
        """SELECT id, name, hash, title, date, source, meta FROM texts JOIN bodies ON text_id = id
           WHERE id IN (SELECT value FROM json_each(?))""",
        [json.dumps(list(texts))],
    )
    project.run_many(
        "UPDATE texts SET digest = ? WHERE id = ?", [(text_digest(*row[1:]), row[0]) for row in rows]
    )


def listed(project: Project) -> list[dict[str, Any]]:
    """Give the uploads, newest first."""
    rows = map(dict, project.all("SELECT * FROM uploads ORDER BY id DESC"))
    return [row | {key: json.loads(row[key]) for key in ("files", "warnings")} for row in rows]


def get(project: Project, number: int) -> dict[str, Any]:
    if found := [each for each in listed(project) if each["id"] == number]:
        return found[0]
    raise NewscoderError("These files have been removed already.")


def units(project: Project) -> list[str]:
    """Name the units that the corpus has, the latest first."""
    return project.column(
        """SELECT unit FROM uploads WHERE id IN (SELECT upload_id FROM texts WHERE removal_id IS NULL)
           GROUP BY unit ORDER BY max(id) DESC"""
    )


def in_use(project: Project) -> Collection[int]:
    """Give the uploads with a text that a round has drawn. Those can only be excluded."""
    return set(project.column(f"SELECT DISTINCT upload_id FROM texts WHERE {_IN_USE}"))


def erase(project: Project, number: int) -> None:
    """Take an upload out as if it had never been read."""
    with project.transaction():
        if number in in_use(project):
            raise NewscoderError("A round has drawn some of these texts, so they can only be excluded.")
        own = "SELECT id FROM texts WHERE upload_id = ?"
        project.run(f"DELETE FROM bodies WHERE text_id IN ({own})", [number])
        project.run("DELETE FROM texts WHERE upload_id = ?", [number])
        project.run("DELETE FROM uploads WHERE id = ?", [number])
