"""Files: read them into the study, and take out those that were read wrongly."""

import re
from threading import Lock
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import BaseModel

from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.wording import without_flags
from newscoder.project import uploads
from newscoder.web.workbench.access import MAX_UPLOAD_MB
from newscoder.web.workbench.frame import Id, Study, Ticked, Unconfirmed, go, page, received, without_folder

router = APIRouter(prefix="/texts/files")

SETTINGS = {
    "text_column": "Column of texts",
    "id_column": "Column of ids",
    "date_column": "Column of dates",
    "worksheet": "Worksheet",
    "date_order": "Order of dates",
    "first_date": "First date",
    "language": "Language",
    "encoding": "Encoding",
    "split_on": "Split at",
    "skip_unreadable": "Leave out unreadable files",
}
"""The options of `read` that the form has, with their labels."""
UNITS = {"document": "whole text", "paragraph": "paragraph", "sentence": "sentence"}

_reading = Lock()  # one upload at a time has the memory


class UploadForm(BaseModel):
    uploads: list[UploadFile]
    unit: Literal["document", "paragraph", "sentence"] = "document"
    text_column: str = ""
    id_column: str = ""
    date_column: str = ""
    worksheet: str = ""
    date_order: str = ""
    first_date: str = ""
    language: str = ""
    encoding: str = ""
    split_on: str = ""
    skip_unreadable: bool = False
    confirmed: bool = False


@router.get("")
def files(request: Request, project: Study) -> Response:
    return page(
        request,
        "text_files.html",
        uploads=uploads.listed(project),
        in_use=uploads.in_use(project),
        units=UNITS,
        unit=next(iter(uploads.units(project)), "document"),
        labels=SETTINGS,
        limit=MAX_UPLOAD_MB,
    )


@router.post("")
def add(request: Request, project: Study, form: Annotated[UploadForm, Form()]) -> Response:
    if (units := uploads.units(project)) and form.unit not in units and not form.confirmed:
        raise Unconfirmed(
            f"The study's items are {UNITS[units[0]]}s. Add {UNITS[form.unit]}s beside them? Rounds and "
            "findings would mix the two. To change the unit, first remove the earlier files.",
            "Add them anyway",
        )
    given = {name: value for name in SETTINGS if (value := getattr(form, name))}
    with _reading, received(form.uploads) as paths:
        try:
            upload = uploads.add_files(project, paths, form.unit, **given)
        except NewscoderError as error:
            raise type(error)(_in_the_forms_words(str(error))) from error
    told = [_in_the_forms_words(without_folder(warning, paths[0].parent)) for warning in upload["warnings"]]
    uploads.reword_warnings(project, upload["id"], told)
    done = f"Read {count(upload['found'], 'text')}, and added {upload['added']:,}."
    if upload["corrected"]:
        done += f" Corrected {upload['corrected']:,}."
    if upload["excluded"]:
        done += f" Your steps of exclusion took {upload['excluded']:,} of the new ones."
    return go(request, "/texts/files", done)


def _in_the_forms_words(message: str) -> str:
    """Advice that names a flag names the form's field, or is left out."""

    def label(flag: re.Match[str]) -> str:
        found = SETTINGS.get(flag[1].replace("-", "_"))
        return f"the setting “{found}”" if found else flag[0]

    return without_flags(re.sub(r"(?<!\S)--([a-z-]+)", label, message))


@router.post("/{upload}/remove")
def remove(request: Request, project: Study, upload: Id, confirmed: Ticked = False) -> Response:
    found = uploads.get(project, upload)
    names = some(found["files"], 3)
    if (lost := uploads.held_alone(project, upload)) and not confirmed:
        staying = (
            f" The {found['added'] - lost:,} that other files hold too stay." if lost < found["added"] else ""
        )
        raise Unconfirmed(
            f"Remove {count(lost, 'text')} of {names}? No round has drawn them.{staying} To have them "
            "back, add the files again.",
            "Remove",
        )
    uploads.erase(project, upload)
    return go(request, "/texts/files", f"Removed {names}.")
