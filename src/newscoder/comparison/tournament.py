"""Run every entrant through the plan, and keep each variable's best on the validation rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from newscoder.balancing import make_balancer
from newscoder.comparison.cells import Cell, Cells
from newscoder.comparison.result import Entrant
from newscoder.core.errors import NewscoderError, count
from newscoder.core.prediction import Prediction, joined
from newscoder.core.run import duration, remark, task, warn
from newscoder.stats.metrics import confusion, macro_f1
from newscoder.systems import make_system
from newscoder.systems.part import Part, check_recipe


@dataclass(frozen=True)
class _Leader:
    f1: float
    entrant: Entrant
    cell: Cell


@dataclass(frozen=True)
class Winners:
    entrants: dict[str, Entrant]
    parts: list[Part]
    predictions: dict[str, Prediction]
    """For the rows of the first test."""
    failures: list[str]


def hold_tournament(entrants: Sequence[Entrant], cells: Cells) -> Winners:
    """A tie goes to the entrant that was named first."""
    work = [[cell for round in cells.plan.rounds for cell in cells.of(e.recipe, round)] for e in entrants]
    failures: dict[str, None] = {}
    for entrant, its_cells in zip(entrants, work, strict=True):
        try:
            check_recipe(entrant.recipe, cells.plan.pool.variables, cells.context)
        except NewscoderError as error:
            cells.fail(its_cells, error)
    if len(cells.errors) == sum(map(len, work)):
        raise NewscoderError(next(iter(cells.errors.values())))
    for entrant, its_cells in zip(entrants, work, strict=True):
        _tell_of_failures(entrant, its_cells, cells, failures)

    seconds = _forecast([cell for its_cells in work for cell in its_cells], cells)
    leaders: dict[int, _Leader] = {}
    with task("Comparing", sum(seconds.values())) as advance:
        for entrant, its_cells in zip(entrants, work, strict=True):
            _prepare([cell for cell in its_cells if cell in seconds], cells)
            for cell in its_cells:
                if cell in seconds and cell.folder not in cells.errors:
                    cells.run(cell)
                advance(seconds.get(cell, 0))
            _tell_of_failures(entrant, its_cells, cells, failures)
            _challenge(
                leaders, entrant, [cell for cell in its_cells if cell.round is cells.plan.final], cells
            )
    if not leaders:
        raise NewscoderError(f"Every fit failed. {next(iter(failures))}")
    return _crowned(leaders, cells, list(failures))


def _forecast(work: Sequence[Cell], cells: Cells) -> dict[Cell, float]:
    """Announce the time, and give it for each cell that is still to do."""
    able = [cell for cell in work if cell.folder not in cells.errors]
    seconds = {cell: cells.seconds(cell) + 0.1 for cell in able if not cell.finished}
    once: dict[object, float] = {}  # cells share encoded texts, and the largest amount's translations
    for recipe in {id(cell.recipe): cell.recipe for cell in seconds}.values():
        data = cells.data(recipe.cleaning)
        once[recipe.balance] = max(make_balancer(recipe).seconds(data), once.get(recipe.balance, 0))
        once[recipe.system, recipe.cleaning] = make_system(recipe).seconds_to_prepare(
            data.texts, cells.context
        )
    if done := len(able) - len(seconds):
        remark(f"Resuming: {done:,} of {count(len(able), 'fit')} are already finished.")
    total = sum(seconds.values()) + sum(once.values())
    remark(f"Running {count(len(seconds), 'fit')}. Expected time: {duration(total)}.")
    return seconds


def _prepare(work: Sequence[Cell], cells: Cells) -> None:
    if work:
        recipe = work[0].recipe
        try:
            make_system(recipe).prepare(cells.data(recipe.cleaning).texts, cells.context)
        except Exception as error:  # as in a fit, one system's failure stops no other
            cells.fail(work, error)


def _tell_of_failures(
    entrant: Entrant, its_cells: Sequence[Cell], cells: Cells, told: dict[str, None]
) -> None:
    for error in dict.fromkeys(
        cells.errors[cell.folder] for cell in its_cells if cell.folder in cells.errors
    ):
        if (message := f"{entrant.label} failed: {error}") not in told:
            told[message] = None
            warn(message)


def _challenge(leaders: dict[int, _Leader], entrant: Entrant, finals: Sequence[Cell], cells: Cells) -> None:
    """Only the validation rows are looked at. Fits that lead on no variable leave the disk.

    A score counts for the share of rows that got a code, so that nobody wins by leaving hard ones blank.
    """
    plan, rows = cells.plan, cells.plan.validation
    weights = None if plan.pool.weights is None else plan.pool.weights[rows]
    answers = cells.answers(entrant.recipe, [*plan.folds, plan.final])
    before = {leader.cell for leader in leaders.values()}
    for cell in finals:
        for column in (column for column in cell.columns if not answers[column].error):
            size = len(plan.pool.variables[column].codes)
            human, given = plan.pool.targets[rows, column], answers[column].codes[rows]
            table = confusion(human, given, size, weights)
            answered = table.sum() / max(confusion(human, human, size, weights).sum(), 1e-9)
            f1 = float(macro_f1(table) * round(answered, 9))
            if column not in leaders or f1 > leaders[column].f1:
                leaders[column] = _Leader(f1, entrant, cell)
    for cell in {*before, *finals} - {leader.cell for leader in leaders.values()}:
        cells.forget_fit(cell)


def _crowned(leaders: dict[int, _Leader], cells: Cells, failures: list[str]) -> Winners:
    plan = cells.plan
    by_name = {plan.pool.variables[column].name: leaders[column] for column in sorted(leaders)}
    tested = np.isin(plan.final.scored, plan.test)
    parts = []
    predictions: dict[str, Prediction] = {}
    for cell in dict.fromkeys(leader.cell for leader in by_name.values()):
        names = [name for name, leader in by_name.items() if leader.cell is cell]
        parts.append(cells.part(cell).only(names))
        found, _ = cells.read(cell)
        predictions |= joined([{name: found[name] for name in names}], tested)
    return Winners({name: leader.entrant for name, leader in by_name.items()}, parts, predictions, failures)
