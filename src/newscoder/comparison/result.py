"""What `compare` finds out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from newscoder.core.recipe import Recipe, Setting
from newscoder.core.scores import CodeScores, Interval, Scores
from newscoder.core.training_set import TrainingLog
from newscoder.core.variable import Variable

PartName = Literal["validation", "test", "held-out"]


@dataclass(frozen=True)
class Entrant:
    """A recipe in a comparison."""

    recipe: Recipe
    label: str
    """Its system, and whatever else tells it from the others."""
    amount: float | None


@dataclass(frozen=True)
class EntrantScore:
    """One entrant's score for one variable, on one set of rows."""

    variable: Variable
    entrant: Entrant
    chosen: bool
    part: PartName
    context: str | None = None
    """The value that was held out, or the name of one of several test files."""
    scores: Scores | None = None
    """None if the fit failed."""
    error: str | None = None
    lead: float | None = None
    """The winner's macro-F1 minus this one's."""
    lead_ci: Interval | None = None
    home_f1: float | None = None
    """For a foreign context, the same fit's macro-F1 on texts like those that it learned from."""
    log: TrainingLog = field(default_factory=TrainingLog)

    @property
    def f1(self) -> float | None:
        return self.scores.macro_f1 if self.scores else None

    @property
    def drop(self) -> float | None:
        return None if self.home_f1 is None or self.f1 is None else self.home_f1 - self.f1

    @property
    def positive(self) -> CodeScores | None:
        """The positive code's own scores, where there is one and both codes occur."""
        index = self.variable.positive_index
        return self.scores.codes[index] if self.scores and self.f1 is not None and index is not None else None

    def to_dict(self) -> dict[str, Any]:
        recipe, scores, positive = self.entrant.recipe, self.scores, self.positive
        given = {**recipe.system_settings, **recipe.balance_settings}
        f1_ci, lead_ci = scores and scores.macro_f1_ci, self.lead_ci
        return {
            "variable": self.variable.name,
            "system": recipe.system,
            "balance": recipe.balance,
            "clean": recipe.cleaning.level,
            "part": self.part,
            **{name: scores and getattr(scores, name) for name in ("precision", "recall")},
            "f1": self.f1,
            "accuracy": scores and scores.accuracy,
            "chosen": self.chosen,
            "context": self.context,
            "status": "failed" if scores is None else "not defined" if self.f1 is None else "ok",
            "n": scores and scores.n,
            "counts": scores and "; ".join(f"{code.code}={code.n}" for code in scores.codes),
            "positive": self.variable.positive,
            **{
                f"positive_{name}": positive and getattr(positive, name)
                for name in ("precision", "recall", "f1")
            },
            "alpha": scores and scores.alpha,
            **dict(zip(("f1_low", "f1_high"), f1_ci or (None, None), strict=True)),
            "lead": self.lead,
            **dict(zip(("lead_low", "lead_high"), lead_ci or (None, None), strict=True)),
            "home_f1": self.home_f1,
            "drop": self.drop,
            "amount": self.entrant.amount,
            "strip_appended": recipe.cleaning.strip_appended,
            "keywords": recipe.keywords,
            "settings": spelled({name: value for name, value in given.items() if name != "amount"}),
            "tuned": spelled(self.log.chosen),
            "error": self.error,
            "hints": recipe.hints,
        }


@dataclass(frozen=True)
class Band:
    """The texts between two values of a measure, such as their length."""

    low: float
    high: float
    texts: int
    mistakes: int


@dataclass(frozen=True)
class TypicalWords:
    code: str
    false_alarms: Sequence[str]
    misses: Sequence[str]


@dataclass(frozen=True)
class MistakeAnalysis:
    by_length: Sequence[Band]
    by_unseen: Sequence[Band]
    """By the share of a text's words that no training text has."""
    words: Sequence[TypicalWords]


@dataclass(frozen=True)
class Contest:
    """All entrants, on one variable."""

    variable: Variable
    results: Sequence[EntrantScore]
    winner: Entrant | None
    """None if every fit failed."""
    training_counts: Sequence[int]
    people: Scores | None = None
    """One coder against another, on the items that several coded."""
    mistakes: Mapping[str, MistakeAnalysis] = field(default_factory=dict)
    """The winner's, by the name of the set of rows."""

    def of(self, entrant: Entrant | None, part: PartName) -> list[EntrantScore]:
        return [result for result in self.results if result.entrant == entrant and result.part == part]

    @property
    def entrants(self) -> list[Entrant]:
        return [result.entrant for result in self.results if result.part == "validation"]

    @property
    def runner_up(self) -> EntrantScore | None:
        """The test result of the entrant that came second on validation."""
        others = [r for r in self.results if r.part == "validation" and not r.chosen and r.f1 is not None]
        return self.of(max(others, key=lambda r: r.f1 or 0).entrant, "test")[0] if others else None

    @property
    def margin(self) -> str:
        """Say whether the winner's lead on the test rows is more than noise."""
        other = self.runner_up
        if other is None or other.lead_ci is None:
            return ""
        low, high = other.lead_ci
        return "more than noise" if low > 0 else "reversed on test" if high < 0 else "within noise"


@dataclass(frozen=True)
class Standings:
    contests: Sequence[Contest]
    design: Sequence[str]
    """Which rows did what, as sentences."""
    notes: Sequence[str]
    """What was left out or failed, and why."""


def spelled(settings: Mapping[str, Setting]) -> str:
    """Write settings as they would stand in a TOML file."""
    return ", ".join(f"{k}={str(v).lower() if isinstance(v, bool) else v}" for k, v in settings.items())
