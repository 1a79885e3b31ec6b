"""`manifest.json` and plain arrays. Opening a model runs no code."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import xxhash

from newscoder.core.errors import NewscoderError
from newscoder.core.scores import Scores
from newscoder.core.settings import adapter
from newscoder.model.parts import (
    SavedMarker,
    SavedPart,
    damaged,
    describe_marker,
    describe_part,
    restore_marker,
    restore_part,
    write_arrays,
    write_marker,
)
from newscoder.model.predictor import Predictor
from newscoder.model.prompts import with_redacted_prompt, with_whole_prompt
from newscoder.model.validation import read_evaluations, read_validation
from newscoder.text.profile import Profile
from newscoder.version import __version__

FORMAT = 3
MANIFEST = "manifest.json"
_MARKER = "marker.npz"


@dataclass(frozen=True)
class _Manifest:
    format: int
    newscoder: str
    variables: Mapping[str, Scores]
    parts: Sequence[SavedPart]
    profile: Profile | None
    training_hashes: Sequence[str]
    fingerprint: str
    reads_headlines: bool
    trained_on_headlines: bool
    marker: SavedMarker | None = None
    sentence_hashes: Sequence[str] = ()


class HasPredictor(Protocol):
    """The public `Model`, as the jobs below training see it."""

    _predictor: Predictor


ModelLike = HasPredictor | str | os.PathLike[str]


def predictor_of(model: ModelLike) -> Predictor:
    return (
        read_predictor(Path(model).expanduser()) if isinstance(model, str | os.PathLike) else model._predictor
    )


def write_predictor(predictor: Predictor, folder: Path) -> None:
    parts = [write_arrays(part, _arrays_file(folder, number)) for number, part in enumerate(predictor.parts)]
    parts = [replace(part, recipe=with_redacted_prompt(part.recipe)) for part in parts]
    manifest = _Manifest(
        FORMAT,
        __version__,
        predictor.scores,
        parts,
        predictor.profile,
        sorted(predictor.training_hashes),
        fingerprint(predictor),
        predictor.reads_headlines,
        predictor.trained_on_headlines,
        write_marker(predictor.marker, folder / _MARKER) if predictor.marker else None,
        predictor.sentence_hashes,
    )
    (folder / MANIFEST).write_bytes(adapter(_Manifest).dump_json(manifest, indent=1))


def read_predictor(folder: Path) -> Predictor:
    manifest = _read_manifest(folder)
    described = [replace(part, recipe=with_whole_prompt(part.recipe, folder)) for part in manifest.parts]
    try:
        parts = [restore_part(saved, _arrays_file(folder, n)) for n, saved in enumerate(described)]
        marker = restore_marker(manifest.marker, folder / _MARKER) if manifest.marker else None
    except (KeyError, TypeError, ValueError) as error:
        raise damaged(folder / MANIFEST, "a part's description is incomplete") from error
    learned = [*parts, marker] if marker else parts
    if {variable.name for each in learned for variable in each.variables} - set(manifest.variables):
        raise damaged(folder / MANIFEST, "its variables and its parts differ")
    scores = {**manifest.variables, **read_validation(folder, manifest.fingerprint)}
    return Predictor(
        parts,
        scores,
        frozenset(manifest.training_hashes),
        manifest.profile,
        manifest.reads_headlines,
        manifest.trained_on_headlines,
        manifest.fingerprint,
        marker,
        read_evaluations(folder, manifest.fingerprint),
        manifest.sentence_hashes,
    )


def fingerprint(predictor: Predictor) -> str:
    """Tell one model from another, saved or not."""
    if predictor.saved_fingerprint:
        return predictor.saved_fingerprint
    saved = [describe_part(part, part.fitted.state()) for part in predictor.parts]
    content = adapter(list[SavedPart]).dump_json(saved)
    if predictor.marker:
        content += adapter(SavedMarker).dump_json(describe_marker(predictor.marker))
    return xxhash.xxh3_128_hexdigest(content)


def _from_format_1(data: dict[str, Any]) -> dict[str, Any]:
    """Its fingerprint was that of its parts as the manifest describes them."""
    known_as = xxhash.xxh3_128_hexdigest(adapter(list).dump_json(data["parts"]))
    return {**data, "fingerprint": known_as, "reads_headlines": False, "trained_on_headlines": False}


def _read_manifest(folder: Path) -> _Manifest:
    file = folder / MANIFEST
    if not file.is_file():
        problem = f"has no {MANIFEST}, so it is no model" if folder.exists() else "does not exist"
        raise NewscoderError(
            f"{folder} {problem}.", "Name the folder that train or compare wrote with --out."
        )
    try:
        data = json.loads(file.read_bytes())
        if data["format"] > FORMAT:
            raise NewscoderError(
                f"{folder} has model format {data['format']}, which is newer than this newscoder's "
                f"({FORMAT}). Upgrade newscoder."
            )
        manifest: _Manifest = adapter(_Manifest).validate_python(
            _from_format_1(data) if data["format"] == 1 else data
        )
    except (ValueError, KeyError, TypeError, OSError) as error:
        raise damaged(file, "it cannot be read") from error
    return manifest


def _arrays_file(folder: Path, number: int) -> Path:
    return folder / f"part-{number + 1}.npz"
