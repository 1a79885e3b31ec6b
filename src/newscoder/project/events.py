"""A study's list of distinct events, and people's corrections of its links."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.files.tables import read_sheet, write_table
from newscoder.linking.counting import areas_among
from newscoder.linking.result import MARKER
from newscoder.project import (
    analysis,
    coded_archive,
    event_sample,
    freshness,
    jobs,
    kinds,
    report_links,
    results,
    texts,
)
from newscoder.project.freshness import ResultInput, digest, file_digest
from newscoder.project.jobs import Call, Job
from newscoder.project.kinds import Kind
from newscoder.project.project import CODED_ARCHIVE, Project
from newscoder.project.report_links import EventReport
from newscoder.regression.options import OF_SERIES

FOLDER = "events"
ITEMS = f"{FOLDER}/items.csv"
LINKS, CHECKED = "event-links.csv", "event-sample.csv"
"""Written from the database before each run, so that the result's command can be repeated."""

_TABLES = ("events.csv", "passages.csv", "doubtful.csv")
_PAIR = ["id", "event", "other_id", "other_event"]


def link(project: Project, where: Sequence[str], by: Sequence[str]) -> int:
    arguments = {"coded": CODED_ARCHIVE, "source": ".", "where": list(where), "by": list(by)}
    calls = [("events", arguments | {"out": FOLDER, "force": True})]
    return kinds.queue(project, "events", "Linking reports into events", FOLDER, calls)


def choices(project: Project) -> tuple[list[str], list[str]]:
    """Give the list's conditions, and what its counts are split by. A failed attempt changes neither."""
    last = jobs.latest(project, FOLDER)
    if last and not last.is_active:
        last = jobs.maker(project, FOLDER)
    return (list(last.arguments.get("where", ())), list(last.arguments.get("by", ()))) if last else ([], [])


def link_again(project: Project) -> int:
    return link(project, *choices(project))


def split_counts(project: Project, by: Sequence[str]) -> int:
    where = choices(project)[0]
    if (
        areas_among(by, texts.columns(project))
        and (sample := sample_for(project, where))
        and sample.without_areas
    ):
        raise NewscoderError(
            f"For that, each new event needs its area, and {len(sample.without_areas):,} of the "
            "answers lack one. Give them below, under The sample."
        )
    return link(project, where, by)


def count_if_checked(project: Project) -> None:
    """Let new answers reach the counts."""
    if sample_for(project, choices(project)[0]) and not analysis.waits_for_archive(project):
        link_again(project)


def are_asked_for(project: Project) -> bool:
    """Say whether the model finds events that have a day or place. Quoted actors and the like have none."""
    found = coded_archive.marked_variables(project)
    return any(variable.per == "event" and variable.kind in ("date", "place") for variable in found)


def left_to_check(project: Project) -> int:
    """Count the texts that people have yet to answer, so that the list's counts can be corrected."""
    sample = event_sample.latest(project)
    if sample and event_sample.stands_for(project, sample, choices(project)[0]):
        return len(sample.rows) - sample.answered
    if sample or are_asked_for(project):
        return min(event_sample.USUAL_SIZE, texts.total(project))
    return 0


def draw_sample(project: Project, size: int) -> int:
    arguments = {"where": choices(project)[0], "n": size, "seed": event_sample.next_number(project)}
    title = "Drawing a sample for counting events"
    return kinds.queue(project, "event_sample", title, "event sample", [("event_sample.draw", arguments)])


def sample_for(project: Project, where: Sequence[str]) -> event_sample.EventSample | None:
    """Give the latest sample, if it stands for the present texts and has enough answers."""
    sample = event_sample.latest(project)
    return sample if sample and sample.is_enough and event_sample.stands_for(project, sample, where) else None


def table(project: Project, name: str) -> pd.DataFrame:
    result = results.find(project, FOLDER)
    if not result or name in result.damaged:
        raise NewscoderError("The list of events is missing or damaged. Link the reports again under Events.")
    return _table(result.path / name, file_digest(result.path / name))


@lru_cache(maxsize=len(_TABLES))
def _table(path: Path, sha256: str) -> pd.DataFrame:
    if len(path.read_bytes().splitlines()) < 2:
        return pd.read_csv(path, dtype=object, encoding="utf-8-sig")
    return read_sheet(path, ReadOptions()).frame


def reports_of(project: Project, event: str) -> list[EventReport]:
    passages = table(project, "passages.csv")
    pairs = passages.loc[passages["event_id"] == event.strip(), ["id", "event"]].drop_duplicates()
    if pairs.empty:
        raise NewscoderError(f'The list has no event "{event}".')
    return [EventReport(*pair) for pair in pairs.to_numpy()]


