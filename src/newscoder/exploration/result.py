"""The themes of a corpus, with its phrases."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from newscoder.core.errors import count
from newscoder.exploration.grouping import SPLITS
from newscoder.version import __version__

MARKER = "themes.json"
LEVELS = {"broad": "broad_theme", "medium": "theme", "fine": "fine_theme"}
"""With their columns in the table of items."""
DEFAULT_LEVEL = "medium"
NO_FINDINGS = (
    "Themes are for finding ideas. Nobody has checked them, so their sizes and courses are no findings. "
    "To count one, make it a variable, and have people code a sample."
)
_BARS = "▁▂▃▄▅▆▇█"


@dataclass(frozen=True, kw_only=True)
class Theme:
    level: str
    number: int
    within: int | None
    """The theme of the next broader level that it is a part of."""
    phrases: Sequence[str]
    texts: int
    """Copies of a story count once, here and below."""
    stability: float
    typical: Sequence[str]
    borderline: Sequence[str]
    periods: Mapping[str, int]
    outlets: Mapping[str, int]

    @property
    def name(self) -> str:
        """Its first phrases that have no word in common."""
        chosen: list[str] = []
        for phrase in self.phrases:
            if set(" ".join(chosen).split()).isdisjoint(phrase.split()):
                chosen.append(phrase)
        return ", ".join(chosen[:4]) or f"Theme {self.number}"

    @property
    def steadiness(self) -> str:
        return (
            "stable" if self.stability >= 0.75 else "fairly stable" if self.stability >= 0.5 else "unstable"
        )

    @property
    def course(self) -> str:
        """A bar for each period. Only an empty one has the lowest."""
        most = max(self.periods.values(), default=0) or 1
        return "".join(_BARS[-(-7 * number // most)] for number in self.periods.values())


@dataclass(frozen=True, kw_only=True)
class Exploration:
    items: pd.DataFrame
    """`id`, its theme at each level, and `duplicate_of`."""
    themes: Sequence[Theme]
    phrases: pd.DataFrame
    contexts: pd.DataFrame
    similar: pd.DataFrame
    distinct: int
    searched: int
    """How many of the distinct texts the phrases, contexts and similar texts come from."""
    grouped: int
    encoder: str | None
    languages: Sequence[str]
    warnings: Sequence[str] = ()

    def at(self, level: str = DEFAULT_LEVEL) -> list[Theme]:
        return [theme for theme in self.themes if theme.level == level]

    @property
    def methods(self) -> str:
        basis = f"embeddings of their openings ({self.encoder}) and " if self.encoder else ""
        sentences = [
            f"To find ideas for the codebook, {count(self.grouped, 'distinct text')} were grouped with "
            f"newscoder {__version__}, by {basis}tf-idf of their phrases, with average linkage on a spectral "
            "embedding of the graph of nearest neighbours."
        ]
        if self.grouped < self.distinct:
            sentences.append(
                f"They were drawn at random from {self.distinct:,}. The others joined their nearest group."
            )
        sentences.append(
            f"Stability is a group's mean Jaccard index with its best match in {2 * SPLITS} random halves, "
            "each grouped anew (Hennig 2007). Phrases are ranked by log odds ratios with an informative "
            "prior (Monroe, Colaresi and Quinn 2008)."
        )
        return " ".join(sentences)

    def to_frame(self) -> pd.DataFrame:
        rows = [
            (t.level, t.number, t.within, "; ".join(t.phrases), t.texts, t.stability, t.steadiness)
            for t in self.themes
        ]
        columns = ["level", "theme", "within", "phrases", "texts", "stability", "verdict"]
        return pd.DataFrame(rows, columns=columns).astype({"within": "Int64"})

    def to_dict(self) -> dict[str, Any]:
        facts = ("distinct", "searched", "grouped", "encoder", "languages", "methods", "warnings")
        return {
            "texts": len(self.items),
            **{name: getattr(self, name) for name in facts},
            "themes": list(map(asdict, self.themes)),
        }

    def _repr_html_(self) -> str:
        themes = self.to_frame()
        return themes[themes["level"] == DEFAULT_LEVEL].to_html(index=False)
