"""From calibrated probabilities to the codes that give the best macro-F1.

The choices maximise the F1 that the probabilities lead one to expect. That curve is smooth, whereas
the peak of the observed one is mostly noise.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from newscoder.core.prediction import Prediction
from newscoder.core.training_set import TrainingSet

LONGEST_ODDS = 19
"""No threshold gives a code when another is more than this many times as likely: 5% against 95%."""
_ABSENT = 0.75
"""A code without an example is expected less often than this in all the training rows."""
_POWERS = np.linspace(0, 1, 41)
_USUAL_POWER, _TOWARD_USUAL = 0.5, 0.03
_BLUR = 0.25
"""In log odds. A close call counts partly for both codes, so that no single row moves the choice."""


def best_offsets(probabilities: np.ndarray) -> np.ndarray:
    """Give what to add to each code's log probability before taking the largest.

    Rare codes are favoured by a power of their rarity, which is the one number that is chosen. A threshold
    for each code would rest on a handful of close calls, and change with the seed.
    """
    totals = probabilities.sum(axis=0)
    present = totals >= _ABSENT
    if present.sum() < 2:
        return np.zeros(len(totals))
    rarity = np.log((totals.max() + 0.5) / (totals + 0.5)) * present
    choices = np.minimum(_POWERS[:, None] * rarity, np.log(LONGEST_ODDS))
    logs, merits = np.log(probabilities + 1e-12), []
    # Where the texts hardly differ, a wide blur would hide that all of them get the same code.
    blur = np.clip((logs - logs[:, [totals.argmax()]]).std(axis=0).max() / 2, 1e-6, _BLUR)
    for offsets in choices:
        given = np.exp(log_softmax((logs + offsets) / blur))
        f1 = 2 * (given * probabilities).sum(axis=0) / (totals + given.sum(axis=0) + 1e-9)
        merits.append(f1[present].mean())
    return np.asarray(choices[np.argmax(merits - _TOWARD_USUAL * (_POWERS - _USUAL_POWER) ** 2)])


def untaught_codes(data: TrainingSet) -> dict[str, list[int]]:
    """Give by variable the positions of the codes that have no example, where another code has one."""
    found = {}
    for variable, column in zip(data.variables, data.targets.T, strict=True):
        absent = np.setdiff1d(np.arange(len(variable.codes)), column).tolist()
        if 0 < len(absent) < len(variable.codes):
            found[variable.name] = absent
    return found


def without_codes(prediction: Prediction, banned: Sequence[int]) -> Prediction:
    """Take all probability from these codes, and give the likeliest other one in their place."""
    if not banned:
        return prediction
    kept = np.maximum(prediction.probabilities, 1e-30)
    kept[:, list(banned)] = 0
    codes = np.where(np.isin(prediction.codes, banned), kept.argmax(axis=1), prediction.codes)
    return replace(prediction, probabilities=kept / kept.sum(axis=1, keepdims=True), codes=codes)


def expected_f1_curve(probabilities: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Give the expected macro-F1 when the first 0, 1, 2, ... rows change from `before` to `after`."""
    codes = np.eye(probabilities.shape[1])
    steps = np.vstack([codes[before].sum(axis=0), codes[after] - codes[before]])
    gains = np.vstack([(codes[before] * probabilities).sum(axis=0), steps[1:] * probabilities])
    f1 = 2 * gains.cumsum(axis=0) / (steps.cumsum(axis=0) + probabilities.sum(axis=0) + 1e-9)
    return np.asarray(f1.mean(axis=1))


def cut_after(descending: np.ndarray, count: int) -> float:
    """Give a value that exactly the first `count` exceed."""
    padded = np.r_[descending[0] + 1, descending, descending[-1] - 1]
    return float(padded[count : count + 2].mean())


def log_softmax(logits: np.ndarray) -> np.ndarray:
    """Of each row. Importing SciPy's would slow the start of every `code`."""
    shifted = logits - logits.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))
