"""Krippendorff's alpha for passages, numbers, dates and places, between people or against a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from newscoder.core.scores import Agreement
from newscoder.core.variable import Variable
from newscoder.stats.unitizing import alpha_from, unitizing_disagreement
from newscoder.study.marks import coders_marks, events_by_coder
from newscoder.study.pairing import CoderMark, Event, pair_events, pair_marks
from newscoder.study.records import NO_PASSAGE
from newscoder.study.settling import Settled

Answers = Sequence[Sequence[CoderMark] | None]
"""One item's marks by coder. None is a coder who did not read it, and no marks is "nothing here"."""

_MOST_PAIRS = 100_000
"""Of distinct answers. Beyond it, the disagreement by chance is taken from a sample of the pairs."""


@dataclass(frozen=True)
class SharedMarks:
    """What coders said of one item that several read. Without events, that is at most one `Event` each."""

    item: int
    by_coder: Sequence[Sequence[Event] | None]
    decision: Sequence[Event] | None
    lined_up: Sequence[Mapping[int, int]]
    """As `same_events` gives them."""

    def answers(self, variable: Variable) -> list[Answers]:
        """Give the coders' marks for the item, or for each of its events."""
        if variable.per == "item":
            return [[_marks_for(variable, events) for events in self.by_coder]]
        rows = []
        for places in self.lined_up:
            events = [
                reported[places[coder]] if reported and coder in places else None
                for coder, reported in enumerate(self.by_coder)
            ]
            marks = [None if event is None else event.get(variable.name, ()) for event in events]
            rows.append(
                [None if field and field[0].value in variable.uncodable else field for field in marks]
            )
        return list(rows)


def _marks_for(variable: Variable, events: Sequence[Event] | None) -> Sequence[CoderMark] | None:
    return None if events is None else [mark for event in events for mark in event[variable.name]]


def _shared_marks(settled: Settled, variables: Sequence[Variable]) -> list[SharedMarks]:
    """Take one variable of the item, or all those of events."""
    ballots, answers = settled.ballots, coders_marks(settled, variables)
    if variables[0].per == "item":  # who says "cannot be coded" abstains
        answers = answers[answers["is_final"] | ~answers["value"].isin(variables[0].uncodable)]
    people = answers[~answers["is_final"]].groupby("item")["ballot"].nunique()
    shared = []
    for item, rows in answers[answers["item"].isin(people.index[people > 1])].groupby("item"):
        by_coder: list[Sequence[Event] | None] = [None] * len(ballots.coders)
        decision = None
        for ballot, events in events_by_coder(rows).items():
            if ballots.is_final[ballot]:
                decision = list(events.values())
            else:
                by_coder[ballots.coder[ballot]] = list(events.values())
        lined_up = same_events(variables, by_coder) if variables[0].per == "event" else []
        shared.append(SharedMarks(int(str(item)), by_coder, decision, lined_up))
    return shared


def shared_by_variable(settled: Settled, variables: Sequence[Variable]) -> dict[str, list[SharedMarks]]:
    of_events = [variable for variable in variables if variable.per == "event"]
    events = _shared_marks(settled, of_events) if of_events else []
    return {v.name: events if v.per == "event" else _shared_marks(settled, [v]) for v in variables}


def people_alphas(
    settled: Settled, variables: Sequence[Variable], lengths: Sequence[int]
) -> dict[str, Agreement]:
    """Compare people on each marked variable that several of them read. `lengths` are those of the texts."""
    shared, found = shared_by_variable(settled, variables), {}
    for variable in variables:
        units = [
            (answers, lengths[item.item])
            for item in shared[variable.name]
            for answers in item.answers(variable)
        ]
        if units:
            found[variable.name] = marks_alpha(
                variable, [unit[0] for unit in units], [unit[1] for unit in units]
            )
    return found


def is_unitized(variable: Variable, items: Sequence[Answers]) -> bool:
    """Passages are compared by their offsets if they have them, and else by their words, as in events."""
    starts = [mark.start for item in items for marks in item for mark in marks or ()]
    return (
        variable.kind == "passage" and variable.per == "item" and 2 * starts.count(NO_PASSAGE) <= len(starts)
    )


