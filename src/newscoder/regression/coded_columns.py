"""Which columns of a formula a machine coded, and their codes by the machine and by people."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from newscoder.archive.population import Population
from newscoder.archive.predictions import chance_columns
from newscoder.archive.variables import declaration
from newscoder.core.codes import as_number
from newscoder.core.errors import NewscoderError, some
from newscoder.core.run import warn
from newscoder.core.sheet import find_column
from newscoder.core.variable import Variable, code_key
from newscoder.regression.covariates import column_values
from newscoder.regression.expressions import FACTORS, Values
from newscoder.regression.formula import Formula
from newscoder.stats.imputation import CodedVariable

_FEW_VALUES = 5
"""A column of numbers with more different values is a score, unless the formula treats it as codes."""
_MAX_CODES = 50
_TELLING = 20
"""With this many checked items off the commonest value, a classifier would have made some mistake."""


@dataclass(frozen=True)
class CodedColumn:
    human: Values
    coded: CodedVariable
    chances: np.ndarray | None
    """Items x levels: the machine's probabilities."""
    only_if: str
    eligible: np.ndarray
    """The machine's chance that `only_if` holds."""


def coded_names(population: Population, names: Sequence[str], grouping: Sequence[str]) -> list[str]:
    """Take the columns that are declared as variables, and any other that people coded too.

    A sheet may also repeat the archive's metadata, which is known by being the same in every row.
    """
    archive, named = population.archive, population.settings.variables

    is_declared = partial(_is_declared, population)

    def is_answered(name: str) -> bool:
        declared = declaration(archive, population.codebook, name)
        columns = [name, *([declared.choice_of] if declared else [])]
        return any(find_column(column, population.coded_columns) for column in columns)

    of_marks = [name for name in names if population.marked_variable(name)]
    if groups := [name for name in grouping if population.is_variable(name)]:
        raise NewscoderError(
            f'A machine coded "{groups[0]}", so it cannot define clusters or fixed effects. Make it a term.'
        )
    names = [name for name in names if name not in of_marks]
    in_sheets = [name for name in names if is_answered(name) and name not in grouping]
    if lacking := [name for name in names if is_declared(name) and name not in in_sheets]:
        raise NewscoderError(
            f"A machine coded {some(lacking)}, and {population.sheets.pool.name} has no human codes "
            "to correct that with. Fill in that column for the sampled items."
        )
    # The record of our own output lists all its variables, so its other columns are metadata.
    guessed = [
        name
        for name in in_sheets
        if not is_declared(name)
        and not ((archive.meta or named) and find_column(name, archive.frame.columns))
    ]
    coded = [*(name for name in in_sheets if is_declared(name) or name in guessed), *of_marks]
    same = {name: cells for name in guessed if (cells := _if_same(population, name)) is not None}
    if not any(len(counts) > _FEW_VALUES or counts.iloc[1:].sum() >= _TELLING for counts in same.values()):
        return coded
    if list(same) == coded:
        warn(
            f"The machine and people agree on {some(same)} in every checked item. If the codes were copied "
            "from one table to the other, they show none of its mistakes, and nothing is corrected."
        )
    return [name for name in coded if name not in same] or coded


def _is_declared(population: Population, name: str) -> bool:
    archive, named = population.archive, population.settings.variables
    column = find_column(name, archive.frame.columns)
    marked = column and (chance_columns(archive, column) or column in archive.merged)
    return bool(marked or declaration(archive, population.codebook, name) or find_column(name, named))


def _if_same(population: Population, name: str) -> pd.Series | None:
    """Count the values of a column that is the same in the sheets as in the archive."""
    archive, rows = population.archive, population.sheets.pool.rows
    if (machine := archive.machine_cells(name)) is None:
        return None
    given = rows[["id", find_column(name, rows.columns)]].replace("", np.nan).dropna()
    theirs, ours = given.iloc[:, 1].map(_key), machine.iloc[archive.find(given["id"])].map(_key)
    return theirs.value_counts() if theirs.tolist() == ours.tolist() else None


def _key(cell: object) -> str:
    number = as_number(str(cell))
    return code_key(str(cell)) if number is None else f"{number:.6g}"


