"""The options of `regress`."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from newscoder.core.api import Only, option
from newscoder.core.options import StudyOptions, force_option

_TAKEN = ("id_column", "date_column", "date_order", "worksheet", "metadata", "variables", "where", "missing")
RegressSettings = Annotated[StudyOptions, Only([*_TAKEN, "coder_column", "coders"])]


@dataclass(frozen=True, kw_only=True)
class RegressOptions:
    family: Literal["linear", "logit", "poisson"] = option(
        "linear",
        "logit is for an outcome of two codes, and poisson for a count.",
        choices=("linear", "logit", "poisson"),
    )
    cluster: str | None = option(
        None, "Items with one value here, such as an outlet, may be alike.", "COLUMN"
    )
    known: Any = option(
        None, "Human codes that are no random sample, such as the training sheet.", "SHEET", repeatable=True
    )
    codebook: str | None = option(None, "A TOML codebook, if the archive is another classifier's.", "FILE")
    force: bool = force_option()
