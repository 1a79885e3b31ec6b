"""The manual, which is installed with the program and so needs no network."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse
from markdown import markdown
from markupsafe import Markup

import newscoder
from newscoder.web.workbench.frame import page

router = APIRouter(prefix="/manual")

_PACKAGE = Path(newscoder.__file__).parent
FOLDER = _PACKAGE / "manual" if (_PACKAGE / "manual").is_dir() else _PACKAGE.parents[1] / "docs"
"""A wheel has it within the package, and a checkout beside the source."""
_ALIGNMENT = {"tables": {"use_align_attribute": True}}
"""The pages' security policy forbids inline styles."""


@router.get("/{name:path}")
def read(request: Request, name: str) -> Response:
    """Pages keep the names of their files, so that their links to each other hold."""
    files = {file.relative_to(FOLDER).as_posix(): file for file in FOLDER.rglob("*.*")}
    if not (file := files.get(name or "index.md")):
        raise HTTPException(404)
    if file.suffix != ".md":
        return FileResponse(file)
    heading, _, text = file.read_text(encoding="utf-8").partition("\n")
    body = markdown(text, extensions=["fenced_code", "tables", "toc"], extension_configs=_ALIGNMENT)
    return page(request, "manual.html", heading=heading.lstrip("# ").replace("`", ""), body=Markup(body))
