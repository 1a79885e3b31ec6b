"""Read a pool's cells and marks as the annotations of some variables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from newscoder.core.codebook import for_analysis
from newscoder.core.codes import with_codes
from newscoder.core.document import Document
from newscoder.core.eligibility import condition_of
from newscoder.core.errors import NewscoderError, some
from newscoder.core.sheet import ColumnNotes, column_key, find_column
from newscoder.core.variable import BLANK_IS_NOT_CODED, NOT_CODED, Variable, code_key
from newscoder.sheets import ambiguity
from newscoder.sheets.ambiguity import Doubt
from newscoder.sheets.cells import SheetColumn, check_order, read_codes
from newscoder.sheets.marks import marks_for, read_marks, readings_for
from newscoder.sheets.pool import EVENT, Pool
from newscoder.sheets.values import ValueColumn
from newscoder.study.marks import says_something
from newscoder.study.pairing import CoderMark
from newscoder.study.records import NO_PASSAGE, UNREAD, Records, annotation_table, constant, stacked


def read_records(
    pool: Pool,
    variables: Sequence[Variable],
    documents: Mapping[str, Document] | None = None,
    doubts: list[Doubt] | None = None,
) -> Records:
    """Give the records of these variables, with a reading for each row of the pool.

    Args:
        pool: The opened sources.
        variables: As a codebook or a model has them. One that no source has is left without annotations.
        documents: By their ids' keys, the texts in which pasted words are looked up and offsets checked.
        doubts: Takes what can be read in two ways. Without it, that is refused.
    """
    importer = _Importer(pool, _as_asked(variables, pool), documents or {})
    records = importer.records()
    if doubts is not None:
        doubts += importer.doubts
    elif importer.doubts:
        raise NewscoderError(importer.doubts[0].cause, importer.doubts[0].hint)
    return records


def read_column(pool: Pool, entry: Variable) -> SheetColumn:
    """Read a category's cells and its values in tables of marks, to see which codes it has."""
    header = find_column(entry.name, pool.rows.columns)
    cells = [pool.cells(header)] if header else []
    if len(marks := marks_for(pool, entry.name)):
        cells.append(marks["value"])
    typed = pd.concat(cells) if cells else pd.Series([], dtype=object)
    return read_codes(typed, entry, pool.notes.get(header or "", ColumnNotes()), pool.options.missing)


def _as_asked(variables: Sequence[Variable], pool: Pool) -> list[Variable]:
    """Add the questions that coders answered, where a variable is one tick or a group of answers."""
    asked = {column_key(variable.name): variable for variable in variables if not variable.group_of}
    written = {column_key(variable.name): variable for variable in pool.codebook.variables}
    for variable in variables:
        name = variable.choice_of or variable.group_of
        if name and column_key(name) not in asked:
            asked[column_key(name)] = written.get(column_key(name)) or _question_of(variable, variables)
    for variable in list(asked.values()):  # a sheet may have a column for each tick
        if variable.multiple and not variable.is_marked:
            ticks = for_analysis([replace(variable, only_if="")])
            asked |= {key: tick for tick in ticks if (key := column_key(tick.name)) not in asked}
    return list(asked.values())


def _question_of(variable: Variable, variables: Sequence[Variable]) -> Variable:
    if variable.group_of:
        return Variable(variable.group_of, (), kind="text")
    ticks = [each.choice_codes for each in variables if each.choice_of == variable.choice_of]
    return Variable(
        variable.choice_of,
        tuple(codes[0] for codes in ticks),
        missing=variable.missing,
        uncodable=variable.uncodable,
        recode={other: codes[0] for codes in ticks for other in codes[1:]},
        multiple=True,
        blank="none" if variable.blank == "0" else variable.blank,
    )


