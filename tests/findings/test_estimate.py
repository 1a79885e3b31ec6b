import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import newscoder
from newscoder import NewscoderError
from newscoder.core.codebook import Codebook
from newscoder.core.variable import Variable
from newscoder.stats.prevalence import effective_size


def share(findings, variable="protest", code="1", group=None):
    rows = findings.to_dict()["estimates"]
    return next(r for r in rows if (r["variable"], r["code"], r["group"]) == (variable, code, group))


def test_sample_then_estimate_corrects_the_raw_share(cli, world):
    world.record()
    cli("sample", world.path, "-n", 300, "--for", "validation", "--out", sheet := world.folder / "check.csv")
    world.save(world.filled(pd.read_csv(sheet)), sheet.name)
    found = cli.json("estimate", world.path, "--codes", sheet)
    assert found["warnings"] == []
    assert found["variables"]["topic"]["verdict"] == "not validated"
    assert len(found["estimates"]) == 5
    for row in found["estimates"]:
        name, (low, high) = row["variable"], row["ci"]
        assert row["group"] is None
        assert row["raw"] == pytest.approx((world.coded[name].astype(str) == row["code"]).mean())
        assert low < (world.truth[name].astype(str) == row["code"]).mean() < high
        assert not low < row["raw"] < high


def test_reference_sample_within_its_archive_gives_the_tuned_value():
    coded = pd.DataFrame({"id": range(5200), "v": np.repeat([1, 0, 1, 0], [40, 160, 1100, 3900])})
    sheet = pd.DataFrame({"id": range(200), "V": np.repeat([1, 0, 1, 0], [30, 10, 5, 155])})
    findings = newscoder.estimate(coded, sheet, random=True)
    assert share(findings, "v")["estimate"] == pytest.approx(0.1879, abs=5e-5)
    assert "simple random sample" in findings.design


def test_without_codes_the_counts_are_marked_uncorrected(cli, world):
    world.record()
    found = cli.json("estimate", world.path)
    assert not found["corrected"]
    assert {(row["estimate"], row["ci"]) for row in found["estimates"]} == {(None, None)}
    shown = cli("estimate", world.path, "--out", world.folder / "out").stdout
    assert "uncorrected" in shown
    assert "not validated" in shown
    assert "Uncorrected" in (world.folder / "out" / "report.html").read_text(encoding="utf-8")


def test_weights_undo_a_lopsided_sample():
    coded = pd.DataFrame({"id": range(1000), "v": 0})
    sheet = pd.DataFrame(
        {"id": range(100), "v": [1] * 50 + [0] * 50, "sample_weight": [0.2] * 50 + [1.8] * 50}
    )
    assert share(newscoder.estimate(coded, sheet), "v")["estimate"] == pytest.approx(0.1)


def test_confidence_and_probabilities_say_the_same_and_beat_bare_codes(world):
    coded, sheet = world.coded[["id", "protest", "protest_confidence"]], world.random_sheet()
    chances = coded["protest_confidence"].where(coded["protest"] == 1, 1 - coded["protest_confidence"])
    bare = coded[["id", "protest"]]
    results = [share(newscoder.estimate(c, sheet)) for c in (coded, bare.assign(protest_p_1=chances), bare)]
    assert results[0]["ci"] == pytest.approx(results[1]["ci"], abs=1e-6)
    assert np.ptp(results[0]["ci"]) < np.ptp(results[2]["ci"])


def test_scores_that_are_no_probabilities_are_not_used(world, caplog):
    bare, sheet = world.coded[["id", "protest"]], world.random_sheet()
    assert share(newscoder.estimate(bare.assign(protest_confidence=87), sheet)) == share(
        newscoder.estimate(bare, sheet)
    )
    assert '87 in row 1 of "protest_confidence"' in caplog.text


