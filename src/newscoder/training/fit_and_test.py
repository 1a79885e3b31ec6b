"""Fit a recipe, and get predictions for coded documents from fits that never saw them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from newscoder.core.context import Context
from newscoder.core.errors import count
from newscoder.core.prediction import Prediction
from newscoder.core.recipe import Recipe
from newscoder.core.run import duration, remark, task
from newscoder.core.training_set import TrainingSet
from newscoder.core.variable import NOT_CODED
from newscoder.dataset.study import Study
from newscoder.dataset.training_set import machine_taught
from newscoder.stats.recommendations import Growth
from newscoder.stats.splits import folds, split
from newscoder.systems import make_system, system_class
from newscoder.systems.part import Part, fit_part
from newscoder.training.cautions import picked_rows
from newscoder.training.cross_validation import NO_FOLD, learning_curves, out_of_fold
from newscoder.training.machine_codes import teacher_saw_human_codes
from newscoder.training.report import LearningCurve

_LARGE_STUDY = 3000
"""From this many documents, three folds measure about as well as five."""
MIN_GROUPS = 5
_TOGETHER = "copies of a story and documents of one group were kept together"


@dataclass(frozen=True)
class TestedFit:
    """The fit to keep, and predictions for `rows` by fits that never saw them."""

    parts: Sequence[Part]
    rows: np.ndarray
    predictions: Mapping[str, Prediction] = field(default_factory=dict)
    method: str = ""
    fold_of: np.ndarray | None = None
    curves: Mapping[str, tuple[LearningCurve, Growth]] | None = None


def tested_rows(study: Study) -> np.ndarray:
    """Only the rows that people coded are tested, and none that were picked on purpose."""
    by_people = (study.targets != NOT_CODED).any(axis=1) | ~machine_taught(study)
    return np.flatnonzero(by_people & ~picked_rows(study))


def fit_and_test(recipe: Recipe, study: Study, data: TrainingSet, context: Context) -> TestedFit:
    system = system_class(recipe.system)
    has_machine = machine_taught(study)
    rows = tested_rows(study)
    if not system.learns:
        part = fit_part(recipe, data, context)
        found = part.predict(data.take(rows).texts, context, evidence=True) if len(rows) else {}
        method = f"on {count(len(rows), 'coded document')}, from which the classifier learned nothing"
        return TestedFit([part], rows, found, method)
    if len(set(data.groups[rows])) < MIN_GROUPS:
        _prepare(recipe, data, 1, context)
        return TestedFit([fit_part(recipe, data, context)], rows[:0])
    for_tests, caveat = data, ""
    if has_machine.any() and teacher_saw_human_codes(study):
        for_tests = replace(data, targets=study.targets)
        caveat = ". The machine's codes had no part in that, as it had learned from the same human codes"
        remark("The machine had learned from these human codes, so the scores are of fits without its codes.")
    test = _hold_out if system.slow else _cross_validate
    tested = test(recipe, data, for_tests, rows, study.targets[rows], context)
    return replace(tested, method=f"{tested.method}; {_TOGETHER}{caveat}")


def _prepare(recipe: Recipe, data: TrainingSet, fits: float, context: Context) -> None:
    system = make_system(recipe)
    seconds = system.seconds_to_prepare(data.texts, context) + fits * system.seconds(data, context)
    remark(
        f"Learning {count(len(data.variables), 'variable')} with {recipe.system}. "
        f"This should take {duration(seconds)}, or less if the texts were read before."
    )
    system.prepare(data.texts, context)


def _hold_out(
    recipe: Recipe,
    data: TrainingSet,
    for_tests: TrainingSet,
    rows: np.ndarray,
    human: np.ndarray,
    context: Context,
) -> TestedFit:
    """The model is the very fit that was scored, where it can be: a second one would double the wait."""
    held = rows[split(human, data.groups[rows], [0.8, 0.2], context.seed) == 1]
    _prepare(recipe, data, 0.8, context)
    part = fit_part(recipe, for_tests.take(np.flatnonzero(~np.isin(data.groups, data.groups[held]))), context)
    found = part.predict(data.take(held).texts, context)
    method = f"on a stratified fifth ({len(held):,} documents) left out of training"
    return TestedFit([part if for_tests is data else fit_part(recipe, data, context)], held, found, method)


def _cross_validate(
    recipe: Recipe,
    data: TrainingSet,
    for_tests: TrainingSet,
    rows: np.ndarray,
    human: np.ndarray,
    context: Context,
) -> TestedFit:
    """With machine codes there is no learning curve, which would not tell what more human codes do."""
    number, shares = (5, [1, 0.5, 0.25]) if len(data.texts) < _LARGE_STUDY else (3, [1, 0.33])
    by_people_alone = np.array_equal(data.targets, human)
    shares = shares if by_people_alone else [1]
    fold_of = np.full(len(data.texts), NO_FOLD)
    fold_of[rows] = folds(human, data.groups[rows], number, context.seed)
    _prepare(recipe, data, (number - 1) * sum(shares) + 1, context)
    with task("Learning and testing", number * sum(shares) + 1) as advance:
        by_share = {s: out_of_fold(recipe, for_tests, fold_of, context, advance, s) for s in shares}
        part = fit_part(recipe, data, context)
    method = (
        f"by stratified {number}-fold cross-validation on {len(rows):,} documents, "
        "with every choice made anew inside each fold"
    )
    curves = learning_curves(data, number, by_share) if by_people_alone else None
    return TestedFit([part], rows, by_share[1], method, fold_of[rows], curves)
