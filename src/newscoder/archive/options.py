"""The options of `sample`, `merge` and `estimate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from newscoder.core.api import Only, option
from newscoder.core.options import StudyOptions, force_option, seed_option
from newscoder.core.settings import setting_names

_OF_TEXTS = ("split_on", "first_date", "metadata", "skip_unreadable")

SampleReading = Annotated[
    StudyOptions, Only(name for name in setting_names(StudyOptions) if name not in ("group_column", "coders"))
]
EstimateReading = Annotated[
    StudyOptions,
    Only(name for name in setting_names(StudyOptions) if name not in ("group_column", *_OF_TEXTS)),
]
MergeReading = Annotated[
    StudyOptions,
    Only(
        (
            *("id_column", "text_column", "date_column", "date_order", "worksheet", "encoding"),
            *("variables", "exclude", "missing", "coder_column", "coders", "repeats"),
        )
    ),
]


@dataclass(frozen=True, kw_only=True)
class MergeOptions:
    codebook: Any = option(None, "A TOML codebook, to allow codes that the model lacks.", "FILE")
    force: bool = force_option()


@dataclass(frozen=True, kw_only=True)
class PopulationOptions:
    by: Sequence[str] = option((), "A column of the archive, or year, month or week.", "COLUMN")
    known: Any = option(
        None,
        "Human codes that are no random sample, such as the training sheet. These items count as they are, "
        "and the sample stands for the rest.",
        "SHEET",
        repeatable=True,
    )
    codebook: Any = option(None, "A TOML codebook, or a shipped one: suicide-reporting, protest.", "FILE")
    force: bool = force_option()


@dataclass(frozen=True, kw_only=True)
class EstimateOptions(PopulationOptions):
    roll_up: Literal["any", "share"] | None = option(
        None,
        "Count articles, not their sentences or paragraphs: those with the code in any unit, or their mean "
        "share of units with it.",
        choices=("any", "share"),
    )


@dataclass(frozen=True, kw_only=True)
class SampleOptions(PopulationOptions):
    source: Any = option(
        None,
        "The texts, if they have moved since they were coded without --with-text.",
        "SOURCE",
        repeatable=True,
    )
    codes: Any = option(None, "Pass over the items of this earlier sheet.", "SHEET", repeatable=True)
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
    return [name for name in _OF_TEXTS if getattr(options, name) and name != "metadata"]
