"""Sentence embeddings. ONNX runs them without torch; other models and a GPU take torch."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from newscoder.core.context import Context, cores
from newscoder.core.errors import NewscoderError, require_extra
from newscoder.features.cache import cached_in_pieces
from newscoder.features.checksum import checksum
from newscoder.features.device import chosen_device, torch_device
from newscoder.features.encoder_modules import POOLINGS, Modules, Step, declared_modules, first_modules, unit
from newscoder.features.hub import TORCH_WEIGHTS, model_file, model_folder
from newscoder.features.provenance import Provenance
from newscoder.features.runtime import external_data, open_session, require_runtime
from newscoder.features.static import StaticTable

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LAST_LAYER = (1.0,)
STATIC = (0.0,)
"""No layer runs. A sentence is the mean of its tokens' rows in the encoder's table of embeddings."""
_TORCH_TWIN = {DEFAULT_ENCODER: "sentence-transformers/all-MiniLM-L6-v2"}
_WEIGHTS = ("onnx/model.onnx", "model.onnx", *TORCH_WEIGHTS)
_CACHED_AT_ONCE = 1000

Network = Callable[[np.ndarray], Sequence[np.ndarray]]
"""From token ids (rows of one length) to rows x tokens x dimensions for each layer that is read."""


@dataclass(frozen=True)
class EncoderId:
    """What a saved model records, so that it never runs with another encoder."""

    name: str
    revision: str | None
    weights: str
    checksum: str
    depths: tuple[float, ...]
    """The layers that are read, as shares of the network's depth. Their vectors stand side by side."""
    quantized: bool = False
    modules: Modules | None = None
    """None in models of format 1."""


