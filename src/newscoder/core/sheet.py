"""A table read whole, with what its file says about its columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from unicodedata import normalize

import pandas as pd

from newscoder.core.errors import NewscoderError, suggest


@dataclass(frozen=True)
class ColumnNotes:
    label: str = ""
    code_labels: Mapping[str, str] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    no_variable: str = ""
    """Why the column holds no codes, such as a survey tool's bookkeeping."""
    multiple_choice: bool = False
    """A cell may hold several codes, as a JSON list."""
    is_copied: bool = False
    """A row was split into one for each coder, and each has a copy of this cell."""


SPANS = ColumnNotes(no_variable="it marks passages, so give the file as a table of marks")


@dataclass(frozen=True)
class Sheet:
    name: str
    frame: pd.DataFrame
    """Every cell is text, and the index is the row's number as the user sees it."""
    notes: Mapping[str, ColumnNotes] = field(default_factory=dict)


def column_key(name: str) -> str:
    """Headers match whatever their case or spacing."""
    return " ".join(normalize("NFC", name).casefold().split())


def find_column(wanted: str, columns: Iterable[str]) -> str | None:
    return next((column for column in columns if column_key(column) == column_key(wanted)), None)


def matching(pattern: str, columns: Iterable[str]) -> list[str]:
    """Find the columns that a name, or a pattern such as `MF02_*`, stands for."""
    key = column_key(pattern)
    return [column for column in columns if column_key(column) == key or fnmatchcase(column_key(column), key)]


def chosen(patterns: Iterable[str], variables: Sequence[str], owner: str) -> set[str]:
    """Find the variables that `-v` or `--exclude` stands for. Each pattern must match one."""
    found: set[str] = set()
    for pattern in patterns:
        if not (names := matching(pattern, variables)):
            raise NewscoderError(f'{owner} has no variable "{pattern}". {suggest(pattern, variables)}')
        found.update(names)
    return found
