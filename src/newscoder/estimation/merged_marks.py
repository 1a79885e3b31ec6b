"""Merged marks against people's: a reviewed item agrees, and the random sample stands for the others."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from newscoder.archive.marks import place_ids, recorded_marks
from newscoder.archive.population import Population
from newscoder.core.options import ReadOptions
from newscoder.core.scores import Agreement
from newscoder.core.sheet import column_key
from newscoder.core.variable import MIN_EXAMPLES, Variable
from newscoder.files.tables import read_table
from newscoder.stats.prevalence import MIN_CHECKED
from newscoder.study.mark_agreement import marks_alpha
from newscoder.study.pairing import CoderMark, Event, pair_events
from newscoder.study.records import NO_PASSAGE
from newscoder.values.places import coordinates, place

_COLUMNS = ["id", "event", "variable", "start", "end", "text", "value"]


class MergedMarks:
    def __init__(self, population: Population) -> None:
        self._population, self._archive = population, population.archive

    @cached_property
    def _final(self) -> pd.DataFrame:
        """The rows that the merged table of marks has for the items which people read."""
        path = recorded_marks(self._archive, merged=True)
        if not path or path == recorded_marks(self._archive):
            return pd.DataFrame(columns=[*_COLUMNS, "by"], dtype=object)
        batches = (batch.reindex(columns=[*_COLUMNS, "by"]) for batch in read_table(path, ReadOptions()))
        table = pd.concat(batches).fillna("")
        return table[table["id"].isin(table["id"][table["by"] == "human"])]

    def reviewed(self, variable: Variable) -> np.ndarray:
        """Mark the items whose final marks are people's."""
        final = self._final
        of_variable = _rows_of(final, variable)
        if not (of_variable["by"] == "human").any():
            return np.zeros_like(self._population.kept)
        left = self._archive.mask(of_variable["id"][of_variable["by"] != "human"])
        return np.asarray(self._archive.mask(final["id"]) & ~left & self._population.kept)

    def agreement(self, variable: Variable) -> tuple[int, Agreement | None]:
        """Give the size of the sample, and alpha. That is None where no sample stands for the rest."""
        population, reviewed = self._population, self.reviewed(variable)
        measure = population.measure(population.marks.having_any(variable))
        rest = population.kept & ~reviewed
        # A sample that was merged too still shows the model's mistakes.
        sampled = measure.sampled & rest if (measure.sampled & rest).any() else measure.sampled
        if rest.any() and (sampled.sum() < MIN_CHECKED or not population.trusts_model):
            return int(sampled.sum()), None
        together = [variable]
        if variable.per == "event":
            together = [each for each in population.marks.by_people[1].variables if each.per == "event"]
        final = self._events(self._final, together, reviewed)
        true, found = (
            self._events(table, together, sampled)
            for table in (population.marks.by_people[1].marks, population.marks.by_model)
        )
        rows = np.flatnonzero(reviewed).tolist()
        items = [(row, 1.0, final.get(row, []), final.get(row, [])) for row in rows]
        if rest.any():
            weights = measure.weights * rest.sum() / measure.weights[sampled].sum()
            inside = np.flatnonzero(sampled & (measure.human >= 0)).tolist()
            items += [(row, weights[row], true.get(row, []), found.get(row, [])) for row in inside]
        if sum(bool(by_people) for _, _, by_people, _ in items) < MIN_EXAMPLES:
            return int(sampled.sum()), Agreement(len(items))
        by_words = any(_lacks_offsets(variable, events) for events in (final, true, found))
        units = [
            (_without_offsets(sides) if by_words else sides, self._lengths[row], weight)
            for row, weight, *events in items
            for sides in _sides(variable, together, *events)
        ]
        answers, lengths, unit_weights = zip(*units, strict=True)
        return int(sampled.sum()), marks_alpha(variable, answers, lengths, np.array(unit_weights))

    @cached_property
    def _lengths(self) -> np.ndarray:
        """Those of the texts that the sheets show. Any other counts as of the usual length."""
        rows, size = self._population.sheets.pool.rows, len(self._archive.frame)
        if "text" not in rows or not (shown := rows["text"].fillna("").str.len().to_numpy()).any():
            return np.zeros(size, dtype=int)
        lengths = np.full(size, int(np.median(shown[shown > 0])))
        lengths[self._archive.find(rows["id"])[shown > 0]] = shown[shown > 0]
        return lengths

    def _events(
        self, table: pd.DataFrame | None, variables: Sequence[Variable], wanted: np.ndarray
    ) -> dict[int, list[Event]]:
        """Give the marks by the archive's row. Those of a whole item are one event."""
        if table is None:
            return {}
        found: dict[int, dict[str, dict[str, list[CoderMark]]]] = {}
        for variable in variables:
            marks = _rows_of(table, variable)
            rows = self._archive.find(marks["id"])
            is_wanted = (rows >= 0) & wanted[rows]
            marks = marks[is_wanted]
            for row, event, mark in zip(
                rows[is_wanted], marks["event"], _marks(variable, marks), strict=True
            ):
                found.setdefault(row, {}).setdefault(event, {}).setdefault(variable.name, []).append(mark)
        return {row: list(events.values()) for row, events in found.items()}


def _rows_of(table: pd.DataFrame, variable: Variable) -> pd.DataFrame:
    names = [name for name in table["variable"].unique() if column_key(name) == column_key(variable.name)]
    return table[table["variable"].isin(names)]


def _marks(variable: Variable, rows: pd.DataFrame) -> Iterator[CoderMark]:
    starts, ends = (
        pd.to_numeric(rows[name], errors="coerce").fillna(NO_PASSAGE) for name in ("start", "end")
    )
    is_peoples_place = variable.kind == "place" and "latitude" in rows
    values = place_ids(rows) if is_peoples_place else rows["value"]
    for value, start, end, text in zip(values, starts, ends, rows["text"], strict=True):
        mark = CoderMark(value, int(start), int(end), text)
        yield mark.at(*coordinates(place(value))) if variable.kind == "place" else mark


def _sides(
    variable: Variable, together: Sequence[Variable], true: Sequence[Event], found: Sequence[Event]
) -> list[list[Sequence[CoderMark]]]:
    """Line up an item's events. One that only one side has stands against an empty one."""
    pairs = dict(pair_events(together, true, found)) if true and found else {}
    events = [(event, found[pairs[n]] if n in pairs else {}) for n, event in enumerate(true)]
    events += [({}, event) for n, event in enumerate(found) if n not in pairs.values()]
    return [[event.get(variable.name, ()) for event in pair] for pair in events or [({}, {})]]


def _lacks_offsets(variable: Variable, events: Mapping[int, Sequence[Event]]) -> bool:
    starts = [m.start for found in events.values() for event in found for m in event.get(variable.name, ())]
    return 2 * starts.count(NO_PASSAGE) > len(starts)


def _without_offsets(sides: Sequence[Sequence[CoderMark]]) -> list[list[CoderMark]]:
    return [[mark._replace(start=NO_PASSAGE, end=NO_PASSAGE) for mark in marks] for marks in sides]
