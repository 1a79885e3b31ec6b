"""A transformer with one dense layer on top, which reads a long text window by window."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from newscoder.features.batches import by_length, tokens_at_once
from newscoder.features.pretrained import Windower, token_vectors

TokenWindows = Sequence[np.ndarray]
"""One text, as token ids."""


class Classifier(nn.Module):
    def __init__(self, body: Any, windower: Windower, codes: int) -> None:
        super().__init__()
        self.body, self.windower = body, windower
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(body.config.hidden_size, codes))

    def forward(self, texts: Sequence[TokenWindows]) -> torch.Tensor:
        """Average the tokens of each window, and keep each feature's maximum over a text's windows."""
        windows = [window for text in texts for window in text]
        batches = list(by_length([len(window) for window in windows], tokens_at_once(self.body.device)))
        # Running the windows again for their gradients bounds the memory, however long the text is.
        again = self.training and len(batches) > 1
        run = self._checkpointed_means if again else self._means
        pieces = [
            run(*self.windower.batch([windows[n] for n in batch], self.body.device)) for batch in batches
        ]
        means = torch.cat(pieces)[np.argsort(np.concatenate(batches)).tolist()]
        pooled = torch.stack([part.amax(dim=0) for part in means.split([len(text) for text in texts])])
        logits: torch.Tensor = self.head(pooled)
        return logits

    def _checkpointed_means(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """The second run must drop the same units. torch's own way of seeing to that skips Apple's GPU."""
        contexts = nullcontext(), _replaying(_random_state(ids.device), ids.device)
        means: torch.Tensor = checkpoint(
            self._means, ids, mask, use_reentrant=False, preserve_rng_state=False, context_fn=lambda: contexts
        )
        return means

    def _means(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        vectors = token_vectors(self.body, ids, mask)
        return (vectors * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)

    def optimizer(self, rate: float, decay: float) -> torch.optim.Optimizer:
        """Give the head `rate`, and each layer `decay` times that of the next (Howard and Ruder 2018)."""
        top = self.body.config.num_hidden_layers + 1
        by_depth = defaultdict(list)
        for name, parameter in self.body.named_parameters():
            if layer := re.search(r"(?:^|\.)(\d+)\.", name):
                by_depth[top - 1 - int(layer[1])].append(parameter)
            else:
                by_depth[top if re.search("emb|wte|wpe|shared", name) else 0].append(parameter)
        by_depth[0] += self.head.parameters()
        groups = [{"params": group, "lr": rate * decay**depth} for depth, group in sorted(by_depth.items())]
        return torch.optim.AdamW(groups, weight_decay=0.01, fused=True)


@contextmanager
def _replaying(earlier: torch.Tensor, device: torch.device) -> Iterator[None]:
    present = _random_state(device)
    _set_random_state(earlier, device)
    try:
        yield
    finally:
        _set_random_state(present, device)


def _random_state(device: torch.device) -> torch.Tensor:
    if device.type == "cpu":
        return torch.get_rng_state()
    state: torch.Tensor = torch.get_device_module(device).get_rng_state(device)
    return state


def _set_random_state(state: torch.Tensor, device: torch.device) -> None:
    if device.type == "cpu":
        torch.set_rng_state(state)
    else:
        torch.get_device_module(device).set_rng_state(state, device)


def token_counts(texts: Sequence[TokenWindows]) -> np.ndarray:
    """Count what each text takes up in a batch."""
    return np.array([len(text) * max(map(len, text)) for text in texts], dtype=int)
