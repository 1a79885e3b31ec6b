"""Codes from the codebook alone, as a language model gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from newscoder.core.context import Context
from newscoder.core.errors import NewscoderError
from newscoder.core.prediction import Prediction
from newscoder.core.training_set import TextLike, TrainingLog, TrainingSet
from newscoder.core.variable import Variable
from newscoder.systems.base import State, System
from newscoder.systems.hinting import answers_of


@dataclass(frozen=True)
class _Answers:
    """The part has asked already, and the texts bring the answers along."""

    variables: Sequence[Variable]
    logs: Mapping[str, TrainingLog] = field(default_factory=dict)

    def predict(self, texts: Sequence[TextLike], context: Context, evidence: bool) -> dict[str, Prediction]:
        hints, predictions = [text.hints or {} for text in texts], {}
        for variable in self.variables:
            codes, probabilities = answers_of(variable, hints)
            spans = [given[variable.name].evidence if variable.name in given else (0, 0) for given in hints]
            predictions[variable.name] = Prediction(probabilities, codes, spans if evidence else None)
        return predictions

    def state(self) -> State:
        return State()


@dataclass(frozen=True)
class LanguageModel(System):
    """Its probabilities are the server's logprobs, and NaN where the server gives none."""

    model: str = ""
    quotes: bool = True
    """Ask for a quotation beside each code, as evidence. That makes the answers several times as long."""

    learns = False
    asks = True
    pace = 1e5

    def check_named(self) -> None:
        if not self.model:
            raise NewscoderError("The system llm needs a model's name.", "Write --system llm:MODEL.")

    def describe(self) -> str:
        return f"the language model {self.model}, which was prompted with the codebook"

    def seconds(self, data: TrainingSet, context: Context) -> float:
        return 0

    def fit(self, data: TrainingSet, context: Context) -> _Answers:
        return _Answers(data.variables)

    def restore(self, variables: Sequence[Variable], state: State) -> _Answers:
        return _Answers(variables)
