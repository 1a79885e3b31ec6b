"""Measure how well people agree with each other, and find out why they don't."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from newscoder.core.api import public
from newscoder.core.document import Document, id_key
from newscoder.core.errors import NewscoderError, some
from newscoder.core.options import StudyOptions
from newscoder.core.run import collecting_warnings, track, warn
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.dataset.load_study import CodebookLike, load_codes
from newscoder.dataset.study import Study
from newscoder.files.output import check_output, replacing, replacing_folder, write_sidecar
from newscoder.files.sources import Sources
from newscoder.files.tables import check_table_path, is_table, write_table
from newscoder.intercoder.diagnosis import break_down, find_causes
from newscoder.intercoder.methods import methods_paragraph
from newscoder.intercoder.options import AgreementOptions
from newscoder.intercoder.page import agreement_page
from newscoder.intercoder.result import CoderAgreement, VariableAgreement
from newscoder.intercoder.settling import settling_table, write_settling_table
from newscoder.sheets.pool import Pool
from newscoder.sheets.reshaping import likely_coders
from newscoder.stats.agreement import coder_agreement, disagreements, paired
from newscoder.study.settling import SharedItems

PAGE, TO_SETTLE = "agreement.html", "disagreements.xlsx"
_MARKER = "agreement.csv"


@public
def agreement(
    sheets: Sources,
    *,
    codebook: CodebookLike = None,
    out: str | os.PathLike[str] | None = None,
    options: AgreementOptions,
    reading: StudyOptions,
) -> CoderAgreement:
    """Compare the coders of one or more sheets, on the items that several of them coded.

    Args:
        sheets: One sheet with a column of coders, or a sheet from each: paths or DataFrames.
        codebook: A TOML file, or the name of a shipped one.
        out: A folder for the page, the figures and the disagreements, or a table for the disagreements alone.

    Example:
        >>> result = newscoder.agreement(["anna.xlsx", "ben.xlsx", "cem.xlsx"], out="agreement")
        >>> result.to_frame()
        >>> [cause.advice for cause in result.causes]
    """
    path = None if out is None else Path(out).expanduser()
    if path and is_table(path):
        check_table_path(path)
    if path:
        check_output(path, options.force, None if is_table(path) else _MARKER)
    with collecting_warnings() as warnings:
        study, _, pool = load_codes(sheets, codebook, reading, source=options.source)
        result = compare_coders(study, study.codings or _refuse(study, pool), options.seed)
    result = replace(result, warnings=warnings)
    if path:
        _write(result, path, {id_key(each.id): each for each in study.documents}, pool.codebook.notes)
    return result


def compare_coders(study: Study, shared: SharedItems, seed: int = 0) -> CoderAgreement:
    entries = {v.name: _compare(v, shared, seed) for v in track(study.variables, "Comparing coders")}
    if unshared := [name for name, entry in entries.items() if not entry.scores.items]:
        warn(f"No item has two codes for {some(unshared, 12)}.")
    causes = find_causes(study.variables, shared)
    methods = methods_paragraph([entry for entry in entries.values() if entry.scores.items], shared)
    return CoderAgreement(entries, shared.coders, study.summary.lines, causes, methods, shared.comments)


def _compare(variable: Variable, shared: SharedItems, seed: int) -> VariableAgreement:
    positions, final = shared.positions[variable.name], shared.decisions[variable.name]
    disputed = disagreements(positions)
    codes = {
        shared.ids[item]: {
            coder: variable.codes[code]
            for coder, code in zip(shared.coders, positions[item], strict=True)
            if code != NOT_CODED
        }
        for item in disputed
    }
    return VariableAgreement(
        variable,
        coder_agreement(positions, variable, seed),
        paired(positions).shape[1],
        codes,
        {shared.ids[item]: variable.codes[final[item]] for item in disputed if final[item] != NOT_CODED},
        break_down(positions, variable, shared.coders),
    )


def _refuse(study: Study, pool: Pool) -> NoReturn:
    cause = "No item was coded by two coders."
    hint = "Name the column of coders with --coder-column, or give each coder's sheet, with the same ids."
    if study.machine_targets is not None:
        cause += " A machine's codes never count in people's agreement."
        hint = "To compare a model with people, use: newscoder evaluate"
    elif study.summary.repeats:
        cause += f" Some ids have several rows ({some(study.summary.repeats)})."
    elif pool.records.is_final.any():
        cause += ' The codes of "final" are decisions, and do not count.'
    elif pool.records.readings["coder"].nunique() == 1 and (names := likely_coders(pool.rows.columns)):
        flags = " ".join(f"--coder {name}" for name in names[:9])
        hint += f" If each coder has columns of their own, add {flags}."
    raise NewscoderError(cause, hint)


def _write(
    result: CoderAgreement, path: Path, documents: Mapping[str, Document], notes: Mapping[str, str]
) -> None:
    table = settling_table(result, documents)
    if is_table(path):
        with replacing(path) as new:
            write_settling_table(new, table, result, notes)
        write_sidecar(path, result.to_dict())
        return
    with replacing_folder(path) as folder:
        write_table(folder / _MARKER, [result.to_frame()])
        for name in ("disagreements.csv", TO_SETTLE):
            write_settling_table(folder / name, table, result, notes)
        (folder / PAGE).write_text(agreement_page(result), encoding="utf-8")
        (folder / "agreement.json").write_text(json.dumps(result.to_dict(), indent=1), encoding="utf-8")
