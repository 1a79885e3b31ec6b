"""The codebook as coders meet it: questions, each with its answers and their keys."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count, pairwise

from newscoder.core.codebook import merged
from newscoder.core.eligibility import condition_of, parent_of, with_parents
from newscoder.core.errors import NewscoderError, some
from newscoder.core.variable import Variable, code_key
from newscoder.project import codebooks
from newscoder.project.project import Project

SEPARATOR, NONE = "; ", "none"
"""How the answer to a `multiple` variable is spelled, as in a sheet."""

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


@dataclass(frozen=True)
class Condition:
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
    only_if: Condition | None

    def ticked(self, code: str) -> list[str]:
        return code.split(SEPARATOR) if self.multiple else [code]

    def describe(self, code: str) -> str:
        labels = {option.code: option.label for option in self.options}
        return ", ".join(labels.get(one, one) for one in self.ticked(code))

    def spell(self, codes: Sequence[str]) -> str:
        """Give one spelling to the same ticks, in whatever order they come."""
        order = {option.code: place for place, option in enumerate(self.options)}
        return SEPARATOR.join(sorted(set(codes), key=lambda code: (order.get(code, -1), code)))


def of_round(project: Project, number: int | None = None, version: int | None = None) -> tuple[Question, ...]:
    """Give the questions of a round, or of the whole codebook, by default in its latest version."""
    text = codebooks.text_at(project, codebooks.latest_version(project) if version is None else version)
    return _questions(text, project.value("SELECT variables FROM rounds WHERE id = ?", [number]))


@lru_cache(maxsize=16)
def _questions(text: str, names: str | None) -> tuple[Question, ...]:
    book = codebooks.parsed(text)
    variables = [v if v.codes or v.kind != "category" else _with_yes_and_no(v) for v in book.variables]
    if names:
        variables = with_parents((v for v in variables if v.identity in json.loads(names)), variables)
    found: dict[str, Question] = {}

    def add(variable: Variable) -> None:
        if parent := parent_of(variable, variables):
            add(parent)
        condition = _condition(variable, parent) if parent else None
        notes = _blocks(book.notes.get(variable.name, ""))
        texts = variable.label or variable.name, variable.definition, notes
        found[variable.name] = Question(
            variable.name, *texts, _options(variable), variable.multiple, condition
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


def _with_yes_and_no(variable: Variable) -> Variable:
    if variable.positive not in (None, "0", "1"):
        return replace(variable, codes=("other", str(variable.positive)))
    return replace(
        variable, codes=("0", "1"), code_labels={"0": "no", "1": "yes"} if variable.positive != "0" else {}
    )


def _options(variable: Variable) -> tuple[Option, ...]:
    """A code that is a number is its own key. Others count from 1, with 0 for "none" or a last tenth."""
    options = [
        Option(
            code,
            variable.code_labels.get(code, code),
            definition=variable.code_definitions.get(code, ""),
            examples=variable.examples.get(code, ()),
        )
        for code in variable.codes
    ]
    if variable.multiple and NONE not in map(code_key, variable.codes):
        options.append(Option(NONE, "none of these", is_alone=True))
    options += [Option(code, f"cannot be coded ({code})", is_alone=True) for code in variable.missing]
    own = {option.code for option in options if re.fullmatch(r"-?[0-9]{1,3}", option.code)}
    own = own if own.issuperset(variable.codes) else set()
    free = (
        "0" if n == len(options) == 10 and not own else str(n) for n in count(not own) if str(n) not in own
    )
    keys = {code: code for code in own} if own or not variable.multiple else {NONE: "0"}
    return tuple(replace(option, key=keys.get(option.code) or next(free)) for option in options)


def _condition(variable: Variable, parent: Variable) -> Condition:
    """The codebook's condition names the parent's codes after `recode`, and coders give them before it."""
    condition, joined = condition_of(variable), merged(parent)
    negated = parent.multiple and condition.sign == "!="
    places = (replace(condition, sign="=") if negated else condition).positions(joined)
    meeting = {code_key(joined.codes[place]) for place in places}
    into = {code_key(old): code_key(new) for old, new in parent.recode.items()}
    codes = tuple(code for code in parent.codes if into.get(code_key(code), code_key(code)) in meeting)
    return Condition(parent.name, codes, negated)


def applying(questions: Sequence[Question], codes: Mapping[str, str]) -> list[str]:
    """Name the questions that apply, given these answers. The coding screen has the same rule."""
    found: dict[str, Question] = {}
    for question in questions:
        if condition := question.only_if:
            if not ((parent := found.get(condition.variable)) and (code := codes.get(parent.name))):
                continue
            if any(one in condition.codes for one in parent.ticked(code)) == condition.negated:
                continue
        found[question.name] = question
    return list(found)


def check(questions: Sequence[Question], codes: Mapping[str, str]) -> None:
    by_name = {question.name: question for question in questions}
    for name, code in codes.items():
        if name not in by_name:
            raise NewscoderError(f'"{name}" is not asked here.')
        known = [option.code for option in by_name[name].options]
        if code and not set(by_name[name].ticked(code)).issubset(known):
            raise NewscoderError(f'"{name}" has no code "{code[:80]}". Its codes are {some(known, 12)}.')
