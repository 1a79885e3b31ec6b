"""A text's events: whether there are any, which passages belong together, and each one's other fields."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from newscoder.marking.candidates import WORD, Candidate, TaggedText
from newscoder.marking.choosing import Chooser, are_right
from newscoder.marking.fields import Field, answer_key, mentions
from newscoder.marking.linear import Features, Linear, best_threshold, feature_rows, stacked
from newscoder.marking.marks import Example, Mark

_MOST_ANCHORS = 60
_MORE_EVENTS = 3
"""At most this many events of a text are found without any passage of their own."""
_SAME_EVENT = 0.4
_ANY, _MORE, _PAIR = "any event", "more events", "same event"


@dataclass(frozen=True)
class _Anchor:
    field: Field
    candidate: Candidate
    chance: float = 1


@dataclass
class _Event:
    anchors: list[_Anchor] = field(default_factory=list)
    answers: set[tuple[str, str]] = field(default_factory=set)
    """Its codes, days and places so far, each as a variable and a key."""

    @property
    def position(self) -> float:
        return min((min(anchor.candidate.spans)[0] for anchor in self.anchors), default=math.inf)


@dataclass(frozen=True)
class EventFinder:
    """Its regressions are named after a variable, or after one of the three questions on events."""

    fields: Sequence[Field]
    choosers: Mapping[str, Chooser]

    @classmethod
    def fit(cls, fields: Sequence[Field], lessons: Sequence["EventLesson"]) -> Self:
        choosers = {}
        with_events = [lesson for lesson in lessons if lesson.example.events]
        for each in (each for each in fields if each.is_anchor):
            read = [lesson for lesson in with_events if each.name in lesson.example.read]
            marks = [lesson.example.of(each.name) for lesson in read]
            choosers[each.name] = Chooser.fit(each, [lesson.text for lesson in read], marks)
        sizes = {each.name: len(each.codes) + 1 for each in fields if _has_one_code(each)}
        of_codes = {name for each in fields if each.is_category for name in _questions(each)}
        for name in dict.fromkeys([_PAIR, *(n for each in fields for n in _questions(each))]):
            taught = [lesson.questions[name] for lesson in with_events if name in lesson.questions]
            rows, labels = stacked([rows for rows, _ in taught]), [n for _, each in taught for n in each]
            linear = Linear.fit(rows, labels, sizes.get(name, 2), of_words=name in of_codes)
            choosers[name] = Chooser(linear, best_threshold(linear.yes(rows), np.array(labels), sum(labels)))
        summaries = stacked([lesson.text.summary for lesson in lessons])
        choosers[_ANY] = Chooser(Linear.fit(summaries, [bool(each.example.events) for each in lessons]), 0.45)
        finder = cls(fields, choosers)
        grouped = [finder._grouped(lesson.text) for lesson in with_events]
        pairs = list(zip(with_events, grouped, strict=True))
        rows = stacked([_count_row(lesson.text, events) for lesson, events in pairs])
        more = [len(lesson.example.events) - max(len(events), 1) for lesson, events in pairs]
        choosers[_MORE] = Chooser(Linear.fit(rows, np.clip(more, 0, _MORE_EVENTS), _MORE_EVENTS + 1), 0.5)
        return finder

    def find(self, text: TaggedText) -> list[Mark]:
        if (chance := self.choosers[_ANY].linear.yes(text.summary)[0]) < self.choosers[_ANY].threshold:
            return []
        events = self._grouped(text)
        at_most = self.choosers[_MORE].linear.chances(_count_row(text, events))[0].cumsum()
        more = int((at_most < 1 - self.choosers[_MORE].threshold).sum())
        events += [_Event() for _ in range(more if events else more + 1)]
        found = []
        for number, event in enumerate(events):
            marks = [a.candidate.mark(a.field, text.words, a.chance) for a in event.anchors]
            for each in (each for each in self.fields if not each.is_anchor):
                marks += self._answers(each, text, event, events[:number])
            found.append(marks)
        return [
            mark._replace(event=str(number), confidence=mark.confidence * chance)
            for number, marks in enumerate(filter(None, found), 1)
            for mark in marks
        ]

    def _grouped(self, text: TaggedText) -> list[_Event]:
        """Join the two groups of passages that fit best, for as long as any two fit."""
        anchors = [
            _Anchor(each, *chosen)
            for each in self.fields
            if each.is_anchor
            for chosen in self.choosers[each.name].choose(each, text, several=True)
        ]
        anchors = sorted(anchors, key=lambda anchor: -anchor.chance)[:_MOST_ANCHORS]
        chances = self.choosers[_PAIR].linear.yes(feature_rows(list(_pair_features(text, anchors))))
        fit = np.zeros((len(anchors), len(anchors)))
        for (a, b), chance in zip(combinations(range(len(anchors)), 2), chances, strict=True):
            rivals = anchors[a].field is anchors[b].field and not anchors[a].field.variable.has_several
            fit[a, b] = fit[b, a] = (
                -np.inf if rivals else logit(chance.clip(1e-6, 1 - 1e-6)) - logit(_SAME_EVENT)
            )
        np.fill_diagonal(fit, -np.inf)
        groups = [[anchor] for anchor in anchors]
        while len(groups) > 1 and fit.max() > 0:
            sizes = np.array([len(group) for group in groups])
            a, b = sorted(np.unravel_index((fit / np.outer(sizes, sizes)).argmax(), fit.shape))
            groups[a] += groups.pop(b)
            fit[a] = fit[:, a] = fit[a] + fit[b]
            fit = np.delete(np.delete(fit, b, axis=0), b, axis=1)
        return sorted(map(_Event, groups), key=lambda event: event.position)

    def _answers(self, field: Field, text: TaggedText, event: _Event, earlier: list[_Event]) -> list[Mark]:
        rows = _rows(field, text, event, earlier)
        if _has_one_code(field):
            chances = self.choosers[field.name].linear.chances(rows)[0]
            best = int(chances.argmax())  # the last class is "no code"
            chosen = [(code, chances[best]) for code in field.codes[best : best + 1]]
        elif field.is_category:
            ticks = [self.choosers[name].linear.yes(rows)[0] for name in _questions(field)]
            chosen = [
                (code, chance) for code, chance in zip(field.codes, ticks, strict=True) if chance >= 0.5
            ]
        else:
            chooser, found = self.choosers[field.name], text.candidates[field.name]
            chances = chooser.linear.yes(rows)
            ranked = np.argsort(-chances, kind="stable")[: None if field.variable.has_several else 1]
            lowest = chooser.threshold if field.variable.has_several else chooser.threshold / 2
            ranked = ranked[chances[ranked] >= lowest]
            event.answers |= {(field.name, found[place].key) for place in ranked}
            return [found[place].mark(field, text.words, chances[place]) for place in ranked]
        event.answers |= {(field.name, code) for code, _ in chosen}
        return [Mark(field.name, value=code, confidence=chance) for code, chance in chosen]


class EventLesson:
    """What people's events in one text teach, worked out once for all folds."""

    def __init__(self, fields: Sequence[Field], text: TaggedText, example: Example) -> None:
        self.text, self.example = text, example
        pairs = [(_Event(list(_anchors(fields, text, marks))), marks) for marks in example.events]
        pairs.sort(key=lambda pair: pair[0].position)
        events = [event for event, _ in pairs]
        taught: dict[str, list[tuple[sparse.csr_array, list[int]]]] = {_PAIR: [_pairs(text, events)]}
        for number, (event, marks) in enumerate(pairs):
            for each in (each for each in fields if not each.is_anchor and each.name in example.read):
                given = [mark for mark in marks if mark.variable == each.name]
                rows = _rows(each, text, event, events[:number])
                for name, labels in zip(_questions(each), _labels(each, text, given), strict=True):
                    taught.setdefault(name, []).append((rows, labels))
                event.answers |= {
                    (each.name, m.value if each.is_category else answer_key(each.variable, m.text, m.value))
                    for m in given
                }
        self.questions = {
            name: (stacked([rows for rows, _ in parts]), [n for _, labels in parts for n in labels])
            for name, parts in taught.items()
        }


