"""Bytes to text."""

import codecs
import io
from functools import partial
from typing import IO

import chardet

from newscoder.core.errors import NewscoderError
from newscoder.core.run import remark

_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32"]
_LEGACY = [
    *(f"cp{page}" for page in (1252, 1250, 1251, *range(1253, 1259), 874, 932, 949)),
    *("mac-roman", "iso8859-2", "iso8859-15", "koi8-r", "gb18030", "big5hkscs", "euc_jis_2004"),
    *("utf-16-le", "utf-16-be"),
]
"""What Windows, Excel and archives write. With DOS code pages too, short Western files are misread."""
_PIECE = 4096
_SAMPLE = 20_000


def encoding_of(file: IO[bytes], stated: str | None = None) -> str:
    """A stated encoding is for the files that are not in Unicode, since one command reads many files."""
    sample = _sample(file)
    try:
        legacy = [codecs.lookup(stated).name] if stated else _LEGACY
        found = chardet.detect(
            sample,
            include_encodings=_UNICODE + legacy,
            no_match_encoding=legacy[0],
            compat_names=False,
        )
    except (LookupError, ValueError) as error:
        raise NewscoderError(
            f'"{stated}" is no encoding that newscoder knows. Give one such as windows-1250 or utf-8.'
        ) from error
    if found["encoding"] in _LEGACY and not (stated or sample.isascii()):
        remark(f"A file is not in UTF-8, and was read as {found['encoding']}. Check its accents.")
    # chardet also calls a short text binary for one control character. What is binary fails as UTF-8.
    return found["encoding"] or "utf-8"


def _sample(file: IO[bytes]) -> bytes:
    """Give the start, and the later lines that are not plain ASCII: the first accent can come very late."""
    sample = bytearray()
    for line in iter(partial(file.readline, _PIECE), b""):
        if len(sample) < _PIECE or not line.isascii():
            sample += line
        if len(sample) > _SAMPLE:
            break
    return bytes(sample)


def undecodable(name: object, line: int, encoding: str) -> NewscoderError:
    return NewscoderError(
        f"{name}, line {line}, has a character that is not {encoding}, as the file seems to be. "
        "Correct that line, or save the file again as UTF-8. If it is no text file, give it the extension "
        "of its real format.",
        "If you know its encoding, name it as in --encoding windows-1250.",
    )


def decode(data: bytes, name: object, stated: str | None = None) -> str:
    encoding = encoding_of(io.BytesIO(data), stated)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise undecodable(name, data.count(b"\n", 0, error.start) + 1, encoding) from error
