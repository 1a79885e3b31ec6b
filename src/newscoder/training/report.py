"""What `train`, `evaluate` and `compare` find out about a model's reliability."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any, Literal, Self

import pandas as pd

from newscoder.core.hints import AskedModel
from newscoder.core.scores import Agreement, Scores, verdict
from newscoder.core.settings import adapter
from newscoder.core.training_set import TrainingLog
from newscoder.core.variable import Variable
from newscoder.dataset.study import Summary
from newscoder.llm.prompt import redacted
from newscoder.stats.recommendations import NOTICEABLE

MORE_DOCUMENTS = 200
"""The learning curve forecasts the gain from coding this many more."""


@dataclass(frozen=True)
class Mistake:
    id: str
    human: str
    model: str
    confidence: float | None
    sentence: str
    """The deciding sentence, or "" where nothing may be quoted."""


@dataclass(frozen=True)
class LearningCurve:
    documents: Sequence[int]
    macro_f1: Sequence[float]
    gain: float
    """A rough forecast of the gain in macro-F1 from `MORE_DOCUMENTS` more."""
    noisy: bool = False
    """The curve is too uneven for that forecast to mean anything."""
    gain_when_doubled: float | None = None

    @property
    def advice(self) -> str:
        """Answer whether coding `MORE_DOCUMENTS` more would help."""
        if self.noisy:
            return "The curve is too noisy to tell."
        if self.gain >= NOTICEABLE:
            return f"Probably: a rough forecast is a gain of {self.gain:.2f} in macro-F1."
        little = f"Probably little: a rough forecast is a gain of under {NOTICEABLE} in macro-F1"
        if (doubled := self.gain_when_doubled or 0) >= NOTICEABLE:
            return f"{little}. The curve still climbs, and twice the documents would add about {doubled:.2f}."
        climbs = self.macro_f1[-1] - self.macro_f1[-2] >= NOTICEABLE
        near_top = self.macro_f1[-1] > 1 - 2 * NOTICEABLE
        reason = (
            "there is no room left"
            if near_top
            else "the curve is slowing down"
            if climbs
            else "the curve is flat"
        )
        return f"{little}, as {reason}."


@dataclass(frozen=True)
class TrainingFacts:
    """What a model learned from."""

    documents: int
    machine_coded: int
    """Those among them with a machine's code in place of a person's."""
    by_purpose: Mapping[str, int]
    """Those that came from `sample`, by what they were drawn for."""


@dataclass(frozen=True)
class VariableReport:
    variable: Variable
    scores: Scores
    system: str | None = None
    """None for a variable that was skipped."""
    people: Agreement | None = None
    notes: Sequence[str] = ()
    words: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By code, the words that weigh most."""
    mistakes: Sequence[Mistake] = ()
    by: Mapping[str, Scores] = field(default_factory=dict)
    learning_curve: LearningCurve | None = None
    log: TrainingLog = field(default_factory=TrainingLog)


