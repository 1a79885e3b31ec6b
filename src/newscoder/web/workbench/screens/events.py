"""The list of distinct events, its doubtful links, and its counts."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Request, Response, UploadFile

from newscoder.core.errors import NewscoderError, count
from newscoder.linking.checking import areas_in, questions
from newscoder.linking.counting import AREA_KINDS
from newscoder.linking.result import CAPTIONS, MARKER
from newscoder.project import (
    analysis,
    browsing,
    coded_archive,
    event_sample,
    events,
    report_links,
    results,
    texts,
    updating,
)
from newscoder.project.project import Project
from newscoder.project.report_links import EventReport
from newscoder.values.places import place
from newscoder.web.workbench.frame import (
    TEMPLATES,
    NavigationEntry,
    Several,
    Study,
    Text,
    download,
    go,
    page,
    received,
)
from newscoder.web.workbench.screens.jobs import started

router = APIRouter(prefix="/events")
NAVIGATION = [
    NavigationEntry(
        82,
        "Events",
        "/events",
        "M12 21c-4-4.5-7-8-7-11a7 7 0 0 1 14 0c0 3-3 6.5-7 11zM12 12a2 2 0 1 0-.01 0z",
        manual="events.md#from-reports-to-events",
    )
]

TEMPLATES.filters["place_name"] = lambda value: found.label if (found := place(value)) else value

_PAGE, _PAIRS, _REPORTS = 50, 10, 100
Number = Annotated[int, Query(ge=0, lt=2**31)]


def _events_page(request: Request, project: Project, template: str, **values: Any) -> Response:
    where, by = events.choices(project)
    result = results.find(project, events.FOLDER)
    facts = result.facts(MARKER) if result and not result.damaged else None
    waits_for = analysis.waits_for_archive(project)
    return page(
        request, template, result=result, facts=facts, where=where, by=by, waits_for=waits_for, **values
    )


def _can_show(project: Project) -> bool:
    """The list tells the model's codes, so it is not shown while the owner checks those blind."""
    result = results.find(project, events.FOLDER)
    return bool(result and not result.damaged and not updating.owner_is_checking(project))


def _note_seen(project: Project, ids: Iterable[str]) -> dict[str, int]:
    numbers = browsing.numbers_of(project, ids)
    browsing.note_seen(project, list(numbers.values()))
    return numbers


@router.get("")
def overview(request: Request, project: Study, search: str = "", start: Number = 0) -> Response:
    rows, total = None, 0
    if _can_show(project):
        listed = events.table(project, "events.csv")
        if search.strip() and len(listed):
            listed = listed[
                listed.agg(" ".join, axis=1).str.contains(search.strip(), case=False, regex=False)
            ]
        rows, total = listed[start : start + _PAGE].to_dict("records"), len(listed)
        firsts = events.openings(project).drop_duplicates("event_id").set_index("event_id")
        _note_seen(project, (firsts["id"][row["event_id"]] for row in rows))
        rows = [(row, firsts["text"][row["event_id"]].partition("\n")[0]) for row in rows]
    marked = coded_archive.marked_variables(project)
    return _events_page(
        request,
        project,
        "events.html",
        rows=rows,
        total=total,
        search=search,
        start=start,
        size=_PAGE,
        captions=CAPTIONS,
        variables=coded_archive.variables(project),
        fields=marked,
        has_events=any(variable.per == "event" for variable in marked),
    )


@router.post("")
def link(request: Request, project: Study, where: Several) -> Response:
    events.link(project, list(filter(None, where)), events.choices(project)[1])
    return started(request, "/events")


@router.post("/again")
def again(request: Request, project: Study) -> Response:
    events.link_again(project)
    return started(request, "")


@router.get("/event")
def one(request: Request, project: Study, id: str = "") -> Response:
    if not _can_show(project):
        raise NewscoderError("The events are not shown just now. The page Events says why.")
    reports, passages = events.reports_of(project, id), events.table(project, "passages.csv")
    numbers = _note_seen(project, (report.id for report in reports[:_REPORTS]))
    groups = passages[passages["event_id"] == id.strip()].groupby(["id", "event"], sort=False)
    listed = events.table(project, "events.csv")
    return _events_page(
        request,
        project,
        "event.html",
        event=listed[listed["event_id"] == id.strip()].iloc[0].to_dict(),
        reports=[rows.to_dict("records") for _, rows in groups][:_REPORTS],
        numbers=numbers,
        captions=texts.captions(project, numbers.values()),
        variables={variable.name: variable for variable in coded_archive.marked_variables(project)},
    )


