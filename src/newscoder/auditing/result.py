"""What an audit finds in a study before it is trained."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from html import escape
from typing import Any

import pandas as pd

from newscoder.core.codebook import Codebook
from newscoder.core.variable import Variable

SHORT_TEXT = 20
"""Words."""


@dataclass(frozen=True)
class Problem:
    kind: str
    message: str
    advice: str
    ids: Sequence[str] = ()
    """All the items that it concerns."""
    columns: Sequence[str] = ()


@dataclass(frozen=True)
class Lengths:
    """In words."""

    mean: float
    sd: float
    median: float
    p90: float
    p95: float
    p99: float
    max: int


@dataclass(frozen=True)
class CorpusProfile:
    documents: int
    sentences: int
    words: int
    distinct_words: int
    document_length: Lengths
    sentence_length: Lengths
    short_share: float
    """Of documents: those under `SHORT_TEXT` words."""
    lexical_density: float | None
    """Of words: those that are neither stop words nor numbers."""
    stop_word_share: float | None
    special_character_share: float | None
    """Of characters other than spaces: those that are neither letters nor digits."""
    histogram: Sequence[int]
    histogram_edges: Sequence[int]
    """The same for every context. The last bar also holds all longer documents."""


@dataclass(frozen=True)
class Frequencies:
    variable: Variable
    counts: Sequence[int]
    not_coded: int
    learnable: bool

    @property
    def n(self) -> int:
        return sum(self.counts)


@dataclass(frozen=True)
class Audit:
    summary: Sequence[str]
    problems: Sequence[Problem]
    variables: Sequence[Frequencies]
    corpus: CorpusProfile
    contexts: Mapping[str, CorpusProfile]
    codebook: Codebook
    """To start from. Its paths are as the user gave them."""

    @property
    def corpora(self) -> list[tuple[str, CorpusProfile]]:
        return [
            ("all texts", self.corpus),
            *((name or "(blank)", one) for name, one in self.contexts.items()),
        ]

    def to_frame(self) -> pd.DataFrame:
        """Give the problems, one in a row."""
        return pd.DataFrame(
            map(asdict, self.problems), columns=["kind", "message", "advice", "ids", "columns"]
        )

    def _repr_html_(self) -> str:
        problems = self.to_frame()[["message", "advice"]]
        with pd.option_context("display.max_colwidth", None):
            table = problems.to_html(index=False) if self.problems else "<p>No problems were found.</p>"
        return "".join(f"<p>{escape(line)}</p>" for line in self.summary) + table

    def to_dict(self) -> dict[str, Any]:
        return {
            "summary": list(self.summary),
            "problems": [asdict(problem) for problem in self.problems],
            "variables": {
                one.variable.name: {
                    "label": one.variable.label,
                    "n": one.n,
                    "not_coded": one.not_coded,
                    "counts": dict(zip(one.variable.codes, one.counts, strict=True)),
                    "learnable": one.learnable,
                }
                for one in self.variables
            },
            "corpus": asdict(self.corpus),
            "contexts": {name: asdict(corpus) for name, corpus in self.contexts.items()},
        }
