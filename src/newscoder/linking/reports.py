"""The reports of an archive: each event that a text tells of, or else each text, with its fields."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from newscoder.archive.archive import Archive
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import ReadOptions, StudyOptions
from newscoder.core.run import warn
from newscoder.core.sheet import column_key
from newscoder.core.variable import Variable, code_key
from newscoder.files.dates import DAY_FIRST, MONTH_FIRST, iso_date
from newscoder.files.record import read_sidecar
from newscoder.files.sources import Source
from newscoder.files.tables import read_sheet
from newscoder.linking.similarity import Profiles, totals
from newscoder.linking.wording import learn_wording
from newscoder.sheets.marks import refuse_mistyped_ids
from newscoder.sheets.values import ValueColumn
from newscoder.study.pairing import CoderMark
from newscoder.text.sentences import sentence_spans
from newscoder.values.numbers import parse_number

PLACE_COLUMNS = ["name", "region", "country", "latitude", "longitude"]
_COLUMNS = ["id", "event", "variable", "start", "end", "text", "value", "confidence", *PLACE_COLUMNS]
_LEAD = 2000


@dataclass(frozen=True)
class Reports:
    table: pd.DataFrame
    """A row for each, oldest first: its `row` in the archive, `id`, `event`, `date` and `words`."""
    marks: pd.DataFrame
    """With the position of each mark's `report`. The marks of a whole text go to all its reports."""
    variables: Sequence[Variable]

    def __len__(self) -> int:
        return len(self.table)

    def of_kind(self, kind: str) -> list[Variable]:
        """Those that are asked for each event come first."""
        found = [variable for variable in self.variables if variable.kind == kind]
        return sorted(found, key=lambda variable: variable.per != "event")

    def marks_of(self, variable: Variable) -> pd.DataFrame:
        return self.marks[self.marks["variable"] == variable.name]

    @property
    def compared(self) -> list[str]:
        """Name what linking looks at, beside the wording."""
        names = [marks["variable"].iloc[0] for marks in map(self._first, ("date", "place")) if len(marks)]
        names += [v.name for v in self.of_kind("category")]
        names += [v.name for v in self.of_kind("passage") if v.per == "event"]
        return [*names, "date of publication"] if (self.table["date"] != "").any() else names

    @cached_property
    def profiles(self) -> Profiles:
        size = len(self)
        days, places = (self._first(kind) for kind in ("date", "place"))
        numbers = day_numbers(days["value"])
        days, numbers = days[np.isfinite(numbers)], numbers[np.isfinite(numbers)]
        around = np.unique([numbers, numbers + 1])
        is_area = (places["name"] != "") & (
            places["name"] == places["region"].mask(places["region"] == "", places["country"])
        )
        places = places[~is_area]
        coordinates = np.full((size, 2), np.nan)
        coordinates[places["report"]] = places[["latitude", "longitude"]].apply(
            pd.to_numeric, errors="coerce"
        )
        passages = self.marks[
            self.marks["variable"].isin([v.name for v in self.of_kind("passage") if v.per == "event"])
        ]
        joined = passages.groupby("report")["text"].agg(" ".join).reindex(range(size), fill_value="")
        return Profiles(
            sizes=np.ones(size),
            words=learn_wording(self.table["words"])[1],
            passages=learn_wording(joined)[1],
            days=_field(days, np.searchsorted(around, numbers), size),
            places=_field(places, _by_value(places), size),
            codes=[
                _field(marks, _by_value(marks), size)
                for marks in map(self.marks_of, self.of_kind("category"))
            ],
            totals=totals(coordinates, day_numbers(self.table["date"])),
        )

    def _first(self, kind: str) -> pd.DataFrame:
        """Give the marks of the event's day or place: the first such variable that has one answer."""
        single = [variable for variable in self.of_kind(kind) if not variable.multiple]
        marks = self.marks_of(single[0]) if single else self.marks[:0]
        return marks[(marks["value"] != "") | (marks["text"] != "")].drop_duplicates("report")


def day_numbers(dates: pd.Series) -> np.ndarray:
    days = pd.to_datetime(dates.str[:10], format="%Y-%m-%d", errors="coerce")
    return ((days - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)).to_numpy(float)


