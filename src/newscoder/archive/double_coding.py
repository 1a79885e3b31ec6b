"""How well the people agree with each other, which limits what a review can promise."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from operator import itemgetter
from pathlib import Path
from typing import Any

import pandas as pd

from newscoder.archive.archive import Archive
from newscoder.archive.coded_sheets import CodedSheets
from newscoder.core.scores import Interval, Scores
from newscoder.core.sheet import find_column
from newscoder.core.variable import Variable
from newscoder.files.record import read_sidecar
from newscoder.stats.agreement import coder_agreement
from newscoder.study.settling import settle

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


def double_coding(variable: Variable, archive: Archive, sheets: CodedSheets) -> DoubleCoding:
    ordinary, doubtful = _in_sheets(variable, sheets)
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


def _in_sheets(variable: Variable, sheets: CodedSheets) -> list[Alpha]:
    if sheets.table["key"].duplicated().sum() < _FEWEST_ITEMS:
        return [_UNKNOWN, _UNKNOWN]
    variable = replace(variable, only_if="")
    records, alphas = sheets.records([variable]), []
    doubtful = records.of_items(sheets.picked)
    for among in (~doubtful, doubtful):
        settled = settle(records, [variable], among)
        shared = settled.shared_items()
        found = shared and coder_agreement(shared.positions[variable.name], settled.variables[0])
        alphas.append((found.alpha, found.alpha_ci) if found and found.items >= _FEWEST_ITEMS else _UNKNOWN)
    return alphas


def _lowest(*alphas: Alpha) -> Alpha:
    return min((alpha for alpha in alphas if alpha[0] is not None), key=itemgetter(0), default=_UNKNOWN)
