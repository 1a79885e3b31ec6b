"""A look at an archive as it streams by: how long it is, and what its texts are like."""

from collections.abc import Iterable, Iterator

import numpy as np

from newscoder.coding.shards import Shard
from newscoder.text.profile import SAMPLE, Profile, is_unlike, opening


class Survey:
    """Keeps a uniform sample of the texts: each draws a lot, and the lowest lots stay."""

    def __init__(self) -> None:
        self.documents = 0
        self.headlines = 0
        self._random = np.random.default_rng(0)
        self._sample: list[tuple[float, str]] = []

    def watch(self, shards: Iterable[Shard]) -> Iterator[Shard]:
        for shard in shards:
            self._add(shard.texts)
            self.headlines += sum(bool(row.get("title")) for row in shard.metadata)
            yield shard

    def is_unlike(self, profile: Profile | None) -> bool:
        return profile is not None and is_unlike(profile, [text for _, text in self._sample])

    def _add(self, texts: list[str]) -> None:
        self.documents += len(texts)
        lots = self._random.random(len(texts))
        highest = self._sample[-1][0] if len(self._sample) == SAMPLE else 1.0
        drawn = [(lots[row], opening(texts[row])) for row in np.flatnonzero(lots < highest)]
        self._sample = sorted(self._sample + [pair for pair in drawn if pair[1].strip()])[:SAMPLE]
