"""Outside series, such as calls for help, and their regression on the archive's counts."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from newscoder.core.errors import NewscoderError
from newscoder.core.numbers import holds_numbers
from newscoder.core.run import filtering
from newscoder.files.output import replacing
from newscoder.project import analysis, coded_archive, events
from newscoder.project.project import Project
from newscoder.regression.formula import parse_formula
from newscoder.regression.series.grid import period_of_rows
from newscoder.regression.series.table import read_series

FOLDER = "series"
_CALENDAR = ("date", "year", "month", "week", "day")


@dataclass(frozen=True)
class Series:
    name: str
    per: str
    first: str
    last: str
    numbers: Sequence[str]
    """The columns that can be an outcome, a covariate or a population."""
    columns: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class SeriesQuestion:
    outcome: str
    exposures: Sequence[str]
    """Coded variables, by name."""
    summary: str = "count"
    """`count` or `share` of the texts, or `events` for the number of distinct events in their place."""
    lags: int = 0
    controls: Sequence[str] = ()
    """`weekday`, `season`, `trend`, and columns of the series."""
    population: str = ""
    region: str = ""

    @property
    def formula(self) -> str:
        if not self.exposures and self.summary != "events":
            raise NewscoderError("Tick at least one kind of coverage.")
        terms = [f"{self.summary}({quoted(name)})" for name in self.exposures]
        if self.summary == "events":
            terms = ["sum(events)"]
        if self.lags:
            terms = [f"lag({term}, 0:{self.lags})" for term in terms]
        terms += [quoted(name) for name in self.controls if name not in (self.outcome, self.population)]
        if self.population:
            terms.append(f"offset(log({quoted(self.population)}))")
        formula = f"{quoted(self.outcome)} ~ {' + '.join(terms)}"
        return f"{formula} | {quoted(self.region)}" if self.region else formula


def quoted(name: str) -> str:
    """Write a name as a formula takes it."""
    return name if name.isidentifier() else f"`{name}`"


def names(project: Project) -> list[str]:
    files = (project.folder / FOLDER).glob("[!.]*")
    return sorted(file.name for file in files if file.is_file() and file.suffix != ".bak")


def add(project: Project, file: Path) -> None:
    """Keep a copy, once it has proved readable. It replaces a series of the same name."""
    _describe(file)
    with replacing(project.folder / FOLDER / file.name) as new:  # the earlier one is kept as NAME.bak
        shutil.copyfile(file, new)


def describe(project: Project, name: str) -> Series:
    if name not in names(project):
        raise NewscoderError("There is no such series.")
    return _describe(project.folder / FOLDER / name)


def _describe(file: Path) -> Series:
    with filtering(lambda message: False):  # the regression tells how the file was read
        table = read_series(file, None, None)
    columns = [name for name in table.frame.columns if name.casefold() not in _CALENDAR]
    numbers = [name for name in columns if holds_numbers(table.frame[name])]
    if not numbers:
        raise NewscoderError(f"{file.name} has no column of numbers beside its dates.")
    per = period_of_rows(table, None)
    return Series(file.name, per, str(table.days.min()), str(table.days.max()), numbers, columns)


def regress(project: Project, name: str, formula: str, **settings: str | int) -> int:
    """`settings` are those of `newscoder.regress`. An empty one is left out."""
    parse_formula(formula)
    given = {key: value for key, value in settings.items() if value}
    arguments = {
        "formula": formula,
        "series": f"{FOLDER}/{name}",
        "per": describe(project, name).per,
        **given,
    }
    title = f"Over time: {formula.replace('`', '')}"
    if "sum(events)" in formula and "events" not in (
        each.name for each in coded_archive.marked_variables(project)
    ):
        arguments |= {"coded": events.ITEMS, "codes": events.CHECKED}
        return analysis.finding(project, "regress_events", title, arguments)
    return analysis.finding(project, "regress", title, arguments)
