"""A row for each item, with its prediction, its human code, its weight and its corrected outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from newscoder.archive.groups import factor_of
from newscoder.core.columns import HUMAN, SOURCE
from newscoder.core.run import filtering
from newscoder.core.variable import Variable
from newscoder.estimation.quantities import QuantityEstimator, of_all_items
from newscoder.estimation.shares import Estimator
from newscoder.stats.prevalence import MIN_CHECKED

CORRECTED_WARNING = (
    "A column VAR_corrected is only for the outcome of a linear model. As a predictor it gives slopes that "
    "are far too small: use `newscoder regress` for that."
)


@dataclass(frozen=True)
class ItemTable:
    """Call it for the table, which for a large archive takes time."""

    estimator: Estimator
    variables: Sequence[Variable]

    def __call__(self) -> pd.DataFrame:
        with filtering(lambda message: False):  # the result has these warnings already
            return self._table()

    def _table(self) -> pd.DataFrame:
        population, groups = self.estimator.population, self.estimator.groups
        archive, kept = population.archive, population.kept
        metadata = archive.frame.columns.drop(["text", *(v.name for v in self.variables)], errors="ignore")
        columns = {name: archive.frame[name].to_numpy()[kept] for name in metadata}
        coded = [groups.factors[place].name for place in self.estimator.coded_factors]
        for name in (factor.name for factor in groups.factors if factor.name not in coded):
            factor, levels = factor_of(archive, name, kept)
            columns[name] = np.array([*factor.levels, ""], dtype=object)[levels]
        by_article = self.estimator.by_article
        ours = pd.concat([pd.DataFrame(), *(_columns(self.estimator, v) for v in self.variables)], axis=1)
        theirs = pd.DataFrame(columns).rename(columns={name: name + SOURCE for name in ours})
        if not by_article or archive.article_ids is None:
            return pd.concat([theirs, ours], axis=1)
        units = theirs.drop(columns="id").groupby(ids := archive.article_ids[kept].to_numpy(), sort=False)
        alike = units.first().loc[:, (units.nunique() <= 1).all()].drop(columns="group", errors="ignore")
        table = alike.assign(units=units.size()).join(ours.groupby(ids, sort=False).mean())
        return table.rename_axis("id").reset_index()


def _columns(estimator: Estimator, variable: Variable) -> pd.DataFrame:
    """Where a variable has `only_if`, an item that is not eligible counts as one without the code."""
    population, numbers_only = estimator.population, estimator.by_article
    measure, rows = population.measure(variable), np.flatnonzero(population.kept)
    variable, quantity = measure.variable, of_all_items(measure)
    name, codes = variable.name, pd.array([*variable.codes, None, None], dtype="str")
    tables = {"": measure.given[rows, None] == np.arange(len(variable.codes))} if numbers_only else {}
    columns: dict[str, Any] = {} if numbers_only else {name: codes[measure.given[rows]]}
    if measure.sampled.sum() >= MIN_CHECKED or measure.weights[rows].all():
        corrected = QuantityEstimator(population, quantity, estimator.masses).tabulator.corrected_outcomes()
        tables |= {"_predicted": quantity.predicted[rows], "_corrected": corrected}
        if not numbers_only:
            columns[name + HUMAN] = codes[measure.human[rows]]
            columns[f"{name}_weight"] = np.where(measure.weights > 0, measure.weights, np.nan)[rows]
    for kind, table in tables.items():
        for place, code in enumerate(variable.codes):
            if variable.positive in (None, code):
                suffix = "" if variable.positive else f"_{code}"
                columns[f"{name}{kind}{suffix}"] = table[:, place].astype(float).round(6)
    return pd.DataFrame(columns)
