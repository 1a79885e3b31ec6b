"""The model's codes for a study's texts."""

import json
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from newscoder.core.coded import CodedMeta
from newscoder.core.errors import NewscoderError
from newscoder.core.numbers import holds_numbers
from newscoder.core.variable import Variable
from newscoder.files.coded_meta import read_meta
from newscoder.model.folder import MANIFEST
from newscoder.project import texts
from newscoder.project.freshness import MODEL
from newscoder.project.project import CODED_ARCHIVE, Project

MARKS = "marks.parquet"
"""The model's passages, numbers, dates, places and events."""


def meta(project: Project) -> CodedMeta | None:
    with suppress(NewscoderError):  # Archive says that it is damaged
        return read_meta(project.folder / CODED_ARCHIVE)
    return None


def variables(project: Project) -> list[Variable]:
    """Give those that have one code for each text."""
    return list(found.variables) if (found := meta(project)) else []


def marked_variables(project: Project) -> list[Variable]:
    return list(found.marked_variables) if (found := meta(project)) else []


def marks_file(project: Project) -> Path:
    found = meta(project)
    return project.folder / Path(found.marks_file if found and found.marks_file else MARKS).name


def lacks_marks(project: Project) -> bool:
    with suppress(OSError, pa.ArrowException):
        if marked_variables(project):
            pq.read_metadata(marks_file(project))
        return False
    return True


def columns(project: Project) -> list[str]:
    """Name the uploaded columns that the coded archive has, and that findings can therefore use."""
    with suppress(OSError, pa.ArrowException):
        present = pq.read_schema(project.folder / CODED_ARCHIVE).names
        return [name for name in texts.columns(project) if name in present]
    return []


def number_columns(project: Project) -> list[str]:
    """Name those of `columns` that hold numbers, and so can weight the texts."""
    names = columns(project)
    with suppress(OSError, pa.ArrowException):
        table = pq.read_table(project.folder / CODED_ARCHIVE, columns=names)
        return [name for name in names if holds_numbers(map(str, table[name].unique().to_pylist()))]
    return []


def fits(project: Project) -> bool:
    """Say whether the archive has this model's codes for exactly the study's texts."""
    with suppress(OSError, ValueError, KeyError):
        model, found = json.loads((project.folder / MODEL / MANIFEST).read_bytes()), meta(project)
        ids = pq.read_table(project.folder / CODED_ARCHIVE, columns=["id"])["id"].to_pylist()
        return found is not None and found.model == model["fingerprint"] and set(ids) == set(ids_of(project))
    return False


def ids_of(project: Project) -> list[str]:
    return project.column("SELECT name FROM texts WHERE removal_id IS NULL")