@dataclass(frozen=True)
class Encoder:
    id: EncoderId
    folder: Path
    device: str
    threads: int

    def embed(self, sentences: Sequence[str], context: Context) -> np.ndarray:
        """Encode through the disk cache, in half precision."""
        if self.id.depths == STATIC:  # quicker than the cache
            return self.encode(sentences).astype(np.float16)
        found = cached_in_pieces(
            context, self.kind, sentences, self._bytes, _CACHED_AT_ONCE, "Reading sentences"
        )
        flat = np.frombuffer(b"".join(found), dtype="<f2")
        return flat.reshape(len(sentences), -1 if sentences else self.size)

    def encode(self, sentences: Sequence[str]) -> np.ndarray:
        """Give unit vectors. Only windows of one length share a batch, so no padding can sway a result."""
        if not sentences:
            return np.zeros((0, self.size), dtype=np.float32)
        if self.id.depths == STATIC:
            return self._static.encode(sentences)
        rows, batches = zip(*self._batches(sentences), strict=True)
        network, pool = self._network, POOLINGS[self._modules.pooling]
        pooled = self._run(lambda ids: np.stack([*map(pool, network(ids))], axis=1), batches)
        sums = np.zeros((len(sentences), *pooled[0].shape[1:]))
        totals = np.zeros((len(sentences), 1, 1))
        for owners, ids, vectors in zip(rows, batches, pooled, strict=True):
            weight = ids.shape[1] if self._modules.pooling == "mean" else 1
            np.add.at(sums, owners, weight * vectors)
            np.add.at(totals, owners, weight)
        vectors = sums / totals
        for step in self._dense:
            vectors = step(vectors)
        return unit(vectors).reshape(len(sentences), -1).astype(np.float32)

    def token_vectors(self, sentences: Sequence[str]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Give for each sentence its tokens' spans (tokens x 2), and their vectors in half precision.

        The layers stand side by side, and the marks at both ends are left out. Nothing is cached.
        """
        encodings = self._tokenizer.encode_batch(list(sentences))
        windows = [window for encoding in encodings for window in (encoding, *encoding.overflowing)]
        batches, network = self._by_length(list(enumerate(window.ids for window in windows))), self._network
        read = self._run(lambda ids: np.dstack(network(ids)).astype(np.float16), [ids for _, ids in batches])
        vectors = dict(zip(chain(*(places for places, _ in batches)), chain(*read), strict=True))
        found, place = [], 0
        for encoding in encodings:
            spans, rows = [], []
            for window in (encoding, *encoding.overflowing):
                kept = np.flatnonzero(np.equal(window.special_tokens_mask, 0))
                spans.append(np.array(window.offsets, dtype=np.int32).reshape(-1, 2)[kept])
                rows.append(vectors[place][kept])
                place += 1
            found.append((np.concatenate(spans), np.concatenate(rows)))
        return found

    @property
    def kind(self) -> str:
        plain = f"sentence {self.id.checksum} {self.id.depths}"
        return plain + (f" {self.id.quantized} {self.id.modules}" if self.id.modules else "")

    @cached_property
    def size(self) -> int:
        return self.encode(["a"]).size

    def _bytes(self, sentences: list[str]) -> list[bytes]:
        return [row.tobytes() for row in self.encode(sentences).astype("<f2")]

    @cached_property
    def _static(self) -> StaticTable:
        return StaticTable(self.folder)

    def _batches(self, sentences: Sequence[str]) -> list[tuple[list[int], np.ndarray]]:
        """Give each batch's token ids, and the sentence that each of its rows is a window of."""
        prompted = [self._modules.prompt + sentence for sentence in sentences]
        cased = [text.lower() for text in prompted] if self._modules.lower_case else prompted
        encodings = enumerate(self._tokenizer.encode_batch_fast(cased))
        return self._by_length(
            [(row, w.ids) for row, found in encodings for w in (found, *found.overflowing)]
        )

    def _run(
        self, read: Callable[[np.ndarray], np.ndarray], batches: Sequence[np.ndarray]
    ) -> list[np.ndarray]:
        side_by_side = self.id.quantized or (self.id.weights.endswith(".onnx") and self.device == "cpu")
        with ThreadPoolExecutor((self.threads or cores()) if side_by_side else 1) as threads:
            return list(threads.map(read, batches))

    def _by_length(self, numbered: Sequence[tuple[int, list[int]]]) -> list[tuple[list[int], np.ndarray]]:
        by_length = defaultdict(list)
        for row, tokens in numbered:
            by_length[len(tokens) or 1].append((row, tokens or [0]))  # no network can read nothing
        batches = []
        for length, windows in by_length.items():
            step = max(1, (256 if self.device == "cpu" else 8192) // length)  # what a CPU's cache holds
            for start in range(0, len(windows), step):
                rows, ids = zip(*windows[start : start + step], strict=True)
                batches.append((list(rows), np.array(ids, dtype=np.int64)))
        return batches

    @cached_property
    def _modules(self) -> Modules:
        return self.id.modules or first_modules(self.folder)

    @cached_property
    def _dense(self) -> list[Step]:
        return [dense.load(self.folder) for dense in self._modules.dense]

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.enable_truncation(self._modules.window)  # the rest comes back as further windows
        return tokenizer

    @cached_property
    def _network(self) -> Network:
        if self.id.quantized:
            from newscoder.features.quantized import QuantizedNetwork

            return QuantizedNetwork(self.folder, self.id.depths)
        if not self.id.weights.endswith(".onnx"):
            return self._torch_network(self.folder)
        if self.device == "cpu":
            return self._onnx_network()
        return self._torch_network(model_folder(_TORCH_TWIN.get(self.id.name, self.id.name)))

    def _onnx_network(self) -> Network:
        session = open_session(self.folder / self.id.weights)
        wanted = [given.name for given in session.get_inputs()]
        unknown = set(wanted) - {"input_ids", "attention_mask", "token_type_ids", "position_ids"}
        if unknown or len(session.get_outputs()[0].shape) == 2:
            raise NewscoderError(
                f'The ONNX file of "{self.id.name}" does not turn token ids into a vector for each token. '
                "Choose another encoder."
            )

        def run(ids: np.ndarray) -> list[np.ndarray]:
            ones = np.ones_like(ids)
            feed = {"input_ids": ids, "attention_mask": ones, "token_type_ids": 0 * ids}
            feed["position_ids"] = ones.cumsum(axis=1) - 1
            return list(session.run(None, {name: feed[name] for name in wanted})[:1])

        return run

    def _torch_network(self, folder: Path) -> Network:
        import torch

        from newscoder.features.pretrained import pretrained

        device = torch_device(Context(device=self.device, threads=self.threads))
        model = pretrained(str(folder)).body().to(device)
        model = model.get_encoder() if model.config.is_encoder_decoder else model

        @torch.inference_mode()
        def run(ids: np.ndarray) -> list[np.ndarray]:
            states = model(torch.from_numpy(ids).to(device), output_hidden_states=True).hidden_states
            return [states[round(depth * (len(states) - 1))].cpu().numpy() for depth in self.id.depths]

        return run


def load_encoder(
    name: str = DEFAULT_ENCODER,
    context: Context | None = None,
    depths: tuple[float, ...] = LAST_LAYER,
    quantized: bool = False,
) -> Encoder:
    """Find an encoder by its Hugging Face name or folder. Its network is loaded on first use."""
    choices: Sequence[str] = _WEIGHTS if depths == LAST_LAYER else TORCH_WEIGHTS
    if quantized or depths == STATIC:
        choices = TORCH_WEIGHTS[:1]
    folder = model_folder(name, choices)
    modules = declared_modules(name, folder)
    if depths != LAST_LAYER:
        modules = replace(modules, dense=())  # they were made for the last layer
    weights = next((file for file in choices if (folder / file).is_file()), None)
    if weights is None or not (folder / "tokenizer.json").is_file():
        raise NewscoderError(f'"{name}" is no sentence encoder: it needs tokenizer.json and {choices[0]}.')
    name, revision = (
        (str(folder.resolve()), None) if Path(name).expanduser().is_dir() else (name, folder.name)
    )
    return _opened(EncoderId(name, revision, weights, "", depths, quantized, modules), folder, context)


def reload_encoder(wanted: EncoderId, context: Context) -> Encoder:
    """Find the very encoder that a model was trained with."""
    provenance = Provenance(wanted.name, wanted.checksum)
    name = provenance.locate()
    folder = model_folder(name, (wanted.weights,), wanted.revision)
    encoder = _opened(replace(wanted, name=name), folder, context)
    provenance.confirm(Provenance(f"encoder ({folder / wanted.weights})", encoder.id.checksum))
    return encoder


def _opened(identity: EncoderId, folder: Path, context: Context | None) -> Encoder:
    """Check that it can run here, and fill in the checksum of its weights."""
    name, context = identity.name, context or Context()
    files = [model_file(name, folder, [identity.weights])]
    if identity.quantized or identity.weights.endswith(".onnx"):
        require_runtime()
    elif identity.depths != STATIC:
        require_extra("neural", f'The encoder "{name}", which has no ONNX form here,')
    if identity.modules:
        files += [model_file(name, folder, [dense.weights]) for dense in identity.modules.dense]
        files += external_data(name, folder, identity.weights) if identity.weights.endswith(".onnx") else []
    device = "cpu" if identity.quantized or identity.depths == STATIC else chosen_device(context)
    identity = replace(identity, checksum="+".join(map(checksum, files)))
    return _shared(identity, folder, device, context.threads)


_shared = lru_cache(maxsize=4)(Encoder)
"""One encoder serves a whole process, so that its network is loaded once."""
