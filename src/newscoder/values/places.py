"""Which Springfield a text means, from its other places, its dateline and its outlet.

A text is taken to have one home. Each of its names is drawn from near that home, from its region, from its
country or from the world, and larger places are named more often. Bayes' rule then weighs all homes.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from newscoder.values.gazetteer import (
    COUNTRY,
    KINDS,
    NOWHERE,
    REGION,
    TOWN,
    gazetteer,
    name_key,
    without_generic,
)
from newscoder.values.numbers import LONGEST

CLEAR = 0.5
"""A place less likely than this is no answer."""

_SIZE_POWER = 0.7
_BY_KIND = np.array([1, 0.3, 2, 20, 20])
_OTHER_NAME = 0.03
_NEAR_KILOMETRES = 50
_NEAR, _REGION, _COUNTRY, _WORLD = 0.35, 0.25, 0.2, 0.2
_NEAR_MASS = 1 / 5000
"""The share of all mentions that go to the neighbourhood of a typical town."""
_MOST_NAMESAKES = 40
_MOST_NAMES = 40
_LONGEST_NAME = 5
_WORD = re.compile(r"[^\W\d](?:(?!(?<=[a-z]{3})[A-Z])[^\W\d]|['’](?=[^\W\d]{2})|(?<![^\W\d]{2})\.(?=\w))*")
_JOINS = (" ", "-", ". ")
_OF_A_PEOPLE = re.compile(r"(?:i?ans?|ese|ish|is?|ns?|s)$")


@dataclass(frozen=True)
class Place:
    id: int
    """Its GeoNames id."""
    name: str
    kind: str
    """`town`, `district`, `region`, `country` or `continent`."""
    region: str
    country: str
    latitude: float | None
    longitude: float | None

    @property
    def label(self) -> str:
        """Such as "Springfield, Illinois, United States"."""
        within = {"country": (), "region": (self.country,)}.get(self.kind, (self.region, self.country))
        return ", ".join(filter(None, (self.name, *within)))


class Suggestion(NamedTuple):
    place: Place
    probability: float


class Mention(NamedTuple):
    words: str
    weight: float = 1.0
    """The chance that the words name a place at all."""
    within: str = ""
    """What follows after a comma, as in "Paris, Texas"."""


@dataclass(frozen=True)
class Habits:
    """Where the texts of a study, or of an outlet, tend to be set: counts by GeoNames id."""

    counts: Mapping[int, float] = field(default_factory=dict)


def place(geonames_id: int | str) -> Place | None:
    """Look a GeoNames id up."""
    digits = str(geonames_id).strip()
    row = gazetteer().row(int(digits)) if digits.isdecimal() and len(digits) < 11 else NOWHERE
    return None if row == NOWHERE else _place(row)


def coordinates(known: Place | None) -> tuple[float, float]:
    """Give the latitude and longitude, or NaN if the place is unknown or has none."""
    if known is None or known.latitude is None or known.longitude is None:
        return np.nan, np.nan
    return known.latitude, known.longitude


def suggest_places(words: str, text: str = "", dateline: str = "", outlet: str = "") -> list[Suggestion]:
    """Rank the places that some words may name, such as "Springfield" or "Paris, Texas", best first."""
    name, _, within = words.partition(",")
    if not within and (found := re.search(re.escape(words.strip()), text)):
        within = what_follows(text, found.end())
    others = [Mention(text[start:end], 0.5) for start, end in find_places(text)]
    return resolve_places([Mention(name, 1.0, within.strip()), *others], dateline, outlet, wanted=1)[0]


def read_place(words: str, text: str = "", dateline: str = "", outlet: str = "") -> Place | None:
    """Give the place that some words name, or None where it is unknown or not clear."""
    ranked = suggest_places(words, text, dateline, outlet)
    return ranked[0].place if ranked and ranked[0].probability >= CLEAR else None


def kilometres(a: Place, b: Place) -> float:
    """The distance over the globe. It is infinite if a place has no coordinates."""
    if a.id == b.id:
        return 0.0
    first, second = (np.array([coordinates(each)]) for each in (a, b))
    return float(np.nan_to_num(_distances(first, second)[0, 0], nan=np.inf))


def what_follows(text: str, end: int) -> str:
    """Give the "Texas" of "Paris, Texas", where "Paris" ends at `end`."""
    if text[end : end + 2] != ", ":
        return ""
    rest = text[end + 2 : end + 42]
    return rest[: max((stop for start, stop in find_places(rest) if start == 0), default=0)]


def find_places(text: str) -> Iterator[tuple[int, int]]:
    """Give the start and end of each run of words that is some place's name, as many surnames are too."""
    words = list(_WORD.finditer(text))
    has_case = text != text.lower()
    spans = []
    for first, word in enumerate(words):
        if has_case and word[0][0].islower():
            continue
        for last in range(first, min(first + _LONGEST_NAME, len(words))):
            if last > first and text[words[last - 1].end() : words[last].start()] not in _JOINS:
                break
            if not (has_case and words[last][0][0].islower()):
                spans.append((first, last))
    keys = [_word_key(word[0]) for word in words]
    known = gazetteer().has(" ".join(keys[first : last + 1]) for first, last in spans)
    for (first, last), is_name in zip(spans, known, strict=True):
        if is_name:
            yield words[first].start(), words[last].end()


