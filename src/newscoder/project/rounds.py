"""Rounds of coding: their draw, their coders and their progress."""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from statistics import median

import pandas as pd

from newscoder.core.document import id_key
from newscoder.core.draw import PURPOSES, Draw
from newscoder.core.eligibility import with_parents
from newscoder.core.errors import NewscoderError, count, some
from newscoder.project import browsing, codebooks, people, queue, revisions
from newscoder.project.project import Project
from newscoder.sampling.sample import draw_round
from newscoder.study.store.database import now

MAX_SIZE = 20_000
BY_LIKENESS = 2
"""As an item's `picked`: the owner chose it as one like some examples, so no model replaces it."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    purpose: str
    size: int
    coders: Sequence[int]
    overlap: int = 0
    """How many of the items go to every coder."""
    name: str = ""
    variables: Sequence[str] = ()
    """None chosen means all, also those that the codebook gains later."""
    by: Sequence[str] = ()


def start(project: Project, plan: Plan) -> int:
    check(project, plan)
    return create(project, plan, draw(project, plan))


def check(project: Project, plan: Plan) -> None:
    if plan.purpose not in PURPOSES:
        raise NewscoderError(f"A round is for one of: {some(PURPOSES)}.")
    if not 1 <= plan.size <= MAX_SIZE:
        raise NewscoderError(f"A round has 1 to {MAX_SIZE:,} items.")
    if not 0 <= plan.overlap <= plan.size:
        raise NewscoderError(f"The overlap is a part of the round, so it lies between 0 and {plan.size:,}.")
    if not plan.coders:
        raise NewscoderError("Choose at least one coder.")
    _check_coders(project, plan.coders)
    if reason := waits_for(project, plan.purpose):
        raise NewscoderError(reason)


def _check_coders(project: Project, coders: Collection[int]) -> None:
    active = people.active(project)
    for coder in (people.person(project, number) for number in coders):
        if coder not in active:
            raise NewscoderError(f"{coder.name} no longer codes. Give them a new link under Team first.")


def waits_for(project: Project, purpose: str) -> str:
    """Say why such a round cannot start yet, if so."""
    if not project.one("SELECT 1 FROM texts WHERE removal_id IS NULL LIMIT 1"):
        return "The study has no texts yet."
    if not codebooks.latest(project).variables:
        return "The codebook has no variables yet."
    if purpose in ("review", "validation") and not project.coded_archive:
        return "This needs a model's codes for the texts."
    return ""


def draw(project: Project, plan: Plan) -> pd.DataFrame:
    """Draw as `sample` does. Until a model has coded the texts, a training round is a random sample."""
    drawn = draw_round(
        project.folder,
        None if plan.purpose == "pilot" else project.coded_archive,
        plan.size,
        purpose=PURPOSES[PURPOSES.index(plan.purpose)],
        variables=plan.variables,
        by=plan.by,
        seed=project.value("SELECT max(id) FROM rounds"),
    )
    items = pd.DataFrame(map(asdict, drawn.items), columns=["id", "weight", "passed_over"])
    return items.assign(number=range(1, len(items) + 1), draw=[drawn.draw] * len(items))


def create(project: Project, plan: Plan, items: pd.DataFrame) -> int:
    """Start a round on some items.

    Each has an `id` and, if it was drawn, its `draw`, `weight`, `number` and the ids `passed_over` for it.
    """
    with project.transaction():
        written = codebooks.latest(project).variables
        asked = with_parents((v for v in written if v.name in plan.variables), written)
        earlier = project.value("SELECT count(*) FROM rounds WHERE purpose = ?", [plan.purpose])
        number = project.run(
            "INSERT INTO rounds (name, purpose, variables, started) VALUES (?, ?, ?, ?)",
            [
                " ".join(plan.name.split())[:80] or f"{plan.purpose.capitalize()} {earlier + 1}",
                plan.purpose,
                json.dumps([variable.identity for variable in asked]) if asked else None,
                now(),
            ],
        )
        set_coders(project, number, plan.coders)
        add_items(project, number, items, plan.overlap)
        browsing.keep_blind(project, number)
    return number


def add_items(project: Project, number: int, items: pd.DataFrame, overlap: int = 0) -> None:
    """Queue the rows in their order. The shared ones are spread evenly, so they come like any other."""
    if items.empty:
        raise NewscoderError("No item is left to draw.")
    texts = [project.value("SELECT id FROM texts WHERE key = ?", [id_key(name)]) for name in items["id"]]
    if unknown := [name for name, text in zip(items["id"], texts, strict=True) if text is None]:
        raise NewscoderError(f"The study has no text for {count(len(unknown), 'item')}: {some(unknown)}.")
    size, overlap = len(texts), min(overlap, len(texts))
    last = project.value("SELECT max(position) FROM round_items WHERE round_id = ?", [number]) or 0
    draws, rows = dict[Draw, int](), []
    for place, (text, item) in enumerate(zip(texts, items.to_dict("records"), strict=True)):
        if (drawn := item.get("draw")) and drawn not in draws:
            facts = json.dumps(drawn.to_dict())
            draws[drawn] = project.run("INSERT INTO draws (round_id, facts) VALUES (?, ?)", [number, facts])
        is_shared = (place + 1) * overlap // size > place * overlap // size
        chance = item.get("weight"), item.get("number", 0), json.dumps(item.get("passed_over", ()))
        rows.append((number, text, last + place + 1, is_shared, draws[drawn] if drawn else None, *chance))
    project.run_many("INSERT OR IGNORE INTO round_items VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)", rows)


_UNASSIGNED = f"""SELECT text_id, position, shared FROM round_items i
                 WHERE round_id = ? AND picked != {BY_LIKENESS} AND NOT EXISTS (
                     SELECT 1 FROM assignments a WHERE a.round_id = i.round_id AND a.text_id = i.text_id)
                 ORDER BY position"""


def replace_waiting(project: Project, number: int, picks: Sequence[int]) -> None:
    """Put a model's picks first among the items that nobody holds. The round keeps its size and overlap."""
    with project.transaction():
        waiting = project.all(_UNASSIGNED, [number])
        free = [row["text_id"] for row in waiting]
        drawn = project.column(
            "SELECT text_id FROM round_items JOIN rounds ON id = round_id WHERE removal_id IS NULL"
        )
        taken = set(drawn).difference(free)
        order = dict.fromkeys([*(text for text in picks if text not in taken), *free])
        project.run_many(
            "DELETE FROM round_items WHERE round_id = ? AND text_id = ?", [(number, text) for text in free]
        )
        project.run_many(
            "INSERT INTO round_items (round_id, text_id, position, shared, picked) VALUES (?, ?, ?, ?, 1)",
            [(number, text, *place[1:]) for text, place in zip(order, waiting, strict=False)],
        )


