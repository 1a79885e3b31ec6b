"""Linear, logit and Poisson models, fitted to weighted cases of which several may belong to one item."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse, special

Elementwise = Callable[[np.ndarray], np.ndarray]

_AT_ONCE = 20_000
_MAX_STEPS = 40
_MAX_LEAP = 5
"""One step moves no case's linear predictor further, unless the model is linear."""
_COLLINEAR = 1e-11
"""A column is redundant if the others leave less than this part of its sum of squares."""


@dataclass(frozen=True)
class Family:
    name: str
    mean: Elementwise
    """Of the linear predictor."""
    slope: Elementwise
    """The derivative of the mean, given the mean."""
    link: Elementwise


LINEAR = Family("linear", lambda eta: eta, np.ones_like, lambda mean: mean)
LOGIT = Family(
    "logit", special.expit, lambda p: p * (1 - p), lambda p: special.logit(np.clip(p, 1e-3, 1 - 1e-3))
)
POISSON = Family(
    "poisson",
    lambda eta: np.exp(np.minimum(eta, 50)),
    lambda mean: mean,
    lambda mean: np.log(np.maximum(mean, 0) + 0.1),
)
FAMILIES = {family.name: family for family in (LINEAR, LOGIT, POISSON)}


class NoFit(Exception):
    """The equations have no single solution. `columns` are those to blame, as far as is known."""

    def __init__(self, columns: Iterable[int] = ()) -> None:
        self.columns = [int(column) for column in columns]


class Collinear(NoFit):
    """The last column is a combination of the others, or of the fixed effects."""


class Separated(NoFit):
    """The columns' coefficients grow without end."""


@dataclass(frozen=True)
class Cases:
    """The rows of a regression. Its columns are those of `shared`, then of `varying`.

    An item whose codes are in doubt has a case for each code that it may have. Columns that do not depend on
    those codes are stored once, so that a million items fit in memory.
    """

    shared: np.ndarray
    """Items x columns."""
    item: np.ndarray
    varying: sparse.csr_array
    """Cases x columns. The last `absorbed` are fixed effects, which may be redundant."""
    outcome: np.ndarray
    weight: np.ndarray
    """May be negative."""
    offset: np.ndarray
    absorbed: int = 0

    @property
    def terms(self) -> int:
        return self.shared.shape[1] + self.varying.shape[1] - self.absorbed

    def take(self, rows: np.ndarray) -> "Cases":
        items, item = np.unique(self.item[rows], return_inverse=True)
        rest = (part[rows] for part in (self.varying, self.outcome, self.weight, self.offset))
        return Cases(self.shared[items], item, *rest, self.absorbed)  # type: ignore[call-arg]

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        split = self.shared.shape[1]
        return (self.shared @ coefficients[:split])[self.item] + self.varying @ coefficients[split:]

    def total(self, values: np.ndarray) -> np.ndarray:
        """Give X'v."""
        return np.concatenate([self._by_item(values) @ self.shared, values @ self.varying])

    def gram(self, values: np.ndarray) -> np.ndarray:
        """Give X'VX."""
        totals, weighted = self._by_item(values), sparse.diags_array(values) @ self.varying
        parts = (slice(start, start + _AT_ONCE) for start in range(0, len(totals), _AT_ONCE))
        top = sum(self.shared[part].T @ (totals[part, None] * self.shared[part]) for part in parts)
        cross = (weighted.T @ dummies(self.item, len(totals))) @ self.shared
        return np.block([[top, cross.T], [cross, (self.varying.T @ weighted).toarray()]])

    def _by_item(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.item, values, len(self.shared))


def dummies(levels: np.ndarray, size: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(levels)), levels, np.arange(len(levels) + 1)), (len(levels), size))


