"""What people and machines said of a study's items. Sheets and a study's folder both become this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from newscoder.core.coding import FINAL, names_a_machine
from newscoder.core.document import Document, id_key
from newscoder.core.draw import Draw
from newscoder.core.sheet import column_key
from newscoder.core.variable import Variable, code_key

READ, SKIPPED, UNREAD = "read", "skipped", "unread"
"""The states of a reading. Only the answers of one that is `READ` count."""

NO_PASSAGE = -1
"""The `start` and `end` of an annotation that marks no words."""

_READING: dict[str, object] = {
    "id": "",
    "coder": "",
    "round": 0,
    "state": READ,
    "comment": "",
    "weight": np.nan,
    "number": 0,
    "passed_over": (),
}
_ANNOTATION: dict[str, object] = {
    "reading": 0,
    "variable": "",
    "value": "",
    "event": "",
    "start": NO_PASSAGE,
    "end": NO_PASSAGE,
    "text": "",
    "latitude": np.nan,
    "longitude": np.nan,
    "by_machine": False,
    "outdated": False,
}


@dataclass(frozen=True)
class Round:
    """A round of a study's folder, or the rows of one draw in a sheet."""

    name: str
    purpose: str = "sheet"
    """What its items were drawn for, or "sheet" if newscoder did not draw them."""
    draw: Draw | None = None
    given_as: Literal["", "codes", "known"] = ""
    """How the user named it. A round that came with its study's folder has the role of its purpose."""
    source: str = ""
    """That folder, or the name of its sheet, which for a file is its path."""

    @property
    def drawn_for(self) -> str:
        """A round for training that was drawn before any model picked nothing: it is a random sample."""
        is_random = self.purpose == "training" and self.draw and self.draw.purpose == "pilot"
        return "pilot" if is_random else self.purpose


