"""The folder that `regress` writes: its report, tables and chart."""

import json
import textwrap
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from newscoder.files.tables import write_table
from newscoder.pages.charts import COLOURS, drawing, embed
from newscoder.pages.page import render
from newscoder.pages.paper import write_latex, write_word
from newscoder.regression.result import INTERCEPT, MARKER, Coefficient, Regression
from newscoder.regression.tables import prospects, regression_tables

_MAX_PANELS = 24
_FITS = (
    ("corrected", "o", COLOURS[0]),
    ("raw, uncorrected", "x", COLOURS[1]),
    ("checked items only", "s", COLOURS[5]),
)


def write_regression(regression: Regression, folder: Path) -> None:
    (folder / MARKER).write_text(json.dumps(regression.to_dict(), indent=1), encoding="utf-8")
    write_table(folder / "coefficients.csv", [regression.to_frame()])
    if regression.marginal_effects:
        write_table(folder / "marginal_effects.csv", [regression.to_frame(marginal=True)])
    tables = regression_tables(regression)
    write_latex(tables, folder / "tables.tex")
    write_word(tables, folder / "tables.docx")
    rows = [row for row in regression.coefficients if row.ci]
    rows = [row for row in rows if row.term != INTERCEPT] or rows
    chart = None
    if rows:
        (folder / "charts").mkdir()
        with drawing(6.5, 3) as figure:
            _draw(figure, rows[:_MAX_PANELS])
            figure.savefig(folder / "charts" / "coefficients.png", dpi=300)
            figure.savefig(folder / "charts" / "coefficients.svg", metadata={"Date": None})
            chart = embed(figure)
    page = render(
        "regression/templates/regression.html",
        regression=regression,
        tables=tables,
        prospects=prospects(regression),
        chart=chart,
        not_drawn=max(len(rows) - _MAX_PANELS, 0),
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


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
