"""A coder practises on settled items, and sees the settled codes after giving their own.

Practice counts nowhere else.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from newscoder.core.errors import NewscoderError, count
from newscoder.core.variable import Variable
from newscoder.project import answers, cells, codebooks, questions, queue, settling, texts
from newscoder.project.project import Project
from newscoder.project.queue import AHEAD, PRACTICE
from newscoder.study.pairing import CoderMark, Event, pair_events, same_answer
from newscoder.values.places import coordinates, place


@dataclass(frozen=True)
class Feedback:
    """One answer beside the settled one."""

    event: int
    variable: str
    """Empty for the question whether the events are the same."""
    is_same: bool
    label: str
    """The settled answer, in words."""


def available(project: Project, who: int) -> list[int]:
    """Give the settled texts that this person has not met, and that nobody has still to code."""
    met = project.column("SELECT text_id FROM assignments WHERE person_id = ? AND state != 'released'", [who])
    barred = {*met, *settling.awaited(project)}
    found = [case for case in settling.cases(project) if case.text not in barred and not case.undecided]
    return [case.text for case in found if len(case.coders) > 1 or case.decisions or case.decided_marks]


def take(project: Project, who: int) -> list[int]:
    query = """SELECT text_id FROM assignments JOIN texts t ON t.id = text_id WHERE round_id = ?
               AND person_id = ? AND state = 'open' AND t.removal_id IS NULL ORDER BY assignments.id"""
    if len(project.column(query, [PRACTICE, who])) < 2:
        queue.assign(project, PRACTICE, who, available(project, who)[:AHEAD], "open")
    return project.column(query, [PRACTICE, who])


def solution(project: Project, text: int, who: int) -> list[Feedback]:
    work = answers.assignment(project, PRACTICE, text, who)
    if work["state"] != "done":
        raise NewscoderError("Give your own codes first.")
    return _compare(project, text, work["id"])


def score(project: Project, who: int) -> tuple[int, int]:
    """Count a person's answers that were the settled one, and all that could be compared."""
    rows = project.all(
        "SELECT text_id, id FROM assignments WHERE round_id = ? AND person_id = ? AND state = 'done'",
        [PRACTICE, who],
    )
    same = [each.is_same for text, assignment in rows for each in _compare(project, text, assignment)]
    return sum(same), len(same)


def _compare(project: Project, text: int, assignment: int) -> list[Feedback]:
    if not project.one("SELECT 1 FROM work WHERE text_id = ? AND changed != ''", [text]):
        return []
    case, given = settling.case(project, PRACTICE, text), cells.codes_of(project, assignment)
    asked = {question.name: question for question in questions.of_round(project)}
    found = [
        Feedback(cells.ITEM, name, code == given[name], asked[name].describe(code))
        for name, code in case.settled_codes.items()
        if name in given
    ]
    if variables := {each.name: each for each in codebooks.latest(project).marked_variables}:
        marks = _marks(project, text, assignment, variables)
        found += _compare_marks(case, marks, variables, asked)
    return found


def _marks(
    project: Project, text: int, assignment: int, variables: Mapping[str, Variable]
) -> dict[int, dict[str, list[CoderMark]]]:
    """Give a person's marks by event and variable, in the form in which coders are compared."""
    words = texts.document(project, text).text
    found: dict[int, dict[str, list[CoderMark]]] = {}
    for (event, name), stored in cells.read(project, assignment).items():
        if name not in variables:
            continue
        marks = found.setdefault(event, {}).setdefault(name, [])
        for value, start, end in stored:
            mark = (
                CoderMark(value)
                if start is None or end is None
                else CoderMark(value, start, end, words[start:end])
            )
            if variables[name].kind == "place":
                mark = mark.at(*coordinates(place(value)))
            if mark.value or mark.text:
                marks.append(mark)
    return found


def _compare_marks(
    case: settling.Case,
    given: Mapping[int, Event],
    variables: Mapping[str, Variable],
    asked: Mapping[str, questions.Question],
) -> Iterator[Feedback]:
    def compare(event: int, settled: Event) -> Iterator[Feedback]:
        for name, marks in given.get(event, {}).items():
            if name in settled:
                is_same = same_answer(variables[name], marks, settled[name])
                yield Feedback(event, name, is_same, _wording(asked[name], settled[name]))

    # Where nobody dissents, one coder's marks stand for all.
    by_coder = [said.get("", {}) for said in case.marks.values()]
    agreed = {
        name: marks
        for fields in by_coder
        for name, marks in fields.items()
        if name not in case.disputed and sum(name in other for other in by_coder) > 1
    }
    yield from compare(cells.ITEM, agreed | case.decided_marks.get("", {}))

    of_events = [variable for variable in variables.values() if variable.per == "event"]
    names = {variable.name for variable in of_events}
    if any(names.intersection(fields) for fields in case.decided_marks.values()):
        events = settling.events_of(case.decided_marks)
    elif len(case.marks) > 1 and names and names.isdisjoint(case.disputed):
        events = max(map(settling.events_of, case.marks.values()), key=len)
    else:
        return
    numbers = [event for event in given if event != cells.ITEM]
    pairs = pair_events(of_events, [given[event] for event in numbers], events) if numbers and events else []
    if numbers or events:
        yield Feedback(cells.ITEM, "", len(pairs) == len(numbers) == len(events), count(len(events), "event"))
    for mine, theirs in pairs:
        yield from compare(numbers[mine], events[theirs])


def _wording(question: questions.Question, marks: Sequence[CoderMark]) -> str:
    words = (questions.label_of(question, mark.value) if mark.value else f"“{mark.text}”" for mark in marks)
    return "; ".join(dict.fromkeys(words)) or questions.label_of(question, "")
