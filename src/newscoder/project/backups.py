"""Copies of the database: one for each day of use, and one before each migration."""

import os
import shutil
import sqlite3
from contextlib import closing
from datetime import date, datetime
from pathlib import Path

from newscoder.core.errors import NewscoderError
from newscoder.files.study_folder import DATABASE
from newscoder.study.store.database import Database, StorageError

KEPT_DAYS = 7
IS_BACKUP = "is_backup"
"""The setting that marks a copy, until it is opened as the study."""

_FOLDER = "backups"
_DAILY = "????-??-??.sqlite"


class DamagedStudyError(StorageError):
    """The database is not what was written to it."""


def folder_of(database: Database) -> Path:
    return database.folder / _FOLDER


def back_up(database: Database, name: str) -> Path:
    """A backup appears under its name only when it is whole and sound."""
    path = folder_of(database) / f"{name}.sqlite"
    unfinished = path.with_name("unfinished.tmp")
    try:
        path.parent.mkdir(exist_ok=True)
        unfinished.unlink(missing_ok=True)
        try:
            database.copy_to(unfinished)
            if is_damaged(unfinished):
                raise DamagedStudyError(
                    f"{database.folder / DATABASE} is damaged, so no copy of it was kept."
                )
            with closing(sqlite3.connect(unfinished)) as copy, copy:
                copy.execute("INSERT OR REPLACE INTO settings VALUES (?, 'yes')", [IS_BACKUP])
            _flush(unfinished)
            return unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", error)
        raise StorageError(f"Cannot write the backup {path}: {cause}.") from error


def back_up_daily(database: Database, today: date) -> None:
    """Make today's backup unless there is one, and drop the oldest. An empty study needs none."""
    if (folder_of(database) / f"{today}.sqlite").exists() or not database.one("SELECT 1 FROM texts LIMIT 1"):
        return
    made = back_up(database, str(today))
    earlier = sorted(path for path in folder_of(database).glob(_DAILY) if path != made)
    for old in earlier[: -(KEPT_DAYS - 1)]:
        old.unlink()


def existing(database: Database) -> list[Path]:
    return sorted(folder_of(database).glob("*.sqlite"), reverse=True)


def newest_first(folder: Path) -> list[Path]:
    """Give the backups in a study's folder. Each migration's is no newer than that day's."""
    return sorted(
        (folder / _FOLDER).glob("*.sqlite"), key=lambda path: (path.match(_DAILY), path.name), reverse=True
    )


def last_sound(folder: Path) -> Path | None:
    return next((path for path in newest_first(folder) if not is_damaged(path) and has_texts(path)), None)


def is_damaged(path: Path) -> bool:
    """Read the whole file, and check its tables against its indexes."""
    try:
        with closing(sqlite3.connect(path, timeout=30)) as database:
            return bool(database.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            return True
        raise StorageError(f"Cannot read {path}: {error}.") from error


def has_texts(path: Path) -> bool:
    """Say whether a sound database holds a study that was begun."""
    if not path.is_file():
        return False
    with closing(sqlite3.connect(path, timeout=30)) as database:
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'texts'").fetchone():
            return False
        return database.execute("SELECT 1 FROM texts LIMIT 1").fetchone() is not None


def restore(folder: Path, backup: Path) -> Path | None:
    """Put a copy of a backup in the database's place. Give the folder that keeps what was there."""
    unfinished = folder / _FOLDER / "unfinished.tmp"
    aside = folder / _FOLDER / f"replaced-{datetime.now():%Y-%m-%d-%H%M%S}"
    present = [path for path in (folder / DATABASE, folder / f"{DATABASE}-journal") if path.exists()]
    try:
        shutil.copyfile(backup, unfinished)
        _flush(unfinished)
        for path in present:
            aside.mkdir(exist_ok=True)
            path.rename(aside / path.name)
        unfinished.replace(folder / DATABASE)
    except OSError as error:
        raise NewscoderError(f"Cannot restore {backup}: {error.strerror}.") from error
    return aside if present else None


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
