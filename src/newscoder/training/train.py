"""Learn a study's variables, and measure how reliable each is."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from newscoder.coding.second_coder import SecondCoder
from newscoder.core.api import public
from newscoder.core.context import Context
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import StudyOptions
from newscoder.core.prediction import Prediction
from newscoder.core.recipe import Recipe
from newscoder.core.run import duration, remark, task, warn
from newscoder.core.training_set import TrainingSet
from newscoder.core.variable import NOT_CODED
from newscoder.dataset.load_study import CodebookLike, as_study, study_settings
from newscoder.dataset.study import Study
from newscoder.dataset.training_set import (
    learnable,
    machine_taught,
    study_groups,
    training_set,
    uncoded_texts,
)
from newscoder.files.sources import Sources
from newscoder.llm.options import HintOptions
from newscoder.stats.recommendations import Growth
from newscoder.stats.splits import folds, split
from newscoder.systems import make_system, system_class
from newscoder.systems.part import Part, check_recipe, fit_part
from newscoder.training.assessment import build_report, suspect_rows
from newscoder.training.cautions import picked_rows
from newscoder.training.cross_validation import NO_FOLD, learning_curves, out_of_fold
from newscoder.training.experiment import read_experiment
from newscoder.training.fitting import build_model
from newscoder.training.hint_scores import described
from newscoder.training.hints import coders_notes, study_hints, with_hints, with_second_coder
from newscoder.training.machine_codes import teacher_saw_human_codes, teachers
from newscoder.training.mark_report import with_marks
from newscoder.training.marks import TestedMarker, ask_for_marks, extractor_for, learn_marks
from newscoder.training.model import Model, check_model_output
from newscoder.training.options import TrainOptions
from newscoder.training.preflight import coded_sentences, in_study_language, study_warnings
from newscoder.training.report import LearningCurve

_LARGE_STUDY = 3000
"""From this many documents, three folds measure about as well as five."""
_MIN_GROUPS = 5
_TOGETHER = "copies of a story and documents of one group were kept together"


@dataclass(frozen=True)
class _Tested:
    """The fit to keep, and predictions for `rows` by fits that never saw them."""

    parts: Sequence[Part]
    rows: np.ndarray
    predictions: Mapping[str, Prediction] = field(default_factory=dict)
    method: str = ""
    fold_of: np.ndarray | None = None
    curves: Mapping[str, tuple[LearningCurve, Growth]] | None = None


@public
def train(
    study: Study | Sources | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    codes: Sources | None = None,
    marks: Sources | None = None,
    codebook: CodebookLike = None,
    options: TrainOptions,
    hinting: HintOptions,
    reading: StudyOptions,
) -> Model:
    """Learn every variable that has enough examples. The model's `report` says how reliable each is.

    Args:
        study: A study from `load_study`, or files, folders, globs or DataFrames with the texts. A system
            that needs no examples can do without, and takes its variables from the codebook.
        out: A folder for the model and its report.
        codes: Coding sheets, if the codes are not columns beside the texts.
        marks: Tables of passages, numbers, dates, places and events.
        codebook: A TOML file, or the name of a shipped one.

    Example:
        >>> model = newscoder.train("articles/", codes="codes.xlsx", out="model")
        >>> model.report.to_frame()
    """
    if out is not None:
        check_model_output(Path(out), options.force)
    recipe = _one_recipe(options)
    loaded = (
        _study_of(codebook, recipe, reading)
        if study is None
        else as_study(study, codes, codebook, reading, marks=marks)
    )
    with SecondCoder(hinting, loaded.variables, reading.id_column) as second:
        model = _train(loaded, recipe, options, second, coders_notes(study, codebook, reading))
    if out is not None:
        model.save(out, force=options.force)
    return model


def _train(
    study: Study, recipe: Recipe, options: TrainOptions, second: SecondCoder, notes: Mapping[str, str]
) -> Model:
    context, learns = Context(seed=options.seed, device=options.device), system_class(recipe.system).learns
    usable, warnings = _learnable(study) if learns else (study, [])
    if usable.variables:
        *_, recipe = with_second_coder([recipe], second.options, usable.variables, notes)
    elif second.table or second.options.llm:
        raise NewscoderError(
            "Hints help with categories, and the study has none to learn.", "Leave them out."
        )
    context = second.context(context, [recipe.prompt] if recipe.prompt and study.documents else [])
    (recipe,) = in_study_language(study, [recipe], options)
    if usable.variables:
        check_recipe(recipe, usable.variables, context)
    groups = study_groups(study)
    if learns and len(set(groups)) < _MIN_GROUPS:
        raise NewscoderError(
            f"The documents form only {count(len(set(groups)), 'group')}, counting copies of a text as one. "
            f"Measuring reliability needs {_MIN_GROUPS}. Check the text column and the group column."
        )
    warnings += study_warnings(usable, [recipe])
    facts = []
    if learns and (picked := int(picked_rows(study).sum())):
        facts.append(
            f"{count(picked, 'training document')} had been picked on purpose, and not at random. They "
            "taught the model, but were not scored, since they do not represent the archive."
        )
        remark(facts[-1])
    tested, data = _Tested([], np.arange(len(study.documents))), None
    if usable.variables:
        data, more_warnings, more_facts = _training_data(study, usable, recipe, options, groups, second)
        warnings, facts = warnings + more_warnings, facts + more_facts
    for warning in warnings:
        warn(warning)
    if data:
        tested = _fit_and_test(recipe, usable, data, context)
    scored = replace(study.take(tested.rows), weights=None)
    report = build_report(
        scored,
        tested.parts,
        tested.predictions,
        kind="train",
        method=tested.method,
        context=context,
        groups=groups[tested.rows],
        folds=tested.fold_of,
        quotes=options.quotes,
        warnings=warnings,
        facts=facts,
        curves=tested.curves,
        second=second,
    )
    report = replace(report, suspects=suspect_rows(scored, tested.predictions, options.quotes))
    marks = _tested_marker(study, recipe, notes, groups, second, context)
    if not tested.parts and not marks.marker:
        reasons = " ".join([*warnings, *marks.warnings])
        raise NewscoderError(f"No variable can be learned. {reasons} Code more items.")
    if study.marked_variables:
        report = with_marks(report, replace(study, weights=None), marks, context.seed, options.quotes)
    seen = study if learns else study.take(tested.rows[:0])
    return build_model(seen, groups, tested.parts, report, marks.marker, data.sentences if data else None)


def _learnable(study: Study) -> tuple[Study, list[str]]:
    """Beside marks, a study needs no category with enough examples."""
    try:
        return learnable(study)
    except NewscoderError:
        if not study.marked_variables:
            raise
    names = some((variable.name for variable in study.variables), 30)
    return study.only([]), [f"Skipped for too few examples: {names}."] if names else []


def _training_data(
    study: Study,
    usable: Study,
    recipe: Recipe,
    options: TrainOptions,
    groups: np.ndarray,
    second: SecondCoder,
) -> tuple[TrainingSet, list[str], list[str]]:
    """Give what the categories are learned from, with warnings and with facts for the methods paragraph."""
    sentences = coded_sentences(options.sentences, usable, [recipe], recipe.cleaning)
    data = replace(training_set(usable, recipe.cleaning, groups), sentences=sentences)
    if system_class(recipe.system).uses_uncoded:
        data = replace(data, uncoded=uncoded_texts(usable, recipe.cleaning))
    warnings, facts = [], []
    if recipe.keywords == "rule" and not any(v.keywords and v.positive is not None for v in usable.variables):
        warnings.append("--keywords rule does nothing, as no variable with two codes has keywords.")
    if system_class(recipe.system).learns and (taught := int(machine_taught(usable).sum())):
        facts.append(f"For {count(taught, 'training document')}, the codes were a machine's and no person's.")
        warnings.append(f"A machine coded {count(taught, 'document')}. They teach, but give no score.")
        facts += map(described, teachers(study))
    if recipe.hints:
        hints, doubts = study_hints(usable, recipe, second)
        data, warnings = with_hints(data, hints), warnings + doubts
    elif recipe.prompt and study.documents:
        second.announce(recipe.prompt, [text.original for text in data.take(_tested_rows(usable)).texts])
    return data, warnings, facts


def _tested_marker(
    study: Study,
    recipe: Recipe,
    notes: Mapping[str, str],
    groups: np.ndarray,
    second: SecondCoder,
    context: Context,
) -> TestedMarker:
    if not study.marked_variables:
        return TestedMarker()
    if extractor := extractor_for(recipe, study.marked_variables, notes):
        tested = ask_for_marks(study, extractor, second, context)
    else:
        tested = learn_marks(study, recipe, groups, context)
    for warning in tested.warnings:
        warn(warning)
    return tested


def _one_recipe(options: TrainOptions) -> Recipe:
    recipes = read_experiment(
        options.settings,
        system=options.system,
        balance=options.balance,
        clean=options.clean,
        keywords=options.keywords,
        language=options.language,
    )
    if len(recipes) != 1:
        raise NewscoderError(f"The settings hold {len(recipes)} alternatives.", "Give one, or run compare.")
    return recipes[0]


def _study_of(codebook: CodebookLike, recipe: Recipe, reading: StudyOptions) -> Study:
    if codebook is None or system_class(recipe.system).learns:
        raise NewscoderError(
            "There are no coded texts to learn from.",
            "Name a SOURCE. With a --codebook, --system llm:MODEL, zeroshot and keywords need none.",
        )
    book, settings = study_settings(codebook, reading)
    names = [variable.name for variable in book.marked_variables]
    wanted, unwanted = (
        [name for name in names if any(fnmatchcase(name.casefold(), p.casefold()) for p in patterns)]
        for patterns in (settings.variables or ["*"], settings.exclude)
    )
    marked = [v for v in book.marked_variables if v.name in wanted and v.name not in unwanted]
    categories = [pattern for pattern in settings.variables if pattern not in names]
    variables = []
    if len(names) < max(len(book.variables), 1) and (categories or not settings.variables):
        variables = book.defined_variables(categories, [p for p in settings.exclude if p not in names])
    return Study([], variables, np.zeros((0, len(variables)), dtype=int), marked_variables=marked)


def _tested_rows(study: Study) -> np.ndarray:
    """Only the rows that people coded are tested, and none that were picked on purpose."""
    by_people = (study.targets != NOT_CODED).any(axis=1) | ~machine_taught(study)
    return np.flatnonzero(by_people & ~picked_rows(study))


def _fit_and_test(recipe: Recipe, study: Study, data: TrainingSet, context: Context) -> _Tested:
    system = system_class(recipe.system)
    has_machine = machine_taught(study)
    rows = _tested_rows(study)
    if not system.learns:
        part = fit_part(recipe, data, context)
        found = part.predict(data.take(rows).texts, context, evidence=True) if len(rows) else {}
        method = f"on {count(len(rows), 'coded document')}, from which the classifier learned nothing"
        return _Tested([part], rows, found, method)
    if len(set(data.groups[rows])) < _MIN_GROUPS:
        _prepare(recipe, data, 1, context)
        return _Tested([fit_part(recipe, data, context)], rows[:0])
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
) -> _Tested:
    """The model is the very fit that was scored, where it can be: a second one would double the wait."""
    held = rows[split(human, data.groups[rows], [0.8, 0.2], context.seed) == 1]
    _prepare(recipe, data, 0.8, context)
    part = fit_part(recipe, for_tests.take(np.flatnonzero(~np.isin(data.groups, data.groups[held]))), context)
    found = part.predict(data.take(held).texts, context)
    method = f"on a stratified fifth ({len(held):,} documents) left out of training"
    return _Tested([part if for_tests is data else fit_part(recipe, data, context)], held, found, method)


def _cross_validate(
    recipe: Recipe,
    data: TrainingSet,
    for_tests: TrainingSet,
    rows: np.ndarray,
    human: np.ndarray,
    context: Context,
) -> _Tested:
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
    return _Tested([part], rows, by_share[1], method, fold_of[rows], curves)
