"""Shares among the eligible, cross-tables, means, trends, and merged or multiple codes."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import newscoder
from newscoder import NewscoderError
from newscoder.core.codebook import Codebook
from newscoder.core.variable import Variable

ONLY_IF = Codebook.of([Variable("topic", (), only_if="protest=1")])


@pytest.fixture
def linked(world):
    """Protests are about health more often, which the model does not see."""
    world.truth.loc[(world.truth["protest"] == 1) & (world.truth.index % 2 == 0), "topic"] = "health"
    return world


def eligible_only(sheet):
    return sheet.assign(topic=sheet["topic"].where(sheet["protest"] == 1))


def test_share_is_among_the_eligible_and_names_them(linked):
    sheet = eligible_only(
        linked.filled(newscoder.sample(linked.coded, 500, codebook=ONLY_IF, variables="topic"))
    )
    findings = newscoder.estimate(linked.coded, sheet, codebook=ONLY_IF, variables="topic")
    row, truth = linked.share(findings, "topic", "health"), linked.truth.query("protest == 1")
    assert linked.covers(findings, (truth["topic"] == "health").mean(), variable="topic", code="health")
    assert (row["base"], row["checked"]) == ("protest=1", sheet["protest"].sum())
    assert row["raw"] == pytest.approx((linked.coded.query("protest == 1")["topic"] == "health").mean())
    assert findings.to_frame()["estimate"].sum() == pytest.approx(1, abs=1e-6)
    assert "topic among the items with protest=1" in findings.methods
    assert not findings.cautions


def test_blanks_that_follow_another_variable_are_no_condition_unless_the_codebook_says_so(linked):
    sheet = eligible_only(linked.filled(newscoder.sample(linked.coded, 300)))
    with pytest.raises(NewscoderError, match=r'no code for "topic" on .* amid coded ones'):
        newscoder.estimate(linked.coded, sheet)


@pytest.mark.parametrize("asked_of_all", [True, False])
def test_where_on_a_coded_variable_is_corrected_as_only_if_is(linked, asked_of_all):
    sheet = linked.filled(newscoder.sample(linked.coded, 500))
    expected = newscoder.estimate(linked.coded, eligible_only(sheet), codebook=ONLY_IF, variables="topic")
    found = newscoder.estimate(
        linked.coded, sheet if asked_of_all else eligible_only(sheet), where="protest=1"
    )
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame())
    health = linked.truth["topic"] == "health"
    assert linked.covers(found, health[linked.truth["protest"] == 1].mean(), variable="topic", code="health")
    assert not linked.covers(
        found, health[linked.coded["protest"] == 1].mean(), variable="topic", code="health"
    )
    low, high = linked.share(found, "topic", "health")["count_ci"]
    assert low < (health & (linked.truth["protest"] == 1)).sum() < high


@pytest.mark.parametrize("split", [{"where": "protest=1"}, {"by": "protest"}])
def test_models_codes_choose_no_items_unless_people_checked_them(linked, split):
    with pytest.raises(NewscoderError, match='no codes for "protest" to correct'):
        newscoder.estimate(linked.coded, linked.random_sheet().drop(columns="protest"), **split)


def test_sample_of_the_models_finds_needs_one_of_the_rest(cli, linked):
    finds, rest = linked.folder / "finds.csv", linked.folder / "rest.csv"
    draw = ("sample", linked.path, "--for", "validation", "-n", 150)
    assert "without protest=1 too" in cli(*draw, "--where", "protest=1", "--out", finds).stdout
    linked.save(linked.filled(pd.read_csv(finds)), finds.name)
    assert "by the model" in cli.error("estimate", linked.path, "--codes", finds, "--where", "protest=1")
    cli(*draw, "--codes", finds, "--out", rest)
    assert not linked.coded.set_index("id")["protest"][pd.read_csv(rest)["id"]].any()
    findings = newscoder.estimate(linked.path, [finds, linked.filled(pd.read_csv(rest))], where="protest=1")
    true = (linked.truth.query("protest == 1")["topic"] == "health").mean()
    assert linked.covers(findings, true, variable="topic", code="health")


def test_items_that_cannot_be_coded_are_outside_the_base(world):
    (book := world.folder / "book.toml").write_text("[variables.protest]\ncodes = [0, 1]\nmissing = [99]")
    world.truth.loc[(world.truth["protest"] == 0) & (world.truth.index % 2 == 0), "protest"] = 99
    sheet = world.filled(newscoder.sample(world.coded, 400))
    findings = newscoder.estimate(world.coded, sheet, codebook=book, variables="protest")
    assert world.share(findings)["base"] == "a codable protest"
    assert world.covers(findings, world.truth.query("protest != 99")["protest"].mean())
    merged = newscoder.merge(world.coded, sheet, codebook=book).set_index("id").loc[sheet["id"]]
    assert merged["protest"].tolist() == sheet["protest"].astype(str).tolist()


def test_rows_that_need_no_code_do_not_count_beyond_where_the_coder_stopped(linked):
    sheet = eligible_only(linked.filled(newscoder.sample(linked.coded, 600)))
    stop = sheet.index[(sheet.index >= 300) & (sheet["protest"] == 1)][0]
    found, expected = (
        newscoder.estimate(linked.coded, rows, codebook=ONLY_IF, variables="topic").to_frame()
        for rows in (sheet.assign(topic=sheet["topic"][:300]), sheet[:stop])
    )
    pd.testing.assert_frame_equal(found, expected)


def test_sheet_without_the_condition_is_refused(linked):
    with pytest.raises(NewscoderError, match='needs a column "protest"'):
        newscoder.estimate(
            linked.coded, eligible_only(linked.random_sheet()).drop(columns="protest"), codebook=ONLY_IF
        )


def test_cross_table_corrects_both_variables(linked):
    findings = newscoder.estimate(linked.coded, linked.random_sheet(600), by="protest")
    true = (linked.truth["topic"] == "health").groupby(linked.truth["protest"]).mean()
    for level, expected in true.items():
        assert linked.covers(findings, expected, variable="topic", code="health", group=str(level))
    change = findings.differences().set_index("code").loc["health"]
    assert 0 < change["ci_low"] < true[1] - true[0] < change["ci_high"]
    assert not findings.cautions


def test_fully_coded_archive_gives_the_true_cross_table(linked):
    findings = newscoder.estimate(
        linked.coded, known=linked.truth, by=["topic", "state"], variables="protest"
    )
    true = linked.truth["protest"].groupby([linked.truth["topic"], linked.coded["state"]]).mean()
    found = (
        findings.to_frame().query("code == '1'").dropna(subset="group").set_index(["by_topic", "by_state"])
    )
    for column in ("ci_low", "estimate", "ci_high"):
        assert found[column].to_dict() == pytest.approx(true.to_dict())


def test_scale_has_a_mean_and_a_trend(cli, world):
    year = world.coded["date"].str[:4].astype(int)
    tone = year - 2019 + np.resize([-1, 0, 0, 2], 2000)
    coded = world.coded[["id", "date"]].assign(tone=np.maximum(tone, 0))
    (book := world.folder / "book.toml").write_text('[variables.tone]\nlevel = "interval"')
    sheet = world.save(coded[["id"]].assign(tone=tone).sample(300, random_state=0), "check.csv")
    flags = ("--codes", sheet, "--codebook", book, "--by", "year", "--random")
    found = cli.json("estimate", world.save(coded, "tone.csv"), *flags)
    whole, trend = found["means"][0], found["trends"][-1]
    assert whole["raw"] == pytest.approx(coded["tone"].mean())
    assert whole["ci"][0] < tone.mean() < whole["ci"][1] < whole["raw"]
    assert (trend["code"], trend["per"]) == ("mean", "year")
    assert trend["ci"][0] < np.polyfit(year, tone, 1)[0] < trend["ci"][1]


def test_trend_is_found_where_there_is_one(world):
    findings = newscoder.estimate(world.coded, world.random_sheet(300), by="month")
    trends = findings.trends().set_index("code")
    months = pd.to_datetime(world.coded["date"]).dt.to_period("M").astype(int)
    assert (
        trends.loc["1", "ci_low"]
        < np.polyfit(months, world.truth["protest"], 1)[0]
        < trends.loc["1", "ci_high"]
    )
    assert trends.loc["1", "p"] < 0.001 < 0.05 < trends.loc["health", "p"]


def test_recode_merges_the_machines_codes_and_the_peoples(world):
    book, sheet = Codebook.of([Variable("topic", (), recode={"sport": "politics"})]), world.random_sheet()
    by_hand = (frame.replace({"topic": {"sport": "politics"}}) for frame in (world.coded, sheet))
    found = newscoder.estimate(world.coded, sheet, codebook=book).to_frame()
    assert found.equals(newscoder.estimate(*by_hand).to_frame())


@pytest.mark.parametrize("machine", ["columns", "cells", None])
def test_cell_with_several_codes_counts_for_each(world, machine):
    book = Codebook.of([Variable("frames", ("school", "race"), multiple=True)])
    cells = pd.Series(np.resize(["school; race", "school", "none", "none", "none"], 2000))
    coded = world.coded[["id", "text"]]
    if machine == "columns":
        coded = coded.assign(
            **{f"frames_{code}": cells.str.contains(code).astype(int) for code in ("school", "race")}
        )
    elif machine:
        coded = coded.assign(frames=cells)
    sheet = newscoder.sample(coded, 200, codebook=book)
    sheet["frames"] = cells[sheet["id"].str[1:].astype(int)].to_numpy()
    findings = newscoder.estimate(coded, sheet, codebook=book)
    assert [entry.variable.name for entry in findings.variables] == ["frames_school", "frames_race"]
    assert world.covers(findings, 0.2, variable="frames_race")
    assert world.share(findings, "frames_race")["raw"] == (machine and pytest.approx(0.2))


def test_trend_in_a_fully_coded_archive_allows_for_the_items_own_variation(world):
    findings = newscoder.estimate(world.coded, world.truth, by="year", variables="topic")
    items = pd.DataFrame({"health": world.truth["topic"] == "health", "year": world.coded["date"].str[:4]})
    fit = smf.ols("health ~ year", items.astype(int)).fit(cov_type="HC0")
    trend = findings.trends().set_index("code").loc["health"]
    assert trend[["slope", "p"]].tolist() == pytest.approx(
        [fit.params["year"], fit.pvalues["year"]], rel=0.01
    )
    assert "PPI" not in findings.methods
