"""A study's folder as the commands read it: its texts and its codebook. `study.store` reads the rest.

Only `project` writes to it. A reader keeps coders from saving, so every query here is short.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from newscoder.core.api import note_input
from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError

DATABASE = "newscoder.sqlite"
FORMAT = 2
"""The number of migrations in `study/migrations`."""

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
        row = database.execute("SELECT toml FROM codebooks ORDER BY version DESC LIMIT 1").fetchone()
    return row[0] if row else ""
