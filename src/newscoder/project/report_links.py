"""People's word on whether two reports are of one event. A link never changes a report."""

import json
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.files.tables import read_table
from newscoder.project import coded_archive, texts
from newscoder.project.freshness import file_digest
from newscoder.project.people import OWNER
from newscoder.project.project import Project
from newscoder.study.store.database import now

_Events = dict[str, dict[str, set[int]]]
"""By text and event, where the model's passages begin."""


class EventReport(NamedTuple):
    """As in `reports.csv`."""

    id: str
    event: str = ""


def record(
    project: Project, one: EventReport, other: EventReport, same: bool | None, who: int = OWNER
) -> None:
    """The latest word on a pair counts, and None takes it back."""
    first, second = sorted((texts.number_of(project, each.id), each) for each in (one, other))
    if first == second:
        raise NewscoderError("Choose two different reports.")
    events = _events(project)
    starts = [sorted(events.get(report.id, {}).get(report.event, ())) for _, report in (first, second)]
    project.run(
        """INSERT INTO report_links
           (text_id, event, other_text_id, other_event, starts, same, person_id, time)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        [first[0], first[1].event, second[0], second[1].event, json.dumps(starts), same, who, now()],
    )


def table(project: Project) -> pd.DataFrame:
    """Give the links that stand between texts of the corpus, oldest first.

    Another model numbers a text's events anew, so a link follows its event's passages. While the model finds
    no event there, the link rests.
    """
    rows = project.all(
        """SELECT one.name, event, other.name, other_event, starts, same, p.name, time FROM report_links l
           JOIN texts one ON one.id = text_id JOIN texts other ON other.id = other_text_id
           JOIN people p ON p.id = person_id
           WHERE coalesce(one.removal_id, other.removal_id, p.removal_id) IS NULL ORDER BY l.id"""
    )
    events = _events(project) if rows else {}
    latest: dict[frozenset[EventReport], tuple] = {}
    for name, event, other_name, other_event, starts, *said in rows:
        pair = zip(
            [EventReport(name, event), EventReport(other_name, other_event)], json.loads(starts), strict=True
        )
        first, second = (_today(report, set(began), events) for report, began in pair)
        if first and second and first != second:
            latest.pop(frozenset([first, second]), None)
            latest[frozenset([first, second])] = (*first, *second, *said)
    columns = ["id", "event", "other_id", "other_event", "same", "coder", "time"]
    return pd.DataFrame([row for row in latest.values() if row[4] is not None], columns=columns)


def _today(report: EventReport, starts: set[int], events: _Events) -> EventReport | None:
    if not starts:
        return report
    shared = {event: len(starts & others) for event, others in events.get(report.id, {}).items()}
    best = max(shared, key=lambda event: (shared[event], event == report.event), default=None)
    return EventReport(report.id, best) if best is not None and shared[best] else None


def _events(project: Project) -> _Events:
    path = coded_archive.marks_file(project)
    return _read_events(path, file_digest(path)) if path.is_file() else {}


@lru_cache(maxsize=1)
def _read_events(path: Path, sha256: str) -> _Events:
    events: _Events = {}
    for batch in read_table(path, ReadOptions()):
        for name, event, start in batch[["id", "event", "start"]].to_numpy():
            if event and start:
                events.setdefault(name, {}).setdefault(event, set()).add(int(start))
    return events
