"""What goes with the paper: the final data set and the appendix. Any result's files are fetched here too."""

import zipfile
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse

from newscoder.core.errors import NewscoderError
from newscoder.project import analysis, codebooks, events, jobs, kinds, results, updating
from newscoder.project.reliability import EXAMPLES
from newscoder.web.workbench.frame import NavigationEntry, Study, Text, download, page
from newscoder.web.workbench.screens.jobs import started

router = APIRouter()
NAVIGATION = [
    NavigationEntry(85, "Paper", "/paper", "M6 3h8l4 4v14H6zM14 3v4h4M9 12h6M9 16h6", manual="appendix.md")
]

_DOWNLOAD = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox"}
"""A chart needs its styles, and no file of a study may run a script."""


@router.get("/paper")
def overview(request: Request, project: Study) -> Response:
    return page(
        request,
        "paper.html",
        formats=analysis.FORMATS,
        data_sets={kind: results.find(project, analysis.data_set(kind)) for kind in analysis.FORMATS},
        marks=analysis.FINAL_MARKS
        if codebooks.latest(project).marked_variables and results.find(project, analysis.FINAL_MARKS)
        else "",
        appendix=results.find(project, analysis.APPENDIX),
        waits_for={kind: kinds.waits_for(project, kind) for kind in ("merge", "appendix")},
    )


@router.post("/paper/data")
def data_set(request: Request, project: Study, extension: Text) -> Response:
    analysis.merge(project, extension)
    return started(request, "/paper")


@router.post("/paper/appendix")
def appendix(request: Request, project: Study) -> Response:
    analysis.appendix(project)
    return started(request, "/paper")


@router.get("/results")
def fetch(project: Study, output: str, file: str = "") -> Response:
    """Send a job's output, or one file of it. Only what its record lists can be had."""
    is_ours = jobs.latest(project, output) or output in (analysis.FINAL_MARKS, EXAMPLES)
    result = results.find(project, output) if is_ours else None
    if not result or (file and file not in result.files):
        raise HTTPException(404)
    path, names = result.path, [file] if file else result.files
    if not all((path / name).resolve().is_relative_to(project.folder.resolve()) for name in names):
        raise HTTPException(404)
    is_figure = file.startswith("charts/") or file.endswith((".html", ".docx"))
    if (not is_figure or output == events.FOLDER) and updating.owner_is_checking(project):
        raise NewscoderError(
            "This shows the model's codes. Finish your validation round first, which is blind."
        )
    if damaged := [name for name in names if name in result.damaged]:
        raise NewscoderError(f"{damaged[0]} is missing or damaged. Compute this result again.")
    if file or path.is_file():
        return FileResponse(path / file, filename=Path(file or output).name, headers=_DOWNLOAD)

    def pack(target: Path) -> None:
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in names:
                archive.write(path / name, name)

    return download(f"{project.name} {output.replace('/', ' ')}.zip", pack)
