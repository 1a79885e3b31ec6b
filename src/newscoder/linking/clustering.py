"""Group reports into events. Groups are joined while any two are more likely one event than not."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from newscoder.core.run import check_cancelled
from newscoder.linking.similarity import WORDING, Profiles

_HOPELESS = -4.5
"""Groups with lower log odds are not compared again."""
_DOUBTFUL = 2.0
_LIKE_ITS_GROUP = 0.46
"""A report's cosine with the sum of an event's reports is divided by this, to be read as their wording."""


def _no_pairs() -> np.ndarray:
    return np.zeros((2, 0), dtype=int)


@dataclass(frozen=True)
class Constraints:
    """What is certain. Pairs are 2 x n positions of reports."""

    same: np.ndarray = field(default_factory=_no_pairs)
    apart: np.ndarray = field(default_factory=_no_pairs)
    sorted_out: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=int))
    """Reports among which `same` holds every link, so that any others of them are apart."""


@dataclass(frozen=True)
class Linked:
    event: np.ndarray
    """Each report's, numbered from 0."""
    doubtful: np.ndarray
    """Pairs of reports on which a close decision turned."""
    log_odds: np.ndarray
    """For each of those."""


def components(pairs: np.ndarray, size: int) -> np.ndarray:
    graph = sparse.csr_array((np.ones(pairs.shape[1]), tuple(pairs)), (size, size))
    return np.asarray(connected_components(graph, directed=False)[1])


def link(profiles: Profiles, pairs: np.ndarray, weights: np.ndarray, constraints: Constraints) -> Linked:
    """Each round joins all groups that are each other's best match."""
    size = len(profiles.sizes)
    event = components(constraints.same, size)
    pairs = pairs[:, np.argsort(-profiles.products(*pairs), kind="stable")]
    edges, odds = np.arange(pairs.shape[1]), np.zeros(pairs.shape[1])
    changed, decided = np.ones(size, dtype=bool), [np.zeros(0, dtype=int)]
    # `groups` has a row for each event that can still grow.
    groups, row = profiles.summed(event), np.pad(np.arange(event.max() + 1), (0, size - event.max() - 1))
    ties = np.random.default_rng(0).random(len(edges)) / 1e4
    while True:
        check_cancelled()
        edges = edges[_open(event, pairs[:, edges], constraints)]
        first, second = event[pairs[:, edges]]
        stale = changed[first] | changed[second]
        odds[edges[stale]] = groups.features(row[first[stale]], row[second[stale]]) @ weights
        hopeful = odds[edges] > _HOPELESS
        edges, first, second = edges[hopeful], first[hopeful], second[hopeful]
        strength, best = odds[edges] + ties[edges], np.zeros(size)
        np.maximum.at(best, first, strength)
        np.maximum.at(best, second, strength)
        chosen = (strength == best[first]) & (strength == best[second]) & (odds[edges] > 0)
        if not chosen.any():
            break
        decided.append(edges[chosen])
        into = np.arange(size)
        into[second[chosen]] = first[chosen]
        event, changed = into[event], np.isin(np.arange(size), first[chosen])
        alive = np.union1d(first, second)
        kept, target = np.unique(into[alive], return_inverse=True)
        group = np.full(len(groups.sizes), -1)
        group[row[alive]] = target
        groups, row[kept] = groups.summed(group), np.arange(len(kept))

    event = np.unique(event, return_inverse=True)[1]
    for _ in range(2):
        event = _reassigned(profiles, pairs, weights, constraints, event)
    close = np.concatenate([*decided, edges])
    is_joined = event[pairs[0, close]] == event[pairs[1, close]]
    close = close[(np.abs(odds[close]) < _DOUBTFUL) & (is_joined == (odds[close] > 0))]
    close = close[np.argsort(np.abs(odds[close]), kind="stable")]
    return Linked(event, pairs[:, close], odds[close])


def _keys(event: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    ends = event[pairs].astype(np.int64)
    return np.asarray(ends.min(axis=0, initial=len(event)) * len(event) + ends.max(axis=0, initial=0))


def _is_allowed(event: np.ndarray, pairs: np.ndarray, constraints: Constraints) -> np.ndarray:
    is_sorted_out = np.isin(event, event[constraints.sorted_out])
    is_apart = np.isin(_keys(event, pairs), _keys(event, constraints.apart))
    return np.asarray((event[pairs[0]] != event[pairs[1]]) & ~is_apart & ~is_sorted_out[pairs].all(axis=0))


def _open(event: np.ndarray, pairs: np.ndarray, constraints: Constraints) -> np.ndarray:
    """Keep the first of the pairs between any two events that may still be joined."""
    allowed = np.flatnonzero(_is_allowed(event, pairs, constraints))
    return allowed[np.sort(np.unique(_keys(event, pairs[:, allowed]), return_index=True)[1])]


def _reassigned(
    profiles: Profiles, pairs: np.ndarray, weights: np.ndarray, constraints: Constraints, event: np.ndarray
) -> np.ndarray:
    """Move a report to a larger event that it is more like. An early join was made on little evidence."""
    size, sizes = len(event), np.bincount(event)
    bound = np.concatenate([constraints.same.ravel(), constraints.apart.ravel(), constraints.sorted_out])
    report, other = np.hstack([pairs, pairs[::-1]])
    report, target = np.divmod(np.unique(report.astype(np.int64) * size + event[other]), size)
    may = (target != event[report]) & (sizes[target] >= np.maximum(sizes[event[report]], 2))
    may &= ~np.isin(report, bound)
    report, target = report[may], target[may]
    both = profiles.beside(profiles.summed(event))
    cosine = both.products(report, size + target) / np.sqrt(np.maximum(both.squares[size + target], 1e-9))
    inner = both.products(np.arange(size), size + event)
    rest = both.squares[size + event] - 2 * inner + 1
    at_home = np.where(sizes[event] > 1, (inner - 1) / np.sqrt(np.maximum(rest, 1e-3)), 0)
    better = np.flatnonzero(cosine > np.maximum(at_home[report], _LIKE_ITS_GROUP / 4))
    features = both.features(report[better], size + target[better])
    features[:, WORDING] = np.minimum(cosine[better] / _LIKE_ITS_GROUP, 0.9)
    better = better[features @ weights > 0]
    better = better[np.argsort(cosine[better], kind="stable")]
    moved = event.copy()
    moved[report[better]] = target[better]  # of several, the last and best holds
    return np.asarray(np.unique(moved, return_inverse=True)[1])
