"""From coders' answers to one code for each item.

1. Each coder counts once, with their last answer, and only where their own codes meet the `only_if`.
2. The majority wins. A tie is no code. One who says "cannot be coded" abstains.
3. A decision overrides the majority.
4. A machine never votes with people.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np
import pandas as pd

from newscoder.core.codebook import for_analysis, merged
from newscoder.core.codes import meant_codes, with_codes
from newscoder.core.eligibility import check_conditions, eligible, only_eligible
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.variable import NOT_CODED, Variable, code_key
from newscoder.study.ballots import Ballots
from newscoder.study.records import Records

_UNCODABLE = -2


@dataclass(frozen=True)
class SharedItems:
    """Each coder's codes, for the items that several coded. The coder `final` is not among them."""

    ids: tuple[str, ...]
    coders: tuple[str, ...]
    positions: Mapping[str, np.ndarray]
    """By variable, items x coders: the position of the code given, or `NOT_CODED`."""
    decisions: Mapping[str, np.ndarray] = field(default_factory=dict)
    """By variable, the position of each item's code by `final`."""
    comments: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """By id and coder."""


@dataclass(frozen=True)
class Settled:
    """Every matrix is items x variables, unless it says otherwise."""

    ballots: Ballots
    variables: Sequence[Variable]
    """As they were asked for, with any further code that somebody gave."""
    codes: np.ndarray
    """The position of the people's code, or `NOT_CODED`."""
    tied: np.ndarray
    decided: np.ndarray
    uncodable: np.ndarray
    """Where the answer is "cannot be coded"."""
    violations: np.ndarray
    """Where a coder gave a code although their own codes do not meet the `only_if`."""
    votes: np.ndarray
    """Ballots x variables: each coder's code."""
    machine_codes: np.ndarray | None

    @property
    def ids(self) -> list[str]:
        return self.ballots.ids

    @cached_property
    def ruled_out(self) -> np.ndarray:
        """Mark where by the people's codes a variable's `only_if` does not hold."""
        columns = [~eligible(v, self.variables, self.codes, unknown=True) for v in self.variables]
        return np.array(columns, dtype=bool).reshape(self.codes.shape[::-1]).T

    @cached_property
    def disputed(self) -> np.ndarray:
        """Mark where people differ, whether or not a majority or a decision settles it."""
        people, shape = ~self.ballots.is_final, self.codes.shape
        votes, items = self.votes[people], self.ballots.item[people]
        highest, dissent = np.full(shape, NOT_CODED), np.zeros(shape, dtype=bool)
        np.maximum.at(highest, items, votes)
        np.logical_or.at(dissent, items, (votes != NOT_CODED) & (votes != highest[items]))
        return dissent

    def ids_where(self, items: np.ndarray) -> tuple[str, ...]:
        return tuple(self.ids[item] for item in np.flatnonzero(items).tolist())

    def shared_items(self) -> SharedItems | None:
        """A ballot with no code does not count."""
        ballots = self.ballots
        counts = ~ballots.is_final & (self.votes != NOT_CODED).any(axis=1)
        shared = counts & (np.bincount(ballots.item[counts], minlength=len(self.ids))[ballots.item] > 1)
        if not shared.any():
            return None
        items, rows = np.unique(ballots.item[shared], return_inverse=True)
        coders, columns = np.unique(ballots.coder[shared], return_inverse=True)
        tables = np.full((len(self.variables), len(items), len(coders)), NOT_CODED)
        tables[:, rows, columns] = self.votes[shared].T
        decisions = np.full(self.codes.shape, NOT_CODED)
        decisions[ballots.item[ballots.is_final]] = self.votes[ballots.is_final]
        names = [variable.name for variable in self.variables]
        return SharedItems(
            tuple(self.ids[item] for item in items),
            tuple(ballots.coders[coder] for coder in coders),
            dict(zip(names, tables, strict=True)),
            dict(zip(names, decisions[items].T, strict=True)),
            {
                (self.ids[ballots.item[ballot]], ballots.coders[ballots.coder[ballot]]): comment
                for ballot, comment in ballots.comments().items()
                if shared[ballot]
            },
        )


