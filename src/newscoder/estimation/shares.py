"""One variable's shares, counts, mean, comparisons and trends in an archive and its groups."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan

import numpy as np

from newscoder.archive.groups import NO_GROUP, Groups
from newscoder.archive.population import CodeCondition, Population
from newscoder.core.scores import Interval
from newscoder.core.variable import Variable
from newscoder.estimation import quantities
from newscoder.estimation.quantities import Figures, Quantity, QuantityEstimator
from newscoder.estimation.result import MEAN, Difference, Estimate, FactorTest, Trend, VariableFindings
from newscoder.stats.prevalence import more_to_halve
from newscoder.stats.tables import Partition, adjusted_differences, homogeneity

_FEWEST_PERIODS = 3

Cell = tuple[int, ...]
"""A level of each coded factor."""


@dataclass(frozen=True)
class Estimator:
    """Works out one variable at a time, so that a large archive's probabilities are not all held at once."""

    population: Population
    groups: Groups
    coded_factors: Mapping[int, Sequence[CodeCondition]]
    """By a factor's position, the condition that each of its levels stands for."""
    masses: np.ndarray | None
    """What each item counts for, if not 1."""
    by_article: bool

    def estimators(
        self, variable: Variable, within: Sequence[CodeCondition] = ()
    ) -> Iterator[QuantityEstimator]:
        for quantity in self._quantities(variable, within):
            yield QuantityEstimator(self.population, quantity, self.masses, self.by_article)

    def _quantities(self, variable: Variable, within: Sequence[CodeCondition]) -> Iterator[Quantity]:
        population = self.population
        if not variable.is_marked:
            yield from quantities.of_codes(population.measure(variable, within))
        elif variable.kind == "number":
            measure = population.measure(population.marks.having_any(variable), within)
            yield quantities.of_numbers(measure, *population.marks.numbers(variable))
        else:
            for label, mention in population.marks.mentions(variable).items():
                yield quantities.of_mention(population.measure(mention, within), label)

    def findings(self, variable: Variable) -> VariableFindings:
        entries = [self._findings(variable, *estimators) for estimators in self._by_quantity(variable)]
        rows = [row for entry in entries for row in entry.estimates]
        if not variable.is_marked and sum(bool(entry.estimates) for entry in entries) > 1:
            rows = _summing_to_one(rows)
        return replace(
            entries[0],
            estimates=sorted(rows, key=lambda row: row.group is not None),
            means=[row for entry in entries for row in entry.means],
            differences=[row for entry in entries for row in entry.differences],
            tests=[row for entry in entries for row in entry.tests],
            trends=[row for entry in entries for row in entry.trends],
            reliance={code: weight for entry in entries for code, weight in entry.reliance.items()},
        )

    def _by_quantity(
        self, variable: Variable
    ) -> Iterator[tuple[QuantityEstimator, dict[Cell, QuantityEstimator]]]:
        """Give each quantity for the whole archive, and in each cell. A variable is not split by itself."""
        whole = self.estimators(variable)
        if not self.coded_factors:
            yield from ((each, dict.fromkeys(self._cells, each)) for each in whole)
            return
        if variable.name in (self.groups.factors[place].name for place in self.coded_factors):
            yield from ((each, {}) for each in whole)
            return
        within = {cell: list(self.estimators(variable, self._conditions(cell))) for cell in self._cells}
        for each in whole:
            labels = each.quantity.labels
            # In a cell, three codes or more are a quantity each.
            found = [
                n for n, one in enumerate(next(iter(within.values()))) if one.quantity.labels[0] in labels
            ]
            for number in found:
                yield each, {cell: estimators[number] for cell, estimators in within.items()}

    def _conditions(self, cell: Cell) -> list[CodeCondition]:
        return [levels[level] for levels, level in zip(self.coded_factors.values(), cell, strict=True)]

    @cached_property
    def _cells(self) -> dict[Cell, np.ndarray]:
        """Give the groups in each cell."""
        found: dict[Cell, list[int]] = {}
        for group, cell in enumerate(self.groups.levels[:, list(self.coded_factors)].tolist()):
            found.setdefault(tuple(cell), []).append(group)
        return {cell: np.array(groups) for cell, groups in found.items()}

    @cached_property
    def _whole(self) -> Partition:
        return Partition(np.zeros(self.population.kept.sum(), dtype=int), 1)

    @cached_property
    def _parts(self) -> Partition:
        parts, size = self.groups.of_item[self.population.kept], int(self.groups.parts.max()) + 1
        return Partition(np.where(parts == NO_GROUP, size, parts), size)

    @cached_property
    def _names(self) -> list[tuple[str, dict[str, str]]]:
        return [(self.groups.label(group), self.groups.by(group)) for group in range(len(self.groups.levels))]

    def _findings(
        self, variable: Variable, whole: QuantityEstimator, cells: Mapping[Cell, QuantityEstimator]
    ) -> VariableFindings:
        population, measure = self.population, whole.quantity.measure
        overall, base = whole.figures(self._whole), " and ".join(measure.base) or None
        labels = next(iter(cells.values()), whole).quantity.labels
        is_corrected = not isnan(overall.values[0, 0, 0])
        rows = list(_estimates(variable.name, base, overall, labels, [(None, {})], [False]))
        differences, tests, trends = list[Difference](), list[FactorTest](), list[Trend]()
        if cells:
            figures = self._by_group(cells, pool=is_corrected)
            rows += _estimates(variable.name, base, figures, labels, self._names, self.groups.missing)
            if is_corrected:
                differences += self._differences(variable.name, whole, figures)
                tests += self._tests(variable.name, whole, cells, figures)
                trends += self._trends(variable.name, cells)
        checked, rest = int(measure.sampled.sum()), int((population.kept & ~measure.known).sum())
        is_mean = whole.quantity.scale is not None
        reliance = dict(zip(whole.quantity.labels, whole.tabulator.reliance.tolist(), strict=False))
        return VariableFindings(
            variable if variable.is_marked else measure.variable,
            population.archive.verdict(variable.name),
            [] if is_mean else rows,
            differences,
            checked,
            population.design.blank(measure.weights > 0) if checked else 0,
            more_to_halve(checked, rest) if is_corrected and checked else None,
            reliance if is_corrected and not (is_mean and not variable.is_marked) else {},
            means=rows if is_mean else [],
            trends=trends,
            known=int(measure.known.sum()),
            abstained=int((measure.abstained & population.kept).sum()),
            has_model=population.has_model(variable),
            tests=tests,
            gaps=int(measure.weighting.gaps.sum()),
            base=base,
        )

    def _by_group(self, cells: Mapping[Cell, QuantityEstimator], pool: bool) -> Figures:
        """Put the cells' figures, which are by part of the archive, into the order of the groups."""
        found = [estimator.figures(self._parts, pool) for estimator in cells.values()]
        places = np.empty(len(self.groups.parts), dtype=int)
        for number, cell in enumerate(cells):
            places[self._cells[cell]] = number * self._parts.size + self.groups.parts[self._cells[cell]]
        return Figures.joined(found, places)

    def _differences(self, name: str, whole: QuantityEstimator, figures: Figures) -> Iterator[Difference]:
        """Pooled groups lean on the others, and so are not compared with them."""
        direct = np.flatnonzero(figures.is_direct)
        if not (pairs := self.groups.comparisons(dict(zip(direct, figures.items[direct], strict=True)))):
            return
        first, second = np.transpose(pairs)
        for place, label in enumerate(figures.labels):
            values, sizes = figures.values[..., place], figures.sizes
            common = np.average(
                [values[0, first], values[0, second]], axis=0, weights=[sizes[first], sizes[second]]
            )
            variance = whole.spread(common) * (1 / sizes[first] + 1 / sizes[second])
            found = adjusted_differences(values[:, first], values[:, second], variance)
            for (one, other), (change, low, high, p) in zip(pairs, found.T.tolist(), strict=True):
                ci = (low, high) if label == MEAN else (max(low, -1.0), min(high, 1.0))
                yield Difference(name, label, self._names[other][0], self._names[one][0], change, ci, p)

    def _tests(
        self, name: str, whole: QuantityEstimator, cells: Mapping[Cell, QuantityEstimator], figures: Figures
    ) -> Iterator[FactorTest]:
        """Test each factor by itself, whatever the levels of the others."""
        for place, factor in enumerate(self.groups.factors):
            if len(self.groups.factors) == 1:
                margin = figures
            elif place in self.coded_factors:
                margin = self._coded_margin(whole, cells, place)
            else:
                margin = whole.figures(self._margins[place])
            if (direct := margin.is_direct).sum() < 2:
                continue
            sizes = margin.sizes[direct]
            for label in figures.labels:
                values = margin.values[:, direct, list(margin.labels).index(label)]
                spread = float(whole.spread(np.average(values[0], weights=sizes)))
                yield FactorTest(name, label, factor.name, len(sizes), *homogeneity(values, sizes, spread))

    def _coded_margin(
        self, whole: QuantityEstimator, cells: Mapping[Cell, QuantityEstimator], place: int
    ) -> Figures:
        estimators = list(cells.values())
        if len(self.coded_factors) > 1:
            labels, measure = estimators[0].quantity.labels, whole.quantity.measure
            variable = self.population.variable(measure.variable.choice_of or measure.variable.name)
            variable = variable if variable.is_marked else measure.variable
            estimators = [
                next(each for each in self.estimators(variable, [level]) if each.quantity.labels == labels)
                for level in self.coded_factors[place]
            ]
        return Figures.joined([each.figures(self._whole) for each in estimators], np.arange(len(estimators)))

    @cached_property
    def _margins(self) -> list[Partition]:
        margins = []
        for levels, factor in zip(self.groups.levels.T, self.groups.factors, strict=True):
            level_of_part = np.full(self._parts.size + 1, len(factor.levels))
            level_of_part[self.groups.parts] = levels
            margins.append(Partition(level_of_part[self._parts.of_item], len(factor.levels)))
        return margins

    def _trends(self, name: str, cells: Mapping[Cell, QuantityEstimator]) -> Iterator[Trend]:
        for series, cell, per, rows, times in self._series:
            for label, slope in zip(
                cells[cell].quantity.labels, cells[cell].trends(rows, times), strict=True
            ):
                if slope:
                    yield Trend(
                        name, label, series or None, per, slope.estimate, (slope.low, slope.high), slope.p
                    )

    @cached_property
    def _series(self) -> list[tuple[str, Cell, str, np.ndarray, np.ndarray]]:
        """Give a line over time for each level of the other factors, with its items and their times."""
        groups, members = self.groups, self._parts.members
        if (place := next((n for n, factor in enumerate(groups.factors) if factor.days), None)) is None:
            return []
        time, alike = groups.factors[place], dict[str, list[int]]()
        for group, (_, levels) in enumerate(self._names):
            if len(members[groups.parts[group]]):
                others = ", ".join(level for factor, level in levels.items() if factor != time.name)
                alike.setdefault(others, []).append(group)
        series = []
        for name, found in alike.items():
            if len(found) >= _FEWEST_PERIODS:
                rows = [members[part] for part in groups.parts[found]]
                times = time.times[groups.levels[found, place]].repeat(list(map(len, rows)))
                cell = tuple(groups.levels[found[0], list(self.coded_factors)].tolist())
                series.append((name, cell, time.period, np.concatenate(rows), times))
        return series


