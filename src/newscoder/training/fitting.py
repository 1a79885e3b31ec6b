"""Fitting, apart from assessing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from newscoder.core.context import Context
from newscoder.core.document import text_hash
from newscoder.core.recipe import Recipe
from newscoder.core.scores import Scores, Verdict
from newscoder.core.training_set import CodedSentences
from newscoder.dataset.sentence_codes import loose_sentences
from newscoder.dataset.study import Study
from newscoder.dataset.training_set import (
    has_headlines,
    learnable,
    machine_taught,
    study_groups,
    training_set,
)
from newscoder.marking.extractor import Extractor
from newscoder.marking.marker import Marker
from newscoder.model.predictor import Predictor
from newscoder.systems.part import Part, check_recipe, fit_part
from newscoder.text.duplicates import sketches_of
from newscoder.text.profile import profile_texts
from newscoder.training.cautions import purposes
from newscoder.training.model import Model
from newscoder.training.report import Report, TrainingFacts


def fit(study: Study, recipe: Recipe, context: Context | None = None) -> Predictor:
    """Learn the variables that have enough examples in one fit, and measure nothing.

    This is for active learning, which fits again after every few codes.
    """
    context, (usable, _) = context or Context(), learnable(study)
    check_recipe(recipe, usable.variables, context)
    part = fit_part(recipe, training_set(usable, recipe.cleaning, study_groups(study)), context)
    scores = {variable.name: Scores(0, Verdict.NOT_VALIDATED) for variable in usable.variables}
    hashes = frozenset(map(text_hash, study.texts))
    return Predictor([part], scores, hashes, None, trained_on_headlines=has_headlines(study))


def build_model(
    study: Study,
    groups: np.ndarray,
    parts: Sequence[Part],
    report: Report,
    marker: Marker | Extractor | None = None,
    sentences: CodedSentences | None = None,
) -> Model:
    """Join parts with their report. `study` holds the documents that they were trained on."""
    predictor = Predictor(
        parts,
        {name: entry.scores for name, entry in report.variables.items()},
        frozenset(map(text_hash, study.texts)),
        profile_texts(study.texts, groups) if study.documents else None,
        trained_on_headlines=bool(parts) and has_headlines(study),
        marker=marker,
        sentence_hashes=loose_sentences(sentences) if sentences else (),
    )
    facts = TrainingFacts(len(study.documents), int(machine_taught(study).sum()), dict(purposes(study)))
    return Model(predictor, replace(report, training=facts), sketches_of(study.texts))
