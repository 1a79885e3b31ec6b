"""The options of `compare`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from newscoder.core.api import option
from newscoder.training.options import BALANCE_HELP, CLEAN_HELP, KEYWORDS_HELP, LearningOptions, ReportOptions

if TYPE_CHECKING:
    from newscoder.files.sources import Source, Sources

Names = str | Sequence[str] | None

_axis = partial(option, None, repeatable=True, panel="What to compare")
_split = partial(option, None, panel="Splits (by default 64% / 16% / 20%)")


@dataclass(frozen=True, kw_only=True)
class CompareOptions(ReportOptions, LearningOptions):
    system: Names = _axis("A system, such as majority, tfidf, auto or finetune.", "NAME[:MODEL]")
    balance: Names = _axis(BALANCE_HELP, "HOW")
    amount: float | Sequence[float] | None = _axis(
        "Of the rows that perfect balance needs. The default is 0.3.", "SHARE", kind=float
    )
    clean: Names = _axis(CLEAN_HELP, "LEVEL")
    keywords: Names = _axis(KEYWORDS_HELP, "USE")
    folds: int | None = _split("Choose by cross-validation, not on one validation part.", "K", kind=int)
    validation: "Source | None" = _split("Your own coded texts to choose on.", "FILE")
    test: "Sources | None" = _split(
        "Your own coded texts to test on: first at home, then abroad.", "FILE", repeatable=True
    )
    hold_out: str | None = _split("Also train without each value in turn, and test on it.", "COLUMN")
