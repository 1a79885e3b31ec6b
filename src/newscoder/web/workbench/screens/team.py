"""The team, and each person's link."""

from fastapi import APIRouter, Request, Response

from newscoder.core.errors import NewscoderError, count
from newscoder.project import links, people, practice, removals, revisions
from newscoder.project.project import Project
from newscoder.web.workbench.access import UNENCRYPTED, cookie_name
from newscoder.web.workbench.frame import Id, NavigationEntry, Study, Text, Ticked, Unconfirmed, go, page

router = APIRouter(prefix="/team")
NAVIGATION = [
    NavigationEntry(
        30,
        "Team",
        "/team",
        "M9 11a3.5 3.5 0 1 0-.01 0zM3 20a6 6 0 0 1 12 0M16 4.5a3.3 3.3 0 0 1 0 6M18 15a6 6 0 0 1 3 5",
    )
]


@router.get("")
def overview(request: Request, project: Study) -> Response:
    team = people.overview(project)
    fresh, request.app.state.fresh_link = getattr(request.app.state, "fresh_link", None), None
    return page(
        request,
        "team.html",
        team=team,
        scores={row["id"]: practice.score(project, row["id"]) for row in team},
        deleted=removals.standing(project, "person"),
        fresh=fresh,
        unencrypted=UNENCRYPTED,
    )


@router.post("")
def add(request: Request, project: Study, name: Text = "") -> Response:
    return _give_link(request, project, people.add(project, name))


@router.post("/{number}/name")
def rename(request: Request, project: Study, number: Id, name: Text = "") -> Response:
    people.rename(project, people.person(project, number), name)
    return go(request, "/team", "Saved the name.")


@router.post("/{number}/link")
def renew(request: Request, project: Study, number: Id, confirmed: Ticked = False) -> Response:
    who = _coder(project, number)
    if not confirmed and links.exists(project, who.id):
        raise Unconfirmed(f"Make a new link for {who.name}? The old one stops working.", "Make a new link")
    return _give_link(request, project, who)


@router.post("/{number}/withdraw")
def withdraw(request: Request, project: Study, number: Id) -> Response:
    who = people.person(project, number)
    links.withdraw(project, who.id, but=request.cookies[cookie_name(project)])
    if who.is_owner:
        return go(request, "/team", "Your other links no longer work. This browser stays signed in.")
    people.leave(project, who.id)
    revisions.pass_over_harmless(project)
    done = f"The link of {who.name} no longer works. Their codes still count, and no round waits for them."
    return go(request, "/team", done)


@router.post("/{number}/delete")
def delete(request: Request, project: Study, number: Id, confirmed: Ticked = False) -> Response:
    who, lost = _coder(project, number), removals.codings_lost(project, "person_id", [number])
    if lost and not confirmed:
        raise Unconfirmed(
            f"Delete {who.name}? Their {count(lost, 'code')} will no longer count, and their items go "
            "back into the queues. You can undo this. To keep the codes of someone who has left, withdraw "
            "their link instead.",
            "Delete",
        )
    removal = removals.remove(project, "person", who.name, [who.id])
    links.remember(project)
    return go(request, "/team", f"Deleted {who.name}.", undo=f"/undo/{removal}")


def _coder(project: Project, number: int) -> people.Person:
    if (who := people.person(project, number)).is_owner:
        raise NewscoderError("This cannot be done to the owner.")
    return who


def _give_link(request: Request, project: Project, who: people.Person) -> Response:
    """The link is shown once, on the next page, as only its hash is stored."""
    with project.transaction():
        links.withdraw(project, who.id)
        people.come_back(project, who.id)
        secret = links.new(project, who.id)
    request.app.state.fresh_link = who.name, f"{request.app.state.site.url}/enter/{secret}"
    return go(request, "/team")
