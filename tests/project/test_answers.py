import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from studies import ANNA, BEN, change, make_round, make_study

from newscoder.core.codebook import for_analysis
from newscoder.core.eligibility import eligible
from newscoder.core.errors import NewscoderError
from newscoder.files.codebook import parse_codebook
from newscoder.project import (
    answers,
    cells,
    codebooks,
    late,
    practice,
    questions,
    queue,
    removals,
    revisions,
    rounds,
)
from newscoder.project.people import OWNER


@pytest.fixture
def save(project):
    """Save a step of Anna's on her first item, and give the item."""
    number = make_round(project)
    item = queue.take(project, number, ANNA)[0]

    def step(**fields):
        answers.save(project, ANNA, change(project, number, item, **fields))
        return answers.item(project, number, item, ANNA)

    return step


def test_changes_that_come_again_count_once(tmp_path):
    project = make_study(tmp_path)

    @given(st.lists(st.sampled_from(["", "work", "crime"]), min_size=1, max_size=6), st.data())
    def check(codes, data):
        number = make_round(project, 1)
        queue.take(project, number, ANNA)
        steps = [change(project, number, 1, codes={"topic": code}, seconds=1) for code in codes]
        for sent in range(1, len(steps) + 1):
            for step in [steps[sent - 1], *data.draw(st.lists(st.sampled_from(steps[:sent]), max_size=3))]:
                answers.save(project, ANNA, step)
        work = answers.assignment(project, number, 1, ANNA)
        rows = project.column("SELECT cell FROM codings WHERE assignment_id = ? ORDER BY id", [work["id"]])
        stored = ["".join(mark["code"] for mark in json.loads(cell)) for cell in rows]
        assert stored == [code for code, before in zip(codes, ["", *codes], strict=False) if code != before]
        assert cells.codes_of(project, work["id"]).get("topic", "") == codes[-1]
        assert work["seconds"] == len(codes)

    with project:
        check()


def test_an_item_is_done_only_with_every_question_that_applies(save):
    assert save(codes={"protest_event": "1", "topic": "work"}, state="done")["state"] == "open"
    assert save(codes={"tactics": "march; sit"}, state="done")["state"] == "done"
    assert save(comment="Unsure")["state"] == "done"


def test_an_answer_lapses_with_its_condition_and_stays_in_the_history(project, save):
    save(codes={"protest_event": "1", "tactics": "none"})
    assert save(codes={"protest_event": "0"})["codes"] == {"protest_event": "0"}
    assert project.column("SELECT cell FROM codings WHERE variable = 'tactics'") == ["[{}]", "[]"]


@pytest.mark.parametrize("codes", [{"topic": "sport"}, {"mood": "1"}, {"tactics": "march; riot"}])
def test_a_code_that_the_codebook_lacks_is_refused(project, save, codes):
    with pytest.raises(NewscoderError):
        save(codes={"protest_event": "1"} | codes)
    assert not project.one("SELECT 1 FROM codings")


def test_nobody_reads_or_codes_an_item_that_they_were_not_given(project, save):
    with pytest.raises(NewscoderError, match="not given to you"):
        answers.save(project, BEN, change(project, 1, 1, codes={"topic": "work"}))
    with pytest.raises(NewscoderError, match="not given to you"):
        answers.item(project, 1, 1, BEN)


def test_what_was_coded_offline_is_stored_under_the_codebook_that_was_on_the_screen(project, save):
    offline = change(project, 1, 1, codes={"topic": "crime"})
    codebooks.adopt(
        project, parse_codebook('variables.topic.codes = ["work", "other"]', "new"), "Fewer codes"
    )
    answers.save(project, ANNA, offline)
    assert list(map(tuple, project.all("SELECT cell, version FROM codings"))) == [('[{"code":"crime"}]', 1)]


