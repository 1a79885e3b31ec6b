"""Bring in sheets and marks, after a look at what will be taken of them."""

import secrets
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response, UploadFile
from pydantic import BaseModel, Field

from newscoder.core.coding import FINAL
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.run import collecting_warnings
from newscoder.core.wording import without_flags
from newscoder.project import codebooks, filled_sheets, imports, people, revisions, texts, uploads
from newscoder.project.filled_sheets import FilledSheet, ImportChoices
from newscoder.project.project import Project
from newscoder.web.workbench.frame import Id, Study, Unconfirmed, go, page, received

router = APIRouter(prefix="/rounds/imports")

_LEAVE_OUT = "leave out"


@dataclass
class _Waiting:
    """The files of the one import that is being looked at. They go with this object."""

    token: str
    folder: TemporaryDirectory[str]
    sheets: list[Path]
    marks: list[Path]
    state: str = ""
    """What the reading below rests on."""
    sheet: FilledSheet | None = None


class FilesForm(BaseModel):
    uploads: list[UploadFile | str] = []
    marks: list[UploadFile | str] = []


class ChoicesForm(BaseModel):
    worksheets: list[str] = []
    id_column: str = ""
    coder_column: str = ""
    upload: Annotated[int, Field(ge=filled_sheets.AS_IN_THE_STUDY, lt=2**53)] = 0
    version: Annotated[int, Field(ge=0, lt=2**53)] = 0
    corrections: bool = False


class CodersForm(BaseModel):
    state: str
    coder: list[str] = []
    """For each coder of the sheet, in their order: a name after a sign, or "leave out"."""
    confirmed: bool = False


@router.post("")
def receive(request: Request, project: Study, form: Annotated[FilesForm, Form()]) -> Response:
    folder = TemporaryDirectory()
    sheets, marks = (
        _kept(form.uploads, Path(folder.name, "sheets")),
        _kept(form.marks, Path(folder.name, "marks")),
    )
    if not (sheets or marks):
        raise NewscoderError("Choose a file first.")
    waiting = _Waiting(secrets.token_hex(8), folder, sheets, marks)
    _read(project, waiting, ImportChoices())
    request.app.state.waiting_import = waiting
    return go(request, f"/rounds/imports/{waiting.token}")


def _kept(files: list[UploadFile | str], folder: Path) -> list[Path]:
    if not (chosen := [file for file in files if not isinstance(file, str) and file.filename]):
        return []
    folder.mkdir()
    with received(chosen) as paths:
        return [Path(shutil.move(path, folder / path.name)) for path in paths]


def _waiting(request: Request, token: str) -> _Waiting:
    waiting: _Waiting | None = getattr(request.app.state, "waiting_import", None)
    if waiting is None or waiting.token != token:
        raise NewscoderError("These files are no longer waiting. Choose them again under Rounds.")
    return waiting


def _state(project: Project) -> str:
    return f"{codebooks.latest_version(project)} {texts.fingerprint(project)}"


def _read(project: Project, waiting: _Waiting, choices: ImportChoices) -> FilledSheet:
    state = f"{_state(project)} {choices}"
    if waiting.sheet is None or waiting.state != state:
        with collecting_warnings() as warnings:
            sheet = filled_sheets.read(project, waiting.sheets, waiting.marks, choices)
        sheet.notes += warnings
        waiting.sheet, waiting.state = sheet, state
    return waiting.sheet


@router.get("/{token}")
def preview(request: Request, project: Study, token: str, form: Annotated[ChoicesForm, Query()]) -> Response:
    waiting = _waiting(request, token)
    choices = replace(ImportChoices(**form.model_dump()), worksheets=tuple(form.worksheets))
    sheet = _read(project, waiting, choices)

    def worded(message: str) -> str:
        for path in (*waiting.sheets, *waiting.marks):
            message = message.replace(str(path), path.name)
        return without_flags(message)

    suggested = imports.suggested_coders(project, sheet)
    return page(
        request,
        "import.html",
        token=token,
        state=waiting.state,
        sheet=sheet,
        choices=choices,
        worded=worded,
        suggested=suggested,
        team=[*(person.name for person in people.team(project)), FINAL],
        uploads=uploads.listed(project),
        versions=codebooks.history(project),
    )


@router.post("/{token}")
def bring_in(request: Request, project: Study, token: str, form: Annotated[CodersForm, Form()]) -> Response:
    waiting = _waiting(request, token)
    with project.transaction():
        sheet = waiting.sheet
        if not (sheet and form.state == waiting.state and form.state.startswith(f"{_state(project)} ")):
            raise NewscoderError("The study or your choices have changed meanwhile. Reload this page.")
        if len(form.coder) != len(sheet.coders) or not all(form.coder):
            raise NewscoderError("Choose whose codes these are.")
        chosen = zip(sheet.coders, form.coder, strict=True)
        coders = {coder: "" if name == _LEAVE_OUT else name[1:] for coder, name in chosen}
        if (
            sheet.records
            and not form.confirmed
            and (replaced := imports.replaced_answers(project, sheet, coders))
        ):
            raise Unconfirmed(
                f"This replaces {count(replaced, 'earlier answer')} of the same coders. You can undo it.",
                "Bring it in",
            )
        number = imports.bring_in(project, sheet, coders)
    request.app.state.waiting_import = None
    done = f"Brought in {sheet.name}."
    if outdated := [name for name in revisions.unreviewed(project) if name in sheet.answers]:
        done += (
            f" The meaning of {some(outdated)} has changed since, so look at those answers under Codebook."
        )
    return go(request, "/rounds", done, undo=f"/rounds/imports/{number}/undo")


@router.post("/{number}/undo")
def undo(request: Request, project: Study, number: Id) -> Response:
    return go(request, "/rounds", imports.undo(project, number))