def _has_one_code(field: Field) -> bool:
    return field.is_category and not field.variable.multiple


def _questions(field: Field) -> list[str]:
    """Name the regressions that fill a field of a given event."""
    if field.is_category and field.variable.multiple:
        return [f"{field.name} = {code}" for code in field.codes]
    return [] if field.is_anchor else [field.name]


def _labels(field: Field, text: TaggedText, given: Sequence[Mark]) -> list[list[int]]:
    values = [mark.value for mark in given if mark.value]
    if _has_one_code(field):
        return [[field.codes.index(values[0]) if values else len(field.codes)]]
    if field.is_category:
        return [[int(code in values)] for code in field.codes]
    return [are_right(field, text, given).astype(int).tolist()]


def _anchors(fields: Sequence[Field], text: TaggedText, marks: Sequence[Mark]) -> Iterator[_Anchor]:
    """Give people's passages as the model would have them, with the tagger's best mention first."""
    for each in (each for each in fields if each.is_anchor):
        for mark in (mark for mark in marks if mark.variable == each.name):
            if spans := mentions(each, mark, text.words):
                spans = sorted(spans, key=lambda span: -text.logits[slice(*span), each.column].min())
                yield _Anchor(each, Candidate(answer_key(each.variable, mark.text, mark.value), "", spans))


