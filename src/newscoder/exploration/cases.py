"""Passages that show what a text is about, and the kinds of case among disputed passages."""

from collections import Counter
from collections.abc import Collection, Sequence

from newscoder.exploration.phrases import counter
from newscoder.text.units import unit_spans
from newscoder.text.words import keyword_pattern

_LONGEST = 400
_LIFT = 3
"""A phrase names a kind of case if it is so many times as common there as in ordinary passages."""


def sentences_of(text: str) -> list[str]:
    return [" ".join(text[start:end].split())[:_LONGEST] for start, end in unit_spans(text, "sentence")]


def best_passage(text: str, cues: Collection[str], languages: Sequence[str]) -> str:
    """Give the first of the sentences that share most phrases with the cues."""
    analyze = counter(languages).build_analyzer()
    wanted = {phrase for cue in cues for phrase in analyze(cue)}
    stems = keyword_pattern([cue for cue in cues if "*" in cue])

    def shared(sentence: str) -> int:
        return len(wanted.intersection(analyze(sentence))) + len(stems.findall(sentence))

    return max(sentences_of(text), key=shared, default="")


def kinds_of_case(
    passages: Sequence[str], ordinary: Sequence[str], languages: Sequence[str]
) -> dict[str, list[int]]:
    """Give the passages' positions by a phrase that several share. Those that share none are under ""."""
    analyze = counter(languages).build_analyzer()
    usual = Counter(phrase for passage in ordinary for phrase in set(analyze(passage)))
    left, kinds = {place: set(analyze(passage)) for place, passage in enumerate(passages)}, {}
    while left:
        shared = Counter(phrase for phrases in left.values() for phrase in phrases)
        telling = [
            (number, len(phrase), phrase)
            for phrase, number in shared.items()
            if number > 1 and number * len(ordinary) >= _LIFT * usual[phrase] * len(passages)
        ]
        name = max(telling)[2] if telling else ""
        kinds[name] = [place for place, phrases in left.items() if not name or name in phrases]
        left = {place: phrases for place, phrases in left.items() if place not in kinds[name]}
    return kinds
