"""Write the final data set: people's codes where there are any, and else the model's."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from newscoder.archive.archive import Archive, meta_of, name_of, variable_of, with_ids
from newscoder.archive.coded_sheets import CodedSheets, read_coded_sheets
from newscoder.archive.joining import applicable, check_not_swapped, in_archive, no_common_id
from newscoder.archive.options import MergeOptions, MergeReading
from newscoder.archive.variables import define, variable_names
from newscoder.core.api import public
from newscoder.core.codebook import Codebook
from newscoder.core.coded import CodedMeta
from newscoder.core.columns import MODEL
from newscoder.core.document import RESERVED_COLUMNS
from newscoder.core.eligibility import with_parents
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import StudyOptions
from newscoder.core.run import collecting_warnings, task, warn
from newscoder.core.sheet import find_column
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.dataset.conditions import meeting, parse_condition
from newscoder.dataset.load_study import study_settings
from newscoder.files.output import check_output, replacing, write_sidecar
from newscoder.files.sources import Source, Sources, listed
from newscoder.files.tables import check_table_path, read_table, write_table
from newscoder.merging.facts import merged_facts
from newscoder.merging.merger import Merger
from newscoder.merging.result import Merged
from newscoder.merging.reviewed_codes import ReviewedCodes


@public
def merge(
    coded: Source,
    codes: Sources,
    *,
    out: str | os.PathLike[str] | None = None,
    options: MergeOptions,
    reading: MergeReading,
) -> pd.DataFrame | Merged:
    """Join a coded archive with people's codes. No text is coded again.

    `VAR` is the people's code where there is one, and else the model's. `VAR_by` says `human` or `model`,
    and `VAR_model` keeps the model's code, which `VAR_confidence` describes.

    Args:
        coded: The output of `code`, of an earlier `merge` or of another classifier: a path or a DataFrame.
        codes: Filled sheets of any kind: for review, for training or for validation.
        out: The table to write. Memory then does not grow with the archive, and the result is a summary.

    Example:
        >>> final = newscoder.merge("coded.csv", ["review.xlsx", "study.xlsx"])
        >>> final["protest_by"].value_counts()
    """
    source = _one_table(coded)
    path, meta = None if out is None else Path(out), meta_of(source)
    if path:
        check_table_path(path, meta.rows if meta else None)
        check_output(path, options.force)
    book, settings = study_settings(options.codebook, reading, listed(codes))
    with collecting_warnings() as warnings:
        sheets = _sheets(codes, settings, book)
        batches = with_ids(name_of([source]), read_table(source, settings))
        head = _head(source, first := next(batches), settings, meta)
        merger = Merger(head, _people(head, sheets, applicable(settings, book, head, sheets), book))
        frames = _frames(merger, chain([first], batches), head, sheets)
        if path is None:
            frame = pd.concat(list(frames), ignore_index=True)
            frame.attrs["newscoder"] = merged_facts(merger, head, sheets, settings)
            return frame
        variables = [replace(v, name=v.name + end) for v in merger.people.variables for end in ("", MODEL)]
        untouched = [v for v in (meta.variables if meta else ()) if not find_column(v.name, merger.tallies)]
        with replacing(path) as new:
            write_table(new, frames, variables=[*variables, *untouched])
        facts = merged_facts(merger, head, sheets, settings)
    write_sidecar(path, {**facts, "warnings": warnings})
    merged = facts["merged"]
    samples = list(sheets.sheet_of_row[sheets.purposes == "validation"].unique())
    return Merged(path, merger.rows, merged["variables"], merged["methods"], samples)


def _one_table(coded: Sources) -> Path | pd.DataFrame:
    if len(sources := listed(coded)) != 1:
        raise NewscoderError("One coded archive is merged at a time.", "Name the sheets with --codes.")
    return sources[0] if isinstance(sources[0], pd.DataFrame) else Path(sources[0]).expanduser()


def _sheets(codes: Sources, settings: StudyOptions, book: Codebook) -> CodedSheets:
    """A codebook's `where` rules out rows of the sheets that have its column."""
    sheets = read_coded_sheets(codes, None, settings, book)
    for text in settings.where:
        pool = sheets.pool
        if column := find_column(parse_condition(text).column, pool.rows.columns):
            sheets = sheets.keep(meeting(pool.name, pool.rows, [text], settings) | pool.rows[column].isna())
    if not len(sheets.pool.rows):
        raise NewscoderError("There are no people's codes to merge.", "Name a filled sheet with --codes.")
    return sheets


def _head(source: Source, first: pd.DataFrame, settings: StudyOptions, meta: CodedMeta | None) -> Archive:
    """Take the first rows for the archive, to learn its columns from."""
    chances = [column for column in first if variable_of(column, first.columns)]
    head = Archive(name_of([source]), [source], settings, first.drop(columns=chances), first[chances], meta)
    check_not_swapped(head)
    return head


def _people(head: Archive, sheets: CodedSheets, settings: StudyOptions, book: Codebook) -> ReviewedCodes:
    def variables(options: StudyOptions) -> list[Variable]:
        in_sheets = [column for column in sheets.pool.rows if column not in RESERVED_COLUMNS]
        names = variable_names(head, book, options, (), in_sheets)
        return [define(head, book, name) for name in names if head.machine_cells(name) is not None]

    if not (chosen := variables(settings)):
        raise NewscoderError(
            f"{head.name} has no machine's codes for the columns of {sheets.pool.name}.",
            "Give the file that `newscoder code` wrote.",
        )
    if any(variable.only_if for variable in chosen):
        chosen = with_parents(chosen, variables(replace(settings, variables=(), exclude=())))
    people = ReviewedCodes.of(sheets.pool, chosen, settings.missing)
    if (people.codes == NOT_CODED).all():
        raise NewscoderError(
            f"{sheets.pool.name} has no person's code for the variables of {head.name} "
            f"({some(variable.name for variable in chosen)}). Fill in the sheet, and save it."
        )
    return people


def _frames(
    merger: Merger, batches: Iterator[pd.DataFrame], head: Archive, sheets: CodedSheets
) -> Iterator[pd.DataFrame]:
    """What only the whole archive can show is checked before the output takes its place."""
    with task("Merging", (head.meta and head.meta.rows) or None) as advance:
        for batch in batches:
            yield merger(batch)
            advance(len(batch))
    people = merger.people
    if not merger.times_found:
        raise no_common_id(sheets, people.ids, head)
    found = {people.keys[place] for place in merger.times_found}
    in_archive(sheets, np.array([key in found for key in sheets.pool.keys]), head)
    if repeated := [people.ids[place] for place, times in merger.times_found.items() if times > 1]:
        warn(f"{head.name} repeats these ids, and each row gets the people's code: {some(repeated)}.")
    answered = ((people.codes != NOT_CODED) | people.ruled_out).any(axis=1)
    if blank := [people.ids[place] for place in merger.times_found if not answered[place]]:
        warn(f"The model's codes stay on {count(len(blank), 'item')} that people left blank: {some(blank)}.")
    for variable in people.variables:
        people.check_codes(variable, merger.tallies[variable.name].model_codes)
        _warn_of(variable, merger)


def _warn_of(variable: Variable, merger: Merger) -> None:
    name, tally = variable.name, merger.tallies[variable.name]
    if ids := tally.replaced:
        warn(f'The sheets replace people\'s earlier codes in "{name}" for the ids {some(ids, 10)}.')
    if ids := tally.lacking:
        warn(
            f"People found that {variable.only_if} holds on {count(len(ids), 'item')} for which nobody coded "
            f'"{name}": {some(ids)}. It is blank there.'
        )
