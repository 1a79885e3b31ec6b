"""Read an archive and its sheets, and keep the rows of the sheets that belong to it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from newscoder.archive.archive import Archive, read_archive
from newscoder.archive.batches import meta_of
from newscoder.archive.coded_sheets import CodedSheets, read_coded_sheets
from newscoder.archive.groups import PERIODS
from newscoder.archive.variables import marked_variables
from newscoder.core.codebook import Codebook, for_analysis
from newscoder.core.document import COMMENT, RESERVED_COLUMNS
from newscoder.core.draw import DRAW, Purpose
from newscoder.core.eligibility import condition_of
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import StudyOptions
from newscoder.core.run import warn
from newscoder.core.sheet import ColumnNotes, Sheet, find_column, matching
from newscoder.core.variable import code_key
from newscoder.dataset.conditions import WORDS, meeting, parse_condition
from newscoder.files.sources import Sources
from newscoder.sheets.cells import read_codes
from newscoder.sheets.marks import check_ids


def read_inputs(
    coded: Sources,
    codes: Sources | None,
    known: Sources | None,
    settings: StudyOptions,
    codebook: Codebook,
    columns: Collection[str] | None = None,
    marks: Sources | None = None,
    drawing: Purpose | None = None,
) -> tuple[Archive, CodedSheets]:
    meta = meta_of(coded)
    sheets = read_coded_sheets(codes, known, settings, codebook, meta, marks, drawing == "validation")
    draws = [each.draw for each in sheets.pool.records.rounds if each.draw]
    conditions = {*settings.where, *(text for draw in draws for text in draw.where)}
    filters = [parse_condition(text).column for text in conditions]
    covariates = []
    if columns is not None:
        variables = [*for_analysis(codebook.variables), *(meta.variables if meta else ())]
        parents = [condition_of(v).parent for v in variables if v.only_if]
        as_text = [*filters, *parents, *sheets.pool.rows, *(v.name for v in variables), *settings.variables]
        covariates = [name for name in columns if not find_column(name, as_text)]
        columns = [*columns, *filters, *parents]
    counts_words = bool(find_column(WORDS, columns or filters))
    archive = read_archive(coded, settings, columns, counts_words, covariates)
    if codes is not None:
        check_not_swapped(archive)
    names = [*archive.frame, *(variable.name for variable in codebook.variables)]
    return with_choices(archive, codebook), sheets.spelled_as(names)


def applicable(
    settings: StudyOptions, codebook: Codebook, archive: Archive, sheets: CodedSheets
) -> StudyOptions:
    """A codebook's settings were written for the first sheets, whose columns may be absent here."""
    columns = [
        *archive.frame.columns,
        *sheets.pool.names,
        *(v.name for v in marked_variables(archive, codebook)),
    ]
    periods = PERIODS if "date" in archive.frame else ()
    applies = {
        "where": lambda text: find_column(parse_condition(text).column, [*columns, *periods]),
        "variables": lambda pattern: matching(pattern, columns),
        "exclude": lambda pattern: matching(pattern, columns),
    }
    changes: dict[str, Any] = {
        name: list(filter(test, values))
        for name, test in applies.items()
        if list(values := getattr(settings, name)) == list(codebook.settings.get(name, ()))
    }
    return replace(settings, **changes)


def in_archive(sheets: CodedSheets, found: np.ndarray, archive: Archive) -> CodedSheets:
    """Keep the rows whose id was `found` in the archive, and name the others."""
    check_ids(sheets.pool, found, archive.name)
    for sheet, strangers in sheets.table[~found].groupby("sheet", sort=False)["id"]:
        rows = count(len(strangers), "row")
        warn(f"Left out {rows} of {sheet} whose id is not in {archive.name}: {some(strangers.unique(), 10)}.")
    return sheets.keep(found)


def no_common_id(sheets: CodedSheets, ids: Iterable[str], archive: Archive) -> NewscoderError:
    return NewscoderError(
        f"{sheets.name} and {archive.name} have no id in common. The sheet has {some(ids)}, and the "
        f"archive has {some(archive.frame['id'].head())}. The coded items must be part of the archive.",
        "Check --id-column, and that Excel has not changed the ids (007 to 7).",
    )


