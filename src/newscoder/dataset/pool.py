"""Several sheets as one table of codings."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import Self

import numpy as np
import pandas as pd

from newscoder.core.codes import as_number
from newscoder.core.coding import FINAL, names_a_machine
from newscoder.core.document import id_key
from newscoder.core.errors import NewscoderError, count, some, suggest
from newscoder.core.run import warn
from newscoder.core.sheet import ColumnNotes, Sheet, column_key, find_column
from newscoder.core.variable import code_key
from newscoder.dataset.machine_codes import BY_MODEL, METADATA, by_column
from newscoder.files.tables.choices import with_choices_spread


@dataclass(frozen=True)
class Pool:
    name: str
    rows: pd.DataFrame
    """Indexed by sheet and row number. A column that a row's own sheet lacks is NaN, not blank."""
    notes: Mapping[str, ColumnNotes]

    @cached_property
    def keys(self) -> list[str]:
        return [id_key(identifier) for identifier in self.rows["id"].tolist()]

    @cached_property
    def coders(self) -> list[str]:
        """Name each row's coder. A sheet without coders counts as one, and `final.xlsx` as `final`."""
        sheets = self.rows.index.get_level_values(0)
        names = {
            name: FINAL if code_key(PurePath(name.removesuffix(".gz")).stem) == FINAL else name
            for name in sheets.unique()
        }
        cells = self.rows["coder"].fillna("") if "coder" in self.rows else [""] * len(sheets)
        return [cell.strip() or names[sheet] for cell, sheet in zip(cells, sheets.tolist(), strict=True)]

    @cached_property
    def is_final(self) -> np.ndarray:
        return self._rows_by(lambda coder: code_key(coder) == FINAL)

    @cached_property
    def _machine_rows(self) -> np.ndarray:
        return self._rows_by(names_a_machine)

    def _rows_by(self, is_wanted: Callable[[str], bool]) -> np.ndarray:
        return pd.Index(self.coders, dtype=object).isin(list(filter(is_wanted, set(self.coders))))

    def by_machine(self, column: str) -> np.ndarray:
        """Mark the rows whose code in this column is a machine's."""
        if not (found := by_column(self.rows, column)):
            return self._machine_rows
        return np.asarray(self._machine_rows | (self.rows[found].fillna("").map(code_key) == BY_MODEL))

    @property
    def is_sample(self) -> bool:
        """Whether every sheet was written by `sample`."""
        return "sample_purpose" in self.rows and bool(self.rows["sample_purpose"].notna().all())

    def weights(self) -> np.ndarray:
        """Give each row's `sample_weight`, or NaN."""
        weights = np.full(len(self.rows), np.nan)
        for row, cell in enumerate(
            self.rows["sample_weight"].fillna("") if "sample_weight" in self.rows else ()
        ):
            if code_key(cell) not in ("", "na"):
                weights[row] = as_number(cell) or 0
                if weights[row] <= 0:
                    raise NewscoderError(
                        f'{self.place(row)}: the sample_weight "{cell}" is no number above 0. '
                        "Restore it from the sample."
                    )
        return weights

    def inherited(self, table: pd.DataFrame) -> pd.DataFrame:
        """Give decisions what their own sheet lacks, from the other rows of their item."""
        lacking = table.isna().to_numpy(bool) & self.is_final[:, None]
        return table.mask(lacking, table.groupby(self.keys).transform("first")) if lacking.any() else table

    def keep(self, wanted: Iterable[bool]) -> Self:
        return replace(self, rows=self.rows.loc[list(wanted)])

    def place(self, position: int) -> str:
        return "{}, row {}".format(*self.rows.index[position])


def pool_sheets(sheets: Sequence[Sheet]) -> Pool:
    """Stack the sheets. Each header keeps the spelling of the first sheet that has it."""
    spelling: dict[str, str] = {}
    frames, notes = [], dict[str, ColumnNotes]()
    for sheet in sheets:
        if "id" not in sheet.frame:
            raise NewscoderError(
                f'{sheet.name} has no column "id".',
                f"Name the column of ids with --id-column. {suggest('id', sheet.frame.columns)}",
            )
        names = {name: spelling.setdefault(column_key(name), name) for name in sheet.frame.columns}
        frames.append(sheet.frame.rename(columns=names))
        notes = _merged(notes, {names[name]: note for name, note in sheet.notes.items() if name in names})
    of_people = {
        spelling[column_key(name)] for s in sheets for name in s.frame if s.notes.get(name) != METADATA
    }
    notes = {name: note for name, note in notes.items() if note != METADATA or name not in of_people}
    rows = pd.concat(frames, keys=[sheet.name for sheet in sheets])
    whole = Sheet(sheets[0].name + (" (with the other sheets)" if len(sheets) > 1 else ""), rows, notes)
    whole = with_choices_spread(whole)  # a coder who never ticked a code has still said no to it
    pool = Pool(whole.name, whole.frame, whole.notes)
    nameless = [position for position, key in enumerate(pool.keys) if not key]
    if len(nameless) == len(rows):
        raise NewscoderError(
            f"{pool.name} has no row with an id.", "Name the column of ids with --id-column."
        )
    if nameless:
        places = some(map(pool.place, nameless), 3)
        warn(f"Left out {count(len(nameless), 'row')} without an id: {places}.")
    pool = pool.keep([bool(key) for key in pool.keys])
    of_items = [name for name in pool.rows if name.startswith("sample_") or name in ("title", "date", "url")]
    return replace(pool, rows=pool.rows.assign(**pool.inherited(pool.rows[of_items])))


def _merged(old: Mapping[str, ColumnNotes], new: Mapping[str, ColumnNotes]) -> dict[str, ColumnNotes]:
    both = {
        name: replace(
            old[name],
            code_labels={**new[name].code_labels, **old[name].code_labels},
            missing=tuple(dict.fromkeys(old[name].missing + new[name].missing)),
            multiple_choice=old[name].multiple_choice or new[name].multiple_choice,
            is_copied=old[name].is_copied or new[name].is_copied,
        )
        for name in new
        if name in old
    }
    return {**old, **new, **both}


def with_coders(pool: Pool, coder_column: str) -> Pool:
    """Copy the column that names the coders to `coder`. A sheet that lacks it keeps its own `coder`."""
    rows = pool.rows
    if not (column := find_column(coder_column, rows.columns)):
        advice = suggest(coder_column, rows.columns)
        raise NewscoderError(f'{pool.name} has no column "{coder_column}". {advice}')
    notes = {**pool.notes, column: ColumnNotes(no_variable="it names the coder")}
    return Pool(pool.name, rows.assign(coder=or_else(rows, column, "coder")), notes)


def or_else(rows: pd.DataFrame, column: str, usual: str) -> list[str]:
    """Give a column, and for the rows of sheets that lack it the one with the usual name."""
    fallback = rows[usual].fillna("") if usual in rows else [""] * len(rows)
    return [cell if isinstance(cell, str) else own for cell, own in zip(rows[column], fallback, strict=True)]
