"""ReCal's files: numbers alone, without a header or ids. A row is an item, and a column a coder."""

from collections.abc import Sequence

from newscoder.core.codes import as_number
from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions, StudyOptions
from newscoder.core.run import remark

Row = tuple[int, list[str]]

_MISSING = ("", "#", "NA")


def lacks_header(rows: Sequence[Row]) -> bool:
    cells = {cell.strip() for _, row in rows for cell in row}.difference(_MISSING)
    return len(rows) > 2 and len(rows[0][1]) > 1 and all(as_number(cell) is not None for cell in cells)


def with_header(name: str, rows: Sequence[Row], options: ReadOptions) -> list[Row]:
    """Give a header, and a row for each item and coder. For each variable, the coders are side by side."""
    width = max(at + 1 for _, row in rows for at, cell in enumerate(row) if cell.strip())
    firsts = [row[0] for _, row in rows]
    if len(set(firsts)) == len(rows) and all(cell.isdigit() for cell in firsts) and _repeats(rows):
        raise NewscoderError(
            f"{name} has no header. Add a first row that names its columns, starting with id."
        )
    coders = list(options.coders) if isinstance(options, StudyOptions) else []
    if not coders and width > 2 and width % 2 == 0:
        raise NewscoderError(
            f"{name} has no header, so its {width} columns may be {width} coders of one variable, or two "
            f"coders of {width // 2}. Add a first row that names them.",
            f"Or name the coders: --coder A --coder B for two, or {width} names for one variable.",
        )
    coders = coders or [f"coder {number}" for number in range(1, width + 1)]
    if width % len(coders):
        raise NewscoderError(
            f"{name} has no header, and its {width} columns cannot be shared among {len(coders)} coders."
        )
    variables = [f"variable {number}" for number in range(1, width // len(coders) + 1)]
    remark(f"{name} has no header. As in ReCal, a row is an item, and the coders stand side by side.")
    table = [(0, ["id", "coder", *variables])]
    for item, (number, row) in enumerate(rows, 1):
        cells = ["" if cell.strip() == "#" else cell for cell in [*row, *[""] * width][:width]]
        table += [(number, [str(item), coder, *cells[at :: len(coders)]]) for at, coder in enumerate(coders)]
    return table


def _repeats(rows: Sequence[Row]) -> bool:
    """Beside ids, the other columns hold a few codes."""
    return 2 * len({row[-1] for _, row in rows}) <= len(rows)
