"""The terms of a formula over time: counts of coded items, their lags, and the calendar."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import product

from newscoder.core.errors import NewscoderError
from newscoder.regression.formula import Expression, Formula, written

SUMMARIES = ("count", "share", "sum")
HARMONICS = ("season[sin 1]", "season[cos 1]", "season[sin 2]", "season[cos 2]")
_MAX_LAG = 366


@dataclass(frozen=True)
class PeriodSummary:
    """A figure of the items of each period, such as `count(hope)`."""

    function: str
    label: str
    of: Expression = field(compare=False)


@dataclass(frozen=True)
class SeriesInput:
    """A column of the series or a summary of the archive, some periods earlier."""

    source: str | PeriodSummary
    lag: int = 0


@dataclass(frozen=True)
class SeriesFormula:
    formula: Formula
    """Each lag is a term, and the names in its expressions are keys of `inputs`."""
    inputs: Mapping[str, SeriesInput]
    lag_sums: Mapping[str, Sequence[Expression]]
    """By the label of a term with several lags, its terms."""

    @property
    def summaries(self) -> list[PeriodSummary]:
        return list(
            dict.fromkeys(i.source for i in self.inputs.values() if isinstance(i.source, PeriodSummary))
        )

    @property
    def longest_lag(self) -> int:
        return max(abs(each.lag) for each in self.inputs.values())

    def summaries_in(self, expression: Expression) -> list[str]:
        return [name for name in expression.columns if isinstance(self.inputs[name].source, PeriodSummary)]

    def plain_summary(self, term: Sequence[Expression]) -> SeriesInput | None:
        """Give the summary of a term that is nothing more."""
        if len(term) == 1 and isinstance(term[0].tree, ast.Name) and self.summaries_in(term[0]):
            return self.inputs[term[0].tree.id]
        return None

    def with_leads(self, leads: Mapping[PeriodSummary, int]) -> "SeriesFormula":
        """Add terms for the summaries of the following periods. `lag_sums` then holds those alone."""
        inputs, terms, sums = dict(self.inputs), list(self.formula.terms), {}
        for summary, last in leads.items():
            added = []
            for lead in range(1, last + 1):
                inputs[name := _name(summary.label, -lead)] = SeriesInput(summary, -lead)
                added.append(Expression(name, ast.Name(name, ast.Load())))
            sums[f"lag({summary.label}, -{last}:-1)" if last > 1 else added[0].label] = added
            terms += [(each,) for each in added]
        return SeriesFormula(replace(self.formula, terms=terms), inputs, sums)

    def without_summaries(self) -> "SeriesFormula":
        terms = [term for term in self.formula.terms if not any(map(self.summaries_in, term))]
        return SeriesFormula(replace(self.formula, terms=terms), self.inputs, {})


def series_formula(formula: Formula, smooth_season: bool) -> SeriesFormula:
    """With `smooth_season`, `season` stands for two pairs of waves, and else for the months of the year."""
    inputs = {name: SeriesInput(name) for name in formula.fixed_effects}

    def resolved(expression: Expression) -> Expression:
        return Expression(expression.label, _Resolver(inputs).visit(deepcopy(expression.tree)))

    factors = {factor: list(map(resolved, _spread(factor, smooth_season))) for factor in formula.factors}
    terms = [each for term in formula.terms for each in product(*(factors[factor] for factor in term))]
    sums = {
        term[0].label: factors[term[0]]
        for term in formula.terms
        if len(term) == 1 and "lag" in term[0].functions and len(factors[term[0]]) > 1
    }
    offsets = list(map(resolved, formula.offsets))
    whole = replace(formula, outcome=resolved(formula.outcome), terms=terms, offsets=offsets)
    return SeriesFormula(whole, inputs, sums)


def _spread(factor: Expression, smooth_season: bool) -> Iterator[Expression]:
    match factor.tree:
        case ast.Name(name) if name.casefold() == "season" and smooth_season:
            yield from (Expression(wave, ast.Name(wave, ast.Load())) for wave in HARMONICS)
        case ast.Call(ast.Name("lag"), [inner, ast.BinOp(first, ast.Mod(), last)], []):
            low, high = sorted([_lag(first), _lag(last)])
            for lag in range(low, high + 1):
                tree = ast.Call(ast.Name("lag", ast.Load()), [inner, ast.Constant(lag)], [])
                yield Expression(written(tree), tree)
        case _:
            yield factor


def _lag(node: ast.expr) -> int:
    match node:
        case ast.Constant(int(number)) if abs(number) <= _MAX_LAG:
            return number
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number))) if number <= _MAX_LAG:
            return -number
    raise NewscoderError(
        f'"{written(node)}" is no lag here. Write a whole number up to {_MAX_LAG}, as in lag(x, 1). '
        "A range, as in lag(x, 0:7), must be the outermost function of its term."
    )


def _name(label: str, lag: int) -> str:
    return f"lag({label}, {lag})" if lag else label


class _Resolver(ast.NodeTransformer):
    """Moves each lag inward to the columns and summaries, and gives those a name of their own."""

    def __init__(self, inputs: dict[str, SeriesInput], lag: int = 0) -> None:
        self.inputs, self.lag = inputs, lag

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._input(node.id, node.id)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        match node:
            case ast.Call(ast.Name("lag"), [inner], []):
                return _Resolver(self.inputs, self.lag + 1).visit(inner)
            case ast.Call(ast.Name("lag"), [inner, lag], []):
                return _Resolver(self.inputs, self.lag + _lag(lag)).visit(inner)
            case ast.Call(ast.Name(function), [inner], []) if function in SUMMARIES:
                label = written(node)
                return self._input(label, PeriodSummary(function, label, Expression(written(inner), inner)))
        return ast.Call(node.func, [self.visit(each) for each in node.args], node.keywords)

    def _input(self, label: str, source: str | PeriodSummary) -> ast.expr:
        self.inputs[name := _name(label, self.lag)] = SeriesInput(source, self.lag)
        return ast.Name(name, ast.Load())
