"""Test a model on new coded documents."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from newscoder.coding.second_coder import SecondCoder, prompts_of
from newscoder.coding.verdicts import change_of_coder
from newscoder.core.api import public
from newscoder.core.codes import as_number
from newscoder.core.context import Context
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import StudyOptions
from newscoder.core.run import remark, warn
from newscoder.core.scores import Scores, Verdict
from newscoder.core.variable import NOT_CODED, Variable, code_key
from newscoder.dataset.load_study import CodebookLike, as_study
from newscoder.dataset.study import Study
from newscoder.dataset.training_set import coded_by_people, has_headlines, study_groups, without_headlines
from newscoder.files.output import check_output, replacing_folder
from newscoder.files.sources import Sources
from newscoder.llm.options import HintOptions
from newscoder.model.folder import MANIFEST, fingerprint, read_predictor
from newscoder.model.predictor import Predictor
from newscoder.model.validation import Evaluation, read_validation, write_evaluations, write_validation
from newscoder.study.records import new_spellings
from newscoder.text.profile import profile_texts
from newscoder.training.assessment import build_report
from newscoder.training.cautions import picked_rows, reviewed_before
from newscoder.training.mark_report import with_marks
from newscoder.training.marks import TestedMarker
from newscoder.training.model import Model, adopt_scores, load_model, trained_on
from newscoder.training.options import EvaluateOptions
from newscoder.training.predicting import mark_in_batches, predict_in_batches
from newscoder.training.publish import write_report
from newscoder.training.report import Report

_NO_VERDICT = (Verdict.NOT_VALIDATED, Verdict.TOO_FEW)
_KEPT_EVALUATIONS = 12


@public
def evaluate(
    model: Model | str | os.PathLike[str],
    study: Study | Sources,
    *,
    out: str | os.PathLike[str] | None = None,
    codes: Sources | None = None,
    marks: Sources | None = None,
    codebook: CodebookLike = None,
    options: EvaluateOptions,
    hinting: HintOptions,
    reading: StudyOptions,
) -> Report:
    """Score a model against people's codes, weighted if they have sampling weights.

    Documents that the model learned from, their near copies, and items that were picked on purpose are left
    out. The model keeps the verdicts: for variables that had none, and for archives that are like these texts
    and unlike its training texts.

    Args:
        model: A model, or its folder.
        study: A study from `load_study`, or files, folders, globs or DataFrames with the texts.
        out: A folder for the full report.
        codes: Coding sheets, if the codes are not columns beside the texts.
        marks: Tables of people's passages, numbers, dates, places and events.
        codebook: A TOML file, or the name of a shipped one. Without it, the model's variables are read.

    Example:
        >>> newscoder.evaluate("model", "2024.xlsx", by="source").to_frame()
    """
    if out is not None:
        if Path(out, MANIFEST).exists():
            raise NewscoderError(
                f"{out} holds a model, which the report would replace.", "Choose another --out."
            )
        check_output(Path(out), options.force, "reliability.csv")
    if not isinstance(model, Model) and Path(model).is_file():
        raise NewscoderError(
            f"{model} is a file, and a model is a folder.",
            "Name the folder that train wrote. For the verdict of merged data, run: "
            "newscoder estimate MERGED --codes SHEET",
        )
    model = model if isinstance(model, Model) else load_model(model)
    study = as_study(
        study, codes, codebook, reading, known=[*model.variables, *model.marked_variables], marks=marks
    )
    with SecondCoder(hinting, model.variables, reading.id_column) as second:
        report, tested = _assess(model, study, options, second)
    if out is not None:
        with replacing_folder(Path(out)) as folder:
            write_report(report, folder)
    if not report.reviewed:
        _keep_verdicts(model, report, tested)
    return report


def _assess(
    model: Model, study: Study, options: EvaluateOptions, second: SecondCoder
) -> tuple[Report, Study]:
    """Give the report, and the documents that it is of."""
    predictor = second.applied_to(model._predictor)
    context = second.context(Context(seed=options.seed, device=options.device), prompts_of(predictor))
    if options.by:
        study.column(options.by)
    study, of_machines = coded_by_people(study)
    study, warnings = _in_the_models_codes(study, predictor)
    seen = trained_on(model, study)
    warnings += of_machines + _left_out_warning(study, seen)
    study = study.take(np.flatnonzero(~seen))
    if (picked := picked_rows(study)).any():
        cause = (
            f"{count(picked.sum(), 'item')} had been picked on purpose, as for training or a review, and "
            "not at random. A score on such items describes no archive"
        )
        if picked.all():
            raise NewscoderError(f"All {cause}.", "Evaluate on a fresh sample --for validation.")
        warnings.append(f"{cause}, so they are left out.")
        study = study.take(np.flatnonzero(~picked))
    if (
        predictor.trained_on_headlines
        and study.documents
        and not any(d.meta.get("title") for d in study.documents)
    ):
        warnings.append("The model learned from headlines too, and these documents have no column title.")
    if reviewed := reviewed_before(study):
        warnings.append(
            f"This sample passed over {count(reviewed, 'item')} that people had reviewed. So the scores are "
            "those of the codes that the model keeps in the final data, and not of the model on a whole "
            "archive. The final data get their verdict from estimate."
        )
    for warning in warnings:
        warn(warning)

    study = study if predictor.reads_headlines else without_headlines(study)
    texts = [document.with_headline for document in study.documents]
    method = f"on {count(len(texts), 'further coded document')}"
    method += "" if study.weights is None else ", weighted by the inverse of their chance of being sampled"
    if reviewed:
        method += f", drawn only from the items that remained after people had reviewed {reviewed:,}"
    if seen.any():
        method += f", after leaving out {seen.sum():,} that were in training or near copies of such"
    if picked.any():
        method += f", and without {picked.sum():,} that had been picked on purpose"
    hints = second.table.lookup(document.id for document in study.documents) if second.table else []
    if hints and not any(hints):
        raise NewscoderError(
            f"The hints have no answer for any of these ids: {some(d.id for d in study.documents)}."
        )
    has_marks = predictor.marker and study.marked_variables
    found = mark_in_batches(predictor, study.documents, context, with_codes=False) if has_marks else []
    usage = context.asker.take_usage() if context.asker else {}
    report = build_report(
        study,
        predictor.parts if study.variables else [],
        predict_in_batches(predictor, texts, context, second, hints) if texts and study.variables else {},
        kind="evaluate",
        method=method,
        context=context,
        groups=study_groups(study),
        by=options.by,
        quotes=options.quotes,
        warnings=warnings,
        second=second,
    )
    if has_marks:
        tested = TestedMarker(predictor.marker, found, method, usage=usage)
        report = with_marks(report, study, tested, context.seed, options.quotes, options.by)
    return replace(report, left_out=int(seen.sum()), reviewed=reviewed), study


def _in_the_models_codes(study: Study, model: Predictor) -> tuple[Study, list[str]]:
    """Keep the model's variables, and number their codes as the model does."""
    variables, absent, warnings = [], [], list[str]()
    for known in model.variables:
        if study.counterpart(known):
            variables.append(_with_unknown_codes(known, study.codes_in_use(known), warnings))
        else:
            absent.append(known.name)
    read = {variable.name for variable in study.marked_variables if study.read[variable.name].any()}
    marked = [variable for variable in model.marked_variables if variable.name in read]
    absent += [variable.name for variable in model.marked_variables if variable.name not in read]
    study = replace(study.recoded(variables), marked_variables=marked, marks=_respelled(study, marked))
    if (study.targets == NOT_CODED).all() and not marked:
        raise NewscoderError(
            f"The study has no human codes for any of the model's variables ({some(model.verdicts)}).",
            "Name the sheet that holds them with --codes, or the table with --marks.",
        )
    if absent:
        warnings.append(f"Not evaluated, since the study has no codes for them: {some(absent, 30)}.")
    return study, warnings


