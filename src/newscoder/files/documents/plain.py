"""Plain text and Markdown."""

from newscoder.core.document import Document
from newscoder.core.options import ReadOptions
from newscoder.files.documents import layouts
from newscoder.files.documents.base import decoded


def read(data: bytes, name: str, options: ReadOptions) -> list[Document]:
    text = decoded(data, options)  # a single text stays exactly so, because offsets count into it
    return layouts.split(text.splitlines(), options) or [Document(name, text)]
