"""The options of `regress`."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from newscoder.archive.options import marks_option, model_marks_option, random_option
from newscoder.core.api import Only, option
from newscoder.core.options import StudyOptions, force_option

if TYPE_CHECKING:
    from newscoder.files.sources import Source, Sources

_TAKEN = ("id_column", "date_column", "date_order", "encoding", "worksheet", "metadata", "variables", "where")
RegressSettings = Annotated[StudyOptions, Only([*_TAKEN, "missing", "coder_column", "coders"])]

OF_SERIES = ("per", "by", "weight", "empty_periods", "leads", "after", "window")

_over_time = partial(option, panel="Effects over time")


@dataclass(frozen=True, kw_only=True)
class RegressOptions:
    family: Literal["linear", "logit", "poisson", "negbin"] = option(
        "linear",
        "logit is for an outcome of two codes, and poisson for a count. A series can also take negbin, the "
        "negative binomial.",
        choices=("linear", "logit", "poisson", "negbin"),
    )
    cluster: str | None = option(
        None, "Items with one value here, such as an outlet, may be alike.", "COLUMN"
    )
    known: "Sources | None" = option(
        None, "Human codes that are no random sample, such as the training sheet.", "SHEET", repeatable=True
    )
    random: bool = random_option()
    marks: "Sources | None" = marks_option()
    model_marks: "Source | None" = model_marks_option()
    codebook: str | None = option(None, "A TOML codebook, if the archive is another classifier's.", "FILE")
    series: "Source | None" = _over_time(None, "A table of outcomes by date, such as calls for help.", "FILE")
    per: Literal["day", "week", "month"] | None = _over_time(
        None, "The period of the series' rows.", choices=("day", "week", "month")
    )
    by: str | None = _over_time(None, "The column of regions, in both the series and the archive.", "COLUMN")
    weight: str | None = _over_time(None, "Count each item by this column, such as circulation.", "COLUMN")
    empty_periods: Literal["missing", "zero"] = _over_time(
        "missing", "zero if the periods without any item were searched too.", choices=("missing", "zero")
    )
    leads: int | None = _over_time(
        None, "Later periods for the placebo test, or 0 for none.", "N", kind=int, minimum=0, maximum=366
    )
    after: str | None = _over_time(None, "Give the excess in a window from this date on.", "YYYY-MM-DD")
    window: int | None = _over_time(
        None, "Its periods, if not 14 days, 4 weeks or 2 months.", "N", kind=int, minimum=1
    )
    force: bool = force_option()
