"""A coder practises on settled items, and sees the settled codes after giving their own.

Practice counts nowhere else.
"""

from newscoder.core.errors import NewscoderError
from newscoder.project import answers, cells, queue, settling
from newscoder.project.project import Project
from newscoder.project.queue import AHEAD, PRACTICE


def available(project: Project, who: int) -> list[int]:
    """Give the settled texts that this person has not met, and that nobody has still to code."""
    met = project.column("SELECT text_id FROM assignments WHERE person_id = ? AND state != 'released'", [who])
    barred = {*met, *settling.awaited(project)}
    found = [case for case in settling.cases(project) if case.text not in barred and not case.undecided]
    return list(dict.fromkeys(case.text for case in found if len(case.codes) > 1 or case.decisions))


def take(project: Project, who: int) -> list[int]:
    query = """SELECT text_id FROM assignments JOIN texts t ON t.id = text_id WHERE round_id = ?
               AND person_id = ? AND state = 'open' AND t.removal_id IS NULL ORDER BY assignments.id"""
    if len(project.column(query, [PRACTICE, who])) < 2:
        queue.assign(project, PRACTICE, who, available(project, who)[:AHEAD], "open")
    return project.column(query, [PRACTICE, who])


def solution(project: Project, text: int, who: int) -> dict[str, str]:
    if answers.assignment(project, PRACTICE, text, who)["state"] != "done":
        raise NewscoderError("Give your own codes first.")
    return _settled(project, text)


def _settled(project: Project, text: int) -> dict[str, str]:
    is_coded = project.one("SELECT 1 FROM work WHERE text_id = ? AND changed != ''", [text])
    return settling.case(project, PRACTICE, text).settled_codes if is_coded else {}


def score(project: Project, who: int) -> tuple[int, int]:
    """Count a person's answers that were the settled code, and all that could be compared."""
    rows = project.all(
        "SELECT text_id, id FROM assignments WHERE round_id = ? AND person_id = ? AND state = 'done'",
        [PRACTICE, who],
    )
    same = [
        code == given[name]
        for text, assignment in rows
        if (given := cells.codes_of(project, assignment))
        for name, code in _settled(project, text).items()
        if name in given
    ]
    return sum(same), len(same)
