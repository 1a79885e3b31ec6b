"""Helpers that tests share. Generated texts test paths, and are no evidence of accuracy."""

import os

import numpy as np
import pandas as pd
import pytest

from newscoder.core.options import StudyOptions
from newscoder.core.recipe import Cleaning
from newscoder.core.training_set import TrainingSet
from newscoder.core.variable import Variable
from newscoder.dataset.load_study import load_codes
from newscoder.text.text import Text

FILLER = """council market river school winter budget garden bridge museum harbour train village morning
library farmer doctor theatre street window letter summer forest island station kitchen engine painter"""
PROTEST = ["Protesters marched with banners.", "Workers went on strike.", "Demonstrators blocked the road."]
TOPICS = {
    "health": "The hospital treated patients.",
    "money": "The bank raised interest rates.",
    "sport": "The team won the football match.",
}
VARIABLES = [Variable("protest", ("0", "1"), positive="1"), Variable("topic", tuple(TOPICS))]


def need(condition, reason):
    """Skip for want of data or a system package. In CI, where everything must run, fail."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def toy_frame(rows=90, seed=0):
    """An easy study: id, text, protest (0 or 1, 30% positive) and topic (three codes)."""
    random = np.random.default_rng(seed)
    records = []
    for row in range(rows):
        protest, topic = int(random.random() < 0.3), str(random.choice(list(TOPICS)))
        sentences = [" ".join(random.choice(FILLER.split(), 7)).capitalize() + "." for _ in range(2)]
        sentences += [TOPICS[topic], *([str(random.choice(PROTEST))] * protest)]
        text = " ".join(random.permutation(sentences))
        records.append({"id": f"d{seed}-{row:03}", "text": text, "protest": protest, "topic": topic})
    return pd.DataFrame(records)


def toy_training_set(rows=90, seed=0, cleaning=None):
    frame = toy_frame(rows, seed)
    targets = np.column_stack([frame["protest"], frame["topic"].map(list(TOPICS).index)])
    texts = [Text(text, cleaning or Cleaning()) for text in frame["text"]]
    return TrainingSet(texts, VARIABLES, targets, np.arange(rows), np.full(rows, -1))


def as_bytes(texts):
    """A computation that another process can import."""
    return [text.encode() for text in texts]


def load_sheets(sheets, codebook=None, options=None):
    """Read coding sheets as `agreement` does: without texts."""
    return load_codes(sheets, codebook, options or StudyOptions())[0]
