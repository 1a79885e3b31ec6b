"""What is known of coded rows without reading them. Each shard carries its own, and a run adds them up."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from newscoder.core.hints import Usage

EXAMPLES = 5


@dataclass
class Totals:
    """It is stored with unfinished runs, so a new field needs a default."""

    documents: int = 0
    rows: int = 0
    empty: int = 0
    first_empty: list[str] = field(default_factory=list)
    empty_ids: list[str] = field(default_factory=list)
    cleaned_away: int = 0
    """Texts of which the model's cleaning leaves nothing."""
    trained_ids: list[str] = field(default_factory=list)
    metadata: list[str] = field(default_factory=list)
    codes: dict[str, list[int]] = field(default_factory=dict)
    """By variable, the rows that got each code."""
    abstained: dict[str, int] = field(default_factory=dict)
    """By variable, the rows that have a text, and for which the model had no answer."""
    asked: dict[str, int] = field(default_factory=dict)
    """By variable, the rows that the gate let through."""
    unhinted: dict[str, int] = field(default_factory=dict)
    """Those of them that had no hint."""
    usage: dict[str, Usage] = field(default_factory=dict)
    marks: dict[str, int] = field(default_factory=dict)
    """By variable."""
    events: int = 0

    def add(self, other: Self) -> None:
        self.documents += other.documents
        self.rows += other.rows
        self.empty += other.empty
        self.first_empty = (self.first_empty + other.first_empty)[:EXAMPLES]
        self.empty_ids += other.empty_ids
        self.cleaned_away += other.cleaned_away
        self.trained_ids += other.trained_ids
        self.metadata = list(dict.fromkeys(self.metadata + other.metadata))
        self.abstained = dict(Counter(self.abstained) + Counter(other.abstained))
        self.asked = dict(Counter(self.asked) + Counter(other.asked))
        self.unhinted = dict(Counter(self.unhinted) + Counter(other.unhinted))
        self.marks = dict(Counter(self.marks) + Counter(other.marks))
        self.events += other.events
        self.usage |= {key: self.usage.get(key, Usage()) + usage for key, usage in other.usage.items()}
        for name, counts in other.codes.items():
            self.codes[name] = np.add(self.codes.get(name, 0), counts).tolist()
