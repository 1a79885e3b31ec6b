"""An archive that gains and loses texts after its sample was drawn."""

import re

import numpy as np
import pandas as pd
import pytest

import newscoder
from newscoder import NewscoderError


def years(findings):
    return findings.to_frame().query("code == '1'").dropna(subset="group").set_index("group")


@pytest.fixture
def old(world):
    return world.coded[world.coded["date"] < "2020"]


def test_new_texts_get_a_sample_of_their_own_and_earlier_figures_stay(world, old):
    first = world.filled(newscoder.sample(old, 150))
    with pytest.raises(NewscoderError, match=f"No validation sample stands for {2000 - len(old)} items"):
        newscoder.estimate(world.coded, first)
    second = world.filled(newscoder.sample(world.coded, codes=first))
    assert not set(second["id"]) & set(old["id"])
    assert len(second) == round(150 * (2000 - len(old)) / len(old))
    after = newscoder.estimate(world.coded, [first, second], by="month", variables="protest")
    before = years(newscoder.estimate(old, first, by="month", variables="protest"))
    assert before["pooled"].any() and not before["pooled"].all()
    for column in ("estimate", "ci_low", "ci_high"):
        assert years(after)[column][before.index].tolist() == pytest.approx(before[column].tolist(), abs=1e-6)
    assert world.covers(after)
    with pytest.raises(NewscoderError, match="no new one is needed"):
        newscoder.sample(world.coded, codes=[first, second])
    assert newscoder.sample(world.coded, 100, codes=[first, second])["id"].isin(old["id"]).any()


def test_sample_of_the_new_texts_cannot_stand_alone_or_blank(world, old):
    first = world.filled(newscoder.sample(old, 100))
    second = newscoder.sample(world.coded, 50, codes=first)
    with pytest.raises(NewscoderError, match=r"has no codes for .* yet"):
        newscoder.estimate(world.coded, [first, second])
    with pytest.raises(NewscoderError, match=f"stands for {len(old):,} items"):
        newscoder.estimate(world.coded.sort_values("date"), world.filled(second))


def test_texts_that_come_and_go_in_any_order_are_told_by_the_sidecar(world):
    coded = world.coded.drop(columns="date")
    first = world.filled(newscoder.sample(coded[:1500], 100, out=world.folder / "drawn.csv"))
    changed = coded[200:].sample(frac=1, random_state=0)
    with pytest.raises(NewscoderError, match="nothing shows which"):
        newscoder.sample(changed, 50, codes=first)
    renamed = world.save(first, "filled.csv")
    second = world.filled(newscoder.sample(changed, 50, codes=renamed))
    assert second["id"].isin(coded["id"][1500:]).all()
    items = newscoder.estimate(changed, [renamed, second]).items()
    assert items.groupby(items["id"] >= "A1500")["protest_weight"].sum().tolist() == pytest.approx(
        [1300, 500]
    )


@pytest.mark.parametrize("part", [slice(1500), slice(500, None)])
def test_draw_without_a_checksum_is_found_at_either_end_of_the_archive(world, part):
    first = world.filled(newscoder.sample(world.coded[part], 100))
    first["sample_draw"] = [re.sub("&(checksum|last_date)=[^&]*", "", cell) for cell in first["sample_draw"]]
    assert not newscoder.sample(world.coded, 40, codes=first)["id"].isin(world.coded["id"][part]).any()


def test_three_deliveries_each_keep_their_weight(world):
    sheets = []
    for size, n in ((1000, 100), (1900, 20), (2000, 60)):
        sheets.append(world.filled(newscoder.sample(world.coded[:size], n, codes=sheets)))
    weights = newscoder.estimate(world.coded, sheets).items()["protest_weight"].fillna(0)
    assert np.add.reduceat(weights.to_numpy(), [0, 1000, 1900]) == pytest.approx([1000, 900, 100])


def test_texts_can_be_excluded_after_the_draw(world):
    sheet = world.filled(newscoder.sample(world.coded, 200))
    kept = world.coded[world.coded.index % 3 > 0]
    for rows in (sheet, sheet[sheet["id"].isin(kept["id"])]):
        findings = newscoder.estimate(kept, rows)
        assert world.share(findings)["items"] == len(kept)
        assert world.covers(findings, world.truth["protest"][kept.index].mean())


def test_texts_that_were_swapped_for_others_are_noticed(world):
    sheet = world.filled(newscoder.sample(world.coded[:1500], 200))
    with pytest.raises(NewscoderError, match="nothing shows which"):
        newscoder.estimate(pd.concat([world.coded[:1000], world.coded[1500:1990]]), sheet)


def test_samples_that_were_drawn_apart_from_old_and_new_texts_cover_both(world, old):
    first = world.filled(newscoder.sample(old, 100))
    second = world.filled(newscoder.sample(world.coded, 60, where="date>=2020"))
    before, after = (
        years(newscoder.estimate(*given, by="year", variables="protest"))["estimate"]
        for given in ((old, first), (world.coded, [second, first]))
    )
    assert after[before.index].tolist() == pytest.approx(before.tolist())
