"""The text of a Word document (DOCX)."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree

from newscoder.files.isolated.errors import DamagedError

MAX_XML_BYTES = 100_000_000

_SIGNS = {"p": "\n\n", "br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-"}
_SAID_TWICE = ("{*}Fallback", "{*}moveFrom")
_MARGINS = ("header", "footer", "footnotes", "endnotes")
_WORD = re.compile(r"\{.*/wordprocessingml/.*main\}")
_HEADING_STYLE = re.compile(r"^(?:heading|title|titel|titre|kop|t.?tulo|titolo)|berschrift", re.IGNORECASE)
_QUARTER_PAGE = 595 * 842 / 4
_POINTS = {"pt": 1, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "px": 0.75}
_EMU_PER_POINT = 12_700


class WordText(NamedTuple):
    body: str
    headings: dict[str, float]
    """The paragraphs in a heading's style, which rank 2, and those in bold, which rank 1."""
    margins: list[str]
    """The text of each header and footer, and of the footnotes and endnotes."""
    pictures: int
    large_pictures: int


def text(data: bytes) -> Iterator[WordText]:
    try:
        package = zipfile.ZipFile(io.BytesIO(data))
        main = _related(package, "", "officeDocument")[0]
        margins = [name for kind in _MARGINS for name in _related(package, main, kind)]
        if sum(package.getinfo(name).file_size for name in [main, *margins]) > MAX_XML_BYTES:
            raise MemoryError
        root = _part(package, main)
        if not _WORD.match(root.tag):
            raise DamagedError
        areas = list(_picture_areas(root))
        texts = [_text(_part(package, name)) for name in margins]
        yield WordText(
            _text(root),
            dict(_headings(root)),
            texts,
            len(areas),
            sum(area >= _QUARTER_PAGE for area in areas),
        )
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, RuntimeError, etree.Error):
        raise DamagedError from None


def _part(package: zipfile.ZipFile, name: str) -> etree._Element:
    with package.open(name) as file:
        root = etree.parse(file, etree.XMLParser(resolve_entities=False, huge_tree=True)).getroot()
    etree.strip_elements(root, *_SAID_TWICE)
    return root


def _related(package: zipfile.ZipFile, part: str, kind: str) -> list[str]:
    folder, name = posixpath.split(part)
    if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) not in package.NameToInfo:
        return []
    links = (link for link in _part(package, listing) if link.get("Type", "").endswith(f"/{kind}"))
    names = (posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/") for link in links)
    return [name for name in names if name in package.NameToInfo]


def _text(root: etree._Element) -> str:
    """This walk also meets tables, text boxes and tracked insertions."""
    space = root.tag[: root.tag.index("}") + 1]
    signs = {space + name: sign for name, sign in _SIGNS.items()}
    return "".join(signs.get(node.tag) or node.text or "" for node in root.iter(f"{space}t", *signs))


def _headings(root: etree._Element) -> Iterator[tuple[str, float]]:
    for paragraph in root.iter("{*}p"):
        styles = (value for style in paragraph.iterfind("{*}pPr/{*}pStyle") for value in style.values())
        if any(map(_HEADING_STYLE.search, styles)):
            yield _text(paragraph), 2
        elif runs := [run for run in paragraph.iter("{*}r") if (run.findtext("{*}t") or "").strip()]:
            bold = (run.find("{*}rPr/{*}b") for run in runs)
            if all(mark is not None and not {"0", "false"} & {*mark.values()} for mark in bold):
                yield _text(paragraph), 1


def _picture_areas(root: etree._Element) -> Iterator[float]:
    """In square points."""
    for drawing in root.iter("{*}drawing"):
        if (size := drawing.find(".//{*}extent")) is not None and drawing.find(".//{*}blip") is not None:
            yield float(size.get("cx", 0)) * float(size.get("cy", 0)) / _EMU_PER_POINT**2
    for picture in root.iter("{*}imagedata"):
        style = picture.getparent().get("style", "")
        found = re.findall(r"(?<![-\w])(?:width|height): ?(\d+\.?\d*)(pt|in|cm|mm|px)", style)
        sides = [float(number) * _POINTS[unit] for number, unit in found]
        yield sides[0] * sides[1] if len(sides) == 2 else 0
