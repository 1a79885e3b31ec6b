"""Our probabilities joined with another coder's answers, for one variable.

How that coder's answers relate to the people's codes is a table of counts, shrunk where examples are few.
A regression with one weight for all codes then sets how far to trust our probabilities, that table, the
answer itself, the coder's own probabilities, and each code's share. Our probabilities count for less where a
code had few examples, so that with very few the other coder decides.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from newscoder.stats.decision import best_offsets, log_softmax

_SHRINK = 15
"""Each code's row of the table gets this many cases of a coder who is equally good on all codes."""
_USUAL_WEIGHTS = np.array([1, 1, 0, 0.1, 1])
_TOWARD_USUAL = 5
_EXTRA_EXAMPLES = 3
"""Added to each code's count, since a small study says little of the codes' shares."""
_LEAST_CHANCE = 1e-6


@dataclass(frozen=True)
class Joining:
    likelihoods: tuple[tuple[float, ...], ...]
    """The log chance of each answer (column) for each of the people's codes (row)."""
    usual: tuple[float, float]
    """The coder's mean log probability for other codes and for its answer, in place of those it lacks."""
    weights: tuple[float, ...]
    offsets: tuple[float, ...]
    examples: tuple[int, ...] = ()
    """Of each code. Models before format 3 have none, and take our probabilities as they are."""

    @classmethod
    def fit(
        cls,
        ours: np.ndarray,
        answers: np.ndarray,
        theirs: np.ndarray,
        human: np.ndarray,
        examples: np.ndarray,
    ) -> Self:
        """`ours` are out-of-fold probabilities, rows x codes. `theirs` has NaN where the coder gave none."""
        from scipy.optimize import minimize  # coding does not need it

        truth, given = np.eye(ours.shape[1])[human], np.eye(ours.shape[1])[answers]
        counts = _shrunk(truth.T @ given)
        totals = counts.sum(axis=1)
        left_out = np.log((counts.T[answers] - truth) / (totals - truth))  # no row vouches for itself
        logs, told = np.log(theirs + _LEAST_CHANCE), ~np.isnan(theirs)
        others, chosen = (float(logs[told & (given == n)].mean()) if told.any() else 0.0 for n in (0, 1))
        features = _features(ours, left_out, answers, theirs, (others, chosen))
        features = _tempered(features, examples, examples - truth)

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            logs, away = log_softmax(features @ weights), weights - _USUAL_WEIGHTS
            gradient = np.tensordot(np.exp(logs) - truth, features, 2) + 2 * _TOWARD_USUAL * away
            return float(_TOWARD_USUAL * away @ away - (truth * logs).sum()), gradient

        bounds = [(0.05, None), (0, None), (None, None), (0, None), (0, None)]
        weights = minimize(loss, _USUAL_WEIGHTS, jac=True, method="L-BFGS-B", bounds=bounds).x
        offsets = best_offsets(np.exp(log_softmax(features @ weights)))
        likelihoods = tuple(map(tuple, np.log(counts / totals[:, None]).tolist()))
        learned = tuple(weights.tolist()), tuple(offsets.tolist()), tuple(examples.tolist())
        return cls(likelihoods, (others, chosen), *learned)

    def decide(
        self, ours: np.ndarray, answers: np.ndarray, theirs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give the probabilities and the codes. A code without an example is given only as the answer."""
        features = _features(ours, np.transpose(self.likelihoods)[answers], answers, theirs, self.usual)
        possible = ours > 0
        if self.examples:
            examples = np.array(self.examples)
            features = _tempered(features, examples, examples)
            possible = (examples > 0) | (np.arange(len(examples)) == answers[:, None])
        logs = log_softmax(np.where(possible, features @ self.weights, -np.inf))
        return np.exp(logs), (logs + self.offsets).argmax(axis=1)


def _shrunk(counts: np.ndarray) -> np.ndarray:
    """The plain coder knows the code in a share of cases, its kappa, and else gives a usual wrong answer."""
    size, total = len(counts), counts.sum()
    chance = counts.sum(axis=0) @ counts.sum(axis=1) / total
    kappa = max(np.trace(counts) - chance, 0) / (total - chance + 2)
    guesses = np.maximum(counts.sum(axis=0) - kappa * counts.sum(axis=1), 0) + 1
    return np.asarray(counts + _SHRINK * (kappa * np.eye(size) + (1 - kappa) * guesses / guesses.sum()))


def _tempered(features: np.ndarray, examples: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Part our log probabilities into what the text adds, and the codes' shares. `others` omit the row."""
    learned_shares = (examples + 0.5 / len(examples)) / examples.sum()
    added = (features[..., 0] - np.log(learned_shares)) * others / (others + 1)
    shares = (others + _EXTRA_EXAMPLES) / (others + _EXTRA_EXAMPLES).sum(axis=-1, keepdims=True)
    return np.dstack([added, features[..., 1:], np.broadcast_to(np.log(shares), added.shape)])


def _features(
    ours: np.ndarray,
    likelihoods: np.ndarray,
    answers: np.ndarray,
    theirs: np.ndarray,
    usual: tuple[float, float],
) -> np.ndarray:
    given = np.eye(ours.shape[1])[answers]
    sureness = np.nan_to_num(np.log(theirs + _LEAST_CHANCE) - np.where(given, usual[1], usual[0]))
    return np.stack([np.log(ours + _LEAST_CHANCE), likelihoods, given, sureness], axis=-1)
