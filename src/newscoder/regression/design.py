"""From a formula and the data to the columns of a regression."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from newscoder.core.codes import with_codes
from newscoder.core.errors import NewscoderError, some
from newscoder.core.variable import Variable
from newscoder.regression.columns import check_fixed_effects, model_columns
from newscoder.regression.data import Data
from newscoder.regression.expressions import (
    FACTORS,
    OF_ALL_ROWS,
    Evaluator,
    Lookup,
    Values,
    overriding,
)
from newscoder.regression.formula import Expression, Formula
from newscoder.stats.glm import LOGIT, POISSON, Family
from newscoder.stats.imputation import CodedVariable, RegressionProblem


class RegressionDesign:
    """Its items are those of `data`, which has no blanks in the columns that no machine coded."""

    def __init__(self, formula: Formula, data: Data, family: Family) -> None:
        self.formula, self.data, self.family, self.evaluate = formula, data, family, Evaluator()
        named = dict.fromkeys(name for factor in formula.factors for name in factor.columns)
        self.predictors = [name for name in named if name in data.coded]
        self._refuse_misuse()
        self.found = {factor: self._first_values(factor) for factor in formula.factors}
        """For a coded factor, as people coded it."""
        self.outcome_values = self._first_values(formula.outcome)
        self.columns = model_columns(formula, self.found, data.size)
        self.shared = [
            column for column in self.columns if not any(self.is_coded(f) for f, _ in column.parts)
        ]
        self.varying = [column for column in self.columns if column not in self.shared]
        """The coefficients are in the order of `shared` and then `varying`."""

    def is_coded(self, expression: Expression) -> bool:
        return any(name in self.data.coded for name in expression.columns)

    def lookup(self, item: np.ndarray, values: np.ndarray) -> Lookup:
        """Give the columns of these items, had their coded predictors these values."""

        def column(name: str) -> Values:
            if name in self.data.observed:
                return self.data.observed[name].take(item)
            return replace(self.data.coded[name].human, data=values[:, self.predictors.index(name)])

        return column

    def factor(self, factor: Expression, column: Lookup) -> np.ndarray:
        values = self.evaluate(factor, column)
        return values.data if values.is_factor else values.numbers(factor.label)

    def problem(self) -> RegressionProblem:
        data = self.data
        covariates = np.empty((data.size, len(self.shared)))
        for place, column in enumerate(self.shared):
            covariates[:, place] = column.values(lambda factor: self.found[factor].data, data.size)
        offsets = [self._first_values(offset).data for offset in self.formula.offsets]
        effects = [data.groups[name] for name in self.formula.fixed_effects]
        check_fixed_effects(effects)
        return RegressionProblem(
            family=self.family,
            outcome=self.outcome,
            covariates=covariates,
            weights=data.weights,
            gaps=data.gaps,
            known=data.known,
            predictors=[data.coded[name].coded for name in self.predictors],
            columns=self._varying_columns,
            applies=data.applies,
            fixed_effects=effects,
            clusters=data.groups[data.cluster] if data.cluster else None,
            offset=np.sum(offsets, axis=0) if offsets else None,
            trusts_machine=data.trusts_machine,
        )

    def _varying_columns(self, item: np.ndarray, values: np.ndarray) -> sparse.csr_array:
        """A value that only the machine gave may have no logarithm. Any number will do in its place."""
        lookup, needed = (
            self.lookup(item, values),
            {factor for each in self.varying for factor, _ in each.parts},
        )
        factors = {f: np.nan_to_num(self.factor(f, lookup), posinf=0, neginf=0) for f in needed}
        columns = [
            sparse.csc_array(each.values(factors.__getitem__, len(item))[:, None]) for each in self.varying
        ]
        return sparse.hstack(columns).tocsr()

    @cached_property
    def outcome(self) -> CodedVariable | np.ndarray:
        outcome, data = self.formula.outcome, self.data
        truth = self.outcome_values.data
        given = truth[np.isfinite(truth)]
        is_binary = bool(np.isin(given, (0, 1)).all())
        if self.family is LOGIT and not is_binary:
            raise NewscoderError(
                f'A logit needs an outcome of 0 and 1, and "{outcome.label}" has '
                f"{some(f'{x:g}' for x in np.unique(given))}. For one value against the rest, write "
                f"I({outcome.label} == {given.max():g})."
            )
        if self.family is POISSON and (given < 0).any():
            raise NewscoderError(f'A Poisson model needs counts, and "{outcome.label}" has {given.min():g}.')
        if not self.is_coded(outcome):
            return truth
        machine = data.lookup("machine")
        codes = self._as_outcome(self.evaluate(outcome, machine)).data
        name = next(name for name in outcome.columns if name in data.coded)
        expected, first = codes, data.coded[name]
        if first.chances is not None:
            expected = np.zeros(data.size)
            for code, chances in enumerate(first.chances.T):
                certain = replace(first.human, data=np.full(data.size, float(code)))
                values = self.evaluate(outcome, overriding(machine, name, certain))
                expected += chances * self._as_outcome(values).data
        usable = np.isfinite(expected)
        scores = np.where(usable, expected, expected[usable].mean() if usable.any() else 0)
        return CodedVariable(truth, codes, scores[:, None], 2 if is_binary else 0)

    def _as_outcome(self, values: Values) -> Values:
        label = self.formula.outcome.label
        if values.is_factor and len(values.levels) == 2:
            values = replace(values, positive=with_codes(Variable(label, ()), values.levels).positive_index)
        elif values.is_factor and not values.is_ordered:
            raise NewscoderError(
                f'The outcome "{label}" has {len(values.levels)} codes without an order. For one against '
                f"the rest, write I({label} == '{values.levels[0]}'). For a scale, write as.numeric({label})."
            )
        return replace(values, data=values.numbers(label), is_factor=False)

    def _first_values(self, expression: Expression) -> Values:
        """Work an expression out for all items, with the people's codes, and refuse what has no value."""
        lookup = self.data.lookup("human")
        values = self.evaluate(expression, lookup)
        if expression is self.formula.outcome:
            values = self._as_outcome(values)
        elif not values.is_factor:
            values = replace(values, data=values.numbers(expression.label))
        lacking = ~np.isfinite(values.data)
        for name in expression.columns:
            lacking &= ~np.isnan(lookup(name).data)
        if lacking.any():
            raise NewscoderError(
                f"{expression.label} has no value for {lacking.sum():,} of the items, such as "
                f"{some(self.data.ids[lacking][:3])}. For the logarithm of a count, write log(x + 1)."
            )
        return values

    def _refuse_misuse(self) -> None:
        formula, coded = self.formula, self.data.coded
        if both := [name for name in formula.outcome.columns if name in self.predictors]:
            raise NewscoderError(f'"{both[0]}" is on both sides of the formula. Take it out of one.')
        for expression in filter(self.is_coded, formula.expressions):
            functions = set(expression.functions)
            name = next(name for name in expression.columns if name in coded)
            is_plain = (
                len(expression.columns) == 1 and len(expression.functions) == 1 and coded[name].human.levels
            )
            if unfit := functions & {*OF_ALL_ROWS, "offset", *(() if is_plain else FACTORS)}:
                raise NewscoderError(
                    f'{min(unfit)}() needs the true value of "{name}" for all items, and a machine coded it. '
                    f"Use it as it is, or with fixed numbers, as in I({name} / 10)."
                )
