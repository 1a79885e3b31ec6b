"""The lower layers of a BERT-like encoder in 8 bits, as an ONNX graph built from its published weights.

The hub's 8-bit files scale a whole batch by its largest value, so a sentence's vector would depend on its
neighbours. Here each token has its own scale. Saved models depend on this arithmetic: it must never change.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from newscoder.features.runtime import open_session
from newscoder.features.weights import mapped_weights

MICROSOFT = "com.microsoft"
_LARGEST_WEIGHT = 63
"""Without VNNI, a processor adds two products in 16 bits, which weights of up to 127 would overflow."""


class QuantizedNetwork:
    """It reads BERT, RoBERTa, XLM-RoBERTa and MPNet, and runs no layer above those that are wanted."""

    def __init__(self, folder: Path, depths: Sequence[float]) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        weights = mapped_weights(folder / "model.safetensors")
        self._words = weights["embeddings.word_embeddings.weight"]
        first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        self._positions = weights["embeddings.position_embeddings.weight"][first:]
        if (types := weights.get("embeddings.token_type_embeddings.weight")) is not None:
            self._positions = self._positions + types[0]
        self._distance_bias = weights.get("encoder.relative_attention_bias.weight")
        layers = [round(depth * config["num_hidden_layers"]) for depth in depths]
        graph = Graph(config, weights).serialized(layers, biased=self._distance_bias is not None)
        self._session = open_session(graph, optimize=False)  # its fused operators are slower here

    def __call__(self, ids: np.ndarray) -> list[np.ndarray]:
        feed = {"tokens": self._words[ids] + self._positions[: ids.shape[1]]}
        if self._distance_bias is not None:
            feed["bias"] = self._distance_bias.T[None, :, _distance_buckets(ids.shape[1])].copy()
        return list(self._session.run(None, feed))


class Graph:
    def __init__(self, config: dict[str, Any], weights: dict[str, np.ndarray]) -> None:
        self.config, self.weights = config, weights
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def serialized(self, layers: Sequence[int], biased: bool) -> bytes:
        states = [self.normalized("tokens", "embeddings")]
        for number in range(max(layers)):
            states.append(self.layer(states[-1], f"encoder.layer.{number}", biased))
        inputs = dict.fromkeys(["tokens", "bias"] if biased else ["tokens"], TensorProto.FLOAT)
        return self.finished(inputs, [states[layer] for layer in layers])

    def finished(self, inputs: Mapping[str, int], outputs: Sequence[str]) -> bytes:
        given = [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()]
        found = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "encoder", given, found, self.constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(MICROSOFT, 1)]
        return bytes(helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString())

    def layer(self, state: str, name: str, biased: bool) -> str:
        parts = self.dense(state, *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        heads = self.config["num_attention_heads"]
        bias = ["", "", "bias"] if biased else []
        attended = self.node("MultiHeadAttention", *parts, *bias, domain=MICROSOFT, num_heads=heads)
        return self.after_attention(attended, state, name)

    def after_attention(self, attended: str, state: str, name: str) -> str:
        state = self.joined(attended, state, f"{name}.attention.output")
        inner = self.node("Gelu", *self.dense(state, f"{name}.intermediate.dense"), domain=MICROSOFT)
        return self.joined(inner, state, f"{name}.output")

    def joined(self, change: str, state: str, name: str) -> str:
        return self.normalized(self.node("Add", *self.dense(change, f"{name}.dense"), state), name)

    def normalized(self, state: str, name: str) -> str:
        parameters = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self.node("LayerNormalization", state, *parameters, epsilon=self.config["layer_norm_eps"])

    def dense(self, state: str, *names: str) -> list[str]:
        """Round each token to 8 bits once, and pass it through each of these linear layers."""
        step, zero = np.float32(1 / 127), np.uint8(128)
        largest = self.node("ReduceMax", self.node("Abs", state), axes=[-1])
        rounded = self.node("QuantizeLinear", self.node("Div", state, largest), step, zero)
        results = []
        for name in names:
            matrix = self.weight(f"{name}.weight")
            scales = np.abs(matrix).max(axis=1) / np.float32(_LARGEST_WEIGHT)
            whole = np.rint(matrix / scales[:, None]).astype(np.int8).T
            product = self.node("MatMulIntegerToFloat", rounded, whole, step, scales, zero, domain=MICROSOFT)
            results.append(self.node("Add", self.node("Mul", product, largest), self.weight(f"{name}.bias")))
        return results

    def weight(self, name: str) -> np.ndarray:
        return self.weights[name].astype(np.float32, copy=False)

    def node(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add an operator on named values and constant arrays, and give the name of its result."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        result = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _distance_buckets(length: int) -> np.ndarray:
    """MPNet's 32 classes of distance between two tokens: exact up to 7, then ever coarser, either way."""
    distance = np.arange(length)[:, None] - np.arange(length)
    edges = [1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 23, 32, 46, 64, 91]
    return np.asarray(np.digitize(np.abs(distance), edges) + 16 * (distance < 0))
