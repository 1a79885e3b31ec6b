"""`regress`, from tables as people have them."""

import json

import docx
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import newscoder
from newscoder import NewscoderError
from newscoder.regression.formula import parse_formula

SIZE = 3000
CODED = ["protest", "police", "topic"]


@pytest.fixture(scope="module")
def truth():
    random = np.random.default_rng(0)
    days = pd.Timestamp("2019-01-01") + pd.to_timedelta(random.integers(1400, size=SIZE), "D")
    frame = pd.DataFrame({"id": [f"n{n}" for n in range(SIZE)], "date": days.strftime("%Y-%m-%d")})
    frame["outlet"] = random.choice(["Herald", "Post", "Times"], SIZE)
    frame["state"] = random.choice([f"s{n}" for n in range(35)], SIZE)
    frame["words"], frame["topic"] = (
        random.integers(50, 900, SIZE),
        random.choice(["art", "law", "war"], SIZE),
    )
    frame["protest"] = random.binomial(1, np.where(frame["outlet"] == "Post", 0.45, 0.25))
    frame["police"] = random.binomial(1, expit(-1 + 1.5 * frame["protest"] + 0.001 * frame["words"]))
    frame["shares"] = random.poisson(np.exp(0.5 + 0.6 * frame["protest"]))
    return frame


@pytest.fixture(scope="module")
def coded(truth):
    """A classifier that gives a fifth of the items another item's codes."""
    random = np.random.default_rng(1)
    wrong = {
        name: truth[name].where(random.random(SIZE) > 0.2, random.permutation(truth[name])) for name in CODED
    }
    return truth.assign(**wrong)


@pytest.fixture(scope="module")
def sheet(truth):
    return truth[["id", *CODED]].sample(400, random_state=2).assign(sample_weight=SIZE / 400)


def terms(regression, marginal=False):
    return regression.to_frame(marginal).set_index("term")


def test_a_coded_predictor_is_corrected_and_the_folder_has_all_for_a_paper(
    cli, tmp_path, truth, coded, sheet
):
    coded.to_csv(tmp_path / "coded.csv", index=False)
    sheet.to_excel(tmp_path / "check.xlsx", index=False)
    formula, out = "police ~ protest + outlet", tmp_path / "fit"
    arguments = ["--codes", tmp_path / "check.xlsx", "--formula", formula, "--family", "logit", "--out", out]
    rows = {
        row["term"]: row for row in cli.json("regress", tmp_path / "coded.csv", *arguments)["coefficients"]
    }
    assert list(rows) == ["Intercept", "protest", "outlet[T.Post]", "outlet[T.Times]"]
    true, raw = (smf.logit(formula, frame).fit(disp=0).params["protest"] for frame in (truth, coded))
    assert rows["protest"]["ci"][0] < true < rows["protest"]["ci"][1]
    assert rows["protest"]["raw"] == pytest.approx(raw) and raw < rows["protest"]["ci"][0]
    assert rows["protest"]["checked_only_se"] > rows["protest"]["se"]
    assert json.loads((out / "record.json").read_text())["command"] == "regress"
    assert (
        docx.Document(out / "tables.docx").tables[0].cell(2, 1).text == f"{rows['protest']['estimate']:.3f}"
    )
    assert "design-based supervised learning" in (out / "report.html").read_text()
    assert (out / "charts" / "coefficients.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("shares ~ protest * outlet + log(words)", "shares ~ protest * outlet + np.log(words)"),
        ("I(topic == 'war') ~ (protest + police)^2 - 1", "I(1 * (topic == 'war')) ~ protest * police - 1"),
        ("police ~ relevel(topic, ref = 'law')", "police ~ C(topic, Treatment('law'))"),
        ("police ~ factor(year) + I(words^2 / 100)", "police ~ C(date.str[:4]) + I(words**2 / 100)"),
        (
            "police ~ year + I(date >= '2021-03')",
            "police ~ date.str[:4].astype(int) + I(1 * (date >= '2021-03'))",
        ),
        ("police ~ I(topic %in% c('art', 'law') & !protest)", "police ~ I((topic != 'war') * (1 - protest))"),
        ("Police ~ scale(WORDS)", "police ~ I((words - words.mean()) / words.std())"),
    ],
)
def test_formulas_mean_what_they_mean_in_r(truth, coded, ours, theirs):
    found = terms(newscoder.regress(coded, truth[["id", *CODED]], ours))
    expected = smf.ols(theirs, truth).fit(cov_type="HC1")
    assert sorted(found["estimate"]) == pytest.approx(sorted(expected.params), rel=1e-6)
    assert sorted(found["se"]) == pytest.approx(sorted(expected.bse), rel=1e-5)


