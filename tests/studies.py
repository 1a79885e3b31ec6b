"""Studies for the tests of `project` and the workbench, on the demo's model-written texts."""

import json
import secrets
import socket
import time
from contextlib import contextmanager
from importlib.resources import files
from threading import Thread

import pandas as pd
import uvicorn

from newscoder.files.codebook import parse_codebook
from newscoder.project import answers, cells, codebooks, jobs, links, people, queue, rounds, texts, uploads
from newscoder.project.project import Project
from newscoder.study.store.database import now
from newscoder.web.workbench.access import Site
from newscoder.web.workbench.app import make_app

DEMO = files("newscoder") / "data" / "demo"
ITEMS = pd.DataFrame(map(json.loads, (DEMO / "items.jsonl").read_bytes().splitlines()), dtype=str)
ANNA, BEN = 3, 4

CODEBOOK = """
[variables.protest_event]
label = "Reports a protest"
codes = { 0 = "no", 1 = "yes" }

[variables.tactics]
label = "Tactics"
only_if = "protest_event=1"
multiple = true
codes = { march = "march", strike = "strike", sit = "sit-in" }

[variables.topic]
label = "Main topic"
codes = ["health", "politics", "work", "crime", "community"]
"""

MARKED_CODEBOOK = """
[variables.speaker]
kind = "passage"

[variables.blamed]
kind = "text"

[variables.size]
kind = "number"
per = "event"

[variables.form]
per = "event"
codes = ["march", "strike"]
"""


def make_study(folder, codebook=CODEBOOK, frame=ITEMS[:40]):
    """A study with texts, a codebook, and the coders Anna and Ben."""
    project = Project(folder)
    project.run("PRAGMA synchronous = OFF")
    uploads.add(project, frame, ["items.jsonl"])
    codebooks.adopt(project, parse_codebook(codebook, "the test's codebook"), "Began")
    for name in ("Anna", "Ben"):
        people.add(project, name)
    return project


def make_round(project, size=10, overlap=0, coders=(ANNA, BEN), purpose="pilot", start=0):
    """A round on the texts in their own order."""
    ids = project.column("SELECT name FROM texts ORDER BY id LIMIT ? OFFSET ?", [size, start])
    plan = rounds.Plan(purpose=purpose, size=size, overlap=overlap, coders=coders)
    return rounds.create(project, plan, pd.DataFrame({"id": ids}))


def change(project, number, item, **fields):
    version = codebooks.latest_version(project)
    return answers.Change(uid=secrets.token_hex(8), round=number, item=item, version=version, **fields)


def mark(project, number, item, who, given):
    """Have a person finish an item with these cells, by event and variable."""
    version = codebooks.latest_version(project)
    queue.assign(project, number, who, [item], "done")
    work = answers.assignment(project, number, item, who)["id"]
    cells.write(project, work, given, version)
    project.run("UPDATE assignments SET changed = ?, read_version = ? WHERE id = ?", [now(), version, work])


def true_codes(project, item):
    row = ITEMS.set_index("id").loc[texts.document(project, item).id]
    codes = {v.name: row[v.name] for v in codebooks.latest(project).variables if v.name in row}
    has_tactics = "tactics" in (v.name for v in codebooks.latest(project).variables)
    return codes | ({"tactics": "march"} if has_tactics and codes["protest_event"] == "1" else {})


def code(project, number, who, items=10**6, coder=true_codes):
    """Have a person code the next items of a round, and give those."""
    done = []
    while len(done) < items and (ahead := queue.take(project, number, who)):
        codes = coder(project, ahead[0])
        answers.save(project, who, change(project, number, ahead[0], codes=codes, state="done", seconds=20))
        assert ahead[0] not in done
        done.append(ahead[0])
    return done


def until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def finish(project, number):
    """Wait for a job."""
    until(lambda: not jobs.get(project, number).is_active)
    return jobs.get(project, number)


@contextmanager
def serving(project, port=0):
    """Run the workbench in a thread, and give its address."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = uvicorn.Server(uvicorn.Config(make_app(project, Site(url)), log_level="error", ws="none"))
        (thread := Thread(target=server.run, args=[[listener]])).start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def link(project, url, who=people.OWNER):
    return f"{url}/enter/{links.new(project, who)}"
