"""Which items a new draw leaves out, because other sheets hold them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from newscoder.archive.population import Population
from newscoder.core.draw import RANDOM_PURPOSES, Draw, Purpose
from newscoder.core.errors import count, some
from newscoder.core.run import remark, warn
from newscoder.core.variable import NOT_CODED, Variable


@dataclass(frozen=True)
class PassedOver:
    """Each array marks items of the archive."""

    population: Population
    free: np.ndarray
    """Those that may be drawn."""
    sampled: np.ndarray
    """Those that only an earlier random sample holds."""
    in_codes: np.ndarray

    @classmethod
    def of(cls, population: Population, variables: Sequence[Variable], purpose: Purpose) -> Self:
        """Every item of `codes` is passed over, as somebody may be at work on it.

        Of `known`, a random sample passes over only the items that have all codes, since nothing else could
        stand for the others. The trained items stay in it for the same reason.
        """
        archive, sheets, kept = population.archive, population.sheets, population.kept
        ids, as_known = sheets.pool.rows["id"], sheets.sheet_of_row.isin(sheets.given_as_known)
        weighted = sheets.sampled & ~np.isnan(sheets.pool.weights())
        known, in_codes = (
            population.known([variable.name for variable in variables]),
            archive.mask(ids[~as_known]),
        )
        sampled = archive.mask(ids[weighted]) & ~known & kept
        free = kept & ~known & ~in_codes
        if purpose == "training":
            free &= ~archive.trained & ~population.in_sheets
        if purpose in RANDOM_PURPOSES and (partly := free & archive.mask(ids[as_known])).any():
            remark(
                f"{count(int(partly.sum()), 'item')} of the known sheets can be drawn, for want of a code in "
                f"one of {some(variable.name for variable in variables)}."
            )
        if purpose == "validation" and (
            lacking := archive.ids(kept & in_codes & ~sampled & ~cls._coded(population, variables))
        ):
            warn(
                f"The sample passes over {count(len(lacking), 'item')} with codes still missing "
                f"({some(lacking)}), "
                "and estimate will need those. If they will stay blank, give their sheet with --known."
            )
        return cls(population, free, sampled, in_codes)

    @staticmethod
    def _coded(population: Population, variables: Sequence[Variable]) -> np.ndarray:
        return np.all([population.answers(variable).codes != NOT_CODED for variable in variables], axis=0)

    def draw(self, name: str, purpose: Purpose, size: int) -> Draw:
        population, archive = self.population, self.population.archive
        known = population.kept & ~self.free & ~self.sampled & (purpose in RANDOM_PURPOSES)
        ids = population.sheets.pool.rows["id"]
        random = archive.mask(ids[np.isin(population.sheets.purposes, RANDOM_PURPOSES)])
        witnesses = ids[known[archive.find(ids)]].groupby(level=0, sort=False).first()
        return Draw(
            name=name,
            purpose=purpose,
            size=size,
            scope=int(population.kept.sum()),
            population=int(self.free.sum()),
            where=tuple(population.where),
            known=int(known.sum()),
            reviewed=int((known & ~archive.trained & ~random).sum()),
            known_ids=tuple(witnesses.unique()),
        )
