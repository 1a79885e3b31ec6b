"""What `evaluate` leaves with a model: scores where training gave none, and scores for other texts."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from newscoder.core.errors import NewscoderError
from newscoder.core.scores import Scores
from newscoder.core.settings import adapter
from newscoder.files.output import replacing
from newscoder.text.profile import Profile

VALIDATION = "validation.json"
EVALUATIONS = "evaluations.json"

_SCORES = adapter(dict[str, Scores])
_OF_MODEL = "model"


@dataclass(frozen=True)
class Evaluation:
    """Scores, with an outline of the texts for which they hold."""

    profile: Profile
    has_headlines: bool
    scores: Mapping[str, Scores]


_EVALUATIONS = adapter(dict[str, list[Evaluation]])


def read_validation(folder: Path, fingerprint: str) -> dict[str, Scores]:
    """Give the scores by variable, but none that were measured on another model than this one."""
    file = folder / VALIDATION
    try:
        entries = dict(json.loads(file.read_bytes())) if file.exists() else {}
        of_model = {n: e for n, e in entries.items() if e.get(_OF_MODEL) in (None, fingerprint)}
        return dict(_SCORES.validate_python(of_model))
    except (ValueError, TypeError, AttributeError) as error:
        raise _damaged(file) from error


def write_validation(folder: Path, scores: Mapping[str, Scores], fingerprint: str) -> None:
    entries = _SCORES.dump_python(dict(scores), mode="json")
    marked = {name: {_OF_MODEL: fingerprint, **entry} for name, entry in entries.items()}
    with replacing(folder / VALIDATION) as file:
        file.write_text(json.dumps(marked, indent=1), encoding="utf-8")


def read_evaluations(folder: Path, fingerprint: str) -> list[Evaluation]:
    file = folder / EVALUATIONS
    try:
        return (
            list(_EVALUATIONS.validate_json(file.read_bytes()).get(fingerprint, ())) if file.exists() else []
        )
    except ValueError as error:
        raise _damaged(file) from error


def write_evaluations(folder: Path, evaluations: Sequence[Evaluation], fingerprint: str) -> None:
    with replacing(folder / EVALUATIONS) as file:
        file.write_bytes(_EVALUATIONS.dump_json({fingerprint: list(evaluations)}))


def _damaged(file: Path) -> NewscoderError:
    return NewscoderError(f"{file} is damaged.", "Delete it, and run evaluate again.")
