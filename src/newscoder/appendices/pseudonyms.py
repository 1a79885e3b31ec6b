"""Coders' names stay out of whatever is published."""

import re
from collections.abc import Iterable

from newscoder.core.coding import FINAL, names_a_machine
from newscoder.core.variable import code_key


class Pseudonyms:
    """Numbers the coders in the order in which they are met."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._of: dict[str, str] = {}
        for name in names:
            self.of(name)
        self._parts = {
            part: new for old, new in self._of.items() for part in re.findall(r"[^\W\d_]{3,}", old)
        }
        self._parts.pop("coder", None)

    def of(self, name: str) -> str:
        """Decisions and machines keep their names, which say how their codes count."""
        if code_key(name) in ("", FINAL) or names_a_machine(name):
            return name
        return self._of.setdefault(code_key(name), f"coder{len(self._of) + 1}")

    def are(self, cells: Iterable[str]) -> bool:
        """Tell whether a column holds coders' names. Numbers may be anything."""
        return any(code_key(cell) in self._of and not cell.isdigit() for cell in cells)

    def within(self, text: str) -> str:
        """Replace the names, and their parts, that stand as words in the name of a file or a round."""
        return re.sub(r"[^\W\d_]+", lambda word: self._parts.get(code_key(word[0]), word[0]), text)
