"""Join the model's table of marks with people's: what people read replaces what the model found there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from newscoder.archive.marks import place_ids
from newscoder.core.document import id_key
from newscoder.core.errors import NewscoderError, some
from newscoder.core.options import ReadOptions
from newscoder.core.run import warn
from newscoder.core.sheet import column_key
from newscoder.core.variable import Variable
from newscoder.files.tables import read_table
from newscoder.study.marks import SettledMarks

BY = "by"
_COLUMNS = ["id", "event", "variable", "start", "end", "text", "value", "confidence"]
_OF_PLACES = ["name", "region", "country", "latitude", "longitude"]


@dataclass
class MarksMerger:
    people: SettledMarks
    variables: Sequence[Variable]
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    """By variable, how many marks are `human` and the `model`'s."""

    def __post_init__(self) -> None:
        read, tied = self.people.read, self.people.tied
        self._read = {(id_key(name), column_key(v)) for v in read for name in read.index[read[v]]}
        of_events = read.reindex(
            columns=[v.name for v in self.variables if v.per == "event"], fill_value=False
        )
        if len(partly := of_events[of_events.any(axis=1) & ~of_events.all(axis=1)]):
            raise NewscoderError(
                f"People's events replace the model's as a whole, but on {some(partly.index)} nobody coded "
                f"{some(partly.columns[~partly.all()])}. Code every variable of those events."
            )
        for name in tied.columns[tied.any()]:
            warn(
                f'The coders are tied in "{name}" on {some(tied.index[tied[name]], 10)}. The model\'s marks '
                "stay."
            )

    def frames(self, by_model: Path | pd.DataFrame | None, keys: set[str]) -> Iterator[pd.DataFrame]:
        """`keys` are those of the people's items that the archive has."""
        has_places = any(variable.kind == "place" for variable in self.variables)
        columns = [*_COLUMNS, *(_OF_PLACES if has_places else ()), BY]
        items = {key for key, _ in self._read}
        for batch in () if by_model is None else read_table(by_model, ReadOptions()):
            if "variable" not in batch or "id" not in batch:
                raise NewscoderError("The model's marks need the columns id and variable.")
            pairs = zip(map(id_key, batch["id"].tolist()), batch["variable"].tolist(), strict=True)
            stays = [
                (key, column_key(name)) not in self._read and bool(name or key not in items)
                for key, name in pairs
            ]
            rows = batch[np.array(stays, dtype=bool)]
            yield self._counted(
                rows.assign(**{BY: rows.get(BY, "model")}).reindex(columns=columns, fill_value="")
            )
        yield self._counted(self._human(keys).reindex(columns=columns, fill_value=""))

    def _human(self, keys: set[str]) -> pd.DataFrame:
        """An item in which people found nothing keeps a row with its id alone."""
        marks, read = self.people.marks, self.people.read
        pairs = zip(map(id_key, marks["id"]), map(column_key, marks["variable"]), strict=True)
        marks = marks[np.array([pair in self._read for pair in pairs], dtype=bool)]
        empty = read.index[read.any(axis=1)].difference(marks["id"])
        rows = pd.concat(
            [_with_places(marks, self.variables), pd.DataFrame({"id": empty})], ignore_index=True
        )
        rows = rows[np.array([id_key(name) in keys for name in rows["id"]], dtype=bool)].astype(object)
        return rows.where(rows.notna(), "").astype(str).assign(**{BY: "human"})

    def _counted(self, rows: pd.DataFrame) -> pd.DataFrame:
        for (name, by), number in rows[rows["variable"] != ""].value_counts(["variable", BY]).items():
            counts = self.counts.setdefault(name, {"human": 0, "model": 0})
            counts[by] = counts.get(by, 0) + int(number)
        return rows.astype(object)


def _with_places(marks: pd.DataFrame, variables: Sequence[Variable]) -> pd.DataFrame:
    is_place = marks["variable"].isin([variable.name for variable in variables if variable.kind == "place"])
    marks = marks.copy()
    marks.loc[is_place, "value"] = pd.Series(place_ids(marks[is_place]), marks.index[is_place], object)
    if not len(values := [value for value in marks["value"][is_place].unique() if value.isdecimal()]):
        return marks
    from newscoder.values.places import place

    found = pd.DataFrame({value: vars(one) for value in values if (one := place(int(value)))}).T
    details = found.reindex(index=marks["value"].where(is_place, ""), columns=_OF_PLACES).set_axis(
        marks.index
    )
    return marks.drop(columns=_OF_PLACES, errors="ignore").join(details)
