"""The study as plain files, and sheets for and from those who code offline."""

import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import newscoder
from newscoder.core.coding import FINAL
from newscoder.core.document import COMMENT, id_key
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import ReadOptions
from newscoder.core.run import warn
from newscoder.core.variable import code_key
from newscoder.dataset.codings import read_codings
from newscoder.files import study_folder
from newscoder.files.coding_sheet import coding_sheet, write_coding_sheet
from newscoder.files.tables import read_sheet, write_table
from newscoder.project import answers, cells, codebooks, people, questions, queue, rounds, texts
from newscoder.project.database import now
from newscoder.project.project import Project
from newscoder.study.store.cells import decode, spelled

_VERSION = "sample_codebook"
"""The column in which a sheet notes the version of the codebook that came with it."""


def codes_table(project: Project, purposes: Collection[str] = study_folder.ALL_PURPOSES) -> pd.DataFrame:
    frames = [sheet.frame for sheet in study_folder.sheets(project.folder, purposes)]
    return pd.concat(frames, ignore_index=True).fillna("") if frames else pd.DataFrame({"id": []})


def history_table(project: Project) -> pd.DataFrame:
    """Give every answer that was ever entered, as it was spelled then."""
    codings = project.all(
        """SELECT item, r.name, coder, event, variable, cell, version, time, note
           FROM codings JOIN work ON work.id = assignment_id JOIN rounds r ON r.id = round_id
           ORDER BY codings.id"""
    )
    versions = {row["version"] for row in codings}
    books = {version: codebooks.by_identity(codebooks.at(project, version)) for version in versions}
    rows = []
    for item, name, coder, event, identity, cell, version, time, note in codings:
        variable = books[version][identity]
        marks = decode(variable, cell) or []
        passages = "; ".join(f"{mark.start}-{mark.end}" for mark in marks if mark.start is not None)
        answer = variable.name, spelled(variable, marks), passages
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
    tables = {
        "codes.csv": codes_table(project, study_folder.NOT_VALIDATION),
        "validation.csv": codes_table(project, study_folder.VALIDATION),
        "history.csv": history_table(project),
    }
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
    extra = {"coder": who.name, _VERSION: codebooks.latest_version(project)}
    frame = coding_sheet([texts.document(project, text) for text in held], variables, extra)
    write_coding_sheet(path, frame, variables, book.notes)


@dataclass(frozen=True)
class FilledSheet:
    name: str
    rows: pd.DataFrame
    codes: dict[tuple[str, int], dict[str, str]]
    """By coder and text, then by variable, with the comment among them."""
    version: int


def read_filled(project: Project, path: Path, coder: str) -> FilledSheet:
    """Read a sheet, and refuse all of it if any of it does not fit. `coder` is for rows that name none."""
    version, rows = codebooks.latest_version(project), read_sheet(path, ReadOptions()).frame
    if not codebooks.latest(project).variables:
        raise NewscoderError("The codebook has no variables yet, so the sheet's columns mean nothing.")
    if _VERSION in rows and (noted := max(map(code_key, rows[_VERSION]))).isdecimal():
        version = min(max(int(noted), 1), version)
    asked = {question.name: question for question in questions.of_round(project, None, version)}
    codings = read_codings(path, codebooks.at(project, version))
    if any(each.is_machine for each in codings):
        warn(f"{path.name} has a machine's codes too. They were left out.")
    ids = {item: _text_id(project, item) for item in {each.item for each in codings if not each.is_machine}}
    if unknown := sorted(item for item, text in ids.items() if text is None):
        raise NewscoderError(
            f"The study has no text for {count(len(unknown), 'id')} of {path.name}: {some(unknown)}. "
            "Add the texts first, or correct the ids."
        )
    codes: dict[tuple[str, int], dict[str, str]] = {}
    for each in (each for each in codings if not each.is_machine):
        if not (name := coder if each.coder == str(path) else each.coder):
            raise NewscoderError(
                f'{path.name} names no coder for "{each.item}". Choose whose codes these are.'
            )
        code = each.code
        if question := asked.get(each.variable):
            code = question.spell(question.ticked(code))
            try:
                questions.check([question], {question.name: code})
            except NewscoderError as error:
                raise NewscoderError(f'{path.name}, item "{each.item}": {error.cause}') from error
        codes.setdefault((name, ids[each.item]), {})[each.variable] = code
    if not codes:
        raise NewscoderError(f"{path.name} has no codes for the codebook's variables.")
    return FilledSheet(path.name, rows, codes, version)


