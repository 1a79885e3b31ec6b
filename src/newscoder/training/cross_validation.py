"""Predictions for coded documents by fits that never saw them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from newscoder.core.context import Context
from newscoder.core.prediction import Prediction, joined
from newscoder.core.recipe import Recipe
from newscoder.core.run import Advance
from newscoder.core.training_set import TrainingSet
from newscoder.core.variable import NOT_CODED
from newscoder.stats.metrics import confusion, macro_f1, table_alpha
from newscoder.stats.recommendations import Growth
from newscoder.stats.splits import split
from newscoder.systems.part import fit_part
from newscoder.training.report import MORE_DOCUMENTS, LearningCurve

NO_FOLD = -1
"""Such a row is never predicted. It teaches every fit that is not tested on its group."""


def out_of_fold(
    recipe: Recipe,
    data: TrainingSet,
    fold_of: np.ndarray,
    context: Context,
    advance: Advance,
    share: float = 1,
) -> dict[str, Prediction]:
    """Predict each fold from that share of the others, fitting the whole recipe anew each time."""
    pieces, order = [], []
    for fold in np.setdiff1d(fold_of, NO_FOLD):
        held = np.flatnonzero(fold_of == fold)
        rest = np.flatnonzero(~np.isin(data.groups, data.groups[held]))
        if share < 1:
            kept = split(data.targets[rest], data.groups[rest], [share, 1 - share], context.seed) == 0
            rest = rest[kept] if kept.any() else rest
        part = fit_part(recipe, data.take(rest), context)
        pieces.append(part.predict([data.texts[row] for row in held.tolist()], context, evidence=share == 1))
        order += held.tolist()
        advance(share)
    return joined(pieces, np.argsort(order))


def learning_curves(
    data: TrainingSet, folds: int, by_share: Mapping[float, Mapping[str, Prediction]]
) -> dict[str, tuple[LearningCurve, Growth]]:
    """Give by variable the curve of macro-F1, and how alpha grows."""
    shares, curves = sorted(by_share), {}
    for variable, human in zip(data.variables, data.targets.T, strict=True):
        coded, size = int((human != NOT_CODED).sum()), len(variable.codes)
        tables = np.array([confusion(human, by_share[share][variable.name].codes, size) for share in shares])
        scores = macro_f1(tables).tolist()
        growth = Growth.of(shares, scores)
        curve = LearningCurve(
            documents=[round(coded * share * (folds - 1) / folds) for share in shares],
            macro_f1=scores,
            gain=growth.at(1 + MORE_DOCUMENTS / coded) - growth.score,
            noisy=growth.is_noisy,
            gain_when_doubled=growth.at(2) - growth.score,
        )
        alpha = Growth.of(shares, table_alpha(tables, variable).tolist())
        curves[variable.name] = curve, replace(alpha, is_noisy=alpha.is_noisy or growth.is_noisy)
    return curves
