"""How well two codings agree, and what follows from it."""

from dataclasses import dataclass
from enum import StrEnum

from newscoder.core.hints import HintScores

RELIABLE_ALPHA = 0.80
TENTATIVE_ALPHA = 0.667

Interval = tuple[float, float]


class Verdict(StrEnum):
    RELIABLE = "reliable"
    TENTATIVE = "tentative"
    UNRELIABLE = "unreliable"
    TOO_FEW = "too few examples"
    NOT_VALIDATED = "not validated"


MEANING = {
    Verdict.RELIABLE: "Agrees with people well enough to use.",
    Verdict.TENTATIVE: "Use for tentative conclusions only.",
    Verdict.UNRELIABLE: "Do not rely on its codes as they are.",
    Verdict.TOO_FEW: "Too few coded examples to judge.",
    Verdict.NOT_VALIDATED: "Never checked against human codes.",
}


def verdict(alpha: float) -> Verdict:
    """Judge a coder, human or model, by Krippendorff's conventional limits."""
    if alpha >= RELIABLE_ALPHA:
        return Verdict.RELIABLE
    return Verdict.TENTATIVE if alpha >= TENTATIVE_ALPHA else Verdict.UNRELIABLE


@dataclass(frozen=True)
class CodeScores:
    code: str
    n: int
    """Documents to which people gave this code."""
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class Recommendations:
    """What it would take to lift a variable to `RELIABLE_ALPHA`. These are forecasts, and no verdicts."""

    review_share: float | None
    """Of the archive, most doubtful first. None if the people's own agreement is too low for that."""
    shares_reviewed: tuple[float, ...]
    alpha_after_review: tuple[float, ...]
    """For each of `shares_reviewed`."""
    more_items: int | None = None
    """To code for training. None if no number within reach would do, or if there is no forecast."""
    alpha_when_doubled: float | None = None
    """With twice the coded items. None if there is no learning curve, or it is too noisy."""
    merge_codes: tuple[str, str] | None = None
    alpha_when_merged: float | None = None


@dataclass(frozen=True)
class MarkScores:
    """A model's marks against people's, which agree as two coders' would. None means "not defined"."""

    by_people: int
    by_model: int
    precision: float | None
    recall: float | None
    f1: float | None
    exact_f1: float | None = None
    """Of passages with the very same start and end."""
    characters_f1: float | None = None
    wordings_f1: float | None = None
    """Of each text's or event's different wordings, wherever they stand."""
    right_values: float | None = None
    """Among the exact passages, the share whose value agrees."""
    events_f1: float | None = None
    """For a variable of events: F1 over all their fields, after pairing the events."""


@dataclass(frozen=True)
class Scores:
    """A model against the human codes. None means "not defined"."""

    n: int
    verdict: Verdict
    macro_f1: float | None = None
    macro_f1_ci: Interval | None = None
    alpha: float | None = None
    alpha_ci: Interval | None = None
    precision: float | None = None
    recall: float | None = None
    accuracy: float | None = None
    codes: tuple[CodeScores, ...] = ()
    confusion: tuple[tuple[int, ...], ...] = ()
    """Unweighted counts, with the human code by row and the model's by column."""
    abstained: int = 0
    """Documents that people coded and the model left blank. They are in neither `n` nor any score."""
    people_alpha: float | None = None
    """The people's agreement with each other, where some items were coded twice."""
    people_alpha_ci: Interval | None = None
    ways_forward: Recommendations | None = None
    second_coder: HintScores | None = None
    marks: MarkScores | None = None
    """In place of macro-F1, for a variable that is no per-item category."""


@dataclass(frozen=True)
class Agreement:
    """People against each other, on the items that several of them coded. None means "not defined"."""

    items: int
    agreement: float | None = None
    kappa: float | None = None
    alpha: float | None = None
    alpha_ci: Interval | None = None
