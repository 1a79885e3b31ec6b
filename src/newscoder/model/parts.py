"""One part of a model as plain data: a description for JSON, and a file of arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from newscoder.core.errors import NewscoderError
from newscoder.core.recipe import Recipe
from newscoder.core.settings import adapter
from newscoder.core.training_set import TrainingLog
from newscoder.core.variable import Variable
from newscoder.marking.extractor import Extractor
from newscoder.marking.marker import Marker
from newscoder.systems import make_system
from newscoder.systems.base import State
from newscoder.systems.hinting import Hinting
from newscoder.systems.part import Part


@dataclass(frozen=True)
class SavedPart:
    recipe: Recipe
    learned: Sequence[Variable]
    unused: Sequence[str]
    facts: Mapping[str, Any]
    arrays: Sequence[str]
    checksum: str
    untaught: Mapping[str, Sequence[int]] = field(default_factory=dict)
    hinting: Hinting | None = None


@dataclass(frozen=True)
class SavedMarker:
    asks: bool
    """It is a language model."""
    facts: Mapping[str, Any]
    arrays: Sequence[str]
    checksum: str


def without_examples(variables: Sequence[Variable]) -> list[Variable]:
    """A codebook's examples are often passages of licensed articles."""
    return [replace(variable, examples={}) for variable in variables]


def describe_marker(marker: Marker | Extractor) -> SavedMarker:
    state = marker.state()
    return SavedMarker(isinstance(marker, Extractor), state.facts, list(state.arrays), _checksum(state))


def write_marker(marker: Marker | Extractor, file: Path) -> SavedMarker:
    np.savez(file, *marker.state().arrays.values())
    return describe_marker(marker)


def restore_marker(saved: SavedMarker, file: Path) -> Marker | Extractor:
    state = _read_state(saved, file)
    return adapter(Extractor).validate_python(state.facts) if saved.asks else Marker.restore(state)


def describe_part(part: Part, state: State) -> SavedPart:
    return SavedPart(
        part.recipe,
        without_examples(part.learned),
        part.unused,
        state.facts,
        list(state.arrays),
        _checksum(state),
        part.untaught,
        part.hinting,
    )


def write_arrays(part: Part, file: Path) -> SavedPart:
    state = part.fitted.state()
    np.savez(file, *state.arrays.values())
    return describe_part(part, state)


def restore_part(saved: SavedPart, file: Path, logs: Mapping[str, TrainingLog] | None = None) -> Part:
    fitted = make_system(saved.recipe).restore(saved.learned, _read_state(saved, file))
    return Part(saved.recipe, saved.learned, fitted, logs or {}, saved.unused, saved.untaught, saved.hinting)


def _read_state(saved: SavedPart | SavedMarker, file: Path) -> State:
    try:
        with file.open("rb") as stream, np.load(stream, allow_pickle=False) as arrays:
            state = State(saved.facts, {name: arrays[f"arr_{n}"] for n, name in enumerate(saved.arrays)})
    except Exception as error:  # a broken archive can fail in zipfile, zlib or NumPy
        raise damaged(file, "it cannot be read" if file.exists() else "it is missing") from error
    if _checksum(state) != saved.checksum:
        raise damaged(file, "its checksum does not match")
    return state


_Alone = tuple[SavedPart, Mapping[str, TrainingLog]]


def write_part(part: Part, folder: Path) -> None:
    """Keep one part with its logs, for a run to resume from."""
    saved = write_arrays(part, folder / "part.npz")
    (folder / "part.json").write_bytes(adapter(_Alone).dump_json((saved, part.logs)))


def read_part(folder: Path) -> Part:
    saved, logs = adapter(_Alone).validate_json((folder / "part.json").read_bytes())
    return restore_part(saved, folder / "part.npz", logs)


def damaged(file: Path, reason: str) -> NewscoderError:
    return NewscoderError(
        f"The model is damaged in {file}: {reason}. Copy the whole folder again, or train again."
    )


def _checksum(state: State) -> str:
    digest = xxhash.xxh3_128()
    for _, array in sorted(state.arrays.items()):
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
