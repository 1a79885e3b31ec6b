"""Give a table's columns the names that the rest of the program knows them by."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from unicodedata import normalize

import pandas as pd

from newscoder.core.columns import FRACTIONS
from newscoder.core.document import RESERVED_COLUMNS
from newscoder.core.errors import NewscoderError, suggest
from newscoder.core.options import ReadOptions
from newscoder.core.run import remark, warn
from newscoder.core.sheet import ColumnNotes, column_key, find_column
from newscoder.core.variable import code_key
from newscoder.files.tables.batch import Batch
from newscoder.files.tables.header import is_filled

_UNNAMED = re.compile(r"|Unnamed: \d+")  # the second is pandas' name for the first
_SPACED_SUFFIX = re.compile(r"(.+) (confidence|evidence|p(?= .))(?: ((?<=p ).+))?", re.IGNORECASE)
"""Our protest_confidence and protest_p_1, once someone has made headings of them."""
_FRACTIONS = re.compile(f"sample_weight|{FRACTIONS.pattern}", re.IGNORECASE)

_HEADLINES = """headline headlines fields.headline webtitle headline.main schlagzeile überschrift titel titre
    titolo titular título kop head"""
"""Among them are the keys of the Guardian's and the New York Times's APIs, and Swissdox's."""
OUTLETS = ("source.name", "medium_name")
"""Where NewsAPI and Swissdox name the source."""

_TOTAL = re.compile(r"(?:(?:grand )?totals?|totale|totaal|sum|summe|somme|suma|gesamt):?")
_PLAIN_NUMBERS = re.compile(r"[0-9.e-]*")
_LOCAL_NUMBER = re.compile(r"(\d*|\d{1,3}(?:([\s.,'])\d{3})+)(?!\2)[.,](\d+(?:E-?\d+)?)")


def with_distinct_names(name: str, batch: Batch) -> Batch:
    """Name unnamed columns by their place, or drop them if empty, and number those that share a name."""
    names, places, notes = dict[str, str](), list[int](), dict(batch.notes)
    headers = set(map(column_key, batch.frame.columns))
    for place, header in enumerate(batch.frame.columns):
        column = " ".join(header.replace("\ufeff", "").split())
        if _UNNAMED.fullmatch(column):
            if not is_filled(batch.frame.iloc[:, place]):
                continue
            column = f"column {place + 1}"
            notes[column] = ColumnNotes(no_variable="it has no header")
        if (ours := _SPACED_SUFFIX.fullmatch(column)) and column_key(ours[1]) in headers:
            column = f"{ours[1]}_{ours[2].lower()}{f'_{ours[3]}' if ours[3] else ''}"
        key = column_key(column)
        if key.replace(" ", "_") in RESERVED_COLUMNS:
            key = key.replace(" ", "_")
        if key in names:
            if batch.frame.iloc[:, place].equals(batch.frame.iloc[:, places[list(names).index(key)]]):
                continue
            if key in ("id", "text"):
                raise NewscoderError(f'{name} has two columns called "{column}". Rename or delete one.')
            reason = f'another column is called "{column}". Rename one'
            column = f"{column} (column {place + 1})"
            key, notes[column] = column_key(column), ColumnNotes(no_variable=reason)
        names[key] = key if key in RESERVED_COLUMNS else column
        places.append(place)
    return Batch(batch.frame.iloc[:, places].set_axis(list(names.values()), axis=1), notes)


def check_stand_ins(name: str, columns: Collection[str], options: ReadOptions) -> None:
    """Do not let the usual column stand in unnoticed for one whose name was mistyped."""
    for role, wanted in (("text", options.text_column), ("date", options.date_column)):
        if (
            wanted
            and role in columns
            and "sample_purpose" not in columns
            and not find_column(wanted, columns)
        ):
            others = [column_key(column) for column in columns if column != role]
            if get_close_matches(column_key(wanted), others, cutoff=0.75):
                raise NewscoderError(f'{name} has no column "{wanted}". {suggest(wanted, columns)}')
            warn(f'{name} has no column "{wanted}", so its column "{role}" is read.')


def with_roles(name: str, frame: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """Rename the columns that the options name. A file that lacks one is read by the usual name."""
    roles = {"id": options.id_column, "text": options.text_column, "date": options.date_column}
    found = {role: find_column(wanted, frame.columns) for role, wanted in roles.items() if wanted}
    if options.id_column and not found["id"] and "id" not in frame:
        advice = suggest(options.id_column, frame.columns)
        raise NewscoderError(f'{name} has no column "{options.id_column}". {advice}')
    renamed = {column: role for role, column in found.items() if column}
    displaced = {role: f"original_{role}" for role in renamed.values() if role not in renamed}
    result = frame.rename(columns=displaced | renamed)
    for role, column in found.items():
        if column and role not in result:  # one column serves as both id and text
            result[role] = frame[column]
    return result


def tool_column(name: str, columns: Collection[str]) -> str | None:
    """Find a column of another program, also where someone has made "Record ID" of record_id."""
    return find_column(name, columns) or find_column(name.replace("_", " "), columns)


def headline_column(frame: pd.DataFrame) -> str | None:
    """Find headlines under another name than "title". A coded variable can have such a name too."""
    named = (find_column(name, frame.columns) for name in _HEADLINES.split() if "title" not in frame)
    for column in filter(None, named):
        cells = frame[column][frame[column] != ""]
        if cells.nunique() > len(cells) / 2 and cells.str.len().median() > 15:
            return column
    return None


def without_totals(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """People sum their columns in a last row, which would pass for an item, and its figures for codes."""
    last = frame.iloc[-1:].to_dict("records")[0] if len(frame) else {}
    label = str(last.get("id") or next(filter(None, last.values()), ""))
    text = last.get("text", "").strip()
    if not _TOTAL.fullmatch(code_key(label)) or not (text in ("", label) or text.isdigit()):
        return frame
    remark(f'{name}: the last row, "{label}", is taken for a total and left out.')
    return frame.iloc[:-1]


def tidied(frame: pd.DataFrame) -> pd.DataFrame:
    """Undo what a spreadsheet does to the columns that we read ourselves: stray spaces and local numbers."""
    for column in frame.columns:
        if column in RESERVED_COLUMNS and column != "text":
            frame[column] = pd.Series([cell.strip() for cell in frame[column].tolist()], frame.index, object)
        if column == "source":  # findings are grouped by it
            names = {cell: " ".join(normalize("NFC", cell).split()) for cell in frame[column].unique()}
            frame[column] = frame[column].map(names).astype(object)
        if _FRACTIONS.fullmatch(column) and not _PLAIN_NUMBERS.fullmatch("".join(frame[column].tolist())):
            frame[column] = frame[column].map(_with_decimal_point).astype(object)
    return frame


def _with_decimal_point(cell: str) -> str:
    number = _LOCAL_NUMBER.fullmatch(cell)
    return f"{re.sub(r'[^0-9]', '', number[1])}.{number[3]}" if number else cell
