"""The files that a source stands for: those in its folders, globs and ZIP files, in a fixed order."""

import glob
import os
import re
import shutil
import tempfile
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO

from newscoder.core.api import note_input
from newscoder.core.document import id_key
from newscoder.core.errors import NewscoderError, suggest
from newscoder.core.run import remark, warn
from newscoder.files.documents.base import MAX_UNPACKED_BYTES, UnreadableError, cut_off, reading
from newscoder.files.record import RECORD
from newscoder.files.study_folder import is_study

_BOOKKEEPING = re.compile(
    r"~\$.*|\.ds_store|thumbs\.db|desktop\.ini"  # Office's lock files, and what Windows and macOS leave
    r"|_success|_(?:common_)?metadata|_(?:committed|started)_\d+|_temporary"  # Spark's
    r"|.*\.meta\.json|.*\.bak|.*\.lock",  # what newscoder writes
    re.IGNORECASE,
)
"""Passed over even where it is named, as by a shell that fills in `*`."""
_LITTER = re.compile(
    rf"{_BOOKKEEPING.pattern}|\..*|~wrl\d+\.tmp|__macosx|icon\r|{re.escape(RECORD)}|.*_doclist\.(?:docx|rtf|pdf)",
    re.IGNORECASE,
)
_BRAT = re.compile(r".*\.ann|(?:annotation|visual|tools|kb_shortcuts)\.conf")
"""These stand beside the texts that were marked in brat."""
_PAGE_PARTS = re.compile(r"(.+)(?:_files|-Dateien|_fichiers|_archivos|_bestanden)")
_MAX_NESTING = 3


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A file on disk or in a ZIP file."""

    shown: str
    size: int
    archive: "Entry | None" = None
    member: zipfile.ZipInfo | None = None


class Opener:
    """Opens entries. Only the ZIP files around the latest stay open, since macOS allows 256 files in all."""

    def __init__(self) -> None:
        self._archives: list[tuple[Entry, zipfile.ZipFile, ExitStack]] = []

    @contextmanager
    def open(self, entry: Entry) -> Iterator[IO[bytes]]:
        with _explained():
            if entry.archive and entry.member:
                file = self.archive(entry.archive).open(entry.member)
            else:
                note_input(entry.shown)
                file = Path(entry.shown).open("rb")  # noqa: SIM115 (closed below)
            with file:
                yield file

    def archive(self, entry: Entry) -> zipfile.ZipFile:
        if not any(one is entry for one, _, _ in self._archives):
            with ExitStack() as stack, _explained():
                # A ZIP file within another cannot be searched in place.
                packed = stack.enter_context(self.open(entry))
                file = stack.enter_context(_spooled(packed)) if entry.archive else packed
                try:
                    archive = stack.enter_context(zipfile.ZipFile(file))
                except ValueError as error:
                    raise cut_off("it does not unpack") from error
                self.close(up_to=entry.archive)
                self._archives.append((entry, archive, stack.pop_all()))
        return next(archive for one, archive, _ in self._archives if one is entry)

    def close(self, up_to: Entry | None = None) -> None:
        while self._archives and self._archives[-1][0] is not up_to:
            self._archives.pop()[2].close()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise cut_off("it does not unpack") from error
    except NotImplementedError as error:
        raise UnreadableError("is packed in a rare way. Unpack it, and give the folder.") from error
    except OSError as error:
        raise UnreadableError(
            f"cannot be opened: {error.strerror}. Close it if it is open in another program."
        ) from error


def find_files(source: str | Path) -> list[Path]:
    path = Path(source).expanduser()
    if os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a text given in place of a name)
        if path.suffix.lower() == ".bak":
            warn(f"Passed over {source}, which is a backup. To use it, take .bak off its name.")
        if not path.is_dir():
            return [] if _BOOKKEEPING.fullmatch(path.name) else [path]
        if not (files := list(_walk(path))):
            raise NewscoderError(f"The folder {source} holds no files. Give the folder with the texts.")
        return files
    matches = sorted(glob.glob(str(path), recursive=True), key=_natural)  # noqa: PTH207 (may be absolute)
    found = [match for match in map(Path, matches) if not _LITTER.fullmatch(match.name)]
    if not found:
        beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        advice = suggest(path.name, beside) if beside and not glob.has_magic(path.name) else "Check the path."
        raise NewscoderError(f"There is no file or folder {source}. {advice}")
    # `**` matches a folder and also all that it holds.
    return list(
        dict.fromkeys(file for match in found for file in (_walk(match) if match.is_dir() else [match]))
    )


def _walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link back up
        return
    try:
        children = sorted(os.scandir(folder), key=lambda child: _natural(child.name))
    except OSError as error:
        raise NewscoderError(f"Cannot open the folder {folder}: {error.strerror}.") from error
    names = {child.name for child in children}
    for child in children:
        if not child.is_dir():
            if not (_LITTER.fullmatch(child.name) or _BRAT.fullmatch(child.name)):
                yield Path(child.path)
        elif _holds_page_parts(child.name, names.__contains__):
            remark(f"Passed over {child.path}, where the browser put a saved page's pictures and scripts.")
        elif is_study(child.path):
            remark(f"Passed over the study {child.path}. To read its texts, name that folder itself.")
        elif not _LITTER.fullmatch(child.name):
            yield from _walk(Path(child.path), above | {real})


def _holds_page_parts(folder: str, exists: Callable[[str], bool]) -> bool:
    page = _PAGE_PARTS.fullmatch(folder)
    return bool(page and (exists(f"{page[1]}.html") or exists(f"{page[1]}.htm")))


def _natural(name: str) -> tuple[list[str], str]:
    """Put 2 before 10, and give the same order on every system."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), _portable(name).casefold()).split("/"), name


