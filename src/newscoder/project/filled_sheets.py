"""Read sheets and marks that were coded elsewhere, and say what the study can take of them and what not."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from newscoder.core.codebook import Codebook, for_analysis
from newscoder.core.document import COMMENT, RESERVED_COLUMNS, Document, id_key, text_hash
from newscoder.core.eligibility import parent_of
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import StudyOptions
from newscoder.core.sheet import column_key
from newscoder.core.variable import code_key
from newscoder.files import study_folder
from newscoder.files.isolated import OverLimitError, parsed, workbook_cells
from newscoder.files.isolated.errors import DamagedError, ProtectedError
from newscoder.project import codebooks, texts
from newscoder.project.isolation import run_apart
from newscoder.project.project import Project
from newscoder.sheets.ambiguity import Doubt
from newscoder.sheets.export import with_ticks
from newscoder.sheets.importing import read_records
from newscoder.sheets.pool import EVENT, Pool
from newscoder.sheets.sources import open_codes, read_sheets
from newscoder.study.records import Records

VERSION_COLUMN = "sample_codebook"
"""The column in which a sheet notes the version of the codebook that came with it."""

MAX_ROWS = 100_000
"""Coders wait while an import is saved."""

AS_IN_THE_STUDY = -1
"""In place of an upload: the ids are those that the study shows."""

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_OPENING = 60
"""So many letters of a sheet's text must be in the study's, which may have been cut or tidied since."""

_UNKNOWN = "the study has no such text"
_OTHER_TEXT = "the study has another text under that id"
_AMBIGUOUS = "several uploads have that id, and the sheet has no text to tell them apart"


@dataclass(frozen=True)
class ImportChoices:
    worksheets: tuple[str, ...] = ()
    id_column: str = ""
    coder_column: str = ""
    upload: int = 0
    """Whose ids these are, where uploads share some."""
    version: int = 0
    """Of the codebook that the sheet was coded by. The default is the one that it notes, or the latest."""
    corrections: bool = False
    """A coder's later row for an item corrects the earlier one."""


@dataclass
class FilledSheet:
    name: str
    version: int
    records: Records | None = None
    """People's answers, under the study's ids. There are none while there are `problems`."""
    texts: list[int] = field(default_factory=list)
    """That of each reading."""
    unsigned: list[str] = field(default_factory=list)
    """What stands in for a coder's name in rows that have none: their file or worksheet."""
    problems: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    worksheets: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    has_shared_ids: bool = False

    @property
    def answers(self) -> Counter[str]:
        """Count by variable the rows that answer it."""
        if self.records is None:
            return Counter()
        return Counter(self.records.annotations.drop_duplicates(["reading", "variable"])["variable"])

    @property
    def coders(self) -> Counter[str]:
        """Count each coder's rows with an answer, in the first spelling of their name."""
        if self.records is None:
            return Counter()
        names = self.records.readings["coder"].iloc[self.records.annotations["reading"].unique()].tolist()
        spelling = {code_key(name): name for name in reversed(names)}
        return Counter(spelling[code_key(name)] for name in names)


def read(
    project: Project, sheets: Sequence[Path], marks: Sequence[Path] = (), choices: ImportChoices | None = None
) -> FilledSheet:
    if not codebooks.latest(project).variables:
        raise NewscoderError("The codebook has no variables yet, so the sheet's columns mean nothing.")
    name = some(dict.fromkeys(path.name for path in (*sheets, *marks)), 3)
    return run_apart(
        name, partial(read_here, project.folder, name, sheets, marks, choices or ImportChoices())
    )


def read_here(
    folder: Path, name: str, sheets: Sequence[Path], marks: Sequence[Path], choices: ImportChoices
) -> FilledSheet:
    """What is wrong with the files is among the `problems`, as another choice may mend it."""
    with Project(folder) as project:
        found = FilledSheet(name, choices.version or codebooks.latest_version(project))
        try:
            _fill(found, project, sheets, marks, choices)
        except NewscoderError as error:
            found.problems.append(error.cause)
        return found


