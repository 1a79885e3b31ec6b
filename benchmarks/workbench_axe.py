"""axe on every screen of the workbench, in light on a laptop and in dark on a tablet."""

import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import replace
from itertools import chain
from pathlib import Path

from common import print_table
from workbench_setup import chromium, studies

from newscoder.project import (
    analysis,
    answers,
    codebooks,
    events,
    jobs,
    people,
    revisions,
    rounds,
    settling,
    themes,
)
from newscoder.project.demo import make_demo_study
from newscoder.project.executor import JobRunner
from newscoder.project.project import Project

TAGS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]


def axe(folder: Path) -> None:
    """Every kind of page that links lead to in three studies, and the states that keys and buttons bring."""
    install = ["install", "--silent", "--ignore-scripts", "--prefix", folder, "axe-core@4"]
    subprocess.run([shutil.which("npm") or "npm", *install], check=True)
    source = (folder / "node_modules" / "axe-core" / "axe.min.js").read_text(encoding="utf-8")
    screens, found = 0, []
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        for make, states in ((Project, None), (_busy_study, _coding), (_finished_study, _browsing)):
            with make(Path(scratch, make.__name__)) as project, studies.serving(project) as url:
                page = browser.new_page(base_url=url)
                page.goto(studies.link(project, url))
                for label in chain(_pages(page), states(page) if states else ()):
                    screens += 1
                    found += [[label, *violation] for violation in _violations(page, source)]
                version = page.evaluate("axe.version")
                page.close()
    print_table(["axe", "screens", "violations"], [[version, screens, len(found)]])
    if found:
        print_table(["screen", "colours", "rule", "element"], found)


def _violations(page, source: str):
    page.evaluate("document.querySelectorAll('details').forEach((box) => { box.open = true; })")
    page.evaluate(source)
    for scheme, width in (("light", 1280), ("dark", 768)):
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        page.set_viewport_size({"width": width, "height": 900})
        for each in page.evaluate("(tags) => axe.run({ runOnly: tags })", TAGS)["violations"]:
            yield scheme, each["id"], each["nodes"][0]["html"][:120]


def _pages(page):
    waiting, kinds = ["/", "/nowhere", "/texts?search=strike*", "/texts?search=("], set()
    while waiting:
        kind = re.sub(r"(?<!findings/)\d+|=(?!\()[^&]*", "", path := waiting.pop())
        if kind in kinds:
            continue
        kinds.add(kind)
        if "html" in page.request.get(path, headers={"accept": "text/html"}).headers["content-type"]:
            page.goto(path)
            page.wait_for_selector("[data-live] > .working", state="detached")
            waiting += page.eval_on_selector_all("a[href^='/']", "all => all.map(a => a.pathname + a.search)")
            yield path


def _busy_study(folder: Path) -> Project:
    project = studies.make_study(folder)
    team = [studies.ANNA, studies.BEN, people.add(project, "Cem").id]
    number = studies.make_round(project, 20, overlap=20, coders=team)
    for who in team:
        studies.code(project, number, who)
    for item in range(1, 9):
        dissent = {"codes": {"topic": "health"}, "flagged": True, "comment": "Unsure."}
        answers.save(project, team[2], studies.change(project, number, item, **dissent))
    settling.decide(project, number, 1, {"topic": "work"})
    codebooks.add_example(project, "protest_event", "1", "Dockers stopped work.")
    changed = replace(codebooks.find(codebooks.latest(project), "topic"), definition="The main one.")
    codebooks.put(project, changed, "Choose one.", is_new=False)
    revisions.send_back(project, "topic", ["crime"])
    studies.make_round(project, 10, coders=[people.OWNER], start=20)
    return project


def _finished_study(folder: Path) -> Project:
    make_demo_study(folder)
    project = Project(folder)

    def finish(number: int) -> None:
        with JobRunner(project).running():
            while (job := jobs.get(project, number)).is_active:
                time.sleep(0.2)
        assert job.state == "done", job.cause

    def coder(project: Project, item: int) -> dict[str, str]:
        return {each.name: each.codes[item % 2] for each in codebooks.latest(project).variables}

    finish(analysis.train(project, "fast"))
    finish(analysis.code(project))
    plan = rounds.Plan(purpose="validation", size=80, coders=[people.OWNER])
    studies.code(project, rounds.start(project, plan), people.OWNER, coder=coder)
    finish(analysis.evaluate(project))
    finish(analysis.estimate(project, "Shares by year", ["protest_event"], ["year"]))
    finish(analysis.regress(project, "protest_event ~ help_info", "linear", None))
    finish(events.link(project, ["protest_event=1"], []))
    finish(events.draw_sample(project, 30))
    finish(themes.start(project, words_only=True))
    finish(analysis.appendix(project))
    return project


def _browsing(page):
    page.goto("/archive")
    page.get_by_role("button", name="Show").click()
    page.wait_for_selector(".evidence")
    yield "the archive's list"
    page.locator(".title").first.click()
    page.wait_for_selector(".article")
    yield "an item of the archive"


def _coding(page):
    for path, steps in {
        "/code/2": {"coding": "", "several codes": "11f", "comment": "c", "keys": "\n?", "my items": "\x1bm"},
        "/code/0": {"practice": "03"},
    }.items():
        page.goto(path)
        page.wait_for_selector(".option")
        for label, typed in steps.items():
            for key in typed:
                page.keyboard.press("Escape" if key == "\x1b" else key)
            page.wait_for_timeout(700)
            yield label
    page.goto("/code/2")
    page.wait_for_selector(".option")
    page.context.set_offline(True)
    page.keyboard.press("3")
    page.wait_for_selector("#status[data-state=unsaved]")
    yield "no connection"
    page.context.set_offline(False)
    page.wait_for_selector("#status[data-state=saved]")
    page.goto("/team")
    page.get_by_role("button", name="New link").first.click()
    page.wait_for_selector("#link")
    yield "a new link"
    page.get_by_role("button", name="Delete").first.click()
    page.wait_for_selector("dialog[open]")
    yield "a question"
