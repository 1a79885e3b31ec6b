"""Write the final data set: people's codes where there are any, and else the model's."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from newscoder.archive.archive import Archive, variable_of
from newscoder.archive.batches import meta_of, name_of, with_ids
from newscoder.archive.coded_sheets import CodedSheets, read_coded_sheets
from newscoder.archive.joining import (
    applicable,
    check_not_swapped,
    in_archive,
    no_common_id,
    without_excluded,
)
from newscoder.archive.marks import recorded_marks
from newscoder.archive.variables import declaration, define, marked_variables, named_variables, variable_names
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
from newscoder.core.variable import Variable
from newscoder.dataset.conditions import parse_condition
from newscoder.dataset.load_study import study_settings
from newscoder.files.output import check_output, replacing, write_sidecar
from newscoder.files.sources import Source, Sources, listed
from newscoder.files.tables import check_table_path, read_table, write_table
from newscoder.merging.facts import merged_facts
from newscoder.merging.marks import MarksMerger
from newscoder.merging.merger import Merger
from newscoder.merging.options import MergeOptions, MergeReading
from newscoder.merging.people import PeoplesCodes
from newscoder.merging.result import Merged
from newscoder.study.marks import settle_marks


@public
def merge(
    coded: Source,
    codes: Sources | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    options: MergeOptions,
    reading: MergeReading,
) -> pd.DataFrame | Merged:
    """Join a coded archive with people's codes. No text is coded again.

    `VAR` is the people's code where there is one, and else the model's. `VAR_by` says `human` or `model`,
    and `VAR_model` keeps the model's code, which `VAR_confidence` describes. Marks go into a table of their
    own, in which people's replace the model's wherever people read.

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
        sheets = _sheets(codes, options.marks, settings, book, meta)
        batches = with_ids(name_of([source]), read_table(source, settings))
        head = _head(source, first := next(batches), settings, meta)
        people, marks = _people(head, sheets, applicable(settings, book, head, sheets), book)
        marks_path = _marks_path(path, options) if marks else None
        merger = Merger(head, people)
        frames = _frames(merger, chain([first], batches), head, sheets, marks)
        with ExitStack() as outputs:
            if path is None:
                frame = pd.concat(list(frames), ignore_index=True)
            else:
                variables = [replace(v, name=v.name + end) for v in people.variables for end in ("", MODEL)]
                untouched = [
                    v for v in (meta.variables if meta else ()) if not find_column(v.name, merger.counts)
                ]
                write_table(
                    outputs.enter_context(replacing(path)), frames, variables=[*variables, *untouched]
                )
            if marks and marks_path:
                by_model = _model_marks(head, options)
                found = {people.keys[place] for place in merger.times_found}
                write_table(outputs.enter_context(replacing(marks_path)), marks.frames(by_model, found))
        facts = merged_facts(merger, head, sheets)
    facts["merged"]["marks"] = marks.counts if marks else {}
    if marks_path:
        write_sidecar(marks_path, {"marks": facts["merged"]["marks"]})
    if path is None:
        frame.attrs["newscoder"] = facts
        return frame
    if original := recorded_marks(head):
        facts["merged"]["model_marks"] = _beside(original, path)
    if latest := marks_path or recorded_marks(head, merged=True):
        facts["marks_file"] = _beside(latest, path)
    write_sidecar(path, {**facts, "warnings": warnings})
    merged, table = facts["merged"], sheets.table
    samples = list(table["source"][table["purpose"] == "validation"].unique())
    return Merged(
        path, merger.rows, merged["variables"], merged["methods"], samples, marks_path, merged["marks"]
    )


def _marks_path(out: Path | None, options: MergeOptions) -> Path | None:
    """People's marks must not be lost, so without a name of their own they go beside the table."""
    if options.marks_out:
        path = Path(options.marks_out).expanduser()
    elif out:
        path = out.with_name(f"{out.name.partition('.')[0]}-marks.csv")
    else:
        warn("The result has codes alone. To merge the marks too, name a file for them in marks_out.")
        return None
    check_table_path(path)
    check_output(path, options.force)
    return path


def _model_marks(head: Archive, options: MergeOptions) -> Path | pd.DataFrame | None:
    if options.model_marks is not None:
        return _one_table(options.model_marks)
    path = recorded_marks(head, merged=True)
    if not path and head.meta and head.meta.marked_variables:
        raise NewscoderError(
            f"The model's marks for {head.name} were not found.",
            "Give --model-marks the file that code --marks-out wrote.",
        )
    return path