def _respelled(study: Study, known: Sequence[Variable]) -> pd.DataFrame:
    """Give people's marks with the codes as the model spells them, which may be from before a renumbering."""
    marks, by_name = study.marks.copy(), {variable.name: variable for variable in study.marked_variables}
    for variable in known:
        ours, rows = by_name[variable.name], marks["variable"] == variable.name
        if (ours.kind, ours.per) != (variable.kind, variable.per):
            raise NewscoderError(
                f"{ours.name} is another kind of variable here than in the model. Train again."
            )
        spellings = new_spellings(ours, variable)
        marks.loc[rows, "value"] = [spellings.get(value, value) for value in marks["value"][rows]]
    return marks


def _with_unknown_codes(variable: Variable, used: list[str], warnings: list[str]) -> Variable:
    known = set(map(code_key, variable.codes))
    unknown = [code for code in used if code_key(code) not in known]
    if not unknown:
        return variable
    if len(used) - len(unknown) < 2:
        raise NewscoderError(
            f"{variable.name} has the codes {some(used)} here, "
            f"but {some(variable.codes)} in the model. Recode the sheet to match.",
            'Or name a code that means "not coded" with --missing.',
        )
    if variable.level == "ordinal" or (variable.level == "interval" and None in map(as_number, unknown)):
        raise NewscoderError(
            f"{variable.name} is a scale, and the model's has no place for {some(unknown)}. List every code "
            "in the codebook, and train again.",
            'Or name a code that means "not coded" with --missing.',
        )
    warnings.append(
        f"{variable.name} has codes that the model never learned: {some(unknown)}. "
        'They count as its mistakes. If one means "not coded", name it with --missing.'
    )
    return replace(variable, codes=(*variable.codes, *unknown))


