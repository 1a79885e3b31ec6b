"""The one connection through which a process uses a study's database.

The journal is SQLite's rollback journal. A write-ahead log needs memory that all users of the file share,
which a network drive cannot give, and it keeps the latest commits in a second file, which OneDrive or
Dropbox may copy at another moment than the first. With a rollback journal the one file is whole whenever
nothing is being saved. The price is that a reader makes a writer wait, so keep queries short.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from threading import RLock
from time import sleep
from typing import Any

from newscoder.core.errors import NewscoderError
from newscoder.core.run import check_cancelled
from newscoder.files.study_folder import DATABASE, explain

Values = Sequence[Any] | Mapping[str, Any]

_OLDEST_SQLITE = (3, 35)


class StorageError(NewscoderError):
    """The database could not be read or written. Whatever was being saved is not saved."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Database:
    """Threads take turns. Outside a `transaction`, each statement is one."""

    def __init__(self, folder: Path) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise NewscoderError(
                f"The workbench needs SQLite 3.35 or newer, and this Python has {sqlite3.sqlite_version}. "
                "Install newscoder with a Python from uv, conda or python.org."
            )
        self.folder = folder
        self._turn = RLock()
        with self._using():
            self.connection = sqlite3.connect(
                folder / DATABASE, timeout=10, isolation_level=None, check_same_thread=False
            )
            self.connection.row_factory = sqlite3.Row
            # EXTRA also waits for the journal's removal, which is the commit, to reach the disk.
            self.connection.executescript(
                "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;"
                "PRAGMA cache_size = -40000"
            )

    @contextmanager
    def _using(self) -> Iterator[None]:
        with self._turn:
            try:
                yield
            except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
                raise
            except sqlite3.DatabaseError as error:
                raise StorageError(explain(error, self.folder)) from error

    def all(self, query: str, values: Values = ()) -> list[sqlite3.Row]:
        with self._using():
            return self.connection.execute(query, values).fetchall()

    def one(self, query: str, values: Values = ()) -> sqlite3.Row | None:
        return next(iter(self.all(query, values)), None)

    def value(self, query: str, values: Values = ()) -> Any:
        """Give the first cell of the first row, or None."""
        row = self.one(query, values)
        return None if row is None else row[0]

    def column(self, query: str, values: Values = ()) -> list[Any]:
        return [row[0] for row in self.all(query, values)]

    def pairs(self, query: str, values: Values = ()) -> dict[Any, Any]:
        """Give the second column by the first."""
        return {row[0]: row[1] for row in self.all(query, values)}

    def run(self, statement: str, values: Values = ()) -> int:
        """Give the id of the row, if the statement inserts one."""
        with self._using():
            return self.connection.execute(statement, values).lastrowid or 0

    def run_many(self, statement: str, rows: Iterable[Values]) -> None:
        with self.transaction():
            self.connection.executemany(statement, rows)

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """All that the block reads is of one moment."""
        with self._using():
            if self.connection.in_transaction:
                yield self.connection
                return
            self.connection.execute("BEGIN")
            try:
                yield self.connection
            finally:
                self.connection.rollback()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block is on the disk when it ends, or none of it. One within another joins it."""
        with self._using():
            if self.connection.in_transaction:
                yield
                return
            self.connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.connection.execute("COMMIT")
            finally:
                self.connection.rollback()

    def copy_to(self, path: Path) -> None:
        """Copy in steps, between which others may save. SQLite carries their changes into the copy."""

        def let_others_in(*progress: int) -> None:
            self._turn.release()
            sleep(0.002)
            self._turn.acquire()
            check_cancelled()

        with self._using(), closing(sqlite3.connect(path)) as copy:
            copy.execute("PRAGMA synchronous = OFF")  # or the last step would hold everyone up
            self.connection.backup(copy, pages=500, progress=let_others_in)

    def close(self) -> None:
        with self._turn:
            self.connection.close()
