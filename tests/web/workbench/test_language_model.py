import pytest
from fastapi.testclient import TestClient
from language_servers import MODEL, ChatServer, completion
from studies import finish, link, until

from newscoder.project import jobs, language_model

ANSWER = {"protest_event": "1", "topic": "crime"} | {
    f"tactics_{code}": "0" for code in ("march", "strike", "sit")
}


@pytest.fixture
def server():
    server = ChatServer()
    server.reply, server.key = lambda text, request: completion(ANSWER), "a-secret-key"
    yield server
    server.stop()


@pytest.fixture
def owner(project, app, owner):
    """With its background jobs running."""
    with TestClient(app, base_url=owner.base_url) as client:
        client.get(link(project, ""))
        yield client


def try_out(project, owner, **form):
    owner.post("/model/language", data={"model": MODEL, **form})
    return finish(project, jobs.latest(project, language_model.TRIAL).id)


def test_a_trial_shows_answers_and_calls_and_stores_no_address_or_key(project, owner, server):
    assert "does not accept the key" in try_out(project, owner, endpoint=server.url, key="wrong").cause
    server.requests.clear()

    assert try_out(project, owner, endpoint=server.url, key=server.key).state == "done"
    page = owner.get("/model/language").text
    assert len(server.texts) == language_model.ITEMS == page.count(">crime<")
    assert "will take about 40 calls" in page and "The texts stay on this computer." in page
    stored = b"".join(file.read_bytes() for file in project.folder.rglob("*") if file.is_file())
    assert server.key.encode() not in stored and server.url.encode() not in stored

    cause = try_out(project, owner, endpoint=server.url, key="wrong").cause
    assert "does not accept the key" in cause and "NEWSCODER" not in cause
    assert "is connected" not in owner.get("/model/language").text

    owner.post("/model/language/forget")
    assert "Connect and try" in owner.get("/model/language").text


def test_a_server_that_stops_answering_is_shown(project, owner, server):
    def reply(text, request):
        return completion(ANSWER) if len(server.texts) < 2 else (503, {"error": "down"}, {"retry-after": "8"})

    server.reply = reply
    owner.post("/model/language", data={"model": "another", "endpoint": server.url, "key": server.key})
    until(lambda: "Waiting 8 s for the server" in owner.get("/jobs").text)


def test_a_model_that_runs_elsewhere_gets_no_text_without_consent(project, owner, server):
    answer = owner.post("/model/language", data={"endpoint": server.url, "model": "large:cloud"})
    assert "May the texts be sent?" in answer.text and "licences" in answer.text
    assert not server.requests and not jobs.latest(project, language_model.TRIAL)