@dataclass(frozen=True)
class Solution:
    cases: Cases
    family: Family
    coefficients: np.ndarray
    solve: Elementwise
    """Multiplies by the inverse Hessian."""

    @cached_property
    def means(self) -> np.ndarray:
        return self.family.mean(self.cases.times(self.coefficients) + self.cases.offset)

    @cached_property
    def _information(self) -> np.ndarray:
        return np.clip(self.cases.weight, 0, 1) * self.family.slope(self.means)

    def sandwich(self, directions: np.ndarray, unit: np.ndarray) -> tuple[np.ndarray, ...]:
        """Give each contrast's variance, its whole leverage, and how many equal units would tell as much.

        `directions` are the contrasts after `solve`, and `unit` numbers each case's item or cluster.
        """
        residuals = self.cases.weight * (self.cases.outcome - self.means)
        variance, total, squares = np.zeros((3, directions.shape[1]))
        for rows in _whole_units(unit):
            reach = self.cases.take(rows).times(directions)
            starts = np.append(np.flatnonzero(np.diff(unit[rows], prepend=-1)), len(rows))
            scores, leverage = (
                sparse.csr_array((weights[rows], np.arange(len(rows)), starts)) @ values
                for weights, values in ((residuals, reach), (self._information, reach**2))
            )
            variance += np.einsum("ij,ij->j", scores, scores)
            total += leverage.sum(axis=0)
            squares += np.einsum("ij,ij->j", leverage, leverage)
        return variance, total, total**2 / np.maximum(squares, 1e-300)

    def leverage(self, directions: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Say how much each contrast rests on these cases."""
        total = np.zeros(directions.shape[1])
        for part in np.array_split(rows, 1 + len(rows) // _AT_ONCE):
            total += self._information[part] @ self.cases.take(part).times(directions) ** 2
        return total


def _whole_units(unit: np.ndarray) -> Iterator[np.ndarray]:
    order = np.argsort(unit, kind="stable")
    starts = np.unique(np.searchsorted(unit[order], unit[order[::_AT_ONCE]]))
    yield from np.split(order, starts[1:])


def solve(cases: Cases, family: Family, step_done: Callable[[], None] = lambda: None) -> Solution:
    """Find the coefficients at which the weighted scores add up to zero, by Newton's method."""
    present = np.clip(cases.weight, 0, 1)
    gram = cases.gram(present)
    _refuse_collinear(gram, cases.terms)
    # The first guess gives every case the mean outcome.
    level = family.link(np.average(cases.outcome, weights=present)) - np.average(
        cases.offset, weights=present
    )
    coefficients = solver(gram, cases.terms)(cases.total(present * level))
    sizes = np.sqrt(np.diag(gram) / present.sum())[: cases.terms]
    step = np.zeros_like(coefficients)
    for _ in range(_MAX_STEPS):
        means = family.mean(cases.times(coefficients) + cases.offset)
        try:
            inverse = solver(cases.gram(cases.weight * family.slope(means)), cases.terms)
        except linalg.LinAlgError:
            break
        step = inverse(cases.total(cases.weight * (cases.outcome - means)))
        if family is LINEAR or (np.abs(step[: cases.terms]) * sizes).max() < 1e-7:
            return Solution(cases, family, coefficients + step, inverse)
        coefficients = coefficients + step * min(1, _MAX_LEAP / np.abs(cases.times(step)).max())
        step_done()
    if np.abs(cases.times(coefficients)).max() < 15 or family is LINEAR:
        raise NoFit
    moves = np.abs(step) * np.sqrt(np.diag(gram) / present.sum())
    raise Separated(np.flatnonzero(moves > 0.05 * moves.max()))


def solver(matrix: np.ndarray, terms: int) -> Elementwise:
    """A trace of ridge on the fixed effects lets some be redundant, or predict their items perfectly."""
    diagonal = np.diag(matrix)
    if (diagonal[:terms] <= 0).any() or not np.isfinite(diagonal).all():
        raise linalg.LinAlgError
    ridge = np.where(np.arange(len(matrix)) < terms, 0, 1e-12 * np.abs(diagonal) + 1e-9)
    factor = linalg.cho_factor(matrix + np.diag(ridge), overwrite_a=True)
    return lambda values: linalg.cho_solve(factor, values)


def _refuse_collinear(gram: np.ndarray, terms: int) -> None:
    """Sweep out the fixed effects, and then each column in its turn."""
    scale = np.sqrt(np.maximum(np.diag(gram)[:terms], 1e-300))
    left = gram[:terms, :terms]
    if len(gram) > terms:
        left = left - gram[:terms, terms:] @ solver(gram[terms:, terms:], 0)(gram[terms:, :terms])
    left = left / np.outer(scale, scale)
    rest = left.copy()
    for column in range(terms):
        if rest[column, column] < (_COLLINEAR if len(gram) == terms else 100 * _COLLINEAR):
            parts = np.abs(np.linalg.solve(left[:column, :column], left[:column, column]))
            raise Collinear([*np.flatnonzero(parts > 1e-4), column])
        rest -= np.outer(rest[column], rest[column] / rest[column, column])
