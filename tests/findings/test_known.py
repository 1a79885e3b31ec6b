"""Items that people coded outside a random sample count as they are."""

import numpy as np
import pandas as pd
import pytest

import newscoder
from newscoder import NewscoderError


@pytest.fixture
def known(world):
    """Three in four of the positive items, and few others."""
    truth = world.truth
    return truth[truth.index % 20 < np.where(truth["protest"] == 1, 15, 1)]


def test_sample_stands_for_the_rest_and_known_items_for_themselves(cli, world, known):
    flags = ("--known", world.save(known, "study.csv"))
    shown = cli(
        "sample", world.path, "-n", 200, "--for", "validation", *flags, "--out", world.folder / "check.csv"
    )
    assert "--known" in shown.stdout.split("Next:")[1]
    sheet = world.filled(pd.read_csv(world.folder / "check.csv"))
    assert not set(sheet["id"]) & set(known["id"])
    assert sheet["sample_weight"].sum() == pytest.approx(2000 - len(known))
    findings = newscoder.estimate(world.coded, sheet, known=known)
    rest = newscoder.estimate(world.coded.drop(known.index), sheet)
    expected = (known["protest"].sum() + (2000 - len(known)) * np.array(world.share(rest)["ci"])) / 2000
    assert world.share(findings)["ci"] == pytest.approx(expected)
    assert world.covers(findings)
    assert (world.share(findings)["known"], world.share(findings)["checked"]) == (len(known), 200)
    assert findings.items()["protest_corrected"].mean() == pytest.approx(
        world.share(findings)["estimate"], abs=1e-6
    )


@pytest.mark.parametrize("flag", ["known", "codes"])
def test_sample_of_the_rest_needs_the_items_that_it_passed_over(world, known, flag):
    sheet = world.filled(newscoder.sample(world.coded, 100, **{flag: known}))
    for other in (None, world.truth.drop(known.index)[:600]):
        with pytest.raises(NewscoderError, match=rf"drawn without {len(known)} items.*--known"):
            newscoder.estimate(world.coded, sheet, known=other)
    as_codes, as_known = (
        newscoder.estimate(world.coded, [known, sheet]),
        newscoder.estimate(world.coded, sheet, known=known),
    )
    assert world.share(as_codes) == world.share(as_known)


def test_sheet_of_the_first_release_without_the_trained_items_needs_them(world, known):
    world.record(trained_ids=tuple(known["id"]))
    sheet = world.filled(newscoder.sample(world.coded, 100, codes=known)).drop(columns="sample_draw")
    with pytest.raises(NewscoderError, match=r"trained on.*--known"):
        newscoder.estimate(world.path, sheet)
    assert world.covers(newscoder.estimate(world.path, sheet, known=known))


def test_item_that_is_known_and_sampled_counts_once(world, known, caplog):
    sheet = world.filled(newscoder.sample(world.coded, 300))
    both = sheet["id"].isin(known["id"])
    sheet.loc[both.idxmax(), "protest"] ^= 1
    findings = newscoder.estimate(world.coded, sheet, known=known)
    assert world.share(findings)["checked"] == 300 - both.sum()
    assert findings.items()["protest_weight"].sum() == pytest.approx(2000)
    assert f'differ in "protest" on 1 item: {sheet["id"][both.idxmax()]}' in caplog.text


def test_known_item_without_a_code_for_every_variable_can_be_drawn(world):
    half_filled = world.truth[:1900].assign(topic=world.truth["topic"][:1800])
    sheet = world.filled(newscoder.sample(world.coded, 200, known=half_filled))
    assert sorted(sheet["id"]) == world.truth["id"][1800:].tolist()
    found = newscoder.estimate(world.coded, sheet, known=half_filled)
    assert world.share(found)["ci"] == pytest.approx([world.truth["protest"].mean()] * 2)


def test_picked_sheet_is_known_beside_a_sample_and_refused_alone(world):
    picked = world.filled(newscoder.sample(world.coded, 50, purpose="training"))
    sheet = world.filled(newscoder.sample(world.coded, 100, codes=picked))
    assert world.share(newscoder.estimate(world.coded, [sheet, picked]))["known"] == 50
    for sheets in ({"codes": picked}, {"known": picked}, {"known": world.random_sheet()}):
        with pytest.raises(NewscoderError, match="no random sample"):
            newscoder.estimate(world.coded, **sheets)


