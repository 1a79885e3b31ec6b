"""What a reader must know of a regression over time, and its methods paragraph."""

from collections.abc import Iterator

import numpy as np

from newscoder.core.errors import count, some
from newscoder.regression.methods import beside_the_sample
from newscoder.regression.result import MODELS, OverTime
from newscoder.regression.series.design import SeriesDesign
from newscoder.regression.series.terms import HARMONICS
from newscoder.version import __version__


def coding(design: SeriesDesign, weight: str | None) -> Iterator[str]:
    grid, sources = design.inputs.grid, {each.source for each in design.terms.inputs.values()}
    if grid.per == "week":
        yield f"Weeks begin on a {grid.start.item():%A}."
    for data in design.inputs.coded:
        for name, column in data.coded.items():
            values = column.human
            if values.positive is not None and list(values.levels) != ["0", "1"]:
                yield f"An item counts for {name} if it has {values.describe(values.positive)}."
    if weight:
        yield f"Each item counts by its {weight}."
    if HARMONICS[0] in sources:
        yield "The season is two pairs of sine and cosine waves, of a year and of half a year."
    if "trend" in sources:
        yield "The trend is the change in a year."
    for expression, values in design.found.items():
        if values.is_factor:
            yield f"The terms of {expression.label} compare with {values.describe(0)}."


def methods_paragraph(design: SeriesDesign, facts: OverTime) -> str:
    formula, inputs = design.formula, design.inputs
    regions = f" in each of up to {facts.regions:,} regions ({facts.by})" if facts.by else ""
    sentences = [
        f"The {MODELS[design.family]} {formula.text} was fitted to {count(facts.periods, facts.per)} from "
        f"{facts.first} to {facts.last}{regions}, with newscoder {__version__}."
    ]
    if formula.fixed_effects:
        sentences.append(f"It has fixed effects for {' and '.join(formula.fixed_effects)}.")
    if lacking := sum(design.dropped.values()):
        sentences.append(
            f"Of the series, {count(lacking, 'row')} lacked a value or a lag, and did not enter."
        )
    if facts.suppressed:
        sentences.append(f"The outcome was suppressed in {count(facts.suppressed, 'row')} of those.")
    if (suppressed := design.suppressed_range()) is not None:
        sentences.append(f"Its distribution was therefore taken as truncated at {suppressed[1]:g}.")
    if inputs.counts:
        sentences.append(f"The counts come from {count(inputs.items, 'item')}.")
    sentences += _correction(design)
    together = ", on the sums over regions (Driscoll and Kraay 1998)" if facts.regions > 1 else ""
    sentences.append(
        f"Standard errors allow for autocorrelation over {count(facts.max_lag, facts.per)} (Newey and West "
        f"1987){together}. "
        "Intervals use the t distribution, and are widened for the bias of such errors in a short series."
    )
    if facts.placebo:
        sentences.append("As a placebo, the model was fitted again with the coverage of later periods added.")
    if facts.excess:
        sentences.append(
            f"The expected course from {facts.excess.first} to {facts.excess.last} comes from the model "
            "without its counts, fitted to the other periods. The interval of the excess allows for the "
            "errors that windows of this length show elsewhere in the series."
        )
    return " ".join([*sentences, "The estimates describe associations, and do not show causes."])


def _correction(design: SeriesDesign) -> Iterator[str]:
    if not design.inputs.counts:
        return
    data = design.inputs.coded[0]
    names = some(dict.fromkeys(name for each in design.inputs.coded for name in each.coded), 20)
    if not design.uncertain:
        yield f"People coded {names} for all of them, so no correction was needed."
        return
    yield (
        f"A classifier coded {names}. People coded {np.count_nonzero(data.weights):,} of the archive's "
        f"items, drawn as {data.description}, and their codes were taken as true."
    )
    yield from beside_the_sample(data)
    if design.terms.summaries_in(design.formula.outcome):
        yield (
            "Each period's outcome was the count expected from the classifier, plus the weighted errors of "
            "its sampled items."
        )
    else:
        yield (
            "The count expected from the classifier served as an instrument for the true count, and the "
            "sample gave the relation of the two. This assumes that the classifier's output tells nothing of "
            "the outcome beyond the true counts and the other terms. The intervals of these terms are "
            "Fieller's (1954), and include the sample's uncertainty."
        )
