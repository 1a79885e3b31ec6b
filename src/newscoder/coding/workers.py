"""Worker processes on this machine, with one thread each. Starting them does not run the user's script."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from tempfile import TemporaryDirectory

from loky import BrokenProcessPool, Future, ProcessPoolExecutor
from loky.backend.context import LokyContext

from newscoder.coding.layout import Layout
from newscoder.coding.rows import code_shard
from newscoder.coding.shards import Shard
from newscoder.core.context import Context
from newscoder.core.errors import NewscoderError
from newscoder.model.folder import read_predictor, write_predictor
from newscoder.model.predictor import Predictor

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "RAYON")}
_ONE_THREAD["VECLIB_MAXIMUM_THREADS"] = "1"
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}
"""Otherwise glibc gives each shard's arrays back to the kernel, which must clear them for the next."""

_model_in = cache(read_predictor)


class Workers:
    """A worker that dies breaks the pool, and a new pool then takes over the shards under way."""

    def __init__(self, size: int, code: Callable[[Shard], Path], parent: Connection) -> None:
        self.room = 2 * size + 1
        self._code, self._under_way = code, dict[int, tuple[Shard, Future]]()
        self._new_pool = partial(
            ProcessPoolExecutor,
            size,
            context=LokyContext(),  # by default it would be that of joblib's copy of loky
            initializer=_start_worker,
            initargs=(parent,),
            env=_KEEP_FREED_MEMORY | _ONE_THREAD,
        )
        self._pool = self._new_pool()

    def submit(self, shard: Shard) -> Callable[[], bytes]:
        try:
            future = self._pool.submit(self._code, shard)
        except BrokenProcessPool as error:
            (future := Future()).set_exception(error)
        self._under_way[shard.number] = shard, future
        return partial(self._result, shard)

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)

    def _result(self, shard: Shard) -> bytes:
        if self._is_lost(shard):
            self.close()
            self._pool = self._new_pool()
            for lost, _ in list(self._under_way.values()):
                self.submit(lost)
        if self._is_lost(shard):
            raise NewscoderError(
                f'Two workers in turn stopped at the documents from "{shard.ids[0]}" on, perhaps for want of '
                "memory.",
                "Run the same command with fewer --workers to go on.",
            )
        file: Path = self._under_way.pop(shard.number)[1].result()
        coded = file.read_bytes()
        file.unlink()
        return coded

    def _is_lost(self, shard: Shard) -> bool:
        return isinstance(self._under_way[shard.number][1].exception(), BrokenProcessPool)


@contextmanager
def local_workers(size: int, model: Predictor, layout: Layout, context: Context) -> Iterator[Workers]:
    parent, our_end = Pipe(duplex=False)
    # A copy of the model, since its folder may not exist, or may be trained anew while the run lasts.
    with TemporaryDirectory(prefix="newscoder-", ignore_cleanup_errors=True) as folder, parent, our_end:
        write_predictor(model, Path(folder))
        workers = Workers(size, partial(_code, Path(folder), layout, context), parent)
        try:
            yield workers
        finally:
            workers.close()


def _start_worker(parent: Connection) -> None:
    """Leave Ctrl-C to the parent, and end when the parent does, even if it is killed."""

    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            parent.recv()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _code(folder: Path, layout: Layout, context: Context, shard: Shard) -> Path:
    """Answer through a file: the pool would wait for ever on a worker that died within a long message."""
    file = folder / f"{shard.number}.arrow"
    file.write_bytes(code_shard(_model_in(folder), layout, shard, context))
    return file
