"""The columns that a formula names, for the items that have them all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from newscoder.archive.groups import NO_GROUP, factor_of
from newscoder.archive.population import Population
from newscoder.core.columns import BY, CONFIDENCE, MODEL, PROBABILITY
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.run import warn
from newscoder.core.sheet import find_column
from newscoder.regression.coded_columns import (
    CodedColumn,
    coded_column,
    coded_names,
)
from newscoder.regression.covariates import column_values
from newscoder.regression.expressions import Lookup, Values
from newscoder.regression.formula import Formula
from newscoder.stats.imputation import CodedVariable

_DERIVED = (CONFIDENCE, PROBABILITY, MODEL, BY, "_corrected", "_predicted")
_ARTICLE = "article"


@dataclass(frozen=True, kw_only=True)
class Data:
    """Columns have the names that the formula gives them."""

    ids: pd.Index
    observed: Mapping[str, Values]
    coded: Mapping[str, CodedColumn]
    groups: Mapping[str, np.ndarray]
    """The levels of the fixed effects and the clusters, numbered from 0."""
    cluster: str | None
    conditions: Sequence[str]
    applies: CodedVariable | None
    """Whether the `conditions` hold, under which alone the coded variables have codes."""
    weights: np.ndarray
    gaps: np.ndarray
    """The weights that the few blanks and ties amid the sample would have had, and 0 for other items."""
    known: np.ndarray
    trusts_machine: bool
    description: str
    dropped: Mapping[str, int]
    left_out: int

    @property
    def size(self) -> int:
        return len(self.ids)

    @property
    def clusters(self) -> int | None:
        return int(self.groups[self.cluster].max()) + 1 if self.cluster else None

    def lookup(self, coder: str) -> Lookup:
        """Give the columns with the "human" or the "machine" codes."""

        def column(name: str) -> Values:
            if name in self.observed:
                return self.observed[name]
            return replace(self.coded[name].human, data=getattr(self.coded[name].coded, coder))

        return column


def gather(population: Population, formula: Formula, cluster: str | None) -> Data:
    archive, grouping = population.archive, [*formula.fixed_effects, *filter(None, [cluster])]
    names = coded_names(population, formula.columns, grouping)
    _refuse_uncorrectable(population, formula, names)
    observed = {
        n: _observed(population, n) for n in dict.fromkeys([*formula.columns, *grouping]) if n not in names
    }
    dropped = {
        n: int(blank)
        for n, values in observed.items()
        if (blank := np.isnan(values.data[population.kept]).sum())
    }
    kept = population.kept.copy()
    for name in dropped:
        kept &= ~np.isnan(observed[name].data)
    left_out, blanks = (
        int((population.kept & ~kept).sum()),
        some(f"{name} {n:,}" for name, n in dropped.items()),
    )
    if not kept.any():
        raise NewscoderError(
            f"Every item of {archive.name} has a blank in a column of the formula: {blanks}."
        )
    if left_out:
        warn(f"Left out {count(left_out, 'item')} with a blank: {blanks}.")
    rows = slice(None) if kept.all() else kept

    coded = {name: coded_column(population, formula, name, rows) for name in names}
    weighting = population.weighting(names)
    groups = {name: pd.factorize(observed[name].data[rows])[0] for name in grouping}
    if not cluster and population.articles is not None and np.bincount(population.articles[rows]).max() > 1:
        cluster, groups[_ARTICLE] = _ARTICLE, pd.factorize(population.articles[rows])[0]
    conditional = [column for column in coded.values() if column.only_if]
    return Data(
        ids=pd.Index(archive.frame["id"])[rows],
        observed={
            n: observed[n].take(rows).without_unused_levels() for n in formula.columns if n in observed
        },
        coded=coded,
        groups=groups,
        cluster=cluster,
        conditions=list(dict.fromkeys(column.only_if for column in conditional)),
        applies=_applies(conditional, weighting.weights[rows] > 0) if conditional else None,
        weights=(weighting.weights * weighting.sampled)[rows],
        gaps=(weighting.with_gaps * weighting.gaps)[rows],
        known=weighting.known[rows],
        trusts_machine=population.trusts_model,
        description=population.description,
        dropped=dropped,
        left_out=left_out,
    )


def _observed(population: Population, name: str) -> Values:
    """`year` is a number, and `month` and `week` are factors, unless the archive has such a column."""
    archive = population.archive
    if column := find_column(name, archive.frame.columns):
        return column_values(archive.frame[column], tuple(population.settings.missing), archive.name)
    factor, levels = factor_of(archive, name, population.kept)
    data = np.full(len(population.kept), np.nan)
    data[population.kept] = np.where(levels == NO_GROUP, np.nan, levels)
    values = Values(data, factor.levels, is_factor=True)
    return Values(values.numbers(name)) if factor.name == "year" else values


def _applies(columns: Sequence[CodedColumn], answered: np.ndarray) -> CodedVariable:
    """An item that people answered has no code only where the condition fails."""
    human = np.all([np.isfinite(column.coded.human) for column in columns], axis=0)
    machine = np.all([np.isfinite(column.coded.machine) for column in columns], axis=0)
    chance = np.min([column.eligible for column in columns], axis=0)
    return CodedVariable(
        np.where(answered, human, np.nan), machine.astype(float), chance[:, None].astype(float), 2
    )


def _refuse_uncorrectable(population: Population, formula: Formula, coded: Sequence[str]) -> None:
    """Each of these would bring the machine's mistakes into the model by the back door."""
    for name in formula.columns:
        stems = (name[:at] for suffix in _DERIVED if (at := name.casefold().rfind(suffix)) > 0)
        for stem in filter(lambda stem: find_column(stem, population.coded_columns), stems):
            raise NewscoderError(
                f'"{name}" is derived from the machine\'s codes, and would bias the model. '
                f"Write {stem} itself into the formula, and its mistakes are corrected."
            )
    if not coded:
        raise NewscoderError(
            f"People have coded none of the formula's columns, so there is nothing to correct. "
            f"{population.sheets.pool.name} has codes for {some(population.coded_columns, 12) or 'nothing'}."
        )
