"""The answers that a change of the codebook affects. They count again once they are kept or redone."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from newscoder.core.eligibility import parent_of, with_parents
from newscoder.core.errors import NewscoderError, some
from newscoder.core.variable import Variable
from newscoder.project import cells, codebooks, questions
from newscoder.project.people import OWNER
from newscoder.project.project import Project
from newscoder.study.store.cells import TAKEN_BACK, codes_on_offer, decode

UNASKED, NO_CODE = "", "*"
"""Beside the identities of codes: an item that was finished without the question, and any other answer."""

_AWAITS_THE_OWNER = "state != 'skipped' AND :variable NOT IN (SELECT value FROM json_each(returned))"


@dataclass(frozen=True)
class Affected:
    assignment: int
    round: int
    text: int
    item: str
    coder: str
    is_decision: bool
    has_left: bool
    cells: Mapping[int, str]
    """By event, as stored. There are none where the item was finished before the question applied to it."""
    version: int

    @property
    def kinds(self) -> set[str]:
        """Give the identities of its codes, `NO_CODE` or `UNASKED`."""
        marks = [mark for cell in self.cells.values() for mark in json.loads(cell)]
        return {mark.get("code", NO_CODE) for mark in marks} or {UNASKED}


@dataclass(frozen=True)
class EarlierAnswer:
    """One kind of answer among those that are affected."""

    identity: str
    wording: str
    """As its coders saw it."""
    code: str | None
    """Its spelling now, or None if it was removed or is no code."""
    answers: int
    decisions: int

    @property
    def is_code(self) -> bool:
        return self.identity not in (UNASKED, NO_CODE)


def unreviewed(project: Project) -> list[str]:
    """Name the variables whose changes the owner has yet to deal with."""
    identities = project.column(
        f"""SELECT m.variable FROM meanings m WHERE reviewed < m.changed OR EXISTS (
                SELECT 1 FROM answers CROSS JOIN work ON work.id = assignment_id
                WHERE variable = m.variable AND version < m.changed
                  AND {_AWAITS_THE_OWNER.replace(":variable", "m.variable")})"""
    )
    return [each.name for each in codebooks.latest(project).variables if each.identity in identities]


def affected(project: Project, name: str) -> list[Affected]:
    """Find the answers given under an earlier meaning, and the finished items that now lack one."""
    variable = codebooks.find(codebooks.latest(project), name)
    rows = project.all(
        f"""SELECT work.id, round_id, text_id, item, coder, work.role = 'final', departed IS NOT NULL,
                   event, cell, version
            FROM work JOIN rounds r ON r.id = round_id JOIN people p ON p.id = person_id
            JOIN meanings m ON m.variable = :variable
            LEFT JOIN answers a ON assignment_id = work.id AND a.variable = :variable
            WHERE {_AWAITS_THE_OWNER} AND (version < m.changed OR (
                cell IS NULL AND reviewed < m.changed AND state IN ('done', 'returned')
                AND work.role != 'final'
                AND (variables IS NULL OR :variable IN (SELECT value FROM json_each(variables)))))
            ORDER BY work.id""",
        {"variable": variable.identity},
    )
    found, applies = [], _applicability(project, variable)
    for (assignment, number, text, item, coder, is_final, has_left), group in groupby(
        rows, lambda row: row[:7]
    ):
        given = [row for row in group if row["cell"]]
        if given or applies(assignment):
            stored = {row["event"]: row["cell"] for row in given}
            version = max((row["version"] for row in given), default=0)
            found.append(
                Affected(
                    assignment, number, text, item, coder, bool(is_final), bool(has_left), stored, version
                )
            )
    return found


def _applicability(project: Project, variable: Variable) -> Callable[[int], bool]:
    """Give a test of whether a finished assignment would now be asked a question that it has not answered."""
    if not (variable.only_if or variable.per == "event"):
        return lambda assignment: True
    variables = codebooks.latest(project).variables
    chain = {each.identity: each for each in with_parents([variable], variables)}
    asked = [each for each in questions.of_round(project) if each.name in {v.name for v in chain.values()}]
    given, events = dict[int, dict[tuple[int, str], list[cells.Mark]]](), dict[int, set[int]]()
    rows = project.all(
        """SELECT assignment_id, event, variable, cell FROM answers
           WHERE event OR variable IN (SELECT value FROM json_each(?))""",
        [json.dumps(list(chain))],
    )
    for assignment, event, identity, cell in rows:
        if event != cells.ITEM:
            events.setdefault(assignment, set()).add(event)
        if identity in chain:
            given.setdefault(assignment, {})[event, chain[identity].name] = (
                decode(chain[identity], cell) or []
            )
    read = project.pairs("SELECT id, read_version FROM assignments") if variable.per == "event" else {}
    with_events = {
        n for n in set(read.values()) if any(v.per == "event" for v in codebooks.at(project, n).variables)
    }

    def applies(assignment: int) -> bool:
        # Who was never asked for events may find one.
        found = events.get(assignment, () if read.get(assignment) in with_events else [1])
        return any(
            name == variable.name for _, name in questions.steps(asked, given.get(assignment, {}), found)
        )

    return applies


def earlier_answers(project: Project, name: str, found: Sequence[Affected]) -> list[EarlierAnswer]:
    variable = codebooks.find(codebooks.latest(project), name)
    spelling = {variable.code_id(code): code for code in codes_on_offer(variable)}
    wording = {UNASKED: "without this question", NO_CODE: "none of these" if variable.codes else "an answer"}
    for version in sorted({each.version for each in found if each.cells}):
        then = codebooks.by_identity(codebooks.at(project, version))[variable.identity]
        for code, label in codebooks.labels_of(then).items():
            wording[then.code_id(code)] = f"{code} ({label})" if label and label != code else code
    answers = Counter(kind for each in found if not each.is_decision for kind in each.kinds)
    decisions = Counter(kind for each in found if each.is_decision for kind in each.kinds)
    return [
        EarlierAnswer(kind, wording.get(kind, kind), spelling.get(kind), answers[kind], decisions[kind])
        for kind, _ in (answers + decisions).most_common()
    ]


def send_back(
    project: Project,
    name: str,
    kinds: Collection[str],
    moves: Mapping[str, str] | None = None,
    stand_in: int = OWNER,
) -> int:
    """Have the affected answers of these kinds looked at again, and keep the others. Give their number.

    `moves` gives the code that an earlier one counts as, by its identity, or "" to untick it. `stand_in` gets
    the items of those who have left. A decision on an item that goes back is taken back, or it would overrule
    the coders.
    """
    with project.transaction():
        version, variable = codebooks.latest_version(project), codebooks.find(codebooks.latest(project), name)
        found, moves = affected(project, name), moves or {}
        earlier = earlier_answers(project, name, found)
        removed = [each for each in earlier if each.is_code and each.code is None]
        if homeless := [each.wording for each in removed if each.identity not in {*kinds, *moves}]:
            raise NewscoderError(f"{some(homeless)} is no longer a code. Choose where its answers go.")
        if unknown := set(moves.values()) - {"", *codes_on_offer(variable)}:
            raise NewscoderError(f'"{name}" has no code "{min(unknown)}".')

        kept = {each.assignment: _moved(variable, each.cells, moves) for each in found}
        back = {e.assignment for e in found if kept[e.assignment] is None or e.kinds.intersection(kinds)}
        chosen = [each for each in found if each.assignment in back and not each.is_decision]
        reopened = {each.text for each in chosen}
        for each in found:
            is_back = each.assignment in back or (each.is_decision and each.text in reopened)
            if not is_back:
                _keep(project, variable, each, kept[each.assignment] or {}, version)
                continue
            if each.is_decision or each.has_left:
                withdrawn = [(each.assignment, n, variable.identity, TAKEN_BACK, version) for n in each.cells]
                cells.append(project, withdrawn, "taken back after a change of the codebook")
            if not each.is_decision:
                _ask_again(project, variable, each, stand_in)
        project.run("UPDATE meanings SET reviewed = ? WHERE variable = ?", [version, variable.identity])
        if any(kept[each.assignment] not in (None, each.cells) for each in found):
            # An answer that was moved may now meet the condition of a question that was never asked.
            children = [v for v in codebooks.latest(project).variables if parent_of(v, [variable])]
            project.run_many(
                "UPDATE meanings SET reviewed = 0 WHERE variable = ?", [(v.identity,) for v in children]
            )
    return len(chosen)


def _moved(variable: Variable, stored: Mapping[int, str], moves: Mapping[str, str]) -> dict[int, str] | None:
    """Give the cells after the moves, or None if one is no answer that the question now allows."""
    found = {}
    for event, cell in stored.items():
        marks: list[dict[str, object]] = []
        for mark in json.loads(cell):
            if (code := moves.get(mark.get("code"))) is not None:
                mark = mark | {"code": variable.code_id(code)}
            if code != "" and mark not in marks:
                marks.append(mark)
        found[event] = json.dumps(marks or [{}], ensure_ascii=False, separators=(",", ":"))
        if decode(variable, found[event]) is None:
            return None
    return found


def _keep(
    project: Project, variable: Variable, answer: Affected, kept: Mapping[int, str], version: int
) -> None:
    for event, cell in kept.items():
        key = answer.assignment, event, variable.identity
        where = "WHERE assignment_id = ? AND event = ? AND variable = ?"
        sequence = project.value(f"SELECT sequence FROM answers {where}", key)
        if cell != answer.cells[event]:
            cells.append(project, [(*key, cell, version)], "moved by the owner")
        project.run(f"UPDATE answers SET version = ?, sequence = ? {where}", [version, sequence, *key])


def _ask_again(project: Project, variable: Variable, answer: Affected, stand_in: int) -> None:
    person = project.value("SELECT person_id FROM assignments WHERE id = ?", [answer.assignment])
    project.run(
        """INSERT INTO assignments (round_id, text_id, person_id, state, returned)
           VALUES (:round, :text, :person, 'returned', json_array(:variable))
           ON CONFLICT DO UPDATE SET state = 'returned', returned = iif(
               :variable IN (SELECT value FROM json_each(returned)), returned,
               json_insert(returned, '$[#]', :variable))""",
        {
            "round": answer.round,
            "text": answer.text,
            "person": stand_in if answer.has_left else person,
            "variable": variable.identity,
        },
    )


def keep_returned(project: Project, assignment: int) -> None:
    """Wait no longer for a second look. An answer that the question no longer allows stays for the owner."""
    version, variables = codebooks.latest_version(project), codebooks.by_identity(codebooks.latest(project))
    rows = project.all(
        """SELECT event, variable, cell FROM answers JOIN assignments ON id = assignment_id
           WHERE id = ? AND variable IN (SELECT value FROM json_each(returned))""",
        [assignment],
    )
    project.run_many(
        "UPDATE answers SET version = ? WHERE assignment_id = ? AND event = ? AND variable = ?",
        [
            (version, assignment, event, identity)
            for event, identity, cell in rows
            if identity in variables and decode(variables[identity], cell) is not None
        ],
    )
    project.run(
        """UPDATE assignments SET returned = '[]', state = CASE
               WHEN state != 'returned' THEN state WHEN changed = '' THEN 'released' ELSE 'done' END
           WHERE id = ?""",
        [assignment],
    )


def pass_over_harmless(project: Project) -> None:
    """A change that affects no answer needs no review."""
    with project.transaction():
        for name in unreviewed(project):
            if not affected(project, name):
                send_back(project, name, ())
