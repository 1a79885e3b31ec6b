"""The folder that `regress` writes: its report, tables and charts."""

import json
import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from newscoder.files.tables import write_table
from newscoder.pages.charts import COLOURS, drawing, embed
from newscoder.pages.page import render
from newscoder.pages.paper import write_latex, write_word
from newscoder.regression.result import INTERCEPT, MARKER, Coefficient, Regression
from newscoder.regression.series.charts import draw_autocorrelation, draw_course, draw_lags
from newscoder.regression.tables import MAX_PANELS, chart_caption, prospects, regression_tables

_FITS = (
    ("corrected", "o", COLOURS[0]),
    ("raw, uncorrected", "x", COLOURS[1]),
    ("checked items only", "s", COLOURS[5]),
)


def write_regression(regression: Regression, course: pd.DataFrame | None, folder: Path) -> None:
    """`course` has the periods of a regression over time."""
    (folder / MARKER).write_text(json.dumps(regression.to_dict(), indent=1), encoding="utf-8")
    write_table(folder / "coefficients.csv", [regression.to_frame()])
    if regression.marginal_effects:
        write_table(folder / "marginal_effects.csv", [regression.to_frame(marginal=True)])
    if regression.over_time and regression.over_time.effects:
        write_table(folder / "effects.csv", [regression.effects()])
    tables = regression_tables(regression)
    write_latex(tables, folder / "tables.tex")
    write_word(tables, folder / "tables.docx")
    charts = []
    for name, draw in _drawings(regression, course).items():
        (folder / "charts").mkdir(exist_ok=True)
        with drawing(6.5, 3) as figure:
            draw(figure)
            figure.savefig(folder / "charts" / f"{name}.png", dpi=300)
            figure.savefig(folder / "charts" / f"{name}.svg", metadata={"Date": None})
            charts.append((embed(figure), chart_caption(regression, name)))
    page = render(
        "regression/templates/regression.html",
        regression=regression,
        tables=tables,
        prospects=prospects(regression),
        charts=charts,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _drawings(regression: Regression, course: pd.DataFrame | None) -> dict[str, Callable[[Figure], None]]:
    facts = regression.over_time
    if facts is None or course is None:
        rows = [row for row in regression.coefficients if row.ci]
        rows = [row for row in rows if row.term != INTERCEPT] or rows
        return {"coefficients": partial(_draw, rows=rows[:MAX_PANELS])} if rows else {}
    drawings: dict[str, Callable[[Figure], None]] = {
        "series": partial(draw_course, course=course, facts=facts)
    }
    if facts.lags:
        drawings["lags"] = partial(draw_lags, regression=regression, facts=facts)
    drawings["autocorrelation"] = partial(draw_autocorrelation, facts=facts)
    return drawings


def _draw(figure: Figure, rows: Sequence[Coefficient]) -> None:
    """Each term has a panel of its own, since their scales differ."""
    columns = min(len(rows), 2 if len(rows) == 4 else 3)
    height = -(-len(rows) // columns)
    figure.set_figheight(0.5 + 1.25 * height)
    for place, row in enumerate(rows, 1):
        axes = figure.add_subplot(height, columns, place)
        axes.axvline(0, color="black", linewidth=0.6)
        fits = [(row.estimate, row.ci), (row.raw, row.raw_ci), (row.checked_only, row.checked_only_ci)]
        for line, ((estimate, ci), (_, marker, colour)) in enumerate(zip(fits, _FITS, strict=True)):
            if ci and estimate is not None:
                axes.hlines(line, *ci, color=colour)
                axes.plot(estimate, line, marker, color=colour, markersize=5)
        axes.set_title(textwrap.fill(row.term, 80 // columns, max_lines=2, placeholder="…"), fontsize=9)
        axes.set(ylim=(2.6, -0.6), yticks=[])
        axes.locator_params(axis="x", nbins=4)
        axes.spines["left"].set_visible(False)
    keys = [Line2D([], [], color=colour, marker=marker, label=name) for name, marker, colour in _FITS]
    figure.legend(handles=keys, loc="outside lower center", ncols=3)
