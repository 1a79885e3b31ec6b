"""Which columns are variables, and why the others are not."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from newscoder.core.codebook import Codebook, for_analysis
from newscoder.core.codes import as_number
from newscoder.core.document import CODABLE_COLUMNS, RESERVED_COLUMNS
from newscoder.core.eligibility import condition_of
from newscoder.core.errors import NewscoderError, some, suggest
from newscoder.core.options import StudyOptions
from newscoder.core.run import remark, warn
from newscoder.core.sheet import column_key, find_column, matching
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.sheets.ambiguity import blank_advice, is_tick
from newscoder.sheets.cells import looks_multiple
from newscoder.sheets.importing import read_column
from newscoder.sheets.machine_codes import by_column, why_no_variable
from newscoder.sheets.marks import guessed_variable
from newscoder.sheets.pool import EVENT, Pool

MOST_CODES = 50
LISTS_CODES = "its cells list several codes, which needs multiple = true in the codebook"
ONLY_TICKS = "it has only ticks and blanks, and needs blank = 0 in the codebook if a blank means no"


def claimed_columns(names: Sequence[str], variables: Sequence[Variable]) -> dict[str, str]:
    """A study may code a variable called Context, or an event's date. Give each such column its spelling."""
    named = [*names, *(variable.name for variable in variables)]
    claimed = {column_key(name): name for name in named if column_key(name) in CODABLE_COLUMNS}
    dates = [variable.name for variable in variables if variable.kind == "date"]
    return claimed | {key: name for name in dates if (key := column_key(name)) == "date"}


def choose_variables(
    pool: Pool, codebook: Codebook, options: StudyOptions, known: Sequence[Variable] = ()
) -> tuple[list[Variable], dict[str, str]]:
    """Give the variables in the sheet's order, and the reason for each column that is left out.

    Categories come as `for_analysis` gives them. `known` are a model's variables. They say how to read a
    column of which the codebook says nothing.
    """
    written = [_with_ticks(pool, entry) for entry in (*codebook.variables, *_of_marks(pool, codebook, known))]
    defined = [*for_analysis(written), *(variable for variable in written if variable.is_marked)]
    entries = {column_key(variable.name): variable for variable in defined}
    every = {column_key(v.name): replace(v, positive=None) for v in known} | entries
    claimed = claimed_columns(options.variables, list(every.values()))
    columns, reasons = _candidates(pool, every, claimed)
    named, matched = _select(pool, columns, options.variables, every)
    excluded = set().union(*_select(pool, [*pool.rows.columns, *columns], options.exclude, every))
    if not options.variables and codebook.variables:
        _check_present(pool, columns, defined or codebook.variables)
    _check_parents(pool, columns, defined)

    def variable_of(column: str) -> Variable:
        return every.get(column_key(column)) or Variable(claimed.get(column, column), ())

    chosen, left_out = {}, {}
    for column in columns:
        key, reason = column_key(column), reasons.get(column, "")
        if column in excluded:
            left_out[column] = "it is excluded"
        elif options.variables and column not in named | matched:
            left_out[column] = reason or "it was not asked for"
        elif not options.variables and codebook.variables and key not in entries:
            left_out[column] = reason or why_no_variable(pool.rows, column) or "it is not in the codebook"
        elif key in every or column in named:
            chosen[column] = variable_of(column)
        elif reason := reason or why_no_variable(pool.rows, column) or _unlike_codes(pool, column):
            left_out[column] = reason
        else:
            chosen[column] = variable_of(column)
    _check_marks(pool, left_out, codebook)
    waiting = list(chosen.values())
    while waiting:  # a variable is never taken without the one that its condition names
        variable = waiting.pop()
        for parent in _parents(variable, columns, every):
            if parent not in chosen:
                chosen[parent] = variable_of(parent)
                waiting.append(chosen[parent])
                if left_out.pop(parent) == "it is excluded":
                    remark(f'"{parent}" stays in the study, as the only_if of "{variable.name}" names it.')
    return [chosen[column] for column in columns if column in chosen], left_out | _unclaimed(pool, claimed)


def _parents(variable: Variable, columns: Sequence[str], every: Mapping[str, Variable]) -> list[str]:
    """The parent of a marked variable may be a `multiple` one, which is a variable for each tick by now."""
    if not variable.only_if:
        return []
    key = column_key(condition_of(variable).parent)
    ticks = [name for name, each in every.items() if column_key(each.choice_of) == key]
    return [column for column in columns if column_key(column) in (ticks or [key])]


def _of_marks(pool: Pool, codebook: Codebook, known: Sequence[Variable]) -> list[Variable]:
    """Without a codebook, a table of marks brings its variables."""
    names = {column_key(name): name for name in pool.marked_names if not codebook.variables}
    taken = {column_key(name) for variable in known for name in (variable.name, variable.choice_of)}
    taken |= set(map(column_key, pool.rows.columns))
    return [guessed_variable(pool, name) for key, name in names.items() if key not in taken]


def _with_ticks(pool: Pool, entry: Variable) -> Variable:
    """Take the codes of a `multiple` variable from the sheets, where the codebook does not list them."""
    if not entry.multiple or entry.is_marked or entry.closed:
        return entry
    codes = read_column(pool, entry).variable.codes
    if not codes and find_column(entry.name, pool.rows.columns):
        warn(f'"{entry.name}" has no codes in {pool.name}, so it is left out.')
    return replace(entry, codes=codes)


