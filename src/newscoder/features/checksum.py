"""Checksums of large files, by which a saved model knows what it was trained with."""

import hashlib
from functools import lru_cache
from pathlib import Path

import xxhash


def checksum(path: Path) -> str:
    """Read the whole file, but only once in a process unless it changes."""
    status = path.stat()
    return _checksum(path.resolve(), status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=32)
def _checksum(path: Path, size: int, modified: int) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()
