"""A part of a model: one fitted system, with its cleaning and its variables."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from newscoder.balancing import make_balancer
from newscoder.core.context import Context
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.prediction import Prediction
from newscoder.core.recipe import Recipe
from newscoder.core.training_set import TextLike, TrainingLog, TrainingSet
from newscoder.core.variable import Variable
from newscoder.features.provenance import short_name
from newscoder.stats.decision import untaught_codes, without_codes
from newscoder.systems import make_system, system_class
from newscoder.systems.base import CrossFitted, Fitted
from newscoder.systems.ensemble.fitted import TABLE, UNCODED, Ensemble
from newscoder.systems.hinting import Hinting
from newscoder.text.cleaning import check_cleaning
from newscoder.text.words import keyword_pattern

_STATIC_PACE, _TABLE_FIRST_PACE = 1e6, 1.5e5


@dataclass(frozen=True)
class Part:
    recipe: Recipe
    learned: Sequence[Variable]
    fitted: Fitted
    logs: Mapping[str, TrainingLog] = field(default_factory=dict)
    unused: Sequence[str] = ()
    """Variables that it learned, but that another part of the model codes."""
    untaught: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """By variable, the positions of the codes that had no example. They are never given."""
    hinting: Hinting | None = None

    @property
    def share_asked(self) -> float:
        """Of the texts, roughly the share for which it takes a second coder's answer."""
        if self.hinting is None:
            return float(system_class(self.recipe.system).asks)
        if self.recipe.ask is not None:
            return self.recipe.ask
        return self.hinting.share if self.recipe.prompt else 1

    @property
    def pace(self) -> float:
        """Roughly how many characters one core codes in a second."""
        if isinstance(self.fitted, Ensemble) and self.fitted.costly and self.fitted.is_static:
            return _STATIC_PACE
        if isinstance(self.fitted, Ensemble) and TABLE in self.fitted.quick:
            return _TABLE_FIRST_PACE
        return system_class(self.recipe.system).pace

    def describe(self) -> str:
        """Name the method as it was fitted, for a methods paragraph."""
        described = make_system(self.recipe).describe()
        if not isinstance(self.fitted, Ensemble):
            return described
        if self.fitted.is_static:
            described = described.replace("sentence embeddings", "means of static token embeddings")
        elif TABLE in self.fitted.quick:
            described += ", in which the encoder's layers read only the most doubtful texts"
        if judges := [self.fitted.judges[v.name] for v in self.variables if v.name in self.fitted.judges]:
            described += (
                f", joined for the most doubtful texts with an entailment model "
                f"({short_name(judges[0].readers.judge.name)}) that read the codebook's definitions of "
                f"{some([judge.variable.name for judge in judges], 12)}"
            )
            if taught := self.fitted.facts.get(UNCODED):
                described += f", and refitted with its own predictions for {count(taught, 'uncoded text')}"
        return described

    @property
    def variables(self) -> list[Variable]:
        return [variable for variable in self.learned if variable.name not in self.unused]

    def only(self, names: Collection[str]) -> Self:
        return replace(
            self, unused=[variable.name for variable in self.learned if variable.name not in names]
        )

    def predict(
        self, texts: Sequence[TextLike], context: Context, evidence: bool = False
    ) -> dict[str, Prediction]:
        """Code texts that carry this part's cleaning."""
        if not texts:
            return {variable.name: Prediction.empty(variable, evidence) for variable in self.variables}
        prompt, asker = self.recipe.prompt, context.asker
        ask = partial(asker.ask, prompt) if asker and prompt else None
        if system_class(self.recipe.system).asks:
            if ask is None:
                raise NewscoderError(
                    f"This model codes through {self.recipe.system}, which is not asked here."
                )
            texts = [t.hinted(h) for t, h in zip(texts, ask([t.original for t in texts]), strict=True)]
        predictions = self.fitted.predict(texts, context, evidence)
        predictions = {n: without_codes(p, self.untaught.get(n, ())) for n, p in predictions.items()}
        if self.hinting:
            predictions = self.hinting.join(predictions, self.variables, texts, self.share_asked, ask)
        if self.recipe.keywords == "rule":
            return {v.name: _keyword_rule(predictions[v.name], v, texts) for v in self.variables}
        return {variable.name: predictions[variable.name] for variable in self.variables}


def conflict(recipe: Recipe) -> str | None:
    """Say why this system and this balancing cannot work together, if so."""
    system = make_system(recipe)
    if recipe.balance != "none" and not system.learns:
        return f"{recipe.system} learns from no examples, so there is nothing to balance"
    if recipe.balance == "smote" and not system.blends:
        return f"SMOTE blends fixed features, and {recipe.system} has none"
    return None


def check_recipe(recipe: Recipe, variables: Sequence[Variable], context: Context) -> None:
    """Raise, before any long work, whatever would stop `fit_part`."""
    if reason := conflict(recipe):
        raise NewscoderError(f"{reason}.", "Choose another --balance or --system.")
    check_cleaning(recipe.cleaning)
    make_balancer(recipe).check(context)
    make_system(recipe).check(variables, context)


def fit_part(recipe: Recipe, data: TrainingSet, context: Context) -> Part:
    """Balance the rows that are given, and no others, then learn from them."""
    variables = data.variables
    if recipe.keywords != "features":
        data = replace(data, variables=[replace(variable, keywords=()) for variable in variables])
    balanced, balancing = make_balancer(recipe).balance(data, context)
    system = make_system(recipe)
    fitted = system.fit(balanced, context)
    logs = {}
    for name in (variable.name for variable in variables):
        log, other = fitted.logs.get(name, TrainingLog()), balancing.get(name, TrainingLog())
        logs[name] = replace(log, notes=[*other.notes, *log.notes], synthetic=other.synthetic)
    untaught, hinting = untaught_codes(data) if system.learns else {}, None
    if recipe.hints:
        assert isinstance(fitted, CrossFitted)
        hinting = Hinting.fit(balanced, fitted.out_of_fold)
    return Part(recipe, variables, fitted, logs, untaught=untaught, hinting=hinting)


def _keyword_rule(prediction: Prediction, variable: Variable, texts: Sequence[TextLike]) -> Prediction:
    """Give the positive code wherever a keyword stands. The probabilities stay the system's own."""
    if variable.positive_index is None or not variable.keywords:
        return prediction
    pattern = keyword_pattern(variable.keywords)
    hits = [pattern.search(text.article) for text in texts]
    holds = [hit is not None for hit in hits]
    codes = np.where(holds, variable.positive_index, prediction.codes)
    if trace := prediction.trace:
        alone, both = (np.where(holds, variable.positive_index, given) for given in (trace.alone, trace.both))
        prediction = replace(prediction, trace=replace(trace, alone=alone, both=both))
    if prediction.evidence is None:
        return replace(prediction, codes=codes)
    evidence = [
        next((span for span in text.spans if span[1] > hit.start()), given) if hit else given
        for text, hit, given in zip(texts, hits, prediction.evidence, strict=True)
    ]
    return replace(prediction, codes=codes, evidence=evidence)
