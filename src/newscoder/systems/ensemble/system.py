"""`fast` reads n-grams alone. `auto` adds a sentence encoder."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from newscoder.core.context import Context
from newscoder.core.settings import adapter
from newscoder.core.training_set import TextLike, TrainingLog, TrainingSet
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.features.encoder import STATIC, EncoderId, load_encoder, reload_encoder
from newscoder.features.hub import UnavailableError
from newscoder.features.provenance import short_name
from newscoder.systems.base import State, System
from newscoder.systems.ensemble.embedding_view import EmbeddingView, sentence_vectors
from newscoder.systems.ensemble.encoders import (
    MIDDLE_LAYER,
    SMALL_ENGLISH,
    SMALL_MULTILINGUAL,
    EncoderChoice,
    are_articles,
)
from newscoder.systems.ensemble.fitted import (
    TABLE,
    Ensemble,
    Head,
    arrays_of,
    equal_voices,
    evidence_views,
    with_shared_gate,
)
from newscoder.systems.ensemble.justifying import usual_sentences, with_justifying
from newscoder.systems.ensemble.keyword_view import KeywordView
from newscoder.systems.ensemble.ngram_view import NgramView
from newscoder.systems.ensemble.task import Task, question_slices
from newscoder.systems.ensemble.view import View

_NGRAMS = "ridge regressions on word and character n-grams"
_DECISION = "weighted, calibrated and thresholded for macro-F1 on out-of-fold scores"


@dataclass(frozen=True)
class Fast(System):
    blends = True
    uses_keywords = True

    def describe(self) -> str:
        return f"an ensemble of {_NGRAMS}, {_DECISION}"

    def seconds(self, data: TrainingSet, context: Context) -> float:
        questions = question_slices(data.variables)[-1].stop
        return characters(data.texts) * (6 + questions) / 1e7

    def fit(self, data: TrainingSet, context: Context) -> Ensemble:
        taught = with_justifying(data)
        return self._fit(data, taught, Task.of(taught, context), context)

    def _fit(self, data: TrainingSet, taught: TrainingSet, task: Task, context: Context) -> Ensemble:
        """The members learn from `taught`, which starts with the rows of `data`. Only those weigh them."""
        size = len(data.texts)
        ngrams, quick_scores, task = NgramView.fit(taught, task)
        quick: dict[str, View] = {"ngrams": ngrams}
        facts: dict[str, object] = {"keywords": any(variable.keywords for variable in data.variables)}
        if facts["keywords"]:
            quick["keywords"] = KeywordView(data.variables)
            quick_scores = np.dstack([quick_scores, quick["keywords"].scores(taught.texts, context)])
        if table := self.quick_encoder(data.texts, context):
            quick[TABLE], found = EmbeddingView.fit(table, taught.texts, task, context)
            quick_scores, facts[TABLE] = np.dstack([quick_scores, found]), asdict(table)
        encoders = self.encoders(data.texts, context)
        fits = [EmbeddingView.fit(encoder, taught.texts, task, context, skim) for encoder, skim in encoders]
        costly = {f"encoder{number}": view for number, (view, _) in enumerate(fits)}
        facts["encoders"] = [asdict(view.encoder) for view in costly.values()]
        scores = np.dstack([quick_scores, *(found for _, found in fits)])[:size]
        # A table of tokens costs too little to be spared.
        cascade = self.uses_cascade and not table and any(encoder.depths != STATIC for encoder, _ in encoders)
        heads = _heads(data, scores, quick_scores.shape[2], cascade)
        if table:
            heads = with_shared_gate(heads, data.variables, scores)
        out_of_fold = {}
        for variable, head, asked in zip(data.variables, heads, question_slices(data.variables), strict=True):
            unsure = head.unsure(quick_scores[:size, asked])
            out_of_fold[variable.name] = head.decide(
                quick_scores[:size, asked], unsure, scores[unsure, asked]
            )
        voices = equal_voices(evidence_views(quick, costly), data.texts, context)
        read = [_reading(view, bool(table)) for view in costly.values()]
        logs = {variable.name: TrainingLog(notes=read) for variable in data.variables if read}
        fitted = Ensemble(data.variables, quick, costly, heads, voices, facts, logs, out_of_fold)
        return self._completed(fitted, data, scores, context)

    def restore(self, variables: Sequence[Variable], state: State) -> Ensemble:
        quick: dict[str, View] = {"ngrams": NgramView.restore(arrays_of(state, "ngrams"))}
        if state.facts["keywords"]:
            quick["keywords"] = KeywordView(variables)
        if TABLE in state.facts:
            table = adapter(EncoderId).validate_python(state.facts[TABLE])
            quick[TABLE] = EmbeddingView.restore(table, arrays_of(state, TABLE))
        costly = {}
        for number, facts in enumerate(state.facts["encoders"]):
            encoder = adapter(EncoderId).validate_python(facts)
            reload_encoder(encoder, Context(device="cpu"))  # a wrong one is refused now, and not in mid-run
            costly[f"encoder{number}"] = EmbeddingView.restore(encoder, arrays_of(state, f"encoder{number}"))
        heads = adapter(list[Head]).validate_python(state.facts["heads"])
        return Ensemble(variables, quick, costly, heads, state.arrays["evidence_weights"], state.facts)

    def encoders(self, texts: Sequence[TextLike], context: Context) -> list[tuple[EncoderId, bool]]:
        """Give each encoder for such texts, and whether it reads only a shortlist of their sentences."""
        return []

    def quick_encoder(self, texts: Sequence[TextLike], context: Context) -> EncoderId | None:
        """Give the table of tokens that reads every text before the cascade, if there is one."""
        return None

    @property
    def uses_cascade(self) -> bool:
        return False

    def _completed(
        self, fitted: Ensemble, data: TrainingSet, scores: np.ndarray, context: Context
    ) -> Ensemble:
        """`scores` are out of fold: rows x questions x members."""
        return fitted


@dataclass(frozen=True)
class Auto(Fast):
    model: str = ""
    """Without it, the language decides."""
    language: str = "en"
    """A code such as `de`, or several as in `en+de`."""
    cascade: bool = True
    """Encode only the texts that the n-grams are unsure of."""
    skim: bool = True
    """Read articles with the lower half of each encoder, and a part of their sentences with a large one."""
    static: bool = False
    """Read articles with the small encoder's table of tokens alone, and run no layer of it."""
    quantize: bool = True
    """On a CPU, compute in 8 bits."""

    pace = 3e4
    uses_device = True

    def check(self, variables: Sequence[Variable], context: Context) -> None:
        try:
            self.encoders([], context)
        except UnavailableError as error:
            raise UnavailableError(error.cause, "Or use --system fast, which needs no encoder.") from error

    def prepare(self, texts: Sequence[TextLike], context: Context) -> None:
        for encoder, skim in self.encoders(texts, context):
            if not skim:
                sentence_vectors(encoder, texts, context)

    def seconds_to_prepare(self, texts: Sequence[TextLike], context: Context) -> float:
        return characters(texts) / self.pace / (2 if are_articles(texts) else 1)

    def describe(self) -> str:
        names = " and ".join(short_name(choice.name) for choice in self.choices)
        return f"an ensemble of {_NGRAMS} and of models on sentence embeddings ({names}), {_DECISION}"

    @property
    def small_encoder(self) -> str:
        return SMALL_ENGLISH if self.language == "en" else SMALL_MULTILINGUAL

    @property
    def small_in_articles(self) -> tuple[float, ...]:
        return STATIC if self.static else MIDDLE_LAYER

    @property
    def choices(self) -> list[EncoderChoice]:
        return [EncoderChoice(self.model or self.small_encoder, in_articles=self.small_in_articles)]

    def encoders(self, texts: Sequence[TextLike], context: Context) -> list[tuple[EncoderId, bool]]:
        skim = self.skim and are_articles(texts)
        return [(c.load(context, skim, self.quantize).id, skim and c.large) for c in self.choices]

    def quick_encoder(self, texts: Sequence[TextLike], context: Context) -> EncoderId | None:
        (small, _), *_ = self.encoders(texts, context)
        return (
            load_encoder(self.choices[0].name, context, STATIC).id
            if self.cascade and small.depths == MIDDLE_LAYER
            else None
        )

    @property
    def uses_cascade(self) -> bool:
        return self.cascade