def _fill(
    found: FilledSheet,
    project: Project,
    sheets: Sequence[Path],
    marks: Sequence[Path],
    choices: ImportChoices,
) -> None:
    found.worksheets = _worksheets(sheets[0]) if len(sheets) == 1 else []
    options = StudyOptions(
        worksheet=next(iter(choices.worksheets), None), repeats="corrections" if choices.corrections else None
    )
    as_found = read_sheets(sheets, options)
    found.columns = list(dict.fromkeys(name for sheet in as_found for name in sheet.frame))
    if not choices.version:
        found.version = _noted_version(
            chain(*(s.frame.get(VERSION_COLUMN, ()) for s in as_found)), found.version
        )
    book = _unmerged(codebooks.at(project, found.version))

    options = replace(options, id_column=choices.id_column or None, coder_column=choices.coder_column or None)
    corpus = partial(_corpus, project.folder)
    pool = open_codes(list(sheets) or None, options, book, marks=list(marks) or None, texts=corpus)
    for worksheet in choices.worksheets[1:]:
        for sheet in read_sheets(sheets, replace(options, worksheet=worksheet)):
            pool = pool.with_sheet(replace(sheet, name=f"{sheet.name}, {worksheet}"), "codes")
    if len(pool.rows) > MAX_ROWS:
        raise NewscoderError(
            f"{found.name} has {len(pool.rows):,} rows. Bring in at most {MAX_ROWS:,} at a time."
        )
    found.unsigned = sorted(set(pool.records.readings["coder"]) & set(pool.sheet_of_row))
    _name_other_columns(found, pool, book, choices)
    pool, documents = _with_known_texts(found, project, pool, choices.upload)

    doubts: list[Doubt] = []
    records = read_records(pool, book.variables, documents, doubts)
    found.problems += [doubt.cause for doubt in doubts]
    records = with_ticks(records)
    by_machine = records.annotations["by_machine"]
    if by_machine.any():
        found.left_out.append(f"{count(int(by_machine.sum()), 'code')} that a machine gave.")
    if by_machine.all():
        found.problems.append(f"{found.name} has no codes by people for the study's texts and variables.")
    if not found.problems:
        found.records = replace(records, annotations=records.annotations[~by_machine].reset_index(drop=True))


def _unmerged(book: Codebook) -> Codebook:
    """Codes are stored as they were given, and merged for analysis. A condition may name merged ones."""
    merging = [variable for variable in book.variables if variable.recode]
    variables = [
        replace(v, recode={}, only_if="" if parent_of(v, merging) else v.only_if) for v in book.variables
    ]
    return replace(book, variables=variables)


def _corpus(folder: Path) -> Iterator[Document]:
    return chain.from_iterable(study_folder.documents(folder))


def _worksheets(path: Path) -> list[str]:
    if path.suffix.lower() not in _WORKBOOKS:
        return []
    try:
        return [name for name, is_shown in parsed(workbook_cells.worksheets, path.read_bytes()) if is_shown]
    except (DamagedError, ProtectedError, OverLimitError):
        return []  # reading it will name the cause


def _noted_version(cells: Iterable[str], latest: int) -> int:
    noted = {key for key in map(code_key, set(cells)) if key.isdecimal()}
    if len(noted) > 1:
        raise NewscoderError(
            "These rows were coded by different versions of the codebook. Bring in each apart."
        )
    return min(max(int(noted.pop()), 1), latest) if noted else latest


