"""`newscoder audit`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.console import RenderableType
from rich.text import Text
from typer import Option

from newscoder.cli.command import Outcome
from newscoder.cli.flags import CodebookFile, Force, Language, MarkTables, Sheets, Sources
from newscoder.cli.terminal import command_line, table
from newscoder.core.errors import count, some
from newscoder.core.options import StudyOptions

if TYPE_CHECKING:
    from newscoder.auditing.result import Audit

_BAR_WIDTH = 40


def audit(
    source: Sources,
    reading: StudyOptions,
    codes: Sheets = None,
    marks: MarkTables = None,
    codebook: CodebookFile = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A folder for the HTML report and a codebook to start from.")
    ] = None,
    language: Language = None,
    force: Force = False,
) -> Outcome:
    """Tell what is wrong with texts and codes before training, and describe them."""
    from newscoder.auditing import audit as workflow

    result = workflow.audit(
        source,
        codes or None,
        codebook,
        marks=marks or None,
        out=out,
        language=language or "en",
        force=force,
        reading=reading,
    )
    summary = [*result.summary, *_codes(result), *_corpus(result), *_problems(result)]
    mend = "mend what needs it, then " if result.problems else ""
    if not (result.variables or marks):
        next_step = "code some of these texts in a sheet with their ids, and add --codes SHEET."
    elif out is None:
        next_step = f"{mend}add --out DIR for the full report and a codebook to start from."
    else:
        given = [word for table in marks or () for word in ("--marks", table)]
        train = command_line(
            "train", *source, *given, "--codebook", out / workflow.CODEBOOK, "--out", "model"
        )
        next_step = f"{mend}run: {train}"
    if out is not None:
        summary.append(
            f"\nRead {out / workflow.PAGE}. A codebook to start from is {out / workflow.CODEBOOK}."
        )
    return Outcome(result.to_dict(), summary, next_step)


def _codes(result: "Audit") -> Iterator[RenderableType]:
    rows = [
        (
            one.variable.name,
            f"{one.n:,}",
            f"{one.not_coded:,}",
            some((f"{c}: {n:,}" for c, n in zip(one.variable.codes, one.counts, strict=True)), 12),
            "" if one.learnable else "too few examples",
        )
        for one in result.variables
    ]
    if rows:
        yield table(["variable", "coded", "not coded", "items by code", ""], rows)


def _corpus(result: "Audit") -> Iterator[RenderableType]:
    from newscoder.core.wording import percent

    yield table(
        ["", "documents", "short", "lexical density", "stop words", "special characters"],
        (
            (
                name,
                f"{c.documents:,}",
                *map(
                    percent, (c.short_share, c.lexical_density, c.stop_word_share, c.special_character_share)
                ),
            )
            for name, c in result.corpora
        ),
    )
    yield table(
        ["words in a", "", "mean", "SD", "median", "90%", "95%", "99%", "longest"],
        (
            (unit, name, *(f"{value:,.0f}" for value in vars(getattr(corpus, f"{unit}_length")).values()))
            for unit in ("document", "sentence")
            for name, corpus in result.corpora
        ),
    )
    # Three of the page's bars make one row.
    starts, heights = result.corpus.histogram_edges[:-1:3], result.corpus.histogram
    bars = [sum(heights[at : at + 3]) for at in range(0, len(heights), 3)]
    yield table(
        ["words from", "documents", ""],
        (
            (f"{start:,}", f"{bar:,}", "#" * round(_BAR_WIDTH * bar / max(bars)))
            for start, bar in zip(starts, bars, strict=True)
        ),
    )


def _problems(result: "Audit") -> Iterator[RenderableType]:
    yield (
        f"{count(len(result.problems), 'thing')} to look at:"
        if result.problems
        else "No problems were found."
    )
    for number, problem in enumerate(result.problems, 1):
        yield Text(f"\n{number}. {problem.message}", style="yellow")
        yield f"   {problem.advice}"
