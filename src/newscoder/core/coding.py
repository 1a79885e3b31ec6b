"""One answer of one coder, and whose answers count."""

import re
from dataclasses import dataclass
from datetime import datetime

from newscoder.core.variable import code_key

FINAL = "final"
"""The coder whose code settles an item. It is a decision, and counts in no agreement."""

DECISION = "decision"
"""In a table of disagreements, the column for that code."""

_MACHINE = re.compile(r"(?:model|machine|llm)(?::.*)?|(?:chat)?gpt(?:[-\s]?\d.*)?")


@dataclass(frozen=True, slots=True)
class Coding:
    item: str
    variable: str
    code: str
    """A blank withdraws the coder's earlier answer."""
    coder: str
    is_machine: bool = False
    time: datetime | None = None
    draw: str = ""
    """The sample for which the item was coded."""


def names_a_machine(coder: str) -> bool:
    """A sheet says so by a coder called `model`, `machine` or `llm:NAME`."""
    return bool(_MACHINE.fullmatch(code_key(coder)))
