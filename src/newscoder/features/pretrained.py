"""Transformers from Hugging Face, loaded quietly, in full precision, and with none of their own code."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
import xxhash
from tokenizers import Tokenizer

from newscoder.core.errors import NewscoderError
from newscoder.features.batches import even_windows
from newscoder.features.checksum import checksum
from newscoder.features.hub import model_folder
from newscoder.features.provenance import Provenance

MOST_TOKENS = 512


@dataclass(frozen=True)
class Windower:
    """Turns texts into windows of token ids, each with the model's own marks at both ends."""

    tokenizer: Tokenizer
    padding: int
    """The id that fills up a batch."""
    limit: int

    def windows(self, texts: Sequence[str], truncate: bool = False) -> list[list[np.ndarray]]:
        before, after = self._marks
        room = self.limit - len(before) - len(after)
        results = []
        for encoding in self.tokenizer.encode_batch_fast(list(texts), add_special_tokens=False):
            ids = (encoding.ids[:room] if truncate else encoding.ids) or (
                [] if before or after else [self.padding]  # a network cannot read nothing at all
            )
            windows = even_windows(len(ids), room)
            results.append([np.array([*before, *ids[part], *after], dtype=np.int32) for part in windows])
        return results

    def batch(self, windows: Sequence[np.ndarray], device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
        """Give the padded ids, and the mask that tells tokens from padding."""
        lengths = np.array([len(window) for window in windows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, self.padding, dtype=np.int64)
        ids[mask] = np.concatenate(windows)
        return torch.from_numpy(ids).to(device), torch.from_numpy(mask).long().to(device)

    @cached_property
    def _marks(self) -> tuple[list[int], list[int]]:
        sample = self.tokenizer.encode("a")
        words = [place for place, added in enumerate(sample.special_tokens_mask) if not added]
        return sample.ids[: words[0]], sample.ids[words[-1] + 1 :]


@dataclass(frozen=True, eq=False)
class Pretrained:
    name: str
    folder: Path

    @cached_property
    def config(self) -> Any:
        with self._loading():
            return transformers.AutoConfig.from_pretrained(self.folder, trust_remote_code=False)

    @cached_property
    def tokenizer(self) -> Any:
        with self._loading():
            # A "</s>" or "[SEP]" in a news text is text.
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                self.folder, trust_remote_code=False, split_special_tokens=True
            )
        if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
            raise NewscoderError(
                f'The model "{self.name}" lacks its tokenizer.json. Add it, or choose another.'
            )
        return tokenizer

    @property
    def limit(self) -> int:
        positions = getattr(self.config, "max_position_embeddings", MOST_TOKENS)
        return int(min(MOST_TOKENS, self.tokenizer.model_max_length, positions))

    def windower(self, limit: int = MOST_TOKENS) -> Windower:
        tokenizer = plain_tokenizer(self.tokenizer.backend_tokenizer.to_str())
        return Windower(tokenizer, self.tokenizer.pad_token_id or 0, min(limit, self.limit))

    @property
    def weight_files(self) -> list[Path]:
        files = sorted(self.folder.glob("*.safetensors")) or sorted(self.folder.glob("pytorch_model*.bin"))
        if not files:
            raise NewscoderError(
                f'The model "{self.name}" lacks model.safetensors. Add it, or choose another.'
            )
        return files

    @property
    def provenance(self) -> Provenance:
        checksums = "".join(map(checksum, self.weight_files))
        return Provenance(self.name, xxhash.xxh3_128_hexdigest(checksums.encode()))

    def check(self) -> None:
        """Raise, without loading the weights, if a part is missing."""
        _ = self.weight_files, self.limit

    def seconds(self, characters: int, device: torch.device) -> float:
        """Guess the time of one pass over so much text, from the size of the layers."""
        layers = self.config.num_hidden_layers * (2.3 if self.config.is_encoder_decoder else 1)
        per_token = 1e-5 + layers * self.config.hidden_size**2 / 3e9
        return float(characters / 4 * per_token / (1 if device.type == "cpu" else 30))

    def body(self) -> Any:
        """Load the network that gives a vector for each token."""
        return self.load(transformers.AutoModel)

    def load(self, kind: Any) -> Any:
        with self._loading():
            return kind.from_pretrained(self.folder, dtype=torch.float32, trust_remote_code=False).eval()

    @contextmanager
    def _loading(self) -> Iterator[None]:
        _silence()
        try:
            yield
        except Exception as error:  # transformers, tokenizers and safetensors share no base class
            reason = str(error).strip().partition("\n")[0]
            raise NewscoderError(
                f'"{self.name}" cannot be loaded as a transformer ({reason}). '
                "Give a Hugging Face name, or a folder with config.json, the tokenizer and the weights."
            ) from error


def pretrained(name: str) -> Pretrained:
    """Find a model by its Hugging Face name or folder. Its parts are loaded on first use."""
    folder = model_folder(name).resolve()
    changed = max((file.stat().st_mtime_ns for file in folder.iterdir()), default=0)
    return _pretrained(str(folder) if Path(name).is_dir() else name, folder, changed)


@lru_cache(maxsize=4)
def _pretrained(name: str, folder: Path, changed: int) -> Pretrained:
    return Pretrained(name, folder)


def plain_tokenizer(description: str) -> Tokenizer:
    """Build from JSON a tokenizer that neither pads nor cuts."""
    tokenizer = Tokenizer.from_str(description)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer


def empty_body(config: dict[str, Any]) -> Any:
    """Build a network from a saved configuration, for saved weights to be assigned to it."""
    _silence()
    # These keys can name code to fetch, and a colleague's model must run none.
    plain = {key: value for key, value in config.items() if key != "auto_map" and "implementation" not in key}
    return transformers.AutoModel.from_config(
        transformers.AutoConfig.for_model(**plain), dtype=torch.float32, trust_remote_code=False
    )


def token_vectors(body: Any, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    encoder = body.get_encoder() if body.config.is_encoder_decoder else body
    vectors: torch.Tensor = encoder(input_ids=ids, attention_mask=mask).last_hidden_state
    return vectors


def _silence() -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
