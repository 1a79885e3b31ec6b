"""The possible answers in a text, from the tagger and from rules, each with what speaks for it."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit

from newscoder.marking.fields import FIRST, INSIDE, LAST, Field, answer_key, value_of
from newscoder.marking.linear import Features, feature_rows
from newscoder.marking.marks import Mark
from newscoder.marking.words import Words
from newscoder.text.sentences import Span
from newscoder.values.dates import as_date
from newscoder.values.gazetteer import name_key
from newscoder.values.places import prominence

_EDGE = -4.0
"""The lowest logit of a word that may open or close a passage."""
_LEAST = -3.0
"""The lowest score of a passage that is weighed, where each mention counts."""
_ENDS_PER_START = 3
_MOST_ANSWERS = 16
"""Of a text's different answers to one variable, only the likeliest are weighed."""
WORD = 0.5
"""The value of a feature that is a word. Smaller values are held back more by the regression."""


@dataclass
class Candidate:
    key: str
    value: str
    spans: list[Span]
    """Its mentions, the best first. There is none for the article's date or dateline."""
    score: float = 0
    features: Features = field(default_factory=dict)

    def mark(self, field: Field, words: Words, confidence: float, event: str = "") -> Mark:
        if not self.spans:
            return Mark(field.name, event, value=self.value, confidence=confidence)
        start, end = words.characters(*self.spans[0])
        return Mark(field.name, event, start, end, words.article.text[start:end], self.value, confidence)


@dataclass(frozen=True, eq=False)
class TaggedText:
    """A text with the tagger's logits. What follows from them is worked out once, for all folds."""

    words: Words
    logits: np.ndarray
    fields: Sequence[Field]

    @cached_property
    def candidates(self) -> dict[str, list[Candidate]]:
        return {each.name: _candidates(each, self) for each in self.fields if not each.is_category}

    @cached_property
    def rows(self) -> dict[str, sparse.csr_array]:
        return {name: feature_rows([c.features for c in found]) for name, found in self.candidates.items()}

    @cached_property
    def summary(self) -> sparse.csr_array:
        """One row for the whole text: its words, and how sure the tagger is of each variable."""
        lower = self.words.lower
        terms = sorted({*lower, *map(" ".join, pairwise(lower))})
        features = dict.fromkeys((f"text {term}" for term in terms), 5 / math.sqrt(len(terms) + 30))
        for name, found in self.candidates.items():
            scores = sorted((candidate.score for candidate in found), reverse=True)
            for rank, score in enumerate([*scores, -9, -9][:2]):
                features[f"best {rank} {name}"] = max(score, -9) / 8
        return feature_rows([features])


def _candidates(field: Field, text: TaggedText) -> list[Candidate]:
    words, variable, logits = text.words, field.variable, text.logits[:, field.columns]
    by_rule = set(words.by_rule.get(variable.kind, ()))
    changes = np.flatnonzero(np.diff(logits[:, INSIDE] > 0, prepend=False, append=False))
    runs = {(first, stop) for first, stop in changes.reshape(-1, 2).tolist()}
    spans = sorted({*_tagged_spans(logits, field.longest), *by_rule, *runs})
    scores = {span: _score(logits, *span) for span in spans}
    if not field.once:
        spans = [
            span
            for span in spans
            if scores[span] > (3 * _EDGE if span in by_rule or span in runs else _LEAST)
        ]
    by_key: dict[str, Candidate] = {}
    for span in sorted(spans, key=lambda span: -scores[span]):
        if field.once and len(by_key) >= _MOST_ANSWERS and scores[span] < 2 * _EDGE:
            break
        value = value_of(variable, words, span)
        key = answer_key(variable, words.text(*span), value)
        by_key.setdefault(key, Candidate(key, value, [], scores[span])).spans.append(span)
    found, top = [], max(scores.values(), default=0)
    for rank, answer in enumerate(by_key.values()):
        shared = _of_answer(field, words, answer, [scores[span] for span in answer.spans])
        if field.once:
            shared |= {"behind the best": (answer.score - top) / 4, f"rank {min(rank, 4)}": 1}
        for mentions in [answer.spans] if field.once else [[span] for span in answer.spans]:
            span = mentions[0]
            features = shared | _of_span(text, field, span, scores[span]) | {"by rule": span in by_rule}
            found.append(Candidate(answer.key, answer.value, mentions, scores[span], features))
    if not variable.has_several:
        _add_from_metadata(field, words, found)
    return found


def _score(logits: np.ndarray, first: int, stop: int) -> float:
    """Roughly the logarithm of a span's chance."""
    edges = log_expit(logits[first, FIRST]) + log_expit(logits[stop - 1, LAST])
    return float(edges + log_expit(logits[first:stop, INSIDE].min())) / 1.5


