"""The networks' settings, and their training."""

from abc import abstractmethod
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, replace
from typing import Annotated, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt

from newscoder.core.context import Context
from newscoder.core.errors import count, require_extra
from newscoder.core.run import warn
from newscoder.core.training_set import Blends, TextLike, TrainingSet
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.core.wording import percent
from newscoder.features.device import torch_device
from newscoder.features.provenance import short_name
from newscoder.features.representation import DEFAULT_REPRESENTATION, Representation, open_representation
from newscoder.features.vectors.trained import METHODS, train_vectors, training_seconds
from newscoder.systems import learning
from newscoder.systems.base import State, System
from newscoder.systems.networks.fitted import TOKENS_AT_ONCE, VECTORS, FittedNetworks
from newscoder.systems.networks.layers import Attentive, Convolutional, InputLayer, Network, TwoHeaded
from newscoder.systems.networks.sequences import Sequences, embedded, read_sequences, sentences_within

_DOCUMENTS, _SENTENCES = 0, 1


@dataclass(frozen=True)
class _Networks(System):
    slow: ClassVar[bool] = True
    blends: ClassVar[bool] = True
    uses_device: ClassVar[bool] = True
    pace: ClassVar[float] = 2.5e3
    architecture: ClassVar[str]
    seconds_a_token: ClassVar[float]
    """For one variable and one epoch."""

    model: str = DEFAULT_REPRESENTATION
    epochs: PositiveInt = 30
    learning_rate: PositiveFloat = 1e-3
    patience: PositiveInt = 4
    batch_size: PositiveInt = 32
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.3
    """Of the token vectors."""
    max_tokens: Annotated[int, Field(ge=1, le=10_000)] = 800
    long_texts: Literal["windows", "truncate"] = "windows"

    @abstractmethod
    def _network(self, inputs: InputLayer, codes: int) -> Network: ...

    def _optimizer(self, network: Network) -> torch.optim.Optimizer:
        return torch.optim.Adam(network.parameters(), self.learning_rate, fused=True)

    @property
    def _own_vectors(self) -> bool:
        return self.model.lower() in METHODS

    @property
    def _limit(self) -> int | None:
        return self.max_tokens if self.long_texts == "truncate" else None

    def check(self, variables: Sequence[Variable], context: Context) -> None:
        torch_device(context)
        if self._own_vectors:
            require_extra("vectors", f"Training {self.model} vectors")
        else:
            open_representation(self.model, context)

    def prepare(self, texts: Sequence[TextLike], context: Context) -> None:
        if not self._own_vectors:
            sentences = [sentence for text in texts for sentence in sentences_within(text, self._limit)]
            deque(embedded(open_representation(self.model, context), sentences, context), maxlen=0)

    def describe(self) -> str:
        if self._own_vectors:
            return f"{self.architecture} over {self.model.lower()} vectors trained on the training texts"
        return f"{self.architecture} over the fixed token vectors of {short_name(self.model)}"

    def seconds_to_prepare(self, texts: Sequence[TextLike], context: Context) -> float:
        if self._own_vectors:
            return 0
        return open_representation(self.model, context).seconds(self._characters(texts), context)

    def seconds(self, data: TrainingSet, context: Context) -> float:
        characters = self._characters(self._texts(data))
        epochs = min(self.epochs, 6 + self.patience) * len(data.variables)
        learning = training_seconds(characters) if self._own_vectors else 0
        return 1 + learning + characters / 4 * epochs * self.seconds_a_token

    def _characters(self, texts: Sequence[TextLike]) -> int:
        return int(sum(min(len(text.original), 5 * (self._limit or np.inf)) for text in texts))

    def fit(self, data: TrainingSet, context: Context) -> FittedNetworks:
        data = data if self.uses_sentences else replace(data, sentences=None)
        representation, provenance, arrays = self._represent(data, context)
        networks, logs, temperatures, heads = [], {}, [], []
        with read_sequences(representation, self._texts(data), self._limit, context) as sequences:
            coverage = self._coverage_notes(sequences, len(data.texts))
            for column, variable in enumerate(data.variables):
                network, learned, by_sentence = self._fit_one(data, column, sequences, context)
                arrays.update(learning.weight_arrays(network, str(column), torch.float32))
                long = sequences.full_lengths[data.coded_rows(column)] > self.max_tokens
                notes = learning.long_text_notes(long, self.max_tokens, self.long_texts)
                logs[variable.name] = learned.noting([*coverage, *notes]).log
                networks.append(network.cpu())
                temperatures.append(learned.temperature)
                heads.append(by_sentence)
        facts = {
            "source": provenance,
            "shape": list(sequences.shape),
            "temperatures": temperatures,
            "sentence_heads": heads,
        }
        return FittedNetworks(data.variables, networks, State(facts, arrays), self._limit, logs)

    def restore(self, variables: Sequence[Variable], state: State) -> FittedNetworks:
        networks = [self._untrained(state.facts["shape"], variable) for variable in variables]
        for column, network in enumerate(networks):
            learning.load_weights(network, str(column), state.arrays)
        return FittedNetworks(variables, networks, state, self._limit)

    def _untrained(self, shape: Sequence[int], variable: Variable) -> Network:
        return self._network(InputLayer(shape, self.max_tokens, self.dropout), len(variable.codes))

    def _texts(self, data: TrainingSet) -> list[TextLike]:
        """The documents, and then any coded sentences."""
        return [*data.texts, *(data.sentences.texts if data.sentences and self.uses_sentences else ())]

    def _represent(
        self, data: TrainingSet, context: Context
    ) -> tuple[Representation, dict[str, str] | None, dict[str, np.ndarray]]:
        """Give the representation, and what a saved model keeps of it: where it lies, or its arrays."""
        if not self._own_vectors:
            fixed = open_representation(self.model, context)
            return fixed, asdict(fixed.provenance), {}
        texts = [data.texts[row] for row in np.flatnonzero(data.real).tolist()]
        if data.sentences:
            separate = np.flatnonzero(data.sentences.documents < 0).tolist()
            texts += [data.sentences.texts[row] for row in separate]
        sentences = [sentence for text in texts for sentence in text.sentences]
        trained = train_vectors(self.model.lower(), sentences, context.seed)
        return trained, None, {VECTORS + key: array for key, array in trained.arrays.items()}

    def _coverage_notes(self, sequences: Sequences, documents: int) -> list[str]:
        unknown = float(np.mean(~sequences.sample(np.arange(documents)).any(axis=(1, 2))))
        note = f"{self.model} has no vector for about {percent(unknown, 0)} of the tokens."
        if unknown > 0.5:
            warn(f"{note} Check that it is for the language of the texts.")
        return [note] if unknown >= 0.01 else []

    def _fit_one(
        self, data: TrainingSet, column: int, sequences: Sequences, context: Context
    ) -> tuple[Network, learning.Learned, bool]:
        """Also say whether single sentences are to be coded by the sentence head."""
        torch.manual_seed(context.seed)
        network = self._untrained(sequences.shape, data.variables[column]).to(torch_device(context))
        rows, held = learning.hold_out(data, column, context.seed)
        if len(rows):
            network.inputs.standardise_by(sequences.sample(rows))
        targets = data.targets[:, column]
        tasks = [_examples(network, _DOCUMENTS, sequences, rows, targets[rows], data)]
        notes = []
        if added := len(tasks[0].rows) - len(rows):
            notes.append(f"SMOTE made {count(added, 'row')} from the rows that were not held out.")
        if data.sentences:
            apart = np.flatnonzero(np.isin(data.groups, data.groups[held]))
            codes = data.sentences.targets[:, column]
            usable = np.flatnonzero((codes != NOT_CODED) & ~np.isin(data.sentences.documents, apart))
            if len(usable):
                tasks.append(
                    _examples(network, _SENTENCES, sequences, len(data.texts) + usable, codes[usable], data)
                )
                notes.append(f"It also learned from {count(len(usable), 'coded sentence')}.")
        learned = learning.learn(
            network,
            self._optimizer(network),
            tasks,
            _examples(network, _DOCUMENTS, sequences, held, targets[held], replace(data, blender=None)),
            variable=data.variables[column],
            epochs=self.epochs,
            batch_size=self.batch_size,
            patience=self.patience,
            seed=context.seed,
        )
        longer = 2 * sum(len(data.texts[row].spans) > 1 for row in rows) > len(rows)
        return network, learned.noting(notes), len(tasks) > 1 and longer


