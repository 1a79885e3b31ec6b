"""Sentences that a model learned must not come back in the documents that score it."""

import pandas as pd
from support import toy_frame

import newscoder
from newscoder.core.recipe import Cleaning
from newscoder.dataset.sentence_codes import holds_any, load_sentence_codes, loose_sentences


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