def _estimates(
    variable: str,
    base: str | None,
    figures: Figures,
    labels: Sequence[str],
    names: Sequence[tuple[str | None, dict[str, str]]],
    missing: Sequence[bool] | np.ndarray,
) -> Iterator[Estimate]:
    columns = (figures.items, figures.checked, figures.known, figures.pooled, np.asarray(missing))
    facts = list(zip(names, *(column.tolist() for column in columns), strict=True))
    for label in labels:
        place = list(figures.labels).index(label)
        numbers = [*figures.values[..., place], *figures.counts[..., place]]
        numbers += [figures.raw[:, place], figures.raw_counts[:, place]]
        rows = np.where(np.asarray(missing), np.nan, numbers).T.tolist()
        for row, ((group, by), items, checked, known, pooled, is_missing) in zip(rows, facts, strict=True):
            yield Estimate(
                variable,
                label,
                group,
                _number(row[6]),
                *_with_interval(*row[:3]),
                items,
                checked,
                by,
                known,
                base,
                *_with_interval(*row[3:6]),
                _number(row[7]),
                pooled,
                is_missing,
            )


def _summing_to_one(rows: Sequence[Estimate]) -> list[Estimate]:
    """Within a base, each code's share is a ratio by itself, so three or more can miss a sum of 1."""
    totals: dict[str | None, float] = {}
    for row in rows:
        totals[row.group] = totals.get(row.group, 0) + (row.estimate or 0)
    scaled = []
    for row in rows:
        if row.estimate and row.ci:
            share, ci = _with_interval(row.estimate / totals[row.group], *row.ci)
            row = replace(row, estimate=share, ci=ci)
        scaled.append(row)
    return scaled


def _number(value: float) -> float | None:
    return None if isnan(value) else value


def _with_interval(value: float, low: float, high: float) -> tuple[float | None, Interval | None]:
    return (None, None) if isnan(value) else (value, (min(low, value), max(high, value)))
