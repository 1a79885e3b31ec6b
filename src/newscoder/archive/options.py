"""The options of the jobs that join an archive with people's codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from newscoder.core.api import option
from newscoder.core.options import force_option

if TYPE_CHECKING:
    from newscoder.files.sources import Sources

TEXT_OPTIONS = ("split_on", "first_date", "metadata", "skip_unreadable")


def random_option() -> Any:
    return option(
        False, "Declare that a sheet without sample_weight is a simple random sample of the archive."
    )


def marks_option() -> Any:
    return option(None, "People's table of marks for the items of the sample.", "FILE", repeatable=True)


def model_marks_option() -> Any:
    return option(None, "The model's table of marks, if it has moved since code wrote it.", "FILE")


@dataclass(frozen=True, kw_only=True)
class PopulationOptions:
    by: Sequence[str] = option((), "A column or variable, or year, quarter, month, week or day.", "COLUMN")
    known: "Sources | None" = option(
        None,
        "Human codes that are no random sample, such as the training sheet. These items count as they are, "
        "and the sample stands for the rest.",
        "SHEET",
        repeatable=True,
    )
    random: bool = random_option()
    codebook: Any = option(
        None, "A TOML codebook, or a shipped one: suicide-reporting, protest, protest-events.", "FILE"
    )
    force: bool = force_option()
