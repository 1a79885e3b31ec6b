"""The things that results are computed from, each with a fingerprint of its content.

A result is out of date exactly when one of its fingerprints differs from the present one. So an Undo makes it
current again, and no clock is asked.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from xxhash import xxh3_64_hexdigest

from newscoder.core.variable import Variable
from newscoder.files.record import sha256
from newscoder.model.folder import MANIFEST
from newscoder.project import codebooks, texts
from newscoder.project.jobs import Job
from newscoder.project.project import CODED_ARCHIVE, Project
from newscoder.study import roles
from newscoder.study.fingerprint import fingerprint
from newscoder.study.records import READ, Records

T = TypeVar("T")

MODEL = "model"


@dataclass(frozen=True)
class ResultInput:
    name: str
    """Its key in a job's stored basis."""
    change: str
    """Says why a result is out of date."""
    fingerprint: Callable[[Project, Job], str]
    counts_if_absent: bool = True
    """If not, a result that was computed without it stays current when it appears."""


def digest(content: object) -> str:
    return xxh3_64_hexdigest(json.dumps(content, sort_keys=True, default=str).encode())


def file_digest(path: Path) -> str:
    """Give a file's SHA-256, or "" if it cannot be read. It is read again only after it was written."""
    try:
        status = path.stat()
        return _sha256(path, status.st_size, status.st_mtime_ns, status.st_ino)
    except OSError:
        return ""


@lru_cache(maxsize=1024)
def _sha256(path: Path, *status: int) -> str:
    return sha256(path)


def until_saved(function: Callable[[Project], T]) -> Callable[[Project], T]:
    """Keep a function's answer until any process saves something in the study."""
    kept: WeakKeyDictionary[Project, tuple[Any, T]] = WeakKeyDictionary()

    @wraps(function)
    def cached(project: Project) -> T:
        state = project.value("PRAGMA data_version"), project.connection.total_changes
        found = kept.get(project)
        if found is None or found[0] != state:
            found = kept[project] = state, function(project)
        return found[1]

    return cached


@until_saved
def records(project: Project) -> Records:
    return project.records()


def _of_codes(choose: Callable[[Records], np.ndarray]) -> Callable[[Project, Job], str]:
    @until_saved
    def of_project(project: Project) -> str:
        study = records(project)
        among = choose(study)
        names = [Variable(variable.name, ()) for variable in study.variables]  # the rest is `CODEBOOK`
        return fingerprint(study, among, names) if answered(study, among) else ""

    return lambda project, job: of_project(project)


def answered(study: Records, among: np.ndarray) -> int:
    """Count the items that people have coded in these readings."""
    readings = study.readings[among]
    return int(readings["id"][readings["state"] == READ].nunique())


def _teaching(study: Records) -> np.ndarray:
    return roles.for_training(study) & ~_reviews(study)


def _reviews(study: Records) -> np.ndarray:
    return roles.for_training(study) & study.in_rounds(lambda each: each.purpose == "review")


def _codebook(project: Project, job: Job) -> str:
    """Notes and examples are for coders. Only a language model and the appendix read them too."""
    book = codebooks.latest(project)
    reads_all = "llm" in job.arguments or job.kind == "appendix"
    variables = {
        variable.name: {
            key: value
            for key, value in asdict(variable).items()
            if value and (reads_all or key != "examples")
        }
        for variable in book.variables
    }
    return digest([variables, book.notes if reads_all else None])


_texts = until_saved(texts.fingerprint)

TRAINING_CODES = ResultInput("training codes", "the codes for training have changed", _of_codes(_teaching))
REVIEW_CODES = ResultInput("review codes", "the review's codes have changed", _of_codes(_reviews))
VALIDATION_CODES = ResultInput(
    "validation codes", "the validation sample has changed", _of_codes(roles.for_validation)
)
CODEBOOK = ResultInput("codebook", "the codebook has changed", _codebook)
TEXTS = ResultInput(
    "texts", "texts were added, corrected or excluded", lambda project, job: str(_texts(project))
)
TRAINED_MODEL = ResultInput(
    "model", "there is another model", lambda project, job: file_digest(project.folder / MODEL / MANIFEST)
)
ARCHIVE = ResultInput(
    "archive", "the archive was coded again", lambda project, job: file_digest(project.folder / CODED_ARCHIVE)
)

OF_FINDINGS = (TRAINING_CODES, REVIEW_CODES, VALIDATION_CODES, CODEBOOK, TEXTS, TRAINED_MODEL, ARCHIVE)
"""What a result rests on that joins the coded archive with people's codes."""
