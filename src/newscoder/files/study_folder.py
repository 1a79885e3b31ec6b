"""A study's folder as the commands read it: its texts, its codebook, and a sheet for each round.

Only `project` writes to it. A reader keeps coders from saving, so every query here is short.
"""

import json
import os
import sqlite3
import tomllib
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from newscoder.core.api import note_input
from newscoder.core.document import Document
from newscoder.core.draw import Draw, DrawnRow
from newscoder.core.errors import NewscoderError
from newscoder.core.sheet import ColumnNotes, Sheet, column_key

DATABASE = "newscoder.sqlite"
FORMAT = 2
"""The number of migrations in `study/migrations`."""

ALL_PURPOSES = ("pilot", "training", "review", "validation", "sheet")
VALIDATION = ("validation",)
NOT_VALIDATION = tuple(purpose for purpose in ALL_PURPOSES if purpose not in VALIDATION)

_BATCH = 500
DOCUMENTS = "SELECT id, name, title, date, source, meta, text FROM texts JOIN bodies ON text_id = id"


def is_study(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and (Path(source).expanduser() / DATABASE).is_file()


def first_study(sources: Iterable[object]) -> Path | None:
    return next((Path(str(source)) for source in sources if is_study(source)), None)


def check_format(database: sqlite3.Connection, folder: Path) -> int:
    (found,) = database.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise NewscoderError(
            f"The study {folder} has format {found}, and this newscoder reads up to format "
            f"{FORMAT}. Upgrade newscoder. The study has not been changed."
        )
    return int(found)


def explain(error: sqlite3.Error, folder: Path) -> str:
    """Word a failure of the database for the study's owner."""
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
        return (
            f"{folder / DATABASE} is damaged. Stop the workbench and open the study again: it then offers to "
            "restore the last sound one of its backups."
        )
    if name == "SQLITE_FULL":
        return f"The disk that holds {folder} is full. Make room on it."
    if name.startswith("SQLITE_BUSY"):
        return f"Another program holds {folder / DATABASE}. Close it, and try again."
    return f"Cannot use {folder / DATABASE}: {error}. Check that the disk has room and may be written to."


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """The file is opened for writing, as SQLite may have to roll back what a crash left half done."""
    path = Path(folder).expanduser() / DATABASE
    note_input(path)
    try:
        with closing(sqlite3.connect(path, timeout=30, check_same_thread=False)) as database:
            database.execute("PRAGMA query_only = ON")
            check_format(database, folder)
            yield database
    except sqlite3.Error as error:
        raise NewscoderError(explain(error, Path(folder))) from error


def query(folder: Path, sql: str) -> list[tuple[Any, ...]]:
    with reading(folder) as database:
        return database.execute(sql).fetchall()


def as_document(row: tuple[Any, ...]) -> Document:
    _, name, title, date, source, meta, text = row
    known = {"title": title, "date": date, "source": source}
    return Document(name, text, known | json.loads(meta))


def documents(folder: Path) -> Iterator[list[Document]]:
    """Stream the texts that have not been set aside."""
    query, last = f"{DOCUMENTS} WHERE removal_id IS NULL AND id > ? ORDER BY id LIMIT {_BATCH}", 0
    with reading(folder) as database:
        while rows := database.execute(query, [last]).fetchall():
            last = rows[-1][0]
            yield list(map(as_document, rows))
    if not last:
        raise NewscoderError(f"The study {folder} has no texts yet.", f"Add some: newscoder open {folder}")


def codebook_text(folder: Path) -> str:
    """Give the latest version, as TOML."""
    with reading(folder) as database:
        return _codebook_text(database)


def _codebook_text(database: sqlite3.Connection) -> str:
    row = database.execute("SELECT toml FROM codebooks ORDER BY version DESC LIMIT 1").fetchone()
    return row[0] if row else ""


def sheets(folder: Path, purposes: Collection[str] = ALL_PURPOSES) -> list[Sheet]:
    """Give a sheet for each round of these purposes that has codes, with a row for each item and coder.

    Decisions are rows by the coder `final`. A drawn item that nobody has coded yet is a blank row, so that
    a sample is seen whole.
    """
    with reading(folder) as database:
        entries = tomllib.loads(_codebook_text(database)).get("variables", {})
        names = {name: entry.get("id", name) for name, entry in entries.items()}
        said = _codes_by_item(database, entries)
        rounds = database.execute(
            "SELECT id, name, purpose, variables FROM rounds WHERE removal_id IS NULL ORDER BY id"
        ).fetchall()
        found = []
        for number, name, purpose, asked in rounds:
            if purpose not in purposes:
                continue
            variables = [each for each in names if asked is None or names[each] in json.loads(asked)]
            rows = _rows(database, number, purpose, variables, said, set(map(column_key, names)))
            frame = pd.DataFrame(rows, index=range(2, len(rows) + 2), dtype=object).fillna("")
            if len(frame) and (frame[variables] != "").any(axis=None):
                notes = {column: ColumnNotes(no_variable="it is not in the codebook") for column in frame}
                notes = {column: note for column, note in notes.items() if column not in variables}
                place = "Round" if folder == Path() else f"{folder}, round"
                found.append(Sheet(f'{place} {number} "{name}"', frame, notes))
    return found


Said = dict[tuple[int, int], dict[str, dict[str, str]]]
"""By round and text, then by coder: the code of each variable, and the comment."""


def _codes_by_item(database: sqlite3.Connection, entries: dict[str, Any]) -> Said:
    """Where a person met a text in two rounds, both show their later answer."""
    said: Said = {}
    latest: dict[tuple[int, str], dict[str, str]] = {}
    rows = database.execute(
        """SELECT round_id, text_id, coder, comment,
                  (SELECT json_group_object(variable, json(cell)) FROM answers WHERE assignment_id = work.id)
           FROM work WHERE state != 'skipped' ORDER BY changed"""
    ).fetchall()
    for number, text, coder, comment, codes in rows:
        spelled, stored = {}, json.loads(codes)
        for name, entry in entries.items():
            if marks := stored.get(entry.get("id", name)):
                spelling = {identity: code for code, identity in entry.get("code_ids", {}).items()}
                ids = dict.fromkeys(mark.get("code", "none") for mark in marks)
                spelled[name] = "; ".join(spelling.get(each, each) for each in ids)
        if cells := spelled | ({"comment": comment} if comment else {}):
            latest.setdefault((text, coder), {}).update(cells)
            said.setdefault((number, text), {})[coder] = latest[text, coder]
    return said


def _rows(
    database: sqlite3.Connection, number: int, purpose: str, variables: list[str], said: Said, taken: set[str]
) -> list[dict[str, str]]:
    items = database.execute(
        """SELECT text_id, weight, number, passed_over, picked, draw_id
           FROM round_items JOIN texts ON id = text_id
           WHERE round_id = ? AND +removal_id IS NULL ORDER BY position""",
        [number],
    ).fetchall()
    rows = []
    draws = {
        n: Draw.from_dict(json.loads(facts)) for n, facts in database.execute("SELECT id, facts FROM draws")
    }
    for text, weight, place, passed_over, picked, draw in items:
        sample = {"sample_weight": str(weight)} if weight else {}
        if draw:
            cell = DrawnRow(draws[draw], place, tuple(json.loads(passed_over)))
            sample |= {"sample_purpose": draws[draw].purpose, "sample_draw": str(cell)}
        elif picked or weight:
            sample["sample_purpose"] = purpose
        if (number, text) not in said and purpose not in ("pilot", "validation"):
            continue
        document = as_document(database.execute(f"{DOCUMENTS} WHERE id = ?", [text]).fetchall()[0])
        meta = {
            column: cell
            for column, cell in document.meta.items()
            if column_key(column) not in {*taken, "coder", "comment"} and not column.startswith("sample_")
        }
        for coder, cells in said.get((number, text), {"": {}}).items():
            codes = {column: cells.get(column, "") for column in (*variables, "comment")}
            row = {"id": document.id, **meta, "text": document.text, "coder": coder, **codes}
            rows.append(row | sample)
    return rows
