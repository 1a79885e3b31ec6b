"""Shares and counts for every group of an archive at once, and comparisons of the groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri

from newscoder.stats import domains, pooling
from newscoder.stats.prevalence import MIN_CHECKED, Items, Shares, Z, difference


@dataclass(frozen=True)
class Partition:
    of_item: np.ndarray
    """Each item's group, from 0. The number `size` stands for none."""
    size: int

    @cached_property
    def members(self) -> list[np.ndarray]:
        ends = np.bincount(self.of_item, minlength=self.size).cumsum()
        return np.split(np.argsort(self.of_item, kind="stable"), ends[:-1])

    def totals(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.of_item, values, self.size)[: self.size]


@dataclass(frozen=True)
class ShareTable:
    """`shares` and `counts` are 3 x groups x figures: the estimate and its two limits, or else NaN."""

    shares: np.ndarray
    counts: np.ndarray
    pooled: np.ndarray
    """Marks the groups whose figures rest on the other groups' checked items."""

    def spanning(self, others: Sequence[Self]) -> Self:
        """Widen each interval to take in those of the others."""

        def hull(tables: Sequence[np.ndarray]) -> np.ndarray:
            low, high = np.fmin.reduce(tables)[1], np.fmax.reduce(tables)[2]
            return np.where(np.isnan(tables[0]), np.nan, [tables[0][0], low, high])

        every = [self, *others]
        return replace(self, shares=hull([t.shares for t in every]), counts=hull([t.counts for t in every]))


class Tabulator:
    """Estimates the columns of `items` by group.

    `strata` numbers each item's delivery. What is fitted for one uses it and the earlier ones alone, so that
    a later delivery moves no earlier figure. With `is_domain`, the columns are those of `domains`.
    """

    def __init__(self, items: Items, strata: np.ndarray, is_domain: bool) -> None:
        self.items, self.strata, self.is_domain = items, strata, is_domain
        self.fitted, self.reliance = items.fitted(strata)
        self._fully = np.ones(items.predicted.shape[1])

    def table(self, partition: Partition, pool: bool = False) -> ShareTable:
        """A domain has one share, its mean, and a count for each of its columns."""
        items, coded = self.items, self.items.known | (self.items.weights > 0)
        mass, unchecked = partition.totals(items.mass), partition.totals(items.mass * ~coded)
        rows = np.flatnonzero(coded)
        of_coded = Partition(partition.of_item[rows], partition.size)
        certain = np.column_stack([of_coded.totals(items.mass[rows] * c) for c in items.outcomes[rows].T])
        counts = np.where((unchecked == 0)[:, None], [certain] * 3, np.nan)
        with np.errstate(invalid="ignore"):
            shares = counts / mass[:, None]
            if self.is_domain:
                shares = counts[..., :1] / counts[..., :2].sum(axis=2, keepdims=True)
        checked = of_coded.totals((items.weights * items.mass)[rows] > 0)
        for group in np.flatnonzero((unchecked > 0) & (checked >= MIN_CHECKED)):
            part = self.fitted if partition.size == 1 else self.fitted.take(partition.members[group])
            if not (found := part.shares(self._fully)):
                continue
            counts[:, group] = mass[group] * _stacked(found)
            if share := domains.mean(part, self._fully) if self.is_domain else found:
                shares[:, group] = _stacked(share)
        table = ShareTable(shares, counts, np.zeros(partition.size, dtype=bool))
        if pool and (thin := np.isnan(shares[0, :, 0]) & (unchecked > 0)).any():
            self._pool(table, partition, thin, certain, unchecked)
        return table

    def trend(
        self, rows: np.ndarray, times: np.ndarray, column: int, articles: np.ndarray | None
    ) -> domains.Slope | None:
        """Fit a line through some items. A domain has one for its first column alone."""
        part = self.fitted.take(rows)
        if not self.is_domain:
            inside = np.ones(len(rows))
            predicted, outcomes = (
                domains.columns(c[:, column], inside) for c in (part.predicted, part.outcomes)
            )
            part = replace(part, predicted=predicted, outcomes=outcomes)
        return domains.trend(part, np.ones(3), times, articles)

    def corrected_outcomes(self) -> np.ndarray:
        return self.fitted.corrected_outcomes(self._fully)

    def _pool(
        self,
        table: ShareTable,
        partition: Partition,
        thin: np.ndarray,
        certain: np.ndarray,
        unchecked: np.ndarray,
    ) -> None:
        """Fill in the thin groups."""
        mean, variance = self._unchecked_totals(partition, thin)
        thin = thin & ~np.isnan(mean[:, 0])
        mean, variance, certain, rest = mean[thin], variance[thin], certain[thin], unchecked[thin, None]
        mean *= rest / mean.sum(axis=1, keepdims=True)
        number = partition.totals(~self.items.known & (self.items.weights == 0))[thin]
        limits = [
            pooling.limits(share, spread, number)
            for share, spread in zip((mean / rest).T, (variance / rest**2).T, strict=True)
        ]
        table.counts[:, thin] = counts = certain + np.array([mean, *(rest * np.stack(limits, axis=2))])
        table.pooled[thin] = True
        if not self.is_domain:
            table.shares[:, thin] = counts / counts[0].sum(axis=1, keepdims=True)
            return
        inside, (having, lacking, outside) = counts[0, :, :2].sum(axis=1), variance.T
        share = counts[0, :, 0] / inside
        most = np.sqrt(having * lacking)
        covariance = np.clip((outside - having - lacking) / 2, -most, 0)
        spread = (1 - share) ** 2 * having + share**2 * lacking - 2 * share * (1 - share) * covariance
        members = np.ceil(inside * partition.totals(self.items.mass > 0)[thin] / counts[0].sum(axis=1))
        table.shares[:, thin, 0] = [share, *pooling.limits(share, spread / inside**2, members)]

    def _unchecked_totals(self, partition: Partition, thin: np.ndarray) -> np.ndarray:
        """Give 2 x groups x columns: means and variances."""
        width = len(self._fully)
        found = np.full((2, partition.size, width), np.nan)
        latest = np.zeros(partition.size + 1, dtype=int)
        np.maximum.at(latest, partition.of_item, self.strata)
        for stratum in np.unique(latest[:-1][thin]):
            rows, wanted = self.strata <= stratum, thin & (latest[:-1] == stratum)
            items = self.items if rows.all() else self.items.take(rows)
            inside = items.sample.outcomes[:, 2] < 1 if self.is_domain else items.sample.weights > 0
            if min(items.sample.size, inside.sum()) < MIN_CHECKED:
                continue
            for column in range(1 if width == 2 else width):
                totals = pooling.unchecked_totals(items, column, partition.of_item[rows], partition.size + 1)
                found[:, wanted, column] = totals[:, :-1][:, wanted]
        if width == 2:
            unchecked = partition.totals(self.items.mass * ~(self.items.known | (self.items.weights > 0)))
            found[:, :, 1] = unchecked - found[0, :, 0], found[1, :, 0]
        return found


