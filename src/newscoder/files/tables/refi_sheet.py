"""A REFI-QDA project as a table: a row for each text and coder, and a column for each code."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from newscoder.core.document import RESERVED_COLUMNS
from newscoder.core.options import ReadOptions
from newscoder.core.sheet import SPANS, ColumnNotes, column_key
from newscoder.core.variable import Variable
from newscoder.files.refi import read_project
from newscoder.files.refi.writing import has_subcodes
from newscoder.files.tables.batch import BATCH_ROWS, Batch, cell_text
from newscoder.files.tables.choices import GIVEN


def read(path: Path, options: ReadOptions) -> Iterator[Batch]:
    project = read_project(path)
    notes, numbers, rows = dict[str, ColumnNotes](), [], []
    for number, (document, codings) in enumerate(zip(project.documents, project.codings, strict=True), 1):
        given: dict[str, dict[str, list[str]]] = {}
        for coding in codings:
            variable, value = project.meanings[coding.code]
            given.setdefault(coding.coder, {}).setdefault(variable.name, []).append(value)
        notes |= dict.fromkeys(document.meta, ColumnNotes(is_copied=True))
        for coder in given or [""]:
            row = {**document.meta, "id": document.id, "text": document.text, "coder": coder}
            for variable in project.variables:
                values = list(dict.fromkeys(given.get(coder, {}).get(variable.name, ())))
                for column, cell, note in _cells(variable, values):
                    column = f"{column} code" if column_key(column) in RESERVED_COLUMNS else column
                    row[column], notes[column] = cell if given else "", note
            numbers.append(number)
            rows.append(row)
    project.warn_of_uncoded(path)
    frame = pd.DataFrame(rows, index=numbers, dtype=object).fillna("")
    for start in range(0, len(frame), BATCH_ROWS):
        yield Batch(frame.iloc[start : start + BATCH_ROWS].copy(), notes)


def _cells(variable: Variable, values: Sequence[str]) -> Iterator[tuple[str, str, ColumnNotes]]:
    if variable.is_marked:
        yield variable.name, "", SPANS
    elif variable.multiple:
        yield from ((f"{variable.name}_{code}", str(int(code in values)), GIVEN) for code in variable.codes)
    elif not has_subcodes(variable):
        yield variable.name, str(int("1" in values)), GIVEN
    else:
        cell = values[0] if len(values) == 1 else cell_text(values)
        yield variable.name, cell, ColumnNotes(variable.label, variable.code_labels)