def marks_alpha(
    variable: Variable,
    items: Sequence[Answers],
    lengths: Sequence[int] = (),
    weights: np.ndarray | None = None,
    seed: int | None = 0,
) -> Agreement:
    """Compare coders on the items that two or more of them read. Without a seed there is no interval.

    Passages get the unitizing alpha, for which `lengths` are those of the texts. Values count as the same
    within the variable's tolerance. `agreement` is the mean share of marks that have a partner.
    """
    rows = [row for row, item in enumerate(items) if sum(marks is not None for marks in item) > 1]
    if not rows or variable.kind == "text":
        return Agreement(len(rows))
    weights = np.ones(len(rows)) if weights is None else weights[rows] / weights[rows].mean()
    read = [{coder: marked for coder, marked in enumerate(items[row]) if marked is not None} for row in rows]
    unitized = is_unitized(variable, items)
    if unitized:
        read = [{coder: _spans_of(marks) for coder, marks in item.items()} for item in read]
    differences = np.array(
        [np.mean([distance(variable, *pair) for pair in combinations(item.values(), 2)]) for item in read]
    )
    if unitized:
        spans = [{coder: [(m.start, m.end) for m in marks] for coder, marks in item.items()} for item in read]
        ends = [max((end for marked in item.values() for _, end in marked), default=0) for item in spans]
        sizes = [max(end, lengths[row] if len(lengths) else 0) for row, end in zip(rows, ends, strict=True)]
        observed, expected = unitizing_disagreement(spans, sizes)
    else:
        observed, expected = differences * [len(item) for item in read], _by_chance(variable, read, weights)
    passages = sum(np.mean(list(map(len, item.values()))) for item in read) if unitized else 0
    alpha, limits = alpha_from(observed * weights, expected * weights, seed, float(passages))
    return Agreement(len(rows), 1 - float(np.average(differences, weights=weights)), None, alpha, limits)


def _spans_of(marks: Sequence[CoderMark]) -> list[CoderMark]:
    """Two mentions of one name are two passages."""
    return [CoderMark(start=mark.start, end=mark.end) for mark in marks if mark.start != NO_PASSAGE]


def distance(variable: Variable, first: Sequence[CoderMark], second: Sequence[CoderMark]) -> float:
    """Give the share of two coders' marks that have no partner."""
    if not variable.has_several:  # one value may have several passages
        first, second = first[:1], second[:1]
    both = len(first) + len(second)
    return 1 - 2 * len(pair_marks(variable, first, second)) / both if both else 0


def _by_chance(
    variable: Variable, read: Sequence[Mapping[int, Sequence[CoderMark]]], weights: np.ndarray
) -> np.ndarray:
    """Give each item's part in the disagreement between answers that are paired at random."""
    kinds: dict[tuple[tuple[str, str], ...], int] = {}
    examples: list[list[CoderMark]] = []
    kind_of_answer, item_of_answer = [], []
    for number, item in enumerate(read):
        for marks in item.values():
            key = tuple((mark.value, "" if mark.value else mark.text) for mark in marks)
            if key not in kinds:
                kinds[key] = len(examples)
                examples.append([mark._replace(start=NO_PASSAGE, end=NO_PASSAGE) for mark in marks])
            kind_of_answer.append(kinds[key])
            item_of_answer.append(number)
    counts = np.bincount(kind_of_answer, weights[item_of_answer])
    size, total = len(examples), counts.sum()
    random, means = np.random.default_rng(0), np.zeros(size)
    for kind, marks in enumerate(examples):
        shares = counts / total
        if size**2 > _MOST_PAIRS:
            draws = max(_MOST_PAIRS // size, 20)
            shares = random.multinomial(draws, shares) / draws
        others = [other for other in np.flatnonzero(shares).tolist() if other != kind]
        means[kind] = sum(shares[other] * distance(variable, marks, examples[other]) for other in others)
    # An answer stands on both sides of its pairs, so it moves their mean twice as much.
    parts = (2 * means - means @ counts / total) * total / (total - 1)
    return np.bincount(item_of_answer, parts[kind_of_answer])


def same_events(
    variables: Sequence[Variable], by_coder: Sequence[Sequence[Event] | None]
) -> list[dict[int, int]]:
    """Line up one item's events. Each row gives, by coder, the position of their report of one event.

    Two coders' leftover events are paired too. Left apart, their fields would never count as disagreement.
    """
    rows: list[dict[int, int]] = []
    firsts: list[Event] = []
    for coder in sorted(range(len(by_coder)), key=lambda coder: -len(by_coder[coder] or ())):
        events = by_coder[coder] or ()
        row_of = {place: row for row, place in pair_events(variables, firsts, events)}
        free = [row for row in range(len(rows)) if row not in row_of.values()]
        for place, event in enumerate(events):
            if place not in row_of and not free:
                free.append(len(rows))
                rows.append({})
                firsts.append(event)
            rows[row_of[place] if place in row_of else free.pop(0)][coder] = place
    return rows
