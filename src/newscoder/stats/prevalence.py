"""The share of each code in an archive, from a model's predictions and a sample checked by people.

The estimate is prediction-powered inference with a tuned weight (PPI++). Its usual interval is
replaced by a score interval, which keeps its coverage in small samples.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import stdtrit

Z = 1.959964
MIN_CHECKED = 5
"""A group with fewer checked items gets no estimate, unless they are all its items."""


@dataclass(frozen=True)
class Sample:
    """The items that people coded in a random sample, for one variable."""

    outcomes: np.ndarray
    """Items x codes: 1 for the code that people gave. Fractions will do, if each row adds up to 1."""
    predicted: np.ndarray
    """Items x codes: the model's probabilities, or its codes as 0 and 1."""
    weights: np.ndarray
    """In proportion to the part of the archive that each stands for."""
    clusters: np.ndarray | None = None
    """Items with the same number were drawn together."""
    masses: np.ndarray | None = None
    """What each counts for by itself, if not 1."""

    @property
    def parts(self) -> np.ndarray:
        """The weights, scaled to a sum of 1."""
        return self.weights / self.weights.sum()

    def by_cluster(self, errors: np.ndarray) -> np.ndarray:
        """Add up the rows of items that were drawn together."""
        if self.clusters is None:
            return errors
        distinct, cluster = np.unique(self.clusters, return_inverse=True)
        sums = np.zeros((len(distinct), *errors.shape[1:]))
        np.add.at(sums, cluster, errors)
        return sums

    @property
    def size(self) -> int:
        """The number of independent draws."""
        return len(self.weights if self.clusters is None else np.unique(self.clusters))

    @property
    def quantile(self) -> float:
        """How many standard errors a 95% interval spans on each side.

        The variance of a yes or no follows from its share. That of clusters or of a scale is estimated,
        which calls for Student's t, and for undoing the factor by which a score interval is narrower.
        """
        if self.size < 3 or (self.clusters is None and (self.outcomes % 1 == 0).all()):
            return Z
        return float(stdtrit(self.size - 2, 0.975) * np.sqrt((self.size + Z**2) / (self.size - 2)))


@dataclass(frozen=True)
class Moments:
    """What the estimate needs of the predictions for the items that a sample stands for, itself included."""

    size: int
    mean: np.ndarray
    variance: np.ndarray
    mass: float | None = None
    """What the items count for together, if not their number."""
    unevenness: float = 1
    """The mean square of what they count for, over the square of its mean."""

    @classmethod
    def of(cls, predicted: np.ndarray, masses: np.ndarray | None = None) -> Self:
        if masses is None:
            by_code = np.ascontiguousarray(predicted.T, dtype=float)  # sums along rows are much faster
            return cls(len(predicted), by_code.mean(axis=1), by_code.var(axis=1))
        mean = masses @ predicted / masses.sum()
        variance = masses @ (predicted - mean) ** 2 / masses.sum()
        return cls(len(predicted), mean, variance, masses.sum(), len(masses) / effective_size(masses))