def check_not_swapped(archive: Archive) -> None:
    if DRAW in archive.frame and not archive.meta and archive.chances.columns.empty:
        raise NewscoderError(
            f"{archive.name} is a sheet that was drawn for people, and no coded archive.",
            "Name the archive first, and the sheet after --codes.",
        )


def without_excluded(
    sheets: CodedSheets, where: Sequence[str], settings: StudyOptions, needs_sample: bool
) -> CodedSheets:
    """Apply the conditions on columns that only the sheets have. They cannot choose among a sample's rows."""
    kept = np.ones(len(sheets.table), dtype=bool)
    for text in where:
        column = find_column(parse_condition(text).column, sheets.pool.rows.columns)
        has_column = sheets.pool.rows[column].notna().to_numpy()
        meets = ~has_column
        if has_column.any():
            meets[has_column] = meeting(sheets.name, sheets.pool.rows[has_column], [text], settings)
        if needs_sample and (lost := int((sheets.sampled & ~meets).sum())):
            raise NewscoderError(
                f'"{text}" rules out {count(lost, "row")} of {sheets.name}, but the archive has no column '
                f'"{column}", so its items of that kind would still count. List "{column}" as a variable in '
                "the codebook, and the figures are corrected to the items that meet the condition.",
                f'Or use --by "{column}" in place of that --where.',
            )
        kept &= meets | (sheets.sampled & needs_sample)
    return sheets.keep(kept)


def with_merged(sheets: CodedSheets, archive: Archive) -> CodedSheets:
    """The people's codes in merged data are known, but for those that came from a sample given here."""
    if not archive.merged:
        return sheets
    sampled = _merged_samples(sheets, archive)
    frame, by_people = archive.frame, {name: archive.by_people(name) & ~sampled for name in archive.merged}
    if not (rows := np.any(list(by_people.values()), axis=0)).any():
        return sheets
    codes = {name: frame[name].astype(object).where(marks) for name, marks in by_people.items()}
    table = frame[["id"]].assign(**codes)[rows].astype(object)
    return sheets.with_sheet(Sheet(f"the people's codes in {archive.name}", table), known=True)


def _merged_samples(sheets: CodedSheets, archive: Archive) -> np.ndarray:
    """Mark the items of the samples that were merged. A later sample meets merged items only by chance."""
    merged = np.any([archive.by_people(name) for name in archive.merged], axis=0)
    if archive.meta and archive.meta.sampled_ids is not None:
        merged &= archive.mask(archive.meta.sampled_ids)
    rows, marks = sheets.pool.rows[sheets.sampled], np.zeros_like(merged)
    rounds = sheets.table["round"][sheets.sampled].to_numpy()
    answers = rows.drop(columns=[*RESERVED_COLUMNS, COMMENT], errors="ignore").fillna("")
    filled = (answers != "").any(axis=1).to_numpy()
    for _, ids in rows["id"][filled].groupby(rounds[filled]):
        items = archive.mask(ids)
        marks |= items & merged & (merged[items].mean() > 0.5)
    return np.asarray(marks)


def with_choices(archive: Archive, codebook: Codebook) -> Archive:
    """Another classifier may list the codes of a `multiple` variable in one cell, as people do."""
    frame, columns = archive.frame, {}
    for variable in (v for v in codebook.variables if v.multiple and not v.is_marked):
        ticks = [tick for tick in for_analysis([variable]) if not find_column(tick.name, frame)]
        if ticks and (name := find_column(variable.name, frame)):
            read = read_codes(frame[name].astype(object), variable, ColumnNotes(), ())
            keys = np.array(list(map(code_key, read.values)), dtype=object)[read.positions]
            for tick in ticks:
                columns[tick.name] = cells = np.full(len(frame), "", dtype=object)
                cells[read.rows] = "0"
                cells[read.rows[np.isin(keys, list(map(code_key, tick.choice_codes)))]] = "1"
    return replace(archive, frame=frame.assign(**columns)) if columns else archive
