"""The three architectures. Each reads a text that is longer than its window in several windows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from newscoder.features.batches import even_windows

_DENSE = 64


@dataclass(frozen=True)
class Windows:
    vectors: Tensor
    """Windows x tokens x size, padded with zeros."""
    lengths: Tensor
    counts: list[int]
    """The windows of each text."""

    @property
    def mask(self) -> Tensor:
        return torch.arange(self.vectors.shape[1], device=self.lengths.device) < self.lengths[:, None]

    def maxima(self, features: Tensor) -> Tensor:
        """Go from a row for each window to one for each text."""
        return torch.stack([part.amax(dim=0) for part in features.split(self.counts)])


class InputLayer(nn.Module):
    """Standardises token vectors, mixes ELMo's layers with trained weights and a scale, and cuts windows."""

    mean: Tensor
    spread: Tensor

    def __init__(self, shape: Sequence[int], window: int, dropout: float) -> None:
        super().__init__()
        layers, self.size = shape
        self.window, self.dropout = window, nn.Dropout(dropout)
        self.register_buffer("mean", torch.zeros(layers, self.size))
        self.register_buffer("spread", torch.ones(layers, self.size))
        self.mix = nn.Parameter(torch.zeros(layers, 1), requires_grad=layers > 1)
        self.scale = nn.Parameter(torch.ones(1), requires_grad=layers > 1)

    def standardise_by(self, tokens: np.ndarray) -> None:
        self.mean.copy_(torch.from_numpy(tokens.mean(axis=0)))
        self.spread.copy_(torch.from_numpy(np.where((spread := tokens.std(axis=0)) > 1e-4, spread, 1)))

    def forward(self, texts: Sequence[np.ndarray]) -> Windows:
        tokens = torch.from_numpy(np.concatenate(texts)).to(self.mean.device).float().sub_(self.mean)
        mixed = self.dropout((tokens * (self.scale * self.mix.softmax(dim=0) / self.spread)).sum(dim=1))
        cuts = [even_windows(len(text), self.window) for text in texts]
        lengths = [part.stop - part.start for text in cuts for part in text]
        padded = pad_sequence(list(mixed.split(lengths)), batch_first=True)
        return Windows(padded, torch.tensor(lengths, device=padded.device), [len(text) for text in cuts])


class Network(nn.Module):
    """Gives texts x heads x codes. The first head is for documents, and a second for sentences."""

    inputs: InputLayer


class Convolutional(Network):
    FILTERS = ((32, 5), (32, 4), (64, 3))
    STRIDE, FIELD = 27, 58
    """Tokens from one output of the last pooling to the next, and those that each depends on."""

    def __init__(self, inputs: InputLayer, codes: int) -> None:
        super().__init__()
        self.inputs, self.convolutions, size = inputs, nn.Sequential(), inputs.size
        for filters, width in self.FILTERS:
            self.convolutions.extend([nn.Conv1d(size, filters, width), nn.ReLU(), nn.MaxPool1d(3)])
            size = filters
        self.width = max(inputs.window, self.FIELD)
        self.places = (self.width - self.FIELD) // self.STRIDE + 1
        self.dense = nn.Sequential(nn.Flatten(), nn.Linear(size * self.places, _DENSE), nn.ReLU())
        self.head = nn.Linear(_DENSE, codes)

    def forward(self, texts: Sequence[np.ndarray]) -> Tensor:
        windows = self.inputs(texts)
        # All outputs that see padding alone are the same, so one is computed and repeated.
        longest = windows.vectors.shape[1]
        width = min(self.width, -(-longest // self.STRIDE) * self.STRIDE + self.FIELD)
        features = self.convolutions(nn.functional.pad(windows.vectors.transpose(1, 2), (0, width - longest)))
        rest = features[..., -1:].expand(-1, -1, self.places - features.shape[2])
        logits: Tensor = self.head(windows.maxima(self.dense(torch.cat([features, rest], dim=2))))
        return logits[:, None]


class BothWays(nn.Module):
    """A bidirectional layer that padding cannot sway. On a CPU it is quicker than packed sequences."""

    def __init__(self, kind: type[nn.GRU] | type[nn.LSTM], size: int, cells: int) -> None:
        super().__init__()
        self.onward, self.backward = (kind(size, cells, batch_first=True) for _ in range(2))

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        rows = torch.arange(len(vectors), device=vectors.device)[:, None]
        mirror = (
            lengths[:, None] - 1 - torch.arange(vectors.shape[1], device=vectors.device)
        ) % vectors.shape[1]
        return torch.cat(
            [self.onward(vectors)[0], self.backward(vectors[rows, mirror])[0][rows, mirror]], dim=2
        )


class Attentive(Network):
    def __init__(self, inputs: InputLayer, codes: int) -> None:
        super().__init__()
        self.inputs = inputs
        self.first, self.second = BothWays(nn.GRU, inputs.size, 128), BothWays(nn.GRU, 2 * 128, 64)
        # The last layer's weights are the context vector of Yang et al. (2016).
        self.relevance = nn.Sequential(nn.Linear(2 * 64, 2 * 64), nn.Tanh(), nn.Linear(2 * 64, 1, bias=False))
        self.head = nn.Sequential(nn.Linear(2 * 64, _DENSE), nn.ReLU(), nn.Linear(_DENSE, codes))

    def forward(self, texts: Sequence[np.ndarray]) -> Tensor:
        return self.attend(texts)[0][:, None]

    def attend(self, texts: Sequence[np.ndarray]) -> tuple[Tensor, list[Tensor]]:
        """Give the logits, and each text's attention over its tokens in all its windows."""
        windows, lengths = self.inputs(texts), [len(text) for text in texts]
        states = self.second(self.first(windows.vectors, windows.lengths), windows.lengths)[windows.mask]
        attention = [scores.softmax(dim=0) for scores in self.relevance(states)[:, 0].split(lengths)]
        summaries = [shares @ part for shares, part in zip(attention, states.split(lengths), strict=True)]
        return self.head(torch.stack(summaries)), attention


class TwoHeaded(Network):
    CELLS = 10

    def __init__(self, inputs: InputLayer, codes: int, pooling: str) -> None:
        super().__init__()
        self.inputs, self.pooling = inputs, pooling
        self.shared = BothWays(nn.LSTM, inputs.size, self.CELLS)
        self.heads = nn.ModuleList(nn.Linear(2 * self.CELLS, codes) for _ in range(2))

    def forward(self, texts: Sequence[np.ndarray]) -> Tensor:
        windows = self.inputs(texts)
        states = self.shared(windows.vectors, windows.lengths)
        if self.pooling == "last":
            ends = states[torch.arange(len(states), device=states.device), windows.lengths - 1]
            pooled = torch.cat([ends[:, : self.CELLS], states[:, 0, self.CELLS :]], dim=1)
        else:
            pooled = states.masked_fill(~windows.mask[..., None], -torch.inf).amax(dim=1)
        return torch.stack([head(windows.maxima(pooled)) for head in self.heads], dim=1)
