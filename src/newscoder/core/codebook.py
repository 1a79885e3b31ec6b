"""What a study's variables mean, and how its files are read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from newscoder.core.codes import with_codes
from newscoder.core.eligibility import check_conditions, condition_of, parent_of, with_parents
from newscoder.core.errors import NewscoderError, suggest
from newscoder.core.sheet import chosen
from newscoder.core.variable import MISSING, Variable, code_key


@dataclass(frozen=True)
class Codebook:
    variables: Sequence[Variable] = ()
    """As written, so one may lack its codes or its positive code: the sheet then decides."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `StudyOptions`."""
    sheets: Sequence[str] = ()
    """Paths of the coding sheets."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """Advice for coders, by variable."""
    name: str = "The codebook"

    @classmethod
    def of(cls, variables: Iterable[Variable]) -> Self:
        return cls(tuple(variables))

    @property
    def marked_variables(self) -> list[Variable]:
        """Give the passages, numbers, dates, places and free texts, and all that is asked for each event."""
        return [variable for variable in self.variables if variable.is_marked]

    def defined_variables(self, wanted: Sequence[str] = (), unwanted: Sequence[str] = ()) -> list[Variable]:
        """Give the categories for use without a sheet. One that lists no codes has 0 and 1."""
        if not self.variables:
            raise NewscoderError(f"{self.name} has no variables. Add a [variables.NAME] table for each.")
        if open_ended := [
            v.name for v in self.variables if v.kind == "category" and v.multiple and not v.codes
        ]:
            raise NewscoderError(f'In {self.name}, "{open_ended[0]}" is multiple. List its codes.')
        variables = [with_codes(v, v.codes or _yes_and_no(v)) for v in for_analysis(self.variables)]
        names = [*(v.name for v in variables), *(v.name for v in self.variables if v.multiple or v.is_marked)]
        picked, dropped = chosen(wanted, names, self.name) or set(names), chosen(unwanted, names, self.name)
        kept = [
            v for v in variables if {v.name, v.choice_of} & picked and not {v.name, v.choice_of} & dropped
        ]
        if not (kept or {v.name for v in self.marked_variables} & (picked - dropped)):
            raise NewscoderError(f"No variable of {self.name} is left.", "Check --exclude.")
        for variable in kept:
            if variable.only_if and not parent_of(variable, variables):
                parent = condition_of(variable).parent
                raise NewscoderError(
                    f'The only_if of "{variable.name}" names "{parent}", which {self.name} does not define. '
                    + suggest(parent, names)
                )
        check_conditions(variables)
        return with_parents(kept, variables)


def for_analysis(written: Sequence[Variable]) -> list[Variable]:
    """Give the variables that have one code for each item. Doing so twice changes nothing.

    Codes are merged, each code of a `multiple` variable becomes a variable, and so do a free text's groups.
    """
    categories = [_grouped(v) if v.groups and v.kind == "text" else v for v in written]
    variables = [merged(variable) for variable in categories if not variable.is_marked]
    variables = [replace(variable, only_if=_on_a_choice(variable, variables)) for variable in variables]
    return [each for v in variables for each in (_choices(v) if v.multiple else [v])]


def _grouped(text: Variable) -> Variable:
    return Variable(
        f"{text.name}_group",
        tuple(text.groups),
        label=text.label,
        only_if=text.only_if,
        per=text.per,
        closed=True,
        groups=text.groups,
        group_of=text.name,
    )


def merged(variable: Variable) -> Variable:
    """Apply `recode` to the codes. The labels of those that go still stand for them in a sheet."""
    if not variable.recode:
        return variable
    into = {code_key(old): new for old, new in variable.recode.items()}
    spelling = {code_key(code): code for code in (*into.values(), *variable.codes)}
    gaps = {
        "",
        *map(code_key, variable.missing),
        *set(map(code_key, MISSING)) - set(map(code_key, variable.codes)),
    }
    members: dict[str, list[str]] = {}
    for code in variable.codes:
        if (key := code_key(into.get(code_key(code), code))) not in gaps:
            members.setdefault(spelling[key], []).append(code)

    def joined(texts: Mapping[str, str], glue: str) -> dict[str, str]:
        parts = {new: [texts[code] for code in old if texts.get(code)] for new, old in members.items()}
        return (
            {code: glue.join(pieces) for code, pieces in parts.items() if pieces} if members else dict(texts)
        )

    labels = {
        label: into.get(code_key(code), code)
        for code, label in variable.code_labels.items()
        if code_key(label) not in spelling and members.get(code) != [code]
    }
    examples = {
        new: sum((variable.examples.get(code, ()) for code in old), ()) for new, old in members.items()
    }
    return replace(
        variable,
        codes=tuple(members),
        positive=variable.positive and into.get(code_key(variable.positive), variable.positive),
        code_labels=joined(variable.code_labels, " / "),
        code_definitions=joined(variable.code_definitions, " Or: "),
        examples={code: passages for code, passages in examples.items() if passages}
        if members
        else variable.examples,
        recode={**labels, **variable.recode},
    )


def _choices(variable: Variable) -> list[Variable]:
    choices = []
    for code in variable.codes:
        label = variable.code_labels.get(code, "")
        others = [old for old, new in variable.recode.items() if code_key(new) == code_key(code)]
        name, identity = f"{variable.name}_{code}", f"{variable.identity}_{variable.code_id(code)}"
        choices.append(
            Variable(
                name,
                ("0", "1"),
                positive="1",
                label=f"{variable.label or variable.name}: {label or code}",
                definition=variable.code_definitions.get(code, ""),
                missing=variable.missing,
                only_if=variable.only_if,
                examples={"1": variable.examples[code]} if code in variable.examples else {},
                choice_of=variable.name,
                choice_codes=tuple(dict.fromkeys(filter(None, [code, label, *others]))),
                id="" if identity == name else identity,
                closed=True,
                blank="0" if variable.blank == "none" else variable.blank,
                uncodable=variable.uncodable,
            )
        )
    return choices


def _on_a_choice(variable: Variable, variables: Sequence[Variable]) -> str:
    """`frames=school` is `frames_school=1`."""
    if not ((parent := parent_of(variable, variables)) and parent.multiple and parent.codes):
        return variable.only_if
    condition = condition_of(variable)
    places = replace(condition, sign="=").positions(parent)
    if len(places) != 1 or condition.sign not in ("=", "==", "!="):
        raise NewscoderError(
            f'"{parent.name}" is multiple, so the only_if of "{variable.name}" must name one of its codes, '
            f'as in "{parent.name}={parent.codes[0]}".'
        )
    return f"{parent.name}_{parent.codes[places[0]]}={int(condition.sign != '!=')}"


def _yes_and_no(variable: Variable) -> tuple[str, str]:
    return ("0", "1") if variable.positive in (None, "0", "1") else ("other", str(variable.positive))
