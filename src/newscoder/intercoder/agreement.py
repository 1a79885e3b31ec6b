"""Measure how well people agree with each other, and find out why they don't."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NoReturn

import numpy as np

from newscoder.core.api import public
from newscoder.core.document import Document, id_key
from newscoder.core.errors import NewscoderError, some
from newscoder.core.options import StudyOptions
from newscoder.core.run import collecting_warnings, track, warn
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.dataset.load_study import CodebookLike, load_codes
from newscoder.dataset.study import Study
from newscoder.files.coding_sheet import write_coding_sheet
from newscoder.files.output import check_output, replacing, replacing_folder, write_sidecar
from newscoder.files.sources import Sources
from newscoder.files.tables import check_table_path, is_table, write_table
from newscoder.intercoder.diagnosis import break_down, find_causes
from newscoder.intercoder.marks import MarkComparison
from newscoder.intercoder.methods import methods_paragraph
from newscoder.intercoder.options import AgreementOptions
from newscoder.intercoder.page import agreement_page
from newscoder.intercoder.result import CoderAgreement, VariableAgreement
from newscoder.intercoder.settling import settling_table, with_texts, write_settling_table
from newscoder.sheets.pool import Pool
from newscoder.sheets.reshaping import likely_coders
from newscoder.stats.agreement import coder_agreement, disagreements, paired
from newscoder.study.records import Records
from newscoder.study.settling import Settled, SharedItems, settle

PAGE, TO_SETTLE, EVENTS_TO_SETTLE = "agreement.html", "disagreements.xlsx", "events.xlsx"
_MARKER = "agreement.csv"


@public
def agreement(
    sheets: Sources | None = None,
    *,
    marks: Sources | None = None,
    codebook: CodebookLike = None,
    out: str | os.PathLike[str] | None = None,
    options: AgreementOptions,
    reading: StudyOptions,
) -> CoderAgreement:
    """Compare the coders of one or more sheets, on the items that several of them coded.

    Args:
        sheets: One sheet with a column of coders, or a sheet from each: paths or DataFrames.
        marks: Tables of marks, likewise. For passages, give their texts in `source`.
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
        study, settled, pool = load_codes(sheets, codebook, reading, marks, options.source)
        result = _compare_coders(settled, study.texts, study.summary.lines, options.seed) or _refuse(
            study, pool
        )
    result = replace(result, warnings=warnings)
    if path:
        _write(result, path, {id_key(each.id): each for each in study.documents}, pool.codebook.notes)
    return result


def agreement_of(records: Records, among: np.ndarray | None = None, seed: int = 0) -> CoderAgreement | None:
    """Compare the coders of a study's records, if any item has two."""
    with collecting_warnings() as warnings:
        settled = settle(records, among=among)
        texts = {id_key(document.id): document.text for document in records.documents}
        result = _compare_coders(settled, [texts.get(id_key(name), "") for name in settled.ids], (), seed)
    return result and replace(result, warnings=warnings)


def _compare_coders(
    settled: Settled, texts: Sequence[str], lines: Sequence[str], seed: int
) -> CoderAgreement | None:
    marks = MarkComparison(settled, texts, seed)
    readers, shared = marks.readers, settled.shared_items()
    if not (shared or readers):
        return None
    entries, causes = {}, []
    if shared:
        entries = {v.name: _compare(v, shared, seed) for v in track(settled.variables, "Comparing coders")}
        causes = find_causes(settled.variables, shared)
        coded = np.any([positions != NOT_CODED for positions in shared.positions.values()], axis=0)
        for name, row in zip(shared.ids, coded, strict=True):
            readers.setdefault(name, set()).update(compress(shared.coders, row))
    entries |= marks.entries()
    if unshared := [name for name, entry in entries.items() if not entry.scores.items]:
        warn(f"No item has two codes for {some(unshared, 12)}.")
    unitized = [name for name, entry in entries.items() if entry.is_unitized and entry.scores.items]
    is_cut = any(not marks.texts[item.item] for name in unitized for item in marks.shared[name])
    summary = list(lines)
    if is_cut:
        summary.append("Without the texts, each counts up to its last mark. Give them with --source.")
    disputed = {name for e in entries.values() if e.variable.per == "event" for name in e.disagreements}
    coders = set().union(*readers.values())
    return CoderAgreement(
        entries,
        tuple(name for name in settled.ballots.coders if name in coders),
        tuple(summary),
        causes,
        methods_paragraph([entry for entry in entries.values() if entry.scores.items], readers, is_cut),
        shared.comments if shared else {},
        events=marks.events_to_settle(disputed) if disputed else None,
    )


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
        if result.events is not None:
            fields = [
                entry.variable for entry in result.variables.values() if entry.variable.name in result.events
            ]
            write_coding_sheet(folder / EVENTS_TO_SETTLE, with_texts(result.events, documents), fields, notes)
        (folder / PAGE).write_text(agreement_page(result), encoding="utf-8")
        (folder / "agreement.json").write_text(json.dumps(result.to_dict(), indent=1), encoding="utf-8")
