"""A list of distinct events, with their reports and their counts."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from newscoder.core.errors import count
from newscoder.linking.counting import EventCount
from newscoder.linking.listing import RULES
from newscoder.version import __version__

MARKER = "events.json"
CAPTIONS = {
    "timeline": "Listed events, by the date of their first report.",
    "map": "Listed events by place. Larger circles hold more events, and grey dots are towns (GeoNames).",
}


@dataclass(frozen=True, kw_only=True)
class Events:
    archive: str
    events: pd.DataFrame
    reports: pd.DataFrame
    """`id`, `event` and `event_id`."""
    doubtful: pd.DataFrame
    """The pairs of reports for people to look at, the most doubtful first."""
    counts: Sequence[EventCount]
    where: Sequence[str]
    fields: Sequence[str]
    """What was compared, beside the wording."""
    place: str | None
    """The variable whose coordinates stand for an event's."""
    links: int
    """How many people gave."""
    warnings: Sequence[str] = ()

    @property
    def methods(self) -> str:
        among = f" with {' and '.join(self.where)}" if self.where else ""
        texts, whole = count(self.reports["id"].nunique(), "text"), self.counts[0]
        sentences = [
            f"From {texts}{among} came {count(len(self.reports), 'report')} of events. With newscoder "
            f"{__version__}, they were grouped into {count(len(self.events), 'distinct event')}, by "
            f"agglomerative clustering on their {', '.join([*self.fields, 'wording'])}."
        ]
        if self.links:
            sentences.append(
                f"People gave {count(self.links, 'link')}, which were kept and adjusted the weights."
            )
        if len(
            self.events.columns.difference(
                ["event_id", "first_date", "last_date", "n_reports", "headline", "reports"]
            )
        ):
            sentences.append(RULES)
        if whole.count_ci:
            sentences.append(
                f"For a stratified random sample of {count(whole.checked, 'text')}, people said how many "
                "events each was the first to report, beside the most similar earlier texts. The weighted "
                "differences from the machine corrected the counts for missed events, false ones and wrong "
                "links. The 95% intervals come from gamma distributions (Fay and Feuer 1997), and take "
                "people's answers as true. An event counts in the period of its first report."
            )
        else:
            sentences.append("No sample was checked, so the number of events is not corrected for mistakes.")
        return " ".join(sentences)

    def to_frame(self) -> pd.DataFrame:
        return self.events

    def counts_frame(self) -> pd.DataFrame:
        rows = [
            (c.group or "all", c.listed, c.checked, c.count, *(c.count_ci or (None, None)))
            for c in self.counts
        ]
        return pd.DataFrame(rows, columns=["group", "listed", "checked", "count", "count_low", "count_high"])

    def to_dict(self) -> dict[str, Any]:
        sizes = {name: len(getattr(self, name)) for name in ("events", "reports", "doubtful")}
        facts = {"links": self.links, "place": self.place, "counts": list(map(asdict, self.counts))}
        return {
            "archive": self.archive,
            **sizes,
            **facts,
            "methods": self.methods,
            "warnings": list(self.warnings),
        }

    def _repr_html_(self) -> str:
        return self.events.to_html(index=False, na_rep="", max_rows=60)
