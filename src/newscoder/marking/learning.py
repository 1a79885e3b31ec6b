"""Learn to mark texts, and mark the training texts with fits that never saw them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from newscoder.core.context import Context
from newscoder.core.run import task
from newscoder.core.variable import Variable
from newscoder.features.encoder import EncoderId
from newscoder.marking.candidates import TaggedText
from newscoder.marking.choosing import Chooser
from newscoder.marking.events import EventFinder, EventLesson
from newscoder.marking.fields import Field, plan_fields, tagger_answers
from newscoder.marking.locating import Locator
from newscoder.marking.marker import Decider, Marker, one_thread, side_by_side
from newscoder.marking.marks import Example, Mark
from newscoder.marking.tagger import Lesson, Tagger
from newscoder.marking.vectors import word_vectors
from newscoder.marking.words import Words

FOLDS = 4


@dataclass(frozen=True)
class LearnedMarker:
    marker: Marker
    out_of_fold: Sequence[Sequence[Mark]]
    """For each example."""


def learn(
    variables: Sequence[Variable],
    examples: Sequence[Example],
    fold_of: np.ndarray,
    language: str,
    encoder: EncoderId | None,
    context: Context,
) -> LearnedMarker:
    """Every example has at least one word, and there are at least two folds."""
    texts = [Words(example.article, language, variables) for example in examples]
    fields = plan_fields(variables, examples, texts)
    taggers, tagged = _tagged_out_of_fold(fields, examples, texts, fold_of, encoder, context)
    decider, found = decided_out_of_fold(fields, examples, tagged, fold_of)
    return LearnedMarker(Marker(fields, language, encoder, taggers, decider), found)


def _tagged_out_of_fold(
    fields: Sequence[Field],
    examples: Sequence[Example],
    texts: Sequence[Words],
    fold_of: np.ndarray,
    encoder: EncoderId | None,
    context: Context,
) -> tuple[list[Tagger], list[TaggedText]]:
    reader, folds = one_thread(encoder, context), list(range(fold_of.max() + 1))
    with task("Reading words", sum(map(len, texts))) as advance:

        def lesson(row: int) -> Lesson:
            vectors = word_vectors(texts[row], reader)
            advance(len(vectors))
            return Lesson(vectors, *tagger_answers(fields, examples[row], texts[row]))

        lessons = side_by_side(lesson, range(len(texts)), context)
    with task("Learning to mark", len(folds)) as advance:

        def fit(fold: int) -> Tagger:
            others = [lessons[row] for row in np.flatnonzero(fold_of != fold)]
            return Tagger.fit(others, context.seed + fold, advance)

        taggers = side_by_side(fit, folds, context)

    def tagged(row: int) -> TaggedText:
        return TaggedText(texts[row], taggers[fold_of[row]].logits(lessons[row].vectors), fields)

    return taggers, side_by_side(tagged, range(len(texts)), context)


def decided_out_of_fold(
    fields: Sequence[Field], examples: Sequence[Example], texts: Sequence[TaggedText], fold_of: np.ndarray
) -> tuple[Decider, list[list[Mark]]]:
    """The choices are learned from logits that are as unsure as those of a new text will be."""
    of_events = [field for field in fields if field.variable.per == "event"]
    lessons = {
        row: EventLesson(of_events, texts[row], example)
        for row, example in enumerate(examples)
        if any(field.name in example.read for field in of_events)
    }
    places = [_place_ids(fields, example) for example in examples]

    def fit(rows: Sequence[int]) -> Decider:
        choosers = {}
        for field in (field for field in fields if field.variable.per == "item"):
            read = [row for row in rows if field.name in examples[row].read]
            marks = [examples[row].of(field.name) for row in read]
            choosers[field.name] = Chooser.fit(field, [texts[row] for row in read], marks)
        taught = [lessons[row] for row in rows if row in lessons]
        locator = Locator.fit([examples[row].article for row in rows], [places[row] for row in rows])
        return Decider(choosers, EventFinder.fit(of_events, taught) if of_events else None, locator)

    found: list[list[Mark]] = [[] for _ in examples]
    with task("Learning to choose", fold_of.max() + 2) as advance:
        for fold in range(fold_of.max() + 1):
            decider = fit(np.flatnonzero(fold_of != fold).tolist())
            for row in np.flatnonzero(fold_of == fold).tolist():
                found[row] = decider.marks(texts[row])
            advance(1)
        return fit(range(len(examples))), found


def _place_ids(fields: Sequence[Field], example: Example) -> list[int]:
    """Give the places that people marked, as far as they are known or clear."""
    names = [field.name for field in fields if field.variable.kind == "place"]
    marks = Locator().located(example.article, example.marks, names)
    return [int(mark.value) for mark in marks if mark.variable in names and mark.value.isdecimal()]
