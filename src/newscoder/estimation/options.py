"""The options of `estimate`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from newscoder.archive.options import TEXT_OPTIONS, PopulationOptions, marks_option, model_marks_option
from newscoder.core.api import Only, option
from newscoder.core.options import StudyOptions
from newscoder.core.settings import setting_names

if TYPE_CHECKING:
    from newscoder.files.sources import Source, Sources

EstimateReading = Annotated[
    StudyOptions,
    Only(name for name in setting_names(StudyOptions) if name not in ("group_column", *TEXT_OPTIONS)),
]


@dataclass(frozen=True, kw_only=True)
class EstimateOptions(PopulationOptions):
    weight: str | None = option(
        None, "Count each item by its number in this column, such as circulation.", "COLUMN"
    )
    marks: "Sources | None" = marks_option()
    model_marks: "Source | None" = model_marks_option()
    roll_up: Literal["any", "share"] | None = option(
        None,
        "Count articles, not their sentences or paragraphs: those with the code in any unit, or their mean "
        "share of units with it.",
        choices=("any", "share"),
    )
