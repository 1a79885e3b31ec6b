import json
import mimetypes
import re
import socket
import subprocess
import sys

import docx
import pytest
from browsers import Line, chromium, firefox
from fastapi.testclient import TestClient
from playwright.sync_api import expect
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

from newscoder.guidelines.checker import Checker
from newscoder.guidelines.options import DEFAULT_PACK
from newscoder.guidelines.pack import read_pack
from newscoder.web.drafts.app import make_app

DRAFT = "Town in shock\n\n😀👩‍👧 <img src=x onerror=alert(1)> A baker committed suicide on Monday."


@pytest.fixture
def client(offline):
    return TestClient(make_app(Checker(read_pack(DEFAULT_PACK))), base_url="http://127.0.0.1:8765")


def test_json_route_gives_what_the_command_gives(client, cli):
    answer = client.post("/api/check", json={"text": DRAFT, "region": "uk"})
    command = cli("check", "-", "--region", "uk", "--json", stdin=DRAFT).stdout
    assert answer.json()["findings"] == json.loads(command)["findings"]
    assert answer.headers["cache-control"] == "no-store"


def test_the_pages_script_is_a_script_whatever_the_system_calls_it(offline):
    mimetypes.add_type("text/plain", ".js")  # as many a Windows registry has it
    client = TestClient(make_app(Checker(read_pack(DEFAULT_PACK))), base_url="http://127.0.0.1:8765")
    assert client.get("/page.js").headers["content-type"].startswith("text/javascript")


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "news.example"},
        {"Host": "127.0.0.1.news.example:8765"},
        {"Origin": "https://news.example"},
        {"Origin": "http://127.0.0.1:9999"},
        {"Origin": "null"},
    ],
)
def test_foreign_host_or_origin_is_refused(client, headers):
    assert client.post("/api/check", json={"text": DRAFT}, headers=headers).status_code == 403
    assert client.get("/", headers=headers).status_code == 403


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({"text": " "}, 422, "empty"),
        ({"text": "word " * 30_000}, 422, "too long"),
        ({"text": "word " * 300_000}, 413, "too long"),
        ({"draft": DRAFT}, 422, "Send JSON such as"),
        ({"text": DRAFT, "region": "mars"}, 422, "no region"),
    ],
)
def test_bad_request_gets_a_message(client, body, status, message):
    answer = client.post("/api/check", json=body)
    assert answer.status_code == status
    assert message in answer.json()["detail"]


def test_unreadable_upload_is_named(client):
    answer = client.post("/api/read?name=story.docx", content=b"not a Word file")
    assert answer.status_code == 422
    assert "story.docx" in answer.json()["detail"]


def test_a_helpline_in_a_word_footer_counts_on_the_page_and_in_the_command(client, cli, tmp_path):
    document = docx.Document()
    for paragraph in ("EXCLUSIVE", "Suicide stuns town", "A baker has died."):
        document.add_paragraph(paragraph)
    document.sections[0].footer.paragraphs[0].text = "For help, call or text 988."
    document.save(path := tmp_path / "story.docx")
    text = client.post("/api/read?name=story.docx", content=path.read_bytes()).json()["text"]
    for result in (client.post("/api/check", json={"text": text}).json(), cli.json("check", path)):
        assert [(f["rule"], f["level"]) for f in result["findings"]] == [
            ("headline", "consider"),
            ("help", "good"),
        ]


