import json
from dataclasses import replace

import pandas as pd
from browsers import Line, firefox
from desks import PHONE, on_item, on_question, press, sit_down, stored
from playwright.sync_api import expect
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from studies import ANNA, BEN, ITEMS, code, link, make_round, make_study, serving, until

from newscoder.project import answers, codebooks, late, people, queue, revisions, rounds, texts
from newscoder.project.project import Project

NO_PROTEST = {"protest_event": "0", "topic": "work"}
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def codings(project):
    return project.value("SELECT count(*) FROM codings")


def test_one_key_gives_a_code_and_conditional_questions_appear(project, desk):
    expect(desk.get_by_role("button", name="Tactics")).to_be_hidden()
    press(desk, "1")
    expect(desk.locator(".active .label")).to_have_text("Tactics")
    press(desk, "3", "2", "1", "2", "Enter", "3")
    on_item(desk, 2)
    press(desk, "Shift+Numpad0", "3")
    on_item(desk, 3)
    assert stored(desk, project, 1)["codes"] == {
        "protest_event": "1",
        "tactics": "march; sit",
        "topic": "work",
    }
    assert stored(desk, project, 2)["codes"] == NO_PROTEST
    expect(desk.locator("#progress")).to_have_text("2 done · 8 left")
    assert rounds.efforts(project, 1)[0].seconds > 0


def test_undo_and_going_back(project, desk):
    press(desk, "1", "0", "3")
    on_item(desk, 2)
    press(desk, "u")
    on_item(desk, 1)
    assert stored(desk, project, 1)["codes"] == {"protest_event": "1", "tactics": "none"}
    press(desk, "4", "ArrowLeft")
    on_item(desk, 1)
    press(desk, "0")
    item = stored(desk, project, 1)
    assert (item["state"], item["codes"]) == ("done", {"protest_event": "0", "topic": "crime"})
    press(desk, "Control+z")
    assert stored(desk, project, 1)["codes"] == {"protest_event": "1", "tactics": "none", "topic": "crime"}
    press(desk, "ArrowRight")
    on_item(desk, 2)


def test_skipped_flagged_and_commented_items_are_found_again_after_a_reload(project, desk):
    press(desk, "s", "f", "0", "3", "c")
    desk.keyboard.type(f"0 is unsure {MARKUP}")
    desk.reload()
    on_item(desk, 3)
    expect(desk.locator("#comment")).to_have_value(f"0 is unsure {MARKUP}")
    assert stored(desk, project, 3)["codes"] == {}
    for name, item in (("Commented", 3), ("Flagged", 2), ("Skipped or begun", 1)):
        press(desk, "m")
        desk.get_by_role("radio", name=name).check()
        expect(desk.locator("#items img")).to_have_count(0)
        desk.locator("#items li button").last.click()
        on_item(desk, item)
    press(desk, "0", "3")
    assert stored(desk, project, 1)["state"] == "done"


def test_a_double_click_or_a_held_key_gives_one_code(project, desk):
    desk.get_by_role("button", name="0 no").dblclick()
    for _ in range(5):
        desk.keyboard.down("3")
    on_item(desk, 2)
    assert stored(desk, project, 1)["codes"] == NO_PROTEST
    assert codings(project) == 2


def test_codes_given_without_a_connection_are_kept_and_saved_once(project, page):
    with serving(project) as url:
        sit_down(page, project, url, make_round(project))
    press(page, "0", "3", "0", "3", "1")
    expect(page.get_by_role("alert")).to_contain_text("is lost. Your last 5 changes are kept in this browser")
    expect(page.locator("#status")).to_have_text("Not saved")
    on_item(page, 3)
    again = page.context.new_page()
    page.close()
    with serving(project, int(url.rpartition(":")[2])):
        again.goto(f"{url}/code/1")
        on_item(again, 3)
        assert stored(again, project, 3)["codes"] == {"protest_event": "1"}
    assert codings(project) == 5


