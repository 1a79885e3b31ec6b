"""The model: train it, test it, and see how it learns."""

from fastapi import APIRouter, Request, Response

from newscoder.core.errors import NewscoderError
from newscoder.project import analysis, coded_items, kinds, reliability, results, suspects
from newscoder.project.freshness import MODEL
from newscoder.web.workbench.frame import NavigationEntry, Study, Text, Ticked, page
from newscoder.web.workbench.screens.jobs import Background, started

router = APIRouter(prefix="/model")
NAVIGATION = [NavigationEntry(60, "Model", "/model", "M4 19c3-9 7-12 16-13M4 4v16h16", manual="coding.md")]


@router.get("")
def overview(request: Request, project: Study, executor: Background) -> Response:
    return page(
        request,
        "model.html",
        model=results.find(project, MODEL),
        report_in=reliability.EXAMPLES if results.find(project, reliability.EXAMPLES) else MODEL,
        known=reliability.of_model(project),
        reviewed=coded_items.in_reviews(project),
        waits_for={kind: kinds.waits_for(project, kind) for kind in ("train", "evaluate")},
        system=analysis.system(project),
        connection=executor.connection if executor.trial else None,
        asks=analysis.trains_with_language_model(project),
        picker=executor.picker,
    )


@router.post("/train")
def train(
    request: Request, project: Study, executor: Background, system: Text = "", ask: Ticked = False
) -> Response:
    """Without a `system`, the last training is repeated."""
    llm = None
    if ask or (not system and analysis.trains_with_language_model(project)):
        if not executor.connection:
            raise NewscoderError(
                "The last training used a language model, which is not connected now. Connect it under "
                "Model, Language model, or train without it under Model."
            )
        llm = executor.connection.model
    analysis.train(project, system or analysis.system(project), llm)
    return started(request, "/model")


@router.post("/evaluate")
def evaluate(request: Request, project: Study) -> Response:
    analysis.evaluate(project)
    return started(request, "/model")


@router.get("/suspects")
def suspect_codes(request: Request, project: Study) -> Response:
    waits_for = analysis.waits_for_model(project)
    return page(
        request, "suspects.html", waits_for=waits_for, rows=[] if waits_for else suspects.left(project)
    )
