"""Read a study's database as records, in the spelling of its latest codebook."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from newscoder.core.codebook import Codebook
from newscoder.core.document import Document
from newscoder.core.draw import Draw
from newscoder.core.variable import Variable
from newscoder.files import study_folder
from newscoder.files.codebook import parse_codebook
from newscoder.study.migrations import migrate
from newscoder.study.records import NO_PASSAGE, READ, SKIPPED, UNREAD, Records, Round
from newscoder.study.store.cells import StoredMark, decode

_FINISHED = ("done", "returned")


def read_records(folder: Path, *, with_texts: bool = True) -> Records:
    """Without its texts, a study has no documents and its passages have no words."""
    with current_format(folder) as database:
        return records_of(database, str(folder), with_texts=with_texts)


@contextmanager
def current_format(folder: Path) -> Iterator[sqlite3.Connection]:
    """Open one state of a study for reading. An older one is migrated in a copy, and stays as it is."""
    with study_folder.reading(folder) as database:
        if study_folder.check_format(database, folder) == study_folder.FORMAT:
            database.execute("BEGIN")
            yield database
            return
        with closing(sqlite3.connect("", isolation_level=None)) as copy:
            database.backup(copy)
            migrate(copy)
            yield copy


@lru_cache(maxsize=16)
def parsed(toml: str) -> Codebook:
    return parse_codebook(toml, "the codebook")


def codebook_at(database: sqlite3.Connection, version: int | None = None) -> Codebook:
    row = database.execute(
        "SELECT toml FROM codebooks WHERE version = coalesce(?, (SELECT max(version) FROM codebooks))",
        [version],
    ).fetchone()
    return parsed(row[0] if row else "")


def records_of(
    database: sqlite3.Connection,
    source: str,
    texts: Collection[int] | None = None,
    *,
    with_texts: bool = True,
) -> Records:
    """Read what counts of these texts, or of all: no practice, no skipped item's answers, nothing deleted."""
    variables = codebook_at(database).variables
    chosen = "" if texts is None else f"AND text_id IN ({','.join(map(str, map(int, texts)))})"
    rounds, items = _rounds(database, source, chosen)
    work = _frame(
        database,
        f"""SELECT id AS assignment, round_id, text_id, person_id, coder, comment, state, returned,
                   read_version
            FROM work
            WHERE state != 'skipped' AND (changed != '' OR state IN ('done', 'returned')) {chosen}""",
    )
    answers = _answers(database, work, variables, chosen)
    of_events = _asked_of_events(database, work, answers, variables)
    readings = _readings(work, items, answers, of_events)
    skipped = _frame(database, "SELECT round_id, text_id FROM work WHERE state = 'skipped'")
    was_skipped = pd.MultiIndex.from_frame(readings[["round_id", "text_id"]]).isin(
        list(skipped.itertuples(index=False))
    )
    readings.loc[was_skipped & (readings["state"] == UNREAD), "state"] = SKIPPED
    documents = _documents(database, readings["text_id"].unique().tolist()) if with_texts else {}
    annotations = _annotations(answers, variables, documents)
    return Records.of(variables, rounds, readings, annotations, list(documents.values()))


def _frame(database: sqlite3.Connection, query: str) -> pd.DataFrame:
    cursor = database.cursor()
    cursor.row_factory = None
    rows = cursor.execute(query).fetchall()
    return pd.DataFrame(rows, columns=[column[0] for column in cursor.description], dtype=object)