@dataclass(frozen=True, repr=False)
class Report:
    kind: Literal["train", "evaluate", "compare"]
    variables: Mapping[str, VariableReport]
    methods: str = ""
    """A paragraph to paste into a paper."""
    study: Summary = field(default_factory=Summary)
    warnings: Sequence[str] = ()
    by_column: str | None = None
    predictions: Sequence[Mapping[str, Any]] = field(default=(), repr=False)
    """A row for each scored document, so that a reviewer can check every score."""
    suspects: Sequence[Mapping[str, Any]] = field(default=(), repr=False)
    """A row for each human code that is probably wrong."""
    training: TrainingFacts | None = None
    left_out: int = 0
    """Documents that `evaluate` did not score, since the model had learned from them or from a near copy."""
    reviewed: int = 0
    """Items that the sample passed over after a review. If there are any, the scores hold for the rest."""
    language_models: Sequence[AskedModel] = ()
    marks: Sequence[Mapping[str, Any]] = field(default=(), repr=False)
    """The model's marks in the scored documents."""

    @property
    def has_quotes(self) -> bool:
        entries = self.variables.values()
        quoted = any(entry.log.synthetic or any(m.sentence for m in entry.mistakes) for entry in entries)
        return quoted or any(row.get("evidence") for row in self.suspects)

    def without_quotes(self) -> Self:
        """Give the report as a model's folder holds it, with no passage of any text."""
        entries = {
            name: replace(
                entry,
                variable=replace(entry.variable, examples={}),
                mistakes=[replace(mistake, sentence="") for mistake in entry.mistakes],
                log=TrainingLog(entry.log.chosen, entry.log.curves, entry.log.notes),
            )
            for name, entry in self.variables.items()
        }
        suspects = [{k: cell for k, cell in row.items() if k != "evidence"} for row in self.suspects]
        marks = [{k: cell for k, cell in row.items() if k != "text"} for row in self.marks]
        asked = [replace(each, prompt=redacted(each.prompt)) for each in self.language_models]
        return replace(self, variables=entries, suspects=suspects, marks=marks, language_models=asked)

    def __repr__(self) -> str:
        return self.rounded_frame(3).to_string(index=False)

    def _repr_html_(self) -> str:
        table = (
            self.rounded_frame(3)
            .dropna(axis=1, how="all")
            .to_html(index=False, float_format="{:.3f}".format, na_rep="")
        )
        return "".join([table, *(f"<p>{escape(warning)}</p>" for warning in self.warnings)])

    def to_frame(self) -> pd.DataFrame:
        """Give the reliability table, a row for each variable."""
        rows = [
            {
                "variable": name,
                "n": scores.n,
                "macro_f1": scores.macro_f1,
                **dict(
                    zip(("macro_f1_low", "macro_f1_high"), scores.macro_f1_ci or (None, None), strict=True)
                ),
                "alpha": scores.alpha,
                **dict(zip(("alpha_low", "alpha_high"), scores.alpha_ci or (None, None), strict=True)),
                "verdict": scores.verdict.value,
                "people_alpha": entry.people.alpha if entry.people else None,
                **({"f1": scores.marks.f1} if scores.marks else {}),
            }
            for name, entry in self.variables.items()
            for scores in [entry.scores]
        ]
        return pd.DataFrame(rows)

    def rounded_frame(self, digits: int) -> pd.DataFrame:
        """Round, but never an alpha up to a verdict's limit."""
        frame = self.to_frame()
        rounded = frame.round(digits)
        alphas = (entry.scores.alpha for entry in self.variables.values())
        for row, alpha in enumerate(alphas):
            if alpha is not None and verdict(round(alpha, digits)) != verdict(alpha):
                rounded.loc[row, "alpha"] = round(alpha, digits) - 10**-digits
        return rounded.round(digits)

    def to_dict(self) -> dict[str, Any]:
        """Give plain data, without the rows, and with each variable's scores as its first keys."""
        data: dict[str, Any] = adapter(Report).dump_python(
            self, mode="json", exclude={"predictions", "suspects", "marks"}
        )
        data["variables"] = {name: entry.pop("scores") | entry for name, entry in data["variables"].items()}
        return data

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        variables = {name: {**entry, "scores": entry} for name, entry in data["variables"].items()}
        report: Self = adapter(cls).validate_python({**data, "variables": variables})  # type: ignore[arg-type]
        return report


def hint_rows(scores: Scores) -> list[tuple[str, float | None, float | None]]:
    """Give alpha and macro-F1 for each way of coding. The verdict is that of the last."""
    if not ((hints := scores.second_coder) and hints.shares):
        return []
    rows = [("our model alone", hints.alpha[0], hints.macro_f1[0])]
    if hints.shares[-1] == 1:
        rows.append(("the hints alone", hints.hints_alpha, hints.hints_macro_f1))
        rows.append(("both", hints.alpha[-1], hints.macro_f1[-1]))
    if hints.share < 1:
        rows.append((f"both, asking about {hints.asked:.0%}", scores.alpha, scores.macro_f1))
    return rows
