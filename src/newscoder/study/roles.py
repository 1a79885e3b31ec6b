"""Which readings a model learns from, which it is scored on, and which are a random sample.

Each function marks readings, for the `among` of `settle` and `fingerprint`. A sheet that the user names has
the role that they give it. The rounds of a study's folder have that of their purpose.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from newscoder.study.records import READ, Records

Role = Callable[[Records], np.ndarray]

_PICKED = ("training", "review")
"""The items of such rounds were chosen on purpose: a model doubted them, or they are like some examples."""


def for_training(records: Records) -> np.ndarray:
    """A study's validation sample is scored on, and never trained on."""
    learned = records.in_rounds(lambda each: each.purpose != "validation") & _is_read(records)
    return np.asarray(records.in_rounds(lambda each: each.given_as) | learned)


def for_validation(records: Records) -> np.ndarray:
    held_out = records.in_rounds(lambda each: each.purpose == "validation") & _in_coded_round(records)
    return np.asarray(records.in_rounds(lambda each: each.given_as) | held_out)


def for_agreement(records: Records) -> np.ndarray:
    return np.asarray(records.in_rounds(lambda each: each.given_as) | _is_read(records))


@dataclass(frozen=True)
class SampledAndKnown:
    sampled: np.ndarray
    """The rows of random samples, coded or not."""
    known: np.ndarray
    """Those that stand for nothing but their own item."""
    picked: np.ndarray
    """Of those, the ones that were chosen on purpose."""
    decisions: np.ndarray
    """Neither sampled nor known: decisions on the items of other rounds."""


def sampled_and_known(records: Records, *, before_validation: bool = False) -> SampledAndKnown:
    """Tell the random samples from the items that are just known.

    A study's pilot is its sample until there is one for validation. By then a model has learned from it.
    `before_validation` looks ahead to that, for drawing the first.
    """
    in_study = records.in_rounds(lambda each: not each.given_as)
    counts = ~in_study | _in_coded_round(records)
    validation = records.in_rounds(lambda each: each.purpose == "validation") & in_study & counts
    validated = {records.rounds[number].source for number in records.readings["round"][validation].unique()}
    pilot = records.in_rounds(lambda each: each.purpose == "pilot" and each.source not in validated)
    picked = records.in_rounds(lambda each: each.drawn_for in _PICKED)
    known = records.in_rounds(lambda each: each.given_as == "known") | picked
    known |= in_study & ~validation & (~pilot | before_validation)
    decisions = _decisions(records) & ~in_study
    counts &= ~(in_study & known) | _is_read(records)
    return SampledAndKnown(counts & ~known & ~decisions, counts & known & ~decisions, picked, decisions)


def _decisions(records: Records) -> np.ndarray:
    """A sheet that mostly has items of its own is no table of decisions, even if it is called `final`."""
    final, rounds = records.is_final, records.readings["round"].to_numpy()
    decides = final & records.of_items(~final)
    size = len(records.rounds)
    is_table = 2 * np.bincount(rounds[decides], minlength=size) > np.bincount(rounds[final], minlength=size)
    return np.asarray(decides & is_table[rounds])


def _is_read(records: Records) -> np.ndarray:
    return (records.readings["state"] == READ).to_numpy()


def _in_coded_round(records: Records) -> np.ndarray:
    """A round in which nobody has finished an item yet changes nothing."""
    rounds = records.readings["round"].to_numpy()
    return np.isin(rounds, rounds[_is_read(records)])