def set_coders(project: Project, number: int, coders: Collection[int]) -> None:
    """Whoever leaves keeps their codes, and gives back the items that they hold."""
    with project.transaction():
        _check_coders(project, coders)
        project.run("DELETE FROM round_coders WHERE round_id = ?", [number])
        project.run_many(
            "INSERT OR IGNORE INTO round_coders VALUES (?, ?)", [(number, one) for one in coders]
        )
        project.run(
            """UPDATE assignments SET state = 'released'
               WHERE round_id = :round AND state IN ('open', 'offline')
               AND person_id NOT IN (SELECT person_id FROM round_coders WHERE round_id = :round)""",
            {"round": number},
        )


def stop_waiting(project: Project, number: int, who: int) -> None:
    """Expect no sheet from a person, and no second look. Their earlier codes stand."""
    with project.transaction():
        theirs = "round_id = :round AND person_id = :who"
        values = {"round": number, "who": who}
        project.run(f"UPDATE assignments SET state = 'released' WHERE {theirs} AND state = 'offline'", values)
        for assignment in project.column(
            f"SELECT id FROM assignments WHERE {theirs} AND returned != '[]'", values
        ):
            revisions.keep_returned(project, assignment)


def set_closed(project: Project, number: int, closed: bool) -> None:
    project.run("UPDATE rounds SET closed = ? WHERE id = ?", [now() if closed else None, number])


def get(project: Project, number: int) -> sqlite3.Row:
    if row := project.one("SELECT * FROM rounds WHERE id = ? AND id > 0 AND removal_id IS NULL", [number]):
        return row
    raise NewscoderError("There is no such round. It may have been deleted.")


def listed(project: Project) -> list[sqlite3.Row]:
    """Give the rounds, newest first."""
    return project.all("SELECT * FROM rounds WHERE id > 0 AND removal_id IS NULL ORDER BY id DESC")


def coders_of(project: Project, number: int) -> list[people.Person]:
    members = project.column("SELECT person_id FROM round_coders WHERE round_id = ?", [number])
    return [person for person in people.team(project) if person.id in members]


@dataclass(frozen=True)
class RoundProgress:
    items: int
    shared: int
    finished: int
    """The items that need no more coding. A shared one needs every coder of the round."""


def progress(project: Project, number: int) -> RoundProgress:
    items, shared, finished = project.all(
        """SELECT count(*), total(shared), total(
               EXISTS (SELECT 1 FROM work WHERE text_id = i.text_id AND round_id = :round
                       AND state = 'done' AND role != 'final')
               AND NOT (shared AND EXISTS (
                   SELECT 1 FROM round_coders c JOIN people p ON p.id = c.person_id
                   WHERE c.round_id = :round AND p.removal_id IS NULL AND NOT EXISTS (
                       SELECT 1 FROM assignments a WHERE a.text_id = i.text_id AND a.person_id = p.id
                         AND (a.round_id = :practice OR (a.round_id = :round AND a.state = 'done'))))))
           FROM round_items i CROSS JOIN texts t ON t.id = i.text_id
           WHERE i.round_id = :round AND t.removal_id IS NULL""",
        {"round": number, "practice": queue.PRACTICE},
    )[0]
    return RoundProgress(items, int(shared), int(finished))


@dataclass(frozen=True)
class Effort:
    """What one person has done in a round."""

    person: people.Person
    states: Counter[str]
    flagged: int
    seconds: float | None
    """The median for a finished item."""
    last: str


def efforts(project: Project, number: int) -> list[Effort]:
    members, found = coders_of(project, number), []
    for person in people.team(project):
        rows = project.all(
            "SELECT state, flagged, seconds, changed FROM work WHERE round_id = ? AND person_id = ?",
            [number, person.id],
        )
        last = max((row["changed"] for row in rows), default="")
        if last or person in members:
            times = [row["seconds"] for row in rows if row["state"] == "done" and row["seconds"]]
            states = Counter(row["state"] for row in rows)
            flagged = sum(row["flagged"] for row in rows)
            found.append(Effort(person, states, flagged, median(times) if times else None, last))
    return found
