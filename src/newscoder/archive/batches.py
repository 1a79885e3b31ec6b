"""An archive's rows and its record, as they come from a table or from files of texts."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import pandas as pd

from newscoder.core import run as progress
from newscoder.core.coded import CodedMeta
from newscoder.core.errors import NewscoderError, some
from newscoder.core.options import ReadOptions
from newscoder.core.settings import adapter
from newscoder.files.coded_meta import read_meta
from newscoder.files.documents.metadata import Metadata
from newscoder.files.sources import Source, Sources, listed, read_documents
from newscoder.files.tables import is_table, read_table
from newscoder.files.tables.columns import without_totals

UNITS = ("sentence", "paragraph")


def with_ids(name: str, batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Refuse an archive without rows or ids."""
    if (first := next(batches, None)) is None:
        raise NewscoderError(f"{name} has no rows.", "Give the file that `newscoder code` wrote.")
    if "id" not in first:
        raise NewscoderError(f'{name} has no column "id".', "Name its ids with --id-column.")
    return _but_for_totals(name, first, batches)


def _but_for_totals(name: str, batch: pd.DataFrame, others: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    for following in others:
        yield batch
        batch = following
    yield without_totals(name, batch)


def name_of(sources: Sequence[Source]) -> str:
    return some("The coded DataFrame" if isinstance(one, pd.DataFrame) else one for one in sources)


def meta_of(coded: Sources) -> CodedMeta | None:
    if not isinstance(table := _table(listed(coded)), pd.DataFrame):
        return read_meta(table) if table else None
    return adapter(CodedMeta).validate_python(record) if (record := table.attrs.get("newscoder")) else None


def is_one_table(coded: Sources) -> bool:
    return _table(listed(coded)) is not None


def _table(sources: Sequence[Source]) -> Path | pd.DataFrame | None:
    if len(sources) != 1:
        return None
    if isinstance(source := sources[0], pd.DataFrame):
        return source
    path = Path(source).expanduser()
    if path.suffix.casefold() == ".txt":  # as Excel saves a table with tabs
        with suppress(NewscoderError), progress.filtering(lambda message: False):
            return path if "id" in next(read_table(path, ReadOptions()), ()) else None
    return path if is_table(path) and (path.exists() or not set("*?[") & set(str(path))) else None


def read_batches(
    sources: Sequence[Source], options: ReadOptions, meta: CodedMeta | None
) -> Iterator[pd.DataFrame]:
    """Units share their document's id, so each gets one of its own: the id, `#` and its number."""
    if (table := _table(sources)) is not None:
        batches = read_table(table, options)
        if (first := next(batches, None)) is None:
            return
        if "id" in first or "text" not in first:
            metadata = Metadata(Path(options.metadata), options) if options.metadata else None
            for batch in chain([first], batches):
                if metadata and "id" in batch:
                    metadata.join_rows(batch)
                if unit := unit_of(batch.columns, meta):
                    batch["id"] += "#" + batch[unit]
                yield batch
            if metadata:
                metadata.report()
            return
    start = 1
    for documents in read_documents(sources, options):
        rows = [{"id": document.id, **document.meta, "text": document.text} for document in documents]
        yield pd.DataFrame(rows, range(start, start := start + len(rows)), dtype=object).fillna("")


def unit_of(columns: Collection[str], meta: CodedMeta | None) -> str | None:
    units = (u for u in UNITS if (meta.unit == u if meta else {"id", "start", "end"} <= set(columns)))
    return next((unit for unit in units if unit in columns), None)
