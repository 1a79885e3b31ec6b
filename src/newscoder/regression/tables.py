"""A regression's figures as a paper would print them, the same in the terminal and in reports."""

import math
from collections.abc import Sequence

from newscoder.core.errors import count, some
from newscoder.core.wording import p_value
from newscoder.pages.paper import PaperTable
from newscoder.regression.result import INTERCEPT, MODELS, Coefficient, Effect, OverTime, Regression

MAX_PANELS = 24
"""The chart of coefficients shows no more."""
_HEADERS = ("Term", "Estimate", "SE", "95% interval", "p", "Raw (SE)", "Checked only (SE)")


def regression_tables(regression: Regression) -> list[PaperTable]:
    if regression.over_time:
        return _series_tables(regression, regression.over_time)
    model = MODELS[regression.family]
    sizes = f"{regression.items:,} items, of which {regression.checked:,} were checked at random"
    caption = f"{model[0].upper()}{model[1:]}: {regression.formula}. {sizes}."
    margins = f"Average marginal effects on the chance of {regression.formula.partition('~')[0].strip()}."
    parts = [(caption, regression.coefficients), (margins, regression.marginal_effects)]
    return [PaperTable(title, _HEADERS, [_cells(row) for row in rows]) for title, rows in parts if rows]


def _series_tables(regression: Regression, facts: OverTime) -> list[PaperTable]:
    model, outcome = MODELS[regression.family], regression.formula.partition("~")[0].strip()
    regions = f" in {facts.regions:,} regions" if facts.by else ""
    sizes = f"{count(facts.periods, facts.per)}{regions}, from {facts.first} to {facts.last}"
    headers = (
        "Term",
        "For each",
        "Change" if regression.family == "linear" else "Rate ratio",
        *_HEADERS[3:5],
    )
    tables = [
        PaperTable(
            f"The change in {outcome} that goes with more coverage.",
            headers,
            [_effect_cells(effect) for effect in facts.effects],
            text_columns=2,
        ),
        PaperTable(
            f"{model[0].upper()}{model[1:]}: {regression.formula}. {sizes}.",
            _HEADERS[:-1],
            [_cells(row)[:-1] for row in regression.coefficients],
        ),
        PaperTable(
            f"Placebo: the change in {outcome} that goes with later coverage, which should be none.",
            headers,
            [_effect_cells(effect) for effect in facts.placebo],
            text_columns=2,
        ),
    ]
    if excess := facts.excess:
        digits = 0 if excess.ci[1] - excess.ci[0] > 20 else _digits(excess.ci[1] - excess.ci[0])
        numbers = (excess.observed, excess.expected, excess.excess, *excess.ci)
        *figures, low, high = (f"{number:z,.{digits}f}" for number in numbers)
        tables.append(
            PaperTable(
                f"The excess of {outcome} over its expected course.",
                ("Window", "Observed", "Expected", "Excess", *_HEADERS[3:5]),
                [(f"{excess.first} to {excess.last}", *figures, f"{low} to {high}", p_value(excess.p))],
            )
        )
    return [table for table in tables if table.rows]


def _effect_cells(effect: Effect) -> Sequence[str]:
    value, ci = effect.rate_ratio or effect.estimate, effect.rate_ratio_ci or effect.ci
    if not ci:
        return [effect.term, effect.unit, "none", "", p_value(effect.p)]
    digits = _digits(effect.se)
    interval = " to ".join(f"{limit:z.{digits}f}" for limit in ci)
    return [effect.term, effect.unit, f"{value:z.{digits}f}", interval, p_value(effect.p)]


def _digits(error: float | None) -> int:
    """Show three decimals, or as many as give the error two digits."""
    return min(max(3, 1 - math.floor(math.log10(error or 1))), 10)


def _cells(row: Coefficient) -> Sequence[str]:
    digits = _digits(row.se or row.raw_se)

    def beside(estimate: float | None, se: float | None) -> str:
        return "none" if estimate is None else f"{estimate:z.{digits}f} ({se:.{digits}f})"

    cells = ["none", "", "", ""]
    if row.ci and row.p is not None:
        cells = [f"{row.estimate:z.{digits}f}", f"{row.se:.{digits}f}"]
        cells += [
            " to ".join(f"{limit:z.{digits}f}" for limit in row.ci),
            p_value(row.p),
        ]
    return [row.term, *cells, beside(row.raw, row.raw_se), beside(row.checked_only, row.checked_only_se)]


def prospects(regression: Regression) -> list[str]:
    """Say for the effects whose interval holds zero whether checking more items would help."""
    if regression.over_time:
        return []
    unclear = [
        row for row in regression.coefficients if row.se and row.more_to_detect != 0 and row.term != INTERCEPT
    ]
    more = [f"{row.term} {row.more_to_detect:,}" for row in unclear if row.more_to_detect]
    hopeless = [row.term for row in unclear if row.more_to_detect is None]
    sentences = {
        f"Further items to check, to tell an effect of the estimated size from zero: {some(more, 10)}.": more,
        f"Checking all items would not be enough for {some(hopeless, 10)}.": hopeless,
    }
    return [sentence for sentence, terms in sentences.items() if terms]


def chart_caption(regression: Regression, chart: str) -> str:
    if chart == "coefficients":
        which = "The first coefficients" if len(regression.coefficients) > MAX_PANELS + 1 else "Coefficients"
        return f"{which} of {regression.formula}, with 95% intervals."
    mean = ", as means over the regions" if regression.over_time and regression.over_time.by else ""
    return {
        "series": f"The outcome and its fit, above the expected coverage{mean}.",
        "lags": "The coefficient of each lag, with its 95% interval.",
        "autocorrelation": "Autocorrelation of the residuals. Chance alone would mostly keep it in the band.",
    }[chart]
