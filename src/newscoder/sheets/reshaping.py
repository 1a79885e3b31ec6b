"""Sheets of other shapes, turned into a row for each item and coder."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath

import pandas as pd

from newscoder.core.coding import DECISION, FINAL
from newscoder.core.draw import DRAW_COLUMNS
from newscoder.core.errors import NewscoderError, some
from newscoder.core.run import remark, warn
from newscoder.core.sheet import ColumnNotes, Sheet, column_key, find_column
from newscoder.core.variable import code_key
from newscoder.files.tables.columns import without_totals
from newscoder.sheets.pool import EVENT

_GLUE = r"[\s_.:-]+"


def tidied(sheet: Sheet) -> Sheet:
    """Undo what people do to a sheet by hand: a last row of totals, and rows added for further events."""
    return _with_added_rows_filled(replace(sheet, frame=without_totals(sheet.name, sheet.frame)))


def _with_added_rows_filled(sheet: Sheet) -> Sheet:
    """A row that a coder added for the next event takes its id, coder and draw from the row above."""
    header = find_column(EVENT, sheet.frame.columns)
    if not (header and "id" in sheet.frame):
        return sheet
    frame = sheet.frame.copy()
    numbers = pd.to_numeric(frame[header], errors="coerce")
    ids = frame["id"].mask((frame["id"] == "") & (numbers == numbers.shift() + 1)).ffill()
    is_added = (ids == ids.shift()) & (numbers != numbers.shift()) & (numbers > 1)
    for name in ("id", "coder", *DRAW_COLUMNS):
        if name in frame:
            frame[name] = frame[name].mask(is_added & (frame[name] == "")).ffill()
    return replace(sheet, frame=frame)


def from_coder_columns(sheet: Sheet, coders: Sequence[str]) -> Sheet:
    """Read a sheet with columns such as `KILL_anna` and `KILL_ben`."""
    frame, spelling = sheet.frame, dict[str, str]()
    owned: dict[str, dict[str, str]] = {}
    for column in frame.columns if coders else ():
        # The longest name first, so that KILL_anna_b is not Ben's.
        for coder in sorted([*coders, FINAL], key=len, reverse=True):
            if name := _variable_in(column, coder):
                owned.setdefault(coder, {})[column] = spelling.setdefault(column_key(name), name)
                break
    if not owned.keys() - {FINAL}:
        return sheet
    taken = {column for columns in owned.values() for column in columns}
    if settled := {c: spelling[column_key(c)] for c in frame if column_key(c) in spelling and c not in taken}:
        remark(f"{sheet.name}: beside the coders' own columns, {some(settled)} counts as the final code.")
        owned[FINAL] = {
            **{c: name for c, name in settled.items() if name not in owned.get(FINAL, {}).values()},
            **owned.get(FINAL, {}),
        }
    common = [column for column in frame if column not in {*taken, *settled, "coder"}]
    parts = []
    for coder in filter(owned.__contains__, dict.fromkeys([*coders, FINAL])):
        if len(set(owned[coder].values())) < len(owned[coder]):
            raise NewscoderError(f"{sheet.name} has two columns of {coder} for one variable. Delete one.")
        parts.append(frame[[*common, *owned[coder]]].rename(columns=owned[coder]).assign(coder=coder))
    notes = {
        name: sheet.notes[c] for names in owned.values() for c, name in names.items() if c in sheet.notes
    }
    notes |= {column: replace(sheet.notes.get(column, ColumnNotes()), is_copied=True) for column in common}
    return Sheet(sheet.name, pd.concat(parts).fillna("").astype(object), notes)


def _variable_in(column: str, coder: str) -> str | None:
    name = re.escape(coder.strip())
    forms = rf"(.+?){_GLUE}{name}|(.+?)\s*\({name}\)|{name}{_GLUE}(.+)|{name}"
    match = re.fullmatch(forms, column, re.IGNORECASE)
    return match and next(filter(None, match.groups()), "code")


def likely_coders(columns: Iterable[str]) -> list[str]:
    """Find the endings that several columns' names differ in, to suggest them."""
    endings: dict[str, list[str]] = {}
    for column in columns:
        if match := re.fullmatch(rf"(.+){_GLUE}(\w+)", column):
            endings.setdefault(column_key(match[1]), []).append(match[2])
    sets = [tuple(names) for names in endings.values() if len(names) > 1]
    return list(max(sets, key=sets.count, default=()))


def from_decisions(sheet: Sheet) -> Sheet:
    """Read the table of disagreements that `agreement` wrote. Each decision is a code by `final`."""
    frame = sheet.frame
    if all(find_column(name, frame.columns) for name in ("id", EVENT, "coder", DECISION)):
        return _decided_events(sheet)
    named = find_column("variable", frame.columns)
    theirs = {key[6:]: c for c in frame.columns if (key := column_key(c)).startswith("coder ")}
    theirs = {PurePath(name).stem: header for name, header in theirs.items()} | theirs  # anna for anna.xlsx
    column = next(
        filter(None, (find_column(n, frame.columns) for n in (DECISION, FINAL, "coder final"))), None
    )
    if not (named and "id" in frame and (column or theirs)):
        return sheet
    rows, spelling = {}, dict[str, str]()
    for number, row in zip(frame.index, frame.to_dict("records"), strict=True):
        if column and (code := row[column].strip()) and row[named].strip():
            name = spelling.setdefault(column_key(row[named]), row[named].strip())
            chosen = (
                theirs.get(code_key(code)) if not code_key(code).isdigit() else None
            )  # "anna" is her code
            rows[number] = {"id": row["id"], "coder": FINAL, name: row[chosen] if chosen else code}
    if not rows:
        warn(
            f'{sheet.name} lists disagreements, but has no code in a column "{DECISION}". It settles nothing.'
        )
    decisions = pd.DataFrame.from_dict(rows, orient="index", dtype=object)
    return Sheet(sheet.name, decisions.fillna("") if rows else pd.DataFrame(columns=["id"], dtype=object))


def _decided_events(sheet: Sheet) -> Sheet:
    """Of the coders' events side by side, those with anything in `decision` are the item's final ones."""
    header = find_column(DECISION, sheet.frame.columns) or DECISION
    kept = sheet.frame[sheet.frame[header].str.strip() != ""].drop(columns=header)
    if not len(kept):
        warn(
            f'{sheet.name} lists events, but none has a mark in the column "{DECISION}". It settles nothing.'
        )
    return Sheet(sheet.name, kept.assign(coder=FINAL).astype(object))
