"""`--hints`: a table of another machine's codes, looked up by id."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from newscoder.core.columns import BY, CONFIDENCE, MODEL
from newscoder.core.document import id_key
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.hints import Coder, Hint, Hints
from newscoder.core.options import ReadOptions
from newscoder.core.run import warn
from newscoder.core.settings import adapter
from newscoder.core.sheet import find_column
from newscoder.core.variable import MISSING, NOT_CODED, Variable, code_key
from newscoder.files.record import read_sidecar
from newscoder.files.sources import Source
from newscoder.files.tables import read_table


class HintTable:
    """A blank, or an answer that is none of the codes, is no hint."""

    def __init__(self, source: Source, variables: Sequence[Variable], id_column: str | None = None) -> None:
        table = source if isinstance(source, pd.DataFrame) else Path(source).expanduser()
        self.name = str(source) if isinstance(table, Path) else "The table of hints"
        sidecar = (read_sidecar(table) if isinstance(table, Path) else table.attrs.get("newscoder")) or {}
        self.coder = next(iter(coders_noted(sidecar)), Coder())
        """Known if the table is newscoder's output."""
        self.trained_on = set(map(id_key, sidecar.get("trained_ids", ())))
        """Items whose human codes the model behind the table has learned."""

        rows = _read(table, self.name, variables, id_column)
        self.variables = [variable for variable in variables if variable.name in rows]
        if not self.variables:
            raise NewscoderError(
                f"{self.name} has no column of hints. Name each like its variable: "
                f"{some(variable.name for variable in variables)}."
            )
        codes = pd.DataFrame({n: self._positions(v, rows[v.name]) for n, v in enumerate(self.variables)})
        distinct = ~codes.assign(id=rows["id"]).duplicated()
        self._ids = pd.Index(rows["id"][distinct])
        if self._ids.has_duplicates:
            raise NewscoderError(
                f"{self.name} has rows with one id and different answers: "
                f"{some(self._ids[self._ids.duplicated()].unique())}. Keep one row for each."
            )
        self._codes = codes[distinct].to_numpy()
        sureness = rows.reindex(columns=[v.name + CONFIDENCE for v in self.variables])[distinct]
        self._confidence = sureness.apply(_fractions).to_numpy()

    def lookup(self, ids: Iterable[str]) -> list[Hints]:
        return [{} if row < 0 else self._row(row) for row in self._ids.get_indexer(list(map(id_key, ids)))]

    def _row(self, row: int) -> Hints:
        cells = zip(self.variables, self._codes[row].tolist(), self._confidence[row].tolist(), strict=True)
        return {
            v.name: Hint(v.codes[position], {v.codes[position]: confidence} if confidence >= 0 else {})
            for v, position, confidence in cells
            if position != NOT_CODED
        }

    def _positions(self, variable: Variable, cells: pd.Series) -> pd.Series:
        meant = {label: code for code, label in variable.code_labels.items()} | dict(variable.recode)
        if set(variable.codes) == {"0", "1"}:
            meant |= {"true": "1", "yes": "1", "false": "0", "no": "0"}
        listed = {code_key(code): position for position, code in enumerate(variable.codes)}
        known = {
            code_key(name): listed.get(code_key(code), NOT_CODED) for name, code in meant.items()
        } | listed
        known = dict.fromkeys(map(code_key, ("", *MISSING, *variable.missing)), NOT_CODED) | known
        positions = cells.map({cell: known.get(code_key(cell)) for cell in cells.unique()})
        if len(strange := cells[positions.isna()]):
            found = (
                f"{some(cell[:30] for cell in strange.unique())}, and its codes are {some(variable.codes, 9)}"
            )
            if not (positions > NOT_CODED).any():
                raise NewscoderError(f"In {self.name}, {variable.name} has {found}. Recode that column.")
            warn(f"{count(len(strange), 'answer')} for {variable.name} in the hints go unused: {found}.")
        return positions.astype(float).fillna(NOT_CODED).astype(np.int32)


def coders_noted(sidecar: Mapping[str, Any]) -> list[Coder]:
    """Give the language models whose codes a coded archive holds."""
    noted = [model for model in sidecar.get("language_models", ()) if not model["gives_hints"]]
    return list(adapter(list[Coder]).validate_python(noted))


def _read(
    table: Path | pd.DataFrame, name: str, variables: Sequence[Variable], id_column: str | None
) -> pd.DataFrame:
    """Keep only the columns that are needed, under the variables' names."""
    pieces = []
    for batch in read_table(table, ReadOptions()):
        if not (ids := find_column(id_column or "id", batch.columns) or find_column("id", batch.columns)):
            raise NewscoderError(f"{name} has no column id, by which hints are joined to the texts.")
        piece = {"id": batch[ids].map(id_key)}
        for stem in (variable.name for variable in variables):
            # In merged data, the variable's column holds people's codes too.
            header = stem + MODEL if find_column(stem + BY, batch.columns) else stem
            for new, wanted in ((stem, header), (stem + CONFIDENCE, stem + CONFIDENCE)):
                if column := find_column(wanted, batch.columns):
                    piece[new] = batch[column]
        pieces.append(pd.DataFrame(piece)[piece["id"] != ""])
    return pd.concat(pieces or [pd.DataFrame()], ignore_index=True).fillna("")


def _fractions(cells: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(cells.astype(str).str.replace(",", "."), errors="coerce")
    return numbers.where(numbers.between(0, 1))
