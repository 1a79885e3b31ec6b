"""What the classifier said of each variable."""

import numpy as np
import pandas as pd

from newscoder.archive.archive import Archive
from newscoder.core.codes import meant_codes
from newscoder.core.columns import CONFIDENCE, PROBABILITY
from newscoder.core.prediction import Prediction
from newscoder.core.run import warn
from newscoder.core.variable import NOT_CODED, Variable, code_key


def predictions(archive: Archive, variable: Variable) -> Prediction:
    """Give every item's code and its probabilities. What is not stated is shared equally.

    An item without a code has `NOT_CODED`, and the mean probabilities of the others.
    """
    shape = len(archive.frame), len(variable.codes)
    if (machine := archive.machine_cells(variable.name)) is None:
        return Prediction(np.full(shape, 1 / shape[1], dtype=np.float32), np.full(shape[0], NOT_CODED))
    cells, values = pd.factorize(machine)
    columns = {
        c: code for c, code in chance_columns(archive, variable.name).items() if _are_chances(archive, c)
    }
    positions = {code_key(code): position for position, code in enumerate(variable.codes)}
    meant = meant_codes([*filter(is_code, values), *filter(None, columns.values())], variable)
    place = {text: positions.get(meant.get(text, code_key(text)), NOT_CODED) for text in (*values, *meant)}
    codes = np.array([place[value] for value in values], dtype=np.int16)[cells]
    rows, stated = np.arange(len(codes)), np.full(shape, np.nan, dtype=np.float32)
    for position in range(shape[1]):  # merged codes have a column each
        if merged := [column for column, code in columns.items() if code and place[code] == position]:
            stated[:, position] = archive.chances[merged].sum(axis=1, min_count=1)
    for column in (column for column, code in columns.items() if code is None):
        lacking = np.isnan(stated[rows, codes])
        stated[rows[lacking], codes[lacking]] = archive.chances[column].to_numpy()[lacking]
    silent = np.isnan(stated).all(axis=1)
    stated[rows[silent], codes[silent]] = 1
    unknown = np.isnan(stated)
    rest = np.maximum(1 - np.nansum(stated, axis=1), 0) / np.maximum(unknown.sum(axis=1), 1)
    np.copyto(stated, rest[:, None], where=unknown)
    stated /= np.maximum(stated.sum(axis=1, keepdims=True), 1e-12)
    if (blank := codes == NOT_CODED).any():
        stated[blank] = 1 / shape[1] if blank.all() else stated[~blank].mean(axis=0, dtype=float)
    return Prediction(stated, codes)


def is_code(cell: str) -> bool:
    return code_key(cell) not in ("", "na", "-9")


def chance_columns(archive: Archive, name: str) -> dict[str, str | None]:
    """Give a variable's columns of probabilities, each with its code, and its confidence with None."""
    rests = {column: column[len(name) :] for column, owner in archive.chance_owners.items() if owner == name}
    return {
        column: None if rest.casefold() == CONFIDENCE else rest[len(PROBABILITY) :]
        for column, rest in rests.items()
    }


def _are_chances(archive: Archive, column: str) -> bool:
    values = archive.chances[column]
    if len(outside := values[(values < 0) | (values > 1.001)]):
        warn(
            f'{archive.name} has {outside.iloc[0]:g} in row {outside.index[0]} of "{column}", so that column '
            "is not used. Probabilities from 0 to 1 would give narrower intervals."
        )
    return outside.empty
