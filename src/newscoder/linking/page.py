"""The folder that `events` writes: the list in several formats, and a report with a timeline and a map."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from newscoder.files.tables import write_table
from newscoder.linking.listing import geojson
from newscoder.linking.reports import Reports
from newscoder.linking.result import CAPTIONS, MARKER, Events
from newscoder.pages.charts import COLOURS, drawing, embed
from newscoder.pages.page import render
from newscoder.values.gazetteer import gazetteer

_MOST_EVENTS, _MOST_REPORTS = 300, 10
_OPENING = 300


def write_events(result: Events, reports: Reports, items: pd.DataFrame, folder: Path) -> None:
    (folder / MARKER).write_text(json.dumps(result.to_dict(), indent=1), encoding="utf-8")
    for extension in ("csv", "xlsx", "sav", "dta"):
        write_table(folder / f"events.{extension}", [result.events])
    places = json.dumps(geojson(result.events, result.place), ensure_ascii=False)
    (folder / "events.geojson").write_text(places, encoding="utf-8")
    passages = _passages(result, reports)
    tables = {"reports": result.reports, "doubtful": result.doubtful, "counts": result.counts_frame()}
    for name, table in (tables | {"items": items, "passages": passages}).items():
        write_table(folder / f"{name}.csv", [table])
    charts = []
    for name, draw in _drawings(result).items():
        (folder / "charts").mkdir(exist_ok=True)
        with drawing(6.5, 2.4 if name == "timeline" else 4.5) as figure:
            draw(figure)
            for extension in ("png", "svg"):
                figure.savefig(folder / "charts" / f"{name}.{extension}", dpi=200, metadata={"Date": None})
            charts.append((embed(figure), CAPTIONS[name]))
    largest = result.events.nlargest(_MOST_EVENTS, "n_reports").sort_index()
    shown = passages[passages["event_id"].isin(largest["event_id"])]
    page = render(
        "linking/templates/events.html",
        result=result,
        charts=charts,
        events=largest.astype(object).where(largest.notna(), "").to_dict("records"),
        fields=[variable.name for variable in reports.variables if variable.name in largest],
        passages={
            name: list(rows.groupby("id", sort=False))[:_MOST_REPORTS]
            for name, rows in shown.groupby("event_id")
        },
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _passages(result: Events, reports: Reports) -> pd.DataFrame:
    """Give each report's opening words, in a row without a variable, and then its marks."""
    named = result.reports.assign(date=reports.table["date"])
    openings = named.assign(variable="", text=reports.table["words"].str[:_OPENING], value="")
    marks = reports.marks.set_index("report")[["variable", "start", "end", "text", "value"]]
    return pd.concat([openings, named.join(marks, how="inner")]).sort_index(kind="stable").fillna("")


def _drawings(result: Events) -> dict[str, Callable[[Figure], None]]:
    drawings: dict[str, Callable[[Figure], None]] = {}
    days = pd.to_datetime(result.events["first_date"], format="ISO8601", errors="coerce").dropna()
    if len(days):
        drawings["timeline"] = partial(_timeline, days=days)
    points = result.events.reindex(columns=[f"{result.place}_longitude", f"{result.place}_latitude"]).dropna()
    if len(points):
        drawings["map"] = partial(_map, points=points.to_numpy(float))
    return drawings


def _timeline(figure: Figure, days: pd.Series) -> None:
    span = (days.max() - days.min()).days
    per, frequency = next(
        (per, frequency)
        for per, frequency, longest in (
            ("day", "D", 90),
            ("week", "W", 730),
            ("month", "M", 7300),
            ("year", "Y", np.inf),
        )
        if span <= longest
    )
    counts, axes = days.dt.to_period(frequency).value_counts().sort_index(), figure.subplots()
    periods = pd.PeriodIndex(counts.index)
    axes.bar(periods.start_time, counts, (periods.end_time - periods.start_time) * 0.85, align="edge")
    axes.set_ylabel(f"events a {per}")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.xaxis.set_major_locator(dates := AutoDateLocator())
    axes.xaxis.set_major_formatter(ConciseDateFormatter(dates))


def _map(figure: Figure, points: np.ndarray) -> None:
    """Towns show where the land is, so that the map needs no network."""
    spots, counts = np.unique(points, axis=0, return_counts=True)
    margin = max(np.ptp(spots, axis=0).max() / 8, 1)
    low, high = spots.min(axis=0) - margin, spots.max(axis=0) + margin
    towns = gazetteer().coordinates[:, ::-1]
    towns, axes = towns[((towns > low) & (towns < high)).all(axis=1)], figure.subplots()
    dot = np.clip(8000 / max(len(towns), 1), 0.3, 4)
    axes.scatter(towns[:, 0], towns[:, 1], s=dot, color="#c3c9d0", linewidths=0, rasterized=True)
    sizes = 18 + 300 * (counts - 1) / max(counts.max(), 15)
    axes.scatter(
        spots[:, 0],
        spots[:, 1],
        s=sizes,
        color=COLOURS[1],
        alpha=0.7,
        linewidths=0,
        rasterized=len(spots) > 2000,
    )
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xlabel="longitude", ylabel="latitude")
    axes.set_aspect(1 / max(np.cos(np.radians((low[1] + high[1]) / 2)), 0.3))
