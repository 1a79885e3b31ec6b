"""Long work outlasts the browser and the server, and a failure leaves the last result in place."""

import os
from pathlib import Path

import pandas as pd
import pytest
from studies import ANNA, DEMO, ITEMS, code, finish, make_round, make_study, until

from newscoder import NewscoderError
from newscoder.project import (
    analysis,
    browsing,
    codebooks,
    jobs,
    people,
    queue,
    reliability,
    results,
    rounds,
    settling,
)
from newscoder.project.child import Child
from newscoder.project.demo import make_demo_study
from newscoder.project.executor import Connection, JobRunner
from newscoder.project.freshness import MODEL
from newscoder.project.messages import for_screen
from newscoder.project.next_step import next_step
from newscoder.project.project import Project


@pytest.fixture
def study(tmp_path):
    with make_study(tmp_path / "study", (DEMO / "codebook.toml").read_text("utf-8"), ITEMS[:160]) as project:
        project.set("system", "fast")
        code(project, make_round(project, 60), ANNA)
        yield project


def step(project):
    return next_step(project, {}).title


def test_a_job_outlasts_a_restart_and_a_later_failure(study):
    number = analysis.train(study, "fast")
    assert analysis.train(study, "fast") == number
    with JobRunner(study).running():
        until(lambda: jobs.get(study, number).state == "running")
    assert jobs.get(study, number).is_active and not (study.folder / MODEL).exists()

    with (executor := JobRunner(study)).running():
        assert finish(study, number).state == "done"
        good = (study.folder / MODEL / "manifest.json").read_bytes()
        assert step(study) == "Code the archive"

        cancelled = analysis.train(study, "fast")
        until(lambda: jobs.get(study, cancelled).state == "running")
        executor.cancel(jobs.get(study, cancelled))
        wrong = ("train", {"study": ".", "variables": ["absent"], "out": MODEL, "force": True})
        failed = finish(study, jobs.add(study, "train", "Training", MODEL, [wrong]))
    assert (jobs.get(study, cancelled).state, failed.state) == ("cancelled", "failed")
    assert '"absent"' in failed.cause and "--" not in failed.cause
    assert (study.folder / MODEL / "manifest.json").read_bytes() == good

    code(study, make_round(study, 1, start=60), ANNA)
    assert results.find(study, MODEL).changes == ["the codes for training have changed"]
    assert step(study) == "Train the model"


def test_a_different_order_replaces_the_one_under_way(study):
    first, second = analysis.train(study, "auto"), analysis.train(study, "fast")
    assert [jobs.get(study, number).state for number in (first, second)] == ["cancelled", "waiting"]


def test_disconnecting_stops_only_the_jobs_that_ask_the_language_model(study):
    executor = JobRunner(study)
    for llm, state in ((None, "waiting"), ("a-model", "cancelled")):
        executor.connect(Connection("a-model", "http://127.0.0.1:1/v1", False, ""))
        number = analysis.train(study, "fast", llm)
        executor.connect(None)
        assert jobs.get(study, number).state == state


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="only Linux shows it")
def test_no_thread_of_a_child_waits_on_standard_input(study):
    """On Windows, loading NumPy would then hang."""
    with Child(study.folder) as child:
        assert (
            child.call([("agreement", {"sheets": "absent.csv"})], print, lambda: False)["state"] == "failed"
        )
        assert Path(f"/proc/{child._process.pid}/fd/0").readlink() == Path(os.devnull)


def test_a_small_study_that_people_code_whole_gets_its_findings(tmp_path):
    with make_study(tmp_path / "study") as project, JobRunner(project).running():
        for purpose, size in (("pilot", 25), ("training", 15)):
            code(project, rounds.start(project, rounds.Plan(purpose=purpose, size=size, coders=[ANNA])), ANNA)
        assert step(project) == "Train the model"
        finish(project, analysis.train(project, "fast"))
        finish(project, analysis.code(project))
        assert step(project) == "Get your findings"
        job = finish(project, analysis.estimate(project, "Shares", ["protest_event"], []))
        assert job.state == "done", job.cause
        shares = pd.read_csv(project.folder / job.output / "estimates.csv").set_index("code")["estimate"]
    assert shares[1] == pytest.approx((ITEMS["protest_event"][:40] == "1").mean())


