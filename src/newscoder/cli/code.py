"""`newscoder code`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.console import RenderableType
from typer import Option

from newscoder.cli.command import Outcome
from newscoder.cli.flags import ModelFolder, Sources
from newscoder.cli.terminal import command_line, table
from newscoder.coding.options import CodeOptions
from newscoder.core.api import given
from newscoder.core.context import cores
from newscoder.core.errors import count, some
from newscoder.core.options import ReadOptions
from newscoder.core.recommendations import recommendation_line
from newscoder.core.scores import Verdict
from newscoder.core.wording import percent
from newscoder.llm.options import HintOptions

if TYPE_CHECKING:
    from newscoder.coding.result import Coded

USABLE = (Verdict.RELIABLE, Verdict.TENTATIVE)


def code(
    model: ModelFolder,
    sources: Sources,
    out: Annotated[
        Path, Option(metavar="FILE", help="A .csv, .xlsx, .parquet, .jsonl, .sav, .dta or .predict file.")
    ],
    marks_out: Annotated[
        Path | None, Option(metavar="FILE", help="A table for passages, numbers, dates, places and events.")
    ] = None,
    *,
    options: CodeOptions,
    hinting: HintOptions,
    reading: ReadOptions,
) -> Outcome:
    """Code an archive with a model. If it is interrupted, the same command goes on."""
    from newscoder.coding import code as workflow

    options = replace(options, workers=options.workers or cores())
    coded = workflow.code(
        model, sources, out=out, marks_out=marks_out, options=options, hinting=hinting, reading=reading
    )
    assert isinstance(coded, workflow.Coded)
    if out.suffix.lower() == ".predict":
        return Outcome(coded.to_dict(), _summary(coded))
    texts = [] if options.with_text else _source_flags(sources, reading)
    check = ("-n", min(300, coded.meta.rows), "--for", "validation", "--out", "check.xlsx")
    return Outcome(coded.to_dict(), _summary(coded), command_line("sample", out, *texts, *check))


def _summary(coded: "Coded") -> list[RenderableType]:
    meta, rows = coded.meta, []
    for variable in meta.variables:
        counts = coded.counts[variable.name]
        shown = [variable.positive] if variable.positive else sorted(counts, key=lambda code: -counts[code])
        total = sum(counts.values())
        shares = (
            f"{variable.describe(code)}: {percent(counts[code] / total if total else None)}" for code in shown
        )
        base = f" of the {count(total, 'row')} with {variable.only_if}" if variable.only_if else ""
        rows.append((variable.name, str(meta.verdicts[variable.name]), some(shares, 4) + base))
    units = "" if meta.unit == "document" else f" as {count(meta.rows, meta.unit)}"
    summary: list[RenderableType] = [
        *(f"{step.criterion} left out {count(step.excluded, 'document')}." for step in coded.exclusions),
        f"Coded {count(coded.documents, 'document')}{units} into {coded.out}.",
        *(
            f"{asked.model} was asked about {count(asked.usage.texts, 'text')}."
            for asked in meta.language_models
        ),
    ]
    if coded.new_documents < coded.documents:
        summary.append(f"{coded.new_documents:,} of them had to be coded in this run.")
    if rows:
        summary.append(table(("variable", "verdict", "raw share"), rows))
    if coded.marks_out:
        events = f" They describe {count(coded.events, 'event')}, repeats included." if coded.events else ""
        found = [(name, str(meta.verdicts[name]), f"{number:,}") for name, number in coded.marks.items()]
        summary += [
            f"The marks are in {coded.marks_out}.{events}",
            table(("variable", "verdict", "marks"), found),
        ]
    summary.append(
        "Raw figures hold the model's mistakes. estimate corrects them from a sample that you check."
    )
    if weak := [name for name, verdict in meta.verdicts.items() if verdict not in USABLE]:
        summary.append(f"Do not take these codes for a human coder's: {some(weak, 12)}.")
    if ways := [line for name, scores in meta.scores.items() if (line := recommendation_line(name, scores))]:
        summary += [*ways, "sample --for review picks the doubtful items, and merge puts people's codes in."]
    return summary


def _source_flags(sources: list[str], reading: ReadOptions) -> list[str]:
    """Tell sample where the texts are, and how they were read."""
    words = [word for source in sources for word in ("--source", source)]
    for name, value in given(reading).items():
        words += [f"--{name.replace('_', '-')}", *([] if value is True else [value])]
    return words