@dataclass(frozen=True)
class Shares:
    """By code: the estimate and the limits of its 95% interval."""

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class Items:
    """An archive or a group of it: known items count as they are, and a sample stands for the rest."""

    predicted: np.ndarray
    outcomes: np.ndarray
    """As in `Sample`, for the items that are known or sampled."""
    known: np.ndarray
    weights: np.ndarray
    """Above 0 for the sampled items, none of which is known."""
    clusters: np.ndarray | None = None
    masses: np.ndarray | None = None

    def take(self, rows: np.ndarray | slice) -> Self:
        columns = (getattr(self, field.name) for field in fields(self))
        return type(self)(*(None if column is None else column[rows] for column in columns))  # type: ignore[arg-type]

    @property
    def mass(self) -> np.ndarray:
        return np.ones(len(self.known)) if self.masses is None else self.masses

    @cached_property
    def sample(self) -> Sample:
        part = self.take(np.flatnonzero(self.weights * self.mass > 0))
        outcomes, predicted = part.outcomes.astype(float), part.predicted.astype(float)
        return Sample(outcomes, predicted, part.weights * part.mass, part.clusters, part.masses)

    @cached_property
    def rest(self) -> Moments:
        return Moments.of(
            self.predicted[~self.known], None if self.masses is None else self.masses[~self.known]
        )

    def fitted(self, strata: np.ndarray) -> tuple[Self, np.ndarray]:
        """Give the items with predictions that can be relied on fully, and the weight that went into them.

        Each stratum's weight is tuned on it and those with lower numbers, and its mean error is its own.
        """
        predicted, reliance = np.empty(self.predicted.shape), np.zeros(self.predicted.shape[1])
        if not strata.any():
            reliance = self.reliance()
            return replace(self, predicted=reliance * self.predicted), reliance
        for stratum in np.unique(strata):
            reliance, part = self.take(strata <= stratum).reliance(), self.take(strata == stratum)
            error = rectifier(part.sample, reliance) if part.sample.size else 0
            predicted[strata == stratum] = reliance * part.predicted + error
        return replace(self, predicted=predicted), reliance

    def reliance(self) -> np.ndarray:
        if not self.sample.size:
            return np.zeros(self.predicted.shape[1])
        return tuned_reliance(self.sample, self.rest)

    def shares(self, reliance: np.ndarray) -> Shares | None:
        """Estimate the shares, or None from too few checked items."""
        if not len(self.known):
            return None
        parts = self.mass / self.mass.sum()
        known, rest = parts[self.known] @ self.outcomes[self.known], parts[~self.known].sum()
        if self.known.all():
            return Shares(known, known, known)
        if not (found := shares(self.sample, self.rest, reliance)):
            return None
        return Shares(*(known + rest * figures for figures in (found.estimate, found.low, found.high)))

    def corrected_outcomes(self, reliance: np.ndarray) -> np.ndarray:
        """Give items x codes whose mean, in any part of the archive, estimates the share there.

        Each sampled item carries its error for all the items that it stands for, so a single outcome can
        lie far outside 0 to 1.
        """
        outcomes = reliance * self.predicted
        if (sampled := self.weights * self.mass > 0).any():
            sample = replace(self.sample, weights=self.weights[sampled])
            outcomes += rectifier(sample, reliance)
            outcomes[sampled] += (
                self.rest.size * sample.parts[:, None] * (sample.outcomes - outcomes[sampled])
            )
        outcomes[self.known] = self.outcomes[self.known]
        return outcomes


def tuned_reliance(sample: Sample, population: Moments) -> np.ndarray:
    """Give PPI++'s weight for each code: 1 relies on the model fully, and 0 on the people alone.

    It is the slope of the human code on the prediction, which makes the variance smallest.
    """
    covariance = sample.parts @ (_centred(sample.outcomes, sample.parts) * sample.predicted)
    return np.clip(covariance / np.maximum(population.variance, 1e-12), 0, 1) * (population.variance > 1e-12)


def rectifier(sample: Sample, reliance: np.ndarray) -> np.ndarray:
    """Give the mean amount by which the human codes exceed the weighted predictions."""
    return sample.parts @ (sample.outcomes - reliance * sample.predicted)


def item_errors(sample: Sample, reliance: np.ndarray) -> np.ndarray:
    """Give items x codes: how far each item moves the estimate."""
    return sample.parts[:, None] * _centred(sample.outcomes - reliance * sample.predicted, sample.parts)


