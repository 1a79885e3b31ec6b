"""Uncoded texts as further examples, with a fitted ensemble's probabilities for their answers."""

from dataclasses import replace

import numpy as np

from newscoder.core.context import Context
from newscoder.core.eligibility import eligible
from newscoder.core.training_set import TrainingSet
from newscoder.core.variable import NOT_CODED
from newscoder.systems.ensemble.fitted import Ensemble
from newscoder.systems.ensemble.task import Task, asked_codes

_WEIGHT = 0.3
"""Against a text that people coded. More makes the confidence too high."""


def with_uncoded(data: TrainingSet, teacher: Ensemble, context: Context) -> tuple[TrainingSet, Task]:
    """Add a row for each uncoded text. It teaches the variables that the teacher judges by the codebook."""
    found, size = teacher.predict(data.uncoded, context, evidence=False), len(data.uncoded)
    codes = np.column_stack([found[variable.name].codes for variable in data.variables])
    probabilities, weights = [], []
    for variable in data.variables:
        teaches = eligible(variable, data.variables, codes) & (variable.name in teacher.judges)
        for code in asked_codes(variable):
            probabilities.append(found[variable.name].probabilities[:, code])
            weights.append(np.where(teaches, _WEIGHT, 0))
    taught = replace(
        data,
        texts=[*data.texts, *data.uncoded],
        targets=np.vstack([data.targets, np.full_like(codes, NOT_CODED)]),
        groups=np.r_[data.groups, data.groups.max() + 1 + np.arange(size)],
        parents=np.r_[data.parents, np.full(size, -1)],
    )
    task = Task.of(taught, context).with_guesses(np.column_stack(probabilities), np.column_stack(weights))
    return taught, task
