"""Rounds: start one, follow it, and hand out or take in sheets."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import BaseModel, Field

from newscoder.core.draw import PURPOSES
from newscoder.core.errors import count, some
from newscoder.core.run import collecting_warnings
from newscoder.project import codebooks, exchange, people, questions, removals, rounds, settling, texts
from newscoder.web.workbench.frame import (
    Entry,
    Id,
    Study,
    Text,
    Ticked,
    Unconfirmed,
    download,
    go,
    page,
    received,
    without_folder,
)

router = APIRouter(prefix="/rounds")
NAVIGATION = [Entry(40, "Rounds", "/rounds", "M20 12a8 8 0 1 1-2.5-5.8M20 4v4h-4")]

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
        team=people.team(project),
    )


@router.get("/new")
def form(request: Request, project: Study, purpose: str = "pilot", size: int = 0) -> Response:
    """Other screens link here with the purpose and size that they recommend."""
    return page(
        request,
        "round_form.html",
        purpose=purpose,
        size=size or min(50, texts.total(project)),
        most=rounds.MAX_SIZE,
        waits_for={each: rounds.waits_for(project, each) for each in PURPOSES},
        team=people.active(project),
        variables=codebooks.latest(project).variables,
    )


@router.post("/new")
def start(request: Request, project: Study, form: Annotated[RoundForm, Form()]) -> Response:
    with collecting_warnings() as warnings:
        number = rounds.start(project, rounds.Plan(**form.model_dump()))
    return go(request, f"/rounds/{number}", "The round has started.", warnings=warnings)


@router.post("/sheet")
def bring_in(
    request: Request, project: Study, uploads: list[UploadFile], coder: Text = "", confirmed: Ticked = False
) -> Response:
    with received(uploads) as (path, *_), collecting_warnings() as warnings:
        sheet = exchange.read_filled(project, path, coder)
    new, replaced = exchange.newcomers(project, sheet), exchange.replaced_answers(project, sheet)
    if (new or replaced) and not confirmed:
        effects = [f"adds {some(new)} to the team"] * bool(new)
        effects += [f"replaces {count(replaced, 'earlier answer')} of the same coders"] * bool(replaced)
        raise Unconfirmed(f"Bringing in {path.name} {', and '.join(effects)}. Go on?", "Bring it in")
    exchange.bring_in(project, sheet)
    told = [without_folder(warning, path.parent) for warning in warnings]
    return go(
        request, "/rounds", f"Brought in {count(len(sheet.codes), 'row')} of {path.name}.", warnings=told
    )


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


@router.get("/{number}/offline/{coder}")
def offline_sheet(project: Study, number: Id, coder: Id) -> Response:
    who, name = people.person(project, coder), rounds.get(project, number)["name"]
    return download(
        f"{name} {who.name}.xlsx", lambda path: exchange.write_offline_sheet(project, number, who, path)
    )
