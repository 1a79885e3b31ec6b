"""Set the coverage against an outside series, such as calls for help."""

from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request, Response, UploadFile

from newscoder.core.errors import NewscoderError
from newscoder.project import analysis, coded_archive, events, series
from newscoder.web.workbench.frame import Several, Study, Text, Ticked, go, page, received
from newscoder.web.workbench.screens.jobs import started

router = APIRouter(prefix="/findings/series")

Periods = Annotated[int, Form(ge=0, le=366)]


@router.get("")
def form(request: Request, project: Study, name: str = "") -> Response:
    names, chosen, problem = series.names(project), None, ""
    try:
        chosen = series.describe(project, name or names[0]) if names else None
    except NewscoderError as error:
        problem = error.cause
    return page(
        request,
        "series.html",
        manual="regression.md#effects-over-time",
        names=names,
        series=chosen,
        problem=problem,
        waits_for=analysis.waits_for_sample(project),
        variables=[variable for variable in coded_archive.variables(project) if variable.positive],
        has_events=not events.waits_for_counts(project),
        uploaded=coded_archive.columns(project),
        weights=coded_archive.number_columns(project),
    )


@router.post("/files")
def add(request: Request, project: Study, uploads: list[UploadFile]) -> Response:
    with received(uploads) as files:
        for file in files:
            series.add(project, file)
    return go(request, f"/findings/series?{urlencode({'name': file.name})}", f"Added {file.name}.")


@router.post("")
def fit(
    request: Request,
    project: Study,
    name: Text,
    outcome: Text,
    exposures: Several,
    controls: Several,
    summary: Annotated[Literal["count", "share", "events"], Form()] = "count",
    family: Annotated[Literal["linear", "poisson", "negbin"], Form()] = "negbin",
    lags: Periods = 0,
    population: Text = "",
    region: Text = "",
    weight: Text = "",
    after: Text = "",
    window: Periods = 0,
    searched_all: Ticked = False,
    formula: Text = "",
) -> Response:
    question = series.SeriesQuestion(
        outcome=outcome,
        exposures=exposures,
        summary=summary,
        lags=lags,
        controls=controls,
        population=population,
        region=region,
    )
    number = series.regress(
        project,
        name,
        formula.strip() or question.formula,
        family=family,
        by=region,
        weight=weight,
        after=after,
        window=window,
        empty_periods="zero" if searched_all else "",
    )
    return started(request, f"/findings/{number}")
