"""The options of `estimate`."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from newscoder.archive.options import TEXT_OPTIONS, PopulationOptions
from newscoder.core.api import Only, option
from newscoder.core.options import StudyOptions
from newscoder.core.settings import setting_names

EstimateReading = Annotated[
    StudyOptions,
    Only(name for name in setting_names(StudyOptions) if name not in ("group_column", *TEXT_OPTIONS)),
]


@dataclass(frozen=True, kw_only=True)
class EstimateOptions(PopulationOptions):
    weight: str | None = option(
        None, "Count each item by its number in this column, such as circulation.", "COLUMN"
    )
    marks: Any = option(None, "People's table of marks for the items of the sample.", "FILE", repeatable=True)
    model_marks: Any = option(
        None, "The model's table of marks, if it has moved since code wrote it.", "FILE"
    )
    roll_up: Literal["any", "share"] | None = option(
        None,
        "Count articles, not their sentences or paragraphs: those with the code in any unit, or their mean "
        "share of units with it.",
        choices=("any", "share"),
    )
