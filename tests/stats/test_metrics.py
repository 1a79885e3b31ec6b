from dataclasses import replace

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

from newscoder.core.scores import Verdict, verdict
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.stats.decision import best_offsets
from newscoder.stats.metrics import score
from newscoder.stats.splits import folds, split

BINARY = Variable("v", ("0", "1"), positive="1")
PAIRS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=4, max_size=40)


@given(PAIRS, st.sampled_from(["nominal", "ordinal"]))
def test_scores_match_scikit_learn_and_the_krippendorff_package(pairs, level):
    human, model = np.array(pairs).T
    assume(len(set(human)) > 1)
    scores = score(Variable("v", tuple("abcd"), level=level), human, model)
    expected = precision_recall_fscore_support(human, model, average="macro", zero_division=0)[:3]
    assert (scores.precision, scores.recall, scores.macro_f1) == pytest.approx(expected)
    assert scores.alpha == pytest.approx(krippendorff.alpha([human, model], level_of_measurement=level))
    assert scores.alpha_ci[0] <= scores.alpha <= scores.alpha_ci[1] <= 1


def test_a_weight_counts_like_repeating_the_row():
    human, model, weights = np.array([[0, 0, 1, 1, 1], [0, 1, 1, 0, 1], [9, 1, 2, 3, 1]])
    repeated = score(BINARY, human.repeat(weights), model.repeat(weights))
    assert score(BINARY, human, model, weights=weights * 1.0).macro_f1 == pytest.approx(repeated.macro_f1)


@pytest.mark.parametrize("copies", [1, 3])
def test_the_interval_covers_the_true_alpha_also_when_rows_are_copies(copies):
    cells, random = np.array([0.86, 0.04, 0.03, 0.07]), np.random.default_rng(0)
    truth = 1 - 0.07 / (2 * 0.105 * 0.895)
    covered = []
    for _ in range(150):
        human, model = np.divmod(random.choice(4, 200, p=cells).repeat(copies), 2)
        low, high = score(BINARY, human, model, np.arange(200).repeat(copies)).alpha_ci
        covered.append(low <= truth <= high)
    assert 0.91 <= np.mean(covered) < 1


def test_a_flawless_small_sample_gets_no_interval_of_zero_width():
    codes = np.array([0] * 20 + [1] * 5)
    assert score(BINARY, codes, codes).alpha_ci[0] < 0.8


def test_scores_are_not_defined_where_people_gave_one_code():
    scores = score(BINARY, np.array([0, 0, NOT_CODED]), np.array([0, 1, 1]))
    assert (scores.n, scores.alpha, scores.macro_f1, scores.verdict) == (2, None, None, Verdict.TOO_FEW)


def test_verdicts_change_at_krippendorffs_limits():
    assert [verdict(alpha) for alpha in (0.6669, 0.667, 0.7999, 0.8)] == [
        *("unreliable", "tentative", "tentative", "reliable")
    ]


@given(
    st.lists(st.tuples(st.integers(-1, 2), st.integers(0, 12)), min_size=1, max_size=60), st.integers(0, 9)
)
def test_a_group_is_never_split(rows, seed):
    targets, groups = np.array(rows).T
    fold_of = folds(targets[:, None], groups, 5, seed)
    assert len(set(zip(groups, fold_of, strict=True))) == len(set(groups))


def test_rare_codes_of_every_variable_are_spread_evenly():
    targets = (np.random.default_rng(0).random((500, 4)) < [0.02, 0.05, 0.3, 0.5]).astype(int)
    part_of = split(targets, np.arange(500), [0.64, 0.16, 0.2], 0)
    for column in [*targets.T, np.ones(500)]:
        assert np.bincount(part_of, column) == pytest.approx(
            column.sum() * np.array([0.64, 0.16, 0.2]), abs=2
        )


def test_the_threshold_gives_the_best_expected_macro_f1():
    yes = np.random.default_rng(0).beta(0.3, 3, 400)

    def expected(given):
        sides = ((given, yes), (~given, 1 - yes))
        return np.mean([2 * share[rows].sum() / (rows.sum() + share.sum()) for rows, share in sides])

    offsets = best_offsets(np.c_[1 - yes, yes])
    chosen = np.log(yes) + offsets[1] > np.log(1 - yes) + offsets[0]
    assert expected(chosen) > max(expected(yes > cut) for cut in yes) - 0.01


def test_an_abstention_is_counted_and_is_in_no_cell():
    human, model = np.array([0, 0, 1, 1, 1, NOT_CODED]), np.array([0, 1, 1, NOT_CODED, NOT_CODED, NOT_CODED])
    scores = score(BINARY, human, model)
    assert (scores.n, scores.abstained, scores.confusion) == (3, 2, ((1, 1), (0, 1)))
    assert replace(scores, abstained=0) == score(BINARY, human[:3], model[:3])


def test_interval_alpha_is_krippendorffs():
    human, model = np.random.default_rng(0).integers(3, size=(2, 60))
    values = np.array([1, 2, 10])
    expected = krippendorff.alpha([values[human], values[model]], level_of_measurement="interval")
    assert score(Variable("v", ("1", "2", "10"), level="interval"), human, model).alpha == pytest.approx(
        expected
    )


@given(st.integers(2, 6), st.floats(0.02, 2), st.integers(0, 99))
def test_no_threshold_lets_a_very_unlikely_code_win(size, evenness, seed):
    probabilities = np.random.default_rng(seed).dirichlet([30, *[evenness] * (size - 1)], 80)
    given = (np.log(probabilities + 1e-300) + best_offsets(probabilities)).argmax(axis=1)
    assert (probabilities[np.arange(80), given] >= probabilities.max(axis=1) / 19.001).all()
