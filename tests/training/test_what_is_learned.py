import json

import numpy as np
import pandas as pd
import pytest
from support import PROTEST, toy_frame

import newscoder


def with_the_signal_in_the_headline(rows, seed):
    frame = toy_frame(rows, seed).drop(columns="topic")
    body = frame["text"].replace(dict.fromkeys(PROTEST, ""), regex=True)
    return frame.assign(text=body, title=np.where(frame["protest"], "Dockers go on strike", "A calm day"))


def test_headlines_are_read_in_training_evaluating_and_comparing(caplog):
    study, test = with_the_signal_in_the_headline(130, 0), with_the_signal_in_the_headline(40, 1)
    model = newscoder.train(study, system="fast")
    assert model.verdicts == {"protest": "reliable"} and "headline" in model.report.methods
    assert newscoder.compare(study, system="fast").model.verdicts == {"protest": "reliable"}
    test.loc[test["protest"].idxmax(), "protest"] = 0
    (mistake,) = newscoder.evaluate(model, test).variables["protest"].mistakes
    assert mistake.sentence == "Dockers go on strike" and "learned from headlines" not in caplog.text
    newscoder.evaluate(model, test.drop(columns="title"))
    assert "learned from headlines" in caplog.text


@pytest.mark.parametrize("system", ["fast", "tfidf"])
def test_a_code_without_examples_is_never_given_and_lowers_no_score(shared, system):
    case = shared / "cases" / "unused-codebook-code"
    fixed = {"tfidf": {"ngrams": 1, "max_features": "all", "penalty": "l2", "c": 1, "drop_stop_words": False}}
    model = newscoder.train(
        case / "study.csv", system=system, codebook=case / "codebook.toml", settings=fixed
    )
    coded = model.code(case / "archive.csv", probabilities=True).set_index("id")
    assert "health" not in set(coded["topic"]) and coded["topic_p_health"].max() == 0
    assert coded["topic"]["n4"] == "labour"
    assert model.report.variables["topic"].scores.macro_f1 > 0.95


def test_the_methods_paragraph_names_nothing_that_was_not_used():
    report = newscoder.train(toy_frame(), system="majority", keywords="rule").report
    assert (
        "keyword" not in report.methods and "onnx" not in report.methods and "headline" not in report.methods
    )
    assert "does nothing" in report.warnings[0]


def test_a_conditional_variable_is_learned_and_scored_on_the_eligible(tmp_path):
    (book := tmp_path / "book.toml").write_text(
        '[variables.protest]\n[variables.topic]\nonly_if = "protest=1"\n', "utf-8"
    )
    study, test = toy_frame(150), toy_frame(80, seed=1)
    model = newscoder.train(study, system="fast", codebook=book)
    assert model.report.variables["topic"].scores.n == study["protest"].sum()
    assert "only where protest=1" in model.report.methods
    assert newscoder.evaluate(model, test).variables["topic"].scores.n == test["protest"].sum()
    found = model.predict(test["text"])
    assert found["topic"].isna().tolist() == (found["protest"] == 0).tolist()


@pytest.fixture
def machine_coded(fast_model, tmp_path):
    newscoder.code(
        fast_model, toy_frame(120, seed=5)[["id", "text"]], with_text=True, out=tmp_path / "coded.csv"
    )
    return tmp_path / "coded.csv"


def test_machine_codes_teach_but_give_no_score(cli, machine_coded, tmp_path):
    result = cli.json("train", machine_coded, "--system", "fast", "--out", tmp_path / "m")
    assert {(entry["verdict"], entry["n"]) for entry in result["variables"].values()} == {
        ("not validated", 0)
    }
    assert result["training"]["machine_coded"] == 120
    assert "only people's codes" in cli.error("evaluate", tmp_path / "m", machine_coded)
    assert "only people's codes" in cli.error(
        "compare", machine_coded, "--system", "fast", "--out", tmp_path / "c"
    )
    newscoder.evaluate(tmp_path / "m", toy_frame(60, seed=6))
    assert set(newscoder.load_model(tmp_path / "m").verdicts.values()) == {"reliable"}


def test_beside_machine_codes_only_peoples_are_scored(machine_coded):
    report = newscoder.train([machine_coded, toy_frame(40, seed=6)], system="fast").report
    assert report.variables["protest"].scores.n == len(report.predictions) == 40
    assert "on 40 documents" in report.methods and "no part in that" not in report.methods


def test_a_teacher_that_learned_from_the_human_codes_stays_out_of_the_folds(tmp_path):
    """Its codes for near relatives of the documents would hand the folds their own random answers."""
    words = np.random.default_rng(0).choice(list("abcdefghijklmnop"), (120, 3, 7))
    texts = [" ".join(map("".join, text)) for text in words]
    human = pd.DataFrame({"id": range(120), "text": texts, "coin": np.arange(120) % 2})
    teacher = newscoder.train(pd.concat([human, human.assign(id=human["id"] + 500)]), system="fast")
    relatives = pd.DataFrame({"id": range(1000, 1240), "text": [f"{t} {end}" for t in texts for end in "xy"]})
    teacher.code(relatives, with_text=True, out=tmp_path / "coded.csv")
    model = newscoder.train([tmp_path / "coded.csv", human], system="fast", out=tmp_path / "m")
    assert abs(model.report.variables["coin"].scores.alpha) < 0.35
    assert "no part in that" in json.loads((tmp_path / "m" / "report.json").read_bytes())["methods"]


def topic_only_for_protests(rows, seed=0):
    frame = toy_frame(rows, seed)
    return frame.assign(topic=frame["topic"].where(frame["protest"] == 1))


def test_blanks_that_follow_another_code_are_refused_until_the_codebook_says_why(fast_model, tmp_path):
    study, book = topic_only_for_protests(150), tmp_path / "book.toml"
    advice = r'only_if = "protest=1" under \[variables.topic\]'
    for job in (newscoder.train, newscoder.compare):
        with pytest.raises(newscoder.NewscoderError, match=advice):
            job(study, system="fast")
    with pytest.raises(newscoder.NewscoderError, match=advice):
        newscoder.evaluate(fast_model, topic_only_for_protests(80, seed=7))
    for line, coded in (('only_if = "protest=1"', False), ('blank = "not coded"', True)):
        book.write_text(f"[variables.protest]\n[variables.topic]\n{line}\n", "utf-8")
        found = newscoder.train(study, system="fast", codebook=book).predict(study["text"])
        assert set(found["topic"][found["protest"] == 0].notna()) == {coded}