def test_a_tie_in_the_pilot_does_not_block_the_findings(tmp_path):
    make_demo_study(tmp_path / "demo")
    with Project(tmp_path / "demo") as project, JobRunner(project).running():
        assert any(case.undecided for case in settling.cases(project))
        finish(project, analysis.train(project, "fast"))
        finish(project, analysis.code(project))
        number = rounds.start(project, rounds.Plan(purpose="validation", size=40, coders=[people.OWNER]))
        variables = codebooks.latest(project).variables
        code(
            project,
            number,
            people.OWNER,
            coder=lambda _, item: {v.name: v.codes[item % 2] for v in variables},
        )
        job = finish(project, analysis.estimate(project, "Shares", [], []))
    assert job.state == "done", job.cause


def test_a_job_in_a_colleagues_study_reaches_nothing_outside_it(study, tmp_path):
    calls = [
        ("agreement", {"sheets": ".", "out": "../elsewhere"}),
        ("read", {"source": ".", "out": "texts.csv"}),
        ("train", {"study": ".", "metadata": "../other.csv", "out": MODEL}),
    ]
    with JobRunner(study).running():
        ends = [finish(study, jobs.add(study, "train", "Training", MODEL, [call])) for call in calls]
    assert ["never does" in job.cause for job in ends] == [True] * 3
    assert not (tmp_path / "elsewhere").exists()


def test_a_step_says_what_it_waits_for(study):
    for start, cause in ((analysis.code, "a model"), (analysis.appendix, "a model")):
        with pytest.raises(NewscoderError, match=f"waits for {cause}"):
            start(study)
    assert step(study) == "Start a training round"


def test_the_model_picks_the_next_items_and_their_scores_are_not_the_archives(study):
    number = make_round(study, 30, overlap=6, purpose="training", start=60)
    held = queue.take(study, number, ANNA)
    order = "SELECT text_id FROM round_items WHERE round_id = ? ORDER BY position"
    before = study.column(order, [number])
    with (executor := JobRunner(study)).running():
        until(lambda: executor.picker.time or executor.picker.waits_for)
        after = study.column(order, [number])
        assert after[: len(held)] == held and after != before and min(after) > 60
        assert rounds.progress(study, number) == rounds.RoundProgress(30, 6, 0)
        rounds.set_coders(study, number, [ANNA])
        code(study, number, ANNA)
        assert finish(study, analysis.train(study, "fast")).state == "done"
    known = reliability.of_model(study)
    assert known.picked and known.of_archive("topic").n == 90 - known.picked


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("It learns from a sample --for validation.", "It learns from a validation round."),
        (
            "coded.parquet has too few codes. Fill in the sheet, and save it.",
            "The archive has too few codes.",
        ),
        ("No model coded it. Name one with -v.", "No model coded it."),
    ],
)
def test_messages_speak_of_no_sheets_or_flags(message, shown):
    assert for_screen(message) == shown


def test_picks_never_take_an_item_of_another_round(study):
    make_round(study, 5, purpose="validation", start=100)
    number = make_round(study, 3, purpose="training", start=60)
    rounds.replace_waiting(study, number, [101, 1, 150])
    assert queue.free(study, number, ANNA, 9) == [150, 61, 62]


def test_the_owner_never_checks_an_item_whose_code_they_saw(study):
    browsing.note_seen(study, [101, 110])
    number = make_round(study, 3, coders=[people.OWNER, ANNA], purpose="validation", start=100)
    assert queue.free(study, number, people.OWNER, 9) == [102, 103]
    assert queue.free(study, number, ANNA, 9) == [101, 102, 103]
    assert [browsing.may_show(study, [text]) for text in (101, 110, 111)] == [False, True, False]