def test_sheet_saved_by_a_german_excel_gives_the_same_shares(world):
    sheet = world.filled(newscoder.sample(world.coded, 100))
    messy = sheet.assign(id=" " + sheet["id"].str.lower(), topic=sheet["topic"].str.upper())
    messy = messy.astype({"protest": float}).rename(columns=str.upper)
    messy.to_csv(world.folder / "messy.csv", sep=";", decimal=",", index=False, encoding="utf-16")
    found, expected = (
        newscoder.estimate(world.coded, s).to_frame() for s in (world.folder / "messy.csv", sheet)
    )
    pd.testing.assert_frame_equal(found, expected)


def test_trend_and_its_difference_cover_the_truth(world):
    sheet = world.filled(newscoder.sample(world.coded, 300, by="year"))
    findings = newscoder.estimate(world.coded, sheet, by="year", variables="protest")
    true = world.truth["protest"].groupby(world.coded["date"].str[:4]).mean()
    for year, expected in true.items():
        low, high = share(findings, group=year)["ci"]
        assert low < expected < high
    changes = findings.differences().set_index(["code", "group", "versus"])
    change = changes.loc["1", "2020", "2018"]
    assert 0 < change["ci_low"] < true["2020"] - true["2018"] < change["ci_high"]


def test_groups_are_compared_in_one_factor_at_a_time(world):
    findings = newscoder.estimate(world.coded, world.random_sheet(600), by=["state", "year"])
    assert share(findings, group="Oregon, 2019")["by"] == {"state": "Oregon", "year": "2019"}
    pairs = set(findings.differences()[["group", "versus"]].itertuples(index=False, name=None))
    assert len(pairs) == 9
    assert ("Washington, 2019", "Oregon, 2019") in pairs


def test_weeks_are_iso_and_unreadable_dates_are_counted_and_named(caplog):
    dates = ["2021-01-03", "2021-01-04", "5 January 2021", "soon", "", "2021"]
    findings = newscoder.estimate(
        pd.DataFrame({"id": list("abcdef"), "date": dates, "v": [0, 1] * 3}), by="week"
    )
    sizes = {row["group"]: row["items"] for row in findings.to_dict()["estimates"]}
    assert sizes == {None: 6, "2020-W53": 1, "2021-W01": 2}
    assert 'no week for 3 items, such as d ("soon")' in caplog.text


def test_where_gives_the_share_in_that_part(world, caplog):
    sheet = world.filled(newscoder.sample(world.coded, 300))
    part = share(newscoder.estimate(world.coded, sheet, where="state=Oregon"))
    group = share(newscoder.estimate(world.coded, sheet, by="state"), group="Oregon")
    assert (part["items"], part["checked"], part["raw"]) == (group["items"], group["checked"], group["raw"])
    assert part["estimate"] == pytest.approx(group["estimate"], abs=0.003)
    assert not caplog.text


def test_where_takes_a_period(world):
    row = share(newscoder.estimate(world.coded, where="Year=2019"))
    assert row["items"] == world.coded["date"].str.startswith("2019").sum()


def test_where_on_a_column_of_the_sheet_alone_needs_it_in_the_codebook(world):
    world.truth["excluded"] = ((world.truth["protest"] == 0) & (world.truth.index % 2 == 0)).astype(int)
    sheet = world.random_sheet(400)
    with pytest.raises(NewscoderError, match='List "excluded" as a variable'):
        newscoder.estimate(world.coded, sheet, where="excluded=0")
    book = Codebook.of([Variable("excluded", ("0", "1"))])
    findings = newscoder.estimate(world.coded, sheet, where="excluded=0", codebook=book)
    assert world.covers(findings, world.truth.query("excluded == 0")["protest"].mean())
    assert not world.covers(findings)