def openings(project: Project) -> pd.DataFrame:
    """Give each report's `date` and first words, as `text`, in the order of their dates."""
    passages = table(project, "passages.csv")
    return passages[passages["variable"] == ""]


def split_off(project: Project, event: str, report: EventReport) -> None:
    others = reports_of(project, event)
    if report not in others:
        raise NewscoderError("This report no longer belongs to the event. Load the page again.")
    with project.transaction():
        for other in others:
            if other != report:
                report_links.record(project, report, other, False)


def join(project: Project, event: str, other_event: str) -> None:
    """Tie all their reports together, and take back the links that kept any of them apart."""
    ours, theirs = reports_of(project, event), reports_of(project, other_event)
    if ours == theirs:
        raise NewscoderError("Name another event than this one.")
    if shared := {each.id for each in ours} & {each.id for each in theirs}:
        raise NewscoderError(f"The text {min(shared)} reports these as two events, so they cannot be joined.")
    first, *rest = members = [*ours, *theirs]
    with project.transaction():
        for row in report_links.table(project).itertuples():
            pair = EventReport(row.id, row.event), EventReport(row.other_id, row.other_event)
            if not row.same and set(pair) <= set(members):
                report_links.record(project, *pair, None)
        for report in rest:
            report_links.record(project, first, report, True)


def doubtful(project: Project) -> pd.DataFrame:
    """Give the pairs on which people have not spoken, the most doubtful first."""
    pairs = table(project, "doubtful.csv")
    said = {frozenset([(a, b), (c, d)]) for a, b, c, d in report_links.table(project)[_PAIR].to_numpy()}
    return pairs.loc[[frozenset([(a, b), (c, d)]) not in said for a, b, c, d in pairs[_PAIR].to_numpy()]]


def waits_for_counts(project: Project) -> str:
    """Say why the counts of events cannot enter a regression yet, if so."""
    if not results.is_current(project, FOLDER):
        return "This waits for a list of events that is up to date. Link the reports under Events."
    if not sample_for(project, choices(project)[0]):
        return "This waits for a checked sample. Draw and answer one under Events, Counts."
    return ""


def _plan(project: Project, job: Job) -> list[Call]:
    arguments = {name: value for name, value in job.arguments.items() if name not in ("links", "codes")}
    if len(links := report_links.table(project)):
        write_table(project.folder / LINKS, [links[[*_PAIR, "same"]]])
        arguments["links"] = LINKS
    if sample := sample_for(project, arguments["where"]):
        write_table(project.folder / CHECKED, [event_sample.table(sample)])
        arguments["codes"] = CHECKED
        if sample.without_areas:  # the page says so, and the other counts need not wait
            areas = areas_among(arguments["by"], texts.columns(project))
            arguments["by"] = [name for name in arguments["by"] if name not in areas]
    return [("events", arguments)]


def _links(project: Project, job: Job) -> str:
    return digest(sorted(report_links.table(project)[[*_PAIR, "same"]].to_numpy().tolist()))


def _answers(project: Project, job: Job) -> str:
    sample = sample_for(project, job.arguments.get("where") or choices(project)[0])
    return digest(sample.rows[: sample.answered]) if sample else ""


def _keep_sample(project: Project, job: Job, rows: list[dict[str, Any]]) -> None:
    event_sample.keep(project, job.arguments["where"], rows)


_OF_COUNTS = (
    *(freshness.CODEBOOK, freshness.TEXTS, freshness.TRAINED_MODEL, freshness.ARCHIVE),
    ResultInput("event sample", "the sample for counting has changed", _answers),
)

KINDS = [
    Kind(
        name="events",
        functions={"events": ("where", "by")},
        rests_on=(*_OF_COUNTS, ResultInput("links", "people's links have changed", _links)),
        files=(MARKER, *_TABLES),
        waits_for=analysis.waits_for_archive,
        plan=_plan,
        in_appendix=True,
        is_refreshed=True,
    ),
    Kind(
        name="event_sample",
        functions={"event_sample.draw": ("where", "n", "seed")},
        waits_for=analysis.waits_for_archive,
        keep=_keep_sample,
    ),
    Kind(
        name="regress_events",
        functions={"regress": ("formula", "family", *OF_SERIES)},
        rests_on=(
            *_OF_COUNTS,
            analysis.SERIES,
            ResultInput(
                "events", "the events have changed", lambda project, job: file_digest(project.folder / ITEMS)
            ),
        ),
        files=(analysis.FINDINGS["regress_events"],),
        waits_for=waits_for_counts,
        in_appendix=True,
        is_refreshed=True,
    ),
]
