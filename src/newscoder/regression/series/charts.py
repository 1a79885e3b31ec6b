"""The charts of a regression over time: the series, the lags, and the autocorrelation of the residuals."""

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from newscoder.pages.charts import COLOURS
from newscoder.regression.result import OverTime, Regression


def draw_course(figure: Figure, course: pd.DataFrame, facts: OverTime) -> None:
    outcome, fitted, *counts = course.columns
    figure.set_figheight(2.4 + 1.2 * len(counts))
    panels = figure.subplots(
        1 + len(counts), sharex=True, squeeze=False, height_ratios=[2, *[1] * len(counts)]
    )
    top, *others = panels[:, 0]
    top.plot(course[outcome], color=COLOURS[5], linewidth=0.7, label=outcome)
    top.plot(course[fitted], color=COLOURS[0], linewidth=1, label=fitted)
    if facts.excess:
        top.axvspan(*pd.to_datetime([facts.excess.first, facts.excess.last]), color=COLOURS[1], alpha=0.2)
    top.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    for axes, name in zip(others, counts, strict=True):
        axes.plot(course[name], color=COLOURS[1], linewidth=0.7)
        axes.set_title(name, loc="left")
    top.xaxis.set_major_locator(dates := AutoDateLocator())
    top.xaxis.set_major_formatter(ConciseDateFormatter(dates))


def draw_lags(figure: Figure, regression: Regression, facts: OverTime) -> None:
    rows = {row.term: row for row in regression.coefficients}
    figure.set_figheight(2.3 * len(facts.lags))
    for place, (label, terms) in enumerate(facts.lags.items(), 1):
        axes = figure.add_subplot(len(facts.lags), 1, place)
        axes.axhline(0, color="black", linewidth=0.6)
        for row in (rows[term] for term in terms if term in rows):
            if row.ci and row.estimate is not None:
                lag = int(row.term.rpartition(" ")[2].rstrip(")"))
                axes.vlines(lag, *row.ci, color=COLOURS[0])
                axes.plot(lag, row.estimate, "o", color=COLOURS[0], markersize=4)
        axes.set(title=label, xlabel=f"{facts.per}s later", ylabel="coefficient")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def draw_autocorrelation(figure: Figure, facts: OverTime) -> None:
    figure.set_figheight(2)
    axes, chance = figure.subplots(), 1.96 / np.sqrt(facts.rows)
    axes.axhspan(-chance, chance, color=COLOURS[5], alpha=0.15, linewidth=0)
    axes.axhline(0, color="black", linewidth=0.6)
    axes.vlines(np.arange(1, len(facts.autocorrelation) + 1), 0, facts.autocorrelation, color=COLOURS[0])
    axes.set(xlabel=f"{facts.per}s apart", ylabel="correlation")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
