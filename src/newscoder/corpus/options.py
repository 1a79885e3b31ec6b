"""The options of `read`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

from newscoder.core.api import option
from newscoder.core.options import force_option, where_option

if TYPE_CHECKING:
    from newscoder.files.sources import Source, Sources

Duplicates = Literal["mark", "drop"]

_PANEL = "Choosing the corpus"
_EXPORTING = "For other programs"
_choosing = partial(option, panel=_PANEL)


@dataclass(frozen=True, kw_only=True)
class CorpusOptions:
    aliases: "Source | None" = _choosing(
        None, "A table that merges the names of outlets, with the columns alias and source.", "FILE"
    )
    where: Sequence[str] = where_option(_PANEL)
    search: Sequence[str] = _choosing(
        (), "Keep what a search finds, written as in Nexis: 'suicid* AND NOT \"suicide bomb*\"'.", "QUERY"
    )
    duplicates: Duplicates | None = _choosing(
        None,
        "Find exact and near copies. mark adds the column duplicate_of, and drop keeps the first of each.",
        choices=("mark", "drop"),
    )
    unit: Literal["document", "sentence", "paragraph"] = option(
        "document", "What a row stands for.", choices=("document", "sentence", "paragraph")
    )
    language: str = option("en", "The language whose rules find the ends of sentences, such as de.", "CODE")
    report: str | None = option(None, "Also write a page (.html) for checking what was read.", "FILE")
    marks: "Sources | None" = option(
        None,
        "Export these marks with the texts, if --out ends in .qdpx (REFI-QDA) or .jsonl (doccano).",
        "FILE",
        repeatable=True,
        panel=_EXPORTING,
    )
    codebook: str | None = option(
        None, "The codebook that goes into such an export.", "FILE", panel=_EXPORTING
    )
    force: bool = force_option()
