"""From format 1: codes get identities, answers become cells, and draws become records."""

import json
import re
import sqlite3
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import tomli_w

from newscoder.core.codes import as_number
from newscoder.core.document import id_key
from newscoder.core.draw import RANDOM_PURPOSES, Draw, DrawnRow, members_of
from newscoder.core.variable import code_key
from newscoder.study.identities import matched_codes, text_digest

Entries = dict[int, dict[str, dict[str, Any]]]
"""By version and name, a variable's table in the codebook."""


def convert(database: sqlite3.Connection) -> None:
    entries = _give_identities(database)
    _convert_codings(database, entries)
    _keep_reviewed_answers(database, entries)
    _convert_draws(database)
    _describe_texts(database)
    database.execute("UPDATE removals SET rule = json_object('variable', subject) WHERE kind = 'variable'")
    # Format 1 did not note a withdrawn link. Whoever has none cannot code, and was only waited for in vain.
    database.execute(
        """UPDATE people SET departed = strftime('%Y-%m-%dT%H:%M:%f+00:00')
           WHERE role = 'coder' AND id NOT IN (SELECT person_id FROM links)
           AND id NOT IN (
               SELECT person_id FROM round_coders JOIN rounds ON id = round_id WHERE closed IS NULL)"""
    )
    database.execute("DROP TABLE codings_1")
    database.execute("DROP TABLE round_items_1")


def _give_identities(database: sqlite3.Connection) -> Entries:
    """A name stayed one variable in format 1, even if it was deleted in between. A code follows its label."""
    entries: Entries = {}
    last: dict[str, dict[str, Any]] = {}
    known: dict[str, dict[str, str]] = {}
    for version, text in database.execute("SELECT version, toml FROM codebooks ORDER BY version").fetchall():
        book = tomllib.loads(text)
        entries[version] = book.get("variables", {})
        for name, entry in entries[version].items():
            before, earlier = last.get(name, entry), known.setdefault(name, {})
            ids = {
                new: _id(before, old) for new, old in matched_codes(_labels(before), _labels(entry)).items()
            }
            for code in _labels(entry).keys() - ids.keys():
                wanted = earlier.get(code, code)
                is_free = wanted not in {*ids.values(), *(_id(before, old) for old in _labels(before))}
                is_free &= code in earlier or code not in earlier.values()
                ids[code] = wanted if is_free else f"{code}@{version}"
            earlier.update(ids)
            if changed := {code: identity for code, identity in ids.items() if identity != code}:
                entry["code_ids"] = changed
            last[name] = entry
        if any("code_ids" in entry for entry in entries[version].values()):
            database.execute(
                "UPDATE codebooks SET toml = ? WHERE version = ?", [tomli_w.dumps(book), version]
            )
    return entries


def _labels(entry: dict[str, Any]) -> dict[str, str]:
    """A variable that listed no codes was asked as yes or no."""
    positive = entry.get("positive", "1")
    unlisted = {"0": "no", "1": "yes"} if positive in ("0", "1") else {"other": "", positive: ""}
    return dict.fromkeys(entry.get("missing", ()), "") | (entry.get("codes") or unlisted)


def _id(entry: dict[str, Any], code: str) -> str:
    return str(entry.get("code_ids", {}).get(code, code))


def _convert_codings(database: sqlite3.Connection, entries: Entries) -> None:
    def cell(version: int, name: str, code: str) -> str:
        entry = entries[version].get(name, {})
        ticks = code.split("; ") if entry.get("multiple") else [code]
        if entry.get("multiple") and code == "none" and "none" not in map(code_key, _labels(entry)):
            return "[{}]"
        marks = [{"code": _id(entry, one)} for one in ticks if one]
        return json.dumps(marks, ensure_ascii=False, separators=(",", ":"))

    database.create_function("cell", 3, cell)
    database.execute(
        """INSERT INTO codings (id, assignment_id, variable, cell, version, time)
           SELECT id, assignment_id, variable, cell(version, variable, code), version, time
           FROM codings_1 ORDER BY id"""
    )


