"""Pick the items of a coded archive that people should review."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from newscoder.archive.answers import INELIGIBLE
from newscoder.archive.double_coding import double_coding, model_scores
from newscoder.archive.population import Population
from newscoder.archive.predictions import chance_columns
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.prediction import Prediction
from newscoder.core.recommendations import NEARLY_ALL
from newscoder.core.run import track, warn
from newscoder.core.scores import RELIABLE_ALPHA
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.stats.prevalence import MIN_CHECKED
from newscoder.stats.review_plan import ReviewForecast, fewest_items


@dataclass(frozen=True)
class Outlook:
    """The forecast for one variable: of alpha, or of the share of positive items that people have read."""

    now: float | None
    expected: float | None
    """Once the review is done."""
    items_alone: int | None
    """What the goal would take for this variable by itself."""
    people_alpha: float | None


@dataclass(frozen=True)
class Review:
    target: float | None
    recall: float | None
    share: float
    """Of all items, those to review."""
    variables: dict[str, Outlook]
    abstained: int
    """The items at the top, which the model left blank."""
    sampled: int
    """The items that are needed too, and have codes from a random sample."""
    waiting: int
    """The items that are needed too, and are still blank in an earlier sheet."""


def check_goal(n: int | None, target: float | None, recall: float | None) -> None:
    if sum(goal is not None for goal in (n, target, recall)) > 1:
        raise NewscoderError(
            "A review has one goal: an alpha, a recall or a number of items.",
            "Give only one of --target, --recall and -n.",
        )
    for name, value in {"target": target, "recall": recall}.items():
        if value is not None and not 0 < value <= 1:
            raise NewscoderError(
                f"The {name} must be above 0 and at most 1, not {value:g}.",
                f"Write it as in --{name} {0.8 if name == 'target' else 0.95}.",
            )


def pick_for_review(
    population: Population,
    free: np.ndarray,
    sampled: np.ndarray,
    *,
    n: int | None = None,
    target: float | None = None,
    recall: float | None = None,
) -> tuple[np.ndarray, Review]:
    """Give rows of the archive, most useful first.

    `free` and `sampled` mark the items to pick from, and those of random samples, which cost nothing.
    """
    target = RELIABLE_ALPHA if n is None and target is None and recall is None else target
    rows = np.flatnonzero(population.kept)
    forecasts, blank = [], np.zeros(len(rows), dtype=bool)
    for variable in track(_variables(population, recall), "Forecasting"):
        forecast, abstained = _forecast(population, variable, rows, bool(recall))
        forecasts.append(forecast)
        blank |= abstained
    alone: list[int | None] = [None] * len(forecasts)
    marked = list(filter(population.has_model, population.marked_variables))
    if n is None and not forecasts:
        raise NewscoderError(
            "Nothing can forecast what a review of marks will reach, so it needs a number of items.",
            "Give it with -n, as in -n 200.",
        )
    if n is None:
        needs = [f.need_for_recall(recall) if recall else f.need_for_alpha(target or 0) for f in forecasts]
        picks, alone = fewest_items(needs), [len(fewest_items([need])) for need in needs]
    else:
        worths = [sum(forecast.useful() for forecast in forecasts)] if forecasts else []
        worths += [sum(population.marks.doubts(variable)[rows] for variable in marked)] if marked else []
        # Codes and marks take turns.
        picks = pd.unique(np.transpose([np.argsort(-worth, kind="stable") for worth in worths]).ravel())
    if not recall:
        picks = np.r_[np.flatnonzero(blank), picks[~blank[picks]]]
    waiting = picks[~(free | sampled)[rows[picks]]] if n is None else picks[:0]
    picks = picks[(free | sampled)[rows[picks]]]
    picks = picks[free[rows[picks]].cumsum() <= (n or len(picks))]
    size = int(free[rows[picks]].sum())

    outlooks = {
        forecast.variable.name: _outlook(forecast, np.r_[picks, waiting], items, bool(recall))
        for forecast, items in zip(forecasts, alone, strict=True)
    }
    _caution(population, forecasts, outlooks, target, recall)
    first, coded = int(blank[picks].sum()) if not recall else 0, int(sampled[rows[picks]].sum())
    return rows[picks], Review(target, recall, size / len(rows), outlooks, first, coded, len(waiting))


def _variables(population: Population, recall: float | None) -> list[Variable]:
    variables = [v for v in population.variables if population.archive.machine_cells(v.name) is not None]
    if recall and (many := [variable.name for variable in variables if variable.positive is None]):
        raise NewscoderError(
            f"Recall is that of a positive code, and {some(many)} does not have just two codes.",
            "Choose variables of two codes with -v.",
        )
    if single := [variable.name for variable in variables if len(variable.codes) < 2]:
        raise NewscoderError(
            f"{population.archive.name} has only one code in {some(single)}, so the others are unknown.",
            "List them in a --codebook, or choose other variables with -v.",
        )
    return variables


def _forecast(
    population: Population, variable: Variable, rows: np.ndarray, by_recall: bool
) -> tuple[ReviewForecast, np.ndarray]:
    """Give the forecast for these rows, and mark those that neither the model nor a person has coded."""
    archive, measure = population.archive, population.measure(variable)
    measure = measure.as_yes_or_no(variable) if by_recall else measure
    known, human, abstained = measure.known[rows], measure.human[rows], measure.abstained[rows]
    sampled = np.where(measure.sampled[rows] & population.trusts_model, human, NOT_CODED)
    scores = model_scores(variable, archive)
    if (sampled >= 0).sum() < MIN_CHECKED:
        _check_basis(population, variable, bool(scores and scores.alpha_ci))
    machine = Prediction(measure.machine.probabilities[rows], measure.machine.codes[rows])
    ruled_out = ~machine.answered & ~abstained  # by the model's own code for the variable's only_if
    forecast = ReviewForecast.of(
        measure.variable,
        machine,
        np.where(known, human, np.where(ruled_out, INELIGIBLE, NOT_CODED)),
        sampled,
        measure.weights[rows],
        scores,
        double_coding(variable, archive, population.given).people_alpha,
        archive.trained[rows],
    )
    return forecast, abstained & ~known


def _check_basis(population: Population, variable: Variable, is_scored: bool) -> None:
    """Without a random sample, a forecast rests on the model's confidence and its scores from training."""
    archive = population.archive
    hint = "Check a random sample first (newscoder sample --for validation), and give it with --codes."
    if not chance_columns(archive, variable.name):
        raise NewscoderError(
            f'{archive.name} has no column "{variable.name}_confidence", so nothing tells which codes are '
            "doubtful.",
            f"Add that column. Or: {hint}",
        )
    if not is_scored:
        warn(f"The forecasts take the confidence in {archive.name} on trust. {hint}")
    elif archive.meta and archive.meta.unlike_training:
        warn(f"The archive is unlike the training texts, so the forecasts may be far off. {hint}")


