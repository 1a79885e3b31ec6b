"""Codes from the codebook's definitions alone, by an entailment model (Yin et al. 2019)."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import ClassVar

import numpy as np
from pydantic import PositiveInt
from scipy.special import softmax

from newscoder.core.context import Context
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.prediction import Prediction
from newscoder.core.settings import adapter
from newscoder.core.training_set import TextLike, TrainingLog, TrainingSet
from newscoder.core.variable import Variable
from newscoder.features.device import torch_device
from newscoder.features.encoder import DEFAULT_ENCODER, EncoderId, load_encoder, reload_encoder
from newscoder.features.entailment import DEFAULT_ENTAILMENT, load_entailment
from newscoder.features.provenance import Provenance, short_name
from newscoder.systems.base import State, System
from newscoder.systems.ensemble.entailment_view import definitions_of
from newscoder.systems.evidence import with_evidence


@dataclass(frozen=True)
class ZeroShot(System):
    learns: ClassVar[bool] = False
    uses_device: ClassVar[bool] = True
    pace: ClassVar[float] = 500

    model: str = DEFAULT_ENTAILMENT
    sentences: PositiveInt = 3
    """How many sentences of a text are judged against each definition."""
    encoder: str = DEFAULT_ENCODER
    """It finds those sentences."""

    def check(self, variables: Sequence[Variable], context: Context) -> None:
        for variable in variables:
            hypotheses(variable)
        torch_device(context)
        load_entailment(self.model)
        load_encoder(self.encoder, context)

    def describe(self) -> str:
        return (
            f"zero-shot classification, in which the entailment model {short_name(self.model)} "
            f"judged each definition against a text's {count(self.sentences, 'most similar sentence')}"
        )

    def seconds(self, data: TrainingSet, context: Context) -> float:
        """Fitting takes no time, but the texts that are given will be coded to score it."""
        definitions = sum(len(hypotheses(variable)) for variable in data.variables)
        characters = sum(min(len(text.original) + 60, 220 * self.sentences) for text in data.texts)
        return 1 + load_entailment(self.model).model.seconds(definitions * characters, torch_device(context))

    def fit(self, data: TrainingSet, context: Context) -> "Judge":
        self.check(data.variables, context)
        model = load_entailment(self.model).model
        return Judge(data.variables, model.provenance, load_encoder(self.encoder, context).id, self.sentences)

    def restore(self, variables: Sequence[Variable], state: State) -> "Judge":
        return Judge(
            variables,
            Provenance(**state.facts["source"]),
            adapter(EncoderId).validate_python(state.facts["encoder"]),
            self.sentences,
        )


@dataclass(frozen=True)
class Judge:
    variables: Sequence[Variable]
    provenance: Provenance
    encoder: EncoderId
    sentences: int
    logs: Mapping[str, TrainingLog] = field(default_factory=dict)

    def state(self) -> State:
        return State({"source": asdict(self.provenance), "encoder": asdict(self.encoder)})

    def predict(self, texts: Sequence[TextLike], context: Context, evidence: bool) -> dict[str, Prediction]:
        """A definition holds of a text as surely as of its best sentence."""
        claims = list(dict.fromkeys(claim for v in self.variables for claim in hypotheses(v).values()))
        by_sentence = self._log_odds(texts, claims, context)
        starts = np.cumsum([0, *(len(text.sentences) for text in texts[:-1])])
        predictions = {}
        for variable in self.variables:
            scores = np.zeros((len(by_sentence), len(variable.codes)))  # "no" stays at even odds
            for code, claim in hypotheses(variable).items():
                scores[:, code] = by_sentence[:, claims.index(claim)]
            best = np.maximum.reduceat(scores, starts)
            prediction = Prediction(softmax(best, axis=1), best.argmax(axis=1))
            predictions[variable.name] = (
                with_evidence(prediction, variable, texts, scores) if evidence else prediction
            )
        return predictions

    def _log_odds(self, texts: Sequence[TextLike], claims: Sequence[str], context: Context) -> np.ndarray:
        """Give sentences x claims, with minus infinity for the pairs that were not judged."""
        entailment = load_entailment(self.provenance.locate())
        self.provenance.confirm(entailment.model.provenance)
        sentences = [sentence for text in texts for sentence in text.sentences]
        rows, columns = self._relevant(texts, claims, context)
        odds = np.full((len(sentences), len(claims)), -np.inf)
        pairs = [(sentences[row], claims[column]) for row, column in zip(rows, columns, strict=True)]
        odds[rows, columns] = entailment.log_odds(pairs, context)
        return odds

    def _relevant(
        self, texts: Sequence[TextLike], claims: Sequence[str], context: Context
    ) -> tuple[np.ndarray, np.ndarray]:
        """Pair each claim with the sentences of each text whose embeddings lie nearest to its own."""
        encoder = reload_encoder(self.encoder, context)
        sizes = np.array([len(text.sentences) for text in texts])
        long = [s for text in texts if len(text.sentences) > self.sentences for s in text.sentences]
        similarity = np.zeros((sizes.sum(), len(claims)))
        similarity[np.repeat(sizes > self.sentences, sizes)] = (
            encoder.embed(long, context) @ encoder.encode(claims).T
        )
        nearest = [
            end - size + np.argsort(-similarity[end - size : end], axis=0, kind="stable")[: self.sentences]
            for size, end in zip(sizes, sizes.cumsum(), strict=True)
        ]
        rows = np.concatenate(nearest)
        return rows.ravel(), np.tile(np.arange(len(claims)), len(rows))


def hypotheses(variable: Variable) -> dict[int, str]:
    """Give the sentences to judge, by the position of their code."""
    claims = definitions_of(variable)
    if variable.positive_index is not None:
        if claims:
            return claims
        raise NewscoderError(
            f'zeroshot needs a definition of "{variable.name}". Under [variables.{variable.name}] in the '
            'codebook, add a line such as: definition = "This text reports a protest."'
        )
    if len(variable.codes) < 2:
        raise NewscoderError(f'zeroshot needs two codes of "{variable.name}". List them in the codebook.')
    if lacking := [code for n, code in enumerate(variable.codes) if n not in claims]:
        raise NewscoderError(
            f'zeroshot needs a definition for each code of "{variable.name}", and has none for '
            f"{some(lacking)}. Add them under [variables.{variable.name}.definitions] in the codebook."
        )
    return claims
