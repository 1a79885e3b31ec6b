"""The settings of fine-tuning, its training, and the fitted networks."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from threading import Lock
from typing import Annotated, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt

from newscoder.core.context import Context
from newscoder.core.errors import count
from newscoder.core.prediction import Prediction
from newscoder.core.run import track, warn
from newscoder.core.training_set import TextLike, TrainingLog, TrainingSet
from newscoder.core.variable import Variable
from newscoder.features.batches import tokens_at_once
from newscoder.features.device import torch_device
from newscoder.features.pretrained import MOST_TOKENS, Windower, empty_body, plain_tokenizer, pretrained
from newscoder.features.provenance import short_name
from newscoder.systems import learning
from newscoder.systems.base import State, System
from newscoder.systems.evidence import by_single_sentences
from newscoder.systems.finetune.classifier import Classifier, TokenWindows, token_counts
from newscoder.systems.finetune.finder import PROBE_ROWS, RATES, find_rate

_USUAL_RATE = 2e-5
_LARGE_MODEL_BYTES = 2e9
_one_at_a_time = Lock()


@dataclass(frozen=True)
class Finetune(System):
    slow: ClassVar[bool] = True
    uses_device: ClassVar[bool] = True
    pace: ClassVar[float] = 1e3

    model: str = "google-bert/bert-base-uncased"
    epochs: PositiveInt = 8
    learning_rate: PositiveFloat | Literal["find"] = _USUAL_RATE
    decay: Annotated[float, Field(gt=0, le=1)] = 0.95
    """Each layer learns at this share of the rate of the one above."""
    warmup: Annotated[float, Field(ge=0, lt=1)] = 0.1
    """The share of the steps over which the rate rises. Then it falls to zero."""
    patience: PositiveInt = 2
    class_weights: bool = False
    long_texts: Literal["windows", "truncate"] = "windows"
    max_tokens: Annotated[int, Field(ge=8)] = MOST_TOKENS
    batch_size: PositiveInt = 16

    def check(self, variables: Sequence[Variable], context: Context) -> None:
        torch_device(context)
        model = pretrained(self.model)
        model.check()
        size = len(variables) * sum(file.stat().st_size for file in model.weight_files) / 2
        if size > _LARGE_MODEL_BYTES:
            warn(
                f"finetune keeps a network for each of the {len(variables)} variables: about "
                f"{size / 1e9:.0f} GB in memory and on disk. Choose fewer with -v if that is too much."
            )

    def describe(self) -> str:
        rate = "chosen by a range test" if self.learning_rate == "find" else f"of {self.learning_rate:g}"
        return (
            f"the transformer {short_name(self.model)}, fine-tuned for each variable for up to "
            f"{count(self.epochs, 'epoch')} with early stopping and a learning rate {rate}"
        )

    def seconds(self, data: TrainingSet, context: Context) -> float:
        most = 4 * self.max_tokens if self.long_texts == "truncate" else np.inf
        sizes = np.minimum([len(text.original) for text in data.texts], most)
        read = sum(sizes[data.coded_rows(column)].sum() for column in range(len(data.variables)))
        characters = 3 * read * min(self.epochs, 4 + self.patience)  # with gradients, a pass costs threefold
        if self.learning_rate == "find":
            characters += len(data.variables) * len(RATES) * (3 * self.batch_size + PROBE_ROWS) * sizes.mean()
        return 2 * len(data.variables) + pretrained(self.model).seconds(characters, torch_device(context))

    def fit(self, data: TrainingSet, context: Context) -> "FineTuned":
        model = pretrained(self.model)
        windower = model.windower(self.max_tokens)
        texts = windower.windows([text.content for text in data.texts])
        long = np.array([len(text) > 1 for text in texts])
        if self.long_texts == "truncate":
            texts = windower.windows([text.content for text in data.texts], truncate=True)
        arrays = {"tokenizer": np.frombuffer(windower.tokenizer.to_str().encode(), dtype=np.uint8)}
        logs, temperatures = {}, []
        for column, variable in enumerate(data.variables):
            network, learned = self._fit_one(data, column, texts, windower, context)
            arrays.update(learning.weight_arrays(network, str(column), torch.float16))
            del network  # before the next is loaded
            notes = learning.long_text_notes(long[data.coded_rows(column)], windower.limit, self.long_texts)
            logs[variable.name] = learned.noting(notes).log
            temperatures.append(learned.temperature)
        config = json.loads(model.config.to_json_string(use_diff=False))
        facts = {
            "config": {key: value for key, value in config.items() if key != "_name_or_path"},
            "padding": windower.padding,
            "limit": windower.limit,
            "temperatures": temperatures,
        }
        return FineTuned(data.variables, State(facts, arrays), self.long_texts == "truncate", logs)

    def restore(self, variables: Sequence[Variable], state: State) -> "FineTuned":
        return FineTuned(variables, state, self.long_texts == "truncate")

    def _fit_one(
        self,
        data: TrainingSet,
        column: int,
        texts: Sequence[TokenWindows],
        windower: Windower,
        context: Context,
    ) -> tuple[Classifier, learning.Learned]:
        variable, device, lengths = data.variables[column], torch_device(context), token_counts(texts)
        parts = learning.hold_out(data, column, context.seed)

        def start() -> tuple[Classifier, learning.Examples, learning.Examples]:
            torch.manual_seed(context.seed)
            network = Classifier(pretrained(self.model).body(), windower, len(variable.codes)).to(device)
            forward, weigh = partial(_forward, network, texts), self.class_weights or data.weigh_classes
            taught, held = (
                learning.Examples(
                    rows, data.targets[rows, column], lengths[rows], forward, tokens_at_once(device), weigh
                )
                for rows in parts
            )
            return network, taught, held

        network, taught, held = start()
        rate, curves = _USUAL_RATE if self.learning_rate == "find" else self.learning_rate, []
        if self.learning_rate == "find" and len(taught.rows):
            rate, curve = find_rate(
                network, network.optimizer(1, self.decay), taught, held, self.batch_size, context.seed
            )
            curves.append(curve)
            network, taught, held = start()
        learned = learning.learn(
            network,
            network.optimizer(rate, self.decay),
            [taught],
            held,
            variable=variable,
            epochs=self.epochs,
            batch_size=self.batch_size,
            patience=self.patience,
            seed=context.seed,
            rate=self._schedule,
        )
        chosen = {"learning_rate": rate, **learned.log.chosen}
        return network, replace(
            learned, log=replace(learned.log, chosen=chosen, curves=[*curves, *learned.log.curves])
        )

    def _schedule(self, done: float) -> float:
        return done / self.warmup if done < self.warmup else (1 - done) / (1 - self.warmup)


@dataclass(frozen=True)
class FineTuned:
    """Holds each variable's weights in half precision, and loads them in turn into one transformer."""

    variables: Sequence[Variable]
    saved: State
    truncate: bool
    logs: Mapping[str, TrainingLog] = field(default_factory=dict)

    def state(self) -> State:
        return self.saved

    def predict(self, texts: Sequence[TextLike], context: Context, evidence: bool) -> dict[str, Prediction]:
        if evidence:
            return by_single_sentences(self, self.variables, texts, context)
        device = torch_device(context)
        windows = self._windower.windows([text.content for text in texts], self.truncate)
        predictions = {}
        with _one_at_a_time:
            for column, variable in enumerate(track(self.variables, "Running the networks")):
                network = Classifier(self._body, self._windower, len(variable.codes)).to(device).eval()
                learning.load_weights(network, str(column), self.saved.arrays)
                logits = learning.logits_of(
                    partial(_forward, network, windows), token_counts(windows), tokens_at_once(device)
                )
                predictions[variable.name] = learning.prediction_of(
                    logits / self.saved.facts["temperatures"][column]
                )
        return predictions

    @cached_property
    def _windower(self) -> Windower:
        tokenizer = plain_tokenizer(self.saved.arrays["tokenizer"].tobytes().decode())
        return Windower(tokenizer, self.saved.facts["padding"], self.saved.facts["limit"])

    @cached_property
    def _body(self) -> torch.nn.Module:
        body: torch.nn.Module = empty_body(self.saved.facts["config"])
        return body


def _forward(network: Classifier, texts: Sequence[TokenWindows], rows: np.ndarray) -> torch.Tensor:
    logits: torch.Tensor = network([texts[row] for row in rows])
    return logits
