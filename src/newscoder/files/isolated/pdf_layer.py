"""The text layer of a PDF, line by line, with the place and type of each line."""

import ctypes
import math
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import pypdfium2
from pypdfium2 import raw

from newscoder.files.isolated.errors import DamagedError, ProtectedError

_HYPHENATED = "\ufffe"  # what PDFium puts for a hyphen and the line break after it
_LINE = re.compile(rf"\S[^\r\n{_HYPHENATED}]*{_HYPHENATED}?")
_STAMP = 200
"""Characters: a page number or a scanner's stamp has fewer."""


@dataclass(frozen=True, eq=False)
class Line:
    text: str
    """A word that is divided at its end has a soft hyphen."""
    depth: float
    """Points from the top of the page to the baseline."""
    page_height: float
    size: float
    turns: int
    """Quarter turns from upright."""
    is_bold: bool
    """At its start, middle and end, unlike a line with a search term in it."""

    @property
    def from_edge(self) -> float:
        return min(self.depth, self.page_height - self.depth) / self.page_height


def pages(data: bytes) -> Iterator[tuple[list[Line], bool]]:
    """Give each page's lines, and whether it is a scan."""
    try:
        with closing(pypdfium2.PdfDocument(data)) as pdf:
            for page in pdf:
                with closing(page):
                    lines = list(_lines(page))
                    yield lines, _is_scan(page, sum(len(line.text) for line in lines))
    except pypdfium2.PdfiumError as error:
        is_protected = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise ProtectedError if is_protected else DamagedError from None


def _is_scan(page: pypdfium2.PdfPage, characters: int) -> bool:
    if characters >= _STAMP:
        return False
    areas = [_area(picture) for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    width, height = page.get_size()
    return sum(areas) > 0.3 * width * height if characters else bool(areas)


def _area(picture: pypdfium2.PdfObject | None) -> float:
    """A picture is a unit square that its matrix stretches, and then those of the forms around it."""
    area = 1.0
    while picture is not None:
        matrix = picture.get_matrix()
        area, picture = area * abs(matrix.a * matrix.d - matrix.b * matrix.c), picture.container
    return area


def _lines(page: pypdfium2.PdfPage) -> Iterator[Line]:
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    font = ctypes.create_string_buffer(256)
    left, bottom, right, top = page.get_bbox()
    with closing(page.get_textpage()) as layer:
        text = layer.get_text_range(errors="replace")
        offset = done = 0

        def visit(position: int) -> int:
            """Find a character and set `x` and `y` to its place. PDFium counts in UTF-16."""
            nonlocal offset, done
            offset += len(text[done:position].encode("utf-16-le")) // 2
            done = position
            at: int = raw.FPDFText_GetCharIndexFromTextIndex(layer, offset)
            raw.FPDFText_GetCharOrigin(layer, at, x, y)
            return at

        def in_bold(at: int) -> bool:
            has_font = raw.FPDFText_GetFontInfo(layer, at, font, len(font), None)
            return bool(has_font) and b"bold" in font.value.lower()

        for found in _LINE.finditer(text):
            length = len(found[0].rstrip(f" \t{_HYPHENATED}")) or 1
            is_bold = in_bold(visit(found.start()))
            # A line is measured in its middle, past any raised mark.
            at = visit(found.start() + len(found[0][: len(found[0].rstrip()) // 2].rstrip(" \t")[:-1]))
            raw.FPDFText_GetMatrix(layer, at, matrix)
            size = abs(raw.FPDFText_GetFontSize(layer, at)) * math.hypot(matrix.c, matrix.d)
            turns = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
            depth = (top - y.value, x.value - left, y.value - bottom, right - x.value)[turns]
            height = right - left if turns % 2 else top - bottom
            is_bold = is_bold and in_bold(at) and in_bold(visit(max(found.start() + length - 1, done)))
            yield Line(found[0].replace(_HYPHENATED, "\xad"), depth, height, round(size, 1), turns, is_bold)