def _candidates(
    pool: Pool, every: Mapping[str, Variable], claimed: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """Name what could be a variable, be it a column, in the marks or made of those, with reasons against."""
    columns = [column for column in pool.rows.columns if column not in RESERVED_COLUMNS or column in claimed]
    says_who = {by_column(pool.rows, column) for column in columns}
    found = {column_key(name): name for name in columns if name not in says_who}
    reasons = {name: note.no_variable for name, note in pool.notes.items()}
    for name in pool.names[len(pool.rows.columns) :]:
        found.setdefault(column_key(name), name)
    if len(pool.marks) and not all(pool.marks["asked"]):
        found |= {key: found.get(key, variable.name) for key, variable in every.items() if variable.is_marked}
    for key, variable in every.items():
        if whole := found.get(column_key(variable.choice_of or variable.group_of)):
            found.setdefault(key, variable.name)
            if variable.choice_of:
                reasons[whole] = f"each of its codes is a variable, {whole}_CODE"
    if EVENT in found and EVENT not in every and any(variable.per == "event" for variable in every.values()):
        reasons[found[EVENT]] = "it numbers the events"
    return list(found.values()), reasons


def _check_marks(pool: Pool, left_out: Mapping[str, str], codebook: Codebook) -> None:
    """In a table of marks, a slip in a variable's name would lose a mark, and leave "nothing here"."""
    names = {column_key(variable.name): variable.name for variable in codebook.variables}
    for name in pool.marked_names:
        if name in left_out and column_key(name) not in names:
            close = get_close_matches(column_key(name), names, n=1, cutoff=0.8)
            if close and not any(map(str.isdigit, name)):
                row = pool.marks[pool.marks["variable"] == name].iloc[0]
                raise NewscoderError(
                    f'{row["table"]}, row {row["row"]}: the codebook has no variable "{name}". Did you mean '
                    f'"{names[close[0]]}"? Correct the table, or add the variable to the codebook.'
                )


def _unclaimed(pool: Pool, claimed: Mapping[str, str]) -> dict[str, str]:
    """Say why a column called Context or Source is left out, where it looks like codes."""
    cells = {
        name: set(pool.rows[name].dropna()) - {""} for name in ("context", "source") if name in pool.rows
    }
    return {
        name: "such a column describes the item, unless it is named as a variable"
        for name, values in cells.items()
        if name not in claimed and 1 < len(values) < 10 and None not in map(as_number, values)
    }


def _check_parents(pool: Pool, columns: Sequence[str], defined: Sequence[Variable]) -> None:
    names = [
        *columns,
        *(name for variable in defined for name in (variable.name, variable.choice_of) if name),
    ]
    for variable in defined:
        if variable.only_if and not find_column(parent := condition_of(variable).parent, names):
            raise NewscoderError(
                f'The only_if of "{variable.name}" names "{parent}", which is no variable of the codebook '
                f"and no column of codes in {pool.name}. {suggest(parent, names)}"
            )


def _select(
    pool: Pool, columns: Sequence[str], patterns: Sequence[str], entries: Mapping[str, Variable]
) -> tuple[set[str], set[str]]:
    """Give the columns named outright, and those that only match a pattern."""
    named, matched = set(), set()
    for pattern in patterns:
        choices = {
            key for key, entry in entries.items() if column_key(entry.choice_of) == column_key(pattern)
        }
        if found := [
            column for column in columns if column_key(column) in (choices or {column_key(pattern)})
        ]:
            named.update(found)
        elif found := matching(pattern, columns):
            matched.update(found)
        elif column_key(pattern) in RESERVED_COLUMNS and column_key(pattern) in pool.rows:
            raise NewscoderError(
                f'A column called "{pattern}" is never a variable. Rename it in {pool.name}.'
            )
        else:
            raise NewscoderError(
                f'{pool.name} has no column "{pattern}". {suggest(pattern, pool.rows.columns)}'
            )
    return named, matched


def _check_present(pool: Pool, columns: Sequence[str], defined: Sequence[Variable]) -> None:
    absent = [variable for variable in defined if not find_column(variable.name, columns)]
    names = list(dict.fromkeys(v.choice_of or v.group_of or v.name for v in absent))
    if len(absent) == len(defined):
        raise NewscoderError(
            f"{pool.name} has no column for the variables {some(names)}.",
            suggest(names[0], columns) if columns else "Give the sheet of codes with --codes.",
        )
    if absent:
        warn(f"{pool.name} has no column for {some(names, 12)}. Only the other variables are taken.")


def _unlike_codes(pool: Pool, column: str) -> str:
    if column not in pool.rows:
        return "it is not in the codebook"
    variable, positions = (
        (coded := read_column(pool, Variable(column, ()))).variable,
        coded.by_row(len(pool.rows)),
    )
    codes, items = variable.codes, pool.item_of_row
    if is_tick(variable) and (pool.cells(column) == "").any():
        warn(f'"{column}" is left out, as it has only "{codes[0]}" and blanks. {blank_advice(variable)}')
        return ONLY_TICKS
    if len(codes) < 2:
        return "it has only one value" if codes else "it has no codes"
    if len(codes) > MOST_CODES:
        if not looks_multiple(codes):
            return f"it has more than {MOST_CODES} different values"
        warn(f'"{column}" is left out, as {LISTS_CODES}.')
        return LISTS_CODES
    # In a small study, even row numbers and remarks stay under that limit. Codes are what recurs.
    filled = positions != NOT_CODED
    uses = len(np.unique(items[filled] * len(codes) + positions[filled]))
    is_prose = any(len(code.split()) > 4 for code in codes)
    is_sparse = 5 * filled.sum() < len(filled) and all(as_number(code) is None for code in codes)
    if len(codes) > 0.8 * uses and (len(codes) > 5 or is_prose or is_sparse):
        return "nearly every row has a value of its own"
    return ""
