"""Counts, weights, the complete table over time, pooled groups, and tests of a factor."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

import newscoder
from newscoder import NewscoderError


def positive(findings):
    return findings.to_frame().query("variable == 'protest' and code == '1'")


def test_count_is_the_share_of_the_items(world):
    rows = positive(newscoder.estimate(world.coded, world.random_sheet(), by="year"))
    for share, count in (("estimate", "count"), ("ci_low", "count_ci_low"), ("raw", "raw_count")):
        assert rows[count].tolist() == pytest.approx((rows[share] * rows["items"]).tolist())
    assert rows["count_ci_low"].iloc[0] < world.truth["protest"].sum() < rows["count_ci_high"].iloc[0]


def test_items_count_by_a_column(world):
    copies = np.where(world.truth["protest"] == 1, 30_000, 10_000) + world.coded.index
    coded = world.coded.assign(circulation=[f"{number:,}" for number in copies]).replace("10,000", "10000")
    coded.loc[0, "circulation"], copies = "1,000,000", np.r_[10**6, copies[1:]]
    true = copies @ world.truth["protest"]
    exact = positive(newscoder.estimate(coded, world.truth, weight="circulation")).iloc[0]
    assert (exact["count"], exact["estimate"]) == pytest.approx((true, true / copies.sum()))
    row = positive(newscoder.estimate(coded, world.random_sheet(300), weight="circulation")).iloc[0]
    assert world.truth["protest"].mean() < row["ci_low"] and row["count_ci_low"] < true < row["count_ci_high"]
    with pytest.raises(NewscoderError, match='no number of 0 or more in "state"'):
        newscoder.estimate(coded, weight="state")


def test_table_has_zeros_where_a_region_has_nothing_and_blanks_where_nothing_was_downloaded(world):
    month = world.coded["date"].str[:7]
    kept = ~month.between("2019-04", "2019-06") & ~((month < "2018-04") & (world.coded["state"] != "Oregon"))
    findings = newscoder.estimate(world.coded[kept], world.random_sheet(), by=["quarter", "state"])
    table = findings.counts().set_index(["quarter", "state"])
    assert len(table) == 24
    assert table.loc[("2018-Q1", "Washington"), ["protest_count", "protest_high", "missing"]].tolist() == [
        0,
        0,
        0,
    ]
    assert table.loc["2019-Q2", "missing"].all() and table.loc["2019-Q2", "protest_count"].isna().all()
    assert table.drop("2019-Q2")["protest_count"].notna().all()


def test_period_whose_items_where_leaves_out_is_a_zero(world):
    world.coded.loc[world.coded["date"].str[:4] == "2019", "state"] = "Oregon"
    table = newscoder.estimate(
        world.coded, world.random_sheet(), by="year", where="state=Washington"
    ).counts()
    assert table.loc[1, ["year", "missing", "protest_count"]].tolist() == ["2019", False, 0]


@pytest.mark.parametrize("where", [(), "on a code"])
def test_thin_groups_are_pooled_marked_and_covered(world, where):
    where = where and f"topic={world.truth['topic'].mode()[0]}"
    findings = newscoder.estimate(world.coded, world.random_sheet(), by=["month", "state"], where=where)
    rows = positive(findings).query("items > 0").dropna(subset="group").set_index(["by_month", "by_state"])
    assert rows["estimate"].notna().all() and rows["pooled"].sum() > 30
    assert not rows["pooled"][rows["checked"] >= 5].any()
    inside = world.truth["topic"] == where[6:] if where else 1
    true = (
        (world.truth["protest"] * inside).groupby([world.coded["date"].str[:7], world.coded["state"]]).sum()
    )
    assert true[rows.index].between(rows["count_ci_low"] - 1e-6, rows["count_ci_high"] + 1e-6).mean() > 0.92
    assert "marked as pooled" in findings.methods
    compared = set(findings.differences().query("variable == 'protest'")["group"])
    assert not compared & set(rows["group"][rows["pooled"]])


def test_factor_in_a_fully_coded_archive_gets_pearsons_test(world):
    states = newscoder.estimate(world.coded, world.truth, by="state", variables="protest")
    assert states.differences()["p"].tolist() == pytest.approx(states.tests()["p"].tolist(), rel=1e-4)
    tests = newscoder.estimate(world.coded, world.truth, by=["year", "state"], variables="protest").tests()
    for factor, levels in (("year", world.coded["date"].str[:4]), ("state", world.coded["state"])):
        expected = chi2_contingency(pd.crosstab(levels, world.truth["protest"]), correction=False)
        row = tests.set_index(["factor", "code"]).loc[factor, "1"]
        assert (row["chi_squared"], row["p"]) == pytest.approx(
            (expected.statistic, expected.pvalue), rel=1e-4
        )


def test_pairs_are_adjusted_and_only_the_clear_ones_printed(cli, world):
    world.coded["outlet"] = np.resize(list("abcdef"), 2000)
    flags = (
        "estimate",
        world.path,
        "--codes",
        world.save(world.random_sheet(400), "check.csv"),
        "-v",
        "protest",
    )
    shown = cli(*flags, "--by", "outlet").stdout
    assert "chi-squared" in shown and "minus" not in shown
    found = cli.json(*flags, "--by", "outlet")
    pair = next(row for row in found["differences"] if row["code"] == "1")
    first, second = (
        next(r for r in found["estimates"] if (r["code"], r["group"]) == ("1", pair[name]))
        for name in ("versus", "group")
    )
    plain = np.hypot(second["ci"][1] - second["estimate"], first["estimate"] - first["ci"][0])
    common = (first["estimate"] + second["estimate"]) / 2
    plain = np.hypot(plain, 1.96 * np.sqrt(common * (1 - common) * 2 / 334))
    assert pair["ci"][1] - pair["difference"] == pytest.approx(plain * 2.9352 / 1.96, rel=1e-3)  # 15 pairs
    assert "minus" in cli(*flags, "--by", "year").stdout


def test_each_of_many_charts_shows_its_own_variable(world):
    names = [f"v{number}" for number in range(13)]
    coded = world.coded[["id", "date"]].assign(**dict.fromkeys(names, world.coded["protest"]))
    coded["v12"] = (coded.index % 50 == 0).astype(int)
    newscoder.estimate(coded, by="year", out=world.folder / "out")
    charts = world.folder / "out" / "charts"
    assert [len(list(charts.glob(f"*.{ending}"))) for ending in ("svg", "png")] == [13, 6]
    before, last = ((charts / f"share-{name}-1.svg").read_text("utf-8") for name in names[-2:])
    assert ">40.0%" in before and ">40.0%" not in last and "v12 = 1" in last
