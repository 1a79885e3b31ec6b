"""In a training round, refit the model as codes arrive, and let it choose what is coded next."""

import json
from collections.abc import Sequence

import numpy as np

import newscoder
from newscoder.core.context import Context
from newscoder.core.recipe import Recipe
from newscoder.project import analysis, jobs, texts
from newscoder.project.database import now
from newscoder.project.project import Project

STEP = 10
"""A refit follows after so many more items."""
POOL = 1000
"""The model chooses among so many uncoded texts. They stay the same, so that each is encoded only once."""
PICKS = 50

_WAITING = """SELECT text_id, position, shared FROM round_items i WHERE round_id = ? AND NOT EXISTS (
                  SELECT 1 FROM assignments a WHERE a.round_id = i.round_id AND a.text_id = i.text_id)
              ORDER BY position"""


class Picker:
    """The workbench's side: it knows when a refit is due, and puts the picks into the queue."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.round: int | None = None
        self.items = 0
        """Coded at the last refit."""
        self.time = self.waits_for = ""

    def due(self) -> jobs.Call | None:
        project = self.project
        last = project.value(
            "SELECT max(id) FROM rounds WHERE purpose = 'training' AND closed IS NULL AND removal_id IS NULL"
        )
        self.round = last if project.one(f"{_WAITING} LIMIT 1", [last]) else None
        if self.round is None:
            return None
        items = project.value("SELECT count(DISTINCT text_id) FROM work WHERE state = 'done'")
        if items < max(self.items + STEP, analysis.FEWEST_ITEMS):
            return None
        self.items = items
        # A fixed shuffle: the multiplier is prime to the modulus. Texts that a round has drawn stay its own.
        pool = project.column(
            f"""SELECT id FROM texts WHERE removal_id IS NULL AND id NOT IN (
                    SELECT text_id FROM round_items i JOIN rounds r ON r.id = i.round_id
                    WHERE r.removal_id IS NULL AND r.id != :round
                    UNION ALL SELECT text_id FROM assignments WHERE round_id = :round)
                ORDER BY id * 2654435761 % 4294967296 LIMIT {POOL}""",
            {"round": self.round},
        )
        system = "fast" if analysis.system(project) == "fast" else "auto"
        return "active_learning.pick", {"pool": pool, "system": system}

    def done(self, picks: Sequence[int] | None, cause: str) -> None:
        self.waits_for = cause
        if picks and self.round:
            reorder(self.project, self.round, picks)
            self.time = now()


def reorder(project: Project, number: int, picks: Sequence[int]) -> None:
    """Put the picks first among the items that nobody holds yet. The round keeps its size and its overlap."""
    with project.transaction():
        waiting = project.all(_WAITING, [number])
        free = {row["text_id"] for row in waiting}
        drawn = project.column(
            "SELECT text_id FROM round_items JOIN rounds ON id = round_id WHERE removal_id IS NULL"
        )
        taken = set(drawn) - free
        order = dict.fromkeys([*(text for text in picks if text not in taken), *(row[0] for row in waiting)])
        project.run_many(
            "DELETE FROM round_items WHERE round_id = ? AND text_id = ?", [(number, text) for text in free]
        )
        sample = json.dumps({"sample_purpose": "training"})  # they are no random sample any more
        project.run_many(
            "INSERT INTO round_items VALUES (?, ?, ?, ?, ?)",
            [(number, text, *place[1:], sample) for text, place in zip(order, waiting, strict=False)],
        )


def pick(pool: Sequence[int], system: str, folder: str = ".") -> list[int]:
    """The child's side: make one fit, and give the texts of the pool that would teach it most."""
    from newscoder.sampling.active_learning import pick_for_training
    from newscoder.systems.languages import in_language_of
    from newscoder.training.fitting import fit

    with Project(folder) as project:
        candidates = [texts.document(project, text) for text in pool]
    study = newscoder.load_study(folder)
    (recipe,) = in_language_of(study.texts, [Recipe(system=system)])
    predictor = fit(study, recipe)
    found = predictor.predict([predictor.text_of(document) for document in candidates], Context())
    bodies = [document.text for document in (*candidates, *study.documents)]
    rows = pick_for_training(
        [prediction.probabilities for prediction in found.values()],
        lambda rows: [bodies[row] for row in rows],
        min(PICKS, len(pool)),
        np.arange(len(pool)),
        np.arange(len(pool), len(bodies)),
    )
    return [pool[row] for row in rows]
