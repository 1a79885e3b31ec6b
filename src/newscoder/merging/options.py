"""The options of `merge`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from newscoder.archive.options import model_marks_option
from newscoder.core.api import Only, option
from newscoder.core.options import StudyOptions, force_option

if TYPE_CHECKING:
    from newscoder.files.sources import Source, Sources

MergeReading = Annotated[
    StudyOptions,
    Only(
        (
            *("id_column", "text_column", "date_column", "date_order", "worksheet", "encoding"),
            *("variables", "exclude", "missing", "coder_column", "coders", "repeats"),
        )
    ),
]


@dataclass(frozen=True, kw_only=True)
class MergeOptions:
    codebook: Any = option(None, "A TOML codebook, to allow codes that the model lacks.", "FILE")
    marks: "Sources | None" = option(None, "People's table of marks.", "FILE", repeatable=True)
    model_marks: "Source | None" = model_marks_option()
    marks_out: str | None = option(None, "The merged table of marks. The default lies beside --out.", "FILE")
    force: bool = force_option()
