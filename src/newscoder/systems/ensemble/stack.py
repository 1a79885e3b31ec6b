"""One variable's way from its members' scores to probabilities and a code."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from newscoder.core.variable import Variable
from newscoder.stats.decision import best_offsets, cut_after, expected_f1_curve, log_softmax
from newscoder.systems.ensemble.task import asked_codes

_TOWARD_EQUAL = (2, 20)
"""The pull on the members' weights: one for every `_ROWS_A_PULL`, within these bounds. It steadies them
against the seed, but in a small study the members differ too much for it."""
_ROWS_A_PULL = 50
_TOWARD_EQUAL_IN_ARTICLES = 0.5
"""There, the members that look for one sentence and those that read the whole differ widely."""
_TOWARD_ZERO = 0.05
_LEAST_WEIGHT = 0.01
"""Above 0, so that even useless scores rank the texts, and each code is given about as often as it occurs."""
_LEAST_LEAD = 2.0
"""In log odds. A study has few close calls on a rare code, and the stacks may agree on them all by chance."""


@dataclass(frozen=True)
class Stack:
    """A multinomial regression whose weight for a member is the same for all codes."""

    asked: tuple[int, ...]
    weights: tuple[float, ...]
    biases: tuple[float, ...]
    offsets: tuple[float, ...]
    scale: tuple[float, ...] = ()
    """Where codes have an order, their places on it. Each member then has a second weight, for its lean."""

    @classmethod
    def fit(cls, variable: Variable, scores: np.ndarray, human: np.ndarray, articles: bool = False) -> Self:
        """Learn from out-of-fold scores, rows x questions x members."""
        from scipy.optimize import minimize  # coding does not need it

        asked, size = tuple(asked_codes(variable)), len(variable.codes)
        if not len(human):
            return cls(asked, (0.0,) * scores.shape[2], (0.0,) * size, (0.0,) * size)
        scores = _with_leans(scores, scale := _scale(variable))
        means = scores.mean(axis=0, dtype=float)
        spreads = (scores - means).std(axis=(0, 1))
        varied = np.flatnonzero(spreads > 1e-6)
        standard = np.zeros((len(human), size, len(varied)))
        standard[:, asked] = (scores - means)[..., varied] / spreads[varied]
        # Half an example of each code, spread over all rows, keeps an absent code's bias finite.
        wanted = (np.eye(size)[human] + 0.5 / len(human) / size) / (1 + 0.5 / len(human))
        toward_equal = np.clip(len(human) / _ROWS_A_PULL, *_TOWARD_EQUAL)
        if articles:
            toward_equal = _TOWARD_EQUAL_IN_ARTICLES

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            weights, biases = flat[size:], flat[:size]
            logs = log_softmax(standard @ weights + biases)
            errors, uneven = np.exp(logs) - wanted, weights - weights.sum() / max(len(weights), 1)
            pull = toward_equal * uneven + _TOWARD_ZERO * weights
            gradient = np.r_[errors.sum(axis=0), np.tensordot(errors, standard, 2) + 2 * pull]
            return float(pull @ weights - (wanted * logs).sum()), gradient

        start = np.r_[np.log(wanted.mean(axis=0)), np.full(len(varied), 0.3)]
        bounds = [(None, None)] * size + [(_LEAST_WEIGHT, None)] * len(varied)
        found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        weights, biases = np.zeros(len(spreads)), found[:size].copy()
        weights[varied] = found[size:] / spreads[varied]
        biases[list(asked)] -= means @ weights
        offsets = best_offsets(np.exp(log_softmax(standard @ found[size:] + found[:size])))
        return cls(asked, tuple(weights.tolist()), tuple(biases.tolist()), tuple(offsets.tolist()), scale)

    @property
    def members(self) -> int:
        return len(self.weights) // (2 if self.scale else 1)

    def logits(self, scores: np.ndarray) -> np.ndarray:
        logits = np.tile(self.biases, (len(scores), 1))
        logits[:, self.asked] += (_with_leans(scores, self.scale) * self.weights).sum(axis=-1)
        return logits

    def decide(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give the probabilities, the codes, and each code's lead over the next best."""
        logs = log_softmax(self.logits(scores))
        merits = logs + self.offsets
        runner_up, best = np.sort(merits, axis=1)[:, -2:].T
        return np.exp(logs), merits.argmax(axis=1), best - runner_up


def _scale(variable: Variable) -> tuple[float, ...]:
    if variable.level == "nominal" or len(variable.codes) < 3:
        return ()
    places = np.array(variable.values) if variable.level == "interval" else np.arange(len(variable.codes))
    return tuple(((places - places.mean()) / np.linalg.norm(places - places.mean())).tolist())


def _with_leans(scores: np.ndarray, scale: tuple[float, ...]) -> np.ndarray:
    """Add the part of each member's scores that runs along the scale, to which every code contributes."""
    return np.dstack([scores, np.outer(scale, scale) @ scores]) if scale else scores


def sure_lead(quick: Stack, full: Stack, scores: np.ndarray, tolerance: float) -> float | None:
    """Find the lead from which the quick stack may decide alone, within this expected loss of macro-F1."""
    if not len(scores):
        return None
    leads, losses = quick_losses(quick, full, scores)
    count = int(np.argmax(np.r_[losses[1:] > tolerance, True]))
    return max(cut_after(np.sort(leads)[::-1], count), _LEAST_LEAD) if count else None


def quick_losses(quick: Stack, full: Stack, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the quick stack's leads, and the expected loss of macro-F1 from its 0, 1, 2, ... surest codes."""
    _, quick_codes, leads = quick.decide(scores[..., : quick.members])
    probabilities, full_codes, _ = full.decide(scores)
    order = np.argsort(-leads, kind="stable")
    curve = expected_f1_curve(probabilities[order], full_codes[order], quick_codes[order])
    return leads, curve[0] - curve