def test_sample_of_a_part_is_not_silently_taken_for_the_whole(world, caplog):
    sheet = world.filled(newscoder.sample(world.coded, 50, where="state=Washington"))
    newscoder.estimate(world.coded, sheet, where="state=Washington")
    assert not caplog.text
    with pytest.raises(NewscoderError, match='Give the same --where "state=Washington"'):
        newscoder.estimate(world.coded, sheet)
    with pytest.raises(NewscoderError, match="same archive and --where"):
        newscoder.estimate(world.coded, sheet.drop(columns="sample_draw"))


def test_blank_rows_are_handled_for_each_variable(world):
    sheet = world.filled(newscoder.sample(world.coded, 200))
    gappy = sheet.assign(topic=sheet["topic"].where(sheet.index < 120))
    findings = newscoder.estimate(world.coded, gappy)
    assert (findings.variables[1].blank, findings.variables[1].gaps) == (80, 0)
    assert share(findings) == share(newscoder.estimate(world.coded, sheet))
    assert findings.items()["topic_weight"].agg(["count", "sum"]).tolist() == pytest.approx([120, 2000])


def test_two_samples_pool_by_their_sizes(world, caplog):
    first = newscoder.sample(world.coded, 50)
    second = newscoder.sample(world.coded, 450, codes=first, seed=1)
    findings = newscoder.estimate(world.coded, [world.filled(first), world.filled(second)])
    weights = findings.items().set_index("id")["protest_weight"].dropna()
    assert weights[first["id"]].sum() / 2000 == pytest.approx(0.1 + 0.9 * 50 / 2000, abs=0.01)
    assert effective_size(weights.to_numpy()) > 450
    assert "pool 2 samples" in findings.design
    assert not caplog.text


def test_one_sample_split_between_coders_or_coded_twice_keeps_its_weights(world):
    sheet = world.filled(newscoder.sample(world.coded, 200, by="state")).sort_values("sample_weight")
    expected = share(newscoder.estimate(world.coded, sheet))["ci"]
    for sheets in ([sheet[:80], sheet[80:]], [sheet, sheet], [sheet[:30], sheet]):
        assert share(newscoder.estimate(world.coded, sheets))["ci"] == pytest.approx(expected)


def test_strange_ids_and_codes_are_counted_and_named(world, caplog):
    sheet = world.random_sheet()
    sheet.loc[:1, "id"] = ["ghost", "phantom"]
    sheet.loc[5:7, "topic"] = "crime"
    findings = newscoder.estimate(world.coded, sheet)
    assert "Left out 2 rows" in caplog.text
    assert "ghost, phantom" in caplog.text
    assert "never gives: crime" in caplog.text
    assert share(findings, "topic", "crime")["estimate"] == pytest.approx(3 / 198, abs=0.002)


def test_sample_without_a_positive_has_an_interval(world):
    row = share(newscoder.estimate(world.coded, world.random_sheet(100).assign(protest=0)))
    assert row["ci"][0] == row["estimate"] == 0
    assert row["ci"][1] > 0.03


def test_training_sheet_given_as_the_check_does_not_narrow_the_interval(world, caplog):
    sheet = world.coded.loc[:199, ["id", "protest"]].assign(sample_weight=1)  # as the model learned them
    flattered = share(newscoder.estimate(world.coded, sheet))
    world.record(trained_ids=tuple(sheet["id"]))
    row = share(newscoder.estimate(world.path, sheet))
    assert "trained on 200 checked items" in caplog.text
    assert row["estimate"] == pytest.approx(sheet["protest"].mean())
    assert np.ptp(row["ci"]) > 1.5 * np.ptp(flattered["ci"])


