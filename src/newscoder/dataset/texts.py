"""Find the text of each coded item."""

import heapq
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace

from xxhash import xxh3_64_intdigest

from newscoder.core.document import Document, id_key
from newscoder.core.errors import NewscoderError
from newscoder.sheets.passages import CARRIAGE_RETURN
from newscoder.sheets.pool import Pool

_UNCODED_SAMPLE = 1000
_CUT_OFF_TEXT = 10_000
"""Spreadsheets and SPSS cut long texts off, though none before this many letters and digits."""


def _letters(text: str) -> str:
    """Keep what survives a trip through a spreadsheet, whatever its line ends and quotation marks."""
    return "".join(filter(str.isalnum, text.replace(CARRIAGE_RETURN, "").casefold()))


def _same(first: str, second: str) -> bool:
    return first == second or _letters(first)[:_CUT_OFF_TEXT] == _letters(second)[:_CUT_OFF_TEXT]


@dataclass
class Uncoded:
    """The texts that no sheet has. Of an archive's many, only the ids and a sample are kept."""

    ids: dict[str, str] = field(default_factory=dict)
    """By their keys."""
    _lots: list[tuple[int, str, Document]] = field(default_factory=list)

    def add(self, key: str, document: Document) -> None:
        if key not in self.ids and document.text.strip():
            heapq.heappush(self._lots, (xxh3_64_intdigest(key.encode(errors="replace")), key, document))
            if len(self._lots) > _UNCODED_SAMPLE:
                heapq.heappop(self._lots)
        self.ids.setdefault(key, document.id)

    @property
    def sample(self) -> list[Document]:
        """It is the same in whatever order the texts came."""
        return [document for *_, document in sorted(self._lots)]


def gather(documents: Iterable[Document], wanted: Collection[str]) -> tuple[dict[str, Document], Uncoded]:
    """Keep one document for each wanted id."""
    found: dict[str, Document] = {}
    others = Uncoded()
    for document in documents:
        key = id_key(document.id)
        if key not in wanted:
            others.add(key, document)
        elif (first := found.setdefault(key, document)) is not document:
            if first.text.strip() and document.text.strip() and not _same(first.text, document.text):
                raise NewscoderError(
                    f'The id "{document.id}" has two different texts: {_quoted(first.text, document.text)}. '
                    "Give each text its own id."
                )
            longer = max(first.text, document.text, key=lambda text: len(text.strip()))
            found[key] = Document(first.id, longer, {**document.meta, **first.meta})
    return found, others


def texts_in(pool: Pool) -> Iterator[tuple[int, Document]]:
    if "text" in pool.rows:
        for position, (identifier, text) in enumerate(
            zip(pool.rows["id"], pool.rows["text"].fillna(""), strict=True)
        ):
            if text.strip():
                yield position, Document(identifier, text)


def check_one_text_each(pool: Pool) -> None:
    seen: dict[str, tuple[int, Document]] = {}
    for position, document in texts_in(pool):
        first_position, first = seen.setdefault(id_key(document.id), (position, document))
        if not _same(first.text, document.text):
            raise NewscoderError(
                f'The id "{document.id}" has two different texts, in {pool.place(first_position)} '
                f"and in {pool.place(position)}. Give each text its own id."
            )


def with_sheets_texts(found: dict[str, Document], pool: Pool) -> dict[str, Document]:
    """Add the texts that only a sheet has, as a filled sample does. A sheet may also show an excerpt."""
    documents = dict(found)
    for position, shown in texts_in(pool):
        key = id_key(shown.id)
        known = documents.setdefault(key, shown)
        if not known.text.strip():
            documents[key] = replace(known, text=shown.text)
        elif known is not shown and _letters(shown.text)[:200] not in _letters(
            known.meta.get("title", "") + known.text
        ):
            raise NewscoderError(
                f'The id "{shown.id}" has two different texts, one of them in {pool.place(position)}: '
                f"{_quoted(known.text, shown.text)}. Give each its own id, or delete the sheet's texts."
            )
    return documents


def _quoted(*texts: str) -> str:
    return " and ".join(f'"{" ".join(text.split()[:8])[:60]}..."' for text in texts)
