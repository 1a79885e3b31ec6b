"""`newscoder regress`."""

from pathlib import Path
from typing import Annotated

from rich.console import RenderableType
from typer import Argument, Option

from newscoder.cli.command import Outcome
from newscoder.cli.terminal import table
from newscoder.regression.options import RegressOptions, RegressSettings


def regress(
    coded: Annotated[
        Path, Argument(metavar="CODED", help="The output of code, merge or any other classifier.")
    ],
    formula: Annotated[
        str,
        Option(metavar="TEXT", help='As in R, such as "protest ~ outlet + year". Fixed effects follow a |.'),
    ],
    options: RegressOptions,
    settings: RegressSettings,
    codes: Annotated[
        list[str] | None,
        Option(
            "--codes", metavar="SHEET", help="Human codes for a random sample of the archive. Repeatable."
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A folder for the report, tables and chart.")
    ] = None,
) -> Outcome:
    """Fit a regression on a machine's codes, corrected by a sample that people checked."""
    from newscoder.regression import regress as workflow
    from newscoder.regression.tables import prospects, regression_tables

    regression = workflow.regress(coded, codes or None, formula, out=out, options=options, settings=settings)
    summary: list[RenderableType] = []
    for each in regression_tables(regression):
        summary += [each.caption, table(each.headers, each.rows)]
    step = (
        f"open {out / 'report.html'}" if out else "add --out regression for a report with a chart and tables."
    )
    return Outcome(regression.to_dict(), [*summary, *regression.notes, *prospects(regression)], step)
