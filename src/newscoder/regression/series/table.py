"""Read a series as agencies publish it: with a title, totals, footnotes and suppressed cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from newscoder.core.codes import as_number
from newscoder.core.errors import NewscoderError, count, some, suggest
from newscoder.core.numbers import decimal_mark
from newscoder.core.options import ReadOptions
from newscoder.core.run import filtering, remark
from newscoder.core.sheet import column_key, find_column
from newscoder.core.variable import code_key
from newscoder.files.dates import DAY_FIRST, MONTH_FIRST, iso_date
from newscoder.files.tables import read_sheet
from newscoder.files.tables.date_column import DateOrderError
from newscoder.regression.covariates import column_values
from newscoder.regression.expressions import Values

_NAMES = {
    "date": ("date", "datum", "fecha", "data", "period", "time"),
    "year": ("year", "year code", "jahr", "année", "año", "anno", "jaar"),
    "month": ("month", "month code", "monat", "mois", "mes", "mese", "maand"),
    "week": ("week", "woche", "kw", "semaine", "semana", "settimana"),
    "day": ("day", "tag", "jour", "día", "giorno", "dag"),
}
_WEEK_START = re.compile(r"week[ _]?(start|begin|commenc|of)\w*([ _]date)?")
_WEEK_END = re.compile(r"week[ _]?end(ing|ed|[ _]date)([ _]date)?|week[ _]end")
_TOTAL = re.compile(
    r"(\d{4} )?((grand |sub)?totals?|totale|totaal|sum|summe|insgesamt|gesamt|average|mean|all)\b.{0,30}"
)
_SUPPRESSED = re.compile(r"(?:<=?|≤|less than |fewer than )\s*\d+|suppressed|unreliable|\*+|\[?[xcs]\]?")
_NOT_AVAILABLE = re.compile(r"\.{2,3}|…|:|not available|not applicable")
_FOOTNOTE = re.compile(
    r"(?<=[\d)])\s*(?:[*†‡]+|\((?:[a-z]|provisional|partial|provisional and partial)\)|\[[a-z]\])$"
)
_YEAR_AND_MONTH = re.compile(r"(\d{4})\s*[-/.mM]?\s*(\d\d?)|(\d\d?)[-/.](\d{4})")
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_ISO_WEEK = re.compile(r"(\d{4})-?W(\d\d?)", re.IGNORECASE)


@dataclass(frozen=True)
class SeriesTable:
    name: str
    frame: pd.DataFrame
    """Text, indexed by the row's number."""
    days: np.ndarray
    """The day on which each row's period begins."""
    regions: pd.Series | None

    def values(self, column: str, missing: Sequence[str], are_counts: bool) -> Values:
        """A suppressed cell is a blank. Whether 1,240 has decimals may show only in the other columns."""
        cells = self.frame[column].map(lambda cell: _FOOTNOTE.sub("", cell.strip()))
        is_gap = self.suppressed(column) | cells.str.casefold().str.fullmatch(_NOT_AVAILABLE)
        decimal = ""
        if len(marked := cells[cells.str.fullmatch(_GROUPED)]) and not (decimal := decimal_mark(set(cells))):
            decimal = decimal_mark(set(self.frame.to_numpy().ravel()))
            if are_counts:
                decimal = "." if "," in marked.iloc[0] else ","
        return column_values(cells.mask(is_gap, ""), tuple(missing), self.name, decimal)

    def suppressed(self, column: str) -> np.ndarray:
        """A column without numbers may hold such letters as its levels."""
        cells = self.frame[column].str.strip().str.casefold()
        has_numbers = cells.str.match(r"\d").any()
        return np.asarray(cells.str.fullmatch(_SUPPRESSED) & has_numbers, dtype=bool)


def read_series(source: str | Path | pd.DataFrame, by: str | None, date_order: str | None) -> SeriesTable:
    try:
        return _read(source, by, date_order)
    except DateOrderError:
        for order in (DAY_FIRST, MONTH_FIRST):
            if _is_monthly(source, by, order):
                return _read(source, by, order)
        raise


def _is_monthly(source: str | Path | pd.DataFrame, by: str | None, date_order: str) -> bool:
    """Excel saves months as 01/01/2020, 01/02/2020. Over more than a year, those cannot be days."""
    try:
        with filtering(lambda message: False):
            days = np.unique(_read(source, by, date_order).days)
    except NewscoderError:
        return False
    return len(days) > 12 and bool((days == days.astype("datetime64[M]")).all())


