"""A table of marks with its texts, for doccano or as a REFI-QDA project."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from newscoder.core.codes import as_number, sorted_codes
from newscoder.core.document import Document, id_key
from newscoder.core.errors import NewscoderError, count
from newscoder.core.run import warn
from newscoder.core.variable import Variable, code_key
from newscoder.files.refi.writing import READ, CodedSelection, has_subcodes, write_project
from newscoder.files.tables.batch import text_frame

SUFFIXES = (".jsonl", ".qdpx")

CodedDocuments = Sequence[tuple[Document, Sequence[CodedSelection]]]


def write_spans(
    path: Path, documents: Sequence[Document], marks: pd.DataFrame, variables: Sequence[Variable] = ()
) -> None:
    """Write straight to `path`. Each text opens with its headline, and has line ends of one character."""
    if path.suffix.lower() not in SUFFIXES:
        raise NewscoderError(
            f"End the name of {path.name} with .jsonl for doccano, or with .qdpx for REFI-QDA."
        )
    every_row = text_frame(marks).to_dict("records")
    rows = [row for row in every_row if row.get("variable")]
    known = _variables(rows, variables)
    by_id: dict[str, list[Mapping[str, str]]] = {}
    for row in rows:
        by_id.setdefault(id_key(row["id"]), []).append(row)
    sources = [_source(document, by_id.get(id_key(document.id), ()), known) for document in documents]
    if path.suffix.lower() == ".qdpx":
        kept = [(document, list(filter(_is_a_code, selections))) for document, selections in sources]
        _write_refi(path, list(known.values()), kept, every_row)
    else:
        kept = [
            (document, [one for one in selections if one.start is not None])
            for document, selections in sources
        ]
        _write_doccano(path, kept)
    if lost := sum(len(every) - len(written) for (_, every), (_, written) in zip(sources, kept, strict=True)):
        warn(f"{path.name} lacks {count(lost, 'answer')} without a passage, for which it has no place.")


def _variables(rows: Sequence[Mapping[str, str]], variables: Sequence[Variable]) -> dict[str, Variable]:
    """Complete the variables by the marks, so that every mark has a code to point to."""
    known = {variable.name: variable for variable in variables}
    values: dict[str, dict[str, str]] = {}
    for row in rows:
        values.setdefault(row["variable"], {})[code_key(row.get("value", ""))] = row.get("value", "")
    for name, found in values.items():
        variable = known.get(name, Variable(name, (), kind="passage"))
        further = [code for key, code in found.items() if key not in {"", *map(code_key, variable.codes)}]
        is_category = variable.kind == "category"
        known[name] = (
            replace(variable, codes=(*variable.codes, *sorted_codes(further))) if is_category else variable
        )
    return known


def _source(
    document: Document, rows: Sequence[Mapping[str, str]], variables: Mapping[str, Variable]
) -> tuple[Document, list[CodedSelection]]:
    whole = document.with_headline

    def moved(cell: str) -> int | None:
        if (offset := as_number(cell)) is None or offset < 0:
            return None
        place = int(offset) + len(whole) - len(document.text)
        return place - whole.count("\r\n", 0, place)

    selections = [
        CodedSelection(
            variables[row["variable"]],
            row.get("value", ""),
            row.get("event", ""),
            row.get("coder", ""),
            moved(row.get("start", "")),
            moved(row.get("end", "")),
        )
        for row in rows
    ]
    # That a code of 0 and 1 does not apply is said by not giving it.
    said = [one for one in selections if (one.value or one.start is not None) and not _is_a_no(one)]
    return replace(document, text=whole.replace("\r\n", "\n")), said


def _is_a_no(one: CodedSelection) -> bool:
    return one.variable.kind == "category" and not has_subcodes(one.variable) and code_key(one.value) == "0"


def _is_a_code(one: CodedSelection) -> bool:
    if one.variable.kind != "category":
        return one.start is not None
    return (one.start is not None or not one.event) and (bool(one.value) or not has_subcodes(one.variable))


def _write_refi(
    path: Path, variables: list[Variable], sources: CodedDocuments, rows: Sequence[Mapping[str, str]]
) -> None:
    readers: dict[str, set[str]] = {}
    for row in rows:
        readers.setdefault(id_key(row["id"]), set()).add(row.get("coder", ""))
    completed, has_readings = [], False
    for document, selections in sources:
        silent = readers.get(id_key(document.id), set()) - {one.coder for one in selections}
        readings = [CodedSelection(READ, "1", "", coder, None, None) for coder in sorted(silent)]
        completed.append((document, [*selections, *readings]))
        has_readings |= bool(readings)
    write_project(path, [*variables, READ] if has_readings else variables, completed)


def _write_doccano(path: Path, sources: CodedDocuments) -> None:
    """doccano counts as browsers do, in UTF-16. A label holds a category's code and the event."""
    with path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        for document, selections in sources:
            for coder in dict.fromkeys(one.coder for one in selections) or [""]:
                spans = [
                    [*(_units(document.text[:place]) for place in (one.start, one.end)), _label(one)]
                    for one in selections
                    if one.coder == coder
                ]
                record = {"id": document.id, "text": document.text, "label": spans}
                file.write(json.dumps(record | ({"coder": coder} if coder else {})) + "\n")


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def _label(one: CodedSelection) -> str:
    label = (
        f"{one.variable.name}: {one.value}" if has_subcodes(one.variable) and one.value else one.variable.name
    )
    return f"{label} (event {one.event})" if one.event else label
