"""Add up coded items in cells, with what a checked sample says of the machine's mistakes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse, special

from newscoder.stats.calibration import CaseFeatures, calibrate
from newscoder.stats.glm import LINEAR, LOGIT
from newscoder.stats.imputation import CodedVariable

NO_CELL = -1
_PRIOR_ITEMS = 2
"""A cell's mean score is drawn toward the archive's, as if by this many more items."""


@dataclass(frozen=True)
class Count:
    """A count, share or sum of coded items. Arrays have an entry for each cell, and NaN for a gap."""

    expected: np.ndarray
    """From the people's codes where they are known, and else from the machine's calibrated chances."""
    raw: np.ndarray
    """From the machine's codes."""
    errors: sparse.csr_array
    """Cells x items: each sampled item's true value less its expected one, times its weight."""
    unchecked: np.ndarray
    """By item, the part of those that it stands for which nobody checked."""
    doubt: np.ndarray
    """The variance of `error` that the calibration expects."""
    slack: np.ndarray
    """2 x cells: how far down and up `error` could move, were the sample's gaps filled."""

    @cached_property
    def error(self) -> np.ndarray:
        """An unbiased estimate of the true count less the expected one."""
        return np.asarray(self.errors.sum(axis=1))

    @property
    def is_exact(self) -> bool:
        return not self.errors.nnz and not self.doubt.any()


@dataclass(frozen=True)
class Placement:
    """Where the archive's items lie."""

    cells: np.ndarray
    """Each item's cell, or `NO_CELL`."""
    covered: np.ndarray
    """Marks the cells whose items were downloaded."""
    sizes: np.ndarray
    """How much each item counts, as by its outlet's circulation."""

    def total(self, values: np.ndarray | float) -> np.ndarray:
        """Add up a value of each item. A cell that is not covered gets NaN."""
        sums = np.bincount(self.cells + 1, values * self.sizes, len(self.covered) + 1)[1:]
        return np.where(self.covered, sums, np.nan)


def count_in_cells(
    coded: CodedVariable,
    weights: np.ndarray,
    known: np.ndarray,
    placement: Placement,
    as_share: bool = False,
    trusts_machine: bool = True,
    gaps: np.ndarray | float = 0,
) -> Count:
    """`weights` are those of the randomly checked items, and `known` marks others that people coded.

    `gaps` are the weights of the drawn items that got no code.
    """
    items = placement.total(1)
    scale = 1 / np.where(items > 0, items, np.nan) if as_share else np.ones(len(items))
    is_exact = known | (weights == 1)
    expected, variance = np.where(is_exact, coded.human, 0), np.zeros(len(weights))
    if not is_exact.all():
        chances, variance = _calibrated(coded, weights, placement.cells + 1, trusts_machine)
        expected, variance = np.where(is_exact, expected, chances), np.where(is_exact, 0, variance)

    sampled = np.flatnonzero((weights > 0) & ~is_exact & (placement.cells != NO_CELL))
    cells, excess = placement.cells[sampled], np.maximum(weights - 1, 0)
    errors = (weights * (coded.human - expected) * placement.sizes)[sampled] * np.nan_to_num(scale)[cells]
    inflation = np.average(excess, weights=weights * variance + 1e-12)
    extremes = (coded.human.min(), coded.human.max())
    return Count(
        expected=placement.total(expected) * scale,
        raw=placement.total(np.nan_to_num(coded.machine)) * scale,
        errors=sparse.csr_array((errors, (cells, sampled)), (len(items), len(weights))),
        unchecked=excess / (excess + 1),
        doubt=np.nan_to_num(inflation * placement.total(variance * placement.sizes) * scale**2),
        slack=np.nan_to_num([placement.total(gaps * (each - expected)) * scale for each in extremes]),
    )


def _calibrated(
    coded: CodedVariable, weights: np.ndarray, cells: np.ndarray, trusts_machine: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Give each item's expected value and its variance.

    In a burst of coverage, a doubtful item is more often a true case. So its cell's mean score is a clue too.
    """
    family, scores, items = LOGIT if coded.codes else LINEAR, coded.scores[:, 0], np.bincount(cells)
    around = (np.bincount(cells, scores) + _PRIOR_ITEMS * scores.mean()) / (items + _PRIOR_ITEMS)
    if coded.codes and around.min() >= 0 and around.max() <= 1:
        around = special.logit(np.clip(around, 1e-3, 1 - 1e-3))
    clues = np.column_stack([coded.clues(1, family), around[cells]])
    blocks = [clues if trusts_machine else np.zeros_like(clues), np.log(items[cells])[:, None]]
    checked, everything = np.flatnonzero(weights > 0), np.arange(len(weights))
    features = CaseFeatures(checked, blocks, np.empty((len(checked), 0)))
    model = calibrate(features, coded.human[checked], weights[checked], family)
    expected = model.predict(CaseFeatures(everything, blocks, np.empty((len(weights), 0))))
    return expected, expected * (1 - expected) if coded.codes else np.full(len(weights), model.error)
