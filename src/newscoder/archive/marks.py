"""Passages, numbers, places and events, as questions of yes or no on each item: does it name this one?"""

from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from newscoder.archive.answers import Answers
from newscoder.archive.archive import Archive
from newscoder.archive.variables import AREAS
from newscoder.core.codes import as_number
from newscoder.core.errors import NewscoderError, some
from newscoder.core.options import ReadOptions
from newscoder.core.prediction import Prediction
from newscoder.core.run import warn
from newscoder.core.sheet import column_key
from newscoder.core.variable import NOT_CODED, Variable, code_key
from newscoder.dataset.conditions import Condition
from newscoder.files.record import read_sidecar
from newscoder.files.sources import Source
from newscoder.files.tables import read_table
from newscoder.study.marks import SettledMarks
from newscoder.values.numbers import Number, parse_number

MOST_VALUES = 20
"""Of places and passages, the commonest so many get figures."""
_FEWEST_ITEMS = 2
_COLUMNS = ["id", "event", "variable", "start", "end", "value", "text", "confidence"]


@dataclass(frozen=True)
class _Said:
    """One variable's marks, by the model or by people."""

    marks: pd.DataFrame
    """With the archive's `row`, a `label`, its `key`, a `number` and the `confidence`."""
    read: np.ndarray
    """Marks the items of the archive for which these are all."""
    tied: np.ndarray


Test = Callable[[pd.DataFrame], np.ndarray]


