"""A frozen transformer's vector for each token, computed once for each sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch

from newscoder.core.context import Context
from newscoder.features.batches import by_length, tokens_at_once
from newscoder.features.cache import cached
from newscoder.features.device import torch_device
from newscoder.features.pretrained import Pretrained, Windower, pretrained, token_vectors
from newscoder.features.provenance import Provenance

_LARGEST = float(np.finfo(np.float16).max)


@dataclass(frozen=True)
class Frozen:
    provenance: Provenance
    model: Pretrained

    def embed(self, sentences: Sequence[str], context: Context) -> list[np.ndarray]:
        """Give tokens x 1 x size for each sentence, in half precision, through the disk cache."""
        found = cached(
            context,
            f"tokens {self.provenance.checksum}",
            sentences,
            partial(self._bytes, torch_device(context)),
        )
        return [
            np.frombuffer(stored, dtype="<f2").reshape(-1, 1, self.model.config.hidden_size)
            for stored in found
        ]

    def seconds(self, characters: int, context: Context) -> float:
        return self.model.seconds(characters, torch_device(context))

    @torch.inference_mode()
    def _bytes(self, device: torch.device, sentences: list[str]) -> list[bytes]:
        body, windower = _loaded(self, device)
        split = windower.windows(sentences)
        windows = [window for sentence in split for window in sentence]
        results = [b""] * len(windows)
        for rows in by_length([len(window) for window in windows], tokens_at_once(device)):
            vectors = token_vectors(body, *windower.batch([windows[row] for row in rows], device))
            for row, padded in zip(
                rows, vectors.clamp(-_LARGEST, _LARGEST).half().cpu().numpy(), strict=True
            ):
                results[row] = padded[: len(windows[row])].tobytes()
        in_order = iter(results)
        return [b"".join(next(in_order) for _ in sentence) for sentence in split]


def open_frozen(name: str) -> Frozen:
    model = pretrained(name)
    model.check()
    return Frozen(model.provenance, model)


@lru_cache(maxsize=1)
def _loaded(frozen: Frozen, device: torch.device) -> tuple[Any, Windower]:
    return frozen.model.body().to(device), frozen.model.windower()