def _name_other_columns(found: FilledSheet, pool: Pool, book: Codebook, choices: ImportChoices) -> None:
    known = {*RESERVED_COLUMNS, COMMENT, EVENT, choices.id_column, choices.coder_column, VERSION_COLUMN}
    known |= {variable.name for variable in book.variables}
    known |= {tick.name for tick in for_analysis(book.variables) if tick.choice_of}
    keys = set(map(column_key, known))
    if others := [name for name in pool.rows if column_key(name) not in keys]:
        found.left_out.append(f"Columns that are no variable of the codebook: {some(others, 12)}.")
    if others := [name for name in pool.marked_names if column_key(name) not in keys]:
        found.left_out.append(f"Marks for what is no variable of the codebook: {some(others, 12)}.")


def _with_known_texts(
    found: FilledSheet, project: Project, pool: Pool, upload: int
) -> tuple[Pool, Mapping[str, Document]]:
    """Keep the rows whose text the study has, and give them its id."""
    bodies = pool.rows["text"].fillna("").tolist() if "text" in pool.rows else [""] * len(pool.rows)
    rows = list(zip(pool.keys, bodies, strict=True))
    matches = {row: _match(project, *row, upload) for row in dict.fromkeys(rows)}
    with_text = {key: match for (key, body), match in matches.items() if body.strip()}
    places = [
        matches[key, body] if body.strip() else with_text.get(key, matches[key, body]) for key, body in rows
    ]
    found.has_shared_ids = bool(upload) or _AMBIGUOUS in places
    for reason in (_UNKNOWN, _OTHER_TEXT, _AMBIGUOUS):
        if ids := [name for name, place in zip(pool.rows["id"], places, strict=True) if place == reason]:
            found.left_out.append(f"{count(len(ids), 'row')} where {reason}: {some(dict.fromkeys(ids))}.")
    pool = pool.keep(isinstance(place, int) for place in places)
    found.texts = [place for place in places if isinstance(place, int)]
    documents = {text: texts.document(project, text) for text in set(found.texts)}
    names = np.array([documents[text].id for text in found.texts], dtype=object)

    moved = {
        f"{old} to {new}": None
        for old, new in zip(pool.rows["id"], names, strict=True)
        if id_key(old) != id_key(new)
    }
    if moved:
        found.notes.append(f"The study has {count(len(moved), 'text')} under another id: {some(moved, 3)}.")
    if excluded := sorted(each.id for text, each in documents.items() if texts.is_excluded(project, text)):
        found.notes.append(
            f"You have excluded {len(excluded):,} of these texts: {some(excluded)}. Their codes are kept, "
            "and count only if you undo that."
        )
    readings = pool.records.readings.assign(id=pd.Series(names, dtype=object))
    pool = replace(pool, rows=pool.rows.assign(id=names), records=replace(pool.records, readings=readings))
    return pool, {id_key(document.id): document for document in documents.values()}


def _match(project: Project, key: str, body: str, upload: int) -> int | str:
    """Give a row's text, or why it has none. Its words decide before its id."""
    named = project.all(
        """SELECT id, hash, upload_id, 1 AS is_shown FROM texts WHERE key = :key UNION ALL
           SELECT id, hash, holdings.upload_id, 0 FROM holdings JOIN texts ON id = text_id
           WHERE holdings.key = :key""",
        {"key": key},
    )
    if body.strip():
        digest = text_hash(body)
        if same := [row["id"] for row in named if row["hash"] == digest]:
            return int(same[0])
        query = "SELECT id FROM texts WHERE hash = ? ORDER BY removal_id IS NOT NULL, id LIMIT 1"
        if elsewhere := project.value(query, [digest]):
            return int(elsewhere)
        opening = _letters(body)[:_OPENING]
        alike = [
            row for row in named if opening in _letters(texts.document(project, row["id"]).with_headline)
        ]
        if named and not alike:
            return _OTHER_TEXT
        named = alike
    if upload and len({row["id"] for row in named}) > 1:
        named = [
            row
            for row in named
            if (row["is_shown"] if upload == AS_IN_THE_STUDY else row["upload_id"] == upload)
        ]
    ids = {row["id"] for row in named}
    if len(ids) == 1:
        return int(ids.pop())
    return _AMBIGUOUS if ids else _UNKNOWN


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
