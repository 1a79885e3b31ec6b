"""The owner, the coders, and those who have left."""

import sqlite3
from dataclasses import dataclass

from newscoder.core.coding import FINAL, names_a_machine
from newscoder.core.errors import NewscoderError
from newscoder.core.variable import code_key
from newscoder.project.project import Project
from newscoder.study.store.database import now

OWNER, SETTLER = 1, 2
"""The ids of the two rows that every study has. Decisions are kept as codings by the second."""

MAX_NAME = 60


@dataclass(frozen=True)
class Person:
    id: int
    name: str

    @property
    def is_owner(self) -> bool:
        return self.id == OWNER


def team(project: Project) -> list[Person]:
    rows = project.all("SELECT id, name FROM people WHERE role != 'final' AND removal_id IS NULL ORDER BY id")
    return [Person(*row) for row in rows]


def active(project: Project) -> list[Person]:
    """Give those of the team who have not left, and so can be given items."""
    departed = project.column("SELECT id FROM people WHERE departed IS NOT NULL")
    return [each for each in team(project) if each.id not in departed]


def person(project: Project, number: int) -> Person:
    if found := [each for each in team(project) if each.id == number]:
        return found[0]
    raise NewscoderError("This person is not in the team.")


def overview(project: Project) -> list[sqlite3.Row]:
    return project.all(
        """SELECT id, name, departed, (SELECT max(time) FROM links WHERE person_id = people.id) AS linked,
                  done, seen
           FROM people LEFT JOIN (
               SELECT person_id, sum(state = 'done') AS done, max(changed) AS seen
               FROM work GROUP BY person_id
           ) ON person_id = id
           WHERE role != 'final' AND removal_id IS NULL ORDER BY id"""
    )


def add(project: Project, name: str) -> Person:
    with project.transaction():
        name = _free_name(project, name)
        statement = "INSERT INTO people (name, key, role) VALUES (?, ?, 'coder')"
        return Person(project.run(statement, [name, code_key(name)]), name)


def rename(project: Project, who: Person, name: str) -> None:
    with project.transaction():
        name = _free_name(project, name, who.id)
        project.run("UPDATE people SET name = ?, key = ? WHERE id = ?", [name, code_key(name), who.id])


def leave(project: Project, who: int) -> None:
    """Keep a person's codes, and let nothing wait for them.

    What was sent back to them returns to the owner, who can keep those answers or give them to another.
    """
    with project.transaction():
        project.run("UPDATE people SET departed = ? WHERE id = ?", [now(), who])
        project.run("DELETE FROM round_coders WHERE person_id = ?", [who])
        project.run(
            """UPDATE meanings SET reviewed = 0 WHERE variable IN (
                   SELECT value FROM assignments, json_each(returned) WHERE person_id = ?)""",
            [who],
        )
        project.run(
            """UPDATE assignments SET returned = '[]', state = CASE
                   WHEN state = 'returned' AND changed != '' THEN 'done'
                   WHEN state IN ('open', 'offline', 'returned') THEN 'released' ELSE state END
               WHERE person_id = ?""",
            [who],
        )


def come_back(project: Project, who: int) -> None:
    project.run("UPDATE people SET departed = NULL WHERE id = ?", [who])


def _free_name(project: Project, name: str, renamed: int = 0) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME:
        raise NewscoderError(f"Give a name of 1 to {MAX_NAME} characters.")
    if code_key(name) == FINAL or names_a_machine(name):
        raise NewscoderError(f'In coding sheets, "{name}" is no person\'s name. Choose another.')
    other = project.one("SELECT * FROM people WHERE key = ? AND id != ?", [code_key(name), renamed])
    if other and other["removal_id"]:
        raise NewscoderError(
            f'"{other["name"]}" was deleted from the team. Undo that, or choose another name.'
        )
    if other:
        raise NewscoderError(f'"{other["name"]}" is in the team already. Choose another name.')
    return name
