"""Lay out what is estimated of a variable as numbers for each item, and estimate those by group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from newscoder.archive.population import Measure, Population
from newscoder.estimation.result import MEAN
from newscoder.stats import domains
from newscoder.stats.domains import Slope
from newscoder.stats.prevalence import Items
from newscoder.stats.tables import Partition, ShareTable, Tabulator

_LONG_TAIL = 8
"""Numbers have a long tail where the largest is this many times their mean, both counted from the least."""
_MOST_BEYOND = 2
"""Unseen numbers are then taken to reach up to this many times the largest."""


@dataclass(frozen=True)
class Quantity:
    """Each array is items x columns, and a row adds up to 1. The first columns have `labels`.

    The columns are a variable's codes, or else those of `domains`: a value, its lack, and being outside.
    """

    measure: Measure
    labels: Sequence[str]
    predicted: np.ndarray
    human: np.ndarray
    raw: np.ndarray
    """By the archive's own codes. A row without any is all 0."""
    is_domain: bool
    scale: tuple[float, float] | None = None
    """Of a mean: the least value, and the span of all."""
    most: int = 1
    """How many answers a whole row stands for."""


def of_codes(measure: Measure) -> Iterator[Quantity]:
    """Give the shares of a variable's codes, and then the mean of a scale."""
    variable = measure.variable
    codes = np.eye(len(variable.codes), dtype=np.float32)
    if not measure.base:
        yield of_all_items(measure)
    elif len(codes) == 2:
        yield _in_domain(measure, variable.codes, codes[0])
    else:
        for code, values in zip(variable.codes, codes, strict=True):
            yield _in_domain(measure, [code], values)
    if variable.level == "interval":
        least, span = min(variable.values), float(np.ptp(variable.values)) or 1.0
        values = (np.array(variable.values) - least) / span
        yield replace(_in_domain(measure, [MEAN], values), scale=(least, span))


def of_all_items(measure: Measure) -> Quantity:
    """An item outside the measure's base has none of the codes."""
    size = len(measure.variable.codes)
    rows = np.eye(size + 2, size, dtype=np.float32)
    predicted = measure.machine.probabilities * measure.eligible[:, None]
    return Quantity(
        measure, measure.variable.codes, predicted, rows[measure.human], rows[measure.given], False
    )


def of_mention(measure: Measure, label: str) -> Quantity:
    """Give the share of the items that have one value of a marked variable."""
    return _in_domain(measure, [label], np.array([0.0, 1.0]))


def of_numbers(measure: Measure, machine: np.ndarray, human: np.ndarray) -> Quantity:
    """Give the mean of all numbers that were marked. `measure` says which items have any.

    `machine` and `human` are 4 x items: how many numbers each has, their sum, their least and their largest.
    """
    has_human = (measure.human == 1) & (human[0] > 0)
    least, largest = (human[2, has_human].min(), human[3, has_human].max()) if has_human.any() else (0, 1)
    if has_human.any():
        # The longer the tail, as with crowds' sizes, the likelier it is that the sample missed its far end.
        skew = (largest - least) / max(human[1, has_human].sum() / human[0, has_human].sum() - least, 1e-12)
        largest = least + (largest - least) * np.clip(skew / _LONG_TAIL, 1, _MOST_BEYOND)
    span, most = float(largest - least) or 1.0, int(human[0, has_human].max(initial=1))

    def laid_out(numbers: np.ndarray, inside: np.ndarray) -> np.ndarray:
        return domains.columns((numbers[1] / np.maximum(numbers[0], 1) - least) / span, inside / most)

    # The model's slips, such as a year for an age, are kept within that range.
    means = np.clip(machine[1] / np.maximum(machine[0], 1), least, largest)
    chance = measure.eligible * measure.machine.probabilities[:, 1]
    return Quantity(
        measure,
        [MEAN],
        laid_out(np.array([machine[0], means * machine[0]]), chance * np.minimum(machine[0], most)),
        laid_out(human, human[0] * has_human),
        laid_out(machine, machine[0] * (measure.machine.codes == 1)),
        is_domain=True,
        scale=(float(least), span),
        most=most,
    )


