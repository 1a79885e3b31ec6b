"""Ids that are the same on every run, and never the same for two different texts."""

import sqlite3
import weakref
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from xxhash import xxh3_64_intdigest

from newscoder.core.document import Document, id_key
from newscoder.core.errors import count, some
from newscoder.core.run import warn
from newscoder.files.documents.lines import tidy

_COUNT = "INSERT INTO made VALUES (?, 1) ON CONFLICT (digest) DO UPDATE SET n = n + 1"


class Ids:
    def __init__(self) -> None:
        self._texts: dict[str, int] = {}
        self._renamed: list[str] = []

    def for_row(self, document: Document) -> Document:
        """A table's ids are the user's, and stay as they are."""
        return document if document.id.strip() else self._from_content(document, [document.text])

    def for_item(self, document: Document) -> Document:
        if not document.id:
            known = (document.meta.get(column, "") for column in ("title", "source"))
            return self._from_content(document, [*known, document.text])
        text, name, number = _digest([document.text]), document.id, 1
        while self._texts.setdefault(id_key(name), text) != text:
            number += 1
            # Numbering on is quadratic where thousands of items claim one id.
            name = f"{document.id}-{number if number < 10 else format(text, 'x')}"
        if number == 1:
            return document
        self._renamed.append(name)
        return replace(document, id=name)

    def _from_content(self, document: Document, content: Iterable[str]) -> Document:
        """Such an id outlasts a new file name and a new download. Copies are numbered."""
        digest = _digest(content) >> 16
        self._made.execute(_COUNT, [digest])
        (copies,) = self._made.execute("SELECT n FROM made WHERE digest = ?", [digest]).fetchone()
        return replace(document, id=f"doc-{digest:012x}" + (f"-{copies}" if copies > 1 else ""))

    @cached_property
    def _made(self) -> sqlite3.Connection:
        """Count the copies in a temporary file, so that a table without ids is read in constant memory."""
        database = sqlite3.connect("", check_same_thread=False)
        database.execute("CREATE TABLE made (digest INTEGER PRIMARY KEY, n INTEGER)")
        weakref.finalize(self, database.close)
        return database

    def report(self) -> None:
        if self._renamed:
            warn(
                f"{count(len(self._renamed), 'document')} had the id of an earlier one with another text, "
                f"and became {some(self._renamed)}. Check which of them your sheet means."
            )


def _digest(texts: Iterable[str]) -> int:
    return xxh3_64_intdigest(tidy("".join(texts)).replace(" ", "").encode(errors="replace"))