def test_an_answer_that_never_arrived_doubles_nothing(project, url, page):
    line = Line(page, "**/sync*")
    sit_down(page, project, url, make_round(project))
    line.fault = lambda route: (route.fetch(), route.abort())
    press(page, "0")
    expect(page.locator("#status")).to_have_text("Not saved")
    assert codings(project) == 1
    line.fault = None
    press(page, "3")
    assert stored(page, project, 1)["codes"] == NO_PROTEST
    assert codings(project) == 2


def test_what_was_left_in_the_browser_goes_to_the_owner_after_the_round_has_closed(project, page):
    with serving(project) as url:
        sit_down(page, project, url, make_round(project))
    press(page, "0", "3")
    expect(page.get_by_role("alert")).to_contain_text("Your last 2 changes are kept")
    rounds.set_closed(project, 1, True)
    again = page.context.new_page()
    page.close()
    with serving(project, int(url.rpartition(":")[2])):
        again.goto(f"{url}/code/1")
        expect(again.get_by_role("main")).to_contain_text("waits for the study's owner")
        again.wait_for_load_state("networkidle")  # Chromium can hang if it is closed as a new tab starts up
    assert codings(project) == 0
    late.accept(project, 1, ANNA)
    item = answers.item(project, 1, 1, ANNA)
    assert (item["state"], item["codes"]) == ("done", NO_PROTEST)


def test_a_coder_who_is_taken_off_a_round_is_never_told_saved(project, desk):
    rounds.set_coders(project, 1, [BEN])
    press(desk, "0")
    expect(desk.locator("#rest")).to_contain_text("you no longer code in it")
    expect(desk.locator("#status")).to_have_text("With the owner")
    press(desk, "u", "3", "ArrowLeft")
    assert codings(project) == 0
    assert [each.changes for each in late.waiting(project)] == [1]


def test_answers_that_the_last_release_left_in_the_browser_are_saved(project, url, desk):
    desk.goto(f"{url}/code/codebook")
    for number, fields in enumerate([{"protest_event": "1"}, {"tactics": "march; sit"}, {"topic": "work"}]):
        uid = f"170000000000{number}-1-2"
        state = "done" if "topic" in fields else "open"
        change = {
            "round": 1,
            "item": 1,
            "version": 1,
            "codes": fields,
            "state": state,
            "seconds": 2,
            "uid": uid,
        }
        key = f"newscoder:{project.id}:{ANNA}:{uid}"
        desk.evaluate("([key, change]) => localStorage.setItem(key, change)", [key, json.dumps(change)])
    desk.goto(f"{url}/code/1")
    on_item(desk, 2)
    assert stored(desk, project, 1)["codes"] == {
        "protest_event": "1",
        "tactics": "march; sit",
        "topic": "work",
    }


def test_a_full_disk_is_never_shown_as_saved(project, desk):
    project.run("VACUUM")
    project.run("PRAGMA max_page_count = 1")
    press(desk, "c")
    desk.locator("#comment").fill("long " * 1000)
    press(desk, "Enter", "0")
    expect(desk.get_by_role("alert")).to_contain_text("is full")
    expect(desk.locator("#status")).to_have_text("Not saved")
    project.run("PRAGMA max_page_count = 100000")
    assert stored(desk, project, 1)["codes"] == {"protest_event": "0"}


def test_two_tabs_follow_each_other(project, url, desk):
    other = desk.context.new_page()
    other.goto(f"{url}/code/1")
    on_item(other, 1)
    press(desk, "0")
    expect(other.locator(".active .label")).to_have_text("Main topic")
    press(other, "3")
    expect(desk.locator("#answered")).to_have_text("Finished")
    assert stored(other, project, 1)["codes"] == NO_PROTEST
    assert codings(project) == 2


