"""An export of spans to a table of marks, with its offsets moved onto the study's texts."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path, PurePosixPath

import pandas as pd

from newscoder.core.document import Document, id_key, text_hash
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import ReadOptions
from newscoder.core.run import warn
from newscoder.core.sheet import column_key
from newscoder.core.variable import Variable
from newscoder.files.documents.base import reading
from newscoder.files.documents.ids import Ids
from newscoder.files.documents.listing import Entry, Opener, is_zip, unpack
from newscoder.files.refi import read_project
from newscoder.files.refi.reading import described
from newscoder.files.refi.writing import READ
from newscoder.files.spans import brat, tools
from newscoder.files.spans.offsets import (
    Alignment,
    Counting,
    MarkedText,
    Span,
    in_code_points,
    nearest,
    squashed,
)
from newscoder.files.tables import is_table

COLUMNS = ["id", "event", "variable", "start", "end", "text", "value", "coder"]


def read_spans(
    path: Path, options: ReadOptions, documents: Sequence[Document] = (), variables: Sequence[Variable] = ()
) -> pd.DataFrame | None:
    """Give None for a file that is no such export. Without `documents`, offsets count the export's texts."""
    if (texts := _marked_texts(path, options)) is None:
        return None
    known = {column_key(variable.name): variable for variable in variables}
    finder = _Finder(documents)
    numbers, rows, strangers, outside = [], [], [], 0
    unknown = set[str]()
    for one in texts:
        if not (document := finder.find(one)):
            strangers.append(one.id or f"record {one.number}")
            continue
        marks, alignment = [], Alignment(one.text, document.text)
        for span in one.spans:
            if span.is_attribute and column_key(span.label) not in known:
                unknown.add(span.label)
                continue
            variable, value, has_events = _meaning(span, known)
            place = _place(path, one, span, document.text, alignment)
            outside += span.start is not None and not place
            passage = (
                [str(place[0]), str(place[1]), document.text[place[0] : place[1]]] if place else ["", "", ""]
            )
            if place or value:
                marks.append((span.event if has_events else "", variable, *passage, value))
        for mark in dict.fromkeys(marks) or [("",) * 6]:
            numbers.append(one.number)
            rows.append([document.id, *mark, one.coder])
    if strangers and not rows:
        raise NewscoderError(f"No text in {path} is one of the study's. Give the texts that were marked.")
    if strangers:
        warn(f"Left out {count(len(strangers), 'text')} of {path} that the study lacks: {some(strangers)}.")
    if unknown:
        warn(
            f"{path} has attributes that were left out: {some(sorted(unknown))}. To keep one, give the "
            "codebook a variable of its name."
        )
    if outside:
        warn(
            f"{path} has {count(outside, 'mark')} outside the study's text, as in a headline. "
            "Their passages were left out."
        )
    return pd.DataFrame(rows, index=numbers, columns=COLUMNS, dtype=object)


def _marked_texts(path: Path, options: ReadOptions) -> list[MarkedText] | None:
    if path.is_dir():
        files = sorted(file for file in path.rglob("*.ann") if not file.name.startswith("."))
        return brat.marked_texts(files, options) if files else None
    if path.suffix.lower() == ".ann":
        return brat.marked_texts([path], options)
    if path.suffix.lower() == ".qdpx":
        return _of_project(path)
    if is_zip(Entry(str(path), 0)):
        return _of_zip(path, options)
    return tools.marked_texts(path, options) if is_table(path) else None


def _of_project(path: Path) -> list[MarkedText]:
    project, texts = read_project(path), []
    for number, (document, codings) in enumerate(zip(project.documents, project.codings, strict=True), 1):
        by_coder: dict[str, list[Span]] = {}
        for coding in codings:
            variable, value = project.meanings[coding.code]
            settings = described(coding.description)[1]
            value, event = str(settings.get("value", value)), str(settings.get("event", ""))
            span = Span(variable.name, coding.start, coding.end, coding.name, "", event, value, variable)
            spans = by_coder.setdefault(coding.coder, [])
            if variable.id != READ.id:
                spans.append(span)
        texts += [MarkedText(number, document.id, document.text, *work) for work in by_coder.items()]
    project.warn_of_uncoded(path)
    # A selection's name helps to find the counting, but people can change it, so it is no quotation.
    texts = in_code_points(texts, Counting(utf16=False), is_loose=True)
    return [replace(one, spans=[replace(span, words="") for span in one.spans]) for one in texts]


