"""Which columns of an archive are variables, and what their codes are."""

import os
from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from pathlib import Path

from newscoder.archive.archive import Archive
from newscoder.archive.batches import is_one_table
from newscoder.archive.predictions import chance_columns, is_code
from newscoder.core.codebook import Codebook, for_analysis, merged
from newscoder.core.codes import as_number, meant_codes, sorted_codes, with_codes
from newscoder.core.columns import BY, MODEL
from newscoder.core.document import RESERVED_COLUMNS
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import StudyOptions
from newscoder.core.run import remark
from newscoder.core.sheet import chosen, column_key, find_column, matching
from newscoder.core.variable import Variable, code_key
from newscoder.files.record import read_record

AREAS = ("region", "country")
"""A variable of places is also counted by these, as `VAR_region` and `VAR_country`."""
_MAX_CODES = 50
_MAX_NAMED_CODES = 500
_METADATA = ("author", "section", "words", "file", "sentence", "paragraph", "start", "end")
"""What our own readers say of a text."""


def variable_names(
    archive: Archive,
    codebook: Codebook,
    options: StudyOptions,
    metadata: Collection[str],
    in_sheets: Collection[str],
    marked: Sequence[str] = (),
) -> list[str]:
    """Take the variables that the user names, else those that the archive or the codebook marks as such.

    `in_sheets` are the columns in which people gave codes. Those that the archive lacks are variables if
    the codebook has them, or if no machine has coded the archive. The `marked` variables may be named too,
    and are left out here.
    """
    beside = {name + suffix for name in archive.merged for suffix in (BY, MODEL)}
    columns = [column for column in archive.frame if column not in RESERVED_COLUMNS and column not in beside]
    columns = [column for column in columns if not find_column(column, marked)]
    if archive.meta:
        columns = [column for column in columns if _named(column, archive.meta.variables)]
    declared = for_analysis(codebook.variables)
    lacking = [column for column in in_sheets if not find_column(column, archive.frame.columns)]
    choices = [v.name for v in declared if v.choice_of and find_column(v.choice_of, [*in_sheets, *columns])]
    candidates = [
        *columns,
        *lacking,
        *(name for name in choices if not find_column(name, [*columns, *lacking])),
    ]
    candidates = [
        name for name in candidates if not _named(name, [v for v in codebook.variables if v.multiple])
    ]
    family = {name: v.choice_of for name in candidates if (v := declaration(archive, codebook, name))}
    known = [*candidates, *filter(None, family.values()), *marked]

    def named(patterns: Sequence[str]) -> list[str]:
        found = chosen(patterns, known, archive.name)
        return [name for name in candidates if {name, family.get(name)} & found]

    if options.variables:
        names = named(options.variables)
    else:
        by_machine = columns if archive.meta else _likely(archive, columns, metadata, in_sheets, declared)
        listed = [name for name in candidates if _named(name, declared)]
        names = [name for name in candidates if name in (*by_machine, *listed)] or lacking
    if not (names := [name for name in names if name not in named(options.exclude)]) and not marked:
        raise NewscoderError(
            f"{archive.name} has no column of codes{' that is also in the sheet' if in_sheets else ''}.",
            "Give the file that `newscoder code` wrote, or name the column with -v. For texts that are not "
            "coded yet, run sample with --for pilot and --codebook.",
        )
    return names


def _likely(
    archive: Archive,
    columns: Sequence[str],
    metadata: Collection[str],
    in_sheets: Collection[str],
    declared: Sequence[Variable],
) -> list[str]:
    """Guess the variables in another classifier's output. At a pinch, any column with a few values is one."""
    marked = set(archive.chance_owners.values()) | set(archive.merged)
    few = [
        column
        for column in columns
        if not find_column(column, [*metadata, *_METADATA])
        and (1 if in_sheets else 2) <= archive.frame[column].nunique() <= _MAX_CODES
    ]
    if in_sheets or marked or declared or _is_uncoded(archive):
        return [c for c in columns if c in marked or (c in few and find_column(c, in_sheets))]
    if few:
        remark(f"Took these columns of {archive.name} for a classifier's codes: {some(few, 12)}.")
    return few


