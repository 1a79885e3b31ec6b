"""Estimates for groups with too few checked items of their own, which borrow from the other groups.

A logistic regression gives each unchecked item its chance of a code: from the model's score, the mean score
of its group, and an effect of the group. Those effects are normal, with a spread that is itself uncertain.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, expit, logit, softmax

from newscoder.stats.prevalence import Items, effective_size

_SPREADS = np.array([0.25, 0.55, 1.0, 1.5, 2.2, 3.2])
_SPREAD_PRIOR = np.array([0.15, 0.2, 0.25, 0.2, 0.12, 0.08])
"""How much the groups may differ beyond what the model sees, in log odds, and how likely each is."""
_PRIOR_PRECISION = 1 / np.array([5.0, 1.0, 0.7]) ** 2
"""Of the intercept, the slope on an item's log odds, and that on its group's standardised score."""
_SCORES = np.linspace(-6.4, 6.4, 33)
"""Log odds are rounded to these, so that the work follows the number of groups, and not that of items."""
_STRAY = 0.4
"""Copies of one story can fill a thin group, which then differs by this much more than the others show."""
_STEADYING = 10
"""A group's mean score is shrunk as if it had this many average items more."""
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)


@dataclass(frozen=True)
class _Fit:
    """The posterior for one spread, by Laplace's approximation."""

    slopes: np.ndarray
    covariance: np.ndarray
    effects: np.ndarray
    precisions: np.ndarray
    """Of each group's effect, were the slopes known."""
    couplings: np.ndarray
    """Groups x slopes: how far a group's effect falls as a slope rises."""
    log_evidence: float


def unchecked_totals(items: Items, column: int, groups: np.ndarray, size: int) -> np.ndarray:
    """Give the mean and the variance of each group's total in a column, over its unchecked items.

    `groups` numbers them from 0, and there are `size`.
    """
    sampled, chances = items.weights * items.mass > 0, items.predicted[:, column]
    odds = logit(np.clip(chances, expit(_SCORES[0]), expit(_SCORES[-1])))
    bins = np.rint((odds - _SCORES[0]) / (_SCORES[1] - _SCORES[0])).astype(int)
    scores = _SCORES - _SCORES[bins].mean()
    context = _context(chances, groups, size)
    design = np.column_stack([np.ones(sampled.sum()), scores[bins[sampled]], context[groups[sampled]]])
    weights = items.weights[sampled] / items.weights[sampled].sum()
    weights *= effective_size(weights) * items.sample.size / len(weights)
    outcomes = items.outcomes[sampled, column].astype(float)
    fits: list[_Fit] = []
    for spread in _SPREADS:
        start = fits[-1].slopes if fits else np.zeros(3)
        fits.append(_fit(design, outcomes, weights, groups[sampled], size, spread, start))
    posterior = softmax(np.log(_SPREAD_PRIOR) + [fit.log_evidence for fit in fits])

    places, masses = groups * len(_SCORES) + bins, items.mass * ~(sampled | items.known)
    mass, squares = (
        np.bincount(places, each, size * len(_SCORES)).reshape(size, -1) for each in (masses, masses**2)
    )
    moments = [_moments(fit, scores, context, mass, squares) for fit in fits]
    mean, second = np.tensordot(posterior, moments, 1)
    return np.array([mean, np.maximum(second - mean**2, 0)])


def limits(share: np.ndarray, variance: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Give the 95% limits of a share of so many items, from the beta distribution with these moments."""
    share = np.clip(share, 1e-9, 1 - 1e-9)
    certainty = np.clip(share * (1 - share) / np.maximum(variance, 1e-15) - 1, 1e-3, 1e7)
    found = betaincinv(share * certainty, (1 - share) * certainty, np.reshape([0.025, 0.975], (2, 1)))
    low, high = np.rint(found * np.maximum(items, 1)) / np.maximum(items, 1)
    return np.array([np.minimum(low, share), np.maximum(high, share)])


def _context(chances: np.ndarray, groups: np.ndarray, size: int) -> np.ndarray:
    """Where a code is common, even the items that the model doubts tend to have it."""
    totals, members = np.bincount(groups, chances, size), np.bincount(groups, minlength=size)
    means = (totals + _STEADYING * totals.sum() / members.sum()) / (members + _STEADYING)
    odds = logit(np.clip(means, 1e-4, 1 - 1e-4))
    odds -= np.average(odds, weights=members)
    return np.asarray(odds / max(np.sqrt(np.average(odds**2, weights=members)), 0.01))


def _fit(
    design: np.ndarray,
    outcomes: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    size: int,
    spread: float,
    slopes: np.ndarray,
) -> _Fit:
    """Newton's method. Each effect touches only its own group, which keeps a step linear in the groups."""
    effects = np.zeros(size)
    for _ in range(50):
        odds = design @ slopes + effects[groups]
        chances = expit(odds)
        residuals, curvature = weights * (outcomes - chances), weights * chances * (1 - chances)
        precisions = np.bincount(groups, curvature, size) + spread**-2
        cross = np.column_stack([np.bincount(groups, curvature * column, size) for column in design.T])
        couplings = cross / precisions[:, None]
        information = (design.T * curvature) @ design + np.diag(_PRIOR_PRECISION) - cross.T @ couplings
        pulls = np.bincount(groups, residuals, size) - effects / spread**2
        gradient = design.T @ residuals - _PRIOR_PRECISION * slopes - couplings.T @ pulls
        step = np.linalg.solve(information, gradient)
        effect_step = pulls / precisions - couplings @ step
        if (longest := max(np.abs(design @ step).max(), np.abs(effect_step).max())) < 1e-3:
            break
        slopes, effects = slopes + step / max(longest / 3, 1), effects + effect_step / max(longest / 3, 1)
    likelihood = weights @ (outcomes * odds - np.logaddexp(0, odds))
    penalty = _PRIOR_PRECISION @ slopes**2 + effects @ effects / spread**2
    volume = np.log(precisions * spread**2).sum() + np.linalg.slogdet(information)[1]
    evidence = float(likelihood - (penalty + volume) / 2)
    return _Fit(slopes, np.linalg.inv(information), effects, precisions, couplings, evidence)


def _moments(
    fit: _Fit, scores: np.ndarray, context: np.ndarray, mass: np.ndarray, squares: np.ndarray
) -> np.ndarray:
    """Give the mean of each group's total, and of its square. `mass` and `squares` are groups x scores."""
    odds = (fit.slopes[0] + fit.slopes[2] * context + fit.effects)[:, None] + fit.slopes[1] * scores
    doubt = mass * expit(odds) * expit(-odds)
    typical = doubt @ scores / np.maximum(doubt.sum(axis=1), 1e-300)
    levers = np.column_stack([np.ones(len(context)), typical, context]) - fit.couplings
    error = np.sqrt(((levers @ fit.covariance) * levers).sum(axis=1) + 1 / fit.precisions + _STRAY**2)
    moments = np.zeros((2, len(context)))
    for node, weight in zip(_NODES, _NODE_WEIGHTS / _NODE_WEIGHTS.sum(), strict=True):
        chances = expit(odds + node * error[:, None])
        total = (mass * chances).sum(axis=1)
        moments += weight * np.array([total, total**2 + (squares * chances * (1 - chances)).sum(axis=1)])
    return moments