def _tagged_spans(logits: np.ndarray, longest: int) -> Iterator[Span]:
    lasts = np.flatnonzero(logits[:, LAST] > _EDGE)
    closing, outside = log_expit(logits[:, LAST]), np.cumsum(np.minimum(logits[:, INSIDE], 0))
    for first in np.flatnonzero(logits[:, FIRST] > _EDGE).tolist():
        near = lasts[lasts.searchsorted(first) : lasts.searchsorted(first + longest)]
        gaps = (outside[near] - outside[first]) / np.sqrt(near - first + 1)
        for place in np.argsort(-closing[near] - gaps, kind="stable")[:_ENDS_PER_START]:
            if gaps[place] > 1.5 * _EDGE:
                yield first, int(near[place]) + 1


def _of_span(text: TaggedText, field: Field, span: Span, score: float) -> Features:
    (first, stop), words, logits = span, text.words, text.logits[:, field.columns]
    inside, lower = logits[first:stop, INSIDE], words.lower
    chances = expit(logits[max(first - 1, 0) : stop + 1])
    within = chances[min(first, 1) :][: stop - first]
    before, after = lower[first - 1] if first else "", "".join(lower[stop : stop + 1])
    rivals = [f.column for f in text.fields if not f.is_category and f is not field]
    return {
        "score": max(score, -12) / 2,
        "chance": 2 * math.exp(score),
        "first": float(logits[first, FIRST]) / 4,
        "last": float(logits[stop - 1, LAST]) / 4,
        "mean inside": float(inside.mean()) / 4,
        "least inside": 2 * float(within[:, INSIDE].min()),
        "inside before": 2 * float(chances[0, INSIDE]) if first else 0,
        "inside after": 2 * float(chances[-1, INSIDE]) if stop < len(words) else 0,
        "opens within": 2 * float(within[1:, FIRST].max(initial=0)),
        "closes within": 2 * float(within[:-1, LAST].max(initial=0)),
        "of another variable": 2 * float(expit(text.logits[first:stop, rivals].mean(axis=0).max(initial=-9))),
        "crosses sentences": words.sentence[first] != words.sentence[stop - 1],
        "capital": words.text(first, first + 1)[0].isupper(),
        "capital at the end": words.text(stop - 1, stop)[0].isupper(),
        f"length {(stop - first).bit_length()}": 1,
        f"opens {lower[first]}": WORD,
        f"closes {lower[stop - 1]}": WORD,
        f"before {before}": WORD,
        f"after {after}": WORD,
    }


def _of_answer(field: Field, words: Words, answer: Candidate, scores: Sequence[float]) -> Features:
    """Describe all mentions of one answer together."""
    repeats = words.repeats(*answer.spans[0])
    first = min(answer.spans)[0]
    features = {
        f"is {answer.key}": WORD,
        "best mention": max(scores[0], -12) / 4,
        "mean mention": sum(map(math.exp, scores)) / max(len(repeats), len(scores)) * 2,
        "all mentions": math.log1p(sum(map(math.exp, scores))),
        "mentions": math.log(max(len(repeats), len(scores))),
        f"from sentence {int(words.sentence[first]).bit_length()}": 1,
        "has a value": bool(answer.value),
    }
    if field.variable.kind == "place":
        kind, population = prominence(words.text(*answer.spans[0]))
        features |= {f"kind {kind}": 1, f"size {int(math.log10(population + 1))}": 1}
        features["in a longer name"] = 2 * float(np.mean([_is_part(span, words) for span in answer.spans]))
    if field.once:
        for start, stop in answer.spans[:6]:
            features[f"ever before {''.join(words.lower[max(start - 1, 0) : start])}"] = WORD
            features[f"ever after {''.join(words.lower[stop : stop + 1])}"] = WORD
        features["ever in capitals"] = any(words.text(*span).isupper() for span in answer.spans)
    if (day := as_date(answer.value)) and (published := as_date(words.article.date)):
        back = (published - day).days
        features[f"days back {back.bit_length() if back >= 0 else 'none'}"] = 1
    return features


def _is_part(span: Span, words: Words) -> bool:
    """Tell the "Charleston" of "North Charleston"."""
    names = words.by_rule["place"]
    near = names[bisect_left(names, (span[0] - 6, 0)) : bisect_left(names, (span[0] + 1, 0))]
    return any(name != span and name[1] >= span[1] for name in near)


def _add_from_metadata(field: Field, words: Words, found: list[Candidate]) -> None:
    """A text that names no day or place often means those of its writing."""
    article, implied = words.article, []
    if field.variable.kind == "place" and (town := name_key(article.dateline.partition(",")[0])):
        implied.append(Candidate(town, article.dateline, [], -9, {"dateline": 1}))
    if field.variable.kind == "date" and (published := as_date(article.date)):
        for back in (0, 1):
            day = str(published - timedelta(back))
            implied.append(Candidate(day, day, [], -9, {f"published {back}": 1}))
    best = max((candidate.score for candidate in found), default=-9)
    for candidate in implied:
        if named := next((each for each in found if each.key == candidate.key), None):
            named.features |= candidate.features
        else:
            (name,) = candidate.features
            candidate.features |= {f"only {name}": 1, f"{name} against": max(best, -9) / 2}
            found.append(candidate)
