import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from studies import ANNA, BEN, change, make_round, make_study

from newscoder.core.codebook import for_analysis
from newscoder.core.eligibility import eligible
from newscoder.core.errors import NewscoderError
from newscoder.files.codebook import parse_codebook
from newscoder.project import answers, cells, codebooks, questions, queue, rounds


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


def test_what_was_coded_offline_counts_under_its_own_codebook_in_a_closed_round(project, save):
    late = change(project, 1, 1, codes={"topic": "crime"})
    codebooks.adopt(
        project, parse_codebook('variables.topic.codes = ["work", "other"]', "new"), "Fewer codes"
    )
    rounds.set_closed(project, 1, True)
    answers.save(project, ANNA, late)
    assert list(map(tuple, project.all("SELECT cell, version FROM codings"))) == [('[{"code":"crime"}]', 1)]


@pytest.mark.parametrize(
    ("entry", "keys"),
    [
        ("", ["0", "1"]),
        ("codes = [-1, 0, 1]", ["-1", "0", "1"]),
        ('codes = ["a", "b", "7"]', ["1", "2", "3"]),
        (f"codes = {list('abcdefghij')}", list("1234567890")),
        ("codes = [1, 2]\nmultiple = true\nmissing = [-9]", ["1", "2", "0", "-9"]),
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
