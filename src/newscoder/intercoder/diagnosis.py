"""Find out why coders disagree: one of them, two codes, a rare code, or the definition."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Literal

import numpy as np
from scipy.special import bdtr

from newscoder.core.errors import count, some
from newscoder.core.scores import RELIABLE_ALPHA
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.core.wording import alpha_figure, percent
from newscoder.sheets.ambiguity import unshared_codes
from newscoder.stats.disagreement import alpha, coincidences, dissent, merged_table, outlier_chances
from newscoder.study.settling import SharedItems

_FALSE_ALARMS = 0.06
"""The most often that one of several equally good coders is named. One variable needs all of this."""
_LEAST_GAIN = 0.02
"""A coder is named only if alpha is this much higher without them."""
_RARE_SHARE = 0.1


@dataclass(frozen=True)
class Pair:
    coders: tuple[str, str]
    items: int
    agreement: float
    alpha: float | None


@dataclass(frozen=True)
class Confusion:
    codes: tuple[str, str]
    items: int
    """Those that got both codes."""
    share: float
    """Of all disagreement on the variable."""
    alpha_if_merged: float | None


@dataclass(frozen=True)
class Breakdown:
    """One variable's agreement, by coder and by code."""

    pairs: Sequence[Pair]
    alpha_without: Mapping[str, float | None]
    """By coder, where there are three or more."""
    confusions: Sequence[Confusion]
    """The commonest first."""


@dataclass(frozen=True)
class Cause:
    kind: Literal["coder", "spelling", "codes", "threshold", "rare code", "definition"]
    variables: Sequence[str]
    advice: str
    coder: str | None = None
    codes: Sequence[str] = ()


def break_down(positions: np.ndarray, variable: Variable, coders: Sequence[str]) -> Breakdown:
    given = positions != NOT_CODED
    together = given.T.astype(int) @ given
    np.fill_diagonal(together, 0)
    active, pairs = np.flatnonzero(together.any(axis=0)).tolist(), []
    for first, second in zip(*np.nonzero(np.triu(together)), strict=True):
        table = coincidences(positions[:, [first, second]], len(variable.codes))
        same = float(np.trace(table) / table.sum())
        pairs.append(
            Pair((coders[first], coders[second]), int(together[first, second]), same, alpha(table, variable))
        )
    without = {coders[one]: _alpha(_without(positions, [one]), variable) for one in active if len(active) > 2}
    return Breakdown(pairs, without, _confusions(positions, variable))


def _confusions(positions: np.ndarray, variable: Variable) -> list[Confusion]:
    table = coincidences(positions, len(variable.codes))
    apart = np.triu(table, 1)
    commonest = np.argsort(-apart, axis=None, kind="stable")[: min(np.count_nonzero(apart), 10)]
    return [
        Confusion(
            (variable.codes[first], variable.codes[second]),
            int(((positions == first).any(axis=1) & (positions == second).any(axis=1)).sum()),
            float(apart[first, second] / apart.sum()),
            alpha(merged_table(table, first, second), variable)
            if _can_merge(variable, first, second)
            else None,
        )
        for first, second in zip(*np.unravel_index(commonest, apart.shape), strict=True)
    ]


def _can_merge(variable: Variable, first: int, second: int) -> bool:
    return variable.level == "nominal" or (variable.level == "ordinal" and second == first + 1)


def _alpha(positions: np.ndarray, variable: Variable) -> float | None:
    return alpha(coincidences(positions, len(variable.codes)), variable)


def _without(positions: np.ndarray, coders: Sequence[int]) -> np.ndarray:
    return np.where(np.isin(np.arange(positions.shape[1]), coders), NOT_CODED, positions)


def find_causes(variables: Sequence[Variable], shared: SharedItems) -> list[Cause]:
    """Name any coder who stands out. Then explain each variable that is not reliable even without them."""
    causes, tables = [], {}
    for variable in variables:
        if advice := unshared_codes(variable, shared):
            causes.append(Cause("spelling", [variable.name], advice))
        elif _alpha(shared.positions[variable.name], variable) is not None:
            tables[variable.name] = shared.positions[variable.name]
    variables = [variable for variable in variables if variable.name in tables]
    searches = [(variables, _FALSE_ALARMS)]
    if len(variables) > 1:  # someone may have misread just one definition
        each = _FALSE_ALARMS / (6 * len(variables))
        searches = [(variables, _FALSE_ALARMS / 2), *(([variable], each) for variable in variables)]
    aside: dict[str, tuple[str, ...]] = dict.fromkeys(tables, ())
    for among, false_alarms in searches:
        while among and (cause := _outlier(among, tables, shared.coders, false_alarms)):
            causes.append(_after(aside[among[0].name], cause))
            for name in (variable.name for variable in among):
                tables[name] = _without(tables[name], [shared.coders.index(str(cause.coder))])
                aside[name] += (str(cause.coder),)
    for coders in dict.fromkeys(aside.values()):
        alike = [variable for variable in variables if aside[variable.name] == coders]
        causes += [_after(coders, cause) for cause in _causes_in_codes(alike, tables, shared.coders)]
    return causes


def _after(aside: Sequence[str], cause: Cause) -> Cause:
    """Say so if a cause's figures leave someone out."""
    names = " and ".join(f'"{coder}"' for coder in aside)
    return replace(cause, advice=f"With {names} left out: {cause.advice}") if aside else cause


