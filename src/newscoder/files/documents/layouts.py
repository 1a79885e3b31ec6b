"""The ways in which one file holds many items."""

import re
from collections.abc import Sequence
from statistics import median

from newscoder.core.document import Document
from newscoder.core.errors import count, some
from newscoder.core.options import ReadOptions
from newscoder.files.documents import (
    broadcast,
    factiva,
    newsbank,
    nexis,
    nexis_classic,
    proquest,
    recurring,
    retriever,
    split_on,
    wiso,
)
from newscoder.files.documents.base import ExportedArticle, NoTextsError, warn
from newscoder.files.documents.headlines import Headings

_ARCHIVES = (nexis, proquest, nexis_classic, factiva, newsbank, wiso, retriever)
"""Each has `split(lines, headings)`, which gives no documents for lines in another layout."""
_LENGTH = re.compile(rf"(?:.{{0,200}}[ :|])?{factiva.WORD_COUNT.pattern}", re.IGNORECASE)


def split(
    lines: Sequence[str], options: ReadOptions, headings: Headings | None = None, may_guess: bool = True
) -> list[Document]:
    """Give no documents for a file that is one text, or seems to be."""
    if options.split_on == split_on.NOWHERE:
        return []
    if documents := split_on.split(lines, options):
        return documents
    for archive in _ARCHIVES:
        if documents := archive.split(lines, headings or {}):
            return as_articles(documents)
    if documents := broadcast.split(lines, options):
        return documents
    if nexis.is_list(lines):
        raise NoTextsError("is the list of a Nexis download, and holds none of its articles.")
    if options.split_on:
        return []
    guessed = recurring.split(lines, headings or {}, may_guess, options.date_order)
    return [ExportedArticle(one.id, one.text, one.meta) for one in guessed]


def as_articles(documents: Sequence[Document]) -> list[Document]:
    if undated := [document.meta["title"] for document in documents if not document.meta["date"]]:
        warn(
            f"has {count(len(undated), 'article')} without a full date: {some(undated, 3)}. "
            "To give them one, use --metadata."
        )
    if doubt := _doubt([one.meta["title"] for one in documents], [one.meta["source"] for one in documents]):
        warn(f"may be misread: {doubt}. Check its titles and sources, or download it in another format.")
    return [ExportedArticle(document.id, document.text, document.meta) for document in documents]


def _doubt(titles: Sequence[str], sources: Sequence[str]) -> str:
    """Name what cannot be right about the headers of one download."""
    size = len(titles)
    if 2 * sources.count("") > size:
        return f"no source was found for {count(sources.count(''), 'article')}"
    if size > 2 and 2 * titles.count("") > size:
        return f"no title was found for {titles.count(''):,} of its {size:,} articles"
    source_words, title_words = (median(len(each.split()) for each in texts) for texts in (sources, titles))
    swapped = 2 * len(set(titles)) <= size and title_words <= source_words
    if size > 2 and len(set(sources)) == size and (size >= 25 or source_words > 6 or swapped):
        return f"each of its {size:,} articles has another source, such as {some(sources, 2)}"
    return ""


def opens_item(line: str, following: str, options: ReadOptions) -> bool:
    """Tell an item's first line from a running head, where every item starts a new page."""
    return (
        split_on.matches(line, options) or broadcast.is_header(line, following) or nexis_classic.opens(line)
    )


def gives_length(line: str) -> bool:
    """Archives count an article's words in its header, so a page with such a line starts an article."""
    return bool(_LENGTH.fullmatch(line))