def _read(source: str | Path | pd.DataFrame, by: str | None, date_order: str | None) -> SeriesTable:
    with filtering(lambda message: not message.is_warning):  # footnotes are short rows without dates
        options = ReadOptions(date_order=date_order)  # type: ignore[arg-type]
        sheet = read_sheet(source, options)
        if not find_column("date", sheet.frame.columns) and (column := _date_column(sheet.frame)):
            sheet = read_sheet(source, ReadOptions(date_order=options.date_order, date_column=column))
            is_week_end = bool(_WEEK_END.fullmatch(column_key(column)))
        else:
            is_week_end = False
    name = "The series" if isinstance(source, pd.DataFrame) else sheet.name
    region = find_column(by, sheet.frame.columns) if by else None
    if by and not region:
        raise NewscoderError(f'{name} has no column "{by}". {suggest(by, sheet.frame.columns)}')
    frame = _without_totals(name, sheet.frame, region)
    written = _written_dates(name, frame)
    days = written.map({text: _first_day(text) for text in written.unique()})
    has_figures = frame.map(lambda cell: as_number(cell) is not None) if days.isna().any() else None
    if has_figures is not None and (lost := days.isna() & has_figures.any(axis=1)).any():
        row = lost.idxmax()
        raise NewscoderError(
            f'{name}, row {row}: "{written[row]}" is no date. Write it as YYYY-MM-DD, or a month as YYYY-MM.'
        )
    if days.isna().all():
        raise NewscoderError(f"{name} has no row with a date. Write dates as YYYY-MM-DD.")
    frame, days = frame[days.notna()], days.dropna().to_numpy("datetime64[D]")
    if region and (blank := frame[region].str.strip() == "").any():
        raise NewscoderError(
            f'{name}, row {blank.idxmax()}, has no "{region}". Fill it in, or delete the row.'
        )
    first_days = days - np.timedelta64(6, "D") if is_week_end else days
    return SeriesTable(name, frame, first_days, frame[region] if region else None)


def _named(frame: pd.DataFrame, role: str) -> str | None:
    return next(filter(None, (find_column(name, frame.columns) for name in _NAMES[role])), None)


def _date_column(frame: pd.DataFrame) -> str | None:
    """Find a column of whole dates under another name."""
    weeks = [c for c in frame if _WEEK_START.fullmatch(column_key(c)) or _WEEK_END.fullmatch(column_key(c))]
    if weeks or _named(frame, "year"):
        return weeks[0] if weeks else None
    return next(filter(None, (_named(frame, role) for role in ("date", "day", "week", "month"))), None)


def _without_totals(name: str, frame: pd.DataFrame, region: str | None) -> pd.DataFrame:
    labels = [frame.columns[0], region, *(_named(frame, role) for role in _NAMES)]
    is_total = pd.Series(False, frame.index)
    for column in dict.fromkeys(filter(None, labels)):
        totals = [cell for cell in frame[column].unique() if _TOTAL.fullmatch(code_key(cell))]
        is_total |= frame[column].isin(totals)
    if is_total.any():
        rows = frame.index[is_total]
        remark(f"{name}: left out {count(len(rows), 'row')} of totals (row {some(rows)}).")
    return frame[~is_total]


def _written_dates(name: str, frame: pd.DataFrame) -> pd.Series:
    """Join a year with its month or week. The year may stand in its first row only."""
    if "date" in frame:
        return frame["date"].str.strip()
    year, month, week, day = (_named(frame, role) for role in ("year", "month", "week", "day"))
    if not year or not (month or week):
        raise NewscoderError(
            f'{name} needs a column "date", or a column "year" with "month" or "week". '
            f"It has {some(frame.columns, 12)}."
        )
    years = frame[year].str.extract(r"^\s*(\d{4})\b")[0].ffill().fillna("")
    if week and not day:
        return years + "-W" + frame[week].str.extract(r"(\d\d?)\s*$")[0].fillna("")
    months = frame[month].map({cell: _month_number(cell) for cell in frame[month].unique()})
    return years + "-" + months + ("-" + frame[day].str.strip() if day else "")


def _month_number(cell: str) -> str:
    cell = _FOOTNOTE.sub("", cell.strip())
    if number := re.fullmatch(r"[mM]?(\d\d?)", cell):
        return number[1]
    day = _first_day(cell) or _first_day(f"{cell} 2000")
    return day[5:7] if day else cell


def _first_day(text: str) -> str | None:
    """Read a day, a week such as 2024-W05, or a month such as 2024-03, 2024M03, 03/2024 or March 2024."""
    text = _FOOTNOTE.sub("", text)
    try:
        if week := _ISO_WEEK.fullmatch(text):
            return date.fromisocalendar(int(week[1]), int(week[2]), 1).isoformat()
        if month := _YEAR_AND_MONTH.fullmatch(text):
            return date(int(month[1] or month[4]), int(month[2] or month[3]), 1).isoformat()
    except ValueError:
        return None
    if named := re.fullmatch(r"(\d{4})[ -]([^\W\d]+)\.?", text):
        text = f"{named[2]} {named[1]}"
    if named := re.fullmatch(r"([^\W\d]+)[-., ]+(\d{4}|\d\d)", text):
        return iso_date(f"1 {named[1]} {named[2]}")
    return iso_date(text)
