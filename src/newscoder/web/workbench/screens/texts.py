"""Texts: add, search, count and set aside."""

from dataclasses import asdict
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from fastapi.responses import PlainTextResponse

from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.run import collecting_warnings
from newscoder.project import exclusions, memos, removals, search, texts, uploads
from newscoder.project.project import Project
from newscoder.study.store.corpus import BY_HAND
from newscoder.web.workbench.frame import (
    Id,
    NavigationEntry,
    Study,
    Text,
    Ticked,
    Unconfirmed,
    go,
    page,
)
from newscoder.web.workbench.screens.uploading import files

router = APIRouter(prefix="/texts")
NAVIGATION = [
    NavigationEntry(10, "Texts", "/texts", "M6 3h8l5 5v13H6zM14 3v5h5M9 13h7M9 17h7", manual="texts.md")
]

Wanted = Annotated[search.TextFilter, Depends()]


@router.get("")
def browse(
    request: Request, project: Study, wanted: Wanted, after: Annotated[int, Query(ge=0, lt=2**53)] = 0
) -> Response:
    if not texts.has_any(project):
        return files(request, project)
    found, mistake = search.Found([], None, None), ""
    with collecting_warnings() as warnings:
        try:
            found = search.page(project, wanted, after)
        except NewscoderError as error:
            mistake = error.cause
    return page(
        request,
        "texts.html",
        wanted=wanted,
        query=urlencode({name: value for name, value in asdict(wanted).items() if value}),
        found=found,
        after=after,
        rows=[
            (row, search.excerpt(row["text"], wanted.search)) for row in texts.summaries(project, found.ids)
        ],
        outlets=texts.outlets(project),
        mistake=mistake,
        warnings=warnings,
    )


@router.get("/total")
def total(project: Study, wanted: Wanted) -> Response:
    return PlainTextResponse(count(search.total(project, wanted), "matching text"))


@router.get("/counts")
def counts(request: Request, project: Study, source: str = "") -> Response:
    outlets, months = texts.by_outlet(project), texts.by_month(project, source)
    return page(request, "text_counts.html", outlets=outlets, months=months, source=source)


@router.post("/outlets")
def rename_outlet(request: Request, project: Study, old: Text = "", new: Text = "") -> Response:
    if not new.strip():
        raise NewscoderError("Give the outlet's new name.")
    exclusions.rename_outlet(project, old, new)
    return go(request, "/texts/counts", f"These texts are now from {new}.")


@router.post("/outlets/restore")
def restore_outlets(request: Request, project: Study) -> Response:
    exclusions.restore_outlets(project)
    return go(request, "/texts/counts", "All outlets have the names that were read from the files.")


@router.get("/excluded")
def excluded(request: Request, project: Study) -> Response:
    rules = exclusions.rules(project)
    steps = [step for step in exclusions.steps(project) if step.texts or step.removal in rules]
    return page(request, "text_exclusions.html", steps=steps, total=texts.total(project))


@router.post("/exclude")
def exclude(
    request: Request,
    project: Study,
    wanted: Wanted,
    which: Annotated[Literal["matching", "others"], Form()],
    confirmed: Ticked = False,
) -> Response:
    rule = exclusions.Rule(wanted, keeps_matches=which == "others")
    return exclude_texts(request, project, exclusions.caught(project, rule), rule.reason, confirmed, rule)


@router.post("/copies")
def drop_copies(request: Request, project: Study) -> Response:
    rule = exclusions.Rule(copies=True)
    if rule in exclusions.rules(project).values():
        done = f"Excluded {count(exclusions.apply(project), 'more text')}. Copies are dropped as they come."
        return go(request, "/texts/excluded", done)
    if ids := exclusions.caught(project, rule):
        return exclude_texts(request, project, ids, rule.reason, True, rule)
    removal = exclusions.exclude(project, rule.reason, [], rule)
    done = "No copies were found. Later ones are dropped as they come."
    return go(request, "/texts/excluded", done, undo=f"/undo/{removal}")


@router.post("/files/{upload}/exclude")
def exclude_upload(request: Request, project: Study, upload: Id, confirmed: Ticked = False) -> Response:
    rule, reason = (
        exclusions.Rule(upload=upload),
        f"The texts of {some(uploads.get(project, upload)['files'], 3)}",
    )
    return exclude_texts(request, project, exclusions.caught(project, rule), reason, confirmed, rule)


@router.get("/{text:int}")
def show(request: Request, project: Study, text: Id) -> Response:
    return page(
        request,
        "text.html",
        number=text,
        text=texts.for_reading(texts.document(project, text)),
        is_excluded=texts.is_excluded(project, text),
        memos=memos.listed(project, text=text),
    )


@router.post("/{text:int}/exclude")
def exclude_one(request: Request, project: Study, text: Id, confirmed: Ticked = False) -> Response:
    ids = [] if texts.is_excluded(project, text) else [text]
    return exclude_texts(request, project, ids, f"{BY_HAND}: {texts.document(project, text).id}", confirmed)


def exclude_texts(
    request: Request,
    project: Project,
    ids: list[int],
    reason: str,
    confirmed: bool,
    rule: exclusions.Rule | None = None,
) -> Response:
    if not ids:
        raise NewscoderError("This would exclude no text.")
    if not confirmed:
        lost = removals.codings_lost(project, "text_id", ids)
        cost = f" The {count(lost, 'code')} given to them will no longer count." if lost else ""
        question = f"Exclude {len(ids):,} of {count(texts.total(project), 'text')}?{cost} You can undo this."
        raise Unconfirmed(question, "Exclude")
    removal = exclusions.exclude(project, reason, ids, rule)
    return go(request, "/texts/excluded", f"Excluded {count(len(ids), 'text')}.", undo=f"/undo/{removal}")
