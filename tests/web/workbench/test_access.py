import re

import pytest
from fastapi.testclient import TestClient
from studies import ANNA, BEN, change, code, link, make_round

from newscoder.files.study_folder import DATABASE
from newscoder.project import people, queue
from newscoder.web.workbench import access
from newscoder.web.workbench.access import Site
from newscoder.web.workbench.app import make_app, screen_modules

FOR_CODERS = {
    ("GET", "/"),
    ("GET", "/code"),
    ("GET", "/code/codebook"),
    ("GET", "/code/practice/1"),
    ("GET", "/code/1"),
    ("GET", "/code/1/start"),
    ("GET", "/code/1/items/1"),
    ("GET", "/code/1/items/1/values"),
    ("GET", "/manual/1"),
    ("POST", "/code/save"),
    ("POST", "/code/1/sync"),
    ("POST", "/code/1/leave"),
}
ROUTES = sorted(
    (method, re.sub(r"\{.*?\}", "1", route.path))
    for module in screen_modules()
    for route in module.router.routes
    for method in route.methods
)


def everything(project):
    return (project.folder / DATABASE).read_bytes()


def test_a_stranger_gets_nothing_from_any_route(project, visit):
    code(project, make_round(project), ANNA, 2)
    guessing, before = visit(), everything(project)
    guessing.cookies.set(access.cookie_name(project), "a guess")
    assert len(ROUTES) > 50
    for stranger in (visit(), guessing):
        assert {stranger.request(*route).status_code for route in ROUTES} == {401}
    assert everything(project) == before


def test_a_coder_reaches_only_their_own_work(project, visit):
    code(project, make_round(project, coders=[ANNA, BEN]), BEN, 2)
    anna, before = visit(ANNA), everything(project)
    answers = {route: anna.request(*route) for route in ROUTES if not route[1].startswith("/enter/")}
    assert {route for route, answer in answers.items() if answer.status_code != 403} == FOR_CODERS
    assert not any("Dockers" in answer.text or "Ben" in answer.text for answer in answers.values())
    assert everything(project) == before

    step = change(project, 1, 1, codes={"topic": "crime"}).model_dump()
    assert step["uid"] in anna.post("/code/save", json={"person": ANNA, "changes": [step]}).json()["refused"]
    assert anna.post("/code/save", json={"person": BEN, "changes": [step]}).status_code == 403
    assert everything(project) == before


def test_each_screen_links_to_a_page_of_the_manual(app, owner, visit):
    for entry in app.state.navigation:
        (path,) = re.findall(r'href="(/manual/.*?)"', owner.get(entry.path).text)
        anchor = path.partition("#")[2]
        assert f'<h2 id="{anchor}' in visit(ANNA).get(path).text, path
    assert owner.get("/manual/%2e%2e/pyproject.toml").status_code == 404


def test_a_round_of_others_gives_a_coder_no_item(project, visit):
    number, anna = make_round(project, coders=[BEN]), visit(ANNA)
    assert anna.post(f"/code/{number}/sync", json={"person": ANNA, "changes": []}).json()["queue"] == []
    assert anna.get(f"/code/{number}/start").status_code == 403


def test_a_shared_item_looks_like_any_other(project, visit):
    number, anna = make_round(project, 2, overlap=1), visit(ANNA)
    queue.take(project, number, ANNA)
    before = [anna.get(f"/code/{number}/items/{item}").json() for item in (1, 2)]
    assert code(project, number, BEN) == [2]
    assert [anna.get(f"/code/{number}/items/{item}").json() for item in (1, 2)] == before
    assert {key for key in before[0] if before[0][key] != before[1][key]} <= {
        *("id", "name", "caption", "date", "source", "paragraphs")
    }


def test_an_owner_who_codes_sees_no_code_before_giving_their_own(project, owner):
    number = make_round(project, 1, overlap=1, coders=[people.OWNER, ANNA, BEN])
    for who, topic in ((ANNA, "work"), (BEN, "crime")):
        code(project, number, who, coder=lambda *_, topic=topic: {"protest_event": "0", "topic": topic})
    assert "n001" not in owner.get("/agreement/disagreements").text
    assert owner.get(f"/agreement/items/{number}/1").status_code == 422
    code(project, number, people.OWNER)
    assert "Anna" in owner.get(f"/agreement/items/{number}/1").text


@pytest.mark.parametrize("path", ["withdraw", "link", "delete"])
def test_a_link_that_is_withdrawn_stops_at_once(visit, owner, path):
    anna = visit(ANNA)
    assert anna.get("/code").status_code == 200
    owner.post(f"/team/{ANNA}/{path}", data={"confirmed": "1"})
    assert anna.get("/code").status_code == 401


def test_the_folder_holds_no_secret(project, owner, visit):
    owner.post("/team", data={"name": "Cem"})
    secret = re.search(r"/enter/([\w-]+)", owner.get("/team").text)[1]
    assert visit().get(f"/enter/{secret}").status_code == 303
    assert secret.encode() not in owner.get("/team").content + everything(project)


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "elsewhere.test:8766"},
        {"host": "192.0.2.1:8766"},
        {"origin": "http://elsewhere.test"},
        {"origin": "http://127.0.0.1:9000"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site", "sec-fetch-mode": "no-cors"},
    ],
)
def test_every_route_refuses_another_sites_page(owner, headers):
    assert {owner.request(*route, headers=headers).status_code for route in ROUTES} == {403}


def test_a_shared_workbench_answers_to_its_own_names(project):
    site = Site("https://coding.test", shared=True)
    client = TestClient(make_app(project, site), base_url=site.url, follow_redirects=False)
    cookie = client.get(link(project, site.url)).headers["set-cookie"]
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(cookie.split("; "))
    behind_a_proxy = {"host": "127.0.0.1:8766", "origin": site.url}
    assert client.post("/team", data={"name": "Cem"}, headers=behind_a_proxy).status_code == 200
    assert client.get("/team", headers={"host": "192.0.2.1:8766"}).status_code == 200
    assert client.get("/team", headers={"host": "elsewhere.test"}).status_code == 403


def test_an_upload_past_the_limit_is_refused(project, owner, monkeypatch):
    monkeypatch.setattr(access, "MAX_UPLOAD_MB", 1)
    stated = owner.post("/texts/files", files={"uploads": ("big.txt", b"word " * 300_000)})
    head = b'--x\r\nContent-Disposition: form-data; name="uploads"; filename="big.txt"\r\n\r\n'
    kind = {"content-type": "multipart/form-data; boundary=x"}
    unstated = owner.post("/texts/files", content=iter([head, b"word " * 300_000]), headers=kind)
    for answer in (stated, unstated):
        assert (answer.status_code, "limit of 1 MB" in answer.text) == (413, True)
