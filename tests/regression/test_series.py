"""`regress --series`: equal to statsmodels where people coded all, and corrected where a machine did."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import sparse
from scipy.signal import lfilter
from scipy.special import expit

import newscoder
from newscoder import NewscoderError
from newscoder.regression.series.table import read_series
from newscoder.stats.cell_counts import Placement, count_in_cells
from newscoder.stats.imputation import CodedVariable
from newscoder.stats.series import Dependence, SeriesProblem, corrected_series_fit
from newscoder.stats.series_model import SeriesModel

DAYS = pd.date_range("2021-01-04", periods=420)
REGIONS = ["East", "North", "South", "West"]


def wandering(random, size, memory=0.6):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=size))


@pytest.fixture(scope="module")
def items():
    """Coverage comes in bursts, and the machine misses many stories."""
    random = np.random.default_rng(0)
    day = np.repeat(np.arange(len(DAYS)), random.poisson(20, len(DAYS)))
    hope = random.random(len(day)) < expit(-1.5 + 1.2 * wandering(random, len(DAYS), 0.7))[day]
    chance = expit(2 * hope - 2 + random.normal(size=len(day)))
    columns = {"date": DAYS[day].strftime("%Y-%m-%d"), "region": random.choice(REGIONS, len(day))}
    columns |= {
        "truth": hope * 1,
        "hope": (chance > 0.5) * 1,
        "hope_confidence": np.maximum(chance, 1 - chance),
    }
    return pd.DataFrame({"id": [f"a{n}" for n in range(len(day))], **columns})


@pytest.fixture(scope="module")
def daily(items):
    random = np.random.default_rng(1)
    table = items.groupby("date", as_index=False).agg(x=("truth", "sum"), n=("truth", "size"))
    noise, rain = wandering(random, len(table)), random.random(len(table))
    calls = (100 + 2 * table["x"] + 5 * rain + 4 * noise).round()
    return table.assign(
        rain=rain, calls=calls, deaths=random.poisson(np.exp(2.3 + 0.03 * table["x"] + noise / 5))
    )


def fit(items, series, formula, checked=None, **options):
    codes = items[["id", "truth"]].rename(columns={"truth": "hope"})
    sheet = codes.sample(checked or len(codes), random_state=0)
    sheet["sample_weight"] = len(codes) / len(sheet)
    return newscoder.regress(items.drop(columns="truth"), sheet, formula, series=series, **options)


def figures(result):
    return result.to_frame().set_index("term")


def hac(result):
    return {"cov_type": "HAC", "cov_kwds": {"maxlags": result.over_time.max_lag, "use_correction": True}}


@pytest.mark.parametrize("family", ["linear", "poisson", "negbin"])
def test_with_all_items_coded_by_people_the_figures_are_those_of_statsmodels(items, daily, family):
    ours = fit(items, daily, "deaths ~ count(hope) + lag(count(hope), 1) + rain", family=family, per="day")
    data = daily.assign(before=daily["x"].shift()).dropna()
    formula = "deaths ~ x + before + rain"
    if family == "negbin":
        alpha = smf.negativebinomial(formula, data).fit(disp=0, method="newton", maxiter=200).params["alpha"]
        assert ours.over_time.dispersion == pytest.approx(alpha, rel=1e-4)
        model = smf.glm(formula, data, family=sm.families.NegativeBinomial(alpha=alpha))
    else:
        model = smf.ols(formula, data) if family == "linear" else smf.poisson(formula, data)
    theirs = model.fit(**hac(ours))
    assert figures(ours)["estimate"].tolist() == pytest.approx(theirs.params.tolist(), rel=1e-4)
    assert figures(ours)["se"].tolist() == pytest.approx(theirs.bse.tolist(), rel=1e-3)
    assert "no correction was needed" in ours.methods


def test_lags_are_summed_and_the_calendar_comes_from_the_dates(items, daily):
    ours = fit(items, daily, "calls ~ lag(share(hope), 0:2) + weekday + trend")
    shares = {f"l{lag}": (daily["x"] / daily["n"]).shift(lag) for lag in range(3)}
    data = daily.assign(**shares, weekday=DAYS.day_of_week, trend=np.arange(len(DAYS)) / 365.2425).dropna()
    theirs = smf.ols("calls ~ l0 + l1 + l2 + C(weekday) + trend", data).fit(**hac(ours))
    total, (effect,) = theirs.t_test("l0 + l1 + l2 = 0"), ours.over_time.effects
    assert (effect.term, effect.unit) == ("sum of lag(share(hope), 0:2)", "percentage point")
    assert (100 * effect.estimate, 100 * effect.se) == pytest.approx((total.effect.item(), total.sd.item()))
    assert figures(ours).loc["trend", "estimate"] == pytest.approx(theirs.params["trend"])
    assert figures(ours).loc["weekday[T.Sunday]", "estimate"] == pytest.approx(
        theirs.params["C(weekday)[T.6]"]
    )
    assert [each.term for each in ours.over_time.placebo] == ["sum of lag(share(hope), -2:-1)"]


def test_regions_have_fixed_effects_an_offset_and_errors_summed_over_them(items):
    weeks = items.assign(date=pd.to_datetime(items["date"]).dt.to_period("W").dt.start_time)
    table = weeks.groupby(["region", "date"], as_index=False).agg(x=("truth", "sum"))
    table["people"] = 1000 + 10 * np.arange(len(table))
    table["deaths"] = np.random.default_rng(0).poisson(table["people"] / 100 * np.exp(0.02 * table["x"]))
    series = table.assign(region=table["region"].str.upper()).sample(frac=1, random_state=0)
    formula = "deaths ~ count(hope) + offset(log(people)) | region"
    ours = fit(items, series, formula, family="poisson", per="week", by="region")
    settings = {
        "time": pd.factorize(table["date"])[0],
        "maxlags": ours.over_time.max_lag,
        "use_correction": "hac",
    }
    theirs = smf.poisson("deaths ~ x + region", table, exposure=table["people"]).fit(
        cov_type="hac-groupsum", cov_kwds=settings
    )
    (effect,) = ours.over_time.effects
    assert (effect.rate_ratio, effect.se) == pytest.approx(
        (np.exp(theirs.params["x"]), theirs.bse["x"]), rel=1e-4
    )


def test_the_sample_removes_the_bias_of_the_machines_counts_and_widens_the_interval(items, daily):
    exact, row = (figures(fit(items, daily, "calls ~ count(hope) + rain", n)).iloc[1] for n in (None, 1500))
    assert row["raw_ci_low"] > 2.3
    assert row["ci_low"] < 2 < row["ci_high"] < row["raw"]
    assert row["se"] > 1.2 * exact["se"]


def test_a_coded_count_can_be_the_outcome(items, daily):
    series = daily.assign(news=daily["x"] + np.random.default_rng(0).normal(0, 2, len(daily)))
    truth = smf.ols("x ~ news", series).fit().params["news"]
    row = figures(fit(items, series, "count(hope) ~ news", 1500)).iloc[1]
    assert row["raw_ci_high"] < row["ci_low"] < truth < row["ci_high"]


def test_the_excess_after_a_date_is_set_against_the_other_periods(items, daily):
    window = daily["date"].between("2021-08-11", "2021-08-20")
    series = daily.assign(calls=daily["calls"] + 50 * window)
    excess = fit(
        items, series, "calls ~ count(hope) + rain", after="11 August 2021", window=10
    ).over_time.excess
    expected = smf.ols("calls ~ rain", series[~window]).fit().predict(series[window]).sum()
    assert (excess.observed, excess.expected) == pytest.approx((series["calls"][window].sum(), expected))
    assert 0 < excess.ci[0] < 500 < excess.ci[1]


@pytest.mark.parametrize(("family", "truth"), [("poisson", 0.03), ("negbin", 0.03), ("linear", 2)])
def test_suppressed_cells_are_neither_zero_nor_simply_left_out(items, daily, family, truth):
    outcome, limit = ("calls", 110) if family == "linear" else ("deaths", 10)
    whole = figures(fit(items, daily, f"{outcome} ~ count(hope)", family=family)).iloc[1]["estimate"]
    found = {}
    for mark in (f"<{limit}", "Suppressed", ""):
        series = daily.assign(y=daily[outcome].astype(str).mask(daily[outcome] < limit, mark))
        found[mark] = figures(fit(items, series, "y ~ count(hope)", family=family)).iloc[1]
    row = found["Suppressed"]
    assert (
        row["estimate"] == pytest.approx(found[f"<{limit}"]["estimate"])
        and row["ci_low"] < truth < row["ci_high"]
    )
    assert abs(row["estimate"] - whole) < abs(found[""]["estimate"] - whole) / 2


@pytest.fixture(scope="module")
def long_items(items):
    """The same items, spread over five years."""
    days = pd.Timestamp("2015-01-01") + pd.to_timedelta(np.arange(len(items)) * 1826 // len(items), "D")
    return items.assign(date=days.strftime("%Y-%m-%d"))


MONTHS = pd.date_range("2015-01-01", periods=60, freq="MS")
DEATHS = np.random.default_rng(0).integers(900, 1300, 60)


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("Year,Month,Deaths", "{0.year},{0.month},{1}"),
        ("Year,Month,Deaths", '{0.year},{0:%B},"{1:,}"'),
        ("Jahr;Monat;Deaths", "{0.year};{0:%b};{1}*"),
        ("Month,Deaths", "{0:%b}-{0:%y},{1}"),
        ("Month,Deaths", '"{0:%b}., {0.year}",{1}'),
        ("date,Deaths", "{0.year}M{0:%m},{1}"),
        ("Period\tDeaths", "{0:%m}/{0.year}\t{1}"),
    ],
)
def test_a_series_is_read_as_agencies_publish_it(long_items, tmp_path, header, line):
    separator = next(sign for sign in ",;\t" if sign in header)
    total = separator.join(["Total", *[""] * (header.count(separator) - 1), str(DEATHS.sum())])
    rows = [line.format(*each) for each in zip(MONTHS, DEATHS, strict=True)]
    lines = ["Table 4. Deaths by month", "", header, *rows, total, "", "* Provisional.", "Source: an agency"]
    (tmp_path / "series.csv").write_text("\n".join(lines))
    ours = fit(long_items, tmp_path / "series.csv", "deaths ~ count(hope) + season", per="month")
    data = pd.DataFrame({"y": DEATHS, "month": MONTHS.month})
    data["x"] = long_items.groupby(long_items["date"].str[:7])["truth"].sum().to_numpy()
    assert ours.over_time.effects[0].estimate == pytest.approx(
        smf.ols("y ~ x + C(month)", data).fit().params["x"]
    )


def test_a_term_that_rests_on_one_day_gets_no_interval(items, daily):
    rows = figures(fit(items, daily.assign(holiday=daily.index == 100), "calls ~ count(hope) + holiday"))
    assert rows["se"].isna().tolist() == [False, False, True]


def test_a_period_without_a_download_is_missing_and_no_zero(items, daily):
    rest = items[~items["date"].between("2021-03-01", "2021-03-10")]
    with pytest.warns(newscoder.NewscoderWarning, match="no item at all in 10 days"):
        assert fit(rest, daily, "calls ~ count(hope)").over_time.periods == 410
    assert fit(rest, daily, "calls ~ count(hope)", empty_periods="zero").over_time.periods == 420
    assert fit(items, daily, "calls ~ count(hope)", where="date>=2022").over_time.periods == 58


def test_a_week_that_the_archive_covers_in_part_is_left_out(items, daily):
    weeks = pd.DataFrame({"week ending": DAYS[6::7], "calls": daily["calls"].to_numpy()[::7]})
    facts = fit(items[items["date"] >= "2021-01-07"], weeks, "calls ~ count(hope)", per="week").over_time
    assert (facts.first, facts.periods) == ("2021-01-11", 59)


@pytest.mark.parametrize(
    ("change", "formula", "options", "message"),
    [
        (lambda s: s.drop(index=[30, 31]), "calls ~ count(hope)", {}, "lacks 2 days, such as 2021-02-03"),
        (lambda s: pd.concat([s, s[5:6]]), "calls ~ count(hope)", {}, "2021-01-09 more than once"),
        (lambda s: s[:70], "calls ~ lag(count(hope), 0:50)", {}, "Only 20 days"),
        (lambda s: s.assign(region="Est"), "calls ~ count(hope)", {"by": "region"}, "has no item of Est"),
        (lambda s: s, "calls ~ count(hope)", {"per": "week"}, "a row for each day"),
        (lambda s: s, "calls ~ hope", {}, r"Write count\(hope\)"),
        (lambda s: s, "call ~ count(hope)", {}, 'Did you mean "calls"'),
        (lambda s: s, "calls ~ log(count(hope) + 1)", {}, "cannot be corrected"),
        (lambda s: s, "count(hope) ~ lag(count(hope), 1)", {}, "both counted"),
        (lambda s: s.replace("2021-02-03", "soon"), "calls ~ count(hope)", {}, 'row 31: "soon" is no date'),
    ],
)
def test_what_cannot_give_a_right_figure_is_refused(items, daily, change, formula, options, message):
    with pytest.raises(NewscoderError, match=message):
        fit(items, change(daily), formula, 300, **options)


def test_the_command_writes_its_tables_and_charts(items, daily, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    items.drop(columns="truth").to_csv("coded.csv", index=False)
    items.assign(hope=items["truth"])[["id", "hope"]][::10].assign(sample_weight=10).to_csv(
        "check.csv", index=False
    )
    daily.to_excel("series.xlsx", index=False)
    formula = "deaths ~ lag(count(hope), 0:3) + weekday + season"
    words = "regress coded.csv --codes check.csv --series series.xlsx --per day --family negbin --out fit"
    assert "Rate ratio" in cli(*words.split(), "--formula", formula, "--after", "2021-06-01").stdout
    assert {file.stem for file in (tmp_path / "fit" / "charts").iterdir()} == {
        "series",
        "lags",
        "autocorrelation",
    }
    (effect,) = json.loads((tmp_path / "fit" / "regression.json").read_bytes())["over_time"]["effects"]
    assert pd.read_csv("fit/effects.csv")["rate_ratio"].item() == pytest.approx(effect["rate_ratio"])
    assert effect["rate_ratio_ci"][0] < np.exp(0.03) < effect["rate_ratio_ci"][1]


def test_the_error_of_a_corrected_effect_matches_its_spread_over_samples(items, daily):
    """The series has next to no noise here, so all the spread comes of checking only a sample."""
    day, truth = pd.factorize(items["date"])[0], items["truth"].to_numpy(float)
    chances = np.where(items["hope"], items["hope_confidence"], 1 - items["hope_confidence"])
    coded = CodedVariable(truth, items["hope"].to_numpy(float), chances[:, None], 2)
    placement = Placement(day, np.ones(len(DAYS), dtype=bool), np.ones(len(day)))
    random, rows, found = np.random.default_rng(0), np.arange(len(DAYS)), []
    for _ in range(60):
        weights = random.permutation(np.arange(len(day)) < 600) * len(day) / 600
        count = count_in_cells(coded, weights, np.zeros(len(day), dtype=bool), placement)
        problem = SeriesProblem(
            model=SeriesModel("linear"),
            periods=len(rows),
            rows=rows,
            outcome=2.0 * daily["x"].to_numpy(),
            columns=np.column_stack([count.expected, np.ones(len(rows))]),
            offset=np.zeros(len(rows)),
            groups=sparse.csr_array((len(rows), 0)),
            counts=[count],
            dependences=[Dependence(0, 0, 0, np.ones(len(rows)))],
        )
        found.append(corrected_series_fit(problem).estimate(np.array([1.0, 0])))
    assert np.median([each.se for each in found]) == pytest.approx(
        np.std([each.value for each in found]), rel=0.3
    )
    assert np.mean([each.ci[0] < 2 < each.ci[1] for each in found]) > 0.9


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y"])
def test_months_as_excel_saves_them_need_no_date_order_if_they_cannot_be_days(spelling):
    months = pd.date_range("2021-01-01", periods=14, freq="MS")
    table = pd.DataFrame({"date": months.strftime(spelling), "calls": range(14)})
    assert (read_series(table, None, None).days == months).all()
    with pytest.raises(NewscoderError, match=r"day-first or month-first\. Write the dates as YYYY-MM-DD"):
        read_series(table[:12], None, None)
