"""What `merge` has to say of a file that it wrote."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Merged:
    out: Path
    rows: int
    variables: Mapping[str, Mapping[str, Any]]
    """For each, how many codes are `human` and the `model`'s. Of the items that the model had not learned
    from, people `reviewed` some, and `changed` some of those.
    """
    methods: str
    samples: Sequence[str]
    """The validation sheets among those merged."""
    marks_out: Path | None = None
    marks: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """By variable, how many marks are `human` and the `model`'s."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "out": str(self.out),
            "rows": self.rows,
            "variables": dict(self.variables),
            "marks_out": self.marks_out and str(self.marks_out),
            "marks": dict(self.marks),
            "methods": self.methods,
        }

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame.from_dict(dict(self.variables), orient="index")
        return frame.reindex(columns=["human", "model", "changed"]).reset_index(names="variable")

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False)
