"""A regression on machine codes, corrected by a sample that people checked."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from newscoder.core.scores import Interval

MARKER = "regression.json"
INTERCEPT = "Intercept"
MODELS = {"linear": "linear regression", "logit": "logistic regression", "poisson": "Poisson regression"}


@dataclass(frozen=True)
class Coefficient:
    """One term's effect. A figure is None where the data cannot give it."""

    term: str
    estimate: float | None
    se: float | None
    ci: Interval | None
    p: float | None
    raw: float | None
    """From the machine's codes, mistakes included."""
    raw_se: float | None
    raw_ci: Interval | None
    checked_only: float | None
    """From the items that people coded."""
    checked_only_se: float | None
    checked_only_ci: Interval | None
    more_to_detect: int | None
    """Further checked items that would tell an effect of this size from zero. None if all would not do."""


@dataclass(frozen=True, kw_only=True)
class Regression:
    archive: str
    formula: str
    family: str
    coefficients: Sequence[Coefficient]
    marginal_effects: Sequence[Coefficient]
    """For a logit: each predictor's average effect on the chance of the outcome."""
    coded: Sequence[str]
    """The variables whose mistakes were corrected."""
    items: int
    checked: int
    known: int
    dropped: Mapping[str, int]
    """By column, the items left out for a blank in it."""
    cluster: str | None
    clusters: int | None
    coding: Sequence[str]
    """How the columns entered: which code counts as 1, and which level is the reference."""
    notes: Sequence[str]
    """Those sentences, after which columns were corrected and which were taken as exact."""
    methods: str
    warnings: Sequence[str] = ()

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def to_frame(self, marginal: bool = False) -> pd.DataFrame:
        """Give a row for each coefficient, or for each marginal effect."""
        rows = []
        for row in self.marginal_effects if marginal else self.coefficients:
            cells: dict[str, Any] = {}
            for key, value in asdict(row).items():
                limits = (
                    zip((f"{key}_low", f"{key}_high"), value or (None, None), strict=True)
                    if key.endswith("ci")
                    else ()
                )
                cells |= dict(limits) or {key: value}
            rows.append(cells)
        frame = pd.DataFrame(rows)
        return (
            frame.astype(dict.fromkeys(frame.columns[1:], float) | {"more_to_detect": "Int64"})
            if rows
            else frame
        )

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, na_rep="", float_format="{:.4g}".format)
