"""The paragraph for a paper's methods section."""

from collections.abc import Collection

import numpy as np

from newscoder.core.errors import count, some
from newscoder.core.variable import NOT_CODED
from newscoder.core.wording import figure
from newscoder.intercoder.result import VariableAgreement
from newscoder.study.settling import SharedItems
from newscoder.version import __version__

_MOST_LISTED = 10


def methods_paragraph(entries: Collection[VariableAgreement], shared: SharedItems) -> str:
    by_all = all(entry.scores.items == len(shared.ids) for entry in entries)
    coded = np.any([positions != NOT_CODED for positions in shared.positions.values()], axis=0)
    who = f"{'each' if coded.all() else 'at least two'} of {len(shared.coders)}"
    measured = [entry for entry in entries if entry.scores.alpha is not None]
    sentences = [
        f"To assess intercoder reliability, {count(len(shared.ids), 'item')} were coded by {who} coders."
    ]
    if measured:
        sentences.append(
            f"Krippendorff's alpha ({_levels(measured)}) was computed with newscoder {__version__}, with 95% "
            "intervals from a Bayesian bootstrap of the items."
        )
        sentences.append(_alphas(measured, with_items=not by_all))
    if undefined := [entry.variable.name for entry in entries if entry.scores.alpha is None]:
        sentences.append(f"Alpha is not defined for {some(undefined, 30)}, where no two different codes met.")
    if conditional := [entry.variable.name for entry in measured if entry.variable.only_if]:
        sentences.append(
            f"For {some(conditional, 30)}, a coder's code counted only where that coder had found the item "
            "eligible."
        )
    if merged := [entry.variable.name for entry in measured if entry.variable.recode]:
        sentences.append(f"Codes of {some(merged, 30)} were merged before alpha was computed.")
    if settled := sum(len(entry.decisions) for entry in entries):
        disputed = count(sum(len(entry.disagreements) for entry in entries), "disagreement")
        sentences.append(f"A final code was decided for {settled:,} of {disputed}, and does not enter alpha.")
    return " ".join(sentences)


def _levels(entries: Collection[VariableAgreement]) -> str:
    names: dict[str, list[str]] = {}
    for entry in entries:
        names.setdefault(entry.variable.level, []).append(entry.variable.name)
    usual = max(names, key=lambda level: len(names[level]))
    return "; ".join(
        [usual, *(f"{level} for {some(own, 30)}" for level, own in names.items() if level != usual)]
    )


def _alphas(entries: Collection[VariableAgreement], with_items: bool) -> str:
    def worded(entry: VariableAgreement) -> str:
        low, high = entry.scores.alpha_ci or (None, None)
        items = f", {count(entry.scores.items, 'item')}" * with_items
        return (
            f"{figure(entry.scores.alpha)} for {entry.variable.name} ({figure(low)} to {figure(high)}{items})"
        )

    if len(entries) <= _MOST_LISTED:
        return f"Alpha was {', '.join(map(worded, entries))}."
    ranked = sorted(entries, key=lambda entry: entry.scores.alpha or 0)
    verdicts = [entry.figures()["verdict"] for entry in entries]
    return (
        f"Over {len(entries)} variables, alpha ranged from {worded(ranked[0])} to {worded(ranked[-1])}. It "
        f"was .80 or more for {verdicts.count('reliable')}, from .667 to under .80 for "
        f"{verdicts.count('tentative')}, and lower for {verdicts.count('unreliable')}."
    )
