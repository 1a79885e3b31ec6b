"""Where coders differ, and the owner's decisions. What counts as a difference is `study.settling`'s rule."""

import json
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from weakref import WeakKeyDictionary

import numpy as np

from newscoder.core.codebook import for_analysis
from newscoder.core.document import text_hash
from newscoder.core.errors import NewscoderError
from newscoder.core.variable import Variable
from newscoder.project import cells, codebooks, questions, queue
from newscoder.project.people import OWNER, SETTLER
from newscoder.project.project import Project
from newscoder.study.marks import coders_marks, is_eligible, marks_of
from newscoder.study.pairing import CoderMark, pair_events, same_answer
from newscoder.study.records import NO_PASSAGE
from newscoder.study.settling import Settled, settle
from newscoder.study.store.cells import StoredMark, spelled
from newscoder.study.store.database import now

Said = dict[str, dict[str, list[CoderMark]]]
"""One person's marks, by event and variable. Those of the item itself are under the event ""."""


@dataclass(frozen=True)
class Case:
    """An item with all that was said about it, in whichever round."""

    round: int
    """The first in which it was worked on. Decisions are kept there."""
    text: int
    name: str
    codes: dict[str, dict[str, str]] = field(default_factory=dict)
    """The categories, by coder and then by variable."""
    decisions: dict[str, str] = field(default_factory=dict)
    marks: dict[str, Said] = field(default_factory=dict)
    """The other variables, by coder. One who found nothing has an empty list."""
    decided_marks: Said = field(default_factory=dict)
    reasons: dict[tuple[str, str], list[CoderMark]] = field(default_factory=dict)
    """By coder and category, the passages that justify its codes."""
    disputed: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)

    @property
    def fingerprint(self) -> str:
        """It differs once anybody's answer or a decision does."""
        return text_hash(
            json.dumps([self.codes, self.decisions, self.marks, self.decided_marks], sort_keys=True)
        )

    @property
    def coders(self) -> list[str]:
        return list(dict.fromkeys([*self.codes, *self.marks]))

    @property
    def settled_codes(self) -> dict[str, str]:
        """The decisions, and the codes that several people gave alike."""
        given = [pair for codes in self.codes.values() for pair in codes.items()]
        agreed = {n: code for n, code in given if given.count((n, code)) > 1 and n not in self.disputed}
        return agreed | self.decisions


_kept: WeakKeyDictionary[Project, dict[int, tuple[str, Case]]] = WeakKeyDictionary()


def shared_texts(project: Project, number: int | None = None) -> list[int]:
    """Give the texts that several people have worked on, of one round or of all."""
    return project.column(
        """SELECT text_id FROM work WHERE changed != '' GROUP BY text_id
           HAVING count(DISTINCT person_id) > 1 AND (:round IS NULL OR max(round_id = :round))""",
        {"round": number},
    )


def cases(project: Project, number: int | None = None) -> list[Case]:
    return _cases(project, shared_texts(project, number))


def case(project: Project, number: int, text: int) -> Case:
    if found := _cases(project, [text]):
        return found[0]
    raise NewscoderError("Nobody has worked on this item.")


def signatures(project: Project, texts: Collection[int]) -> dict[int, str]:
    """Give for each text a string that differs whenever what counts of it may. It is quick to compute."""
    return project.pairs(
        """SELECT text_id, (SELECT max(version) FROM codebooks) || group_concat(json_array(
                   id, coder, state, returned, changed, (
                       SELECT total(sequence) || ' ' || total(version) FROM answers
                       WHERE assignment_id = work.id)))
           FROM work WHERE changed != '' AND text_id IN (SELECT value FROM json_each(?)) GROUP BY text_id""",
        [json.dumps(list(texts))],
    )


