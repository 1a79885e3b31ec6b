"""The options of `code`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from newscoder.core.api import option
from newscoder.core.coded import Unit
from newscoder.core.options import device_option, force_option, where_option


@dataclass(frozen=True, kw_only=True)
class CodeOptions:
    variables: Sequence[str] = option(
        (), "Code only this variable or pattern.", "VARIABLE", names=("-v", "--variable")
    )
    where: Sequence[str] = where_option()
    unit: Unit = option("document", "What a row stands for.", choices=get_args(Unit))
    evidence: bool = option(False, "Add the sentence that speaks most for each code.")
    probabilities: bool = option(False, "Add the probability of every code.")
    with_text: bool = option(False, "Add the texts.")
    workers: int | None = option(
        None, "How many cores to use. The command takes all, and Python one.", "N", kind=int, minimum=1
    )
    scheduler: str | None = option(None, "Let this Dask cluster do the work.", "ADDRESS")
    update: bool = option(
        False, "Keep the coded shards beside the output, and code only texts that they lack."
    )
    device: str = device_option()
    force: bool = force_option()
