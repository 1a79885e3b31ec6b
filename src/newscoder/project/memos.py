"""Memos on the study, on a text, or on a passage of a text."""

from dataclasses import asdict, dataclass

import pandas as pd

from newscoder.core.errors import NewscoderError
from newscoder.project import removals, texts
from newscoder.project.people import OWNER
from newscoder.project.project import Project
from newscoder.study.store.database import now

MAX_LENGTH = 20_000


@dataclass(frozen=True)
class Memo:
    number: int
    text: int | None
    item: str | None
    """The text's id as users see it."""
    start: int | None
    end: int | None
    passage: str | None
    body: str
    author: str
    time: str
    changed: str


def add(project: Project, body: str, text: int | None = None, passage: str = "", who: int = OWNER) -> int:
    """`passage` has words of the text, however they are spaced."""
    document = texts.document(project, text) if text else None
    span = texts.locate(document, passage) if document and passage.strip() else (None, None)
    return project.run(
        """INSERT INTO memos (text_id, start, "end", body, person_id, time, changed)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        [text, *span, _checked(body), who, now(), now()],
    )


def edit(project: Project, number: int, body: str) -> None:
    project.run(
        "UPDATE memos SET body = ?, changed = ? WHERE id = ?",
        [_checked(body), now(), get(project, number).number],
    )


def delete(project: Project, number: int) -> int:
    """Give the removal, which can be undone."""
    return removals.remove(project, "memo", " ".join(get(project, number).body.split())[:80], [number])


def _checked(body: str) -> str:
    body = body.replace("\r\n", "\n").strip()
    if not 0 < len(body) <= MAX_LENGTH:
        raise NewscoderError(f"A memo has 1 to {MAX_LENGTH:,} characters.")
    return body


def listed(project: Project, search: str = "", text: int | None = None) -> list[Memo]:
    """Give the memos that have all these words, in themselves or in their passage. The newest come first."""
    rows = project.all(
        """SELECT m.id, m.text_id, t.name, start, "end", substr(b.text, start + 1, "end" - start),
                  body, p.name, time, changed
           FROM memos m JOIN people p ON p.id = person_id
           LEFT JOIN texts t ON t.id = m.text_id LEFT JOIN bodies b ON b.text_id = m.text_id
           WHERE m.removal_id IS NULL AND (:text IS NULL OR m.text_id = :text) ORDER BY m.id DESC""",
        {"text": text},
    )
    words, memos = search.casefold().split(), [Memo(*row) for row in rows]
    return [each for each in memos if all(w in f"{each.body} {each.passage or ''}".casefold() for w in words)]


def get(project: Project, number: int) -> Memo:
    if found := [each for each in listed(project) if each.number == number]:
        return found[0]
    raise NewscoderError("There is no such memo. It may have been deleted.")


def table(project: Project) -> pd.DataFrame:
    names = {"item": "id", "body": "memo"}
    columns = ["item", "start", "end", "passage", "body", "author", "time", "changed"]
    rows = [asdict(each) for each in reversed(listed(project))]
    return pd.DataFrame(rows, columns=columns, dtype=object).rename(columns=names).fillna("").astype(str)
