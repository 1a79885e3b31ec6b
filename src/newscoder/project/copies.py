"""The texts that are exact or near copies of one story, as `read --duplicates` finds them.

Each text is read once. What recognises its copies is kept in a file, which is made anew if it is lost.
"""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from newscoder.core.errors import NewscoderError
from newscoder.files.output import replacing
from newscoder.project import texts
from newscoder.project.project import Project
from newscoder.text.duplicates import exact_keys, groups_of_sketches, sketches_of

SKETCHES = "copies.npy"

_ROW = np.dtype([("hash", "S16"), ("exact", np.uint64), ("sketch", np.uint16, sketches_of([]).shape[1])])
_BATCH = 2000
_found: WeakKeyDictionary[Project, tuple[object, list[list[int]]]] = WeakKeyDictionary()


def stories(project: Project) -> list[list[int]]:
    """Give the texts of each story that the corpus has more than once, the first one first."""
    # The same texts get new numbers when their files are removed and added again.
    corpus = texts.fingerprint(project), project.value("SELECT max(id) FROM texts")
    if project not in _found or _found[project][0] != corpus:
        hashes = project.pairs("SELECT id, hash FROM texts WHERE removal_id IS NULL ORDER BY id")
        rows, by_first = _sketches(project, hashes), dict[int, list[int]]()
        for text, first in zip(hashes, groups_of_sketches(rows["exact"], rows["sketch"]), strict=True):
            by_first.setdefault(first, []).append(text)
        _found[project] = corpus, [story for story in by_first.values() if len(story) > 1]
    return _found[project][1]


def with_copies(project: Project, some_texts: Collection[int]) -> set[int]:
    found = set(some_texts)
    if not found:
        return found
    return found.union(*(story for story in stories(project) if not found.isdisjoint(story)))


def to_drop(project: Project) -> list[int]:
    """Of each story the first text stays or, if a round has any, those."""
    drawn = set(
        project.column(
            "SELECT text_id FROM round_items JOIN rounds ON id = round_id WHERE removal_id IS NULL"
        )
    )
    return [
        text
        for story in stories(project)
        for text in (story if drawn.intersection(story) else story[1:])
        if text not in drawn
    ]


def _sketches(project: Project, hashes: dict[int, str]) -> np.ndarray:
    """Give a row for each of these texts. Rows are kept by content, so they fit a restored backup too."""
    path = project.folder / SKETCHES
    rows = _kept(path)
    known = set(rows["hash"].tolist())
    if new := [text for text, hashed in hashes.items() if hashed.encode() not in known]:
        batches = (new[start : start + _BATCH] for start in range(0, len(new), _BATCH))
        rows = np.concatenate([rows, *(_sketched(project, batch) for batch in batches)])
        with suppress(NewscoderError), replacing(path) as file:  # without the file, it only takes longer
            np.save(file, rows)
    places = {hashed: place for place, hashed in enumerate(rows["hash"].tolist())}
    return rows[[places[hashed.encode()] for hashed in hashes.values()]]


def _kept(path: Path) -> np.ndarray:
    with suppress(OSError, ValueError, EOFError):
        rows = np.load(path)
        if isinstance(rows, np.ndarray) and rows.dtype == _ROW and rows.ndim == 1:
            return rows
    return np.zeros(0, _ROW)


def _sketched(project: Project, batch: Sequence[int]) -> np.ndarray:
    bodies = project.pairs(
        """SELECT hash, text FROM texts JOIN bodies ON text_id = id
           WHERE id IN (SELECT value FROM json_each(?))""",
        [json.dumps(batch)],
    )
    rows, words = np.zeros(len(bodies), _ROW), list(bodies.values())
    rows["hash"], rows["exact"], rows["sketch"] = list(bodies), exact_keys(words), sketches_of(words)
    return rows
