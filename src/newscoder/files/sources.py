"""Files, folders, globs, ZIP files and DataFrames to batches of documents."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePath
from typing import TypeAlias

import pandas as pd

from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.core.sheet import Sheet
from newscoder.files import study_folder
from newscoder.files.documents import broadcast, read_file, split_on
from newscoder.files.documents.base import reading
from newscoder.files.documents.ids import Ids
from newscoder.files.documents.listing import Entry, Opener, find_files, is_zip, unpack
from newscoder.files.documents.metadata import Metadata
from newscoder.files.source_reader import ReadLog, SourceReader, on_disk
from newscoder.files.tables import is_table, read_sheet

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Sources: TypeAlias = Source | Sequence[Source]

_BATCH_DOCUMENTS = 1000
_BATCH_CHARACTERS = 5_000_000


def listed(sources: Sources | None) -> list[Source]:
    """Take one source, several or none."""
    if sources is None:
        return []
    return [sources] if isinstance(sources, str | os.PathLike | pd.DataFrame) else list(sources)


def source_files(sources: Sources) -> list[Path]:
    """List the files that the sources stand for. A ZIP file counts as one."""
    return [file for file in _expand(sources, ()) if isinstance(file, Path)]


def read_documents(
    sources: Sources, options: ReadOptions, ignore: Sequence[Path] = (), log: ReadLog | None = None
) -> Iterator[list[Document]]:
    """Stream documents in input order. Within a folder or glob, pass over the paths in `ignore`."""
    split_on.pattern(options)
    broadcast.first_date(options)
    metadata = Metadata(Path(options.metadata), options) if options.metadata else None
    parts = _expand(sources, [*ignore, *([Path(options.metadata)] if options.metadata else [])])
    for batch in _in_batches(SourceReader(options, log).documents(parts)):
        yield [metadata.join(document) for document in batch] if metadata else batch
    if metadata:
        metadata.report()


def documents_of(sources: Sources, options: ReadOptions, ignore: Sequence[Path] = ()) -> Iterator[Document]:
    return chain.from_iterable(read_documents(sources, options, ignore))


def read_upload(name: str, data: bytes) -> list[Document]:
    """Read a file of running text that is on no disk."""
    with reading(name):
        return read_file(name, data, PurePath(name).stem, ReadOptions(), Ids())


def sheets_in(source: Path | pd.DataFrame, options: ReadOptions) -> list[Sheet]:
    """Read a table whole, or each table of a ZIP file, such as doccano's with a file for each coder."""
    if isinstance(source, pd.DataFrame) or not is_zip(entry := Entry(str(source), 0)):
        return [read_sheet(source, options)]
    sheets = []
    with closing(Opener()) as opener, reading(entry.shown):
        for member in unpack(entry, opener):
            if is_table(Path(member.shown)):
                with on_disk(member, opener) as path:
                    sheets.append(replace(read_sheet(path, options), name=member.shown))
    if not sheets:
        raise NewscoderError(f"{source} holds no table with codes.", "Give the sheet with --codes.")
    return sheets


def _expand(sources: Sources, ignore: Sequence[Path]) -> list[Path | pd.DataFrame]:
    """A file that two sources name is read once."""
    ignored = tuple(os.path.normcase(Path(path).resolve()) + os.sep for path in ignore)
    parts: list[Path | pd.DataFrame] = []
    seen, real_folders = set(), dict[Path, Path]()
    for source in listed(sources):
        if isinstance(source, pd.DataFrame):
            parts.append(source)
            continue
        files = [Path(source).expanduser()] if study_folder.is_study(source) else find_files(Path(source))
        named = files == [Path(source).expanduser()]
        for file in files:
            if (folder := file.parent) not in real_folders:
                real_folders[folder] = folder.resolve()
            key = os.path.normcase(real_folders[folder] / file.name) + os.sep
            if key not in seen and (named or not key.startswith(ignored)):
                seen.add(key)
                parts.append(file)
    return parts


def _in_batches(groups: Iterable[list[Document]]) -> Iterator[list[Document]]:
    """Documents read before an error are given out first, so that a long job keeps its work."""
    batch: list[Document] = []
    characters = 0
    try:
        for group in groups:
            batch += group
            characters += sum(len(document.text) for document in group)
            if len(batch) >= _BATCH_DOCUMENTS or characters >= _BATCH_CHARACTERS:
                yield batch
                batch, characters = [], 0
    except NewscoderError:
        if batch:
            yield batch
        raise
    if batch:
        yield batch
