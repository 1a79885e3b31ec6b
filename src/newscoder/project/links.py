"""The secret links by which people are known, and the owner's signed-in browsers.

Only hashes are kept, so a copy of the folder opens no running workbench. A coder's link works until it is
withdrawn. The owner's is printed in a terminal, so it is short-lived, and is exchanged for a session.

The hashes are also listed in a file beside the database. Restoring a backup does not touch that list, so a
link that was withdrawn since stays withdrawn.
"""

import hashlib
import os
import secrets
from datetime import UTC, datetime, timedelta

from newscoder.project.backups import IS_BACKUP
from newscoder.project.people import OWNER, Person
from newscoder.project.project import Project
from newscoder.study.store.database import StorageError, now

OWNER_LINK_LIFE = timedelta(hours=1)
OWNER_SESSION_LIFE = timedelta(days=30)

_LIST = ".links"
_SESSION = "session:"


def new(project: Project, person: int) -> str:
    """Give the secret of a new link."""
    return _add(project, person, "")


def sign_in(project: Project, secret: str) -> str | None:
    """Give what the browser keeps as its cookie, if the link works."""
    person = _find(project, _hash(secret), OWNER_LINK_LIFE)
    if person is None:
        return None
    return _add(project, OWNER, _SESSION) if person.is_owner else secret


def holder(project: Project, cookie: str) -> Person | None:
    person = _find(project, _hash(cookie), timedelta(0))
    return person or _find(project, _SESSION + _hash(cookie), OWNER_SESSION_LIFE)


def exists(project: Project, person: int) -> bool:
    return project.one("SELECT 1 FROM links WHERE person_id = ?", [person]) is not None


def withdraw(project: Project, person: int, but: str = "") -> None:
    """End a person's links and sessions. `but` is the cookie of a session that goes on."""
    with project.transaction():
        project.run("DELETE FROM links WHERE person_id = ? AND hash != ?", [person, _SESSION + _hash(but)])
        remember(project)


def remember(project: Project) -> None:
    """List the links that work now. Call it after a person is deleted, or brought back."""
    path = project.folder / _LIST
    unfinished = path.with_name(f"{_LIST}.tmp")
    with project.transaction():  # it also keeps other processes from writing the list
        hashes = project.column(
            "SELECT hash FROM links JOIN people ON people.id = person_id WHERE removal_id IS NULL"
        )
        try:
            with unfinished.open("w", encoding="ascii") as file:
                file.writelines(f"{each}\n" for each in hashes)
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(path)
        except OSError as error:
            raise StorageError(f"Cannot write {path}: {error.strerror}.") from error


def drop_withdrawn(project: Project) -> None:
    """On opening a study, end the links that a restored backup has brought back."""
    path = project.folder / _LIST
    with project.transaction():
        stored = set(project.column("SELECT hash FROM links"))
        if path.exists():
            working = set(path.read_text(encoding="ascii", errors="replace").split())
        elif project.setting(IS_BACKUP):
            working = set()  # a backup in a new folder cannot tell which links were withdrawn since
        else:
            working = stored
        project.run_many("DELETE FROM links WHERE hash = ?", [(each,) for each in stored - working])
        project.run("DELETE FROM settings WHERE name = ?", [IS_BACKUP])
        remember(project)


def drop_printed(project: Project) -> None:
    """End the owner's links from earlier starts. Browsers that are signed in stay so."""
    with project.transaction():
        project.run("DELETE FROM links WHERE person_id = ? AND hash NOT LIKE ?", [OWNER, f"{_SESSION}%"])
        remember(project)


def _add(project: Project, person: int, prefix: str) -> str:
    secret = secrets.token_urlsafe(24)
    with project.transaction():
        project.run(
            "INSERT INTO links (hash, person_id, time) VALUES (?, ?, ?)",
            [prefix + _hash(secret), person, now()],
        )
        remember(project)
    return secret


def _find(project: Project, key: str, life_for_owner: timedelta) -> Person | None:
    row = project.one(
        """SELECT people.id, name, links.time FROM links JOIN people ON people.id = person_id
           WHERE hash = ? AND removal_id IS NULL""",
        [key],
    )
    if row is None:
        return None
    age = abs(datetime.now(UTC) - datetime.fromisoformat(row["time"]))  # the clock may have been set back
    if row["id"] == OWNER and age >= life_for_owner:
        return None
    return Person(row["id"], row["name"])


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
