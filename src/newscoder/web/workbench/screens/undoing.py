"""Undo a deletion."""

from fastapi import APIRouter, Request, Response

from newscoder.project import undoing
from newscoder.web.workbench.frame import Id, Study, go

router = APIRouter()

_PAGES = {
    "texts": "/texts/excluded",
    "variable": "/codebook",
    "person": "/team",
    "round": "/rounds",
    "memo": "/texts/memos",
}


@router.post("/undo/{removal}")
def undo(request: Request, project: Study, removal: Id) -> Response:
    kind, message = undoing.undo(project, removal)
    return go(request, _PAGES[kind], message)
