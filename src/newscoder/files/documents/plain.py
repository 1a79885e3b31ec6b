"""Plain text and Markdown."""

from newscoder.core.document import Document
from newscoder.core.options import ReadOptions
from newscoder.files.documents import layouts
from newscoder.files.documents.base import cut_off, decoded


def read(data: bytes, name: str, options: ReadOptions) -> list[Document]:
    text = decoded(data, options)  # a single text stays exactly so, because offsets count into it
    if text and not text.strip("\0"):
        raise cut_off("it holds nothing but zero bytes")
    return layouts.split(text.splitlines(), options) or [Document(name, text)]
