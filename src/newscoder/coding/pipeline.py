"""Shards through an executor, in input order and in constant memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from itertools import islice

from newscoder.coding.checkpoint import Checkpoint
from newscoder.coding.executor import Executor, ThisProcess
from newscoder.coding.layout import Layout
from newscoder.coding.shards import Shard
from newscoder.core.context import Context
from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError, require_extra
from newscoder.model.predictor import Predictor

SHARDS_PER_WORKER = 3
"""With fewer, a worker costs more time to start than it saves."""


@dataclass(frozen=True)
class Pipeline:
    model: Predictor
    layout: Layout
    context: Context
    workers: int | None
    """None leaves it to this process, with threads on every core."""
    scheduler: str | None

    def cluster(self) -> AbstractContextManager[Executor | None]:
        """Connect to the scheduler, if one is named."""
        if not self.scheduler:
            return nullcontext()
        require_extra("cluster", "--scheduler")
        from newscoder.coding.cluster import cluster

        return cluster(self.scheduler, self.model, self.layout, self.context.device)

    def coded(
        self, shards: Iterator[Shard], checkpoint: Checkpoint | None, cluster: Executor | None
    ) -> Generator[bytes, None, None]:
        """Give each shard's rows. If the input breaks off, the shards before that are finished first."""
        broken: list[NewscoderError] = []
        shards = _until_broken(shards, broken)
        ahead = deque(islice(shards, 0 if cluster else SHARDS_PER_WORKER * (self.workers or 0)))
        with nullcontext(cluster) if cluster else self._local(len(ahead) // SHARDS_PER_WORKER) as executor:
            under_way: deque[Callable[[], bytes]] = deque()
            while shard := ahead.popleft() if ahead else next(shards, None):
                under_way.append(_start(shard, executor, checkpoint))
                while len(under_way) >= executor.room:
                    yield under_way.popleft()()
            while under_way:
                yield under_way.popleft()()
        if broken:
            raise broken[0]

    def _local(self, workers: int) -> AbstractContextManager[Executor]:
        if workers < 2 or self.context.asker or self.model.on_gpu(self.context):
            threads = self.workers or 0
            return nullcontext(ThisProcess(self.model, self.layout, replace(self.context, threads=threads)))
        from newscoder.coding.workers import local_workers

        # Any pretrained model is fetched here, once and announced, and not by every worker.
        alone = replace(self.context, threads=1)
        self.model.predict(["A first text."], alone, evidence=True)
        if self.layout.marked:
            self.model.mark([Document("", "A first text from Rome.")], alone)
        return local_workers(workers, self.model, self.layout, alone)


def _until_broken(shards: Iterator[Shard], broken: list[NewscoderError]) -> Iterator[Shard]:
    try:
        yield from shards
    except NewscoderError as error:
        broken.append(error)


def _start(shard: Shard, executor: Executor, checkpoint: Checkpoint | None) -> Callable[[], bytes]:
    if checkpoint is None:
        return executor.submit(shard)
    number, digest = shard.number, shard.digest()
    if found := checkpoint.find(shard, digest):
        return lambda: found
    wait = executor.submit(shard)

    def finish() -> bytes:
        coded = wait()
        checkpoint.add(number, digest, coded)
        return coded

    return finish
