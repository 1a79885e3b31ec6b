"""The shares of codes in an archive, corrected by a sample that people checked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

import pandas as pd

from newscoder.archive.groups import Factor
from newscoder.core.scores import Interval, Verdict
from newscoder.core.variable import Variable
from newscoder.estimation.merged_verdicts import MergedVerdicts

MEAN = "mean"
"""Stands in place of a code where a figure is the mean of a scale."""

_LONGEST_SCALE = 11
_FEW_PAIRS = 6
_DECIMALS = {"year": 0, "quarter": 1, "month": 1, "week": 2, "day": 2}
"""How many more a slope needs for each period."""


@dataclass(frozen=True)
class Estimate:
    variable: str
    code: str
    group: str | None
    """None for the whole archive."""
    raw: float | None
    """None where no model coded the items."""
    estimate: float | None
    """None where too few items were checked."""
    ci: Interval | None
    items: int
    checked: int
    by: Mapping[str, str]
    """The group's level of each factor."""
    known: int = 0
    base: str | None = None
    """The conditions of `only_if` and `where`. The figure is among the items that truly meet them."""
    count: float | None = None
    """How many items have the code. Beside a mean, how many values it is the mean of."""
    count_ci: Interval | None = None
    raw_count: float | None = None
    pooled: bool = False
    """The group has too few checked items, so its figures rest on those of the other groups."""
    missing: bool = False
    """The archive has no item at all in this period."""


@dataclass(frozen=True)
class Difference:
    """The share in `group` minus the share in `versus`. `ci` and `p` are adjusted for all pairs."""

    variable: str
    code: str
    group: str
    versus: str
    difference: float
    ci: Interval
    p: float


@dataclass(frozen=True)
class FactorTest:
    """Whether the levels of one factor differ at all."""

    variable: str
    code: str
    factor: str
    groups: int
    """The levels that have enough checked items to take part."""
    chi_squared: float
    p: float


@dataclass(frozen=True)
class Trend:
    """The change of a share or a mean for each period, along a straight line."""

    variable: str
    code: str
    group: str | None
    per: str
    slope: float
    ci: Interval
    p: float


@dataclass(frozen=True)
class VariableFindings:
    variable: Variable
    verdict: Verdict | None
    """The model's verdict from its training, where the archive records it."""
    estimates: Sequence[Estimate]
    differences: Sequence[Difference] = ()
    checked: int = 0
    blank: int = 0
    more_to_halve: int | None = None
    reliance: Mapping[str, float] = field(default_factory=dict)
    """By code, PPI++'s weight on the model."""
    means: Sequence[Estimate] = ()
    trends: Sequence[Trend] = ()
    known: int = 0
    abstained: int = 0
    has_model: bool = True
    tests: Sequence[FactorTest] = ()
    gaps: int = 0
    """The blanks and ties amid the sample. Every interval holds however they are filled."""
    base: str | None = None

    @property
    def corrected(self) -> bool:
        first = (self.estimates or self.means)[0]
        return first.ci is not None or first.count_ci is not None

    @property
    def title(self) -> str:
        """The name, with the base of its shares."""
        return f"{self.variable.name} (among {self.base})" if self.base else self.variable.name

    @property
    def shown_codes(self) -> Sequence[str]:
        """Of two codes, the positive one tells all. A long scale is told by its mean."""
        codes = [row.code for row in self.estimates if row.group is None]
        if self.variable.positive is not None and not self.variable.is_marked:
            codes = [self.variable.positive]
        if not self.means:
            return codes
        return [MEAN, *codes] if len(codes) <= _LONGEST_SCALE else [MEAN]

    @property
    def compared_codes(self) -> Sequence[str]:
        """Those that are shown for each group. Of a scale, the mean alone."""
        return [MEAN] if self.means else self.shown_codes

    def shown(self, groups: bool) -> list[Estimate]:
        """Give the groups' rows or the whole archive's."""
        codes = self.compared_codes if groups else self.shown_codes
        return [
            e for e in (*self.means, *self.estimates) if e.code in codes and (e.group is not None) == groups
        ]

    @property
    def shown_differences(self) -> list[Difference]:
        """Of many pairs, only those that differ clearly."""
        codes = self.compared_codes
        rows = [difference for difference in self.differences if difference.code in codes]
        return rows if len(rows) <= _FEW_PAIRS else [row for row in rows if row.p < 0.05]

    @property
    def shown_tests(self) -> list[FactorTest]:
        return [test for test in self.tests if test.code in self.compared_codes]

    @property
    def shown_trends(self) -> list[Trend]:
        return [trend for trend in self.trends if trend.code in self.compared_codes]

    def is_mean(self, code: str) -> bool:
        return bool(self.means) and code == MEAN

    def level(self, code: str, *values: float | None) -> str:
        """Word a share or a mean, or the two ends of its interval."""
        form = "{:z.2f}" if self.is_mean(code) else "{:z.1%}"
        return " to ".join(form.format(value) for value in values if value is not None)

    @staticmethod
    def number(*values: float | None) -> str:
        """Word a count, or the two ends of its interval."""
        return " to ".join(f"{value:z,.0f}" for value in values if value is not None)

    def change(self, code: str, *values: float, per: str = "year") -> str:
        """Word a difference or a slope. That of a share is in percentage points."""
        scale, digits = (1, 2) if self.is_mean(code) else (100, 1)
        return " to ".join(f"{scale * value:+z.{digits + _DECIMALS[per]}f}" for value in values)


