"""Tables to paste into a paper."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import docx
from docx.document import Document
from docx.enum.section import WD_ORIENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.shared import Cm, Pt
from docx.table import _Cell

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"−": "$-$", "≥": r"$\geq$", "≤": r"$\leq$"}
)
_BREAKS = re.compile(r"[\x00-\x20\ufffe\uffff]+")
"""Neither format takes control characters in a cell."""
_ROWS_ON_A_PAGE = 35
_LONGEST_CELL = 30
"""A cell with more letters is wrapped."""
_LETTER_CM, _PADDING_CM = 0.022, 0.4
"""The width of a letter for each point of its size, and that of a cell's margins."""


@dataclass(frozen=True)
class PaperTable:
    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    spans: Sequence[tuple[str, int]] = ()
    """Headings above the headers, each with the number of columns that it covers."""
    chosen: int | None = None
    """The row to print in bold."""
    text_columns: int = 1
    """The other columns hold numbers."""

    @property
    def full_headers(self) -> list[str]:
        """Put each span's heading before its headers, for a table with one line of them."""
        above = [text for text, size in self.spans for _ in range(size)] or [""] * len(self.headers)
        return [f"{text} {header}".strip() for text, header in zip(above, self.headers, strict=True)]


def printable(text: str) -> str:
    return _BREAKS.sub(" ", text)


def write_latex(tables: Sequence[PaperTable], path: Path) -> None:
    lines = [
        r"% Needs \usepackage{booktabs,adjustbox,longtable}",
        *(line for table in tables for line in _latex(table)),
    ]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _latex(table: PaperTable) -> Iterator[str]:
    def escaped(text: str) -> str:
        return printable(text).translate(_LATEX)

    def line(cells: Sequence[str], form: str = "%s") -> str:
        return " & ".join(form % escaped(cell) for cell in cells) + r" \\"

    alignment = "l" * table.text_columns + "r" * (len(table.headers) - table.text_columns)
    spans = " & ".join(rf"\multicolumn{{{n}}}{{c}}{{{escaped(text)}}}" for text, n in table.spans)
    caption = rf"\caption{{{escaped(table.caption)}}}"
    head = [r"\toprule", line(table.headers), r"\midrule"]
    if spans:
        head.insert(1, spans + r" \\")
    rows = [line(row, r"\textbf{%s}" if n == table.chosen else "%s") for n, row in enumerate(table.rows)]
    if len(rows) > _ROWS_ON_A_PAGE:
        yield from ("", r"{\scriptsize\setlength{\tabcolsep}{3pt}", rf"\begin{{longtable}}{{{alignment}}}")
        yield from (caption + r" \\", *head, r"\endfirsthead", *head, r"\endhead", *rows)
        yield from (r"\bottomrule", r"\end{longtable}}")
        return
    yield from ("", r"\begin{table}[htbp]", r"\centering", caption)
    yield from (
        r"\begin{adjustbox}{max width=\linewidth}",
        rf"\begin{{tabular}}{{{alignment}}}",
        *head,
        *rows,
    )
    yield from (r"\bottomrule", r"\end{tabular}", r"\end{adjustbox}", r"\end{table}")


def write_word(tables: Sequence[PaperTable], path: Path) -> None:
    document = docx.Document()
    page = document.sections[0]
    page.orientation, page.page_width, page.page_height = WD_ORIENT.LANDSCAPE, Cm(29.7), Cm(21)
    page.left_margin = page.right_margin = Cm(1.5)
    document.styles["Normal"].font.size = Pt(9)
    for number, table in enumerate(tables, 1):
        add_table(document, table, number, width_cm=26.7)
    document.save(str(path))


def add_table(document: Document, table: PaperTable, number: int, width_cm: float) -> None:
    caption = document.add_paragraph(printable(f"Table {number}. {table.caption}"), style="Caption")
    caption.paragraph_format.keep_with_next = True
    grid = document.add_table(rows=0, cols=len(table.headers), style="Table Grid")
    grid.autofit = False
    letters = [_letters(header, cells) for header, *cells in zip(table.headers, *table.rows, strict=True)]
    letter_cm = (width_cm - _PADDING_CM * len(letters)) / sum(letters)
    size = Pt(max(6, min(9, int(letter_cm / _LETTER_CM))))
    for column, length in zip(grid.columns, letters, strict=True):
        column.width = Cm(_PADDING_CM + letter_cm * length)

    def fill(cell: _Cell, text: str, alignment: WD_ALIGN_PARAGRAPH, place: int) -> None:
        run, form = cell.paragraphs[0].add_run(printable(text)), cell.paragraphs[0].paragraph_format
        run.bold, run.font.size, form.alignment = place in (-1, table.chosen), size, alignment
        form.keep_with_next = place < len(table.rows) - 1 < _ROWS_ON_A_PAGE or place < 0

    if table.spans:
        cells, start = grid.add_row().cells, 0
        for text, length in table.spans:
            fill(cells[start].merge(cells[start + length - 1]), text, WD_ALIGN_PARAGRAPH.CENTER, -1)
            start += length
    for place, row in enumerate([table.headers, *table.rows], -1):
        for position, (cell, text) in enumerate(zip(grid.add_row().cells, row, strict=True)):
            is_text = position < table.text_columns
            fill(cell, text, WD_ALIGN_PARAGRAPH.LEFT if is_text else WD_ALIGN_PARAGRAPH.RIGHT, place)
    for heading in grid.rows[: 1 + bool(table.spans)]:  # repeated on each page
        heading._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    document.add_paragraph()


def _letters(header: str, cells: Sequence[str]) -> float:
    """Give a column's width in small letters. Capitals and the bold header are wider."""

    def width(text: str) -> float:
        return len(text) + 0.4 * sum(map(str.isupper, text))

    return min(max([3, *(1.15 * width(word) for word in header.split()), *map(width, cells)]), _LONGEST_CELL)