@dataclass(frozen=True)
class Records:
    variables: Sequence[Variable]
    rounds: Sequence[Round]
    readings: pd.DataFrame
    """A row for each time that a coder met an item, or that an item was drawn for nobody yet. Oldest first.

    It has the item's `id`, the `coder`, the `round` by position, the `state` and a `comment`. Of a drawn item
    it has the `weight`, its `number` in the order of the draw, and the ids that were `passed_over` for it.
    """
    annotations: pd.DataFrame
    """A row for each answer, each tick of a `multiple` variable, and each passage.

    It has its `reading` by position, the `variable` by name, the `value` as text, the `event` or "", the
    passage's `start`, `end` and `text`, and a place's `latitude` and `longitude`. A row with neither value
    nor words says "nothing here". `by_machine` keeps it apart from people's, and one that is `outdated` was
    given before its variable's meaning changed.
    """
    documents: Sequence[Document] = ()
    """The items' texts, where the source holds them."""

    @classmethod
    def of(
        cls,
        variables: Sequence[Variable],
        rounds: Sequence[Round],
        readings: pd.DataFrame,
        annotations: pd.DataFrame,
        documents: Sequence[Document] = (),
    ) -> Self:
        """Fill in the columns that are left out. Annotations name their readings by the labels of the index.

        A column `variables` of the readings lists what was finished, with or without an annotation.
        """
        marks = annotation_table(annotations)
        marks["reading"] = readings.index.get_indexer(marks["reading"]).astype(np.int32)
        marks = marks[marks["reading"] >= 0]
        if "variables" in readings:
            marks = stacked([marks, _nothing_here(readings["variables"].reset_index(drop=True), marks)])
        records = cls(tuple(variables), tuple(rounds), _table(readings, _READING), marks, documents)
        by_machine = marks["by_machine"].to_numpy() | records.is_machine[marks["reading"]]
        return replace(records, annotations=marks.assign(by_machine=by_machine).reset_index(drop=True))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Put the records of several sources after each other. Variables are matched by name."""
        variables: dict[str, Variable] = {}
        rounds: list[Round] = []
        readings, annotations = [_table(pd.DataFrame(), _READING)], []
        for part in parts:
            for variable in part.variables:
                variables.setdefault(column_key(variable.name), variable)
            marks = part.in_terms_of(list(variables.values())).annotations
            annotations.append(marks.assign(reading=marks["reading"] + sum(map(len, readings))))
            readings.append(part.readings.assign(round=part.readings["round"] + len(rounds)))
            rounds += part.rounds
        documents = [document for part in parts for document in part.documents]
        table = pd.concat(readings, ignore_index=True)
        return cls(tuple(variables.values()), tuple(rounds), table, stacked(annotations), documents)

    @cached_property
    def keys(self) -> np.ndarray:
        """The key of each reading's id."""
        return np.array([id_key(name) for name in self.readings["id"].tolist()], dtype=object)

    @cached_property
    def is_final(self) -> np.ndarray:
        return self._by_coder(lambda coder: code_key(coder) == FINAL)

    @cached_property
    def is_machine(self) -> np.ndarray:
        return self._by_coder(names_a_machine)

    def _by_coder(self, is_wanted: Callable[[str], bool]) -> np.ndarray:
        coders = self.readings["coder"]
        return coders.isin(list(filter(is_wanted, coders.unique()))).to_numpy()

    def in_rounds(self, is_wanted: Callable[[Round], object]) -> np.ndarray:
        """Mark the readings of some rounds."""
        wanted = np.array([bool(is_wanted(each)) for each in self.rounds], dtype=bool)
        return wanted[self.readings["round"].to_numpy()]

    def of_items(self, readings: np.ndarray) -> np.ndarray:
        """Mark every reading of the items that the marked readings are of."""
        return pd.Index(self.keys, dtype=object).isin(self.keys[readings])

    def variable(self, name: str) -> Variable | None:
        return next((each for each in self.variables if column_key(each.name) == column_key(name)), None)

    def rows_of(self, name: str) -> np.ndarray:
        """Give the positions of a variable's annotations."""
        return self._rows_by_variable.get(column_key(name), np.array([], dtype=int))

    @cached_property
    def _rows_by_variable(self) -> Mapping[str, np.ndarray]:
        groups = self.annotations.groupby("variable", observed=True).indices
        return {column_key(str(name)): np.asarray(rows) for name, rows in groups.items()}

    def keep(self, readings: np.ndarray) -> Self:
        """Keep the marked readings, with their annotations."""
        if readings.all():
            return self
        marks = self.annotations[readings[self.annotations["reading"]]].reset_index(drop=True)
        marks["reading"] = (np.cumsum(readings, dtype=np.int32) - 1)[marks["reading"]]
        return replace(self, readings=self.readings[readings].reset_index(drop=True), annotations=marks)

    def in_terms_of(self, variables: Sequence[Variable]) -> Self:
        """Spell names and codes as another version of the codebook does, or as a model of that time."""
        by_identity = {variable.identity: variable for variable in variables}
        by_name = {column_key(variable.name): variable for variable in variables}
        identities = {variable.identity for variable in self.variables}
        kept, changes = [], []
        for old in self.variables:
            new = by_identity.get(old.identity) or by_name.get(column_key(old.name), old)
            if new.identity == old.identity or new.identity not in identities:  # else the name was another's
                changes.append((old.name, new.name, codes := new_spellings(old, new)))
                kept.append(_respelled(old, new.name, codes))
        if kept == list(self.variables):
            return self
        parts = []
        for old_name, name, codes in changes:
            marks = self.annotations.iloc[self.rows_of(old_name)]
            values = [codes.get(value, value) for value in marks["value"]]
            parts.append(annotation_table(marks.assign(variable=name, value=values)))
        return replace(self, variables=tuple(kept), annotations=stacked(parts))


def new_spellings(old: Variable, new: Variable) -> dict[str, str]:
    """Give each code of one version of a variable as another spells it.

    A variable from elsewhere has no identities. If it has the same codes, it means the same by them.
    """
    is_alike = not new.code_ids and all(
        code in old.codes and new.code_labels.get(code, "") in ("", old.code_labels.get(code))
        for code in new.codes
    )
    if new.identity != old.identity or is_alike:
        return {}
    spelling = {new.code_id(code): code for code in (*new.recode, *new.codes, *new.uncodable)}
    # A code that was added since must not pass for an earlier one of that spelling.
    return {
        code: spelling.get(old.code_id(code), f"{code} (new)" if code in spelling.values() else code)
        for code in (*old.codes, *old.uncodable)
    }