def _heads(data: TrainingSet, scores: np.ndarray, quick_members: int, cascade: bool) -> list[Head]:
    heads, articles = [], are_articles(data.texts)
    for variable, human, asked in zip(
        data.variables, data.targets.T, question_slices(data.variables), strict=True
    ):
        rows = data.real & (human != NOT_CODED)
        head = Head.fit(variable, scores[rows, asked], quick_members, human[rows], cascade, articles)
        heads.append(replace(head, evidence_sentences=usual_sentences(data.texts, variable.name)))
    return heads


def _reading(view: EmbeddingView, after_table: bool) -> str:
    """Say for the report how an encoder was used."""
    if view.encoder.depths == STATIC:
        return (
            f"Each sentence was read as the mean of its tokens' vectors in {short_name(view.encoder.name)}."
        )
    depths = ", ".join(f"{depth:.0%}" for depth in view.encoder.depths)
    sentences = "a shortlist of each text's sentences" if view.shortlist else "every sentence"
    if after_table:
        sentences = "every text by its table of tokens, and the most doubtful also"
    bits = ", in 8 bits" if view.encoder.quantized else ""
    return f"{short_name(view.encoder.name)} read {sentences} at {depths} of its depth{bits}."


def characters(texts: Sequence[TextLike]) -> int:
    return sum(len(text.original) for text in texts)