def test_leaving_a_second_tab_keeps_the_first_tabs_items(project, url, desk):
    other = sit_down(desk.context.new_page(), project, url, 1)
    other.goto(f"{url}/code")
    until(lambda: project.value("SELECT count(*) FROM screens") == 1)
    assert queue.take(project, 1, BEN) == [5, 6, 7, 8]
    desk.goto(f"{url}/code")
    until(lambda: queue.free(project, 1, BEN, 1) == [1])


def test_a_screen_on_another_device_does_not_overwrite_newer_work(project, url, desk, open_page):
    other = sit_down(open_page(), project, url, 1)
    press(other, "1", "0", "4")
    newer = stored(other, project, 1)["codes"]
    press(desk, "0")
    expect(desk.get_by_role("alert")).to_contain_text("on another screen")
    expect(desk.locator("#status")).to_have_text("Not saved")
    expect(desk.locator("#answered")).to_have_text("Finished")
    desk.get_by_role("button", name="OK").click()
    press(desk, "u")
    assert stored(desk, project, 1)["codes"] == newer


def test_a_comment_stays_a_comment_when_the_codebook_changes(project, desk):
    press(desk, "0", "3", "c")
    desk.keyboard.type("Not sure")
    codebooks.add_example(project, "topic", "work", "Dockers walked out.")
    expect(desk.locator("#said")).to_contain_text("The codebook has changed")
    desk.keyboard.type(" if us 1 or 0")
    assert stored(desk, project, 1)["codes"] == NO_PROTEST
    item = stored(desk, project, 2)
    assert (item["comment"], item["codes"], item["flagged"]) == ("Not sure if us 1 or 0", {}, False)


def test_undo_takes_back_a_flag_or_a_comment_and_nothing_else(project, desk):
    press(desk, "0", "3", "f", "c", *"Odd", "Enter", "u", "u")
    on_item(desk, 2)
    item = stored(desk, project, 2)
    assert (item["flagged"], item["comment"]) == (False, "")
    assert stored(desk, project, 1)["codes"] == NO_PROTEST


def test_a_number_on_a_finished_item_moves_on(project, desk):
    press(desk, "0", "3", "ArrowLeft")
    on_item(desk, 1)
    press(desk, "0")
    on_question(desk, "Main topic")
    press(desk, "4")
    on_item(desk, 2)
    assert stored(desk, project, 1)["codes"] == {"protest_event": "0", "topic": "crime"}


def test_a_change_of_the_codebook_reaches_a_coder_at_work(project, desk):
    press(desk, "0", "3")
    stored(desk, project, 1)
    topic = codebooks.find(codebooks.latest(project), "topic")
    codebooks.put(project, replace(topic, definition="A new definition."), "", is_new=False)
    revisions.send_back(project, "topic", ["work"])
    press(desk, "0")
    expect(desk.locator(".active")).to_contain_text("A new definition.")
    expect(desk.locator("#progress")).to_contain_text("0 done")
    press(desk, "3")
    on_item(desk, 1)
    expect(desk.locator(".active")).to_contain_text("Please answer again")
    press(desk, "Enter")
    on_item(desk, 3)
    assert stored(desk, project, 1)["state"] == "done"
    assert revisions.affected(project, "topic") == []


def test_answers_given_offline_follow_their_codes_when_those_are_renumbered(tmp_path, page):
    codebook = 'variables.tone.codes = { 1 = "negative", 2 = "neutral", 3 = "positive" }'
    line = Line(page, "**/sync*")
    with make_study(tmp_path, codebook) as project, serving(project) as url:
        sit_down(page, project, url, make_round(project))
        line.fault = lambda route: route.abort()
        press(page, "1")
        expect(page.locator("#status")).to_have_text("Not saved")
        labels = {"-1": "negative", "0": "neutral", "1": "positive"}
        tone = replace(codebooks.latest(project).variables[0], codes=tuple(labels), code_labels=labels)
        codebooks.put(project, tone, "", is_new=False)
        line.fault = None
        expect(page.locator("#said")).to_contain_text("The codebook has changed")
        press(page, "u", "ArrowLeft")
        expect(page.locator(".option[aria-pressed=true]")).to_have_text("-1negative")
        assert stored(page, project, 1)["codes"] == {"tone": "-1"}


