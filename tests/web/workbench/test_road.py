"""From a download to the appendix in a browser, with the same figures as the commands give."""

import shlex
import zipfile
from dataclasses import replace

import pandas as pd
import pytest
from browsers import chromium
from playwright.sync_api import expect
from studies import ITEMS, code, link, serving

from newscoder.core.wording import figure, percent
from newscoder.project import codebooks, people, rounds, texts
from newscoder.project.demo import write_demo_files
from newscoder.project.project import Project

TRUTH = ITEMS.set_index("text")


def coder(project, item):
    """The demo's model-written labels stand in for a person. It has none for a fifth of the texts."""
    text, variables = texts.document(project, item).text, codebooks.latest(project).variables
    return {v.name: TRUTH.loc[text, v.name] if text in TRUTH.index else v.codes[0] for v in variables}


@pytest.fixture
def page(tmp_path):
    with Project(tmp_path / "study") as project, serving(project) as url, chromium() as browser:
        page, errors = browser.new_page(base_url=url), []
        page.on("pageerror", errors.append)
        page.set_default_timeout(120_000)
        expect.set_options(timeout=120_000)
        page.project = project
        page.goto(link(project, url))
        yield page
        assert errors == []


def follow(page, step):
    page.goto("/")
    expect(page.locator(".next h2")).to_have_text(step)
    page.click("#next")


def press(page, label):
    page.get_by_role("button", name=label).first.click()


def run_round(page, size, overlap=0):
    page.fill("[name=size]", str(size))
    page.fill("[name=overlap]", str(overlap))
    press(page, "Start the round")
    expect(page.get_by_text("The round has started.")).to_be_visible()
    number = rounds.listed(page.project)[0]["id"]
    for person in people.team(page.project)[1:]:
        code(page.project, number, person.id, coder=coder)


def test_the_whole_road(page, cli, tmp_path, monkeypatch):
    (files := tmp_path / "files").mkdir()
    write_demo_files(files)

    follow(page, "Add your texts")
    page.set_input_files("[name=uploads]", files / "download.txt")
    press(page, "Add the texts")
    expect(page.locator("main")).to_contain_text("304")
    follow(page, "Write the codebook")
    page.set_input_files("[name=uploads]", files / "codebook.toml")
    page.locator("form:has([name=uploads])").evaluate("(form) => form.requestSubmit()")
    expect(page.get_by_role("link", name="Main topic")).to_be_visible()
    for name in ("Anna", "Ben"):
        people.add(page.project, name)

    follow(page, "Start a pilot")
    run_round(page, 120, overlap=30)
    page.goto("/model")
    page.check("[name=system][value=fast]")
    press(page, "Train")
    expect(page.get_by_role("heading", name="Is more coding still paying?")).to_be_visible()
    follow(page, "Code the archive")
    page.select_option("[name=choice]", "protest_event=1")
    press(page, "Show")
    page.locator(".title").first.click()
    expect(page.locator(".article mark")).to_have_count(1)

    page.goto("/archive")
    page.get_by_role("link", name="Review doubtful items").click()
    run_round(page, 20)
    follow(page, "Start a validation round")
    run_round(page, 90)
    follow(page, "Test the model")
    expect(page.get_by_role("heading", name="On the items that nobody reviewed")).to_be_visible()

    def repeated():
        """Run the command that the page shows, into another folder."""
        _, *words = shlex.split(page.text_content(".command"))
        words[words.index("--out") + 1] = tmp_path / words[0]
        with monkeypatch.context() as patch:
            patch.chdir(page.project.folder)
            return cli.json(*words)

    follow(page, "Get your findings")
    page.check("[name=variables][value=protest_event]")
    page.select_option("[name=by]", "year")
    press(page, "Estimate")
    expect(page.locator("#estimates strong")).to_have_count(4)
    findings = repeated()
    shares = [percent(row["estimate"]) for row in findings["estimates"] if row["code"] == "1"]
    assert page.text_content("#merged .badge") == findings["merged"]["protest_event"]["verdict"]
    assert page.locator("#estimates strong").all_text_contents() == shares
    assert page.locator("img.chart").first.evaluate(
        "async (image) => (await image.decode(), image.naturalWidth)"
    )

    page.goto("/findings")
    page.select_option("[name=family]", "linear")
    page.check("[name=predictors][value=help_info]")
    press(page, "Fit")
    expect(page.locator("#coefficients strong")).to_have_count(2)
    slopes = [figure(row["estimate"], 3) for row in repeated()["coefficients"]]
    assert page.locator("#coefficients strong").all_text_contents() == slopes

    page.goto("/paper")
    press(page, "Prepare for R")
    with page.expect_download() as data:
        page.get_by_role("link", name="Download for R").click()
    assert pd.read_csv(data.value.path())["topic_by"].value_counts().to_dict() == {"human": 230, "model": 74}

    follow(page, "Write the appendix")
    with page.expect_download() as appendix:
        page.get_by_role("link", name="Download all").click()
    with zipfile.ZipFile(appendix.value.path()) as packed:
        assert "appendix.docx" in packed.namelist()
        assert not any(b"Dockers at Port Ansel" in packed.read(name) for name in packed.namelist())

    topic = codebooks.find(codebooks.latest(page.project), "topic")
    codebooks.put(page.project, replace(topic, definition="What it is mostly about."), "", is_new=False)
    page.goto("/findings")
    expect(page.get_by_text("out of date")).to_have_count(2)
