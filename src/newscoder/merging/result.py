"""What `merge` has to say of a file that it wrote."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Merged:
    out: Path
    rows: int
    variables: Mapping[str, Mapping[str, Any]]
    """For each, how many codes are `human`, the `model`'s, and `changed` by people."""
    methods: str
    samples: Sequence[str]
    """The validation sheets among those merged."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "out": str(self.out),
            "rows": self.rows,
            "variables": dict(self.variables),
            "methods": self.methods,
        }

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame.from_dict(dict(self.variables), orient="index")
        return frame[["human", "model", "changed"]].reset_index(names="variable")

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False)
