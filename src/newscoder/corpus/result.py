"""What `read` says about the table that it made."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from newscoder.core.errors import count
from newscoder.dataset.selection import Exclusion


@dataclass(frozen=True)
class Written:
    """What `read` wrote to a file."""

    out: Path
    documents: int
    """Read, with those that were then excluded."""
    rows: int
    duplicates: int | None
    """None if they were not looked for."""
    empty: int
    columns: list[str]
    dates: tuple[str, str] | None
    """The earliest and the latest."""
    exclusions: list[Exclusion] = field(default_factory=list)
    """Each step in the choice of the corpus, in order."""
    unit: str = "document"
    unreadable: list[str] = field(default_factory=list)
    """Why each file was left out."""

    @property
    def kept(self) -> int:
        return self.exclusions[-1].left if self.exclusions else self.documents

    @property
    def methods(self) -> str:
        """Say how the corpus was chosen, for a paper."""
        steps = [f"{step.excluded:,} {reason(step)}" for step in self.exclusions]
        sentences = [f"The collection had {count(self.documents, 'document')}."]
        if self.unreadable:
            sentences.append(f"{count(len(self.unreadable), 'file')} could not be read.")
        if steps:
            sentences.append(f"Excluded were {', then '.join(steps)}, which left {self.kept:,}.")
        if self.duplicates is None:
            sentences.append("Duplicates were not looked for.")
        elif not any(step.step == "duplicates" for step in self.exclusions):
            repeating = f"{count(self.duplicates, 'document')} repeated an earlier text exactly or nearly"
            sentences.append(
                f"{repeating}, and stayed in with a mark." if self.duplicates else "None was a duplicate."
            )
        if self.dates:
            sentences.append("The corpus runs from {} to {}.".format(*self.dates))
        if self.unit != "document":
            sentences.append(f"It was split into {count(self.rows, self.unit)}.")
        return " ".join(sentences)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"out": str(self.out), "kept": self.kept, "methods": self.methods}


def reason(exclusion: Exclusion) -> str:
    return {
        "where": f"that did not meet the condition {exclusion.criterion}",
        "search": f"that did not match the search {exclusion.criterion}",
        "duplicates": "that repeated an earlier text exactly or nearly",
        "empty": "that had no text",
    }[exclusion.step]
