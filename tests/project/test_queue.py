from collections import Counter

import pytest
from studies import ANNA, BEN, change, code, make_round

from newscoder.core.errors import NewscoderError
from newscoder.project import answers, people, queue, removals, rounds


def later(monkeypatch, minutes):
    moment = queue.time() + 60 * minutes
    monkeypatch.setattr(queue, "time", lambda: moment)


def test_shared_items_go_to_all_and_the_rest_to_one(project):
    number = make_round(project, 20, overlap=5)
    coded = [item for _ in range(20) for who in (ANNA, BEN) for item in code(project, number, who, 1)]
    assert Counter(Counter(coded).values()) == {1: 15, 2: 5}
    assert rounds.progress(project, number) == rounds.RoundProgress(items=20, shared=5, finished=20)


def test_a_half_done_round_is_the_start_of_its_draw(project):
    number = make_round(project, 30)
    coded = code(project, number, ANNA, 9)
    queue.let_go(project, number, ANNA)
    assert coded + code(project, number, BEN, 6) == list(range(1, 16))


def test_nothing_sits_idle_when_a_coder_stops(project, monkeypatch):
    number = make_round(project, 10)
    held = queue.take(project, number, ANNA)
    assert code(project, number, BEN) == [n for n in range(1, 11) if n not in held]
    later(monkeypatch, 31)
    assert code(project, number, BEN) == held
    assert queue.take(project, number, ANNA) == []


def test_a_coder_who_comes_back_keeps_what_nobody_took(project, monkeypatch):
    number = make_round(project, 10)
    held = queue.take(project, number, ANNA)
    later(monkeypatch, 600)
    assert queue.take(project, number, ANNA) == held
    assert not set(held) & set(queue.take(project, number, BEN))


def test_a_skipped_item_goes_to_someone_else(project):
    number = make_round(project, 3)
    item = queue.take(project, number, ANNA)[0]
    answers.save(project, ANNA, change(project, number, item, state="skipped"))
    assert item not in code(project, number, ANNA)
    assert code(project, number, BEN) == [item]


def test_whoever_leaves_gives_back_their_items_and_keeps_their_codes(project):
    number = make_round(project, 10)
    coded = code(project, number, ANNA, 2)
    rounds.set_coders(project, number, [BEN])
    assert queue.take(project, number, ANNA) == []
    assert sorted(coded + code(project, number, BEN)) == list(range(1, 11))


def test_a_deleted_coders_items_are_coded_again_and_an_excluded_text_is_not(project):
    number = make_round(project, 6)
    code(project, number, ANNA, 3)
    removals.remove(project, "person", "Anna", [ANNA])
    removals.remove(project, "texts", "By hand", [2])
    assert code(project, number, BEN) == [1, 3, 4, 5, 6]


def test_rounds_never_draw_an_item_twice(project):
    for purpose in ("pilot", "training", "pilot"):
        number = rounds.start(project, rounds.Plan(purpose=purpose, size=12, coders=[ANNA]))
        code(project, number, ANNA, 5 * (purpose == "training"))
    drawn = project.column("SELECT text_id FROM round_items ORDER BY round_id, position")
    assert len(set(drawn)) == 36
    assert drawn[:12] != sorted(drawn[:12])


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"overlap": 11}, "between 0 and 10"),
        ({"size": 0}, "1 to 20,000 items"),
        ({"coders": []}, "at least one coder"),
        ({"coders": [people.SETTLER]}, "not in the team"),
        ({"purpose": "validation"}, "needs a model's codes"),
    ],
)
def test_a_round_that_cannot_be_is_refused(project, plan, message):
    with pytest.raises(NewscoderError, match=message):
        rounds.start(project, rounds.Plan(**{"purpose": "pilot", "size": 10, "coders": [ANNA]} | plan))
    assert not rounds.listed(project)


@pytest.mark.parametrize("name", ["", " anna ", "Final", "model", "x" * 61])
def test_a_name_that_a_sheet_would_misread_is_refused(project, name):
    with pytest.raises(NewscoderError):
        people.add(project, name)
