"""What an output may replace: nothing unasked, no input, and nothing that another run is writing."""

import getpass
import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import xxhash
from filelock import FileLock, Timeout

from newscoder.core.api import current_call
from newscoder.core.errors import NewscoderError
from newscoder.files.record import named_inputs, read_record, sidecar_path

ANOTHER_OUT = "Choose another --out."

_MODEL = "manifest.json"
_REPORT = ("report.json", "report.html", "reliability.csv", "predictions.csv", "suspects.csv")
_FIRST_RELEASE = {
    _MODEL: ("part-*.npz", *_REPORT, "results.csv", "comparison.html", "tables.docx", "tables.tex"),
    "reliability.csv": _REPORT,
    "estimates.csv": ("charts/*.svg", "charts/*.png", "report.html", "differences.csv", "items.csv"),
    "audit.html": ("audit.json", "codebook.toml"),
    "agreement.csv": ("disagreements.csv",),
    "about-the-demo.md": ("codes.xlsx", "model/*.*", "coded.xlsx*"),
}
"""Its folders have no record. Each is known by its marker together with the first of its other files."""


def written_files(folder: Path) -> dict[str, str | None]:
    """Give the files that we wrote into a folder, each with its hash at that time if we noted it."""
    if record := read_record(folder):
        files: dict[str, str | None] = {
            name: digest for name, digest in record["files"].items() if _is_within(folder / name, folder)
        }
    else:
        known = (
            [marker, *others]
            for marker, others in _FIRST_RELEASE.items()
            if (folder / marker).is_file() and any(folder.glob(others[0]))
        )
        found = (file for pattern in next(known, ()) for file in folder.glob(pattern))
        files = dict.fromkeys(file.relative_to(folder).as_posix() for file in found)
    return files | ({"validation.json": None} if _MODEL in files else {})


def check_replaceable(path: Path, marker: str | None) -> None:
    """Refuse an input, and a folder that holds anything but an earlier output of the same kind."""
    written = written_files(path) if marker else {}
    refuse_inputs([path, *(path / name for name in [marker, *written] if name)])
    if marker and (marker not in written or (_MODEL in written and marker != _MODEL)):
        raise NewscoderError(f"{path} is a folder that this command did not write.", ANOTHER_OUT)
    # An earlier output may lie among the texts, where reading passes over it. Any other file there is a text.
    is_ours = marker or sidecar_path(path).is_file()
    if not is_ours and any(source.is_dir() and _is_within(path, source) for source in _inputs()):
        raise _also_a_source(path)


def refuse_inputs(paths: Collection[Path]) -> None:
    """Refuse to replace what the running call reads, under whatever name."""
    identities = {_identity(path): path for path in paths if path.exists()}
    for source in _inputs():
        if path := identities.get(_identity(source)):
            raise _also_a_source(path)


def _inputs() -> Iterator[Path]:
    if call := current_call():
        yield from filter(Path.exists, [*named_inputs(call), *call.files_read])


def _also_a_source(path: Path) -> NewscoderError:
    return NewscoderError(f"{path} is also a source of this command, and would be lost.", ANOTHER_OUT)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other runs on this machine away from an output. The lock ends with its process."""
    call, key = current_call(), os.path.normcase(path.resolve())
    held = call.outputs if call else set()
    if key in held:
        yield
        return
    name = xxhash.xxh3_64_hexdigest(f"{getpass.getuser()} {key}".encode(errors="replace"))
    lock = FileLock(Path(tempfile.gettempdir(), f"newscoder-{name}.lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise NewscoderError(
            f"Another run is writing {path}. Wait for it to end.", "Or choose another --out."
        ) from None
    held.add(key)
    try:
        yield
    finally:
        held.remove(key)
        lock.release()


def _identity(path: Path) -> tuple[int, int | str]:
    """Some network drives number no files."""
    status = path.stat()
    return status.st_dev, status.st_ino or os.path.normcase(path.resolve())


def _is_within(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())