def test_poisson_takes_an_offset_fixed_effects_and_clusters(truth, coded):
    formula = "shares ~ protest + offset(log(words)) | state"
    found = newscoder.regress(coded, truth[["id", *CODED]], formula, family="poisson", cluster="state")
    model = smf.poisson("shares ~ protest + state", truth, offset=np.log(truth["words"]))
    expected = model.fit(disp=0, cov_type="cluster", cov_kwds={"groups": pd.factorize(truth["state"])[0]})
    assert terms(found)["estimate"].to_dict() == pytest.approx({"protest": expected.params["protest"]})
    assert found.coefficients[0].se == pytest.approx(expected.bse["protest"], rel=0.01)


def test_marginal_effects_equal_those_of_statsmodels(truth, coded):
    formula = "police ~ protest + words"
    found = terms(newscoder.regress(coded, truth[["id", *CODED]], formula, family="logit"), marginal=True)
    expected = smf.logit(formula, truth).fit(disp=0, cov_type="HC0").get_margeff(dummy=True)
    assert list(found["estimate"]) == pytest.approx(expected.margeff, rel=1e-4)
    assert list(found["se"]) == pytest.approx(expected.margeff_se, rel=0.01)


PUBLISHED = [
    (
        "PanChen",
        "logit",
        "SendOrNot ~ countyWrong + prefecWrong + connect2b + prevalence + regionj + groupIssue",
    ),
    ("data_lm", "linear", "Y ~ X1 + X2 + X3 + X4 + X5"),
    ("data_logit", "logit", "Y ~ X1 + X2 + X4"),
    ("data_felm", "linear", "log_pcap ~ log_gsp + log_pc + unemp | state"),
]
FIGURES = {
    "PanChen": "2.0978 .3621 -.2617 .2230 -1.1162 .2970 -.0788 .1197 -.3271 .1520 .1253 .4566 -2.3222 .3597",
    "data_lm": ".6450 .0714 2.1293 .0685 2.1033 .0645 .0448 .0687",
    "data_logit": "-.7386 .1000 .2208 .1044 .0242 .0974 .2742 .1022",
    "data_felm": ".0031 .0020 .5357 .0419 .0067 .0021",
}


@pytest.mark.parametrize(("name", "family", "formula"), PUBLISHED)
def test_the_fits_published_with_dsl_are_matched(shared, name, family, formula):
    """The sheet repeats the covariates, which must not pass for coded variables."""
    data = pd.read_csv(shared / "regression" / f"{name}.csv")
    machine = {column.removeprefix("pred_"): data[column] for column in data if column.startswith("pred_")}
    cluster = "state" if "state" in data else None
    sheet = data.dropna()[["id", *machine] if cluster else data.columns]
    fit = newscoder.regress(
        data.assign(**machine), sheet, formula, family=family, cluster=cluster, random=True
    )
    assert list(fit.coded) == [name for name in parse_formula(formula).columns if name in machine]
    for row, (estimate, se) in zip(
        fit.coefficients, np.reshape(FIGURES[name].split(), (-1, 2)).astype(float), strict=False
    ):
        assert abs(row.estimate - estimate) < se and row.se < 1.15 * se


def test_a_score_serves_where_people_said_0_or_1(truth, coded, sheet):
    scores = 50 + 40 * truth["protest"] + np.random.default_rng(3).normal(0, 12, SIZE)
    row = newscoder.regress(coded.assign(protest=scores), sheet, "shares ~ protest").coefficients[1]
    assert row.ci[0] < smf.ols("shares ~ protest", truth).fit().params["protest"] < row.ci[1]
    assert row.se < 0.7 * row.checked_only_se


