"""Coders' marks and events side by side, as choices, and the decision that the owner's choices make."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError
from newscoder.core.variable import Variable
from newscoder.project import cells, codebooks, texts
from newscoder.project.settling import Case, events_of
from newscoder.project.suggestions import suggest
from newscoder.study.pairing import CoderMark, Event, agree, pair_events, same_answer
from newscoder.study.records import NO_PASSAGE
from newscoder.values.places import place

DECISION = "final"


@dataclass(frozen=True)
class ProposedAnswer:
    """An answer to choose or, where there may be several, a mark to tick. Without marks, it is "nothing"."""

    marks: tuple[cells.Mark, ...]
    value: str
    """In words."""
    passages: tuple[str, ...]
    coders: tuple[str, ...]
    is_chosen: bool


@dataclass(frozen=True)
class ComparedVariable:
    """One variable, of the item or of one event."""

    variable: Variable
    event: int
    candidates: list[ProposedAnswer]
    is_disputed: bool

    @property
    def key(self) -> str:
        return f"{self.event}:{self.variable.name}"


@dataclass(frozen=True)
class PairedEvent:
    number: int
    coders: tuple[str, ...]
    fields: list[ComparedVariable]
    is_kept: bool


def item_fields(case: Case, variables: Sequence[Variable], document: Document) -> list[ComparedVariable]:
    said = {**case.marks, DECISION: case.decided_marks}
    fields = []
    for variable in (each for each in variables if each.is_marked and each.per == "item"):
        given = {
            who: marks[""][variable.name] for who, marks in said.items() if variable.name in marks.get("", ())
        }
        fields.append(_field(variable, cells.ITEM, given, document, takes_agreement=False))
    return fields


def paired_events(case: Case, variables: Sequence[Variable], document: Document) -> list[PairedEvent]:
    """Each person's events are paired with those that the people before them have found."""
    asked, rows = [variable for variable in variables if variable.per == "event"], list[dict[str, Event]]()
    for who, said in {**case.marks, DECISION: case.decided_marks}.items():
        events, earlier = events_of(said), [next(iter(row.values())) for row in rows]
        partner = {b: a for a, b in pair_events(asked, earlier, events)} if earlier and events else {}
        for position, event in enumerate(events):
            if position in partner:
                rows[partner[position]][who] = event
            else:
                rows.append({who: event})
    is_decided, found = has_decided_events(case, asked), []
    for number, row in enumerate(rows, 1):
        fields = [
            _field(v, number, {who: event.get(v.name, ()) for who, event in row.items()}, document, True)
            for v in asked
        ]
        coders = tuple(who for who in row if who != DECISION)
        is_kept = DECISION in row if is_decided else 2 * len(coders) >= len(case.marks)
        found.append(PairedEvent(number, coders, fields, is_kept))
    return found


def has_decided_events(case: Case, variables: Sequence[Variable]) -> bool:
    names = {variable.name for variable in variables if variable.per == "event"}
    return any(names.intersection(fields) for fields in case.decided_marks.values())


def _field(
    variable: Variable,
    event: int,
    given: Mapping[str, Sequence[CoderMark]],
    document: Document,
    takes_agreement: bool,
) -> ComparedVariable:
    """With `takes_agreement`, an answer on which nobody differs is chosen beforehand."""
    options = {who: _options(variable, marks) for who, marks in given.items()}
    coders = [who for who in given if who != DECISION]
    is_disputed = not all(same_answer(variable, given[one], given[other]) for one, other in pairwise(coders))
    chosen = options.get(DECISION, [])
    if coders and DECISION not in options:
        first, *others = (given[who] for who in coders)
        if is_disputed and variable.has_several:  # or ticking a disputed mark would drop those that all have
            shared = [m for m in first if all(any(agree(variable, m, n) for n in other) for other in others)]
            chosen = _options(variable, shared) if shared else []
        elif takes_agreement and not is_disputed:
            chosen = options[coders[0]]
    offered = dict.fromkeys(option for each in options.values() for option in each if option)
    said = {marks[0].value for marks in offered}
    offered |= dict.fromkeys(
        (cells.Mark(code),) for code in codebooks.labels_of(variable) if code not in said
    )
    order = {code: position for position, code in enumerate(variable.codes)}
    listed = sorted(
        offered, key=lambda marks: (order.get(marks[0].value, 0), marks[0].start is None, marks[0].start or 0)
    )
    candidates = [
        ProposedAnswer(
            marks,
            _in_words(variable, marks[0].value) if marks else "",
            tuple(document.text[mark.start : mark.end] for mark in marks if mark.start is not None),
            tuple(who for who in coders if marks in options[who]),
            marks in chosen,
        )
        for marks in [*listed, ()]
    ]
    return ComparedVariable(variable, event, candidates, is_disputed)


