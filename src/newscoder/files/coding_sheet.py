"""The sheets that people fill in. Every one that newscoder writes comes from here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from newscoder.core.document import COMMENT, Document
from newscoder.core.eligibility import condition_of, parent_of
from newscoder.core.sheet import column_key, find_column
from newscoder.core.variable import Variable
from newscoder.files.tables import check_table_path, long_cells, workbook, write_table
from newscoder.files.tables.batch import cell_text
from newscoder.files.tables.stream import extension

_ALWAYS_SHOWN = ("title", "date", "source")
_SEVERAL = 'Give all codes that apply, with ; between them, or "none".'
_BY_KIND = {
    "number": "Type the number, or paste the words that give it.",
    "date": "Type the date as YYYY-MM-DD, or paste the words that name the day.",
    "place": 'Paste the name of the place. Add its region if need be, as in "Salem, Oregon".',
    "passage": "Paste the words from the text.",
    "text": "Write your answer.",
}
_ONE_A_LINE = "Put several on a line each (Alt+Enter)."
_NONE = 'If the text has none, write "none".'
_EVENT = "event"
_OF_EVENTS = (
    "A row is one event. For a further one, add a row with the same id and the next number. If the text has "
    "no event, write 0."
)
_WIDTHS = {"title": 32, "source": 16, "text": 80, "text_before": 36, "text_after": 36, COMMENT: 30}
_GREY = "#6B6B6B"


def coding_sheet(
    documents: Sequence[Document], variables: Sequence[Variable], extra: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """Give a blank sheet. `extra` are last columns, each one value or a value for each document."""
    taken = {column_key(variable.name) for variable in variables}
    of_events = [variable.name for variable in variables if variable.per == "event"]

    def shown(*names: str) -> dict[str, list[str]]:
        cells = {name: [document.meta.get(name, "") for document in documents] for name in names}
        return {
            f"original_{name}" if name in taken else name: column
            for name, column in cells.items()
            if name in _ALWAYS_SHOWN or any(column)
        }

    return pd.DataFrame(
        {
            "id": [document.id for document in documents],
            **shown(*_ALWAYS_SHOWN, "text_before"),
            "text": [document.text for document in documents],
            **shown("text_after"),
            **{variable.name: "" for variable in variables if variable.per == "item"},
            **({_EVENT: "1"} if of_events and _EVENT not in taken else {}),
            **dict.fromkeys(of_events, ""),
            **({} if COMMENT in taken else {COMMENT: ""}),
            **(extra or {}),
        }
    )


def write_coding_sheet(
    path: Path,
    frame: pd.DataFrame,
    variables: Sequence[Variable],
    notes: Mapping[str, str] | None = None,
    row_variables: tuple[str, str] | None = None,
) -> None:
    """Write straight to `path`. Only XLSX can hold drop-downs and the codebook.

    `row_variables` is for a sheet with one variable in each row: the column that names it, and the column
    that takes its code.
    """
    check_table_path(path, len(frame))
    if extension(path) != ".xlsx":
        write_table(path, [frame], variables=[v for v in variables if len(v.codes) > 1])
        return
    frame = long_cells.spread(frame)
    columns = list(frame.columns)
    places = {v.name: columns.index(name) for v in variables if (name := find_column(v.name, columns))}
    coded = [*places.values(), *(n for n, name in enumerate(columns) if name.split(" ")[0] == "coder")]
    coded = [*coded, columns.index(row_variables[1])] if row_variables else list(places.values())
    with workbook.new_workbook(path) as book:
        sheet = book.add_worksheet("data")
        _lay_out(book, sheet, frame, [v.name for v in variables if v.kind != "category"])
        workbook.write_rows(path, sheet, [frame], coded)
        _write_codebook(book, variables, notes or {})
        choices = book.add_worksheet("choices")
        choices.hide()
        if _EVENT in columns and any(variable.per == "event" for variable in variables):
            hint = {"validate": "any", "input_title": _EVENT, "input_message": _OF_EVENTS}
            sheet.data_validation(1, columns.index(_EVENT), max(len(frame), 1), columns.index(_EVENT), hint)
        for number, variable in enumerate(variables):
            rule = _drop_down(choices, number, variable)
            if row_variables:
                named, place = frame[row_variables[0]].tolist(), columns.index(row_variables[1])
                for row in (row for row, name in enumerate(named, 1) if name == variable.name):
                    sheet.data_validation(row, place, row, place, rule)
            elif (place := places.get(variable.name, -1)) >= 0:
                cells = 1, place, max(len(frame), 1), place
                sheet.data_validation(*cells, rule)
                if (parent := parent_of(variable, variables)) and parent.name in places:
                    _grey_out(book, sheet, cells, variable, parent, places[parent.name])


def _lay_out(book: Any, sheet: Any, frame: pd.DataFrame, with_words: Sequence[str]) -> None:
    widths = [
        _WIDTHS.get(name.split(" ")[0], max(28 if name in with_words else 12, len(name) + 2))
        for name in frame.columns
    ]
    header = book.add_format({"bold": True, "bottom": 1, "bg_color": "#F2F2F2"})
    for place, (name, width) in enumerate(zip(frame.columns, widths, strict=True)):
        is_ours = name.startswith("sample_")
        style = {"align": "left", "valign": "top", "text_wrap": not is_ours}
        if name in with_words:
            style["num_format"] = "@"  # else Excel makes a date of "10-12" or "May 4"
        if is_ours or name in ("text_before", "text_after"):
            style["font_color"] = _GREY
        sheet.set_column(place, place, width, book.add_format(style))
        workbook.write_text(sheet, 0, place, name, header)
    prose = [place for place, name in enumerate(frame.columns) if name.split(" ")[0] in _WIDTHS]
    for row, cells in enumerate(frame.iloc[:, prose].to_numpy(), 1):
        sheet.set_row(row, _height(map(cell_text, cells), [widths[place] for place in prose]))
    sheet.freeze_panes(1, 1)


def _height(cells: Iterable[str], widths: Iterable[int]) -> int:
    """LibreOffice does not fit a row to its wrapped text. The unit is points, and Excel allows 409."""
    lines = (
        sum(len(line) // width + 1 for line in cell.split("\n"))
        for cell, width in zip(cells, widths, strict=True)
    )
    return min(15 * max(lines, default=1) + 4, 409)


def _drop_down(choices: Any, row: int, variable: Variable) -> dict[str, Any]:
    """Keep the choices on a hidden worksheet: a list inside the rule takes 255 characters and no comma."""
    from xlsxwriter.utility import xl_range_abs

    codes = [*variable.codes, *variable.uncodable, *(["none"] if variable.multiple else [])]
    for position, code in enumerate(codes):
        workbook.write_cell(choices, row, position, code, is_code=True)
    lines = [
        *_rules(variable),
        variable.definition or variable.label,
        *map(variable.describe, variable.codes),
        *(f"{code} ({label or 'cannot be coded'})" for code, label in variable.uncodable.items()),
    ]
    rule = {
        "validate": "any",
        "input_title": workbook.within(variable.name, 32),
        "input_message": workbook.within("\n".join(filter(None, lines)), 255),
    }
    if len(variable.codes) > 1:
        source = f"=choices!{xl_range_abs(row, 0, row, len(codes) - 1)}"
        # A scale may take values between those seen so far, and `multiple` any set of codes.
        is_closed = not variable.multiple and variable.level != "interval"
        rule |= {"validate": "list", "source": source, "show_error": is_closed}  # type: ignore[dict-item]
    return rule


def _rules(variable: Variable) -> list[str]:
    rules = [f"Only if {variable.only_if}. Else leave it blank."] if variable.only_if else []
    if variable.kind == "category":
        return [*rules, _SEVERAL] if variable.multiple else rules
    rules.append(_BY_KIND[variable.kind])
    if variable.has_several:
        rules.append(_ONE_A_LINE)
    return [*rules, _NONE] if variable.per == "item" else rules


def _grey_out(
    book: Any, sheet: Any, cells: tuple[int, ...], variable: Variable, parent: Variable, place: int
) -> None:
    """Shade a cell once its row's parent has a code under which it is not asked."""
    from xlsxwriter.utility import xl_rowcol_to_cell

    if parent.multiple or not parent.codes:
        return
    condition, cell = condition_of(variable), xl_rowcol_to_cell(1, place, col_abs=True)
    meeting = condition.positions(parent)
    others = [code for position, code in enumerate(parent.codes) if position not in meeting]
    tests = [f'{cell}&""="{code.replace(chr(34), 2 * chr(34))}"' for code in others[:100] if len(code) < 60]
    if tests:
        shade = book.add_format({"bg_color": "#BFBFBF", "font_color": "#9C0006"})
        sheet.conditional_format(
            *cells, {"type": "formula", "criteria": f"=OR({','.join(tests)})", "format": shade}
        )


