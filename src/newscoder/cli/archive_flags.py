"""The flags that `sample` and `estimate` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from newscoder.cli.flags import Flags

CodedArchive = Annotated[
    Path, Argument(metavar="CODED", help="The output of code, or of any other classifier.")
]
By = Annotated[
    list[str] | None,
    Option("--by", metavar="COLUMN", help="A column of the archive, or year, month or week. Repeatable."),
]


@dataclass(frozen=True, kw_only=True)
class ArchiveFlags(Flags):
    variables: Annotated[
        list[str] | None,
        Option(
            "-v", "--variable", metavar="VARIABLE", help="Take only this variable or pattern. Repeatable."
        ),
    ] = None
    exclude: Annotated[
        list[str] | None, Option(metavar="VARIABLE", help="Leave out this variable. Repeatable.")
    ] = None
    where: Annotated[
        list[str] | None,
        Option(metavar="CONDITION", help='Keep items such as "year=2020" or "copy!=1". Repeatable.'),
    ] = None
