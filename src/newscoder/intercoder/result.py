"""What `agreement` finds."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from newscoder.core.scores import Agreement, verdict
from newscoder.core.variable import Variable
from newscoder.files.codebook import tolerance_text
from newscoder.intercoder.diagnosis import Breakdown, Cause
from newscoder.pages.page import render

EVENTS = "number of events"
"""Stands among the variables where some are asked for each event."""


@dataclass(frozen=True)
class VariableAgreement:
    variable: Variable
    scores: Agreement
    coders: int
    disagreements: Mapping[str, Mapping[str, str]]
    """By id, each coder's code."""
    decisions: Mapping[str, str]
    """By id, the final code of those disagreements that are settled."""
    breakdown: Breakdown
    is_unitized: bool = False
    """Its alpha is that for passages, which goes by their offsets."""

    @property
    def is_unsure(self) -> bool:
        """Whether the interval reaches into a lower verdict."""
        alpha, limits = self.scores.alpha, self.scores.alpha_ci
        return alpha is not None and limits is not None and verdict(limits[0]) != verdict(alpha)

    @property
    def measure(self) -> str:
        """Say what counts as agreeing, where that is not simply the same code."""
        variable = self.variable
        if variable.kind == "category":
            return "" if variable.level == "nominal" else variable.level
        if variable.kind in ("passage", "text"):
            return "free text" if variable.kind == "text" else "unitizing" if self.is_unitized else "overlap"
        unit = {"date": " day" if variable.tolerance == 1 else " days", "place": " km"}.get(variable.kind, "")
        return (
            f"within {tolerance}{unit}"
            if (tolerance := tolerance_text(variable))
            else f"same {variable.kind}"
        )

    def figures(self) -> dict[str, Any]:
        alpha, kappa = self.scores.alpha, self.scores.kappa
        return asdict(self.scores) | {
            "coders": self.coders,
            "kappa_kind": None if kappa is None else "Cohen" if self.coders == 2 else "Fleiss",
            "level": self.measure or self.variable.level,
            "verdict": None if alpha is None else str(verdict(alpha)),
        }

    def to_dict(self) -> dict[str, Any]:
        disagreements = [
            {"id": id_, "codes": codes, "decision": self.decisions.get(id_)}
            for id_, codes in self.disagreements.items()
        ]
        return (
            self.figures()
            | {"unsure": self.is_unsure, "disagreements": disagreements}
            | asdict(self.breakdown)
        )


@dataclass(frozen=True)
class CoderAgreement:
    variables: Mapping[str, VariableAgreement]
    coders: Sequence[str]
    summary: Sequence[str]
    """What was taken as what, and what was left out."""
    causes: Sequence[Cause] = ()
    """Why the coders disagree, each with its advice."""
    methods: str = ""
    comments: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """By id and coder."""
    warnings: Sequence[str] = ()
    events: pd.DataFrame | None = field(default=None, compare=False)
    """The coders' events side by side, for the items on which they differ."""

    @property
    def disputed(self) -> int:
        return sum(len(entry.disagreements) for entry in self.variables.values())

    @property
    def settled(self) -> int:
        return sum(len(entry.decisions) for entry in self.variables.values())

    def to_dict(self) -> dict[str, Any]:
        return {
            "coders": list(self.coders),
            "variables": {name: entry.to_dict() for name, entry in self.variables.items()},
            "summary": list(self.summary),
            "advice": [cause.advice for cause in self.causes],
            "causes": [asdict(cause) for cause in self.causes],
            "methods": self.methods,
            "warnings": list(self.warnings),
        }

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each variable."""
        frame = pd.DataFrame(
            [{"variable": name, **entry.figures()} for name, entry in self.variables.items()]
        )
        limits = [ci or (None, None) for ci in frame.pop("alpha_ci")]
        for end, name in enumerate(("alpha_low", "alpha_high")):
            frame.insert(frame.columns.get_loc("coders"), name, [ci[end] for ci in limits])
        return frame.astype(dict.fromkeys(["agreement", "kappa", "alpha", "alpha_low", "alpha_high"], float))

    def disagreements(self) -> pd.DataFrame:
        """Give a row for each item and variable that coders differ on, with a column for each coder."""
        rows = [
            (id_, name, *(codes.get(coder, "") for coder in self.coders))
            for name, entry in self.variables.items()
            for id_, codes in entry.disagreements.items()
        ]
        return pd.DataFrame(rows, columns=["id", "variable", *(f"coder {coder}" for coder in self.coders)])

    def _repr_html_(self) -> str:
        return render("intercoder/templates/overview.html", result=self)
