"""Flags that several commands share, so that each is spelled and explained once."""

from dataclasses import Field
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from newscoder.core.api import flag_of


def switch(name: str, help: str, **settings: Any) -> Any:
    """A flag that takes no value. Without a metavar, Typer's help would show one."""
    return Option(name, metavar="", help=help, **settings)


def as_flag(option: Field[Any]) -> Parameter:
    """Give Typer's form of an option that a job declares."""
    flag = flag_of(option)
    names = flag.names or [f"--{option.name.replace('_', '-')}"]
    kind: Any = Literal[tuple(flag.choices)] if flag.choices else flag.kind
    declared = Option(
        *names,
        metavar=flag.metavar or "|".join(flag.choices),
        help=f"{flag.help} Repeatable." if flag.repeatable else flag.help,
        case_sensitive=False,
        rich_help_panel=flag.panel,
    )
    return Parameter(
        option.name,
        Parameter.KEYWORD_ONLY,
        default=None if flag.repeatable else option.default,
        annotation=Annotated[(list[kind] if flag.repeatable else kind) | None, declared],
    )


Sources = Annotated[list[str], Argument(metavar="SOURCE", help="Files, folders or globs with the texts.")]
ModelFolder = Annotated[Path, Argument(metavar="MODEL", help="A folder written by train or compare.")]
Force = Annotated[bool, switch("--force", "Replace an output that exists.")]
Language = Annotated[
    str | None, Option(metavar="CODE", help="The texts' language, such as de. The default is en.")
]
CodebookFile = Annotated[
    str | None,
    Option(
        metavar="FILE", help="A TOML codebook, or a shipped one: suicide-reporting, protest, protest-events."
    ),
]
Sheets = Annotated[
    list[str] | None,
    Option("--codes", metavar="SHEET", help="A sheet of human codes, joined to the texts by id. Repeatable."),
]
MarkTables = Annotated[
    list[str] | None,
    Option("--marks", metavar="FILE", help="A table of people's passages, values and events. Repeatable."),
]
