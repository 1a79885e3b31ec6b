"""Choose the rows of a sample, for each purpose."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from newscoder.archive.groups import NO_GROUP, Groups
from newscoder.archive.population import Population
from newscoder.core.errors import count
from newscoder.core.run import warn
from newscoder.core.variable import Variable
from newscoder.sampling.active_learning import pick_for_training
from newscoder.stats import sampling
from newscoder.stats.prevalence import MIN_CHECKED
from newscoder.text.duplicates import duplicate_groups

TextsOf = Callable[[np.ndarray], list[str]]

_POOL = 10
"""A pilot looks for copies among this many random texts for each that is wanted."""
_SMALLEST_POOL = 2_000


@dataclass(frozen=True)
class PickedItems:
    rows: np.ndarray
    """Of the archive, in the order in which people should code them."""
    weights: np.ndarray | None = None
    skipped: Sequence[tuple[str, ...]] = ()
    """For each row, as in `DrawnRow`."""
    facts: dict[str, Any] = field(default_factory=dict)


def for_validation(
    population: Population, variables: Sequence[Variable], groups: Groups, rows: np.ndarray, n: int, seed: int
) -> PickedItems:
    """Draw uncertain items and rare codes a little more often."""
    categories = [variable for variable in variables if not variable.is_marked]
    interests = sampling.interest(chances[rows] for chances in _probabilities(population, categories))
    strata = groups.of_item[rows] - NO_GROUP  # the items in no group are a stratum too
    chances = sampling.inclusion_chances(interests, strata, min(n, len(rows)))
    drawn = sampling.draw(chances, strata, seed)
    _warn_of_thin_groups(strata, drawn)
    return PickedItems(rows[drawn], sampling.sampling_weights(chances, drawn))


def for_pilot(
    groups: Groups, rows: np.ndarray, done: np.ndarray, n: int, texts_of: TextsOf, seed: int
) -> PickedItems:
    """Draw in two phases: a random pool, and then from one random copy of each story in it.

    That copy carries the weight of all, so the sample still stands for every item. Copies of the rows
    `done` are passed over.
    """
    strata, size = groups.of_item[rows] - NO_GROUP, max(_POOL * n, _SMALLEST_POOL)
    while True:
        first_chances = sampling.inclusion_chances(np.ones(1), strata, min(size, len(rows)))
        pool = sampling.draw(first_chances, strata, seed)
        stories = duplicate_groups(texts_of(np.concatenate([done, rows[pool]])))[len(done) :] - len(done)
        firsts, copies = np.unique(stories[stories >= 0], return_counts=True)
        if len(firsts) >= n or size >= len(rows):
            break
        size *= _POOL
    if not len(pool := pool[firsts]):
        return PickedItems(pool)
    stands_for = copies / first_chances[pool]
    wanted = sampling.inclusion_chances(np.ones(1), strata, min(n, len(rows)))[pool]
    chances = sampling.capped(stands_for * wanted, min(n, len(pool)))
    drawn = sampling.draw(chances, strata[pool], seed + 1)
    _warn_of_thin_groups(strata, pool[drawn])
    weights = stands_for[drawn] / chances[drawn]
    return PickedItems(rows[pool[drawn]], weights * len(rows) / weights.sum())


def for_training(
    population: Population,
    variables: Sequence[Variable],
    free: np.ndarray,
    sampled: np.ndarray,
    n: int,
    texts_of: TextsOf,
    seed: int,
) -> PickedItems:
    """`free` and `sampled` mark the items to pick from, and those of random samples."""
    meta, done = population.archive.meta, np.flatnonzero(population.kept & ~free)
    # The sampled items compete like the others, and so take their share of the picks.
    size = n + (0 if not sampled.any() else min(sampled.sum(), 10 + 2 * n * sampled.sum() // free.sum()))
    hashes = set(meta.training_hashes if meta else ())
    eligible = np.flatnonzero(free | sampled)
    picks = pick_for_training(
        _probabilities(population, variables), texts_of, size, eligible, done, hashes, seed
    )
    return without_sampled(population, picks, sampled, n)


def without_sampled(
    population: Population, picks: np.ndarray, sampled: np.ndarray, n: int | None
) -> PickedItems:
    """Take the items of random samples out of the picks, and note each at the pick that follows it.

    Once the picks are known, the sample stands for the other items, and these are not like those.
    """
    places = np.flatnonzero(~sampled[picks])[:n]
    starts = np.concatenate([[0], places[:-1] + 1])
    skipped = [
        tuple(population.archive.ids(picks[start:end])) if start < end else ()
        for start, end in zip(starts, places, strict=False)
    ]
    return PickedItems(picks[places], skipped=skipped)


def _probabilities(population: Population, variables: Sequence[Variable]) -> Iterator[np.ndarray]:
    """Give items x codes for each variable that a machine coded. An abstention is as doubtful as can be."""
    for variable in filter(population.has_model, variables):
        if variable.is_marked:
            wrong = np.minimum(population.marks.doubts(variable), 0.5).astype(np.float32)
            yield np.column_stack([wrong, 1 - wrong]) * ~population.archive.empty[:, None]
        else:
            machine, eligible, abstained = population.machine(variable)
            chances = np.where(abstained[:, None], np.float32(1 / len(variable.codes)), machine.probabilities)
            yield chances * (eligible * ~population.archive.empty)[:, None]


def _warn_of_thin_groups(strata: np.ndarray, drawn: np.ndarray) -> None:
    members = np.bincount(strata)[1:]
    sizes = np.bincount(strata[drawn], minlength=len(members) + 1)[1:]
    if thin := np.count_nonzero(sizes < np.minimum(members, MIN_CHECKED)):
        warn(
            f"{thin:,} of {count(len(sizes), 'group')} get fewer than {MIN_CHECKED} items, too few for an "
            "estimate without pooling. Raise -n, or take larger groups: each needs about 50 for a useful "
            "interval."
        )