def _left_out_warning(study: Study, seen: np.ndarray) -> list[str]:
    ids = [study.documents[row].id for row in np.flatnonzero(seen).tolist()]
    fate = (
        "None is left, so there is no score and no verdict. Test on documents that the model has not seen."
        if seen.all()
        else f"They are left out, and the scores are of the other {len(seen) - len(ids):,}."
    )
    warning = (
        f"{len(ids):,} of {count(len(seen), 'document')} were in training, or are near copies of one that "
        f"was ({some(ids)}). {fate}"
    )
    return [warning] if ids else []


def _of_another_coder(new: Scores, old: Scores) -> bool:
    """Once the server's model has changed, the old scores say nothing of it."""
    if not (new.second_coder and old.second_coder and new.second_coder.share):
        return False
    before, now = old.second_coder.coder, new.second_coder.coder
    return before.model == now.model != "" and bool(change_of_coder(before, now))


def _keep_verdicts(model: Model, report: Report, tested: Study) -> None:
    """A variable that training left without a verdict takes it from the model's largest evaluation.

    All verdicts are also kept with an outline of the texts, for an archive that is unlike the training texts.
    """
    judged = {n: e.scores for n, e in report.variables.items() if e.scores.verdict not in _NO_VERDICT}
    if not judged:
        return
    folder, known_as = model._folder, fingerprint(model._predictor)
    known = read_validation(folder, known_as) if folder else {}
    new = {
        name: scores
        for name, scores in judged.items()
        if (
            scores.n >= known[name].n or _of_another_coder(scores, known[name])
            if name in known
            else model.verdicts[name] in _NO_VERDICT
            or _of_another_coder(scores, model._predictor.scores[name])
        )
    }
    latest = Evaluation(profile_texts(tested.texts, study_groups(tested)), has_headlines(tested), judged)
    earlier = [
        each
        for each in model._predictor.evaluations
        if (each.profile, each.has_headlines) != (latest.profile, latest.has_headlines)
        or not each.scores.keys() <= judged.keys()
    ]
    evaluations = [*earlier, latest][-_KEPT_EVALUATIONS:]
    adopt_scores(model, new, evaluations)
    try:
        if folder and fingerprint(read_predictor(folder)) != known_as:
            raise NewscoderError("It holds another model by now.")
        if folder:
            write_evaluations(folder, evaluations, known_as)
        if folder and new:
            write_validation(folder, known | new, known_as)
        if new:
            remark(f"The model now carries these verdicts for {some(new)}.")
    except NewscoderError as error:
        warn(f"The verdicts were not saved in {folder}. {error}")
