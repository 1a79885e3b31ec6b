"""Shares, trends, cross-tables and regressions from menus."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from fastapi import APIRouter, Request, Response

from newscoder.core.errors import NewscoderError, some
from newscoder.core.settings import adapter
from newscoder.core.variable import Variable
from newscoder.core.wording import p_value
from newscoder.estimation.result import MEAN
from newscoder.project import analysis, coded_archive, jobs, kinds, results
from newscoder.project.project import Project
from newscoder.project.series import quoted
from newscoder.regression.result import Regression
from newscoder.regression.tables import chart_caption, regression_tables
from newscoder.web.workbench.frame import Id, NavigationEntry, Several, Study, Text, go, page
from newscoder.web.workbench.screens.jobs import started

router = APIRouter(prefix="/findings")
NAVIGATION = [NavigationEntry(80, "Findings", "/findings", "M5 20V11M12 20V4M19 20v-6", manual="findings.md")]

_MOST_ROWS = 1000
_COLUMNS = {
    "year": "year",
    "quarter": "quarter",
    "month": "month",
    "week": "week",
    "day": "day",
    "source": "outlet",
}
"""What every study can be split by, and what a page calls it."""


@router.get("")
def overview(request: Request, project: Study) -> Response:
    waits_for = analysis.waits_for_sample(project)
    return page(
        request,
        "findings.html",
        waits_for=waits_for,
        variables=coded_archive.variables(project),
        marked=_estimable_marks(project),
        columns=_COLUMNS,
        uploaded=coded_archive.columns(project),
        weights=coded_archive.number_columns(project),
        made=results.listed(project, analysis.FINDINGS),
    )


@router.post("/shares")
def shares(
    request: Request, project: Study, variables: Several, by: Several, weight: Text = "", where: Text = ""
) -> Response:
    by = list(dict.fromkeys(filter(None, by)))
    names = [name for name in variables if name not in by]
    if variables and not names:
        raise NewscoderError("A cross-table needs two different variables.")
    title = f"Shares of {some(names, 20) or 'all variables'}"
    coded = [variable.name for variable in coded_archive.variables(project)]
    if not names and set(by) & set(coded):
        names = [name for name in coded if name not in by]
    if by:
        title += f" by {' and '.join(_COLUMNS.get(name, name) for name in by)}"
    if where:
        title += f", among {where}"
    if weight:
        title += f", weighted by {weight}"
    return started(request, f"/findings/{analysis.estimate(project, title, names, by, weight, where)}")


@router.post("/regression")
def regression(
    request: Request,
    project: Study,
    outcome: Text,
    predictors: Several,
    family: Text = "linear",
    cluster: Text = "",
) -> Response:
    if not (terms := [name for name in predictors if name != outcome]):
        raise NewscoderError("Tick at least one predictor other than the outcome.")
    formula = f"{quoted(outcome)} ~ {' + '.join(map(quoted, terms))}"
    return started(request, f"/findings/{analysis.regress(project, formula, family, cluster or None)}")


@router.post("/refresh")
def refresh(request: Request, project: Study) -> Response:
    if reason := analysis.waits_for_archive(project):
        raise NewscoderError(reason)
    analysis.refresh(project)
    return started(request, "/findings")


@router.get("/{number:int}")
def show(request: Request, project: Study, number: Id) -> Response:
    job = jobs.latest(project, _finding(project, number).output)
    assert job
    result = results.find(project, job.output) if job.state != "removed" else None
    facts = result.facts(analysis.FINDINGS[job.kind]) if result else None
    files = map(PurePosixPath, result.files if result else [])
    captions = result.facts("charts/captions.json") if result else None
    charts = {file.stem: (captions or {}).get(file.stem, "") for file in files if file.match("charts/*.svg")}
    variables = {
        v.name: v for v in [*coded_archive.variables(project), *coded_archive.marked_variables(project)]
    }
    tables = []
    if facts and facts.get("over_time"):
        regression = adapter(Regression).validate_python(facts)
        tables = regression_tables(regression)
        charts = {name: chart_caption(regression, name) for name in sorted(charts, reverse=True)}
    return page(
        request,
        "finding.html",
        job=job,
        result=result,
        facts=facts,
        tables=tables,
        charts=charts,
        manual="findings.md" if job.kind == "estimate" else "regression.md",
        variables=variables,
        rows=_shown(facts, variables, "means", "estimates"),
        tests=_shown(facts, variables, "tests"),
        trends=_shown(facts, variables, "trends"),
        most_rows=_MOST_ROWS,
        p_value=p_value,
    )


@router.post("/{number:int}/again")
def again(request: Request, project: Study, number: Id) -> Response:
    return started(request, f"/findings/{kinds.again(project, _finding(project, number))}")


@router.post("/{number:int}/remove")
def remove(request: Request, project: Study, number: Id) -> Response:
    job = _finding(project, number)
    results.remove(project, job.output)
    text = f"Removed “{job.title}”. The next appendix leaves it out."
    return go(request, "/findings", text, undo=f"/findings/{number}/again")


def _shown(
    facts: Mapping[str, Any] | None, variables: Mapping[str, Variable], *keys: str
) -> list[dict[str, Any]]:
    """Of two codes, the positive one tells all."""
    facts = facts or {}
    means = {row["variable"] for row in facts.get("means", ())}
    positive = {name: variable.positive for name, variable in variables.items() if not variable.is_marked}
    rows = [
        {"pooled": False, **row, "is_mean": row["variable"] in means and row["code"] == MEAN}
        for key in keys
        for row in facts.get(key, ())
    ]
    return [row for row in rows if row["is_mean"] or positive.get(row["variable"]) in (None, row["code"])]


def _estimable_marks(project: Project) -> dict[str, str]:
    """Give by name the labels of the marked variables that have shares or a mean."""
    found = {}
    for variable in coded_archive.marked_variables(project):
        label = variable.label or variable.name
        if variable.kind not in ("text", "date"):
            found[variable.name] = label
        if variable.kind == "place":
            found |= {f"{variable.name}_{level}": f"{label}: {level}" for level in ("region", "country")}
    return found


def _finding(project: Project, number: int) -> jobs.Job:
    job = jobs.get(project, number)
    if job.kind not in analysis.FINDINGS:
        raise NewscoderError("There is no such finding.")
    return job