@dataclass(frozen=True)
class Findings:
    archive: str
    factors: Sequence[Factor]
    variables: Sequence[VariableFindings]
    design: str
    """What kind of sample the checked items were taken to be, as a sentence."""
    methods: str
    cautions: Sequence[str]
    items: Callable[[], pd.DataFrame] = field(repr=False)
    """Call it for a row per item, with its prediction, human code, weight and corrected outcome.

    `VAR_corrected` is only for the outcome of a linear model, never a predictor. `regress` takes both.
    """
    roll_up: str | None = None
    merged: MergedVerdicts | None = None
    """How reliable the data are in which people's codes stand among the model's."""
    weight: str | None = None
    """The column by which the items count."""

    @property
    def corrected(self) -> bool:
        return any(entry.corrected for entry in self.variables)

    def to_dict(self) -> dict[str, Any]:
        return {
            "corrected": self.corrected,
            "design": self.design,
            "estimates": [dict(vars(row)) for entry in self.variables for row in entry.estimates],
            "differences": [dict(vars(row)) for entry in self.variables for row in entry.differences],
            "means": [dict(vars(row)) for entry in self.variables for row in entry.means],
            "trends": [dict(vars(row)) for entry in self.variables for row in entry.trends],
            "tests": [dict(vars(row)) for entry in self.variables for row in entry.tests],
            "roll_up": self.roll_up,
            "weight": self.weight,
            "variables": {
                entry.variable.name: {
                    "verdict": entry.verdict and str(entry.verdict),
                    "checked": entry.checked,
                    "known": entry.known,
                    "blank": entry.blank,
                    "abstained": entry.abstained if entry.has_model else 0,
                    "gaps": entry.gaps,
                    "base": entry.base,
                    "more_to_halve": entry.more_to_halve,
                    "reliance": dict(entry.reliance),
                }
                for entry in self.variables
            },
            "merged": self.merged.to_dict() if self.merged else {},
            "methods": self.methods,
        }

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each variable, code and group. The whole archive has no group."""
        numbers = ["raw", "estimate", "ci_low", "ci_high"]
        counts = ["raw_count", "count", "count_ci_low", "count_ci_high"]
        names = [f"by_{factor.name}" for factor in self.factors]
        rows = [
            (
                *(e.variable, e.code, e.group, *(e.by.get(factor.name) for factor in self.factors)),
                *(e.raw, e.estimate, *(e.ci or (None, None)), e.items, e.checked),
                *(entry.verdict and str(entry.verdict), e.known, e.base),
                *(e.raw_count, e.count, *(e.count_ci or (None, None)), e.pooled, e.missing),
            )
            for entry in self.variables
            for e in (*entry.estimates, *entry.means)
        ]
        columns = [
            "variable",
            "code",
            "group",
            *names,
            *numbers,
            "items",
            "checked",
            "verdict",
            "known",
            "base",
        ]
        frame = pd.DataFrame(rows, columns=[*columns, *counts, "pooled", "missing"])
        return frame.astype(dict.fromkeys([*numbers, *counts], float))

    def counts(self) -> pd.DataFrame:
        """Give a row for each group, with each variable's count and its limits. A missing period is blank."""
        columns: dict[str, list[object]] = {}
        for entry in self.variables:
            by_code: dict[str, list[Estimate]] = {}
            for row in entry.shown(groups=True):
                by_code.setdefault(row.code, []).append(row)
            for code, rows in by_code.items():
                for factor in self.factors:
                    columns.setdefault(factor.name, [row.by[factor.name] for row in rows])
                columns.setdefault("missing", [row.missing for row in rows])
                name = entry.variable.name if len(by_code) == 1 else f"{entry.variable.name}_{code}"
                columns[f"{name}_count"] = [row.count for row in rows]
                columns[f"{name}_low"] = [row.count_ci and row.count_ci[0] for row in rows]
                columns[f"{name}_high"] = [row.count_ci and row.count_ci[1] for row in rows]
                columns[f"{name}_pooled"] = [row.pooled for row in rows]
        return pd.DataFrame(columns)

    def tests(self) -> pd.DataFrame:
        rows = [vars(test) for entry in self.variables for test in entry.tests]
        return pd.DataFrame(rows, columns=["variable", "code", "factor", "groups", "chi_squared", "p"])

    def differences(self) -> pd.DataFrame:
        rows = [
            (d.variable, d.code, d.group, d.versus, d.difference, *d.ci, d.p)
            for entry in self.variables
            for d in entry.differences
        ]
        columns = ["variable", "code", "group", "versus", "difference", "ci_low", "ci_high", "p"]
        return pd.DataFrame(rows, columns=columns)

    def trends(self) -> pd.DataFrame:
        rows = [
            (t.variable, t.code, t.group, t.per, t.slope, *t.ci, t.p)
            for entry in self.variables
            for t in entry.trends
        ]
        return pd.DataFrame(
            rows, columns=["variable", "code", "group", "per", "slope", "ci_low", "ci_high", "p"]
        )

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{escape(text)}</p>" for text in dict.fromkeys([self.design, *self.cautions]))
        table = self.to_frame().dropna(axis=1, how="all")
        return notes + table.to_html(index=False, na_rep="", float_format="{:.3f}".format, max_rows=60)