def _portable(path: str) -> str:
    """macOS stores an accent apart from its letter, and Windows turns the slashes around."""
    return unicodedata.normalize("NFC", path.replace("\\", "/")).encode(errors="replace").decode()


def is_zip(entry: Entry) -> bool:
    return entry.shown.lower().endswith(".zip")


def unpack(entry: Entry, opener: Opener, with_annotations: bool = False) -> list[Entry]:
    """List the files in a ZIP file."""
    members: list[Entry] = []
    room = MAX_UNPACKED_BYTES
    waiting = [(entry, 0)]
    while waiting:
        one, depth = waiting.pop()
        if not is_zip(one):
            if with_annotations or not _BRAT.fullmatch(PurePosixPath(one.shown).name):
                members.append(one)
            continue
        with reading(one.shown):
            inside = _members(one, opener.archive(one))
        room -= sum(member.size for member in inside)
        if room < 0 or depth == _MAX_NESTING:
            raise UnreadableError(
                f"unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**9} GB, or nests more than "
                f"{_MAX_NESTING} ZIP files. Unpack it, and give the folder."
            )
        waiting += [(member, depth + 1) for member in reversed(inside)]
    if not members:
        raise UnreadableError("holds no files. Download it again.")
    return members


def _members(entry: Entry, archive: zipfile.ZipFile) -> list[Entry]:
    names = set(archive.namelist())
    members = []
    for member in sorted(archive.infolist(), key=lambda member: _natural(member.filename)):
        path = PurePosixPath(_portable(member.filename))
        litter = any(_LITTER.fullmatch(part) and part != ".." for part in path.parts)
        of_page = any(_holds_page_parts(str(folder), names.__contains__) for folder in path.parents)
        if member.is_dir() or litter or of_page:
            continue
        if member.flag_bits & 1:
            raise UnreadableError("is protected by a password. Unpack it, and give the folder.")
        members.append(Entry(f"{entry.shown}/{path}", member.file_size, entry, member))
    return members


def _spooled(file: IO[bytes]) -> IO[bytes]:
    copy = tempfile.SpooledTemporaryFile(2**24)  # noqa: SIM115 (the caller's stack closes it)
    shutil.copyfileobj(file, copy)
    return copy


def file_ids(files: Sequence[str]) -> list[str]:
    """Name each file by its stem. Where two share one, add the extension or folders that tell them apart."""
    paths = [PurePosixPath(_portable(file)) for file in files]
    sharing: dict[str, list[int]] = {}
    for at, path in enumerate(paths):
        sharing.setdefault(id_key(path.stem), []).append(at)
    ids = [path.stem.strip() for path in paths]
    for places in (places for places in sharing.values() if len(places) > 1):
        folders = [paths[at].parent.parts for at in places]
        common = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))))
        bare = ["/".join([*folder[common:], ids[at]]) for at, folder in zip(places, folders, strict=True)]
        uses = Counter(map(id_key, bare))
        for at, name in zip(places, bare, strict=True):
            ids[at] = name if uses[id_key(name)] == 1 else name + paths[at].suffix
    return ids
