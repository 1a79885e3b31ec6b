"""Columns that no machine coded, as numbers or as factors."""

import numpy as np
import pandas as pd

from newscoder.core.codes import as_number, sorted_codes
from newscoder.core.errors import NewscoderError, count
from newscoder.core.numbers import NO_CODE, read_numbers
from newscoder.core.run import warn
from newscoder.core.variable import code_key
from newscoder.files.tables.batch import cell_text
from newscoder.regression.expressions import Values
from newscoder.sheets.cells import ERROR_CELLS

_BLANKS = (*NO_CODE, *ERROR_CELLS)
_SWITCHES = (["false", "true"], ["no", "yes"])
_MANY = 20
"""A column with more different numbers than this is no factor, whatever else it holds."""
_SLIPS = 2
"""So few words among numbers are no level of a factor."""


def column_values(cells: pd.Series, missing: tuple[str, ...], source: str, decimal: str = "") -> Values:
    """Read numbers as numbers, yes and no as 1 and 0, and other words as a factor."""
    if pd.api.types.is_numeric_dtype(cells):
        return Values(_without_missing(cells.to_numpy(float, na_value=np.nan), missing, str(cells.name)))
    positions, distinct = pd.factorize(cells, use_na_sentinel=False)
    blanks = {*_BLANKS, *map(code_key, missing)}
    texts = ["" if text.strip().casefold() in blanks else text.strip() for text in map(cell_text, distinct)]
    read = read_numbers(texts, f'The column "{cells.name}" of {source}', decimal)
    numbers = np.array([read[text] for text in texts], dtype=float)
    words = [place for place in np.flatnonzero(np.isnan(numbers)).tolist() if texts[place]]

    def cell(place: int) -> str:
        row = cells.index[np.argmax(positions == place)]
        return f'{source} has "{texts[place]}" in row {row} of "{cells.name}"'

    if not words:
        return Values(_without_missing(numbers[positions], missing, str(cells.name)))
    are_slips = np.isin(positions, words).sum() <= _SLIPS and np.isfinite(numbers[positions]).sum() > _MANY
    if are_slips or np.isfinite(numbers).sum() > max(_MANY, len(words)):
        raise NewscoderError(
            f"{cell(words[0])}, which otherwise holds numbers.", "Correct it, or name it with --missing."
        )
    spelling: dict[str, str] = {}
    texts = [spelling.setdefault(code_key(text), text) for text in texts]
    levels = sorted_codes(filter(None, spelling.values()))
    place = {level: position for position, level in enumerate(levels)}
    data = np.array([place.get(text) for text in texts], dtype=float)[positions]
    is_switch = list(map(code_key, levels)) in _SWITCHES
    return Values(data, levels, is_factor=not is_switch, positive=1 if is_switch else None)


def _without_missing(numbers: np.ndarray, missing: tuple[str, ...], name: str) -> np.ndarray:
    """Unless others are named, -9 means missing where it is the only negative number."""
    codes = [number for code in missing if (number := as_number(code)) is not None]
    if not missing and (nines := int((numbers == -9).sum())) and nines == (numbers < 0).sum():
        warn(f'Took -9 in "{name}" for a missing value, in {count(nines, "item")}.')
        codes = [-9]
    return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers
