"""A cell is all that one person says of one variable, for an item or for one of its events.

It is stored with the identities of its codes, and is spelled by whichever version of the codebook reads it.
"""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from newscoder.core.variable import Variable, code_key

NONE = "none"
"""How "none of these" is spelled for a `multiple` variable."""

TAKEN_BACK = "[]"


class StoredMark(NamedTuple):
    """A code or a value, a passage, or both. With neither, it says "nothing here"."""

    value: str = ""
    start: int | None = None
    end: int | None = None


def codes_on_offer(variable: Variable) -> tuple[str, ...]:
    """Give what a coder can choose. A category that lists no codes is a question of yes or no."""
    codes = variable.codes
    if variable.kind == "category" and not codes:
        codes = ("0", "1") if variable.positive in (None, "0", "1") else ("other", str(variable.positive))
    return tuple(dict.fromkeys([*codes, *variable.uncodable, *variable.missing]))


def encode(variable: Variable, marks: Iterable[StoredMark]) -> str:
    offered = codes_on_offer(variable)
    has_none = variable.kind == "category" and variable.multiple and NONE not in map(code_key, offered)
    entries = []
    for value, start, end in dict.fromkeys(marks):
        entry: dict[str, str | int | None] = {}
        if value in offered:
            entry["code"] = variable.code_id(value)
        elif value and not (has_none and value == NONE):
            entry["value"] = value
        if start is not None:
            entry |= {"start": start, "end": end}
        entries.append(entry)
    return json.dumps(entries, ensure_ascii=False, separators=(",", ":"))


def decode(variable: Variable, cell: str) -> list[StoredMark] | None:
    """Give None if this version of the variable cannot say it, as when a code was removed."""
    spelling = {variable.code_id(code): code for code in codes_on_offer(variable)}
    marks = []
    for entry in json.loads(cell):
        if "code" in entry and entry["code"] not in spelling:
            return None
        value = spelling[entry["code"]] if "code" in entry else entry.get("value", "")
        marks.append(StoredMark(value, entry.get("start"), entry.get("end")))
    values = {mark.value for mark in marks}
    if not variable.has_several and (len(values) > 1 or ("" in values and not variable.is_marked)):
        return None
    return marks


def spelled(variable: Variable, marks: Sequence[StoredMark]) -> str:
    """Give the values as a sheet's cell has them."""
    order = {code: place for place, code in enumerate(codes_on_offer(variable))}
    values = sorted({mark.value for mark in marks if mark.value}, key=lambda one: (order.get(one, -1), one))
    if marks and not values and variable.kind == "category" and variable.multiple:
        return NONE
    return "; ".join(values)
