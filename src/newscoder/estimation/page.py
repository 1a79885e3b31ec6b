"""The report of `estimate`, and its charts as files for a paper."""

import json
import re
import textwrap
from base64 import b64encode
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from newscoder.archive.groups import Factor
from newscoder.core.run import track
from newscoder.core.wording import p_value
from newscoder.estimation.item_table import CORRECTED_WARNING
from newscoder.estimation.result import Estimate, Findings, VariableFindings
from newscoder.pages.charts import COLOURS, drawing
from newscoder.pages.page import render

FEW_CHARTS = 12
"""Up to so many, each is a PNG too, and has one of its counts over time. Of more, only the first are PNG."""
_SHARE, _MEAN, _COUNT = "Share of items", "Mean", "Count"
_MAX_SERIES = 3
"""More lines than this get a panel each, since their bands would hide one another."""
_MAX_SHOWN = 60
"""A chart keeps this many rows or panels: those with the most items."""
_MAX_ROWS = 300
_WIDTH = 6.5


@dataclass(frozen=True)
class _Chart:
    name: str
    title: str
    rows: list[Estimate]
    quantity: str


def write_report(findings: Findings, folder: Path) -> None:
    """Write `report.html`, and each chart as SVG with a caption.."""
    (folder / "charts").mkdir()
    charts: dict[str, list[tuple[str, str]]] = defaultdict(list)
    captions: dict[str, str] = {}
    wanted = [chart for entry in findings.variables for chart in _charts(entry)]
    is_few = len(wanted) <= FEW_CHARTS
    if is_few and any(factor.days for factor in findings.factors):
        wanted = [each for chart in wanted for each in (chart, _of_counts(chart)) if each]
    with drawing(_WIDTH, 3) as figure:
        for chart in track(wanted, "Drawing charts"):
            in_full = is_few or len(captions) < FEW_CHARTS // 2
            _draw(figure, chart, findings.factors, anew=in_full)
            path = folder / "charts" / f"{_file_stem(chart, captions)}.svg"
            figure.savefig(path, metadata={"Date": None})
            if in_full:
                figure.savefig(path.with_suffix(".png"), dpi=300, pil_kwargs={"compress_level": 2})
            image = "data:image/svg+xml;base64," + b64encode(path.read_bytes()).decode()
            charts[chart.rows[0].variable].append((chart.title, image))
            captions[path.stem] = _caption(chart.title, chart.rows, findings)
    (folder / "charts" / "captions.json").write_text(json.dumps(captions, indent=1), encoding="utf-8")
    wording = {"corrected_warning": CORRECTED_WARNING, "p_value": p_value}
    page = render(
        "estimation/templates/findings.html",
        findings=findings,
        charts=charts,
        max_rows=_MAX_ROWS,
        **wording,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _charts(entry: VariableFindings) -> Iterator[_Chart]:
    """Give a chart for each code by group, or else one for all codes."""
    variable, grouped = entry.variable, entry.shown(groups=True)
    label = variable.label or variable.name
    base = f", among {entry.base}" if entry.base else ""
    if not grouped:
        rows = [row for row in entry.estimates or entry.means if row.group is None]
        yield _Chart(variable.name, label + base, rows, _SHARE if entry.estimates else _MEAN)
        return
    for code in entry.compared_codes:
        rows, is_mean = [row for row in grouped if row.code == code], entry.is_mean(code)
        title = f"Mean of {label}" if is_mean else f"{label} = {variable.describe(code)}"
        yield _Chart(f"{variable.name}-{code}", title + base, rows, _MEAN if is_mean else _SHARE)


def _of_counts(chart: _Chart) -> _Chart | None:
    """A count can rise while its share falls."""
    if chart.quantity != _SHARE or chart.rows[0].group is None:
        return None
    rows = [replace(row, raw=row.raw_count, estimate=row.count, ci=row.count_ci) for row in chart.rows]
    return _Chart(chart.name, f"Count of {chart.title}", rows, _COUNT)


def _caption(title: str, rows: Sequence[Estimate], findings: Findings) -> str:
    by = "" if rows[0].group is None else f", by {' and '.join(factor.name for factor in findings.factors)}"
    if not any(row.ci for row in rows):
        return f"{title}{by}: uncorrected figures from the classifier's codes."
    sentences = [f"{title}{by}: estimates with 95% intervals."]
    if any(row.raw is not None for row in rows):
        sentences.append("Crosses are the classifier's uncorrected figures.")
    if any(row.pooled for row in rows):
        sentences.append("Hollow points rest on pooling across groups.")
    return " ".join(sentences)


def _draw(figure: Figure, chart: _Chart, factors: Sequence[Factor], anew: bool) -> None:
    """Axes and their layout take most of the time, so unless `anew`, those of a like chart are used again."""
    title, rows, quantity = chart.title, chart.rows, chart.quantity
    time = next((factor for factor in factors if factor.days and len(factor.days) > 1), None)
    time = time if rows[0].group is not None else None
    keys = [any(getattr(row, name) for row in rows) for name in ("ci", "pooled", "raw")]
    frame = repr((quantity, time is None, keys, [row.group or row.code for row in rows]))
    if anew := anew or figure.get_label() != frame or len(figure.axes) > 1:
        figure.clear()
        figure.set(label=frame, figheight=3, layout_engine="constrained")
    for axes in figure.axes:
        for artist in (*axes.lines, *axes.collections):
            artist.remove()
        axes.relim()
        axes.autoscale(axis="y" if time else "x")
    named = _trends(figure, rows, time, quantity) if time else _dots(figure, rows, quantity)
    for axes in [] if quantity == _MEAN else figure.axes:
        limits, set_limits = (axes.get_ylim(), axes.set_ylim) if time else (axes.get_xlim(), axes.set_xlim)
        set_limits(0, min(limits[1], 1.02) if quantity == _SHARE else limits[1])
        if quantity == _SHARE:
            (axes.yaxis if time else axes.xaxis).set_major_formatter(PercentFormatter(1))
    figure.suptitle(textwrap.fill(title, 70) if anew else textwrap.shorten(title, 80))
    if anew:
        _legend(figure, rows, named)
        figure.draw_without_rendering()
        figure.set_layout_engine(None)
        for axes in figure.axes if time else ():  # else each drawing measures all ticks, to place no label
            axes.xaxis.set_label_coords(0.5, 0)
            axes.yaxis.set_label_coords(0, 0.5)


def _legend(figure: Figure, rows: Sequence[Estimate], named: Sequence[Line2D]) -> None:
    keys, has_model = [], any(row.raw is not None for row in rows)
    if any(row.ci for row in rows):
        label = f"{'corrected' if has_model else 'estimate'}, with 95% interval"
        keys.append(Line2D([], [], color="grey", marker="o", label=label))
    if any(row.pooled for row in rows):
        keys.append(Line2D([], [], color="grey", marker="o", mfc="white", linestyle="", label="pooled"))
    if has_model:
        keys.append(Line2D([], [], color="grey", marker="x", linestyle="", label="raw, uncorrected"))
    figure.legend(handles=[*named, *keys], loc="outside lower center", ncols=3)


def _dots(figure: Figure, rows: list[Estimate], quantity: str) -> list[Line2D]:
    largest = sorted(sorted(range(len(rows)), key=lambda row: -rows[row].items)[:_MAX_SHOWN])
    shown = [rows[row] for row in largest]
    figure.set_figheight(1.4 + 0.25 * len(shown))
    axes, places = figure.gca(), np.arange(len(shown))
    raw, estimate, low, high = _numbers(shown)
    axes.hlines(places, low, high, color=COLOURS[0])
    axes.plot(estimate, places, "o", color=COLOURS[0], clip_on=False)
    axes.plot(_pooled(shown, estimate), places, "o", color=COLOURS[0], mfc="white", clip_on=False)
    axes.plot(raw, places, "x", color=COLOURS[1], clip_on=False)
    axes.set_yticks(places, [(row.group or row.code)[:40] for row in shown])
    axes.set(ylim=(len(shown) - 0.5, -0.5), xlabel=f"{quantity}{_cut(len(rows), 'groups')}")
    return []


def _trends(figure: Figure, rows: list[Estimate], time: Factor, quantity: str) -> list[Line2D]:
    """Draw a line over time for each level of the other factors, and give the keys that need a legend."""
    series: dict[str, dict[str, Estimate]] = defaultdict(dict)
    for row in rows:
        name = ", ".join(level for factor, level in row.by.items() if factor != time.name)
        series[name][row.by[time.name]] = row
    figure.supylabel(f"{quantity}{_cut(len(series), 'series')}", fontsize=9)
    if len(series) <= _MAX_SERIES:
        axes = figure.gca()
        lines = [
            _trend(axes, series[name], time, colour, name)
            for name, colour in zip(series, COLOURS, strict=False)
        ]
        _finish(axes, time, ticks=8)
        return lines if len(lines) > 1 else []
    largest = sorted(series, key=lambda name: -sum(row.items for row in series[name].values()))[:_MAX_SHOWN]
    columns = 2 if len(largest) == 4 else 3
    height = -(-len(largest) // columns)
    figure.set_figheight(0.8 + 1.6 * height)
    panels = figure.subplots(height, columns, sharey=True).ravel()
    for axes, name in zip(panels, [name for name in series if name in largest], strict=False):
        _trend(axes, series[name], time, COLOURS[0], name)
        axes.set_title(name[:30])
    for axes in panels[: len(largest)]:
        _finish(axes, time, ticks=3)
    for axes in panels[len(largest) :]:
        axes.remove()
    return []


def _trend(axes: Axes, by_level: dict[str, Estimate], time: Factor, colour: str, name: str) -> Line2D:
    days = np.array(time.days)
    raw, estimate, low, high = _numbers(rows := [by_level.get(level) for level in time.levels])
    axes.fill_between(days, low, high, color=colour, alpha=0.15, linewidth=0)
    bars = np.column_stack([low, high, np.full(len(days), np.nan)]).ravel()  # a lone period has no band
    axes.plot(days.repeat(3), bars, color=colour, alpha=0.3, linewidth=0.8)
    axes.plot(days, raw, "x", color=colour, markersize=4, alpha=0.7)
    (line,) = axes.plot(days, estimate, "o-", color=colour, markersize=4, label=name[:30])
    if not np.isnan(pooled := _pooled(rows, estimate)).all():
        axes.plot(days, pooled, "o", color=colour, mfc="white", markersize=4)
    return line


def _pooled(rows: Sequence[Estimate | None], estimates: np.ndarray) -> np.ndarray:
    return np.where([bool(row and row.pooled) for row in rows], estimates, np.nan)


def _finish(axes: Axes, time: Factor, ticks: int) -> None:
    step = -(-len(time.levels) // ticks)
    axes.set_xticks(np.array(time.days)[::step], time.levels[::step])


def _numbers(rows: Sequence[Estimate | None]) -> np.ndarray:
    """Give the raw shares, the estimates and their two limits, with NaN where a chart has a gap."""
    cells = [(row.raw, row.estimate, *(row.ci or (None, None))) if row else (None,) * 4 for row in rows]
    return np.array(cells, dtype=float).T


def _cut(number: int, kind: str) -> str:
    return f" (the {_MAX_SHOWN} largest of {number:,} {kind})" if number > _MAX_SHOWN else ""


def _file_stem(chart: _Chart, taken: Collection[str]) -> str:
    """Make a file name that Windows accepts, and tells from the others in any letter case."""
    stem = ("count-" if chart.quantity == _COUNT else "share-") + re.sub(r"[^\w-]+", "_", chart.name)[:60]
    while stem.casefold() in map(str.casefold, taken):
        stem += "_"
    return stem
