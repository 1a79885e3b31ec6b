"""The files that were read into the study, and mending what was read wrongly."""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count as numbers
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

import newscoder
from newscoder.core.document import id_key, text_hash
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.run import collecting_warnings
from newscoder.project import exclusions, texts
from newscoder.project.isolation import run_apart
from newscoder.project.project import Project
from newscoder.project.search import indexed_words
from newscoder.study.identities import text_digest
from newscoder.study.store.database import now

_BATCH = 200
"""Texts in one transaction, for which coders wait."""

_IN_USE = """(id IN (SELECT text_id FROM round_items) OR id IN (SELECT text_id FROM assignments)
              OR id IN (SELECT text_id FROM seen) OR id IN (SELECT text_id FROM memos WHERE text_id)
              OR id IN (SELECT text_id FROM report_links UNION SELECT other_text_id FROM report_links))"""
_HELD_BY_ANOTHER = "id IN (SELECT text_id FROM holdings WHERE holdings.upload_id != texts.upload_id)"


@dataclass(frozen=True)
class Delivery:
    """What was read from some files."""

    batches: Iterable[pd.DataFrame]
    size: int
    columns: Sequence[str]
    warnings: Sequence[str]


def add_files(project: Project, paths: Sequence[Path], unit: str = "", **settings: object) -> dict[str, Any]:
    """Read files as `read` does, by default into the study's unit, and give the upload."""
    unit, names = unit or next(iter(units(project)), "document"), [path.name for path in paths]
    with TemporaryDirectory() as folder:
        with collecting_warnings() as warnings:
            call = partial(_read_in_batches, paths, Path(folder), {"unit": unit, **settings})
            size, columns, parts = run_apart(some(names, 3), call)
        return _add(project, Delivery(map(pd.read_pickle, parts), size, columns, warnings), names, unit)


def _read_in_batches(
    paths: Sequence[Path], folder: Path, settings: Mapping[str, Any]
) -> tuple[int, list[str], list[Path]]:
    """The workbench then holds one batch at a time."""
    frame, parts = newscoder.read(list(paths), **settings), []
    assert isinstance(frame, pd.DataFrame)
    frame.attrs = {}
    for start in range(0, len(frame), _BATCH):
        parts.append(folder / f"{start}.pickle")
        frame.iloc[start : start + _BATCH].astype(object).to_pickle(parts[-1])
    return len(frame), list(frame.columns), parts


def add(
    project: Project,
    frame: pd.DataFrame,
    files: Sequence[str],
    warnings: Sequence[str] = (),
    unit: str = "document",
) -> dict[str, Any]:
    """Store a table from `read`, and give the upload."""
    batches = (frame.iloc[start : start + _BATCH] for start in range(0, len(frame), _BATCH))
    return _add(project, Delivery(batches, len(frame), list(frame.columns), warnings), files, unit)


