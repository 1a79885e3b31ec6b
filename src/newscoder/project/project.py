"""Open a study's folder, or start one."""

import secrets
from collections.abc import Collection
from pathlib import Path
from typing import Self

from newscoder.core.errors import NewscoderError
from newscoder.files import study_folder
from newscoder.project.backups import back_up
from newscoder.study.migrations import migrate
from newscoder.study.records import Records
from newscoder.study.store.database import Database
from newscoder.study.store.reading import records_of

CODED_ARCHIVE = "coded.parquet"
"""Where in the folder a model's codes for the texts are looked for."""


class Project(Database):
    """A study's database, at the current format. The functions of this package take it first."""

    def __init__(self, folder: str | Path) -> None:
        super().__init__(study_path(folder))
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def _migrate(self) -> None:
        self.value("PRAGMA user_version")  # a damaged file fails here, with our message
        found = study_folder.check_format(self.connection, self.folder)
        if 0 < found < study_folder.FORMAT:
            back_up(self, f"format-{found}")
        with self._using():
            migrate(self.connection)
        if not self.setting("id"):
            self.set("id", secrets.token_hex(6))
        self.id = self.setting("id")

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @property
    def coded_archive(self) -> Path | None:
        path = self.folder / CODED_ARCHIVE
        return path if path.exists() else None

    def records(self, texts: Collection[int] | None = None, *, with_texts: bool = False) -> Records:
        """Give what counts of these texts, or of all."""
        with self.snapshot() as database:
            return records_of(database, str(self.folder), texts, with_texts=with_texts)

    def setting(self, name: str) -> str:
        return self.value("SELECT value FROM settings WHERE name = ?", [name]) or ""

    def set(self, name: str, value: object) -> None:
        self.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", [name, str(value)])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def study_path(folder: str | Path) -> Path:
    """Give the folder of a study, which is made if it is new. The database's own path will do too."""
    path = Path(folder).expanduser()
    if path.name == study_folder.DATABASE and path.is_file():
        return path.parent
    if path.is_file():
        raise NewscoderError(
            f"{path} is a file, and a study is a folder.", "Name a new folder, and add the file under Texts."
        )
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise NewscoderError(f"Cannot make the folder {path}: {error.strerror}.") from error
    return path
