"""How a study's corpus came about: what was added, and what each step of exclusion took."""

import sqlite3
from dataclasses import dataclass
from pathlib import Path

from newscoder.study.store.reading import current_format

BY_HAND = "By hand"
"""How the reason begins where one text was excluded."""
THEME = "The theme"
"""How it begins where the texts of a theme were."""


@dataclass(frozen=True)
class AppliedExclusion:
    removal: int
    reason: str
    texts: int
    time: str
    is_partial: bool
    """It was applied once, and texts that came or came back later never had to pass it."""


@dataclass(frozen=True)
class CorpusHistory:
    added: int
    exclusions: list[AppliedExclusion]
    first_date: str
    last_date: str
    marked_copies: int
    """The texts that are in it although their column `duplicate_of` names another."""

    @property
    def steps(self) -> list[tuple[str, int]]:
        """Give each reason with its number of texts, as a paper reports them."""
        found: dict[str, int] = {}
        for each in self.exclusions:
            reason = BY_HAND if each.reason.startswith(BY_HAND) else each.reason
            if each.is_partial:
                reason += f" (only among the texts of {each.time[:10]})"
            found[reason] = found.get(reason, 0) + each.texts
        return [(reason, texts) for reason, texts in found.items() if texts]


def read_corpus(folder: Path) -> CorpusHistory:
    with current_format(folder) as database:
        added, first, last = database.execute(
            """SELECT count(*), min(iif(removal_id IS NULL, nullif(date, ''), NULL)),
                      max(iif(removal_id IS NULL, date, NULL)) FROM texts"""
        ).fetchone()
        (copies,) = database.execute(
            """SELECT count(*) FROM texts JOIN bodies ON text_id = id
               WHERE upload_id IN (SELECT id FROM uploads WHERE columns LIKE '%"duplicate_of"%')
                 AND removal_id IS NULL AND json_extract(meta, '$.duplicate_of') != ''"""
        ).fetchone()
        return CorpusHistory(added, exclusions_of(database), first or "", last or "", copies)


def exclusions_of(database: sqlite3.Connection) -> list[AppliedExclusion]:
    """Give the steps that stand, in their order. A step with a rule holds for later texts too."""
    rows = database.execute(
        f"""SELECT id, subject, (SELECT count(*) FROM texts WHERE removal_id = r.id), time,
                  rule IS NULL AND (subject LIKE '%atching: %' OR subject LIKE '{THEME} %'
                                    OR subject = 'Exact and near copies') AND (
                      EXISTS (SELECT 1 FROM uploads WHERE added AND uploads.time > r.time)
                      OR EXISTS (SELECT 1 FROM removals
                                 WHERE kind = 'texts' AND id < r.id AND undone > r.time))
           FROM removals r WHERE kind = 'texts' AND undone IS NULL ORDER BY id"""
    )
    return [
        AppliedExclusion(number, reason, texts, time, bool(partial))
        for number, reason, texts, time, partial in rows
    ]
