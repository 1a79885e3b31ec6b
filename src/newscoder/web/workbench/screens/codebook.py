"""The codebook: its form, its versions, and the codings that a change affects."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import BaseModel

from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.sheet import column_key
from newscoder.core.variable import Level, Variable, code_key
from newscoder.files.codebook import read_codebook
from newscoder.project import codebooks, people, questions, removals, revisions, texts
from newscoder.project.project import Project
from newscoder.web.workbench.frame import (
    BOOK,
    Entry,
    Id,
    Study,
    Text,
    Ticked,
    Unconfirmed,
    download,
    go,
    page,
    received,
)

router = APIRouter(prefix="/codebook")
NAVIGATION = [Entry(20, "Codebook", "/codebook", BOOK)]

_SHOWN = 200
_NEW = Variable("", ("0", "1"), code_labels={"0": "no", "1": "yes"})


class VariableForm(BaseModel):
    name: str = ""
    is_new: bool = False
    version: int = 0
    """The one that the form was filled from."""
    label: str = ""
    definition: str = ""
    notes: str = ""
    level: Level = "nominal"
    multiple: bool = False
    only_if: str = ""
    positive: str = ""
    keywords: str = ""
    missing: str = ""
    recode: str = ""
    code: list[str] = []
    code_label: list[str] = []
    code_definition: list[str] = []
    code_examples: list[str] = []

    def variable(self) -> Variable:
        cells = zip(self.code, self.code_label, self.code_definition, self.code_examples, strict=False)
        rows = [[cell.strip() for cell in row] for row in cells if any(map(str.strip, row))]
        codes = [" ".join((code or label).split()) for code, label, _, _ in rows]
        if len(codes) < 2 or not all(codes):
            raise NewscoderError("A variable needs at least two codes, and each row needs its code.")
        if len(set(map(code_key, codes))) < len(codes):
            raise NewscoderError("A code is listed twice. Letter case does not count.")
        if self.multiple and any(";" in code for code in codes):
            raise NewscoderError("Where several codes can be chosen, none may hold a semicolon.")
        merges = [pair.partition("=") for pair in _listed(self.recode)]

        def column(place: int) -> dict[str, str]:
            return {code: row[place] for code, row in zip(codes, rows, strict=True) if row[place]}

        return Variable(
            " ".join(self.name.split()),
            tuple(codes),
            positive=self.positive.strip() or None,
            label=self.label.strip(),
            definition=_plain(self.definition),
            code_labels=column(1),
            code_definitions={code: _plain(text) for code, text in column(2).items()},
            examples={
                code: tuple(filter(None, map(str.strip, text.splitlines())))
                for code, text in column(3).items()
            },
            level=self.level,
            multiple=self.multiple,
            only_if=self.only_if.strip(),
            keywords=_listed(self.keywords),
            missing=_listed(self.missing),
            recode={old.strip(): new.strip() for old, _, new in merges},
        )


def _plain(text: str) -> str:
    """A browser sends a line break as two characters."""
    return text.replace("\r\n", "\n").strip()


def _listed(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.replace("\n", ",").split(","))))


@router.get("")
def overview(request: Request, project: Study) -> Response:
    return page(
        request,
        "codebook.html",
        book=codebooks.latest(project),
        questions={question.name: question for question in questions.of_round(project)},
        unreviewed=revisions.unreviewed(project),
        deleted=removals.standing(project, "variable"),
    )


@router.get("/variable")
def form(request: Request, project: Study, name: str = "") -> Response:
    version = codebooks.latest_version(project)
    book = codebooks.at(project, version)
    variable = codebooks.find(book, name) if name else _NEW
    if not variable.codes:
        options = next(each for each in questions.of_round(project) if each.name == name).options
        labels = {option.code: option.label for option in options if not option.is_alone}
        variable = replace(variable, codes=tuple(labels), code_labels=labels)
    return page(request, "variable.html", book=book, variable=variable, version=version)


@router.post("/variable")
def save(request: Request, project: Study, form: Annotated[VariableForm, Form()]) -> Response:
    variable = form.variable()
    with project.transaction():
        if not form.is_new:
            then, latest = codebooks.at(project, form.version), codebooks.latest(project)
            if (
                len({repr((codebooks.find(b, form.name), b.notes.get(form.name))) for b in (then, latest)})
                > 1
            ):
                raise NewscoderError(
                    "This variable was changed elsewhere since you opened the form. Open it in a new tab, "
                    "and make your change there."
                )
        codebooks.put(project, variable, _plain(form.notes), is_new=form.is_new)
    revisions.pass_over_harmless(project)
    is_open = variable.name in revisions.unreviewed(project)
    path = f"/codebook/changes?{urlencode({'name': variable.name})}" if is_open else "/codebook"
    return go(request, path, f"Saved {variable.name}.")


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
    request: Request, project: Study, uploads: list[UploadFile], confirmed: Ticked = False
) -> Response:
    with received(uploads) as (path, *_):
        return _adopt(request, project, path, path.name, confirmed)


@router.post("/shipped")
def take_shipped(
    request: Request,
    project: Study,
    name: Annotated[Literal["protest", "suicide-reporting"], Form()],
    confirmed: Ticked = False,
) -> Response:
    return _adopt(request, project, name, f"the example {name}", confirmed)


def _adopt(request: Request, project: Project, source: str | Path, shown: str, confirmed: bool) -> Response:
    book = read_codebook(source)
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
def send_back(request: Request, project: Study, form: Annotated[ChangesForm, Form()]) -> Response:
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


@router.get("/versions")
def versions(request: Request, project: Study) -> Response:
    return page(request, "codebook_versions.html", versions=codebooks.history(project))


@router.get("/versions/{version}")
def version_file(project: Study, version: Id) -> Response:
    if not (text := codebooks.text_at(project, version)):
        raise NewscoderError("The codebook has no such version.")
    return download(f"codebook-{version}.toml", lambda path: path.write_text(text, encoding="utf-8"))
