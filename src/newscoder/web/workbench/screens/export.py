"""The study as plain files, and its backups."""

from fastapi import APIRouter, Request, Response

from newscoder.files import refi
from newscoder.files.tables import write_table
from newscoder.project import backups, codebooks, exchange, revisions
from newscoder.web.workbench.frame import NavigationEntry, Study, download, page

router = APIRouter(prefix="/export")
NAVIGATION = [NavigationEntry(90, "Export", "/export", "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14")]


@router.get("")
def overview(request: Request, project: Study) -> Response:
    found = [(path.name, path.stat().st_size / 1e6) for path in backups.existing(project)]
    return page(
        request,
        "export.html",
        backups=found,
        kept=backups.KEPT_DAYS,
        version=codebooks.latest_version(project),
        has_marks=bool(codebooks.latest(project).marked_variables),
        unreviewed=revisions.unreviewed(project),
    )


@router.get("/study.zip")
def everything(project: Study) -> Response:
    return download(f"{project.name}.zip", lambda path: exchange.export(project, path))


@router.get("/codes.xlsx")
def codes(project: Study) -> Response:
    table = exchange.codes_table(project).drop(columns="text", errors="ignore")
    return download(f"{project.name} codes.xlsx", lambda path: write_table(path, [table]))


@router.get("/passages.jsonl")
def for_doccano(project: Study) -> Response:
    return download(f"{project.name}.jsonl", lambda path: exchange.write_for_doccano(project, path))


@router.get("/study.qdpx")
def for_refi(project: Study) -> Response:
    return download(f"{project.name}.qdpx", lambda path: exchange.write_for_refi(project, path))


@router.get("/codebook.qdc")
def codebook_for_refi(project: Study) -> Response:
    book = codebooks.latest(project)
    return download(f"{project.name}.qdc", lambda path: refi.write_codebook(path, book.variables, book.notes))