def _by_value(marks: pd.DataFrame) -> np.ndarray:
    values = marks["value"].where(marks["value"] != "", marks["text"])
    return pd.factorize(values.map({value: code_key(value) for value in values.unique()}))[0]


def _field(marks: pd.DataFrame, columns: np.ndarray, size: int) -> sparse.csr_array:
    shares = marks["confidence"] / marks.groupby("report")["report"].transform("size")
    shape = (size, columns.max(initial=0) + 2)
    return sparse.csr_array((shares.to_numpy(np.float32), (marks["report"].to_numpy(int), columns)), shape)


def read_marks(
    source: Source | None,
    archive: Archive,
    kept: np.ndarray,
    declared: Sequence[Variable],
    options: StudyOptions,
) -> pd.DataFrame:
    """Give the marks with the `row` of their item."""
    if source is None:
        return pd.DataFrame(columns=[*_COLUMNS, "row"], dtype=object).astype(
            {"row": int, "confidence": float}
        )
    table = source if isinstance(source, pd.DataFrame) else Path(source).expanduser()
    sheet = read_sheet(table, ReadOptions())
    frame = sheet.frame.rename(columns=column_key)
    if lacking := [column for column in ("id", "variable") if column not in frame]:
        raise NewscoderError(f'{sheet.name} has no column "{lacking[0]}", so it is no table of marks.')
    if "coder" in frame and (frame.groupby("id")["coder"].nunique() > 1).any():
        raise NewscoderError(
            f"{sheet.name} has several coders' marks for one text, whose events would count twice.",
            "Settle them first, with: newscoder merge CODED --marks FILE",
        )
    marks = frame.reindex(columns=_COLUMNS, fill_value="")
    marks = marks.mask(marks == "NA", "").assign(id=frame["id"], row=archive.find(frame["id"]))  # R's blanks
    if len(strangers := marks["id"][marks["row"] < 0].unique()):
        if (marks["row"] < 0).all():
            raise NewscoderError(f"{sheet.name} and {archive.name} have no id in common.")
        refuse_mistyped_ids(sheet.name, marks, marks["row"].to_numpy() >= 0, archive.name)
        warn(f"Left out the marks of {count(len(strangers), 'id')} not in {archive.name}: {some(strangers)}.")
    if unread := archive.ids(kept & ~archive.mask(frame["id"].unique())):
        cause = (
            f"{sheet.name} lacks {count(len(unread), 'text')} of {archive.name}, such as {some(unread, 3)}"
        )
        # A table that was typed for the events alone has no rows that say "nothing here".
        if (marks["variable"] == "").any() or (isinstance(table, Path) and read_sidecar(table)):
            raise NewscoderError(
                f"{cause}, so their events would be missing.",
                "Give the marks that code --marks-out wrote with this archive, or choose texts with --where.",
            )
        warn(f"{cause}. They are taken to report no event.")
    marks = marks[(marks["row"] >= 0) & (marks["variable"] != "")]
    confidence = pd.to_numeric(marks["confidence"], errors="coerce").fillna(1).clip(0, 1)
    return _plainly_spelled(marks.assign(confidence=confidence), sheet.name, declared, options)


def _plainly_spelled(
    marks: pd.DataFrame, name: str, declared: Sequence[Variable], options: StudyOptions
) -> pd.DataFrame:
    """Undo what Excel and people do to a table of marks. Words without a value stay as they are."""
    known = {column_key(variable.name): variable for variable in declared}
    spelling = {key: variable.name for key, variable in known.items()}
    names = {c: spelling.setdefault(column_key(c), c.strip()) for c in marks["variable"].unique()}
    events = {cell: code_key(cell) for cell in marks["event"].unique()}
    marks = marks.assign(variable=marks["variable"].map(names), event=marks["event"].map(events))
    for column in ("latitude", "longitude"):
        marks[column] = marks[column].str.replace(",", ".")
    for variable_name, cells in marks.loc[marks["value"] != ""].groupby("variable")["value"]:
        distinct = cells.drop_duplicates()
        are_dates = all(
            not cell.isdigit() and (iso_date(cell, DAY_FIRST) or iso_date(cell, MONTH_FIRST))
            for cell in distinct
        )
        guessed = Variable(str(variable_name), (), kind="date" if are_dates else "category")
        variable = known.get(column_key(guessed.name), guessed)
        if variable.kind in ("date", "number"):
            reader = ValueColumn(variable, name, distinct, options)
            values = {
                cell: reader.completed(CoderMark(cell), row, None).value for row, cell in distinct.items()
            }
            marks.loc[cells.index, "value"] = cells.map(values)
    return marks


