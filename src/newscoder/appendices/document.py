"""The appendix as a list of blocks, and as a Word file and a web page."""

import base64
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import docx
from docx.enum.text import WD_COLOR_INDEX
from docx.shared import Cm, Pt, RGBColor

from newscoder.pages.page import render
from newscoder.pages.paper import PaperTable, add_table, printable

TITLE = "Methods appendix"
_WIDTH_CM = 17

Style = Literal["section", "heading", "text", "missing", "verbatim", "item", "reference"]


@dataclass(frozen=True)
class Paragraph:
    style: Style
    text: str


@dataclass(frozen=True)
class Picture:
    caption: str
    file: Path

    @property
    def source(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.file.read_bytes()).decode()


@dataclass
class AppendixContent:
    methods: list[Paragraph] = field(default_factory=list)
    tables: list[PaperTable] = field(default_factory=list)
    figures: list[Picture] = field(default_factory=list)
    closing: list[Paragraph] = field(default_factory=list)
    """The codebook, any prompts, and the references."""

    @property
    def missing(self) -> list[str]:
        return [block.text for block in (*self.methods, *self.closing) if block.style == "missing"]


def web_page(document: AppendixContent) -> str:
    return render("appendices/templates/appendix.html", document=document, heading=TITLE)


def write_word(document: AppendixContent, path: Path) -> None:
    word = docx.Document()
    page = word.sections[0]
    page.page_width, page.page_height, page.left_margin, page.right_margin = Cm(21), Cm(29.7), Cm(2), Cm(2)
    word.core_properties.title, word.core_properties.author, word.core_properties.comments = TITLE, "", ""
    for name in ("Title", "Heading 1", "Heading 2", "Caption"):
        word.styles[name].font.color.rgb = RGBColor(0, 0, 0)

    def add(block: Paragraph) -> None:
        styles = {"section": "Heading 1", "heading": "Heading 2", "item": "List Bullet"}
        paragraph = word.add_paragraph(style=styles.get(block.style))
        lines = map(printable, block.text.splitlines())
        run = paragraph.add_run(("Missing: " if block.style == "missing" else "") + "\n".join(lines))
        if block.style == "missing":
            run.font.highlight_color = WD_COLOR_INDEX.YELLOW
        elif block.style == "verbatim":
            run.font.name, run.font.size = "Courier New", Pt(8)
        elif block.style == "reference":
            paragraph.paragraph_format.left_indent = Cm(1)
            paragraph.paragraph_format.first_line_indent = Cm(-1)

    word.add_heading(TITLE, 0)
    for block in document.methods:
        add(block)
    if document.tables:
        add(Paragraph("section", "Tables"))
    for number, table in enumerate(document.tables, 1):
        add_table(word, table, number, _WIDTH_CM)
    if document.figures:
        add(Paragraph("section", "Figures"))
    for number, figure in enumerate(document.figures, 1):
        picture = word.add_picture(str(figure.file))
        scale = min(Cm(15) / picture.width, Cm(22) / picture.height)
        picture.width, picture.height = round(picture.width * scale), round(picture.height * scale)
        word.paragraphs[-1].paragraph_format.keep_with_next = True
        word.add_paragraph(printable(f"Figure {number}. {figure.caption}"), style="Caption")
    for block in document.closing:
        add(block)
    word.save(str(path))
