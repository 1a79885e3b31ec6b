"""Coders with a role: the one who decides, and machines."""

import re

from newscoder.core.variable import code_key

FINAL = "final"
"""The coder whose code settles an item. It is a decision, and counts in no agreement."""

DECISION = "decision"
"""In a table of disagreements, the column for that code."""

_MACHINE = re.compile(r"(?:model|machine|llm)(?::.*)?|(?:chat)?gpt(?:[-\s]?\d.*)?")


def names_a_machine(coder: str) -> bool:
    """A sheet says so by a coder called `model`, `machine` or `llm:NAME`."""
    return bool(_MACHINE.fullmatch(code_key(coder)))
