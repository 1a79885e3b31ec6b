"""The codebook as coders meet it: questions, each with its answers and their keys."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count, pairwise

from newscoder.core.codebook import merged
from newscoder.core.eligibility import condition_of, parent_of, with_parents
from newscoder.core.errors import NewscoderError, some
from newscoder.core.variable import Kind, Per, Variable, code_key
from newscoder.project import codebooks
from newscoder.project.cells import ITEM, Cells, Mark
from newscoder.project.project import Project
from newscoder.study.store.cells import NONE, codes_on_offer
from newscoder.values.dates import as_date
from newscoder.values.numbers import parse_number
from newscoder.values.places import place

SEPARATOR = "; "
"""Between the codes of a `multiple` variable, as in a sheet."""

_WRAPPED = 60
"""A shorter line was ended on purpose."""


@dataclass(frozen=True)
class Option:
    code: str
    label: str
    key: str = ""
    definition: str = ""
    examples: tuple[str, ...] = ()
    is_alone: bool = False
    """It goes with no other answer, and is no code of the codebook: "none", or one that means missing."""
    is_none: bool = False
    """It says "nothing here", and is stored as a mark without a value."""


@dataclass(frozen=True)
class AskedIf:
    variable: str
    codes: tuple[str, ...]
    negated: bool = False


@dataclass(frozen=True)
class Block:
    """A paragraph of the notes for coders, or a point of a list."""

    text: str
    is_point: bool


@dataclass(frozen=True)
class Question:
    name: str
    label: str
    definition: str
    notes: tuple[Block, ...]
    options: tuple[Option, ...]
    multiple: bool
    only_if: AskedIf | None
    kind: Kind
    per: Per

    def ticked(self, code: str) -> list[str]:
        return code.split(SEPARATOR) if self.multiple else [code]

    def describe(self, code: str) -> str:
        labels = {option.code: option.label for option in self.options}
        return ", ".join(labels.get(one, one) for one in self.ticked(code))

    def spell(self, codes: Sequence[str]) -> str:
        """Give one spelling to the same ticks, in whatever order they come."""
        order = {option.code: n for n, option in enumerate(self.options)}
        return SEPARATOR.join(sorted(set(codes), key=lambda code: (order.get(code, -1), code)))


def of_round(project: Project, number: int | None = None, version: int | None = None) -> tuple[Question, ...]:
    """Give the questions of a round, or of the whole codebook, by default in its latest version."""
    text = codebooks.text_at(project, codebooks.latest_version(project) if version is None else version)
    return _questions(text, project.value("SELECT variables FROM rounds WHERE id = ?", [number]))


@lru_cache(maxsize=16)
def _questions(text: str, names: str | None) -> tuple[Question, ...]:
    book = codebooks.parsed(text)
    variables = [_with_codes(variable) for variable in book.variables]
    if names:
        chosen = set(json.loads(names))
        variables = with_parents((v for v in variables if v.identity in chosen), variables)
    found: dict[str, Question] = {}

    def add(variable: Variable) -> None:
        if variable.name in found:
            return
        if parent := parent_of(variable, variables):
            add(parent)
        found[variable.name] = Question(
            name=variable.name,
            label=variable.label or variable.name,
            definition=variable.definition,
            notes=_blocks(book.notes.get(variable.name, "")),
            options=_options(variable),
            multiple=variable.multiple,
            only_if=_condition(variable, parent) if parent else None,
            kind=variable.kind,
            per=variable.per,
        )

    for variable in variables:
        add(variable)
    return tuple(found.values())


def _blocks(notes: str) -> tuple[Block, ...]:
    """Join the lines that were only wrapped to fit a file."""
    blocks: list[Block] = []
    lines = [line.strip() for line in notes.splitlines()]
    for before, line in pairwise(["", *lines]):
        if point := re.match(r"[-*•]\s+", line):
            blocks.append(Block(line[point.end() :], is_point=True))
        elif line and len(before) >= _WRAPPED and (line[0].islower() or before[-1] not in ".:;?!؟。"):
            blocks[-1] = replace(blocks[-1], text=f"{blocks[-1].text} {line}")
        elif line:
            blocks.append(Block(line, is_point=False))
    return tuple(blocks)


def _with_codes(variable: Variable) -> Variable:
    """A category that lists no codes is a question of yes or no."""
    if variable.codes or variable.kind != "category":
        return variable
    labels = codebooks.labels_of(variable)
    codes = tuple(code for code in labels if code not in (*variable.uncodable, *variable.missing))
    return replace(variable, codes=codes, code_labels={code: labels[code] for code in codes if labels[code]})


def _options(variable: Variable) -> tuple[Option, ...]:
    options = [
        Option(
            code,
            variable.code_labels.get(code, code),
            definition=variable.code_definitions.get(code, ""),
            examples=variable.examples.get(code, ()),
        )
        for code in variable.codes
    ]
    offered = codes_on_offer(variable)
    if variable.kind != "category":
        examples = tuple(example for passages in variable.examples.values() for example in passages)
        options.append(Option(NONE, "nothing here", examples=examples, is_alone=True, is_none=True))
    elif variable.multiple and NONE not in map(code_key, offered):
        options.append(Option(NONE, "none of these", is_alone=True, is_none=True))
    for code in offered:
        if code not in variable.codes:
            label = variable.uncodable.get(code) or f"cannot be coded ({code})"
            options.append(Option(code, label, is_alone=True))
    if variable.kind in ("category", "passage"):
        return _with_keys(options, variable)
    return tuple(replace(option, key="-" if option.is_none else option.code) for option in options)


def _with_keys(options: Sequence[Option], variable: Variable) -> tuple[Option, ...]:
    """A code that is a number is its key. Others count from 1, with 0 for "none" or a last tenth."""
    keys = {option.code: option.code for option in options if re.fullmatch(r"-?[0-9]{1,6}", option.code)}
    if not all(code in keys for code in variable.codes):
        keys = {}
    first = 0 if keys else 1
    if any(option.is_none for option in options) and "0" not in keys:
        keys[NONE] = "0"
    elif len(options) == 10 and not keys:
        keys[options[-1].code] = "0"
    taken = set(keys.values())
    free = (str(n) for n in count(first) if str(n) not in taken)
    return tuple(replace(option, key=keys.get(option.code) or next(free)) for option in options)


def _condition(variable: Variable, parent: Variable) -> AskedIf:
    """The codebook's condition names the parent's codes after `recode`, and coders give them before it."""
    condition, joined = condition_of(variable), merged(parent)
    negated = parent.multiple and condition.sign == "!="
    positions = (replace(condition, sign="=") if negated else condition).positions(joined)
    meeting = {code_key(joined.codes[position]) for position in positions}
    into = {code_key(old): code_key(new) for old, new in parent.recode.items()}
    codes = [code for code in parent.codes if into.get(code_key(code), code_key(code)) in meeting]
    if negated:  # "cannot be coded" meets no condition
        codes += [code for code in codes_on_offer(parent) if code not in parent.codes]
    return AskedIf(parent.name, tuple(codes), negated)


def steps(questions: Sequence[Question], cells: Cells, events: Iterable[int]) -> list[tuple[int, str]]:
    """Give the questions that apply to an item and to each event. The coding screen has the same rule."""
    found: dict[tuple[int, str], None] = {}
    for event in [ITEM, *events]:
        for question in questions:
            if (question.per == "item") != (event == ITEM):
                continue
            if condition := question.only_if:
                parent = event, condition.variable
                parent = parent if parent in found else (ITEM, condition.variable)
                if not (parent in found and cells.get(parent)):
                    continue
                if any(mark.value in condition.codes for mark in cells[parent]) == condition.negated:
                    continue
            found[event, question.name] = None
    return list(found)


def applying(questions: Sequence[Question], codes: Mapping[str, str]) -> list[str]:
    """Name the questions that apply, given the codes of an item and of one event."""
    cells = {
        (ITEM if question.per == "item" else 1, question.name): list(map(Mark, question.ticked(code)))
        for question in questions
        if (code := codes.get(question.name))
    }
    return [name for _, name in steps(questions, cells, [1])]


def check(questions: Sequence[Question], codes: Mapping[str, str]) -> None:
    """Refuse codes, spelled as in a sheet, that are not on offer."""
    by_name = {question.name: question for question in questions}
    for name, code in codes.items():
        if name not in by_name:
            raise NewscoderError(f'"{name}" is not asked here.')
        known = [option.code for option in by_name[name].options]
        if code and not set(by_name[name].ticked(code)).issubset(known):
            raise NewscoderError(f'"{name}" has no code "{code[:80]}". Its codes are {some(known, 12)}.')


def check_cells(questions: Sequence[Question], cells: Cells, length: int) -> None:
    """Refuse answers that their questions do not allow, for a text of this many characters."""
    by_name = {question.name: question for question in questions}
    for (event, name), marks in cells.items():
        if name not in by_name or (by_name[name].per == "item") != (event == ITEM):
            raise NewscoderError(f'"{name}" is not asked here.')
        question = by_name[name]
        for mark in marks:
            is_inside = (
                mark.start is not None and mark.end is not None and 0 <= mark.start < mark.end <= length
            )
            if not is_inside and (mark.start, mark.end) != (None, None):
                raise NewscoderError(f'A passage for "{name}" lies outside the text.')
            if not _is_allowed(question, mark):
                raise NewscoderError(f'"{mark.value[:80]}" is no {_NOUNS[question.kind]} for "{name}".')
        alone = {option.code for option in question.options if option.is_alone}
        if len(set(marks)) > 1 and any(mark == Mark() or mark.value in alone for mark in marks):
            raise NewscoderError(
                f'For "{name}", "nothing here" and "cannot be coded" go with no other answer.'
            )
        if len({mark.value for mark in marks}) > 1 and not question.multiple:
            raise NewscoderError(f'"{name}" takes one answer.')


_NOUNS = {
    "category": "code",
    "passage": "passage",
    "number": "number or range",
    "date": "date",
    "place": "known place",
    "text": "answer",
}


def _is_allowed(question: Question, mark: Mark) -> bool:
    value = mark.value
    if any(value == option.code for option in question.options if not option.is_none):
        return True
    if not value:
        if mark.start is None:
            return any(option.is_none for option in question.options)
        return question.kind == "passage"
    if question.kind == "number":
        number = parse_number(value)
        return number is not None and number.low <= number.high
    if question.kind == "date":
        day = as_date(value)
        return day is not None and day.isoformat() == value
    if question.kind == "place":
        return not value.isdecimal() or place(value) is not None
    return question.kind == "text"


def label_of(question: Question, value: str) -> str:
    """Word one value for a person."""
    for option in question.options:
        if value == option.code or (option.is_none and not value):
            return option.label
    if question.kind == "place" and value.isdecimal() and (found := place(value)):
        return found.label
    return value.replace("..", " to ") if question.kind == "number" else value
