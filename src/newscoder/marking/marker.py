"""What was learned about passages, values and events, and how it marks a text."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from newscoder.core.context import Context, cores
from newscoder.core.settings import adapter
from newscoder.core.variable import Variable
from newscoder.features.encoder import Encoder, EncoderId, reload_encoder
from newscoder.marking.candidates import TaggedText
from newscoder.marking.choosing import Chooser
from newscoder.marking.events import EventFinder
from newscoder.marking.fields import Field
from newscoder.marking.linear import Linear
from newscoder.marking.locating import Locator
from newscoder.marking.marks import Article, Mark
from newscoder.marking.tagger import Tagger
from newscoder.marking.vectors import word_vectors
from newscoder.marking.words import Words
from newscoder.systems.base import State

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Decider:
    """All that comes after the tagger."""

    choosers: Mapping[str, Chooser]
    """For the variables that are asked once for each text."""
    events: EventFinder | None
    locator: Locator

    def marks(self, text: TaggedText) -> list[Mark]:
        marks = [
            candidate.mark(field, text.words, chance)
            for field in text.fields
            if field.name in self.choosers
            for candidate, chance in self.choosers[field.name].choose(field, text, field.variable.has_several)
        ]
        marks.sort(key=lambda mark: mark.start)
        if self.events:
            marks += self.events.find(text)
        places = [field.name for field in text.fields if field.variable.kind == "place"]
        return self.locator.located(text.words.article, marks, places)


@dataclass(frozen=True)
class _Facts:
    fields: Sequence[Field]
    language: str
    encoder: EncoderId | None
    taggers: Sequence[Sequence[str]]
    thresholds: Mapping[str, float]
    event_thresholds: Mapping[str, float]
    locator: Locator


@dataclass(frozen=True)
class Marker:
    fields: Sequence[Field]
    language: str
    encoder: EncoderId | None
    taggers: Sequence[Tagger]
    """One from each fold of the cross-validation. Their logits are averaged."""
    decider: Decider

    @property
    def variables(self) -> list[Variable]:
        return [field.variable for field in self.fields]

    @property
    def pace(self) -> float:
        """Roughly how many characters one core marks in a second."""
        return 2e4 if self.encoder else 8e4

    def mark(self, articles: Sequence[Article], context: Context) -> list[list[Mark] | None]:
        """Give each text's marks, which do not depend on the other texts."""
        encoder = one_thread(self.encoder, context)

        def marks(article: Article) -> list[Mark] | None:
            if not len(words := Words(article, self.language, self.variables)):
                return None
            vectors = word_vectors(words, encoder)
            logits = np.mean([tagger.logits(vectors) for tagger in self.taggers], axis=0)
            return self.decider.marks(TaggedText(words, logits, self.fields))

        return side_by_side(marks, articles, context)

    def state(self) -> State:
        decider, arrays = self.decider, dict[str, np.ndarray]()
        of_events = decider.events.choosers if decider.events else {}
        for number, tagger in enumerate(self.taggers):
            arrays |= {f"tagger {number}/{name}": array for name, array in tagger.arrays().items()}
        for prefix, choosers in (("text", decider.choosers), ("event", of_events)):
            for name, chooser in choosers.items():
                arrays |= chooser.linear.arrays(f"{prefix}/{name}")
        facts = _Facts(
            self.fields,
            self.language,
            self.encoder,
            [list(tagger.weights) for tagger in self.taggers],
            {name: chooser.threshold for name, chooser in decider.choosers.items()},
            {name: chooser.threshold for name, chooser in of_events.items()},
            decider.locator,
        )
        return State(adapter(_Facts).dump_python(facts, mode="json"), arrays)

    @classmethod
    def restore(cls, state: State) -> Self:
        facts: _Facts = adapter(_Facts).validate_python(state.facts)
        one_thread(facts.encoder, Context())  # a wrong one is refused now, and not in mid-run

        def choosers(prefix: str, thresholds: Mapping[str, float]) -> dict[str, Chooser]:
            return {
                n: Chooser(Linear.restore(f"{prefix}/{n}", state.arrays), t) for n, t in thresholds.items()
            }

        taggers = [
            Tagger.restore({name: state.arrays[f"tagger {number}/{name}"] for name in names})
            for number, names in enumerate(facts.taggers)
        ]
        of_events = [field for field in facts.fields if field.variable.per == "event"]
        events = EventFinder(of_events, choosers("event", facts.event_thresholds)) if of_events else None
        decider = Decider(choosers("text", facts.thresholds), events, facts.locator)
        return cls(facts.fields, facts.language, facts.encoder, taggers, decider)


def one_thread(encoder: EncoderId | None, context: Context) -> Encoder | None:
    """Open an encoder for `side_by_side`, where each thread reads a text of its own."""
    return reload_encoder(encoder, replace(context, device="cpu", threads=1)) if encoder else None


def side_by_side(work: Callable[[T], R], things: Sequence[T], context: Context) -> list[R]:
    """Work on several things at once, on one core each, so that the number of cores changes no result."""
    pool = ThreadPoolExecutor(context.threads or cores())
    try:
        with threadpool_limits(1):
            futures = [pool.submit(copy_context().run, work, thing) for thing in things]
            return [future.result() for future in futures]
    finally:
        pool.shutdown(cancel_futures=True)
