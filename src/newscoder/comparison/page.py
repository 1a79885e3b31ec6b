"""The page of a comparison."""

import math
from dataclasses import replace

from newscoder.comparison.result import Contest, EntrantScore, Standings, spelled
from newscoder.comparison.tables import scores_table, travel_tables, winners_table
from newscoder.core.training_set import Curve
from newscoder.pages.charts import curve_chart
from newscoder.pages.page import render

_SWEPT = ("amount", "probability")


def comparison_page(standings: Standings, quotes: bool) -> str:
    return render(
        "comparison/templates/comparison.html",
        standings=standings,
        winners=winners_table(standings),
        scores_table=scores_table,
        travel_tables=travel_tables,
        sweeps=sweeps,
        examples=_examples if quotes else lambda contest: {},
        chart=curve_chart,
        spelled=spelled,
    )


def sweeps(contest: Contest) -> list[Curve]:
    """Plot the validation scores of entrants that differ in one setting alone. 0 is no balancing."""
    results = [result for result in contest.results if result.part == "validation"]
    curves = []
    for setting in _SWEPT:
        families: dict[str, dict[float, EntrantScore]] = {}
        for result in results:
            settings = dict(result.entrant.recipe.balance_settings)
            if (value := settings.pop(setting, None)) is not None:
                rest = replace(result.entrant.recipe, balance_settings=settings)
                families.setdefault(repr(rest), {})[float(value)] = result
        for family in (family for family in families.values() if len(family) > 1):
            first = next(iter(family.values()))
            plain = replace(first.entrant.recipe, balance="none", balance_settings={})
            points = (
                dict(zip([0.0], (r for r in results if r.entrant.recipe == plain), strict=False)) | family
            )
            title = first.entrant.label.replace(
                spelled({setting: first.entrant.recipe.balance_settings[setting]}), f"{setting} varied"
            )
            curves.append(_curve(title, setting, dict(sorted(points.items()))))
    return curves


def _curve(title: str, setting: str, points: dict[float, EntrantScore]) -> Curve:
    lines = {
        name: [math.nan if result.f1 is None else getattr(result.scores, field) for result in points.values()]
        for name, field in (("precision", "precision"), ("recall", "recall"), ("F1", "macro_f1"))
    }
    return Curve(title, f"{setting} (macro scores on validation)", list(points), lines)


def _examples(contest: Contest) -> dict[str, list[tuple[str, str]]]:
    """Give originals and their synthetic versions for each method: the winner's, or else the first."""
    logs = sorted(
        (r for r in contest.results if r.part == "validation"), key=lambda result: not result.chosen
    )
    found: dict[str, list[tuple[str, str]]] = {}
    for result in (result for result in logs if result.log.synthetic):
        found.setdefault(result.entrant.recipe.balance, list(result.log.synthetic))
    return found
