"""The lines of a text file that may be compressed, in constant memory."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from newscoder.core.errors import NewscoderError
from newscoder.files.decoding import encoding_of, undecodable

MAX_WHOLE_BYTES = 1_000_000_000
"""Of a table in a format that is read whole, once it is unpacked."""

_COMPRESSIONS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError)
"""gzip and bz2 raise an `OSError` for data that is not theirs."""


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _COMPRESSIONS


def extension(path: Path) -> str:
    return (path.with_suffix("") if is_compressed(path) else path).suffix.lower()


def open_bytes(path: Path) -> io.BufferedReader:
    file: io.BufferedReader = _COMPRESSIONS.get(path.suffix.lower(), open)(path, "rb")
    return file


def read_bytes(path: Path) -> bytes:
    data = io.BytesIO()
    with open_bytes(path) as file:
        try:
            while data.write(file.read(2**20)):
                if data.tell() > MAX_WHOLE_BYTES:
                    raise too_large(path)
        except _DAMAGE as error:
            raise NewscoderError(f"{path} is cut off or damaged. Copy or download it again.") from error
    return data.getvalue()


def too_large(path: Path) -> NewscoderError:
    return NewscoderError(
        f"{path} is too large for a table in its format. Split it, or save it as CSV or Parquet, "
        "which can have any size."
    )


class _UpToDamage(io.RawIOBase):
    """Ends where a compressed file breaks off. The damage is reported when its line is reached."""

    def __init__(self, file: io.BufferedIOBase) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with suppress(*_DAMAGE):
            return self._file.readinto1(buffer)
        return 0


def encoding_in(path: Path, stated: str | None) -> str:
    with open_bytes(path) as file:
        return encoding_of(io.BufferedReader(_UpToDamage(file)), path, stated)


def read_lines(path: Path, encoding: str, longest: int) -> Iterator[str]:
    number = 0
    # The decoder reads ahead, so it only marks a wrong byte. The lines before it are still given out.
    with io.TextIOWrapper(open_bytes(path), encoding, errors="surrogateescape", newline="") as file:
        try:
            for number, line in enumerate(iter(partial(file.readline, longest + 1), ""), 1):
                if len(line) > longest:
                    raise NewscoderError(
                        f"{path}, line {number}, is longer than the limit of {longest:,} characters. "
                        "Shorten or split it."
                    )
                line.encode()  # fails at such a mark, and is much quicker than a search
                yield line.removeprefix("\ufeff") if number == 1 else line
        except UnicodeEncodeError as error:
            raise undecodable(path, number, encoding) from error
        except UnicodeError as error:
            raise undecodable(path, number + 1, encoding) from error
        except _DAMAGE as error:
            raise NewscoderError(
                f"{path} is cut off or damaged at line {number + 1}. Copy or download it again."
            ) from error
