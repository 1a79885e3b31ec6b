"""The second machine coder of one run: a table of hints, or language models."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from typing import Self

from newscoder.core.context import Context
from newscoder.core.errors import NewscoderError, count
from newscoder.core.hints import AskedModel, Coder, Prompt, Usage
from newscoder.core.run import remark, warn
from newscoder.core.variable import Variable
from newscoder.dataset.hints import HintTable
from newscoder.llm.options import HintOptions
from newscoder.llm.prompt import build_prompt, prompt_digest, prompt_key
from newscoder.llm.session import FILTER_ADVICE, Session
from newscoder.marking.extractor import Extractor
from newscoder.model.predictor import Predictor
from newscoder.systems.part import Part


class SecondCoder(ExitStack):
    """An endpoint that no part needs is never looked at."""

    def __init__(
        self, options: HintOptions, variables: Sequence[Variable], id_column: str | None = None
    ) -> None:
        super().__init__()
        if options.hints is not None and options.llm:
            raise NewscoderError(
                "Hints come either from a table or from a language model.", "Give --hints or --llm, not both."
            )
        self.options = options
        self.table = None if options.hints is None else HintTable(options.hints, variables, id_column)

    def __enter__(self) -> Self:
        return self

    @cached_property
    def session(self) -> Session:
        return self.enter_context(Session(self.options))

    def context(self, context: Context, prompts: Iterable[Prompt]) -> Context:
        """Give the context in which these can be asked, or refuse now to send the texts."""
        for prompt in prompts:
            context = replace(context, asker=self.session)
            if self.session.endpoint:
                self.session.endpoint.check_model(prompt.model)
        return context

    def announce(self, prompt: Prompt, texts: Sequence[str], share: float = 1) -> None:
        remark(self.session.forecast(prompt, texts).for_share(share).sentence(prompt.model))

    def applied_to(self, model: Predictor) -> Predictor:
        """Give a trained model as this run uses it: with its hints, its language model and its gate."""
        options, hinted = self.options, any(part.hinting for part in model.parts)
        if not hinted and (self.table or options.ask is not None or (options.llm and not prompts_of(model))):
            raise NewscoderError(
                "This model was trained without hints, so it does not know what to make of any.",
                "Train with --hints or --llm first.",
            )
        marker = model.marker
        if options.llm and isinstance(marker, Extractor):
            marker = replace(marker, prompt=replace(marker.prompt, model=options.llm))
        return replace(model, parts=list(map(self._applied, model.parts)), marker=marker)

    def coder_of(self, part: Part, usage: Mapping[str, Usage]) -> Coder:
        if prompt := part.recipe.prompt:
            return Coder(prompt.model, prompt_digest(prompt), usage.get(prompt_key(prompt), Usage()))
        return self.table.coder if self.table else Coder()

    def asked_models(self, parts: Iterable[Part], usage: Mapping[str, Usage]) -> tuple[AskedModel, ...]:
        """Describe each language model that the parts rest on."""
        asked = {
            prompt_key(prompt): AskedModel(
                **vars(self.coder_of(part, usage)), prompt=prompt.instructions, gives_hints=part.recipe.hints
            )
            for part in parts
            if (prompt := part.recipe.prompt) and part.share_asked
        }
        return tuple(asked.values())

    def _applied(self, part: Part) -> Part:
        options, recipe = self.options, part.recipe
        if part.hinting and options.ask is not None:
            recipe = replace(recipe, ask=options.ask)
        if part.hinting and self.table:
            recipe = replace(recipe, prompt=None)
        elif options.llm and (part.hinting or recipe.prompt):
            prompt = recipe.prompt or build_prompt(options.llm, part.learned, {})
            recipe = replace(recipe, prompt=replace(prompt, model=options.llm))
        elif part.hinting and not recipe.prompt and recipe.ask != 0:
            warn(
                "The model was trained with a table of hints, and none is given here, so it codes alone and "
                "has its verdicts for that. Give the table with --hints."
            )
            recipe = replace(recipe, ask=0)
        return part if recipe is part.recipe else replace(part, recipe=recipe)


def prompts_of(model: Predictor) -> dict[Prompt, float]:
    """Give what the model asks of language models, each with the share of texts that it asks about."""
    shares: dict[Prompt, float] = {}
    for part in model.parts:
        if (prompt := part.recipe.prompt) and part.share_asked:
            shares[prompt] = max(part.share_asked, shares.get(prompt, 0))
    if isinstance(model.marker, Extractor):
        shares[model.marker.prompt] = 1
    return shares


def usage_warnings(models: Iterable[AskedModel]) -> Iterator[str]:
    for asked in models:
        if shortened := asked.usage.shortened:
            yield (
                f"{asked.model} read only the most relevant passages of {count(shortened, 'text')} that "
                "were too long for its context."
            )
        fate = "are coded without a hint" if asked.gives_hints else "stay blank"
        total, again = f"{asked.usage.texts:,}", "The next run that names the server asks about them again."
        if filtered := asked.usage.filtered:
            yield (
                f"The server's content filter blocked {count(filtered, 'text')} of {total}. These {fate}. "
                f"{FILTER_ADVICE} {again}"
            )
        if abstained := asked.usage.abstained - filtered:
            yield (
                f"{asked.model} refused or gave no valid code, twice, for {count(abstained, 'text')} of "
                f"{total}. These abstentions {fate}. {again}"
            )
