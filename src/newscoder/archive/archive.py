"""An archive: the output of `code`, of `merge` or of another classifier, or texts that nothing has coded."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from newscoder.archive.batches import UNITS, meta_of, name_of, read_batches, unit_of, with_ids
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
from newscoder.core.sheet import column_key, find_column
from newscoder.dataset.conditions import WORDS, word_count
from newscoder.files.sources import Source, Sources, listed
from newscoder.text.units import TEXT_AFTER, TEXT_BEFORE

_BATCHES_AT_ONCE = 20
"""Converting a column costs much the same for few rows as for many."""
_TEXT = pd.StringDtype("pyarrow")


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
        return unit_of(self.frame.columns, self.meta)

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
        return read_batches(self.sources, self.options, self.meta)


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
        _without_prose(batch, columns, words) for batch in with_ids(name, read_batches(tables, options, meta))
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


def variable_of(column: str, columns: Collection[str]) -> str | None:
    """Name the variable whose confidence or probability a column holds, if any."""
    if not FRACTIONS.fullmatch(column):
        return None
    key = column.casefold()
    owners = (
        c for c in columns if key == c.casefold() + CONFIDENCE or key.startswith(c.casefold() + PROBABILITY)
    )
    return max(owners, key=len, default=None)


def _without_prose(batch: pd.DataFrame, wanted: Collection[str] | None, words: bool) -> pd.DataFrame:
    def is_kept(column: str) -> bool:
        if column.endswith(EVIDENCE) or column in (TEXT_BEFORE, TEXT_AFTER):
            return False
        if wanted is None or column in ("id", "text", "date", "group", "start", "end", *UNITS):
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