def _respelled(variable: Variable, name: str, codes: Mapping[str, str]) -> Variable:
    def by_new_code(values: Mapping[str, str]) -> dict[str, str]:
        return {codes.get(code, code): value for code, value in values.items()}

    return replace(
        variable,
        name=name,
        codes=tuple(codes.get(code, code) for code in variable.codes),
        code_labels=by_new_code(variable.code_labels),
        code_ids=by_new_code(variable.code_ids),
        uncodable=by_new_code(variable.uncodable),
    )


def annotation_table(given: pd.DataFrame) -> pd.DataFrame:
    """Give annotations all their columns. Texts are categorical, as millions of rows share a few."""
    return _table(given, _ANNOTATION, categorical=True)


def stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Join tables of annotations."""
    tables = [table for table in tables if len(table)]
    if not tables:
        return annotation_table(pd.DataFrame())
    columns = {
        name: _united([table[name] for table in tables])
        if isinstance(default, str)
        else _concatenated([table[name].to_numpy() for table in tables], default)
        for name, default in _ANNOTATION.items()
    }
    return pd.DataFrame(columns, copy=False)


def _concatenated(columns: Sequence[np.ndarray], default: object) -> np.ndarray:
    """Most annotations are plain codes. A column that they all leave empty takes no memory."""
    if all(np.array_equal(column, np.full_like(column, default), equal_nan=True) for column in columns):
        return np.broadcast_to(columns[0][:1].copy(), sum(map(len, columns)))
    return np.concatenate(columns)


def _united(columns: Sequence[pd.Series]) -> pd.Categorical:
    known: dict[str, int] = {}
    positions = []
    for column in columns:
        places = [known.setdefault(text, len(known)) for text in column.cat.categories.tolist()]
        positions.append(np.array(places, dtype=np.min_scalar_type(-len(known)))[column.cat.codes])
    return pd.Categorical.from_codes(np.concatenate(positions), pd.Index(list(known), dtype=object))


def _table(given: pd.DataFrame, defaults: Mapping[str, object], categorical: bool = False) -> pd.DataFrame:
    size, columns = len(given), dict[str, object]()
    for name, default in defaults.items():
        cells = given.get(name)
        if isinstance(default, tuple):
            lists = [default] * size if cells is None else [tuple(cell) for cell in cells.fillna("")]
            columns[name] = pd.Series(lists, dtype=object)
        elif not isinstance(default, str):
            kind = np.int32 if type(default) is int else type(default)
            empty = np.broadcast_to(np.array(default, dtype=kind), size)
            columns[name] = empty if cells is None else _filled(cells, default).astype(kind, copy=False)
        elif categorical:
            columns[name] = _categorical(cells, size)
        else:
            texts = np.full(size, default, dtype=object) if cells is None else _filled(cells, default)
            columns[name] = pd.Series(texts, dtype=object)
    return pd.DataFrame(columns, copy=False)


def _filled(cells: pd.Series, default: object) -> np.ndarray:
    values = cells.to_numpy()
    return np.where(pd.isna(values), np.array(default), values) if cells.hasnans else values


def constant(text: str, size: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(size, dtype=np.int8), pd.Index([text], dtype=object))


def _categorical(cells: pd.Series | None, size: int) -> pd.Categorical:
    if cells is None:
        return constant("", size)
    if (
        isinstance(cells.dtype, pd.CategoricalDtype)
        and not cells.hasnans
        and is_string_dtype(cells.cat.categories)
    ):
        return pd.Categorical(cells)
    positions, texts = pd.factorize(_filled(cells.astype(object), ""))
    return pd.Categorical.from_codes(positions, pd.Index(list(map(str, texts)), dtype=object))


def _nothing_here(finished: pd.Series, marks: pd.DataFrame) -> pd.DataFrame:
    answered = set(zip(marks["reading"].tolist(), marks["variable"].tolist(), strict=True))
    pairs = [(reading, name) for reading, names in finished.dropna().items() for name in names]
    rows = [pair for pair in pairs if pair not in answered]
    return annotation_table(pd.DataFrame(rows, columns=["reading", "variable"]))
