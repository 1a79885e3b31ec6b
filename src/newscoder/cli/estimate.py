"""`newscoder estimate`."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.console import RenderableType
from typer import Argument, Option

from newscoder.cli.command import Outcome
from newscoder.cli.terminal import command_line, table
from newscoder.core.errors import count
from newscoder.core.wording import p_value
from newscoder.estimation.options import EstimateOptions, EstimateReading

if TYPE_CHECKING:
    from newscoder.estimation.result import Estimate, Findings, VariableFindings

_MAX_ROWS = 60
_MAX_PAIRS = 15


def estimate(
    coded: Annotated[
        list[str],
        Argument(
            metavar="CODED",
            help="The output of code, merge or another classifier. Without a model, the texts.",
        ),
    ],
    options: EstimateOptions,
    reading: EstimateReading,
    codes: Annotated[
        list[str] | None,
        Option(
            "--codes", metavar="SHEET", help="Human codes for a random sample of the archive. Repeatable."
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A folder for the report, charts, tables and per-item rows.")
    ] = None,
) -> Outcome:
    """Estimate each code's share and count in a coded archive, corrected by a sample that people checked."""
    from newscoder.estimation import estimate as workflow
    from newscoder.estimation.item_table import CORRECTED_WARNING

    findings = workflow.estimate(coded, codes or None, out=out, options=options, reading=reading)
    summary = [
        findings.design,
        *_shares(findings),
        *_tests(findings),
        *_trends(findings),
        *_differences(findings),
    ]
    if merged := findings.merged:
        summary += [table(merged.headers, merged.rows), *merged.notes]
    if more := [entry.more_to_halve for entry in findings.variables if entry.more_to_halve]:
        summary.append(f"Checking about {max(more):,} more items would halve the intervals.")
    if not findings.corrected:
        whole = ["--roll-up", "any"] if options.roll_up == "any" else []
        step = command_line("sample", *coded, "-n", 300, "--for", "validation", *whole, "--out", "check.xlsx")
    elif out:
        summary.append(f"{out / 'items.csv'} has a row for each item. {CORRECTED_WARNING}")
        step = f"open {out / 'report.html'}"
    else:
        step = "add --out findings for a report with charts and tables."
    return Outcome(findings.to_dict(), summary, step)


def _shares(findings: "Findings") -> list[RenderableType]:
    entries, corrected = findings.variables, findings.corrected
    has_model = any(entry.has_model for entry in entries)
    shown = {
        "variable": True,
        "model's verdict" if findings.merged else "verdict": any(entry.verdict for entry in entries),
        "code": True,
        f"by {', '.join(factor.name for factor in findings.factors)}": bool(findings.factors),
        "articles" if findings.roll_up else "items": True,
        "raw" if corrected else "raw, uncorrected": has_model,
        "known": any(entry.known for entry in entries),
        **dict.fromkeys(("checked", "estimate", "95% interval", "count", "its interval"), corrected),
    }
    rows = [
        (
            *(entry.title, entry.verdict or "unknown", entry.variable.describe(row.code)),
            *(row.group or "all", f"{row.items:,}", entry.level(row.code, row.raw)),
            *(f"{row.known:,}", f"{row.checked:,}", _estimate(entry, row)),
            *(
                entry.level(row.code, *row.ci or ()),
                entry.number(row.count),
                entry.number(*row.count_ci or ()),
            ),
        )
        for groups in (False, True)
        for entry in entries
        for row in entry.shown(groups)
    ]
    whole = sum(len(entry.shown_codes) for entry in entries)
    headers = list(compress(shown, shown.values()))
    parts = _first(headers, [list(compress(row, shown.values())) for row in rows], whole + _MAX_ROWS)
    if any(row.pooled for entry in entries for row in entry.shown(groups=True)):
        parts.append("* Too few of the group's items were checked, so this rests on pooling with the others.")
    return parts


def _estimate(entry: "VariableFindings", row: "Estimate") -> str:
    if row.estimate is None:
        return "missing" if row.missing else "none"
    return entry.level(row.code, row.estimate) + ("*" if row.pooled else "")


def _tests(findings: "Findings") -> list[RenderableType]:
    rows = [
        (t.variable, t.code, t.factor, f"{t.groups:,}", f"{t.chi_squared:.1f}", p_value(t.p))
        for entry in findings.variables
        for t in entry.shown_tests
    ]
    return _first(("variable", "code", "differs by", "groups tested", "chi-squared", "p"), rows, _MAX_ROWS)


def _trends(findings: "Findings") -> list[RenderableType]:
    trends = [(entry, row) for entry in findings.variables for row in entry.shown_trends]
    rows = [
        (
            t.variable,
            t.code,
            t.group or "all",
            e.change(t.code, t.slope, per=t.per),
            e.change(t.code, *t.ci, per=t.per),
            p_value(t.p),
        )
        for e, t in trends
    ]
    slope = f"points a {trends[0][1].per}" if trends else ""
    return _first(("trend of", "code", "group", slope, "95% interval", "p"), rows, _MAX_ROWS)


def _differences(findings: "Findings") -> list[RenderableType]:
    rows = [
        (
            d.variable,
            d.code,
            d.group,
            d.versus,
            entry.change(d.code, d.difference),
            entry.change(d.code, *d.ci),
        )
        for entry in findings.variables
        for d in entry.shown_differences
    ]
    return _first(("variable", "code", "group", "minus", "points", "adjusted interval"), rows, _MAX_PAIRS)


def _first(headers: Sequence[str], rows: Sequence[Sequence[str]], limit: int) -> list[RenderableType]:
    rest = [f"--out and --json have {count(len(rows) - limit, 'more row')}."] if len(rows) > limit else []
    return [table(headers, rows[:limit]), *rest] if rows else []