def _keep_reviewed_answers(database: sqlite3.Connection, entries: Entries) -> None:
    """What the owner has kept stays kept, unless its code is no longer in the codebook."""
    latest = entries[max(entries)] if entries else {}
    for name, changed in database.execute(
        "SELECT variable, changed FROM meanings WHERE reviewed >= changed"
    ).fetchall():
        entry = latest.get(name) or next(each[name] for each in reversed(entries.values()) if name in each)
        database.execute(
            """UPDATE answers SET version = :changed WHERE variable = :name AND version < :changed
               AND :name NOT IN (
                   SELECT value FROM assignments, json_each(returned) WHERE assignments.id = assignment_id)
               AND (:multiple OR (json_array_length(cell) = 1 AND cell != '[{}]'))
               AND NOT EXISTS (
                   SELECT 1 FROM json_each(cell)
                   WHERE json_extract(value, '$.code') NOT IN (SELECT value FROM json_each(:ids)))""",
            {
                "name": name,
                "changed": changed,
                "multiple": bool(entry.get("multiple")),
                "ids": json.dumps([_id(entry, code) for code in _labels(entry)]),
            },
        )


def _convert_draws(database: sqlite3.Connection) -> None:
    draws: dict[tuple[int, Draw], int | None] = {}
    rows = database.execute("SELECT round_id, text_id, position, shared, sample FROM round_items_1")
    for number, text, position, shared, sample in rows.fetchall():
        cells, draw, place, passed_over = json.loads(sample), None, 0, tuple[str, ...]()
        with suppress(
            ValueError
        ):  # the row was not drawn, or came from a sheet in which the cell was damaged
            row = DrawnRow.parse(cells.get("sample_draw", ""))
            if (number, row.draw) not in draws:
                facts = json.dumps(_with_members(database, number, row.draw).to_dict())
                statement = "INSERT INTO draws (round_id, facts) VALUES (?, ?)"
                draws[number, row.draw] = database.execute(statement, [number, facts]).lastrowid
            draw, place, passed_over = draws[number, row.draw], row.number, row.skipped
        weight, picked = as_number(cells.get("sample_weight", "")), cells == {"sample_purpose": "training"}
        database.execute(
            "INSERT INTO round_items VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [number, text, position, shared, draw, weight, place, json.dumps(passed_over), picked],
        )


def _with_members(database: sqlite3.Connection, number: int, draw: Draw) -> Draw:
    """Find the texts that a random sample was drawn from. Their number shows whether it is these."""
    if draw.purpose not in RANDOM_PURPOSES or draw.where:
        return draw
    for ids in _corpora(database, number):
        if len(ids) == draw.scope:
            return replace(draw, members=members_of(ids))
    return draw


def _corpora(database: sqlite3.Connection, number: int) -> Iterator[list[str]]:
    """Give the corpus as it was when the round began, and then as it was at each earlier coding of it."""
    times = database.execute(
        """SELECT started FROM rounds WHERE id = :round UNION
           SELECT time FROM jobs
           WHERE kind = 'code' AND time <= (SELECT started FROM rounds WHERE id = :round)
           ORDER BY 1 DESC""",
        {"round": number},
    ).fetchall()
    for (time,) in times:
        rows = database.execute(
            """SELECT name FROM texts JOIN uploads ON uploads.id = upload_id
               LEFT JOIN removals ON removals.id = removal_id
               WHERE uploads.time <= :time AND coalesce(removals.time > :time, 1)""",
            {"time": time},
        )
        yield [name for (name,) in rows]


def _describe_texts(database: sqlite3.Connection) -> None:
    database.create_function("text_digest", 6, text_digest)
    database.execute(
        """UPDATE texts SET digest = text_digest(
               name, hash, title, date, source, (SELECT meta FROM bodies WHERE text_id = id))"""
    )
    database.execute(
        """UPDATE uploads SET columns = (
               SELECT json_group_array(DISTINCT each.key) FROM texts JOIN bodies ON text_id = texts.id,
               json_each(meta) AS each WHERE upload_id = uploads.id)"""
    )
    rows = database.execute(
        """SELECT upload_id, texts.id, name FROM texts JOIN uploads ON uploads.id = upload_id
           WHERE warnings LIKE '%had the id of another one%'"""
    )
    for upload, text, name in rows.fetchall():
        first = id_key(re.sub(r"-([2-9]|[0-9a-f]{16})$", "", name))
        if database.execute("SELECT 1 FROM texts WHERE key = ? AND id < ?", [first, text]).fetchone():
            database.execute("INSERT INTO holdings VALUES (?, ?, ?)", [upload, text, first])
