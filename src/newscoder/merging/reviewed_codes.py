"""People's codes for the items of an archive, settled and checked before `merge` writes them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from newscoder.archive.answers import name_items
from newscoder.core.eligibility import eligible
from newscoder.core.errors import NewscoderError, some
from newscoder.core.run import warn
from newscoder.core.variable import NOT_CODED, Variable, code_key
from newscoder.dataset.column_codes import read_variable
from newscoder.dataset.pool import Pool
from newscoder.dataset.votes import Votes


@dataclass(frozen=True)
class ReviewedCodes:
    ids: Sequence[str]
    keys: Sequence[str]
    variables: Sequence[Variable]
    codes: np.ndarray
    """Items x variables: the position of the people's code, or `NOT_CODED`."""
    ruled_out: np.ndarray
    """The same shape: where by the people's codes a variable's `only_if` does not hold."""
    ruled_in: np.ndarray
    further: Mapping[str, Mapping[str, str]]
    """By variable, the codes that it did not come with, each with the place where it first stands."""

    @classmethod
    def of(cls, pool: Pool, variables: Sequence[Variable], missing: Sequence[str]) -> Self:
        spelled = dict(zip(pool.keys, pool.rows["id"].tolist(), strict=True))
        votes = Votes.of(pool, list(spelled), list(spelled.values()))
        settled = [_settled(pool, votes, variable, missing) for variable in variables]
        further = {variable.name: own for variable, _, own in settled}
        variables, codes = [own[0] for own in settled], np.column_stack([own[1] for own in settled])
        ruled_out = np.column_stack([~eligible(v, variables, codes, unknown=True) for v in variables])
        ruled_in = np.column_stack([eligible(v, variables, codes) & bool(v.only_if) for v in variables])
        for variable, own, out in zip(variables, codes.T, ruled_out.T, strict=True):
            cause = f'"{variable.name}" has a code although {variable.only_if} does not hold'
            name_items(votes, out & (own != NOT_CODED), cause, "It is left blank there.")
        codes = np.where(ruled_out, NOT_CODED, codes)
        return cls(votes.ids, list(spelled), variables, codes, ruled_out, ruled_in, further)

    def check_codes(self, variable: Variable, model_codes: Collection[str]) -> None:
        """Refuse a code that is neither listed nor ever given by the model. It is most likely a slip.

        A model that gave one code only has not shown the others.
        """
        further, given = self.further[variable.name], set(map(code_key, model_codes))
        unknown = [code for code in further if code_key(code) not in given]
        known = [code for code in variable.codes if code not in unknown]
        if unknown and len(known) > 1:
            others = f", and elsewhere {some(unknown[1:])}" * (len(unknown) > 1)
            raise NewscoderError(
                f'{further[unknown[0]]}: "{variable.name}" has the unknown code {unknown[0]}{others}. '
                f"Its codes are {some(known, 12)}. Correct the sheet.",
                'Name a code that means "not coded" with --missing, or list a new one in a --codebook.',
            )


def _settled(
    pool: Pool, votes: Votes, variable: Variable, missing: Sequence[str]
) -> tuple[Variable, np.ndarray, dict[str, str]]:
    if not (read := read_variable(pool, variable, missing)):
        return variable, np.full(len(votes.ids), NOT_CODED), {}
    further = {
        code: f"{pool.place(row)} (id {pool.rows['id'].iloc[row]})"
        for position, row in np.transpose(np.unique(read.positions, return_index=True)).tolist()
        if position != NOT_CODED and (code := read.variable.codes[position]) not in variable.codes
    }
    _check_blanks(pool, read.variable, read.positions)
    ballots = votes.ballots(read.positions)
    codes, tied = votes.count(ballots)
    items, cast = votes.item_of_ballot, ballots != NOT_CODED
    decided = np.bincount(items[cast & votes.is_final], minlength=len(codes)) > 0
    outvoted = np.bincount(items[cast & (ballots != codes[items])], minlength=len(codes)) > 0
    cause = f'The sheets disagree in "{variable.name}"'
    name_items(votes, outvoted & ~tied & ~decided, cause, "The majority's code counts.")
    settle = 'With no majority, the archive\'s code stays. Settle each in a sheet called "final".'
    name_items(votes, tied, cause, settle)
    return read.variable, codes, further


def _check_blanks(pool: Pool, variable: Variable, positions: np.ndarray) -> None:
    """Many people tick only the yeses. In a review, that would leave every false alarm standing."""
    if variable.positive is None or variable.only_if:
        return
    for sheet, own in pd.Series(positions).groupby(pool.rows.index.get_level_values(0), sort=False):
        read = own.loc[: own[own != NOT_CODED].index.max()] if (own != NOT_CODED).any() else own[:0]
        if set(read) == {NOT_CODED, variable.positive_index}:
            warn(
                f'{sheet} has only {variable.positive} and blanks in "{variable.name}". A blank keeps the '
                "model's code. If it meant no, fill that in and merge again."
            )
