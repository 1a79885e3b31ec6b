"""Sheets that can be read in two ways. Each check gives a doubt that says how to make it plain."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from newscoder.core.codes import as_number, with_codes
from newscoder.core.errors import count, some
from newscoder.core.run import warn
from newscoder.core.sheet import ColumnNotes, column_key, find_column
from newscoder.core.variable import BLANK_IS_NOT_CODED, NOT_CODED, Variable, code_key
from newscoder.sheets.cells import CROSSES, SheetColumn, looks_multiple, split_cell
from newscoder.sheets.machine_codes import why_no_variable
from newscoder.sheets.pool import EVENT, Pool
from newscoder.study.settling import Settled, SharedItems

_TICKS = frozenset(
    ["1", "yes", "y", "ja", "j", "oui", "sí", "si", "true", "wahr", "checked", "+", "*", *CROSSES]
)
_TIME_OF_DAY = re.compile(r".*\d\d?[-/.]\d\d?[-/.]\d{2,4}[ T,]+\d\d?:\d\d.*")
_MOST_CORRECTED = 0.1
_BY_CHANCE = 0.0001

Place = Callable[[int], str]
"""Names the table and the row at a position."""


@dataclass(frozen=True)
class Doubt:
    kind: str
    variable: str
    cause: str
    hint: str = ""


def unknown_codes(place: Place, coded: SheetColumn, entry: Variable) -> Iterator[Doubt]:
    """A code that the codebook lacks is a typo, and so is a word on a scale."""
    known = set(map(code_key, (*entry.codes, *entry.recode.values())))
    further = [code for code in coded.variable.codes if code_key(code) not in known]
    if lists := _lists_of_codes(further, coded.variable, entry):
        rows = _rows_with(coded, lists[:1])
        cause = (
            f'{place(rows[0])}: "{entry.name}" has several codes in one cell, "{lists[0]}". If an item can '
            f"have several, write multiple = true under {table_of(entry.name)} in the codebook. If each "
            "combination is a code of its own, list them there under codes."
        )
        hint = f'If it is no variable, add --exclude "{entry.name}".'
        yield Doubt("multiple", entry.name, cause, hint)
        return
    if entry.level == "interval":
        low, high = (min(entry.values), max(entry.values)) if entry.closed else (-np.inf, np.inf)
        further = [code for code in further if (n := as_number(code)) is None or not low <= n <= high]
    if further and (entry.closed or entry.level == "interval"):
        yield unknown_code(place, coded, further, entry)


def _lists_of_codes(further: Sequence[str], found: Variable, entry: Variable) -> list[str]:
    if entry.multiple or entry.level != "nominal":
        return []
    lists = [code for code in further if len(split_cell(code)) > 1 and as_number(code) is None]
    if entry.closed:
        names = set(map(code_key, (*entry.codes, *entry.code_labels.values())))
        return [code for code in lists if names.issuperset(map(code_key, split_cell(code)))]
    return lists if lists and not found.code_labels and looks_multiple(found.codes) else []


def unknown_code(place: Place, coded: SheetColumn, codes: Sequence[str], entry: Variable) -> Doubt:
    rows = _rows_with(coded, codes)
    first = next(code for code in codes if rows[0] in _rows_with(coded, [code]))
    if entry.level == "interval" and as_number(first) is None:
        what = "no number, though the variable is at the interval level"
    else:
        what = f"none of its codes: {some(entry.codes, 12)}"
    others = f" There are {count(len(rows), 'such row')}, with {some(codes)}." if len(rows) > 1 else ""
    advice = (
        "Correct the sheet, or list it in the codebook: under codes if it is a further code, under recode if "
        'it stands for one of these, and under missing if it means "not coded".'
    )
    if len(entry.codes) == 2 and not entry.blank and set(map(code_key, codes)) <= set(CROSSES):
        advice = (
            f'If it is a tick and a blank means "no", write {_blank_line(entry)}. Else correct the sheet.'
        )
    cause = f'{place(rows[0])}: "{entry.name}" has "{first[:60]}", which is {what}.{others} {advice}'
    return Doubt("unknown_code", entry.name, cause)


def _rows_with(coded: SheetColumn, codes: Sequence[str]) -> list[int]:
    wanted = np.isin(coded.positions, [coded.values.index(code) for code in codes])
    return list(dict.fromkeys(coded.rows[wanted].tolist()))


def table_of(name: str) -> str:
    """Give the heading of a variable's table in the codebook."""
    return f"[variables.{name}]" if re.fullmatch(r"[A-Za-z0-9_-]+", name) else f'[variables."{name}"]'


def is_tick(variable: Variable) -> bool:
    """Whether its only code is one with which people tick a box."""
    return len(variable.codes) == 1 and code_key(variable.codes[0]) in _TICKS


def _blank_line(variable: Variable) -> str:
    no = "0"
    if variable.choice_of:
        no = "none"
    elif len(variable.codes) == 2:
        no = variable.codes[1 - (with_codes(variable, variable.codes).positive_index or 0)]
    spelled = no if no.isdecimal() else f'"{no}"'
    return f"blank = {spelled} under {table_of(variable.choice_of or variable.name)} in the codebook"


