"""How alike two groups of reports are, in wording, days, places and other fields."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from newscoder.linking.wording import strongest

WEIGHTS = {
    "constant": -6.0,
    "wording": 12.0,
    "same day": 1.25,
    "next day": -2.0,
    "other day": -8.0,
    "published together": 1.0,
    "published apart": -1.1,
    "same place": 1.25,
    "other place": -8.0,
    "same codes": 0.5,
    "other codes": -1.0,
    "same passages": 2.0,
}
"""The log odds that two groups are one event. People's links adjust them."""
WORDING = list(WEIGHTS).index("wording")

_USUAL_LIKENESS, _PRIOR_PAIRS = 0.5, 3
"""Two reports of one event have about this cosine, which counts like so many pairs for each report."""
_SAME_WORDS = 0.9
"""More alike is no further sign, so that a notice which is repeated every week stays apart by its day."""
_NEAR = 30 / 6371
"""On a globe of radius 1."""
_PAIRS_AT_ONCE = 20_000
_TERMS, _WINDOW, _NEIGHBOURS = 15, 12, 24


@dataclass(frozen=True)
class Profiles:
    """Each row adds up the reports of one group. A field's value counts by its confidence."""

    sizes: np.ndarray
    words: sparse.csr_array
    passages: sparse.csr_array
    days: sparse.csr_array
    """A column for each day, in order, with an empty one wherever days are left out."""
    places: sparse.csr_array
    codes: Sequence[sparse.csr_array]
    totals: np.ndarray
    """As the function `totals` lays them out."""

    def summed(self, group: np.ndarray) -> Self:
        """Add up the rows of each group. One in the group -1 is dropped."""
        rows = np.flatnonzero(group >= 0)
        shape = (group.max(initial=-1) + 1, len(group))
        adding = sparse.csr_array((np.ones(len(rows), np.float32), (group[rows], rows)), shape)
        tables = {
            name: adding @ getattr(self, name)
            for name in ("sizes", "words", "passages", "days", "places", "totals")
        }
        return replace(self, **tables, codes=[adding @ each for each in self.codes])

    def beside(self, other: Self) -> Self:
        """Give these rows, and then those of the other."""

        def stacked(first: sparse.csr_array, second: sparse.csr_array) -> sparse.csr_array:
            return sparse.vstack([first, second], format="csr")

        tables = {
            n: stacked(getattr(self, n), getattr(other, n)) for n in ("words", "passages", "days", "places")
        }
        sizes, totals = np.append(self.sizes, other.sizes), np.vstack([self.totals, other.totals])
        return replace(
            self, **tables, sizes=sizes, totals=totals, codes=list(map(stacked, self.codes, other.codes))
        )

    @cached_property
    def squares(self) -> np.ndarray:
        return np.asarray(self.words.multiply(self.words).sum(axis=1))

    @cached_property
    def cohesion(self) -> np.ndarray:
        """The mean cosine between a group's reports."""
        pairs, prior = self.sizes * (self.sizes - 1), _PRIOR_PAIRS * self.sizes
        return (np.maximum(self.squares - self.sizes, 0) + prior * _USUAL_LIKENESS) / (pairs + prior)

    @cached_property
    def _days_around(self) -> sparse.csr_array:
        size = self.days.shape[1]
        return self.days @ sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(size, size), format="csr")

    def products(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return _products(self.words, self.words, first, second)

    def features(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Give pairs x `WEIGHTS`. Wording is the mean cosine between the groups, over that within them."""
        pairs = self.sizes[first] * self.sizes[second]
        wording = self.products(first, second) / pairs / np.sqrt(self.cohesion[first] * self.cohesion[second])

        def compared(field: sparse.csr_array, others: Sequence[sparse.csr_array]) -> list[np.ndarray]:
            """Give the shares that agree with each of the others, and then the share that has both values."""
            mass = np.asarray(field.sum(axis=1))
            known = np.maximum(mass[first], 1) * np.maximum(mass[second], 1)
            shares = [_products(field, other, first, second) / known for other in others]
            return [*shares, mass[first] * mass[second] / known]

        same_day, next_day, dated = compared(self.days, [self.days, self._days_around])
        same_place, placed = compared(self.places, [self.places])
        located, position = self.totals[:, 0], self.totals[:, 1:4] / np.maximum(self.totals[:, :1], 1e-9)
        is_near = np.linalg.norm(position[first] - position[second], axis=1) < _NEAR
        same_place = np.where(is_near & (located[first] * located[second] > 0), placed, same_place)
        published, when = self.totals[:, 4], self.totals[:, 5] / np.maximum(self.totals[:, 4], 1)
        by_publication = (published[first] * published[second] > 0) * (1 - dated)
        same_codes, coded = np.zeros((2, len(first)))
        for field in self.codes:
            same, both = compared(field, [field])
            same_codes, coded = same_codes + same / len(self.codes), coded + both / len(self.codes)
        columns = [np.ones(len(first)), np.minimum(wording, _SAME_WORDS)]
        columns += [same_day, next_day, dated - same_day - next_day]
        columns += [by_publication, by_publication * np.log1p(np.abs(when[first] - when[second]))]
        columns += [same_place, placed - same_place, same_codes, coded - same_codes]
        return np.column_stack([*columns, _products(self.passages, self.passages, first, second) / pairs])


def totals(coordinates: np.ndarray, published: np.ndarray) -> np.ndarray:
    """Lay out each report's latitude and longitude and day of publication, or NaN, so that they add up."""
    latitude, longitude = np.radians(coordinates).T
    position = [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    return np.nan_to_num(
        np.column_stack([np.isfinite(latitude), *position, np.isfinite(published), published])
    )


def _products(
    left: sparse.csr_array, right: sparse.csr_array, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    found = np.zeros(len(first))
    for start in range(0, len(first) if left.nnz else 0, _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        found[part] = left[first[part]].multiply(right[second[part]]).sum(axis=1)
    return found


def candidates(profiles: Profiles) -> np.ndarray:
    """Give 2 x pairs worth comparing: reports close in time that share a telling word, or day and place.

    Each report meets a fixed number of others, so the work grows with the number of reports.
    """
    size, words = len(profiles.sizes), profiles.words.copy()
    words.data *= np.bincount(words.indices, minlength=words.shape[1])[words.indices] > 1
    terms = strongest(words, _TERMS).tocoo()
    day, place = (
        np.where(each.sum(axis=1) > 0, each.argmax(axis=1), -1) for each in (profiles.days, profiles.places)
    )
    having = np.flatnonzero((day >= 0) & (place >= 0))
    spot = (
        words.shape[1]
        + np.unique(day[having] * profiles.places.shape[1] + place[having], return_inverse=True)[1]
    )
    report, term = np.append(terms.row, having).astype(np.int32), np.append(terms.col, spot)
    order = np.lexsort([report, profiles.totals[report, 5], term])
    report, term, weight = report[order], term[order], np.append(terms.data, np.full(len(having), 0.3))[order]
    shared = sparse.csr_array((size, size), dtype=np.float32)
    for step in range(1, _WINDOW + 1):
        at = np.flatnonzero(term[step:] == term[:-step])
        products = (weight[at] * weight[at + step]).astype(np.float32)
        shared += sparse.csr_array((products, (report[at], report[at + step])), (size, size))
    nearest = strongest(shared + shared.T, _NEIGHBOURS)
    return np.array(sparse.triu(nearest + nearest.T, 1).nonzero())
