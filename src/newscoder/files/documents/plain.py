"""Plain text and Markdown."""

from newscoder.files.documents import layouts
from newscoder.files.documents.base import decoded
from newscoder.study.document import Document
from newscoder.study.options import ReadOptions


def read(data: bytes, name: str, options: ReadOptions) -> list[Document]:
    text = decoded(data)  # a single text stays exactly so, because offsets count into it
    return layouts.split(text.splitlines(), options) or [Document(name, text)]
