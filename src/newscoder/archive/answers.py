"""What people said of the items of an archive, one variable at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from newscoder.archive.archive import Archive
from newscoder.archive.coded_sheets import CodedSheets
from newscoder.core.codes import with_codes
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.run import warn
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.dataset.column_codes import read_variable
from newscoder.dataset.votes import Votes

INELIGIBLE = -2
"""Stands for a code where, by the people's own codes, the variable's `only_if` does not hold."""


@dataclass(frozen=True)
class Answers:
    """Positions of codes for each item of the archive, or `NOT_CODED`."""

    variable: Variable
    """The codes that it came with, then any that only people gave."""
    known: np.ndarray
    sampled: np.ndarray
    in_sheets: bool = True

    @property
    def codes(self) -> np.ndarray:
        return np.where(self.known != NOT_CODED, self.known, self.sampled)

    def only_where(self, parent: "Answers", positions: Sequence[int]) -> "Answers":
        """Rule out the items whose code in the parent is not among these."""

        def ruled(own: np.ndarray, above: np.ndarray) -> np.ndarray:
            return np.where(np.isin(above, [NOT_CODED, *positions]), own, INELIGIBLE)

        if not self.in_sheets:
            return self
        return replace(
            self, known=ruled(self.known, parent.known), sampled=ruled(self.sampled, parent.sampled)
        )


class AnswerReader:
    """Settles several codings of an item by majority, for the known sheets and the samples apart."""

    def __init__(self, sheets: CodedSheets, archive: Archive, missing: Sequence[str]) -> None:
        self.pool, self.missing, self.archive = sheets.pool, missing, archive
        self.sources = [sheets.rows_of(source) for source in (sheets.known, sheets.sampled)]
        keys = list(dict.fromkeys(self.pool.keys))
        self.rows = archive.find(keys)
        self.votes = Votes.of(self.pool, keys, archive.ids(self.rows)) if keys else None

    def read(self, variable: Variable) -> Answers:
        known, sampled = np.full((2, len(self.archive.frame)), NOT_CODED, dtype=np.int32)
        if not (self.votes and (read := read_variable(self.pool, variable, self.missing))):
            return Answers(variable, known, sampled, in_sheets=False)
        further = tuple(code for code in read.variable.codes if code not in variable.codes)
        # A code of the model's that --missing names is absent from `read`, so positions are matched by name.
        place = {code: position for position, code in enumerate((*variable.codes, *further))}
        positions = np.array([*map(place.get, read.variable.codes), NOT_CODED])[read.positions]
        self._report_further(variable, further, positions)
        for codes, rows in zip((known, sampled), self.sources, strict=True):
            codes[self.rows], tied = self.votes.count(
                self.votes.ballots(np.where(rows, positions, NOT_CODED))
            )
            cause = f'The coders are tied in "{variable.name}"'
            name_items(self.votes, tied, cause, "They count as blank until settled.")
        differ = ((known != sampled) & (known != NOT_CODED) & (sampled != NOT_CODED))[self.rows]
        cause = f'The sample and the known codes differ in "{variable.name}"'
        name_items(self.votes, differ, cause, "The known ones count.")
        variable = replace(variable, code_labels=read.variable.code_labels, label=read.variable.label)
        if further or not variable.positive:
            counts = np.bincount(positions[positions != NOT_CODED], minlength=2).tolist()
            variable = with_codes(variable, (*variable.codes, *further), counts)
        return Answers(variable, known, sampled)

    def _report_further(self, variable: Variable, further: Sequence[str], positions: np.ndarray) -> None:
        rows = np.flatnonzero(positions >= len(variable.codes))
        if not (len(rows) and variable.codes) or variable.level == "interval":
            return
        owner = "codebook" if self.archive.machine_cells(variable.name) is None else "model"
        cause = (
            f'"{variable.name}" has codes that the {owner} does not know in {count(len(rows), "row")}: '
            f"{some(further)} (first in {self.pool.place(int(rows[0]))}). The {owner}'s codes are "
            f"{some(variable.codes, 12)}."
        )
        if len(variable.codes) > 1 and 2 * len(rows) > np.count_nonzero(positions != NOT_CODED):
            raise NewscoderError(f"{cause} Use those in the sheet.")
        warn(f"{cause} The others get shares of their own. Correct a typo, or name it with --missing.")


def name_items(votes: Votes, items: np.ndarray, cause: str, consequence: str) -> None:
    """Warn of the marked items, if there are any."""
    if ids := [votes.ids[item] for item in np.flatnonzero(items).tolist()]:
        warn(f"{cause} on {count(len(ids), 'item')}: {some(ids, 10)}. {consequence}")
