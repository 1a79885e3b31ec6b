"""Sentences that a model learned must not come back in the documents that score it."""

import pandas as pd
import pytest
from support import PROTEST, toy_frame

import newscoder
from newscoder import NewscoderError
from newscoder.core.recipe import Cleaning
from newscoder.dataset.sentence_codes import holds_any, load_sentence_codes, loose_sentences
from newscoder.dataset.training_set import learnable


def test_a_later_document_that_holds_a_loose_sentence_is_known():
    frame = toy_frame(30)
    sentences = ["Dockers blocked the harbour gate all night.", "He said no.", frame["text"][0]]
    table = pd.DataFrame({"text": sentences, "protest": [1, 0, 0]})
    coded = load_sentence_codes(table, newscoder.load_study(frame, variables="protest"), Cleaning())
    later = [
        "It rained. DOCKERS blocked the harbour\ngate all night! Then they left.",
        "Dockers blocked the harbour gate all day.",
        "She asked him twice and he said no.",
        "He said no",
        frame["text"][0],
    ]
    assert holds_any(later, loose_sentences(coded)).tolist() == [True, False, False, True, False]


def test_an_articles_codes_are_not_learned_as_those_of_its_sentences(tmp_path):
    newscoder.read(toy_frame(), unit="sentence", out=tmp_path / "sentences.csv")
    sentences = pd.read_csv(tmp_path / "sentences.csv", dtype=str)
    with pytest.raises(NewscoderError, match=r"Skipped protest.* topic.*so it is the article's"):
        newscoder.train(sentences, system="fast", variables=["protest", "topic"])
    nothing, (why,) = learnable(newscoder.load_study(sentences, variables="protest"), needs_one=False)
    assert not nothing.variables and "so it is the article's" in why
    sentences["protest"] = sentences["text"].isin(PROTEST).astype(int)
    usable, _ = learnable(newscoder.load_study(sentences, variables=["protest", "topic"]))
    assert [variable.name for variable in usable.variables] == ["protest"]
