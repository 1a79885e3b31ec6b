"""Codes for single sentences. Each follows its document, so a test document's are never trained on."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from newscoder.core.document import id_key, text_hash
from newscoder.core.errors import NewscoderError, count, some, suggest
from newscoder.core.options import ReadOptions
from newscoder.core.recipe import Cleaning
from newscoder.core.run import remark, warn
from newscoder.core.sheet import ColumnNotes, Sheet, find_column
from newscoder.core.training_set import CodedSentences
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.dataset.study import Study
from newscoder.files.tables import read_sheet
from newscoder.sheets.cells import read_codes
from newscoder.text.text import Text
from newscoder.text.words import words

_SEPARATE = -1
_LEFT_OUT = -2
_OPENING = 4
"""Words by which a sentence is looked up in the documents."""
_TELLING = 6
"""A sentence of fewer words may stand in any article."""


def load_sentence_codes(
    source: str | os.PathLike[str] | pd.DataFrame, study: Study, cleaning: Cleaning
) -> CodedSentences:
    """Read a table with `text`, the study's variables and, unless it is a separate set, `doc_id`."""
    sheet = read_sheet(source if isinstance(source, pd.DataFrame) else Path(source), ReadOptions())
    frame = sheet.frame
    if not (column := _column(sheet, "text", "sentence")):
        raise NewscoderError(f'{sheet.name} has no column "text". {suggest("text", frame.columns)}')
    texts = frame[column].tolist()
    targets = _targets(sheet, study.variables)
    tie = _column(sheet, "doc_id", "document_id", "docid", "doc id", "document")
    documents = _by_id(sheet, tie, study) if tie else np.full(len(texts), _SEPARATE)
    loose = np.flatnonzero(documents == _SEPARATE)
    ids = frame["id"].tolist() if "id" in frame else [""] * len(texts)
    documents[loose] = _by_wording([texts[row] for row in loose], [ids[row] for row in loose], study)

    if tie:  # one whose document stays in doubt may be a test document's
        documents[(documents == _SEPARATE) & (frame[tie].str.strip() != "").to_numpy()] = _LEFT_OUT

    usable = np.array([bool(text.strip()) for text in texts]) & (targets != NOT_CODED).any(axis=1)
    kept = np.flatnonzero(usable & (documents != _LEFT_OUT))
    if not len(kept):
        raise NewscoderError(f"{sheet.name} has no coded sentence that can be used. Check its columns.")
    remark(
        f"{sheet.name}: {count(len(kept), 'coded sentence')}, of which {(documents[kept] >= 0).sum():,} "
        f"belong to the study's documents. Not used: {len(texts) - len(kept):,}."
    )
    return CodedSentences([Text(texts[row], cleaning) for row in kept], targets[kept], documents[kept])


def _column(sheet: Sheet, *names: str) -> str | None:
    return next(filter(None, (find_column(name, sheet.frame.columns) for name in names)), None)


def _targets(sheet: Sheet, variables: Sequence[Variable]) -> np.ndarray:
    targets, absent = np.full((len(sheet.frame), len(variables)), NOT_CODED), []
    for place, variable in enumerate(variables):
        headers = [variable.name, "label"] if len(variables) == 1 else [variable.name]
        if not (column := _column(sheet, *headers)):
            absent.append(variable.name)
            continue
        notes = sheet.notes.get(column, ColumnNotes())
        targets[:, place] = read_codes(sheet.frame[column], variable, notes, variable.missing).by_row(
            len(targets)
        )
        if len(unknown := np.flatnonzero(targets[:, place] >= len(variable.codes))):
            row = sheet.frame.index[unknown[0]]
            raise NewscoderError(
                f'{sheet.name}, row {row}: {column} is "{sheet.frame[column].iloc[unknown[0]]}", but the '
                f"documents have the codes {some(variable.codes)}. Use the same codes for both."
            )
    if len(absent) == len(variables):
        raise NewscoderError(f"{sheet.name} has no column for {some(absent)}. Name them as in the study.")
    if absent:
        warn(f"{sheet.name} has no sentence codes for {some(absent, 12)}.")
    return targets