@pytest.mark.parametrize(
    ("entry", "keys"),
    [
        ("", ["0", "1"]),
        ("codes = [-1, 0, 1]", ["-1", "0", "1"]),
        ('codes = ["a", "b", "7"]', ["1", "2", "3"]),
        (f"codes = {list('abcdefghij')}", list("1234567890")),
        ("codes = [1, 2]\nmultiple = true\nmissing = [-9]", ["1", "2", "0", "-9"]),
        ("codes = [1001, 1002]", ["1001", "1002"]),
        ('kind = "passage"\nmissing = [99]', ["0", "99"]),
        ('kind = "number"\nmissing = [99]', ["-", "99"]),
        ('codes = [0, 1]\nmissing = ["unclear"]', ["0", "1", "2"]),
    ],
)
def test_each_answer_has_its_own_key(tmp_path, entry, keys):
    with make_study(tmp_path, f"[variables.x]\n{entry}") as project:
        assert [option.key for option in questions.of_round(project)[0].options] == keys


@pytest.mark.parametrize("condition", ["a=1", "a!=1", "a>=2", "a=1,4"])
@pytest.mark.parametrize("recode", ["", "recode = { 3 = 1 }"])
def test_coders_are_asked_exactly_where_the_analysis_counts(tmp_path, condition, recode):
    text = f'[variables.b]\nonly_if = "{condition}"\n[variables.a]\ncodes = [1, 2, 3, 4]\n{recode}'
    with make_study(tmp_path, text) as project:
        asked, book = questions.of_round(project), codebooks.latest(project)
    child, parent = for_analysis(book.variables)
    for code in "1234":
        row = np.array([[0, parent.codes.index(parent.recode.get(code, code))]])
        expected = ["a", "b"] if eligible(child, [child, parent], row)[0] else ["a"]
        assert questions.applying(asked, {"a": code}) == expected


MARKED = """
variables.topic.codes = ["work", "crime"]
variables.quote.kind = "passage"
variables.day = { kind = "date", per = "event" }
variables.size = { kind = "number", per = "event" }
"""


def cell(variable, *marks, event=0, was=None):
    """Takes a value, or a passage's start and end, for each mark."""

    def sent(marks):
        return [{"value": one} if isinstance(one, str) else {"start": one[0], "end": one[1]} for one in marks]

    return {
        "event": event,
        "variable": variable,
        "marks": sent(marks),
        "was": None if was is None else sent(was),
    }


def whole(*sizes):
    """Give all answers to `MARKED`, with an event for each size."""
    days = [cell("day", f"2024-03-0{n}", event=n) for n in range(1, len(sizes) + 1)]
    numbers = [cell("size", size, event=n) for n, size in enumerate(sizes, 1)]
    return [cell("topic", "work"), cell("quote", (0, 7)), *days, *numbers]


@pytest.mark.parametrize(
    ("sent", "message"),
    [
        (cell("quote", (0, 10**6)), "outside the text"),
        (cell("quote", (5, 5)), "outside the text"),
        (cell("quote", "", (0, 5)), "go with no other"),
        (cell("quote", "words"), "is no passage"),
        (cell("topic", ""), "is no code"),
        (cell("topic", "work", "crime"), "takes one answer"),
        (cell("size", "12"), "not asked here"),
        (cell("size", "9..3", event=1), "is no number"),
        (cell("day", "2024-02-30", event=1), "is no date"),
    ],
)
def test_a_mark_that_its_question_does_not_allow_is_refused(tmp_path, sent, message):
    with make_study(tmp_path, MARKED) as project, pytest.raises(NewscoderError, match=message):
        queue.take(project, make_round(project), ANNA)
        answers.save(project, ANNA, change(project, 1, 1, cells=[sent]))


