"""`newscoder explore`."""

from pathlib import Path
from typing import Annotated

from rich.console import RenderableType
from typer import Argument, Option

from newscoder.cli.command import Outcome
from newscoder.cli.terminal import table
from newscoder.exploration.options import ExploreOptions, ExploreReading


def explore(
    source: Annotated[list[str], Argument(metavar="SOURCE...", help="Files, folders, globs or a study.")],
    out: Annotated[Path, Option(metavar="DIR", help="A folder for the tables and a report.")],
    options: ExploreOptions,
    reading: ExploreReading,
) -> Outcome:
    """Group texts into themes and find their phrases, to get ideas for a codebook."""
    from newscoder.exploration import explore as workflow
    from newscoder.exploration.result import NO_FINDINGS

    result = workflow.explore(source, out=out, options=options, reading=reading)
    rows = [(str(theme.number), theme.name, theme.steadiness) for theme in result.at()]
    summary: list[RenderableType] = [
        table(("theme", "phrases", "in halves of the corpus"), rows),
        NO_FINDINGS,
    ]
    return Outcome(result.to_dict(), summary, f"open {out / 'report.html'}")
