"""Find the text of each coded item."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from newscoder.core.document import Document, id_key
from newscoder.core.errors import NewscoderError
from newscoder.sheets.passages import CARRIAGE_RETURN
from newscoder.sheets.pool import Pool

_CUT_OFF_TEXT = 10_000
"""Spreadsheets and SPSS cut long texts off, though none before this many letters and digits."""


def _letters(text: str) -> str:
    """Keep what survives a trip through a spreadsheet, whatever its line ends and quotation marks."""
    return "".join(filter(str.isalnum, text.replace(CARRIAGE_RETURN, "").casefold()))


def _same(first: str, second: str) -> bool:
    return first == second or _letters(first)[:_CUT_OFF_TEXT] == _letters(second)[:_CUT_OFF_TEXT]


def gather(documents: Iterable[Document], wanted: Collection[str]) -> tuple[dict[str, Document], list[str]]:
    """Keep one document for each wanted id, and of an archive's many others only their ids."""
    found: dict[str, Document] = {}
    others: dict[str, str] = {}
    for document in documents:
        key = id_key(document.id)
        if key not in wanted:
            others.setdefault(key, document.id)
        elif (first := found.setdefault(key, document)) is not document:
            if first.text.strip() and document.text.strip() and not _same(first.text, document.text):
                raise NewscoderError(
                    f'The id "{document.id}" has two different texts: {_quoted(first.text, document.text)}. '
                    "Give each text its own id."
                )
            longer = max(first.text, document.text, key=lambda text: len(text.strip()))
            found[key] = Document(first.id, longer, {**document.meta, **first.meta})
    return found, list(others.values())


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