def variables_of(marks: pd.DataFrame, declared: Sequence[Variable]) -> list[Variable]:
    """A variable that no codebook describes has the kind that its marks show."""
    known, found = {column_key(variable.name): variable for variable in declared}, []
    for name, rows in marks.groupby("variable", sort=False):
        values = pd.Series(rows["value"][rows["value"] != ""].unique(), dtype=str)
        if (rows["latitude"] != "").any():
            kind = "place"
        elif values.empty:
            kind = "passage"
        elif np.isfinite(day_numbers(values)).all():
            kind = "date"
        elif values.map(parse_number).notna().all() and not values.isin(["0", "1"]).all():
            kind = "number"
        else:
            kind = "place" if column_key(str(name)) in ("place", "town", "city", "location") else "category"
        per = "event" if (rows["event"] != "").any() else "item"
        several = bool(rows.duplicated(["row", "event"]).any())
        guessed = Variable(str(name), (), kind=kind, per=per, multiple=several)  # type: ignore[arg-type]
        variable = known.get(column_key(str(name)), guessed)
        if variable.is_marked or variable is guessed:
            found.append(replace(variable, name=str(name)))
    return found


def gather_reports(
    archive: Archive,
    kept: np.ndarray,
    marks: pd.DataFrame,
    declared: Sequence[Variable],
    texts: Iterator[tuple[int, str, str]],
) -> Reports:
    """`texts` gives rows of the archive with their headline and their text."""
    variables = variables_of(marks, declared)
    marks = marks[kept[marks["row"]] & marks["variable"].isin([variable.name for variable in variables])]
    if any(variable.per == "event" for variable in (*variables, *declared)):
        table = marks.loc[marks["event"] != "", ["row", "event"]].drop_duplicates()
    else:
        table = pd.DataFrame({"row": np.flatnonzero(kept), "event": ""})
    if table.empty:
        raise NewscoderError(f"No text of {archive.name} reports an event.", "Check --where and --marks.")
    table = table.assign(order=chronology(archive)[table["row"]]).sort_values("order", kind="stable")
    table = table.reset_index(drop=True).assign(
        id=archive.ids(table["row"].to_numpy()), date=archive.days.iloc[table["row"]].tolist()
    )
    places = table[["row", "event"]].assign(report=table.index)
    of_texts = marks[marks["event"] == ""].drop(columns="event").merge(places, on="row")
    marks = pd.concat(
        [marks[marks["event"] != ""].merge(places, on=["row", "event"]), of_texts], ignore_index=True
    )
    table["words"] = _words(table, marks[: len(marks) - len(of_texts)], texts)
    return Reports(table.drop(columns="order"), marks.sort_values("report", kind="stable"), variables)


def chronology(archive: Archive) -> np.ndarray:
    """Rank the items by date, and then by their place in the archive. Those without a date come last."""
    days = archive.days.mask(archive.days == "", "~").to_numpy(dtype=str)
    return np.argsort(np.argsort(days, kind="stable"))


def _words(table: pd.DataFrame, marks: pd.DataFrame, texts: Iterator[tuple[int, str, str]]) -> list[str]:
    """Give each report its text or, where that has several events, the sentences that hold its marks."""
    reports = table.groupby("row").indices
    starts = pd.to_numeric(marks["start"], errors="coerce").dropna().groupby(marks["report"]).agg(list)
    words = marks.groupby("report")["text"].agg(" ".join).reindex(table.index, fill_value="").tolist()
    for row, headline, text in texts:
        for report in reports.get(row, ()):
            if len(reports[row]) > 1 and report in starts.index:
                spans = [(a, b) for a, b in sentence_spans(text) if any(a <= at < b for at in starts[report])]
                words[report] = " ".join(text[start:end] for start, end in spans)[:_LEAD]
            else:
                words[report] = (text if text.startswith(headline) else f"{headline}\n{text}")[:_LEAD]
    return words