def settle(
    records: Records,
    variables: Sequence[Variable] | None = None,
    among: np.ndarray | None = None,
    ids: Sequence[str] | None = None,
) -> Settled:
    """Settle the items of the readings `among`, or those of `ids` in that order.

    `variables` have one code for each item, as `for_analysis` gives them. The default is those that
    coders were asked.
    """
    ballots = Ballots.of(records, among, ids)
    if variables is None:
        variables = [variable for variable in for_analysis(records.variables) if not variable.group_of]
    variables = [_completed(variable, records) for variable in variables]
    check_conditions(variables, codes_are_listed=False)

    given = _votes(ballots, variables, by_machine=False)
    # A coder answers for their own reading of the parent, and the settled code for the settled parent.
    votes = only_eligible(variables, np.maximum(given, NOT_CODED), unknown=True)
    codes, tied, decided, uncodable = _count(ballots, variables, np.where(given == _UNCODABLE, given, votes))
    machine_codes = None
    if records.annotations["by_machine"].any():
        machine_codes = _count(ballots, variables, _votes(ballots, variables, by_machine=True))[0]

    violations = np.zeros(codes.shape, dtype=bool)
    for place, variable in enumerate(variables):
        counted = (
            codes[:, place] if machine_codes is None else np.r_[codes[:, place], machine_codes[:, place]]
        )
        variable = with_codes(variable, variable.codes, [(counted == code).sum() for code in (0, 1)])
        variables[place] = variable
        wrong = (given[:, place] >= 0) & (votes[:, place] == NOT_CODED)
        if variable.positive is not None:  # many sheets say "no" where the question was not asked
            wrong &= given[:, place] == variable.positive_index
        violations[ballots.item[wrong], place] = True
        tied[:, place] &= eligible(variable, variables, codes, unknown=True)
    return Settled(ballots, variables, codes, tied, decided, uncodable, violations, votes, machine_codes)


def _completed(variable: Variable, records: Records) -> Variable:
    """Add the codes and labels that the records have and the variable lacks."""
    source = records.variable(variable.name)
    if not source or variable.choice_of or variable.group_of:
        return variable
    source = merged(replace(source, recode=variable.recode))
    used = set(records.annotations["value"].iloc[records.rows_of(source.name)].unique())
    listed = set(map(code_key, variable.codes))
    further = [
        code
        for code, key in meant_codes(source.codes, variable).items()
        if key not in listed and (code in used or not listed)
    ]
    codes = (*variable.codes, *further)
    labels = {
        code_key(code): label for code, label in [*source.code_labels.items(), *variable.code_labels.items()]
    }
    return replace(
        variable,
        codes=codes,
        label=variable.label or source.label,
        code_labels={code: labels[code_key(code)] for code in codes if labels.get(code_key(code))},
        missing=tuple(dict.fromkeys([*source.missing, *variable.missing])),
    )


def _votes(ballots: Ballots, variables: Sequence[Variable], by_machine: bool) -> np.ndarray:
    """Give ballots x variables, with the position of a code, `NOT_CODED` or `_UNCODABLE`."""
    votes = np.full((len(variables), len(ballots.item)), NOT_CODED, dtype=np.int32)
    for column, variable in zip(votes, variables, strict=True):
        whole = variable.choice_of or variable.group_of
        answers = ballots.answers(variable.name, *filter(None, [whole]), by_machine=by_machine)
        names, values = answers["variable"].array, answers["value"].array
        positions = np.full(len(answers), NOT_CODED, dtype=np.int32)
        for name in names.unique():
            rows = np.asarray(names == name)
            used, value_of_row = np.unique(values.codes[rows], return_inverse=True)
            source = ballots.records.variable(name) or variable
            found = _positions(values.categories[used].tolist(), source, variable)
            positions[rows] = np.array(found)[value_of_row]
        ballot = answers["ballot"].to_numpy()
        np.maximum.at(column, ballot, positions)  # one tick among others is enough
        column[ballot[positions == _UNCODABLE]] = _UNCODABLE
    return votes.T


