"""From rows of codings to one code for each item."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from newscoder.core.coding import FINAL
from newscoder.core.variable import NOT_CODED, code_key
from newscoder.dataset.pool import Pool
from newscoder.study.settling import SharedItems


@dataclass(frozen=True)
class Votes:
    """Who coded what. A ballot is one coder's word on one item, however often they entered it."""

    ids: list[str]
    coders: list[str]
    ballot_of_row: np.ndarray
    item_of_ballot: np.ndarray
    coder_of_ballot: np.ndarray
    is_final: np.ndarray
    is_unsigned: np.ndarray
    """By row: its sheet names no coder for it."""

    @classmethod
    def of(cls, pool: Pool, keys: list[str], ids: list[str]) -> Self:
        names = pool.coders
        key_of = {name: code_key(name) for name in set(names)}
        coder_keys = np.array([key_of[name] for name in names], dtype=object)
        distinct, first, coder = np.unique(coder_keys, return_index=True, return_inverse=True)
        item = pd.Index(keys).get_indexer(pool.keys)
        pairs, ballot = np.unique(item * len(distinct) + coder, return_inverse=True)
        items, coders = np.divmod(pairs, len(distinct))
        unsigned = np.array(names, dtype=object) == pool.rows.index.get_level_values(0)
        return cls(
            ids, [names[row] for row in first], ballot, items, coders, distinct[coders] == FINAL, unsigned
        )

    @property
    def repeats(self) -> tuple[str, ...]:
        repeated = (np.bincount(self.ballot_of_row) > 1) & ~self.is_final
        return tuple(self.ids[item] for item in np.unique(self.item_of_ballot[repeated]))

    def ballots(self, positions: np.ndarray) -> np.ndarray:
        """A later row corrects its coder's earlier one. A blank in it corrects nothing.

        Unsigned rows may be several people's, so there the later one decides only where no code is commonest.
        """
        filled = np.flatnonzero(positions != NOT_CODED)
        last = np.full(len(self.item_of_ballot), -1)
        np.maximum.at(last, self.ballot_of_row[filled], filled)
        unsigned = self.is_unsigned
        commonest = _majority(self.ballot_of_row[unsigned], positions[unsigned], len(last))
        return np.where(commonest == NOT_CODED, np.append(positions, NOT_CODED)[last], commonest)

    def settle(self, positions: np.ndarray) -> tuple[np.ndarray, int]:
        """Give each item's code from the rows' codes, and the number of ties."""
        codes, tied = self.count(self.ballots(positions))
        return codes, int(tied.sum())

    def count(self, ballots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give each item's code, and mark the items whose coders are tied."""
        items, final = self.item_of_ballot, self.is_final
        codes = _majority(items[~final], ballots[~final], len(self.ids))
        rulings = final & (ballots != NOT_CODED)
        codes[items[rulings]] = ballots[rulings]
        answered = np.bincount(items[ballots != NOT_CODED], minlength=len(self.ids)) > 0
        return codes, answered & (codes == NOT_CODED)

    def shared_items(self, ballots: Mapping[str, np.ndarray], comments: Sequence[str]) -> SharedItems | None:
        """Take people's ballots by variable, and the rows' comments. A ballot with no code does not count."""
        counts = ~self.is_final & np.any([own != NOT_CODED for own in ballots.values()], axis=0)
        coders_of_item = np.bincount(self.item_of_ballot[counts], minlength=len(self.ids))
        shared = counts & (coders_of_item[self.item_of_ballot] > 1)
        if not shared.any():
            return None
        items, rows = np.unique(self.item_of_ballot[shared], return_inverse=True)
        coders, columns = np.unique(self.coder_of_ballot[shared], return_inverse=True)
        tables = {name: np.full((len(items), len(coders)), NOT_CODED) for name in ballots}
        for name, table in tables.items():
            table[rows, columns] = ballots[name][shared]
        decisions = {}
        for name, own in ballots.items():
            decisions[name] = np.full(len(self.ids), NOT_CODED)
            decisions[name][self.item_of_ballot[self.is_final]] = own[self.is_final]
        said = {
            (self.ids[self.item_of_ballot[ballot]], self.coders[self.coder_of_ballot[ballot]]): text.strip()
            for ballot, text in zip(self.ballot_of_row.tolist(), comments, strict=False)
            if text.strip() and shared[ballot]
        }
        return SharedItems(
            tuple(self.ids[item] for item in items),
            tuple(self.coders[coder] for coder in coders),
            tables,
            {name: own[items] for name, own in decisions.items()},
            said,
        )


def _majority(owners: np.ndarray, codes: np.ndarray, size: int) -> np.ndarray:
    """Give each owner its commonest code, or `NOT_CODED` where two are level."""
    owners, codes = owners[codes != NOT_CODED], codes[codes != NOT_CODED]
    winners = np.full(size, NOT_CODED)
    winners[owners] = codes
    disputed = np.isin(owners, owners[winners[owners] != codes])
    tallies: dict[int, Counter[int]] = {}
    for owner, code in zip(owners[disputed].tolist(), codes[disputed].tolist(), strict=True):
        tallies.setdefault(owner, Counter())[code] += 1
    for owner, tally in tallies.items():
        (code, most), (_, next_most) = tally.most_common(2)
        winners[owner] = code if most > next_most else NOT_CODED
    return winners
