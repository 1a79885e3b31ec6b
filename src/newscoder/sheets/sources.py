"""Open whatever a user names as codes: sheets, tables of marks, DataFrames and a study's folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from newscoder.core.codebook import Codebook
from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError, suggest
from newscoder.core.options import ReadOptions, StudyOptions
from newscoder.core.run import warn
from newscoder.core.sheet import ColumnNotes, Sheet, find_column
from newscoder.core.variable import code_key
from newscoder.files import study_folder
from newscoder.files.sources import Source, Sources, documents_of, listed, sheets_in, source_files
from newscoder.files.spans import read_spans
from newscoder.files.tables import read_sheet, reconciled
from newscoder.sheets.export import codes_sheet
from newscoder.sheets.machine_codes import with_machine_marks
from newscoder.sheets.marks import is_table_of_marks, marks_part
from newscoder.sheets.pool import GivenAs, Pool, PooledSource, sheet_part
from newscoder.sheets.reshaping import (
    from_coder_columns,
    from_decisions,
    tidied,
)
from newscoder.study import store

Texts = Callable[[], Iterable[Document]]
"""Reads the study's texts, if another tool's export has to be matched with them."""


def open_codes(
    codes: Sources | None,
    options: StudyOptions,
    codebook: Codebook | None = None,
    *,
    known: Sources | None = None,
    marks: Sources | None = None,
    texts: Texts = tuple,
    skip_unreadable: bool = False,
) -> Pool:
    """Give all sources as one pool, which is empty if there are none. A later one counts as the newer."""
    codebook = codebook or Codebook()
    others = list(expanded(listed(known)))
    first = list(expanded(listed(codes), [one for one in others if isinstance(one, Path)]))
    parts = [
        *_parts(first, "codes", options, skip_unreadable),
        *_parts(others, "known", options, skip_unreadable, len(first)),
        *_parts_of_marks(listed(marks), options, codebook, texts),
    ]
    pool = Pool.of(parts, options, codebook)
    column = options.coder_column
    # The codebook names that of the first sheets, which later ones need not have.
    is_named = any(
        find_column(column or "", part.sheet.frame.columns) or not part.has_cells for part in parts
    )
    if parts and column and column != codebook.settings.get("coder_column") and not is_named:
        raise NewscoderError(f'{pool.name} has no column "{column}". {suggest(column, pool.rows.columns)}')
    return pool


def expanded(sources: Iterable[Source], ignore: Iterable[Path] = ()) -> Iterator[Path | pd.DataFrame]:
    """Give each file once, however many globs name it. A study's folder counts as one."""
    seen = {path.resolve() for path in ignore}
    for source in sources:
        if isinstance(source, pd.DataFrame):
            yield source
            continue
        for path in source_files(source):
            if (real := path.resolve()) not in seen:
                seen.add(real)
                yield path


def is_sheet(source: Path | pd.DataFrame) -> bool:
    """Any other source of codes is a study's folder."""
    return not study_folder.is_study(source)


def _parts(
    sources: Sequence[Path | pd.DataFrame],
    given_as: GivenAs,
    options: StudyOptions,
    skip: bool,
    before: int = 0,
) -> Iterator[PooledSource]:
    tables = list(filter(is_sheet, sources))
    yield from (_stored_part(Path(str(source)), given_as) for source in sources if not is_sheet(source))
    for sheet in read_sheets(tables, options, skip, before):
        yield marks_part(sheet, given_as) if is_table_of_marks(sheet) else sheet_part(sheet, given_as)


def _stored_part(folder: Path, given_as: GivenAs) -> PooledSource:
    """Its rounds have the roles of their purposes, unless the whole study was named as known."""
    records = store.read_records(folder)
    if given_as == "known":
        records = replace(records, rounds=[replace(each, given_as="known") for each in records.rounds])
    return PooledSource(Sheet(f"The study {folder}", codes_sheet(records)), records, has_cells=False)


def _parts_of_marks(
    sources: Sequence[Source], options: StudyOptions, codebook: Codebook, texts: Texts
) -> Iterator[PooledSource]:
    plain = replace(options, text_column=None, date_column=None, worksheet=None)

    def of_a_tool(path: Path) -> list[Sheet]:
        frame = read_spans(path, options, list(texts()), codebook.variables) if path.exists() else None
        return [] if frame is None else [Sheet(str(path), frame)]

    for number, source in enumerate(sources, 1):
        if isinstance(source, pd.DataFrame):
            sheets = [replace(read_sheet(source, plain), name=f"Table of marks {number}")]
        else:  # brat's export is a whole folder
            whole = Path(source).expanduser()
            sheets = (of_a_tool(whole) if whole.is_dir() else []) or [
                sheet for path in source_files(source) for sheet in of_a_tool(path) or sheets_in(path, plain)
            ]
        yield from (marks_part(_with_coders(sheet, options.coder_column), "codes") for sheet in sheets)


def read_sheets(
    sources: Iterable[Path | pd.DataFrame], options: StudyOptions, skip: bool = False, before: int = 0
) -> list[Sheet]:
    """Give each table with a row for each item and coder. `skip` leaves out those that cannot be read.

    DataFrames are named by their place, which counts on from `before`.
    """
    found = []
    for number, source in enumerate(sources, before + 1):
        with _skipping(skip):
            for sheet in sheets_in(source, options):
                found.append(
                    (
                        source,
                        sheet if isinstance(source, Path) else replace(sheet, name=f"DataFrame {number}"),
                    )
                )
    sheets = []
    for (source, _), sheet in zip(found, reconciled([sheet for _, sheet in found]), strict=True):
        with _skipping(skip):
            sheets.append(_shaped(_with_coders(sheet, options.coder_column), source, options))
    return sheets


@contextmanager
def _skipping(skip: bool) -> Iterator[None]:
    try:
        yield
    except NewscoderError as error:
        if not skip:
            raise
        warn(f"Left out: {error}")


def _shaped(sheet: Sheet, source: Path | pd.DataFrame, options: StudyOptions) -> Sheet:
    if is_table_of_marks(sheet):
        return sheet
    shaped = from_coder_columns(from_decisions(_with_ids(tidied(sheet))), options.coders)
    return with_machine_marks(shaped, source if isinstance(source, Path) else None)


def _with_coders(sheet: Sheet, coder_column: str | None) -> Sheet:
    """Copy the column that names the coders to `coder`. A sheet that lacks it keeps its `coder`."""
    if not (column := coder_column and find_column(coder_column, sheet.frame.columns)):
        return sheet
    notes = {**sheet.notes, column: ColumnNotes(no_variable="it names the coder")}
    return Sheet(sheet.name, sheet.frame.assign(coder=sheet.frame[column]), notes)


def _with_ids(sheet: Sheet) -> Sheet:
    """Give a row that has a text and no id the one that `read` and `code` would give it."""
    if "text" not in sheet.frame:
        return sheet
    frame = sheet.frame.copy() if "id" in sheet.frame else sheet.frame.assign(id="").astype(object)
    cells = zip(frame["id"], frame["text"], strict=True)
    if any(unnamed := [not name.strip() and bool(text.strip()) for name, text in cells]):
        # A text that stands twice is a copy for one coder, and the same item for two.
        coders = frame["coder"].map(code_key) if "coder" in frame else pd.Series("", frame.index)
        for coder in coders[unnamed].unique():
            rows = (coders == coder).to_numpy() & unnamed
            documents = documents_of(frame.loc[rows, ["text"]], ReadOptions())
            frame.loc[rows, "id"] = [document.id for document in documents]
    return replace(sheet, frame=frame)
