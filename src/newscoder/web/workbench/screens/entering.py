"""A personal link lets its holder in, and the browser remembers them."""

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from newscoder.project import links
from newscoder.web.workbench.access import cookie_name
from newscoder.web.workbench.frame import Study

router = APIRouter()

_A_YEAR = 365 * 24 * 3600


@router.get("/enter/{secret}")
def enter(request: Request, project: Study, secret: str) -> Response:
    cookie = links.sign_in(project, secret)
    if cookie is None:
        if links.holder(project, request.cookies.get(cookie_name(project), "")):
            return RedirectResponse("/", 303)  # a bookmark, in a browser that is signed in
        raise HTTPException(
            401,
            "This link does not work, or no longer. Ask the study's owner for a new one. The owner's link "
            "works for an hour: if it is yours, open the study again, as you did the first time.",
        )
    site = request.app.state.site
    # Behind a proxy, the owner may still come by plain HTTP on this machine.
    is_direct = request.url.hostname == "127.0.0.1" and f"https://{request.url.netloc}" != site.url
    is_secure = request.url.scheme == "https" or (site.is_secure and not is_direct)
    response = RedirectResponse("/", 303)
    response.set_cookie(
        cookie_name(project), cookie, _A_YEAR, secure=is_secure, httponly=True, samesite="lax"
    )
    return response
