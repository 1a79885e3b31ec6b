"""`only_if`: a variable that is coded only where another, its parent, has certain codes.

`codes` is always a matrix of items x variables, with the positions of codes or `NOT_CODED`.
"""

import operator
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np

from newscoder.core.codes import as_number, meant_codes
from newscoder.core.errors import NewscoderError, some
from newscoder.core.sheet import column_key
from newscoder.core.variable import NOT_CODED, Variable, code_key

_CONDITION = re.compile(r"([^=<>!]*[^=<>!\s])\s*(!=|==?|<=?|>=?)\s*([^=<>!\s][^=<>]*)")
_FEWEST_TO_GUESS_FROM = 8
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class OnlyIf:
    parent: str
    sign: str
    value: str

    def named(self, parent: Variable) -> dict[str, str]:
        """Give the codes that the condition names, each with the key of the parent's code that it means."""
        whole = meant_codes([self.value], parent)
        if whole[self.value] in map(code_key, parent.codes):
            return whole
        return meant_codes([part.strip(" '\"") for part in re.split(r"[,;|]", self.value)], parent)

    def positions(self, parent: Variable) -> list[int]:
        """Give the places of the parent's codes that meet the condition."""
        if self.sign in _COMPARE:
            limit = as_number(self.value) or 0
            meets = [n is not None and _COMPARE[self.sign](n, limit) for n in map(as_number, parent.codes)]
        else:
            named = set(self.named(parent).values())
            meets = [(code_key(code) in named) != (self.sign == "!=") for code in parent.codes]
        return np.flatnonzero(meets).tolist()


def condition_of(variable: Variable) -> OnlyIf:
    match = _CONDITION.fullmatch(variable.only_if.strip())
    if not match or (match[2] in _COMPARE and as_number(match[3]) is None):
        raise NewscoderError(
            f'Cannot read only_if = "{variable.only_if}" of "{variable.name}". Name one other variable and '
            'its codes, as in "PROTEST=1", "TOPIC=2,3", "TOPIC!=9" or "TONE>=3".'
        )
    return OnlyIf(match[1], match[2], match[3])


def parent_of(variable: Variable, variables: Iterable[Variable]) -> Variable | None:
    key = column_key(condition_of(variable).parent) if variable.only_if else None
    return next((other for other in variables if key and column_key(other.name) == key), None)


def in_dependency_order(variables: Sequence[Variable]) -> list[Variable]:
    """Put each variable after its parent."""
    by_name = {variable.name: variable for variable in variables}
    parents = {v.name: [parent.name] if (parent := parent_of(v, variables)) else [] for v in variables}
    try:
        return [by_name[name] for name in TopologicalSorter(parents).static_order()]
    except CycleError as error:
        circle = ", which waits for ".join(f'"{name}"' for name in reversed(error.args[1]))
        raise NewscoderError(f"The only_if conditions form a circle: {circle}. Remove one of them.") from None


def with_parents(chosen: Iterable[Variable], variables: Sequence[Variable]) -> list[Variable]:
    """Add those of `variables` that the chosen ones depend on, and keep their order."""
    names, waiting = set(), list(chosen)
    while waiting:
        if (variable := waiting.pop()).name not in names:
            names.add(variable.name)
            waiting += filter(None, [parent_of(variable, variables)])
    return [variable for variable in variables if variable.name in names]


def check_conditions(variables: Sequence[Variable], *, codes_are_listed: bool = True) -> None:
    """Refuse a circle, and a condition that names what its parent does not have.

    Where the codes are only those that a sheet happens to hold, one of those that it names is enough.
    """
    for variable in in_dependency_order(variables):
        if not (parent := parent_of(variable, variables)):
            continue
        condition, keys = condition_of(variable), set(map(code_key, parent.codes))
        named = {} if condition.sign in _COMPARE else condition.named(parent)
        cause = f'"{variable.name}" has only_if = "{variable.only_if}", but'
        merged_away = set(map(code_key, parent.recode)) - set(map(code_key, parent.recode.values()))
        if gone := [code for code in named if code_key(code) in merged_away]:
            raise NewscoderError(
                f'{cause} recode merges "{gone[0]}" into "{named[gone[0]]}". Name that code.'
            )
        is_unknown = codes_are_listed and not keys.issuperset(named.values())
        if len(keys) > 1 and (is_unknown or not condition.positions(parent)):
            codes = some(parent.codes, 12)
            raise NewscoderError(f'{cause} the codes of "{parent.name}" are {codes}. Correct the codebook.')


def eligible(
    variable: Variable, variables: Sequence[Variable], codes: np.ndarray, *, unknown: bool = False
) -> np.ndarray:
    """Mark the items for which a variable is coded. `unknown` is the answer where its parent has no code."""
    if not (parent := parent_of(variable, variables)):
        return np.ones(len(codes), dtype=bool)
    column = codes[:, variables.index(parent)]
    meets = np.where(column == NOT_CODED, unknown, np.isin(column, condition_of(variable).positions(parent)))
    return np.asarray(meets & eligible(parent, variables, codes, unknown=unknown))


def only_eligible(variables: Sequence[Variable], codes: np.ndarray, *, unknown: bool = False) -> np.ndarray:
    """Give a copy without the codes of items that are not eligible."""
    kept = codes.copy()
    for place, variable in enumerate(variables):
        if variable.only_if:
            kept[~eligible(variable, variables, codes, unknown=unknown), place] = NOT_CODED
    return kept


def implied_condition(coded: np.ndarray, others: Sequence[Variable], codes: np.ndarray) -> str:
    """Guess the `only_if` that a variable's blanks follow, or give "".

    `coded` marks the items that have a code for it, and `codes` are those of the `others`.
    """
    guesses = []
    for parent, column in zip(others, codes.T, strict=True):
        size = len(parent.codes) + 1  # the first place is for the items without a code
        items, filled = (np.bincount(cells + 1, minlength=size) for cells in (column, column[coded]))
        inside = np.r_[False, 2 * filled[1:] > items[1:]]
        outside = np.r_[False, items[1:] > 0] & ~inside
        if min(items[inside].sum(), items[outside].sum()) < _FEWEST_TO_GUESS_FROM:
            continue
        gaps, strays = (items - filled)[inside].sum(), filled[~inside].sum()
        if gaps <= 0.15 * items[inside].sum() and strays <= 0.1 * min(items[~inside].sum(), coded.sum()):
            sign, named = ("!=", outside) if inside.sum() > max(2, outside.sum()) else ("=", inside)
            values = ",".join(parent.codes[place] for place in np.flatnonzero(named[1:]))
            guesses.append((gaps + strays, f"{parent.name}{sign}{values}"))
    return min(guesses, key=lambda guess: guess[0], default=(0, ""))[1]
