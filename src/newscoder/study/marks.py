"""From coders' passages, values and events to one set for each item.

Corrections, decisions and conditions hold as they do for codes. A number, date or place needs a majority, and
a tie leaves the item unread. Where there may be several marks, or several events, each needs more than half
of the coders. One that has exactly half stays if the coder who agrees most with the others has it. Among
equals, as two coders always are, a lot decides for each item.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from newscoder.core.codebook import for_analysis, merged
from newscoder.core.codes import meant_codes
from newscoder.core.eligibility import condition_of, eligible, parent_of
from newscoder.core.variable import NOT_CODED, Variable, code_key
from newscoder.study.pairing import CoderMark, Event, agree, pair_events, pair_marks
from newscoder.study.records import NO_PASSAGE, Records, stacked
from newscoder.study.settling import Settled, settle, ticks_of

T = TypeVar("T")

MARK_COLUMNS = ["id", "event", "variable", "start", "end", "text", "value", "latitude", "longitude"]


@dataclass(frozen=True)
class SettledMarks:
    variables: Sequence[Variable]
    marks: pd.DataFrame
    """In `MARK_COLUMNS`, without offsets where no words are marked. Passages for codes are in it too."""
    read: pd.DataFrame
    """Items x variables, indexed by id: whether the marks are all there is. If there are none, nothing is."""
    tied: pd.DataFrame
    """The same shape: where coders gave different values, and none has a majority."""


def settle_marks(
    records: Records,
    among: np.ndarray | None = None,
    ids: Sequence[str] | None = None,
    *,
    settled: Settled | None = None,
) -> SettledMarks:
    """Settle the variables that are no per-item categories. Pass `settled` if the others are so already."""
    settled = settled or settle(records, None, among, ids)
    variables = [merged(variable) for variable in records.variables if variable.is_marked]
    of_events = [variable for variable in variables if variable.per == "event"]
    read = pd.DataFrame(False, index=settled.ids, columns=[variable.name for variable in variables])
    tied, parts = read.copy(), [_justifications(settled)]
    for together in [*([v] for v in variables if v.per == "item"), *filter(None, [of_events])]:
        answers = coders_marks(settled, together)
        for variable in together:  # the settled code must meet the condition too
            ruled_out = ~is_eligible(variable, settled, settled.codes)[answers["item"]]
            answers = answers[~(ruled_out & (answers["variable"] == variable.name))]
        answers, ties = _settled(answers, together, settled.ids)
        for variable in together:
            rows = answers[answers["variable"] == variable.name]
            is_uncodable = rows["value"].isin(variable.uncodable)
            done = np.setdiff1d(rows["item"], rows["item"][is_uncodable & (rows["event"] == "")])
            read[variable.name] = np.isin(np.arange(len(read)), done)
            tied[variable.name] = np.isin(np.arange(len(read)), ties)
            parts.append(rows[~is_uncodable & says_something(rows)])
    return SettledMarks(variables, _table(parts, settled.ids), read, tied)


def coders_marks(settled: Settled, variables: Sequence[Variable]) -> pd.DataFrame:
    """Give people's last annotations where their codes meet the `only_if`, with `item` and `is_final`."""
    ballots, parts = settled.ballots, []
    for variable in variables:
        rows = ballots.answers(variable.name)
        rows = rows[is_eligible(variable, settled, settled.votes)[rows["ballot"]]]
        rows = rows.astype(dict.fromkeys(["variable", "value", "event", "text"], object))
        if variable.recode:
            spelling = {code_key(code): code for code in variable.codes}
            meant = meant_codes(rows["value"].unique().tolist(), variable)
            rows["value"] = [spelling.get(meant[value], value) for value in rows["value"]]
        parts.append(rows)
    answers = pd.concat(parts, ignore_index=True)
    for variable in variables:
        if parent := parent_of(variable, variables):
            answers = _without_ineligible_events(answers, variable, parent)
    ballot = answers["ballot"].to_numpy()
    return answers.assign(item=ballots.item[ballot], is_final=ballots.is_final[ballot])


def says_something(rows: pd.DataFrame) -> pd.Series:
    """Tell marks from the rows that say "nothing here"."""
    return (rows["value"] != "") | (rows["text"] != "") | (rows["start"] != NO_PASSAGE)


def marks_of(rows: pd.DataFrame) -> Iterator[tuple[int, int, str, str, CoderMark | None]]:
    """Give each row's label, ballot, event, variable and mark. "Nothing here" is no mark."""
    cells = zip(*(rows[name].tolist() for name in CoderMark._fields), strict=True)
    marks = (
        CoderMark(*fields) if said else None for fields, said in zip(cells, says_something(rows), strict=True)
    )
    return zip(rows.index, rows["ballot"], rows["event"], rows["variable"], marks, strict=True)


