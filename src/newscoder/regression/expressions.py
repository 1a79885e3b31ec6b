"""Work out a formula's expressions. Only the arithmetic and the functions listed here exist."""

import ast
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from newscoder.core.codes import as_number
from newscoder.core.errors import NewscoderError, some
from newscoder.core.variable import code_key
from newscoder.regression.formula import Expression, written

_ARITHMETIC: Mapping[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: lambda x: 1 - np.sign(np.abs(x)),
    ast.And: np.minimum,
    ast.Or: np.maximum,
}
_COMPARISONS: Mapping[type, Callable[..., Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_NUMERIC: Mapping[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs")},
    "as.numeric": np.asarray,
    "offset": np.asarray,
}
FACTORS = ("factor", "as.factor", "C", "relevel")
OF_ALL_ROWS = ("scale", "center")
_FUNCTIONS = ("I", *_NUMERIC, *FACTORS, *OF_ALL_ROWS)


@dataclass(frozen=True)
class Values:
    """A column, or what a formula makes of it."""

    data: np.ndarray
    """Numbers, or positions among the `levels`. NaN is a blank."""
    levels: Sequence[str] = ()
    is_factor: bool = False
    """Whether it enters a model with a term for each level, and not as a number."""
    positive: int | None = None
    """Of two levels, the one that counts as 1."""
    is_ordered: bool = False
    labels: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_discrete(self) -> bool:
        """Whether it is a factor, or all 0 and 1."""
        return self.is_factor or bool(((self.data == 0) | (self.data == 1) | np.isnan(self.data)).all())

    def take(self, rows: np.ndarray | slice) -> "Values":
        return replace(self, data=self.data[rows])

    def without_unused_levels(self) -> "Values":
        if not self.is_factor:
            return self
        used, data = np.unique(self.data, return_inverse=True)
        return replace(self, data=data.astype(float), levels=[self.levels[int(level)] for level in used])

    def mapped(self, by_level: Sequence[float | None] | np.ndarray) -> np.ndarray:
        return np.array([*by_level, np.nan], dtype=float)[np.nan_to_num(self.data, nan=-1).astype(int)]

    def numbers(self, name: str) -> np.ndarray:
        if not self.levels:
            return self.data
        if self.positive is not None:
            return self.mapped(np.arange(2) == self.positive)
        if None in (numbers := [as_number(level) for level in self.levels]):
            raise NewscoderError(
                f'"{name}" holds words such as "{self.levels[numbers.index(None)]}", where the formula needs '
                f"numbers. For one of them against the rest, write I({name} == '{self.levels[0]}')."
            )
        return self.mapped(numbers)

    def describe(self, place: int) -> str:
        level = self.levels[place]
        return f'"{level}"' + (f" ({self.labels[level]})" if self.labels.get(level, level) != level else "")

    def place(self, level: object, name: str) -> int:
        for place, known in enumerate(self.levels):
            if code_key(str(level)) in (code_key(known), code_key(self.labels.get(known, known))):
                return place
        if self.positive is not None and level in (0, 1):
            return self.positive if level else 1 - self.positive
        raise NewscoderError(f'"{name}" never has the value "{level}". It has {some(self.levels, 12)}.')


Lookup = Callable[[str], Values]


def overriding(column: Lookup, name: str, values: Values) -> Lookup:
    return lambda asked: values if asked == name else column(asked)


class Evaluator:
    """Remembers the levels, mean and spread that it first finds, so that other rows are treated alike."""

    def __init__(self) -> None:
        self._found: dict[ast.AST, Any] = {}

    def __call__(self, expression: Expression, column: Lookup) -> Values:
        with np.errstate(all="ignore"):
            return self._value(expression.tree, column)

    def _value(self, node: ast.expr, column: Lookup) -> Values:
        def numbers(part: ast.expr) -> np.ndarray:
            return self._value(part, column).numbers(ast.unparse(part))

        match node:
            case ast.Name(name):
                return column(name)
            case ast.Constant(int() | float() as number):
                return Values(np.array(float(str(number))))
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return Values(_ARITHMETIC[type(op)](numbers(left), numbers(right)))
            case ast.UnaryOp(op, operand) if type(op) in _ARITHMETIC:
                return Values(_ARITHMETIC[type(op)](numbers(operand)))
            case ast.BoolOp(op, parts):
                return Values(
                    reduce(_ARITHMETIC[type(op)], (np.sign(np.abs(numbers(part))) for part in parts))
                )
            case ast.Compare(left, [ast.In()], [ast.Call(ast.Name("c"), [_, *_] as choices)]):
                return Values(np.maximum.reduce([self._compare(left, ast.Eq, c, column) for c in choices]))
            case ast.Compare(left, [sign], [right]) if type(sign) in _COMPARISONS:
                return Values(self._compare(left, type(sign), right, column))
            case ast.Call(ast.Name("I"), [inner], []):
                return self._value(inner, column)
            case ast.Call(ast.Name(name), [inner], []) if name in _NUMERIC:
                return Values(_NUMERIC[name](numbers(inner)))
            case ast.Call(ast.Name(name), [inner], []) if name in OF_ALL_ROWS:
                data = numbers(inner)
                mean, spread = self._found.setdefault(node, (np.nanmean(data), np.nanstd(data, ddof=1)))
                return Values((data - mean) / (spread if name == "scale" else 1))
            case ast.Call(ast.Name(name), [inner], []) if name in FACTORS:
                return self._factor(inner, column)
            case ast.Call(ast.Name("relevel"), [inner, first], []) | ast.Call(
                ast.Name("relevel"), [inner], [ast.keyword("ref", first)]
            ) if (level := _constant(first)) is not None:
                values = self._factor(inner, column)
                place = values.place(level, ast.unparse(inner))
                order = sorted(range(len(values.levels)), key=lambda other: other != place)
                levels = [values.levels[other] for other in order]
                return replace(values, data=values.mapped(np.argsort(order)), levels=levels)
        raise NewscoderError(
            f"The formula cannot work out {written(node)}. It knows arithmetic, comparisons, and these "
            f"functions of one column: {', '.join(_FUNCTIONS)}."
        )

    def _factor(self, node: ast.expr, column: Lookup) -> Values:
        values = self._value(node, column)
        if values.levels:
            return replace(values, is_factor=True, positive=None)
        if node not in self._found:
            self._found[node] = np.unique(values.data[np.isfinite(values.data)])
        numbers = self._found[node]
        data = np.where(np.isin(values.data, numbers), np.searchsorted(numbers, values.data), np.nan)
        return Values(data, [f"{number:.15g}" for number in numbers], is_factor=True)

    def _compare(self, left: ast.expr, sign: type, right: ast.expr, column: Lookup) -> np.ndarray:
        """A variable is compared by its codes as the sheet spells them, and a date as its text."""
        values, name, constant = self._value(left, column), ast.unparse(left), _constant(right)
        compare = _COMPARISONS[sign]
        if values.levels and constant is not None and sign in (ast.Eq, ast.NotEq):
            return values.mapped(compare(np.arange(len(values.levels)), values.place(constant, name)))
        if isinstance(constant, str) and as_number(constant) is None:
            if not values.levels or not all(level[:4].isdigit() for level in values.levels):
                raise NewscoderError(f'"{name}" cannot be compared with "{constant}" in this way.')
            return values.mapped([compare(level[: len(constant)], constant) for level in values.levels])
        if isinstance(constant, str):
            other = np.array(as_number(constant))
        else:
            other = self._value(right, column).numbers(ast.unparse(right))
        numbers = (values if constant is None else replace(values, positive=None)).numbers(name)
        return np.where(np.isnan(numbers + other), np.nan, compare(numbers, other))


def _constant(node: ast.expr) -> str | float | None:
    match node:
        case ast.Constant(str() | int() | float() as value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
    return None