def _write_codebook(book: Any, variables: Sequence[Variable], notes: Mapping[str, str]) -> None:
    sheet = book.add_worksheet(workbook.CODEBOOK)
    plain = book.add_format({"text_wrap": True, "valign": "top", "align": "left"})
    ruled = book.add_format({"text_wrap": True, "valign": "top", "top": 1})
    strong = book.add_format({"text_wrap": True, "valign": "top", "bold": True, "top": 1})
    for place, (name, width) in enumerate(workbook.CODEBOOK_COLUMNS.items()):
        sheet.set_column(place, place, width, plain)
        workbook.write_text(sheet, 0, place, name, strong)
    rows = (row for variable in variables for row in _codebook_rows(variable, notes))
    for number, cells in enumerate(rows, 1):
        sheet.set_row(number, _height(cells, workbook.CODEBOOK_COLUMNS.values()))
        for place, cell in enumerate(cells):
            style = (strong if place < 3 else ruled) if cells[0] else plain
            workbook.write_text(sheet, number, place, workbook.within(cell, workbook.LONGEST_CELL), style)
    sheet.freeze_panes(1, 0)


def _codebook_rows(variable: Variable, notes: Mapping[str, str]) -> Iterator[tuple[str, ...]]:
    advice = [
        *_rules(variable),
        _OF_EVENTS if variable.per == "event" else "",
        notes.get(variable.name) or notes.get(variable.choice_of, ""),
    ]
    yield variable.name, "", variable.label, variable.definition, "", "\n".join(filter(None, advice))
    for code in variable.codes or variable.examples:
        meaning = variable.code_labels.get(code, ""), variable.code_definitions.get(code, "")
        yield "", code, *meaning, "\n".join(variable.examples.get(code, ())), ""
    for code, label in variable.uncodable.items():
        yield "", code, label or "cannot be coded", "", "", ""