def _outlook(forecast: ReviewForecast, picks: np.ndarray, alone: int | None, by_recall: bool) -> Outlook:
    figures = forecast.recalls(picks) if by_recall else forecast.alphas(picks)
    now, after = (None if math.isnan(figure) else figure for figure in figures)
    return Outlook(now, after, alone, forecast.people_alpha)


def _caution(
    population: Population,
    forecasts: Sequence[ReviewForecast],
    outlooks: Mapping[str, Outlook],
    target: float | None,
    recall: float | None,
) -> None:
    limits = {f.variable.name: f.people_alpha for f in forecasts if f.people_alpha is not None}
    if low := [f"{name} ({alpha:.2f})" for name, alpha in limits.items() if target and alpha <= target]:
        warn(
            f"The people's own alpha is not above the target on {some(low, 12)}. A review is no better than "
            "its reviewer, so it cannot get further than that. Sharpen the codebook, or practise, first."
        )
    if whole := [
        forecast.variable.name
        for forecast in forecasts
        if (outlooks[forecast.variable.name].items_alone or -1)
        >= NEARLY_ALL * forecast.chances.any(axis=1).sum()
    ]:
        goal = f"a recall of {recall:g}" if recall else f"an alpha of {target:g}"
        warn(f"Only reading everything, or nearly so, would reach {goal} on {some(whole, 12)}.")
    if trained := int((population.archive.trained & population.kept & ~population.in_sheets).sum()):
        warn(
            f"The model learned from {count(trained, 'item')} of this archive, which people have coded "
            "already. Give their sheet with --known, here and to merge, and there is less to review."
        )
