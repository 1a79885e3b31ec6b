"""`newscoder evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from newscoder.cli.command import Outcome
from newscoder.cli.flags import CodebookFile, MarkTables, ModelFolder, Sheets, Sources
from newscoder.cli.reliability import code_command, reliability_summary
from newscoder.core.options import StudyOptions
from newscoder.llm.options import HintOptions
from newscoder.training.options import EvaluateOptions


def evaluate(
    model: ModelFolder,
    sources: Sources,
    *,
    out: Annotated[Path | None, Option(metavar="DIR", help="A folder for the full report.")] = None,
    codes: Sheets = None,
    marks: MarkTables = None,
    codebook: CodebookFile = None,
    options: EvaluateOptions,
    hinting: HintOptions,
    reading: StudyOptions,
) -> Outcome:
    """Test a model on other coded texts, such as those of another year or country."""
    import newscoder

    report = newscoder.evaluate(
        model,
        sources,
        out=out,
        codes=codes or None,
        marks=marks or None,
        codebook=codebook,
        options=options,
        hinting=hinting,
        reading=reading,
    )
    written = f"Read {out / 'report.html'}." if out else "Add --out DIR for the full report."
    return Outcome(
        report.to_dict(),
        [*reliability_summary(report), f"\n{written}"],
        code_command(model, report, hinting),
    )
