"""The sheets in which people coded items of an archive: random samples, and items that are just known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from newscoder.archive.short_names import full_names
from newscoder.core.codebook import Codebook
from newscoder.core.coded import CodedMeta
from newscoder.core.document import RESERVED_COLUMNS, Document, id_key
from newscoder.core.draw import RANDOM_PURPOSES, Purpose
from newscoder.core.errors import some
from newscoder.core.options import StudyOptions
from newscoder.core.run import warn
from newscoder.core.sheet import Sheet, find_column
from newscoder.core.variable import Variable
from newscoder.files.sources import Sources
from newscoder.sheets.importing import read_records
from newscoder.sheets.pool import Pool
from newscoder.sheets.sources import open_codes
from newscoder.study.records import Records
from newscoder.study.roles import SampledAndKnown, sampled_and_known


@dataclass(frozen=True)
class CodedSheets:
    """Each array has an entry for each reading, which is a row of a sheet."""

    pool: Pool
    roles: SampledAndKnown

    @property
    def name(self) -> str:
        return self.pool.name

    @cached_property
    def table(self) -> pd.DataFrame:
        """The readings, each with its item's `key` and its round's `sheet`, `source` and `draw`."""
        records = self.pool.records
        rounds = pd.DataFrame(
            [(r.name, r.source, r.draw, r.purpose, r.given_as) for r in records.rounds],
            columns=["sheet", "source", "draw", "purpose", "given_as"],
            dtype=object,
        )
        table = records.readings.join(rounds, on="round")
        return table.assign(key=pd.Series(records.keys, dtype=object), in_study=table["given_as"] == "")

    @cached_property
    def purposes(self) -> np.ndarray:
        """What each row was drawn for, or ""."""
        return self.table["purpose"].replace("sheet", "").to_numpy(dtype=object)

    @property
    def sampled(self) -> np.ndarray:
        return self.roles.sampled

    @property
    def known(self) -> np.ndarray:
        return self.roles.known

    @property
    def picked(self) -> np.ndarray:
        return self.roles.picked

    def drawn_at_random(self, with_blank_rounds: bool = False) -> np.ndarray:
        """Mark the rows of the samples that have a record of their draw."""
        table = self.table
        waiting = table["in_study"] & (self.purposes == "validation") & with_blank_rounds
        return np.asarray((self.sampled | waiting) & table["draw"].notna(), dtype=bool)

    def at_work(self, purpose: Purpose) -> np.ndarray:
        """Mark the rows whose items a new draw passes over, as somebody may be coding them."""
        table = self.table
        waiting = (
            table["in_study"] & ~self.known & ((self.purposes == "validation") | (purpose != "validation"))
        )
        return np.asarray((table["given_as"] == "codes") | self.sampled | waiting, dtype=bool)

    @property
    def skipped(self) -> list[tuple[str, str]]:
        """Pair each sampled item that a pick would have taken with the item that was picked next."""
        pairs = zip(self.table["passed_over"], self.table["id"], strict=True)
        return [(name, host) for names, host in pairs for name in names]

    @property
    def only_sampled_ids(self) -> tuple[str, ...]:
        """Name the items that people coded only because a random sample held them."""
        codes = self.pool.rows.drop(columns=list(RESERVED_COLUMNS), errors="ignore").fillna("")
        # Beside a drawn sample, a sheet of mostly other items is no part of it.
        table = self.table
        drawn = table["key"].isin(table["key"][self.sampled & table["weight"].notna()])
        is_other = (drawn.groupby(table["round"]).transform("mean") < 0.5).to_numpy() & drawn.any()
        coded = set(table["key"][(self.known | is_other) & (codes != "").any(axis=1).to_numpy()])
        known = coded | {id_key(name) for name, host in self.skipped if id_key(host) in coded}
        return tuple(self.table["id"][self.sampled & ~self.table["key"].isin(known)].unique())

    def records(self, variables: Sequence[Variable]) -> Records:
        """Read the answers to these variables. Pasted words are looked up in the sheets' texts."""
        names = [variable.name for variable in variables]
        variables = [  # without these, a row for each event would look like a correction
            *variables,
            *(
                variable
                for variable in self.pool.codebook.marked_variables
                if variable.per == "event" and not find_column(variable.name, names)
            ),
        ]
        documents = {id_key(document.id): document for document in self.pool.records.documents}
        if any(variable.is_marked for variable in variables) and "text" in (rows := self.pool.rows):
            shown = rows.reindex(columns=["id", "text", "title", "date", "source"], fill_value="").fillna("")
            for row in shown[shown["text"] != ""].to_dict("records"):
                documents.setdefault(id_key(row["id"]), Document(row.pop("id"), row.pop("text"), row))
        records = read_records(self.pool, variables, documents)
        if len(outdated := records.annotations["variable"][records.annotations["outdated"]].unique()):
            warn(
                f"Left out the answers that were given before the meaning of {some(outdated)} changed. They "
                "count again once the study's owner has kept them, or has had them redone."
            )
        return records

    def place(self, position: int) -> str:
        return self.pool.place(position)

    def keep(self, wanted: np.ndarray) -> Self:
        roles = SampledAndKnown(*(marks[wanted] for marks in vars(self.roles).values()))
        return type(self)(self.pool.keep(wanted), roles)

    def spelled_as(self, names: Iterable[str]) -> Self:
        """Give back their full names to the columns that SPSS or Stata shortened."""
        names, rows = list(names), self.pool.rows.copy()
        others = [column for column in rows if not find_column(column, names)]
        for name in names:  # one sheet may have the full name, and another the short one
            for short in full_names([column for column in others if column in rows], [name]):
                column, cells = find_column(name, rows.columns) or name, rows.pop(short)
                rows[column] = rows[column].fillna(cells) if column in rows else cells
        return replace(self, pool=replace(self.pool, rows=rows))

    def with_sheet(self, sheet: Sheet, known: bool) -> Self:
        """Add codes that were gathered in memory. NaN stands for no code."""
        every, none = np.ones(len(sheet.frame), dtype=bool), np.zeros(len(sheet.frame), dtype=bool)
        added = (none, every, none, none) if known else (every, none, none, none)
        roles = SampledAndKnown(*map(np.append, vars(self.roles).values(), added))
        return type(self)(self.pool.with_sheet(sheet, "known" if known else "codes"), roles)


