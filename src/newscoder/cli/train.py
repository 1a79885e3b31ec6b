"""`newscoder train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from newscoder.cli.command import Outcome
from newscoder.cli.flags import CodebookFile, MarkTables, Sheets
from newscoder.cli.reliability import code_command, reliability_summary
from newscoder.core.options import StudyOptions
from newscoder.llm.options import HintOptions
from newscoder.training.options import TrainOptions


def train(
    *,
    sources: Annotated[
        list[str] | None, Argument(metavar="SOURCE", help="Files, folders or globs with the texts.")
    ] = None,
    out: Annotated[Path, Option(metavar="MODEL", help="The folder for the model and its report.")],
    codes: Sheets = None,
    marks: MarkTables = None,
    codebook: CodebookFile = None,
    options: TrainOptions,
    hinting: HintOptions,
    reading: StudyOptions,
) -> Outcome:
    """Learn the variables of a coding sheet, and report how reliable each is."""
    import newscoder
    from newscoder.model.prompts import examples_folder

    report = newscoder.train(
        sources or None,
        out=out,
        codes=codes or None,
        marks=marks or None,
        codebook=codebook,
        options=options,
        hinting=hinting,
        reading=reading,
    ).report
    read = f"Read {out / 'report.html'}."
    if report.has_quotes:
        read = f"Read {examples_folder(out) / 'report.html'}, which quotes your texts and so lies beside it."
    return Outcome(
        report.to_dict(),
        [*reliability_summary(report), f"\nThe model is in {out}. {read}"],
        code_command(out, report, hinting),
    )