class _Importer:
    def __init__(self, pool: Pool, variables: Sequence[Variable], documents: Mapping[str, Document]) -> None:
        self.pool, self.variables, self.documents = pool, variables, documents
        self.doubts: list[Doubt] = []
        spelling = {column_key(name): name for name in pool.rows.columns}
        self.headers = {v.name: spelling[key] for v in variables if (key := column_key(v.name)) in spelling}
        self.size = len(pool.rows)
        self.is_event = np.zeros(self.size, dtype=bool)
        """Marks the rows of sheets that have a row for each event."""
        for variable in variables:
            if variable.per == "event" and variable.name in self.headers:
                self.is_event |= self._cells(variable).notna().to_numpy()
        self.first_row, self.events = self._events()
        self.columns: dict[str, SheetColumn] = {}
        self.read = np.zeros(self.size, dtype=bool)

    def records(self) -> Records:
        pool, stored = self.pool, self.pool.records.in_terms_of(self.variables)
        if any(_blank_is_answer(variable) and variable.name in self.headers for variable in self.variables):
            self.read = self._rows_read()
        variables, tables = [], []
        for entry in self.variables:
            if entry.kind == "category":
                coded, table = self._category(entry)
                self.columns[entry.name] = coded
                variable = coded.variable
            else:
                variable, table = entry, self._values(entry)
            self._check_one_each(variable, table)
            earlier = stored.annotations.iloc[stored.rows_of(entry.name)]
            source = stored.variable(entry.name) or variable
            further = [code for code in source.codes if code not in variable.codes]
            uncodable = {**source.uncodable, **variable.uncodable}
            if len(table) or len(earlier) or not entry.choice_of:
                variables.append(replace(variable, codes=(*variable.codes, *further), uncodable=uncodable))
                tables += [earlier, table]
        for name, coded in self.columns.items():
            if name in self.headers and coded.variable.per == "item":
                self.doubts += ambiguity.only_ticks(
                    pool, self.headers[name], coded, self._is_asked(coded.variable)
                )
        self.doubts += ambiguity.repeated_rows(pool, list(self.headers.values()), self.is_event)
        readings = pool.records.readings
        if self.is_event.any():
            readings = readings.assign(
                state=readings["state"].where(self.first_row == np.arange(self.size), UNREAD)
            )
        return replace(
            pool.records, variables=tuple(variables), readings=readings, annotations=stacked(tables)
        )

    def _cells(self, variable: Variable) -> pd.Series:
        header = self.headers.get(variable.name)
        return self.pool.cells(header) if header else pd.Series([], dtype=object)

    def _events(self) -> tuple[np.ndarray, np.ndarray]:
        """All of an item's rows in a sheet of events are one reading. Give its row, and each row's event."""
        pool, rows = self.pool, np.flatnonzero(self.is_event)
        first, events = np.arange(self.size), np.full(self.size, "", dtype=object)
        if not len(rows):
            return first, events
        coders = [code_key(name) for name in pool.records.readings["coder"].iloc[rows]]
        groups = pd.Series(rows).groupby([pool.sheet_of_row[rows], pool.records.keys[rows], coders])
        first[rows] = groups.transform("min")
        header = find_column(EVENT, [name for name in pool.rows if name not in self.headers.values()])
        typed = pool.rows[header].iloc[rows].fillna("").map(code_key).to_numpy() if header else events[rows]
        is_numbered = pd.Series(typed != "").groupby(first[rows]).transform("all").to_numpy()
        events[rows] = np.where(is_numbered, typed, (groups.cumcount() + 1).astype(str).to_numpy(object))
        if len(twice := rows[pd.DataFrame({"item": first[rows], "event": events[rows]}).duplicated()]):
            raise NewscoderError(
                f'{pool.place(twice[0])}: "{pool.rows["id"].iloc[twice[0]]}" has a second row for the event '
                f"{events[twice[0]]}. Give each event its own number, and each coder their name in a column "
                '"coder".'
            )
        return first, events

    def _rows_read(self) -> np.ndarray:
        answered, must_answer = self.events == "0", np.zeros(self.size, dtype=bool)  # 0 says "no event"
        for variable in (*self.variables, *self.pool.codebook.variables):
            if header := find_column(variable.name, self.pool.rows.columns):
                cells = self.pool.cells(header)
                is_filled = (cells.fillna("").str.strip() != "").to_numpy()
                answered |= is_filled
                if not (_blank_is_answer(variable) or variable.only_if):
                    must_answer |= is_filled
        read, doubts = ambiguity.rows_read(self.pool, answered, must_answer, self.is_event)
        self.doubts += doubts
        return read

    def _category(self, entry: Variable) -> tuple[SheetColumn, pd.DataFrame]:
        """Read the cells and the marks together, so that a code has one spelling."""
        pool, header, cells = self.pool, self.headers.get(entry.name), self._cells(entry)
        if entry.blank not in ("", BLANK_IS_NOT_CODED) and header:
            cells = cells.mask(self._blanks(entry, cells), entry.blank)
        if entry.choice_of and header and (whole := self.headers.get(entry.choice_of)):
            cells = cells.mask(pool.cells(whole).fillna("").str.strip() != "")
        marks = list(read_marks(pool, entry, self.documents))
        typed = pd.Series([mark.value for _, _, mark, _ in marks], dtype=object)
        notes = pool.notes.get(header or "", ColumnNotes())
        both = read_codes(pd.concat([cells, typed]) if marks else cells, entry, notes, pool.options.missing)
        check_order(both.variable, entry)

        def place(row: int) -> str:
            return pool.place(row) if row < len(cells) else marks[row - len(cells)][3]

        self.doubts += ambiguity.unknown_codes(place, both, entry)
        self._check_near_misses(place, both, entry)
        in_cells = both.rows < len(cells)
        coded = replace(both, rows=both.rows[in_cells], positions=both.positions[in_cells])
        values = pd.Categorical.from_codes(coded.positions, pd.Index(both.values, dtype=object))
        table = self._table(entry, coded.rows, pd.DataFrame({"value": values}))
        if entry.per == "event":
            table = stacked([table, self._nothing_here(entry, cells)])
        if len(pool.marks):
            value_of = dict(zip(both.rows[~in_cells] - len(cells), both.positions[~in_cells], strict=True))
            found = [
                (reading, event, mark._replace(value=both.values[value_of.get(number, -1)]))
                for number, (reading, event, mark, _) in enumerate(marks)
            ]
            table = stacked(
                [table, self._marked(both.variable, self._with_codes(both.variable, found, table))]
            )
        return coded, table

    def _blanks(self, entry: Variable, cells: pd.Series) -> np.ndarray:
        """Mark the empty cells that stand for the variable's `blank`."""
        blanks = (cells.str.strip() == "").to_numpy(dtype=bool) & self.read
        if entry.per == "event":
            return np.asarray(blanks & self._has_event())
        filled = (
            pd.Series((cells.fillna("").str.strip() != "").to_numpy())
            .groupby(self.first_row)
            .transform("any")
        )
        for tick in self.variables:
            if tick.choice_of == entry.name and tick.name in self.headers:
                blanks &= self._cells(tick).isna().to_numpy()
        return np.asarray(blanks & ~filled.to_numpy() & self._is_asked(entry))

    def _has_event(self) -> np.ndarray:
        fields = [self._cells(v) for v in self.variables if v.per == "event" and v.name in self.headers]
        return np.asarray(np.any([cells.fillna("").str.strip() != "" for cells in fields], axis=0))

    def _is_asked(self, variable: Variable) -> np.ndarray:
        """Mark the rows in which the coder's own code does not rule the question out."""
        name = variable.only_if and find_column(condition_of(variable).parent, self.columns)
        if not name or name not in self.headers or self.columns[name].variable.multiple:
            return np.full(self.size, not variable.only_if or bool(variable.blank))
        parent = self.columns[name]
        meeting = condition_of(variable).positions(parent.variable)
        return np.isin(parent.by_row(self.size), [*meeting, *([NOT_CODED] if self.is_event.any() else [])])

    def _check_near_misses(self, place: ambiguity.Place, coded: SheetColumn, entry: Variable) -> None:
        """A model knows only the ticks that it learned. Another that is spelled almost like one is a typo."""
        if entry.multiple and entry.codes and not entry.closed:
            words = [code for code in coded.variable.codes[len(entry.codes) :] if code.isalpha()]
            if typos := [code for code in words if get_close_matches(code, entry.codes, cutoff=0.8)]:
                self.doubts.append(ambiguity.unknown_code(place, coded, typos, entry))

    def _with_codes(
        self, variable: Variable, marks: list[tuple[int, str, CoderMark]], answers: pd.DataFrame
    ) -> list[tuple[int, str, CoderMark]]:
        """A passage justifies its coder's code in a sheet. Without one, it is the answer itself."""
        if variable.per == "event" or not marks:
            return marks
        coders, keys = self.pool.records.readings["coder"].tolist(), self.pool.keys
        given: dict[str, list[tuple[int, str]]] = {}
        for reading, value in zip(answers["reading"].tolist(), answers["value"].tolist(), strict=True):
            given.setdefault(keys[reading], []).append((reading, value))
        positive = with_codes(variable, variable.codes).positive or ""
        found = []
        for reading, event, mark in marks:
            is_unsigned = coders[reading] == self.pool.sheet_of_row[reading]
            theirs = [
                (row, value)
                for row, value in given.get(keys[reading], ())
                if is_unsigned or code_key(coders[row]) == code_key(coders[reading])
            ]
            fitting = [(row, value) for row, value in theirs if mark.value in ("", value)]
            if fitting and mark.start != NO_PASSAGE:
                found += [(row, event, mark._replace(value=value)) for row, value in fitting[-1:]]
            elif not fitting:
                found.append(
                    (
                        reading,
                        event,
                        mark._replace(
                            value=mark.value or (positive if mark.text or mark.start != NO_PASSAGE else "")
                        ),
                    )
                )
        return found

    def _values(self, variable: Variable) -> pd.DataFrame:
        pool, cells, rows, marks = self.pool, self._cells(variable), [], []
        if variable.kind == "number" and variable.blank not in ("", BLANK_IS_NOT_CODED) and len(cells):
            cells = cells.mask(self._blanks(variable, cells), variable.blank)
        for sheet, typed in cells.dropna().groupby(pool.sheet_of_row[cells.dropna().index], sort=False):
            numbers = pool.rows.index.get_level_values(1)[typed.index]
            column = ValueColumn(variable, str(sheet), typed.set_axis(numbers), pool.options)
            for row, number, cell in zip(typed.index, numbers, typed, strict=True):
                if (found := column.marks_in(cell, number, self.documents.get(pool.keys[row]))) is not None:
                    rows += [row] * max(len(found), 1)
                    marks += found or [CoderMark()]
        table = self._table(
            variable, np.array(rows, dtype=int), pd.DataFrame(marks, columns=list(CoderMark._fields))
        )
        marked = [mark[:3] for mark in read_marks(pool, variable, self.documents)]
        return stacked([table, self._nothing_here(variable, cells), self._marked(variable, marked)])

    def _table(self, variable: Variable, rows: np.ndarray, marks: pd.DataFrame) -> pd.DataFrame:
        header = self.headers.get(variable.name)
        columns = {
            "reading": self.first_row[rows],
            "variable": constant(variable.name, len(rows)),
            "by_machine": (self.pool.by_machine(header) if header else self.pool.records.is_machine)[rows],
        }
        if variable.per == "event":
            columns["event"] = self.events[rows]
        table = annotation_table(pd.DataFrame({**marks.to_dict("series"), **columns}, copy=False))
        return table.drop_duplicates() if self.is_event.any() else table

    def _nothing_here(self, variable: Variable, cells: pd.Series) -> pd.DataFrame:
        """In a row that was read, an empty cell says that the text has no such thing."""
        is_empty = (cells.str.strip() == "").to_numpy(dtype=bool) & self.read[: len(cells)]
        if variable.per == "item" and is_empty.any():  # a blank corrects nothing
            coders = self.pool.records.readings["coder"].map(code_key)
            is_filled = cells.fillna("").str.strip() != ""
            is_empty &= ~is_filled.groupby([self.pool.item_of_row, coders]).transform("any").to_numpy()
        rows = np.flatnonzero(is_empty & (variable.blank != BLANK_IS_NOT_CODED))
        return self._table(replace(variable, per="item"), rows, pd.DataFrame(index=range(len(rows))))

    def _marked(self, variable: Variable, marks: list[tuple[int, str, CoderMark]]) -> pd.DataFrame:
        """An id in a table of marks was read for all of the table's variables."""
        if (nothing := self._unmarked(variable, {mark.value for _, _, mark in marks})) is not None:
            others = np.setdiff1d(readings_for(self.pool, variable.name), [mark[0] for mark in marks])
            marks = [*marks, *((reading, "", CoderMark(nothing)) for reading in others.tolist())]
        table = pd.DataFrame(
            [(reading, event, *mark) for reading, event, mark in marks],
            columns=["reading", "event", *CoderMark._fields],
        )
        is_machine = self.pool.records.is_machine[table["reading"].to_numpy(int)]
        return annotation_table(table.assign(variable=variable.name, by_machine=is_machine))

    def _unmarked(self, variable: Variable, values: set[str]) -> str | None:
        """Give what an item without a mark has: nothing, the code for "no", or with None no answer at all."""
        if variable.is_marked:
            return ""
        if variable.name in self.headers or not values or variable.blank == BLANK_IS_NOT_CODED:
            return None
        if variable.multiple or variable.blank:
            return "" if variable.multiple else variable.blank
        positive = with_codes(variable, variable.codes).positive
        return (
            next(code for code in variable.codes if code != positive) if values - {""} == {positive} else None
        )

    def _check_one_each(self, variable: Variable, table: pd.DataFrame) -> None:
        if variable.has_several or not (len(self.pool.marks) or self.is_event.any()):
            return
        values = table[says_something(table) & (table["value"] != "")].drop_duplicates(
            ["reading", "event", "value"]
        )
        if len(twice := values[values.duplicated(["reading", "event"], keep=False)]):
            reading, event = twice["reading"].iloc[0], twice["event"].iloc[0]
            differing = twice["value"][(twice["reading"] == reading) & (twice["event"] == event)]
            key = "multiple = true" if event else 'per = "event" or multiple = true'
            raise NewscoderError(
                f'{self.pool.place(reading)}: "{self.pool.rows["id"].iloc[reading]}" has several values for '
                f'"{variable.name}": {some(differing)}. Keep one, or write {key} for it in the codebook.'
            )


def _blank_is_answer(variable: Variable) -> bool:
    return variable.blank != BLANK_IS_NOT_CODED and (bool(variable.blank) or variable.is_marked)
