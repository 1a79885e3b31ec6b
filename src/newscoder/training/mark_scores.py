"""A model's marks against people's, by the rules that hold between two coders."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from newscoder.core.scores import RELIABLE_ALPHA, MarkScores, Recommendations, Scores, Verdict, verdict
from newscoder.core.variable import MIN_EXAMPLES, Variable
from newscoder.marking.marks import NO_PASSAGE, Example, Mark, events_of, wording
from newscoder.stats.unitizing import unitizing_disagreement
from newscoder.study import pairing
from newscoder.study.mark_agreement import distance, is_unitized, marks_alpha
from newscoder.values.gazetteer import name_key
from newscoder.values.places import coordinates, place

_SHARES = tuple(percent / 100 for percent in range(0, 101, 5))


@dataclass(frozen=True)
class Unit:
    """What people and the model said of one variable, in one text or in one pair of events."""

    row: int
    """Of its document."""
    length: int
    true: Sequence[Mark]
    found: Sequence[Mark]


def units_of(
    variables: Sequence[Variable], examples: Sequence[Example], found: Sequence[Sequence[Mark] | None]
) -> dict[str, list[Unit]]:
    """Line the marks up by variable. An event that only one side has stands against an empty one."""
    units: dict[str, list[Unit]] = {variable.name: [] for variable in variables}
    of_events = [variable for variable in variables if variable.per == "event"]
    for row, (example, marks) in enumerate(zip(examples, found, strict=True)):
        if marks is None:
            continue
        asked = [variable for variable in of_events if variable.name in example.read]
        events = list(_paired_events(asked, example.events, events_of(marks)))
        for variable in (variable for variable in variables if variable.name in example.read):
            for sides in events if variable.per == "event" else [(example.marks, marks)]:
                true, ours = ([mark for mark in side if mark.variable == variable.name] for side in sides)
                units[variable.name].append(Unit(row, len(example.article.text), true, ours))
    return units


def score_marks(
    variable: Variable,
    units: Sequence[Unit],
    weights: np.ndarray | None,
    seed: int,
    people: float | None = None,
) -> Scores:
    """`weights` are by document. `people` is their alpha with each other."""
    documents = len({unit.row for unit in units})
    if not units:
        return Scores(0, Verdict.TOO_FEW)
    weight = np.ones(len(units)) if weights is None else weights[[unit.row for unit in units]]
    right, found, true = weight @ np.array([_counts(variable, unit) for unit in units])
    exact = np.array([_exact_values(variable, unit) for unit in units])
    has_passages = any(mark.start != NO_PASSAGE for unit in units for mark in unit.true)

    def f1_of(parts: Callable[[Sequence[Mark]], set[Hashable]]) -> float | None:
        sets = [(parts(unit.true), parts(unit.found)) for unit in units]
        shared, both = weight @ np.array([(len(a & b), len(a) + len(b)) for a, b in sets])
        return _ratio(2 * shared, both) if has_passages else None

    marks = MarkScores(
        by_people=sum(len(unit.true) for unit in units),
        by_model=sum(len(unit.found) for unit in units),
        precision=_ratio(right, found),
        recall=_ratio(right, true),
        f1=_ratio(2 * right, found + true),
        exact_f1=f1_of(lambda marks: {(m.start, m.end) for m in marks if m.start != NO_PASSAGE}),
        characters_f1=f1_of(lambda marks: {n for m in marks for n in range(m.start, m.end)}),
        wordings_f1=f1_of(lambda marks: {wording(m.text) for m in marks if m.start != NO_PASSAGE}),
        right_values=_ratio(*(weight @ exact)),
    )
    sides = [_comparable(variable, unit) for unit in units]
    lengths = [unit.length for unit in units]
    agreement = marks_alpha(variable, sides, lengths, weight, seed)
    alpha, interval = agreement.alpha, agreement.alpha_ci
    if alpha is None or len({unit.row for unit in units if unit.true}) < MIN_EXAMPLES:
        return Scores(documents, Verdict.TOO_FEW, marks=marks)
    scores = Scores(documents, verdict(alpha), alpha=alpha, alpha_ci=interval, marks=marks)
    if alpha >= RELIABLE_ALPHA:
        return scores
    if is_unitized(variable, sides):
        spans = [
            {n: [(m.start, m.end) for m in side if m.start != NO_PASSAGE] for n, side in enumerate(pair)}
            for pair in sides
        ]
        disagreements, _ = unitizing_disagreement(spans, lengths)
    else:
        disagreements = np.array([distance(variable, *pair) for pair in sides])
    return replace(scores, ways_forward=_review(units, disagreements, weight, alpha, people))


def events_f1(
    variables: Sequence[Variable], units: dict[str, list[Unit]], weights: np.ndarray | None
) -> float | None:
    right, found, true = np.zeros(3) + sum(
        np.array(_counts(variable, unit)) * (1 if weights is None else weights[unit.row])
        for variable in variables
        if variable.per == "event"
        for unit in units[variable.name]
    )
    return _ratio(2 * right, found + true)


def unpaired(variable: Variable, unit: Unit) -> tuple[list[Mark], list[Mark]]:
    """Give the marks that the model missed, and its false finds."""
    pairs = _pairs(variable, unit)
    missed = [mark for n, mark in enumerate(unit.true) if n not in {a for a, _ in pairs}]
    return missed, [mark for n, mark in enumerate(unit.found) if n not in {b for _, b in pairs}]


def _review(
    units: Sequence[Unit], disagreements: np.ndarray, weight: np.ndarray, alpha: float, people: float | None
) -> Recommendations | None:
    """Let people mend the texts with the least sure marks first. Disagreement by chance stays as it is."""
    _, text_of = np.unique([unit.row for unit in units], return_inverse=True)
    doubt = np.bincount(text_of, [sum(1 - mark.confidence for mark in unit.found) for unit in units])
    if np.isnan(doubt).any() or not disagreements.any():
        return None
    order = np.argsort(-doubt, kind="stable")
    read = np.append(0, (np.bincount(text_of, weight) / np.bincount(text_of))[order].cumsum())
    mended = np.append(0, np.bincount(text_of, weight * disagreements)[order].cumsum())
    alphas = alpha + (1 - alpha) * np.interp(_SHARES, read / read[-1], mended / mended[-1])
    alphas = alphas.clip(max=1 if people is None else max(people, alpha)).round(4).tolist()
    enough = (share for share, after in zip(_SHARES, alphas, strict=True) if after >= RELIABLE_ALPHA)
    return Recommendations(next(enough, None), _SHARES, tuple(alphas))


def _paired_events(
    variables: Sequence[Variable], true: Sequence[Sequence[Mark]], found: Sequence[Sequence[Mark]]
) -> Iterator[tuple[Sequence[Mark], Sequence[Mark]]]:
    def fields(event: Sequence[Mark]) -> pairing.Event:
        return {v.name: [_as_coders(v, mark) for mark in event if mark.variable == v.name] for v in variables}

    pairs = dict(pairing.pair_events(variables, list(map(fields, true)), list(map(fields, found))))
    for number, event in enumerate(true):
        yield event, found[pairs[number]] if number in pairs else ()
    yield from (((), event) for number, event in enumerate(found) if number not in pairs.values())
    if not true and not found:
        yield (), ()


def _as_coders(variable: Variable, mark: Mark) -> pairing.CoderMark:
    known = place(mark.value) if variable.kind == "place" and mark.value else None
    words = mark.text or (known.name if known else "")
    return pairing.CoderMark(mark.value, mark.start, mark.end, words, *coordinates(known))


def _comparable(variable: Variable, unit: Unit) -> list[list[pairing.CoderMark]]:
    """Where people only named a place, and gave no id, names are compared."""
    true, found = ([_as_coders(variable, mark) for mark in side] for side in (unit.true, unit.found))
    if variable.kind == "place" and not all(mark.value.isdecimal() for mark in true):
        return [
            [m._replace(value="", text=name_key(m.text or m.value)) for m in side] for side in (true, found)
        ]
    return [true, found]


def _pairs(variable: Variable, unit: Unit) -> list[tuple[int, int]]:
    if not (unit.true and unit.found):
        return []
    return pairing.pair_marks(variable, *_comparable(variable, unit))


def _counts(variable: Variable, unit: Unit) -> tuple[int, int, int]:
    return len(_pairs(variable, unit)), len(unit.found), len(unit.true)


def _exact_values(variable: Variable, unit: Unit) -> tuple[int, int]:
    """Count the exact passages whose value agrees, and those to which people gave one."""
    ours = {(mark.start, mark.end): mark for mark in unit.found if mark.start != NO_PASSAGE}
    pairs = [
        (mark, ours[span]) for mark in unit.true if mark.value and (span := (mark.start, mark.end)) in ours
    ]
    right = (
        b.value and pairing.agree(variable, _as_coders(variable, a), _as_coders(variable, b))
        for a, b in pairs
    )
    return sum(map(bool, right)), len(pairs)


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
