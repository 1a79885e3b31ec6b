"""One pass over a vector file, which checks that it is whole and notes where each word's vector lies."""

import codecs
import io
import struct
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from newscoder.features.vectors.words import WordIndex, word_key

_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
_LONGEST_WORD = 2048
_LONGEST_LINE = 1 << 20

WordPlace = tuple[bytes, int]
"""A word, and the offset of its line or of its numbers."""


class DamagedVectorsError(Exception):
    """The message says what is wrong, to follow the file's name."""


@dataclass(frozen=True)
class VectorLayout:
    size: int
    """Numbers in a vector."""
    binary: bool
    shortest: int = 0
    longest: int = 0
    buckets: int = 0
    first_bucket: int = 0
    """Where fastText's vectors for n-grams of `shortest` to `longest` characters begin."""


def scan(stream: BinaryIO) -> tuple[VectorLayout, WordIndex]:
    """Tell the format by the content, since `.bin` names two of them and some files have no extension."""
    length = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    start = stream.read(4)
    if start == _FASTTEXT_MAGIC:
        return _fasttext(stream, length)
    beginning = stream.seek(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
    while (line := stream.readline(_LONGEST_LINE)).isspace():
        beginning = stream.tell()
    first = line.split()
    if len(first) == 2 and all(field.isdigit() and int(field) for field in first):
        promised, size = map(int, first)
        beginning = stream.tell()
        binary = not _is_text(stream.read(4096))
    elif len(first) > 1 and all(map(_is_number, first[1:])):
        promised, size, binary = None, len(first) - 1, False
    else:
        raise DamagedVectorsError("is not a word2vec, GloVe or fastText file")
    stream.seek(beginning)
    keys, places = _gather(_binary_entries(stream, size, length) if binary else _text_entries(stream, size))
    if promised not in (None, len(keys)):
        raise DamagedVectorsError(
            f"is cut off or mismatched: it promises {promised:,} words and has {len(keys):,}"
        )
    return VectorLayout(size, binary), WordIndex.of(keys, places)


def _gather(entries: Iterator[WordPlace]) -> tuple["array[int]", "array[int]"]:
    keys, places = array("Q"), array("q")
    for word, place in entries:
        keys.append(word_key(word))
        places.append(place)
    return keys, places


def _is_text(start: bytes) -> bool:
    fields = start.lstrip().partition(b"\n")[0].split()[1:3]
    return len(fields) == 2 and all(map(_is_number, fields))


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _text_entries(stream: BinaryIO, size: int) -> Iterator[WordPlace]:
    place = stream.tell()
    for line in stream:
        if content := line.rstrip():
            # Counting is ten times quicker than splitting, which only an odd line needs.
            word = content.partition(b" ")[0] if content.count(b" ") == size else _odd_word(content, size)
            yield word, place
        place += len(line)


def _odd_word(line: bytes, size: int) -> bytes:
    """GloVe's largest file has words with spaces in them, and other files separate by tabs."""
    fields = line.split()
    word = fields[:-size]
    if not word or (len(word) > 1 and _is_number(word[-1])):
        name = fields[0][:40].decode(errors="replace")
        raise DamagedVectorsError(
            f'is cut off or mismatched: "{name}" has {len(fields) - 1} numbers, not {size}'
        )
    return b" ".join(word)


def _binary_entries(stream: BinaryIO, size: int, length: int) -> Iterator[WordPlace]:
    place = stream.tell()
    while (ahead := stream.read(_LONGEST_WORD)).strip():
        word = ahead.partition(b" ")[0]
        numbers = place + len(word) + 1
        if len(word) == len(ahead) or numbers + 4 * size > length:
            raise DamagedVectorsError(
                f"is cut off or mismatched: it does not end with a whole vector of {size} numbers"
            )
        yield word.lstrip(b"\n"), numbers
        place = stream.seek(numbers + 4 * size)


def _fasttext(stream: BinaryIO, length: int) -> tuple[VectorLayout, WordIndex]:
    version, size, *_, buckets, shortest, longest, _, _ = _unpack("<13id", stream)
    entries, words, _, _, pruned = _unpack("<3i2q", stream)
    if version not in (11, 12):
        raise DamagedVectorsError(f"has fastText's format {version}, and only 11 and 12 can be read")
    keys, _ = _gather(_fasttext_entries(stream, entries))
    if pruned > 0 or _unpack("?", stream)[0]:
        raise DamagedVectorsError("is a quantised fastText model, and only the full .bin or .vec can be read")
    shape, first = _unpack("<2q", stream), stream.tell()
    if shape != (words + buckets, size) or min(words, size) < 1 or buckets < 0 or words > entries:
        raise DamagedVectorsError("is mismatched: its vectors do not have the shape that its header promises")
    stream.seek(min(length, first + 4 * size * (words + buckets)))
    _, rows, columns = _unpack("<?2q", stream)
    if stream.tell() + 4 * rows * columns > length:
        raise DamagedVectorsError("is cut off: it ends before its last vector")
    layout = VectorLayout(size, True, shortest, longest, buckets, first + 4 * size * words)
    return layout, WordIndex.of(keys[:words], range(first, layout.first_bucket, 4 * size))


def _fasttext_entries(stream: BinaryIO, entries: int) -> Iterator[WordPlace]:
    place = stream.tell()
    for _ in range(entries):
        word, ended, _ = stream.read(_LONGEST_WORD * 4).partition(b"\0")
        if not ended:
            raise DamagedVectorsError("is cut off: it ends within its list of words")
        yield word, place
        place = stream.seek(place + len(word) + 10)  # a count and a kind follow


def _unpack(pattern: str, stream: BinaryIO) -> tuple[int, ...]:
    try:
        return struct.unpack(pattern, stream.read(struct.calcsize(pattern)))
    except struct.error:
        raise DamagedVectorsError("is cut off: it ends before its last vector") from None
