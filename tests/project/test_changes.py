"""Texts come and go, steps are undone, and people leave."""

import os
from dataclasses import replace
from functools import partial

import pandas as pd
import pytest
from studies import ANNA, BEN, ITEMS, code, make_round

from newscoder.core.errors import NewscoderError
from newscoder.project import (
    answers,
    codebooks,
    copies,
    exclusions,
    memos,
    people,
    queue,
    report_links,
    revisions,
    rounds,
    search,
    settling,
    texts,
    undoing,
    uploads,
)
from newscoder.project.exclusions import Rule
from newscoder.project.isolation import run_apart
from newscoder.project.people import OWNER
from newscoder.project.report_links import EventReport
from newscoder.project.search import TextFilter

TESSALY = "Tessaly Newswire"


def step(project, rule):
    return exclusions.exclude(project, rule.reason, exclusions.caught(project, rule), rule)


def test_later_texts_pass_the_steps_of_exclusion(project):
    step(project, Rule(TextFilter("strike*")))
    step(project, Rule(copies=True))
    later = pd.concat([ITEMS[40:80], ITEMS[40:80].assign(id=lambda frame: frame["id"] + "copy")])
    upload = uploads.add(project, later, ["later.csv"])
    assert search.every(project, TextFilter("strike*")) == copies.to_drop(project) == []
    assert 40 < upload["excluded"] < 80
    assert sum(each.texts for each in exclusions.steps(project)) == 120 - texts.total(project)


def test_after_an_undo_the_other_steps_still_hold(project):
    first = step(project, Rule(TextFilter(source=TESSALY)))
    step(project, Rule(TextFilter(since="2023-01-01")))
    _, message = undoing.undo(project, first)
    assert search.every(project, TextFilter(since="2023-01-01")) == []
    theirs = ITEMS[:40][ITEMS["source"][:40] == TESSALY]
    late = (theirs["date"] >= "2023").sum()
    assert message.startswith(f"Brought back {len(theirs) - late} text")
    assert f"The other steps exclude {late} " in message


def test_a_step_follows_its_outlet_and_a_corrected_date(project):
    step(project, Rule(TextFilter(source=TESSALY), keeps_matches=True))
    exclusions.rename_outlet(project, TESSALY, "Tessaly")
    exclusions.rename_outlet(project, "Radio Orrin Vale", "Tessaly")
    assert texts.total(project) == ITEMS["source"][:40].isin([TESSALY, "Radio Orrin Vale"]).sum()
    assert exclusions.steps(project)[0].reason == "Not matching: outlet Tessaly"
    with pytest.raises(NewscoderError, match="Undo it first"):
        exclusions.restore_outlets(project)
    step(project, Rule(TextFilter(since="2000-01-01")))
    uploads.add(
        project, ITEMS[:40][ITEMS["source"][:40] == TESSALY][:1].assign(date="1999-01-01"), ["items.jsonl"]
    )
    assert texts.total(project) == 1


def test_removing_an_upload_leaves_the_texts_that_another_holds(project):
    first = uploads.add(project, ITEMS[40:50], ["first.csv"])
    uploads.add(project, ITEMS[45:55], ["second.csv"])
    assert uploads.held_alone(project, first["id"]) == 5
    uploads.erase(project, first["id"])
    assert (texts.total(project), uploads.listed(project)[0]["added"]) == (50, 10)
    assert texts.number_of(project, ITEMS["id"][45])


def test_a_reader_that_crashes_is_an_error_of_that_file():
    with pytest.raises(NewscoderError, match=r"Reading bomb\.pdf failed"):
        run_apart("bomb.pdf", partial(os._exit, 9))


def test_nothing_waits_for_somebody_who_has_left(project):
    number = make_round(project, 6, overlap=3)
    code(project, number, BEN, 2, coder=lambda *_: {"protest_event": "0", "topic": "crime"})
    code(project, number, ANNA)
    topic = codebooks.find(codebooks.latest(project), "topic")
    codebooks.put(project, replace(topic, definition="Otherwise."), "", is_new=False)
    revisions.send_back(project, "topic", ["crime"])

    people.leave(project, BEN)
    code(project, number, ANNA)
    assert settling.awaited(project) == set()
    assert rounds.progress(project, number).finished == 6
    assert settling.case(project, number, 2).codes["Ben"] == {"protest_event": "0"}
    with pytest.raises(NewscoderError, match="Ben no longer codes"):
        rounds.set_coders(project, number, [BEN])

    assert revisions.unreviewed(project) == ["topic"]
    assert revisions.send_back(project, "topic", ["crime"], stand_in=OWNER) == 2
    assert (queue.take(project, number, BEN), queue.take(project, number, OWNER)) == ([], [1, 2])
    assert "topic" not in answers.item(project, number, 1, BEN)["codes"]


def test_memos_are_kept_searched_and_brought_back(project):
    words = ITEMS["text"][0].split()[3:6]
    memos.add(project, "On the whole study.")
    number = memos.add(project, "Is this a Protest?", 1, "\n ".join(words))
    assert [memo.passage for memo in memos.listed(project, f"protest {words[0]}")] == [" ".join(words)]
    removal = memos.delete(project, number)
    assert memos.table(project)["memo"].tolist() == ["On the whole study."]
    undoing.undo(project, removal)
    assert memos.table(project)["id"].tolist() == ["", "n001"]
    with pytest.raises(NewscoderError, match="does not have the words"):
        memos.add(project, "No.", 1, "zebra")


def test_the_latest_word_on_two_reports_counts(project):
    first, second, third = EventReport("n001", "1"), EventReport("n002"), EventReport("n003")
    report_links.record(project, first, second, True)
    report_links.record(project, second, first, False)
    report_links.record(project, first, third, True)
    report_links.record(project, first, third, None)
    assert report_links.table(project)[["id", "event", "other_id", "same"]].values.tolist() == [
        ["n001", "1", "n002", 0]
    ]


def test_a_link_follows_its_event_when_another_model_numbers_them_anew(project):
    def linked_after(events):
        marks = [("n001", event, "day", start) for event, start in events.items()]
        frame = pd.DataFrame(marks, columns=["id", "event", "variable", "start"])
        frame.to_parquet(project.folder / "marks.parquet")
        return report_links.table(project)["event"].tolist()

    linked_after({"1": 5, "2": 40})
    report_links.record(project, EventReport("n001", "2"), EventReport("n002"), True)
    assert linked_after({"1": 40, "2": 60}) == ["1"]
    assert linked_after({"1": 5, "2": 60}) == []
    assert linked_after({"1": 5, "2": 40}) == ["2"]
