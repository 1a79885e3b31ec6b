"""Word documents (DOCX), with their tables and without their headers and footers."""

from newscoder.core.document import Document
from newscoder.core.errors import count
from newscoder.core.options import ReadOptions
from newscoder.files.documents import layouts
from newscoder.files.documents.base import UnreadableError, cut_off, warn
from newscoder.files.documents.lines import tidy, whole_document
from newscoder.files.documents.margins import with_margins
from newscoder.files.isolated import OverLimitError, parsed, word_text
from newscoder.files.isolated.errors import DamagedError

_OLE = b"\xd0\xcf\x11\xe0"  # both an encrypted DOCX and the old DOC start so


def read(data: bytes, name: str, options: ReadOptions) -> list[Document]:
    if data.startswith(_OLE):
        raise UnreadableError(
            "is protected by a password, or in Word's old DOC format. "
            "Open it in Word, and save it as DOCX without a password."
        )
    try:
        (found,) = parsed(word_text.text, data)
    except DamagedError as error:
        raise cut_off("it does not open as a Word document") from error
    except OverLimitError as error:
        raise UnreadableError(
            f"unpacks to more text than the limit of {word_text.MAX_XML_BYTES // 10**6} MB, or needs too "
            "much memory. Split it."
        ) from error
    if found.pictures and not found.body.strip():
        raise UnreadableError("holds pictures and no text. Run text recognition (OCR) on it first.")
    lines = found.body.split("\n")
    headings = {tidy(text): rank for text, rank in found.headings.items() if text.strip()}
    if articles := layouts.split(lines, options, headings):
        return articles
    if found.large_pictures:
        warn(
            f"has {count(found.large_pictures, 'large picture')}. Text in a picture is not read, so run "
            "text recognition (OCR) on any scan first."
        )
    margins = [paragraph for part in found.margins for paragraph in part.split("\n\n")]
    return [with_margins(whole_document(name, lines), margins)]