def is_eligible(variable: Variable, settled: Settled, codes: np.ndarray) -> np.ndarray:
    """Mark the rows of `codes`, be they the items' or the ballots', that do not rule a variable out."""
    written = [each for each in settled.ballots.records.variables if each.multiple and not each.is_marked]
    as_category = Variable(variable.name, (), only_if=variable.only_if)
    return eligible(for_analysis([*written, as_category])[-1], settled.variables, codes, unknown=True)


def _without_ineligible_events(answers: pd.DataFrame, variable: Variable, parent: Variable) -> pd.DataFrame:
    above = answers[(answers["variable"] == parent.name) & (answers["value"] != "")]
    meeting = [parent.codes[place] for place in condition_of(variable).positions(parent)]
    meets = above["value"].isin(meeting).groupby([above["ballot"], above["event"]]).any()
    ruled_out = pd.MultiIndex.from_frame(answers[["ballot", "event"]]).isin(meets.index[~meets])
    return _emptied(answers, answers.index[ruled_out & (answers["variable"] == variable.name)])


def _emptied(answers: pd.DataFrame, labels: Sequence[int] | pd.Index) -> pd.DataFrame:
    """Make rows say "nothing here", so that their item still counts as read."""
    answers = answers.copy()
    answers.loc[labels, list(CoderMark._fields)] = list(CoderMark())
    return answers


def _settled(
    answers: pd.DataFrame, variables: Sequence[Variable], ids: Sequence[str]
) -> tuple[pd.DataFrame, list[int]]:
    """Give the annotations that stand, and the items that are tied."""
    answers = answers[answers["is_final"] | ~answers["item"].isin(answers["item"][answers["is_final"]])]
    if variables[0].per == "item":
        abstains = answers["value"].isin(variables[0].uncodable)
        answers = answers[~(abstains & answers["item"].isin(answers["item"][~abstains]))]
    shared = answers[answers.groupby("item")["ballot"].transform("nunique") > 1]
    ties, dropped, events = [], [], dict[int, str]()
    for item, rows in _by_lot(shared, ids).groupby("item"):
        if variables[0].per == "event":
            kept = _common_events(rows, variables)
            events |= kept
        elif (found := _common_marks(rows, variables[0])) is None:
            ties.append(int(str(item)))
            continue
        else:
            kept = dict.fromkeys(found, "")
        dropped += [label for label in rows.index if label not in kept]
    answers = _emptied(answers, dropped)
    answers.loc[list(events), "event"] = pd.Series(events, dtype=object)
    return answers[~answers["item"].isin(ties)], ties


def _by_lot(rows: pd.DataFrame, ids: Sequence[str]) -> pd.DataFrame:
    """Order the ballots by a hash of what they say, which favours no coder and outlasts a change of names."""
    said = rows[["start", "end", "value"]].assign(id=np.array(ids, dtype=object)[rows["item"]])
    lots = pd.util.hash_pandas_object(said, index=False).groupby(rows["ballot"]).transform("sum")
    return rows.iloc[np.argsort(lots.to_numpy(), kind="stable")]


def _common_marks(rows: pd.DataFrame, variable: Variable) -> list[int] | None:
    """Give the labels of the marks that stand, or None for a tie."""
    by_coder: dict[int, dict[int, CoderMark]] = {}
    for label, ballot, _, _, mark in marks_of(rows):
        by_coder.setdefault(ballot, {}).update({label: mark} if mark else {})
    labels, marks = (
        [list(given) for given in by_coder.values()],
        [list(given.values()) for given in by_coder.values()],
    )
    if variable.kind == "text":  # wordings always differ, and each is worth keeping
        return list(
            {
                code_key(mark.value): label for given in by_coder.values() for label, mark in given.items()
            }.values()
        )
    if variable.has_several:
        # Two mentions of one name are two passages, so only those that overlap are the same.
        spans = [
            [mark._replace(text="") if mark.start != NO_PASSAGE else mark for mark in given]
            for given in marks
        ]
        kept = _by_majority(spans, lambda first, second: pair_marks(variable, first, second))
        return [labels[coder][place] for coder, place in kept]

    def same(first: list[CoderMark], second: list[CoderMark]) -> bool:
        return agree(variable, first[0], second[0]) if first and second else first == second

    support = [sum(same(one, other) for other in marks) for one in marks]
    best = int(np.argmax(support))
    rivals = [number for number, given in zip(support, marks, strict=True) if not same(given, marks[best])]
    return labels[best] if support[best] > max(rivals, default=0) else None