@lru_cache(maxsize=2**16)
def _word_key(word: str) -> str:
    return name_key(f"{word} x")[:-2] or word.casefold()  # as inside a name, where "St" is "Saint"


def prominence(words: str) -> tuple[int, float]:
    """Give the kind and the population of the likeliest place of a name, or -1 and 0."""
    rows, _ = _namesakes(words)
    return (
        (int(gazetteer().kinds[rows[0]]), float(gazetteer().populations[rows[0]])) if len(rows) else (-1, 0)
    )


def resolve_places(
    mentions: Sequence[Mention],
    dateline: str = "",
    outlet: str = "",
    habits: Sequence[Habits] = (),
    wanted: int | None = None,
) -> list[list[Suggestion]]:
    """Rank the places of the first `wanted` names in one text. A name means the same place throughout."""
    names: dict[str, Mention] = {}
    for mention in [*mentions, Mention(*_dateline(dateline))]:
        known = names.get(key := name_key(mention.words), mention)
        names[key] = Mention(known.words, max(known.weight, mention.weight), known.within or mention.within)
    options = {key: found for key, mention in names.items() if len((found := _options(mention))[0])}
    keys = [name_key(mention.words) for mention in mentions[:wanted]]
    telling = sorted(options, key=lambda key: -names[key].weight)[:_MOST_NAMES]
    if not telling:
        return [[] for _ in keys]
    homes = np.unique(np.concatenate([options[key][0] for key in telling]))
    lifts = _lift(homes, homes)
    belief = np.log(_home_prior(homes, outlet, habits))
    evidence = {}
    for key in telling:
        (rows, shares), weight = options[key], names[key].weight
        evidence[key] = np.log(weight * (shares @ lifts[homes.searchsorted(rows)]) + 1 - weight)
        belief = belief + evidence[key]
    ranked = {}
    for key in options.keys() & keys:
        rows, shares = options[key]
        others = belief - evidence.get(key, 0)
        lift = lifts[homes.searchsorted(rows)] if key in evidence else _lift(rows, homes)
        chances = shares * (lift @ np.exp(others - others.max()))
        chances /= chances.sum()
        best = np.argsort(-chances, kind="stable")[:10]
        ranked[key] = [Suggestion(_place(int(rows[i])), float(chances[i])) for i in best]
    return [ranked.get(key, []) for key in keys]


def habits_of(places_by_text: Iterable[Iterable[int]]) -> Habits:
    """Count the regions and countries of texts' GeoNames ids. Each text weighs the same."""
    world = gazetteer()
    counts: dict[int, float] = {}
    for ids in places_by_text:
        rows = [row for row in map(world.row, ids) if row != NOWHERE]
        for area, times in Counter(area for row in rows for area in world.parents[row, 1:]).items():
            if area != NOWHERE:
                counts[int(world.ids[area])] = counts.get(int(world.ids[area]), 0) + times / len(rows)
    return Habits(counts)


def _dateline(dateline: str) -> tuple[str, float, str]:
    name, _, within = dateline.partition(",")
    return name, 1.0, within.strip()


@lru_cache(maxsize=2**14)
def _place(row: int) -> Place:
    world = gazetteer()
    latitude, longitude = (None if np.isnan(x) else round(float(x), 4) for x in world.coordinates[row])
    _, region, country = map(world.name, world.parents[row])
    return Place(
        int(world.ids[row]), world.name(row), KINDS[world.kinds[row]], region, country, latitude, longitude
    )


