"""Marks as a language model finds them. It only quotes: the values are worked out as for any passage."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from newscoder.core.context import Context
from newscoder.core.hints import AskedModel, HintQuestion, Passage, Prompt, Usage
from newscoder.core.settings import adapter
from newscoder.core.variable import Variable
from newscoder.llm.prompt import build_passage_prompt, prompt_digest, prompt_key
from newscoder.marking.fields import value_of
from newscoder.marking.locating import Locator
from newscoder.marking.marks import Article, Mark
from newscoder.marking.words import Words
from newscoder.systems.base import State

_WHAT_TO_QUOTE = {
    "number": "Quote the words that give the number.",
    "date": "Quote the words that name the day.",
    "place": "Quote the name of the place.",
}


@dataclass(frozen=True)
class Extractor:
    variables: Sequence[Variable]
    language: str
    prompt: Prompt

    pace = 1e5

    @classmethod
    def of(cls, model: str, variables: Sequence[Variable], language: str, notes: Mapping[str, str]) -> Self:
        """`notes` are the codebook's advice for coders, by variable."""
        questions = [_question(variable, notes.get(variable.name, "")) for variable in variables]
        return cls(variables, language, build_passage_prompt(model, questions))

    def mark(self, articles: Sequence[Article], context: Context) -> list[list[Mark] | None]:
        """None stands for a text to which it gave no answer."""
        assert context.asker
        answers = context.asker.find(self.prompt, [article.text for article in articles])
        return [
            None if found is None or not article.text.strip() else self._marks(article, found)
            for article, found in zip(articles, answers, strict=True)
        ]

    def state(self) -> State:
        return State(adapter(Extractor).dump_python(self, mode="json"))

    def _marks(self, article: Article, passages: Sequence[Passage]) -> list[Mark]:
        words, by_name = Words(article, self.language, ()), {v.name: v for v in self.variables}
        marks = []
        for passage in passages:
            mark = Mark(passage.variable, str(passage.event or ""), value=passage.code, confidence=math.nan)
            if passage.span:
                start, end = passage.span
                value = value_of(by_name[mark.variable], words, words.covering(start, end))
                mark = mark._replace(start=start, end=end, text=article.text[start:end], value=value)
            marks.append(mark)
        return Locator().located(article, marks, [v.name for v in self.variables if v.kind == "place"])


def asked_models(marker: object, usage: Mapping[str, Usage]) -> tuple[AskedModel, ...]:
    """Describe the language model that a marker is, if it is one."""
    if not isinstance(marker, Extractor):
        return ()
    prompt, used = marker.prompt, usage.get(prompt_key(marker.prompt), Usage())
    return (
        AskedModel(prompt.model, prompt_digest(prompt), used, prompt=prompt.instructions, gives_hints=False),
    )


def _question(variable: Variable, note: str) -> HintQuestion:
    codes = [
        f"{variable.describe(code)}: {variable.code_definitions[code]}"
        if code in variable.code_definitions
        else f"{variable.describe(code)}."
        for code in variable.codes
    ]
    parts = [variable.definition or variable.label, note, _WHAT_TO_QUOTE.get(variable.kind, ""), *codes]
    definition = " ".join(filter(None, parts))
    return HintQuestion(
        variable.name, definition, variable.has_several, variable.per == "event", variable.codes
    )
