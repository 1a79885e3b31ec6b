"""Results follow the study: each is out of date exactly when what it rests on differs."""

import html
import io
import json
import os
import random
import re
import shutil
from contextlib import chdir, suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest
from fastapi.testclient import TestClient
from studies import ANNA, BEN, DEMO, ITEMS, change, code, link, make_study, mark

import newscoder
from newscoder.core.run import showing_warnings_ourselves
from newscoder.project import (
    analysis,
    answers,
    codebooks,
    event_sample,
    events,
    executor,
    jobs,
    kinds,
    people,
    queue,
    removals,
    results,
    revisions,
    rounds,
    series,
    settling,
    texts,
    uploads,
    worker,
)
from newscoder.project.cells import Mark
from newscoder.project.demo import write_demo_files
from newscoder.project.project import Project
from newscoder.web.workbench.access import Site
from newscoder.web.workbench.app import make_app

URL = "http://127.0.0.1:8766"
CODEBOOK = """
[variables.protest_event]
codes = { 0 = "no", 1 = "yes" }

[variables.help_info]
codes = { 0 = "no", 1 = "yes" }
"""
TEXTS = ITEMS[["id", "date", "source", "text"]].assign(
    leaning=["left", "right"] * (len(ITEMS) // 2), readers=["900", "12,000"] * (len(ITEMS) // 2)
)
FIRST = 150
LAST_STEP = "Download the data and the appendix"


class InProcess:
    """Stands in for a child process, whose start takes longer than these small jobs."""

    def __init__(self, folder, api_key=""):
        self.folder = folder

    def __enter__(self):
        return self

    def __exit__(self, *error):
        pass

    def call(self, calls, show, stop):
        with chdir(self.folder), showing_warnings_ourselves():
            return worker._carry_out(json.loads(json.dumps(calls)), lambda **event: None)


class Owner:
    """Does what the pages offer. Background work is done before the next look."""

    def __init__(self, project):
        self.project, self.executor = project, executor.JobRunner(project, picks=False)
        self.client = TestClient(make_app(project, Site(URL)), base_url=URL)
        self.client.get(link(project, URL))
        self.added = texts.total(project)

    def see(self, path):
        answer = self.client.get(path, headers={"accept": "text/html"})
        assert answer.status_code == 200, answer.text
        return html.unescape(answer.text)

    def work(self):
        while self.executor._turn():
            pass

    def post(self, path, **form):
        answer = self.client.post(path, data=form)
        assert answer.status_code == 200, answer.text
        self.work()
        return answer.json()["go"]

    def step(self):
        page = self.see("/state")
        title = re.search(r"<h2[^>]*>(.*?)</h2>", page)[1]
        return title, re.search(r'(?:id="next"[^>]*href|action)="(.*?)"', page)[1]

    def round(self, purpose, size, coders=(ANNA,), overlap=0, items=10**6):
        plan = rounds.Plan(purpose=purpose, size=size, coders=coders, overlap=overlap)
        number = rounds.start(self.project, plan)
        for coder in coders:
            code(self.project, number, coder, items, self.answers)
        return number

    def answers(self, project, item):
        row = ITEMS.set_index("id").loc[texts.document(project, item).id]
        return {v.name: row[v.name] for v in codebooks.latest(project).variables if not v.is_marked}

    def add_texts(self, number):
        uploads.add(self.project, TEXTS[self.added : self.added + number], [f"from-{self.added}.csv"])
        self.added += number

    def follow(self):
        """Take the next step, and give its title."""
        (title, path), project = self.step(), self.project
        if path.startswith("/rounds/new"):
            asked = parse_qs(urlsplit(path).query)
            self.round(asked["purpose"][0], min(int(asked["size"][0]), 40))
        elif path.startswith("/rounds/"):
            number = int(path.removeprefix("/rounds/"))
            rounds.set_closed(project, number, False)
            rounds.set_coders(project, number, [p.id for p in rounds.coders_of(project, number)] or [ANNA])
            for coder in rounds.coders_of(project, number):
                code(project, number, coder.id, coder=self.answers)
            self.work()
        elif path == "/codebook":
            for name in revisions.unreviewed(project):
                revisions.send_back(project, name, ())
        elif path == "/agreement/disagreements":
            for case in settling.cases(project):
                settling.decide(project, case.round, case.text, self.answers(project, case.text))
        elif path == "/texts/files":
            self.add_texts(40)
        elif path == "/findings":
            self.post("/findings/shares")
        elif path == "/events/counts":
            self.post("/events/sample", size=30)
            sample = event_sample.latest(project)
            event_sample.answer(project, sample.number, {row["id"]: (0, "") for row in sample.rows})
        elif path != "/paper":
            self.post(path)
        assert [job.cause for job in jobs.unfinished(project) if job.kind not in analysis.FINDINGS] == []
        return title

    def reach_the_paper(self):
        taken = []
        while LAST_STEP not in taken:
            taken.append(self.follow())
            assert len(taken) < 20, (taken, [job.cause for job in jobs.unfinished(self.project)])
        return taken

    def out_of_date(self):
        outputs = {
            job.kind: job.output
            for job in jobs.makers(self.project, kinds.all_kinds().keys() - {"event_sample"})
        }
        return {kind for kind, output in outputs.items() if not results.is_current(self.project, output)}


@pytest.fixture(scope="module", autouse=True)
def in_process():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(executor, "Child", InProcess)
        patch.setattr(analysis, "cores", lambda: 1)
        patch.setattr(
            "newscoder.appendices.replication.verify", lambda *arguments: None
        )  # it starts processes
        yield


@pytest.fixture(scope="module")
def finished(tmp_path_factory, in_process):
    with make_study(tmp_path_factory.mktemp("results") / "study", CODEBOOK, TEXTS[:FIRST]) as project:
        project.set("system", "fast")
        owner = Owner(project)
        owner.round("pilot", 60)
        owner.post("/model/train")
        owner.post("/archive/code")
        owner.round("validation", 40)
        owner.post("/paper/data", extension="csv")
        assert owner.follow() == "Test the model"
        owner.post("/findings/shares")
        owner.post("/paper/appendix")
    return project.folder


@pytest.fixture
def owner(finished, tmp_path):
    with Project(shutil.copytree(finished, tmp_path / "study")) as project:
        project.run("PRAGMA synchronous = OFF")
        yield Owner(project)


OF_FINDINGS = {"estimate", "merge", "appendix"}


def uncoded(project):
    return project.column("SELECT id FROM texts WHERE id NOT IN (SELECT text_id FROM round_items)")


def test_an_undo_makes_results_current_again_and_a_swap_does_not(owner):
    project, (first, second, *_) = owner.project, uncoded(owner.project)
    codebooks.add_example(project, "help_info", "1", "Call this number.")
    assert owner.out_of_date() == {"appendix"}
    owner.post("/paper/appendix")
    removal = removals.remove(project, "texts", "By hand", [first])
    assert owner.out_of_date() == {"code", *OF_FINDINGS}
    owner.post(f"/undo/{removal}")
    assert owner.out_of_date() == set()

    removal = removals.remove(project, "texts", "By hand", [first])
    owner.post("/archive/update")
    assert owner.out_of_date() == {"appendix"}
    owner.post(f"/undo/{removal}")
    removals.remove(project, "texts", "By hand", [second])
    assert owner.out_of_date() == {"code", *OF_FINDINGS}


def test_verdicts_of_a_changed_validation_sample_are_not_shown(owner):
    assert "is from the validation sample" in owner.see("/state")
    number = owner.round("validation", 10)
    assert owner.out_of_date() == {"evaluate", *OF_FINDINGS}
    assert "is from the validation sample" not in owner.see("/state")
    removals.remove(owner.project, "round", "Validation 2", [number])
    assert owner.out_of_date() == set()
    removals.remove(owner.project, "round", "Validation 1", [2])
    assert "out of date, and is not shown" in owner.see("/state")


def test_a_review_calls_for_no_new_model_and_is_not_advised_again(owner):
    owner.round("review", 10)
    assert owner.out_of_date() == OF_FINDINGS
    assert "Review the most doubtful" not in owner.see("/state") + owner.see("/model")


def test_an_appendix_takes_what_was_still_being_computed_when_it_was_ordered(owner):
    number = analysis.estimate(owner.project, "By year", [], ["year"])
    owner.post("/paper/appendix")
    assert jobs.get(owner.project, number).output in jobs.maker(owner.project, "appendix").arguments["paths"]
    assert owner.out_of_date() == set()


def test_a_finding_is_split_by_two_columns_and_can_be_removed(owner):
    path = owner.post("/findings/shares", variables="protest_event", by=["leaning", "year"])
    folder = owner.project.folder / jobs.get(owner.project, int(path.split("/")[-1])).output
    assert "by leaning and year" in owner.see(path)
    assert set(pd.read_csv(folder / "estimates.csv")["by_leaning"].dropna()) == {"left", "right"}
    assert owner.out_of_date() == {"appendix"}
    owner.post(f"{path}/remove")
    assert not folder.exists() and owner.out_of_date() == set()
    owner.post(f"{path}/again")
    assert "by leaning and year" in owner.see("/findings")


def test_only_columns_of_numbers_are_offered_as_weights(owner):
    choice = re.search(r'<select name="weight">(.*?)</select>', owner.see("/findings"))[1]
    assert re.findall(r"<option>(.*?)</option>", choice) == ["readers"]
    path = owner.post("/findings/shares", variables="protest_event", weight="readers")
    assert "Weighted count" in owner.see(path)


def test_an_outside_series_is_set_against_the_coverage(owner):
    def upload(seed):
        months = pd.period_range(TEXTS["date"].min(), TEXTS["date"].max(), freq="M")
        calls = random.Random(seed).choices(range(80, 120), k=len(months))
        table = pd.DataFrame({"year": months.year, "month": months.month, "all calls": calls})
        file = ("calls.csv", f"Calls to the helpline\n\n{table.to_csv(index=False)}")
        assert owner.client.post("/findings/series/files", files={"uploads": file}).status_code == 200

    upload(0)
    assert "A row for each month" in owner.see("/findings/series")
    form = {"name": "calls.csv", "outcome": "all calls", "exposures": "help_info", "controls": "trend"}
    page = owner.see(owner.post("/findings/series", **form, lags=1, family="poisson", searched_all="1"))
    folder = owner.project.folder
    direct = newscoder.regress(
        folder / "coded.parquet",
        folder,
        "`all calls` ~ lag(count(help_info), 0:1) + trend",
        series=folder / "series" / "calls.csv",
        family="poisson",
        empty_periods="zero",
    )
    assert f">{direct.over_time.effects[0].rate_ratio:.3f}" in page and page.count('class="chart"') >= 3
    upload(1)
    assert owner.out_of_date() == {"regress"}
    refusal = owner.client.post("/findings/series/files", files={"uploads": ("notes.csv", "a,b\n1,2\n")})
    assert 'notes.csv needs a column "date"' in refusal.json()["detail"]


def test_a_deleted_variable_leaves_the_final_data(owner):
    codebooks.delete(owner.project, "help_info")
    refusal = owner.client.post("/paper/data", data={"extension": "csv"})
    assert "trained again" in refusal.json()["detail"]
    owner.reach_the_paper()
    assert not any("help_info" in column for column in pd.read_csv(owner.project.folder / "final.csv"))


@pytest.mark.parametrize("fault", ["missing", "empty"])
@pytest.mark.parametrize(
    "file",
    ["model/report.json", "model/manifest.json", "evaluation/report.json", "coded.parquet", "findings.json"],
)
def test_a_damaged_result_breaks_no_page_and_has_a_way_out(owner, file, fault):
    (finding,) = jobs.makers(owner.project, ["estimate"])
    path = owner.project.folder / (f"{finding.output}/{file}" if file == "findings.json" else file)
    path.unlink() if fault == "missing" else path.write_bytes(b"")
    for page in (
        "/state",
        "/model",
        "/archive?choice=help_info=1",
        "/findings",
        f"/findings/{finding.id}",
        "/paper",
    ):
        owner.see(page)
    assert owner.client.get("/model/suspects").status_code in (200, 422)
    if fault == "empty":
        owner.post("/findings/refresh") if file == "findings.json" else owner.follow()
        assert path.stat().st_size


def test_a_full_temporary_disk_is_named(owner, monkeypatch):
    def full(*arguments, **options):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("tempfile.TemporaryDirectory", full)
    answer = owner.client.get("/results?output=appendix")
    assert (answer.status_code, "disk is full" in answer.text) == (507, True)


def test_a_decided_suspect_leaves_the_list(owner):
    project = owner.project
    number = rounds.start(project, rounds.Plan(purpose="pilot", size=6, coders=[ANNA]))
    code(
        project,
        number,
        ANNA,
        coder=lambda *item: {k: str(1 - int(v)) for k, v in owner.answers(*item).items()},
    )
    owner.post("/model/train")
    before = re.findall(r"/agreement/items/(\d+)/(\d+)", owner.see("/model/suspects"))
    number, item = map(int, before[0])
    settling.decide(project, number, item, owner.answers(project, item))
    assert before[0] not in re.findall(r"/agreement/items/(\d+)/(\d+)", owner.see("/model/suspects"))


def test_an_archive_that_grows_and_shrinks_leads_on_to_findings(owner):
    project = owner.project
    owner.add_texts(32)
    removals.remove(project, "texts", "By hand", uncoded(project)[:2])
    assert [owner.follow(), owner.follow()] == ["Bring the study up to date", "Finish Validation 2"]
    assert min(project.column("SELECT text_id FROM round_items WHERE round_id = 3")) > FIRST
    assert len(pd.read_csv(project.folder / "final.csv")) == FIRST + 30
    assert owner.out_of_date() == {"appendix"}


def test_numbers_and_passages_go_from_people_to_the_paper(tmp_path):
    book = CODEBOOK + '[variables.size]\nkind = "number"\n[variables.speaker]\nkind = "passage"\n'
    sizes, names = [10 * (row % 9 + 2) for row in range(120)], ["Ana Ruiz", "Tom Berg", "Lia Okoro"] * 40
    added = [f" About {size} people came. {name} said so." for size, name in zip(sizes, names, strict=True)]

    def read(purpose, size):
        number = rounds.start(project, rounds.Plan(purpose=purpose, size=size, coders=[ANNA]))
        for item in project.column("SELECT text_id FROM round_items WHERE round_id = ?", [number]):
            text, given = texts.document(project, item).text, owner.answers(project, item)
            cells = {(0, name): [Mark(value)] for name, value in given.items()}
            for name, words in (("size", str(sizes[item - 1])), ("speaker", names[item - 1])):
                start = text.rindex(words)
                cells[0, name] = [Mark(words if name == "size" else "", start, start + len(words))]
            mark(project, number, item, ANNA, cells)

    with make_study(
        tmp_path / "study", book, TEXTS[:120].assign(text=TEXTS["text"][:120] + added)
    ) as project:
        project.set("system", "fast")
        owner = Owner(project)
        read("pilot", 50)
        owner.post("/model/train")
        owner.post("/archive/code")
        read("validation", 30)
        owner.post("/model/evaluate")
        assert owner.see("/model").count('class="badge') == owner.see("/state").count('class="badge') == 4

        listed = owner.see(owner.post("/archive/look", choice="speaker="))
        item = owner.see(re.search(r'href="(/archive/items/.*?)"', listed)[1])
        assert re.findall("<mark>(.*?)</mark>", item)[-1] in names

        page = owner.see(owner.post("/findings/shares", variables=["size", "speaker"]))
        mean = float(re.search(r"<strong>([\d.]+)</strong>", page)[1])
        assert mean == pytest.approx(sum(sizes) / 120, abs=2) and "Ana Ruiz" in page
        owner.post("/paper/data", extension="csv")
        assert "Passages, values and events" in owner.see("/paper")
        assert owner.client.get("/results?output=final-marks.csv").text.count("speaker") >= 120
        owner.post("/paper/appendix")
        assert owner.out_of_date() == set() and jobs.unfinished(project) == []


def test_events_are_listed_mended_counted_and_set_against_a_series(owner, tmp_path):
    project = owner.project

    def event_of():
        return pd.read_csv(project.folder / "events" / "reports.csv").set_index("id")["event_id"]

    assert "Link the reports" in owner.see("/events")
    owner.post("/events", where="protest_event=1")
    assert "The timeline of the events" in owner.see("/events")
    one, other = event_of().drop_duplicates().index[:2]
    owner.post("/events/join", event_id=event_of()[one], other=event_of()[other])
    assert event_of()[one] == event_of()[other]
    assert "Not this event" in owner.see(f"/events/event?id={event_of()[one]}")
    owner.post("/events/split", event_id=event_of()[one], id=other)
    assert event_of()[one] != event_of()[other] and "two events" in owner.see("/events/links")
    owner.post("/events/links", id=one, other_id=other)
    assert "people's links have changed" in owner.see("/events/links")

    owner.post("/events/sample", size=FIRST)
    truth = ITEMS.set_index("id")["protest_event"][:FIRST].astype(int)
    first = re.search(r'name="id" value="(.*?)"', owner.see("/events/counts"))[1]
    owner.post("/events/sample/answer", number=1, id=first, new=truth[first])
    assert f"Text 2 of {FIRST}" in owner.see("/events/counts")
    sheet = pd.read_excel(io.BytesIO(owner.client.get("/events/sample/sheet").content), engine="openpyxl")
    assert sheet["events"].notna().sum() == 1
    filled = sheet.assign(events=sheet["id"].map(truth)).to_csv(index=False)
    assert owner.client.post("/events/sample/sheet", files={"uploads": ("filled.csv", filled)}).is_success
    owner.work()
    assert f"<strong>{truth.sum()}</strong>" in (page := owner.see("/events/counts"))
    assert "Out of date" not in page
    owner.post("/events/counts", by="year")
    owner.post("/events", where="protest_event=7")
    assert events.choices(project) == (["protest_event=1"], ["year"])
    owner.post("/events/again")

    series.add(project, Path(str(DEMO / "calls.csv")))
    assert "Number of distinct events" in owner.see("/findings/series")
    form = {"name": "calls.csv", "outcome": "Calls", "summary": "events", "searched_all": "1"}
    assert 'id="effects"' in owner.see(owner.post("/findings/series", **form))
    owner.post("/paper/appendix")
    assert "distinct event" in (project.folder / "appendix" / "appendix.html").read_text("utf-8")
    assert owner.out_of_date() == set()

    owner.add_texts(12)
    owner.post("/archive/update")
    rounds.set_coders(project, rounds.listed(project)[0]["id"], [people.OWNER])
    assert "Not shown while you code a validation round" in owner.see("/events")
    assert "Finish your validation round" in owner.client.get("/results?output=final.csv").text
    assert "no longer counts" in owner.see("/events/counts")


def test_the_next_steps_lead_through_the_events_to_their_counts(tmp_path):
    write_demo_files(tmp_path)
    reports = pd.read_csv(tmp_path / "protests.csv", dtype=str)[:120:2]
    coded = pd.read_excel(tmp_path / "protest-codes.xlsx", dtype=str, engine="openpyxl")
    coded = coded.loc[coded["id"].isin(reports["id"]), ["id", "event", "protest", "place", "participants"]]
    book = """
        [variables]
        protest = { codes = ["0", "1"] }
        place = { kind = "place", per = "event" }
        participants = { kind = "passage", per = "event" }
    """
    with make_study(tmp_path / "study", book, reports) as project:
        project.set("system", "fast")
        owner, file = Owner(project), ("codes.csv", coded.assign(coder="Anna").to_csv(index=False))
        preview = owner.client.post("/rounds/imports", files={"uploads": file}).json()["go"]
        owner.post(
            preview, state=re.search(r'name="state" value="(.*?)"', owner.see(preview))[1], coder="=Anna"
        )
        assert [owner.follow() for _ in range(3)] == [
            "Train the model",
            "Code the archive",
            "List the events",
        ]
        assert "Luton, England" in owner.see("/events/event?id=E-p013-1")
        assert owner.step() == ("Check a sample of texts for events", "/events/counts")

        owner.post("/events/sample", size=30)
        ids = [row["id"] for row in event_sample.latest(project).rows]
        for place, name in enumerate(ids):
            owner.post("/events/sample/answer", number=1, id=name, new=int(place in (3, 7)))
        assert owner.step()[0] == "Write the appendix" and "Out of date" not in owner.see("/events/counts")

        assert "2 of the answers lack one" in owner.client.post("/events/counts", data={"by": "region"}).text
        assert owner.post("/events/sample/answer", number=1, id=ids[3], new=1, areas="Wales").endswith(
            "row=7"
        )
        owner.post("/events/sample/answer", number=1, id=ids[7], new=1, areas="Wales")
        owner.post("/events/counts", by="region")
        assert ">Wales</th>" in owner.see("/events/counts")
        owner.post("/events/sample/answer", number=1, id=ids[0], new=1)
        assert "missing in 1 answer" in owner.see("/events/counts") and jobs.unfinished(project) == []

        removals.remove(project, "texts", "By hand", [1])
        assert "Check a sample of texts for events" in owner.reach_the_paper()


def test_gaps_in_a_closed_sample_are_named(owner):
    project = owner.project
    number = rounds.start(project, rounds.Plan(purpose="validation", size=20, coders=[ANNA]))
    for _ in range(8):
        item = queue.take(project, number, ANNA)[0]
        answers.save(project, ANNA, change(project, number, item, state="skipped"))
    code(project, number, ANNA, 12, owner.answers)
    rounds.set_closed(project, number, True)
    owner.post("/findings/refresh")
    assert owner.step() == ("Code the items that were passed over", f"/rounds/{number}")


def test_a_scheduler_can_keep_a_study_up_to_date(owner, cli, tmp_path):
    project, download = owner.project, tmp_path / "download.csv"
    TEXTS[FIRST - 5 : FIRST + 30].to_csv(download, index=False)
    first = cli.json("update", project.folder, download)
    assert (first["found"], first["added"], first["coded"], first["refreshed"]) == (
        35,
        30,
        30,
        ["coded.parquet"],
    )
    assert first["round"] == "Validation 2" and first["to_check"] and first["out_of_date"]
    assert cli.json("update", project.folder, download) == first | {"added": 0, "coded": 0, "refreshed": []}
    code(project, rounds.listed(project)[0]["id"], ANNA, coder=owner.answers)
    last = newscoder.update(project.folder)
    assert set(first["out_of_date"]) < set(last.refreshed) and (last.round, last.out_of_date) == (None, [])
    assert "no study's folder" in cli.error("update", download, project.folder)


def disturb(owner, chance):
    """Do one thing that teams do to a study."""
    project = owner.project
    listed = [each["id"] for each in rounds.listed(project)]
    variables = codebooks.latest(project).variables
    match chance.choice(
        ["add", "exclude", "round", "close", "drop", "undo", "redefine", "delete", "coder", "follow"]
    ):
        case "add":
            owner.add_texts(chance.choice([1, 3, 20]))
        case "exclude":
            present = project.column("SELECT id FROM texts WHERE removal_id IS NULL")
            removals.remove(project, "texts", "By hand", chance.sample(present, chance.choice([1, 25])))
        case "round" if texts.uncoded(project) > 12:
            purpose = chance.choice(["pilot", "training", "review", "validation"])
            coders = [person.id for person in people.team(project)[1:]]
            owner.round(purpose, 10, coders, overlap=chance.choice([0, 4]), items=chance.choice([0, 2, 10]))
        case "close" if listed:
            rounds.set_closed(project, listed[0], True)
        case "drop" if listed:
            removals.remove(project, "round", "A round", [chance.choice(listed)])
        case "undo" if last := project.value("SELECT max(id) FROM removals WHERE undone IS NULL"):
            owner.client.post(f"/undo/{last}")
        case "redefine":
            changed = replace(chance.choice(variables), definition=f"Wording {chance.random()}")
            codebooks.put(project, changed, "", is_new=False)
        case "delete" if len(variables) > 1:
            codebooks.delete(project, chance.choice(variables).name)
        case "coder":
            owner.client.post(f"/team/{BEN}/delete", data={"confirmed": "1"})
        case "follow":
            owner.follow()


@pytest.mark.parametrize("seed", range(1, 1 + int(os.environ.get("NEWSCODER_TEST_SEEDS", "1"))))
def test_from_any_state_the_next_steps_reach_the_paper(owner, seed):
    chance = random.Random(seed)
    for _ in range(8):
        with suppress(newscoder.NewscoderError):  # a step that the workbench refuses
            disturb(owner, chance)
    owner.reach_the_paper()
    assert not owner.out_of_date() & {"train", "code", "appendix"}
    assert owner.client.get("/results?output=appendix&file=appendix.docx").status_code == 200
