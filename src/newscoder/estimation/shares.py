"""One variable's shares, mean and trends in an archive and its groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from newscoder.archive.design import Weighting
from newscoder.archive.groups import Groups
from newscoder.archive.population import Measure, Population
from newscoder.core.variable import Variable
from newscoder.estimation.result import MEAN, Difference, Estimate, Trend, VariableFindings
from newscoder.stats import domains, prevalence
from newscoder.stats.prevalence import Items, Shares

_FEWEST_PERIODS = 3


@dataclass(frozen=True)
class Base:
    """The items among which a variable's codes are counted: the eligible, or a cross-table's row.

    Its figures are a share for each code, and after them the mean of a scale.
    """

    population: Population
    measure: Measure
    weighting: Weighting
    masses: np.ndarray | None
    given: Sequence[tuple[Measure, int]] = ()
    """Other variables, each with the code that it must have."""
    _reliances: dict[int, np.ndarray] = field(default_factory=dict)

    @cached_property
    def kept(self) -> np.ndarray:
        return np.flatnonzero(self.population.kept)

    @cached_property
    def values(self) -> np.ndarray:
        """Figures x codes: what an item with that code adds to that figure."""
        variable = self.measure.variable
        codes = np.eye(len(variable.codes))
        return np.vstack([codes, variable.values]) if variable.level == "interval" else codes

    def items(self, rows: np.ndarray, figure: int | None = None) -> Items:
        """Lay out all codes, or one figure in the columns of `domains`."""
        measure, human = self.measure, self.measure.human[rows]
        if figure is None:
            predicted = measure.machine.probabilities[rows] * measure.eligible[rows, None]
            outcomes = (human[:, None] == np.arange(predicted.shape[1])).astype(np.float32)
        else:
            values = (self.values[figure] - self._range(figure)[0]) / self._range(figure)[1]
            chance = np.prod(
                [m.eligible[rows] * m.machine.probabilities[rows, c] for m, c in self.given], axis=0
            )
            predicted = domains.columns(
                measure.machine.probabilities[rows] @ values, measure.eligible[rows] * chance
            )
            inside = self.by_people(rows) | (self.weighting.weights[rows] == 0)
            outcomes = domains.columns(values[np.maximum(human, 0)], inside)
        clusters, masses = (
            None if own is None else own[rows] for own in (self.population.clusters, self.masses)
        )
        weights = self.weighting.weights[rows] * self.weighting.sampled[rows]
        return Items(predicted, outcomes, self.weighting.known[rows], weights, clusters, masses)

    def reliance(self, figure: int | None = None) -> np.ndarray:
        """One weight serves all groups, since a group's own few items would tune it badly."""
        if (key := -1 if figure is None else figure) not in self._reliances:
            self._reliances[key] = self.items(self.kept, figure).reliance() * self.population.trusts_model
        return self._reliances[key]

    def by_people(self, rows: np.ndarray) -> np.ndarray:
        return np.all(
            [self.measure.human[rows] >= 0, *(m.human[rows] == code for m, code in self.given)], axis=0
        )

    def by_machine(self, rows: np.ndarray) -> np.ndarray:
        own = (self.measure.given[rows] >= 0) | self.measure.abstained[rows]
        return np.all([own, *(m.given[rows] == code for m, code in self.given)], axis=0)

    def size(self, rows: np.ndarray) -> int:
        """Count the items by the machine's codes. Where no machine judged who belongs, the sample tells."""
        population, weights = self.population, self.weighting.weights
        judges = filter(
            None, [population.parent(self.measure.variable), *(m.variable for m, _ in self.given)]
        )
        if any(population.archive.machine_cells(variable.name) is None for variable in judges):
            rows = rows[self.by_people(rows)]
            return round(weights[rows] @ (np.ones(len(rows)) if self.masses is None else self.masses[rows]))
        rows = rows[self.by_machine(rows)]
        return len(rows if self.masses is None else np.unique(np.asarray(population.articles)[rows]))

    def raw(self, rows: np.ndarray) -> list[float | None]:
        """Count the archive's own codes. An abstention is none."""
        if not len(rows := rows[self.by_machine(rows) & (self.measure.given[rows] >= 0)]):
            return [None] * len(self.values)
        masses = None if self.masses is None else self.masses[rows]
        counts = np.bincount(self.measure.given[rows], masses, self.values.shape[1])
        return list(map(float, self.values @ counts / counts.sum()))

    def figures(self, rows: np.ndarray) -> Shares | None:
        found = []
        if not (self.given or self.measure.variable.only_if):
            found.append(self.items(rows).shares(self.reliance()))
        for figure in range(self.values.shape[1] * len(found), len(self.values)):
            mean, (least, span) = (
                domains.mean(self.items(rows, figure), self.reliance(figure)),
                self._range(figure),
            )
            found.append(
                mean and Shares(*(least + span * each for each in (mean.estimate, mean.low, mean.high)))
            )
        if not all(found):
            return None
        estimate, low, high = np.hstack([(each.estimate, each.low, each.high) for each in found if each])
        # Each ratio has its own weights on the model, so those of three or more codes can miss a sum of 1.
        estimate[: self.values.shape[1]] /= estimate[: self.values.shape[1]].sum()
        return Shares(estimate, np.minimum(low, estimate), np.maximum(high, estimate))

    def trend(
        self, rows: np.ndarray, figure: int, times: np.ndarray
    ) -> tuple[float, tuple[float, float], float] | None:
        articles, span = self.population.articles, self._range(figure)[1]
        own = None if articles is None else articles[rows]
        slope = domains.trend(self.items(rows, figure), self.reliance(figure), times, own)
        return (span * slope.estimate, (span * slope.low, span * slope.high), slope.p) if slope else None

    def _range(self, figure: int) -> tuple[float, float]:
        """Give the least value, and the span of all."""
        values = self.values[figure]
        return (0.0, 1.0) if figure < len(values) else (float(values.min()), float(np.ptp(values)) or 1.0)