def _is_uncoded(archive: Archive) -> bool:
    paths = (Path(source) for source in archive.sources if isinstance(source, str | os.PathLike))
    return not is_one_table(archive.sources) or any(
        (read_record(p) or {}).get("command") == "read" for p in paths
    )


def declaration(archive: Archive, codebook: Codebook, name: str) -> Variable | None:
    """Give what the archive's record and the codebook say of a variable. The codebook has the last word."""
    recorded = _named(name, archive.meta.variables if archive.meta else ())
    declared = _named(name, for_analysis(codebook.variables))
    if not (recorded and declared):
        return recorded or declared
    blank = Variable(name, ())
    said = {
        f.name: value for f in fields(blank) if (value := getattr(declared, f.name)) != getattr(blank, f.name)
    }
    return merged(replace(recorded, **said))


def marked_variables(archive: Archive, codebook: Codebook) -> list[Variable]:
    """Give the variables that are no per-item categories. One of places brings its regions and countries."""
    declared = (*(archive.meta.marked_variables if archive.meta else ()), *codebook.marked_variables)
    variables = []
    for variable in map(merged, {column_key(each.name): each for each in declared}.values()):
        variables.append(with_codes(variable, variable.codes) if variable.codes else variable)
        for area in AREAS if variable.kind == "place" else ():
            if not find_column(name := f"{variable.name}_{area}", archive.frame.columns):
                variables.append(replace(variable, name=name, label="", group_of=variable.name))
    return variables


def named_variables(variables: Sequence[Variable], options: StudyOptions) -> list[Variable]:
    """Choose among marked variables. Regions and countries must be named."""

    def is_named(variable: Variable, patterns: Sequence[str]) -> bool:
        return any(matching(pattern, [variable.name]) for pattern in patterns)

    wanted = [
        v for v in variables if (is_named(v, options.variables) if options.variables else not v.group_of)
    ]
    return [variable for variable in wanted if not is_named(variable, options.exclude)]


def define(archive: Archive, codebook: Codebook, name: str) -> Variable:
    """Give a variable with the codes that are declared, and any other that the machine gave."""
    name = archive.column(name) or name
    entry = replace(declaration(archive, codebook, name) or Variable(name, ()), name=name)
    if (cells := archive.machine_cells(name)) is None:
        return entry
    listed = {code_key(code): code for code in entry.codes}
    times = {cell: n for cell, n in cells.value_counts().items() if is_code(cell) or code_key(cell) in listed}
    recorded = _named(name, archive.meta.variables if archive.meta else ())
    if recorded and (strange := [c for c in times if code_key(c) not in map(code_key, recorded.codes)]):
        raise NewscoderError(
            f'{archive.name} has codes in "{name}" that its model never gives: {some(strange)}. '
            f"Code the archive again, or if you changed them, delete {archive.name}.meta.json."
        )
    meant = meant_codes([*times, *filter(None, chance_columns(archive, name).values())], entry)
    spelling = {code_key(text): text.strip() for text in (*reversed(meant), *entry.recode.values())}
    further = {key if key.isdigit() else spelling.get(key, key) for key in set(meant.values()) - set(listed)}
    codes = [*entry.codes, *sorted_codes(filter(is_code, further))]
    if not 0 < len(codes) <= _MAX_NAMED_CODES:
        raise NewscoderError(
            f'{archive.name} has {count(len(codes), "different value")} in "{name}", where a variable '
            f"has 1 to {_MAX_NAMED_CODES} codes.",
            "Name the columns of codes with -v.",
        )
    if entry.level == "interval" and (words := [code for code in codes if as_number(code) is None]):
        raise NewscoderError(
            f'"{name}" is at the interval level, but {archive.name} has {some(words)} for it.'
        )
    counts = [sum(n for cell, n in times.items() if meant[cell] == code_key(code)) for code in codes[:2]]
    # Another classifier may never give a rare code of many. Any other code that people give is a slip.
    is_closed = entry.closed or (
        entry.level != "interval" and (len(codes) == 2 or (bool(recorded) and len(codes) > 2))
    )
    return with_codes(replace(entry, closed=is_closed), codes, counts)


def _named(name: str, variables: Sequence[Variable]) -> Variable | None:
    return next((variable for variable in variables if column_key(variable.name) == column_key(name)), None)
