"""An archive joined with its sheets: its variables, and what the machine and the people said of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from newscoder.archive.answers import INELIGIBLE, Answers
from newscoder.archive.archive import Archive
from newscoder.archive.coded_sheets import CodedSheets
from newscoder.archive.groups import PERIODS, selected
from newscoder.archive.joining import applicable, in_archive, with_merged, without_excluded
from newscoder.archive.marks import Marks
from newscoder.archive.predictions import predictions
from newscoder.archive.variables import declaration, define, marked_variables, named_variables, variable_names
from newscoder.core.codebook import Codebook
from newscoder.core.codes import with_codes
from newscoder.core.document import COMMENT, RESERVED_COLUMNS
from newscoder.core.draw import Purpose
from newscoder.core.eligibility import OnlyIf, check_conditions, condition_of
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import StudyOptions
from newscoder.core.prediction import Prediction
from newscoder.core.run import remark, warn
from newscoder.core.sheet import column_key, find_column
from newscoder.core.variable import NOT_CODED, Variable, code_key
from newscoder.dataset.conditions import parse_condition
from newscoder.files.sources import Source
from newscoder.sheets.importing import read_column
from newscoder.sheets.pool import EVENT
from newscoder.study.marks import SettledMarks, settle_marks
from newscoder.study.settling import Settled, settle

_FEW_CODES = 12


@dataclass(frozen=True)
class CodeCondition:
    """That a coded variable has one of some codes. Only people can tell for sure."""

    variable: Variable
    positions: list[int]
    text: str


class JoinedArchive:
    """Reads each variable when it is first asked for."""

    def __init__(
        self,
        archive: Archive,
        sheets: CodedSheets,
        settings: StudyOptions,
        codebook: Codebook,
        metadata: Sequence[str] = (),
        *,
        random: bool = False,
        model_marks: Source | None = None,
        drawing: Purpose | None = None,
    ) -> None:
        self.archive, self.codebook, self.given, self.random, self.drawing = (
            archive,
            codebook,
            sheets,
            random,
            drawing,
        )
        self.settings = settings = applicable(settings, codebook, archive, sheets)
        self._model_marks = model_marks
        self._marked = {column_key(v.name): v for v in marked_variables(archive, codebook)}
        self._variables: dict[str, Variable] = {}
        self._settled: dict[str, tuple[int, Settled, Settled]] = {}
        self._used = [
            settings.coder_column or "",
            *(n for n in (COMMENT, EVENT) if archive.machine_cells(n) is None),
        ]
        self.sheets = in_archive(sheets, archive.find(sheets.table["id"]) >= 0, archive)

        columns = {text: parse_condition(text).column for text in settings.where}
        on_codes = [text for text, column in columns.items() if self._is_coded(column)]
        on_sheets = [
            text
            for text, column in columns.items()
            if find_column(column, sheets.pool.rows.columns)
            and not find_column(column, archive.frame.columns)
            and text not in on_codes
        ]
        # A draw can only follow the model's codes. Figures are corrected for its mistakes.
        self._on_codes = [] if drawing else on_codes
        self.by_model = on_codes if drawing else []
        self.where = [text for text in columns if text not in (*on_sheets, *self._on_codes)]
        """The conditions that choose among the archive's items."""
        self.metadata = [*metadata, *(columns[text] for text in columns if text not in on_codes)]
        self._used += [columns[text] for text in on_sheets]
        self.kept: np.ndarray = selected(archive, self.where) & ~archive.empty
        """Marks the items that results are about. One on which the machine abstained is among them."""
        if ids := archive.ids(archive.empty):
            warn(f"Left out {count(len(ids), 'item')} without a text in {archive.name}: {some(ids)}.")
        if not self.kept.any():
            raise NewscoderError(f"No item of {archive.name} with a text is left.", "Check --where.")
        if on_codes and drawing == "validation":
            warn(
                f"This sample follows the model's codes in {some(on_codes)}, so it cannot show what the "
                "model missed. Findings also need a sample of the other items."
            )
        self.sheets = with_merged(without_excluded(self.sheets, on_sheets, settings, not drawing), archive)
        vars(self).pop("coded_columns", None)

    @property
    def has_sheets(self) -> bool:
        return bool(len(self.given.table))

    def _is_coded(self, column: str) -> bool:
        """A column that the archive lacks is a variable if the codebook says so, and the sample has it."""
        if find_column(column, self.archive.frame.columns):
            return self.is_variable(column)
        is_declared = declaration(self.archive, self.codebook, column)
        return column_key(column) in self._marked or bool(
            is_declared and find_column(column, self.coded_columns)
        )

    @cached_property
    def domain(self) -> list[CodeCondition]:
        """The conditions of `--where` on coded variables, which `kept` does not follow."""
        conditions = []
        for text in self._on_codes:
            stated = parse_condition(text, self.settings.date_order)
            if (variable := self.variable(stated.column)).is_marked:
                question = self.marks.meeting(variable, replace(stated, sign=stated.sign.lstrip("!")))
                conditions.append(CodeCondition(question, [int(stated.sign != "!=")], text))
            elif positions := OnlyIf(stated.column, stated.sign, stated.value).positions(variable):
                conditions.append(CodeCondition(variable, positions, text))
            else:
                raise NewscoderError(
                    f'No code of "{variable.name}" meets "{text}". Its codes are {some(variable.codes, 12)}.'
                )
        return conditions

    def levels(self, variable: Variable) -> dict[str, CodeCondition]:
        """Give the groups of `--by` a coded variable."""
        if not variable.is_marked:
            codes = enumerate(variable.codes)
            return {
                code: CodeCondition(variable, [place], f"{variable.name}={code}") for place, code in codes
            }
        if variable.kind == "number" or not (mentions := self.marks.mentions(variable)):
            raise NewscoderError(
                f'"{variable.name}" has no recurring values to make groups of.',
                f'For a number, choose the items as in --where "{variable.name}<18".',
            )
        return {
            label: CodeCondition(each, [1], f"{variable.name}={label}") for label, each in mentions.items()
        }

    @cached_property
    def variables(self) -> list[Variable]:
        """The categories that were asked for, or else all."""
        columns = [name for name in self.coded_columns if column_key(name) not in self._marked]
        marked = [variable.name for variable in self._marked.values()]
        names = variable_names(self.archive, self.codebook, self.settings, self.metadata, columns, marked)
        defined = [define(self.archive, self.codebook, name) for name in names]
        self._settle([variable for variable in defined if self._holds_codes(variable)])
        variables = [self.variable(v.name) for v in defined if column_key(v.name) in self._settled]
        return [variable for variable in variables if variable.codes]

    @cached_property
    def marked_variables(self) -> list[Variable]:
        """The other variables that were asked for, or else all."""
        return named_variables(list(self._marked.values()), self.settings)

    def estimable_variables(self) -> list[Variable]:
        """Give the variables that can have figures. One that `--where` holds at one code must be named."""
        fixed = [each.variable.name for each in self.domain if len(each.positions) == 1]
        categories = [v for v in self.variables if self.settings.variables or v.name not in fixed]
        marked, others = list[Variable](), list[Variable]()
        for variable in self.marked_variables:
            if self.settings.variables or self.has_model(variable) or self.marks.has_people(variable):
                has_values = variable.kind == "number" or self.marks.mentions(variable)
                (marked if has_values and variable.kind != "date" else others).append(variable)
        cause = f"Dates, and values that never recur, have no shares: {some(v.name for v in others)}."
        if not (variables := [*categories, *marked] or self.variables):
            raise NewscoderError(cause if others else f"{self.archive.name} has no codes to count.")
        if others:
            remark(cause)
        return variables

    def questions(self, variables: Sequence[Variable]) -> list[Variable]:
        """Put in the place of each marked variable whether an item has any such mark."""
        return [self.marks.having_any(v) if v.is_marked else v for v in variables]

    def _holds_codes(self, variable: Variable) -> bool:
        """A column that only the sheets have may be empty, or hold a coder's notes."""
        is_sure = self.settings.variables or self.archive.machine_cells(variable.name) is not None
        if is_sure or declaration(self.archive, self.codebook, variable.name):
            return True
        found = read_column(self.sheets.pool, variable)
        return 0 < len(found.variable.codes) <= max(len(found.rows) // 2, _FEW_CODES)

    @cached_property
    def coded_columns(self) -> list[str]:
        """The columns of the random samples that can hold codes."""
        pool = self.sheets.pool
        rows = pool.rows[self.sheets.sampled] if self.sheets.sampled.any() else pool.rows
        return [
            column
            for column in dict.fromkeys([*rows.dropna(axis=1, how="all"), *pool.marked_names])
            if column not in RESERVED_COLUMNS
            and not (column in pool.notes and pool.notes[column].no_variable)
            and not find_column(column, self._used)
        ]

    def variable(self, name: str) -> Variable:
        """Give a variable of the archive or of the sheets, with its codes."""
        if (key := column_key(name)) in self._marked:
            return self._marked[key]
        if key not in self._variables:
            self._variables[key] = variable = define(self.archive, self.codebook, name)
            if variable.only_if or any(other.only_if for other in self._variables.values()):
                check_conditions(list(self._variables.values()))
            if self.archive.machine_cells(name) is None:
                self._variables[key] = self.answers(variable).variable
        return self._variables[key]

    def marked_variable(self, name: str) -> Variable | None:
        """Give the variable if the machine's answers are in a table of marks, and in no column."""
        if find_column(name, self.archive.frame.columns):
            return None
        return self._marked.get(column_key(name))

    def is_variable(self, name: str) -> bool:
        """Tell a column of codes from one of metadata."""
        archive = self.archive
        if column_key(name) in self._marked:
            return True
        if not (column := find_column(name, archive.frame.columns)):
            return name.casefold() not in PERIODS and bool(find_column(name, self.coded_columns))
        is_declared = declaration(archive, self.codebook, name) or archive.has_chances(column)
        return bool(is_declared or column in archive.merged or self._differs_from_sheets(column))

    def _differs_from_sheets(self, column: str) -> bool:
        """A sheet may repeat metadata, but people's codes are the machine's in some rows only."""
        if not (header := find_column(column, self.coded_columns)) or header not in self.sheets.pool.rows:
            return False
        rows = self.sheets.pool.rows
        pairs = zip(
            rows[header].fillna(""),
            self.archive.frame[column].iloc[self.archive.find(rows["id"])],
            strict=True,
        )
        return len({code_key(cell) == code_key(str(machine)) for cell, machine in pairs if cell}) == 2

    def has_model(self, variable: Variable) -> bool:
        if source := variable if variable.is_marked else self.marks.source(variable):
            return self.marks.has_model(source)
        return self.archive.machine_cells(variable.name) is not None

    def parent(self, variable: Variable) -> Variable | None:
        if not variable.only_if:
            return None
        if not (parent := self.variable(condition_of(variable).parent)).codes:
            raise NewscoderError(
                f'"{variable.name}" is coded only if {variable.only_if}, but neither {self.archive.name} nor '
                f'a sheet has "{parent.name}".'
            )
        return parent

    @cached_property
    def marks(self) -> Marks:
        return Marks(self.archive, self._model_marks, self._settled_marks)

    def _settled_marks(self) -> list[SettledMarks]:
        variables = [variable for variable in self._marked.values() if not variable.group_of]
        records = self.sheets.records(self._with_relatives(variables))
        return [settle_marks(records, among) for among in (self.sheets.known, self.sheets.sampled)]

    def _with_relatives(self, variables: Sequence[Variable]) -> list[Variable]:
        """Add what these depend on, and the other ticks of a `multiple` variable."""
        recorded = self.archive.meta.variables if self.archive.meta else ()
        found = {column_key(variable.name): variable for variable in variables}
        for variable in (waiting := list(variables)):
            names = [v.name for v in recorded if variable.choice_of and v.choice_of == variable.choice_of]
            for name in [condition_of(variable).parent, *names] if variable.only_if else names:
                if (key := column_key(name)) not in found:
                    found[key] = self._marked.get(key) or define(self.archive, self.codebook, name)
                    waiting.append(found[key])
        return list(found.values())

    @cached_property
    def _items(self) -> tuple[list[str], np.ndarray]:
        """The ids of the items in the sheets, and their rows in the archive."""
        ids = self.sheets.table.drop_duplicates("key")["id"].tolist()
        return ids, self.archive.find(ids)

    def _settle(self, variables: Sequence[Variable]) -> None:
        """Settle the known sheets and the samples apart."""
        if not (variables := [v for v in variables if column_key(v.name) not in self._settled]):
            return
        together, sheets = self._with_relatives(variables), self.sheets
        records = sheets.records(together)
        known, sampled = (
            settle(records, together, rows, self._items[0]) for rows in (sheets.known, sheets.sampled)
        )
        differ = (known.codes != sampled.codes) & (known.codes != NOT_CODED) & (sampled.codes != NOT_CODED)
        for place, variable in enumerate(variables):
            self._settled[column_key(variable.name)] = place, known, sampled
            for items, cause, consequence in (
                (known.tied, "The known sheets are tied", "They count as not coded until settled."),
                (differ, "The sample and the known codes differ", "The known ones count."),
            ):
                if ids := known.ids_where(items[:, place]):
                    warn(
                        f'{cause} in "{variable.name}" on {count(len(ids), "item")}: {some(ids, 10)}. '
                        f"{consequence}"
                    )
            further = sampled.variables[place].codes[len(variable.codes) :]
            if further and variable.codes and variable.level != "interval":
                warn(f'People gave "{variable.name}" codes that the model never gives: {some(further)}.')

    def answers(self, variable: Variable) -> Answers:
        if self.marks.source(variable):
            answers = self.marks.answers(variable)
            if not (parent := self._parent_in_sheets(variable, answers.in_sheets)):
                return answers
            return answers.within(self.answers(parent), condition_of(variable).positions(parent), True)
        self._settle([variable])
        place, known, sampled = self._settled[column_key(variable.name)]
        rows, size = self._items[1], len(self.kept)
        codes, tied = np.full((2, size), NOT_CODED, dtype=np.int32), np.zeros(size, dtype=bool)
        names = filter(None, [variable.name, variable.choice_of, variable.group_of])
        if self._name_keys.isdisjoint(map(column_key, names)):
            return Answers(variable, codes[0], codes[1], tied, in_sheets=False)
        self._parent_in_sheets(variable, True)
        has_uncodable = False
        for column, settled in zip(codes, (known, sampled), strict=True):
            uncodable = settled.uncodable[:, place] & ~settled.ruled_out[:, place]
            column[rows] = np.where(
                settled.ruled_out[:, place] | uncodable, INELIGIBLE, settled.codes[:, place]
            )
            has_uncodable |= bool(uncodable.any())
        tied[rows] = sampled.tied[:, place]
        found = sampled.variables[place]
        if found.positive != variable.positive and found.codes != variable.codes:
            counts = [
                int(((known.codes[:, place] == n) | (sampled.codes[:, place] == n)).sum()) for n in (0, 1)
            ]
            found = with_codes(replace(found, positive=variable.positive), found.codes, counts)
        return Answers(found, codes[0], codes[1], tied, has_uncodable=has_uncodable)

    @cached_property
    def _name_keys(self) -> set[str]:
        return set(map(column_key, self.sheets.pool.names))

    def _parent_in_sheets(self, variable: Variable, in_sheets: bool) -> Variable | None:
        parent = self.parent(variable) if in_sheets else None
        if parent and not self.answers(parent).in_sheets:
            raise NewscoderError(
                f'"{variable.name}" is coded only if {variable.only_if}, so {self.sheets.name} needs a '
                f'column "{parent.name}" too. Without it, a blank cell could mean two things.'
            )
        return parent

    def machine(self, variable: Variable) -> tuple[Prediction, np.ndarray, np.ndarray]:
        """Give the predictions, the chance that `only_if` holds, and where the machine abstained."""
        said = (
            self.marks.predictions(variable)
            if self.marks.source(variable)
            else predictions(self.archive, variable)
        )
        if not (parent := self.parent(variable)):
            return said, np.ones(len(said.codes), dtype=np.float32), said.codes == NOT_CODED
        (above, eligible, unsure), positions = self.machine(parent), condition_of(variable).positions(parent)
        holds = np.isin(above.codes, positions) | unsure
        chance = eligible * above.probabilities[:, positions].sum(axis=1)
        return (
            replace(said, codes=np.where(holds, said.codes, NOT_CODED)),
            chance,
            holds & (said.codes == NOT_CODED),
        )
