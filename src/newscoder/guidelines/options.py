"""The options of `check` and `serve`."""

from dataclasses import dataclass
from typing import Any

from newscoder.core.api import option
from newscoder.core.options import force_option
from newscoder.guidelines.review import About

DEFAULT_PACK = "suicide-reporting"


@dataclass(frozen=True, kw_only=True)
class GuidelineOptions:
    guidelines: str = option(DEFAULT_PACK, "A shipped pack of guidelines, or a TOML file.", "NAME|FILE")
    model: Any = option(None, "Add the variables of a trained model.", "MODEL")
    region: str | None = option(None, "Whose helpline to suggest, such as us, ca, uk, ie, au or in.", "CODE")


@dataclass(frozen=True, kw_only=True)
class CheckOptions(GuidelineOptions):
    about: str | None = option(
        None,
        "Whether drafts are on the pack's subject, on another, or that is detected. "
        "By default a single draft is on the subject, and among several it is detected.",
        "subject|other|detect",
        choices=[about.value for about in About],
    )
    force: bool = force_option()
