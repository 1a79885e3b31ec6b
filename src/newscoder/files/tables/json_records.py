"""JSON and JSON lines, whatever the extension says."""

import io
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.core.sheet import ColumnNotes, column_key
from newscoder.files.tables import label_studio
from newscoder.files.tables.batch import Batch, cell_text, column_texts, in_chunks
from newscoder.files.tables.delimited import FENCE, open_for_writing
from newscoder.files.tables.stream import MAX_WHOLE_BYTES, encoding_in, extension, read_lines, too_large

Record = Mapping[str, Any]
_LONGEST_LINE = MAX_WHOLE_BYTES // 2
_encode = json.JSONEncoder(ensure_ascii=False).encode


def read(path: Path, options: ReadOptions) -> Iterator[Batch]:
    columns: dict[str, None] = {}
    notes: dict[str, ColumnNotes] = {}

    def rows() -> Iterator[tuple[int, dict[str, str]]]:
        for number, record in _records(path, options):
            if not isinstance(record, dict):
                raise NewscoderError(
                    f'{path}: record {number} must be an object, such as {{"id": "a1", "text": "..."}}.'
                )
            for row in label_studio.rows(record, notes) if label_studio.is_task(record) else [record]:
                yield number, dict(_flattened(row))

    for chunk in in_chunks(rows()):
        numbers, records = zip(*chunk, strict=True)
        columns |= dict.fromkeys(chain.from_iterable(records))
        cells = {column: [record.get(column, "") for record in records] for column in columns}
        yield Batch(pd.DataFrame(cells, index=list(numbers), dtype=object), notes)


def _records(path: Path, options: ReadOptions) -> Iterator[tuple[int, Any]]:
    encoding = encoding_in(path, options.encoding)
    numbered = enumerate(read_lines(path, encoding, _LONGEST_LINE), 1)
    lines = ((number, line) for number, line in numbered if line.strip() and not FENCE.fullmatch(line))
    if not (first := next(lines, None)):
        return
    line, columns = first[1], {"text", column_key(options.text_column or "text")}
    second = next(lines, None)
    every_line = chain(filter(None, [first, second]), lines)
    is_object = line.lstrip().startswith("{") and line.strip() != "{"
    if is_object and (extension(path) != ".json" or (second and line.rstrip().endswith("}"))):
        for number, line in every_line:
            yield from ((number, one) for one in _unwrapped(_parse(path, line.rstrip(), number), columns))
    else:
        pages = _listed(_parse(path, _whole(path, every_line), 1), columns)
        yield from enumerate((one for page in pages for one in _unwrapped(page, columns)), 1)


def _whole(path: Path, lines: Iterable[tuple[int, str]]) -> str:
    """Join the lines, with those that were left out as empty ones, so that a mistake's line is right."""
    text, latest = io.StringIO(), 0
    for number, line in lines:
        text.write("\n" * (number - latest - 1) + line)
        latest = number
        if text.tell() > _LONGEST_LINE:
            raise too_large(path)
    return text.getvalue()


def _parse(path: Path, text: str, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line, cause = first_line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", "too large a value")
        raise NewscoderError(
            f"{path}, line {line}, is cut off or not valid JSON ({cause}). Correct it, or export it again."
        ) from None


def _listed(data: Any, columns: Collection[str]) -> Iterable[Any]:
    """Find the records: a list, a list inside a wrapper, pandas' objects of columns, or a single one."""
    if not isinstance(data, dict):
        return data if isinstance(data, list) else [data]
    if "text" in data and isinstance(data["text"], dict):
        return pd.DataFrame(data, dtype=object).to_dict("records")
    if _has_text(data, columns) or label_studio.is_task(data):
        return [data]
    return max(_lists(data), key=lambda found: (_has_text(found[0], columns), len(found)), default=[data])


def _unwrapped(record: Any, columns: Collection[str]) -> Iterable[Any]:
    """An API's answers are often saved page after page, each with its list of articles."""
    if not isinstance(record, dict) or "text" in record or label_studio.is_task(record):
        return [record]
    is_item = any(key in record for key in ("id", "ID", "_id")) or _has_text(record, columns)
    return [record] if is_item else next((x for x in _lists(record) if _has_text(x[0], columns)), [record])


def _lists(record: Record) -> Iterator[list[Any]]:
    for value in record.values():
        if isinstance(value, dict):
            yield from _lists(value)
        elif value and isinstance(value, list) and isinstance(value[0], dict):
            yield value


def _has_text(record: Record, columns: Collection[str], prefix: str = "") -> bool:
    return any(
        _has_text(value, columns, f"{prefix}{key}.")
        if isinstance(value, dict)
        else column_key(prefix + key) in columns
        for key, value in record.items()
    )


def _flattened(record: Record, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict) and not label_studio.is_choice(value):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", cell_text(value)


def write(path: Path, frames: Iterable[pd.DataFrame]) -> None:
    with open_for_writing(path, "utf-8") as file:
        for frame in frames:
            keys = (_string(name).replace("%", "%%") for name in frame.columns)
            line = "{" + ", ".join(f"{key}: %s" for key in keys) + "}\n"
            file.writelines(
                line % values for values in zip(*(_values(cells) for _, cells in frame.items()), strict=True)
            )


def _values(cells: pd.Series) -> list[str]:
    spell = str.lower if pd.api.types.is_numeric_dtype(cells) else _string  # True becomes true
    return [text or "null" for text in column_texts(cells, lambda text: text and spell(text))]


def _string(text: str) -> str:
    """Some readers end a line at these two characters, though JSON allows them in a text."""
    return _encode(text).replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
