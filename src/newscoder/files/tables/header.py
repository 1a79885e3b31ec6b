"""Find the header of a grid of cells, below whatever title and notes stand above it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from statistics import median_low

import pandas as pd

from newscoder.core.codes import as_number
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import ReadOptions
from newscoder.core.run import remark, warn
from newscoder.core.sheet import column_key
from newscoder.files.tables import recal
from newscoder.files.tables.batch import Batch, in_chunks

Row = tuple[int, list[str]]
"""A row's number and its cells."""

SEARCHED_ROWS = 50


def names_a_column(cells: Sequence[str], options: ReadOptions) -> bool:
    wanted = {"id", "text", *(column_key(name) for name in (options.id_column, options.text_column) if name)}
    return any(len(cell) < 200 and column_key(cell) in wanted for cell in cells)


def is_filled(cells: Iterable[str]) -> bool:
    return any(map(str.strip, cells))


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> int:
    """Take the row that names the ids or texts, or else the first that spans the table. No row is empty."""
    filled = [[place for place, cell in enumerate(row) if cell.strip()] for row in rows[:SEARCHED_ROWS]]
    named = [
        position
        for position, places in enumerate(filled)
        if names_a_column(rows[position], options)
        and (all(len(above) < len(places) for above in filled[:position]) or not _is_data(rows, position))
    ]
    if named:
        return next((position for position in named if len(filled[position]) > 1), named[0])
    usual_end, usual_count = median_low(places[-1] for places in filled), median_low(map(len, filled))
    return next(
        position
        for position, places in enumerate(filled)
        if places[-1] >= usual_end and 2 * len(places) > usual_count
    )


def _is_data(rows: Sequence[Sequence[str]], position: int) -> bool:
    """A cell that reads "text" or "ID" can also be a code. Its row then has numbers, or cells that recur."""
    row = rows[position]
    others = [other for other in rows[:SEARCHED_ROWS] if other != row]
    recurs = any(cell and cell == twin for other in others for cell, twin in zip(other, row, strict=False))
    return recurs or any(as_number(cell) is not None for cell in row)


def grid_batches(name: str, rows: Iterable[Row], options: ReadOptions) -> Iterator[Batch]:
    chunks = in_chunks(row for row in rows if is_filled(row[1]))
    if not (first := next(chunks, None)):
        return
    position = find_header([cells for _, cells in first], options)
    if recal.lacks_header(first[position:]):
        first, position = (
            recal.with_header(name, [*first[position:], *chain.from_iterable(chunks)], options),
            0,
        )
    number, header = first[position]
    if position and (grouped := _with_groups(first[position - 1][1], header)):
        header = grouped
    elif position:
        remark(f"{name}: the header is row {number}. What stands above it is taken for a title.")
    body = chain(first[position + 1 :], chain.from_iterable(chunks))
    for chunk in in_chunks(_fitted(name, body, header)):
        numbers, cells = zip(*chunk, strict=True)
        yield Batch(pd.DataFrame(list(cells), index=list(numbers), columns=header, dtype=object))


def _with_groups(above: Sequence[str], header: Sequence[str]) -> list[str] | None:
    """Where the header repeats itself, names such as the coders' can stand above its blocks of columns."""
    keys, groups = list(map(column_key, header)), list[str]()
    for at in range(len(header)):
        cell = "".join(above[at : at + 1]).strip()
        groups.append(cell or (groups[-1] if groups else ""))  # a merged cell is filled at its left end
    uses = Counter(keys)
    repeated = [at for at, key in enumerate(keys) if key and uses[key] > 1]
    pairs = {(keys[at], column_key(groups[at])) for at in repeated if groups[at]}
    if not repeated or len(pairs) < len(repeated):
        return None
    return [f"{cell.strip()}_{groups[at]}" if at in repeated else cell for at, cell in enumerate(header)]


def _fitted(name: str, rows: Iterable[Row], header: list[str]) -> Iterator[Row]:
    width, short = len(header), []
    for number, cells in rows:
        if len(cells) < width:
            if is_filled(header[len(cells) :]):
                short.append(number)
            cells = cells + [""] * (width - len(cells))
        elif len(cells) > width:
            if is_filled(cells[width:]):
                raise NewscoderError(
                    f"{name}, row {number}, has {len(cells)} cells, and the header has {width}. "
                    "Put quotation marks around a text that holds the separator."
                )
            cells = cells[:width]
        if cells != header:  # tables that were pasted together repeat it
            yield number, cells
    if short:
        warn(
            f"{name} has {count(len(short), 'row')} with fewer cells than the header (row {some(short)}). "
            "The missing cells are read as blanks. Check that the file is whole."
        )
