"""An archive: the output of `code`, of `merge` or of another classifier, or texts that nothing has coded."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from newscoder.archive.number_columns import NumberColumns
from newscoder.archive.short_names import full_names
from newscoder.core import run as progress
from newscoder.core.coded import CodedMeta
from newscoder.core.columns import BY, CONFIDENCE, EVIDENCE, FRACTIONS, MODEL, PROBABILITY
from newscoder.core.document import id_key
from newscoder.core.draw import id_hashes
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import ReadOptions
from newscoder.core.run import warn
from newscoder.core.scores import Verdict
from newscoder.core.settings import adapter
from newscoder.core.sheet import column_key, find_column
from newscoder.dataset.conditions import WORDS, word_count
from newscoder.files.coded_meta import read_meta
from newscoder.files.documents.metadata import Metadata
from newscoder.files.sources import Source, Sources, listed, read_documents
from newscoder.files.tables import is_table, read_table
from newscoder.files.tables.columns import without_totals
from newscoder.text.units import TEXT_AFTER, TEXT_BEFORE

_BATCHES_AT_ONCE = 20
"""Converting a column costs much the same for few rows as for many."""
_TEXT = pd.StringDtype("pyarrow")
_UNITS = ("sentence", "paragraph")


@dataclass(frozen=True)
class Archive:
    name: str
    sources: Sequence[Source]
    options: ReadOptions
    frame: pd.DataFrame
    """The id, metadata and codes of each item, as text. Of its `text`, only the first letter is kept.

    A regression's covariates may be numbers.
    """
    chances: pd.DataFrame
    """The columns `VAR_confidence` and `VAR_p_CODE`, as numbers."""
    meta: CodedMeta | None
    units: "Archive | None" = None
    """The sentences or paragraphs from which these items were rolled up."""

    @cached_property
    def _keys(self) -> pd.Index:
        return _id_keys(self.frame["id"])

    @cached_property
    def hashes(self) -> np.ndarray:
        return id_hashes(self._keys.to_numpy())

    @cached_property
    def days(self) -> pd.Series:
        """Each item's ISO date, or ""."""
        if "date" not in self.frame:
            return pd.Series("", self.frame.index, _TEXT)
        dates = self.frame["date"].astype(_TEXT).str[:10]
        return dates.where(dates.str.fullmatch(r"\d{4}(-\d\d){0,2}"), "")

    def find(self, ids: Iterable[str]) -> np.ndarray:
        """Give each id's row, or -1."""
        return self._keys.get_indexer(_id_keys(ids))

    def mask(self, ids: Iterable[str]) -> np.ndarray:
        return self._keys.isin(_id_keys(ids))

    def ids(self, rows: np.ndarray) -> list[str]:
        """Take positions or a mask."""
        return self.frame["id"].iloc[rows].tolist()

    @property
    def trained(self) -> np.ndarray:
        """Mark the items whose text the model was trained on."""
        return self.mask(self.meta.trained_ids if self.meta else ())

    @cached_property
    def empty(self) -> np.ndarray:
        """Mark the items that have neither a text nor a code, and so nothing that people could code."""
        if self.meta and self.meta.empty_ids is not None:
            return self.mask(self.meta.empty_ids)
        scored = set(self.chance_owners.values())
        names = (
            [find_column(v.name, self.frame.columns) for v in self.meta.variables] if self.meta else scored
        )
        columns = [name for name in (*names, "text") if name in self.frame]
        if not (self.meta or "text" in columns) or not columns:
            return np.zeros(len(self.frame), dtype=bool)
        empty = (self.frame[columns] == "").all(axis=1).to_numpy(dtype=bool)
        return empty & (not empty.all())

    @property
    def has_texts(self) -> bool:
        return "text" in self.frame

    @property
    def unit(self) -> str | None:
        """Name the units, if `code` split the documents."""
        return _unit(self.frame.columns, self.meta)

    @cached_property
    def article_ids(self) -> pd.Series | None:
        """Name the article of each item, if the items are parts of articles."""
        if self.unit:
            return self.frame["id"].str.replace(r"#[^#]*$", "", regex=True)
        if "group" in self.frame:
            return self.frame["group"].where(self.frame["group"] != "", self.frame["id"])
        return None

    @cached_property
    def merged(self) -> list[str]:
        """The variables in which people's codes stand among the model's."""
        return [name for name in self.frame if name + BY in self.frame and name + MODEL in self.frame]

    def by_people(self, name: str) -> np.ndarray:
        """Mark the people's codes in a variable of merged data."""
        return (self.frame[name + BY].str.lower() == "human").to_numpy(dtype=bool)

    def column(self, name: str) -> str | None:
        return self._columns.get(column_key(name))

    @cached_property
    def _columns(self) -> dict[str, str]:
        return {column_key(name): name for name in reversed(self.frame.columns.tolist())}

    def machine_cells(self, name: str) -> pd.Series | None:
        if (column := self.column(name)) is None:
            return None
        return self.frame[column + MODEL if column in self.merged else column]

    def has_chances(self, name: str) -> bool:
        """Whether a column is a model's, by its record or by the probabilities beside it."""
        recorded = [variable.name for variable in self.meta.variables] if self.meta else []
        return bool(find_column(name, [*recorded, *self.chance_owners.values()]))

    @cached_property
    def chance_owners(self) -> dict[str, str]:
        """Name the variable of each column of `chances`."""
        columns = list(self.frame.columns)
        return {column: variable_of(column, columns) or "" for column in self.chances}

    def verdict(self, name: str) -> Verdict | None:
        verdicts = self.meta.verdicts if self.meta else {}
        return verdicts.get(find_column(name, verdicts) or name)

    def batches(self) -> Iterator[pd.DataFrame]:
        """Read the rows again, since the texts of a large archive would not fit in memory."""
        return _batches(self.sources, self.options, self.meta)