def _options(variable: Variable, marks: Sequence[CoderMark]) -> list[tuple[cells.Mark, ...]]:
    stored = [
        cells.Mark(m.value) if m.start == NO_PASSAGE else cells.Mark(m.value, m.start, m.end) for m in marks
    ]
    return [(mark,) for mark in stored] if variable.has_several and stored else [tuple(stored)]


def _in_words(variable: Variable, value: str) -> str:
    if value in variable.uncodable:
        return variable.uncodable[value] or f"cannot be coded ({value})"
    if variable.kind == "place" and (found := place(value)):
        return found.label
    if variable.kind == "number":
        return value.replace("..", " to ")
    return variable.code_labels.get(value, value)


def chosen_marks(
    field: ComparedVariable, ticks: Collection[str], typed: str, document: Document
) -> list[cells.Mark]:
    """Give the cell that the owner's choices make. It is empty where they made none."""
    chosen = [candidate.marks for number, candidate in enumerate(field.candidates) if str(number) in ticks]
    if typed.strip():
        answer = (_typed_mark(field.variable, typed.strip(), document),)
        chosen = [*filter(None, chosen), answer] if field.variable.has_several else [answer]
    is_alone = any(not marks or marks[0].value in field.variable.uncodable for marks in chosen)
    if len(chosen) > 1 and (is_alone or not field.variable.has_several):
        raise NewscoderError(
            f'For "{field.variable.label or field.variable.name}", those choices contradict each other.'
        )
    return [mark for marks in chosen for mark in marks or [cells.Mark()]]


def _typed_mark(variable: Variable, words: str, document: Document) -> cells.Mark:
    if variable.kind == "passage":
        return cells.Mark("", *texts.locate(document, words))
    if variable.kind == "text":
        return cells.Mark(words)
    found, label = suggest(variable, document, words, None), variable.label or variable.name
    if variable.kind == "place" and not found:
        return cells.Mark(words)
    if not found or (variable.kind != "place" and len(found) > 1):
        raise NewscoderError(f'For "{label}", "{words[:60]}" is no clear {variable.kind}.')
    return cells.Mark(found[0].value)


def events_decision(
    variables: Sequence[Variable], kept: Sequence[Sequence[tuple[ComparedVariable, list[cells.Mark]]]]
) -> dict[tuple[int, str], list[cells.Mark]]:
    """Give the cells of the events that are kept, numbered anew. Each field comes with the chosen marks."""
    decided: dict[tuple[int, str], list[cells.Mark]] = {}
    for number, fields in enumerate(kept, 1):
        for field, marks in fields:
            if not marks and field.is_disputed:
                label = field.variable.label or field.variable.name
                raise NewscoderError(f'In event {field.event}, choose an answer for "{label}".')
            if marks and marks != [cells.Mark()]:
                decided[number, field.variable.name] = marks
    answered = {name for _, name in decided}
    return decided | {
        (cells.ITEM, v.name): [cells.Mark()] for v in variables if v.per == "event" and v.name not in answered
    }


def highlighted(case: Case, text: str) -> list[tuple[str, list[str]]]:
    """Cut the text into pieces, each with who marked it as what. There are none if nobody marked anything."""
    spans = [
        (mark.start, mark.end, f"{who}: {name}")
        for (who, name), marks in case.reasons.items()
        for mark in marks
    ]
    spans += [
        (mark.start, mark.end, f"{who}: {name}")
        for who, said in case.marks.items()
        for fields in said.values()
        for name, marks in fields.items()
        for mark in marks
        if mark.start != NO_PASSAGE
    ]
    cuts = sorted({0, len(text), *(cut for start, end, _ in spans for cut in (start, end))}) if spans else []
    return [
        (text[first:last], sorted({who for start, end, who in spans if start <= first < end}))
        for first, last in pairwise(cuts)
    ]
