"""Work that arrives after its coder's part in a round has ended. It counts only if the owner accepts it."""

from dataclasses import dataclass

from newscoder.core.errors import NewscoderError
from newscoder.project import answers, queue
from newscoder.project.project import Project
from newscoder.study.store.database import StorageError, now


@dataclass(frozen=True)
class Late:
    """All that waits of one person in one round."""

    round: int
    round_name: str
    person: int
    person_name: str
    items: int
    changes: int
    received: str
    is_deleted: bool
    """Accepted work then counts only if the round is brought back."""


def save_or_hold(project: Project, who: int, change: answers.Change) -> bool:
    """Save a change if the person may still code its item, and else hold it for the owner. True if saved."""
    with project.transaction():
        if answers.is_saved(project, change):
            return True
        if project.one("SELECT 1 FROM late_changes WHERE uid = ?", [change.uid]):
            return False
        work = answers.assignment(project, change.round, change.item, who)
        is_sent_back = work["state"] == "returned" and queue.takes_part(project, change.round, who)
        if change.round == queue.PRACTICE or queue.is_coding(project, change.round, who) or is_sent_back:
            answers.save(project, who, change)
            return True
        answers.checked_cells(project, change)
        project.run(
            """INSERT INTO late_changes (uid, person_id, round_id, text_id, change, received)
               VALUES (?, ?, ?, ?, ?, ?)""",
            [change.uid, who, change.round, change.item, change.model_dump_json(), now()],
        )
        return False


def waiting(project: Project) -> list[Late]:
    rows = project.all(
        """SELECT r.id, r.name, p.id, p.name, count(DISTINCT text_id), count(*), max(received),
                  r.removal_id IS NOT NULL
           FROM late_changes JOIN rounds r ON r.id = round_id JOIN people p ON p.id = person_id
           WHERE outcome IS NULL AND p.removal_id IS NULL GROUP BY r.id, p.id ORDER BY r.id, p.id"""
    )
    return [Late(*row) for row in rows]


def accept(project: Project, number: int, who: int) -> int:
    """Save what waits. Give the number of items on which the person's newer work was kept instead."""
    with project.transaction():
        rows = project.all(
            """SELECT l.id, l.text_id, change, a.changed > received, a.state
               FROM late_changes l JOIN assignments a USING (round_id, person_id, text_id)
               WHERE round_id = ? AND person_id = ? AND outcome IS NULL ORDER BY l.id""",
            [number, who],
        )
        outdated = set()
        for row, text, change, is_redone, state in rows:
            is_saved = not is_redone and _try_saving(project, who, change)
            if not is_saved:
                outdated.add(text)
            outcome = "accepted" if is_saved else "discarded"
            project.run("UPDATE late_changes SET outcome = ? WHERE id = ?", [outcome, row])
            if state == "released" and answers.assignment(project, number, text, who)["state"] == "open":
                queue.assign(project, number, who, [text], "released")  # nobody is to wait for the rest
        return len(outdated)


def _try_saving(project: Project, who: int, change: str) -> bool:
    try:
        answers.save(project, who, answers.Change.model_validate_json(change))
    except StorageError:
        raise
    except NewscoderError:
        return False
    return True


def discard(project: Project, number: int, who: int) -> None:
    project.run(
        """UPDATE late_changes SET outcome = 'discarded'
           WHERE round_id = ? AND person_id = ? AND outcome IS NULL""",
        [number, who],
    )
