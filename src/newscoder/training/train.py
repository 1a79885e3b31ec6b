"""Learn a study's variables, and measure how reliable each is."""

import os
from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from newscoder.coding.second_coder import SecondCoder
from newscoder.core.api import public
from newscoder.core.context import Context
from newscoder.core.errors import NewscoderError, count
from newscoder.core.options import StudyOptions
from newscoder.core.recipe import Recipe
from newscoder.core.run import remark, warn
from newscoder.core.training_set import TrainingSet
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
from newscoder.systems import system_class
from newscoder.systems.part import check_recipe
from newscoder.training.assessment import build_report, suspect_rows
from newscoder.training.cautions import picked_rows
from newscoder.training.experiment import read_experiment
from newscoder.training.fit_and_test import MIN_GROUPS, TestedFit, fit_and_test, tested_rows
from newscoder.training.fitting import build_model
from newscoder.training.hint_scores import described
from newscoder.training.hints import coders_notes, study_hints, with_hints, with_second_coder
from newscoder.training.machine_codes import teachers
from newscoder.training.mark_report import with_marks
from newscoder.training.marks import TestedMarker, ask_for_marks, extractor_for, learn_marks
from newscoder.training.model import Model, check_model_output
from newscoder.training.options import TrainOptions
from newscoder.training.preflight import coded_sentences, in_study_language, study_warnings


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
    usable, warnings = learnable(study, needs_one=not study.marked_variables) if learns else (study, [])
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
    if learns and len(set(groups)) < MIN_GROUPS:
        raise NewscoderError(
            f"The documents form only {count(len(set(groups)), 'group')}, counting copies of a text as one. "
            f"Measuring reliability needs {MIN_GROUPS}. Check the text column and the group column."
        )
    warnings += study_warnings(usable, [recipe])
    facts = []
    if learns and (picked := int(picked_rows(study).sum())):
        facts.append(
            f"{count(picked, 'training document')} had been picked on purpose, and not at random. They "
            "taught the model, but were not scored, since they do not represent the archive."
        )
        remark(facts[-1])
    tested, data = TestedFit([], np.arange(len(study.documents))), None
    if usable.variables:
        data, more_warnings, more_facts = _training_data(study, usable, recipe, options, groups, second)
        warnings, facts = warnings + more_warnings, facts + more_facts
    for warning in warnings:
        warn(warning)
    if data:
        tested = fit_and_test(recipe, usable, data, context)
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
        second.announce(recipe.prompt, [text.original for text in data.take(tested_rows(usable)).texts])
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
