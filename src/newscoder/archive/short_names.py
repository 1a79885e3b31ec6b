"""SPSS and Stata shorten a name such as `protest event`, and a copy saved by another program keeps it so."""

import re
from collections.abc import Collection, Iterable

from newscoder.core.sheet import find_column

_CUT_AT = 30
"""No name shorter than this, in bytes, was cut off."""


def full_names(columns: Collection[str], names: Iterable[str]) -> dict[str, str]:
    """Give the column that stands for each of these names, where none has the name itself."""
    names, found = list(names), dict[str, str]()
    free = [column for column in columns if not find_column(column, names)]
    for name in (name for name in names if not find_column(name, columns)):
        stem = re.sub(r"\W+", "_", name).strip("_").casefold()
        stem = stem if stem[:1].isalpha() else f"v{stem}"
        for column in (column for column in free if column not in found):
            if column.casefold() == stem or (
                len(column.encode()) >= _CUT_AT and stem.startswith(column.casefold())
            ):
                found[column] = name
                break
    return found