def read_archive(
    coded: Sources,
    options: ReadOptions,
    columns: Collection[str] | None = None,
    words: bool = False,
    covariates: Collection[str] = (),
) -> Archive:
    """`columns` names the only variables and metadata to keep. `words` counts those of each text.

    Those of the `covariates` that hold numbers are kept as numbers.
    """
    sources = listed(coded)
    name, meta = name_of(sources), meta_of(sources)
    frames, chances = [], []
    recorded = [
        v.name + suffix for suffix in ("", CONFIDENCE, BY, MODEL) for v in (meta.variables if meta else ())
    ]
    numeric_covariates = NumberColumns(covariates)
    tables = [numeric_covariates.set_aside(sources[0], options)] if len(sources) == 1 else sources
    batches = (
        _without_prose(batch, columns, words) for batch in with_ids(name, _batches(tables, options, meta))
    )
    with progress.task("Reading the archive", (meta and meta.rows) or None) as advance:
        while chunk := list(islice(batches, _BATCHES_AT_ONCE)):
            rows = pd.concat(chunk)
            rows = rows.rename(columns=full_names(rows.columns, recorded))
            numbers = [column for column in rows if variable_of(column, rows.columns)]
            frames.append(numeric_covariates.parsed(rows.drop(columns=numbers).astype(_TEXT)))
            chances.append(pd.DataFrame({c: _numbers(rows[c]) for c in numbers}, index=rows.index))
            advance(len(rows))
    frame, numeric = numeric_covariates.joined(frames), pd.concat(chances)
    del frames
    kept = _distinct_items(name, frame)
    return Archive(name, sources, options, frame[kept], numeric[kept], meta)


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


def variable_of(column: str, columns: Collection[str]) -> str | None:
    """Name the variable whose confidence or probability a column holds, if any."""
    if not FRACTIONS.fullmatch(column):
        return None
    key = column.casefold()
    owners = (
        c for c in columns if key == c.casefold() + CONFIDENCE or key.startswith(c.casefold() + PROBABILITY)
    )
    return max(owners, key=len, default=None)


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


def _batches(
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
                if unit := _unit(batch.columns, meta):
                    batch["id"] += "#" + batch[unit]
                yield batch
            if metadata:
                metadata.report()
            return
    start = 1
    for documents in read_documents(sources, options):
        rows = [{"id": document.id, **document.meta, "text": document.text} for document in documents]
        yield pd.DataFrame(rows, range(start, start := start + len(rows)), dtype=object).fillna("")


def _unit(columns: Collection[str], meta: CodedMeta | None) -> str | None:
    units = (u for u in _UNITS if (meta.unit == u if meta else {"id", "start", "end"} <= set(columns)))
    return next((unit for unit in units if unit in columns), None)


def _without_prose(batch: pd.DataFrame, wanted: Collection[str] | None, words: bool) -> pd.DataFrame:
    def is_kept(column: str) -> bool:
        if column.endswith(EVIDENCE) or column in (TEXT_BEFORE, TEXT_AFTER):
            return False
        if wanted is None or column in ("id", "text", "date", "group", "start", "end", *_UNITS):
            return True
        owner = column_key(variable_of(column, batch.columns) or column)
        return any(owner in (key, key + BY, key + MODEL) for key in map(column_key, wanted))

    short = batch[list(filter(is_kept, batch))]
    if "text" not in short:
        return short
    if words and not find_column(WORDS, short.columns):
        short = short.assign(**{WORDS: [str(word_count(text)) for text in short["text"].tolist()]})
    return short.assign(text=[text.lstrip()[:1] for text in short["text"].tolist()])


def _numbers(cells: pd.Series) -> pd.Series:
    with suppress(ValueError):  # three times as fast, where every cell is a number
        return cells.astype(np.float32)
    return pd.to_numeric(cells, errors="coerce").astype(np.float32)


def _id_keys(ids: Iterable[str]) -> pd.Index:
    return pd.Index(list(map(id_key, ids.tolist() if isinstance(ids, pd.Series) else ids)), dtype=object)


def _distinct_items(name: str, frame: pd.DataFrame) -> np.ndarray:
    """Mark the rows to keep. A human code could not be matched to one of two items with the same id."""
    keys = _id_keys(frame["id"])
    if len(blank := frame.index[keys == ""]):
        raise NewscoderError(f"{name} has no id in row {some(blank)}. Give every item an id of its own.")
    repeated = keys.duplicated()
    if not repeated.any():
        return ~repeated
    if len(unlike := frame[repeated & ~frame.assign(id=keys).duplicated().to_numpy()]):
        raise NewscoderError(
            f"{name} gives the same id to different rows: {some(unlike['id'].unique())} "
            f"(first in row {unlike.index[0]}). Give every item an id of its own."
        )
    copies = frame["id"][repeated]
    warn(f"{name} repeats {count(len(copies), 'row')}, which count once: {some(copies.unique())}.")
    return ~repeated
