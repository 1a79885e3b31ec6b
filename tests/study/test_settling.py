"""The one policy for corrections, majorities, decisions and conditions."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from newscoder.core.codebook import for_analysis
from newscoder.core.draw import Draw
from newscoder.core.errors import NewscoderError
from newscoder.core.variable import Variable
from newscoder.sheets.export import codes_sheet
from newscoder.study import roles
from newscoder.study.fingerprint import fingerprint
from newscoder.study.marks import settle_marks
from newscoder.study.pairing import CoderMark, agree, pair_events
from newscoder.study.records import Records, Round
from newscoder.study.settling import codes_frame, settle

PROTEST = Variable("protest", ("0", "1"), uncodable={"99": "cannot be coded"})
SPEAKER = Variable("speaker", (), kind="passage")
SIZE = Variable("size", (), kind="number", relative_tolerance=0.1)
FORM, DAY = Variable("form", ("march", "strike"), per="event"), Variable("day", (), kind="date", per="event")


def records_of(variables, *rows, rounds=()):
    """Each row is id, coder, a list of annotations, and perhaps more columns of the reading."""
    readings = pd.DataFrame([{"id": row[0], "coder": row[1], **(row[3:] or [{}])[0]} for row in rows])
    marks = [
        {"reading": number, "variable": mark[0], "value": mark[1], **(mark[2:] or [{}])[0]}
        for number, row in enumerate(rows)
        for mark in row[2]
    ]
    return Records.of(variables, rounds or [Round("one")], readings, pd.DataFrame(marks))


def codes(records, **options):
    return codes_frame(settle(records, **options)).set_index("id").to_dict("index")


def test_random_codings_settle_as_a_plain_reading_of_the_rules_does():
    random = np.random.default_rng(0)
    for _ in range(20):
        rows = [
            (f"i{random.integers(8)}", str(random.choice(["a", "b", "c", "final", "model"])), code, state)
            for code, state in zip(
                random.choice(["0", "1", "99", ""], 60),
                random.choice(["read", "read", "skipped"], 60),
                strict=True,
            )
        ]
        last = {(item, coder): code for item, coder, code, state in rows if code and state == "read"}
        expected = {}
        for item in dict.fromkeys(row[0] for row in rows):
            votes = Counter(last.get((item, coder)) for coder in "abc")
            majority = "" if votes["0"] == votes["1"] else max("01", key=votes.__getitem__)
            expected[item] = {"protest": last.get((item, "final"), majority).replace("99", "")}
        given = [(i, who, [("protest", str(c))] if c else [], {"state": str(s)}) for i, who, c, s in rows]
        assert codes(records_of([PROTEST], *given)) == expected


def test_cannot_be_coded_is_told_from_not_coded():
    settled = settle(records_of([PROTEST], ("a", "x", [("protest", "99")]), ("b", "x", [])))
    assert settled.codes.tolist() == [[-1], [-1]]
    assert settled.uncodable.tolist() == [[True], [False]]


def test_an_answer_under_an_earlier_meaning_does_not_count():
    records = records_of([PROTEST], ("a", "x", [("protest", "1", {"outdated": True})]))
    assert codes(records) == {"a": {"protest": ""}}
    assert settle(records).ballots.outdated == {"protest": 1}


def test_ticks_become_variables_and_a_correction_replaces_them_all():
    frames = Variable("frames", ("a", "b"), multiple=True)
    records = records_of(
        [frames],
        ("1", "x", [("frames", "a"), ("frames", "b")]),
        ("1", "x", [("frames", "b")]),
        ("2", "x", [], {"variables": ("frames",)}),
    )
    assert codes(records) == {
        "1": {"frames_a": "0", "frames_b": "1"},
        "2": {"frames_a": "0", "frames_b": "0"},
    }


def test_answers_follow_their_code_when_it_is_renumbered():
    then = Variable("tone", ("1", "2"), code_labels={"1": "bad", "2": "good"})
    now = Variable("mood", ("0", "1", "2"), id="tone", code_ids={"0": "1", "1": "2", "2": "3f"})
    records = records_of([now], *((code, "x", [("mood", code)]) for code in now.codes))
    found = codes(records.in_terms_of([then]), variables=[then])
    assert found == {"0": {"tone": "1"}, "1": {"tone": "2"}, "2": {"tone": "2 (new)"}}


def test_free_text_is_grouped_and_no_answer_is_lost():
    blame = Variable("blame", (), kind="text", groups={"state": ("govern*", "police"), "firm": ("Acme",)})
    records = records_of([blame], ("1", "x", [("blame", "Government")]), ("2", "x", [("blame", "ACME")]))
    assert codes(records, variables=for_analysis([blame])) == {
        "1": {"blame_group": "state"},
        "2": {"blame_group": "firm"},
    }
    with pytest.raises(NewscoderError, match='1 answer: "ACME"'):
        settle(records, for_analysis([replace(blame, groups={"state": ("govern*",)})]))


def test_a_study_trains_on_all_but_its_validation_and_its_pilot_is_the_sample_until_then():
    rounds = [Round("p", "pilot"), Round("t", "training"), Round("v", "validation")]
    rows = [(str(n), "x", [("protest", "1")], {"round": n}) for n in range(3)]
    records = records_of([PROTEST], *rows, rounds=rounds)
    assert roles.for_training(records).tolist() == [True, True, False]
    assert roles.for_validation(records).tolist() == [False, False, True]
    assert roles.sampled_and_known(records).sampled.tolist() == [False, False, True]
    early = records_of([PROTEST], *rows[:2], ("2", "", [], {"round": 2, "state": "unread"}), rounds=rounds)
    assert roles.sampled_and_known(early).sampled.tolist() == [True, False, False]
    assert roles.sampled_and_known(early, before_validation=True).known.tolist() == [True, True, False]


def test_the_fingerprint_follows_what_counts_and_nothing_else():
    def of(*rows):
        return fingerprint(records_of([PROTEST], *((i, who, [("protest", code)]) for i, who, code in rows)))

    base = of(("a", "x", "1"), ("b", "x", "0"))
    assert base == of(("b", "y", "1"), ("a", "y", "1"), ("b", "y", "0"))
    assert base != of(("a", "x", "0"), ("b", "x", "1"))
    assert base != of(("a", "x", "1"), ("c", "x", "0"))


def span(name, start, end, value=""):
    return name, value, {"start": start, "end": end, "text": "w" * (end - start)}


def test_passages_need_a_majority_and_nothing_here_counts_as_read():
    settled = settle_marks(
        records_of(
            [SPEAKER, PROTEST],
            ("a", "x", [span("speaker", 0, 5), span("speaker", 20, 25), span("protest", 7, 9, "1")]),
            ("a", "y", [span("speaker", 1, 5), span("protest", 30, 40, "0")]),
            ("a", "z", [span("speaker", 0, 5), ("protest", "1")]),
            ("b", "x", [("speaker", "")]),
            ("c", "x", [("protest", "1")]),
        )
    )
    found = settled.marks[["variable", "start", "end"]].to_numpy().tolist()
    assert found == [["speaker", 1, 5], ["protest", 7, 9]]
    assert settled.read["speaker"].to_dict() == {"a": True, "b": True, "c": False}


def test_numbers_agree_within_the_tolerance_and_a_tie_is_unread():
    rows = [("a", "x", "100"), ("a", "y", "105"), ("b", "x", "100"), ("b", "y", "200..999"), ("c", "x", "5")]
    rows += [("c", "final", "7")]
    settled = settle_marks(records_of([SIZE], *((i, who, [("size", n)]) for i, who, n in rows)))
    assert settled.marks["id"].tolist() == ["a", "c"]
    assert settled.marks["value"].tolist() in (["100", "7"], ["105", "7"])
    assert settled.tied["size"].tolist() == [False, True, False]
    assert settled.read["size"].tolist() == [True, False, True]


def test_places_agree_within_kilometres():
    vienna, bratislava = (
        CoderMark("1", latitude=48.2085, longitude=16.3721),
        CoderMark("2", latitude=48.1482, longitude=17.1067),
    )
    place = Variable("place", (), kind="place")
    assert [agree(replace(place, tolerance=km), vienna, bratislava) for km in (54, 56)] == [False, True]
    assert not agree(replace(place, tolerance=1000), vienna, CoderMark("Bratislava"))


def test_events_are_paired_whatever_their_order_and_kept_by_majority():
    def event(label, form, day):
        return [("form", form, {"event": label}), ("day", day, {"event": label})]

    march, strike = ("march", "2020-01-01"), ("strike", "2020-01-05")
    first = [{"form": [CoderMark(form)], "day": [CoderMark(day)]} for form, day in (march, strike)]
    assert pair_events([FORM, DAY], first, first[::-1]) == [(0, 1), (1, 0)]
    assert pair_events([FORM, DAY], first, []) == pair_events([FORM, DAY], [], first) == []
    settled = settle_marks(
        records_of(
            [FORM, DAY],
            ("a", "x", event("1", *march) + event("2", *strike)),
            ("a", "y", event("1", *strike)),
            ("a", "z", event("7", *strike)),
        )
    )
    assert settled.marks[["event", "value"]].to_numpy().tolist() == [["1", "strike"], ["1", "2020-01-05"]]


def test_a_training_round_that_was_drawn_at_random_is_not_picked():
    draw = Draw(name="d", purpose="pilot", size=1, scope=9, population=9)
    rows = [(str(n), "x", [("protest", "1")], {"round": n}) for n in range(2)]
    records = records_of(
        [PROTEST], *rows, rounds=[Round("first", "training", draw), Round("then", "training")]
    )
    assert roles.sampled_and_known(records).picked.tolist() == [False, True]
    assert codes_sheet(records)["sample_purpose"].tolist() == ["pilot", "training"]


def test_neither_of_two_coders_is_favoured_where_their_passages_differ():
    def starts(first, second):
        rows = [
            (str(item), coder, [("speaker", "", {"start": start, "end": start + 4})])
            for item in range(200)
            for coder, start in ((first, 0), (second, 10))
        ]
        return settle_marks(records_of([SPEAKER], *rows)).marks["start"].tolist()

    kept = starts("anna", "ben")
    assert len(kept) == 200
    assert 80 <= kept.count(0) <= 120
    assert starts("zoe", "ben") == kept
