"""A file of word vectors, read word by word through an index that is made once and cached."""

import gzip
import io
import shutil
import tempfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np

from newscoder.core.context import Context, default_cache
from newscoder.core.errors import NewscoderError
from newscoder.core.run import remark, task
from newscoder.features.cache import cached
from newscoder.features.checksum import checksum
from newscoder.features.provenance import Provenance
from newscoder.features.vectors.layouts import DamagedVectorsError, VectorLayout, scan
from newscoder.features.vectors.words import WordIndex, embed_words, subword_buckets

_LARGEST = float(np.finfo(np.float16).max)


@dataclass(frozen=True)
class VectorFile:
    provenance: Provenance
    plain: Path
    """The file itself, or its unpacked copy."""
    layout: VectorLayout
    vocabulary: WordIndex

    def embed(self, sentences: Sequence[str], context: Context) -> list[np.ndarray]:
        return embed_words(sentences, self.look_up)

    def seconds(self, characters: int, context: Context) -> float:
        return characters / 1e6

    def look_up(self, words: Sequence[str]) -> np.ndarray:
        """Give words x size. An unknown word is built from its subwords if the file has any, or else is 0."""
        layout, found = self.layout, self.vocabulary.find(words).tolist()
        vectors = np.zeros((len(words), layout.size), dtype=np.float32)
        with self.plain.open("rb") as stream:
            for row, (word, place) in enumerate(zip(words, found, strict=True)):
                buckets = subword_buckets(word, layout.shortest, layout.longest, layout.buckets)
                places = [layout.first_bucket + 4 * layout.size * bucket for bucket in buckets]
                if places := [place, *places] if place >= 0 else places:
                    vectors[row] = np.mean([self._read(stream, at, word) for at in places], axis=0)
        return vectors

    def _read(self, stream: BinaryIO, place: int, word: str) -> np.ndarray:
        stream.seek(place)
        with suppress(ValueError):
            if self.layout.binary:
                vector = np.frombuffer(stream.read(4 * self.layout.size), dtype="<f4")
            else:
                vector = np.array(stream.readline().split()[1:], dtype=np.float32)
            if len(vector) == self.layout.size and np.abs(vector).max() <= _LARGEST:
                return vector
        raise _refusal(self.provenance.name, f'is damaged: it has no usable numbers for "{word}"')


def open_vectors(path: Path, context: Context) -> VectorFile:
    """Index a word2vec, GloVe or fastText file, text or binary, gzipped or not."""
    try:
        return _open(path.resolve(), checksum(path), context)
    except DamagedVectorsError as error:
        raise _refusal(str(path), str(error)) from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise _refusal(str(path), "is cut off or damaged: it cannot be unpacked") from error
    except OSError as error:
        raise NewscoderError(f"The vector file {path} cannot be read: {error}.") from error


@lru_cache(maxsize=2)
def _open(path: Path, identity: str, context: Context) -> VectorFile:
    with path.open("rb") as stream:
        start = stream.read(4)
    if start == b"PK\x03\x04":
        raise NewscoderError(f"{path} is a zip archive. Unpack it, and name the vector file inside.")
    plain = _unpacked(path, identity, context) if start.startswith(b"\x1f\x8b") else path

    def index(_: list[str]) -> list[bytes]:
        with task(f"Indexing {path.name}", None), plain.open("rb", buffering=1 << 20) as stream:
            layout, vocabulary = scan(stream)
        np.savez(packed := io.BytesIO(), np.array(astuple(layout)), vocabulary.keys, vocabulary.places)
        return [packed.getvalue()]

    numbers, keys, places = np.load(io.BytesIO(*cached(context, "vector index", [identity], index))).values()
    return VectorFile(
        Provenance(str(path), identity), plain, VectorLayout(*numbers.tolist()), WordIndex(keys, places)
    )


def _unpacked(path: Path, identity: str, context: Context) -> Path:
    """No place in a gzipped file can be reached without reading all that comes before."""
    plain = (context.cache or default_cache()) / "vectors" / identity
    if not plain.exists():
        remark(f"Unpacking {path.name} once into {plain.parent}.")
        plain.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=plain.parent) as folder:
            with gzip.open(path) as packed, (Path(folder) / identity).open("wb") as target:
                shutil.copyfileobj(packed, target)
            if not plain.exists():  # another process may have been quicker
                (Path(folder) / identity).replace(plain)
    return plain


def _refusal(name: str, reason: str) -> NewscoderError:
    return NewscoderError(f"The vector file {name} {reason}. Download it again, or choose another.")
