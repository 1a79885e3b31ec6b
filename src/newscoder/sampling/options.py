"""The options of `sample`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from newscoder.archive.options import TEXT_OPTIONS, PopulationOptions
from newscoder.core.api import Only, option
from newscoder.core.options import StudyOptions, seed_option
from newscoder.core.settings import setting_names

if TYPE_CHECKING:
    from newscoder.files.sources import Sources

SampleReading = Annotated[
    StudyOptions, Only(name for name in setting_names(StudyOptions) if name not in ("group_column", "coders"))
]


@dataclass(frozen=True, kw_only=True)
class SampleOptions(PopulationOptions):
    source: "Sources | None" = option(
        None,
        "The texts, if they have moved since they were coded without --with-text.",
        "SOURCE",
        repeatable=True,
    )
    codes: "Sources | None" = option(
        None, "Pass over the items of this earlier sheet.", "SHEET", repeatable=True
    )
    coders: Sequence[str] = option(
        (), "Write a workbook for this person. --out is then a folder.", "NAME", names=("--coder",)
    )
    overlap: int = option(0, "How many of the items every coder gets.", "N", minimum=0)
    target: float | None = option(
        None, "For review: the alpha to reach. The default is 0.8.", "ALPHA", kind=float
    )
    recall: float | None = option(
        None, "For review: the share of positive items to find.", "SHARE", kind=float
    )
    roll_up: Literal["any"] | None = option(
        None, "Draw whole articles of an archive of sentences or paragraphs.", choices=("any",)
    )
    seed: int = seed_option()


def text_options(options: StudyOptions) -> list[str]:
    """Name the options that were given and apply to running texts only."""
    return [name for name in TEXT_OPTIONS if getattr(options, name) and name != "metadata"]
