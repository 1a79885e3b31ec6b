"""The owner's screens in a real browser: a changed codebook, an import, and Settle."""

import pandas as pd
import pytest
from browsers import chromium
from playwright.sync_api import expect
from studies import ANNA, BEN, CODEBOOK, MARKED_CODEBOOK, code, link, make_round, make_study, mark, serving

from newscoder.project import exchange, settling
from newscoder.project.cells import Mark
from newscoder.study.marks import settle_marks

TEXT = "Ann Lee said that 200 marched on Monday.\nBo Ek saw 50 workers strike. <b>Cy Oh</b> was silent."


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, project):
    with serving(project) as url, browser.new_context(base_url=url) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        page.goto(link(project, url))
        yield page
        assert errors == []


@pytest.fixture
def project(tmp_path, request):
    is_marked = "marks" in request.node.name
    frame = pd.DataFrame({"id": ["a", "b", "c"], "text": [TEXT, "Nothing happened.", "Nor here."]})
    with make_study(tmp_path / "study", MARKED_CODEBOOK if is_marked else CODEBOOK, frame) as project:
        yield project


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def test_codes_are_renumbered_and_a_removed_one_is_moved(project, page):
    given = {"protest_event": "1", "tactics": "sit", "topic": "crime"}
    code(project, make_round(project, 1), ANNA, coder=lambda *_: given)
    page.goto("/codebook/variable?name=protest_event")
    for row, number in enumerate(["1", "2"]):
        page.locator("[name=code]").nth(row).fill(number)
    press(page, "Save")
    expect(page.get_by_text("only if protest_event=2")).to_be_visible()
    page.get_by_role("link", name="Main topic").click()
    page.locator("[name=code]").nth(3).fill("")
    press(page, "Save")
    page.get_by_label("Coded crime").select_option(label="Count as politics")
    press(page, "Do as chosen")
    expect(page.get_by_text("The answers count again.")).to_be_visible()
    assert exchange.codes_table(project)[list(given)].values.tolist() == [["2", "sit", "politics"]]

    page.goto("/codebook/variable")
    page.get_by_label("The answer is").select_option("date")
    expect(page.get_by_role("heading", name="Its codes")).to_be_hidden()
    expect(page.get_by_text("So many days.")).to_be_visible()


def test_a_sheet_is_looked_at_brought_in_and_undone(project, page, tmp_path):
    (path := tmp_path / "old.csv").write_text("article,topic,tone\na,work,1\nb,crime,2\nz,work,3")
    page.goto("/rounds")
    page.get_by_text("Bring in codes from elsewhere").click()
    page.locator("[name=uploads]").set_input_files(path)
    press(page, "Look at the files")
    expect(page.locator(".notice.bad")).to_have_text('old.csv has no column "id".')
    page.get_by_label("Column of ids").select_option("article")
    press(page, "Look again")
    expect(page.get_by_text("1 row where the study has no such text: z.")).to_be_visible()
    page.get_by_label("2 rows of old.csv").select_option(label="Ben")
    press(page, "Bring it in")
    expect(page.get_by_text("Brought in old.csv.")).to_be_visible()
    assert exchange.codes_table(project)[["coder", "topic"]].values.tolist() == [
        ["Ben", "work"],
        ["Ben", "crime"],
    ]
    press(page, "Undo")
    expect(page.get_by_text("no longer count")).to_be_visible()
    assert exchange.codes_table(project).empty


def test_a_decision_ends_its_conditional_question_and_a_stale_tab_overwrites_nothing(project, page):
    number = make_round(project, 1, overlap=1, coders=[1, ANNA, BEN])
    for who, answer in ((1, {"protest_event": "0"}), (ANNA, {"tactics": "march"}), (BEN, {"tactics": "sit"})):
        code(
            project, number, who, coder=lambda *_, said=answer: {"protest_event": "1", "topic": "work"} | said
        )
    other = page.context.new_page()
    for tab, value in ((page, "0"), (other, "1")):
        tab.goto("/agreement/items/1/1")
        tab.locator(f"[name='code:protest_event'][value='{value}']").check()
    press(page, "Save and go on")
    expect(page.get_by_text("Nothing to settle")).to_be_visible()
    press(other, "Save and go on")
    expect(other.get_by_role("alert")).to_contain_text("changed elsewhere")
    assert settling.case(project, number, 1).decisions == {"protest_event": "0"}


def test_marks_and_events_are_settled_side_by_side(project, page):
    def at(words, value=""):
        return [Mark(value, TEXT.index(words), TEXT.index(words) + len(words))]

    number, march = make_round(project, 1, overlap=1), [Mark("march")]
    anna = {(0, "speaker"): at("Ann Lee") + at("Bo Ek"), (1, "size"): at("200", "200"), (1, "form"): march}
    ben = {(0, "speaker"): at("Ann Lee"), (5, "size"): [Mark("2000")], (5, "form"): march}
    mark(project, number, 1, ANNA, anna)
    mark(project, number, 1, BEN, ben | {(2, "size"): at("50", "50"), (2, "form"): [Mark("strike")]})
    assert settling.case(project, number, 1).undecided == ["speaker", "size", "form"]

    page.goto("/agreement/items/1/1")
    expect(page.locator("mark").first).to_have_attribute("title", "Anna: speaker, Ben: speaker")
    page.get_by_label("Bo Ek").check()
    page.get_by_text("Another answer").first.click()
    page.locator("[name='typed:0:speaker']").fill("<b>Cy Oh</b>")
    press(page, "Save and go on")
    expect(page.get_by_role("alert")).to_have_text('In event 1, choose an answer for "size".')
    page.get_by_label("“200”").check()
    press(page, "Save and go on")
    expect(page.get_by_text("Nothing to settle")).to_be_visible()

    def settled():
        marks = settle_marks(project.records(with_texts=True)).marks
        return sorted(marks[["event", "value", "text"]].values.tolist())

    speakers = [["", "", "<b>Cy Oh</b>"], ["", "", "Ann Lee"], ["", "", "Bo Ek"]]
    assert settled() == [
        *speakers,
        ["1", "200", "200"],
        ["1", "march", ""],
        ["2", "50", "50"],
        ["2", "strike", ""],
    ]
    page.goto("/agreement/items/1/1")
    for event in (1, 2):
        page.get_by_label(f"Keep event {event}").uncheck()
    press(page, "Save and go on")
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert settled() == speakers
