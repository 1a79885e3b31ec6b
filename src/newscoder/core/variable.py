"""A variable and its codes."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

NOT_CODED = -1
"""Stands in a matrix of code positions where there is no code."""

MISSING = ("NA", "-9")
"""What means "not coded" in a sheet beside a blank, unless the user says otherwise."""

MIN_EXAMPLES = 5
"""A variable is learned if two of its codes have this many examples."""

BLANK_IS_NOT_CODED = "not coded"
"""As a variable's `blank`: its blanks are gaps, even where they look like a "no"."""

Level = Literal["nominal", "ordinal", "interval"]
Kind = Literal["category", "number", "date", "place", "passage", "text"]
Per = Literal["item", "event"]

_WHOLE_NUMBER = re.compile(r"([+-]?)0*(\d{1,30})(?:[.,]0{0,2})?(?:e\+00)?")


def code_key(code: str) -> str:
    """`1`, `1.0` and ` 1` are one code, and so are `Yes` and `yes`."""
    code = unicodedata.normalize("NFC", " ".join(code.casefold().split()))
    number = _WHOLE_NUMBER.fullmatch(code)
    return str(int(number[1] + number[2])) if number else code


@dataclass(frozen=True)
class Variable:
    name: str
    codes: tuple[str, ...]
    """In the sheet's spelling and, for an ordinal variable, in their order."""
    positive: str | None = None
    """Set exactly when there are two codes."""
    label: str = ""
    definition: str = ""
    """A sentence that is true of a text with the positive code."""
    code_labels: Mapping[str, str] = field(default_factory=dict)
    code_definitions: Mapping[str, str] = field(default_factory=dict)
    """Among more than two codes, a sentence for each."""
    level: Level = "nominal"
    keywords: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    """What meant "not coded" in the sheet."""
    only_if: str = ""
    """A condition on another variable, such as `ANY_ACTION=1`. Elsewhere this one is not coded."""
    examples: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By code, passages that show coders what it means."""
    recode: Mapping[str, str] = field(default_factory=dict)
    """Codes of the sheet, each with the code that it is merged into."""
    multiple: bool = False
    """A cell may hold several codes. For analysis, each code then becomes a variable of 0 and 1."""
    choice_of: str = ""
    """Of such a variable of 0 and 1: the column whose cells list the codes."""
    choice_codes: tuple[str, ...] = ()
    """What makes it 1 in such a cell: its code, then that code's label and those merged into it."""
    id: str = ""
    """Stays when the variable is renamed. Without one, the name is its identity."""
    code_ids: Mapping[str, str] = field(default_factory=dict)
    """By code, what stays when it is renumbered or renamed. Without one, its spelling is its identity."""
    kind: Kind = "category"
    per: Per = "item"
    closed: bool = field(default=False, compare=False)
    """A codebook lists all its codes, so any other in a sheet is a mistake."""
    blank: str = ""
    """The code that an empty cell stands for, "none" if `multiple`, or `BLANK_IS_NOT_CODED`."""
    uncodable: Mapping[str, str] = field(default_factory=dict)
    """Answers such as 99, "cannot be coded", with their labels. They are kept, and count as no code."""
    vague: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Words such as "hundreds", with the least and the most that they mean in this study."""
    decimal: str = ""
    """The decimal mark in sheets, where their numbers do not show it."""
    tolerance: float = 0
    """By how much two answers may differ and still agree: a number's units, days, or kilometres."""
    relative_tolerance: float = 0
    """The same as a part of the larger of two numbers."""
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Categories for free text, each with its answers, in which `*` stands for anything."""
    group_of: str = ""
    """Of the category that `groups` makes: the variable of free text."""

    @property
    def is_marked(self) -> bool:
        """Whether its answers are rows in a table of marks, and not one code for each item."""
        return self.kind != "category" or self.per == "event"

    @property
    def has_several(self) -> bool:
        """Whether an item or event may have any number of answers."""
        return self.multiple or self.kind == "passage"

    @property
    def identity(self) -> str:
        return self.id or self.name

    def code_id(self, code: str) -> str:
        return self.code_ids.get(code, code)

    @property
    def values(self) -> tuple[float, ...]:
        """The numbers that the codes of an interval variable stand for."""
        return tuple(float(code.replace(",", ".")) for code in self.codes)

    @property
    def positive_index(self) -> int | None:
        return None if self.positive is None else self.codes.index(self.positive)

    def describe(self, code: str) -> str:
        """Give a code with its label, if it has one."""
        label = self.code_labels.get(code)
        return f"{code} ({label})" if label and label != code else code