def _in_domain(measure: Measure, labels: Sequence[str], values: np.ndarray) -> Quantity:
    """`values` has one for each code, from 0 to 1."""
    predicted = domains.columns(measure.machine.probabilities @ values, measure.eligible)
    human, raw = (
        domains.columns(values[np.maximum(codes, 0)], codes >= 0) for codes in (measure.human, measure.given)
    )
    return Quantity(measure, labels, predicted, human, raw, is_domain=True)


@dataclass(frozen=True)
class Figures:
    """Of one quantity. Each array is groups x labels, after a first axis for the estimate and its limits."""

    labels: Sequence[str]
    values: np.ndarray
    counts: np.ndarray
    raw: np.ndarray
    raw_counts: np.ndarray
    pooled: np.ndarray
    """By group, as are the numbers of items that follow."""
    items: np.ndarray
    checked: np.ndarray
    known: np.ndarray

    @property
    def is_direct(self) -> np.ndarray:
        """Mark the groups that have an estimate from their checked items alone."""
        return np.asarray(~np.isnan(self.values[0, :, 0]) & ~self.pooled)

    @property
    def sizes(self) -> np.ndarray:
        """The model may put fewer items into a group than people have seen there."""
        return np.asarray(np.maximum(self.items, self.checked + self.known))

    @classmethod
    def joined(cls, parts: Sequence[Self], groups: np.ndarray) -> Self:
        """Put the groups of several after each other, and take some."""
        arrays = {}
        for name in (field.name for field in fields(cls)[1:]):
            axis = int(name in ("values", "counts"))
            arrays[name] = np.concatenate([getattr(part, name) for part in parts], axis).take(groups, axis)
        return cls(parts[0].labels, **arrays)


