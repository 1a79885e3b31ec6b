"""Passages, values and events on the coding screen. The texts are model-written."""

from contextlib import contextmanager

import pandas as pd
from browsers import Line, firefox
from desks import PHONE, drag_over, long_press, on_item, on_question, press, sit_down, stored
from playwright.sync_api import expect
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from studies import ANNA, link, make_round, make_study, serving

from newscoder.project import answers, texts
from newscoder.values.gazetteer import gazetteer

TEXT = (
    "\r\n😀👩‍👧 Hundreds of nurses marched in Springfield, Illinois, on Monday.\r\n\r\n"
    "“We are  tired,” said 𝒜nn Lee of the nurses' union. Police arrested about 2,000 people."
)
ARTICLES = pd.DataFrame(
    {"id": ["a", "b"], "title": "🔥 Twelve hurt at march", "date": "2024-03-06", "text": [TEXT, "Nothing."]}
)
QUOTES = """
[variables.speaker]
label = "Speaker"
kind = "passage"

[variables.protest]
label = "Protest"
codes = { 0 = "no", 1 = "yes", 99 = "cannot be coded" }
missing = [99]
"""
VALUES = """
[variables.size]
label = "Size"
kind = "number"
vague = { hundreds = [100, 900] }

[variables.hurt]
label = "Hurt"
kind = "number"

[variables.day]
label = "Day"
kind = "date"

[variables.town]
label = "Town"
kind = "place"

[variables.claim]
label = "Claim"
kind = "text"
"""
EVENTS = """
[variables.protest]
label = "Protest"

[variables.form]
label = "Form"
per = "event"
only_if = "protest=1"
codes = ["march", "strike"]

[variables.days]
label = "Days"
per = "event"
kind = "number"
only_if = "form=strike"
"""


@contextmanager
def coding(folder, page, codebook):
    with make_study(folder, codebook, ARTICLES) as project, serving(project) as url:
        sit_down(page, project, url, make_round(project, 2))
        yield project


def marks(project, item=1):
    """Give each answer's values, with the words that their offsets mean in Python."""
    text = texts.document(project, item).text
    return {
        (cell["event"], cell["variable"]): [
            (mark["value"], "" if mark["start"] is None else text[mark["start"] : mark["end"]])
            for mark in cell["marks"]
        ]
        for cell in answers.item(project, 1, item, ANNA)["cells"]
    }


def saved(page, project, item=1):
    stored(page, project, item)
    return marks(project, item)


def test_overlapping_marks_by_mouse_survive_an_outage(tmp_path, page):
    line = Line(page, "**/sync*")
    with coding(tmp_path, page, QUOTES) as project:
        line.fault = lambda route: route.abort()
        for words in ("𝒜nn Lee", "ee of the nurses' uni", "Monday.\r\n\r\n“We are  tired"):
            drag_over(page, words)
            press(page, "Enter")
            expect(page.get_by_role("alert")).to_contain_text("is lost")
        expect(page.locator("#text .overlap")).to_have_text("Lee")
        drag_over(page, "Twelve", "#article h2")
        press(page, "Enter")
        expect(page.locator("#said")).to_contain_text("Only words of the text itself")
        press(page, "Escape", "Enter")
        drag_over(page, "nurses marched")
        press(page, "Enter")
        drag_over(page, "Police")
        press(page, "1")
        expect(page.locator("#status")).to_have_text("Not saved")
        again = page.context.new_page()
        page.close()
        again.goto(page.url)
        on_item(again, 2)
        assert saved(again, project) == {
            (0, "speaker"): [
                ("", "𝒜nn Lee"),
                ("", "Lee of the nurses' union"),
                ("", "Monday.\r\n\r\n“We are  tired"),
            ],
            (0, "protest"): [("1", "nurses marched"), ("1", "Police")],
        }


