"""The sheets in which people coded items of an archive: random samples, and items that are just known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from newscoder.archive.short_names import full_names
from newscoder.core.codebook import Codebook
from newscoder.core.document import RESERVED_COLUMNS, id_key
from newscoder.core.draw import DRAW, PURPOSE, PURPOSES, RANDOM_PURPOSES, DrawnRow
from newscoder.core.errors import NewscoderError
from newscoder.core.options import StudyOptions
from newscoder.core.sheet import Sheet, find_column
from newscoder.core.variable import code_key
from newscoder.dataset.pool import Pool, pool_sheets, with_coders
from newscoder.dataset.sheets import expanded, read_sheets
from newscoder.files import study_folder
from newscoder.files.sources import Source, Sources, listed


@dataclass(frozen=True)
class CodedSheets:
    pool: Pool
    given_as_known: frozenset[str]
    """The names of the sheets that came as `known`."""

    @property
    def sheet_of_row(self) -> pd.Index:
        return self.pool.rows.index.get_level_values(0)

    @cached_property
    def purposes(self) -> np.ndarray:
        """What `sample` drew each row for, or ""."""
        stated = (code_key(cell) for cell in self._cells(PURPOSE))
        pairs = zip(self.drawn, stated, strict=True)
        return np.array(
            [own if own in PURPOSES else row.draw.purpose if row else "" for row, own in pairs], object
        )

    @cached_property
    def drawn(self) -> list[DrawnRow | None]:
        rows: list[DrawnRow | None] = []
        for position, cell in enumerate(self._cells(DRAW)):
            try:
                rows.append(DrawnRow.parse(cell) if code_key(cell) not in ("", "na") else None)
            except ValueError:
                raise NewscoderError(
                    f"{self.pool.place(position)}: the cell in {DRAW} was changed. Restore it from the sheet "
                    "as it was drawn."
                ) from None
        return rows

    @cached_property
    def picked(self) -> np.ndarray:
        """Mark the rows that were drawn because the model doubted them."""
        return np.asarray((self.purposes != "") & ~np.isin(self.purposes, RANDOM_PURPOSES))

    @cached_property
    def known(self) -> np.ndarray:
        """Mark the rows that belong to no random sample.

        A sheet from elsewhere is one too if a sample passed over its items, since nothing then rests on
        how they were chosen.
        """
        known = self.sheet_of_row.isin(self.given_as_known) | self.picked
        named = {id_key(name) for row in self.drawn if row for name in row.draw.known_ids}
        witnesses = self._among(named - self._keys(known)) & (self.purposes == "")
        return np.asarray(
            known | (self.sheet_of_row.isin(self.sheet_of_row[witnesses]) & (self.purposes == ""))
        )

    @cached_property
    def rulings(self) -> np.ndarray:
        """Mark the decisions on items of other sheets. Each counts wherever its item does.

        A sheet that mostly has items of its own is no table of decisions, even if it is called `final`.
        """
        final = self.pool.is_final
        decides = final & self._among(self._keys(~final))
        part = pd.Series(decides[final]).groupby(self.sheet_of_row[final]).mean()
        return np.asarray(decides & self.sheet_of_row.isin(part.index[part > 0.5]))

    @property
    def sampled(self) -> np.ndarray:
        return np.asarray(~self.known & ~self.rulings)

    def rows_of(self, source: np.ndarray) -> np.ndarray:
        """Give the known or the sampled rows with the decisions on their items."""
        source = source & ~self.rulings
        return np.asarray(source | (self.rulings & self._among(self._keys(source))))

    @property
    def skipped(self) -> list[tuple[str, str]]:
        """Pair each sampled item that a pick would have taken with the item that was picked next."""
        pairs = zip(self.drawn, self.pool.rows["id"], strict=True)
        return [(name, host) for row, host in pairs if row for name in row.skipped]

    @property
    def only_sampled_ids(self) -> tuple[str, ...]:
        """Name the items that people coded only because a random sample held them."""
        codes = self.pool.rows.drop(columns=list(RESERVED_COLUMNS), errors="ignore").fillna("")
        coded = self._keys(self.known & (codes != "").any(axis=1).to_numpy())
        known = coded | {id_key(name) for name, host in self.skipped if id_key(host) in coded}
        return tuple(self.pool.rows["id"][self.sampled & ~self._among(known)].unique())

    def keep(self, wanted: Iterable[bool]) -> Self:
        return replace(self, pool=self.pool.keep(wanted))

    def spelled_as(self, names: Iterable[str]) -> Self:
        """Give back their full names to the columns that SPSS or Stata shortened."""
        names, rows = list(names), self.pool.rows.copy()
        for name in names:  # one sheet may have the full name, and another the short one
            others = [column for column in rows if not find_column(column, names)]
            for short in full_names(others, [name]):
                column, cells = self._spelling(name), rows.pop(short)
                rows[column] = rows[column].fillna(cells) if column in rows else cells
        return replace(self, pool=replace(self.pool, rows=rows))

    def with_sheet(self, sheet: Sheet, known: bool) -> Self:
        added = pool_sheets([sheet]).rows
        pool = replace(self.pool, rows=pd.concat([self.pool.rows, added.rename(columns=self._spelling)]))
        return type(self)(pool, self.given_as_known | {sheet.name} if known else self.given_as_known)

    def _spelling(self, column: str) -> str:
        return find_column(column, self.pool.rows.columns) or column

    def _cells(self, column: str) -> list[str]:
        rows = self.pool.rows
        return rows[column].fillna("").tolist() if column in rows else [""] * len(rows)

    def _keys(self, rows: np.ndarray) -> set[str]:
        return {key for key, wanted in zip(self.pool.keys, rows, strict=True) if wanted}

    def _among(self, keys: set[str]) -> np.ndarray:
        return np.array([key in keys for key in self.pool.keys], dtype=bool)


def read_coded_sheets(
    codes: Sources | None, known: Sources | None, options: StudyOptions, codebook: Codebook
) -> CodedSheets:
    """A study's folder among `codes` stands for its random samples, and its other rounds are known."""
    samples, others = _rounds(listed(codes))
    others += [sheet for folder in _studies(listed(known)) for sheet in study_folder.sheets(folder)]
    known_files = list(expanded(_files(listed(known))))
    sample_files = list(
        expanded(_files(listed(codes)), [one for one in known_files if isinstance(one, Path)])
    )
    if _files([*listed(codes), *listed(known)]):
        sheets = read_sheets([*sample_files, *known_files], options)
        samples, others = samples + sheets[: len(sample_files)], others + sheets[len(sample_files) :]
    if not (by_name := {sheet.name: sheet for sheet in (*samples, *others)}):
        return CodedSheets(
            Pool("The sheets", pd.DataFrame({"id": []}, [[], []], dtype=object), {}), frozenset()
        )
    pool = pool_sheets(list(by_name.values()))
    column = options.coder_column
    # The codebook names that of the first sheets, which later ones need not have.
    if column and (column != codebook.settings.get("coder_column") or find_column(column, pool.rows.columns)):
        pool = with_coders(pool, column)
    return CodedSheets(pool, frozenset(sheet.name for sheet in others))


def before_validation(codes: Sources | None, known: Sources | None) -> tuple[list[Source], list[Source]]:
    """Move to `known` the studies that get their first validation round, as their pilots will then be."""
    samples: list[Source] = []
    others = [*listed(known)]
    for source in listed(codes):
        is_first = study_folder.is_study(source) and not study_folder.sheets(
            Path(str(source)), ["validation"]
        )
        (others if is_first else samples).append(source)
    return samples, others


def _rounds(sources: Sequence[Source]) -> tuple[list[Sheet], list[Sheet]]:
    """A pilot is the sample until there is one for validation. By then a model has learned from it."""
    samples, others = [], []
    for folder in _studies(sources):
        own = study_folder.sheets(folder, ["validation"]) or study_folder.sheets(folder, ["pilot"])
        samples += own
        others += [sheet for sheet in study_folder.sheets(folder) if all(sheet.name != s.name for s in own)]
    return samples, others


def _studies(sources: Sequence[Source]) -> list[Path]:
    return [Path(str(source)) for source in sources if study_folder.is_study(source)]


def _files(sources: Sequence[Source]) -> list[Source]:
    return [source for source in sources if not study_folder.is_study(source)]
