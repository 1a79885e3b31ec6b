"""The workbench's speed, its safety from crashes, and its accessibility.

    python benchmarks/workbench.py FOLDER build pages keys crashes axe refit update training

`build` makes two studies in FOLDER, of 100,000 and 10,000 articles, and goes on where it stopped. Each has
50 variables and 3,000 coded items, of which 300 were coded by three people. The articles are sentences of
police-events drawn at random, and the codes are random too. `refit` and `training` make a smaller study
of real articles. `axe` fetches axe-core with npm. Every server listens on 127.0.0.1.
"""

import random
import secrets
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles
from threading import Event

import httpx
import pandas as pd
import psutil
from common import print_table
from workbench_axe import axe
from workbench_setup import SIZES, VARIABLES, Server, articles, build, chromium, studies, training_round

import newscoder
from newscoder.project import analysis, codebooks, jobs, links, people, rounds, texts
from newscoder.project.active_learning import Picker
from newscoder.project.demo import make_demo_study
from newscoder.project.executor import JobRunner
from newscoder.project.project import Project

PAGES = {
    "first page": "/",
    "its table of variables, once computed": "/state",
    "texts": "/texts",
    "texts of one outlet and year": "/texts?source=Outlet+7&since=2018-01-01&until=2018-12-31",
    "search: `police`": "/texts?search=police",
    "search: `of the`": "/texts?search=of+the",
    "the count of its matches, which follows": "/texts/total?search=of+the",
    "search: `arrest* AND NOT kill*`": "/texts?search=arrest*+AND+NOT+kill*",
    "search: `police W/5 fire*`": "/texts?search=police+W/5+fire*",
    "search: `*zzz`, which no index helps": "/texts?search=*zzz",
    "counts by outlet and month": "/texts/counts",
    "codebook": "/codebook",
    "affected codings": "/codebook/changes?name=v1",
    "team": "/team",
    "rounds": "/rounds",
    "one round": "/rounds/1",
    "my coding": "/code",
    "agreement, once computed": "/agreement/figures?round=1",
    "disagreements": "/agreement/disagreements",
    "one disagreement": "/agreement/items/1/10",
    "flags and comments": "/agreement/remarks",
}


def _client(timeout: float = 60) -> httpx.Client:
    return httpx.Client(follow_redirects=True, trust_env=False, timeout=timeout)


def _timed(action, *arguments) -> float:
    start = time.perf_counter()
    action(*arguments)
    return 1000 * (time.perf_counter() - start)


def pages(folder: Path) -> None:
    """The median of five requests, with both studies open and asked in turns."""
    large, small = servers = [Server(folder / str(size)) for size in SIZES]

    def from_the_command(server: Server) -> None:
        with server, _client() as client:
            client.get(server.link).raise_for_status()

    def in_a_running_python(server: Server) -> float:
        start = time.perf_counter()
        with Project(server.folder) as project, studies.serving(project) as url, _client() as client:
            client.get(studies.link(project, url)).raise_for_status()
            return 1000 * (time.perf_counter() - start)

    def row(label: str, measure, turns: int = 5) -> list[object]:
        times = [[measure(server) for server in servers] for _ in range(turns)]
        return [label, *(round(median(column)) for column in zip(*times, strict=True))]

    rows = [
        row("opening the study, to its first page", in_a_running_python),
        row("the same with the start of Python", lambda server: _timed(from_the_command, server), 3),
    ]
    with large, small, _client() as client:
        for server in servers:
            client.get(server.link)

        def asking(path: str):
            return lambda server: _timed(lambda: client.get(server.url + path).raise_for_status())

        rows.append(row("agreement, computed afresh", asking("/agreement/figures?round=1"), 1))
        rows += [row(label, asking(path)) for label, path in PAGES.items()]
    print_table(["milliseconds", *(f"{size:,} articles" for size in SIZES)], rows)


_STOPWATCH = """() => {
    window.delays = [];
    let pressed;
    addEventListener("keydown", (event) => { pressed = event.timeStamp; }, true);
    new MutationObserver(() => {
        const start = pressed;
        // A task that is queued in a frame runs once that frame has been painted.
        const note = () => delays.push(performance.now() - start);
        if (document.body.dataset.item) requestAnimationFrame(() => setTimeout(note));
    }).observe(document.body, { attributeFilter: ["data-item"] });
}"""


def _new_round(project: Project, size: int, coders: list[int], overlap: int = 0, variables=()) -> int:
    start = project.value("SELECT max(text_id) FROM round_items")
    ids = project.column("SELECT name FROM texts WHERE id > ? ORDER BY id LIMIT ?", [start, size])
    plan = rounds.Plan(purpose="pilot", size=size, coders=coders, overlap=overlap, variables=variables)
    return rounds.create(project, plan, pd.DataFrame({"id": ids}))


@contextmanager
def _copy_of(study: Path):
    """It has no backup yet, so the day's backup is made while the test runs."""
    with tempfile.TemporaryDirectory(dir=study.parent) as scratch:
        shutil.copy(next(study.glob("*.sqlite")), scratch)
        with Project(scratch) as project:
            yield project


_DELAYS = ["variables", "items", "median, ms", "95% under, ms", "slowest, ms"]


def _code(page, variables: int, items: int, pause: int, before_each=lambda: None) -> list[int]:
    page.wait_for_selector(".option")
    page.evaluate(_STOPWATCH)
    for _ in range(items):
        before_each()
        page.wait_for_selector("body[data-item]")
        page.keyboard.type("0" * variables, delay=pause)
    page.wait_for_selector("#status[data-state=saved]")
    delays = page.evaluate("delays")
    return [variables, len(delays), *map(round, (median(delays), quantiles(delays, n=20)[-1], max(delays)))]


