"""newscoder check"""

import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text
from typer import Argument, Option

from newscoder.cli.command import Outcome
from newscoder.cli.flags import switch
from newscoder.cli.terminal import command_line, table
from newscoder.core.api import calling
from newscoder.core.errors import count
from newscoder.core.options import ReadOptions
from newscoder.guidelines.options import CheckOptions
from newscoder.guidelines.review import Status

if TYPE_CHECKING:
    from newscoder.guidelines.check import Adherence, CheckedDraft

_COLOURS = {"avoid": "red", "consider": "yellow", "good": "green", "missing": "magenta"}


def check(
    drafts: Annotated[
        list[str] | None, Argument(metavar="DRAFT", help="Files, folders or globs. - is standard input.")
    ] = None,
    *,
    options: CheckOptions,
    strict: Annotated[bool, switch("--strict", "Exit with 1 if there is something to avoid.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write a table with a row per article.")] = None,
    copy_guidelines: Annotated[
        Path | None, Option(metavar="FILE", help="Copy the pack to a file for editing, and check nothing.")
    ] = None,
    reading: ReadOptions,
) -> Outcome:
    """Check drafts against guidelines, by default those on reporting suicide. Nothing leaves this machine."""
    if copy_guidelines:
        return _copy(options.guidelines, copy_guidelines.expanduser(), options.force)
    from newscoder.files.decoding import decode
    from newscoder.guidelines.check import TYPED, check

    result = check(
        [draft for draft in drafts or () if draft != TYPED],
        text=decode(sys.stdin.buffer.read(), "Standard input", reading.encoding)
        if TYPED in (drafts or ())
        else None,
        out=out,
        options=options,
        reading=reading,
    )
    many = len(result.drafts) > 1
    shown = [] if many and out else [d for d in result.drafts if not many or d.review.findings or d.codes]
    summary = [piece for draft in shown for piece in _notes(draft)]
    summary += _overview(result) if many else ()
    summary += filter(None, [f"Wrote {out}." if out else "", result.pack.notice])
    if many:
        next_step = (
            "read the passages behind the counts, with --json."
            if out
            else "add --out table.csv for a row per article."
        )
    elif result.drafts[0].review.status == Status.CHECKED and not result.drafts[0].review.mentions_subject:
        next_step = "revise and check again. If the draft is on another subject, add --about other."
    else:
        next_step = "revise and check again, or see the notes as you type: newscoder serve"
    to_avoid = any(finding.level == "avoid" for draft in result.drafts for finding in draft.review.findings)
    return Outcome(result.to_dict(), summary, next_step, exit_code=int(strict and to_avoid))


def _copy(guidelines: str, out: Path, force: bool) -> Outcome:
    from newscoder.files.output import check_output, replacing
    from newscoder.guidelines.pack import PACKS

    with calling("check", {"guidelines": guidelines}):
        check_output(out, force)
        with replacing(out) as path:
            shutil.copyfile(PACKS.locate(guidelines), path)
    use = command_line("check", "DRAFT", "--guidelines", out)
    return Outcome({"out": out}, [f"Copied the pack {guidelines} to {out}."], f"edit it, then run: {use}")


def _notes(draft: "CheckedDraft") -> Iterator[RenderableType]:
    document = draft.document
    name = draft.file if document.id == Path(draft.file).stem else f"{draft.file}: {document.id}"
    yield Text("Standard input" if name == "-" else name, "bold")
    if draft.review.headline:
        yield Text(f"Taken for the headline: “{draft.review.headline}”")
    advised = set()
    for finding in draft.review.findings:
        place = ""
        if finding.start is not None:
            place = (
                "title"
                if finding.field == "title"
                else f"line {len(document.text[: finding.start + 1].splitlines())}"
            )
        yield Text.assemble(
            "\n", (f"{finding.level:9}", _COLOURS[finding.level]), (finding.rule, "bold"), f"  {place}"
        )
        lines = [f"“{_one_line(finding.text)}”"] if finding.text else []
        if (finding.rule, finding.better) not in advised:  # once is enough for the same advice
            lines += [
                finding.advice,
                finding.better and f"Better: {finding.better}",
                f"Source: {finding.source}",
            ]
        advised.add((finding.rule, finding.better))
        yield Padding("\n".join(filter(None, lines)), (0, 0, 0, 9), expand=False)
    if draft.codes:
        rows = [
            (
                f"{c.variable} {c.label}",
                f"{c.code} {c.code_label}",
                f"{c.confidence:.2f}",
                c.verdict,
                _one_line(c.evidence),
            )
            for c in draft.codes
        ]
        yield table(["variable", "code", "confidence", "verdict", "evidence"], rows)
    yield f"\n{draft.review.message}\n"


def _overview(result: "Adherence") -> Iterator[RenderableType]:
    frame = result.to_frame()
    statuses = ", ".join(f"{number:,} {status}" for status, number in Counter(frame["status"]).items())
    yield f"{count(len(frame), 'article')}: {statuses}. No findings is not approval."
    if any(draft.review.status == Status.OTHER_SUBJECT for draft in result.drafts):
        yield f"If all are on {result.pack.subject_name}, add --about subject."
    if partly := sum(bool(draft.review.not_checked) for draft in result.drafts):
        yield f"{count(partly, 'article')} could be checked only in part. --json says what was not checked."
    rows = [
        (rule.id, rule.level, f"{(frame[rule.id] > 0).sum():,}", f"{frame[rule.id].count():,}")
        for rule in result.pack.rule
    ]
    yield table(["rule", "level", "articles with it", "articles it applied to"], rows)


def _one_line(passage: str) -> str:
    return " ".join(passage.split())
