"""From predictions to a report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from newscoder.coding.second_coder import SecondCoder, usage_warnings
from newscoder.core.columns import CONFIDENCE, HUMAN
from newscoder.core.context import Context
from newscoder.core.draw import WEIGHT
from newscoder.core.prediction import Prediction
from newscoder.core.run import warn
from newscoder.core.scores import Agreement, Scores, Verdict
from newscoder.core.training_set import TrainingLog
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.dataset.study import Study
from newscoder.dataset.training_set import has_headlines
from newscoder.stats.agreement import coder_agreement
from newscoder.stats.metrics import score
from newscoder.stats.recommendations import Growth, recommend
from newscoder.stats.suspects import suspects
from newscoder.systems.part import Part
from newscoder.text.language import text_languages
from newscoder.text.text import Text
from newscoder.training.cautions import notes_on
from newscoder.training.hint_scores import SecondCoding
from newscoder.training.methods import methods_paragraph
from newscoder.training.report import LearningCurve, Mistake, Report, VariableReport
from newscoder.training.top_features import top_features

_MISTAKES = 6


def build_report(
    study: Study,
    parts: Sequence[Part],
    predictions: Mapping[str, Prediction],
    *,
    kind: Literal["train", "evaluate", "compare"],
    method: str,
    context: Context,
    groups: np.ndarray,
    folds: np.ndarray | None = None,
    by: str | None = None,
    quotes: bool = True,
    warnings: Sequence[str] = (),
    facts: Sequence[str] = (),
    curves: Mapping[str, tuple[LearningCurve, Growth]] | None = None,
    second: SecondCoder,
) -> Report:
    """Score predictions for the documents of `study`, which had no part in making them.

    `method` ends the sentence "Reliability was measured ...", and `facts` join it in the methods paragraph.
    A variable that no part codes was skipped.
    """
    part_of = {variable.name: part for part in parts for variable in part.variables}
    coding = SecondCoding(second, context.asker.take_usage() if context.asker else {}, kind != "evaluate")
    asked = second.asked_models(parts, coding.usage)
    for warning in (of_asking := list(usage_warnings(asked))):
        warn(warning)
    words = top_features(study, parts, predictions, replace(context, asker=None))
    subsets = np.array(study.column(by) if by else text_languages(study.texts))
    by = by or ("language" if len(subsets) else None)
    entries = {}
    for variable, human in zip(study.variables, study.targets.T, strict=True):
        name, people = variable.name, _people(study, variable, context.seed)
        counts, part = study.counts(variable), part_of.get(variable.name)
        alpha, interval = (people.alpha, people.alpha_ci) if people else (None, None)
        if part is None or name not in predictions or (kind == "train" and not counts.any()):
            verdict = Verdict.NOT_VALIDATED if part else Verdict.TOO_FEW
            scores = Scores(int(counts.sum()), verdict, people_alpha=alpha, people_alpha_ci=interval)
            system = part.recipe.system if part else None
            notes = [] if kind == "evaluate" else notes_on(variable, scores, counts, people)
            entries[name] = VariableReport(variable, scores, system, people, notes)
            continue
        given, log = predictions[name].codes, part.logs.get(name, TrainingLog())
        scores = score(variable, human, given, groups, study.weights, context.seed)
        of_hints = coding.scores(part, variable, human, predictions[name], study.weights)
        scores = replace(scores, people_alpha=alpha, people_alpha_ci=interval, second_coder=of_hints)
        curve, growth = (curves or {}).get(name, (None, None))
        ways = None
        if not np.isnan(predictions[name].confidence[predictions[name].answered]).any():
            ways = recommend(variable, scores, human, predictions[name], study.weights, growth)
        entries[name] = VariableReport(
            variable,
            replace(scores, ways_forward=ways),
            part.recipe.system,
            people,
            notes_on(variable, scores, counts, people),
            words.get(name, {}),
            _mistakes(study, variable, human, predictions[name], part, context, quotes),
            {
                str(value) or "(blank)": score(
                    variable,
                    np.where(subsets == value, human, NOT_CODED),
                    given,
                    groups,
                    study.weights,
                    context.seed,
                )
                for value in np.unique(subsets)
            },
            learning_curve=curve,
            log=log if quotes else TrainingLog(log.chosen, log.curves, log.notes),
        )
    read = (
        ["The classifier read each document's headline and text."] if parts and has_headlines(study) else []
    )
    facts = [*read, *coding.sentences(parts), *facts]
    methods = methods_paragraph(parts, entries, method, context.seed, facts)
    rows = _rows(study, predictions, folds)
    return Report(
        kind, entries, methods, study.summary, [*warnings, *of_asking], by, rows, language_models=asked
    )


def suspect_rows(study: Study, predictions: Mapping[str, Prediction], quotes: bool) -> list[dict[str, Any]]:
    """List the human codes that are probably wrong."""
    return [
        {
            "id": document.id,
            "variable": variable.name,
            "human": variable.codes[human[row]],
            "model": variable.codes[prediction.probabilities[row].argmax()],
            "probability_of_human": round(float(prediction.probabilities[row, human[row]]), 4),
            **({"evidence": _deciding_sentence(document.with_headline, prediction, row)} if quotes else {}),
        }
        for variable, human in zip(study.variables, study.targets.T, strict=True)
        if (prediction := predictions.get(variable.name))
        for row in suspects(np.where(prediction.answered, human, NOT_CODED), prediction.probabilities)
        for document in [study.documents[row]]
    ]


def _deciding_sentence(text: str, prediction: Prediction, row: int) -> str:
    return text[slice(*prediction.evidence[row])] if prediction.evidence else ""


def _people(study: Study, variable: Variable, seed: int) -> Agreement | None:
    if study.codings is None or variable.name not in study.codings.positions:
        return None
    found = coder_agreement(study.codings.positions[variable.name], variable, seed)
    return found if found.items else None


def _mistakes(
    study: Study,
    variable: Variable,
    human: np.ndarray,
    prediction: Prediction,
    part: Part,
    context: Context,
    quotes: bool,
) -> list[Mistake]:
    wrong = np.flatnonzero((human != NOT_CODED) & prediction.answered & (human != prediction.codes))
    confidence = prediction.confidence
    mistakes = []
    for row in wrong[np.argsort(-confidence[wrong], kind="stable")][:_MISTAKES]:
        document, sentence = study.documents[row], ""
        if quotes and prediction.evidence:
            sentence = _deciding_sentence(document.with_headline, prediction, row)
        elif quotes:
            again = part.predict([Text(document.with_headline, part.recipe.cleaning)], context, evidence=True)
            sentence = _deciding_sentence(document.with_headline, again[variable.name], 0)
        codes = variable.codes[human[row]], variable.codes[prediction.codes[row]]
        sureness = None if np.isnan(confidence[row]) else float(confidence[row])
        mistakes.append(Mistake(document.id, *codes, sureness, sentence))
    return mistakes


def _rows(
    study: Study, predictions: Mapping[str, Prediction], folds: np.ndarray | None
) -> list[dict[str, Any]]:
    columns: dict[str, Any] = {"id": [document.id for document in study.documents]}
    if folds is not None:
        columns["fold"] = (folds + 1).tolist()
    if study.weights is not None:
        columns[WEIGHT] = study.weights.tolist()
    for variable, human in zip(study.variables, study.targets.T, strict=True):
        if prediction := predictions.get(variable.name):
            spelled = np.array([*variable.codes, ""], dtype=object)  # NOT_CODED picks the blank
            columns[variable.name + HUMAN] = spelled[human]
            columns[variable.name] = spelled[prediction.codes]
            columns[variable.name + CONFIDENCE] = prediction.confidence.round(4).tolist()
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