def keys(folder: Path) -> None:
    """From the key that finishes an item until the next is painted, at a pace that no reader keeps."""
    rows = []
    with _copy_of(folder / str(SIZES[0])) as project, Server(project.folder) as server, chromium() as browser:
        page = browser.new_page()
        page.goto(server.link)
        for variables, items, pause in ((VARIABLES[:1], 200, 200), (VARIABLES, 60, 30)):
            page.goto(f"{server.url}/code/{_new_round(project, 3000, [people.OWNER], 0, variables)}")
            rows.append(_code(page, len(variables), items, pause))
    print_table(_DELAYS, rows)


def refit(folder: Path) -> None:
    """Until the picks are in the queue. The first turn starts the child process, and reads the texts."""
    rows = []
    with training_round(folder) as project:
        picker = Picker(project)
        for turn in range(4):
            start, before = time.perf_counter(), _cpu_seconds()
            picker.refit(1)
            assert picker.time, picker.waits_for
            rows.append([turn, round(time.perf_counter() - start, 1), round(_cpu_seconds() - before, 1)])
        picker.rest()
    print_table(["turn", "seconds", "CPU seconds"], rows)


def _cpu_seconds() -> float:
    """Of this process, and of its children, running or ended."""
    process = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in [process, *process.children(recursive=True)])


def update(folder: Path) -> None:
    """The demo's model codes a growing archive, and at each size 200 more articles arrive."""
    rows = []
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        make_demo_study(Path(scratch, "study"))
        with Project(Path(scratch, "study")) as project:
            with JobRunner(project, picks=False).running():
                studies.finish(project, analysis.train(project, "auto"))
            for start, size in ((0, 2000), (2000, 200), (2200, 8000), (10_200, 200)):
                articles(start, size).to_csv(download := Path(scratch, f"{start}.csv"), index=False)
                before, had = _cpu_seconds(), texts.total(project)
                coded = newscoder.update(project.folder, download).coded
                rows.append([had, size, coded, round(_cpu_seconds() - before, 1)])
    print_table(["texts before", "added", "coded", "CPU seconds"], rows)


def training(folder: Path) -> None:
    """As `keys`, but an item is coded only while a child process trains."""
    training_round(folder).close()
    with _copy_of(folder / "training") as project, Server(project.folder) as server, chromium() as browser:

        def keep_training() -> None:
            while jobs.get(project, analysis.train(project, "auto")).state != "running":
                time.sleep(0.2)

        page = browser.new_page()
        page.goto(server.link)
        page.goto(f"{server.url}/code/1")
        print_table(_DELAYS, [_code(page, 10, 150, 60, keep_training)])


def _simulated_coder(project: Project, url: str, number: int, who: int, stopped: Event) -> tuple[list, int]:
    """Do as the coding screen does. Give the confirmed codes, and the number of failed sends."""
    version, secret = codebooks.latest_version(project), links.new(project, who)
    confirmed, outbox, ahead, finished, failures, item, place = [], [], [], set(), 0, 0, 0
    with _client(10) as client:
        client.cookies.set(f"newscoder-{project.id}", secret)
        for _ in range(5000):
            if stopped.wait(0.1):
                break
            if ahead := [item for item in ahead if item not in finished]:
                item, is_last = item if place else ahead[0], place == len(VARIABLES) - 1
                change = {"uid": secrets.token_hex(8), "round": number, "item": item, "version": version}
                codes = {VARIABLES[place]: random.choice("01")}
                outbox.append(change | {"codes": codes, "state": "done" if is_last else "open"})
                finished, place = finished | {item} if is_last else finished, (place + 1) % len(VARIABLES)
            try:
                body = {"person": who, "changes": outbox[:200]}
                answer = client.post(f"{url}/code/{number}/sync", json=body).raise_for_status().json()
            except httpx.TransportError:
                failures += 1
                continue
            ahead, saved = answer["queue"], [change for change in outbox if change["uid"] in answer["saved"]]
            confirmed += [
                (who, change["item"], *pair) for change in saved for pair in change["codes"].items()
            ]
            outbox = outbox[len(saved) :]
    return confirmed, failures


def crashes(folder: Path) -> None:
    """20 coders give up to ten codes a second each, while the server is killed 20 times."""
    with _copy_of(folder / str(SIZES[0])) as project, ThreadPoolExecutor(20) as pool:
        team = [person.id for person in people.team(project)[1:]]
        number, server, stopped = _new_round(project, 3000, team, 300), Server(project.folder), Event()
        coders = [pool.submit(_simulated_coder, project, server.url, number, who, stopped) for who in team]
        half_written = 0
        try:
            for _ in range(20):
                with server:
                    time.sleep(random.uniform(1, 4))
                half_written += any(project.folder.glob("*-journal"))
            with server:
                time.sleep(5)
                stopped.set()
                outcomes = [coder.result() for coder in coders]
        finally:
            stopped.set()
        query = """SELECT person_id, text_id, variable, json_extract(cell, '$[0].code') FROM codings
                   JOIN assignments a ON a.id = assignment_id WHERE round_id = ?"""
        stored = Counter(map(tuple, project.all(query, [number])))
        confirmed = [code for codes, _ in outcomes for code in codes]
        figures = {
            "codes shown as saved": len(confirmed),
            "missing": sum(not stored[code] for code in confirmed),
            "stored twice": sum(times > 1 for times in stored.values()),
            "failed sends": sum(failures for _, failures in outcomes),
            "kills within a write": half_written,
            "integrity": project.value("PRAGMA quick_check"),
        }
    print_table(list(figures), [list(figures.values())])


if __name__ == "__main__":
    steps = {step.__name__: step for step in (build, pages, keys, crashes, axe, refit, update, training)}
    for name in sys.argv[2:]:
        steps[name](Path(sys.argv[1]))
