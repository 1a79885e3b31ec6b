from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from newscoder.core.prediction import Prediction
from newscoder.core.recommendations import recommendation_line
from newscoder.core.variable import Variable
from newscoder.stats.metrics import score
from newscoder.stats.recommendations import Growth, recommend

BINARY = Variable("v", ("0", "1"), positive="1")
SHARES = [0.25, 0.5, 1]


def weak(rows=1000):
    random = np.random.default_rng(0)
    yes = random.beta(0.5, 1.5, rows)
    return (random.random(rows) < yes).astype(int), Prediction(np.c_[1 - yes, yes], (yes > 0.4).astype(int))


def test_the_share_to_review_does_reach_the_limit_and_far_beats_a_random_review():
    human, prediction = weak()
    ways = recommend(BINARY, scores := score(BINARY, human, prediction.codes), human, prediction)
    assert ways.alpha_after_review[0] == pytest.approx(scores.alpha, abs=1e-4)
    assert ways.alpha_after_review[-1] == 1

    def after(order):
        reviewed = np.isin(np.arange(1000), order[: round(1000 * ways.review_share)])
        return score(BINARY, human, np.where(reviewed, human, prediction.codes)).alpha

    assert after(np.argsort(prediction.confidence)) == pytest.approx(0.8, abs=0.02)
    assert after(np.arange(1000)) < 0.7


def test_no_review_is_promised_beyond_the_peoples_own_agreement():
    human, prediction = weak()
    scores = replace(score(BINARY, human, prediction.codes), people_alpha=0.7)
    ways = recommend(BINARY, scores, human, prediction)
    assert ways.review_share is None and max(ways.alpha_after_review) == pytest.approx(0.7, abs=0.001)
    assert "people's own alpha of 0.70" in recommendation_line("v", replace(scores, ways_forward=ways))


def test_the_two_codes_that_are_confused_are_offered_for_merging():
    variable, human = Variable("v", ("a", "b", "c")), np.arange(300) % 3
    given = np.where(human > 0, 1 + np.arange(300) % 2, 0)
    prediction = Prediction(np.full((300, 3), 1 / 3), given)
    ways = recommend(variable, score(variable, human, given), human, prediction)
    assert (ways.merge_codes, ways.alpha_when_merged) == (("b", "c"), 1)


def test_a_reliable_variable_needs_no_recommendation():
    human, prediction = weak()
    assert recommend(BINARY, score(BINARY, human, human), human, replace(prediction, codes=human)) is None


def test_an_exact_power_law_is_continued_exactly():
    growth = Growth.of(SHARES, [0.8 - 0.1 * share**-0.75 for share in SHARES])
    assert growth.at(3) == pytest.approx(0.8 - 0.1 * 3**-0.75) and not growth.is_noisy


@given(st.floats(0.3, 0.6), st.floats(0.04, 0.1), st.floats(1, 2.5))
def test_a_curve_that_climbs_ever_more_slowly_gives_a_forecast_that_goes_on_so(start, rise, times_before):
    scores = np.cumsum([start, times_before * rise, rise]).tolist()
    growth = Growth.of(SHARES, scores)
    assert not growth.is_noisy
    assert 0.01 <= growth.at(2) - scores[2] < rise


def test_a_flat_curve_promises_nothing():
    growth = Growth.of(SHARES, [0.7, 0.702, 0.701])
    assert not growth.is_noisy and growth.at(2) == pytest.approx(0.701, abs=0.001)


@pytest.mark.parametrize("scores", [[0.6, 0.7, 0.65], [0.7, 0.6, 0.75], [0.4, 0.7, 0.7]])
def test_a_curve_that_falls_or_stops_short_is_noisy(scores):
    assert Growth.of(SHARES, scores).is_noisy
