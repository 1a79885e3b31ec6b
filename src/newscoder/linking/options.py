"""The options of `events`."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated

from newscoder.core.api import Only, option
from newscoder.core.options import StudyOptions, force_option, seed_option

if TYPE_CHECKING:
    from newscoder.files.sources import Source, Sources

_TAKEN = (
    "id_column",
    "text_column",
    "date_column",
    "date_order",
    "encoding",
    "worksheet",
    "metadata",
    "where",
)
EventsReading = Annotated[StudyOptions, Only(_TAKEN)]

_linking = partial(option, panel="People's links")
_counting = partial(option, panel="Counts with intervals")


@dataclass(frozen=True, kw_only=True)
class EventsOptions:
    marks: "Sources | None" = option(
        None, "The table of marks, if not the one that code wrote with the archive.", "FILE"
    )
    source: "Sources | None" = option(None, "The texts, if the archive has none.", "SOURCE", repeatable=True)
    codebook: str | None = option(None, "A TOML codebook, if the marks are not from code.", "FILE")
    links: "Sources | None" = _linking(
        None, "A filled doubtful.csv, or a table of ids with their event_id.", "FILE", repeatable=True
    )
    link_column: str | None = _linking(
        None, "A column of the links or the archive that names an earlier item on the same event.", "COLUMN"
    )
    sample: str | None = _counting(None, "Write a sheet with a random sample for people to check.", "FILE")
    reports: "Source | None" = _counting(
        None, "The reports.csv of an earlier run, to count again from its links, without any text.", "FILE"
    )
    n: int = _counting(300, "The size of that sample.", "N", names=("-n",), minimum=1)
    codes: "Sources | None" = _counting(None, "That sheet, filled in.", "SHEET", repeatable=True)
    by: tuple[str, ...] = _counting(
        (), "Count by year, quarter, month, week, a column, or the event's region or country.", "COLUMN"
    )
    seed: int = seed_option()
    force: bool = force_option()
