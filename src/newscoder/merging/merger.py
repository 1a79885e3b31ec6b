"""Put people's codes into the rows of a coded archive, as they stream by."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from newscoder.archive.archive import Archive
from newscoder.archive.predictions import is_code
from newscoder.core.columns import BY, MODEL
from newscoder.core.document import id_key
from newscoder.core.errors import NewscoderError
from newscoder.core.variable import code_key
from newscoder.merging.people import PeoplesCodes
from newscoder.sheets.machine_codes import BY_HUMAN, BY_MODEL


@dataclass
class MergeCounts:
    """Of one variable."""

    human: int = 0
    model: int = 0
    reviewed: int = 0
    """The people's codes on items that the model had not learned from."""
    changed: int = 0
    """Those of them that differ from the model's."""
    model_codes: set[str] = field(default_factory=set)
    replaced: list[str] = field(default_factory=list)
    """The ids at which a sheet overrode a person's code from an earlier merge."""
    lacking: list[str] = field(default_factory=list)
    """The ids at which people made the variable apply, and nobody coded it."""


class Merger:
    """Holds the people's codes and some counts, and nothing that grows with the archive."""

    def __init__(self, head: Archive, people: PeoplesCodes) -> None:
        self.people, self.rows, self.by_people = people, 0, 0
        self.counts = {variable.name: MergeCounts() for variable in people.variables}
        self.times_found: Counter[int] = Counter()
        self.coded_before: set[str] = set()
        """The keys of the people's items that carried a person's code already."""
        self._place = {key: place for place, key in enumerate(people.keys)}
        self._trained = set(map(id_key, head.meta.trained_ids if head.meta else ()))
        self._unit, self._was_merged = head.unit, head.merged
        self._numbers = (
            [*head.chances, *([head.unit, "start", "end"] if head.unit else [])] if head.meta else []
        )
        added = [name + end for name in self.counts if name not in head.merged for end in (BY, MODEL)]
        if taken := [name for name in added if name in head.frame]:
            raise NewscoderError(f'{head.name} has a column "{taken[0]}", whose name merge needs. Rename it.')

    def __call__(self, batch: pd.DataFrame) -> pd.DataFrame:
        ids = (batch["id"] + "#" + batch[self._unit] if self._unit else batch["id"]).tolist()
        keys = list(map(id_key, ids))
        places = np.array([self._place.get(key, -1) for key in keys])
        is_new = np.array([key not in self._trained for key in keys])
        rows = np.flatnonzero(places >= 0)
        self.rows += len(batch)
        self.times_found.update(places[rows].tolist())
        cells = dict(zip(batch.columns, batch.to_numpy(dtype=object).T, strict=True))
        self._with_human = np.zeros(len(batch), dtype=bool)
        merged = {
            name: self._merged(place, cells, rows, places[rows], is_new)
            for place, name in enumerate(self.counts)
        }
        self.by_people += int(self._with_human.sum())
        written = {name for columns in merged.values() for name in columns}
        columns: dict[str, pd.Series] = {}
        for name, column in cells.items():
            if name in merged:
                columns |= {new: pd.Series(values, dtype="str") for new, values in merged[name].items()}
            elif name in self._numbers:
                columns[name] = pd.Series(pd.to_numeric(column, errors="coerce"))
            elif name not in written:
                columns[name] = pd.Series(column, dtype=object)
        return pd.DataFrame(columns, copy=False)

    def _merged(
        self,
        column: int,
        cells: dict[str, np.ndarray],
        rows: np.ndarray,
        places: np.ndarray,
        is_new: np.ndarray,
    ) -> dict[str, np.ndarray]:
        people, variable = self.people, self.people.variables[column]
        name, counts = variable.name, self.counts[variable.name]
        final = cells[name].copy()
        model = cells[name + MODEL] if name in self._was_merged else cells[name]
        positions, distinct = pd.factorize(model)
        are_codes = np.array([is_code(cell) or cell in variable.codes for cell in distinct])
        counts.model_codes.update(distinct[are_codes])
        by = np.array(["", BY_MODEL], dtype=object)[are_codes[positions].astype(int)]
        by = cells[name + BY].copy() if name in self._was_merged else by
        for row, place in zip(rows.tolist(), places.tolist(), strict=True):
            if by[row] == BY_HUMAN:
                self.coded_before.add(people.keys[place])
            if cell := people.cells[place, column]:
                if by[row] == BY_HUMAN and code_key(final[row]) != code_key(cell):
                    counts.replaced.append(people.ids[place])
                final[row], by[row] = cell, BY_HUMAN
            elif people.settled.ruled_out[place, column]:
                final[row], by[row] = "", ""
            elif people.ruled_in[place, column] and not by[row]:
                counts.lacking.append(people.ids[place])
        human = by == BY_HUMAN
        self._with_human |= human
        counts.human += int(human.sum())
        counts.model += int((by == BY_MODEL).sum())
        pairs = zip(final[human & is_new], model[human & is_new], strict=True)
        counts.reviewed += int((human & is_new).sum())
        counts.changed += sum(code_key(ours) != code_key(theirs) for ours, theirs in pairs)
        return {name: final, name + BY: by, name + MODEL: model}