def _stacked(shares: Shares) -> np.ndarray:
    return np.array([shares.estimate, shares.low, shares.high])


def homogeneity(shares: np.ndarray, sizes: np.ndarray, variance: float) -> tuple[float, float]:
    """Test whether groups differ at all, and give chi-squared and p. `shares` is 3 x groups.

    A group's error is read off the side of its interval that faces the common share. To that comes the
    `variance` of its items themselves, so that where people coded them all this is Pearson's test.
    """
    estimate, low, high = shares
    common = np.average(estimate, weights=sizes)
    for _ in range(10):
        reach = np.where(estimate > common, estimate - low, high - estimate)
        precision = 1 / np.maximum((reach / Z) ** 2 + variance / sizes, 1e-18)
        common = np.average(estimate, weights=precision)
    statistic = float(precision @ (estimate - common) ** 2)
    return statistic, float(chdtrc(len(estimate) - 1, statistic))


def adjusted_differences(first: np.ndarray, second: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Take 3 x pairs, and give `second - first`, its limits and p. All hold together, by Bonferroni.

    `variance` is what the items' own variation adds to each pair's, as in `homogeneity`.
    """
    change, pairs = difference(Shares(*first), Shares(*second)), first.shape[1]
    sides = change.estimate - change.low, change.high - change.estimate
    below, above = (np.sqrt((side / Z) ** 2 + variance) for side in sides)
    z = np.abs(change.estimate) / np.maximum(np.where(change.estimate > 0, below, above), 1e-12)
    critical = -ndtri(0.025 / pairs)
    low, high = change.estimate - critical * below, change.estimate + critical * above
    return np.array([change.estimate, low, high, np.minimum(2 * pairs * ndtr(-z), 1)])
