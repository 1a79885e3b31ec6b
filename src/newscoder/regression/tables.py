"""A regression's figures as a paper would print them, the same in the terminal and in reports."""

import math
from collections.abc import Sequence

from newscoder.core.errors import some
from newscoder.pages.paper import Table
from newscoder.regression.result import INTERCEPT, MODELS, Coefficient, Regression

_HEADERS = ("Term", "Estimate", "SE", "95% interval", "p", "Raw (SE)", "Checked only (SE)")


def regression_tables(regression: Regression) -> list[Table]:
    model = MODELS[regression.family]
    sizes = f"{regression.items:,} items, of which {regression.checked:,} were checked at random"
    caption = f"{model[0].upper()}{model[1:]}: {regression.formula}. {sizes}."
    margins = f"Average marginal effects on the chance of {regression.formula.partition('~')[0].strip()}."
    parts = [(caption, regression.coefficients), (margins, regression.marginal_effects)]
    return [Table(title, _HEADERS, [_cells(row) for row in rows]) for title, rows in parts if rows]


def _cells(row: Coefficient) -> Sequence[str]:
    """Show three decimals, or as many as give the error two digits."""
    error = row.se or row.raw_se or 1
    digits = min(max(3, 1 - math.floor(math.log10(error))), 10)

    def beside(estimate: float | None, se: float | None) -> str:
        return "none" if estimate is None else f"{estimate:z.{digits}f} ({se:.{digits}f})"

    own = ["none", "", "", ""]
    if row.ci and row.p is not None:
        own = [f"{row.estimate:z.{digits}f}", f"{row.se:.{digits}f}"]
        own += [
            " to ".join(f"{limit:z.{digits}f}" for limit in row.ci),
            "<.001" if row.p < 0.001 else f"{row.p:.3f}".lstrip("0"),
        ]
    return [row.term, *own, beside(row.raw, row.raw_se), beside(row.checked_only, row.checked_only_se)]


def prospects(regression: Regression) -> list[str]:
    """Say for the effects whose interval holds zero whether checking more items would help."""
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
