"""Headers, footers and notes. A corpus leaves them out, but a draft may have its helpline there."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace

from newscoder.core.document import Document
from newscoder.files.documents.lines import tidy

PAGE_NUMBER = re.compile(
    r"(?:(?:page|seite|página|pagina|sida|side|p\.) ?|[-–] ?)?\d{1,5}"
    r"(?: ?(?:of|von|sur|de|van|di|av|/) ?\d+| ?[-–])?",
    re.IGNORECASE,
)

_keeping = ContextVar("keeping_margins", default=False)


@contextmanager
def keeping_margins() -> Iterator[None]:
    """In this block, a Word or PDF file of one text ends with each paragraph of its margins, once."""
    token = _keeping.set(True)
    try:
        yield
    finally:
        _keeping.reset(token)


def with_margins(document: Document, paragraphs: Iterable[str]) -> Document:
    if not _keeping.get():
        return document
    distinct = dict.fromkeys(filter(None, map(tidy, paragraphs)))
    kept = [paragraph for paragraph in distinct if not PAGE_NUMBER.fullmatch(paragraph)]
    return replace(document, text="\n\n".join([document.text, *kept]))
