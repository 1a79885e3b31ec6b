"""One column of a sheet, read as codes."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from newscoder.core.codes import as_number, meant_codes, sorted_codes
from newscoder.core.errors import NewscoderError, some
from newscoder.core.numbers import NO_CODE, NO_NUMBER, decimal_mark, read_number, read_numbers
from newscoder.core.sheet import ColumnNotes
from newscoder.core.variable import MISSING, NOT_CODED, Variable, code_key
from newscoder.values.numbers import Number

ERROR_CELLS = ("#n/a", "#null!", "#value!", "#ref!", "#div/0!", "#name?", "#num!")
"""Blank in a workbook, and so also in the CSV file that is saved from it."""

NONE = ("none", "-", "0")
"""A coder's way to say that no code of a `multiple` variable applies. A blank means "not coded"."""

CROSSES = ("x", "✓", "✔", "√")
"""How people tick a box without a word."""

_MOST_CHOICES = 300
_LISTS = re.compile(r"[;|,]")


@dataclass(frozen=True)
class SheetColumn:
    variable: Variable
    """With every code that the column has. Without its positive code, unless the codebook gave it."""
    rows: np.ndarray
    """The position of each answer's row. That of a `multiple` variable has an answer for each tick."""
    positions: np.ndarray
    """Each answer's position in `values`."""

    @property
    def values(self) -> tuple[str, ...]:
        """The last one says that no code applies."""
        return (*self.variable.codes, *self.variable.uncodable, "")

    def by_row(self, size: int) -> np.ndarray:
        """Give each row's position among the codes, or `NOT_CODED`."""
        positions = np.full(size, NOT_CODED)
        counts = (self.rows < size) & (self.positions < len(self.variable.codes))
        positions[self.rows[counts]] = self.positions[counts]
        return positions


def gaps_of(entry: Variable, notes: ColumnNotes, missing: Sequence[str]) -> tuple[str, ...]:
    """`missing` replaces the usual ones. One of those that the codebook lists or recodes is a real code."""
    real = set(map(code_key, (*entry.codes, *entry.recode)))
    general = missing or [code for code in MISSING if code_key(code) not in real]
    return tuple(dict.fromkeys([*general, *entry.missing, *notes.missing]))


def gap_keys(gaps: Iterable[str]) -> set[str]:
    return {"", *ERROR_CELLS, *map(code_key, gaps)}


def uncodable_keys(entry: Variable) -> dict[str, str]:
    """Give the answers that say "cannot be coded" by their keys, and by those of their labels."""
    labels = {code_key(label): code for code, label in entry.uncodable.items() if label}
    return labels | {code_key(code): code for code in entry.uncodable}


def read_codes(cells: pd.Series, entry: Variable, notes: ColumnNotes, missing: Sequence[str]) -> SheetColumn:
    """`entry` is what the codebook says, which comes before the file's `notes`.

    A listed code stays as it is, even if `recode` merges it for analysis.
    """
    gaps = gaps_of(entry, notes, missing)
    blank, uncodable = gap_keys(gaps), uncodable_keys(entry)
    listed = {key: code for code in entry.codes if (key := code_key(code)) not in blank}
    cell_of_row, distinct = pd.factorize(cells.to_numpy())
    cell_of_row, distinct = cell_of_row + 1, ["", *distinct]  # the first stands for NaN
    filled = [cell for cell in distinct if (key := code_key(cell)) not in blank and key not in uncodable]
    ticks = _ticks(filled, entry, blank) if entry.multiple else _single(filled, entry)

    recode = {old: new for old, new in entry.recode.items() if code_key(old) not in listed}
    recode = _ticks_as_codes(entry) | recode
    meant = meant_codes(
        [code for parts in ticks.values() for code in parts if code], replace(entry, recode=recode)
    )
    spellings = {code_key(code): Counter({code: 0}) for code in (*meant.values(), *entry.recode.values())}
    for cell, times in zip(distinct, np.bincount(cell_of_row, minlength=len(distinct)), strict=True):
        for code in ticks.get(cell, ()):
            spellings.setdefault(code_key(code), Counter())[_tidy(code)] += times
    seen = [spellings[key] for key in set(meant.values()) - blank - listed.keys()]
    codes = (*listed.values(), *sorted_codes(max(sorted(uses), key=uses.__getitem__) for uses in seen))
    if entry.multiple and len(seen) > _MOST_CHOICES:
        raise NewscoderError(
            f'"{entry.name}" is multiple, and has {len(seen):,} different codes, where the most is '
            f"{_MOST_CHOICES}. Check that the column holds codes, and no free text."
        )

    labels = {code_key(code): text for code, text in [*notes.code_labels.items(), *entry.code_labels.items()]}
    variable = replace(
        entry,
        codes=codes,
        label=entry.label or notes.label,
        code_labels={code: labels[code_key(code)] for code in codes if labels.get(code_key(code))},
        missing=gaps,
    )
    position = {code_key(code): place for place, code in enumerate((*codes, *entry.uncodable, ""))}

    def answers(cell: str) -> list[int]:
        if code := uncodable.get(code_key(cell)):
            return [position[code_key(code)]]
        keys = dict.fromkeys(meant.get(code, "") for code in ticks.get(cell, ()))
        return [position[key] for key in keys if key in position]

    return SheetColumn(variable, *_spread(list(map(answers, distinct)), cell_of_row))


