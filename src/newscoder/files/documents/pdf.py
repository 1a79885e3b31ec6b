"""PDF: the text layer. Scanned pages are named."""

from dataclasses import replace
from functools import partial

from newscoder.core.document import Document
from newscoder.core.errors import count, some
from newscoder.core.options import ReadOptions
from newscoder.files.documents import layouts
from newscoder.files.documents.base import UnreadableError, cut_off, warn
from newscoder.files.documents.lines import tidy, whole_document
from newscoder.files.documents.margins import with_margins
from newscoder.files.documents.pdf_pages import running_text
from newscoder.files.isolated import OverLimitError, parsed, pdf_layer
from newscoder.files.isolated.errors import DamagedError, ProtectedError

_OCR = "Run text recognition (OCR) on it first, as Acrobat or OCRmyPDF do."


def read(data: bytes, name: str, options: ReadOptions) -> list[Document]:
    if b"%%EOF" not in data.rstrip(b"\0")[-4096:]:
        raise cut_off("it lacks the end of a PDF file")
    try:
        found = parsed(pdf_layer.pages, data)
    except ProtectedError as error:
        raise UnreadableError("is protected by a password. Open it, and save a copy without one.") from error
    except DamagedError as error:
        raise cut_off("it does not open as a PDF file") from error
    except OverLimitError as error:
        raise UnreadableError(
            "has a page that is damaged, or too large to read in the memory and time that one file may take. "
            "Open it, and print it to a new PDF."
        ) from error
    if not any(lines and not is_scan for lines, is_scan in found):
        raise UnreadableError(f"has no text, and is probably scanned. {_OCR}")
    if scanned := [number for number, (_, is_scan) in enumerate(found, 1) if is_scan]:
        warn(f"has {count(len(scanned), 'page')} with a picture and no text ({some(scanned)}). {_OCR}")
    pages = [[replace(line, text=text) for line in lines if (text := tidy(line.text))] for lines, _ in found]
    running = running_text(pages, partial(layouts.opens_item, options=options), layouts.gives_length)
    articles = layouts.split(running.lines, options, running.headings)
    return articles or [with_margins(whole_document(name, running.lines), running.margins)]
