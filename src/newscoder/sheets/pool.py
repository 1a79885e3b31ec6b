"""Several sources of codes as one table, before any column is read as a variable."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import Literal, Self

import numpy as np
import pandas as pd

from newscoder.core.codebook import Codebook
from newscoder.core.codes import as_number
from newscoder.core.coding import FINAL
from newscoder.core.draw import DRAW, PURPOSE, PURPOSES, WEIGHT, Draw, DrawnRow
from newscoder.core.errors import NewscoderError, count, some, suggest
from newscoder.core.options import StudyOptions
from newscoder.core.run import warn
from newscoder.core.sheet import ColumnNotes, Sheet, column_key, find_column
from newscoder.core.variable import code_key
from newscoder.files.tables.choices import with_choices_spread
from newscoder.sheets.machine_codes import BY_MODEL, COMMENTS, METADATA, by_column
from newscoder.study.records import Records, Round

EVENT = "event"
"""The column that numbers an item's events."""

GivenAs = Literal["codes", "known"]


@dataclass(frozen=True)
class PooledSource:
    """One source, with a row of `sheet` for each of its readings."""

    sheet: Sheet
    records: Records
    has_cells: bool = True
    """Its answers are the sheet's cells. Else they are in `records` already, or in `marks`."""
    marks: pd.DataFrame | None = None


@dataclass(frozen=True)
class Pool:
    name: str
    rows: pd.DataFrame
    """Indexed by sheet and row number. A column that a row's sheet lacks is NaN, not blank."""
    notes: Mapping[str, ColumnNotes]
    records: Records
    """A reading for each row. It has the annotations of a study's folder, and none from cells yet."""
    has_cells: np.ndarray
    marks: pd.DataFrame
    """The rows of tables of marks as they were typed, each with its `reading`."""
    options: StudyOptions = field(default_factory=StudyOptions)
    codebook: Codebook = field(default_factory=Codebook)

    @classmethod
    def of(cls, parts: Sequence[PooledSource], options: StudyOptions, codebook: Codebook) -> Self:
        """Stack the sources. Each header keeps the spelling of the first that has it."""
        whole = _stacked([part.sheet for part in parts])
        sizes = [len(part.sheet.frame) for part in parts]
        marks = [
            part.marks.assign(reading=part.marks["reading"] + start)
            for part, start in zip(parts, np.cumsum([0, *sizes]), strict=False)
            if part.marks is not None
        ]
        pool = cls(
            whole.name,
            whole.frame,
            whole.notes,
            Records.joined([part.records for part in parts]),
            np.repeat(np.array([part.has_cells for part in parts], dtype=bool), sizes),
            pd.concat(marks) if marks else pd.DataFrame({"reading": np.array([], int), "variable": []}),
            options,
            codebook,
        )
        pool = pool._with_ids_only()
        of_items = [n for n in pool.rows if n.startswith("sample_") or n in ("title", "date", "url")]
        return replace(pool, rows=pool.rows.assign(**pool.inherited(pool.rows[of_items])))

    def _with_ids_only(self) -> Self:
        nameless = np.flatnonzero(self.records.keys == "").tolist()
        if nameless and len(nameless) == len(self.rows):
            raise NewscoderError(
                f"{self.name} has no row with an id.", "Name the column of ids with --id-column."
            )
        if nameless:
            warn(
                f"Left out {count(len(nameless), 'row')} without an id: {some(map(self.place, nameless), 3)}."
            )
        return self.keep(self.records.keys != "")

    def with_sheet(self, sheet: Sheet, given_as: GivenAs) -> Self:
        """Add a sheet that was made in memory."""
        added = sheet_part(sheet, given_as)
        frame = sheet.frame.rename(columns=lambda name: find_column(name, self.rows.columns) or name)
        return replace(
            self,
            rows=pd.concat([self.rows, pd.concat([frame], keys=[sheet.name])]),
            records=Records.joined([self.records, added.records]),
            has_cells=np.r_[self.has_cells, np.ones(len(frame), dtype=bool)],
        )

    @cached_property
    def keys(self) -> list[str]:
        return list(self.records.keys)

    @cached_property
    def item_of_row(self) -> np.ndarray:
        return pd.factorize(self.records.keys)[0]

    @cached_property
    def sheet_of_row(self) -> np.ndarray:
        return self.rows.index.get_level_values(0).to_numpy()

    @cached_property
    def rows_by_coder(self) -> dict[tuple[str, str], np.ndarray]:
        """By sheet and coder, the positions of their rows."""
        found: dict[tuple[str, str], list[int]] = {}
        for row, pair in enumerate(zip(self.sheet_of_row, self.records.readings["coder"], strict=True)):
            found.setdefault(pair, []).append(row)
        return {pair: np.array(rows) for pair, rows in found.items()}

    @property
    def marked_names(self) -> list[str]:
        """Name the variables of the tables of marks."""
        return [name for name in self.marks["variable"].unique() if name]

    @property
    def names(self) -> list[str]:
        """Name all that could be a variable: the columns, and what the marks and a study's folder have."""
        stored = [
            variable.name for variable in self.records.variables if len(self.records.rows_of(variable.name))
        ]
        return list(dict.fromkeys([*self.rows.columns, *self.marked_names, *stored]))

    def cells(self, column: str) -> pd.Series:
        """Give a column by the rows' positions, with NaN wherever it holds no answer of its row's coder."""
        cells = self.rows[column]
        others = ~self.has_cells
        if self.notes.get(column, ColumnNotes()).is_copied:
            others |= cells.index.duplicated()
        return (cells.mask(others) if others.any() else cells).reset_index(drop=True)

    def by_machine(self, column: str) -> np.ndarray:
        """Mark the rows whose code in this column is a machine's."""
        if not (found := by_column(self.rows, column)):
            return self.records.is_machine
        says = self.rows[found]
        by_model = [cell for cell in says.dropna().unique() if code_key(cell) == BY_MODEL]
        return np.asarray(self.records.is_machine | says.isin(by_model).to_numpy())

    @property
    def is_sample(self) -> bool:
        """Whether every sheet was written by `sample`."""
        return PURPOSE in self.rows and bool(self.rows[PURPOSE].notna().all())

    def inherited(self, table: pd.DataFrame) -> pd.DataFrame:
        """Give decisions and marks what their table lacks, from the other rows of their item."""
        inherits = self.records.is_final.copy()
        inherits[self.marks["reading"]] = True
        lacking = table.isna().to_numpy(bool) & inherits[:, None]
        return table.mask(lacking, table.groupby(self.keys).transform("first")) if lacking.any() else table

    def keep(self, wanted: Iterable[bool]) -> Self:
        kept = np.fromiter(wanted, dtype=bool)
        if kept.all():
            return self
        marks = self.marks[kept[self.marks["reading"]]]
        return replace(
            self,
            rows=self.rows.loc[kept],
            records=self.records.keep(kept),
            has_cells=self.has_cells[kept],
            marks=marks.assign(reading=(np.cumsum(kept) - 1)[marks["reading"]]),
        )

    def place(self, position: int) -> str:
        return "{}, row {}".format(*self.rows.index[position])


