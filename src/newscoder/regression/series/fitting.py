"""Fit a regression over time, with its sums of lags, its placebo, and the excess after a date."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from newscoder.core.errors import NewscoderError, some
from newscoder.core.run import task, warn
from newscoder.files.dates import iso_date
from newscoder.regression.formula import Expression
from newscoder.regression.options import RegressOptions
from newscoder.regression.result import Coefficient, Effect, Excess, OverTime
from newscoder.regression.series.counts import DRAW_MORE
from newscoder.regression.series.design import SeriesDesign
from newscoder.regression.series.inputs import Inputs
from newscoder.regression.series.terms import PeriodSummary, SeriesFormula
from newscoder.stats.cell_counts import Count
from newscoder.stats.glm import Collinear, NoFit, Separated
from newscoder.stats.series import CorrectedFit, EffectEstimate, corrected_series_fit, window_excess

_MAX_LEADS = 7
_ABSURD = 20
"""A limit of this size, as a logarithm, says no more than none."""
_WINDOWS = {"day": 14, "week": 4, "month": 2}
_MIN_WINDOWS = 6
"""The rest of the series must hold this many windows, to show how much they vary."""


@dataclass(frozen=True)
class FittedSeries:
    design: SeriesDesign
    coefficients: Sequence[Coefficient]
    over_time: OverTime
    course: pd.DataFrame
    """A row for each period, with the outcome, its fit and the counts, over all regions."""


def fit_over_time(terms: SeriesFormula, inputs: Inputs, options: RegressOptions) -> FittedSeries:
    design = SeriesDesign(terms, inputs, options.family)
    with task("Fitting", 3) as advance:
        fit = _fit(design)
        estimates = _coefficients(design, fit)
        advance(1)
        raw = _raw(design) if inputs.counts else estimates
        advance(1)
        placebo = _placebo(design, options.leads)
    effects = [*_single_effects(design, estimates), *_sums(design, fit)]
    if lacking := [name for name, each in estimates.items() if not each.ci]:
        warn(
            f"No estimate for {some(lacking)}. It would rest on too few periods, or the machine and the "
            f"checked items say too little of how the true counts change over time. {DRAW_MORE}"
        )
    grid, periods = inputs.grid, design.periods
    over_time = OverTime(
        series=inputs.table.name,
        per=grid.per,
        by=options.by,
        first=grid.label(periods[0]),
        last=grid.label(periods[-1]),
        periods=len(periods),
        regions=len(np.unique(design.rows // grid.periods)),
        rows=len(design.rows),
        suppressed=len(design.suppressed_cells()),
        max_lag=fit.last_lag,
        dispersion=fit.fit.dispersion if options.family == "negbin" else None,
        effects=effects,
        placebo=placebo,
        excess=_excess(design, options.after, options.window) if options.after else None,
        lags={label: [each.label for each in lags] for label, lags in terms.lag_sums.items()},
        autocorrelation=fit.autocorrelation(min(max(fit.last_lag, 12), len(periods) // 3, 40)).tolist(),
    )
    rows = [_coefficient(name, each, raw.get(name)) for name, each in estimates.items()]
    return FittedSeries(design, rows, over_time, _course(design, fit))


def _fit(design: SeriesDesign) -> CorrectedFit:
    try:
        return corrected_series_fit(design.problem())
    except NoFit as failure:
        names = [design.columns[place].name for place in failure.columns if place < len(design.columns)]
        if isinstance(failure, Collinear):
            *others, last = names
            if design.formula.fixed_effects:
                others.append("the fixed effects")
            reason = f"it follows from {some(others)}" if others else "it is 0 in every period"
            cause = f"The term {last} is collinear: {reason}. Take one of them out of the formula."
        elif isinstance(failure, Separated):
            cause = (
                f"The coefficients of {some(names) or 'the fixed effects'} grow without end. There the "
                "outcome is always 0, or too few items were checked to show otherwise."
            )
        else:
            cause = "The fit does not converge. Take a simpler formula, or a linear model."
        raise NewscoderError(cause) from None


def _coefficients(design: SeriesDesign, fit: CorrectedFit) -> dict[str, EffectEstimate]:
    units = np.eye(len(design.columns))
    return {column.name: fit.estimate(unit) for column, unit in zip(design.columns, units, strict=True)}


def _raw(design: SeriesDesign) -> Mapping[str, EffectEstimate]:
    try:
        raw = SeriesDesign(design.terms, design.inputs, design.family, raw=True)
        return _coefficients(raw, _fit(raw))
    except NewscoderError as error:
        if design.uncertain:
            warn(f"There is no fit to the machine's codes to compare with. {error.cause}")
        return {}


def _figures(found: EffectEstimate | None) -> tuple:
    return (found.value, found.se, found.ci) if found and found.ci else (None, None, None)


def _coefficient(name: str, found: EffectEstimate, raw: EffectEstimate | None) -> Coefficient:
    return Coefficient(name, *_figures(found), found.p, *_figures(raw), None, None, None, None)  # type: ignore[call-arg]


def _effect(design: SeriesDesign, label: str, term: Expression, found: EffectEstimate) -> Effect:
    given = design.terms.plain_summary([term])
    function = given.source.function if given and isinstance(given.source, PeriodSummary) else ""
    unit = {"count": "story", "share": "percentage point"}.get(function, "unit")
    if not found.ci:
        return Effect(label, unit, p=found.p)
    value, se, low, high = (x / 100 if function == "share" else x for x in (found.value, found.se, *found.ci))
    effect = Effect(label, unit, value, se, (low, high), found.p)
    if design.family == "linear":
        return effect
    if max(abs(low), abs(high)) > _ABSURD:
        return Effect(label, unit, p=found.p)
    return replace(
        effect, rate_ratio=float(np.exp(value)), rate_ratio_ci=(float(np.exp(low)), float(np.exp(high)))
    )


def _single_effects(design: SeriesDesign, estimates: Mapping[str, EffectEstimate]) -> Iterator[Effect]:
    in_sums = [each for lags in design.terms.lag_sums.values() for each in lags]
    for term in design.formula.terms:
        if design.terms.plain_summary(term) and term[0] not in in_sums:
            yield _effect(design, term[0].label, term[0], estimates[term[0].label])


def _sums(design: SeriesDesign, fit: CorrectedFit) -> Iterator[Effect]:
    for label, lags in design.terms.lag_sums.items():
        contrast = np.isin([column.name for column in design.columns], [each.label for each in lags])
        if contrast.any():
            name = f"sum of {label}" if len(lags) > 1 else label
            yield _effect(design, name, lags[0], fit.estimate(contrast.astype(float)))


def _placebo(design: SeriesDesign, leads: int | None) -> list[Effect]:
    """Coverage that has not yet appeared can have no effect, so its terms show what else is at work."""
    lags: dict[PeriodSummary, list[int]] = {}
    for given in filter(None, map(design.terms.plain_summary, design.formula.terms)):
        lags.setdefault(given.source, []).append(given.lag)  # type: ignore[arg-type]
    last = {s: leads or min(max(*each, 1), _MAX_LEADS) for s, each in lags.items() if min(each) >= 0}
    if leads == 0 or not last:
        return []
    try:
        with_leads = SeriesDesign(design.terms.with_leads(last), design.inputs, design.family)
        effects = list(_sums(with_leads, _fit(with_leads)))
    except NewscoderError as error:
        warn(f"There is no placebo test. {error.cause}")
        return []
    if failed := [each.term for each in effects if each.p is not None and each.p < 0.05]:
        warn(
            f"The placebo test fails for {some(failed)}: the outcome also goes with coverage that came "
            "later. Something else may drive both, or the outcome may drive the coverage."
        )
    return effects


def _excess(design: SeriesDesign, after: str, window: int | None) -> Excess:
    """The expected course comes from the formula's other terms, fitted outside the window."""
    grid = design.inputs.grid
    if not (day := iso_date(after) or iso_date(f"{after}-01")):
        raise NewscoderError(f'"{after}" is no date. Write it as YYYY-MM-DD.')
    baseline = SeriesDesign(design.terms.without_summaries(), design.inputs, design.family)
    problem, length = baseline.problem(), window or _WINDOWS[grid.per]
    first = int(grid.period_of(np.array(day, "datetime64[D]")))
    inside = (problem.period >= first) & (problem.period < first + length)
    regions = len(np.unique(problem.rows // grid.periods))
    if isinstance(problem.outcome, Count) or problem.model.suppressed:
        raise NewscoderError(
            "An excess needs an outcome that is known exactly: no suppressed cells, no machine's codes."
        )
    if inside.sum() < length * regions:
        raise NewscoderError(
            f"{design.inputs.table.name} lacks figures in the {length} {grid.per}s from {day}. It runs from "
            f"{grid.label(baseline.periods[0])} to {grid.label(baseline.periods[-1])}."
        )
    if len(baseline.periods) < (_MIN_WINDOWS + 1) * length:
        raise NewscoderError(
            f"A window of {length} {grid.per}s needs a series {_MIN_WINDOWS + 1} times as long. Shorten it."
        )
    try:
        observed, found = window_excess(problem, inside)
    except NoFit:
        raise NewscoderError(
            "The periods outside the window give no expected course. Take the terms that mark the window "
            "out of the formula."
        ) from None
    assert found.ci
    last = grid.label(first + length - 1)
    return Excess(grid.label(first), last, observed, observed - found.value, found.value, found.ci, found.p)


def _course(design: SeriesDesign, fit: CorrectedFit) -> pd.DataFrame:
    problem, grid = fit.problem, design.inputs.grid
    outcome = problem.outcome.expected if isinstance(problem.outcome, Count) else problem.outcome
    columns = {design.formula.outcome.label: outcome[problem.rows], "fitted": fit.fit.means}
    columns |= {summary.label: each.expected[problem.rows] for summary, each in design.inputs.counts.items()}
    by_period = pd.DataFrame(columns).groupby(problem.period).mean()
    return by_period.set_axis(pd.DatetimeIndex(grid.days[by_period.index], name="date"))