def events_by_coder(rows: pd.DataFrame) -> dict[int, dict[str, dict[str, list[CoderMark]]]]:
    """Give one item's annotations by ballot, then by event, then by variable."""
    by_coder: dict[int, dict[str, dict[str, list[CoderMark]]]] = {}
    for _, ballot, event, name, mark in marks_of(rows):
        events = by_coder.setdefault(ballot, {})
        if mark:
            events.setdefault(event, {}).setdefault(name, []).append(mark)
    return by_coder


def _common_events(rows: pd.DataFrame, variables: Sequence[Variable]) -> dict[int, str]:
    """Give the labels of the annotations that stand, each with the new number of its event."""
    by_coder = events_by_coder(rows)
    names = [[(ballot, event) for event in events] for ballot, events in by_coder.items()]
    events: list[list[Event]] = [list(given.values()) for given in by_coder.values()]
    kept = _by_majority(events, lambda first, second: pair_events(variables, first, second))
    numbers = {names[coder][place]: str(number) for number, (coder, place) in enumerate(kept, 1)}
    pairs = zip(rows.index, zip(rows["ballot"], rows["event"], strict=True), strict=True)
    return {label: numbers[name] for label, name in pairs if name in numbers}


def _by_majority(
    things: Sequence[Sequence[T]], pair: Callable[[Sequence[T], Sequence[T]], list[tuple[int, int]]]
) -> list[tuple[int, int]]:
    """Take each coder's marks or events. Give those that stand, as the coder's position and its own."""
    coders = range(len(things))
    partners = {(a, b): dict(pair(things[a], things[b])) for a in coders for b in coders if a != b}

    def agreement(a: int) -> float:
        sizes = [(len(partners[a, b]), len(things[a]) + len(things[b])) for b in coders if b != a]
        return round(sum(2 * paired / both if both else 1 for paired, both in sizes), 9)

    order = sorted(coders, key=agreement, reverse=True)
    kept: list[tuple[int, int]] = []
    seen: set[tuple[int, int]] = set()
    for a in order:
        for place in range(len(things[a])):
            same = {(b, partners[a, b][place]) for b in coders if b != a and place in partners[a, b]}
            votes = 2 * (len(same) + 1) + (a == order[0])
            if votes > len(things) and (a, place) not in seen and not same.intersection(kept):
                kept.append((a, place))
                seen |= same
    return kept


def _justifications(settled: Settled) -> pd.DataFrame:
    """Give the passages that coders marked for the code that their item has in the end."""
    ballots, parts = settled.ballots, []
    annotations = ballots.records.annotations
    with_passages = set(annotations["variable"][annotations["start"] != NO_PASSAGE].unique())
    for place, variable in enumerate(settled.variables):
        if not (names := with_passages & {variable.name, variable.choice_of}):
            continue
        rows = ballots.answers(*names)
        rows = rows.assign(item=ballots.item[rows["ballot"]])
        codes = settled.codes[rows["item"], place]
        stands = (codes != NOT_CODED) & (settled.votes[rows["ballot"], place] == codes)
        if variable.choice_of:
            ticks = ticks_of(variable, ballots.records.variable(variable.choice_of))
            is_tick = np.array([code_key(value) in ticks for value in rows["value"]], dtype=bool)
            stands &= is_tick | (rows["variable"] == variable.name).to_numpy()
        rows = rows.assign(variable=variable.name, value=np.array([*variable.codes, ""], dtype=object)[codes])
        parts.append(rows[stands & (rows["start"] != NO_PASSAGE)].drop_duplicates(["item", "start", "end"]))
    return pd.concat(parts) if parts else stacked([]).assign(item=0)


def _table(parts: Sequence[pd.DataFrame], ids: Sequence[str]) -> pd.DataFrame:
    texts = dict.fromkeys(["event", "variable", "text", "value"], object)
    rows = pd.concat([part.astype(texts) for part in parts], ignore_index=True)
    rows = rows.assign(length=rows["event"].map(len)).sort_values(["item", "length", "event", "start"])
    offsets = {name: rows[name].astype("Int64").mask(rows[name] == NO_PASSAGE) for name in ("start", "end")}
    names = pd.Series(np.array(ids, dtype=object)[rows["item"]], rows.index, dtype=object)
    return rows.assign(id=names, **offsets)[MARK_COLUMNS].reset_index(drop=True)