def _by_id(sheet: Sheet, column: str, study: Study) -> np.ndarray:
    """A document that is not in the study may be a later test's, so its sentences are left out."""
    rows: dict[str, list[int]] = {"": [_SEPARATE]}
    for row, document in enumerate(study.documents):
        rows.setdefault(id_key(document.id), []).append(row)
    found = [rows.get(id_key(name), [_LEFT_OUT]) for name in sheet.frame[column]]
    # Training and test files may number their documents alike. The wording then shows whose it is.
    documents = np.array([matches[0] if len(matches) == 1 else _SEPARATE for matches in found])
    if (documents == _LEFT_OUT).all():
        raise NewscoderError(
            f"No {column} of {sheet.name} ({some(sheet.frame[column].unique(), 3)}) is an id of the study "
            f"({some((document.id for document in study.documents), 3)}). Correct the ids or, for a separate "
            f"set of sentences, delete the column {column}."
        )
    if strangers := int((documents == _LEFT_OUT).sum()):
        warn(f"Left out {count(strangers, 'sentence')} of {sheet.name} whose {column} is not in the study.")
    return documents


def _by_wording(sentences: Sequence[str], ids: Sequence[str], study: Study) -> list[int]:
    """Tie a sentence to the document that repeats it, or whose id opens its own, as in `article_3`.

    One that several documents repeat cannot follow them all, and is left out.
    """
    tokens = [words(sentence.casefold()) for sentence in sentences]
    by_opening = defaultdict(list)
    for number, sentence in enumerate(tokens):
        by_opening[tuple(sentence[:_OPENING])].append(number)
    lengths = set(map(len, by_opening)) - {0}
    holders: list[set[int]] = [set() for _ in sentences]
    for row, document in enumerate(study.documents if sentences else ()):
        text = words(document.text.casefold())
        for length in lengths:
            for start in range(len(text) - length + 1):
                for number in by_opening.get(tuple(text[start : start + length]), ()):
                    if text[start : start + len(tokens[number])] == tokens[number]:
                        holders[number].add(row)
    row_of = {id_key(document.id): row for row, document in enumerate(study.documents)}
    for name, rows in zip(ids, holders, strict=True):
        if (article := id_key(name).rpartition("_")[0]) in row_of:
            rows.add(row_of[article])
    if repeated := sum(len(rows) > 1 for rows in holders):
        warn(f"Left out {count(repeated, 'coded sentence')} that several documents repeat.")
    return [_LEFT_OUT if len(rows) > 1 else min(rows, default=_SEPARATE) for rows in holders]


def loose_sentences(sentences: CodedSentences) -> tuple[str, ...]:
    """Give a hash of each sentence that belongs to no document of the study, and so is always trained on.

    A model keeps them, to know the documents that it must not be scored on.
    """
    rows = np.flatnonzero(sentences.documents == _SEPARATE).tolist()
    tokens = (words(sentences.texts[row].original.casefold()) for row in rows)
    return tuple(
        dict.fromkeys(
            f"{_hash(sentence[:_TELLING])}:{len(sentence)}:{_hash(sentence)}"
            for sentence in tokens
            if sentence
        )
    )


def holds_any(texts: Sequence[str], hashes: Sequence[str]) -> np.ndarray:
    """Mark the texts that repeat one of the `loose_sentences`. A short one counts only as a whole text."""
    by_opening = defaultdict(list)
    for opening, length, whole in (each.split(":") for each in hashes):
        by_opening[opening].append((int(length), whole))

    def holds(text: list[str]) -> bool:
        return any(
            _hash(text[start : start + length]) == whole
            for start in range(max(len(text) - _TELLING, 0) + 1)
            for length, whole in by_opening.get(_hash(text[start : start + _TELLING]), ())
        )

    return np.array([bool(hashes) and holds(words(text.casefold())) for text in texts], dtype=bool)


def _hash(tokens: Sequence[str]) -> str:
    return text_hash("|".join(tokens))