def test_few_trained_items_only_bring_a_warning(world, caplog):
    sheet = world.random_sheet()
    world.record(trained_ids=tuple(sheet["id"][:2]))
    assert share(newscoder.estimate(world.path, sheet)) == share(newscoder.estimate(world.coded, sheet))
    assert "trained on 2 checked items" in caplog.text


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda sheet: sheet.assign(sample_purpose="Training"), "no random sample"),
        (lambda sheet: sheet.assign(id="x" + sheet["id"]), "no id in common"),
        (lambda sheet: sheet.assign(protest="", topic=""), "Fill in the sheet"),
        (lambda sheet: sheet.assign(protest="maybe"), "none of its codes: 0, 1"),
        (lambda sheet: sheet.assign(sample_weight=-1), "no number above 0"),
        (lambda sheet: sheet.drop(columns="sample_weight"), "has no sample_weight"),
        (lambda sheet: sheet.assign(sample_weight=sheet["sample_weight"][1:]), "row 2 has no sample_weight"),
    ],
)
def test_unusable_sheet_is_refused_without_output(cli, world, spoil, advice):
    sheet = world.save(spoil(world.filled(newscoder.sample(world.coded, 30))), "check.csv")
    assert advice in cli.error("estimate", world.path, "--codes", sheet, "--out", world.folder / "out")
    assert not (world.folder / "out").exists()


def test_copied_rows_count_once_and_a_shared_id_is_refused(world):
    assert share(newscoder.estimate(pd.concat([world.coded, world.coded[:9]])))["items"] == 2000
    with pytest.raises(NewscoderError, match="same id to different rows: A0000"):
        newscoder.estimate(world.coded.replace({"id": {"A0001": "A0000"}}))


def test_regression_on_corrected_outcomes_recovers_the_true_slope(world):
    findings = newscoder.estimate(world.coded, world.filled(newscoder.sample(world.coded, 400)), by="year")
    items = findings.items().astype({"year": int}).assign(true=world.truth["protest"])
    assert items["protest_corrected"].mean() == pytest.approx(share(findings)["estimate"], abs=1e-6)
    low, high = smf.ols("protest_corrected ~ year", items).fit(cov_type="HC1").conf_int().loc["year"]
    assert 0 < low < smf.ols("true ~ year", items).fit().params["year"] < high


def test_report_has_charts_tables_and_methods_and_keeps_text_as_text(cli, world):
    world.coded["state"] = world.coded["state"].replace("Oregon", "<b>$x^$")
    sheet, out = world.save(world.random_sheet(400), "check.csv"), world.folder / "out"
    cli(
        "estimate",
        world.path,
        "--codes",
        sheet,
        "--by",
        "state",
        "--by",
        "year",
        "-v",
        "protest",
        "--out",
        out,
    )
    assert {path.name for path in out.rglob("*.*")} == {
        *("report.html", "estimates.csv", "differences.csv", "items.csv"),
        *("trends.csv", "counts.csv", "tests.csv", "captions.json", "findings.json", "record.json"),
        *("share-protest-1.svg", "share-protest-1.png", "count-protest-1.svg", "count-protest-1.png"),
    }
    page = (out / "report.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("<img", "would halve", "PPI++", "Bonferroni", "&lt;b&gt;$x^$"))
    assert "<b>" not in page
    assert len(pd.read_csv(out / "items.csv")) == 2000


def test_names_that_spss_or_stata_shortened_are_recognised(world):
    names = {"protest": "protest event", "topic": "the topic that the article is mostly about"}
    short = {"protest": "protest_event", "topic": "the_topic_that_the_article_is_mo"}
    coded, sheet = world.coded[["id", "protest", "topic"]], world.random_sheet()
    sheets = [sheet[:90].rename(columns=short), sheet[90:].rename(columns=names)]
    expected = newscoder.estimate(coded.rename(columns=names), sheet.rename(columns=names)).to_frame()
    assert newscoder.estimate(coded.rename(columns=names), sheets).to_frame().equals(expected)


def test_codes_beside_a_blank_confidence_count_as_bare_codes(world):
    bare, sheet = world.coded[["id", "protest"]], world.random_sheet()
    blank = bare.assign(protest_confidence="")
    assert share(newscoder.estimate(blank, sheet)) == share(newscoder.estimate(bare, sheet))
    assert newscoder.sample(blank, 20)["id"].equals(newscoder.sample(bare, 20)["id"])
