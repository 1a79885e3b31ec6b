"""The tables and figures of each kind of output."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from newscoder.appendices.document import Picture
from newscoder.appendices.outputs import Output
from newscoder.core.settings import adapter
from newscoder.core.wording import alpha_with_interval, figure, p_value, percent
from newscoder.linking.result import CAPTIONS
from newscoder.pages.paper import PaperTable
from newscoder.regression.result import Regression
from newscoder.regression.tables import chart_caption, regression_tables

_MAX_ROWS = 400
_FEW_PAIRS = 12
_MAX_FIGURES = 12
"""Of one output."""
_STEPS = {
    "where": "Not meeting {criterion}",
    "search": "Not matching {criterion}",
    "duplicates": "Duplicates",
    "empty": "Without a text",
}

Facts = Mapping[str, Any]


def tables_of(output: Output, positives: Mapping[str, str], is_superseded: bool = False) -> list[PaperTable]:
    """`positives` gives the code to show of each variable with two. Superseded scores are left out."""
    facts = output.facts
    match output.command:
        case "read" | "code":
            tables = [_exclusions(facts)]
        case "agreement":
            tables = [_agreement(facts.get("variables", {}))]
        case "train" | "evaluate" | "compare" if not is_superseded:
            tables = [*(PaperTable(**table) for table in facts.get("tables", ())), *_reliability(output)]
        case "merge":
            tables = [_final_data(facts["merged"]["variables"])]
        case "events":
            tables = [_events(facts["counts"], _by(output))]
        case "estimate":
            tables = list(_estimates(facts, positives, _by(output)))
        case "regress":
            tables = regression_tables(adapter(Regression).validate_python(facts))
        case _:
            tables = []
    return [table for table in tables if table.rows]


def figures_of(output: Output) -> list[Picture]:
    """A chart of shares without groups shows no more than its table."""
    files = sorted(output.path.glob("charts/*.png"))
    if output.command == "events":
        return [Picture(CAPTIONS[file.stem], file) for file in reversed(files)]
    if output.command == "regress":
        regression = adapter(Regression).validate_python(output.facts)
        return [Picture(chart_caption(regression, file.stem), file) for file in reversed(files)]
    if output.command != "estimate" or not any(row["group"] for row in output.facts.get("estimates", ())):
        return []
    listed = output.path / "charts" / "captions.json"
    captions = json.loads(listed.read_bytes()) if listed.is_file() else {}
    usual = f"Estimates{_by(output)}, with 95% intervals."
    return [Picture(captions.get(file.stem, usual), file) for file in files[:_MAX_FIGURES]]


def _by(output: Output) -> str:
    return f", by {' and '.join(output.arguments['by'])}" if output.arguments.get("by") else ""


def _exclusions(facts: Facts) -> PaperTable:
    steps = facts.get("exclusions", [])
    rows = [
        (_STEPS.get(step["step"], "{step}").format(**step), f"{step['excluded']:,}", f"{step['left']:,}")
        for step in steps
    ]
    first = [("Read", "", f"{steps[0]['excluded'] + steps[0]['left']:,}")] if steps else []
    return PaperTable("Documents excluded from the corpus.", ("Step", "Excluded", "Left"), first + rows)


def _agreement(variables: Facts) -> PaperTable:
    rows = [
        (
            name,
            f"{v['items']:,}",
            percent(v["agreement"], 0),
            figure(v["kappa"]),
            alpha_with_interval(v["alpha"], v["alpha_ci"]),
        )
        for name, v in variables.items()
    ]
    headers = ("Variable", "Items", "Agreement", "Kappa", "Alpha [95% interval]")
    return PaperTable("Agreement between the human coders.", headers, rows)


def people(output: Output) -> PaperTable:
    """A model's report knows the agreement on those of its training items that several people coded."""
    return _agreement(
        {name: v["people"] for name, v in output.facts.get("variables", {}).items() if v.get("people")}
    )


def _reliability(output: Output) -> Iterator[PaperTable]:
    """Precision and recall are given for single codes: their mean over the codes would hide a weak one."""
    basis = "on items that it had not learned from" if output.command == "evaluate" else "by cross-validation"
    if "left out of training" in output.facts.get("method", "") or output.command == "compare":
        basis = "on items that were left out of its training"
    variables = output.facts.get("variables", {})
    rows: list[Sequence[str]] = [
        (
            name,
            v["verdict"],
            f"{v['n']:,}",
            alpha_with_interval(v["alpha"], v["alpha_ci"]),
            "" if v.get("marks") else figure(v["macro_f1"]),
        )
        for name, v in variables.items()
    ]
    headers: Sequence[str] = ("Variable", "Verdict", "Items", "Alpha [95% interval]", "Macro-F1")
    yield PaperTable(f"The classifier against the human codes, {basis}.", headers, rows, text_columns=2)
    rows = [
        (name, code["code"], f"{code['n']:,}", *(figure(code[key]) for key in ("precision", "recall", "f1")))
        for name, v in variables.items()
        for code in v["codes"] or _of_marks(v)
        if v.get("marks") or v["variable"].get("positive") in (None, code["code"])
    ]
    caption = (
        f"The classifier's precision and recall, {basis}. Of a variable with two codes, the positive one is "
        "shown. Cases are the items to which people gave that code."
    )
    yield _first(caption, ("Variable", "Code", "Cases", "Precision", "Recall", "F1"), rows, 2)


def _of_marks(scores: Facts) -> list[Facts]:
    marks = scores.get("marks")
    return [{"code": "each mark", "n": marks["by_people"], **marks}] if marks else []


