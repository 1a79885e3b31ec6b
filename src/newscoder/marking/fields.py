"""How each variable is learned, and what the tagger is taught about it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from newscoder.core.variable import Variable
from newscoder.marking.marks import NO_PASSAGE, Example, Mark, wording
from newscoder.marking.words import Words
from newscoder.text.sentences import Span
from newscoder.values.dates import read_date
from newscoder.values.gazetteer import name_key
from newscoder.values.numbers import read_number
from newscoder.values.places import place

INSIDE, FIRST, LAST = range(3)
"""The tagger's questions for a variable: is this word in a passage, is it its first, is it its last?"""

LONG = 4
"""Words. A longer passage is no name or term, and a part of it is worth finding too."""
_MOST_TAGGED_CODES = 20
_EACH_MENTION = 0.25


@dataclass(frozen=True)
class Field:
    variable: Variable
    column: int
    """Of its first question among the tagger's."""
    codes: tuple[str, ...] = ()
    """Of a category, those that were seen, the commonest first."""
    once: bool = True
    """People mark one mention of a thing, and not each."""
    longest: int = 0
    mean_length: float = 0
    """Of its passages, in words."""

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def is_category(self) -> bool:
        return self.variable.kind == "category"

    @property
    def is_anchor(self) -> bool:
        """Its passages are what tells a text's events apart. Events often share a day or a place."""
        return self.variable.per == "event" and self.variable.kind in ("passage", "number")

    @property
    def columns(self) -> slice:
        """A category has a question for each code: does this passage belong to an event with that code?"""
        size = min(len(self.codes), _MOST_TAGGED_CODES) if self.is_category else 3
        return slice(self.column, self.column + size)


def plan_fields(
    variables: Sequence[Variable], examples: Sequence[Example], texts: Sequence[Words]
) -> list[Field]:
    fields: list[Field] = []
    for variable in variables:
        column = fields[-1].columns.stop if fields else 0
        marks = [example.of(variable.name) for example in examples]
        if variable.kind == "category":
            codes = Counter(mark.value for each in marks for mark in each if mark.value)
            fields.append(Field(variable, column, tuple(code for code, _ in codes.most_common())))
            continue
        spans = [set(_spans(each, words)) for each, words in zip(marks, texts, strict=True)]
        lengths = [stop - first for each in spans for first, stop in each] or [3]
        again = [
            len(each.intersection(repeats)) > 1
            for each, words in zip(spans, texts, strict=True)
            for repeats in {tuple(words.repeats(*span)) for span in each}
            if len(repeats) > 1
        ]
        are_names = float(np.mean(lengths)) <= LONG  # the same long passage seldom stands twice
        once = not variable.has_several or (are_names and len(again) >= 5 and np.mean(again) < _EACH_MENTION)
        fields.append(Field(variable, column, (), bool(once), max(lengths) + 4, float(np.mean(lengths))))
    return fields


def value_of(variable: Variable, words: Words, span: Span) -> str:
    """Give the number or day that some words name, or "". A place waits for the text's other places."""
    (start, end), article = words.characters(*span), words.article
    if variable.kind == "number":
        return str(read_number(article.text[start:end], words.language, variable.vague) or "")
    if variable.kind == "date":
        before = article.text[max(start - 150, 0) : start]
        return str(read_date(article.text[start:end], article.date, words.language, before) or "")
    return ""


def answer_key(variable: Variable, text: str, value: str) -> str:
    """Give what two mentions of one answer have in common."""
    if variable.kind == "place":
        return name_key(text or (known.name if (known := place(value)) else value.partition(",")[0]))
    return value if value and variable.kind != "passage" else wording(text)


def mentions(field: Field, mark: Mark, words: Words) -> list[Span]:
    """Give the spans that stand for a mark. One without a passage is looked for by its value."""
    variable = field.variable
    if spans := _spans([mark], words):
        return words.repeats(*spans[0]) if field.once else spans
    key = answer_key(variable, "", mark.value)
    return [
        span
        for span in words.by_rule.get(variable.kind, ())
        if answer_key(variable, words.text(*span), value_of(variable, words, span)) == key
    ]


def tagger_answers(fields: Sequence[Field], example: Example, words: Words) -> tuple[np.ndarray, np.ndarray]:
    """Give the right answer to each question about each word, and how much it counts."""
    answers = np.zeros((len(words), fields[-1].columns.stop), dtype=bool)
    weights = np.zeros(answers.shape, dtype=np.float16)
    of_event: dict[str, list[Span]] = {}
    for field in fields:
        if field.is_category or field.name not in example.read:
            continue
        weights[:, field.columns] = 1
        for mark in example.of(field.name):
            spans = mentions(field, mark, words)
            of_event.setdefault(mark.event, []).extend(spans)
            for first, stop in spans:
                answers[first:stop, field.column + INSIDE] = True
                answers[first, field.column + FIRST] = answers[stop - 1, field.column + LAST] = True
    for field in fields:
        tagged = field.codes[:_MOST_TAGGED_CODES]
        for mark in example.of(field.name):
            if mark.value in tagged:
                for first, stop in [*of_event.get(mark.event, ()), *_spans([mark], words)]:
                    weights[first:stop, field.columns] = 1 / (stop - first)
                    answers[first:stop, field.column + tagged.index(mark.value)] = True
    return answers, weights


def _spans(marks: Sequence[Mark], words: Words) -> list[Span]:
    spans = (words.covering(mark.start, mark.end) for mark in marks if mark.start != NO_PASSAGE)
    return [(first, stop) for first, stop in spans if first < stop]
