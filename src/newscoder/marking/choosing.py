"""Which of a variable's candidates are its answers."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from newscoder.marking.candidates import Candidate, TaggedText
from newscoder.marking.fields import INSIDE, LONG, Field, answer_key, mentions, value_of
from newscoder.marking.linear import Linear, best_threshold, stacked
from newscoder.marking.marks import Mark


def are_right(field: Field, text: TaggedText, marks: Sequence[Mark]) -> np.ndarray:
    """Say of each candidate whether it is one of people's marks."""
    words, variable, found = text.words, field.variable, text.candidates[field.name]
    spans = {span for mark in marks for span in mentions(field, mark, words)}
    if not field.once:
        return np.array([bool(spans.intersection(candidate.spans)) for candidate in found], dtype=bool)
    keys = {answer_key(variable, mark.text, mark.value) for mark in marks}
    if variable.kind in ("passage", "place") or not all(mark.value for mark in marks):
        keys |= {answer_key(variable, words.text(*span), value_of(variable, words, span)) for span in spans}
    return np.array([candidate.key in keys for candidate in found], dtype=bool)


@dataclass(frozen=True)
class Chooser:
    linear: Linear
    threshold: float

    @classmethod
    def fit(cls, field: Field, texts: Sequence[TaggedText], marks: Sequence[Sequence[Mark]]) -> Self:
        rows = stacked([text.rows[field.name] for text in texts])
        right = [are_right(field, *pair) for pair in zip(texts, marks, strict=True)]
        labels = np.concatenate([np.zeros(0, dtype=bool), *right])
        linear = Linear.fit(rows, labels)
        return cls(linear, best_threshold(linear.yes(rows), labels, sum(map(len, marks))))

    def choose(self, field: Field, text: TaggedText, several: bool) -> list[tuple[Candidate, float]]:
        """Give the answers, each with its chance."""
        weighed = list(zip(text.candidates[field.name], self.linear.yes(text.rows[field.name]), strict=True))
        if several and not field.once:
            return self._best_passages(field, text, weighed)
        chosen: list[tuple[Candidate, float]] = []
        for candidate, chance in sorted(weighed, key=lambda pair: -pair[1]):
            if chance >= self.threshold and not any(_same_thing(candidate, other) for other, _ in chosen):
                chosen.append((candidate, chance))
        return chosen if several else chosen[:1]

    def _best_passages(
        self, field: Field, text: TaggedText, weighed: list[tuple[Candidate, float]]
    ) -> list[tuple[Candidate, float]]:
        """Find the passages that do not overlap and are worth most together."""
        worth = np.zeros(len(text.words) + 1)
        if field.mean_length > LONG:
            worth[1:] = np.cumsum(expit(text.logits[:, field.column + INSIDE]) - 0.4) / field.mean_length * 2
        weighed = sorted((pair for pair in weighed if pair[0].spans), key=lambda pair: pair[0].spans[0][::-1])
        stops = [candidate.spans[0][1] for candidate, _ in weighed]
        totals, earlier = [0.0], []
        for candidate, chance in weighed:
            first, stop = candidate.spans[0]
            earlier.append(bisect_right(stops, first))
            gain = chance - self.threshold + worth[stop] - worth[first]
            totals.append(max(totals[-1], totals[earlier[-1]] + gain))
        chosen, left = [], len(weighed)
        while left:
            if totals[left] > totals[left - 1]:
                chosen.append(weighed[left - 1])
                left = earlier[left - 1]
            else:
                left -= 1
        return chosen[::-1]


def _same_thing(one: Candidate, other: Candidate) -> bool:
    """ "Jones" is most likely the "Ann Jones" of the same text."""
    overlap = any(max(a[0], b[0]) < min(a[1], b[1]) for a in one.spans for b in other.spans)
    shorter, longer = sorted((set(one.key.split()), set(other.key.split())), key=len)
    return overlap or shorter <= longer
