"""Keep a regression's covariates as numbers: as text, fifty columns of a million items would not fit."""

from collections.abc import Collection, Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_integer_dtype

from newscoder.core.columns import BY, CONFIDENCE, PROBABILITY
from newscoder.core.document import RESERVED_COLUMNS
from newscoder.core.options import ReadOptions
from newscoder.core.sheet import column_key
from newscoder.files.sources import Source

_WITH_A_ROLE = (*RESERVED_COLUMNS, "sentence", "paragraph", "start", "end")


class NumberColumns:
    def __init__(self, names: Collection[str]) -> None:
        self._keys = set(map(column_key, names)).difference(_WITH_A_ROLE)
        self._aside: dict[str, pd.Series] = {}

    def set_aside(self, source: Source, options: ReadOptions) -> Source:
        """Spare a DataFrame's numbers the way through text."""
        if not isinstance(source, pd.DataFrame) or not source.columns.is_unique or options.metadata:
            return source
        self._aside = {
            name: source[name].set_axis(range(1, len(source) + 1))
            for name in self._among(name for name in source if isinstance(name, str))
            if name not in vars(options).values()
            and (is_integer_dtype(source[name]) or is_float_dtype(source[name]))
            and not np.isinf(source[name]).any()
        }
        return source.drop(columns=list(self._aside)) if self._aside else source

    def parsed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Convert the columns in which these rows have nothing but plain numbers. Any other stays text."""
        for name in self._among(rows.columns):
            with suppress(ValueError):
                cells = rows[name].mask(rows[name].isin(["", "NA"]))
                numbers = cells.astype("float64[pyarrow]").astype(float)
                if np.isfinite(numbers).sum() == cells.count():
                    rows[name] = numbers
        return rows

    def joined(self, parts: list[pd.DataFrame]) -> pd.DataFrame:
        """Join the parts, with blanks for the text that some lack, and with the columns set aside."""
        frame = pd.concat(parts)
        frame = frame.fillna({name: "" for name, cells in frame.items() if not is_float_dtype(cells)})
        aside = {name: cells.reindex(frame.index) for name, cells in self._aside.items()}
        return pd.concat([frame, pd.DataFrame(aside, frame.index, copy=False)], axis=1) if aside else frame

    def _among(self, columns: Iterable[str]) -> list[str]:
        """A column with a confidence beside it holds a machine's codes, which stay text."""
        keys = {name: column_key(name) for name in columns}
        return [
            name
            for name, key in keys.items()
            if key in self._keys
            and not any(
                other.startswith((key + CONFIDENCE, key + PROBABILITY, key + BY)) for other in keys.values()
            )
        ]
