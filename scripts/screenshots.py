"""Take the manual's pictures anew, from the demo's study and draft.

python scripts/screenshots.py
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page

from newscoder.project import analysis, people, rounds
from newscoder.project.demo import make_demo_study
from newscoder.project.project import Project

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "tests")]

from browsers import chromium  # noqa: E402
from studies import DEMO, finish, link, serving  # noqa: E402


def shoot(page: Page, name: str) -> None:
    page.wait_for_selector("[data-live] > .working", state="detached")
    page.wait_for_load_state("networkidle")
    page.screenshot(path=ROOT / "docs" / "images" / f"{name}.png")


def take_workbench(project: Project, page: Page) -> None:
    for name, path in {
        "texts": "/texts?search=strike*",
        "round": "/rounds/1",
        "agreement": "/agreement",
    }.items():
        page.goto(path)
        shoot(page, f"workbench-{name}")
    page.get_by_role("link", name="Disagreements").first.click()
    page.locator("main a[href*='/items/']").first.click()
    shoot(page, "workbench-settle")

    finish(project, analysis.train(project, "auto"))
    finish(project, analysis.code(project))
    page.goto("/")
    shoot(page, "overview")

    number = rounds.start(project, rounds.Plan(purpose="validation", size=80, coders=[people.OWNER]))
    page.goto(f"/code/{number}")
    page.wait_for_selector(".option")
    shoot(page, "workbench")


def take_checker(page: Page) -> None:
    command = [sys.executable, "-m", "newscoder", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            page.goto(
                next(found[0] for line in server.stdout if (found := re.search(r"http://127\S+", line)))
            )
            page.fill("#draft", (DEMO / "draft.txt").read_text("utf-8"))
            page.wait_for_selector("#notes li")
            shoot(page, "check")
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        make_demo_study(folder := Path(scratch, "my-study"))
        with Project(folder) as project, serving(project) as url:
            page = browser.new_page(base_url=url, viewport={"width": 1200, "height": 760})
            page.set_default_timeout(120_000)
            page.goto(link(project, url))
            take_workbench(project, page)
        take_checker(page)
