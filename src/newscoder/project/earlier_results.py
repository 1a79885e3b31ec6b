"""Give fingerprints to the results of a study of format 1, which went by counts and times."""

from typing import Any

from newscoder.files.record import read_record
from newscoder.project import codebooks, jobs, kinds, results
from newscoder.project.freshness import MODEL
from newscoder.project.project import CODED_ARCHIVE, Project

_NAMES = {"training codes": "teaching", "review codes": "review", "validation codes": "validation"}


def carry_over(project: Project) -> None:
    """A result that was up to date by the earlier rule stays so."""
    earlier = [job for job in jobs.makers(project, kinds.all_kinds()) if "teaching" in job.basis]
    marks = _marks(project) if earlier else {}
    for job in reversed(earlier):  # the appendix rests on those before it
        basis = {
            name: fingerprint if job.basis.get(old) == marks.get(old) else "earlier"
            for name, fingerprint in kinds.basis(project, job).items()
            for old in [_NAMES.get(name, name)]
        }
        if job.kind == "train" and not job.basis["review"]:
            basis["review codes"] = ""
        jobs.set_basis(project, job, basis | {results.MADE: results.identity(project, job.output)})


def _marks(project: Project) -> dict[str, Any]:
    rows = project.all(
        """SELECT purpose, count(DISTINCT text_id), max(changed), count(*) FROM work
           WHERE changed != '' AND state != 'skipped' GROUP BY purpose"""
    )
    work = {purpose: list(mark) for purpose, *mark in rows}
    times = {name: (read_record(project.folder / name) or {}).get("time") for name in (MODEL, CODED_ARCHIVE)}
    return {
        "teaching": [work.get(purpose) for purpose in ("pilot", "training", "sheet")],
        "review": work.get("review"),
        "validation": work.get("validation"),
        "codebook": codebooks.latest_version(project),
        "texts": [
            *project.all("SELECT count(*), max(id) FROM texts WHERE removal_id IS NULL")[0],
            project.setting("texts revised"),
        ],
        "model": times[MODEL],
        "archive": times[CODED_ARCHIVE],
        "results": project.value(
            "SELECT max(id) FROM jobs WHERE state = 'done' AND kind IN ('estimate', 'regress', 'evaluate')"
        ),
    }
