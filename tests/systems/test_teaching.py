from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import toy_frame, toy_training_set
from tiny_models import DEFINITIONS, tiny_deberta

import newscoder
from newscoder.core.context import Context
from newscoder.core.recipe import Cleaning
from newscoder.dataset.training_set import uncoded_texts
from newscoder.systems.best import Best
from newscoder.systems.ensemble.teaching import with_uncoded
from newscoder.text.text import Text

TOPICS = {code: DEFINITIONS[code] for code in toy_training_set(1).variables[1].codes}


@pytest.fixture
def best(bert, tmp_path):
    return Best(bert, entailment=str(tiny_deberta(tmp_path)))


def defined(only_if=""):
    data = toy_training_set(80)
    protest, topic = data.variables
    variables = [protest, replace(topic, code_definitions=TOPICS, only_if=only_if)]
    return replace(data, variables=variables, uncoded=toy_training_set(60, seed=3).texts)


def test_words_that_only_uncoded_texts_have_are_learned_from_the_teacher(best, reloaded):
    data, truth = defined(), toy_training_set(60, seed=3).targets[:, 1]
    words = ["Zyxwv zyxwv.", "Qjkbf qjkbf.", "Mmuuo mmuuo."]
    uncoded = [Text(f"{text.original} {words[code]}") for text, code in zip(data.uncoded, truth, strict=True)]
    teacher, student = (best.fit(replace(data, uncoded=texts), Context()) for texts in ([], uncoded))
    new = [Text(word) for word in words]
    before, after = (
        fitted.quick["ngrams"].scores(new, Context())[:, 1:, 0]
        for fitted in (teacher, reloaded(best, student))
    )
    assert after.argmax(axis=1).tolist() == [0, 1, 2]
    assert (after.diagonal() > before.diagonal() + 0.05).all()
    assert (student.out_of_fold["topic"].probabilities == teacher.out_of_fold["topic"].probabilities).all()


def test_an_uncoded_text_teaches_only_judged_variables_whose_condition_it_meets(best):
    data, protests = defined("protest=1"), toy_training_set(60, seed=3).targets[:, 0]
    _, task = with_uncoded(data, best.fit(replace(data, uncoded=()), Context()), Context())
    assert not task.weights[80:, 0].any()
    assert ((task.weights[80:, 1] > 0) == protests).all()
    assert task.answers[80:, 1:].sum(axis=1) == pytest.approx(np.ones(60), abs=1e-5)


def test_the_sample_of_uncoded_texts_is_bounded_and_has_no_kin_of_a_coded_one():
    coded = toy_frame(30).assign(group=lambda frame: "of " + frame["id"])
    others = pd.DataFrame({"id": [f"u{n}" for n in range(1200)], "text": [f"Text {n}." for n in range(1200)]})
    texts = pd.concat([coded[["id", "text", "group"]], others])
    codes = coded[["id", "protest"]]
    samples = [newscoder.load_study(rows, codes=codes).uncoded for rows in (texts, texts[::-1])]
    assert len(samples[0]) == 1000
    assert [each.id for each in samples[0]] == [each.id for each in samples[1]]

    kin = pd.DataFrame(
        {
            "id": ["copy", "sibling", "apart"],
            "text": [coded["text"][0].upper(), "Of the same story.", "Another."],
            "group": ["", coded["group"][1], ""],
        }
    )
    study = newscoder.load_study(pd.concat([texts[:30], kin]), codes=codes)
    assert [text.original for text in uncoded_texts(study, Cleaning())] == ["Another."]


@pytest.mark.parametrize("in_one_table", [False, True])
def test_train_teaches_in_every_fold_and_says_so(best, tmp_path, monkeypatch, in_one_table):
    lines = "".join(f'{code} = "{definition}"\n' for code, definition in TOPICS.items())
    (tmp_path / "book.toml").write_text(f"[variables.topic.definitions]\n{lines}")
    frame, sizes = toy_frame(100).drop(columns="protest"), []
    monkeypatch.setattr(
        "newscoder.systems.best.with_uncoded",
        lambda data, *others: sizes.append(len(data.uncoded)) or with_uncoded(data, *others),
    )
    given = {"study": frame[["id", "text"]], "codes": frame[["id", "topic"]][:60]}
    if in_one_table:
        given = {"study": frame.assign(topic=frame["topic"][:60])}
    model = newscoder.train(
        **given,
        codebook=tmp_path / "book.toml",
        system=f"best:{best.model}",
        settings={"entailment": best.entailment},
        out=tmp_path / "model",
    )
    assert sizes == [40] * 16
    assert model.report.to_frame()["n"].tolist() == [60]
    assert "its own predictions for 40 uncoded texts" in (tmp_path / "model" / "report.html").read_text()