def shares(sample: Sample, population: Moments, reliance: np.ndarray) -> Shares | None:
    """Estimate the shares among the items that a sample stands for, or None if it is too small."""
    if not population.size or (sample.size < MIN_CHECKED and len(sample.weights) < population.size):
        return None
    errors = item_errors(sample, reliance)
    # Whatever the model says, the checked items have the codes that people gave them.
    masses = np.ones(len(errors)) if sample.masses is None else sample.masses
    certain = masses @ sample.outcomes / (population.mass or population.size)
    unchecked = max(1 - masses.sum() / (population.mass or population.size), 0)
    estimate = reliance * population.mean + rectifier(sample, reliance)
    estimate = _summing_to_one(estimate, (errors**2).sum(axis=0), certain, unchecked)

    # The mean fitted probability of a code among the items that lack it, and among those that have it.
    explained = reliance**2 * population.variance
    without = np.maximum(estimate - explained / np.maximum(1 - estimate, 1e-12), 0)
    within = np.minimum(estimate + explained / np.maximum(estimate, 1e-12), 1)
    fitted = np.clip(estimate + reliance * (sample.predicted - population.mean), 1e-9, 1 - 1e-9)
    above = _reach(errors, sample, 1 - fitted, 1 - 2 * without, population.size)
    below = _reach(-errors, sample, fitted, 2 * within - 1, population.size)
    if sample.masses is not None:
        # A sample can lack the few items that count for most, and then seems more precise than it is.
        seen = (sample.parts @ masses) * (sample.parts @ (1 / masses))
        above, below = (side * np.sqrt(max(population.unevenness / seen, 1)) for side in (above, below))
    # A code that nobody saw may be absent, and one that all items had may be the only one.
    below, above = np.where(certain == 0, 1, below), np.where(sample.outcomes.min(axis=0) == 1, 1, above)
    highest = np.clip(certain + unchecked, estimate, 1)
    return Shares(
        estimate, np.clip(estimate - below, certain, estimate), np.minimum(estimate + above, highest)
    )


def difference(first: Shares, second: Shares) -> Shares:
    """Give `second - first` for two separate groups, with Newcombe's interval from theirs."""
    change = second.estimate - first.estimate
    below = np.hypot(second.estimate - second.low, first.high - first.estimate)
    above = np.hypot(second.high - second.estimate, first.estimate - first.low)
    return Shares(change, change - below, change + above)


def more_to_halve(checked: int, size: int) -> int:
    """Count the further items, drawn alike, that would cut the variance to a quarter."""
    return int(np.ceil(4 * checked / (1 + 3 * checked / size))) - checked


def effective_size(weights: np.ndarray) -> float:
    """Give the size of a simple random sample that is as precise as one with these weights (Kish)."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def _centred(values: np.ndarray, parts: np.ndarray) -> np.ndarray:
    return values - parts @ values


def _summing_to_one(
    estimate: np.ndarray, variance: np.ndarray, certain: np.ndarray, unchecked: float
) -> np.ndarray:
    """Each code has its own weight, so three or more can miss a sum of 1. The gap is shared by variance."""
    room = variance + 1e-12
    rest = np.maximum(estimate + (1 - estimate.sum()) * room / room.sum() - certain, 0)
    return np.minimum(certain + unchecked * rest / max(rest.sum(), 1e-12), 1)


def _reach(
    errors: np.ndarray, sample: Sample, exposed: np.ndarray, skew: np.ndarray, size: int
) -> np.ndarray:
    """Find how far above the estimate the truth may lie: the d with d² = Z² variance(d).

    As in Wilson's interval, the variance is the one that would hold if the truth lay there. It grows
    with d by the skew of the errors. A sample with few errors cannot show that, so Z² unseen errors
    are blended in, which have this `skew` and fall on items as far as they are `exposed`.
    """
    parts = sample.parts
    effective = effective_size(parts)
    one_error = (parts**2 @ exposed) / (parts @ exposed)
    if sample.clusters is not None:
        # Unseen errors come in bunches: like those seen, and at least as the root of a cluster's size.
        apart, errors = (errors**2).sum(axis=0), sample.by_cluster(errors)
        seen = (errors**2).sum(axis=0) / np.maximum(apart, 1e-18)
        one_error = one_error * np.maximum(seen, np.sqrt(len(parts) / sample.size))
    variance, prior = (errors**2).sum(axis=0), (Z * one_error) ** 2
    growth = ((errors**3).sum(axis=0) + prior * skew * one_error) / (variance + prior)
    # Wilson's own limit on the short side lies too near when it rests on one or two cases.
    growth *= np.where(growth < 0, 1 - np.exp(-variance / one_error**2), 1)
    critical = sample.quantile**2 * max(1 - effective / size, 0)  # drawn without replacement
    scale = 1 + critical / effective
    shift = critical * growth / (2 * scale)
    return shift + np.sqrt(shift**2 + critical * variance / scale)
