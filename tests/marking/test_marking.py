import json
import shutil

import numpy as np
import pandas as pd
import pytest
from marked_studies import TOWNS, marked_study

import newscoder
from newscoder.coding import rows, shards
from newscoder.files.coded_meta import read_meta

ANSWER = ["id", "event", "variable", "start", "end", "text", "value"]


def answers(table):
    table = table[table["variable"] != ""][ANSWER].astype(object).fillna("").astype(str)
    return set(table.itertuples(index=False, name=None))


def read_csv(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def test_new_texts_get_their_passages_values_and_events(cli, marker, tmp_path):
    texts, truth = marked_study(30, seed=1)
    texts.drop(columns="protest").to_csv(tmp_path / "archive.csv", index=False)
    out = "--out", tmp_path / "coded.csv", "--marks-out", tmp_path / "marks.csv"
    said = cli.json("code", marker, tmp_path / "archive.csv", *out)
    found = read_csv(tmp_path / "marks.csv")
    assert len(answers(found) & answers(truth)) > 0.93 * max(len(found), len(truth))
    assert said["events"] == 30 and said["marks"]["town"] == {"verdict": "reliable", "marks": 30}
    towns = found[found["variable"] == "town"]
    assert set(towns["name"]) == set(TOWNS) and set(towns["country"]) == {"United Kingdom"}
    assert found["confidence"].astype(float).between(0, 1).all()
    meta = read_meta(tmp_path / "coded.csv")
    assert meta.marks_file == "marks.csv" and [variable.name for variable in meta.variables] == ["protest"]


def test_the_report_scores_each_variable_and_evaluate_agrees(marker):
    report, (texts, marks) = newscoder.load_model(marker).report, marked_study(30, seed=1)
    assert set(report.to_frame()["verdict"]) == {"reliable"} and len(report.variables) == 7
    assert "cross-validation" in report.methods and "GeoNames" in report.methods
    speakers = marks.index[marks["variable"] == "speaker"]
    scores = newscoder.evaluate(marker, texts, marks=marks.drop(speakers[:10])).variables["speaker"].scores
    assert (scores.marks.by_people, scores.marks.by_model, scores.marks.recall) == (20, 30, 1)
    assert scores.marks.precision == pytest.approx(2 / 3) and scores.verdict != "reliable"
    assert 0 < scores.ways_forward.review_share <= 1


def test_evaluate_takes_codes_or_marks_alone_but_never_the_models_marks(marker, tmp_path):
    texts, marks = marked_study(20, seed=1)
    assert list(newscoder.evaluate(marker, texts).variables) == ["protest"]
    texts = texts.drop(columns="protest")
    assert len(newscoder.evaluate(marker, texts, marks=marks).variables) == 6
    newscoder.code(marker, texts, marks_out=tmp_path / "marks.csv")
    with pytest.raises(newscoder.NewscoderError, match="no human codes"):
        newscoder.evaluate(marker, texts, marks=tmp_path / "marks.csv")


def test_marks_that_are_noise_are_unreliable(book):
    """A model that had seen the rows that score it would know them by heart."""
    random = np.random.default_rng(0)
    words = [list(map("".join, text)) for text in random.choice(list("abcdefghijklmnop"), (40, 12, 5))]
    texts = pd.DataFrame({"id": range(40), "text": list(map(" ".join, words))})
    starts = 6 * random.integers(12, size=40)
    marks = pd.DataFrame({"id": range(40), "variable": "speaker", "start": starts, "end": starts + 5})
    model = newscoder.train(
        texts, marks=marks, codebook=book, variables="speaker", system="fast", language="en"
    )
    assert model.verdicts == {"speaker": "unreliable"}
    assert model.report.variables["speaker"].scores.marks.f1 < 0.3


def test_the_folder_holds_plain_arrays_and_no_words_of_a_text(marker):
    for file in marker.iterdir():
        assert not any(word in file.read_bytes() for word in (b"Okafor", b"dockers marched", b"pounds on"))
    with np.load(marker / "marker.npz", allow_pickle=False) as arrays:
        assert all(arrays[name].dtype.kind in "fi" for name in arrays)
    assert json.loads((marker / "manifest.json").read_bytes())["format"] == 3


def test_a_damaged_marker_is_refused(marker, tmp_path):
    (shutil.copytree(marker, tmp_path / "model") / "marker.npz").write_bytes(b"no")
    with pytest.raises(newscoder.NewscoderError, match=r"damaged in .*marker\.npz"):
        newscoder.load_model(tmp_path / "model")


def test_odd_texts_are_marked_within_their_bounds_whatever_stands_beside_them(marker):
    model, usual = newscoder.load_model(marker), marked_study(3, seed=2)[0]
    odd = ["", " ", "?", "漢字のニュース", "\u200b", "1 " * 3000, "Leeds " * 500, usual["text"][2]]
    odd = pd.DataFrame({"id": [f"o{n}" for n in range(len(odd))], "text": odd})
    found = model.mark([odd, usual])
    texts = pd.concat([odd, usual]).set_index("id")["text"]
    for mark in found.dropna(subset="start").itertuples():
        assert texts[mark.id][mark.start : mark.end] == mark.text
    assert set(found["id"]) == set(texts.index) - {"o0", "o1"}
    assert set(found.query("id == 'o7' and variable == 'day'")["value"]) <= {""}
    beside = found[found["id"].isin(usual["id"])].reset_index(drop=True)
    pd.testing.assert_frame_equal(beside, model.mark(usual))


@pytest.fixture
def unbroken(marker, tmp_path, monkeypatch):
    """Code 24 texts in six shards."""
    monkeypatch.setattr(shards, "DOCUMENTS", 4)

    def run(name, **options):
        outs = {"out": tmp_path / f"{name}.csv", "marks_out": tmp_path / f"{name}-marks.csv"}
        coded = newscoder.code(marker, marked_study(24, seed=3)[0], **outs, **options)
        return coded, outs["marks_out"].read_bytes()

    return run


def test_an_interrupted_run_goes_on_with_its_marks(unbroken, monkeypatch):
    _, expected = unbroken("whole")
    table, calls = rows.marks_table, iter(range(99))

    def failing(*arguments):
        if next(calls) == 3:
            raise KeyboardInterrupt
        return table(*arguments)

    monkeypatch.setattr(rows, "marks_table", failing)
    with pytest.raises(KeyboardInterrupt):
        unbroken("broken")
    coded, found = unbroken("broken")
    assert coded.resumed_shards == 3 and found == expected


def test_workers_give_the_same_marks(unbroken):
    assert unbroken("workers", workers=2)[1] == unbroken("alone")[1]


def test_a_cluster_gives_the_same_marks(unbroken):
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **settings) as cluster:
        assert unbroken("cluster", scheduler=cluster.scheduler_address)[1] == unbroken("alone")[1]


def test_marks_need_a_table_of_their_own(cli, marker, tmp_path):
    marked_study(5)[0].to_csv(source := tmp_path / "archive.csv", index=False)
    out = "--out", tmp_path / "coded.csv"
    assert "--marks-out" in cli.error("code", marker, source, "-v", "speaker", *out)
    assert "another name" in cli.error("code", marker, source, *out, "--marks-out", tmp_path / "coded.csv")
    assert "also a source" in cli.error("code", marker, source, *out, "--marks-out", source, "--force")
    assert cli.json("code", marker, source, *out)["marks"] == {}


def test_a_variable_is_marked_only_where_its_condition_holds(tmp_path):
    (book := tmp_path / "book.toml").write_text(
        '[variables.protest]\n[variables.speaker]\nkind = "passage"\nonly_if = "protest=1"\n', "utf-8"
    )
    (texts, marks), (new, _) = marked_study(45), marked_study(12, seed=1)
    model = newscoder.train(texts, marks=marks[marks["variable"] == "speaker"], codebook=book, system="fast")
    assert model.report.variables["speaker"].scores.n == 30
    assert (
        model.mark(new).query("variable == 'speaker'")["id"].tolist()
        == new.query("protest == 1")["id"].tolist()
    )
