"""How well the people agree with each other, which limits what a review can promise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from newscoder.archive.archive import Archive
from newscoder.archive.coded_sheets import CodedSheets
from newscoder.core.scores import Interval, Scores
from newscoder.core.sheet import find_column
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.dataset.column_codes import read_variable
from newscoder.dataset.votes import Votes
from newscoder.files.record import read_sidecar
from newscoder.stats.agreement import coder_agreement

Alpha = tuple[float | None, Interval | None]

_UNKNOWN: Alpha = None, None
_FEWEST_ITEMS = 20


@dataclass(frozen=True)
class DoubleCoding:
    people_alpha: float | None
    """On ordinary items: the lowest that the training sheets, an earlier merge or these sheets show."""
    people_alpha_ci: Interval | None
    reviewer_alpha: float | None
    """On the doubtful items alone, where it is bound to be lower."""
    reviewer_alpha_ci: Interval | None


def double_coding(
    variable: Variable, archive: Archive, sheets: CodedSheets, missing: Sequence[str]
) -> DoubleCoding:
    ordinary, doubtful = _in_sheets(variable, sheets, missing)
    scores, merged = model_scores(variable, archive), _noted_by_merge(variable, archive)
    trained = (scores.people_alpha, scores.people_alpha_ci) if scores else _UNKNOWN
    return DoubleCoding(
        *_lowest(ordinary, trained, (merged.get("people_alpha"), merged.get("people_alpha_ci"))),
        *_lowest(doubtful, (merged.get("reviewer_alpha"), merged.get("reviewer_alpha_ci"))),
    )


def model_scores(variable: Variable, archive: Archive) -> Scores | None:
    scores = archive.meta.scores if archive.meta else {}
    return scores.get(find_column(variable.name, scores) or "")


def _noted_by_merge(variable: Variable, archive: Archive) -> Mapping[str, Any]:
    if not (archive.meta and archive.merged):
        return {}
    source = archive.sources[0]
    facts = source.attrs["newscoder"] if isinstance(source, pd.DataFrame) else read_sidecar(Path(source))
    variables = (facts or {}).get("merged", {}).get("variables", {})
    return dict(variables.get(find_column(variable.name, variables), {}))


def _in_sheets(variable: Variable, sheets: CodedSheets, missing: Sequence[str]) -> list[Alpha]:
    pool = sheets.pool
    keys = list(dict.fromkeys(pool.keys))
    if len(pool.keys) - len(keys) < _FEWEST_ITEMS or not (read := read_variable(pool, variable, missing)):
        return [_UNKNOWN, _UNKNOWN]
    votes, alphas = Votes.of(pool, keys, keys), []
    doubtful = np.isin(pool.keys, np.array(pool.keys)[sheets.picked])
    for rows in (~doubtful, doubtful):
        table = np.full((len(keys), len(votes.coders)), NOT_CODED)
        ballots = np.where(
            votes.is_final, NOT_CODED, votes.ballots(np.where(rows, read.positions, NOT_CODED))
        )
        table[votes.item_of_ballot, votes.coder_of_ballot] = ballots
        found = coder_agreement(table, read.variable)
        alphas.append((found.alpha, found.alpha_ci) if found.items >= _FEWEST_ITEMS else _UNKNOWN)
    return alphas


def _lowest(*alphas: Alpha) -> Alpha:
    return min((own for own in alphas if own[0] is not None), key=itemgetter(0), default=_UNKNOWN)