def _add(project: Project, delivery: Delivery, files: Sequence[str], unit: str) -> dict[str, Any]:
    """Adding the same texts again adds nothing. From a file of the same name, it corrects their columns.

    The upload has beside its row the number of new texts that the corpus's steps have `excluded`.
    """
    earlier = {each["id"] for each in listed(project) if set(each["files"]) & set(files)}
    columns = [name for name in delivery.columns if name not in ("id", "text", "title", "date", "source")]
    upload = project.run(
        "INSERT INTO uploads (files, unit, time, found, warnings, columns) VALUES (?, ?, ?, ?, '[]', ?)",
        [json.dumps(list(files)), unit, now(), delivery.size, json.dumps(columns)],
    )
    renamed, corrected, outcomes = [], [], Counter[str]()
    first = project.value("SELECT coalesce(max(id), 0) + 1 FROM texts")
    for batch in delivery.batches:
        with project.transaction():
            for row in batch.fillna("").astype(str).to_dict("records"):
                if not row["text"].strip():
                    continue
                given = row.pop("id").strip()
                name, old = _place(project, given, text_hash(row["text"]))
                text = old["id"] if old else _store(project, upload, name, row)
                if old or name != given:
                    project.run(
                        "INSERT OR IGNORE INTO holdings VALUES (?, ?, ?)", [upload, text, id_key(given)]
                    )
                if old is None:
                    outcomes["added"] += 1
                    if name != given:
                        renamed.append(name)
                    continue
                first = min(first, text)  # an interrupted upload may have left it unjudged
                outcomes["excluded"] += bool(old["removal_id"])
                if old["upload_id"] in earlier and _correct(project, old, row):
                    corrected.append(text)
            project.run(
                "UPDATE uploads SET added = ?, corrected = ? WHERE id = ?",
                [outcomes["added"], len(corrected), upload],
            )
    if corrected:
        exclusions.reconsider(project, corrected)
    exclusions.apply(project, first - 1)
    query = "SELECT count(*) FROM texts WHERE removal_id IS NOT NULL AND upload_id = ?"
    told, excluded = list(delivery.warnings), project.value(query, [upload])
    if renamed:
        told.append(f"{count(len(renamed), 'text')} had the id of another one, and became {some(renamed)}.")
    if before := outcomes["excluded"]:
        told.append(f"You had excluded {before:,} of these texts. To have them, undo that under Excluded.")
    if outcomes["added"] > excluded and exclusions.has_theme(project):
        told.append(
            "The themes that you excluded do not apply to these texts. Under Explore, group the texts anew, "
            "and exclude any that have come back."
        )
    project.run("UPDATE uploads SET finished = 1, warnings = ? WHERE id = ?", [json.dumps(told), upload])
    return get(project, upload) | {"excluded": excluded}


def reword_warnings(project: Project, number: int, warnings: Sequence[str]) -> None:
    project.run("UPDATE uploads SET warnings = ? WHERE id = ?", [json.dumps(list(warnings)), number])


def _place(project: Project, first: str, digest: str) -> tuple[str, sqlite3.Row | None]:
    """Give an id that no other text has, and the text's row if it is there already."""
    for number in numbers(1):
        name = first if number == 1 else f"{first}-{number if number < 10 else digest}"
        old = project.one("SELECT * FROM texts WHERE key = ?", [id_key(name)])
        if old is None or old["hash"] == digest:
            break
    return name, old


def _store(project: Project, upload: int, name: str, row: dict[Any, str]) -> int:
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
    return stored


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
    texts.renew_digests(project, [old["id"]])
    return True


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
    return set(
        project.column(f"SELECT DISTINCT upload_id FROM texts WHERE {_IN_USE} AND NOT {_HELD_BY_ANOTHER}")
    )


def held_alone(project: Project, number: int) -> int:
    """Count the texts of an upload that no other has."""
    query = f"SELECT count(*) FROM texts WHERE upload_id = ? AND NOT {_HELD_BY_ANOTHER}"
    return int(project.value(query, [number]))


def erase(project: Project, number: int) -> None:
    """Take an upload out as if it had never been read. Texts that another upload has too pass to that one."""
    with project.transaction():
        if number in in_use(project):
            raise NewscoderError("Some of these texts have been worked on, so they can only be excluded.")
        project.run("DELETE FROM holdings WHERE upload_id = ?", [number])
        heirs = project.column(
            f"""UPDATE texts SET upload_id = (SELECT min(upload_id) FROM holdings WHERE text_id = texts.id)
                WHERE upload_id = ? AND {_HELD_BY_ANOTHER} RETURNING upload_id""",
            [number],
        )
        gained = [(size, heir) for heir, size in Counter(heirs).items()]
        project.run_many("UPDATE uploads SET added = added + ? WHERE id = ?", gained)
        project.run(
            "DELETE FROM bodies WHERE text_id IN (SELECT id FROM texts WHERE upload_id = ?)", [number]
        )
        project.run("DELETE FROM texts WHERE upload_id = ?", [number])
        project.run("DELETE FROM uploads WHERE id = ?", [number])
        # Its number will be used again, so a step that names it must go with it.
        project.run(
            "UPDATE removals SET undone = ? WHERE kind = 'texts' AND json_extract(rule, '$.upload') = ?",
            [now(), number],
        )
        project.run(
            """UPDATE texts SET removal_id = NULL
               WHERE removal_id IN (SELECT id FROM removals WHERE undone IS NOT NULL)"""
        )
    exclusions.reconsider_copies(project)
    if heirs:
        exclusions.apply(project)
