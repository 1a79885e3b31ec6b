"""The list of events: their lasting ids, and one value for each field where reports conflict."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from newscoder.core.document import id_key
from newscoder.core.variable import Variable, code_key
from newscoder.linking.reports import PLACE_COLUMNS, Reports
from newscoder.values.numbers import parse_number

RULES = (
    "Where reports conflicted, an event got the median of the numbers that they stated, or of the middles of "
    "their ranges if they stated none. In other fields it got the value that most of them gave, or among "
    "equals the earliest report's."
)
_MOST_WORDINGS = 5
_MOST_IDS = 50


def event_ids(reports: Reports, event: np.ndarray, earlier: pd.DataFrame | None) -> np.ndarray:
    """Name each report's event after its first report. An event of the `earlier` reports keeps its id.

    If that event was split, the larger part keeps the id. Of two that were joined, the larger one's holds.
    """
    table = reports.table.assign(group=event, key=reports.table["id"].map(id_key))
    names: dict[int, str] = {}
    taken: set[str] = set()
    if earlier is not None:
        both = table.merge(earlier.assign(key=earlier["id"].map(id_key)), on=["key", "event"])
        overlaps = (
            both.groupby(["group", "event_id"], sort=False).size().sort_values(ascending=False, kind="stable")
        )
        for group, name in overlaps.index:
            if group not in names and name not in taken:
                names[group] = name
                taken.add(name)
        taken.update(earlier["event_id"])
    for group, item, number in table.drop_duplicates("group")[["group", "id", "event"]].itertuples(
        index=False
    ):
        if group not in names:
            name = f"E-{item}-{number}" if number else f"E-{item}"
            while name in taken:
                name += "b"
            names[group] = name
            taken.add(name)
    return table["group"].map(names).to_numpy(dtype=object)


def list_events(reports: Reports, ids: np.ndarray, headlines: pd.Series | None) -> pd.DataFrame:
    """Give a row for each event, in the order of their first reports."""
    table = reports.table.assign(event_id=ids, day=reports.table["date"].mask(reports.table["date"] == ""))
    by_event = table.groupby("event_id", sort=False)
    events = by_event.agg(first_date=("day", "first"), last_date=("day", "last"), n_reports=("id", "size"))
    marks = reports.marks.assign(event_id=ids[reports.marks["report"]])
    for variable in reports.variables:
        for name, column in _columns(variable, marks[marks["variable"] == variable.name]):
            events[f"{name}_reported" if name in (*events, "event_id", "reports", "headline") else name] = (
                column
            )
    if headlines is not None:
        events["headline"] = headlines.to_numpy(dtype=object)[by_event["row"].first()]
    events["reports"] = _joined(table[by_event.cumcount() < _MOST_IDS], "id")
    return events.reset_index()


def _joined(rows: pd.DataFrame, column: str) -> pd.Series:
    cells: dict[str, list[str]] = {}
    for event, cell in zip(rows["event_id"].tolist(), rows[column].tolist(), strict=True):
        cells.setdefault(event, []).append(cell)
    return pd.Series({event: " | ".join(each) for event, each in cells.items()}, dtype=object)


def _columns(variable: Variable, marks: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    name, values = variable.name, marks["value"]
    if variable.kind == "number":
        numbers = {value: parse_number(value) for value in values.unique()}
        figures = [(n.middle, n.low, n.high) if (n := numbers[value]) else (np.nan,) * 3 for value in values]
        table = pd.DataFrame(figures, marks["event_id"], ["middle", "low", "high"], dtype=float)
        stated = table["middle"][table["low"] == table["high"]].groupby(level=0).median()
        by_event = table.groupby(level=0)
        yield from [
            (name, stated.combine_first(by_event["middle"].median())),
            (f"{name}_low", by_event["low"].min()),
            (f"{name}_high", by_event["high"].max()),
        ]
        return
    if variable.kind not in ("date", "category"):
        values = values.where(values != "", marks["text"])
    marks = marks.assign(value=values, key=values.map({v: code_key(v) for v in values.unique()}))
    marks = marks[marks["key"] != ""].drop_duplicates(["report", "key"])
    votes = marks.groupby(["event_id", "key"])["key"].transform("size")
    ranked = marks.loc[votes.sort_values(ascending=False, kind="stable").index].drop_duplicates(
        ["event_id", "key"]
    )
    chosen = ranked.drop_duplicates("event_id").set_index("event_id")
    if variable.kind == "place":
        yield name, chosen["name"].where(chosen["name"] != "", chosen["value"])
        yield f"{name}_id", chosen["value"].where(chosen["value"].str.isdecimal(), "")
        for column in PLACE_COLUMNS[1:]:
            is_number = column in ("latitude", "longitude")
            yield (
                f"{name}_{column}",
                pd.to_numeric(chosen[column], errors="coerce") if is_number else chosen[column],
            )
    elif variable.has_several or variable.kind == "text":
        yield name, _joined(ranked.groupby("event_id").head(_MOST_WORDINGS), "value")
    else:
        yield name, chosen["value"]
    if variable.kind == "date":
        ordered = marks.sort_values("value").groupby("event_id")["value"]
        yield from [(f"{name}_low", ordered.first()), (f"{name}_high", ordered.last())]


def place_variable(reports: Reports) -> str | None:
    return next((variable.name for variable in reports.of_kind("place")), None)


def geojson(events: pd.DataFrame, place: str | None) -> dict[str, object]:
    """An event without coordinates is a feature without a geometry."""
    features = []
    for row in events.astype(object).where(events.notna(), None).to_dict("records"):
        point = [row.get(f"{place}_{axis}") for axis in ("longitude", "latitude")]
        geometry = None if None in point else {"type": "Point", "coordinates": point}
        features.append({"type": "Feature", "id": row["event_id"], "geometry": geometry, "properties": row})
    return {"type": "FeatureCollection", "features": features}
