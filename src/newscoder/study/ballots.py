"""Whose answers count: each coder's last, on an item that they did not skip."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from newscoder.core.coding import FINAL
from newscoder.core.document import id_key
from newscoder.core.variable import code_key
from newscoder.study.records import READ, Records


@dataclass(frozen=True)
class Ballots:
    """A ballot is one coder's word on one item, however often they entered it."""

    records: Records
    ids: list[str]
    coders: list[str]
    of_reading: np.ndarray
    """Each reading's ballot, or -1 where it does not count."""
    item: np.ndarray
    """By ballot, as are `coder` and `is_final`."""
    coder: np.ndarray
    is_final: np.ndarray

    @classmethod
    def of(cls, records: Records, among: np.ndarray | None = None, ids: Sequence[str] | None = None) -> Self:
        """Take the items of the readings `among`, or those of `ids` in that order.

        A correction or a decision counts wherever its item does, whichever round it stands in.
        """
        readings = records.readings
        among = np.ones(len(readings), dtype=bool) if among is None else among
        if ids is None:
            first = ~pd.Index(records.keys[among], dtype=object).duplicated()
            ids = [name.strip() for name in readings["id"].to_numpy()[among][first]]
        item = pd.Index([id_key(name) for name in ids], dtype=object).get_indexer(records.keys)

        spelled, names = pd.factorize(readings["coder"].to_numpy())
        keys = np.array([code_key(name) for name in names], dtype=object)
        distinct, first, coder_of_name = np.unique(keys, return_index=True, return_inverse=True)
        size = max(len(distinct), 1)
        pairs = item * size + coder_of_name[spelled]
        counts = np.isin(pairs, pairs[among]) | (records.is_final & np.isin(item, item[among]))
        counts &= (item >= 0) & (readings["state"] == READ).to_numpy()

        of_reading = np.full(len(readings), -1)
        ballots, of_reading[counts] = np.unique(pairs[counts], return_inverse=True)
        items, coders = np.divmod(ballots, size)
        return cls(
            records, list(ids), names[first].tolist(), of_reading, items, coders, distinct[coders] == FINAL
        )

    def answers(self, *names: str, by_machine: bool = False) -> pd.DataFrame:
        """Give the annotations of each ballot's last answer to a question, with the column `ballot`.

        A later reading that leaves the question open corrects nothing.
        """
        rows = self.records.annotations.iloc[np.concatenate(list(map(self.records.rows_of, names)))]
        readings = rows["reading"].to_numpy()
        ballots = self.of_reading[readings]
        counts = (ballots >= 0) & (rows["by_machine"].to_numpy() == by_machine)
        last = np.full(len(self.item) + 1, -1)
        np.maximum.at(last, ballots[counts], readings[counts])
        counts &= (readings == last[ballots]) & ~rows["outdated"].to_numpy()
        return rows.assign(ballot=ballots)[counts]

    @property
    def repeats(self) -> tuple[str, ...]:
        """Name the items that a coder entered more than once."""
        entered = np.bincount(self.of_reading[self.of_reading >= 0], minlength=len(self.item))
        return tuple(self.ids[item] for item in np.unique(self.item[(entered > 1) & ~self.is_final]))

    @property
    def outdated(self) -> dict[str, int]:
        """Count by variable the answers that were given under an earlier meaning."""
        rows = self.records.annotations
        rows = rows[rows["outdated"].to_numpy() & (self.of_reading[rows["reading"]] >= 0)]
        counts = rows.groupby("variable", observed=True)["reading"].nunique()
        return {str(name): int(number) for name, number in counts.items()}

    def comments(self) -> dict[int, str]:
        """Give each ballot's last comment."""
        comments = self.records.readings["comment"]
        said = (comments != "").to_numpy() & (self.of_reading >= 0)
        return dict(zip(self.of_reading[said].tolist(), comments[said], strict=True))