def blank_advice(variable: Variable) -> str:
    return (
        f'If a blank means "no", write {_blank_line(variable)}. If it means that the item was not coded, '
        f'write blank = "{BLANK_IS_NOT_CODED}".'
    )


def only_ticks(pool: Pool, header: str, coded: SheetColumn, is_asked: np.ndarray) -> Iterator[Doubt]:
    """Many people mark only the yeses. Read as gaps, their blanks would leave nothing but yeses."""
    variable = coded.variable
    if variable.blank or variable.multiple or not (len(variable.codes) == 2 or is_tick(variable)):
        return
    positions = coded.by_row(len(pool.rows))
    blank = is_asked & (pool.cells(header) == "").to_numpy() & ~pool.records.is_final
    if not blank.any():
        return
    counts = np.bincount(positions[positions != NOT_CODED], minlength=2).tolist()
    yes = with_codes(variable, variable.codes, counts).positive_index or 0
    is_review = pool.records.in_rounds(lambda each: each.purpose == "review")
    by_people = ~pool.by_machine(header) & ~pool.records.is_final
    coders = pool.records.readings["coder"].to_numpy()
    for (sheet, coder), rows in pool.rows_by_coder.items():
        rows = rows[by_people[rows]]
        filled = rows[positions[rows] != NOT_CODED]
        if not len(filled) or (positions[filled] != yes).any():
            continue
        answered = pool.item_of_row[(coders == coder) & (positions != NOT_CODED)]
        gaps = rows[blank[rows] & (rows < filled[-1]) & ~np.isin(pool.item_of_row[rows], answered)]
        # In a review, each blank would leave a false alarm standing. Elsewhere, one may be a slip.
        if len(gaps) > 1 or is_review[gaps].any():
            whose = sheet if coder == sheet else f'In {sheet}, the coder "{coder}"'
            cause = (
                f'{whose} has only "{variable.codes[yes]}" and blanks in "{header}". {blank_advice(variable)}'
            )
            yield Doubt("blank", variable.name, cause)
            return


def rows_read(
    pool: Pool, answered: np.ndarray, must_answer: np.ndarray, is_event: np.ndarray
) -> tuple[np.ndarray, list[Doubt]]:
    """Mark the rows that a coder has read, where a blank can be an answer.

    A row without any answer is unread if its sheet has a question that is never left blank, which
    `must_answer` marks. Else only the end of a sheet can be unread, and it is if it is too long for chance.
    """
    read, doubts = answered.copy(), []
    is_drawn = pool.records.in_rounds(lambda each: each.purpose != "sheet")
    for rows in pool.rows_by_coder.values():
        filled = np.flatnonzero(answered[rows])
        if not len(filled) or (must_answer[rows] & answered[rows]).any():
            continue
        if is_event[rows].all() and not is_drawn[rows].any():  # as in a table of marks, an id is enough
            read[rows] = True
            continue
        done, rest = rows[: filled[-1] + 1], rows[filled[-1] + 1 :]
        # The chance that every answer falls so early, if they are spread at random.
        chance = np.prod((len(done) - np.arange(len(filled))) / (len(rows) - np.arange(len(filled))))
        read[done] = True
        read[rest] = chance > _BY_CHANCE
        if chance <= _BY_CHANCE and not is_drawn[rest].all():
            cause = (
                f"{pool.place(rest[0])}: from here on, {count(len(rest), 'row')} have no answer, and may "
                "not have been read. If not, delete them. If they were, give the last row an answer, such "
                'as 0 or "none".'
            )
            doubts.append(Doubt("unread_rows", "", cause))
    return np.where(pool.records.is_final, is_event, read & pool.has_cells), doubts


def repeated_rows(pool: Pool, headers: Sequence[str], is_event: np.ndarray) -> Iterator[Doubt]:
    """One coder's second row for an item is a correction only where nothing speaks for another reading."""
    if pool.options.repeats:
        return
    coders = pool.records.readings["coder"]
    table = pd.DataFrame({"sheet": pool.sheet_of_row, "item": pool.records.keys})
    table["coder"] = coders.map({name: code_key(name) for name in coders.unique()})
    table = table[pool.has_cells & ~pool.records.is_final & ~is_event]
    repeated = table[table.duplicated(keep=False)]
    for sheet, rows in repeated.groupby("sheet", sort=False):
        cells = pool.rows.iloc[rows.index].set_axis(rows.index).dropna(axis=1, how="all").fillna("")
        groups = [group.index.tolist() for _, group in rows.groupby(["item", "coder"], sort=False)]
        ballots = len(table[table["sheet"] == sheet].drop_duplicates())
        if found := _no_correction(pool, cells, groups, headers, ballots):
            (first, second, *_), sign = found
            numbers = [pool.rows.index[row][1] for row in (first, second)]
            cause = (
                f'{sheet} has several rows for "{pool.rows["id"].iloc[first]}" from one coder (rows '
                f"{numbers[0]} and {numbers[1]}), and {sign}. If they are different events, write per = "
                '"event" for their variables in the codebook. If they are by different people, name those '
                'in a column "coder". If a later row corrects an earlier one, delete the earlier.'
            )
            hint = "Name another column of coders with --coder-column, or add --repeats corrections."
            yield Doubt("repeated_rows", "", cause, hint)


