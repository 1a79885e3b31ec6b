"""Learn from the checked items what people would have coded, given the machine's output and the covariates.

How far the machine is trusted is settled here. Its clues and the covariates each have a ridge penalty, chosen
by leave-one-out error, so a useless machine is ignored. A checked item is predicted without its own code.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import sparse

from newscoder.stats.glm import LINEAR, LOGIT, Family

_IGNORED = 1e7
_MACHINE_PENALTIES = (_IGNORED, 30, 0.1)
_CONTEXT_PENALTIES = (_IGNORED, 100, 3)
"""In items' worth of information. Of equally good ones, the first wins."""


@dataclass(frozen=True)
class CaseFeatures:
    """What is known of some cases. The first block holds the machine's clues."""

    item: np.ndarray
    of_items: Sequence[np.ndarray | sparse.csr_array]
    of_cases: np.ndarray | sparse.csr_array

    def dense(self, cases: np.ndarray | slice = slice(None)) -> np.ndarray:
        blocks = [*(block[self.item[cases]] for block in self.of_items), self.of_cases[cases]]
        arrays = [block.toarray() if sparse.issparse(block) else block for block in blocks]  # type: ignore[union-attr]
        return np.column_stack([*arrays, np.ones(len(arrays[0]))])

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        ends = np.cumsum([block.shape[1] for block in (*self.of_items, self.of_cases)])
        *parts, of_cases, constant = np.split(coefficients, ends)
        by_item = np.sum([block @ part for block, part in zip(self.of_items, parts, strict=True)], axis=0)
        return by_item[self.item] + self.of_cases @ of_cases + constant


@dataclass(frozen=True)
class Calibration:
    family: Family
    items: np.ndarray
    """Those that it was learned from, in rising order."""
    coefficients: np.ndarray
    changes: np.ndarray
    """Items x features: what each of them added to the coefficients."""
    limits: tuple[float, float]
    error: float
    """The mean squared error on an item left out."""

    def predict(self, features: CaseFeatures) -> np.ndarray:
        eta = features.times(self.coefficients)
        seen = np.flatnonzero(np.isin(features.item, self.items))
        for cases in np.array_split(seen, 1 + len(seen) // 20_000):
            changes = self.changes[np.searchsorted(self.items, features.item[cases])]
            eta[cases] -= np.einsum("ij,ij->i", features.dense(cases), changes)
        return np.clip(self.family.mean(eta), *self.limits)


def calibrate(features: CaseFeatures, truth: np.ndarray, weights: np.ndarray, family: Family) -> Calibration:
    """`features` has one case for each checked item, in rising order."""
    weights = weights / weights.mean()
    plain = features.dense()
    centre, scale = plain.mean(axis=0), plain.std(axis=0)
    varies = scale > 1e-9 * np.abs(centre)
    # Coefficients of the standardised features, times this, are those of the plain ones.
    standardise = np.diag(np.divide(1, scale, out=np.zeros_like(scale), where=varies))
    standardise[-1] = -centre @ standardise
    standardise[-1, -1] = 1
    x = plain @ standardise
    target = _platt(truth) if family is LOGIT else truth
    mean = np.average(target, weights=weights)
    unit = max(float(family.slope(np.array(mean))), 1e-6)
    is_clue = np.arange(x.shape[1]) < features.of_items[0].shape[1]
    reach = np.ptp(truth) / 4 if family is LINEAR else 0
    limits = (0, 1) if family is LOGIT else (truth.min() - reach, truth.max() + reach)

    fits, coefficients = [], np.append(np.zeros(x.shape[1] - 1), family.link(mean))
    for machine, context in product(_MACHINE_PENALTIES, _CONTEXT_PENALTIES):
        penalties = unit * np.append(np.where(is_clue, machine, context)[:-1], 1e-6)
        coefficients, changes = _ridge(
            x, target, weights, penalties, family, coefficients * (context < _IGNORED)
        )
        left_out = np.clip(family.mean(np.einsum("ij,ij->i", x, coefficients - changes)), *limits)
        fits.append((np.average((truth - left_out) ** 2, weights=weights), coefficients, changes))
    error, coefficients, changes = min(fits, key=lambda fit: fit[0])
    return Calibration(
        family, features.item, standardise @ coefficients, changes @ standardise.T, limits, error
    )


def _platt(truth: np.ndarray) -> np.ndarray:
    """Allow for one unseen mistake each way, so that no sample makes the machine look certain."""
    ones = truth.sum()
    return np.where(truth == 1, (ones + 1) / (ones + 2), 1 / (len(truth) - ones + 2))


def _ridge(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    penalties: np.ndarray,
    family: Family,
    start: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Give the coefficients, and by one Newton step back, what each row added to them."""
    coefficients = start
    for _ in range(50):
        means = family.mean(x @ coefficients)
        curvature, residuals = weights * family.slope(means), weights * (y - means)
        hessian = x.T @ (curvature[:, None] * x) + np.diag(penalties)
        step = np.linalg.solve(hessian, residuals @ x - penalties * coefficients)
        leap = np.abs(x @ step).max()
        coefficients = coefficients + (step if family is LINEAR or leap < 3 else 3 * step / leap)
        if leap < 1e-3 or family is LINEAR:
            break
    pulls = x @ np.linalg.inv(hessian)
    leverage = np.minimum(curvature * np.einsum("ij,ij->i", x, pulls), 1 - 1e-6)
    residuals = weights * (y - family.mean(x @ coefficients))
    return coefficients, pulls * (residuals / (1 - leverage))[:, None]