def _stacked(sheets: Sequence[Sheet]) -> Sheet:
    if not sheets:
        return Sheet("The sheets", pd.DataFrame({"id": []}, [[], []], dtype=object))
    spelling: dict[str, str] = {}
    frames, notes = [], dict[str, ColumnNotes]()
    for sheet in sheets:
        names = {name: spelling.setdefault(column_key(name), name) for name in sheet.frame.columns}
        frames.append(sheet.frame.rename(columns=names))
        notes = _merged(notes, {names[name]: note for name, note in sheet.notes.items() if name in names})
    of_people = {
        spelling[column_key(name)] for s in sheets for name in s.frame if s.notes.get(name) != METADATA
    }
    notes = {name: note for name, note in notes.items() if note != METADATA or name not in of_people}
    rows = pd.concat(frames, keys=[sheet.name for sheet in sheets])
    name = sheets[0].name + (" (with the other sheets)" if len(sheets) > 1 else "")
    return with_choices_spread(Sheet(name, rows, notes))  # who never ticked a code has still said no to it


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


def sheet_part(sheet: Sheet, given_as: GivenAs) -> PooledSource:
    """Read who coded each row, and how it was drawn. The rows of one draw are a round."""
    frame = sheet.frame
    if "id" not in frame:
        raise NewscoderError(
            f'{sheet.name} has no column "id".',
            f"Name the column of ids with --id-column. {suggest('id', frame.columns)}",
        )
    readings = pd.DataFrame({"id": frame["id"].to_numpy(), "coder": coders_of(sheet)}, dtype=object)
    if comments := next(filter(None, (find_column(name, frame.columns) for name in COMMENTS)), None):
        readings["comment"] = frame[comments].fillna("").str.strip().to_numpy()
    draws: dict[tuple[str, Draw | None], int] = {}
    if WEIGHT in frame:
        readings["weight"] = [_weight(sheet, row, cell) for row, cell in frame[WEIGHT].fillna("").items()]
    if PURPOSE in frame or DRAW in frame:
        cells = frame.reindex(columns=[PURPOSE, DRAW], fill_value="")
        rows = [_drawn(sheet, row, cell) for row, cell in cells[DRAW].items()]
        readings["number"] = [row.number if row else 0 for row in rows]
        readings["passed_over"] = pd.Series([row.skipped if row else () for row in rows], dtype=object)
        readings["round"] = [
            draws.setdefault((_purpose(stated, row), row.draw if row else None), len(draws))
            for stated, row in zip(cells[PURPOSE], rows, strict=True)
        ]
    rounds = [Round(sheet.name, *each, given_as, sheet.name) for each in draws or [("sheet", None)]]
    return PooledSource(sheet, Records.of((), rounds, readings, pd.DataFrame()))


def coders_of(sheet: Sheet) -> list[str]:
    """Name each row's coder. A sheet without coders counts as one, and `final.xlsx` as `final`."""
    is_final = code_key(PurePath(sheet.name.removesuffix(".gz")).stem) == FINAL
    cells = sheet.frame["coder"].fillna("").tolist() if "coder" in sheet.frame else [""] * len(sheet.frame)
    return [cell.strip() or (FINAL if is_final else sheet.name) for cell in cells]


def _weight(sheet: Sheet, row: object, cell: str) -> float:
    if code_key(cell) in ("", "na"):
        return np.nan
    if (weight := as_number(cell) or 0) <= 0:
        raise NewscoderError(
            f'{sheet.name}, row {row}: the {WEIGHT} "{cell}" is no number above 0. Restore it from the '
            "sample."
        )
    return weight


def _drawn(sheet: Sheet, row: object, cell: str) -> DrawnRow | None:
    try:
        return None if cell.strip().casefold() in ("", "na") else DrawnRow.parse(cell)
    except ValueError:
        raise NewscoderError(
            f"{sheet.name}, row {row}: the cell in {DRAW} was changed. Restore it from the sheet as it was "
            "drawn."
        ) from None


def _purpose(stated: str, row: DrawnRow | None) -> str:
    if code_key(stated) in PURPOSES:
        return code_key(stated)
    return row.draw.purpose if row else "sheet"