def _positions(values: Sequence[str], source: Variable, variable: Variable) -> list[int]:
    """Give the position among the variable's codes that each value of `source` stands for."""
    uncodable = set(map(code_key, source.uncodable))
    codes = [value for value in values if code_key(value) not in uncodable]
    if variable.choice_of and source.multiple:
        ticks = ticks_of(variable, source)
        found = {code: int(code_key(code) in ticks) for code in codes}
    elif variable.group_of and source.kind == "text":
        found = _groups(codes, variable)
    else:
        position = {code_key(code): place for place, code in enumerate(variable.codes)}
        meant = meant_codes(list(filter(None, codes)), variable)
        found = {code: position.get(meant.get(code, ""), NOT_CODED) for code in codes}
    return [found.get(value, _UNCODABLE) for value in values]


def ticks_of(choice: Variable, source: Variable | None) -> set[str]:
    """Give the keys of the codes that make one choice 1. They may have been renumbered since it was made."""
    if source and source.code_ids:
        same = [
            each for each in for_analysis([replace(source, only_if="")]) if each.identity == choice.identity
        ]
        return {code_key(code) for each in same for code in each.choice_codes}
    return set(map(code_key, choice.choice_codes))


def _groups(answers: Sequence[str], variable: Variable) -> dict[str, int]:
    """An answer that is listed word for word goes to that group, and any other to the first that fits."""
    patterns = [
        (code_key(each), place)
        for place, wordings in enumerate(variable.groups.values())
        for each in wordings
    ]
    exact = {code_key(group): place for place, group in enumerate(variable.groups)} | dict(patterns)
    found = {"": NOT_CODED}
    for answer in filter(None, answers):
        key = code_key(answer)
        fitting = (place for each, place in patterns if fnmatchcase(key, each.replace("[", "[[]")))
        found[answer] = exact.get(key, next(fitting, NOT_CODED))
    if left := [f'"{answer[:40]}"' for answer, place in found.items() if answer and place == NOT_CODED]:
        raise NewscoderError(
            f'No group of "{variable.group_of}" holds {count(len(left), "answer")}: {some(left, 8)}. '
            'Add them to its groups in the codebook, or end those with other = ["*"].'
        )
    return found


def _count(
    ballots: Ballots, variables: Sequence[Variable], votes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Give the items' codes, and mark those that are tied, decided, and cannot be coded."""
    size, items, final = len(ballots.ids), ballots.item, ballots.is_final
    codes = np.full((len(variables), size), NOT_CODED)
    tied, decided, uncodable = np.zeros((3, len(variables), size), dtype=bool)
    for place, column in enumerate(votes.T):
        cast = ~final & (column >= 0)
        codes[place] = _majority(items[cast], column[cast], size)
        tied[place, items[cast]] = codes[place, items[cast]] == NOT_CODED
        uncodable[place, items[column == _UNCODABLE]] = True
        uncodable[place, items[cast]] = False
        decides = final & (column != NOT_CODED)
        codes[place, items[decides]] = np.maximum(column[decides], NOT_CODED)
        uncodable[place, items[decides]] = column[decides] == _UNCODABLE
        decided[place, items[decides]] = True
    return only_eligible(variables, codes.T, unknown=True), (tied & ~decided).T, decided.T, uncodable.T


def _majority(owners: np.ndarray, codes: np.ndarray, size: int) -> np.ndarray:
    """Give each owner its commonest code, or `NOT_CODED` where two are level."""
    winners = np.full(size, NOT_CODED)
    winners[owners] = codes
    disputed = np.isin(owners, owners[winners[owners] != codes])
    tallies: dict[int, Counter[int]] = {}
    for owner, code in zip(owners[disputed].tolist(), codes[disputed].tolist(), strict=True):
        tallies.setdefault(owner, Counter())[code] += 1
    for owner, tally in tallies.items():
        (code, most), (_, next_most) = tally.most_common(2)
        winners[owner] = code if most > next_most else NOT_CODED
    return winners


def codes_frame(settled: Settled) -> pd.DataFrame:
    """Give a row for each item, with its settled codes as text and a blank where there is none."""
    columns = {
        variable.name: np.array([*variable.codes, ""], dtype=object)[column]
        for variable, column in zip(settled.variables, settled.codes.T, strict=True)
    }
    return pd.DataFrame({"id": settled.ids, **columns}, dtype=object)
