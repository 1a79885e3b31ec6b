"""What the check of one draft has found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self


class About(StrEnum):
    """What a draft is taken to be about."""

    SUBJECT = "subject"
    OTHER = "other"
    DETECT = "detect"


class Status(StrEnum):
    CHECKED = "checked"
    OTHER_SUBJECT = "other subject"
    NOT_CHECKED = "not checked"


@dataclass(frozen=True, kw_only=True)
class Finding:
    rule: str
    level: str
    """The rule's, or `missing`."""
    start: int | None
    end: int | None
    """Code points, as for slicing. None for something missing."""
    text: str
    advice: str
    better: str
    source: str
    field: str = "text"
    """What the offsets count in: `text`, or the `title` that a table or an archive gives beside it."""


@dataclass(frozen=True)
class DraftReview:
    status: Status
    message: str
    """What was done, worded so that no findings never reads as approval."""
    findings: tuple[Finding, ...] = ()
    rules_not_run: tuple[str, ...] = ()
    """For want of the encoder, these rules' examples went unused. Their patterns ran."""
    rules_not_applied: tuple[str, ...] = ()
    """Those for the headline, in a draft on the subject that seems to have none."""
    not_checked: tuple[str, ...] = ()
    """What of the draft the check did not see, in sentences that also end the message."""
    headline: str = ""
    """What was taken for it."""
    mentions_subject: bool = False

    def with_gaps(self, gaps: Sequence[str]) -> Self:
        return replace(self, message=" ".join([self.message, *gaps]), not_checked=(*self.not_checked, *gaps))