def test_practice_shows_the_settled_codes(project, url, page):
    number = make_round(project, 2, overlap=2, coders=[people.OWNER, BEN])
    for who in (people.OWNER, BEN):
        code(project, number, who)
    sit_down(page, project, url, 0)
    press(page, "0", "3")
    expect(page.locator("#questions")).to_contain_text("no, but settled as yes")
    press(page, "Enter")
    on_item(page, 2)


def test_long_and_right_to_left_texts_with_many_questions_on_a_tablet(tmp_path, page):
    many = (
        "".join(f"[variables.v{n}]\n" for n in range(149)) + f"[variables.last]\ncodes = {list(range(1, 24))}"
    )
    frame = pd.DataFrame(
        [
            {
                "id": "long",
                "title": MARKUP,
                "text": "\n\n".join(["A line of the transcript goes here. " * 14] * 52),
            },
            {
                "id": "unit",
                "text": "نظم العمال مسيرة أمس.",
                "text_before": "Before it. " * 400,
                "text_after": "After.",
            },
        ]
    )
    page.set_viewport_size({"width": 768, "height": 1024})
    with make_study(tmp_path, many, frame) as project, serving(project) as url:
        sit_down(page, project, url, make_round(project, 2))
        expect(page.locator("#article h2")).to_have_text(MARKUP)
        press(page, "Space")
        expect(page.locator("#article h2")).not_to_be_in_viewport()
        page.keyboard.type("0" * 140)
        expect(page.locator(".active .options")).to_be_in_viewport(ratio=1)
        page.keyboard.type("0" * 9 + "12")
        expect(page.locator(".unit")).to_be_in_viewport(ratio=1)
        expect(page.locator(".unit p")).to_have_css("direction", "rtl")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        codes = stored(page, project, 1)["codes"]
    assert (len(codes), codes["last"]) == (150, "12")


def test_hundreds_of_questions_and_of_codes(tmp_path, page):
    codes = ", ".join(f'{1000 + n} = "Topic {n} of {"Ökologie" if n == 333 else "many"}"' for n in range(400))
    many = f"[variables.first]\ncodes = {{ {codes} }}\n" + "".join(f"[variables.v{n}]\n" for n in range(499))
    with make_study(tmp_path, many) as project, serving(project) as url:
        sit_down(page, project, url, make_round(project, 2))
        press(page, *"1399", "ArrowUp")
        assert stored(page, project, 1)["codes"] == {"first": "1399"}
        press(page, "l", *"okol", "Enter", "End", "1")
        assert stored(page, project, 1)["codes"] == {"first": "1333", "v498": "1"}
        assert page.locator("#questions > li").count() < 100


