"""The study as plain files, and sheets for those who code offline."""

import zipfile
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import newscoder
from newscoder.core.codebook import for_analysis
from newscoder.core.draw import RANDOM_PURPOSES
from newscoder.core.errors import NewscoderError
from newscoder.files.coding_sheet import coding_sheet, write_coding_sheet
from newscoder.files.spans import write_spans
from newscoder.files.tables import write_table
from newscoder.project import (
    codebooks,
    event_sample,
    memos,
    people,
    questions,
    queue,
    report_links,
    texts,
)
from newscoder.project.filled_sheets import VERSION_COLUMN
from newscoder.project.project import Project
from newscoder.sheets.export import codes_sheet, marks_tables
from newscoder.study.ballots import Ballots
from newscoder.study.marks import says_something, settle_marks
from newscoder.study.records import NO_PASSAGE, READ, Records, stacked
from newscoder.study.settling import settle
from newscoder.study.store.cells import decode, spelled


def codes_table(project: Project) -> pd.DataFrame:
    records = project.records(with_texts=True)
    return codes_sheet(records, _exported(records))


def _exported(records: Records) -> np.ndarray:
    """A random sample is given whole, with the items that nobody has coded yet, once anybody has begun."""
    is_read, numbers = (records.readings["state"] == READ).to_numpy(), records.readings["round"].to_numpy()
    is_random = records.in_rounds(lambda each: each.purpose in RANDOM_PURPOSES)
    return np.asarray(is_read | (is_random & np.isin(numbers, numbers[is_read])))


def history_table(project: Project) -> pd.DataFrame:
    """Give every answer that was ever entered, as it was spelled then."""
    codings = project.all(
        """SELECT item, r.name, coder, event, variable, cell, version, time, note
           FROM codings JOIN work ON work.id = assignment_id JOIN rounds r ON r.id = round_id
           ORDER BY codings.id"""
    )
    versions = {row["version"] for row in codings}
    books = {version: codebooks.by_identity(codebooks.at(project, version)) for version in versions}

    @cache
    def answer_of(version: int, identity: str, cell: str) -> tuple[str, str, str]:
        variable = books[version][identity]
        marks = decode(variable, cell) or []
        passages = "; ".join(f"{mark.start}-{mark.end}" for mark in marks if mark.start is not None)
        return variable.name, spelled(variable, marks), passages

    rows = []
    for item, name, coder, event, identity, cell, version, time, note in codings:
        answer = answer_of(version, identity, cell)
        rows.append((item, name, coder, str(event or ""), *answer, version, time, note))
    columns = [
        "id",
        "round",
        "coder",
        "event",
        "variable",
        "code",
        "passages",
        "codebook_version",
        "time",
        "note",
    ]
    return pd.DataFrame(rows, columns=columns)


def export(project: Project, path: Path) -> None:
    """Write a ZIP file of tables and the codebook, which the commands read as they are."""
    records = project.records(with_texts=True)
    held_out = records.in_rounds(lambda each: each.purpose == "validation")
    tables = {
        "history.csv": history_table(project),
        "memos.csv": memos.table(project),
        "links.csv": report_links.table(project),
    }
    if sample := event_sample.latest(project):
        tables["event-sample.csv"] = pd.DataFrame(sample.rows)
    for codes, marks, among in (("codes", "marks", ~held_out), ("validation", "validation-marks", held_out)):
        tables[f"{codes}.csv"] = codes_sheet(records, among & _exported(records))
        for number, table in enumerate(marks_tables(records, among), 1):
            tables[f"{marks}.csv" if number == 1 else f"{marks}-{number}.csv"] = table
    with (
        TemporaryDirectory() as scratch,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file,
    ):
        for name, table in tables.items():
            if len(table):
                write_table(Path(scratch, name), [table])
        if texts.total(project):
            newscoder.read(project.folder, out=Path(scratch, "texts.csv"))
        for table_path in sorted(Path(scratch).glob("*.csv")):
            file.write(table_path, table_path.name)
        file.writestr("codebook.toml", codebooks.text_at(project, codebooks.latest_version(project)))
        for version, toml in project.all("SELECT version, toml FROM codebooks"):
            file.writestr(f"codebook-versions/{version}.toml", toml)


def write_for_doccano(project: Project, path: Path) -> None:
    """doccano has no place for several coders, so it gets the settled passages."""
    records = project.records(with_texts=True)
    categories = for_analysis([variable for variable in records.variables if not variable.is_marked])
    found = settle_marks(records, settled=settle(records, categories))
    read = {*found.read.index[found.read.any(axis=1)], *found.marks["id"]}
    documents = [document for document in records.documents if document.id in read]
    write_spans(path, documents, found.marks, records.variables)


def write_for_refi(project: Project, path: Path) -> None:
    """Write each coder's codes and passages, for MAXQDA, NVivo or ATLAS.ti."""
    records = project.records(with_texts=True)
    ballots = Ballots.of(records)
    rows = stacked([ballots.answers(variable.name) for variable in records.variables]).astype(object)
    readings = records.readings.iloc[rows["reading"].astype(int)]
    spans = {name: rows[name].mask(rows[name] == NO_PASSAGE, "") for name in ("start", "end")}
    marks = rows.assign(id=readings["id"].to_numpy(), coder=readings["coder"].to_numpy(), **spans)
    write_spans(path, records.documents, marks[says_something(rows)], records.variables)


def take_offline(project: Project, number: int, who: int, size: int) -> None:
    """Hold the next items for a person until their sheet comes back, or they leave the round."""
    with project.transaction():
        if not queue.is_coding(project, number, who):
            raise NewscoderError("This person does not code in the round, or the round is closed.")
        found = queue.free(project, number, who, size)
        if not found:
            raise NewscoderError("No item of this round is free for this person.")
        queue.assign(project, number, who, found, "offline")


def write_offline_sheet(project: Project, number: int, who: people.Person, path: Path) -> None:
    held = project.column(
        "SELECT text_id FROM work WHERE round_id = ? AND person_id = ? AND state = 'offline' ORDER BY id",
        [number, who.id],
    )
    book = codebooks.latest(project)
    variables = [codebooks.find(book, question.name) for question in questions.of_round(project, number)]
    extra = {"coder": who.name, VERSION_COLUMN: codebooks.latest_version(project)}
    frame = coding_sheet([texts.document(project, text) for text in held], variables, extra)
    write_coding_sheet(path, frame, variables, book.notes)
