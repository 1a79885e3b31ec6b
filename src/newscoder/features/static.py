"""Sentence vectors from an encoder's table of token embeddings alone, with no network to run."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from tokenizers import Tokenizer

from newscoder.features.encoder_modules import unit
from newscoder.features.weights import mapped_weights

_SENTENCES_AT_ONCE = 20_000


class StaticTable:
    """A sentence is the sum of its tokens' rows. Saved models depend on that: it must never change."""

    def __init__(self, folder: Path) -> None:
        self._table = mapped_weights(folder / "model.safetensors")["embeddings.word_embeddings.weight"]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def encode(self, sentences: Sequence[str]) -> np.ndarray:
        starts = range(0, len(sentences), _SENTENCES_AT_ONCE)
        return np.concatenate([self._encode(sentences[at : at + _SENTENCES_AT_ONCE]) for at in starts])

    def _encode(self, sentences: Sequence[str]) -> np.ndarray:
        """The tokenizer is the slow part, so it sees each distinct word once."""
        encoded = pa.array([sentence.encode(errors="replace") for sentence in sentences], pa.large_binary())
        lists = pc.ascii_split_whitespace(encoded.view(pa.large_string()))
        words = lists.flatten().dictionary_encode()
        found = self._tokenizer.encode_batch_fast(words.dictionary.to_pylist(), add_special_tokens=False)
        ids = [encoding.ids for encoding in found]
        tokens = np.fromiter(chain.from_iterable(ids), np.int64)
        by_word = _sums(tokens, np.cumsum([0, *map(len, ids)]), self._table)
        return unit(_sums(words.indices.to_numpy(), lists.offsets.to_numpy(), by_word))


def _sums(rows: np.ndarray, ends: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Add up these rows of the table, from each end to the next."""
    ones = np.ones(len(rows), dtype=np.float32)
    return np.asarray(sparse.csr_array((ones, rows, ends), (len(ends) - 1, len(table))) @ table)