class Marks:
    """Reads the tables when a marked variable is first asked for."""

    def __init__(
        self, archive: Archive, source: Source | None, settle: Callable[[], list[SettledMarks]]
    ) -> None:
        """`source` is the model's table, and `settle` gives the known marks and the sampled ones."""
        self._archive, self._source, self._settle = archive, source, settle
        self._said: dict[str, tuple[_Said, _Said, _Said]] = {}
        self._questions: dict[str, tuple[Variable, Test]] = {}

    @cached_property
    def by_model(self) -> pd.DataFrame | None:
        return _read_model_marks(self._archive, self._source)

    @cached_property
    def by_people(self) -> list[SettledMarks]:
        """The known marks, and the sampled ones."""
        return self._settle()

    def source(self, question: Variable) -> Variable | None:
        """Give the marked variable that a question of yes or no was made from, if it was."""
        return self._questions[question.name][0] if question.name in self._questions else None

    def has_model(self, variable: Variable) -> bool:
        return bool(self._of(variable)[0].read.any())

    def has_people(self, variable: Variable) -> bool:
        return any(said.read.any() for said in self._of(variable)[1:])

    def having_any(self, variable: Variable) -> Variable:
        return self._question(variable, variable.name, _is_any)

    def mentions(self, variable: Variable) -> dict[str, Variable]:
        """Ask for each code of an event's category, or else for the commonest values."""
        if variable.codes:
            labels = {code_key(code): code for code in variable.codes if variable.positive in (None, code)}
        else:
            counts = [said.marks.groupby("key")["row"].nunique() for said in self._of(variable)]
            shares = [
                n[n >= _FEWEST_ITEMS] / s.read.sum() for n, s in zip(counts, self._of(variable), strict=True)
            ]
            keys = pd.concat(shares).groupby(level=0).max().nlargest(MOST_VALUES).index
            marks = pd.concat([said.marks for said in self._of(variable)])
            spellings = marks[marks["key"].isin(keys)].groupby("key")["label"]
            labels = spellings.agg(lambda cells: cells.mode().iloc[0]).reindex(keys).to_dict()
        return {
            label: self._question(variable, f"{variable.name}={label}", partial(_has_key, key))
            for key, label in labels.items()
        }

    def meeting(self, variable: Variable, condition: Condition) -> Variable:
        """Ask whether any of an item's marks meets a condition."""
        test = partial(_meets, variable, condition)
        if not any(test(said.marks).any() for said in self._of(variable)):
            values = some(self.mentions(variable), 8)
            raise NewscoderError(f'No mark meets "{condition}". The commonest values are: {values}.')
        return self._question(variable, str(condition), test)

    def numbers(self, variable: Variable) -> tuple[np.ndarray, np.ndarray]:
        """Give 4 x items for the model and for people: the numbers' count, sum, least and largest."""
        found = np.zeros((3, 4, len(self._archive.frame)))
        for table, said in zip(found, self._of(variable), strict=True):
            summary = said.marks.groupby("row")["number"].agg(["count", "sum", "min", "max"])
            table[:, summary.index] = summary.to_numpy().T
        return found[0], np.where(self._of(variable)[1].read, found[1], found[2])

    def predictions(self, question: Variable) -> Prediction:
        variable, test = self._questions[question.name]
        said, chances = self._of(variable)[0], np.zeros(len(self._archive.frame), dtype=np.float32)
        marks = said.marks[test(said.marks)]
        np.maximum.at(chances, marks["row"], marks["confidence"])
        return Prediction(np.column_stack([1 - chances, chances]), self._codes(said, test))

    def doubts(self, variable: Variable) -> np.ndarray:
        """Give the number of wrong marks that the model expects in each item."""
        marks = self._of(variable)[0].marks
        return np.bincount(marks["row"], 1 - marks["confidence"], len(self._archive.frame))

    def answers(self, question: Variable) -> Answers:
        variable, test = self._questions[question.name]
        _, known, sampled = self._of(variable)
        codes = self._codes(known, test), self._codes(sampled, test)
        return Answers(question, *codes, sampled.tied, self.has_people(variable))

    def _codes(self, said: _Said, test: Test) -> np.ndarray:
        codes = np.where(said.read, 0, NOT_CODED).astype(np.int16)
        codes[said.marks["row"][test(said.marks)]] = 1
        return codes

    def _question(self, variable: Variable, name: str, test: Test) -> Variable:
        name = f"any {name}"
        self._questions[name] = variable, test
        only_if = variable.only_if if variable.per == "item" else ""
        return Variable(name, ("0", "1"), positive="1", only_if=only_if, choice_of=variable.name)

    def _of(self, variable: Variable) -> tuple[_Said, _Said, _Said]:
        if variable.name not in self._said:
            known, sampled = (self._people(variable, settled) for settled in self.by_people)
            self._said[variable.name] = self._model(variable), known, sampled
        return self._said[variable.name]

    def _people(self, variable: Variable, settled: SettledMarks) -> _Said:
        name = variable.group_of or variable.name
        read, tied = (
            self._archive.mask(table.index[table[name]] if name in table else ())
            for table in (settled.read, settled.tied)
        )
        marks = settled.marks[settled.marks["variable"] == name].assign(confidence=1.0)
        if variable.kind == "place":
            marks["value"] = place_ids(marks)
        marks = _described(marks, variable, self._archive)
        return _Said(marks[read[marks["row"]]], read, tied)

    def _model(self, variable: Variable) -> _Said:
        """Without a table of marks, a column of the archive may hold one value for each item."""
        archive, name, table = self._archive, variable.group_of or variable.name, self.by_model
        marks = pd.DataFrame(columns=_COLUMNS, dtype=object)
        if table is not None:
            marks = table[table["variable"] == column_key(name)]
        if marks.empty and (cells := archive.machine_cells(name)) is not None:
            marks = pd.DataFrame({"id": archive.frame["id"], "value": cells, "text": "", "confidence": 1.0})
        read = np.full(len(archive.frame), not marks.empty)
        return _Said(_described(marks, variable, archive), read, np.zeros_like(read))


def place_ids(marks: pd.DataFrame) -> list[str]:
    """Give the GeoNames id for each of people's places. One that no list has keeps its words."""
    words = marks["value"].where(marks["value"] != "", marks["text"])
    return list(map(_place_id, words, marks["latitude"].fillna(90), marks["longitude"].fillna(0)))


@lru_cache(10_000)
def _place_id(words: str, latitude: float, longitude: float) -> str:
    """The coordinates tell which namesake the text meant."""
    if not words or words.isdecimal():
        return words
    from newscoder.values.places import read_place, suggest_places

    places = (each.place for each in suggest_places(words))
    found = next((one for one in places if (one.latitude, one.longitude) == (latitude, longitude)), None)
    found = found or read_place(words)
    return str(found.id) if found else words


def _is_any(marks: pd.DataFrame) -> np.ndarray:
    return np.ones(len(marks), dtype=bool)


def _has_key(key: str, marks: pd.DataFrame) -> np.ndarray:
    return (marks["key"] == key).to_numpy(dtype=bool)


