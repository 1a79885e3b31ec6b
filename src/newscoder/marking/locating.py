"""GeoNames ids for the places that were marked, with the help of where a study's texts tend to be set."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from newscoder.marking.marks import NO_PASSAGE, Article, Mark
from newscoder.values.gazetteer import REGION
from newscoder.values.places import (
    CLEAR,
    Habits,
    Mention,
    find_places,
    habits_of,
    kilometres,
    prominence,
    resolve_places,
    what_follows,
)

_WELL_KNOWN = 100_000
"""Inhabitants. An unmarked word that names a smaller place is more often a surname."""
_SAME_SPOT = 30
"""Kilometres. A town and the district of its name are not two rival answers."""


@dataclass(frozen=True)
class Locator:
    study: Habits = field(default_factory=Habits)
    outlets: Mapping[str, Habits] = field(default_factory=dict)

    @classmethod
    def fit(cls, articles: Sequence[Article], places: Sequence[Sequence[int]]) -> Self:
        by_outlet: dict[str, list[Sequence[int]]] = {}
        for article, ids in zip(articles, places, strict=True):
            if article.outlet and ids:
                by_outlet.setdefault(article.outlet, []).append(ids)
        return cls(habits_of(places), {outlet: habits_of(ids) for outlet, ids in by_outlet.items()})

    def located(self, article: Article, marks: Sequence[Mark], variables: Collection[str]) -> list[Mark]:
        """Fill in the values of these variables. Where the place is not clear, the words stand alone."""
        rows = [row for row, mark in enumerate(marks) if mark.variable in variables]
        rows = [row for row in rows if not marks[row].value.isdecimal()]
        located = list(marks)
        if not rows:
            return located
        names = [*(_mention(article, marks[row]) for row in rows), *_well_known(article.text)]
        habits = [self.outlets.get(article.outlet, self.study)]
        ranked = resolve_places(names, article.dateline, article.outlet, habits, wanted=len(rows))
        for row, suggestions in zip(rows, ranked, strict=True):
            best = suggestions[0].place if suggestions else None
            near = (each for each in suggestions if best and kilometres(best, each.place) < _SAME_SPOT)
            if best and sum(each.probability for each in near) >= CLEAR:
                located[row] = marks[row]._replace(value=str(best.id))
        return located


def _mention(article: Article, mark: Mark) -> Mention:
    name, _, within = (mark.value or mark.text).partition(",")
    if not within and mark.start != NO_PASSAGE:
        within = what_follows(article.text, mark.end)
    return Mention(name, 0.95, within.strip())


def _well_known(text: str) -> list[Mention]:
    names = dict.fromkeys(text[start:end] for start, end in find_places(text) if end - start > 3)
    known = ((name, *prominence(name)) for name in names)
    return [Mention(name, 0.4) for name, kind, people in known if kind >= REGION or people > _WELL_KNOWN]
