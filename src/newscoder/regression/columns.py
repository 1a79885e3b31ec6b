"""The columns into which a formula's terms spread: one for a number, and one for each level of a factor."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod

import formulaic
import numpy as np
import pandas as pd

from newscoder.core.errors import NewscoderError, some
from newscoder.regression.expressions import Values
from newscoder.regression.formula import Expression, Formula
from newscoder.regression.result import INTERCEPT

MAX_TERMS = 500
MAX_CELLS = 200_000_000
MAX_FIXED_EFFECTS = 5_000
_PART = re.compile(r"f(\d+)(?:\[(?:T\.)?(\d+)\])?")
"""One factor in the name that formulaic gives a column, with its level."""


@dataclass(frozen=True)
class Column:
    name: str
    parts: Sequence[tuple[Expression, int | None]]
    """It is their product. Each is a number, or whether a factor has this level."""

    def values(self, factor: Callable[[Expression], np.ndarray], size: int) -> np.ndarray:
        parts = (factor(each) if level is None else factor(each) == level for each, level in self.parts)
        return reduce(np.multiply, parts, np.ones(size))


def check_fixed_effects(levels: Sequence[np.ndarray]) -> None:
    if (number := sum(each.max() + 1 for each in levels)) > MAX_FIXED_EFFECTS:
        raise NewscoderError(f"There are {number:,} fixed effects, and the limit is {MAX_FIXED_EFFECTS:,}.")


def model_columns(formula: Formula, found: Mapping[Expression, Values], rows: int) -> list[Column]:
    """Formulaic knows which levels each term must leave out. It sees stand-ins of the factors only."""
    factors, terms = formula.factors, formula.terms
    sizes = {f: len(found[f].levels) for f in factors if found[f].is_factor}
    if single := [factor.label for factor, size in sizes.items() if size < 2]:
        raise NewscoderError(f'"{single[0]}" is the same for all rows. Take it out of the formula.')
    width = sum(prod(sizes.get(factor, 1) for factor in term) for term in terms)
    if width > MAX_TERMS or width * rows > MAX_CELLS:
        many = [f"{factor.label} ({size:,})" for factor, size in sizes.items() if size > 20]
        raise NewscoderError(
            f"The formula makes about {width:,} terms. The limit is {MAX_TERMS}, and {MAX_CELLS:,} terms "
            'times rows. Put a factor with many levels among the fixed effects, as in "y ~ x | outlet"'
            + (f": {some(many)}." if many else ".")
        )
    stand_ins = pd.DataFrame(
        {
            f"f{n}": pd.Categorical([0], range(sizes[f])) if f in sizes else [0.0]
            for n, f in enumerate(factors)
        },
        index=[0],
    )
    written = [":".join(f"f{factors.index(factor)}" for factor in term) for term in terms if term]
    has_intercept = () in terms or bool(formula.fixed_effects)
    names = (
        formulaic.Formula(" + ".join([str(int(has_intercept)), *written])).get_model_matrix(stand_ins).columns
    )

    def label(part: re.Match[str]) -> str:
        factor = factors[int(part[1])]
        level = part[2] and f"[{'T.' if 'T.' in part[0] else ''}{found[factor].levels[int(part[2])]}]"
        return factor.label + (level or "")

    return [
        Column(
            _PART.sub(label, name),
            [(factors[int(n)], int(at) if at else None) for n, at in _PART.findall(name)],
        )
        for name in names
        if name != INTERCEPT or not formula.fixed_effects
    ]