def _causes_in_codes(
    variables: Sequence[Variable], tables: Mapping[str, np.ndarray], coders: Sequence[str]
) -> Iterator[Cause]:
    rare, unclear = {}, []
    for variable in variables:
        positions = tables[variable.name]
        if (now := _alpha(positions, variable)) is None or now >= RELIABLE_ALPHA:
            continue
        if cause := _two_codes(variable, positions, now) or _threshold(variable, positions, coders):
            yield cause
        elif items := _rare_items(variable, positions):
            rare[variable.name] = items
        else:
            unclear.append(variable.name)
    if rare:
        examples = some((f"{name} ({count(items, 'item')})" for name, items in rare.items()), 8)
        advice = (
            f"A rare code holds alpha down in {examples}. The coders agree on most items, but so few got "
            "anything but the usual code that each disagreement weighs heavily. Discuss those items, and "
            "code more together, chosen where the rare code is likely."
        )
        yield Cause("rare code", list(rare), advice)
    if unclear:
        advice = (
            f"No single coder or code explains the disagreement on {some(unclear, 8)}. Go through the "
            "disputed items together, sharpen the definitions, add examples to the codebook, and code a new "
            "round."
        )
        yield Cause("definition", unclear, advice)


def _outlier(
    variables: Sequence[Variable],
    tables: Mapping[str, np.ndarray],
    coders: Sequence[str],
    false_alarms: float,
) -> Cause | None:
    dissents = [dissent(tables[variable.name], variable) for variable in variables]
    active = int(np.any([~np.isnan(table).all(axis=0) for table in dissents], axis=0).sum())
    chances = outlier_chances(dissents)
    worst = int(chances.argmin())
    if active < 3 or chances[worst] * active > false_alarms:
        return None
    both = {
        variable.name: (before, after)
        for variable in variables
        if (before := _alpha(tables[variable.name], variable)) is not None
        and (after := _alpha(_without(tables[variable.name], [worst]), variable)) is not None
    }
    better = [name for name, (before, after) in both.items() if after - before >= _LEAST_GAIN]
    if not both or np.mean([after - before for before, after in both.values()]) < _LEAST_GAIN:
        return None
    before, after = np.mean(list(both.values()), axis=0).tolist()
    what = f"alpha for {better[0]}" if len(both) == 1 else f"the mean alpha of {len(both)} variables"
    advice = (
        f'The coder "{coders[worst]}" differs from the others more than they differ from each other. Without '
        f"this coder, {what} rises from {alpha_figure(before)} to {alpha_figure(after)}. Go through the "
        "disputed items together before you change a definition, and have the items that only this coder "
        "coded checked."
    )
    return Cause("coder", better, advice, coder=coders[worst])


def _two_codes(variable: Variable, positions: np.ndarray, now: float) -> Cause | None:
    """Where codes are mixed up at random, merging two leaves alpha as it is."""
    mergeable = [
        (one.alpha_if_merged, one) for one in _confusions(positions, variable) if one.alpha_if_merged
    ]
    if not mergeable:
        return None
    merged, worst = max(mergeable, key=lambda pair: pair[0])
    if worst.items < 3 or merged - now < 0.25 * (1 - now):
        return None
    first, second = worst.codes
    advice = (
        f"In {variable.name}, {percent(worst.share, 0)} of the disagreement is between the codes "
        f"{variable.describe(first)} and {variable.describe(second)}. Say in the codebook what tells them "
        f'apart, or merge them there with recode = {{ "{second}" = "{first}" }}, which gives an alpha of '
        f"{alpha_figure(merged)}."
    )
    return Cause("codes", [variable.name], advice, codes=worst.codes)


def _threshold(variable: Variable, positions: np.ndarray, coders: Sequence[str]) -> Cause | None:
    """Of two coders neither can be shown to be wrong, but their disagreements can all run one way."""
    active = np.flatnonzero((positions != NOT_CODED).any(axis=0)).tolist()
    if len(active) != 2 or (variable.level == "nominal" and variable.positive is None):
        return None
    both = positions[(positions[:, active] != NOT_CODED).all(axis=1)]
    if variable.positive is not None:
        both = both == variable.positive_index
    elif variable.level == "interval":
        both = np.array(variable.values)[both]
    for first, second in permutations(active):
        above, below = (int((both[:, a] > both[:, b]).sum()) for a, b in ((first, second), (second, first)))
        if above >= 4 * below and bdtr(below, above + below, 0.5) < 0.0025:
            code = variable.describe(variable.positive) if variable.positive else "the higher code"
            advice = (
                f"In {variable.name}, the coders draw the line in different places: in {above} of their "
                f'{above + below} disagreements, "{coders[first]}" gave {code} and "{coders[second]}" did '
                "not. Agree on the borderline cases, and add them to the codebook as examples."
            )
            return Cause("threshold", [variable.name], advice)
    return None


def _rare_items(variable: Variable, positions: np.ndarray) -> int:
    """Count the items with anything but the usual code, if that is rare."""
    totals = coincidences(positions, len(variable.codes)).sum(axis=0)
    if totals.max() < (1 - _RARE_SHARE) * totals.sum():
        return 0
    unusual = ~np.isin(positions, [NOT_CODED, totals.argmax()])
    return int((unusual.any(axis=1) & ((positions != NOT_CODED).sum(axis=1) > 1)).sum())
