"""Outputs appear whole or not at all, and nothing that people made is lost to them.

A result is written into a scratch folder, and then moved into place file by file. Other files stay where they
are. One that is in the way, and is not as we wrote it, is kept as `NAME.bak`.
"""

import errno
import filecmp
import glob
import itertools
import json
import secrets
import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from newscoder.core.api import current_call
from newscoder.core.errors import NewscoderError
from newscoder.core.run import remark
from newscoder.files.output_guard import ANOTHER_OUT, check_replaceable, locked, refuse_inputs, written_files
from newscoder.files.record import RECORD, current_record, read_record, sha256, sidecar_path, with_files

_NOBODY_EDITS = (".npz", ".json", ".html", ".svg", ".png")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_output(path: Path, force: bool, marker: str | None = None) -> None:
    """Refuse now, before long work, an output that could not be written. Hold it until the call ends.

    `marker` is given for an output folder, and names a file that every such folder has.
    """
    path = path.expanduser()
    if call := current_call():
        call.on_exit.enter_context(locked(path))
        call.on_exit.enter_context(_full_disk_explained(path))
    if path.is_dir() and not marker:
        raise NewscoderError(f"{path} is a folder that this command did not write.", ANOTHER_OUT)
    if path.is_file() and marker:
        raise NewscoderError(f"{path} is a file, and the output is a folder.", ANOTHER_OUT)
    try:
        with locked(path):
            _sweep(path.resolve())
        taken = path.is_file() or (path.is_dir() and any(path.iterdir()))
        if taken:
            check_replaceable(path, marker)
        if taken and not force:
            raise NewscoderError(f"{path} exists.", "Choose another --out, or add --force to replace it.")
        with _scratch(path.resolve()):
            pass
    except OSError as error:
        raise NewscoderError(f"Cannot write {path}: {error.strerror}.", ANOTHER_OUT) from error


@contextmanager
def _full_disk_explained(path: Path) -> Iterator[None]:
    """A run also writes temporary files and its cache, which may be the first to find no room."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        if not (error.errno in _NO_ROOM if isinstance(error, OSError) else "is full" in str(error)):
            raise
        raise NewscoderError(
            f"Cannot finish {path}: the disk is full. Make room, also on the disk that holds temporary "
            "files, and run the command again."
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path of the same name for a file or folder, and move it into place at the end."""
    target = path.expanduser().resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with locked(target), _scratch(target) as scratch:
            new = scratch / "new" / target.name
            new.parent.mkdir()
            yield new
            _place(new, target, scratch / "old")
    except OSError as error:
        raise NewscoderError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Close it if it is open in another program, and check that the disk has room."
        ) from error


@contextmanager
def replacing_folder(path: Path, record: Mapping[str, Any] | None = None) -> Iterator[Path]:
    """Write an output folder with its record, which by default is that of the running call."""
    with replacing(path) as folder:
        folder.mkdir()
        yield folder
        whole = with_files(record or current_record(), _files_in(folder), path.expanduser().resolve())
        _write_json(folder / RECORD, whole)


def write_sidecar(file: Path, facts: Mapping[str, Any]) -> None:
    """Note facts and the record beside an output file, once that is in place."""
    file = file.expanduser()
    record = with_files(current_record(), {file.name: file}, file.resolve().parent)
    with replacing(sidecar_path(file)) as new:
        _write_json(new, {**facts, "record": record})


def _write_json(path: Path, data: Mapping[str, Any]) -> None:
    path.write_text(json.dumps(data, indent=1, default=str), encoding="utf-8")


