"""A sheet knows how it was drawn, whatever people do with it."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import newscoder
from newscoder import NewscoderError
from newscoder.core.draw import Draw, DrawnRow
from newscoder.core.options import ReadOptions
from newscoder.files.tables import read_sheet

TEXTS = st.lists(st.text('a0 &=+%#;"é\n', min_size=1), max_size=3).map(tuple)


@given(TEXTS, TEXTS, st.integers(0, 9))
def test_cell_gives_back_its_draw(where, ids, known):
    draw = Draw(
        name="0e1", purpose="pilot", size=3, scope=20, population=9, where=where, known=known, known_ids=ids
    )
    assert DrawnRow.parse(str(row := DrawnRow(draw, 2, ids))) == row


@pytest.mark.parametrize("suffix", ["xlsx", "sav", "dta", "csv"])
def test_draw_survives_every_format_under_another_name(world, suffix):
    drawn = world.folder / f"drawn.{suffix}"
    newscoder.sample(world.coded, 20, where="state=Washington", out=drawn)
    sheet = world.filled(read_sheet(drawn.rename(world.folder / f"mailed.{suffix}"), ReadOptions()).frame)
    with pytest.raises(NewscoderError, match="drawn only where state=Washington"):
        newscoder.estimate(world.coded, sheet)


def test_parts_of_a_sample_are_one_sample_without_a_guess(world, caplog):
    sheet = world.filled(newscoder.sample(world.coded, 200, by="state"))
    parts = newscoder.estimate(world.coded, [sheet[:60:2], sheet[1:60:2]])
    blanked = sheet.assign(protest=sheet["protest"][:60], topic=sheet["topic"][:60])
    assert "stand for" not in caplog.text
    assert world.share(parts) == world.share(newscoder.estimate(world.coded, blanked))


def test_samples_of_two_parts_together_stand_for_the_whole(world):
    sheets = [
        world.filled(newscoder.sample(world.coded, 80, where=f"state{sign}Oregon")) for sign in ("=", "!=")
    ]
    weights = newscoder.estimate(world.coded, sheets).items().groupby("state")["protest_weight"].sum()
    assert weights.to_dict() == pytest.approx(world.coded["state"].value_counts().to_dict())


def test_changed_cell_is_named(world):
    sheet = world.filled(newscoder.sample(world.coded, 10))
    sheet.loc[3, "sample_draw"] = "oops"
    with pytest.raises(NewscoderError, match="row 4: the cell in sample_draw was changed"):
        newscoder.estimate(world.coded, sheet)


@pytest.mark.parametrize("dropped", [[], ["sample_draw"], ["sample_draw", "sample_weight", "sample_purpose"]])
@pytest.mark.parametrize("kept", [0, 1])
def test_sheet_filtered_by_its_codes_is_refused(world, dropped, kept):
    sheet = world.filled(newscoder.sample(world.coded, 500)).drop(columns=dropped)
    with pytest.raises(NewscoderError, match=r"missing because of their codes|has lost rows"):
        newscoder.estimate(world.coded, sheet[sheet["protest"] == kept], random=True)


def test_blanks_that_meant_no_are_refused_even_with_a_useless_model_or_none(world):
    useless = world.coded[["id", "text"]].assign(protest=world.coded["protest"].to_numpy()[::-1])
    sheet = world.filled(newscoder.sample(useless, 100))
    for archive in (useless, useless[["id", "text"]]):
        with pytest.raises(NewscoderError, match="blank = 0"):
            newscoder.estimate(archive, sheet.assign(protest=sheet["protest"].replace(0, np.nan)))


def test_abstentions_are_counted_and_stay_in_the_population(world, caplog):
    abstains = (world.truth["protest"] == 1) & (world.coded.index % 2 == 0)
    world.coded.loc[abstains, ["protest", "protest_confidence"]] = np.nan
    coded = world.coded.drop(columns=["topic", "topic_confidence"])
    findings = newscoder.estimate(coded, world.filled(newscoder.sample(coded, 400)))
    assert findings.to_dict()["variables"]["protest"]["abstained"] == abstains.sum()
    assert world.share(findings)["items"] == 2000
    assert world.share(findings)["raw"] == pytest.approx(coded["protest"].mean())
    assert world.covers(findings)
    assert f"without the model's code: protest {abstains.sum()}" in caplog.text


def test_findings_can_be_pickled_and_shown(world):
    findings = newscoder.estimate(world.coded, world.random_sheet())
    assert pickle.loads(pickle.dumps(findings)).items().equals(findings.items())
    assert "<td>protest</td>" in findings._repr_html_()


@pytest.mark.parametrize("function", [newscoder.sample, newscoder.estimate])
@pytest.mark.parametrize("option", ["group_column", "split_on"])
def test_options_that_would_be_ignored_are_refused(world, function, option):
    with pytest.raises(NewscoderError, match=option.replace("_", ".")):
        function(world.coded, 10 if function is newscoder.sample else None, **{option: "state"})


def test_rows_may_be_deleted_from_the_end_of_a_draw_and_not_from_its_middle(world):
    check = world.filled(newscoder.sample(world.coded, 200))
    assert world.share(newscoder.estimate(world.coded, check[:150]))["checked"] == 150
    with pytest.raises(NewscoderError, match="lacks 3 rows of its draw"):
        newscoder.estimate(world.coded, check.drop([3, 50, 77]))


def test_sheet_without_weights_is_a_sample_only_if_declared(cli, world):
    sheet = world.save(world.truth.sample(200, random_state=0), "check.csv")
    assert "--random" in cli.error("estimate", world.path, "--codes", sheet)
    assert "as declared" in cli.json("estimate", world.path, "--codes", sheet, "--random")["design"]


@pytest.mark.parametrize("by", [None, "state"])
def test_interval_holds_however_a_few_blanks_and_ties_are_filled(world, by):
    sheet = world.filled(newscoder.sample(world.coded, 200, variables="protest")).assign(coder="anna")
    gaps, tie = [5, 17, 60, 61, 130, 150], [150]
    other = sheet.loc[tie].assign(coder="ben", protest=1 - sheet["protest"][tie])
    gappy = sheet.assign(protest=sheet["protest"].drop(gaps[:-1]))
    findings = newscoder.estimate(world.coded, [gappy, other], by=by, variables="protest")
    assert findings.variables[0].gaps == 6 and "however those are filled" in findings.cautions[0]
    found = findings.to_frame()
    for code in (0, 1):
        sheet.loc[gaps, "protest"] = code
        filled = newscoder.estimate(world.coded, sheet, by=by, variables="protest").to_frame()
        for name in ("ci", "count_ci"):
            assert (found[f"{name}_low"] <= filled[f"{name}_low"] + 1e-9).all()
            assert (found[f"{name}_high"] >= filled[f"{name}_high"] - 1e-9).all()


def test_many_blanks_amid_a_sample_are_refused(world):
    sheet = world.filled(newscoder.sample(world.coded, 200))
    sheet["protest"] = sheet["protest"].mask((sheet["protest"] == 0) & (sheet.index % 5 == 0))
    with pytest.raises(NewscoderError, match=r'no code for "protest" on \d+ items amid coded ones'):
        newscoder.estimate(world.coded, sheet)


def test_each_coder_may_stop_where_they_like(world):
    sheet = world.filled(newscoder.sample(world.coded, 200, coders=["anna", "ben"], overlap=20))
    sheet.loc[(sheet["coder"] == "ben") & (sheet.index > 100), ["protest", "topic"]] = np.nan
    findings = newscoder.estimate(world.coded, sheet)
    assert (findings.variables[0].gaps, findings.variables[0].checked) == (0, 140)


def test_a_sheet_that_lost_all_its_draw_is_known_by_its_sidecar(world):
    check = world.filled(newscoder.sample(world.coded, 100, by="state", out=world.folder / "check.csv"))
    with pytest.raises(newscoder.NewscoderError, match="has lost its columns sample_weight"):
        newscoder.estimate(world.coded, world.save(check[["id", "protest"]], "check.csv"))
