"""`newscoder agreement`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.console import RenderableType
from typer import Argument, Option

from newscoder.cli.command import Outcome
from newscoder.cli.flags import CodebookFile
from newscoder.cli.terminal import table
from newscoder.core.errors import count, some
from newscoder.core.options import StudyOptions
from newscoder.core.wording import alpha_figure, alpha_with_interval, figure, percent
from newscoder.intercoder.options import AgreementOptions

if TYPE_CHECKING:
    from newscoder.intercoder.result import CoderAgreement


def agreement(
    options: AgreementOptions,
    reading: StudyOptions,
    sheets: Annotated[
        list[str] | None,
        Argument(metavar="SHEET", help="One sheet with a column of coders, or a sheet from each."),
    ] = None,
    marks: Annotated[
        list[str] | None,
        Option(
            metavar="FILE", help="A table of marks with a column of coders, or one from each. Repeatable."
        ),
    ] = None,
    codebook: CodebookFile = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="A folder for the page and the disagreements, or a table for the latter."),
    ] = None,
) -> Outcome:
    """Measure how well people agree, find out why they don't, and list what is to be settled."""
    from newscoder.intercoder import agreement as workflow

    result = workflow.agreement(
        sheets, marks=marks, codebook=codebook, out=out, options=options, reading=reading
    )
    summary = [*result.summary, *_figures(result), *(f"\n{cause.advice}" for cause in result.causes)]
    is_folder = out is not None and out.expanduser().is_dir()
    if out:
        summary.append(f"\nRead {out / workflow.PAGE}." if is_folder else f"\nWrote {out}.")
    if not (unsettled := result.disputed - result.settled):
        next_step = "give the texts and these sheets to newscoder train."
    elif out is None:
        next_step = "add --out agreement for a page of details, and a table to settle the disagreements in."
    elif result.events is not None and not is_folder:
        next_step = "name a folder with --out, which then has the coders' events side by side too."
    elif result.events is not None:
        next_step = (
            f'put an x in the column "decision" of {out / workflow.EVENTS_TO_SETTLE} for each event that '
            "stands, and give it to train as one more --codes sheet."
        )
        if any(entry.disagreements for entry in result.variables.values() if entry.variable.per == "item"):
            next_step += f" The other disagreements are in {out / workflow.TO_SETTLE}."
    else:
        next_step = (
            f'settle {count(unsettled, "disagreement")} in the column "decision" of '
            f"{out / workflow.TO_SETTLE if is_folder else out}. Then give it to train as one more --codes "
            "sheet."
        )
    return Outcome(result.to_dict(), summary, next_step)


def _figures(result: "CoderAgreement") -> list[RenderableType]:
    rows, without, unsure, constant = [], [], [], []
    for name, entry in result.variables.items():
        scores, figures = entry.scores, entry.figures()
        kappa = figure(scores.kappa) + (f" ({figures['kappa_kind']})" if figures["kappa_kind"] else "")
        rows.append(
            (
                *(name, f"{scores.items:,}", percent(scores.agreement, 0)),
                kappa if entry.variable.kind == "category" else "",
                alpha_with_interval(scores.alpha, scores.alpha_ci)
                + (f" ({entry.measure})" if entry.measure else ""),
                *(figures["verdict"] or "", some(entry.disagreements, 2)),
            )
        )
        if alphas := entry.breakdown.alpha_without:
            without.append(
                [name, *(alpha_figure(alphas[one]) if one in alphas else "" for one in result.coders)]
            )
        if scores.alpha is None and scores.items and entry.variable.kind != "text":
            constant.append(name)
        if entry.is_unsure:
            unsure.append(name)
    remarks = {
        "The interval reaches into a lower verdict, which more double-coded items would settle, for": unsure,
        "Kappa and alpha are not defined where the shared items all have one code": constant,
    }
    return [
        table(("variable", "items", "agreement", "kappa", "alpha [95%]", "verdict", "disagree on"), rows),
        *([table(("alpha without", *result.coders), without)] if without and len(result.coders) <= 8 else []),
        *(f"{remark}: {some(names, 8)}." for remark, names in remarks.items() if names),
    ]
