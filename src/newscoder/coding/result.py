"""What `code` has to say of a file that it wrote."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd

from newscoder.coding.totals import Totals
from newscoder.core.coded import CodedMeta
from newscoder.core.scores import Recommendations
from newscoder.core.settings import adapter
from newscoder.dataset.selection import Exclusion


@dataclass(frozen=True)
class Coded:
    out: Path
    meta: CodedMeta = field(repr=False)
    documents: int
    empty: int
    counts: Mapping[str, Mapping[str, int]]
    """By variable, the rows that got each code."""
    shards: int = 0
    resumed_shards: int = 0
    abstained: Mapping[str, int] = field(default_factory=dict)
    """By variable, the rows for which the model had no answer."""
    exclusions: Sequence[Exclusion] = ()
    """How many documents each condition of `where` left out."""
    marks_out: Path | None = None
    marks: Mapping[str, int] = field(default_factory=dict)
    """By variable, the rows in `marks_out`."""
    events: int = 0
    new_documents: int = 0
    """Those that an update had to code. In any other run, all."""
    new_unlike_training: bool = False

    @classmethod
    def of(cls, out: Path, meta: CodedMeta, totals: Totals, exclusions: list[Exclusion]) -> Self:
        counts = {v.name: dict(zip(v.codes, totals.codes[v.name], strict=True)) for v in meta.variables}
        return cls(
            out,
            meta,
            totals.documents,
            totals.empty,
            counts,
            abstained=totals.abstained,
            exclusions=exclusions,
            marks={v.name: totals.marks.get(v.name, 0) for v in meta.marked_variables},
            events=totals.events,
        )

    def sidecar(self) -> dict[str, Any]:
        names = ("documents", "empty", "counts", "abstained", "marks", "events")
        counted = {name: getattr(self, name) for name in (*names, "new_documents", "new_unlike_training")}
        meta: dict[str, Any] = adapter(CodedMeta).dump_python(self.meta, mode="json")
        return meta | counted | {"exclusions": list(map(asdict, self.exclusions))}

    def to_dict(self) -> dict[str, Any]:
        return {
            "out": str(self.out),
            "documents": self.documents,
            "rows": self.meta.rows,
            "empty": self.empty,
            "in_training": len(self.meta.trained_ids),
            "unlike_training": self.meta.unlike_training,
            "new_documents": self.new_documents,
            "new_unlike_training": self.new_unlike_training,
            "marks_out": self.marks_out and str(self.marks_out),
            "events": self.events,
            "marks": {
                name: {"verdict": str(self.meta.verdicts[name]), "marks": number}
                for name, number in self.marks.items()
            },
            "shards": self.shards,
            "resumed_shards": self.resumed_shards,
            "exclusions": list(map(asdict, self.exclusions)),
            "language_models": list(map(asdict, self.meta.language_models)),
            "variables": {
                name: {
                    "verdict": str(self.meta.verdicts[name]),
                    "counts": dict(counts),
                    "abstained": self.abstained.get(name, 0),
                    "ways_forward": adapter(Recommendations | None).dump_python(
                        self.meta.scores[name].ways_forward, mode="json"
                    ),
                }
                for name, counts in self.counts.items()
            },
        }

    def to_frame(self) -> pd.DataFrame:
        """Count the rows by variable and code."""
        rows = [
            (name, str(self.meta.verdicts[name]), code, rows)
            for name, counts in self.counts.items()
            for code, rows in counts.items()
        ]
        return pd.DataFrame(rows, columns=["variable", "verdict", "code", "rows"])

    def _repr_html_(self) -> str:
        return str(self.to_frame().to_html(index=False))
