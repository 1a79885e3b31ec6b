"""A text with its sentences and cleaning, each worked out when first needed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from newscoder.core.hints import Hints
from newscoder.core.recipe import Cleaning
from newscoder.text.cleaning import clean, without_appended
from newscoder.text.sentences import Span, sentence_spans


@dataclass(frozen=True, eq=False)
class Text:
    original: str
    cleaning: Cleaning = field(default_factory=Cleaning)
    hints: Hints | None = None
    justifying: Mapping[str, Sequence[Span]] = field(default_factory=dict)

    @cached_property
    def article(self) -> str:
        return without_appended(self.original) if self.cleaning.strip_appended else self.original

    @cached_property
    def spans(self) -> list[Span]:
        return sentence_spans(self.article, self.cleaning.language) or [(0, len(self.article))]

    @property
    def passages(self) -> list[str]:
        return [self.original[start:end] for start, end in self.spans]

    @cached_property
    def sentences(self) -> list[str]:
        return [clean(passage, self.cleaning) for passage in self.passages]

    @cached_property
    def content(self) -> str:
        return self.article if self.cleaning.level == "none" else " ".join(filter(None, self.sentences))

    def rewritten(self, original: str) -> Self:
        return type(self)(original, self.cleaning)

    def hinted(self, hints: Hints) -> Self:
        return type(self)(self.original, self.cleaning, hints, self.justifying)
