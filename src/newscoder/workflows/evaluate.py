"""Test a model on new coded documents."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from newscoder.errors import NewscoderError, count, some
from newscoder.files.output import check_output, replacing_folder
from newscoder.files.sources import Sources
from newscoder.progress import log, track
from newscoder.store.model_folder import MANIFEST
from newscoder.store.validation import read_validation, write_validation
from newscoder.study.codebook import Codebook
from newscoder.study.context import Context
from newscoder.study.document import text_hash
from newscoder.study.prediction import Prediction, joined
from newscoder.study.report import Report
from newscoder.study.scores import Verdict
from newscoder.study.study import Study
from newscoder.study.variable import NOT_CODED, Variable, code_key
from newscoder.systems.core import Core
from newscoder.workflows.assessing.cautions import picked_rows_warning
from newscoder.workflows.assessing.publish import write_report
from newscoder.workflows.assessing.report import build_report
from newscoder.workflows.load_study import CodebookLike, as_study
from newscoder.workflows.model import ModelLike, core_of, folder_of
from newscoder.workflows.training_set import study_groups

_BATCH = 500


def evaluate(
    model: ModelLike,
    study: Study | Sources,
    *,
    by: str | None = None,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    quotes: bool = True,
    seed: int = 0,
    device: str = "auto",
    codes: Sources | None = None,
    codebook: CodebookLike = None,
    **options: Any,
) -> Report:
    """Score a model against a study's human codes, weighted if the study has sampling weights.

    `study` is a study, or sources that are read with `codes`, `codebook` and the other options of
    `load_study`.
    """
    core, context = core_of(model), Context(seed=seed, device=device)
    if out is not None:
        if Path(out, MANIFEST).exists():
            raise NewscoderError(
                f"{out} holds a model, which the report would replace. Choose another --out."
            )
        check_output(Path(out), force, "reliability.csv")
    if codebook is None and not isinstance(study, Study):
        codebook = _sheet_layout(core)
    study = as_study(study, codes, codebook, options)
    if by:
        study.column(by)
    study, warnings = _in_the_models_codes(study, core)
    warnings += picked_rows_warning(study, "training") + _overlap_warning(study, core)
    for warning in warnings:
        log.warning(warning)

    method = f"on {count(len(study.documents), 'further coded document')}"
    method += "" if study.weights is None else ", weighted by the inverse of their chance of being sampled"
    report = build_report(
        study,
        core.parts,
        _predict(core, study.texts, context),
        kind="evaluate",
        method=method,
        context=context,
        groups=study_groups(study),
        by=by,
        quotes=quotes,
        warnings=warnings,
    )
    if out is not None:
        with replacing_folder(Path(out)) as folder:
            write_report(report, folder)
    if (home := folder_of(model)) and not picked_rows_warning(study, "training"):
        _record_validation(core, home, report)
    return report


def _sheet_layout(model: Core) -> Codebook:
    """Name the columns to read, even one with a single code, and what means "not coded" in them."""
    variables = [Variable(variable.name, (), missing=variable.missing) for variable in model.variables]
    return Codebook(variables, name="The model")


def _predict(model: Core, texts: list[str], context: Context) -> dict[str, Prediction]:
    starts = track(range(0, len(texts), _BATCH), "Coding")
    return joined([model.predict(texts[start : start + _BATCH], context) for start in starts])


def _in_the_models_codes(study: Study, model: Core) -> tuple[Study, list[str]]:
    """Keep the model's variables, and number their codes as the model does."""
    variables, absent, warnings = [], [], list[str]()
    for known in model.variables:
        if study.counterpart(known):
            variables.append(_with_unknown_codes(known, study.codes_in_use(known), warnings))
        else:
            absent.append(known.name)
    study = study.recoded(variables)
    if (study.targets == NOT_CODED).all():
        raise NewscoderError(
            f"The study has no human codes for any of the model's variables ({some(model.verdicts)}). "
            "Name the sheet that holds them with --codes."
        )
    if absent:
        warnings.append(f"Not evaluated, since the study has no codes for them: {some(absent, 30)}.")
    return study, warnings


def _with_unknown_codes(variable: Variable, used: list[str], warnings: list[str]) -> Variable:
    known = set(map(code_key, variable.codes))
    unknown = [code for code in used if code_key(code) not in known]
    if not unknown:
        return variable
    if len(used) - len(unknown) < 2:
        raise NewscoderError(
            f"{variable.name} has the codes {some(used)} here, "
            f"but {some(variable.codes)} in the model. "
            'Recode the sheet to match, or name a code that means "not coded" with --missing.'
        )
    warnings.append(
        f"{variable.name} has codes that the model never learned: {some(unknown)}. "
        'They count as its mistakes. If one means "not coded", name it with --missing.'
    )
    return replace(variable, codes=(*variable.codes, *unknown))


def _overlap_warning(study: Study, model: Core) -> list[str]:
    seen = [document.id for document in study.documents if text_hash(document.text) in model.training_hashes]
    warning = (
        f"{len(seen):,} of {count(len(study.documents), 'test document')} were in training ({some(seen)}). "
        "The model has seen their codes, so these scores are too high. Test on other documents."
    )
    return [warning] if seen else []


def _record_validation(model: Core, folder: Path, report: Report) -> None:
    """A model made without human codes takes its verdicts from its largest evaluation."""
    known = read_validation(folder)
    new = {
        name: entry.scores
        for name, entry in report.variables.items()
        if entry.scores.verdict is not Verdict.TOO_FEW
        and (
            entry.scores.n >= known[name].n
            if name in known
            else model.verdicts[name] is Verdict.NOT_VALIDATED
        )
    }
    try:
        if new:
            write_validation(folder, known | new)
            log.info("The model now carries these verdicts for %s.", some(new))
    except NewscoderError as error:
        log.warning("The model stays marked as not validated. %s", error)
