"""The common queue of a round, from which each coder takes the next items.

Items go out in the order of the draw, so a random sample that is half done is still random. A coder
holds an item only while at work. What they leave, or skip, goes to the next who asks.
"""

from collections import Counter
from time import time

from newscoder.project.project import Project

AHEAD = 4
"""A browser holds this many items, so that the next is there before the server has answered."""

HOLD_SECONDS = 30 * 60
PRACTICE = 0
"""The id of the round in which people practise."""

_TAKEN = """EXISTS (
    SELECT 1 FROM assignments other JOIN people p ON p.id = other.person_id
    WHERE other.text_id = i.text_id AND other.round_id = :round AND p.id != :person
      AND p.role != 'final' AND p.removal_id IS NULL
      AND (other.state IN ('done', 'returned', 'offline')
           OR (other.state = 'open' AND other.held_until > :now))
)"""
_FREE = f"""
    FROM round_items i INDEXED BY round_items_in_order CROSS JOIN texts t ON t.id = i.text_id
    WHERE i.round_id = :round AND (i.shared OR NOT {_TAKEN}) AND t.removal_id IS NULL
      AND NOT EXISTS (
        SELECT 1 FROM assignments mine WHERE mine.text_id = i.text_id AND +mine.person_id = :person
          AND +mine.round_id IN (:round, {PRACTICE}) AND +mine.state != 'released'
      )"""
"""Whoever has practised on a text has seen its codes, and cannot code it blind."""


def take(project: Project, number: int, who: int) -> list[int]:
    """Give the texts that this person is to code next, and hold them."""
    values = {"round": number, "person": who, "now": time()}
    with project.transaction():
        if not is_coding(project, number, who):
            return _held(project, number, who, "returned")
        _give_up_lapsed(project, values)
        if (lacking := AHEAD - len(_held(project, number, who, "open"))) > 0:
            assign(project, number, who, free(project, number, who, lacking), "open")
        # Renewing a hold is a write to the disk, so it waits until a minute has passed.
        project.run(
            f"""UPDATE assignments SET held_until = :now + {HOLD_SECONDS}
                WHERE round_id = :round AND person_id = :person AND state = 'open'
                  AND held_until < :now + {HOLD_SECONDS - 60}""",
            values,
        )
        return (_held(project, number, who, "returned") + _held(project, number, who, "open"))[:AHEAD]


def is_coding(project: Project, number: int, who: int) -> bool:
    return bool(
        project.one(
            """SELECT 1 FROM round_coders JOIN rounds ON id = round_id
               WHERE id = ? AND person_id = ? AND closed IS NULL AND removal_id IS NULL""",
            [number, who],
        )
    )


def takes_part(project: Project, number: int, who: int) -> bool:
    """Items that were sent back can be redone in a closed round too."""
    return (
        number == PRACTICE or is_coding(project, number, who) or bool(_held(project, number, who, "returned"))
    )


def free(project: Project, number: int, who: int, limit: int) -> list[int]:
    values = {"round": number, "person": who, "now": time(), "limit": limit}
    return project.column(f"SELECT i.text_id {_FREE} ORDER BY i.position LIMIT :limit", values)


def states(project: Project, number: int, who: int) -> Counter[str]:
    rows = project.pairs(
        """SELECT state, count(*) FROM assignments a CROSS JOIN texts t ON t.id = text_id
           WHERE round_id = ? AND person_id = ? AND t.removal_id IS NULL GROUP BY state""",
        [number, who],
    )
    return Counter(rows)


def count_left(project: Project, number: int, who: int) -> int:
    """Count the items that this person would code if nobody else took any."""
    counts = states(project, number, who)
    if not is_coding(project, number, who):
        return counts["returned"]
    unclaimed = project.value(f"SELECT count(*) {_FREE}", {"round": number, "person": who, "now": time()})
    return int(counts["returned"] + counts["open"] + unclaimed)


def assign(project: Project, number: int, who: int, texts: list[int], state: str) -> None:
    project.run_many(
        """INSERT INTO assignments (round_id, person_id, text_id, state) VALUES (?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET state = excluded.state""",
        [(number, who, text, state) for text in texts],
    )


def note_screen(project: Project, number: int, who: int, screen: str) -> None:
    """Remember an open tab. Like a hold, that is renewed only after a minute."""
    project.run(
        """INSERT INTO screens (id, round_id, person_id, seen) VALUES (?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET seen = excluded.seen WHERE seen < excluded.seen - 60""",
        [screen, number, who, time()],
    )


def let_go(project: Project, number: int, who: int, screen: str = "") -> None:
    """A screen was left. If it was the person's last, others may have the items that they have not begun."""
    values = {"round": number, "person": who, "screen": screen, "lapsed": time() - HOLD_SECONDS}
    with project.transaction():
        project.run(
            "DELETE FROM screens WHERE (id = :screen AND person_id = :person) OR seen < :lapsed", values
        )
        project.run(
            """UPDATE assignments SET held_until = 0
               WHERE round_id = :round AND person_id = :person AND state = 'open' AND changed = ''
                 AND NOT EXISTS (SELECT 1 FROM screens WHERE round_id = :round AND person_id = :person)""",
            values,
        )


def _held(project: Project, number: int, who: int, state: str) -> list[int]:
    return project.column(
        f"""SELECT text_id FROM assignments a CROSS JOIN texts t ON t.id = text_id
            CROSS JOIN rounds r ON r.id = round_id
            WHERE round_id = ? AND person_id = ? AND state = ?
              AND t.removal_id IS NULL AND r.removal_id IS NULL
            ORDER BY a.id LIMIT {AHEAD}""",
        [number, who, state],
    )


def _give_up_lapsed(project: Project, values: dict[str, float]) -> None:
    """Drop the items that this person never began, and that another has taken meanwhile."""
    project.run(
        f"""UPDATE assignments SET state = 'released'
            WHERE round_id = :round AND person_id = :person AND state = 'open' AND changed = ''
              AND held_until <= :now AND EXISTS (
                SELECT 1 FROM round_items i
                WHERE i.round_id = :round AND i.text_id = assignments.text_id AND NOT i.shared AND {_TAKEN}
              )""",
        values,
    )