def _rounds(database: sqlite3.Connection, source: str, chosen: str) -> tuple[list[Round], pd.DataFrame]:
    """Give a round for each draw, and one for the items that a model picked, with the items of all."""
    items = _frame(
        database,
        f"""SELECT round_id, text_id, t.name AS id, weight, number, passed_over, r.name,
                   coalesce(draw_id, 0) AS draw, iif(picked, 'training', purpose) AS purpose
            FROM rounds r CROSS JOIN round_items ON round_id = r.id CROSS JOIN texts t ON t.id = text_id
            WHERE r.removal_id IS NULL AND t.removal_id IS NULL {chosen} ORDER BY r.id, position""",
    )
    draws = dict(database.execute("SELECT id, facts FROM draws"))
    parts = list(zip(*(items[name] for name in ("round_id", "name", "purpose", "draw")), strict=True))
    places = {part: place for place, part in enumerate(dict.fromkeys(parts))}
    rounds = [
        Round(name, purpose, Draw.from_dict(json.loads(draws[draw])) if draw else None, source=source)
        for _, name, purpose, draw in places
    ]
    items["round"] = [places[part] for part in parts]
    items["weight"] = items["weight"].astype(float)
    items["passed_over"] = items["passed_over"].map(lambda ids: tuple(json.loads(ids)))
    return rounds, items.drop(columns=["name", "draw"])


def _answers(
    database: sqlite3.Connection, work: pd.DataFrame, variables: Sequence[Variable], chosen: str
) -> pd.DataFrame:
    """Give the cells that count, each with its variable's `place` and whether it is `outdated`."""
    within = f"WHERE assignment_id IN (SELECT id FROM assignments WHERE 1 {chosen})" if chosen else ""
    answers = _frame(
        database,
        f"SELECT assignment_id AS assignment, event, variable, cell, version, sequence FROM answers {within}",
    ).astype(dict.fromkeys(["assignment", "event", "version", "sequence"], np.int64))
    identities = pd.Index([variable.identity for variable in variables], dtype=object)
    answers["place"] = identities.get_indexer(answers["variable"])
    answers["row"] = pd.Index(work["assignment"], dtype=np.int64).get_indexer(answers["assignment"])
    answers = answers[(answers["place"] >= 0) & (answers["row"] >= 0)]
    place, row = answers["place"].to_numpy(), answers["row"].to_numpy()

    changes = dict(database.execute("SELECT variable, changed FROM meanings"))
    changed = np.array([changes.get(identity, 0) for identity in identities], dtype=int)
    sent_back = np.zeros((len(work), len(variables)), dtype=bool)
    for number in np.flatnonzero(work["returned"] != "[]"):
        sent_back[number] = identities.isin(json.loads(work["returned"].iloc[number]))
    answers = answers.assign(
        outdated=(answers["version"].to_numpy() < changed[place]) | sent_back[row, place],
        text_id=work["text_id"].to_numpy(dtype=np.int64)[row],
        person=work["person_id"].to_numpy(dtype=np.int64)[row],
    )

    # The marks of an unfinished item are not all that there are.
    is_marked = np.array([variable.is_marked for variable in variables], dtype=bool)
    answers = answers[work["state"].isin(_FINISHED).to_numpy()[row] | ~is_marked[place]]
    if work.duplicated(["text_id", "person_id"]).any():
        latest = answers.groupby(["assignment", "place"])["sequence"].transform("max")
        by_person = latest.groupby([answers["text_id"], answers["person"], answers["place"]])
        answers = answers[latest == by_person.transform("max")]
    return answers


def _asked_of_events(
    database: sqlite3.Connection, work: pd.DataFrame, answers: pd.DataFrame, variables: Sequence[Variable]
) -> dict[int, list[str]]:
    """Give by assignment the variables of events that were asked. No answer then means none."""
    of_events = {variable.identity: variable.name for variable in variables if variable.per == "event"}
    if not of_events:
        return {}
    asked = dict(database.execute("SELECT id, variables FROM rounds"))
    finished = work[work["state"].isin(_FINISHED) & (work["read_version"] > 0)]
    found: dict[int, list[str]] = {}
    finished = finished.assign(
        is_empty=~finished["assignment"].isin(answers["assignment"][answers["event"] > 0])
    )
    groups = finished.groupby(["round_id", "read_version", "returned", "is_empty"])
    for (number, version, returned, is_empty), rows in groups:
        then = {v.identity for v in codebook_at(database, int(str(version))).variables if v.per == "event"}
        if then and is_empty:  # without an event, there is no answer to later questions either
            then = set(of_events)
        then &= set(json.loads(asked[number])) if asked[number] else then
        then -= set(json.loads(str(returned)))
        if names := [name for identity, name in of_events.items() if identity in then]:
            found |= dict.fromkeys(rows["assignment"], names)
    return found


