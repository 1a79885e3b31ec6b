"""The steps from people's codes to the appendix, each as a job that calls a public function.

The calls name the study as ".", so each result's record has a command that repeats it in the study's folder.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from newscoder.core.context import cores
from newscoder.core.errors import NewscoderError, count, some
from newscoder.model.folder import MANIFEST
from newscoder.project import (
    coded_archive,
    coded_items,
    freshness,
    jobs,
    kinds,
    reliability,
    results,
    revisions,
    settling,
    texts,
)
from newscoder.project.freshness import MODEL, OF_FINDINGS, ResultInput
from newscoder.project.jobs import Call, Job
from newscoder.project.kinds import Kind
from newscoder.project.project import CODED_ARCHIVE, Project
from newscoder.project.reliability import EVALUATION, REPORT
from newscoder.regression.options import OF_SERIES
from newscoder.stats.prevalence import MIN_CHECKED

AGREEMENT, APPENDIX = "agreement", "appendix"
SYSTEMS = ("auto", "fast", "best")
FORMATS = {"xlsx": "Excel", "sav": "SPSS", "dta": "Stata", "csv": "R"}
FINDINGS = {"estimate": "findings.json", "regress": "regression.json", "regress_events": "regression.json"}
"""The kinds of finding, each with the file that holds its figures."""
FINAL_MARKS = "final-marks.csv"
"""What `merge` writes beside each data set, if there are marks."""
FEWEST_ITEMS = 30
"""Fewer coded items than this teach a model nothing worth measuring."""

_GROWTH = 1.25
_FIRST_AUTOMATIC = 100
_ITEMS_AT_LAST_TRAINING = "items at the last training"


def system(project: Project) -> str:
    return project.setting("system") or SYSTEMS[0]


def train(project: Project, choice: str, llm: str | None = None) -> int:
    if choice not in SYSTEMS:
        raise NewscoderError(f"Choose one of the systems {some(SYSTEMS)}.")
    arguments = {"study": ".", "system": None if choice == SYSTEMS[0] else choice}
    if llm:
        arguments["llm"] = llm
    number = _queue(project, "train", "Training the model", MODEL, arguments)
    project.set("system", choice)
    project.set(_ITEMS_AT_LAST_TRAINING, coded_items.for_training(project))
    return number


def trains_with_language_model(project: Project) -> bool:
    """Say what the owner chose when they last pressed Train."""
    last = jobs.latest(project, MODEL)
    return last is not None and "llm" in last.arguments


def train_if_grown(project: Project) -> None:
    """Keep the learning curves current in a training round. Nothing is paid for or replaced unasked."""
    model = results.find(project, MODEL)
    if project.coded_archive or trains_with_language_model(project) or (model and not model.job):
        return
    due = max(_FIRST_AUTOMATIC, _GROWTH * int(project.setting(_ITEMS_AT_LAST_TRAINING) or 0))
    if coded_items.for_training(project) >= due and not jobs.active(project):
        train(project, system(project))


def code(project: Project) -> int:
    return kinds.queue(project, "code", "Coding the archive", CODED_ARCHIVE, _coding(project))


def _coding(project: Project) -> list[Call]:
    """While the model stays the same, each text is coded only once."""
    arguments = {"model": MODEL, "source": ".", "evidence": True, "probabilities": True, "update": True}
    known = reliability.of_model(project)
    if known and any(entry.variable.is_marked for entry in known.training.variables.values()):
        arguments["marks_out"] = coded_archive.MARKS
    return _calls("code", CODED_ARCHIVE, arguments | {"workers": cores()})


def evaluate(project: Project) -> int:
    arguments = {"model": MODEL, "study": "."}
    return _queue(project, "evaluate", "Testing the model on the validation sample", EVALUATION, arguments)


def estimate(
    project: Project,
    title: str,
    variables: Sequence[str],
    by: Sequence[str],
    weight: str = "",
    where: str = "",
) -> int:
    arguments: dict[str, Any] = {"variables": list(variables), "by": list(by)}
    if weight:
        arguments["weight"] = weight
    if where:
        arguments["where"] = [where]
    return finding(project, "estimate", title, arguments)


def regress(project: Project, formula: str, family: str, cluster: str | None) -> int:
    title = f"{family.capitalize()} regression: {formula.replace('`', '')}"
    if cluster:
        title += f", clustered by {cluster}"
    return finding(project, "regress", title, {"formula": formula, "family": family, "cluster": cluster})


def finding(project: Project, kind: str, title: str, settings: Mapping[str, Any]) -> int:
    """The same question keeps its folder."""
    (function,) = kinds.all_kinds()[kind].functions
    arguments = {"coded": CODED_ARCHIVE, "codes": ".", **settings}
    earlier = (
        job for job in jobs.of_kind(project, kind) if job.does(_calls(function, job.output, arguments))
    )
    out = next((job.output for job in earlier), f"findings/{jobs.next_number(project)}")
    return kinds.queue(project, kind, title, out, _calls(function, out, arguments))


def data_set(extension: str) -> str:
    return f"final.{extension}"


def merge(project: Project, extension: str) -> int:
    if extension not in FORMATS:
        raise NewscoderError(f"Choose one of the formats {some(FORMATS)}.")
    title = f"Writing the data set for {FORMATS[extension]}"
    return _queue(project, "merge", title, data_set(extension), {"coded": CODED_ARCHIVE, "codes": "."})


def appendix(project: Project) -> int:
    return _queue(project, "appendix", "Writing the appendix", APPENDIX, {"paths": [MODEL]})


def to_refresh(project: Project) -> list[Job]:
    """Give the results that are out of date, oldest first, less those that fail on the study as it is."""
    refreshed = [name for name, kind in kinds.all_kinds().items() if kind.is_refreshed]
    return [
        job
        for job, changes in reversed(results.listed(project, refreshed))
        if changes and not failure(project, job.output) and not kinds.waits_for(project, job.kind)
    ]


def refresh(project: Project) -> list[int]:
    return [kinds.again(project, job) for job in to_refresh(project)]


def failure(project: Project, output: str) -> str:
    """Give the cause, if the last job for an output failed, and nothing that it rests on has changed."""
    last = jobs.latest(project, output)
    if last and last.state == "failed" and last.basis and not kinds.changes_since(project, last):
        return last.cause
    return ""


def archive_changes(project: Project) -> list[str]:
    """Say why the texts should be coded again. A command's codes are kept while they fit model and texts."""
    archive = results.find(project, CODED_ARCHIVE)
    if not archive:
        return ["there is no record of how it was coded"]
    if not archive.damaged and coded_archive.lacks_marks(project):
        return ["the model's marks are missing or damaged"]
    if archive.job or archive.damaged:
        return archive.changes
    return [] if coded_archive.fits(project) else ["it is of other texts, or from another model"]