@dataclass(frozen=True)
class QuantityEstimator:
    population: Population
    quantity: Quantity
    masses: np.ndarray | None
    """What each item counts for, if not 1."""
    by_article: bool = False

    @cached_property
    def _kept(self) -> np.ndarray | slice:
        return slice(None) if self.population.kept.all() else np.flatnonzero(self.population.kept)

    @cached_property
    def tabulator(self) -> Tabulator:
        return self._tabulator(self.quantity.human, self.quantity.measure.weights)

    def _tabulator(self, human: np.ndarray, weights: np.ndarray) -> Tabulator:
        population, quantity, known = self.population, self.quantity, self.quantity.measure.known
        predicted = quantity.predicted if population.trusts_model else np.zeros_like(quantity.predicted)
        items = Items(predicted, human, known, weights * ~known, population.clusters, self.masses)
        return Tabulator(items.take(self._kept), population.design.strata[self._kept], quantity.is_domain)

    def _filled(self, columns: np.ndarray | int) -> Tabulator:
        """Give the sample as it would be if its gaps had been coded into these columns."""
        weighting, human = self.quantity.measure.weighting, self.quantity.human.copy()
        human[weighting.gaps] = np.eye(human.shape[1])[columns]
        return self._tabulator(human, weighting.with_gaps)

    @cached_property
    def _fillings(self) -> list[Tabulator]:
        has_gaps = self.quantity.measure.weighting.gaps.any()
        return [self._filled(column) for column in range(self.quantity.human.shape[1])] if has_gaps else []

    def figures(self, partition: Partition, pool: bool = False) -> Figures:
        """`partition` is of the kept items. An interval holds however the sample's gaps are filled."""
        quantity, measure, rows = self.quantity, self.quantity.measure, self._kept
        table = self.tabulator.table(partition, pool)
        table = table.spanning([filled.table(partition, pool) for filled in self._fillings])
        mass = self.tabulator.items.mass
        raw_counts = np.column_stack([partition.totals(mass * column) for column in quantity.raw[rows].T])
        with np.errstate(invalid="ignore", divide="ignore"):
            raw = raw_counts / raw_counts[:, : 2 if quantity.is_domain else None].sum(axis=1, keepdims=True)
        if not self.population.has_model(measure.variable):
            raw_counts = np.full_like(raw_counts, np.nan)
        values, counts = self._labelled(table, partition.totals(mass))
        if quantity.scale:
            raw, raw_counts = (
                quantity.scale[0] + quantity.scale[1] * raw,
                raw_counts[:, :2].sum(axis=1)[:, None],
            )
        inside = measure.human[rows] >= (1 if quantity.scale and measure.variable.choice_of else 0)
        width = len(quantity.labels)
        return Figures(
            quantity.labels,
            values,
            counts * quantity.most,
            raw[:, :width],
            raw_counts[:, :width] * quantity.most,
            table.pooled,
            self._sizes(partition, inside),
            *(
                partition.totals(inside & marks[rows]).astype(int)
                for marks in (measure.sampled, measure.known)
            ),
        )

    def _labelled(self, table: ShareTable, mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the shares or the mean, and the counts. That of a mean is of the items that have a value."""
        quantity, flipped = self.quantity, [0, 2, 1]
        if quantity.scale:
            least, span = quantity.scale
            is_all = not (quantity.measure.base or quantity.measure.variable.choice_of)
            outside = np.where(np.isnan(table.counts), np.nan, 0) if is_all else table.counts
            return least + span * table.shares, mass[:, None] - outside[flipped, :, 2:]
        shares = np.dstack([table.shares, 1 - table.shares[flipped]]) if quantity.is_domain else table.shares
        return shares[..., : len(quantity.labels)], table.counts[..., : len(quantity.labels)]

    def _sizes(self, partition: Partition, inside: np.ndarray) -> np.ndarray:
        """Count the items by the machine's codes. Where no machine judged who belongs, the sample tells."""
        measure, rows = self.quantity.measure, self._kept
        if not measure.is_judged:
            stands_for = measure.weights[rows] * (self.tabulator.items.mass if self.by_article else 1)
            return np.rint(partition.totals(inside * stands_for)).astype(int)
        belongs = ((measure.given >= 0) | measure.abstained)[rows]
        if not self.by_article:
            return partition.totals(belongs).astype(int)
        articles = np.asarray(self.population.articles)[rows]
        groups = np.unique([partition.of_item[belongs], articles[belongs]], axis=1)[0]
        return np.bincount(groups, minlength=partition.size)[: partition.size]

    def spread(self, level: np.ndarray) -> np.ndarray | float:
        """Give the variance of single items around a share or mean, for a test."""
        if not self.quantity.scale:
            return level * (1 - level)
        weights, (value, lack, _) = self.quantity.measure.weights, self.quantity.human.T
        if not (inside := weights * (value + lack)).any():
            return 0
        values = value / np.maximum(value + lack, 1e-12)
        centred = values - np.average(values, weights=inside)
        return float(np.average(centred**2, weights=inside)) * self.quantity.scale[1] ** 2

    def trends(self, rows: np.ndarray, times: np.ndarray) -> list[Slope | None]:
        """Fit a line through these of the kept items, for each label."""
        if len(self.quantity.labels) != 2:
            return [self._trend(rows, times, column) for column in range(len(self.quantity.labels))]
        slope = self._trend(rows, times, 0)
        return [slope, slope and Slope(-slope.estimate, -slope.high, -slope.low, slope.p)]

    def _trend(self, rows: np.ndarray, times: np.ndarray, column: int) -> Slope | None:
        articles = self.population.articles
        articles = None if articles is None else articles[self._kept][rows]
        if not (slope := self.tabulator.trend(rows, times, column, articles)):
            return None
        slopes, gaps = [slope], self.quantity.measure.weighting.gaps[self._kept]
        if gaps[rows].any():  # the steepest and the flattest way to fill them
            is_late = np.zeros(len(gaps), dtype=bool)
            is_late[rows] = times > times.mean()
            other = int(column == 0)
            for late, early in ((column, other), (other, column)):
                filled = self._filled(np.where(is_late[gaps], late, early))
                slopes += filter(None, [filled.trend(rows, times, column, articles)])
        low, high = min(each.low for each in slopes), max(each.high for each in slopes)
        p = max(each.p if each.estimate * slope.estimate >= 0 else 1.0 for each in slopes)
        span = self.quantity.scale[1] if self.quantity.scale else 1.0
        return Slope(span * slope.estimate, span * low, span * high, p)
