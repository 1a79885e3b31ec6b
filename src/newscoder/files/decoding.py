"""Bytes to text."""

import codecs
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import chain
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
_NO_ACCIDENT = re.compile(
    r"[\xa0-\u017f\u2010-\u20ac][A-Za-z ]|[A-Za-z][\xa0-\u017f\u2010-\u20ac]|[^\x00-\x7f]{4}"
)
"""What a line in an old encoding hardly ever becomes when it is read as UTF-8."""
_PIECE = 4096
_SAMPLE = 20_000


def encoding_of(file: IO[bytes], name: object, stated: str | None = None) -> str:
    """A stated encoding is for the files that are not in Unicode, since one command reads many files."""
    lines = iter(partial(file.readline, _PIECE), b"")
    sample = _sample(lines)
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
        _refuse_mixture(chain(sample.splitlines(), lines), name)
        remark(f"A file is not in UTF-8, and was read as {found['encoding']}. Check its accents.")
    # chardet also calls a short text binary for one control character. What is binary fails as UTF-8.
    return found["encoding"] or "utf-8"


def _sample(lines: Iterable[bytes]) -> bytes:
    """Give the start, and the later lines that are not plain ASCII: the first accent can come very late."""
    sample = bytearray()
    for line in lines:
        if len(sample) < _PIECE or not line.isascii():
            sample += line
        if len(sample) > _SAMPLE:
            break
    return bytes(sample)


def _refuse_mixture(lines: Iterable[bytes], name: object) -> None:
    """An old encoding takes any bytes, so lines in UTF-8 would be garbled without an error."""
    for line in lines:
        with suppress(UnicodeDecodeError):
            if not line.isascii() and (found := _NO_ACCIDENT.search(text := line.decode())):
                words = text[max(found.start() - 20, 0) : found.end() + 20].strip()
                raise NewscoderError(
                    f'{name} mixes two encodings, as happens when files are joined: the line with "{words}" '
                    "is in UTF-8, and others are not. Give its parts as files of their own, or save each as "
                    "UTF-8 before you join them."
                )


def undecodable(name: object, line: int, encoding: str) -> NewscoderError:
    return NewscoderError(
        f"{name}, line {line}, has a character that is not {encoding}, as the file seems to be. "
        "Correct that line, or save the file again as UTF-8. If it is no text file, give it the extension "
        "of its real format.",
        "If you know its encoding, name it as in --encoding windows-1250.",
    )


def decode(data: bytes, name: object, stated: str | None = None) -> str:
    encoding = encoding_of(io.BytesIO(data), name, stated)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise undecodable(name, data.count(b"\n", 0, error.start) + 1, encoding) from error
