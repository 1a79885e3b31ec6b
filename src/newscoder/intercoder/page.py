"""The page of `agreement`."""

from collections.abc import Iterable
from statistics import fmean

from newscoder.intercoder.result import CoderAgreement
from newscoder.pages.page import render

_MOST_COLUMNS = 15
"""Of a table with a column for each coder, or each pair."""


def agreement_page(result: CoderAgreement) -> str:
    entries = result.variables.items()
    by_pair = {name: {pair.coders: pair for pair in entry.breakdown.pairs} for name, entry in entries}
    pairs = []
    for coders in sorted({coders for known in by_pair.values() for coders in known}):
        found = [known[coders] for known in by_pair.values() if coders in known]
        agreement, alpha = _mean(pair.agreement for pair in found), _mean(pair.alpha for pair in found)
        pairs.append((coders, max(pair.items for pair in found), agreement, alpha))
    named = {cause.coder for cause in result.causes}
    return render(
        "intercoder/templates/agreement.html",
        result=result,
        shown=sorted(result.coders, key=lambda coder: coder not in named)[:_MOST_COLUMNS],
        pairs=pairs,
        by_pair=by_pair if len(pairs) <= _MOST_COLUMNS else {},
    )


def _mean(values: Iterable[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return fmean(defined) if defined else None