def _cases(project: Project, texts: Collection[int]) -> list[Case]:
    """Only the items that have changed are compared again."""
    kept, present = _kept.setdefault(project, {}), signatures(project, texts)
    changed = [text for text in present if text not in kept or kept[text][0] != present[text]]
    kept.update({each.text: (present[each.text], each) for each in _compared(project, changed)})
    found = (kept[text][1] for text in present if text in kept)  # one may have been excluded meanwhile
    return sorted(found, key=lambda each: (each.round, each.text))


def _compared(project: Project, texts: Collection[int]) -> list[Case]:
    rows = project.all(
        """SELECT min(round_id), text_id, item FROM work
           WHERE changed != '' AND text_id IN (SELECT value FROM json_each(?)) GROUP BY text_id""",
        [json.dumps(list(texts))],
    )
    found = [Case(*row) for row in rows]
    if not found:
        return []
    records = project.records(texts)
    categories = [variable for variable in records.variables if not variable.is_marked]
    settled = settle(records, for_analysis(categories), ids=[each.name for each in found])
    _add_codes(found, settled, categories)
    _add_marks(found, settled, [variable for variable in records.variables if variable.is_marked])
    return found


def _add_codes(found: Sequence[Case], settled: Settled, categories: Sequence[Variable]) -> None:
    ballots, closed = settled.ballots, settled.decided | settled.ruled_out
    codes = [
        found[item].decisions if is_final else found[item].codes.setdefault(ballots.coders[coder], {})
        for item, coder, is_final in zip(ballots.item, ballots.coder, ballots.is_final, strict=True)
    ]
    # A study's records hold only each person's last answer.
    rows, given = ballots.records.annotations, dict[tuple[str, int], list[StoredMark]]()
    rows = rows[rows["variable"].isin([variable.name for variable in categories]) & ~rows["outdated"]]
    columns = [rows[name].tolist() for name in ("variable", "value", "start", "end")]
    for ballot, name, value, start, end in zip(
        ballots.of_reading[rows["reading"]].tolist(), *columns, strict=True
    ):
        given.setdefault((name, ballot), []).append(StoredMark(value))
        if start != NO_PASSAGE:
            reasons = found[ballots.item[ballot]].reasons
            reasons.setdefault((ballots.coders[ballots.coder[ballot]], name), []).append(
                CoderMark(value, start, end)
            )
    multiple = {variable.name: variable for variable in categories if variable.multiple}
    for (name, ballot), marks in given.items():
        codes[ballot][name] = spelled(multiple[name], marks) if name in multiple else marks[0].value
    for variable in categories:
        places = [
            n for n, each in enumerate(settled.variables) if variable.name == (each.choice_of or each.name)
        ]
        disputed = settled.disputed[:, places].any(axis=1)
        is_open = disputed & ~closed[:, places].all(axis=1)
        for item in np.flatnonzero(disputed).tolist():
            found[item].disputed.append(variable.name)
        for item in np.flatnonzero(is_open).tolist():
            found[item].undecided.append(variable.name)


def _add_marks(found: Sequence[Case], settled: Settled, variables: Sequence[Variable]) -> None:
    if not variables:
        return
    ballots = settled.ballots
    for _, ballot, event, name, mark in marks_of(coders_marks(settled, variables)):
        entry, coder = found[ballots.item[ballot]], ballots.coders[ballots.coder[ballot]]
        said = entry.decided_marks if ballots.is_final[ballot] else entry.marks.setdefault(coder, {})
        marks = said.setdefault(event, {}).setdefault(name, [])
        if mark:
            marks.append(mark)
    of_events = [variable for variable in variables if variable.per == "event"]
    for item, entry in enumerate(found):
        decided = {name for fields in entry.decided_marks.values() for name in fields}
        for variable in variables:
            pairs = combinations(entry.marks.values(), 2)
            if any(_differ(variable, of_events, first, second) for first, second in pairs):
                entry.disputed.append(variable.name)
                settled_with = of_events if variable.per == "event" else [variable]
                is_decided = decided.intersection(each.name for each in settled_with)
                if not is_decided and is_eligible(variable, settled, settled.codes[[item]])[0]:
                    entry.undecided.append(variable.name)


