"""Where the texts are that a coded archive was made from."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from newscoder.core.errors import some
from newscoder.core.options import ReadOptions
from newscoder.core.run import remark
from newscoder.core.settings import setting_names
from newscoder.files.record import read_record, sha256
from newscoder.files.sources import Source, Sources, listed

_MOST_MERGES = 20


@dataclass(frozen=True)
class TextSource:
    files: Sources
    options: ReadOptions


def recorded_source(coded: Source) -> TextSource | None:
    """Follow the records of `merge` and `code` back to the texts, if they are still there and the same."""
    if isinstance(coded, pd.DataFrame):
        return None
    path = Path(coded).expanduser()
    for _ in range(_MOST_MERGES):
        record = read_record(path) or {}
        home, arguments = path.parent / record.get("working_folder", ""), record.get("arguments", {})
        if record.get("command") != "merge":
            break
        path = home / Path(str(arguments.get("coded"))).expanduser()
    if record.get("command") != "code":
        return None
    names = [str(name) for name in listed(arguments.get("source"))]
    if not names or not all(_is_unchanged(Path(name).expanduser(), home, record) for name in names):
        return None
    files = [home / Path(name).expanduser() for name in names]
    remark(f"Took the texts from {some(files)}, as code did.")
    flags = (name for name in setting_names(ReadOptions) if name in arguments and name != "metadata")
    return TextSource(files, ReadOptions(**{name: arguments[name] for name in flags}))


def _is_unchanged(name: Path, home: Path, record: Mapping[str, Any]) -> bool:
    """A folder may have grown since. Its files' names are in the ids."""
    hashes = {entry.get("path"): entry.get("sha256") for entry in record.get("inputs", ())}
    path = home / name
    return path.is_dir() or (path.is_file() and sha256(path) == hashes.get(name.as_posix()))
