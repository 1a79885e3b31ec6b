"""Joining with a second coder, and the thresholds of rare codes, on simulated coders."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from newscoder.core.hints import Hint
from newscoder.core.prediction import Prediction
from newscoder.core.training_set import TrainingSet
from newscoder.core.variable import Variable
from newscoder.stats.decision import best_offsets, log_softmax, without_codes
from newscoder.systems.hinting import Hinting
from newscoder.text.text import Text

CODES = tuple("abcdefghijklmno")
TOPIC = Variable("topic", CODES)


def simulated(size, skill, accuracy, random):
    """Give the true codes, our calibrated prediction, and texts with the answers of a coder."""
    shares = 1 / np.arange(2, len(CODES) + 2)
    truth = random.choice(len(CODES), size, p=shares / shares.sum())
    signal = skill * np.eye(len(CODES))[truth] + random.normal(size=(size, len(CODES)))
    chances = np.exp(log_softmax(skill * signal + np.log(shares)))
    answers = np.where(random.random(size) < accuracy, truth, random.choice(len(CODES), size))
    texts = [Text("", hints={"topic": Hint(CODES[answer])}) for answer in answers]
    return truth, Prediction(chances, chances.argmax(axis=1)), answers, texts


@pytest.mark.parametrize(("coded", "skill", "accuracy"), [(20, 0.5, 0.75), (60, 1, 0.75), (400, 2.5, 0.05)])
def test_the_two_together_are_no_worse_than_the_better_one(coded, skill, accuracy):
    leads = []
    for random in map(np.random.default_rng, range(5)):
        truth, ours, _, texts = simulated(coded, skill, accuracy, random)
        data = TrainingSet(texts, [TOPIC], truth[:, None], np.arange(coded), np.full(coded, -1))
        hinting, untaught = Hinting.fit(data, {"topic": ours}), np.setdiff1d(range(len(CODES)), truth)
        truth, ours, answers, texts = simulated(2000, skill, accuracy, random)
        ours = without_codes(ours, untaught.tolist())
        both = hinting.join({"topic": ours}, [TOPIC], texts, hinting.share, None)["topic"].codes
        assert (both == answers)[np.isin(both, untaught)].all()
        joined, *alone = (f1_score(truth, codes, average="macro") for codes in (both, ours.codes, answers))
        leads.append(joined - max(alone))
    assert np.mean(leads) > -0.01


def test_the_threshold_of_a_rare_code_hardly_depends_on_the_sample():
    found = [
        best_offsets(simulated(300, 2, 0, np.random.default_rng(seed))[1].probabilities) for seed in range(8)
    ]
    assert np.mean(found, axis=0)[-1] > 0.3
    assert np.std(found, axis=0).max() < 0.25


def test_useless_scores_still_give_both_of_two_common_codes():
    yes = 0.45 + np.random.default_rng(0).normal(0, 0.003, 300)
    probabilities = np.c_[1 - yes, yes]
    assert 0.2 < (np.log(probabilities) + best_offsets(probabilities)).argmax(axis=1).mean() < 0.8