def test_on_a_phone_ticks_move_nothing_and_the_text_stays_in_sight(tmp_path, open_page):
    page = open_page(**PHONE)
    codebook = f"[variables.actors]\nmultiple = true\ncodes = {[f'{n} ' + 'actor ' * 7 for n in range(15)]}"
    with make_study(tmp_path, codebook) as project, serving(project) as url:
        sit_down(page, project, url, make_round(project))
        page.get_by_role("button", name="Comment").tap()
        page.keyboard.type("Unsure")
        (option := page.locator(".option").nth(9)).tap()
        before = option.bounding_box()
        page.locator(".option").nth(8).tap()
        assert option.bounding_box() == before
        assert page.locator("#questions").bounding_box()["height"] > 220
        expect(page.get_by_role("button", name="Continue")).to_be_in_viewport(ratio=1)

        page.set_viewport_size({"width": 667, "height": 375})
        page.get_by_role("button", name="Continue").tap()
        on_item(page, 2)
        for part in ("#article .byline", ".option >> nth=0", "#skip"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        item = stored(page, project, 1)
    assert ([code[0] for code in item["codes"]["actors"].split("; ")], item["comment"]) == (
        ["8", "9"],
        "Unsure",
    )


def test_an_owner_gets_from_an_empty_folder_to_a_coded_item(tmp_path, page):
    def go_to(name):
        page.get_by_role("navigation", name="Study").get_by_role("link", name=name).click()

    ITEMS[:20].to_csv(table := tmp_path / "items.csv", index=False)
    with Project(tmp_path / "study") as project, serving(project) as url:
        page.goto(link(project, url))
        go_to("Texts")
        page.locator("[type=file]").set_input_files(table)
        page.get_by_role("button", name="Add the texts").click()
        expect(page.get_by_role("main")).to_contain_text("added 20")
        go_to("Codebook")
        page.get_by_role("link", name="Add the first variable").click()
        page.get_by_label("What coders are asked").fill("Is there a protest?")
        page.locator("[name=name]").fill("date")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("alert")).to_contain_text("another name")
        page.locator("[name=name]").fill("protest")
        page.get_by_role("button", name="Add a code").click()
        press(page, "9", "Tab", *"unclear")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("status")).to_contain_text("Saved protest")
        go_to("Rounds")
        page.get_by_role("link", name="Start a pilot").click()
        page.get_by_role("button", name="Start the round").dblclick()
        page.get_by_role("link", name="Code", exact=True).click()
        page.get_by_role("button", name="9 unclear").click()
        expect(page.locator("#progress")).to_have_text("1 done · 19 left")
        expect(page.locator("#status")).to_have_text("Saved")
        page.goto(f"{url}/rounds/1")
        page.get_by_role("button", name="Delete").click()
        page.get_by_role("dialog").get_by_role("button", name="Delete").click()
        page.get_by_role("status").get_by_role("button", name="Undo").click()
        expect(page.get_by_role("row")).to_contain_text(["Round", "1 of 20"])
        assert (texts.total(project), project.column("SELECT cell FROM codings")) == (20, ['[{"code":"9"}]'])


def test_a_form_works_while_the_page_is_still_loading(project, url, page):
    line, held = Line(page, "**/dom.js"), []
    page.goto(link(project, url), wait_until="networkidle")
    line.fault = lambda route: held.append(route)
    page.goto(f"{url}/codebook/variable", wait_until="commit")
    page.get_by_label("What coders are asked").fill("Police present")
    page.get_by_role("button", name="Save").dblclick()
    line.fault = None
    for route in held:
        route.continue_()
    expect(page.get_by_role("status")).to_contain_text("Saved police_present")


def test_the_coding_screen_in_firefox(project):
    number = make_round(project)
    with firefox() as browser:

        def wait_for(selector, text):
            wait = WebDriverWait(browser, 60, 0.05)
            wait.until(lambda _: text in browser.find_element(By.CSS_SELECTOR, selector).text)

        def type_keys(*keys):
            ActionChains(browser).send_keys(*keys).perform()

        with serving(project) as url:
            browser.get(link(project, url, ANNA))
            browser.get(f"{url}/code/{number}")
            wait_for("#article", "Dockers")
            type_keys("112", Keys.ENTER, "4", "u", "3", "f", "c", "Is 1 right?", Keys.ENTER)
            wait_for("#article", "paper mill")
            wait_for("#status", "Saved")
        type_keys("03")
        wait_for("#problem", "2 changes are kept")
        with serving(project, int(url.rpartition(":")[2])):
            wait_for("#status", "Saved")
            browser.refresh()
            wait_for("#progress", "2 done")
    first, second = (answers.item(project, number, item, ANNA) for item in (1, 2))
    assert first["codes"] == {"protest_event": "1", "tactics": "march; strike", "topic": "work"}
    assert (second["codes"], second["flagged"], second["comment"]) == (NO_PROTEST, True, "Is 1 right?")
