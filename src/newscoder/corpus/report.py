"""`read --report`: one page on which a misreading shows."""

import heapq
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from newscoder.core.document import Document, text_hash
from newscoder.corpus.aliases import OUTLET_COLUMNS
from newscoder.corpus.result import Written, reason
from newscoder.dataset.conditions import word_count
from newscoder.files.output import replacing, write_sidecar
from newscoder.files.source_reader import ReadLog

_EXTREMES = 5
_EXAMPLES = 4
_SEARCHED = 3000
"""Documents, spread over the corpus, in which recurring lines are counted."""
_SHOWN_LINES = 25
_SHOWN_ROWS = 300
_SHOWN_CHARACTERS = 1200
_MONTH = re.compile(r"(\d{4})-(0[1-9]|1[0-2])")


@dataclass(frozen=True)
class Excerpt:
    id: str
    meta: dict[str, str]
    words: int
    start: str
    end: str
    """Empty if `start` is the whole text."""

    @classmethod
    def of(cls, document: Document, size: int) -> "Excerpt":
        text, meta = document.text.strip(), {name: cell[:200] for name, cell in document.meta.items() if cell}
        parts = (text, "") if len(text) <= 2 * size else (text[:size], text[-size:])
        return cls(document.id, meta, word_count(text), *parts)


class ReportFigures:
    """Gathers the page's figures from a corpus of a known size, in little memory."""

    def __init__(self, size: int) -> None:
        self._examples_at = {(size - 1) * number // (_EXAMPLES - 1) for number in range(_EXAMPLES)}
        self._step = size // _SEARCHED + 1
        self._lines: Counter[str] = Counter()
        self._searched: set[str] = set()
        self._months: Counter[tuple[int, int]] = Counter()
        self.lengths: list[int] = []
        self.outlets: Counter[str] = Counter()
        self.examples: list[Excerpt] = []
        self.shortest: list[Excerpt] = []
        self.longest: list[Excerpt] = []

    def add(self, batch: Sequence[Document]) -> None:
        start = len(self.lengths)
        for place, document in enumerate(batch, start):
            self.lengths.append(word_count(document.text))
            named = (cell for name, cell in document.meta.items() if name.casefold() in OUTLET_COLUMNS)
            self.outlets[next(filter(None, named), "")] += 1
            if month := _MONTH.match(document.meta.get("date", "")):
                self._months[int(month[1]), int(month[2])] += 1
            if place in self._examples_at:
                self.examples.append(Excerpt.of(document, _SHOWN_CHARACTERS))
            if place % self._step == 0 and (digest := text_hash(document.text)) not in self._searched:
                self._searched.add(digest)
                self._lines.update({line.strip()[:200] for line in document.text.splitlines()} - {""})
        for kept, best in ((self.shortest, heapq.nsmallest), (self.longest, heapq.nlargest)):
            places = best(_EXTREMES, range(len(batch)), key=lambda at: self.lengths[start + at])
            new = [Excerpt.of(batch[at], 120) for at in places]
            kept[:] = best(_EXTREMES, kept + new, key=lambda excerpt: excerpt.words)

    @property
    def searched(self) -> int:
        return len(self._searched)

    @property
    def recurring_lines(self) -> list[tuple[str, int]]:
        fewest = max(2 if self.searched < 5 else 3, self.searched / 100)
        common = sorted((-times, line) for line, times in self._lines.items() if times >= fewest)
        return [(line, -times) for times, line in common[:_SHOWN_LINES]]

    @property
    def years(self) -> dict[int, list[int | None]]:
        """Count each month. Those before the first date and after the last are None, and a gap is 0."""
        first, last = min(self._months, default=(0, 0)), max(self._months, default=(0, 0))
        dated = sorted({year for year, _ in self._months})
        years = range(first[0], last[0] + 1) if len(dated) > 0 and last[0] - first[0] < 60 else dated
        return {
            year: [
                self._months[year, month] if first <= (year, month) <= last else None
                for month in range(1, 13)
            ]
            for year in years
        }

    @property
    def undated(self) -> int:
        return len(self.lengths) - self._months.total()


def write_report(
    path: Path, written: Written, survey: ReportFigures, log: ReadLog, warnings: Sequence[str]
) -> None:
    from newscoder.pages.page import render  # a run without a report need not load Jinja

    files = list(log.files.items())
    if len(files) > _SHOWN_ROWS:
        files.sort(key=lambda file: (-file[1].empty, -file[1].undated, -file[1].documents))
    page = render(
        "corpus/templates/corpus.html",
        written=written,
        survey=survey,
        files=files,
        warnings=warnings,
        reason=reason,
        limit=_SHOWN_ROWS,
        median=sorted(survey.lengths)[len(survey.lengths) // 2],
    )
    with replacing(path) as new:
        new.write_text(page, encoding="utf-8")
    write_sidecar(path, {})