def test_known_items_count_as_they_are_and_the_sample_stands_for_the_rest(truth, coded):
    known = truth[(truth["protest"] == 1) & (truth["police"] == 0)].head(200)[["id", *CODED]]
    sample = truth[~truth["id"].isin(known["id"])].sample(600, random_state=4)[["id", *CODED]]
    fit = newscoder.regress(coded, sample, "police ~ protest", known=known, random=True)
    row = fit.coefficients[1]
    assert (fit.known, fit.checked) == (200, 600)
    assert row.ci[0] < smf.ols("police ~ protest", truth).fit().params["protest"] < row.ci[1]


def test_under_only_if_the_model_is_about_the_items_that_truly_meet_it(tmp_path, truth, coded):
    book = tmp_path / "codebook.toml"
    book.write_text(
        '[variables.protest]\ncodes = [0, 1]\n[variables.police]\ncodes = [0, 1]\nonly_if = "protest=1"'
    )
    machine, people = (
        frame.assign(police=frame["police"].where(frame["protest"] == 1)) for frame in (coded, truth)
    )
    fit = newscoder.regress(
        machine, people[["id", *CODED]].sample(1200, random_state=5), "police ~ 1", codebook=book, random=True
    )
    row = fit.coefficients[0]
    assert row.ci[0] < people["police"].mean() < row.ci[1] and row.raw < row.ci[0]


def test_a_condition_on_a_coded_variable_is_corrected_too(truth, coded):
    sheet = truth[["id", *CODED]].sample(1200, random_state=5)
    (row,) = newscoder.regress(coded, sheet, "police ~ 1", where="protest=1", random=True).coefficients
    assert row.raw < row.ci[0] < truth.query("protest == 1")["police"].mean() < row.ci[1]


def test_a_sheet_without_weights_must_be_declared_random(coded, sheet):
    with pytest.raises(NewscoderError, match="--random"):
        newscoder.regress(coded, sheet.drop(columns="sample_weight"), "police ~ protest")


def test_the_interval_holds_however_a_few_blanks_in_the_sample_are_filled(coded, sheet):
    def interval(police):
        return newscoder.regress(coded, sheet.assign(police=police), "police ~ protest").coefficients[1].ci

    gaps = np.isin(np.arange(len(sheet)), range(10, 200, 12))
    low, high = interval(sheet["police"].mask(gaps))
    fillings = [
        interval(sheet["police"].mask(gaps, each)) for each in (sheet["protest"], 1 - sheet["protest"])
    ]
    assert low < fillings[1][0] + 0.01 and high > fillings[0][1] - 0.01


def test_names_with_spaces_words_for_codes_and_blanks(coded, sheet):
    def as_typed(frame):
        return frame.assign(protest=frame["protest"].map({0: "No", 1: "Yes"})).rename(
            columns={"protest": "any protest"}
        )

    holes = coded.assign(words=coded["words"].astype(str).where(coded.index >= 7, "NA"))
    plain = newscoder.regress(holes, sheet, "police ~ protest + words")
    assert (plain.items, plain.dropped) == (SIZE - 7, {"words": 7})
    for name in ("`any protest`", "any protest", "'any protest'"):
        typed = newscoder.regress(as_typed(holes), as_typed(sheet), f"police ~ {name} + words")
        assert terms(typed)["estimate"]["any protest"] == pytest.approx(plain.coefficients[1].estimate)


