"""What is known of a coded archive beyond its rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from newscoder.core.hints import AskedModel
from newscoder.core.scores import Scores, Verdict
from newscoder.core.variable import Variable

Unit = Literal["document", "sentence", "paragraph"]


@dataclass(frozen=True, kw_only=True)
class CodedMeta:
    """The content of `FILE.meta.json`."""

    version: str = ""
    """Of newscoder."""
    model: str = ""
    """The model's fingerprint."""
    unit: Unit = "document"
    """Under `sentence` and `paragraph`, the rows of one document share its id."""
    rows: int = 0
    variables: tuple[Variable, ...]
    marked_variables: tuple[Variable, ...] = ()
    marks_file: str = ""
    """The table of their marks, as seen from the folder of the coded file."""
    verdicts: Mapping[str, Verdict]
    scores: Mapping[str, Scores] = field(default_factory=dict)
    """What the verdicts rest on."""
    language_models: tuple[AskedModel, ...] = ()
    unlike_training: bool = False
    trained_ids: tuple[str, ...] = ()
    """The ids of rows whose text the model was trained on."""
    training_hashes: tuple[str, ...] = ()
    """The `text_hash` of each training text."""
    empty_ids: tuple[str, ...] | None = None
    """The ids of rows without a text. If None, every row without codes is one, and none an abstention."""
    sampled_ids: tuple[str, ...] | None = None
    """In merged data, the items that people coded only because a random sample held them."""
