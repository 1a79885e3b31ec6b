"""Code all texts with the model, and look through its codes."""

from collections.abc import Sequence
from itertools import groupby
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Request, Response
from markupsafe import Markup, escape

from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError
from newscoder.project import analysis, browsing, coded_archive, results, rounds, texts, updating
from newscoder.project.project import CODED_ARCHIVE, Project
from newscoder.web.workbench.frame import Id, NavigationEntry, Study, go, page
from newscoder.web.workbench.screens.jobs import started

router = APIRouter(prefix="/archive")
NAVIGATION = [
    NavigationEntry(70, "Archive", "/archive", "M4 5h16v4H4zM5.5 9v10h13V9M10 13h4", manual="coding.md")
]

Span = tuple[int, int]
_START, _END = "\ufdd0", "\ufdd1"
"""Unicode keeps these out of texts, for uses such as this."""


@router.get("")
def overview(request: Request, project: Study, wanted: Annotated[browsing.CodedFilter, Query()]) -> Response:
    """A list is shown only after `look` has noted its items."""
    result = results.find(project, CODED_ARCHIVE)
    found = browsing.listing(project, wanted) if wanted.choice and result and not result.damaged else None
    return page(
        request,
        "archive.html",
        result=result,
        changes=analysis.archive_changes(project),
        waits_for=analysis.waits_for_model(project),
        has_sample=any(each["purpose"] == "validation" for each in rounds.listed(project)),
        variables=[*coded_archive.variables(project), *coded_archive.marked_variables(project)],
        outlets=texts.outlets(project),
        wanted=wanted,
        found=found
        if found and browsing.may_show(project, [item["number"] for item in found.items])
        else None,
        page_size=browsing.PAGE,
    )


@router.post("/code")
def code(request: Request, project: Study) -> Response:
    analysis.code(project)
    return started(request, "/archive")


@router.post("/update")
def update(request: Request, project: Study) -> Response:
    updating.begin(project)
    return started(request, "/")


@router.post("/look")
def look(request: Request, project: Study, wanted: Annotated[browsing.CodedFilter, Form()]) -> Response:
    _require_codes(project)
    browsing.note_seen(project, [item["number"] for item in browsing.listing(project, wanted).items])
    return go(request, f"/archive?{urlencode(wanted.model_dump(exclude_defaults=True))}")


@router.get("/items/{number}")
def item(request: Request, project: Study, number: Id, variable: str = "") -> Response:
    document = texts.document(project, number)
    _require_codes(project)
    if not browsing.may_show(project, [number]):
        raise NewscoderError("The model's codes for this text are not shown, so that it can be coded blind.")
    codes, marks = browsing.codes_of(project, document.id), browsing.marks_of(project, document.id)
    evidence = [code["evidence"] for code in codes if code["variable"].name == variable]
    spans = [(m["start"], m["end"]) for m in marks if m["variable"].name == variable and m["start"] >= 0]
    title = document.meta.get("title", "")
    flagged = Document(
        document.id,
        _flagged(document.text, [*spans, *_found(document.text, evidence)]),
        {**document.meta, "title": _flagged(title, _found(title, evidence))},
    )
    text = texts.for_reading(flagged)
    text |= {"title": _marked(text["title"]), "paragraphs": list(map(_marked, text["paragraphs"]))}
    return page(request, "archive_item.html", text=text, codes=codes, marks=marks, chosen=variable)


def _require_codes(project: Project) -> None:
    result = results.find(project, CODED_ARCHIVE)
    if not result or result.damaged:
        raise NewscoderError("The model's codes are missing or damaged. Code the texts under Archive.")


def _found(text: str, evidence: Sequence[str]) -> list[Span]:
    sentences = filter(None, (line.strip() for each in evidence for line in each.split("\n")))
    return [(start, start + len(sentence)) for sentence in sentences if (start := text.find(sentence)) >= 0]


def _flagged(text: str, spans: Sequence[Span]) -> str:
    """Put flags around each line of the spans, which survive the text's layout for reading."""
    inside = {place for start, end in spans for place in range(start, end)}
    runs = groupby(enumerate(text), lambda pair: pair[0] in inside and pair[1] not in "\r\n")
    pieces = ((is_inside, "".join(letter for _, letter in run)) for is_inside, run in runs)
    return "".join(f"{_START}{piece}{_END}" if is_inside else piece for is_inside, piece in pieces)


def _marked(passage: str) -> Markup:
    return escape(passage).replace(_START, Markup("<mark>")).replace(_END, Markup("</mark>"))
