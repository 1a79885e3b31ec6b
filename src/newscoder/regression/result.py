"""A regression on machine codes, corrected by a sample that people checked."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from newscoder.core.scores import Interval

MARKER = "regression.json"
INTERCEPT = "Intercept"
MODELS = {
    "linear": "linear regression",
    "logit": "logistic regression",
    "poisson": "Poisson regression",
    "negbin": "negative binomial regression",
}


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


@dataclass(frozen=True)
class Effect:
    """The change that goes with one more `unit` of a term, or of each of its lags in turn."""

    term: str
    unit: str
    estimate: float | None = None
    se: float | None = None
    ci: Interval | None = None
    p: float | None = None
    rate_ratio: float | None = None
    rate_ratio_ci: Interval | None = None


@dataclass(frozen=True)
class Excess:
    """The outcome in a window of periods, against its expected course."""

    first: str
    last: str
    observed: float
    expected: float
    excess: float
    ci: Interval
    p: float | None


@dataclass(frozen=True, kw_only=True)
class OverTime:
    """What a regression on a series has beyond its coefficients."""

    series: str
    per: str
    by: str | None
    first: str
    last: str
    periods: int
    regions: int
    rows: int
    suppressed: int
    max_lag: int
    """The errors allow for autocorrelation over this many periods."""
    dispersion: float | None
    """Alpha of a negative binomial model."""
    effects: Sequence[Effect]
    placebo: Sequence[Effect]
    excess: Excess | None
    lags: Mapping[str, Sequence[str]]
    """For each term with several lags, the names of their coefficients."""
    autocorrelation: Sequence[float]
    """Of the residuals, from lag 1."""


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
    over_time: OverTime | None = None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def to_frame(self, marginal: bool = False) -> pd.DataFrame:
        """Give a row for each coefficient, or for each marginal effect."""
        rows = self.marginal_effects if marginal else self.coefficients
        return _frame(rows).astype({"more_to_detect": "Int64"}) if rows else pd.DataFrame()

    def effects(self) -> pd.DataFrame:
        """Give a row for each count or share of a regression over time, with the sum of its lags."""
        return _frame(self.over_time.effects if self.over_time else [])

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, na_rep="", float_format="{:.4g}".format)


def _frame(rows: Sequence[Coefficient | Effect]) -> pd.DataFrame:
    """An interval becomes two columns."""
    records: list[dict[str, Any]] = [{} for _ in rows]
    for record, row in zip(records, rows, strict=True):
        for key, value in asdict(row).items():
            if key.endswith("ci"):
                record[f"{key}_low"], record[f"{key}_high"] = value or (None, None)
            else:
                record[key] = value
    frame = pd.DataFrame(records)
    return frame.astype(dict.fromkeys(frame.columns.drop(["term", "unit"], errors="ignore"), float))
