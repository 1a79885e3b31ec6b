"""The paragraph for a paper's methods section."""

from collections.abc import Collection, Mapping

from newscoder.core.errors import count, some
from newscoder.core.wording import alpha_figure, figure
from newscoder.intercoder.result import EVENTS, VariableAgreement
from newscoder.version import __version__

_MOST_LISTED = 10


def methods_paragraph(
    entries: Collection[VariableAgreement], readers: Mapping[str, set[str]], is_cut: bool = False
) -> str:
    """`readers` are each item's coders. `is_cut` says that the lengths of some texts are unknown."""
    by_all = all(entry.scores.items == len(readers) for entry in entries)
    coders = set().union(*readers.values())
    who = (
        f"{'each' if all(names == coders for names in readers.values()) else 'at least two'} of {len(coders)}"
    )
    entries = [entry for entry in entries if entry.variable.kind != "text"]
    measured = [entry for entry in entries if entry.scores.alpha is not None]
    sentences = [
        f"To assess intercoder reliability, {count(len(readers), 'item')} were coded by {who} coders."
    ]
    if measured:
        sentences.append(
            f"Krippendorff's alpha ({_levels(measured)}) was computed with newscoder {__version__}, with 95% "
            "intervals from a Bayesian bootstrap of the items."
        )
        sentences.append(_alphas(measured, with_items=not by_all))
    if any(entry.is_unitized for entry in measured):
        cut = ", each up to its last mark" if is_cut else ""
        sentences.append(
            f"The unitizing alpha was computed over characters, with the texts laid end to end{cut}."
        )
    if any(entry.variable.per == "event" for entry in measured):
        sentences.append(
            "The coders' events were paired so that the most fields agreed, and fields were compared within "
            "those pairs."
        )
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
        names.setdefault(entry.measure or "nominal", []).append(entry.variable.name)
    usual = max(names, key=lambda level: len(names[level]))
    return "; ".join(
        [
            usual,
            *(f"{level} for {some(variables, 30)}" for level, variables in names.items() if level != usual),
        ]
    )


def _alphas(entries: Collection[VariableAgreement], with_items: bool) -> str:
    def worded(entry: VariableAgreement) -> str:
        low, high = entry.scores.alpha_ci or (None, None)
        noun = "event" if entry.variable.per == "event" and entry.variable.name != EVENTS else "item"
        items = f", {count(entry.scores.items, noun)}" if with_items else ""
        limits = f"{figure(low)} to {figure(high)}{items}"
        return f"{alpha_figure(entry.scores.alpha)} for {entry.variable.name} ({limits})"

    if len(entries) <= _MOST_LISTED:
        return f"Alpha was {', '.join(map(worded, entries))}."
    ranked = sorted(entries, key=lambda entry: entry.scores.alpha or 0)
    verdicts = [entry.figures()["verdict"] for entry in entries]
    return (
        f"Over {len(entries)} variables, alpha ranged from {worded(ranked[0])} to {worded(ranked[-1])}. It "
        f"was .80 or more for {verdicts.count('reliable')}, from .667 to under .80 for "
        f"{verdicts.count('tentative')}, and lower for {verdicts.count('unreliable')}."
    )
