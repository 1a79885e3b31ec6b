"""The owner's first page: where each variable stands, and what to do next."""

from contextlib import suppress

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from newscoder.core.codebook import for_analysis
from newscoder.core.errors import NewscoderError
from newscoder.project import codebooks, coded_items, reliability, rounds, texts, updating
from newscoder.project.next_step import next_step
from newscoder.project.project import Project
from newscoder.web.workbench.frame import NavigationEntry, Study, Who, fragment, page
from newscoder.web.workbench.screens.agreement import measured

router = APIRouter()
NAVIGATION = [NavigationEntry(0, "Overview", "/", "M4 11l8-7 8 7M6 9.5V20h12V9.5")]


@router.get("/")
def home(request: Request, project: Study, who: Who) -> Response:
    if not who.is_owner:
        return RedirectResponse("/code", 303)
    total, variables = texts.total(project), len(codebooks.latest(project).variables)
    return page(request, "home.html", texts=total, variables=variables, coded=total - texts.uncoded(project))


@router.get("/state")
def state(project: Study) -> Response:
    """Apart from the page, since agreement takes a moment to compute."""
    known, listed = reliability.of_model(project), rounds.listed(project)
    book = codebooks.latest(project)
    is_after_pilot = listed and listed[0]["purpose"] == "pilot" and not known
    return fragment(
        "home_state.html",
        step=next_step(project, _alphas(project, listed[0]["id"]) if is_after_pilot else {}),
        is_busy=updating.is_busy(project),
        variables=[*for_analysis(book.variables), *book.marked_variables],
        people=_alphas(project, 0),
        known=known,
        reviewed=coded_items.in_reviews(project),
    )


def _alphas(project: Project, number: int) -> dict[str, float]:
    with suppress(NewscoderError):  # the page Agreement shows the cause
        if result := measured(project, number):
            found = {name: entry.scores.alpha for name, entry in result.variables.items()}
            return {name: alpha for name, alpha in found.items() if alpha is not None}
    return {}
