from pathlib import Path
from typing import Annotated

from typer import Option

from newscoder.cli.command import Outcome
from newscoder.cli.flags import Device, Force, ModelFolder, Quotes, Seed, Sources, StudyFlags
from newscoder.cli.reliability import reliability_summary
from newscoder.cli.terminal import command_line


def evaluate(
    model: ModelFolder,
    sources: Sources,
    study: StudyFlags,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Give the scores for each value of a column too.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="A folder for the full report.")] = None,
    quotes: Quotes = True,
    seed: Seed = 0,
    device: Device = "auto",
    force: Force = False,
) -> Outcome:
    """Test a model on other coded texts, such as those of another year or country."""
    import newscoder

    report = newscoder.evaluate(
        model, sources, by=by, out=out, force=force, quotes=quotes, seed=seed, device=device, **study.given()
    )
    written = f"Read {out / 'report.html'}." if out else "Add --out DIR for the full report."
    return Outcome(
        report.to_dict(),
        [*reliability_summary(report), f"\n{written}"],
        command_line("code", model, "ARCHIVE", "--out", "coded.xlsx"),
    )
