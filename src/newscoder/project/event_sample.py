"""The random texts for which people say how many events each is the first to report.

Samples and answers are settings of the study, so that they are in its backups. A new sample leaves the
earlier ones in place.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

import newscoder
from newscoder.core.codes import as_number
from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.files.coding_sheet import write_coding_sheet
from newscoder.files.tables import read_sheet
from newscoder.linking.checking import AREAS, EVENTS, FRAME, areas_in, questions
from newscoder.project import coded_archive
from newscoder.project.freshness import digest, until_saved
from newscoder.project.project import CODED_ARCHIVE, Project

FEWEST_ANSWERS, USUAL_SIZE = 30, 300

_LATEST = "event sample"


@dataclass(frozen=True)
class EventSample:
    number: int
    where: Sequence[str]
    texts: str
    """The fingerprint of the ids that it was drawn from."""
    rows: Sequence[Mapping[str, str]]
    """As in the sheet, with the answers so far."""

    @property
    def answered(self) -> int:
        """Count the answers before the first gap. Only those are a random sample."""
        return next((place for place, row in enumerate(self.rows) if not row[EVENTS]), len(self.rows))

    @property
    def is_finished(self) -> bool:
        return self.answered == len(self.rows)

    @property
    def without_areas(self) -> list[int]:
        """Give the places of the answers that do not name an area for each new event."""
        answered = enumerate(self.rows[: self.answered])
        return [place for place, row in answered if len(areas_in(row[AREAS])) != int(row[EVENTS])]

    @property
    def is_enough(self) -> bool:
        return self.answered >= min(FEWEST_ANSWERS, len(self.rows))


@until_saved
def _texts(project: Project) -> str:
    return digest(sorted(coded_archive.ids_of(project)))


def draw(where: list[str], n: int, seed: int) -> list[dict[Any, Any]]:
    """This runs in the child process."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "sample.csv")
        newscoder.events(CODED_ARCHIVE, source=".", where=where, sample=str(path), n=n, seed=seed)
        return list(read_sheet(path, ReadOptions()).frame.to_dict("records"))


def next_number(project: Project) -> int:
    return int(project.setting(_LATEST) or 0) + 1


def keep(project: Project, where: Sequence[str], rows: Sequence[Mapping[str, str]]) -> None:
    sample = EventSample(next_number(project), where, _texts(project), rows)
    with project.transaction():
        project.set(f"{_LATEST} {sample.number}", json.dumps(asdict(sample)))
        project.set(_LATEST, sample.number)


@until_saved
def latest(project: Project) -> EventSample | None:
    if not (number := project.setting(_LATEST)):
        return None
    stored = json.loads(project.setting(f"{_LATEST} {number}"))
    answers = json.loads(project.setting(f"{_LATEST} {number} answers") or "{}")
    return EventSample(**stored | {"rows": [row | answers.get(row["id"], {}) for row in stored["rows"]]})


def stands_for(project: Project, sample: EventSample, where: Sequence[str]) -> bool:
    return list(sample.where) == list(where) and sample.texts == _texts(project)


def answer(project: Project, number: int, answers: Mapping[str, tuple[int, str]]) -> None:
    """`answers` has, by a text's id, its number of new events and their areas."""
    name = f"{_LATEST} {number} answers"
    with project.transaction():
        if project.setting(_LATEST) != str(number):
            raise NewscoderError("A new sample has been drawn since. Load the page again.")
        given = {
            item: {EVENTS: str(events), AREAS: areas.strip()} for item, (events, areas) in answers.items()
        }
        project.set(name, json.dumps(json.loads(project.setting(name) or "{}") | given))


def table(sample: EventSample) -> pd.DataFrame:
    """Give the sheet as `events` takes it: without the answers that follow a gap."""
    frame = pd.DataFrame(sample.rows, dtype=object)
    frame.loc[sample.answered :, [EVENTS, AREAS]] = ""
    return frame


def write_sheet(sample: EventSample, path: Path) -> None:
    write_coding_sheet(path, pd.DataFrame(sample.rows, dtype=object), questions(sample.where))


def read_answers(project: Project, sample: EventSample, path: Path) -> int:
    """Take the answers of a filled sheet, all or none, and give their number."""
    sheet, ids = read_sheet(path, ReadOptions()), {row["id"] for row in sample.rows}
    frame = sheet.frame.reindex(columns=["id", EVENTS, AREAS, FRAME], fill_value="")
    if set(frame["id"]) - ids or set(frame[FRAME]) != {sample.rows[0][FRAME]}:
        raise NewscoderError(f"{sheet.name} is not the sheet of this sample. Download that, and fill it in.")
    answers = {}
    for row, item, cell, areas, _ in frame[frame[EVENTS].str.strip() != ""].itertuples():
        if (number := as_number(cell)) is None or number < 0 or number % 1:
            raise NewscoderError(
                f'{sheet.name}, row {row}: "{EVENTS}" needs a whole number, and has "{cell}".'
            )
        answers[item] = int(number), areas
    answer(project, sample.number, answers)
    return len(answers)
