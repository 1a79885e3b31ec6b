"""Share the items of a sheet among coders."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from newscoder.core.coding import FINAL, names_a_machine
from newscoder.core.errors import NewscoderError
from newscoder.core.variable import code_key

_NO_FILE_NAME = re.compile(
    r'[\\/:*?"<>|\x00-\x1f]|^[.~]|\.$|^$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|.{101}', re.I
)
"""Windows is the strictest."""


def check_coders(coders: Sequence[str], overlap: int, n: int | None) -> None:
    seen: dict[str, str] = {}
    for name in coders:
        if _NO_FILE_NAME.search(name.strip()):
            raise NewscoderError(f'The coder "{name}" cannot be the name of a file. Use letters and digits.')
        if "," in name:
            raise NewscoderError(f'"{name}" would be one coder.', "Repeat --coder for each person.")
        if code_key(name) == FINAL or names_a_machine(name):
            raise NewscoderError(
                f'"{name}" would not count as a person when the sheets are read. Choose another name.'
            )
        if (key := code_key(name)) in seen:
            raise NewscoderError(
                f'The coders "{seen[key]}" and "{name}" would share one file. Name each differently.'
            )
        seen[key] = name
    if overlap and len(coders) < 2:
        raise NewscoderError("An overlap needs two coders or more.", "Name each with --coder.")
    if n is not None and overlap > n:
        raise NewscoderError(
            f"The overlap of {overlap:,} is more than the {n:,} items to draw.",
            "-n counts all different items, and --overlap those of them that every coder gets.",
        )
    if n is not None and not overlap and n < len(coders):
        raise NewscoderError(f"{n:,} items are too few for {len(coders):,} coders.", "Raise -n.")


def shared_out(sheet: pd.DataFrame, coders: Sequence[str], overlap: int) -> pd.DataFrame:
    """Give a row for each item and coder, in the order of the draw.

    Everyone starts with the shared items, so that agreement can be measured early. The rest go in turns.
    """
    shared, names = min(overlap, len(sheet)), np.array([name.strip() for name in coders], dtype=object)
    rows = np.concatenate([np.arange(shared).repeat(len(names)), np.arange(shared, len(sheet))])
    handed = sheet.iloc[rows].reset_index(drop=True)
    handed.insert(sheet.columns.get_loc("sample_weight"), "coder", np.resize(names, len(rows)))
    return handed
