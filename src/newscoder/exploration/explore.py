"""Read around in a corpus: its themes, its phrases, and the texts that are like a passage."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
from scipy import sparse

from newscoder.core.api import public
from newscoder.core.document import id_key
from newscoder.core.errors import NewscoderError, count
from newscoder.core.options import StudyOptions
from newscoder.core.run import collecting_warnings, task, track, warn
from newscoder.core.sheet import find_column
from newscoder.dataset.selection import Selection
from newscoder.exploration import grouping, phrases, themes
from newscoder.exploration.likeness import Index, Vectorizer, encoder_for, opening, token_table
from newscoder.exploration.options import ExploreOptions, ExploreReading
from newscoder.exploration.result import LEVELS, MARKER, Exploration
from newscoder.files.output import check_output, replacing_folder
from newscoder.files.sources import Sources, read_documents
from newscoder.text.duplicates import duplicate_groups
from newscoder.text.language import study_languages
from newscoder.text.words import language_code

FEWEST = 50
SEARCHED, GROUPED = 20_000, 3000
"""Of a larger corpus, so many distinct texts are drawn."""
_BATCH = 2000
_LISTED, _CONTEXTS, _VALUES = 20, 200, 30
_PERIODS = {"year": 4, "month": 7}


@public
def explore(
    source: Sources,
    *,
    out: str | os.PathLike[str] | None = None,
    options: ExploreOptions,
    reading: ExploreReading,
) -> Exploration:
    """Group texts into themes and find their phrases, to get ideas for a codebook.

    Args:
        source: A file, folder, glob, study or DataFrame, or a list of them.
        out: A folder for the tables and a report.

    Example:
        >>> newscoder.explore("downloads/", by="source", out="themes").to_frame()
    """
    folder = Path(out) if out else None
    if folder:
        check_output(folder, options.force, MARKER)
    for word in options.word:
        phrases.word_pattern(word)
    with collecting_warnings() as warnings, tempfile.TemporaryFile() as file:
        table = _read(source, options.by, reading, folder, file)
        is_first = (table["first"] == table.index) & table["has_text"]
        distinct = table[is_first].sample(frac=1, random_state=options.seed)
        check_enough(len(distinct))
        texts = _openings(file, distinct[:SEARCHED])
        languages = _languages(texts, options.language)
        embeddings = None if options.words_only else themes.embed(texts[:GROUPED], languages)
        counts, index = _indexed(distinct["id"][:SEARCHED].tolist(), texts, languages, options.words_only)
        vectors = themes.vectors_of(index.features.phrases[:GROUPED], embeddings, options.seed)
        groups = grouping.group(vectors, grouping.numbers_of_groups(len(vectors)), options.seed)
        rest = distinct[len(vectors) :]
        placed = _placed(rest, file, index, vectors, groups)
        distinct[list(LEVELS.values())] = np.hstack([groups, *placed]).T
        found = themes.describe(distinct, counts, index.vectorizer.vocabulary, vectors, options.seed)
        passages = [_passage(wanted, table, file) for wanted in options.like]
    result = Exploration(
        items=_items(table, distinct),
        themes=found,
        phrases=_phrases(counts, index.vectorizer.vocabulary, distinct[:SEARCHED], options.by),
        contexts=_contexts(options.word, index.ids, texts),
        similar=_similar(options.like, passages, index),
        distinct=len(distinct),
        searched=len(texts),
        grouped=len(vectors),
        encoder=None if options.words_only else encoder_for(languages),
        languages=languages,
        warnings=warnings,
    )
    if folder:
        from newscoder.exploration.page import write_exploration

        with replacing_folder(folder) as path:
            write_exploration(result, dict(zip(index.ids, texts, strict=True)), path)
            index.save(path)
    return result


def check_enough(texts: int) -> None:
    if texts < FEWEST:
        raise NewscoderError(
            f"Themes need at least {FEWEST} different texts, and this corpus has {count(texts, 'text')}. "
            "So few are best read one by one."
        )


def _read(
    source: Sources, by: Sequence[str], reading: StudyOptions, folder: Path | None, file: IO[bytes]
) -> pd.DataFrame:
    """Give a row for each text. The openings wait in the file, since they may not fit the memory."""
    rows, unknown = [], {name for name in by if name not in _PERIODS}

    def texts() -> Iterator[str]:
        batches = read_documents(source, reading, [folder] if folder else [])
        for batch in Selection(reading.where, reading).batches(batches):
            for document in batch:
                text, meta = opening(document.with_headline), document.meta
                columns = {name: find_column(name, meta) for name in by}
                unknown.difference_update(name for name, column in columns.items() if column)
                date = meta.get("date", "")
                values = [meta[c] if c else date[: _PERIODS.get(name, 0)] for name, c in columns.items()]
                rows.append((document.id, date, meta.get("source", ""), bool(text), file.tell(), values))
                file.write(f"{json.dumps(text)}\n".encode())
                yield document.text
            advance(len(batch))

    with task("Reading the texts", None) as advance:
        first = duplicate_groups(texts())
    if unknown:
        raise NewscoderError(f'The texts have no column "{min(unknown)}".', "Check --by.")
    table = pd.DataFrame(rows, columns=["id", "date", "source", "has_text", "offset", "values"])
    return table.assign(first=first)


def _openings(file: IO[bytes], rows: pd.DataFrame) -> list[str]:
    texts = []
    for offset in rows["offset"]:
        file.seek(offset)
        texts.append(json.loads(file.readline()))
    return texts


def _languages(texts: Sequence[str], named: str | None) -> list[str]:
    if languages := [language_code(named)] if named else study_languages(texts):
        return languages
    warn("The texts are too short to tell their language, so they are read as English.")
    return ["en"]


def _indexed(
    ids: list[str], texts: list[str], languages: list[str], words_only: bool
) -> tuple[sparse.csr_matrix, Index]:
    tokens = np.zeros((len(texts), 0), np.float32)
    if not words_only:
        table = token_table(languages)
        tokens = np.vstack([table.encode(texts[at : at + _BATCH]) for at in range(0, len(texts), _BATCH)])
    counts, names = phrases.count_phrases(track(texts, "Counting phrases"), languages)
    idf = np.log((1 + len(texts)) / phrases.texts_with(counts)).astype(np.float32)
    vectorizer = Vectorizer(languages, names, idf, tokens.mean(axis=0))
    return counts, Index(ids, vectorizer, vectorizer.weighted(counts, tokens))


def _placed(
    rest: pd.DataFrame, file: IO[bytes], index: Index, vectors: np.ndarray, groups: np.ndarray
) -> Iterator[np.ndarray]:
    if rest.empty:
        return
    placer, indexed = grouping.Placer(index.features[:GROUPED], vectors, groups), index.features[GROUPED:]
    known = indexed.phrases.shape[0]
    for at in range(0, known, _BATCH):
        yield placer.place(indexed[at : at + _BATCH])
    for at in track(range(known, len(rest), _BATCH), "Placing the other texts"):
        yield placer.place(index.vectorizer.transform(_openings(file, rest[at : at + _BATCH])))


def _items(table: pd.DataFrame, distinct: pd.DataFrame) -> pd.DataFrame:
    columns = ["theme", "broad_theme", "fine_theme"]
    found = distinct[columns].reindex(table["first"]).set_index(table.index).astype("Int64")
    originals = table["id"].to_numpy()[table["first"]]
    copies = np.where(table["first"] == table.index, "", originals)
    return pd.concat([table["id"], found.mask(found == 0)], axis=1).assign(duplicate_of=copies)


def _phrases(
    counts: sparse.csr_matrix, names: np.ndarray, texts: pd.DataFrame, by: Sequence[str]
) -> pd.DataFrame:
    everywhere = phrases.texts_with(counts)
    rows: list[tuple[object, ...]] = [
        (label, each.phrase, each.texts, len(texts), None, None)
        for label, pairs in (("frequent words", False), ("frequent phrases", True))
        for each in phrases.frequent(counts, names, _LISTED, pairs)
    ]
    for place, column in enumerate(by):
        values = texts["values"].str[place]
        for value, size in sorted(values[values != ""].value_counts().head(_VALUES).items()):
            here = phrases.texts_with(counts[(values == value).to_numpy()])
            rows += [
                (f"{column}={value}", each.phrase, each.texts, size, each.others, len(texts) - size)
                for each in phrases.distinctive(here, everywhere - here, names, _LISTED)
            ]
    columns = ["selection", "phrase", "texts", "of", "other_texts", "of_others"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[2:], "Int64"))


def _contexts(words: Sequence[str], ids: Sequence[str], texts: Sequence[str]) -> pd.DataFrame:
    rows: list[tuple[str, ...]] = []
    for word in words:
        pairs = zip(ids, texts, strict=True)
        found = ((word, name, *line) for name, text in pairs for line in phrases.contexts(word, text))
        rows += islice(found, _CONTEXTS)
    return pd.DataFrame(rows, columns=["word", "id", "before", "match", "after"])


def _passage(wanted: str, table: pd.DataFrame, file: IO[bytes]) -> str:
    return next(iter(_openings(file, table[table["id"].map(id_key) == id_key(wanted)])), wanted)


def _similar(asked: Sequence[str], passages: Sequence[str], index: Index) -> pd.DataFrame:
    rows = []
    for wanted, passage in zip(asked, passages, strict=True):
        others = [name for name in index.closest([passage]) if id_key(name) != id_key(wanted)]
        rows += [(wanted, rank, name) for rank, name in enumerate(others[:_LISTED], 1)]
    return pd.DataFrame(rows, columns=["like", "rank", "id"])
