"""What a reader must know of a regression: how its columns entered, and the methods paragraph."""

from collections.abc import Iterator

import numpy as np

from newscoder.core.errors import count, some
from newscoder.regression.data import Data
from newscoder.regression.design import RegressionDesign
from newscoder.regression.result import MODELS
from newscoder.stats.glm import LOGIT
from newscoder.version import __version__


def notes(design: RegressionDesign) -> Iterator[str]:
    data = design.data
    yield f"Corrected for the machine's mistakes: {some(data.coded, 20)}."
    if data.observed:
        yield f"Taken as exact: {some(data.observed, 20)}."
    yield from coding(design)


def coding(design: RegressionDesign) -> Iterator[str]:
    data, formula = design.data, design.formula
    for expression, values in {formula.outcome: design.outcome_values, **design.found}.items():
        if values.is_factor:
            yield f"The terms of {expression.label} compare with {values.describe(0)}."
        elif values.positive is not None and list(values.levels) != ["0", "1"]:
            yield f"{expression.label} is 1 for {values.describe(values.positive)}, and else 0."
        elif values.positive is None and (values.levels or expression.label.casefold() == "year"):
            yield f"{expression.label} enters as a number, and not as a factor."
    if data.conditions:
        yield f"The model is about the items for which {' and '.join(data.conditions)} is true."


def beside_the_sample(data: Data) -> Iterator[str]:
    if gaps := int(np.count_nonzero(data.gaps)):
        yield f"The intervals allow for any codes in {count(gaps, 'drawn item')} that got none."
    if known := np.count_nonzero(data.known):
        yield f"A further {known:,} items had human codes, and entered with these."


def methods_paragraph(design: RegressionDesign) -> str:
    data, formula = design.data, design.formula
    checked, known = np.count_nonzero(data.weights), np.count_nonzero(data.known)
    among = f", among those for which {' and '.join(data.conditions)} holds" if data.conditions else ""
    sentences = [
        f"The {MODELS[design.family.name]} {formula.text} was fitted to {count(data.size, 'item')}{among}, "
        f"with newscoder {__version__}."
    ]
    if formula.fixed_effects:
        sentences.append(f"It has fixed effects for {' and '.join(formula.fixed_effects)}.")
    if data.left_out:
        sentences.append(f"A blank in {some(data.dropped, 20)} excluded {count(data.left_out, 'item')}.")
    if checked + known == data.size:
        sentences.append(f"People coded {some(data.coded, 20)} for all of them, so no correction was needed.")
    else:
        sentences.append(
            f"A classifier coded {some(data.coded, 20)}. People coded {checked:,} of the items, drawn as "
            f"{data.description}."
        )
        sentences += beside_the_sample(data)
        basis = "the classifier's output and " if data.trusts_machine else ""
        sentences.append(
            "The estimating equations were corrected by design-based supervised learning (Egami, Hinck, "
            "Stewart and Wei 2023): each item entered with the score expected of it, and each sampled item "
            "added its weighted difference from that. The expectations came from ridge regressions of the "
            f"human codes on {basis}the model's other variables, tuned and predicted by leaving one item out."
        )
    clustered = f", clustered by {data.cluster} ({data.clusters:,} clusters)" if data.cluster else ""
    sentences.append(
        f"Standard errors are robust (sandwich){clustered}, and intervals use the t distribution with "
        "Satterthwaite's degrees of freedom. They take the human codes as true."
    )
    if design.family is LOGIT:
        sentences.append("Average marginal effects have errors by the delta method.")
    return " ".join(sentences)