@cache
def _masses() -> tuple[np.ndarray, np.ndarray]:
    """Give each place's share of all mentions, and each area's share with all that lies in it."""
    world = gazetteer()
    masses = (world.populations + 500.0) ** _SIZE_POWER * _BY_KIND[world.kinds]
    masses /= masses.sum()
    within = np.zeros(len(masses) + 1)  # the last one takes `NOWHERE`
    for level in (1, 2):
        np.add.at(within, world.parents[:, level], masses)
    return masses, np.maximum(within, _NEAR_MASS)


@lru_cache(maxsize=2**14)
def _namesakes(words: str) -> tuple[np.ndarray, np.ndarray]:
    """Give the rows that words may name, likeliest first, and each one's share."""
    world = gazetteer()
    key = name_key(re.sub(r"['’]s$", "", words.strip())) if len(words) <= LONGEST else ""
    rows, is_main = world.named(key) if key else (np.zeros(0, dtype=np.int32), np.zeros(0, dtype=bool))
    if key and not len(rows):
        rows, is_main = world.named(without_generic(key))
    if key and not (world.kinds[rows] >= COUNTRY).any() and (country := _country_of_people(key)) != NOWHERE:
        rows, is_main = np.r_[rows, country], np.append(is_main, not is_main.any())
    weights = _masses()[0][rows] * np.where(is_main, 1, _OTHER_NAME)
    best = np.argsort(-weights, kind="stable")[:_MOST_NAMESAKES]
    return rows[best], weights[best] / weights[best].sum()


def _country_of_people(key: str) -> int:
    """ "Lebanese" and "Egyptians" stand for their countries."""
    stem = _OF_A_PEOPLE.sub("", key)
    if stem == key or len(stem) < 4:
        return NOWHERE
    world = gazetteer()
    for ending in ("", "a", "ia", "e", "o", "y", "on", "ey", "en", "um", "as"):
        rows, _ = world.named(stem + ending)
        if len(countries := rows[world.kinds[rows] >= COUNTRY]):
            return int(countries[0])
    return NOWHERE


def _options(mention: Mention) -> tuple[np.ndarray, np.ndarray]:
    rows, shares = _namesakes(mention.words)
    world = gazetteer()
    for area in filter(None, mention.within.split(",")):
        inside = np.isin(world.parents[rows], _namesakes(area)[0]).any(axis=1) & (world.kinds[rows] < REGION)
        if inside.any():
            rows, shares = rows[inside], shares[inside] / shares[inside].sum()
    return rows, shares


def _lift(rows: np.ndarray, homes: np.ndarray) -> np.ndarray:
    """How much more often each place is named in a text from each home than in any text."""
    world, (masses, within) = gazetteer(), _masses()
    near = np.nan_to_num(
        np.exp(-_distances(world.coordinates[rows], world.coordinates[homes]) / _NEAR_KILOMETRES)
    )
    near *= (world.kinds[rows] < REGION)[:, None] & (world.kinds[homes] < REGION)
    lift = _WORLD + _NEAR * near / (_NEAR_MASS + masses[homes])
    for level, share in ((1, _REGION), (2, _COUNTRY)):
        areas = world.parents[homes, level]
        lift += share * ((world.parents[rows, level][:, None] == areas) & (areas != NOWHERE)) / within[areas]
    return np.asarray(lift)


def _home_prior(homes: np.ndarray, outlet: str, habits: Sequence[Habits]) -> np.ndarray:
    world, (masses, within) = gazetteer(), _masses()
    prior = masses[homes].copy()
    for habit in habits:
        lift = np.full(len(homes), 2.0)  # as if two texts had been set anywhere
        for level in (1, 2):
            areas = world.parents[homes, level]
            seen = [0 if area == NOWHERE else habit.counts.get(int(world.ids[area]), 0) for area in areas]
            lift += np.array(seen) / within[areas] / 2
        prior *= lift
    if letters := name_key(outlet).replace(" ", ""):
        for position, row in enumerate(homes):
            name = name_key(world.name(row)).replace(" ", "")
            if world.kinds[row] == TOWN and len(name) > 4 and name in letters:
                prior[position] *= 30
    return np.asarray(prior)


def _distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Give the kilometres from each point of `a` to each of `b`."""

    def on_sphere(points: np.ndarray) -> np.ndarray:
        north, east = np.radians(points.astype(float)).T
        return np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])

    squares = (0.5 - on_sphere(a) @ on_sphere(b).T / 2).astype(np.float32)
    return np.asarray(12742 * np.arcsin(np.sqrt(squares.clip(0, 1))))