def _queue(project: Project, kind: str, title: str, out: str, arguments: Mapping[str, Any]) -> int:
    return kinds.queue(project, kind, title, out, _calls(kind, out, arguments))


def _calls(function: str, out: str, arguments: Mapping[str, Any]) -> list[Call]:
    return [(function, {**arguments, "out": out, "force": True})]


def _waits_for_kept_codes(project: Project) -> str:
    if changed := revisions.unreviewed(project):
        return (
            f"The meaning of {some(changed)} changed after people had coded it. "
            "Under Codebook, keep those codes or send them back."
        )
    return ""


def waits_for_codes(project: Project) -> str:
    if reason := _waits_for_kept_codes(project):
        return reason
    if (items := coded_items.for_training(project)) < FEWEST_ITEMS:
        return (
            f"A model needs at least {FEWEST_ITEMS} coded items, and there are {items}. "
            "Start a pilot or a training round."
        )
    if not coded_items.teach_a_variable(project):
        return "No variable has enough examples of two of its codes yet. Start a training round."
    return ""


def waits_for_model(project: Project) -> str:
    known = reliability.of_model(project)
    if not known or {REPORT, MANIFEST} & set(known.model.damaged):
        return "This waits for a model. Train one under Model."
    if known.redefined:
        return (
            f"This waits for the model to be trained again, since the codebook has changed or lost "
            f"{some(known.redefined)}."
        )
    return ""


def waits_for_archive(project: Project) -> str:
    if reason := waits_for_model(project) or _waits_for_kept_codes(project):
        return reason
    if not project.coded_archive:
        return "This waits for the model's codes. Code the texts under Archive."
    if changes := archive_changes(project):
        return f"This waits for the archive to be coded again, since {some(changes)}."
    return ""


