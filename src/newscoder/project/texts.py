"""The study's texts: showing them and counting them."""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Collection
from typing import Any

from newscoder.core.document import Document, id_key
from newscoder.core.errors import NewscoderError
from newscoder.files.study_folder import DOCUMENTS, as_document
from newscoder.project.project import Project
from newscoder.study.identities import text_digest
from newscoder.text.units import TEXT_AFTER, TEXT_BEFORE, paragraph_spans

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_CAPTION = 90


def number_of(project: Project, name: str) -> int:
    if text := project.value("SELECT id FROM texts WHERE key = ?", [id_key(name)]):
        return int(text)
    raise NewscoderError(f'The study has no text "{name}".')


def is_excluded(project: Project, text: int) -> bool:
    return bool(project.value("SELECT removal_id FROM texts WHERE id = ?", [text]))


def has_any(project: Project) -> bool:
    """Excluded texts count too."""
    return project.one("SELECT 1 FROM texts LIMIT 1") is not None


def locate(text: Document, words: str) -> tuple[int, int]:
    """Find where words first stand in a text, however they are spaced."""
    if match := re.search(r"\s+".join(map(re.escape, words.split())), text.text):
        return match.span()
    raise NewscoderError(f'The text does not have the words "{words[:80]}". Select them in it.')


def document(project: Project, text: int) -> Document:
    if row := project.one(f"{DOCUMENTS} WHERE id = ?", [text]):
        return as_document(tuple(row))
    raise NewscoderError("There is no such text.")


def for_reading(text: Document) -> dict[str, Any]:
    """Give what a coder sees. Other columns stay hidden, as they may hold somebody's codes."""

    def paragraphs(passage: str) -> list[str]:
        starts = [0, *(start for start, _ in paragraph_spans(passage)[1:])]
        pieces = (passage[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True))
        return [" ".join(words) for piece in pieces if (words := piece.split())]

    shown = {column: text.meta.get(column, "") for column in ("title", "date", "source", "context")}
    before, after = (paragraphs(text.meta.get(column, "")) for column in (TEXT_BEFORE, TEXT_AFTER))
    return {
        "name": text.id,
        "caption": _caption(shown["title"], text.text, is_passage=bool(before or after)),
        "direction": _direction(text.text),
        **shown,
        "paragraphs": paragraphs(text.text),
        "before": before,
        "after": after,
    }


def _direction(text: str) -> str:
    """A browser goes by a paragraph's first letter, which in Arabic or Hebrew may be that of "BBC"."""
    letters = "".join(filter(str.isalpha, text[:2000]))
    return "rtl" if 2 * len(_RIGHT_TO_LEFT.findall(letters)) > len(letters) else "auto"


def _caption(title: str, opening: str, is_passage: bool) -> str:
    words = " ".join((opening[: 2 * _CAPTION] if is_passage or not title else title).split())
    return words if len(words) <= _CAPTION else f"{words[:_CAPTION].rsplit(' ', 1)[0]}…"


def captions(project: Project, ids: Collection[int]) -> dict[int, str]:
    """Name texts as a reader knows them: by the headline or, for a passage, by its first words."""
    rows = project.all(
        f"""SELECT id, title, substr(text, 1, {2 * _CAPTION}),
                   coalesce(json_extract(meta, '$.{TEXT_BEFORE}') || json_extract(meta, '$.{TEXT_AFTER}'), '')
            FROM texts JOIN bodies ON text_id = id WHERE id IN (SELECT value FROM json_each(?))""",
        [json.dumps(list(ids))],
    )
    return {text: _caption(title, opening, bool(around)) for text, title, opening, around in rows}


def summaries(project: Project, ids: Collection[int]) -> list[sqlite3.Row]:
    return project.all(
        """SELECT id, name, title, date, source, words, text
           FROM texts JOIN bodies ON text_id = id WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id""",
        [json.dumps(list(ids))],
    )


def total(project: Project) -> int:
    return int(project.value("SELECT count(*) FROM texts WHERE removal_id IS NULL"))


def renew_digests(project: Project, ids: Collection[int]) -> None:
    rows = project.all(
        """SELECT id, name, hash, title, date, source, meta FROM texts JOIN bodies ON text_id = id
           WHERE id IN (SELECT value FROM json_each(?))""",
        [json.dumps(list(ids))],
    )
    project.run_many(
        "UPDATE texts SET digest = ? WHERE id = ?", [(text_digest(*row[1:]), row[0]) for row in rows]
    )


def fingerprint(project: Project) -> str:
    """It differs whenever a text was added, excluded or corrected."""
    number, digests = project.all(
        "SELECT count(*), sum(digest) FROM texts INDEXED BY texts_by_digest WHERE removal_id IS NULL"
    )[0]
    return f"{number}:{digests or 0}"


def columns(project: Project) -> list[str]:
    """Name the columns that came with the texts, beside their id, headline, date and outlet."""
    names = project.column("SELECT each.value FROM uploads, json_each(columns) AS each ORDER BY uploads.id")
    return [name for name in dict.fromkeys(names) if name not in (TEXT_BEFORE, TEXT_AFTER)]


def uncoded(project: Project) -> int:
    return total(project) - int(
        project.value("SELECT count(DISTINCT text_id) FROM work WHERE state = 'done'")
    )


def outlets(project: Project, limit: int = 500) -> list[str]:
    """Hop from one outlet to the next in the index, which takes no longer for more texts."""
    return project.column(
        """WITH RECURSIVE found (source) AS (
               SELECT '' UNION ALL
               SELECT (SELECT min(source) FROM texts INDEXED BY texts_by_source
                       WHERE removal_id IS NULL AND source > found.source)
               FROM found WHERE source IS NOT NULL LIMIT ?)
           SELECT source FROM found WHERE source > '' """,
        [limit],
    )


def by_outlet(project: Project) -> list[sqlite3.Row]:
    return project.all(
        """SELECT source, count(*) AS texts FROM texts INDEXED BY texts_by_source
           WHERE removal_id IS NULL GROUP BY source ORDER BY texts DESC, source"""
    )


def rename_outlet(project: Project, old: str, new: str) -> None:
    """Under the name of another outlet, the two are one."""
    with project.transaction():
        if not (ids := project.column("SELECT id FROM texts WHERE source = ?", [old])):
            raise NewscoderError(f'No text is from "{old}".')
        project.run("UPDATE texts SET source = ? WHERE source = ?", [" ".join(new.split()), old])
        renew_digests(project, ids)


def restore_outlets(project: Project) -> None:
    with project.transaction():
        ids = project.column(
            "UPDATE texts SET source = source_as_read WHERE source != source_as_read RETURNING id"
        )
        renew_digests(project, ids)


def by_month(project: Project, source: str = "") -> dict[str, int]:
    """Count by month, as in 2024-02. The undated texts have an empty key."""
    found = project.pairs(
        f"""SELECT substr(date, 1, 7), count(*) FROM texts INDEXED BY texts_by_source
            WHERE removal_id IS NULL {"AND source = :source" if source else ""} GROUP BY 1""",
        {"source": source},
    )
    counts = Counter[str]()
    for month, number in found.items():
        counts[month if re.fullmatch(r"[12]\d{3}-(0[1-9]|1[0-2])", month) else ""] += number
    return counts
