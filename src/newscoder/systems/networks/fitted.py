"""Trained networks, one for each variable, with the representation that they read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import torch

from newscoder.core.context import Context
from newscoder.core.prediction import Prediction
from newscoder.core.training_set import TextLike, TrainingLog
from newscoder.core.variable import Variable
from newscoder.features.batches import by_length, exact_arithmetic
from newscoder.features.device import torch_device
from newscoder.features.provenance import Provenance
from newscoder.features.representation import Representation, reopen_representation
from newscoder.features.vectors.trained import TrainedVectors
from newscoder.systems import learning
from newscoder.systems.base import State
from newscoder.systems.evidence import by_single_sentences, with_evidence
from newscoder.systems.networks.layers import Attentive, Network
from newscoder.systems.networks.sequences import Sequences, read_sequences

TOKENS_AT_ONCE = 16_384
VECTORS = "vectors."
"""Opens the names of self-trained vectors among the saved arrays."""


@dataclass(frozen=True)
class FittedNetworks:
    variables: Sequence[Variable]
    networks: Sequence[Network]
    saved: State
    limit: int | None
    logs: Mapping[str, TrainingLog] = field(default_factory=dict)

    def state(self) -> State:
        return self.saved

    def predict(self, texts: Sequence[TextLike], context: Context, evidence: bool) -> dict[str, Prediction]:
        if evidence and not isinstance(self.networks[0], Attentive):
            return by_single_sentences(self, self.variables, texts, context)
        device, facts, predictions = torch_device(context), self.saved.facts, {}
        single = np.array([len(text.spans) == 1 for text in texts])
        with read_sequences(self._representation(context), texts, self.limit, context) as sequences:
            for column, (variable, network) in enumerate(zip(self.variables, self.networks, strict=True)):
                network.to(device).eval()
                forward = partial(_forward, network, sequences)
                logits = learning.logits_of(forward, sequences.lengths, TOKENS_AT_ONCE)
                by_sentence = (single & facts["sentence_heads"][column])[:, None]
                chosen = np.where(by_sentence, logits[:, -1], logits[:, 0] / facts["temperatures"][column])
                prediction = learning.prediction_of(chosen)
                if evidence and isinstance(network, Attentive):
                    scores = _attention(network, sequences, texts)[:, None].repeat(
                        len(variable.codes), axis=1
                    )
                    prediction = with_evidence(prediction, variable, texts, scores)
                predictions[variable.name] = prediction
        return predictions

    def _representation(self, context: Context) -> Representation:
        if provenance := self.saved.facts["source"]:
            return reopen_representation(Provenance(**provenance), context)
        arrays = self.saved.arrays.items()
        return TrainedVectors(
            {key.removeprefix(VECTORS): array for key, array in arrays if key.startswith(VECTORS)}
        )


def _forward(network: Network, sequences: Sequences, rows: np.ndarray) -> torch.Tensor:
    logits: torch.Tensor = network([sequences[row] for row in rows])
    return logits


@torch.no_grad()
def _attention(network: Attentive, sequences: Sequences, texts: Sequence[TextLike]) -> np.ndarray:
    """Give each sentence of each text the attention that its tokens got."""
    shares: list[np.ndarray] = [np.zeros(0)] * len(texts)
    for rows in by_length(sequences.lengths, TOKENS_AT_ONCE):
        with exact_arithmetic():
            _, attention = network.attend([sequences[row] for row in rows])
        for row, focus in zip(rows, attention, strict=True):
            lengths = sequences.sentence_lengths[row]
            sentence_of = np.repeat(np.arange(len(lengths)), lengths)[: len(focus)]
            shares[row] = np.bincount(
                sentence_of, focus.cpu().numpy()[: len(sentence_of)], len(texts[row].spans)
            )
    return np.concatenate(shares)
