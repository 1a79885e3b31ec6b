"""`newscoder update`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from newscoder.cli.command import Outcome
from newscoder.cli.terminal import command_line
from newscoder.core.errors import count, some
from newscoder.project.options import UpdateOptions


def update(
    study: Annotated[Path, Argument(metavar="STUDY", help="The study's folder.")],
    options: UpdateOptions,
    source: Annotated[
        list[str] | None, Argument(metavar="[SOURCE]...", help="New downloads: files, folders or globs.")
    ] = None,
) -> Outcome:
    """Add new downloads to a study, code only those, and refresh its findings."""
    from newscoder.project import update as workflow

    result = workflow.update(study, source or (), options=options)
    summary = []
    if source:
        summary.append(f"Read {count(result.found, 'text')}, and added {result.added:,} to the study.")
    if result.coded:
        summary.append(f"The model coded {count(result.coded, 'text')}.")
    if result.refreshed:
        summary.append(f"Brought up to date: {some(result.refreshed, 12)}.")
    if result.round:
        summary.append(f"People have {count(result.to_check, 'item')} to code in the round {result.round}.")
    elif result.waits_for:
        summary.append(f"There are no new findings. {result.waits_for}")
    if result.out_of_date:
        summary.append(f"Out of date until then: {some(result.out_of_date, 12)}.")
    needs_people = result.round or result.waits_for
    step = command_line("open", study) if needs_people else ""
    return Outcome(result.to_dict(), summary or ["Everything is up to date."], step)
