"""DeBERTa-v3 with its classifier in 8 bits, as an ONNX graph built from its published weights.

As in `quantized`, a text's result does not depend on its batch, and the arithmetic must never change.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from onnx import TensorProto

from newscoder.features.quantized import MICROSOFT, Graph
from newscoder.features.runtime import open_session
from newscoder.features.weights import mapped_weights


class QuantizedDeberta:
    def __init__(self, folder: Path, layers: Sequence[int]) -> None:
        self._config = json.loads((folder / "config.json").read_bytes())
        weights = mapped_weights(folder / "model.safetensors")
        self._words = weights["embeddings.word_embeddings.weight"]
        self._session = open_session(_DebertaGraph(self._config, weights).classifier(layers), optimize=False)

    def __call__(self, ids: np.ndarray) -> list[np.ndarray]:
        """Give the logits, and then the states of each layer that is read."""
        buckets = self._buckets(ids.shape[1])
        shape = len(ids), self._config["num_attention_heads"], *buckets.shape
        feed = {
            "tokens": self._words[ids].astype(np.float32),
            "first": np.array([buckets.min()]),
            "end": np.array([buckets.max() + 1]),
            "by_query": np.broadcast_to(buckets - buckets.min(), shape).copy(),
            "by_key": np.broadcast_to(buckets.T - buckets.min(), shape).copy(),
        }
        return list(self._session.run(None, feed))

    def _buckets(self, length: int) -> np.ndarray:
        """Give the class of each distance between two tokens: exact when near, then ever coarser."""
        span, longest = self._config["position_buckets"], self._config["max_position_embeddings"]
        distance, near = np.arange(length)[:, None] - np.arange(length), span // 2
        far = np.log(np.maximum(np.abs(distance), near) / near) / np.log((longest - 1) / near)
        size = np.minimum(np.abs(distance), near + np.ceil(far * (near - 1)))
        return np.asarray((np.sign(distance) * size + span).clip(0, 2 * span - 1), dtype=np.int64)


class _DebertaGraph(Graph):
    def classifier(self, layers: Sequence[int]) -> bytes:
        states = [self.normalized("tokens", "embeddings")]
        for number in range(self.config["num_hidden_layers"]):
            states.append(self._disentangled(states[-1], f"encoder.layer.{number}"))
        first = self.node("Gather", states[-1], np.int64(0), axis=1)
        pooled = self.node("Gelu", self._exact(first, "pooler.dense"), domain=MICROSOFT)
        places = dict.fromkeys(["first", "end", "by_query", "by_key"], TensorProto.INT64)
        outputs = [self._exact(pooled, "classifier"), *(states[layer] for layer in layers)]
        return self.finished({"tokens": TensorProto.FLOAT, **places}, outputs)

    def _disentangled(self, state: str, name: str) -> str:
        """Attention also goes from each token's content to the other's distance, and the other way."""
        heads, attention = self.config["num_attention_heads"], f"{name}.attention.self"
        query, key, value = self.dense(state, *(f"{attention}.{part}" for part in ("query", "key", "value")))
        scale = (3 * self.config["hidden_size"] / heads) ** -0.5
        by_query = self._to_distances(query, f"{attention}.key", scale, "by_query")
        by_key = self._to_distances(key, f"{attention}.query", scale, "by_key")
        bias = self.node("Add", by_query, self.node("Transpose", by_key, perm=[0, 1, 3, 2]))
        attended = self.node(
            "MultiHeadAttention",
            query,
            key,
            value,
            "",
            "",
            bias,
            domain=MICROSOFT,
            num_heads=heads,
            scale=scale,
        )
        return self.after_attention(attended, state, name)

    def _to_distances(self, content: str, projection: str, scale: float, places: str) -> str:
        heads, table = self.config["num_attention_heads"], self.weight("encoder.rel_embeddings.weight")
        table = table - table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + self.config["layer_norm_eps"])
        table = table * self.weight("encoder.LayerNorm.weight") + self.weight("encoder.LayerNorm.bias")
        table = table @ self.weight(f"{projection}.weight").T + self.weight(f"{projection}.bias")
        by_head = (scale * table).reshape(len(table), heads, -1).transpose(1, 2, 0).astype(np.float32)
        split = self.node("Reshape", content, np.array([0, 0, heads, -1]))
        in_reach = self.node("Slice", by_head, "first", "end", np.array([2]))
        products = self.node("MatMul", self.node("Transpose", split, perm=[0, 2, 1, 3]), in_reach)
        return self.node("GatherElements", products, places, axis=3)

    def _exact(self, state: str, name: str) -> str:
        return self.node("Gemm", state, self.weight(f"{name}.weight"), self.weight(f"{name}.bias"), transB=1)