def read_coded_sheets(
    codes: Sources | None,
    known: Sources | None,
    options: StudyOptions,
    codebook: Codebook,
    meta: CodedMeta | None,
    marks: Sources | None = None,
    before_validation: bool = False,
) -> CodedSheets:
    written = [variable.name for variable in codebook.variables]
    recorded = [v for v in (meta.marked_variables if meta else ()) if not find_column(v.name, written)]
    codebook = replace(codebook, variables=(*codebook.variables, *recorded))
    pool = open_codes(codes, options, codebook, known=known, marks=marks)
    roles = sampled_and_known(pool.records, before_validation=before_validation)
    moved = roles.sampled & (_passed_over(pool.records, roles) | _of_other_items(pool, roles))
    return CodedSheets(pool, replace(roles, sampled=roles.sampled & ~moved, known=roles.known | moved))


def _passed_over(records: Records, roles: SampledAndKnown) -> np.ndarray:
    """A sheet from elsewhere is known if a sample passed over its items: nothing rests on their choice."""
    named = {id_key(name) for each in records.rounds if each.draw for name in each.draw.known_ids}
    undrawn, rounds = records.in_rounds(lambda each: each.purpose == "sheet"), records.readings["round"]
    examples = pd.Index(records.keys, dtype=object).isin(named - set(records.keys[roles.known])) & undrawn
    return rounds.isin(rounds[examples]).to_numpy()


def _of_other_items(pool: Pool, roles: SampledAndKnown) -> np.ndarray:
    """A table of marks holds the answers for a drawn sheet's items. Its other items are known."""
    records = pool.records
    in_table = np.isin(np.arange(len(records.readings)), pool.marks["reading"])
    in_table &= records.in_rounds(lambda each: each.purpose not in RANDOM_PURPOSES)
    if not (in_sample := records.of_items(roles.sampled & ~in_table)).any():
        return np.zeros_like(in_table)
    mostly = pd.Series(in_sample).groupby(records.readings["round"]).transform("mean") > 0.5
    return np.asarray(in_table & ~(in_sample & mostly.to_numpy()))
