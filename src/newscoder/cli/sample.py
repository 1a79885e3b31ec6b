"""`newscoder sample`."""

from collections.abc import Mapping
from itertools import compress
from pathlib import Path
from typing import Annotated, Any

from rich.console import RenderableType
from typer import Argument, Option

from newscoder.cli.command import Outcome
from newscoder.cli.terminal import command_line, table
from newscoder.core.api import given
from newscoder.core.draw import RANDOM_PURPOSES, Purpose
from newscoder.core.errors import count
from newscoder.core.options import StudyOptions
from newscoder.core.wording import figure
from newscoder.sampling.options import SampleOptions, SampleReading

_ALSO_ESTIMATE = ("id_column", "text_column", "date_column", "date_order")


def sample(
    coded: Annotated[
        list[str],
        Argument(
            metavar="CODED", help="The output of code or of another classifier. For a pilot, the texts."
        ),
    ],
    purpose: Annotated[
        Purpose,
        Option(
            "--for",
            metavar="PURPOSE",
            case_sensitive=False,
            help="pilot: the first sheets, from uncoded texts. training: the items that teach a model most. "
            "review: those it likely got wrong. validation: a random sample, for estimate.",
        ),
    ],
    out: Annotated[
        Path,
        Option(metavar="PATH", help="The sheet to fill in, best an .xlsx file. With --coder, a folder."),
    ],
    options: SampleOptions,
    reading: SampleReading,
    n: Annotated[
        int | None, Option("-n", min=1, metavar="N", help="How many different items to draw.")
    ] = None,
) -> Outcome:
    """Draw items for people to code: to start a study, to train or review a model, or to check its shares."""
    from newscoder.sampling import sample as workflow

    sheet = workflow.sample(coded, n, purpose=purpose, out=out, options=options, reading=reading)
    facts = dict(sheet.attrs)
    verdicts = facts.pop("verdicts")
    data = {**facts, "variables": {name: {"verdict": said} for name, said in verdicts.items()}}
    review = _review(facts, verdicts) if purpose == "review" else []
    if sheet.empty:
        return Outcome({**data, "out": None}, [*review, "No sheet was written."])
    summary: list[RenderableType] = [f"Drew {count(facts['n'], 'item')} for {purpose} into {out}.", *review]
    if options.coders:
        sizes = data["coders"] = sheet["coder"].value_counts(sort=False).to_dict()
        summary.append(
            table(("workbook", "items"), [(f"{name}.xlsx", f"{n:,}") for name, n in sizes.items()])
        )
        if len(sizes) > 1 and not options.overlap:
            summary.append(
                "No item goes to two coders, so their agreement cannot be measured. See --overlap."
            )
    if any(verdicts.values()) and not review:
        summary.append(
            table(("variable", "model's verdict"), [(v, said or "unknown") for v, said in verdicts.items()])
        )
    if purpose in RANDOM_PURPOSES:
        summary.append(
            "The rows are in random order. Code from the top, and leave the grey sample_ columns as they are."
        )
    else:
        summary.append("The most useful items come first, so you can stop early. They are no random sample.")
    return Outcome(data, summary, _next_step(coded, purpose, out, facts, options, reading))


def _review(facts: Mapping[str, Any], verdicts: Mapping[str, Any]) -> list[RenderableType]:
    review, size = facts["review"], facts["n"]
    target, recall, outlooks = review["target"], review["recall"], review["variables"]
    goal = (
        f" to reach a recall of {recall:g}"
        if recall
        else f" to reach an alpha of {target:g}"
        if target
        else ""
    )
    if size:
        price = f"That is {review['share']:.1%} of {count(facts['draw']['scope'], 'item')}"
        price += f",{goal} with a margin." if goal else "."
    else:
        price = f"Finish the earlier sheet{goal}." if review["waiting"] else f"Nothing needs review{goal}."
    shown = {
        "variable": True,
        "model's verdict": any(verdicts.values()),
        "positive items read" if recall else "alpha now": True,
        "after the review": bool(size or review["waiting"]),
        "items for it alone": bool(size and goal and len(outlooks) > 1),
    }
    rows = [
        (
            name,
            verdicts[name] or "unknown",
            figure(outlook["now"]),
            figure(outlook["expected"]),
            f"{outlook['items_alone'] or 0:,}",
        )
        for name, outlook in outlooks.items()
    ]
    forecasts: list[RenderableType] = [
        table(list(compress(shown, shown.values())), (list(compress(row, shown.values())) for row in rows)),
        "These are forecasts, and no verdicts. Those come from a random sample of the unreviewed rest.",
    ]
    counts = {
        "Left blank by the model, and so first in the sheet": review["abstained"],
        "Also needed, and in the random sample already, whose sheet merge needs too": review["sampled"],
        "Needed, and still blank in an earlier sheet": review["waiting"],
    }
    return [
        price,
        *(forecasts if rows else ["The items with the most doubtful marks come first."]),
        *(f"{text}: {count(number, 'item')}." for text, number in counts.items() if number),
    ]


def _next_step(
    coded: list[str],
    purpose: str,
    sheets: Path,
    facts: Mapping[str, Any],
    options: SampleOptions,
    reading: StudyOptions,
) -> str:
    from newscoder.files.sources import listed

    def flags(**values: Any) -> list[Any]:
        lists = {name: v if isinstance(v, list | tuple) else [v] for name, v in values.items() if v}
        return [
            word
            for name, given in lists.items()
            for one in given
            for word in (f"--{name.replace('_', '-')}", one)
        ]

    fill = "fill in the sheets, and" if len(options.coders) > 1 else "fill in the sheet, and"
    every = [*listed(options.codes), sheets]
    if purpose == "training":
        return f"{fill} train with {sheets}, beside any sheet that you already have."
    if purpose == "review":
        name = "final-2.csv" if Path(coded[0]).name == "final.csv" else "final.csv"
        merge = command_line("merge", *coded, *flags(codes=[*listed(options.known), *every]), "--out", name)
        return f"{fill} run {merge}"
    if purpose == "pilot" and options.overlap:
        agreement = command_line("agreement", *every, *flags(codebook=options.codebook), "--out", "agreement")
        return f"{fill} run {agreement}"
    if coded_by_model := facts.get("follows_model"):
        rest = command_line(
            "sample", *coded, "--for", "validation", "-n", 300, *flags(codes=every, known=options.known)
        )
        return f"{fill} draw a sample of the items without {coded_by_model} too: {rest} --out rest.xlsx"
    same = flags(variable=reading.variables, exclude=reading.exclude)
    same += flags(by=options.by, where=reading.where, codebook=options.codebook, roll_up=options.roll_up)
    same += ["--random"] if options.random else []
    same += flags(**{name: value for name, value in given(reading).items() if name in _ALSO_ESTIMATE})
    estimate = command_line(
        "estimate", *coded, *flags(codes=every, known=options.known), *same, "--out", "findings"
    )
    step = f"{fill} run {estimate}"
    if not (trained := facts["trained"])["archive"]:
        return step
    return (
        f"the model was trained on {count(trained['archive'], 'item')} of this archive, and the sheet "
        f"repeats {trained['sheet']:,} of them. To spare your coders those and narrow the intervals, run "
        f"this again with --known TRAINING_SHEET --force, and give estimate the same --known. Or else {step}"
    )