def _text_id(project: Project, item: str) -> int:
    return project.value("SELECT id FROM texts WHERE key = ?", [id_key(item)])


def _known_people(project: Project) -> dict[str, int]:
    return {code_key(person.name): person.id for person in people.team(project)} | {FINAL: people.SETTLER}


def newcomers(project: Project, sheet: FilledSheet) -> list[str]:
    known = _known_people(project)
    return list({code_key(name): name for name, _ in sheet.codes if code_key(name) not in known}.values())


def replaced_answers(project: Project, sheet: FilledSheet) -> int:
    known, found = _known_people(project), 0
    for (name, text), codes in sheet.codes.items():
        query = "SELECT id FROM work WHERE text_id = ? AND person_id = ?"
        for assignment in project.column(query, [text, known.get(code_key(name))]):
            old = cells.codes_of(project, assignment, sheet.version)
            found += sum(codes.get(variable, code) != code for variable, code in old.items())
    return found


def bring_in(project: Project, sheet: FilledSheet) -> None:
    """Put each row into the round that has its item. Items of no round make a new, closed one."""
    with project.transaction():
        for name in newcomers(project, sheet):
            people.add(project, name)
        known = _known_people(project)
        places = {key: _round_of(project, key[1], known[code_key(key[0])]) for key in sheet.codes}
        own = _round_for(project, sheet) if None in places.values() else 0
        for (name, text), row in sheet.codes.items():
            who, number = known[code_key(name)], places[name, text] or own
            codes = {variable: code for variable, code in row.items() if variable != COMMENT}
            queue.assign(project, number, who, [text], "offline")
            work = answers.assignment(project, number, text, who)
            cells.write(project, work["id"], cells.of_codes(project, codes, sheet.version), sheet.version)
            # A row with gaps is finished too: a blank in a sheet means that it was not coded.
            project.run(
                "UPDATE assignments SET state = ?, comment = coalesce(?, comment), changed = ? WHERE id = ?",
                [
                    "done" if cells.codes_of(project, work["id"]) else "skipped",
                    row.get(COMMENT),
                    now(),
                    work["id"],
                ],
            )
            project.run(
                "UPDATE assignments SET state = 'returned' WHERE id = ? AND returned != '[]'", [work["id"]]
            )


def _round_of(project: Project, text: int, who: int) -> int | None:
    """Prefer the round in which this person has the item, and most of all for offline work."""
    return project.value(
        """SELECT r.id FROM rounds r CROSS JOIN round_items i ON i.round_id = r.id AND i.text_id = :text
           LEFT JOIN assignments a ON a.round_id = r.id AND a.text_id = :text AND a.person_id = :who
           WHERE r.removal_id IS NULL ORDER BY a.state = 'offline' DESC, r.id DESC LIMIT 1""",
        {"text": text, "who": who},
    )


def _round_for(project: Project, sheet: FilledSheet) -> int:
    """A sheet that `sample` drew keeps its purpose, its draw and its blank rows."""
    rows = sheet.rows[[_text_id(project, item) is not None for item in sheet.rows["id"]]]
    purposes = set(map(code_key, rows.get("sample_purpose", ())))
    purpose = purposes.pop() if len(purposes) == 1 and purposes < set(study_folder.ALL_PURPOSES) else "sheet"
    variables = dict.fromkeys(name for row in sheet.codes.values() for name in row if name != COMMENT)
    plan = rounds.Plan(purpose=purpose, size=len(rows), coders=(), name=sheet.name, variables=list(variables))
    number = rounds.create(project, plan, rows)
    rounds.set_closed(project, number, True)
    return number
