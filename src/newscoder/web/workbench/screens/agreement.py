"""How well the coders agree, as `agreement` measures it, while their codes arrive."""

from threading import Lock

from fastapi import APIRouter, Request, Response

from newscoder.core.errors import NewscoderError
from newscoder.intercoder.agreement import agreement_of
from newscoder.intercoder.result import CoderAgreement
from newscoder.project import rounds, settling
from newscoder.project.project import Project
from newscoder.study.roles import for_agreement
from newscoder.web.workbench.frame import NavigationEntry, Round, Study, fragment, page

router = APIRouter(prefix="/agreement")
NAVIGATION = [
    NavigationEntry(
        50, "Agreement", "/agreement", "M9 18a6 6 0 1 0-.01 0zM15 18a6 6 0 1 0-.01 0z", manual="sheets.md"
    )
]

_last: dict[tuple[str, int], tuple[dict[int, str], CoderAgreement | None]] = {}
_computing = Lock()


def measured(project: Project, number: int = 0) -> CoderAgreement | None:
    """Give the agreement in a round, or in all. It is computed again only when a shared item has changed."""
    if not (shared := settling.shared_texts(project, number or None)):
        return None
    state = settling.signatures(project, shared)
    with _computing:
        old = _last.get((project.id, number))
        if not (old and old[0] == state):
            records = project.records(shared, with_texts=True)
            name = rounds.get(project, number)["name"] if number else None
            among = for_agreement(records) & records.in_rounds(lambda each: name in (None, each.name))
            _last[project.id, number] = state, agreement_of(records, among)
        return _last[project.id, number][1]


@router.get("")
def overview(request: Request, project: Study, number: Round = 0) -> Response:
    return page(request, "agreement.html", number=number, rounds=rounds.listed(project))


@router.get("/figures")
def figures(project: Study, number: Round = 0) -> Response:
    try:
        return fragment("agreement_figures.html", result=measured(project, number), problem="")
    except NewscoderError as error:
        return fragment("agreement_figures.html", result=None, problem=error.cause)
