"""In a training round, refit the model as codes arrive, and let it choose what is coded next."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from time import monotonic

import numpy as np

import newscoder
from newscoder.core.context import Context
from newscoder.core.recipe import Cleaning, Recipe
from newscoder.project import analysis, rounds, texts
from newscoder.project.child import Child
from newscoder.project.messages import for_screen
from newscoder.project.project import Project
from newscoder.study.store.database import now
from newscoder.text.text import Text

STEP = 10
"""A refit follows after so many more items."""
POOL = 1000
"""The model chooses among so many uncoded texts. They stay the same, so that each is encoded only once."""
PICKS = 50

_IDLE_SECONDS = 1800


class Picker:
    """The workbench's side: it knows when a refit is due, and puts the picks into the queue.

    Its child process stays between refits, since starting one takes longer than the fit.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self.round: int | None = None
        self.items = 0
        """Coded at the last refit."""
        self.time = self.waits_for = ""
        self._child: Child | None = None
        self._last_used = 0.0

    def refit_if_due(self, stop: Callable[[], bool]) -> bool:
        self.round = _round_with_free_items(self.project)
        if self.round is None or monotonic() - self._last_used > _IDLE_SECONDS:
            self.rest()
        if self.round is None:
            return False
        items = texts.total(self.project) - texts.uncoded(self.project)
        if items < analysis.FEWEST_ITEMS or abs(items - self.items) < STEP:
            return False
        self.items = items
        self.refit(self.round, stop)
        return True

    def refit(self, number: int, stop: Callable[[], bool] = lambda: False) -> None:
        if not (self._child and self._child.is_alive):
            self._child = Child(self.project.folder)
        system = "fast" if analysis.system(self.project) == "fast" else "auto"
        call = "active_learning.pick", {"pool": _pool(self.project, number), "system": system}
        end = self._child.call([call], lambda event: None, stop)
        self.waits_for, self._last_used = for_screen(end.get("cause", "")), monotonic()
        if end.get("result"):
            rounds.replace_waiting(self.project, number, end["result"])
            self.time = now()

    def rest(self) -> None:
        """Give back the child's memory."""
        if self._child:
            self._child.close()
            self._child = None


def _round_with_free_items(project: Project) -> int | None:
    number: int | None = project.value(
        "SELECT max(id) FROM rounds WHERE purpose = 'training' AND closed IS NULL AND removal_id IS NULL"
    )
    is_free = project.one(
        """SELECT 1 FROM round_items i WHERE round_id = ? AND NOT EXISTS (
               SELECT 1 FROM assignments a WHERE a.round_id = i.round_id AND a.text_id = i.text_id)
           LIMIT 1""",
        [number],
    )
    return number if is_free else None


def _pool(project: Project, number: int) -> list[int]:
    """A fixed shuffle: the multiplier is prime to the modulus. Texts that a round has drawn stay there."""
    return project.column(
        f"""SELECT id FROM texts WHERE removal_id IS NULL AND id NOT IN (
                SELECT text_id FROM round_items i JOIN rounds r ON r.id = i.round_id
                WHERE r.removal_id IS NULL AND r.id != :round
                UNION ALL SELECT text_id FROM assignments WHERE round_id = :round)
            ORDER BY id * 2654435761 % 4294967296 LIMIT {POOL}""",
        {"round": number},
    )


@lru_cache(maxsize=6 * POOL)
def _text(original: str, cleaning: Cleaning) -> Text:
    """A text's sentences, n-grams and vectors live as long as it does, so the next refit finds them."""
    return Text(original, cleaning)


def pick(pool: Sequence[int], system: str, folder: str = ".") -> list[int]:
    """The child's side: make one fit, and give the texts of the pool that would teach it most."""
    from newscoder.dataset.training_set import learnable, study_groups, training_set
    from newscoder.sampling.active_learning import pick_for_training
    from newscoder.systems.languages import in_language_of
    from newscoder.systems.part import fit_part

    with Project(folder) as project:
        candidates = [texts.document(project, text) for text in pool]
    study, _ = learnable(newscoder.load_study(folder))
    # For articles, `static` runs no network: picking needs speed more than the last bit of accuracy.
    settings = {"static": True} if system == "auto" else {}
    (recipe,) = in_language_of(study.texts, [Recipe(system=system, system_settings=settings)])
    data = training_set(study, recipe.cleaning, study_groups(study))
    known = [text if text.justifying else _text(text.original, recipe.cleaning) for text in data.texts]
    part = fit_part(recipe, replace(data, texts=known), Context())
    found = part.predict([_text(each.with_headline, recipe.cleaning) for each in candidates], Context())
    bodies = [document.text for document in (*candidates, *study.documents)]
    rows = pick_for_training(
        [prediction.probabilities for prediction in found.values()],
        lambda rows: [bodies[row] for row in rows],
        min(PICKS, len(pool)),
        np.arange(len(pool)),
        np.arange(len(pool), len(bodies)),
    )
    return [pool[row] for row in rows]