def _pairs(text: TaggedText, events: Sequence[_Event]) -> tuple[sparse.csr_array, list[int]]:
    anchors: dict[tuple[str, tuple[int, int]], tuple[_Anchor, set[int]]] = {}
    for number, event in enumerate(events):
        for anchor in event.anchors:
            anchors.setdefault((anchor.field.name, anchor.candidate.spans[0]), (anchor, set()))[1].add(number)
    kept = list(anchors.values())[:_MOST_ANCHORS]
    rows = feature_rows(list(_pair_features(text, [anchor for anchor, _ in kept])))
    return rows, [int(bool(one & other)) for (_, one), (_, other) in combinations(kept, 2)]


def _pair_features(text: TaggedText, anchors: Sequence[_Anchor]) -> Iterator[Features]:
    words = text.words
    codes = [_code_chances(text, [anchor]) for anchor in anchors]
    for (one, codes_of_one), (other, codes_of_other) in combinations(zip(anchors, codes, strict=True), 2):
        spans = ((a, b) for a in one.candidate.spans[:5] for b in other.candidate.spans[:5])
        a, b = min(spans, key=lambda pair: abs(pair[0][0] - pair[1][0]))
        (before, left), (after, right) = sorted([(a, one.field.name), (b, other.field.name)])
        kinds, gap = " ".join(sorted([left, right])), max(after[0] - before[1], 0)
        sentences = int(words.sentence[after[0]] - words.sentence[before[0]])
        between = {x.field.name for x in anchors if before < x.candidate.spans[0] < after}
        features = {
            f"pair {kinds}": 2,
            f"gap {gap.bit_length()}": 1,
            f"near {left} {right}": gap < 4,
            f"sentences {sentences.bit_length()}": 1,
            f"one sentence {kinds}": sentences == 0,
            f"a rival between {kinds}": bool(between & {left, right}),
            "passages between": len(between) / 2,
            "passages": math.log(len(anchors)),
            "shared words": 2 * bool(set(one.candidate.key.split()) & set(other.candidate.key.split())),
            "other codes": 2 * float(np.abs(codes_of_one - codes_of_other).max(initial=0)),
        }
        if gap < 12:
            features |= {f"between {word}": WORD for word in words.lower[before[1] : after[0]]}
        yield features


def _code_chances(text: TaggedText, anchors: Sequence[_Anchor]) -> np.ndarray:
    """Give the tagger's mean view of which codes these passages go with, in all of its columns for codes."""
    columns = [n for f in text.fields if f.is_category for n in range(f.columns.start, f.columns.stop)]
    views = [expit(text.logits[slice(*a.candidate.spans[0]), columns]).mean(axis=0) for a in anchors]
    return np.asarray(np.mean(views, axis=0)) if views else np.zeros(len(columns))


def _count_row(text: TaggedText, events: Sequence[_Event]) -> sparse.csr_array:
    features = {f"events {min(len(events), 3)}": 1, "length": math.log(len(text.words)) / 2}
    return text.summary + feature_rows([features])


def _rows(field: Field, text: TaggedText, event: _Event, earlier: Sequence[_Event]) -> sparse.csr_array:
    """Give one row for a category, and else a row for each candidate."""
    taken = {key for other in earlier for name, key in other.answers if name == field.name}
    if not field.is_category:
        found = text.candidates[field.name]
        return text.rows[field.name] + feature_rows([_link_features(text, event, c, taken) for c in found])
    words, spans = text.words, [span for anchor in event.anchors for span in anchor.candidate.spans[:3]]
    sentences = np.isin(words.sentence, [words.sentence[first] for first, _ in spans] or [0])
    near = {word for first, stop in spans for word in words.lower[max(first - 4, 0) : stop + 6]}
    features: Features = {f"taken {code}": 1 for code in sorted(taken)}
    features |= {f"has {anchor.field.name}": 1 for anchor in event.anchors}
    features |= {f"with {name} {key}": WORD for name, key in sorted(event.answers)}
    features |= {f"codes {n}": 2 * chance for n, chance in enumerate(_code_chances(text, event.anchors))}
    for name, terms in (("sentence", {words.lower[n] for n in np.flatnonzero(sentences)}), ("near", near)):
        features |= {f"{name} {term[:6]}": 3 / math.sqrt(len(terms) + 10) for term in sorted(terms)}
    return text.summary + feature_rows([features])


def _link_features(text: TaggedText, event: _Event, candidate: Candidate, taken: set[str]) -> Features:
    features: Features = {"taken": candidate.key in taken, "later event": bool(taken)}
    ours = [span[0] for anchor in event.anchors for span in anchor.candidate.spans[:3]]
    if ours and candidate.spans:
        theirs, sentence = [span[0] for span in candidate.spans], text.words.sentence
        gap = int(np.abs(np.subtract.outer(ours, theirs)).min())
        apart = np.abs(np.subtract.outer(sentence[ours], sentence[theirs])).min(axis=1)
        features |= {f"gap {gap.bit_length()}": 1, f"sentences {int(apart.min()).bit_length()}": 1}
        features["share in one sentence"] = float((apart == 0).mean())
    return features