def test_sampled_items_that_a_later_pick_skipped_no_longer_stand_for_others(world):
    coded = world.coded[["id", "text", "protest", "protest_confidence"]]
    sheet = world.filled(newscoder.sample(coded, 400))
    picked = world.filled(newscoder.sample(coded, 200, purpose="training", codes=sheet))
    assert (len(picked), set(picked["id"]) & set(sheet["id"])) == (200, set())
    doubtful = coded["protest_confidence"] < coded["protest_confidence"].quantile(0.08)
    stored, lost = (
        newscoder.estimate(coded, [sheet, own]).items()["protest_weight"][doubtful].sum() / doubtful.sum()
        for own in (picked, picked.drop(columns="sample_draw"))
    )
    assert 0.85 < stored < 1.15 < 1.4 < lost


def test_merged_data_give_the_same_as_their_sheets(world, known):
    by_people, merged = world.coded["id"].isin(known["id"]), world.coded.copy()
    for name in ("protest", "topic"):
        merged[f"{name}_model"], merged[f"{name}_by"] = merged[name], np.where(by_people, "human", "model")
        merged[name] = world.truth[name].where(by_people, merged[name])
    sheet = world.filled(newscoder.sample(merged, 100))
    assert sheet["id"].equals(newscoder.sample(world.coded, 100, known=known)["id"])
    found, expected = newscoder.estimate(merged, sheet), newscoder.estimate(world.coded, sheet, known=known)
    assert world.share(found)["ci"] == pytest.approx(world.share(expected)["ci"])
    assert world.share(found)["raw"] == pytest.approx(merged["protest"].mean())


def test_advice_leads_to_known_where_the_archive_has_trained_items(cli, world, known):
    world.record(trained_ids=tuple(known["id"]))
    command = ("sample", world.path, "-n", 50, "--for", "validation", "--out", world.folder / "check.csv")
    assert "--known TRAINING_SHEET" in cli(*command).stdout
    assert "TRAINING_SHEET" not in cli(*command, "--known", world.save(known, "study.csv"), "--force").stdout


def test_the_name_final_changes_nothing_for_merged_data_or_a_known_sheet(world):
    check, known = (
        world.filled(newscoder.sample(world.coded, 300)),
        world.truth[world.truth["protest"] == 1][:200],
    )
    found = []
    for name in ("other.csv", "final.csv"):
        newscoder.merge(world.coded, known, out=world.folder / name)
        found.append(world.share(newscoder.estimate(world.folder / name, check)))
        (world.folder / f"{name}.meta.json").unlink()
        found.append(world.share(newscoder.estimate(world.coded, check, known=world.save(known, name))))
    assert {(row["known"], round(row["estimate"], 6)) for row in found} == {
        (200, round(found[0]["estimate"], 6))
    }


def test_a_sample_that_is_given_as_known_too_is_named(world):
    check = world.save(world.filled(newscoder.sample(world.coded, 50)), "check.csv")
    with pytest.raises(newscoder.NewscoderError, match=r"check\.csv was given as known"):
        newscoder.estimate(world.coded, check, known=check)


def test_a_later_sample_takes_over_when_the_known_items_of_the_first_are_gone(world, known):
    first = world.filled(newscoder.sample(world.coded, 100, known=known))
    second = world.filled(newscoder.sample(world.coded, 300, codes=first))
    findings = newscoder.estimate(world.coded, [first, second])
    weights = findings.items().set_index("id")["protest_weight"]
    assert weights[first["id"]].tolist() == pytest.approx([1] * 100, abs=0.01) and world.covers(findings)


def test_item_of_both_a_sample_and_another_sheet_stays_known_in_merged_data(world, known):
    check = world.filled(newscoder.sample(world.coded, 200))
    merged = newscoder.merge(world.coded, [known, check])
    found, expected = newscoder.estimate(merged, check), newscoder.estimate(world.coded, check, known=known)
    assert world.share(found)["ci"] == pytest.approx(world.share(expected)["ci"])
