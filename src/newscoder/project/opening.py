"""Take a study's folder for this process, unless it is in use elsewhere, damaged or emptied."""

import json
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from newscoder.core.errors import NewscoderError, some
from newscoder.core.run import remark
from newscoder.files.study_folder import DATABASE
from newscoder.project import backups, links
from newscoder.project.project import Project

_LOCK, _NOTE = ".lock", ".open.json"


@dataclass(frozen=True)
class Note:
    """Who has the study open. A lock does not travel through OneDrive or Dropbox, but a note does."""

    machine: str
    """For people to read. A Mac changes it with the network."""
    url: str = ""
    computer: str = ""

    @property
    def is_from_here(self) -> bool:
        return self.computer == computer_id() if self.computer else self.machine == socket.gethostname()


class InUseError(NewscoderError):
    """Another process on this computer has the study open."""


def private_folder() -> Path:
    """Give the place for what belongs to this computer, and must not travel with a study."""
    folder = Path(os.environ.get("NEWSCODER_CACHE") or user_data_path("newscoder", False)) / "workbench"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def computer_id() -> str:
    path = private_folder() / "computer"
    with suppress(FileExistsError), path.open("x", encoding="ascii") as file:
        file.write(secrets.token_hex(16))
    return path.read_text(encoding="ascii")


def read_note(folder: Path) -> Note | None:
    with suppress(OSError, ValueError, TypeError, KeyError):
        found = json.loads((folder / _NOTE).read_bytes())
        return Note(found["machine"], found.get("url", ""), found.get("computer", ""))
    return None


def write_note(folder: Path, url: str = "") -> None:
    note = Note(socket.gethostname(), url, computer_id())
    (folder / _NOTE).write_text(json.dumps(asdict(note)), encoding="utf-8")


def taken_over_by(folder: Path) -> str:
    """Name the other computer that has the study open, if there is one."""
    note = read_note(folder)
    return note.machine if note and not note.is_from_here else ""


def is_in_use(folder: Path) -> bool:
    """Say whether any process holds the study, this one included."""
    with suppress(Timeout), FileLock(folder / _LOCK, blocking=False):
        return False
    return True


@contextmanager
def opened(folder: Path, *, take_over: bool = False, restore: bool = False) -> Iterator[Project]:
    with _held(folder, take_over):
        _check_database(folder, restore)
        with Project(folder) as project:
            links.drop_withdrawn(project)
            yield project


@contextmanager
def _held(folder: Path, take_over: bool) -> Iterator[None]:
    lock = FileLock(folder / _LOCK)
    try:
        machine = taken_over_by(folder)
        lock.acquire(blocking=False)
        if machine and not take_over:
            lock.release()
            raise NewscoderError(
                f"The study {folder} is open on the computer {machine}, or was not closed there. Two copies "
                "of a synced folder cannot be merged, so stop it there, and let the sync finish.",
                "If you are sure that it no longer runs there, open it with --take-over.",
            )
        write_note(folder)
    except Timeout:
        if machine and machine != socket.gethostname():
            raise NewscoderError(
                f"The study {folder} is open on the computer {machine}. Use that workbench, or stop it first."
            ) from None
        raise InUseError(f"The study {folder} is in use in another window. Stop that first.") from None
    except OSError as error:
        lock.release()
        raise NewscoderError(f"Cannot write {error.filename or folder}: {error.strerror}.") from error
    try:
        yield
    finally:
        if not taken_over_by(folder):
            (folder / _NOTE).unlink(missing_ok=True)
        lock.release()


def _check_database(folder: Path, restore: bool) -> None:
    path = folder / DATABASE
    is_damaged = path.is_file() and backups.is_damaged(path)
    if not is_damaged and backups.has_texts(path):
        if restore:
            raise NewscoderError(
                f"{path} is sound, and a backup would lose the work since. To go back even so, first move "
                "that file out of the folder.",
                "To go on with it, leave out --restore.",
            )
        return
    sound = backups.last_sound(folder)
    fault = "is damaged" if is_damaged else "is empty" if path.exists() else "is missing"
    if sound and restore:
        aside = backups.restore(folder, sound)
        remark(f"Restored {sound}. What was done after that backup is not in it.")
        if aside:
            remark(f"The file that it replaces is kept in {aside}.")
    elif sound:
        names = some((each.name for each in backups.newest_first(folder)), 10)
        raise NewscoderError(
            f"{path} {fault}. The study has these backups: {names}. The last sound one is {sound.name}.",
            f'To go on from it, run: newscoder open "{folder}" --restore',
        )
    elif is_damaged or restore or any(map(backups.is_damaged, backups.newest_first(folder))):
        raise NewscoderError(
            f"{path} {fault}, and the folder's backups hold no sound copy. Put a copy from elsewhere in its "
            "place. OneDrive and Dropbox keep earlier versions of a file."
        )
