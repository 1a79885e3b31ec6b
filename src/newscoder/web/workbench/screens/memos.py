"""Memos: write, search and delete them."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from newscoder.project import memos, removals, texts
from newscoder.web.workbench.frame import Id, Study, Text, go, page

router = APIRouter(prefix="/texts/memos")


@router.get("")
def overview(request: Request, project: Study, search: str = "") -> Response:
    found = memos.listed(project, search)
    captions = texts.captions(project, [each.text for each in found if each.text])
    deleted = removals.standing(project, "memo")
    return page(request, "memos.html", memos=found, captions=captions, search=search, deleted=deleted)


@router.post("")
def add(
    request: Request,
    project: Study,
    body: Text = "",
    text: Annotated[int, Form(ge=0, lt=2**53)] = 0,
    passage: Text = "",
) -> Response:
    memos.add(project, body, text or None, passage)
    return go(request, _page_of(text), "Saved the memo.")


@router.post("/{number}")
def edit(request: Request, project: Study, number: Id, body: Text = "") -> Response:
    memos.edit(project, number, body)
    return go(request, _page_of(memos.get(project, number).text), "Saved the memo.")


@router.post("/{number}/delete")
def delete(request: Request, project: Study, number: Id) -> Response:
    path = _page_of(memos.get(project, number).text)
    return go(request, path, "Deleted the memo.", undo=f"/undo/{memos.delete(project, number)}")


def _page_of(text: int | None) -> str:
    return f"/texts/{text}" if text else "/texts/memos"