def test_a_variable_of_events_that_is_sent_back_is_asked_for_each_event(tmp_path):
    with make_study(tmp_path, MARKED) as project:

        def step(*sent):
            answers.save(project, ANNA, change(project, 1, 1, cells=sent, state="done"))
            item = answers.item(project, 1, 1, ANNA)
            return item["state"], item["returned"]

        queue.take(project, make_round(project), ANNA)
        assert step(*whole("5", "7")[:-1]) == ("open", [])
        assert step(*whole("5", "7")) == ("done", [])
        size = codebooks.find(codebooks.latest(project), "size")
        codebooks.put(project, replace(size, definition="Adults only."), "", is_new=False)
        revisions.send_back(project, "size", [revisions.NO_CODE])
        assert step(cell("size", "5", event=1)) == ("returned", [(2, "size")])
        assert step(cell("size", "6", event=2)) == ("done", [])


def test_practice_compares_marks_and_events(tmp_path):
    with make_study(tmp_path, MARKED) as project:
        make_round(project, 1, overlap=1, coders=[OWNER, BEN])
        for who in (OWNER, BEN):
            queue.take(project, 1, who)
            answers.save(project, who, change(project, 1, 1, cells=whole("5", "7"), state="done"))
        assert practice.take(project, ANNA) == [1]
        answers.save(project, ANNA, change(project, 0, 1, cells=whole("9"), state="done"))
        solution = practice.solution(project, 1, ANNA)
        assert {each.variable: each.label for each in solution if not each.is_same} == {
            "": "2 events",
            "size": "5",
        }
        assert practice.score(project, ANNA) == (3, 5)


def test_a_screen_overwrites_only_what_it_showed(save):
    save(cells=[cell("topic", "work", was=[])], comment="First", was_comment="")
    with pytest.raises(NewscoderError, match="another screen"):
        save(cells=[cell("topic", "crime", was=[])])
    save(cells=[cell("protest_event", "0", was=[])], state="done", was_done=False)
    with pytest.raises(NewscoderError, match="another screen"):
        save(state="skipped", was_done=False)
    save(comment="Sec", was_comment="")
    item = save(comment="Second", was_comment="Sec")
    assert (item["state"], item["codes"]["topic"], item["comment"]) == ("done", "work", "First\nSecond")


@pytest.mark.parametrize(
    "end",
    [
        lambda project: rounds.set_closed(project, 1, True),
        lambda project: rounds.set_coders(project, 1, [BEN]),
        lambda project: removals.remove(project, "round", "Pilot 1", [1]),
    ],
)
def test_late_work_is_saved_only_once_the_owner_accepts_it(project, save, end):
    step = change(project, 1, 1, codes={"protest_event": "0", "topic": "work"}, state="done")
    end(project)
    assert [late.save_or_hold(project, ANNA, step) for _ in range(2)] == [False, False]
    assert [(each.person_name, each.changes) for each in late.waiting(project)] == [("Anna", 1)]
    assert answers.item(project, 1, 1, ANNA)["codes"] == {}
    assert late.accept(project, 1, ANNA) == 0
    assert (answers.item(project, 1, 1, ANNA)["codes"], late.waiting(project)) == (step.codes, [])


def test_late_work_never_replaces_what_was_done_after_the_round_reopened(project, save):
    rounds.set_closed(project, 1, True)
    late.save_or_hold(project, ANNA, change(project, 1, 1, codes={"topic": "work"}))
    rounds.set_closed(project, 1, False)
    project.run("UPDATE late_changes SET received = '2000'")
    save(codes={"topic": "crime"})
    assert late.accept(project, 1, ANNA) == 1
    assert answers.item(project, 1, 1, ANNA)["codes"] == {"topic": "crime"}


def test_a_skipped_items_answers_do_not_count_and_cannot_be_coded_is_kept(tmp_path):
    with make_study(tmp_path, "variables.tone = { codes = [1, 2], missing = [99] }") as project:
        queue.take(project, make_round(project), ANNA)
        for item, code, state in ((1, "2", "skipped"), (2, "99", "done")):
            answers.save(project, ANNA, change(project, 1, item, codes={"tone": code}, state=state))
        assert list(project.records().annotations["value"]) == ["99"]
