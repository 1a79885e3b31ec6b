"""The estimator on arrays, against statsmodels and against the truth of made-up archives."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from newscoder.stats import imputation
from newscoder.stats.glm import FAMILIES, LINEAR, LOGIT, Collinear, Separated
from newscoder.stats.imputation import CodedVariable, RegressionProblem
from newscoder.stats.regression import checked_fit, corrected_fit, raw_fit

THEIRS = {"linear": sm.families.Gaussian(), "logit": sm.families.Binomial(), "poisson": sm.families.Poisson()}


def made_up(family, size, random):
    """Give an outcome, a predictor of 0 and 1, and the other columns."""
    z = random.normal(size=size)
    x = 1.0 * (random.random(size) < expit(z - 1))
    eta = -0.5 + 0.8 * x + 0.4 * z
    draw = {"linear": random.normal, "logit": lambda p: random.binomial(1, p), "poisson": random.poisson}
    return 1.0 * draw[family](FAMILIES[family].mean(eta)), x, np.column_stack([np.ones(size), z])


def machine_coded(truth, checked, random, noise=0.7):
    score = expit(4 * (truth - 0.5 + noise * random.normal(size=len(truth))))
    return CodedVariable(np.where(checked, truth, np.nan), 1.0 * (score > 0.5), score[:, None], 2)


def problem_of(family, random, size=2000, checked=300, noise=0.7):
    y, x, covariates = made_up(family, size, random)
    sampled = random.permutation(size) < checked
    problem = RegressionProblem(
        family=FAMILIES[family],
        outcome=machine_coded(y, sampled, random, noise) if family == "logit" else y,
        predictors=[machine_coded(x, sampled, random, noise)],
        covariates=covariates,
        weights=sampled * size / checked,
        known=np.zeros(size, dtype=bool),
    )
    return problem, y, np.column_stack([covariates, x])


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("clustered", [False, True])
def test_with_all_items_checked_it_is_the_ordinary_robust_fit(family, clustered):
    problem, y, x = problem_of(family, np.random.default_rng(0), size=400, checked=400)
    clusters = np.arange(400) % 25 if clustered else None
    ours = corrected_fit(replace(problem, clusters=clusters)).coefficients()
    groups = {"groups": clusters if clustered else np.arange(400)}  # a cluster for each item gives HC1
    theirs = sm.GLM(y, x, THEIRS[family]).fit(cov_type="cluster", cov_kwds=groups)
    assert ours.estimate == pytest.approx(theirs.params, rel=1e-6)
    assert ours.se == pytest.approx(theirs.bse, rel=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_fixed_effects_equal_dummies_even_when_nested(family):
    problem, y, x = problem_of(family, np.random.default_rng(1), size=600, checked=600)
    state = np.arange(600) % 12
    absorbed = replace(problem, covariates=x[:, 1:2], fixed_effects=[state, state // 4])
    theirs = sm.GLM(y, np.column_stack([x[:, 1:], np.eye(12)[state]]), THEIRS[family]).fit(cov_type="HC0")
    ours = corrected_fit(absorbed).coefficients()
    assert ours.estimate == pytest.approx(theirs.params[:2], rel=1e-5)
    assert ours.se == pytest.approx(theirs.bse[:2], rel=0.02)


@pytest.mark.parametrize(("family", "noise"), [("linear", 0.5), ("logit", 0.4), ("poisson", 50)])
def test_intervals_cover_the_truth_that_raw_fits_miss(family, noise):
    random, covered = np.random.default_rng(2), []
    for _ in range(40):
        problem = problem_of(family, random, size=1500, noise=noise)[0]
        intervals = [fit(problem).coefficients().intervals[-1] for fit in (corrected_fit, raw_fit)]
        covered.append([low <= 0.8 <= high for low, high in intervals])
    corrected, raw = np.mean(covered, axis=0)
    assert corrected >= 0.87 and raw < 0.7


@pytest.mark.parametrize(("noise", "most"), [(0.25, 0.8), (50, 1.05)])
def test_a_good_machine_narrows_the_intervals_and_a_useless_one_costs_nothing(noise, most):
    random = np.random.default_rng(3)
    problems = [problem_of("logit", random, noise=noise)[0] for _ in range(10)]
    widths = [
        [np.ptp(fit(p).coefficients().intervals[-1]) for fit in (corrected_fit, checked_fit)]
        for p in problems
    ]
    corrected, alone = np.mean(widths, axis=0)
    assert corrected < most * alone


def test_a_sample_that_shows_no_mistake_does_not_make_the_machine_flawless():
    problem, y, x = problem_of("logit", np.random.default_rng(4), size=20_000, checked=100, noise=0)
    assert (corrected_fit(problem).coefficients().se > 2 * sm.Logit(y, x).fit(disp=0).bse).all()


def test_unequal_chances_are_undone_by_their_weights():
    random = np.random.default_rng(5)
    y, x, covariates = made_up("linear", 20_000, random)
    chance = np.where((y > 0) & (x == 1), 0.4, 0.05)
    sampled = random.random(len(y)) < chance
    problem = RegressionProblem(
        family=LINEAR,
        outcome=y,
        predictors=[machine_coded(x, sampled, random)],
        covariates=covariates,
        weights=sampled / chance,
        known=np.zeros(len(y), dtype=bool),
    )
    assert corrected_fit(problem).coefficients().estimate[-1] == pytest.approx(0.8, abs=0.1)


def test_dropping_unlikely_combinations_of_codes_changes_little(monkeypatch):
    random = np.random.default_rng(6)
    problem = problem_of("linear", random)[0]
    more = [machine_coded(1.0 * (random.random(2000) < 0.3), problem.weights > 0, random) for _ in range(4)]
    problem = replace(problem, predictors=[*problem.predictors, *more])
    whole = corrected_fit(problem).coefficients()
    monkeypatch.setattr(imputation, "_CASES_ANYWAY", 0)
    fit = corrected_fit(problem)
    assert len(fit.values) < 5 * 2000
    assert (abs(fit.coefficients().estimate - whole.estimate) < 1.5 * whole.se).all()


@settings(max_examples=15, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000), unit=st.sampled_from([1e-4, 1, 1e5]), origin=st.sampled_from([0, 2020]))
def test_neither_the_order_of_items_nor_a_covariates_unit_matters(seed, unit, origin):
    problem = problem_of("logit", np.random.default_rng(seed), size=600, checked=200)[0]
    order = np.random.default_rng(seed).permutation(600)

    def reordered(coded):
        return CodedVariable(coded.human[order], coded.machine[order], coded.scores[order], 2)

    other = replace(
        problem,
        outcome=reordered(problem.outcome),
        predictors=[reordered(problem.predictors[0])],
        covariates=(problem.covariates[order] + np.array([0, origin])) * [1, unit],
        weights=problem.weights[order],
    )
    first, second = (corrected_fit(each).coefficients() for each in (problem, other))
    assert second.estimate[1:] * [unit, 1] == pytest.approx(first.estimate[1:], rel=1e-3)
    assert second.se[1:] * [unit, 1] == pytest.approx(first.se[1:], rel=1e-3)


def test_the_number_of_further_items_gives_the_promised_precision():
    small = corrected_fit(
        problem_of("linear", np.random.default_rng(7), 40_000, 200, noise=50)[0]
    ).coefficients()
    more = replace(small, estimate=small.se).more_to_detect(200, 40_000)[-1]
    problem = problem_of("linear", np.random.default_rng(7), 40_000, 200 + int(more), noise=50)[0]
    assert 2.8 * corrected_fit(problem).coefficients().se[-1] == pytest.approx(small.se[-1], rel=0.2)


def test_collinear_and_separating_columns_are_named():
    problem, y, x = problem_of("logit", np.random.default_rng(8), size=300, checked=300)
    with pytest.raises(Collinear) as collinear:
        corrected_fit(replace(problem, covariates=np.column_stack([x[:, :2], 3 * x[:, 1]])))
    with pytest.raises(Separated) as separated:
        corrected_fit(
            replace(problem, family=LOGIT, covariates=np.column_stack([x[:, :2], y * (x[:, 1] > 1)]))
        )
    assert (collinear.value.columns, separated.value.columns) == ([1, 2], [2])
