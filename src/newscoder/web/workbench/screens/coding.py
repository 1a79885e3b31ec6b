"""All that a coder reaches. Each handler keeps to the work of the person who asks."""

from dataclasses import asdict
from threading import Thread
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import BaseModel, Field

from newscoder.core.errors import NewscoderError
from newscoder.project import answers, codebooks, late, practice, questions, queue, rounds, suggestions, texts
from newscoder.project.people import Person
from newscoder.project.project import Project
from newscoder.study.store.database import StorageError
from newscoder.values.gazetteer import gazetteer
from newscoder.web.workbench.frame import MY_CODING, Id, Study, Who, page

router = APIRouter(prefix="/code")
NAVIGATION = [MY_CODING]

Version = Annotated[int, Query(ge=0, lt=2**53)]
"""Of the codebook that the screen shows."""
Screen = Annotated[str, Query(max_length=64)]
"""Tells a person's tabs and devices apart."""


class SentChanges(BaseModel):
    person: int
    """Whose page sent it. Their cookie may have been replaced since."""
    changes: Annotated[list[answers.Change], Field(max_length=500)]


@router.get("")
def my_rounds(request: Request, project: Study, who: Who) -> Response:
    listed = [
        {
            **each,
            "states": queue.states(project, each["id"], who.id),
            "left": queue.count_left(project, each["id"], who.id),
        }
        for each in rounds.listed(project)
        if queue.takes_part(project, each["id"], who.id)
    ]
    can_practise = practice.available(project, who.id) or {"open", "skipped", "done"} & set(
        queue.states(project, queue.PRACTICE, who.id)
    )
    return page(
        request,
        "my_rounds.html",
        rounds=listed,
        can_practise=bool(can_practise),
        score=practice.score(project, who.id),
        late=[each for each in late.waiting(project) if each.person == who.id],
    )


@router.get("/codebook")
def codebook(request: Request, project: Study) -> Response:
    return page(request, "codebook_reading.html", questions=questions.of_round(project))


@router.get("/practice/{text}")
def solution(project: Study, who: Who, text: Id) -> list[practice.Feedback]:
    return practice.solution(project, text, who.id)


@router.get("/{number}")
def screen(request: Request, project: Study, who: Who, number: Id) -> Response:
    if not queue.takes_part(project, number, who.id):
        return RedirectResponse("/code", 303)
    name = "Practice" if number == queue.PRACTICE else rounds.get(project, number)["name"]
    return page(request, "coding.html", number=number, name=name)


@router.get("/{number}/start")
def start(project: Study, who: Who, number: Id) -> Response:
    _check(project, number, who)
    version = codebooks.latest_version(project)
    asked = list(map(asdict, questions.of_round(project, number, version)))
    if any(question["kind"] == "place" for question in asked):
        Thread(target=gazetteer, daemon=True).start()  # so that the first place need not wait for it
    return JSONResponse(
        {"version": version, "questions": asked, "history": answers.history(project, number, who.id)}
    )


@router.get("/{number}/items/{text}")
def item(project: Study, who: Who, number: Id, text: Id, version: Version = 0) -> Response:
    _check(project, number, who)
    return JSONResponse(answers.item(project, number, text, who.id, version))


@router.get("/{number}/items/{text}/values")
def values(
    project: Study,
    who: Who,
    number: Id,
    text: Id,
    version: Version,
    variable: str,
    words: Annotated[str, Query(max_length=300)],
    start: Annotated[int | None, Query(ge=0)] = None,
) -> list[suggestions.SuggestedValue]:
    _check(project, number, who)
    answers.assignment(project, number, text, who.id)
    asked = codebooks.find(codebooks.at(project, version), variable)
    return suggestions.suggest(asked, texts.document(project, text), words, start)


@router.post("/save")
def save(project: Study, who: Who, batch: SentChanges) -> dict[str, Any]:
    """Save changes, of any round. The answer follows the commit."""
    if batch.person != who.id:
        raise HTTPException(403, "Somebody else's link was opened in this browser. Open your own again.")
    saved, held, refused = [], [], {}
    with project.transaction():
        for change in batch.changes:
            try:
                if late.save_or_hold(project, who.id, change):
                    saved.append(change.uid)
                else:
                    held.append(change.uid)
            except StorageError:
                raise
            except NewscoderError as error:
                refused[change.uid] = error.cause
    return {"saved": saved, "late": held, "refused": refused}


@router.post("/{number}/sync")
def sync(project: Study, who: Who, number: Id, batch: SentChanges, screen: Screen = "") -> dict[str, Any]:
    """Save changes and give the round's next items, with one write to the disk."""
    with project.transaction():
        outcome = save(project, who, batch)
        is_practice = number == queue.PRACTICE
        ahead = practice.take(project, who.id) if is_practice else queue.take(project, number, who.id)
        is_open = queue.takes_part(project, number, who.id)
        if is_open and screen:
            queue.note_screen(project, number, who.id, screen)
    if not batch.changes or any(change.state in ("done", "skipped") for change in batch.changes):
        outcome["left"] = max(queue.count_left(project, number, who.id) - len(ahead), 0)
    return outcome | {"version": codebooks.latest_version(project), "queue": ahead, "closed": not is_open}


@router.post("/{number}/leave", status_code=204)
def leave(project: Study, who: Who, number: Id, screen: Screen = "") -> None:
    queue.let_go(project, number, who.id, screen)


def _check(project: Project, number: int, who: Person) -> None:
    if not queue.takes_part(project, number, who.id):
        raise HTTPException(403, "This round is closed, or you do not code in it.")
