"""Shares, trends, cross-tables and regressions from menus."""

from fastapi import APIRouter, Request, Response

from newscoder.core.errors import NewscoderError, some
from newscoder.estimation.result import p_value
from newscoder.project import analysis, browsing, jobs, results
from newscoder.project.freshness import basis, changes_since
from newscoder.web.workbench.frame import Entry, Id, Several, Study, Text, page
from newscoder.web.workbench.screens.jobs import started

router = APIRouter(prefix="/findings")
NAVIGATION = [Entry(80, "Findings", "/findings", "M5 20V11M12 20V4M19 20v-6")]

_COLUMNS = {"year": "year", "month": "month", "source": "outlet"}
"""What every study can be split by, and what a page calls it."""


@router.get("")
def overview(request: Request, project: Study) -> Response:
    current = basis(project)
    made = jobs.outputs(project, ["estimate", "regress"])
    return page(
        request,
        "findings.html",
        waits_for=analysis.waits_for(project, "estimate"),
        variables=browsing.variables(project),
        columns=_COLUMNS,
        made=[(job, changes_since(job, current)) for job in made],
    )


@router.post("/shares")
def shares(request: Request, project: Study, variables: Several, by: Text = "") -> Response:
    names = [name for name in variables or (v.name for v in browsing.variables(project)) if name != by]
    if by and variables == [by]:
        raise NewscoderError("A cross-table needs two different variables.")
    subject = some(names, 20) if variables else "all variables"
    title = f"Shares of {subject}" + f" by {_COLUMNS.get(by, by)}" * bool(by)
    return started(request, f"/findings/{analysis.estimate(project, title, names, [by] * bool(by))}")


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
    formula = f"{_quoted(outcome)} ~ {' + '.join(map(_quoted, terms))}"
    return started(request, f"/findings/{analysis.regress(project, formula, family, cluster or None)}")


def _quoted(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"


@router.get("/{number}")
def show(request: Request, project: Study, number: Id) -> Response:
    job = jobs.get(project, number)
    if job.kind not in ("estimate", "regress"):
        raise NewscoderError("There is no such finding.")
    result = results.find(project, job.output, basis(project))
    return page(
        request,
        "finding.html",
        job=job,
        result=result,
        facts=result and result.facts("findings.json" if job.kind == "estimate" else "regression.json"),
        charts=sorted(path.stem for path in result.path.glob("charts/*.png")) if result else [],
        variables={variable.name: variable for variable in browsing.variables(project)},
        p_value=p_value,
    )


@router.post("/{number}/again")
def again(request: Request, project: Study, number: Id) -> Response:
    return started(request, f"/findings/{analysis.again(project, jobs.get(project, number))}")
