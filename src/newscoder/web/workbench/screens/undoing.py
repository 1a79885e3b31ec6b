"""Undo a deletion."""

import json

from fastapi import APIRouter, Request, Response

from newscoder.core.errors import NewscoderError
from newscoder.project import codebooks, links, removals, revisions
from newscoder.web.workbench.frame import Id, Study, go

router = APIRouter()

_PAGES = {"texts": "/texts/excluded", "variable": "/codebook", "person": "/team", "round": "/rounds"}


@router.post("/undo/{removal}")
def undo(request: Request, project: Study, removal: Id) -> Response:
    with project.transaction():
        if not (row := project.one("SELECT * FROM removals WHERE id = ? AND undone IS NULL", [removal])):
            raise NewscoderError("This has been undone already.")
        if row["kind"] == "variable":
            codebooks.restore(project, json.loads(row["rule"])["variable"])
        removals.undo(project, removal)
        revisions.pass_over_harmless(project)
        links.remember(project)
    return go(request, _PAGES[row["kind"]], "Undone. Everything is as it was.")