def _meets(variable: Variable, condition: Condition, marks: pd.DataFrame) -> np.ndarray:
    """A place is named with or without its region."""
    if variable.kind == "number":
        return condition.holds(marks["number"].map(lambda number: str(Number(number, number))))
    if condition.is_ordering:
        return condition.holds(marks["label"])
    key = code_key(condition.value)
    within = [
        each for each in marks["key"].unique() if variable.kind == "place" and each.startswith(f"{key}, ")
    ]
    return marks["key"].isin([key, *within]).to_numpy(dtype=bool)


def _described(marks: pd.DataFrame, variable: Variable, archive: Archive) -> pd.DataFrame:
    values = marks["value"].astype(object)
    if variable.kind in ("passage", "text"):
        values = values.where(values != "", marks["text"].astype(object))
    distinct = values.unique()
    labels = values.map({value: label_of(value, variable) for value in distinct}).astype(object)
    table = pd.DataFrame(
        {
            "row": archive.find(marks["id"]),
            "label": labels,
            "key": labels.map({label: code_key(label) for label in labels.unique()}).astype(object),
            "number": values.map({value: _number(value) for value in distinct}).astype(float),
            "confidence": marks["confidence"].astype(np.float32),
        }
    )
    has_value = table["number"].notna() if variable.kind == "number" else table["key"] != ""
    return table[(table["row"] >= 0) & has_value].reset_index(drop=True)


def _number(value: str) -> float | None:
    """A range counts as its middle."""
    return number.middle if (number := parse_number(value)) else as_number(value)


def label_of(value: str, variable: Variable) -> str:
    """Give a mark's value or words as its share is named."""
    value = " ".join(value.split())
    if variable.kind == "place":
        from newscoder.values.places import place

        found = place(int(value)) if value.isdecimal() else None
        if not variable.group_of:
            return found.label if found else value
        areas = [found.region, found.country] if found else ["", ""]
        if found and found.kind in AREAS:
            areas[AREAS.index(found.kind)] = found.name
        return areas[1] if variable.name.endswith("_country") else areas[0] and ", ".join(areas)
    for group, patterns in variable.groups.items():
        if any(
            fnmatchcase(code_key(value), code_key(each).replace("[", "[[]")) for each in (group, *patterns)
        ):
            return group
    return value.strip("\"'“”‘’,.;: ") if variable.kind == "passage" else value


def _read_model_marks(archive: Archive, given: Source | None) -> pd.DataFrame | None:
    """Read the model's table of marks: the one given, or else the one that `code` wrote with the archive."""
    if (source := recorded_marks(archive) if given is None else given) is None:
        return None
    name = "The model's marks" if isinstance(source, pd.DataFrame) else str(source)
    parts = [pd.DataFrame(columns=_COLUMNS, dtype=object)]
    for batch in read_table(source, ReadOptions()):
        if lacking := [column for column in ("id", "variable") if column not in batch]:
            raise NewscoderError(
                f'{name} has no column "{lacking[0]}", so it is no table of marks.',
                "Give --model-marks the file that code --marks-out wrote.",
            )
        if "by" in batch and (batch["by"] == "human").any():
            raise NewscoderError(
                f"{name} has people's marks in place of the model's, which would hide its mistakes.",
                "Give --model-marks the file that code --marks-out wrote.",
            )
        parts.append(batch.reindex(columns=_COLUMNS, fill_value=""))
    marks = pd.concat(parts, ignore_index=True)
    if len(marks) and (archive.find(marks["id"].unique()) < 0).all():
        raise NewscoderError(f"{name} and {archive.name} have no id in common, so these are not its marks.")
    return marks.assign(
        variable=marks["variable"].map({name: column_key(name) for name in marks["variable"].unique()}),
        confidence=pd.to_numeric(marks["confidence"], errors="coerce").fillna(1).clip(0, 1),
    )


def recorded_marks(archive: Archive, merged: bool = False) -> Path | None:
    """Of merged data, give the model's marks as they were unless `merged`."""
    if not (archive.meta and archive.meta.marks_file) or isinstance(archive.sources[0], pd.DataFrame):
        return None
    coded = Path(archive.sources[0]).expanduser()
    earlier = None if merged else (read_sidecar(coded) or {}).get("merged", {}).get("model_marks")
    if (path := coded.parent / (earlier or archive.meta.marks_file)).is_file():
        return path
    warn(
        f"The model's marks are no longer in {path}, so only people's are used. Name them with --model-marks."
    )
    return None