def _beside(file: Path, out: Path) -> str:
    try:
        return Path(os.path.relpath(file, out.parent)).as_posix()
    except ValueError:  # Windows has no way from one drive to another
        return str(file.resolve())


def _one_table(coded: Sources) -> Path | pd.DataFrame:
    if len(sources := listed(coded)) != 1:
        raise NewscoderError("One coded archive is merged at a time.", "Name the sheets with --codes.")
    return sources[0] if isinstance(sources[0], pd.DataFrame) else Path(sources[0]).expanduser()


def _sheets(
    codes: Sources | None,
    marks: Sources | None,
    settings: StudyOptions,
    book: Codebook,
    meta: CodedMeta | None,
) -> CodedSheets:
    """A codebook's `where` rules out rows of the sheets that have its column."""
    sheets = read_coded_sheets(codes, None, settings, book, meta, marks)
    where = [text for text in settings.where if find_column(parse_condition(text).column, sheets.pool.rows)]
    sheets = without_excluded(sheets, where, settings, needs_sample=False)
    if not len(sheets.table):
        raise NewscoderError(
            "There are no people's codes to merge.",
            "Name a filled sheet with --codes, or marks with --marks.",
        )
    return sheets


def _head(source: Source, first: pd.DataFrame, settings: StudyOptions, meta: CodedMeta | None) -> Archive:
    """Take the first rows for the archive, to learn its columns from."""
    chances = [column for column in first if variable_of(column, first.columns)]
    head = Archive(name_of([source]), [source], settings, first.drop(columns=chances), first[chances], meta)
    check_not_swapped(head)
    return head


def _people(
    head: Archive, sheets: CodedSheets, settings: StudyOptions, book: Codebook
) -> tuple[PeoplesCodes, MarksMerger | None]:
    declared = [variable for variable in marked_variables(head, book) if not variable.group_of]
    names = [variable.name for variable in declared]

    def variables(options: StudyOptions) -> list[Variable]:
        in_sheets = [c for c in sheets.pool.names if c not in RESERVED_COLUMNS and not find_column(c, names)]
        found = variable_names(head, book, options, (), in_sheets, names)
        defined = [define(head, book, name) for name in found if head.machine_cells(name) is not None]
        # Only the last row can show all the codes of another classifier.
        return [
            v if head.meta or declaration(head, book, v.name) else replace(v, closed=False) for v in defined
        ]

    chosen, marked = variables(settings), [v for v in declared if find_column(v.name, sheets.pool.names)]
    marked = named_variables(marked, settings)
    if not (chosen or marked):
        raise NewscoderError(
            f"{head.name} has no machine's codes for the columns of {sheets.name}.",
            "Give the file that `newscoder code` wrote.",
        )
    if any(variable.only_if for variable in (*chosen, *marked)):
        every = variables(replace(settings, variables=(), exclude=()))
        chosen = [v for v in with_parents([*chosen, *marked], [*every, *marked]) if not v.is_marked]
    records = sheets.records([*chosen, *marked])
    people = PeoplesCodes(sheets, records, chosen)
    settled = settle_marks(records, settled=people.settled) if marked else None
    marks = MarksMerger(settled, declared) if settled and settled.read.any(axis=None) else None
    if not marks and (people.cells == "").all():
        raise NewscoderError(
            f"{sheets.name} has no person's code for the variables of {head.name} "
            f"({some(variable.name for variable in (*chosen, *marked))}). Fill in the sheet, and save it."
        )
    return people, marks


def _frames(
    merger: Merger,
    batches: Iterator[pd.DataFrame],
    head: Archive,
    sheets: CodedSheets,
    marks: MarksMerger | None,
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
    answered = ((people.cells != "") | people.settled.ruled_out).any(axis=1)
    if marks:
        answered |= marks.people.read.any(axis=1).to_numpy()
    if blank := [people.ids[place] for place in merger.times_found if not answered[place]]:
        warn(f"The model's codes stay on {count(len(blank), 'item')} that people left blank: {some(blank)}.")
    for variable in people.variables:
        people.check_codes(variable, merger.counts[variable.name].model_codes)
        _warn_of(variable, merger)


def _warn_of(variable: Variable, merger: Merger) -> None:
    name, counts = variable.name, merger.counts[variable.name]
    if ids := counts.replaced:
        warn(f'The sheets replace people\'s earlier codes in "{name}" for the ids {some(ids, 10)}.')
    if ids := counts.lacking:
        warn(
            f"People found that {variable.only_if} holds on {count(len(ids), 'item')} for which nobody coded "
            f'"{name}": {some(ids)}. It is blank there.'
        )
