"""`newscoder merge`."""

from pathlib import Path
from typing import Annotated

from rich.console import RenderableType
from typer import Argument, Option

from newscoder.archive.options import MergeOptions, MergeReading
from newscoder.cli.command import Outcome
from newscoder.cli.terminal import command_line, table
from newscoder.core.errors import count


def merge(
    coded: Annotated[str, Argument(metavar="CODED", help="The output of code or of another classifier.")],
    codes: Annotated[
        list[str],
        Option(
            "--codes",
            "--known",
            metavar="SHEET",
            help="People's codes: for review, training or validation. Repeatable.",
        ),
    ],
    out: Annotated[
        Path, Option(metavar="FILE", help="The table to write: CSV, XLSX, Parquet, JSONL, SAV or DTA.")
    ],
    options: MergeOptions,
    reading: MergeReading,
) -> Outcome:
    """Write the final data set: people's codes where there are any, and else the model's."""
    from newscoder.merging import merge as workflow
    from newscoder.merging.result import Merged

    merged = workflow.merge(coded, codes, out=out, options=options, reading=reading)
    assert isinstance(merged, Merged)
    rows = [(name, *(f"{n:,}" for n in numbers)) for name, *numbers in merged.to_frame().to_numpy().tolist()]
    summary: list[RenderableType] = [
        f"Wrote {count(merged.rows, 'row')} to {out}.",
        table(("variable", "by people", "by the model", "changed by people"), rows),
        "The merged data get their verdict from a random sample of the items that nobody reviewed.",
    ]
    if merged.samples:
        sheets = [word for sheet in merged.samples for word in ("--codes", sheet)]
        step = command_line("estimate", out, *sheets, "--out", "findings")
    else:
        step = command_line("sample", out, "--for", "validation", "-n", 200, "--out", "check.xlsx")
    return Outcome(merged.to_dict(), summary, step)
