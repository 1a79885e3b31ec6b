"""The record of a result: the command that made it, and the inputs that it was made from.

An output folder has it in `record.json`, and an output file under `record` in its sidecar, `FILE.meta.json`.
"""

import glob
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from newscoder.core.api import Call, current_call
from newscoder.core.errors import NewscoderError
from newscoder.version import __version__

RECORD = "record.json"

_FILE_ARGUMENTS = ("codebook", "guidelines", "settings")
"""These may name something that we ship, so a folder of that name is no input."""
_INPUT_ARGUMENTS = (
    *("source", "study", "model", "coded", "sheets", "drafts", "paths", "codes", "known", "hints"),
    *("marks", "model_marks", "series", "links", "reports"),
    *("metadata", "aliases", "sentences", "validation", "test", *_FILE_ARGUMENTS),
)


def sidecar_path(file: Path) -> Path:
    return file.with_name(f"{file.name}.meta.json")


def read_sidecar(file: Path) -> dict[str, Any] | None:
    """Read what we noted beside an output file. A file from elsewhere has no sidecar."""
    path = sidecar_path(file.expanduser())
    if not path.is_file():
        return None
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise NewscoderError(
            f"{path} is damaged. Make {file.name} again, or delete that file to go on without it."
        ) from error


def read_record(output: Path) -> dict[str, Any] | None:
    """Give the record of an output file or folder. What the first release wrote has none."""
    with suppress(OSError, ValueError, TypeError, KeyError, NewscoderError):
        is_folder = output.is_dir()
        record = (
            json.loads((output / RECORD).read_bytes())
            if is_folder
            else (read_sidecar(output) or {})["record"]
        )
        return dict(record) if record["program"] == "newscoder" else None
    return None


def current_record() -> dict[str, Any]:
    """Describe the running call. `command_line` repeats it in `working_folder`, if its inputs were files."""
    call = current_call() or Call("", {})
    return {
        "program": "newscoder",
        "version": __version__,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "command": call.command,
        "arguments": _plain(call.arguments),
        "command_line": _plain(call.command_line),
        "working_folder": str(Path.cwd()),
        "inputs": [*_tables(call), *_files(call)],
        "codebook": _codebook(call),
    }


def with_files(record: Mapping[str, Any], files: Mapping[str, Path], home: Path) -> dict[str, Any]:
    """Complete a record for the folder `home`, with the hashes by which we know our files again."""
    try:
        working_folder = Path(os.path.relpath(record["working_folder"], home)).as_posix()
    except ValueError:  # Windows has no way from one drive to another
        working_folder = record["working_folder"]
    hashes = {name: sha256(file) for name, file in files.items()}
    return {**record, "working_folder": working_folder, "files": hashes}


def sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def named_inputs(call: Call) -> Iterator[Path]:
    """Give the files and folders that a call's arguments name, with globs filled in."""
    for name, value in _input_values(call):
        if isinstance(value, str | os.PathLike):
            path = os.path.expanduser(value)  # noqa: PTH111 (a text given in place of a name must not raise)
            found = [path] if os.path.exists(path) else sorted(glob.glob(path, recursive=True))  # noqa: PTH110, PTH207
            yield from (one for one in map(Path, found) if name not in _FILE_ARGUMENTS or one.is_file())
        elif not isinstance(value, pd.DataFrame):
            yield from getattr(value, "files_read", ())  # a study or a model that was loaded earlier


def _input_values(call: Call) -> Iterator[tuple[str, Any]]:
    for name in _INPUT_ARGUMENTS:
        values = call.arguments.get(name, [])
        yield from ((name, value) for value in (values if isinstance(values, list | tuple) else [values]))


def _tables(call: Call) -> Iterator[dict[str, Any]]:
    for name, value in _input_values(call):
        if isinstance(value, pd.DataFrame):
            rows = pd.util.hash_pandas_object(value.astype(str), index=False, categorize=False)
            digest = hashlib.sha256(rows.to_numpy().tobytes()).hexdigest()
            yield {"path": None, "argument": name, "rows": len(value), "sha256": digest}


def _files(call: Call) -> Iterator[dict[str, Any]]:
    """A folder is one entry, with the hash of what `sha256sum` prints for its files, sorted by name."""
    loose = {Path(os.path.abspath(file)): file for file in call.files_read}  # noqa: PTH100 (resolving each is slow)
    for path in sorted(dict.fromkeys(named_inputs(call)), key=Path.is_file):
        whole = Path(os.path.abspath(path))  # noqa: PTH100
        if not path.is_dir():
            loose[whole] = path
            continue
        read = [file for file in loose if file.is_relative_to(whole)]
        names = sorted(file.relative_to(whole).as_posix() for file in read or _visible(whole))
        lines = "".join(f"{sha256(path / name)}  {name}\n" for name in names if (path / name).is_file())
        digest = hashlib.sha256(lines.encode(errors="replace")).hexdigest()
        yield {"path": path.as_posix(), "files": len(names), "sha256": digest}
        for file in read:
            del loose[file]
    for file in loose.values():
        if file.is_file():
            yield {"path": file.as_posix(), "bytes": file.stat().st_size, "sha256": sha256(file)}


def _visible(folder: Path) -> list[Path]:
    hidden = lambda file: any(part.startswith(".") for part in file.relative_to(folder).parts)  # noqa: E731
    return [file for file in folder.rglob("*") if file.is_file() and not hidden(file)]


def _codebook(call: Call) -> dict[str, Any] | None:
    book = call.arguments.get("codebook")
    if not isinstance(book, str | os.PathLike):
        return book and {"name": book.name, "text": None}
    file = Path(book).expanduser()
    text = file.read_text("utf-8-sig", errors="replace") if file.is_file() else None
    return {"name": os.fspath(book), "text": text}


def _plain(value: Any) -> Any:
    """Give JSON data. A table or a study that was passed as an object is only named."""
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set):
        return [_plain(each) for each in value]
    if isinstance(value, os.PathLike):
        return Path(value).as_posix()
    return value if isinstance(value, str | int | float | None) else f"<{type(value).__name__}>"
