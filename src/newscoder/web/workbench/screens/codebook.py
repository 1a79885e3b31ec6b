"""The codebook: its form, its versions, and the codings that a change affects."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import BaseModel

from newscoder.core.codebook import Codebook
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.sheet import column_key
from newscoder.core.variable import Variable, code_key
from newscoder.files.codebook import read_codebook, tolerance_text
from newscoder.project import codebooks, free_text, people, questions, removals, revisions, texts
from newscoder.project.isolation import run_apart
from newscoder.project.project import Project
from newscoder.web.workbench.frame import (
    BOOK,
    Id,
    NavigationEntry,
    Study,
    Text,
    Ticked,
    Unconfirmed,
    download,
    go,
    page,
    received,
)
from newscoder.web.workbench.large_forms import LargeForm, filled
from newscoder.web.workbench.variable_form import VariableForm, plain

router = APIRouter(prefix="/codebook")
NAVIGATION = [NavigationEntry(20, "Codebook", "/codebook", BOOK, manual="codebook.md")]

_SHOWN, _ANSWERS_SHOWN = 200, 2000
_NEW = Variable("", ("0", "1"), code_labels={"0": "no", "1": "yes"})
_KINDS = {
    "category": "a code",
    "number": "a number",
    "date": "a date",
    "place": "a place",
    "passage": "marked passages",
    "text": "free text",
}

Uncoded = Literal["", "yes-no", "text", "number"]
"""What an imported variable is that lists no codes."""


@router.get("")
def overview(request: Request, project: Study) -> Response:
    return page(
        request,
        "codebook.html",
        book=codebooks.latest(project),
        questions={question.name: question for question in questions.of_round(project)},
        kinds=_KINDS,
        unreviewed=revisions.unreviewed(project),
        deleted=removals.standing(project, "variable"),
    )


@router.get("/variable")
def form(request: Request, project: Study, name: str = "") -> Response:
    version = codebooks.latest_version(project)
    book = codebooks.at(project, version)
    variable = codebooks.find(book, name) if name else _NEW
    return page(
        request,
        "variable.html",
        book=book,
        variable=_with_yes_and_no(variable)
        if variable.kind == "category" and not variable.codes
        else variable,
        version=version,
        kinds=_KINDS,
        is_coded=bool(name and codebooks.answers_given(project, variable)),
        tolerance=tolerance_text(variable),
    )


def _with_yes_and_no(variable: Variable) -> Variable:
    labels = {
        code: label for code, label in codebooks.labels_of(variable).items() if code not in variable.missing
    }
    return replace(variable, codes=tuple(labels), code_labels=labels)


@router.post("/variable")
def save(request: Request, project: Study, fields: LargeForm) -> Response:
    form = filled(VariableForm, fields)
    with project.transaction():
        old = None if form.is_new else _as_the_form_knew_it(project, form)
        variable = form.variable(old)
        codebooks.put(
            project,
            variable,
            plain(form.notes),
            is_new=form.is_new,
            old_name=form.old_name,
            rows=form.earlier_codes(),
        )
    revisions.pass_over_harmless(project)
    is_open = variable.name in revisions.unreviewed(project)
    path = f"/codebook/changes?{urlencode({'name': variable.name})}" if is_open else "/codebook"
    return go(request, path, f"Saved {variable.name}.")


def _as_the_form_knew_it(project: Project, form: VariableForm) -> Variable:
    then, latest = codebooks.at(project, form.version), codebooks.latest(project)
    old = codebooks.find(then, form.old_name or form.name)
    if old not in latest.variables or then.notes.get(old.name) != latest.notes.get(old.name):
        raise NewscoderError(
            "This variable was changed elsewhere since you opened the form. Open it in a new tab, "
            "and make your change there."
        )
    return old


@router.post("/move")
def move(request: Request, project: Study, name: Text, up: Ticked = False) -> Response:
    codebooks.move(project, name, -1 if up else 1)
    place = [variable.name for variable in codebooks.latest(project).variables].index(name)
    return go(request, f"/codebook#variable-{place}")


@router.post("/delete")
def delete(request: Request, project: Study, name: Text, confirmed: Ticked = False) -> Response:
    given = codebooks.answers_given(project, codebooks.find(codebooks.latest(project), name))
    if given and not confirmed:
        raise Unconfirmed(
            f"Delete {name}? Its {count(given, 'code')} will no longer count. You can undo this.", "Delete"
        )
    return go(request, "/codebook", f"Deleted {name}.", undo=f"/undo/{codebooks.delete(project, name)}")


@router.post("/import")
def bring_in(
    request: Request,
    project: Study,
    uploads: list[UploadFile],
    uncoded: Annotated[Uncoded, Form()] = "",
    confirmed: Ticked = False,
) -> Response:
    with received(uploads) as (path, *_):
        book = run_apart(path.name, partial(codebooks.read_file, path))
    return _adopt(request, project, _completed(project, book, uncoded), path.name, confirmed)


def _completed(project: Project, book: Codebook, uncoded: Uncoded) -> Codebook:
    """For a command, a sheet shows the codes that a codebook does not list. Coders must be offered them."""
    ours = {column_key(variable.name) for variable in codebooks.latest(project).variables if variable.codes}
    lacking = {
        v.name
        for v in book.variables
        if v.kind == "category" and not v.codes and column_key(v.name) not in ours
    }
    if lacking and not uncoded:
        raise NewscoderError(
            f"The file lists no codes for {some(sorted(lacking))}. Add them to it, or choose what variables "
            "without codes are."
        )

    def completed(variable: Variable) -> Variable:
        if uncoded in ("text", "number"):
            return replace(variable, kind=uncoded, positive=None, level="nominal", recode={}, examples={})
        return _with_yes_and_no(variable)

    return replace(book, variables=[completed(v) if v.name in lacking else v for v in book.variables])


@router.post("/shipped")
def take_shipped(
    request: Request,
    project: Study,
    name: Annotated[Literal["protest", "protest-events", "suicide-reporting"], Form()],
    confirmed: Ticked = False,
) -> Response:
    return _adopt(
        request, project, _completed(project, read_codebook(name), "yes-no"), f"the example {name}", confirmed
    )


def _adopt(request: Request, project: Project, book: Codebook, shown: str, confirmed: bool) -> Response:
    if not book.variables:
        raise NewscoderError(f"{shown} has no variables. Each needs a table such as [variables.protest].")
    ours = {column_key(variable.name) for variable in codebooks.latest(project).variables}
    if (same := [v.name for v in book.variables if column_key(v.name) in ours]) and not confirmed:
        raise Unconfirmed(
            f"Replace {some(same)} by what {shown} says? The earlier version is kept.", "Replace"
        )
    codebooks.adopt(project, book, f"Took {count(len(book.variables), 'variable')} from {shown}")
    revisions.pass_over_harmless(project)
    return go(request, "/codebook", f"Took {count(len(book.variables), 'variable')} from {shown}.")


@router.get("/changes")
def changes(request: Request, project: Study, name: str) -> Response:
    variable = codebooks.find(codebooks.latest(project), name)
    found = revisions.affected(project, name)
    return page(
        request,
        "codebook_changes.html",
        variable=variable,
        version=codebooks.latest_version(project),
        labels=codebooks.labels_of(variable),
        total=len(found),
        first=found[:_SHOWN],
        captions=texts.captions(project, [each.text for each in found[:_SHOWN]]),
        earlier=revisions.earlier_answers(project, name, found),
        departed=sorted({each.coder for each in found if each.has_left}),
        team=people.active(project),
    )


class ChangesForm(BaseModel):
    """Each code comes after a sign, since a form cannot send an empty one."""

    name: str
    version: int
    answer: list[str] = []
    """The kinds of earlier answer."""
    outcome: list[str] = []
    """For each of them: "back", "keep", or the code that it counts as."""
    all_back: bool = False
    stand_in: int = people.OWNER


@router.post("/changes")
def send_back(request: Request, project: Study, fields: LargeForm) -> Response:
    form = filled(ChangesForm, fields)
    outcomes = {answer[1:]: outcome for answer, outcome in zip(form.answer, form.outcome, strict=False)}
    back = [kind for kind, outcome in outcomes.items() if outcome == "back" or form.all_back]
    moves = {kind: outcome[1:] for kind, outcome in outcomes.items() if outcome.startswith("=")}
    with project.transaction():
        earlier = revisions.earlier_answers(project, form.name, revisions.affected(project, form.name))
        if form.version != codebooks.latest_version(project) or {e.identity for e in earlier} - set(outcomes):
            raise NewscoderError("The codebook or its answers have changed meanwhile. Reload this page.")
        number = revisions.send_back(
            project, form.name, back, moves, people.person(project, form.stand_in).id
        )
        revisions.pass_over_harmless(project)
    done = (
        f"Sent back {count(number, 'item')}. They come first in their coders' queues."
        if number
        else "The answers count again."
    )
    return go(request, "/codebook", done)


@router.get("/groups")
def groups(request: Request, project: Study, name: str) -> Response:
    variable = free_text.variable_of(project, name)
    found, named = free_text.answers(project, variable), free_text.named_groups(variable)
    answers = [
        (answer, times, named.get(code_key(answer), ""))
        for answer, times in found.most_common(_ANSWERS_SHOWN)
    ]
    rest = named.get(free_text.ANY, "other")
    return page(
        request, "codebook_groups.html", variable=variable, answers=answers, total=len(found), rest=rest
    )


class GroupsForm(BaseModel):
    name: str
    answer: list[str] = []
    group: list[str] = []
    rest: str = ""


@router.post("/groups")
def save_groups(request: Request, project: Study, fields: LargeForm) -> Response:
    form = filled(GroupsForm, fields)
    free_text.group(project, form.name, dict(zip(form.answer, form.group, strict=False)), form.rest)
    return go(request, "/codebook", f"Saved the groups of {form.name}.")


@router.get("/versions")
def versions(request: Request, project: Study) -> Response:
    return page(request, "codebook_versions.html", versions=codebooks.history(project))


@router.get("/versions/{version}")
def version_file(project: Study, version: Id) -> Response:
    if not (text := codebooks.text_at(project, version)):
        raise NewscoderError("The codebook has no such version.")
    return download(f"codebook-{version}.toml", lambda path: path.write_text(text, encoding="utf-8"))
