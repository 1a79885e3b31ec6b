"""People's word on whether two reports are of one event. A link never changes a report."""

from typing import NamedTuple

import pandas as pd

from newscoder.core.errors import NewscoderError
from newscoder.project import texts
from newscoder.project.people import OWNER
from newscoder.project.project import Project
from newscoder.study.store.database import now


class Report(NamedTuple):
    """As in `reports.csv`."""

    id: str
    event: str = ""


def record(project: Project, one: Report, other: Report, same: bool | None, who: int = OWNER) -> None:
    """The latest word on a pair counts, and None takes it back."""
    first, second = sorted((texts.number_of(project, each.id), each.event) for each in (one, other))
    if first == second:
        raise NewscoderError("Choose two different reports.")
    project.run(
        """INSERT INTO report_links (text_id, event, other_text_id, other_event, same, person_id, time)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        [*first, *second, same, who, now()],
    )


def table(project: Project) -> pd.DataFrame:
    """Give the links that stand between texts of the corpus, oldest first."""
    rows = project.all(
        """SELECT one.name, event, other.name, other_event, same, p.name, time FROM report_links l
           JOIN texts one ON one.id = text_id JOIN texts other ON other.id = other_text_id
           JOIN people p ON p.id = person_id
           WHERE same IS NOT NULL AND coalesce(one.removal_id, other.removal_id, p.removal_id) IS NULL
             AND l.id IN (
                 SELECT max(id) FROM report_links GROUP BY text_id, event, other_text_id, other_event)
           ORDER BY l.id"""
    )
    columns = ["id", "event", "other_id", "other_event", "same", "coder", "time"]
    return pd.DataFrame(map(tuple, rows), columns=columns)