def _of_zip(path: Path, options: ReadOptions) -> list[MarkedText] | None:
    """doccano packs a file for each coder, and brat's folders travel so too."""
    with tempfile.TemporaryDirectory() as folder, closing(Opener()) as opener, reading(str(path)):
        places: dict[str, Path] = {}
        files = []
        for member in unpack(Entry(str(path), 0), opener, with_annotations=True):
            inside = PurePosixPath(member.shown)
            place = places.setdefault(
                str(inside.parent), Path(folder, str(len(places)), inside.parent.name.strip("."))
            )
            place.mkdir(parents=True, exist_ok=True)
            with opener.open(member) as packed, (place / inside.name).open("wb") as copy:
                copy.writelines(iter(lambda: packed.read(2**20), b""))
            files.append(place / inside.name)
        try:
            if annotations := [file for file in files if file.suffix == ".ann"]:
                return brat.marked_texts(annotations, options)
            tables = list(filter(is_table, files))
            found = {
                file: tools.marked_texts(file, options, file.stem if tables[1:] else "") for file in tables
            }
        except NewscoderError as error:
            raise NewscoderError(error.cause.replace(folder, str(path)), error.hint) from error
    texts = [replace(one, coder=one.coder or file.stem) for file, each in found.items() for one in each or ()]
    return texts or None


class _Finder:
    """Programs number texts in their own way, so an id counts only where the text bears it out."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._by_id = {id_key(document.id): document for document in documents}
        self._by_text = {
            text_hash(text): document
            for document in reversed(documents)
            for text in (document.with_headline, document.text)
        }

    def find(self, one: MarkedText) -> Document | None:
        if not self._by_id:
            return Ids().for_row(Document(one.id, one.text))
        named, digest = self._by_id.get(id_key(one.id)), text_hash(one.text)
        if named and digest in (text_hash(named.text), text_hash(named.with_headline)):
            return named
        if digest in self._by_text or not named:
            return self._by_text.get(digest)
        theirs, ours = (set(text.split()) for text in (one.text, named.text))
        is_alike = len(theirs & ours) >= 0.8 * min(len(theirs), len(ours))
        return named if is_alike or Alignment(one.text, named.text).shift is not None else None


def _meaning(span: Span, known: dict[str, Variable]) -> tuple[str, str, bool]:
    """Give a span's variable and value, and whether that is asked for each event."""
    name, value = span.label, span.value
    before, _, after = name.partition(": ")
    if column_key(name) in known or span.default:
        variable = known.get(column_key(name))
    elif variable := known.get(column_key(before)):
        value = after
    elif variable := known.get(column_key(span.question)):
        value = name
    if not variable:
        # A code of a qualitative project without subcodes marks passages, unless the codebook says otherwise.
        is_bare = span.default and span.default.codes == ("0", "1") and span.start is not None
        return name, "" if is_bare else value, bool(span.default and span.default.per == "event")
    if variable.kind == "category":
        value = value or variable.positive or ("1" if set(variable.codes) <= {"0", "1"} else "")
    elif span.default and span.default.kind == "category":
        value = ""
    return variable.name, value, variable.per == "event"


def _place(
    path: Path, one: MarkedText, span: Span, ours: str, alignment: Alignment
) -> tuple[int, int] | None:
    if span.start is None or span.end is None:
        return None
    where = f'{path}, {f"text {one.id}" if one.id else f"record {one.number}"}: the "{span.label}"'
    start, end = span.start, span.end
    if span.words and squashed(one.text[start:end]) != squashed(span.words):
        if not (found := nearest(span.words, one.text, start)):
            raise NewscoderError(
                f'{where} quotes "{span.words[:60]}", which is not in that text. Correct it.'
            )
        start, end = found
    if not 0 <= start < end <= len(one.text):
        raise NewscoderError(
            f"{where} from {start} to {end} lies outside that text of {len(one.text):,} characters. "
            "Correct it."
        )
    if alignment.shift is not None:
        return alignment.moved(start, end)
    return nearest(one.text[start:end], ours, start * len(ours) // len(one.text))