def test_port_in_use_is_a_clear_error(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in cli.error("serve", "--port", taken.getsockname()[1])


@pytest.fixture(scope="module")
def server():
    command = [sys.executable, "-m", "newscoder", "serve", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    ) as process:
        try:
            yield next(found[0] for line in process.stdout if (found := re.search(r"http://127\S+", line)))
        finally:
            process.terminate()
        assert process.stdout.read().strip() == "", "the server logged something"


@pytest.fixture
def page():
    with chromium() as browser:
        yield browser.new_page(viewport={"width": 360, "height": 700})


def test_page_follows_a_journalist_by_keyboard_on_a_narrow_screen(page, server):
    requested, errors = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(server)
    expect(page.locator("#summary")).to_have_text("Nothing to check yet.")
    draft, help_item = page.locator("#draft"), page.locator("[data-rule=help]")

    draft.fill(DRAFT)
    expect(page.locator("mark")).to_have_text(["committed suicide"])
    expect(help_item).to_contain_text("missing")
    assert page.locator("#highlights").text_content() == DRAFT + "\n"
    assert page.locator("img").count() == 0
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 360

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")  # the first note's passage, which is now selected in the draft
    expect(page.locator("#notes .current")).to_contain_text("died by suicide")
    page.keyboard.type("died by suicide")
    assert draft.input_value() == DRAFT.replace("committed", "died by")
    page.keyboard.press("Control+End")
    page.keyboard.type(" Call 988.")
    expect(help_item).to_contain_text("included")
    expect(page.locator("#summary")).to_contain_text("not approval")

    page.on("dialog", lambda dialog: dialog.accept())
    upload = {"name": "story.txt", "mimeType": "text/plain", "buffer": b"News\r\n\r\nA suicide epidemic."}
    page.set_input_files("#file", upload)
    expect(page.locator("mark")).to_have_text(["suicide epidemic"])
    page.select_option("#region", "Australia")
    expect(page.locator("#notes")).to_contain_text("13 11 14")

    draft.fill("Ein Mann hat sich am Montag das Leben genommen. Die Polizei ermittelt weiter.")
    expect(page.locator("#summary")).to_contain_text("is English")
    expect(help_item).to_contain_text("not checked")
    assert errors == []
    assert all(url.startswith(server) for url in requested)


def test_an_old_result_never_stands_for_a_new_draft(page, server):
    line = Line(page, "**/api/check")
    page.goto(server)
    page.fill("#draft", "Town mourns\n\nA baker died by suicide. Call 988.")
    expect(page.locator("#summary")).to_contain_text("Nothing was flagged")
    line.fault = lambda route: None  # a check that takes long
    page.fill("#draft", DRAFT)
    assert page.text_content("#summary") == "Checking the draft…"
    assert "not checked" in page.text_content("[data-rule=help]")


def test_the_draft_is_not_lost_to_a_file_or_a_reload(page, server):
    page.goto(server)
    draft, dialogs = page.locator("#draft"), []
    page.on("dialog", lambda dialog: (dialogs.append(dialog.type), dialog.accept()))
    draft.click()
    page.keyboard.type("A baker committed suicide")
    page.keyboard.press("Control+z")
    assert draft.input_value() == "A baker committed"
    page.keyboard.press("Control+Shift+z")

    page.set_input_files("#file", {"name": "a.pdf", "mimeType": "application/pdf", "buffer": b"broken"})
    expect(page.locator("#file-problem")).to_contain_text("a.pdf")
    expect(page.locator("#file-problem")).to_be_in_viewport()
    page.set_input_files("#file", {"name": "b.txt", "mimeType": "text/plain", "buffer": b"Another story"})
    expect(draft).to_have_value("Another story")
    page.keyboard.press("Control+z")
    assert draft.input_value() == "A baker committed suicide"
    page.reload()
    assert dialogs == ["confirm", "beforeunload"]


def test_what_is_known_of_a_draft_goes_and_comes_back_with_it(page, server):
    read = {"text": "Mia Rowe, 19, has died\n\nShe swallowed 40 pills.", "warnings": ["Page 2 is a scan."]}
    page.route("**/api/read*", lambda route: route.fulfill(json=read))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(server)
    page.select_option("#region", "Australia")
    page.set_input_files("#file", {"name": "a.pdf", "mimeType": "application/pdf", "buffer": b"-"})
    summary, other = page.locator("#summary"), page.get_by_label("not about suicide")
    expect(summary).to_contain_text("Page 2 is a scan")
    expect(page.locator("#headline q")).to_have_text("Mia Rowe, 19, has died")
    expect(page.locator("[data-rule=method]")).to_contain_text("1 to avoid")
    other.check()
    expect(page.locator("[data-rule=method]")).to_contain_text("not checked")

    page.fill("#draft", DRAFT)
    expect(summary).to_contain_text("1 passage to avoid")
    expect(page.locator("main")).not_to_contain_text("Page 2 is a scan")
    page.keyboard.press("Control+z")
    expect(summary).to_contain_text("Page 2 is a scan")
    expect(other).to_be_checked()
    page.reload()
    expect(page.locator("#region")).to_have_value("Australia")


def test_the_keyboard_keeps_its_place(page, server):
    page.goto(server)
    page.fill("#draft", DRAFT + " The town is quiet." * 80)
    expect(page.locator("mark")).to_have_text(["committed suicide"])
    page.keyboard.press("Shift+Tab")
    expect(page.locator("#other")).to_be_focused()
    page.locator("#draft").press_sequentially(" Call 988.")
    page.keyboard.press("Tab")
    expect(page.locator("[data-rule=help]")).to_contain_text("included")
    expect(page.locator(".passage").first).to_be_focused()


def test_highlights_and_undo_work_in_firefox(server):
    with firefox() as browser:
        browser.get(server)
        wait = WebDriverWait(browser, 30).until
        wait(lambda _: "Nothing to check" in browser.find_element("id", "summary").text)
        draft = browser.find_element("id", "draft")
        draft.send_keys("The town is very quiet this morning. " * 25 + "A baker committed suicide today")
        marked = "return [...document.querySelectorAll('mark')].map((mark) => mark.textContent)"
        wait(lambda _: browser.execute_script(marked) == ["committed suicide"])
        sizes = "return [draft, highlights].map((e) => [e.clientWidth, e.scrollHeight])"
        text, highlights = browser.execute_script(sizes)
        assert text == pytest.approx(highlights, abs=1)
        draft.send_keys(Keys.CONTROL, "z")
        assert draft.get_property("value").endswith("committed suicide")
