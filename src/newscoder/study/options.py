"""How sources and sheets are read. Each field is a flag, a keyword argument and a codebook's key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from newscoder.study.settings import configure

_LISTS = ("variables", "exclude", "where", "missing", "keywords")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    id_column: str | None = None
    text_column: str | None = None
    date_column: str | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    worksheet: str | None = None
    split_on: str | None = None
    first_date: str | None = None
    metadata: str | None = None
    skip_unreadable: bool = False


@dataclass(frozen=True, kw_only=True)
class StudyOptions(ReadOptions):
    variables: Sequence[str] = ()
    exclude: Sequence[str] = ()
    where: Sequence[str] = ()
    missing: Sequence[str] = ()
    coder_column: str | None = None
    group_column: str | None = None


def read_options(options: Mapping[str, Any], owner: str) -> ReadOptions:
    return configure(ReadOptions, as_settings(options), owner)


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
