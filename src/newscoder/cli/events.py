"""`newscoder events`."""

from pathlib import Path
from typing import Annotated

from rich.console import RenderableType
from typer import Argument, Option

from newscoder.cli.command import Outcome
from newscoder.cli.terminal import table
from newscoder.core.errors import count
from newscoder.linking.options import EventsOptions, EventsReading


def events(
    coded: Annotated[
        str, Argument(metavar="CODED", help="The output of code or merge, or a table of texts.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="A folder for the list, the counts and a report.")],
    options: EventsOptions,
    reading: EventsReading,
) -> Outcome:
    """Tell which reports are of one event, list the events, and count them."""
    from newscoder.linking import events as workflow

    result = workflow.events(coded, out=out, options=options, reading=reading)
    found = f"{count(len(result.reports), 'report')} tell of {count(len(result.events), 'event')}"
    rows = [
        (
            *(row.group or "all", f"{row.listed:,}", f"{row.checked:,}"),
            "none" if row.count is None else f"{row.count:,.0f}",
            "{:,.0f} to {:,.0f}".format(*row.count_ci) if row.count_ci else "",
        )
        for row in result.counts
    ]
    summary: list[RenderableType] = [f"{found}. The list is {out / 'events.csv'}."]
    if options.by or options.codes is not None:
        summary.append(table(("group", "listed", "texts checked", "corrected", "95% interval"), rows))
    if len(result.doubtful):
        summary.append(
            f'{count(len(result.doubtful), "link")} could go either way. To decide some, fill in "same" in a '
            f"copy of {out / 'doubtful.csv'}, and give it with --links."
        )
    if options.sample:
        step = (
            f"fill in {options.sample}. Then run this again with --codes in place of --sample, and --force."
        )
    elif options.codes is None:
        step = f"open {out / 'report.html'}. For counts with intervals, add --sample check.xlsx --force."
    else:
        step = f"open {out / 'report.html'}"
    return Outcome(result.to_dict(), summary, step)
