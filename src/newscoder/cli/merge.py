"""`newscoder merge`."""

from pathlib import Path
from typing import Annotated

from rich.console import RenderableType
from typer import Argument, Option

from newscoder.cli.command import Outcome
from newscoder.cli.terminal import command_line, table
from newscoder.core.errors import count
from newscoder.merging.options import MergeOptions, MergeReading


def merge(
    coded: Annotated[str, Argument(metavar="CODED", help="The output of code or of another classifier.")],
    out: Annotated[
        Path, Option(metavar="FILE", help="The table to write: CSV, XLSX, Parquet, JSONL, SAV or DTA.")
    ],
    options: MergeOptions,
    reading: MergeReading,
    codes: Annotated[
        list[str] | None,
        Option(
            "--codes",
            "--known",
            metavar="SHEET",
            help="People's codes: for review, training or validation. Repeatable.",
        ),
    ] = None,
) -> Outcome:
    """Write the final data set: people's codes where there are any, and else the model's."""
    from newscoder.merging import merge as workflow
    from newscoder.merging.result import Merged

    merged = workflow.merge(coded, codes or None, out=out, options=options, reading=reading)
    assert isinstance(merged, Merged)
    rows = [(name, *(f"{n:,}" for n in numbers)) for name, *numbers in merged.to_frame().to_numpy().tolist()]
    summary: list[RenderableType] = [f"Wrote {count(merged.rows, 'row')} to {out}."]
    if rows:
        summary += [
            table(("variable", "by people", "by the model", "changed by people"), rows),
            "The merged data get their verdict from a random sample of the items that nobody reviewed.",
        ]
    if merged.marks_out:
        marks = [(name, f"{n['human']:,}", f"{n['model']:,}") for name, n in merged.marks.items()]
        summary += [
            f"Wrote the marks to {merged.marks_out}.",
            table(("marks", "by people", "by the model"), marks),
        ]
    if merged.samples:
        sheets = [word for sheet in merged.samples for word in ("--codes", sheet)]
        step = command_line("estimate", out, *sheets, "--out", "findings")
    else:
        step = command_line("sample", out, "--for", "validation", "-n", 300, "--out", "check.xlsx")
    return Outcome(merged.to_dict(), summary, step)
