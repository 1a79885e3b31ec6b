"""MAXQDA's coded segments: a row for each code that a coder gave to a part of a document."""

import re
from collections.abc import Sequence

import pandas as pd

from newscoder.core.run import remark
from newscoder.core.sheet import Sheet, column_key, find_column
from newscoder.files.tables.choices import GIVEN

_DOCUMENT = ("Document name", "Dokumentname", "Nombre del documento", "Nom du document")
_CODE = ("Code", "Código")
_PARENT = ("Parent code", "Obercode")
_CODER = (
    "Created by",
    "Erstellt von",
    "Author",
    "Autor",
    "Creado por",
    "Créé par",
    "Modified by",
    "Bearbeitet von",
)
_SEGMENT = ("Segment", "Segmento", "Beginning", "Begin", "Anfang")


def _column(frame: pd.DataFrame, names: Sequence[str]) -> str | None:
    return next(filter(None, (find_column(name, frame.columns) for name in names if name)), None)


def as_items(sheet: Sheet, id_column: str | None, coder_column: str | None) -> Sheet:
    """Give a row for each document and coder, and a column of 0 and 1 for each code."""
    frame = sheet.frame
    is_renamed = column_key(id_column or "") in map(column_key, _DOCUMENT)
    document = "id" if is_renamed else _column(frame, _DOCUMENT)
    code = _column(frame, _CODE)
    if not (document and code and _column(frame, _SEGMENT)):
        return sheet
    coder, parent = _column(frame, [coder_column or "", "coder", *_CODER]), _column(frame, _PARENT)
    paths = frame[code]
    if parent:
        is_short = (frame[parent] != "") & ~paths.str.contains(r"\\| > ")
        paths = paths.mask(is_short, frame[parent] + "\\" + paths)
    names = paths.map(lambda path: "_".join(part.strip() for part in re.split(r"\\| > ", path)))
    rows: dict[tuple[str, str], tuple[int, set[str]]] = {}
    coders = frame[coder] if coder else [""] * len(frame)
    for number, item, person, name in zip(frame.index, frame[document], coders, names, strict=True):
        if item and name:
            rows.setdefault((item, person), (number, set()))[1].add(name)
    codes = [name for name in names.unique() if any(name in given for _, given in rows.values())]
    cells = [[*key, *("1" if name in given else "0" for name in codes)] for key, (_, given) in rows.items()]
    who = coder if coder and coder_column else "coder"
    table = pd.DataFrame(cells, [number for number, _ in rows.values()], ["id", who, *codes], object)
    remark(
        f"{sheet.name} lists coded segments. Each code is a variable: 1 where a coder gave it to a document, "
        "and 0 where they gave only others. A document to which they gave none counts as not read."
    )
    return Sheet(sheet.name, table if coder else table.drop(columns=who), dict.fromkeys(codes, GIVEN))
