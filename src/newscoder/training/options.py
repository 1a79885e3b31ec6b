"""The options of `train` and `evaluate`, and those that `compare` shares with them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from newscoder.core.api import option
from newscoder.core.options import device_option, force_option, seed_option
from newscoder.core.systems import system_choices

if TYPE_CHECKING:
    from newscoder.files.sources import Source

BALANCE_HELP = "none, weights, oversample, undersample, smote, synonyms[:FILE] or backtranslate[:MODEL]."
CLEAN_HELP = "none (the default), light or full."
KEYWORDS_HELP = "The codebook's keywords: features (the default), rule or off."


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """Of every job that runs a model and writes a report."""

    quotes: bool = option(
        True, "Quote sentences of the texts in the report.", names=("--quotes/--no-quotes",)
    )
    seed: int = seed_option()
    device: str = device_option()
    force: bool = force_option()


@dataclass(frozen=True, kw_only=True)
class LearningOptions:
    language: str | None = option(None, "The texts' language, such as de. By default it is found.", "CODE")
    settings: Any = option(
        None, "A TOML file of settings that have no flag, or for compare baginski or cardoza.", "FILE"
    )
    sentences: "Source | None" = option(None, "Codes for single sentences, for the system multitask.", "FILE")


@dataclass(frozen=True, kw_only=True)
class _RecipeOptions:
    system: str | None = option(None, system_choices(), "NAME[:MODEL]")
    balance: str | None = option(None, BALANCE_HELP, "HOW")
    clean: str | None = option(None, CLEAN_HELP, "LEVEL")
    keywords: str | None = option(None, KEYWORDS_HELP, "USE")


@dataclass(frozen=True, kw_only=True)
class TrainOptions(ReportOptions, LearningOptions, _RecipeOptions):
    """The help lists the last class's options first."""


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions(ReportOptions):
    by: str | None = option(None, "Give the scores for each value of a column too.", "COLUMN")