@router.post("/split")
def split(request: Request, project: Study, event_id: Text, id: Text, event: Text = "") -> Response:
    events.split_off(project, event_id, EventReport(id, event))
    events.link_again(project)
    return started(request, "/events")


@router.post("/join")
def join(request: Request, project: Study, event_id: Text, other: Text = "") -> Response:
    events.join(project, event_id, other)
    events.link_again(project)
    return started(request, "/events")


@router.get("/links")
def links(request: Request, project: Study) -> Response:
    pairs, left, numbers, dates = None, 0, {}, {}
    if _can_show(project):
        doubtful = events.doubtful(project)
        pairs, left = doubtful[:_PAIRS].to_dict("records"), len(doubtful)
        numbers = _note_seen(project, (pair[key] for pair in pairs for key in ("id", "other_id")))
        reports = events.openings(project)
        dates = dict(zip(reports["id"], reports["date"], strict=True))
    given = report_links.table(project)[::-1].to_dict("records")
    return _events_page(
        request,
        project,
        "event_links.html",
        pairs=pairs,
        left=left,
        numbers=numbers,
        dates=dates,
        given=given,
    )


@router.post("/links")
def decide(
    request: Request,
    project: Study,
    id: Text,
    other_id: Text,
    event: Text = "",
    other_event: Text = "",
    same: Annotated[Literal["yes", "no", "unknown"], Form()] = "unknown",
) -> Response:
    answer = None if same == "unknown" else same == "yes"
    report_links.record(project, EventReport(id, event), EventReport(other_id, other_event), answer)
    return go(request, "/events/links", "Took the link back." if answer is None else "")


@router.get("/counts")
def counts(request: Request, project: Study, row: Number | None = None) -> Response:
    sample, where = event_sample.latest(project), events.choices(project)[0]
    holds = bool(sample and event_sample.stands_for(project, sample, where))
    marked = coded_archive.marked_variables(project)
    return _events_page(
        request,
        project,
        "event_counts.html",
        sample=sample,
        holds=holds,
        place=min(sample.answered if row is None else row, sample.answered) if sample else 0,
        question=questions(where)[0].definition,
        fewest=event_sample.FEWEST_ANSWERS,
        size=max(min(event_sample.USUAL_SIZE, texts.total(project)), event_sample.FEWEST_ANSWERS),
        areas=AREA_KINDS if any(variable.kind == "place" for variable in marked) else (),
        uploaded=coded_archive.columns(project),
    )


@router.post("/counts")
def split_counts(request: Request, project: Study, by: Several) -> Response:
    events.split_counts(project, list(dict.fromkeys(filter(None, by))))
    return started(request, "/events/counts")


@router.post("/sample")
def draw(
    request: Request, project: Study, size: Annotated[int, Form(ge=event_sample.FEWEST_ANSWERS, le=2000)]
) -> Response:
    events.draw_sample(project, size)
    return started(request, "/events/counts")


@router.post("/sample/answer")
def answer(
    request: Request,
    project: Study,
    number: Annotated[int, Form(ge=1, lt=2**31)],
    id: Text,
    new: Annotated[int, Form(ge=0, le=1000)],
    areas: Text = "",
) -> Response:
    if areas.strip() and len(areas_in(areas)) != new:
        raise NewscoderError(f"Give {count(new, 'area')}, one for each new event, with | between them.")
    event_sample.answer(project, number, {id: (new, areas)})
    sample = _sample(project)
    if sample.is_finished and areas.strip() and sample.without_areas:
        return go(request, f"/events/counts?row={sample.without_areas[0]}")
    if sample.is_finished:
        events.count_if_checked(project)
    return started(request, "/events/counts")


@router.get("/sample/sheet")
def sheet(project: Study) -> Response:
    return download(
        f"{project.name} events to check.xlsx", lambda path: event_sample.write_sheet(_sample(project), path)
    )


@router.post("/sample/sheet")
def bring_in(request: Request, project: Study, uploads: list[UploadFile]) -> Response:
    with received(uploads[:1]) as (file,):
        answers = event_sample.read_answers(project, _sample(project), file)
    events.count_if_checked(project)
    return started(request, "/events/counts", f"Took {count(answers, 'answer')}.")


def _sample(project: Project) -> event_sample.EventSample:
    if not (sample := event_sample.latest(project)):
        raise NewscoderError("Draw a sample first.")
    return sample