def _examples(
    network: Network,
    head: int,
    sequences: Sequences,
    rows: np.ndarray,
    targets: np.ndarray,
    data: TrainingSet,
) -> learning.Examples:
    """Put rows before one head. SMOTE finds neighbours by their mean vector, and blends token by token."""
    plan = Blends(np.arange(len(rows)), np.arange(len(rows)), np.zeros(len(rows)))
    if data.blender and len(rows):
        means = np.array([sequences[row].mean(axis=0, dtype=np.float32).ravel() for row in rows])
        blends = data.blender(means, targets)
        plan = Blends(*map(np.concatenate, zip(astuple(plan), astuple(blends), strict=True)))
    first, second = rows[plan.first], rows[plan.second]

    def vectors(place: int) -> np.ndarray:
        base, share = sequences[first[place]], float(plan.share[place])
        if not share:
            return base
        other = sequences[second[place]]
        shape = max(base.shape, other.shape)  # the shorter text is repeated
        base, other = (np.resize(text, shape).astype(np.float32) for text in (base, other))
        return (1 - share) * base + share * other

    def logits(places: np.ndarray) -> torch.Tensor:
        heads: torch.Tensor = network([vectors(place) for place in places])
        return heads[:, head]

    lengths = np.maximum(sequences.lengths[first], sequences.lengths[second])
    return learning.Examples(
        np.arange(len(first)), targets[plan.first], lengths, logits, TOKENS_AT_ONCE, data.weigh_classes
    )


@dataclass(frozen=True)
class Cnn(_Networks):
    architecture: ClassVar[str] = "a convolutional network"
    seconds_a_token: ClassVar[float] = 6e-5

    def _network(self, inputs: InputLayer, codes: int) -> Network:
        return Convolutional(inputs, codes)


@dataclass(frozen=True)
class BiGru(_Networks):
    architecture: ClassVar[str] = "a bidirectional GRU network with attention"
    seconds_a_token: ClassVar[float] = 1e-4

    max_tokens: Annotated[int, Field(ge=1, le=10_000)] = 100

    def _network(self, inputs: InputLayer, codes: int) -> Network:
        return Attentive(inputs, codes)


@dataclass(frozen=True)
class Multitask(_Networks):
    uses_sentences: ClassVar[bool] = True
    architecture: ClassVar[str] = "a bidirectional LSTM with heads for documents and sentences"
    seconds_a_token: ClassVar[float] = 4e-5

    learning_rate: PositiveFloat = 3e-3
    pooling: Literal["max", "last"] = "max"
    """What the heads see of the LSTM: each cell's maximum over the text, or its last state."""

    def _network(self, inputs: InputLayer, codes: int) -> Network:
        return TwoHeaded(inputs, codes, self.pooling)

    def _optimizer(self, network: Network) -> torch.optim.Optimizer:
        return torch.optim.RMSprop(network.parameters(), self.learning_rate, alpha=0.9)