def _waits_for_test(project: Project) -> str:
    if reason := waits_for_model(project) or _waits_for_kept_codes(project):
        return reason
    if not coded_items.for_validation(project):
        return "This waits for a validation round: people code a random sample, to show the model's mistakes."
    return ""


def waits_for_sample(project: Project) -> str:
    """Say why there can be no findings yet, if so."""
    if (reason := waits_for_archive(project)) or not texts.uncoded(project):
        return reason
    if coded_items.for_validation(project) < MIN_CHECKED:
        return "This waits for a validation round: people code a random sample, to show the model's mistakes."
    if new := coded_items.without_sample(project):
        return f"This waits for a validation round on the {count(new, 'text')} that came after the last one."
    return ""


def _waits_for_appendix(project: Project) -> str:
    if reason := waits_for_model(project):
        return reason
    known = reliability.of_model(project)
    if known and known.changes:
        return f"This waits for the model to be trained again, since {some(known.changes)}."
    return ""


def _model_asks(project: Project, job: Job) -> bool:
    model = results.find(project, MODEL)
    arguments = model.record.get("arguments", {}) if model else {}
    return "llm" in arguments or "llm:" in str(arguments.get("system"))


def _for_appendix(project: Project) -> list[str]:
    """Only results that are up to date go in, since the paper must describe one state of the study."""
    names = [name for name, kind in kinds.all_kinds().items() if kind.in_appendix]
    return [job.output for job, changes in reversed(results.listed(project, names)) if not changes]


def _plan_appendix(project: Project, job: Job) -> list[Call]:
    paths, first = [MODEL, *_for_appendix(project)], []
    if settling.cases(project):
        paths, first = [AGREEMENT, *paths], _calls("agreement", AGREEMENT, {"sheets": "."})
    return [*first, *_calls("appendix", APPENDIX, {"paths": paths})]


def _results(project: Project, job: Job) -> str:
    return freshness.digest({output: results.identity(project, output) for output in _for_appendix(project)})


def _series(project: Project, job: Job) -> str:
    name = job.arguments.get("series")
    return freshness.file_digest(project.folder / name) if name else ""


SERIES = ResultInput("series", "the series has changed", _series)

KINDS = [
    Kind(
        name="train",
        functions={"train": ("system", "llm", "variables")},
        # A review corrects the model that it was drawn from, and does not call for a new one.
        rests_on=(
            freshness.TRAINING_CODES,
            replace(freshness.REVIEW_CODES, counts_if_absent=False),
            freshness.CODEBOOK,
        ),
        files=(REPORT, MANIFEST),
        waits_for=waits_for_codes,
        asks_language_model=lambda project, job: "llm" in job.arguments,
    ),
    Kind(
        name="code",
        functions={"code": ("evidence", "probabilities", "workers", "update")},
        rests_on=(freshness.TRAINED_MODEL, freshness.TEXTS),
        waits_for=waits_for_model,
        plan=lambda project, job: _coding(project),
        asks_language_model=_model_asks,
        in_appendix=True,
    ),
    Kind(
        name="evaluate",
        functions={"evaluate": ()},
        rests_on=(freshness.TRAINED_MODEL, freshness.VALIDATION_CODES),
        files=(REPORT,),
        waits_for=_waits_for_test,
        asks_language_model=_model_asks,
        in_appendix=True,
        is_refreshed=True,
    ),
    Kind(
        name="estimate",
        functions={"estimate": ("variables", "by", "weight", "where")},
        rests_on=OF_FINDINGS,
        files=(FINDINGS["estimate"],),
        waits_for=waits_for_sample,
        in_appendix=True,
        is_refreshed=True,
    ),
    Kind(
        name="regress",
        functions={"regress": ("formula", "family", "cluster", *OF_SERIES)},
        rests_on=(*OF_FINDINGS, SERIES),
        files=(FINDINGS["regress"],),
        waits_for=waits_for_sample,
        in_appendix=True,
        is_refreshed=True,
    ),
    Kind(
        name="merge",
        functions={"merge": ()},
        rests_on=OF_FINDINGS,
        waits_for=waits_for_archive,
        in_appendix=True,
        is_refreshed=True,
    ),
    Kind(
        name="appendix",
        functions={"agreement": (), "appendix": ()},
        rests_on=(*OF_FINDINGS, ResultInput("results", "the results have changed", _results)),
        waits_for=_waits_for_appendix,
        plan=_plan_appendix,
    ),
]
