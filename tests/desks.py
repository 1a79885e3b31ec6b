"""A coder at the coding screen, in a real browser."""

from playwright.sync_api import expect
from studies import ANNA, link

from newscoder.project import answers

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}

_RANGE_OF = """([words, within]) => {
    const walker = document.createTreeWalker(document.querySelector(within), NodeFilter.SHOW_TEXT);
    const places = [];
    while (walker.nextNode()) {
        for (let n = 0; n < walker.currentNode.length; n++) places.push([walker.currentNode, n]);
    }
    const at = places.map(([node, n]) => node.data[n]).join("").indexOf(words);
    const [range, [last, end]] = [new Range(), places[at + words.length - 1]];
    range.setStart(...places[at]);
    range.setEnd(last, end + 1);
    return range;
}"""


def sit_down(page, project, url, number, who=ANNA):
    page.goto(link(project, url, who))
    page.goto(f"{url}/code/{number}")
    expect(page.locator(".option").first).to_be_visible()
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def on_item(page, item):
    expect(page.locator("body")).to_have_attribute("data-item", str(item))


def on_question(page, label):
    expect(page.locator(".active .label")).to_have_text(label)


def stored(page, project, item, number=1):
    expect(page.locator("#status")).to_have_text("Saved")
    return answers.item(project, number, item, ANNA)


def drag_over(page, words, within="#text"):
    """Select words with the mouse."""
    boxes = f"(given) => [...({_RANGE_OF})(given).getClientRects()].map((box) => box.toJSON())"
    first, *_, last = 2 * page.evaluate(boxes, [words, within])
    page.mouse.move(first["left"] + 1, first["top"] + first["height"] / 2)
    page.mouse.down()
    page.mouse.move(last["right"] - 1, last["top"] + last["height"] / 2, steps=2)
    page.mouse.up()


def long_press(page, words):
    """Select words as a phone does with its handles, which no test can drag."""
    page.evaluate(f"(given) => getSelection().addRange(({_RANGE_OF})(given))", [words, "#text"])
    expect(page.locator(".actions .help")).to_contain_text(words)
