"""The options for a second machine coder, which `train`, `evaluate`, `compare` and `code` share."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from newscoder.core.api import option

if TYPE_CHECKING:
    from newscoder.files.sources import Source

_option = partial(option, panel="A second machine coder")


@dataclass(frozen=True, kw_only=True)
class HintOptions:
    hints: "Source | None" = _option(
        None, "A table of another machine's codes: id, and a column per variable.", "FILE"
    )
    llm: str | None = _option(None, "Get the hints from this language model.", "MODEL")
    ask: float | None = _option(
        None,
        "Use hints for this share of the texts, the most doubtful, from 0 to 1. By default the model knows.",
        "SHARE",
        kind=float,
        minimum=0,
        maximum=1,
    )
    endpoint: str | None = _option(
        None, "The language model's server, such as http://localhost:11434/v1 for Ollama.", "URL"
    )
    send_texts: bool = _option(False, "Allow an endpoint that is not this machine.")
    max_calls: int | None = _option(
        None, "Stop after this many calls. The same command goes on from there.", "N", kind=int, minimum=0
    )
    parallel_calls: int = _option(4, "How many calls run side by side.", "N", minimum=1, maximum=256)
