"""Bring a study's database to the current format. A migration that was released is never edited."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from newscoder.study.migrations import format_2

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Migration:
    script: Path
    convert: Callable[[sqlite3.Connection], None] | None = None
    """Moves the rows that SQL alone cannot."""


MIGRATIONS = [Migration(_HERE / "001_study.sql"), Migration(_HERE / "002_records.sql", format_2.convert)]
"""A database's format is the number of these that it has been through."""


def migrate(database: sqlite3.Connection) -> None:
    """Each step is done whole or not at all. The connection must not begin transactions by itself."""
    (found,) = database.execute("PRAGMA user_version").fetchone()
    for number, migration in enumerate(MIGRATIONS[found:], found + 1):
        try:
            database.executescript(f"BEGIN IMMEDIATE;\n{migration.script.read_text(encoding='utf-8')}")
            if migration.convert:
                migration.convert(database)
            database.execute(f"PRAGMA user_version = {number}")
            database.execute("COMMIT")
        finally:
            database.rollback()
