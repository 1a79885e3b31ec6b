"""The options that several jobs share. Each field is a flag, a keyword argument and a codebook's key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from newscoder.core.api import option

_LISTS = ("variables", "exclude", "where", "missing", "keywords", "coders")

_reading = partial(option, panel="Reading files")
_choosing = partial(option, panel="Variables and rows")


def where_option(panel: str | None = None) -> Any:
    examples = '"source=Times", "copy!=1", "date>=2020-03" or "words>100"'
    return option((), f"Keep only what meets a condition, such as {examples}.", "CONDITION", panel=panel)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    id_column: str | None = _reading(None, "The column of ids, if not called id.", "COLUMN")
    text_column: str | None = _reading(None, "The column of texts, if not called text.", "COLUMN")
    date_column: str | None = _reading(None, "The column of dates, if not called date.", "COLUMN")
    date_order: Literal["day-first", "month-first"] | None = _reading(
        None, "How to read 01/02/2024.", choices=("day-first", "month-first")
    )
    encoding: str | None = _reading(
        None,
        "The encoding of files that are not Unicode, such as windows-1250, if letters look wrong.",
        "NAME",
    )
    worksheet: str | None = _reading(None, "The worksheet to read in a workbook.", "NAME")
    split_on: str | None = _reading(
        None,
        "Start a new document at each line that matches. A group gives its id. none splits nothing.",
        "REGEX",
    )
    first_date: str | None = _reading(
        None, "The first date, for transcripts whose dates have no year.", "YYYY-MM-DD"
    )
    metadata: str | None = _reading(None, "A table of more columns, joined by id.", "FILE")
    skip_unreadable: bool = _reading(False, "Leave out files that cannot be read, and list them.")


@dataclass(frozen=True, kw_only=True)
class StudyOptions(ReadOptions):
    variables: Sequence[str] = _choosing(
        (), 'Take only this variable, or a pattern such as "MF02_*".', "VARIABLE", names=("-v", "--variable")
    )
    exclude: Sequence[str] = _choosing((), "Leave out this variable.", "VARIABLE")
    where: Sequence[str] = where_option("Variables and rows")
    missing: Sequence[str] = _choosing((), 'Means "not coded", in place of NA and -9.', "CODE")
    coder_column: str | None = _choosing(None, "The column that names the coder.", "COLUMN")
    coders: Sequence[str] = _choosing(
        (), "A person who has columns of their own, such as KILL_anna.", "NAME", names=("--coder",)
    )
    repeats: Literal["corrections"] | None = _choosing(
        None,
        "Take a coder's later row for an item as a correction, even where that is not plain.",
        choices=("corrections",),
    )
    group_column: str | None = _choosing(
        None, "Rows with one value here are never split between training and test.", "COLUMN"
    )


def seed_option() -> Any:
    return option(0, "The same input and seed give the same result.", "N", minimum=0, maximum=2**31)


def device_option() -> Any:
    return option("auto", "auto, cpu, cuda or mps. auto takes a GPU if there is one.", "NAME")


def force_option() -> Any:
    return option(False, "Replace an output that exists.")


def as_settings(values: Mapping[str, Any]) -> dict[str, Any]:
    """Take a number or a path for its text, and a single value for a list of one."""
    return {
        key: as_texts(value) if key in _LISTS else value if key == "skip_unreadable" else _text(value)
        for key, value in values.items()
        if value is not None
    }


def _text(value: Any) -> Any:
    return value if isinstance(value, list | tuple | dict) else str(value)


def as_texts(value: Any) -> list[Any]:
    return [_text(each) for each in (value if isinstance(value, list | tuple | set) else [value])]
