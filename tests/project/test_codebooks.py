from dataclasses import replace

import pytest
from studies import ANNA, BEN, change, code, make_round

from newscoder.core.errors import NewscoderError
from newscoder.core.variable import Variable
from newscoder.project import answers, codebooks, exchange, practice, queue, revisions, rounds, settling


def edit(project, name, **fields):
    variable = codebooks.find(codebooks.latest(project), name)
    codebooks.put(project, replace(variable, **fields), "", is_new=False)
    revisions.pass_over_harmless(project)


def test_only_a_change_of_meaning_affects_codings(project):
    edit(project, "topic", definition="Before any coding.")
    code(project, make_round(project), ANNA)
    edit(project, "topic", keywords=("union",), examples={"work": ("Dockers struck.",)})
    assert revisions.unreviewed(project) == []
    edit(project, "topic", definition="The main one.")
    assert revisions.unreviewed(project) == ["topic"]
    assert len(revisions.affected(project, "topic")) == 10
    assert codebooks.history(project)[0]["note"] == "Changed the definition of topic"


def test_items_sent_back_come_first_and_ask_one_question(project):
    number = make_round(project, 20)
    code(project, number, ANNA, 10)
    edit(project, "topic", definition="Strikes are now politics.")
    about_work = [each.text for each in revisions.affected(project, "topic") if each.kinds == {"work"}]
    assert revisions.send_back(project, "topic", ["work"]) == len(about_work) > 1
    assert revisions.unreviewed(project) == []
    rounds.set_closed(project, number, True)
    assert answers.item(project, number, about_work[0], ANNA)["returned"] == [(0, "topic")]
    answers.save(project, ANNA, change(project, number, about_work[0], state="done"))
    assert code(project, number, ANNA, coder=lambda *_: {"topic": "work"}) == about_work
    assert not {each.text for each in revisions.affected(project, "topic")} & set(about_work)


def test_a_new_variable_affects_the_finished_items_to_which_it_applies(project):
    number = make_round(project)
    code(project, number, ANNA)
    codebooks.put(project, Variable("violent", ("0", "1"), only_if="protest_event=1"), "", is_new=True)
    protests = project.value(
        "SELECT count(*) FROM answers WHERE variable = 'protest_event' AND cell LIKE '%1%'"
    )
    assert revisions.send_back(project, "violent", [""]) == protests > 0
    assert len(code(project, number, ANNA, coder=lambda *_: {"violent": "0"})) == protests


def test_sending_back_takes_a_decision_back(project):
    number = make_round(project, 1, overlap=1)
    for who, topic in ((ANNA, "work"), (BEN, "crime")):
        code(project, number, who, coder=lambda *_, topic=topic: {"protest_event": "0", "topic": topic})
    settling.decide(project, number, 1, {"topic": "work"})
    edit(project, "topic", definition="Otherwise.")
    revisions.send_back(project, "topic", ["work", "crime"])
    assert settling.case(project, number, 1).decisions == {}


def test_a_deleted_variable_comes_back_with_its_codes(project):
    code(project, make_round(project), ANNA)
    before, table = codebooks.latest(project), exchange.codes_table(project)
    codebooks.delete(project, "tactics")
    assert "tactics" not in exchange.codes_table(project)
    codebooks.restore(project, "tactics")
    revisions.pass_over_harmless(project)
    assert codebooks.latest(project) == before
    assert exchange.codes_table(project).equals(table)
    assert revisions.unreviewed(project) == []


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda project: codebooks.delete(project, "protest_event"), "is the condition of tactics"),
        (lambda project: edit(project, "protest_event", only_if="tactics=march"), "circle"),
        (lambda project: edit(project, "topic", only_if="protest=1"), "does not define"),
        (lambda project: codebooks.put(project, Variable("TOPIC", ()), "", is_new=True), "already"),
        (lambda project: codebooks.put(project, Variable("Date", ()), "", is_new=True), "another use"),
    ],
)
def test_a_codebook_that_would_not_work_is_refused(project, mistake, message):
    with pytest.raises(NewscoderError, match=message):
        mistake(project)
    assert codebooks.latest_version(project) == 1


def test_practice_shows_settled_codes_after_ones_own_and_counts_nowhere(project):
    number = make_round(project, 3, overlap=3)
    code(project, number, ANNA)
    owner = 1
    assert practice.available(project, owner) == []
    code(project, number, BEN)
    answers.save(project, BEN, change(project, number, 2, codes={"topic": "crime"}))
    assert practice.take(project, owner) == [1, 3]
    with pytest.raises(NewscoderError, match="your own codes first"):
        practice.solution(project, 1, owner)
    codes = {"protest_event": "0", "topic": "work"}
    answers.save(project, owner, change(project, queue.PRACTICE, 1, codes=codes, state="done"))
    assert [each.label for each in practice.solution(project, 1, owner)] == ["yes", "work"]
    assert practice.score(project, owner) == (1, 2)
    assert set(exchange.codes_table(project)["coder"]) == {"Anna", "Ben"}
    rounds.set_coders(project, number, [owner, ANNA, BEN])
    assert queue.take(project, number, owner) == [2]
