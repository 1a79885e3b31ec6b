"""What the words that a coder selects or types may mean, as a number, a date or a place."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite

from newscoder.core.document import Document
from newscoder.core.variable import Variable
from newscoder.text.language import study_languages
from newscoder.values.dates import read_date
from newscoder.values.numbers import read_number
from newscoder.values.places import Place, kilometres, suggest_places


@dataclass(frozen=True)
class SuggestedValue:
    value: str
    label: str


def suggest(variable: Variable, document: Document, words: str, start: int | None) -> list[SuggestedValue]:
    """Give the likeliest first. `start` is where the words stand in the text, if they were selected."""
    if variable.kind == "place":
        dateline, outlet = (document.meta.get(column, "") for column in ("dateline", "source"))
        found = [each.place for each in suggest_places(words, document.text, dateline, outlet)]
        return [SuggestedValue(str(place.id), _label(place, found)) for place in found]
    language = next(iter(study_languages([document.text])), "en")
    # A coder may type in English about a text in another language, and 1.500 then has two meanings.
    languages = [language] if start is not None else [language, "en"]
    if variable.kind == "number":
        readings = [_number(variable, words, each) for each in languages]
    else:
        readings = [_date(document, words, each, start or 0) for each in languages]
    return list(dict.fromkeys(filter(None, readings)))


def _label(place: Place, ranked: Sequence[Place]) -> str:
    """England has three Swindons, so say how the others differ from the likeliest."""
    first = next(each for each in ranked if each.label == place.label)
    if first is place:
        return place.label
    if first.kind != place.kind:
        return f"{place.label} (the {place.kind})"
    distance = kilometres(first, place)
    return f"{place.label} (another, {distance:,.0f} km away)" if isfinite(distance) else place.label


def _number(variable: Variable, words: str, language: str) -> SuggestedValue | None:
    number = read_number(words, language, variable.vague)
    return SuggestedValue(str(number), str(number).replace("..", " to ")) if number else None


def _date(document: Document, words: str, language: str, start: int) -> SuggestedValue | None:
    day = read_date(words, document.meta.get("date"), language, document.text[:start])
    return SuggestedValue(day.isoformat(), f"{day:%A}, {day.day} {day:%B} {day.year}") if day else None
