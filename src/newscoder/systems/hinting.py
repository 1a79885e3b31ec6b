"""A second coder's hints on top of a fitted system, and the gate that picks the texts to use them for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from newscoder.core.hints import Hints
from newscoder.core.prediction import HintTrace, Prediction
from newscoder.core.training_set import TextLike, TrainingSet
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.stats.decision import expected_f1_curve
from newscoder.stats.joining import Joining

LEAST_HINTS = 10
"""With fewer beside people's codes, a variable takes none."""

_SHARES = np.linspace(0, 1, 201)
_GAIN_KEPT = 0.98
_SHARE_RANGE = (0.05, 1 / 3)
"""Calls cost time or money. More are made only where the other coder alone would else be the better."""
_MARGIN = 0.03
"""In expected macro-F1, which flatters the two together, since it goes by their own probabilities."""
_LEAST_WORTH = 1e-3


@dataclass(frozen=True)
class Hinting:
    """One call answers all variables, so the gate goes by a text's doubt over all of them."""

    joinings: Mapping[str, Joining]
    worth: Mapping[str, float]
    """By variable, the macro-F1 that hints are expected to add for each unit of doubt."""
    doubts: tuple[float, ...]
    """The doubt that each of `_SHARES` of the training texts reached, out of fold."""
    share: float
    """The fewest texts to ask about that keep nearly all of the gain."""

    @classmethod
    def fit(cls, data: TrainingSet, out_of_fold: Mapping[str, Prediction]) -> Self | None:
        joinings, worth, outcomes, leads = {}, {}, [], []
        hints = [text.hints or {} for text in data.texts]
        for variable, human in zip(data.variables, data.targets.T, strict=True):
            answers, theirs = answers_of(variable, hints)
            rows = np.flatnonzero(data.real & (human != NOT_CODED) & (answers != NOT_CODED))
            if len(rows) < LEAST_HINTS:
                continue
            ours = out_of_fold[variable.name]
            seen = ours.probabilities[rows], answers[rows], theirs[rows]
            examples = np.bincount(human[data.real & (human != NOT_CODED)], minlength=len(variable.codes))
            joinings[variable.name] = joining = Joining.fit(*seen, human[rows], examples)
            probabilities, codes = joining.decide(*seen)
            outcomes.append((rows, probabilities, ours.codes[rows], codes))
            alone = expected_f1_curve(probabilities, ours.codes[rows], answers[rows])
            leads.append(alone[-1] - alone[0])
            curve = expected_f1_curve(probabilities, ours.codes[rows], codes)
            gain = max(curve[-1] - curve[0], _LEAST_WORTH)
            worth[variable.name] = float(gain / max(1 - ours.confidence[rows].mean(), _LEAST_WORTH))
        if not joinings:
            return None
        doubt = _doubt(worth, out_of_fold)
        hinted = np.unique(np.concatenate([rows for rows, *_ in outcomes]))
        doubts = np.quantile(doubt[hinted], 1 - _SHARES)
        gains = np.array([_gains(doubt[rows], doubts, *outcome) for rows, *outcome in outcomes])
        return cls(joinings, worth, tuple(doubts.tolist()), _share_to_ask(gains, np.array(leads)))

    def join(
        self,
        ours: Mapping[str, Prediction],
        variables: Sequence[Variable],
        texts: Sequence[TextLike],
        share: float,
        ask: Callable[[list[str]], list[Hints]] | None,
    ) -> dict[str, Prediction]:
        """Use hints for the doubtful texts, and `ask` about those of them that bring none along."""
        rank = np.interp(-_doubt(self.worth, ours), np.negative(self.doubts), _SHARES)
        asked = HintTrace.passes(rank, share)
        hints = [text.hints or {} for text in texts]
        if ask and (lacking := [row for row in np.flatnonzero(asked).tolist() if texts[row].hints is None]):
            for row, found in zip(lacking, ask([texts[row].original for row in lacking]), strict=True):
                hints[row] = found
        joined = dict(ours)
        for variable in variables:
            if joining := self.joinings.get(variable.name):
                joined[variable.name] = _joined(joining, variable, ours[variable.name], hints, rank, asked)
        return joined


def _share_to_ask(gains: np.ndarray, leads: np.ndarray) -> float:
    """`gains` are variables x shares. `leads` say how much better the other coder is alone than we are."""
    total = gains.sum(axis=0)
    share = np.clip(_SHARES[np.argmax(total >= _GAIN_KEPT * total.max())], *_SHARE_RANGE)
    keeps_up = (gains >= leads[:, None] + _MARGIN)[leads > 0].all(axis=0)
    needed = _SHARES[np.argmax(keeps_up)] if keeps_up.any() else 1
    return round(float(max(share, needed)), 2)


def _joined(
    joining: Joining,
    variable: Variable,
    ours: Prediction,
    hints: Sequence[Hints],
    rank: np.ndarray,
    asked: np.ndarray,
) -> Prediction:
    answers, theirs = answers_of(variable, hints)
    probabilities, codes = joining.decide(ours.probabilities, answers, theirs)
    both = np.where(answers != NOT_CODED, codes, ours.codes)
    used = asked & (answers != NOT_CODED)
    joined = Prediction(
        np.where(used[:, None], probabilities, ours.probabilities),
        np.where(used, both, ours.codes),
        ours.evidence,
        HintTrace(ours.codes, answers, both, rank, asked),
    )
    if ours.evidence is None or variable.positive is not None:
        return joined
    # Among many codes, our sentence speaks for our own code, and is no evidence for another.
    kept = zip(ours.evidence, joined.codes == ours.codes, strict=True)
    return replace(joined, evidence=[span if same else (0, 0) for span, same in kept])


def answers_of(variable: Variable, hints: Sequence[Hints]) -> tuple[np.ndarray, np.ndarray]:
    """Give the positions of the hinted codes, and the coder's own probabilities or NaN."""
    positions = {code: position for position, code in enumerate(variable.codes)}
    answers, theirs = np.full(len(hints), NOT_CODED), np.full((len(hints), len(positions)), np.nan)
    for row, given in enumerate(hints):
        if hint := given.get(variable.name):
            answers[row] = positions.get(hint.code, NOT_CODED)
            theirs[row] = hint.distribution(variable.codes) or np.nan
    return answers, theirs


def _doubt(worth: Mapping[str, float], ours: Mapping[str, Prediction]) -> np.ndarray:
    return np.asarray(sum(weight * (1 - ours[name].confidence) for name, weight in worth.items()))


def _gains(
    doubt: np.ndarray, limits: np.ndarray, probabilities: np.ndarray, alone: np.ndarray, both: np.ndarray
) -> np.ndarray:
    """Give the expected gain in macro-F1 from asking down to each limit of doubt."""
    order = np.argsort(-doubt, kind="stable")
    curve = expected_f1_curve(probabilities[order], alone[order], both[order])
    return np.asarray(curve[np.searchsorted(-doubt[order], -limits, side="right")] - curve[0])