def _ticks_as_codes(entry: Variable) -> dict[str, str]:
    """Where a blank is one of two codes, an X is the other."""
    others = [code for code in entry.codes if code != entry.blank]
    if len(entry.codes) != 2 or len(others) != 1 or entry.multiple:
        return {}
    known = set(map(code_key, (*entry.codes, *entry.code_labels.values(), *entry.recode)))
    return dict.fromkeys(set(CROSSES) - known, others[0])


def _spread(answers: list[list[int]], cell_of_row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Take the answers of each distinct cell, and give a row and a position for each answer of each row."""
    table = np.full((len(answers), max(map(len, answers), default=0)), NOT_CODED, dtype=np.int32)
    for row, places in zip(table, answers, strict=True):
        row[: len(places)] = places
    rows, columns = np.nonzero((table != NOT_CODED)[cell_of_row])
    return rows, table[cell_of_row[rows], columns]


def _single(cells: Sequence[str], entry: Variable) -> dict[str, list[str]]:
    """Leave out what says that there is no code, and spell a scale's numbers plainly."""
    known = set(map(code_key, (*entry.codes, *entry.code_labels.values(), *entry.recode)))
    doubtful = [cell for cell in cells if code_key(cell) in NO_NUMBER - known]
    codes = [cell for cell in cells if cell not in doubtful]
    keys = meant_codes(codes, entry).values() if doubtful else ()
    is_numeric = all(
        _is_number(key) or key in ("yes", "no", "true", "false") for key in (*keys, *entry.codes)
    )
    if not (is_numeric and (keys or entry.codes)):  # among words, "none" may be an answer
        codes += [cell for cell in doubtful if code_key(cell) not in NO_CODE or not entry.closed]
    if entry.level == "nominal" or (entry.level == "ordinal" and entry.codes):
        return {cell: [cell] for cell in codes}
    numbers = numbers_in(codes, entry, f'"{entry.name}"')
    return {
        cell: [cell if number is None or number == as_number(cell) else str(Number(number, number))]
        for cell, number in numbers.items()
    }


def numbers_in(cells: Sequence[str], entry: Variable, name: str) -> dict[str, float | None]:
    try:
        return read_numbers(cells, name, entry.decimal or decimal_mark([*cells, *entry.codes]))
    except NewscoderError as error:
        raise NewscoderError(
            f'{error.cause} Or name the decimal mark in the codebook: decimal = "." or decimal = ",".'
        ) from None


def _is_number(cell: str) -> bool:
    return any(read_number(cell, mark) is not None for mark in ".,")


def _ticks(cells: Sequence[str], entry: Variable, blank: set[str]) -> dict[str, list[str]]:
    """Give each cell's codes, or "" where it says that none applies."""
    known = set(map(code_key, (*entry.codes, *entry.code_labels.values(), *entry.recode)))
    lists = {cell: split_cell(cell, known) for cell in cells if code_key(cell) not in NO_CODE - known}
    # Beside another code, 0 is a code too.
    beside = {code_key(part) for parts in lists.values() if len(parts) > 1 for part in parts}
    none = (set(NONE) | blank) - known - beside.intersection("0")
    return {
        cell: [part for part in parts if code_key(part) not in none] or [""] for cell, parts in lists.items()
    }


def _tidy(cell: str) -> str:
    return re.sub(r"^([+-]?\d+)(?:[.,]0{0,2}(?:[eE]\+00)?|[eE]\+00)$", r"\1", " ".join(cell.split()))


def split_cell(cell: str, known: Collection[str] = ()) -> list[str]:
    """Give the codes that a cell lists. One whose key is `known` stays whole, whatever it holds."""
    if cell.startswith("["):
        with suppress(ValueError):
            return list(map(str, json.loads(cell)))
    # A German Excel takes 1,3 for the number 1.3.
    parts = [cell]
    for separator in (r"[;|\n]", r"[,#+]", r"(?<=\d)[./\s]+(?=\d)"):
        parts = [
            piece
            for part in parts
            for piece in ([part] if code_key(part) in known else re.split(separator, part))
        ]
    return [part.strip() for part in parts if part.strip()]


def looks_multiple(cells: Iterable[str]) -> bool:
    """Whether some cells list several codes, which recur in other cells alone or in other company."""
    distinct = [cell for cell in cells if len(cell) < 200][:1000]
    if not any(_LISTS.search(cell) for cell in distinct):
        return False
    sets = {frozenset(map(code_key, [cell] if _is_number(cell) else split_cell(cell))) for cell in distinct}
    uses = Counter(key for keys in sets for key in keys)
    recurring = [all(uses[key] > 1 for key in keys) for keys in sets if len(keys) > 1]
    alone = sum(len(keys) == 1 for keys in sets)
    return 3 * sum(recurring) >= max(2 * len(recurring), 1) and alone > 1 and len(uses) <= 50


def check_order(variable: Variable, entry: Variable) -> None:
    """A scale needs numbers, or codes that the codebook puts in order."""
    words = [code for code in variable.codes if as_number(code) is None]
    if entry.level == "ordinal" and words and not entry.codes:
        raise NewscoderError(
            f'"{variable.name}" is ordinal, and the order of {some(variable.codes)} is unknown. '
            'List them in the codebook from low to high: codes = ["low", "high"].'
        )
