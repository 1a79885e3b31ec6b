"""From every cell's codes to scores, paired intervals and drops."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from newscoder.comparison.cells import Cells, GivenCodes
from newscoder.comparison.mistakes import TextMeasures, analyse_mistakes, measures_of
from newscoder.comparison.plan import SplitPlan
from newscoder.comparison.result import Contest, Entrant, EntrantScore, MistakeAnalysis, PartName
from newscoder.core.run import track
from newscoder.core.scores import Scores, Verdict
from newscoder.core.variable import MIN_EXAMPLES, NOT_CODED, Variable
from newscoder.dataset.study import Study
from newscoder.stats.metrics import interval, macro_f1, resampled_confusions, score


@dataclass(frozen=True)
class _Trial:
    """A set of rows on which every entrant is scored."""

    part: PartName
    context: str | None
    rows: np.ndarray
    home: np.ndarray | None
    """For a foreign context, the rows that show what the same fit scores at home."""
    answers: Sequence[Sequence[GivenCodes]]
    """By entrant, then by variable."""
    measures: TextMeasures | None = None


def judge(entrants: Sequence[Entrant], winners: Mapping[str, Entrant], cells: Cells) -> list[Contest]:
    plan = cells.plan
    trials = _trials(entrants, cells)
    trained_on = plan.pool.take(plan.final.train)
    contests = []
    for column, variable in track(list(enumerate(plan.pool.variables)), "Scoring"):
        winner = winners.get(variable.name)
        referee = _Referee(plan, column, cells.context.seed)
        by_trial = [referee.results(trial, entrants, winner) for trial in trials]
        contests.append(
            Contest(
                variable,
                [result for group in zip(*by_trial, strict=True) for result in group],
                winner,
                trained_on.counts(variable).tolist(),
                _people(plan.pool, variable),
                referee.mistakes(trials, entrants.index(winner)) if winner else {},
            )
        )
    return contests


def _trials(entrants: Sequence[Entrant], cells: Cells) -> list[_Trial]:
    plan, texts = cells.plan, [document.with_headline for document in cells.plan.pool.documents]
    main = [cells.answers(entrant.recipe, [*plan.folds, plan.final]) for entrant in entrants]
    trials = [_Trial("validation", None, plan.validation, None, main)]
    for name, rows in plan.tests.items():
        context, home = name if len(plan.tests) > 1 else None, None if rows is plan.test else plan.test
        trials.append(_Trial("test", context, rows, home, main, measures_of(texts, rows, plan.final.train)))
    for name, journey in plan.journeys.items():
        answers = [cells.answers(entrant.recipe, [journey.round]) for entrant in entrants]
        measures = measures_of(texts, journey.abroad, journey.train)
        trials.append(_Trial("held-out", name, journey.abroad, journey.home, answers, measures))
    return trials


@dataclass(frozen=True)
class _Referee:
    """Scores one variable."""

    plan: SplitPlan
    column: int
    seed: int

    @property
    def variable(self) -> Variable:
        return self.plan.pool.variables[self.column]

    def results(
        self, trial: _Trial, entrants: Sequence[Entrant], winner: Entrant | None
    ) -> list[EntrantScore]:
        answers = [group[self.column] for group in trial.answers]
        foreign = trial.home is not None
        results = []
        for entrant, answer in zip(entrants, answers, strict=True):
            result = EntrantScore(self.variable, entrant, entrant is winner, trial.part, trial.context)
            if answer.error:
                results.append(replace(result, error=answer.error))
                continue
            home = None if trial.home is None else self._score(trial.home, answer, foreign).macro_f1
            scores = self._score(trial.rows, answer, foreign)
            results.append(replace(result, scores=scores, home_f1=home, log=answer.log))
        if winner is None or (best := results[entrants.index(winner)].f1) is None:
            return results
        first = answers[entrants.index(winner)]
        for place, (result, answer) in enumerate(zip(results, answers, strict=True)):
            if result.f1 is not None and not result.chosen:
                lead, draws = best - result.f1, self._lead_draws(trial.rows, first, answer)
                results[place] = replace(result, lead=lead, lead_ci=interval(draws, lead))
        return results

    def mistakes(self, trials: Sequence[_Trial], winner: int) -> dict[str, MistakeAnalysis]:
        """Analyse each test by itself, and the held-out contexts together."""
        pieces: dict[str, list[tuple[TextMeasures, np.ndarray, np.ndarray]]] = {}
        for trial in trials:
            answer = trial.answers[winner][self.column]
            if trial.measures and not answer.error:
                name = (
                    "the held-out contexts" if trial.part == "held-out" else trial.context or "the test texts"
                )
                human = self.plan.pool.targets[trial.rows, self.column]
                pieces.setdefault(name, []).append((trial.measures, human, answer.codes[trial.rows]))
        return {name: analyse_mistakes(self.variable, group) for name, group in pieces.items()}

    def _truth(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        pool = self.plan.pool
        return (
            pool.targets[rows, self.column],
            self.plan.groups[rows],
            None if pool.weights is None else pool.weights[rows],
        )

    def _score(self, rows: np.ndarray, answer: GivenCodes, foreign: bool) -> Scores:
        """Macro scores over different sets of codes cannot be compared, so a context must have them all."""
        human, groups, weights = self._truth(rows)
        scores = score(self.variable, human, answer.codes[rows], groups, weights, self.seed)
        usual = self.plan.pool.counts(self.variable) >= MIN_EXAMPLES
        if foreign and any(
            is_usual and not code.n for code, is_usual in zip(scores.codes, usual, strict=True)
        ):
            return Scores(scores.n, Verdict.TOO_FEW, codes=scores.codes, confusion=scores.confusion)
        return scores

    def _lead_draws(self, rows: np.ndarray, first: GivenCodes, second: GivenCodes) -> np.ndarray:
        human, groups, weights = self._truth(rows)
        given = [first.codes[rows], second.codes[rows]]
        ours, theirs = resampled_confusions(
            human, given, len(self.variable.codes), groups, weights, self.seed
        )
        return macro_f1(ours) - macro_f1(theirs)


def _people(study: Study, variable: Variable) -> Scores | None:
    """Score every coder against every other. Each item counts once, however many coded it."""
    if study.codings is None or variable.name not in study.codings.positions:
        return None
    positions = study.codings.positions[variable.name]
    given = np.stack([(positions == code).sum(axis=1) for code in range(len(variable.codes))], axis=1)
    coders = (positions != NOT_CODED).sum(axis=1)
    given, coders = given[coders > 1], coders[coders > 1]
    if not len(given):
        return None
    shares = given / (coders * (coders - 1))[:, None]
    table = shares.T @ given - np.diag(shares.sum(axis=0))
    # The table is symmetric, so precision and recall both equal F1.
    f1 = float(macro_f1(table)) if np.count_nonzero(given.sum(axis=0)) > 1 else None
    accuracy = float(table.trace() / table.sum())
    return Scores(len(given), Verdict.NOT_VALIDATED, f1, precision=f1, recall=f1, accuracy=accuracy)