def coded_column(
    population: Population, formula: Formula, name: str, rows: np.ndarray | slice
) -> CodedColumn:
    if marked := population.marked_variable(name):
        return _marked_number(population, marked, rows)
    archive = population.archive
    declared = declaration(archive, population.codebook, name)
    cells = archive.machine_cells(name)
    if declared and declared.level != "interval" and declared.codes:
        return _codes(population, name, rows, is_factor=True)
    if cells is None:
        cells = pd.Series(np.nan, archive.frame.index, name=name)
    machine = column_values(cells, tuple(population.settings.missing), archive.name)
    answers = population.sheets.pool.rows[find_column(name, population.sheets.pool.rows.columns)].fillna("")
    human = column_values(
        answers.droplevel(0), tuple(population.settings.missing), population.sheets.pool.name
    )
    numbers = pd.unique(np.append(machine.data, human.data))
    numbers = numbers[~np.isnan(numbers)]
    limit = _MAX_CODES if _is_used_as_codes(formula, name) else _FEW_VALUES
    if machine.levels or (len(numbers) <= limit and (numbers % 1 == 0).all()):
        return _codes(population, name, rows, is_factor=bool(machine.levels or human.levels))
    if human.levels:
        raise NewscoderError(
            f'The machine gave "{name}" scores, and people gave it words such as "{human.levels[0]}". '
            f"Write their codes as numbers, or call the scores {name}_p_CODE and put codes in {name}."
        )
    return _scores(population, name, machine.data[rows], rows)


def _is_used_as_codes(formula: Formula, name: str) -> bool:
    return any(
        {*each.functions} & {*FACTORS}
        or any(isinstance(node, ast.Eq | ast.NotEq | ast.In) for node in ast.walk(each.tree))
        for each in formula.expressions
        if name in each.columns
    )


def _codes(population: Population, name: str, rows: np.ndarray | slice, is_factor: bool) -> CodedColumn:
    measure = population.measure(population.variable(name))
    variable, chances = measure.variable, measure.machine.probabilities[rows].astype(float)
    if len(variable.codes) < 2:
        raise NewscoderError(
            f'"{name}" has the code {variable.codes[0]} for all items, so it cannot enter a model.'
        )
    human, machine = (
        np.where(codes < 0, np.nan, codes)[rows] for codes in (measure.human, measure.machine.codes)
    )
    values = Values(
        human,
        variable.codes,
        is_factor=is_factor and len(variable.codes) > 2,
        positive=variable.positive_index,
        is_ordered=variable.level != "nominal",
        labels=variable.code_labels,
    )
    coded = CodedVariable(
        human, machine, chances if len(variable.codes) > 2 else chances[:, 1:], len(variable.codes)
    )
    return CodedColumn(values, coded, chances, " and ".join(measure.base), measure.eligible[rows])


def _scores(population: Population, name: str, machine: np.ndarray, rows: np.ndarray | slice) -> CodedColumn:
    """The machine's score may be on any scale, such as a probability where people said 0 or 1."""
    human = population.numbers(name)[rows]
    given = np.isfinite(machine)
    scores = np.where(given, machine, machine[given].mean() if given.any() else 0)
    coded = CodedVariable(human, machine, scores[:, None], 2 if Values(human).is_discrete else 0)
    declared = declaration(population.archive, population.codebook, name)
    base = [each.text for each in population.domain]
    if declared and declared.only_if:
        base.insert(0, declared.only_if)
    return CodedColumn(Values(human), coded, None, " and ".join(base), given.astype(float))


def _marked_number(population: Population, variable: Variable, rows: np.ndarray | slice) -> CodedColumn:
    """The model is about the items that truly have such a number, so misses and false finds count too."""
    if variable.kind != "number" or variable.per == "event" or variable.multiple:
        raise NewscoderError(
            f'"{variable.name}" is in a table of marks, of which a regression takes only the numbers that an '
            "item has at most once.",
            "For its corrected mean or shares by period, use estimate with --by.",
        )
    if not population.marks.has_people(variable):
        raise NewscoderError(
            f'{population.given.name} has no human answers for "{variable.name}" to correct the machine '
            "with. Fill in that column for the sampled items.",
            "Or give people's table of marks with --marks.",
        )
    measure = population.measure(population.marks.having_any(variable))
    machine, human = (
        np.where(codes == 1, sums / np.maximum(counts, 1), np.nan)[rows]
        for (counts, sums, *_), codes in zip(
            population.marks.numbers(variable), (measure.machine.codes, measure.human), strict=True
        )
    )
    if np.isnan(human).all():
        raise NewscoderError(f'People found no "{variable.name}" in any checked item. Check more items.')
    # The machine's slips, such as a year for an age, would drown what its other numbers tell.
    scores = np.where(np.isnan(machine), np.nanmean(human), machine.clip(np.nanmin(human), np.nanmax(human)))
    chance = (measure.eligible * measure.machine.probabilities[:, 1])[rows]
    condition = " and ".join([*measure.base, f'"has a number for {variable.name}"'])
    return CodedColumn(Values(human), CodedVariable(human, machine, scores[:, None]), None, condition, chance)