def test_marks_by_keyboard_alone(tmp_path, page):
    with coding(tmp_path, page, QUOTES) as project:
        press(page, "w", "ArrowRight", "ArrowRight", "Enter", "/", *"said", "Enter")
        press(page, "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "Shift+ArrowLeft", "Enter", "Enter")
        on_question(page, "Protest")
        press(page, "w", "ArrowDown", "ArrowDown", "1", "0", "9", "9")
        assert saved(page, project) == {
            (0, "speaker"): [("", "nurses"), ("", "𝒜nn Lee")],
            (0, "protest"): [("1", "Police arrested about 2,000 people.")],
        }
        assert saved(page, project, 2) == {(0, "speaker"): [("", "")], (0, "protest"): [("99", "")]}


def test_marks_by_touch_can_be_removed_and_brought_back(tmp_path, open_page):
    page = open_page(**PHONE)
    with coding(tmp_path, page, QUOTES) as project:
        for words in ("𝒜nn Lee", "Police"):
            long_press(page, words)
            page.evaluate("getSelection().removeAllRanges()")  # as a tap elsewhere does
            page.get_by_role("button", name="Mark", exact=True).tap()
        page.get_by_role("button", name="Remove Police").click()  # a quick tap there would be a double one
        assert saved(page, project) == {(0, "speaker"): [("", "𝒜nn Lee")]}
        page.get_by_role("button", name="Undo").tap()
        assert saved(page, project) == {(0, "speaker"): [("", "𝒜nn Lee"), ("", "Police")]}


def test_selected_words_fill_in_values_which_can_be_corrected(tmp_path, page):
    gazetteer()
    with coding(tmp_path, page, VALUES) as project:
        field = page.locator("#value")
        drag_over(page, "Hundreds")
        expect(field).to_have_value("100..900")
        press(page, "Enter")
        drag_over(page, "Twelve", "#article h2")
        expect(field).to_have_value("12")
        press(page, "Enter", "Escape", "/", *"monday", "Enter", "Enter")
        expect(field).to_have_value("2024-03-04")
        press(page, *"2024-02-26", "Enter")
        drag_over(page, "Springfield")
        expect(page.get_by_role("option").first).to_have_text("Springfield, Illinois, United States")
        press(page, "Enter", *"Fair pay, 1 shift", "Enter")
        on_item(page, 2)
        assert saved(page, project) == {
            (0, "size"): [("100..900", "Hundreds")],
            (0, "hurt"): [("12", "")],
            (0, "day"): [("2024-02-26", "Monday")],
            (0, "town"): [("4250542", "Springfield")],
            (0, "claim"): [("Fair pay, 1 shift", "")],
        }
        page.reload()
        on_item(page, 2)
        page.get_by_role("button", name="Previous").click()
        expect(page.locator("#questions")).to_contain_text("Springfield, Illinois, United States")


def test_values_can_be_typed_without_a_connection_and_nonsense_is_not_taken(tmp_path, page):
    line = Line(page, "**/code/1/**")
    with coding(tmp_path, page, VALUES) as project:
        press(page, *"many", "Enter")
        expect(page.locator("#value-help")).to_contain_text("No number was recognised")
        line.fault = lambda route: route.abort()
        press(page, "Control+a", *"250", "Enter", "-", "Enter", *"2024-02-30", "Enter")
        expect(page.locator("#value-help")).to_contain_text("without a connection")
        press(page, "Control+a", *"2024-02-29", "Enter", *"Oak Hill", "Enter")
        on_question(page, "Claim")
        page.keyboard.type("Unfinished")
        drag_over(page, "Police")
        page.get_by_role("button", name="Size 250").click()
        line.fault = None
        assert {name: found[0][0] for (_, name), found in saved(page, project).items()} == {
            "size": "250",
            "hurt": "",
            "day": "2024-02-29",
            "town": "Oak Hill",
            "claim": "Unfinished",
        }
        assert marks(project)[0, "claim"] == [("Unfinished", "Police")]


def test_events_are_added_copied_and_removed_by_keyboard(tmp_path, page):
    with coding(tmp_path, page, EVENTS) as project:
        press(page, "1")
        on_question(page, "Is there an event?")
        press(page, "1", "2", "3", "Enter", "d", "Enter", "5", "Enter", "a", "1", "ArrowUp", "ArrowUp")
        on_question(page, "Days")
        press(page, "Escape", "x")
        strike, march = (
            {(1, "form"): [("strike", "")], (1, "days"): [("3", "")]},
            {(3, "form"): [("march", "")]},
        )
        assert saved(page, project) == {(0, "protest"): [("1", "")], **strike, **march}
        press(page, "u", "Escape", "End", "0")
        on_item(page, 2)
        assert saved(page, project)[2, "days"] == [("5", "")]
        assert stored(page, project, 1)["state"] == "done"

        press(page, "1", "0", "ArrowLeft", "ArrowLeft")
        assert (stored(page, project, 2)["state"], marks(project, 2)) == (
            "done",
            {(0, "protest"): [("1", "")]},
        )
        on_item(page, 1)
        press(page, "0")
        assert saved(page, project) == {(0, "protest"): [("0", "")]}


def test_marking_in_firefox(tmp_path):
    with make_study(tmp_path, QUOTES, ARTICLES) as project, serving(project) as url, firefox() as browser:
        make_round(project, 2)
        browser.get(link(project, url, ANNA))
        browser.get(f"{url}/code/1")
        wait = WebDriverWait(browser, 60, 0.05).until
        paragraph = wait(lambda _: browser.find_element(By.CSS_SELECTOR, "#text p:last-child"))
        left = 30 - paragraph.size["width"] // 2, 15 - paragraph.size["height"] // 2
        actions = ActionChains(browser).move_to_element_with_offset(paragraph, *left).double_click()
        actions.send_keys(Keys.ENTER, "/lee", Keys.ENTER, Keys.ENTER, Keys.ENTER, "1").perform()
        wait(lambda _: answers.item(project, 1, 1, ANNA)["state"] == "done")
        assert marks(project)[0, "speaker"] == [("", "We"), ("", "Lee")]
