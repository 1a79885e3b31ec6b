"""People's settled codes, laid out for the items of an archive."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from newscoder.core.variable import NOT_CODED, Variable

INELIGIBLE = -2
"""Stands for a code where people found that the variable does not apply, or that it cannot be coded."""


@dataclass(frozen=True)
class Answers:
    """Positions of codes for each item of the archive, `NOT_CODED` or `INELIGIBLE`."""

    variable: Variable
    """The codes that it came with, then any that only people gave."""
    known: np.ndarray
    sampled: np.ndarray
    tied: np.ndarray
    """Marks the sampled items that have no code because their coders disagree."""
    in_sheets: bool = True
    has_uncodable: bool = False

    @property
    def codes(self) -> np.ndarray:
        return np.where(self.known != NOT_CODED, self.known, self.sampled)

    def within(self, other: "Answers", positions: Sequence[int], is_implied: bool = False) -> Self:
        """Rule out the items whose code in another variable is not among these.

        With `is_implied`, as under `only_if`, a code is given only where the other's is among them.
        """

        def ruled(codes: np.ndarray, others: np.ndarray) -> np.ndarray:
            is_open = (others == NOT_CODED) & (codes != INELIGIBLE)
            meeting = np.where(np.isin(others, positions), codes, INELIGIBLE)
            return np.where(is_open, codes if is_implied else NOT_CODED, meeting)

        if not self.in_sheets:
            return self
        return replace(self, known=ruled(self.known, other.known), sampled=ruled(self.sampled, other.codes))
