"""Which items a new draw leaves out, because other sheets hold them or stand for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from newscoder.archive.population import Population
from newscoder.archive.strata import checksum, last_date
from newscoder.core.draw import RANDOM_PURPOSES, Draw, Purpose
from newscoder.core.errors import count, some
from newscoder.core.run import remark, warn
from newscoder.core.variable import NOT_CODED, Variable


@dataclass(frozen=True)
class Exclusions:
    """Each array marks items of the archive."""

    population: Population
    stratum: np.ndarray
    """Those that the draw is about: all, or the ones that no earlier sample stands for."""
    after: Sequence[Draw]
    """In that case, the earlier samples."""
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
        ids, at_work = sheets.table["id"], sheets.at_work(purpose)
        known, in_codes = population.known(variables), archive.mask(ids[at_work])
        sampled = archive.mask(
            ids[sheets.drawn_at_random(True) | (sheets.sampled & sheets.table["weight"].notna())]
        )
        sampled &= ~known & kept
        free = kept & ~known & ~in_codes
        if purpose == "training":
            free &= ~archive.trained & ~population.in_sheets
        if purpose in RANDOM_PURPOSES and (partly := free & archive.mask(ids[sheets.known])).any():
            names = [
                variable.name for variable in variables if not population.known([variable])[partly].all()
            ]
            remark(
                f"{count(int(partly.sum()), 'item')} of the known sheets can be drawn, for want of an answer "
                f"in {some(names)}. If another sheet or a table of marks has those, give it with --known too."
            )
        if purpose != "validation":
            return cls(population, kept, (), free, sampled, in_codes)
        coded = np.all(
            [population.answers(v).codes != NOT_CODED for v in population.questions(variables)], axis=0
        )
        if lacking := archive.ids(kept & in_codes & ~sampled & ~coded):
            warn(
                f"The sample passes over {count(len(lacking), 'item')} with codes still missing "
                f"({some(lacking)}), and estimate will need those. If they will stay blank, give their sheet "
                "with --known."
            )
        new = kept & ~np.any([~kept, *population.strata.values()], axis=0)
        if not (new & free).any() or (new == kept).all():
            return cls(population, kept, (), free, sampled, in_codes)
        remark(
            f"The earlier samples stand for {count(int((kept & ~new).sum()), 'item')}, so this one is drawn "
            f"from the other {new.sum():,}."
        )
        return cls(population, new, list(population.strata), free & new, sampled & new, in_codes)

    def draw(self, name: str, purpose: Purpose, size: int) -> Draw:
        population, archive, stratum = self.population, self.population.archive, self.stratum
        is_random = purpose in RANDOM_PURPOSES
        known = stratum & ~self.free & ~self.sampled & is_random
        table = population.sheets.table
        random = archive.mask(table["id"][np.isin(population.sheets.purposes, RANDOM_PURPOSES)])
        examples = table[known[archive.find(table["id"])]].groupby("sheet", sort=False)["id"].first()
        return Draw(
            name=name,
            purpose=purpose,
            size=size,
            scope=int(stratum.sum()),
            population=int(self.free.sum()),
            where=tuple(population.where),
            known=int(known.sum()),
            reviewed=int((known & ~archive.trained & ~random).sum()),
            known_ids=tuple(examples.unique()),
            after=tuple(draw.name for draw in self.after),
            checksum=checksum(archive, stratum) if is_random else 0,
            last_date=last_date(archive, stratum) if is_random else "",
            members=np.sort(archive.hashes[stratum]).tobytes() if is_random else b"",
        )
