"""An archive joined with its sheets: its variables, and what the machine and the people said of each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from newscoder.archive.answers import AnswerReader, Answers
from newscoder.archive.archive import Archive
from newscoder.archive.coded_sheets import CodedSheets
from newscoder.archive.groups import PERIODS, selected
from newscoder.archive.joining import applicable, in_archive, with_merged, without_excluded
from newscoder.archive.predictions import chance_columns, predictions
from newscoder.archive.variables import declaration, define, variable_names
from newscoder.core.codebook import Codebook
from newscoder.core.document import COMMENT, RESERVED_COLUMNS
from newscoder.core.eligibility import check_conditions, condition_of, implied_condition
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import StudyOptions
from newscoder.core.prediction import Prediction
from newscoder.core.run import filtering, warn
from newscoder.core.sheet import column_key, find_column
from newscoder.core.variable import NOT_CODED, Variable, code_key
from newscoder.dataset.conditions import parse_condition

_FEW_CODES = 12


class JoinedArchive:
    """Reads each variable when it is first asked for."""

    def __init__(
        self,
        archive: Archive,
        sheets: CodedSheets,
        settings: StudyOptions,
        codebook: Codebook,
        metadata: Sequence[str] = (),
    ) -> None:
        self.archive, self.codebook, self.given = archive, codebook, sheets
        self.settings = settings = applicable(settings, codebook, archive, sheets)
        columns = {text: parse_condition(text).column for text in settings.where}
        on_sheets = [
            text
            for text, column in columns.items()
            if find_column(column, sheets.pool.rows.columns)
            and not find_column(column, archive.frame.columns)
        ]
        self.where = [text for text in columns if text not in on_sheets]
        """The conditions that choose among the archive's items."""
        self.metadata = [*metadata, *columns.values()]
        self._used = [*(columns[text] for text in on_sheets), settings.coder_column or ""]
        self._used += [COMMENT] * (archive.machine_cells(COMMENT) is None)
        self.kept: np.ndarray = selected(archive, self.where) & ~archive.empty
        """Marks the items that results are about. One on which the machine abstained is among them."""
        if ids := archive.ids(archive.empty):
            warn(f"Left out {count(len(ids), 'item')} without a text in {archive.name}: {some(ids)}.")
        if not self.kept.any():
            raise NewscoderError(f"No item of {archive.name} with a text is left.", "Check --where.")
        sheets = in_archive(sheets, archive.find(sheets.pool.rows["id"]) >= 0, archive)
        self.sheets = with_merged(without_excluded(sheets, on_sheets, settings), archive)
        self._reader = AnswerReader(self.sheets, archive, settings.missing)
        self._variables: dict[str, Variable] = {}
        self._answers: dict[str, Answers] = {}

    @cached_property
    def variables(self) -> list[Variable]:
        """The variables that were asked for, or else all."""
        names = variable_names(self.archive, self.codebook, self.settings, self.metadata, self.coded_columns)
        return [variable for variable in map(self.variable, names) if self._holds_codes(variable)]

    def _holds_codes(self, variable: Variable) -> bool:
        """A column that only the sheets have may be empty, or hold a coder's notes."""
        is_sure = self.settings.variables or self.archive.machine_cells(variable.name) is not None
        if is_sure or declaration(self.archive, self.codebook, variable.name):
            return bool(variable.codes)
        return 0 < len(variable.codes) <= max((self.answers(variable).codes >= 0).sum() // 2, _FEW_CODES)

    @cached_property
    def coded_columns(self) -> list[str]:
        """The columns of the random samples that can hold codes."""
        rows, notes = self.sheets.pool.rows, self.sheets.pool.notes
        rows = rows[self.sheets.sampled] if self.sheets.sampled.any() else rows
        return [
            column
            for column in rows.dropna(axis=1, how="all")
            if column not in RESERVED_COLUMNS
            and not (column in notes and notes[column].no_variable)
            and not find_column(column, self._used)
        ]

    def variable(self, name: str) -> Variable:
        """Give a variable of the archive or of the sheets, with its codes."""
        if (key := column_key(name)) not in self._variables:
            self._variables[key] = variable = define(self.archive, self.codebook, name)
            check_conditions(list(self._variables.values()))
            if not variable.only_if and (condition := self._implied_condition(variable)):
                self._variables[key] = variable = replace(variable, only_if=condition)
                del self._answers[key]
                warn(
                    f'People left "{variable.name}" blank unless {condition}, so its figures are among those '
                    f'items. If that is the rule, add only_if = "{condition}" to it in the codebook. If a '
                    "blank meant no, fill that in."
                )
            if self.archive.machine_cells(name) is None:
                self._variables[key] = self.answers(variable).variable
        return self._variables[key]

    def _implied_condition(self, variable: Variable) -> str:
        answers = self.answers(variable)
        rows = np.unique(self.archive.find(self.sheets.pool.rows["id"][self.sheets.sampled]))
        if not answers.in_sheets or (coded := answers.sampled[rows] != NOT_CODED).all():
            return ""
        others = [(other, codes[rows]) for other, codes in self._bare_answers if other.name != variable.name]
        if not others:
            return ""
        return implied_condition(coded, [other for other, _ in others], np.array([c for _, c in others]).T)

    @cached_property
    def _bare_answers(self) -> list[tuple[Variable, np.ndarray]]:
        """Read the samples' columns of few codes as they stand."""
        names = self.coded_columns
        entries = (declaration(self.archive, self.codebook, name) or Variable(name, ()) for name in names)
        with filtering(lambda message: False):
            found = (self._reader.read(replace(entry, codes=())) for entry in entries)
            return [
                (a.variable, a.sampled.astype(np.int8)) for a in found if len(a.variable.codes) <= _FEW_CODES
            ]

    def is_variable(self, name: str) -> bool:
        """Tell a column of codes from one of metadata."""
        archive = self.archive
        if not (column := find_column(name, archive.frame.columns)):
            return name.casefold() not in PERIODS and bool(find_column(name, self.coded_columns))
        is_marked = declaration(archive, self.codebook, name) or chance_columns(archive, column)
        return bool(is_marked or column in archive.merged or self._differs_from_sheets(column))

    def _differs_from_sheets(self, column: str) -> bool:
        """A sheet may repeat metadata, but people's codes are the machine's in some rows only."""
        if not (own := find_column(column, self.coded_columns)):
            return False
        rows = self.sheets.pool.rows
        pairs = zip(
            rows[own].fillna(""), self.archive.frame[column].iloc[self.archive.find(rows["id"])], strict=True
        )
        return len({code_key(cell) == code_key(machine) for cell, machine in pairs if cell}) == 2

    def parent(self, variable: Variable) -> Variable | None:
        if not variable.only_if:
            return None
        if not (parent := self.variable(condition_of(variable).parent)).codes:
            raise NewscoderError(
                f'"{variable.name}" is coded only if {variable.only_if}, but neither {self.archive.name} nor '
                f'a sheet has "{parent.name}".'
            )
        return parent

    def answers(self, variable: Variable) -> Answers:
        if (key := column_key(variable.name)) not in self._answers:
            answers = self._reader.read(variable)
            if answers.in_sheets and (parent := self.parent(variable)):
                above = self.answers(parent)
                if not above.in_sheets:
                    raise NewscoderError(
                        f'"{variable.name}" is coded only if {variable.only_if}, so {self.sheets.pool.name} '
                        f'needs a column "{parent.name}" too. Without it, a blank cell could mean two things.'
                    )
                answers = answers.only_where(above, condition_of(variable).positions(above.variable))
            self._answers[key] = answers
        return self._answers[key]

    def machine(self, variable: Variable) -> tuple[Prediction, np.ndarray, np.ndarray]:
        """Give the predictions, the chance that `only_if` holds, and where the machine abstained."""
        own = predictions(self.archive, variable)
        if not (parent := self.parent(variable)):
            return own, np.ones(len(own.codes), dtype=np.float32), own.codes == NOT_CODED
        (above, eligible, unsure), positions = self.machine(parent), condition_of(variable).positions(parent)
        holds = np.isin(above.codes, positions) | unsure
        chance = eligible * above.probabilities[:, positions].sum(axis=1)
        return (
            replace(own, codes=np.where(holds, own.codes, NOT_CODED)),
            chance,
            holds & (own.codes == NOT_CODED),
        )
