"""Rounds: start one, follow it, and hand out or take in sheets."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel, Field

from newscoder.core.draw import PURPOSES
from newscoder.core.errors import NewscoderError, count
from newscoder.core.run import collecting_warnings
from newscoder.project import (
    analysis,
    codebooks,
    coded_items,
    exchange,
    imports,
    late,
    people,
    questions,
    removals,
    rounds,
    settling,
    texts,
)
from newscoder.project.project import CODED_ARCHIVE, Project
from newscoder.web.workbench.access import MAX_UPLOAD_MB
from newscoder.web.workbench.frame import (
    Id,
    NavigationEntry,
    Study,
    Ticked,
    Unconfirmed,
    download,
    go,
    page,
)

router = APIRouter(prefix="/rounds")
NAVIGATION = [NavigationEntry(40, "Rounds", "/rounds", "M20 12a8 8 0 1 1-2.5-5.8M20 4v4h-4")]

_PILOT, _VALIDATION = 50, 300

Small = Annotated[int, Field(ge=0, lt=2**31)]


class RoundForm(BaseModel):
    purpose: str
    size: int
    overlap: int = 0
    name: str = ""
    coders: list[Small] = []
    variables: list[str] = []
    by: list[str] = []


@router.get("")
def overview(request: Request, project: Study) -> Response:
    return page(
        request,
        "rounds.html",
        rounds=[(each, rounds.progress(project, each["id"])) for each in rounds.listed(project)],
        waits_for=rounds.waits_for(project, "pilot"),
        deleted=removals.standing(project, "round"),
        late=late.waiting(project),
        imports=imports.listed(project),
        limit=MAX_UPLOAD_MB,
    )


@router.get("/new")
def form(request: Request, project: Study, purpose: str = "pilot", size: int = 0) -> Response:
    """Other screens link here with the purpose and size that they recommend."""
    return page(
        request,
        "round_form.html",
        purpose=purpose,
        size=size or _usual_size(project, purpose),
        new_texts=coded_items.without_sample(project),
        most=rounds.MAX_SIZE,
        waits_for={each: _waits_for(project, each) for each in PURPOSES},
        team=people.active(project),
        variables=codebooks.latest(project).variables,
    )


def _usual_size(project: Project, purpose: str) -> int:
    if purpose == "validation":
        return coded_items.size_for_new_texts(project) or min(_VALIDATION, texts.total(project))
    return min(_PILOT, texts.total(project))


def _waits_for(project: Project, purpose: str) -> str:
    """A draw that goes by the model's codes needs current ones."""
    if reason := rounds.waits_for(project, purpose):
        return reason
    return analysis.waits_for_archive(project) if purpose != "pilot" and project.coded_archive else ""


@router.post("/new")
def start(request: Request, project: Study, form: Annotated[RoundForm, Form()]) -> Response:
    if reason := _waits_for(project, form.purpose):
        raise NewscoderError(reason)

    def worded(message: str) -> str:
        for path in (project.folder / CODED_ARCHIVE, project.folder):
            message = re.sub(rf"^{re.escape(str(path))}(?= )", "The study", message)
        return message

    try:
        with collecting_warnings() as warnings:
            number = rounds.start(project, rounds.Plan(**form.model_dump()))
    except NewscoderError as error:
        raise type(error)(worded(error.cause)) from error
    return go(request, f"/rounds/{number}", "The round has started.", warnings=list(map(worded, warnings)))


@router.get("/{number}")
def show(request: Request, project: Study, number: Id) -> Response:
    return page(
        request,
        "round.html",
        round=rounds.get(project, number),
        progress=rounds.progress(project, number),
        efforts=rounds.efforts(project, number),
        coders=rounds.coders_of(project, number),
        team=people.active(project),
        questions=questions.of_round(project, number),
        remarks=len(settling.remarks(project, number)),
    )


@router.post("/{number}/coders")
def set_coders(
    request: Request, project: Study, number: Id, coders: Annotated[list[int], Form(default_factory=list)]
) -> Response:
    rounds.get(project, number)
    rounds.set_coders(project, number, [people.person(project, coder).id for coder in coders])
    return go(request, f"/rounds/{number}", "Saved the round's coders.")


@router.post("/{number}/close")
def close(request: Request, project: Study, number: Id, reopen: Ticked = False) -> Response:
    rounds.set_closed(project, rounds.get(project, number)["id"], not reopen)
    done = "The round is open again." if reopen else "The round is closed. Its codes count as they are."
    return go(request, f"/rounds/{number}", done)


@router.post("/{number}/delete")
def delete(request: Request, project: Study, number: Id, confirmed: Ticked = False) -> Response:
    name, lost = rounds.get(project, number)["name"], removals.codings_lost(project, "round_id", [number])
    if lost and not confirmed:
        raise Unconfirmed(
            f"Delete {name}? Its {count(lost, 'code')} will no longer count. You can undo this.", "Delete"
        )
    removal = removals.remove(project, "round", name, [number])
    return go(request, "/rounds", f"Deleted {name}.", undo=f"/undo/{removal}")


@router.post("/{number}/offline")
def take_offline(
    request: Request,
    project: Study,
    number: Id,
    coder: Annotated[int, Form()],
    size: Annotated[int, Form(ge=1, le=rounds.MAX_SIZE)],
) -> Response:
    who = people.person(project, coder)
    exchange.take_offline(project, number, who.id, size)
    return go(
        request,
        f"/rounds/{number}",
        f"The items are held for {who.name}. Download their sheet below.",
    )


@router.post("/{number}/waiting/{coder}")
def stop_waiting(
    request: Request, project: Study, number: Id, coder: Id, confirmed: Ticked = False
) -> Response:
    who = people.person(project, coder)
    if not confirmed:
        raise Unconfirmed(
            f"Stop waiting for {who.name}? The items of their sheet go back into the queue, and those that "
            "you sent back keep their earlier codes.",
            "Stop waiting",
        )
    rounds.stop_waiting(project, number, who.id)
    return go(request, f"/rounds/{number}", f"The round no longer waits for {who.name}.")


@router.post("/{number}/late/{coder}/accept")
def accept_late_work(request: Request, project: Study, number: Id, coder: Id) -> Response:
    done = "Accepted the work."
    if redone := late.accept(project, number, coder):
        done += f" For {count(redone, 'item')}, the coder's newer answers stay."
    return go(request, "/rounds", done)


@router.post("/{number}/late/{coder}/discard")
def discard_late_work(
    request: Request, project: Study, number: Id, coder: Id, confirmed: Ticked = False
) -> Response:
    if not confirmed:
        raise Unconfirmed("Discard this work? It will count nowhere.", "Discard")
    late.discard(project, number, coder)
    return go(request, "/rounds", "Discarded the work.")


@router.get("/{number}/offline/{coder}")
def offline_sheet(project: Study, number: Id, coder: Id) -> Response:
    who, name = people.person(project, coder), rounds.get(project, number)["name"]
    return download(
        f"{name} {who.name}.xlsx", lambda path: exchange.write_offline_sheet(project, number, who, path)
    )
