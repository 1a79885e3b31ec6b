"""Files of running text to documents: a file per format.

A format's `read(data, name, options)` turns bytes into lines, with an empty one between paragraphs.
`layouts.split` then finds the items of an archive's export or of transcripts in those lines, so every
layout works in every format. A file in no layout is one document, and `name` is its id.
"""

from dataclasses import replace
from importlib import import_module
from pathlib import PurePath

from newscoder.core.document import Document
from newscoder.core.options import ReadOptions
from newscoder.files.documents.base import MAX_FILE_BYTES, ExportedArticle, UnreadableError, check_length
from newscoder.files.documents.boilerplate import without_boilerplate
from newscoder.files.documents.ids import Ids
from newscoder.files.documents.margins import keeping_margins

__all__ = ["FORMATS", "check_file", "keeping_margins", "read_file"]

FORMATS = {
    **dict.fromkeys((".txt", ".text", ".md", ".markdown"), "plain"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "web"),
    **dict.fromkeys((".mhtml", ".mht"), "web_archive"),
    **dict.fromkeys((".srt", ".vtt"), "subtitles"),
    **dict.fromkeys((".docx", ".doc"), "word"),
    ".pdf": "pdf",
    ".rtf": "rtf",
    ".xml": "factiva_xml",
}
"""The module of each extension. It is imported when its format is first met."""

_SIGNATURES = {b"%PDF-": "pdf", b"{\\rtf": "rtf"}  # archives hand out RTF under the name of a Word file


def check_file(file: str, size: int) -> None:
    """Refuse what a file's name and size already rule out."""
    if PurePath(file).suffix.lower() not in FORMATS:
        raise UnreadableError(
            "is in no format that newscoder reads. Save it as TXT, DOCX, PDF, RTF, HTML, SRT, VTT or a "
            "table such as CSV or XLSX, under that extension."
        )
    if size > MAX_FILE_BYTES:
        raise UnreadableError(
            f"is larger than the limit of {MAX_FILE_BYTES // 10**6} MB for a file of running text. "
            "Split it, or put its texts in a table."
        )


def read_file(file: str, data: bytes, name: str, options: ReadOptions, ids: Ids) -> list[Document]:
    check_file(file, len(data))
    module = _SIGNATURES.get(data[:5]) or FORMATS[PurePath(file).suffix.lower()]
    documents = import_module(f"{__name__}.{module}").read(data, name, options)
    for document in documents:
        check_length(document)
    if len(documents) == 1 and not documents[0].id:
        documents = [replace(documents[0], id=name)]
    # Ids come first, so that better cleaning never parts a text from the sheets that code it.
    documents = list(map(ids.for_item, documents))
    return (
        without_boilerplate(documents)
        if documents and isinstance(documents[0], ExportedArticle)
        else documents
    )