def _files_in(folder: Path) -> dict[str, Path]:
    return {file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*")) if file.is_file()}


def _place(new: Path, target: Path, old: Path) -> None:
    """If the result cannot take its place, the old one stays whole and the new one is kept beside it."""
    try:
        if not target.exists():
            _rename(new, target)
        elif target.is_dir():
            _swap(target, _files_in(new), written_files(target) | {RECORD: None}, old)
        else:
            _swap(target.parent, {target.name: new}, _written_file(target), old)
    except (OSError, NewscoderError) as error:
        kept = _free(target.parent, f"{target.stem}-new", target.suffix)
        shutil.move(new, kept)  # which copies where it may not rename
        if isinstance(error, NewscoderError):
            raise NewscoderError(f"{error.cause} The result is in {kept} instead.") from error
        raise NewscoderError(
            f"Cannot write {target}: {error.strerror or error}. It may be open in another program. "
            f"Nothing is lost: the result is in {kept}."
        ) from error


def _written_file(file: Path) -> dict[str, str | None]:
    sidecar = sidecar_path(file)
    if file.suffix == ".json" and not sidecar.exists():  # a note of ours, such as a sidecar itself
        return {file.name: None}
    digest = (read_record(file) or {}).get("files", {}).get(file.name)
    return {sidecar.name: None, **({file.name: digest} if sidecar.exists() else {})}


def _swap(folder: Path, new: Mapping[str, Path], written: Mapping[str, str | None], old: Path) -> None:
    """Take out our earlier files and whatever else is in the way, and put in the new ones."""
    leaving = [name for name in dict.fromkeys([*written, *new]) if (folder / name).is_file()]
    refuse_inputs([folder / name for name in leaving])
    precious = {
        name: _free(folder, name, ".bak")
        for name in leaving
        if not (name in written and _is_untouched(folder / name, written[name]))
        and not (name in new and filecmp.cmp(folder / name, new[name], shallow=False))
    }
    moves = [
        (folder / name, precious.get(name, old / name))
        for name in leaving
        if name in new or name not in precious
    ]
    moves += [(file, folder / name) for name, file in new.items()]
    done = []
    try:
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            _rename(source, destination)
            done.append((destination, source))
    except BaseException:
        for source, destination in reversed(done):
            shutil.move(source, destination)
        raise
    for name in precious.keys() & new.keys():
        remark(f"{folder / name} may hold your work, so it is kept as {precious[name].name}.")
    for emptied in {(folder / name).parent for name in leaving} - {folder}:
        with suppress(OSError):
            emptied.rmdir()
    shutil.rmtree(old, ignore_errors=True)


def _is_untouched(file: Path, digest: str | None) -> bool:
    return sha256(file) == digest if digest else file.suffix in _NOBODY_EDITS


@retry(
    retry=retry_if_exception_type(PermissionError),
    stop=stop_after_attempt(7),
    wait=wait_exponential(0.05),
    reraise=True,
)
def _rename(source: Path, destination: Path) -> None:
    """On Windows, a virus scanner or OneDrive holds a new file for a moment."""
    source.rename(destination)


def _free(folder: Path, stem: str, suffix: str) -> Path:
    paths = (folder / f"{stem}{f'-{n}' if n > 1 else ''}{suffix}" for n in itertools.count(1))
    return next(path for path in paths if not path.exists())


@contextmanager
def _scratch(target: Path) -> Iterator[Path]:
    """On Windows, `tempfile` makes its contents private, and can hang where it may not write."""
    home = next(folder for folder in [target, *target.parents] if folder.is_dir())
    folder = home / f".{target.name}.{secrets.token_hex(4)}"
    folder.mkdir()
    try:
        yield folder
    finally:
        _clear(folder)


def _sweep(target: Path) -> None:
    """Clear away what a killed run left of this output."""
    for home in (target, target.parent):
        for folder in home.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}"):
            if folder.is_dir() and {path.name for path in folder.iterdir()} <= {"new", "old"}:
                _clear(folder)


def _clear(scratch: Path) -> None:
    """After a stop in the middle of a swap, `old` has the only copy of the earlier output."""
    if not _files_in(scratch / "old"):
        shutil.rmtree(scratch, ignore_errors=True)
