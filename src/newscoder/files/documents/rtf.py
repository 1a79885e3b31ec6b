"""Rich Text Format."""

import re

from striprtf.striprtf import rtf_to_text

from newscoder.core.document import Document
from newscoder.core.options import ReadOptions
from newscoder.files.documents import layouts
from newscoder.files.documents.base import cut_off, decoded
from newscoder.files.documents.lines import whole_document

_ESCAPED = re.compile(r"\\[\\{}]")
# striprtf ends a cell with "|" and a paragraph like a line. Both must leave an empty line.
_PARAGRAPH_END = re.compile(r"(\\\\)|\\(?:(?:par|cell|nestcell|page)(?![a-z]) ?|\r?\n|\r)")


def read(data: bytes, name: str, options: ReadOptions) -> list[Document]:
    # RTF should escape every letter beyond ASCII, but converters and editors write them as they are.
    source = (
        data.decode("cp1252", errors="replace")
        if data.isascii() or b"\\bin" in data
        else decoded(data, options)
    )
    bare = _ESCAPED.sub("", source)
    if "{\\rtf" not in source[:20] or (bare.count("{") > bare.count("}") and "\\bin" not in bare):
        raise cut_off("it is no whole RTF document")
    # striprtf adds a link's hidden address to the text, unless a space ends this control word.
    source = source.replace("\\fldinst{", "\\fldinst {")
    try:
        text = rtf_to_text(
            _PARAGRAPH_END.sub(lambda found: found[1] or r"\par\par ", source), errors="replace"
        )
    except (IndexError, LookupError, ValueError) as error:
        raise cut_off("it does not open as an RTF document") from error
    # An emoji is written as two halves.
    lines = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").split("\n")
    return layouts.split(lines, options) or [whole_document(name, lines)]