@dataclass(frozen=True)
class Estimator:
    """Works out one variable at a time, so that a large archive's probabilities are not all held at once."""

    population: Population
    groups: Groups
    coded_factors: Sequence[Measure]
    masses: np.ndarray | None
    """What each item counts for, where articles count alike and the items are their units."""

    def base(self, variable: Variable) -> Base:
        measure = self.population.measure(variable)
        return Base(
            self.population, measure, Weighting(measure.known, measure.sampled, measure.weights), self.masses
        )

    def findings(self, base: Base) -> VariableFindings:
        measure, groups, population = base.measure, self.groups, self.population
        variable, whole = measure.variable, base.figures(base.kept)
        labels = [*variable.codes, MEAN][: len(base.values)]
        rows = list(self._estimates(base, base.kept, whole, labels, None))
        bases, found, sizes = self._bases(base), {}, {}
        for group, own in bases.items():
            members = self._members[groups.parts[group]]
            figures = own.figures(members)
            rows += self._estimates(own, members, figures, labels, group)
            if figures:
                found[group], sizes[group] = figures, rows[-1].items
        rows.sort(key=lambda row: (row.group is not None, labels.index(row.code)))
        changes = [
            (groups.label(second), groups.label(first), prevalence.difference(found[first], found[second]))
            for first, second in groups.comparisons(sizes)
        ]
        checked, rest = int(measure.sampled.sum()), int((population.kept & ~measure.known).sum())
        is_mean = [variable.level == "interval" and row.code == MEAN for row in rows]
        return VariableFindings(
            variable,
            population.archive.verdict(variable.name),
            [row for row, mean in zip(rows, is_mean, strict=True) if not mean],
            [
                Difference(variable.name, label, group, versus, *_figure(change, place))
                for place, label in enumerate(labels)
                for group, versus, change in changes
            ],
            checked,
            population.design.blank(measure.weights > 0) if checked else 0,
            prevalence.more_to_halve(checked, rest) if whole and checked else None,
            dict(zip(variable.codes, base.reliance().tolist(), strict=True)) if whole else {},
            means=[row for row, mean in zip(rows, is_mean, strict=True) if mean],
            trends=list(self._trends(bases, labels)) if whole else [],
            known=int(measure.known.sum()),
            abstained=int((measure.abstained & population.kept).sum()),
            has_model=population.archive.machine_cells(variable.name) is not None,
        )

    @cached_property
    def _members(self) -> dict[int, np.ndarray]:
        rows = np.flatnonzero(self.population.kept)
        return {
            part: rows[own]
            for part, own in pd.Series(rows).groupby(self.groups.of_item[rows]).indices.items()
        }

    def _bases(self, base: Base) -> dict[int, Base]:
        """Give each group its base. A variable is not split by itself."""
        names = [measure.variable.name for measure in self.coded_factors]
        if not names:
            return dict.fromkeys(range(len(self.groups.levels)), base)
        if base.measure.variable.name in names:
            return {}
        weighting = self.population.weighting([base.measure.variable.name, *names])
        places = [[factor.name for factor in self.groups.factors].index(name) for name in names]
        cells = [tuple(levels) for levels in self.groups.levels[:, places].tolist()]
        bases = {
            cell: Base(
                self.population,
                base.measure,
                weighting,
                self.masses,
                [*zip(self.coded_factors, cell, strict=True)],
            )
            for cell in set(cells)
        }
        return {group: bases[cell] for group, cell in enumerate(cells)}

    def _estimates(
        self, base: Base, rows: np.ndarray, figures: Shares | None, labels: Sequence[str], group: int | None
    ) -> Iterator[Estimate]:
        size, inside = base.size(rows), base.by_people(rows)
        checked, known = (
            int((inside & marks[rows]).sum()) for marks in (base.weighting.sampled, base.weighting.known)
        )
        name, by = (None, {}) if group is None else (self.groups.label(group), self.groups.by(group))
        variable = base.measure.variable
        for place, (label, raw) in enumerate(zip(labels, base.raw(rows), strict=True)):
            estimate, ci = _figure(figures, place) if figures else (None, None)
            yield Estimate(
                variable.name,
                label,
                name,
                raw,
                estimate,
                ci,
                size,
                checked,
                by,
                known,
                variable.only_if or None,
            )

    def _trends(self, bases: dict[int, Base], labels: Sequence[str]) -> Iterator[Trend]:
        """Fit a line over the first factor of time, for each level of the other factors."""
        factors = self.groups.factors
        place = next((place for place, factor in enumerate(factors) if factor.days), None)
        series: dict[str, list[int]] = {}
        for group in bases if place is not None else ():
            others = (
                level for name, level in self.groups.by(group).items() if name != factors[place or 0].name
            )
            series.setdefault(", ".join(others), []).append(group)
        for name, groups in series.items():
            if len(groups) < _FEWEST_PERIODS:
                continue
            time, members = factors[place or 0], [self._members[self.groups.parts[group]] for group in groups]
            times = time.times[self.groups.levels[groups, place]].repeat(list(map(len, members)))
            base = bases[groups[0]]
            for figure, label in enumerate(labels):
                if slope := base.trend(np.concatenate(members), figure, times):
                    yield Trend(base.measure.variable.name, label, name or None, time.period, *slope)


def _figure(figures: Shares, place: int) -> tuple[float, tuple[float, float]]:
    return float(figures.estimate[place]), (float(figures.low[place]), float(figures.high[place]))