def _final_data(variables: Facts) -> PaperTable:
    """The classifier agrees with what it learned from, so only other items can show changes."""
    headers, keys = ["Variable", "By the classifier", "By people"], ["model", "human"]
    if any(v.get("reviewed") for v in variables.values()):
        headers, keys = (
            [*headers, "Of those, new to the classifier", "Changed"],
            [*keys, "reviewed", "changed"],
        )
    rows = [(name, *(f"{v.get(key, 0):,}" for key in keys)) for name, v in variables.items()]
    return PaperTable("Who gave the codes of the final data.", headers, rows)


def _events(counts: Sequence[Facts], by: str) -> PaperTable:
    rows = [
        (
            *(row["group"] or "all", f"{row['listed']:,}", f"{row['checked']:,}"),
            f"{row['count']:,.0f}" if row["count_ci"] else "none",
            "{:,.0f} to {:,.0f}".format(*row["count_ci"]) if row["count_ci"] else "",
        )
        for row in counts
    ]
    headers = ("Group", "Listed", "Texts checked", "Corrected", "95% interval")
    return _first(f"Distinct events, as listed and as corrected by the checked sample{by}.", headers, rows, 1)


def _estimates(facts: Facts, positives: Mapping[str, str], by: str) -> Iterator[PaperTable]:
    def shown(key: str) -> list[Facts]:
        return [
            row for row in facts.get(key, ()) if positives.get(row["variable"]) in (None, row.get("code"))
        ]

    def interval(row: Facts, form: Callable[[float], str]) -> str:
        return " to ".join(map(form, row["ci"])) if row["ci"] else ""

    def points(share: float) -> str:
        return f"{100 * share:+z.1f}"

    def names(row: Facts) -> list[str]:
        variable = f"{row['variable']}, among {row['base']}" if row.get("base") else row["variable"]
        return [variable, row["code"], (row["group"] or "all") + (" (pooled)" if row.get("pooled") else "")]

    estimates = sorted(shown("estimates"), key=lambda row: row["group"] is not None)
    rows: list[Sequence[str]] = [
        (
            *names(row),
            *(f"{row.get(key, 0):,}" for key in ("items", "known", "checked")),
            "" if row["raw"] is None else percent(row["raw"]),
            percent(row["estimate"]) if row["ci"] else "none",
            interval(row, percent),
        )
        for row in estimates
    ]
    headers: Sequence[str]
    headers = ("Variable", "Code", "Group", "Items", "Known", "Checked", "Raw", "Estimate", "95% interval")
    legend = "Checked items were drawn at random, and people had coded the known ones before."
    if any(row.get("pooled") for row in estimates):
        legend += " A pooled group has few checked items, and borrows from the other groups."
    yield _first(f"Shares of the codes, raw and corrected{by}. {legend}", headers, rows, 3)
    rows = [
        (*names(row), f"{row['count']:,.0f}", "{:,.0f} to {:,.0f}".format(*row["count_ci"]))
        for row in estimates
        if row.get("count_ci")
    ]
    weighted = f", weighted by {facts['weight']}" if facts.get("weight") else ""
    headers = ("Variable", "Code", "Group", "Count", "95% interval")
    yield _first(f"Corrected numbers of items{by}{weighted}.", headers, rows, 3)
    rows = [
        (
            row["variable"],
            row["code"],
            row["factor"],
            f"{row['groups']:,}",
            figure(row["chi_squared"], 1),
            p_value(row["p"]),
        )
        for row in shown("tests")
    ]
    headers = ("Variable", "Code", "Factor", "Groups", "Chi-squared", "p")
    yield _first("Tests of whether the groups differ at all.", headers, rows, 3)
    rows = [
        (
            row["variable"],
            row["group"] or "all",
            figure(row["estimate"]) if row["ci"] else "none",
            interval(row, figure),
        )
        for row in facts.get("means", ())
    ]
    yield _first(f"Corrected means{by}.", ("Variable", "Group", "Estimate", "95% interval"), rows, 2)
    differences, caption = shown("differences"), f"Differences between groups{by}, in percentage points."
    if all("p" in row for row in differences):
        caption += " The intervals are adjusted for all pairs, by Bonferroni's method."
    if len(differences) > _FEW_PAIRS:
        caption += f" Of {len(differences):,} pairs, those are shown whose interval leaves out zero."
        differences = [row for row in differences if row["ci"][0] * row["ci"][1] > 0]
    rows = [
        (
            row["variable"],
            row["code"],
            f"{row['group']} minus {row['versus']}",
            points(row["difference"]),
            interval(row, points),
        )
        for row in differences
    ]
    headers = ("Variable", "Code", "Groups", "Difference", "95% interval")
    yield _first(caption, headers, rows, 3)
    rows = [
        (
            row["variable"],
            row["code"],
            row["group"] or "all",
            f"{points(row['slope'])} a {row['per']}",
            interval(row, points),
        )
        for row in shown("trends")
    ]
    yield _first(
        "Trends, in percentage points.", ("Variable", "Code", "Group", "Change", "95% interval"), rows, 3
    )


def _first(
    caption: str, headers: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int
) -> PaperTable:
    if len(rows) > _MAX_ROWS:
        caption += (
            f" These are the first {_MAX_ROWS} of {len(rows):,} rows, and the replication folder has all."
        )
    return PaperTable(caption, headers, rows[:_MAX_ROWS], text_columns=text_columns)