def _no_correction(
    pool: Pool, cells: pd.DataFrame, groups: list[list[int]], headers: Sequence[str], ballots: int
) -> tuple[list[int], str] | None:
    """Give the rows of an item that are no plain correction, and what shows it."""
    keys = cells.drop(columns=["id", "text", "coder"], errors="ignore").map(code_key)
    differing = _differing(keys, groups)
    is_timed = any(_TIME_OF_DAY.fullmatch(cell) for cell in cells.iloc[0] if len(cell) < 40)
    conflicts = [number for number, columns in differing.items() if columns.intersection(headers)]
    event = find_column(EVENT, keys.columns)
    for number, columns in differing.items():
        if event in columns and event not in headers:
            return groups[number], f'they differ in "{event}"'
        if "date" in columns and not is_timed:
            return groups[number], "they have different dates"
    for number in [] if is_timed else conflicts:
        columns = {name for name in differing[number] if name in headers or _describes(pool, name)}
        if len(columns) > 1 and 1 in np.diff(groups[number]):
            return groups[number], f"they follow each other and differ in {some(sorted(columns))}"
    for rows in (groups[number] for number in conflicts if len(groups[number]) > 2):
        is_unsigned = pool.records.readings["coder"].iloc[rows[0]] == pool.sheet_of_row[rows[0]]
        answers = ([key for key in keys.loc[rows, name] if key] for name in headers if name in keys)
        if is_unsigned and any(
            given and given.count(given[-1]) < max(map(given.count, given)) for given in answers
        ):
            return rows, "most of them differ from the last"
    if len(conflicts) > max(2, _MOST_CORRECTED * ballots):
        return groups[conflicts[0]], f"{count(len(conflicts), 'item')} have rows with different codes"
    return None


def _differing(keys: pd.DataFrame, groups: list[list[int]]) -> Mapping[int, set[str]]:
    """By group of rows, give the columns in which they have different answers. A blank is none."""
    group_of_row = pd.Series({row: number for number, rows in enumerate(groups) for row in rows})
    differs = keys.mask(keys == "").groupby(group_of_row).nunique() > 1
    return {number: set(differs.columns[row]) for number, row in enumerate(differs.to_numpy()) if row.any()}


def _describes(pool: Pool, column: str) -> bool:
    """Tell what a coder says of an item from bookkeeping, such as a comment or a row's number."""
    cells = pool.rows[column].dropna()
    if pool.notes.get(column, ColumnNotes()).no_variable or why_no_variable(pool.rows, column):
        return False
    is_count = (
        cells.is_unique
        and all(cell.isdecimal() for cell in cells)
        and np.ptp(cells.map(int)) < 2 * len(cells)
    )
    return not is_count and column_key(column) not in ("note", "notes", "remark", "remarks")


def check_coders(settled: Settled, shared: SharedItems | None) -> None:
    """Warn of what only the coders' answers side by side can show."""
    final = settled.ballots.is_final
    for variable, votes in zip(settled.variables, settled.votes.T, strict=True):
        if shared and (warning := unshared_codes(variable, shared)):
            warn(warning)
        decided, given = (set(np.unique(votes[rows]).tolist()) - {NOT_CODED} for rows in (final, ~final))
        new = [
            code for n in sorted(decided - given) if (code := variable.codes[n]) not in variable.code_labels
        ]
        if given and new and not variable.closed:
            warn(
                f'In "{variable.name}", a final code is one that no coder used: {some(new)}. Check it for a '
                "typo."
            )
    if outdated := settled.ballots.outdated:
        answers = some(f"{number:,} in {name}" for name, number in outdated.items())
        warn(
            f"Left out the answers that were given before their variable's meaning changed: {answers}. They "
            "count again once the study's owner has kept them, or has had them redone."
        )


def unshared_codes(variable: Variable, shared: SharedItems) -> str:
    """Word a warning if two coders seem to write the same answers differently, as 0 and 1 against A and B."""
    positions = shared.positions[variable.name]
    used = [set(np.unique(column).tolist()) - {NOT_CODED} for column in positions.T]
    for first, second in combinations(range(len(used)), 2):
        if used[first] & used[second] or (codes := len(used[first] | used[second])) < 3:
            continue
        if (positions[:, [first, second]] != NOT_CODED).all(axis=1).sum() >= codes:
            listed = [some(variable.codes[n] for n in sorted(used[one])) for one in (first, second)]
            return (
                f'In {variable.name}, "{shared.coders[first]}" and "{shared.coders[second]}" share no code: '
                f"one has {listed[0]}, and the other {listed[1]}. If these mean the same, correct a sheet, "
                "or say so with recode in the codebook."
            )
    return ""
