"""Walk through the disagreements, and decide them."""

from collections.abc import Sequence

from fastapi import APIRouter, Request, Response
from starlette.datastructures import FormData

from newscoder.core.document import Document, text_hash
from newscoder.core.errors import NewscoderError
from newscoder.core.variable import Variable
from newscoder.project import cells, codebooks, comparing_marks, questions, rounds, settling, texts
from newscoder.project.project import Project
from newscoder.web.workbench.frame import Id, Round, Study, go, page
from newscoder.web.workbench.large_forms import LargeForm

router = APIRouter(prefix="/agreement")

SHOWN = 200


def _disputes(project: Project, number: int) -> tuple[list[settling.Case], int]:
    """Give the disagreements that may be shown, and the number of those that wait for a coder."""
    awaited = settling.awaited(project)
    found = [case for case in settling.cases(project, number or None) if case.disputed]
    shown = [case for case in found if case.text not in awaited]
    return shown, len(found) - len(shown)


@router.get("/disagreements")
def disagreements(request: Request, project: Study, number: Round = 0, decided: bool = False) -> Response:
    found, waiting = _disputes(project, number)
    listed = [case for case in found if bool(case.undecided) != decided]
    return page(
        request,
        "disagreements.html",
        number=number,
        rounds=rounds.listed(project),
        cases=listed[:SHOWN],
        captions=texts.captions(project, [case.text for case in listed[:SHOWN]]),
        total=len(listed),
        others=len(found) - len(listed),
        decided=decided,
        waiting=waiting,
    )


@router.get("/remarks")
def remarks(request: Request, project: Study, number: Round = 0) -> Response:
    found, awaited = settling.remarks(project, number or None), settling.awaited(project)
    shown = [row for row in found if row["text_id"] not in awaited]
    return page(
        request,
        "remarks.html",
        number=number,
        rounds=rounds.listed(project),
        remarks=shown[:SHOWN],
        captions=texts.captions(project, [row["text_id"] for row in shown[:SHOWN]]),
        total=len(shown),
        waiting=len(found) - len(shown),
    )


@router.get("/items/{within}/{text}")
def show(request: Request, project: Study, within: Id, text: Id, number: Round = 0) -> Response:
    case, document = _case(project, within, text), texts.document(project, text)
    variables = _variables(project, case, within)
    return page(
        request,
        "settle.html",
        number=number,
        within=within,
        case=case,
        state=_state(project, case),
        body=document.text,
        text=texts.for_reading(document),
        pieces=comparing_marks.highlighted(case, document.text),
        questions=_categories(project, variables),
        fields=comparing_marks.item_fields(case, variables, document),
        of_events=[variable.name for variable in variables if variable.per == "event"],
        events=comparing_marks.paired_events(case, variables, document),
        has_decided_events=comparing_marks.has_decided_events(case, variables),
        remarks=settling.remarks(project, None, text),
        left=sum(bool(case.undecided) for case in _disputes(project, number)[0]),
    )


def _variables(project: Project, case: settling.Case, within: int) -> list[Variable]:
    """Give those of the round, and any other that somebody has answered for the item."""
    names = {question.name for question in questions.of_round(project, within)}
    names.update(*case.codes.values(), case.decisions, case.disputed)
    for said in (*case.marks.values(), case.decided_marks):
        names.update(*said.values())
    return [variable for variable in codebooks.latest(project).variables if variable.name in names]


def _categories(project: Project, variables: Sequence[Variable]) -> list[questions.Question]:
    names = {variable.name for variable in variables if not variable.is_marked}
    return [question for question in questions.of_round(project) if question.name in names]


def _state(project: Project, case: settling.Case) -> str:
    """Sum up what a page shows. An example that was added since changes nothing that it sends."""
    spelling = [
        (v.name, v.identity, codebooks.labels_of(v), v.code_ids) for v in codebooks.latest(project).variables
    ]
    return f"{case.fingerprint} {text_hash(repr(spelling))}"


@router.post("/items/{within}/{text}")
def decide(
    request: Request, project: Study, within: Id, text: Id, form: LargeForm, number: Round = 0
) -> Response:
    with project.transaction():
        case, document = _case(project, within, text), texts.document(project, text)
        if form.get("state") != _state(project, case):
            raise NewscoderError(
                "This item or the codebook was changed elsewhere since you opened the page. Reload it."
            )
        variables = _variables(project, case, within)
        codes = _chosen_codes(project, case, _categories(project, variables), form)
        questions.check(questions.of_round(project), codes)
        decided = cells.of_codes(project, codes, codebooks.latest_version(project))
        decided |= _chosen_marks(case, variables, document, form)
        if decided:
            settling.decide_cells(project, case.round, text, decided)
        is_saved = settling.case(project, within, text).fingerprint != case.fingerprint
    later = [
        c for c in _disputes(project, number)[0] if c.undecided and (c.round, c.text) > (case.round, text)
    ]
    if later and case.disputed:
        return go(request, f"/agreement/items/{later[0].round}/{later[0].text}?round={number}")
    path = "disagreements" if case.disputed else "remarks"
    return go(request, f"/agreement/{path}?round={number}", "Saved." if is_saved else "")


def _chosen_codes(
    project: Project, case: settling.Case, asked: Sequence[questions.Question], form: FormData
) -> dict[str, str]:
    """Give the decisions that have changed, and add the examples to the codebook."""
    decisions = {}
    for question in asked:
        ticks = [str(code) for code in form.getlist(f"code:{question.name}") if code]
        alone = {option.code for option in question.options if option.is_alone}
        if len(ticks) > 1 and alone.intersection(ticks):
            raise NewscoderError(f'For "{question.label}", choose either codes or none of them.')
        if (code := question.spell(ticks)) != case.decisions.get(question.name, ""):
            decisions[question.name] = code
        if passage := str(form.get(f"example:{question.name}", "")).strip():
            if len(ticks) != 1 or ticks[0] in alone:
                raise NewscoderError(f'An example shows one code. Choose it for "{question.label}".')
            codebooks.add_example(project, question.name, code, passage)
    return decisions


def _chosen_marks(
    case: settling.Case, variables: Sequence[Variable], document: Document, form: FormData
) -> dict[tuple[int, str], list[cells.Mark]]:
    def chosen(field: comparing_marks.ComparedVariable) -> list[cells.Mark]:
        ticks, typed = (
            list(map(str, form.getlist(f"mark:{field.key}"))),
            str(form.get(f"typed:{field.key}", "")),
        )
        return comparing_marks.chosen_marks(field, ticks, typed, document)

    fields = comparing_marks.item_fields(case, variables, document)
    decided = {(cells.ITEM, field.variable.name): chosen(field) for field in fields}
    if form.get("events_undecided"):
        return decided | {(cells.ITEM, v.name): [] for v in variables if v.per == "event"}
    kept = [
        [(field, chosen(field)) for field in event.fields]
        for event in comparing_marks.paired_events(case, variables, document)
        if str(event.number) in form.getlist("event")
    ]
    return decided | comparing_marks.events_decision(variables, kept)


def _case(project: Project, number: int, text: int) -> settling.Case:
    if text in settling.awaited(project):
        raise NewscoderError("Somebody has still to code this item. Its codes are shown once they have.")
    return settling.case(project, number, text)
