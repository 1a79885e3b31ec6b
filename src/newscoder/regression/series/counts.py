"""The counts, shares and sums of a formula, from the archive's items."""

from dataclasses import replace

import numpy as np

from newscoder.archive.population import Population
from newscoder.core.errors import NewscoderError, count
from newscoder.regression.data import Data, gather
from newscoder.regression.design import RegressionDesign
from newscoder.regression.formula import Formula
from newscoder.regression.series.terms import PeriodSummary
from newscoder.stats.cell_counts import NO_CELL, Count, Placement, count_in_cells
from newscoder.stats.glm import LINEAR
from newscoder.stats.imputation import CodedVariable
from newscoder.stats.prevalence import MIN_CHECKED

_MIN_SAMPLE = 30
DRAW_MORE = "Draw more with: newscoder sample CODED --for validation --codes SHEET"


def counted(population: Population, summary: PeriodSummary, placement: Placement) -> tuple[Count, Data]:
    """`placement` is that of the items which the population keeps."""
    formula = Formula(summary.label, summary.of, [()], [], [])
    data = gather(population, formula, None)
    if data.left_out:
        raise NewscoderError(
            f"{summary.label} cannot be told for {count(data.left_out, 'item')} with a blank. Fill those in."
        )
    coded = _item_values(RegressionDesign(formula, data, LINEAR), summary)
    if not (data.known | (data.weights > 0)).all():
        _check_sample(coded.human[(data.weights > 0) & (placement.cells != NO_CELL)], summary)
    is_share = summary.function == "share"
    return count_in_cells(
        coded, data.weights, data.known, placement, is_share, data.trusts_machine, data.gaps
    ), data


def _item_values(design: RegressionDesign, summary: PeriodSummary) -> CodedVariable:
    """An item that a variable does not apply to adds nothing."""
    coded, data = design.outcome, design.data
    assert isinstance(coded, CodedVariable)
    if summary.function != "sum" and not coded.codes:
        inner = summary.of.label
        raise NewscoderError(
            f"{summary.label} needs a variable of two codes. For one code of several, write "
            f"{summary.function}({inner} == 'CODE'). To add up numbers, write sum({inner})."
        )
    human, machine, scores = coded.human, coded.machine, coded.scores
    if data.applies:
        human = np.where(data.applies.human == 0, 0, human)
        machine, scores = machine * data.applies.machine, scores * data.applies.scores
    return replace(coded, human=np.nan_to_num(human), machine=machine, scores=scores)


def _check_sample(answers: np.ndarray, summary: PeriodSummary) -> None:
    if len(answers) < _MIN_SAMPLE or np.count_nonzero(answers) < MIN_CHECKED:
        raise NewscoderError(
            f"The periods of the series hold {count(len(answers), 'randomly checked item')}, with "
            f"{count(int(np.count_nonzero(answers)), 'case')} for {summary.label}. An honest interval "
            f"needs at least {_MIN_SAMPLE} items and {MIN_CHECKED} cases.",
            f"{DRAW_MORE}, with --where for those dates.",
        )
