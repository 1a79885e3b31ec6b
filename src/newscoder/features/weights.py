"""The published weights of a BERT-like network, under the names that they have in BERT."""

import json
from pathlib import Path

import numpy as np

_FLOATS = {"F32": "<f4", "F16": "<f2"}
_AS_IN_BERT = {
    "deberta.": "",
    "_proj.": ".",
    "roberta.": "",
    "attn.q": "self.query",
    "attn.k": "self.key",
    "attn.v": "self.value",
    "attn.o": "output.dense",
    "attention.LayerNorm": "attention.output.LayerNorm",
}


def mapped_weights(file: Path) -> dict[str, np.ndarray]:
    """Map a safetensors file into memory, so that only the words and layers in use are ever read."""
    data = np.asarray(np.memmap(file, mode="r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    tensors = {}
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if kind := _FLOATS.get(entry.get("dtype")):
            for special, usual in _AS_IN_BERT.items():
                name = name.replace(special, usual)
            tensors[name] = data[start:][slice(*entry["data_offsets"])].view(kind).reshape(entry["shape"])
    return tensors
