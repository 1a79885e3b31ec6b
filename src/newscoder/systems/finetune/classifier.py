"""A transformer with one dense layer on top, which reads a long text window by window."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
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
        run = partial(checkpoint, self._means, use_reentrant=False) if again else self._means
        pieces = [
            run(*self.windower.batch([windows[n] for n in batch], self.body.device)) for batch in batches
        ]
        means = torch.cat(pieces)[np.argsort(np.concatenate(batches)).tolist()]
        pooled = torch.stack([own.amax(dim=0) for own in means.split([len(text) for text in texts])])
        logits: torch.Tensor = self.head(pooled)
        return logits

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


def token_counts(texts: Sequence[TokenWindows]) -> np.ndarray:
    """Count what each text takes up in a batch."""
    return np.array([len(text) * max(map(len, text)) for text in texts], dtype=int)