def _readings(
    work: pd.DataFrame, items: pd.DataFrame, answers: pd.DataFrame, of_events: Mapping[int, list[str]]
) -> pd.DataFrame:
    """Give a row for each piece of work, under its assignment, and one for each item that has none."""
    work = work[work["assignment"].isin(answers["assignment"]) | work["assignment"].isin(list(of_events))]
    # Codes that a sheet brings for the items of a validation sample must not be trained on.
    held_out = items[items["purpose"] == "validation"]
    validation_of = dict(zip(held_out["text_id"], held_out["round_id"], strict=True))
    imported = set(items["round_id"][items["purpose"] == "sheet"])
    homes = [
        validation_of.get(text, number) if number in imported else number
        for number, text in zip(work["round_id"], work["text_id"], strict=True)
    ]
    items = items[~(items["round_id"].isin(imported) & items["text_id"].isin(list(validation_of)))]
    work = work.assign(round_id=pd.Series(homes, index=work.index, dtype=object))
    readings = items.merge(work, how="left", on=["round_id", "text_id"])
    is_read = readings["assignment"].notna().to_numpy()
    labels = np.where(is_read, readings["assignment"], -1 - np.arange(len(readings))).astype(np.int64)
    readings = readings.assign(state=np.where(is_read, READ, UNREAD))
    if of_events:
        readings["variables"] = [of_events.get(label) for label in labels.tolist()]
    return readings.set_axis(labels)


def _documents(database: sqlite3.Connection, texts: list[int]) -> dict[int, Document]:
    query = f"{study_folder.DOCUMENTS} WHERE id IN (SELECT value FROM json_each(?))"
    found = {
        row[0]: study_folder.as_document(tuple(row)) for row in database.execute(query, [json.dumps(texts)])
    }
    return {text: found[text] for text in texts}


def _annotations(
    answers: pd.DataFrame, variables: Sequence[Variable], documents: Mapping[int, Document]
) -> pd.DataFrame:
    """Give a row for each mark. Most cells are alike, so each distinct one is decoded once."""
    cell_of_answer, cells = pd.factorize(answers["cell"].to_numpy())
    size = max(len(cells), 1)
    kind_of_answer, kinds = pd.factorize(answers["place"].to_numpy() * size + cell_of_answer)
    rows = []
    for kind, pair in enumerate(kinds.tolist()):
        variable = variables[pair // size]
        marks = decode(variable, cells[pair % size])
        for value, start, end in marks or [StoredMark()]:
            span = (NO_PASSAGE, NO_PASSAGE) if start is None else (start, end)
            rows.append((kind, variable.name, value, *span, *_coordinates(variable, value), marks is None))
    columns = ["kind", "variable", "value", "start", "end", "latitude", "longitude", "is_lost"]
    decoded = pd.DataFrame(rows, columns=columns).astype(
        {"kind": np.int64, "variable": "category", "value": "category", "is_lost": bool}
    )
    table = answers[["assignment", "event", "outdated", "text_id"]].assign(kind=kind_of_answer)
    table = table.merge(decoded, on="kind").rename(columns={"assignment": "reading"})
    table["outdated"] |= table["is_lost"]
    table["event"] = pd.Categorical(table["event"]).rename_categories(lambda event: str(event or ""))
    if documents and len(marked := table[table["start"] != NO_PASSAGE]):
        spans = zip(marked["text_id"], marked["start"], marked["end"], strict=True)
        words = [documents[text].text[start:end] for text, start, end in spans]
        table["text"] = pd.Series(words, index=marked.index, dtype=object)
    return table


def _coordinates(variable: Variable, value: str) -> tuple[float, float]:
    if variable.kind == "place" and value.isdecimal() and value not in variable.uncodable:
        from newscoder.values.places import coordinates, place

        return coordinates(place(value))
    return np.nan, np.nan