def test_a_level_without_checked_items_gets_no_estimate(coded, sheet):
    new = coded["outlet"].where(coded["id"].isin(sheet["id"]) | (coded.index > 60), "Weekly")
    found = terms(newscoder.regress(coded.assign(outlet=new), sheet, "protest ~ outlet"))
    assert found.index[found["se"].isna()].tolist() == ["outlet[T.Weekly]"]


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        (
            "police ~ protest + words + I(2 * words)",
            {},
            r"I\(2 \* words\) is collinear: it follows from words",
        ),
        ("police ~ protest + outlet | outlet", {}, "follows from the fixed effects"),
        ("I(shares > 3) ~ protest + I(shares > 5)", {"family": "logit"}, r"Separation.*I\(shares > 5\)"),
        ("police ~ protest", {"cluster": "outlet"}, "only 3 clusters"),
        ("shares ~ protest", {"family": "logit"}, "needs an outcome of 0 and 1"),
        ("topic ~ words", {}, r"I\(topic == 'art'\)"),
        ("police ~ I(topic == 'sport')", {}, 'never has the value "sport"'),
        ("police ~ log(shares)", {}, r"log\(x \+ 1\)"),
        ("police ~ outlett", {}, "no column"),
        ("police ~ id", {}, "about 3,001 terms"),
        ("shares ~ words", {}, "nothing to correct"),
        ("shares ~ protest_corrected", {}, "Write protest itself"),
        ("shares ~ scale(protest)", {}, "a machine coded it"),
        ("shares ~ I(protest & police & words > 880)", {}, "too few cases"),
        ("police ~ protest + (1 | state)", {}, "fixed effects"),
        ("police = protest", {}, "needs an outcome"),
        ("y ~ " + "*".join("abcdefghijklmnopqrstuvwx"), {}, "too many terms"),
    ],
)
def test_what_cannot_be_fitted_is_named(coded, sheet, formula, options, message):
    with pytest.raises(NewscoderError, match=message):
        newscoder.regress(coded, sheet, formula, **options)


@pytest.mark.parametrize(
    "term",
    ["open('{}', 'w')", "I(__import__('os').mkdir('{}'))", "I(words.to_csv('{}'))", "{{open('{}', 'w')}}"],
)
def test_a_formula_runs_no_code(tmp_path, coded, sheet, term):
    with pytest.raises(NewscoderError):
        newscoder.regress(coded, sheet, f"police ~ protest + {term.format((tmp_path / 'made').as_posix())}")
    assert not list(tmp_path.iterdir())


@given(st.lists(st.sampled_from([*"ab12()+-*/:^~|,.!=`' ", "I(", "log(", "%in%", "=="]), max_size=10))
def test_any_formula_is_read_or_refused_with_a_message(pieces):
    try:
        assert parse_formula("y ~ " + "".join(pieces)).outcome.label == "y"
    except NewscoderError as error:
        assert "formula" in str(error)


def test_a_covariate_is_the_same_from_a_frame_and_from_a_file_with_decimal_commas(tmp_path, sheet, coded):
    """The archive is read in parts, and only the last has a comma."""
    archive = pd.concat(
        [coded, *(coded.assign(id=coded["id"] + tag) for tag in "abcdefg")], ignore_index=True
    )
    archive["length"] = archive["words"].where(archive.index != 5).add((archive.index > 23_000) / 2)
    typed = archive["length"].map("{:g}".format).str.replace(".", ",").replace("nan", "")
    archive.assign(length=typed).to_csv(tmp_path / "coded.csv", sep=";", index=False)
    fits = [newscoder.regress(one, sheet, "police ~ length") for one in (archive, tmp_path / "coded.csv")]
    assert fits[0].coefficients == fits[1].coefficients
    assert fits[0].dropped == fits[1].dropped == {"length": 1}


def test_covariates_may_come_from_another_table_which_replaces_no_code(tmp_path, truth, coded, sheet):
    truth[::-1].to_csv(tmp_path / "more.csv", index=False)
    formula = "police ~ protest + outlet + year"
    joined = newscoder.regress(coded[["id", *CODED]], sheet, formula, metadata=tmp_path / "more.csv")
    assert joined.coefficients == newscoder.regress(coded, sheet, formula).coefficients


def test_a_total_an_error_cell_or_a_stray_word_never_changes_the_model(tmp_path, coded, sheet):
    rows = coded[["id", "protest"]].assign(size=(coded.index % 7 + 0.5).astype(str))

    def fit(frame):
        frame.to_csv(tmp_path / "coded.csv", index=False)
        return terms(newscoder.regress(tmp_path / "coded.csv", sheet, "protest ~ size"))["estimate"].to_dict()

    def with_cell(text):
        return rows.assign(size=[*rows["size"][:-1], text])

    total = pd.DataFrame({"id": ["Total"], "protest": [321], "size": ["9876.5"]})
    assert fit(pd.concat([rows, total])) == pytest.approx(fit(rows))
    assert fit(with_cell("#DIV/0!")) == pytest.approx(fit(with_cell("")))
    with pytest.raises(NewscoderError, match="about 3"):
        fit(with_cell("about 3"))
