"""What an entailment model makes of a passage beside a definition: its verdict, and its inner states."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from newscoder.core.context import Context, cores
from newscoder.core.errors import NewscoderError, require_extra
from newscoder.features.cache import cached_in_pieces
from newscoder.features.checksum import checksum
from newscoder.features.device import chosen_device, torch_device
from newscoder.features.hub import model_file, model_folder
from newscoder.features.provenance import Provenance
from newscoder.features.runtime import require_runtime

DEFAULT_PAIR_READER = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
_WEIGHTS = ("model.safetensors",)
_DEPTHS = (0.5, 0.75, 1.0)
"""Of the first two layers it gives the mean, and of the last the first token."""
LAYERS_READ = len(_DEPTHS)
_MOST_TOKENS = 192
_CACHED_AT_ONCE = 500

Network = Callable[[np.ndarray, np.ndarray], Sequence[np.ndarray]]
"""From token ids and their types (rows of one length) to the logits and the layers that are read."""


@dataclass(frozen=True)
class PairReaderId:
    name: str
    revision: str | None
    checksum: str
    quantized: bool


@dataclass(frozen=True)
class PairReader:
    id: PairReaderId
    folder: Path
    device: str
    threads: int

    def read(self, pairs: Sequence[tuple[str, str]], context: Context) -> np.ndarray:
        """Give for each (premise, hypothesis) the log odds of entailment and three vectors, by the cache."""
        kind, keys = f"pair {self.id.checksum} {self.id.quantized}", list(map(json.dumps, pairs))
        found = cached_in_pieces(context, kind, keys, self._bytes, _CACHED_AT_ONCE, "Judging by the codebook")
        width = 1 + LAYERS_READ * self._config["hidden_size"]
        return np.frombuffer(b"".join(found), dtype="<f2").reshape(len(pairs), width)

    @cached_property
    def entailment(self) -> int:
        """The position of the label "entailment"."""
        labels = self._config.get("id2label", {})
        found = [int(place) for place, label in labels.items() if label.lower().startswith("entail")]
        if len(found) != 1 or len(labels) < 2:
            raise NewscoderError(
                f'"{self.id.name}" is not an entailment model: its config.json has no label "entailment". '
                f"Choose a model trained on NLI, such as {DEFAULT_PAIR_READER}."
            )
        return found[0]

    def _bytes(self, keys: list[str]) -> list[bytes]:
        """Only pairs of one length share a batch, so no padding can sway a result."""
        pairs = [tuple(part.encode(errors="replace").decode() for part in json.loads(key)) for key in keys]
        encodings, network = self._tokenizer.encode_batch_fast(pairs), self._network
        batches, order = [], sorted(range(len(keys)), key=lambda row: len(encodings[row]))
        for length, alike in groupby(order, key=lambda row: len(encodings[row])):
            rows, step = list(alike), max(1, (512 if self.device == "cpu" else 8192) // length)
            batches += [rows[start : start + step] for start in range(0, len(rows), step)]

        def run(rows: list[int]) -> np.ndarray:
            ids = np.array([encodings[row].ids for row in rows], dtype=np.int64)
            logits, *middle, last = network(ids, np.array([encodings[row].type_ids for row in rows]))
            others = np.logaddexp.reduce(np.delete(logits, self.entailment, axis=1), axis=1)
            states = [*(layer.mean(axis=1) for layer in middle), last[:, 0]]
            return np.column_stack([logits[:, self.entailment] - others, *states]).astype("<f2")

        with ThreadPoolExecutor((self.threads or cores()) if self.id.quantized else 1) as threads:
            vectors = np.concatenate(list(threads.map(run, batches)))
        return [row.tobytes() for row in vectors[np.argsort(order)]]

    @cached_property
    def _config(self) -> dict[str, Any]:
        return dict(json.loads((self.folder / "config.json").read_bytes()))

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.enable_truncation(min(_MOST_TOKENS, self._config["max_position_embeddings"]))
        tokenizer.encode_special_tokens = True  # a "[SEP]" in a news text is text
        return tokenizer

    @cached_property
    def _network(self) -> Network:
        layers = [round(depth * self._config["num_hidden_layers"]) for depth in _DEPTHS]
        if not self.id.quantized:
            return self._torch_network(layers)
        from newscoder.features.deberta import QuantizedDeberta

        network = QuantizedDeberta(self.folder, layers)
        return lambda ids, types: network(ids)

    def _torch_network(self, layers: Sequence[int]) -> Network:
        import torch
        import transformers

        from newscoder.features.pretrained import pretrained

        device = torch_device(Context(device=self.device, threads=self.threads))
        model = pretrained(str(self.folder)).load(transformers.AutoModelForSequenceClassification).to(device)

        @torch.inference_mode()
        def run(ids: np.ndarray, types: np.ndarray) -> list[np.ndarray]:
            given = {"input_ids": ids}
            if self._config.get("type_vocab_size", 0) > 1:
                given["token_type_ids"] = types
            tensors = {name: torch.from_numpy(array).to(device) for name, array in given.items()}
            found = model(**tensors, output_hidden_states=True)
            return [part.cpu().numpy() for part in (found.logits, *(found.hidden_states[n] for n in layers))]

        return run


def load_pair_reader(name: str, context: Context, quantize: bool) -> PairReader:
    """Find a model by its Hugging Face name or folder. Only the default is known to bear 8 bits."""
    folder = model_folder(name, _WEIGHTS)
    quantized = quantize and name == DEFAULT_PAIR_READER and chosen_device(context) == "cpu"
    name, revision = (
        (str(folder.resolve()), None) if Path(name).expanduser().is_dir() else (name, folder.name)
    )
    reader = _opened(PairReaderId(name, revision, "", quantized), folder, context)
    _ = reader.entailment
    return reader


def reload_pair_reader(wanted: PairReaderId, context: Context) -> PairReader:
    """Find the very model that was trained with."""
    provenance = Provenance(wanted.name, wanted.checksum)
    name = provenance.locate()
    folder = model_folder(name, _WEIGHTS, wanted.revision)
    reader = _opened(replace(wanted, name=name), folder, context)
    provenance.confirm(Provenance(f"entailment model ({folder})", reader.id.checksum))
    return reader


def _opened(identity: PairReaderId, folder: Path, context: Context) -> PairReader:
    if identity.quantized:
        require_runtime()
    else:
        require_extra("neural", f'The entailment model "{identity.name}", in full precision,')
    for file in ("config.json", "tokenizer.json"):
        model_file(identity.name, folder, [file])
    identity = replace(identity, checksum=checksum(model_file(identity.name, folder, _WEIGHTS)))
    return _shared(identity, folder, "cpu" if identity.quantized else chosen_device(context), context.threads)


_shared = lru_cache(maxsize=1)(PairReader)
