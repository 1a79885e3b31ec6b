"""From a formula and the joined inputs to the rows and columns of a regression over time."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.sheet import find_column
from newscoder.regression.columns import Column, check_fixed_effects, model_columns
from newscoder.regression.expressions import Evaluator, Values
from newscoder.regression.formula import Expression
from newscoder.regression.series.inputs import Inputs
from newscoder.regression.series.terms import PeriodSummary, SeriesFormula
from newscoder.stats.cell_counts import Count
from newscoder.stats.glm import dummies
from newscoder.stats.series import Dependence, SeriesProblem, shifted
from newscoder.stats.series_model import SeriesModel

_MIN_PERIODS = 24
_PERIODS_PER_TERM = 2


class SeriesDesign:
    """With `raw`, the machine's codes are taken for true."""

    def __init__(self, terms: SeriesFormula, inputs: Inputs, family: str, raw: bool = False) -> None:
        self.terms, self.formula, self.inputs, self.family = terms, terms.formula, inputs, family
        self.evaluate = Evaluator()
        self.uncertain = [] if raw else [s for s, each in inputs.counts.items() if not each.is_exact]
        names = [*self.formula.columns, *self.formula.fixed_effects]
        whole = {name: self._on_grid(name, raw) for name in names}
        self.rows = np.sort(inputs.cells)
        self.dropped: dict[str, int] = {}
        """By name, the rows that are left out for want of its value."""
        for name, values in whole.items():
            if (lacking := np.isnan(values.data[self.rows])).any():
                self.dropped[name], self.rows = int(lacking.sum()), self.rows[~lacking]
        self.values = {name: values.take(self.rows).without_unused_levels() for name, values in whole.items()}
        self._check_periods(_MIN_PERIODS)
        self.found = {factor: self._checked(factor) for factor in self.formula.factors}
        self.columns = model_columns(self.formula, self.found, len(self.rows))
        self._check_periods(_PERIODS_PER_TERM * len(self.columns) // len(inputs.grid.regions))

    @property
    def periods(self) -> np.ndarray:
        return np.unique(self.rows % self.inputs.grid.periods)

    def _on_grid(self, name: str, raw: bool) -> Values:
        given = self.terms.inputs[name]
        if isinstance(given.source, PeriodSummary):
            counted = self.inputs.counts[given.source]
            values = Values(counted.raw if raw else counted.expected)
        else:
            values = self.inputs.columns[given.source]
        return replace(values, data=shifted(values.data, self.inputs.grid.periods, given.lag))

    def _check_periods(self, needed: int) -> None:
        if len(self.periods) < needed:
            per, lost = self.inputs.grid.per, some(f"{name} ({n:,})" for name, n in self.dropped.items())
            raise NewscoderError(
                f"Only {count(len(self.periods), per)} can be used, and this model needs at least {needed}."
                + (f" Rows lack a value of {lost}." if lost else "")
                + " Take a longer series, shorter periods or fewer terms."
            )

    def _factor(self, expression: Expression, values: Mapping[str, Values]) -> Values:
        found = self.evaluate(expression, values.__getitem__)
        return found if found.is_factor else replace(found, data=found.numbers(expression.label))

    def _checked(self, expression: Expression) -> Values:
        values = self._factor(expression, self.values)
        if (lacking := ~np.isfinite(values.data)).any():
            raise NewscoderError(
                f"{expression.label} has no value in {count(int(lacking.sum()), 'row')}, such as "
                f"{self.inputs.grid.place(self.rows[lacking][0])}. For the logarithm of a count, write "
                "log(x + 1)."
            )
        return values

    def _uncertain_in(self, expression: Expression) -> list[str]:
        return [name for name in expression.columns if self.terms.inputs[name].source in self.uncertain]

    def problem(self) -> SeriesProblem:
        size = len(self.rows)
        columns = np.empty((size, len(self.columns)))
        for place, column in enumerate(self.columns):
            columns[:, place] = column.values(lambda factor: self.found[factor].data, size)
        effects = [pd.factorize(self.values[name].data)[0] for name in self.formula.fixed_effects]
        check_fixed_effects(effects)
        groups = [sparse.csr_array((size, 0)), *(dummies(levels, levels.max() + 1) for levels in effects)]
        if coded := [each.label for each in self.formula.offsets if self._uncertain_in(each)]:
            raise NewscoderError(f"{coded[0]} needs exact counts, and a machine coded them. Make it a term.")
        names = [name for factor in self.formula.factors for name in self._uncertain_in(factor)]
        used = [s for s in self.uncertain if any(self.terms.inputs[name].source == s for name in names)]
        return SeriesProblem(
            model=SeriesModel(self.family, self.suppressed_range()),
            periods=self.inputs.grid.periods,
            rows=self.rows,
            outcome=self._outcome(bool(used)),
            columns=columns,
            offset=sum((self._checked(each).data for each in self.formula.offsets), np.zeros(size)),
            groups=sparse.hstack(groups, format="csr"),
            counts=[self.inputs.counts[summary] for summary in used],
            dependences=[d for place in range(len(self.columns)) for d in self._dependences(place, used)],
        )

    def _dependences(self, place: int, used: list[PeriodSummary]) -> Iterator[Dependence]:
        """Only a column that is a straight line in the counts can be corrected."""
        column = self.columns[place]
        names = list(dict.fromkeys(name for factor, _ in column.parts for name in self._uncertain_in(factor)))
        if not names:
            return
        zeros = dict.fromkeys(names, 0.0)
        base = self._column_at(column, zeros)
        slopes = {name: self._column_at(column, zeros | {name: 1}) - base for name in names}
        straight = base + sum(slopes[name] * self.values[name].data for name in names)
        is_factor = any(
            self.found[factor].is_factor and self._uncertain_in(factor) for factor, _ in column.parts
        )
        if is_factor or not np.allclose(straight, self._column_at(column, {})):
            raise NewscoderError(
                f"The machine's mistakes cannot be corrected in {column.name}. Use {names[0]} as it is, "
                f"divided by a number as in I({names[0]} / 10), or crossed with a column of the series."
            )
        for name, slope in slopes.items():
            given = self.terms.inputs[name]
            yield Dependence(place, used.index(given.source), given.lag, slope)  # type: ignore[arg-type]

    def _column_at(self, column: Column, settings: Mapping[str, float]) -> np.ndarray:
        size = len(self.rows)
        values = self.values | {name: Values(np.full(size, value)) for name, value in settings.items()}
        return column.values(lambda factor: self._factor(factor, values).data, size)

    def _outcome(self, has_uncertain_terms: bool) -> np.ndarray | Count:
        outcome = self.formula.outcome
        if any(name in factor.columns for name in outcome.columns for factor in self.formula.factors):
            raise NewscoderError(f'"{outcome.label}" is on both sides of the formula. Take it out of one.')
        if self._uncertain_in(outcome):
            given = self.terms.plain_summary([outcome])
            if not given or given.lag:
                raise NewscoderError(
                    f"The machine's mistakes cannot be corrected in {outcome.label}. As the outcome, write "
                    "count(VAR) or share(VAR) and nothing more."
                )
            if has_uncertain_terms:
                raise NewscoderError(
                    "The outcome and a term are both counted from the machine's codes, whose mistakes in "
                    "one go with those in the other. Take one side from the series, or have people code all "
                    "items."
                )
            return self.inputs.counts[given.source]  # type: ignore[index]
        values = self._checked(outcome)
        numbers = values.numbers(outcome.label)
        if self.family != "linear" and (numbers < 0).any():
            place = self.inputs.grid.place(self.rows[numbers.argmin()])
            raise NewscoderError(
                f'A model of counts cannot take {numbers.min():g}, the "{outcome.label}" of {place}.'
            )
        return self.inputs.grid.filled(self.rows, numbers)

    def suppressed_cells(self) -> pd.Series:
        """Give the cells of the outcome's column that the agency did not publish."""
        table = self.inputs.table
        for name in self.formula.outcome.columns:
            if (column := find_column(name, table.frame.columns)) and table.suppressed(column).any():
                return table.frame[column][table.suppressed(column)]
        return pd.Series([], dtype=str)

    def suppressed_range(self) -> tuple[float, float] | None:
        """Small values are the suppressed ones. They lie below all that were published, or all but zero."""
        cells, outcome = self.suppressed_cells(), self.formula.outcome
        if cells.empty:
            return None
        if outcome.columns != [outcome.label]:
            raise NewscoderError(
                f'{self.inputs.table.name} has suppressed cells in "{cells.name}", such as row '
                f"{cells.index[0]}. To allow for them, the outcome must be that column and nothing more."
            )
        published = self.values[outcome.label].data
        smallest = published[published > 0].min(initial=np.inf)
        limits = [int(found[0]) for cell in cells.unique() if (found := re.search(r"\d+", cell))]
        bound = min(smallest, max(limits, default=np.inf))
        if self.family != "linear":
            lowest = 1 if (published == 0).any() else 0
            return (lowest, np.ceil(bound) - 1) if bound > lowest else None
        if published.min() <= 0:
            raise NewscoderError(
                f'"{outcome.label}" has zeros and suppressed cells, and a linear model cannot take both.',
                "Take --family poisson or negbin.",
            )
        return -np.inf, bound - 0.5 if (published % 1 == 0).all() else bound