def events_of(said: Said) -> list[dict[str, list[CoderMark]]]:
    return [fields for event, fields in said.items() if event]


def _differ(variable: Variable, of_events: Sequence[Variable], first: Said, second: Said) -> bool:
    name = variable.name
    if not all(any(name in fields for fields in said.values()) for said in (first, second)):
        return False
    if variable.per == "item":
        return not same_answer(variable, first[""][name], second[""][name])
    ones, others = events_of(first), events_of(second)
    pairs = pair_events(of_events, ones, others) if ones and others else []
    if len(pairs) < max(len(ones), len(others)):
        return True
    return not all(same_answer(variable, ones[a].get(name, ()), others[b].get(name, ())) for a, b in pairs)


def awaited(project: Project) -> set[int]:
    """Give the texts that somebody has still to code blind. Their codes are shown to nobody.

    A decision can become an example for all coders, and the owner may be one of them.
    """
    return set(
        project.column(
            """SELECT i.text_id FROM rounds r
               CROSS JOIN round_coders c ON c.round_id = r.id CROSS JOIN people p ON p.id = c.person_id
               CROSS JOIN round_items i ON i.round_id = r.id AND i.shared
               WHERE r.closed IS NULL AND r.removal_id IS NULL AND p.removal_id IS NULL AND NOT EXISTS (
                   SELECT 1 FROM assignments a WHERE a.text_id = i.text_id AND a.person_id = p.id
                     AND (a.round_id = :practice OR (a.round_id = r.id AND a.state IN ('done', 'skipped'))))
               UNION
               SELECT text_id FROM work JOIN rounds r ON r.id = round_id
               WHERE state = 'returned' OR (
                   person_id = :owner AND state IN ('open', 'skipped') AND closed IS NULL
                   AND EXISTS (SELECT 1 FROM work other WHERE other.text_id = work.text_id
                               AND other.person_id != :owner AND other.changed != ''))""",
            {"practice": queue.PRACTICE, "owner": OWNER},
        )
    )


def decide(project: Project, number: int, text: int, codes: Mapping[str, str]) -> None:
    """Record decisions on categories. An empty code takes one back."""
    with project.transaction():
        version = codebooks.latest_version(project)
        questions.check(questions.of_round(project, None, version), codes)
        decide_cells(project, number, text, cells.of_codes(project, codes, version))


def decide_cells(project: Project, number: int, text: int, decided: cells.Cells) -> None:
    """Record decisions as codings by `final`, in place of all earlier ones on the same variables."""
    with project.transaction():
        version, names = codebooks.latest_version(project), {name for _, name in decided}
        if any(decided.values()):
            queue.assign(project, number, SETTLER, [text], "done")
        rows = project.all(
            "SELECT id, round_id FROM work WHERE text_id = ? AND person_id = ?", [text, SETTLER]
        )
        for assignment, within in rows:
            earlier: cells.Cells = {key: [] for key in cells.read(project, assignment) if key[1] in names}
            cells.write(project, assignment, {**earlier, **decided} if within == number else earlier, version)
            project.run("UPDATE assignments SET changed = ? WHERE id = ?", [now(), assignment])


def remarks(project: Project, number: int | None = None, text: int | None = None) -> list[sqlite3.Row]:
    """Give what coders have flagged, commented on or skipped, in practice too, the latest first."""
    return project.all(
        """SELECT round_id, text_id, t.name AS item, p.name AS coder, state, flagged, comment, changed
           FROM assignments JOIN texts t ON t.id = text_id JOIN people p ON p.id = person_id
           JOIN rounds r ON r.id = round_id
           WHERE (flagged OR comment != '' OR (state = 'skipped' AND round_id != :practice))
             AND coalesce(t.removal_id, p.removal_id, r.removal_id) IS NULL
             AND round_id = coalesce(:round, round_id) AND text_id = coalesce(:text, text_id)
           ORDER BY changed DESC""",
        {"round": number, "text": text, "practice": queue.PRACTICE},
    )
