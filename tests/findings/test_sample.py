import numpy as np
import openpyxl
import pandas as pd
import pytest

import newscoder
from newscoder.core.document import text_hash
from newscoder.core.draw import DRAW_COLUMNS
from newscoder.core.options import ReadOptions
from newscoder.files.tables import read_sheet


def test_sheet_has_texts_and_weights_and_hides_the_models_codes(cli, world):
    cli("sample", world.path, "-n", 150, "--for", "validation", "--out", world.folder / "check.csv")
    sheet = pd.read_csv(world.folder / "check.csv")
    assert list(sheet) == [
        *("id", "title", "date", "source", "text", "protest", "topic", "comment"),
        *DRAW_COLUMNS,
    ]
    assert sheet["id"].nunique() == 150
    assert sheet[["protest", "topic"]].isna().all(axis=None)
    assert sheet["text"].tolist() == world.coded.set_index("id")["text"][sheet["id"]].tolist()
    assert sheet["sample_weight"].sum() == pytest.approx(2000)
    assert set(sheet["sample_purpose"]) == {"validation"}


def test_workbook_has_drop_down_codes(cli, world):
    cli("sample", world.path, "-n", 20, "--for", "validation", "--out", world.folder / "check.xlsx")
    rules = openpyxl.load_workbook(world.folder / "check.xlsx").active.data_validations.dataValidation
    assert {str(rule.sqref) for rule in rules} == {"F2:F21", "G2:G21"}


def test_verdicts_are_repeated(cli, world):
    world.record()
    found = cli.json("sample", world.path, "-n", 20, "--for", "training", "--out", world.folder / "more.csv")
    assert found["variables"] == {"protest": {"verdict": "reliable"}, "topic": {"verdict": "not validated"}}


def test_seed_decides_the_sample(world):
    first, again, other = (newscoder.sample(world.coded, 50, seed=seed)["id"].tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_bare_codes_suffice_and_rare_ones_are_drawn_more_often(caplog):
    coded = pd.DataFrame({"id": range(4000), "rare": np.arange(4000) < 120})
    sheet = newscoder.sample(coded, 200)
    assert (sheet["id"].astype(int) < 120).mean() > 0.075
    assert "--source" in caplog.text


def test_small_group_gets_more_than_its_share(world):
    sheet = newscoder.sample(world.coded, 200, by="State")
    states = world.coded.set_index("id")["state"][sheet["id"]].to_numpy()
    assert (states == "Washington").sum() in range(57, 64)
    stands_for = sheet["sample_weight"][states == "Washington"].sum()
    assert stands_for == pytest.approx((world.coded["state"] == "Washington").sum(), rel=0.06)


def test_too_many_groups_for_the_sample_are_pointed_out(world, caplog):
    newscoder.sample(world.coded, 100, by="month")
    assert "36 of 36 groups get fewer than 5 items" in caplog.text


def test_texts_come_from_the_source_whatever_the_case_of_its_ids(world):
    texts = world.coded[["id", "text"]].assign(id=world.coded["id"].str.lower())
    coded = world.coded.drop(columns="text")
    assert newscoder.sample(coded, 30, source=texts).equals(newscoder.sample(world.coded, 30))
    with pytest.raises(newscoder.NewscoderError, match="source has no text"):
        newscoder.sample(coded, 30, source=texts.assign(id="x" + texts["id"]))


def test_where_and_earlier_sheets_narrow_the_draw(world, caplog):
    first = newscoder.sample(world.coded, 100, where="state=washington")
    second = newscoder.sample(world.coded, 500, where="state=washington", codes=first)
    wanted = world.coded["id"][world.coded["state"] == "Washington"]
    assert sorted([*first["id"], *second["id"]]) == sorted(wanted)
    assert set(second["sample_weight"]) == {1}
    assert "fewer than 500" in caplog.text


def test_abstentions_are_drawn_and_empty_texts_are_not(world, caplog):
    world.coded.loc[5:, ["protest", "topic"]] = np.nan
    world.coded.loc[10:, "text"] = " "
    assert sorted(newscoder.sample(world.coded, 20)["id"]) == world.coded["id"][:10].tolist()
    assert "1,990 items without a text" in caplog.text


def test_sentences_get_ids_of_their_own():
    places = {"id": ["a", "a", "b"], "sentence": [1, 2, 1], "start": 0, "end": 9}
    coded = pd.DataFrame(places | {"text": ["x", "y", "z"], "v": [0, 1, 0], "v_confidence": 0.9})
    sheet = newscoder.sample(coded, 3)
    assert dict(zip(sheet["id"], sheet["text"], strict=True)) == {"a#1": "x", "a#2": "y", "b#1": "z"}


def test_training_picks_uncertain_items_of_every_variable(world):
    world.coded.loc[:29, "topic_confidence"] = 0.4
    world.coded.loc[30:, "topic_confidence"] = 0.99
    sheet = newscoder.sample(world.coded, 40, purpose="training")
    picked = world.coded.set_index("id").loc[sheet["id"]]
    assert ((picked["protest_confidence"] < 0.65) | (picked["topic_confidence"] < 0.5)).all()
    assert 10 <= (picked["topic_confidence"] < 0.5).sum() <= 30
    assert set(sheet["sample_purpose"]) == {"training"}
    assert sheet["sample_weight"].isna().all()


def test_training_passes_over_copies_and_what_is_coded(world):
    coded = world.coded
    coded["text"] = [" ".join(f"w{row % 50}x{word}" for word in range(60)) + f" {row}" for row in coded.index]
    coded.loc[coded.index % 50 == 2, "text"] = "A known text"
    world.record(trained_ids=("a0000",), training_hashes=(text_hash("a known TEXT"),))
    sheet = newscoder.sample(world.path, 60, purpose="training", codes=coded.loc[[1], ["id"]])
    assert sorted(int(name[1:]) % 50 for name in sheet["id"]) == list(range(3, 50))


def test_training_prefers_unlike_texts():
    texts = [f"miners strike at the northern pit {word}" for word in "abcdefgh"] + ["students occupy a hall"]
    coded = pd.DataFrame({"id": range(9), "text": texts, "v": 1, "v_confidence": [0.5] * 8 + [0.55]})
    filler = pd.DataFrame({"id": range(9, 99), "text": "weather", "v": 0, "v_confidence": 1.0})
    assert "8" in newscoder.sample(pd.concat([coded, filler]), 2, purpose="training")["id"].tolist()


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (("--for", "validation", "--by", "stat"), 'Did you mean "state"'),
        (("--for", "validation", "-v", "protst"), 'Did you mean "protest"'),
        (("--for", "training", "--by", "state"), "--where"),
    ],
)
def test_mistakes_leave_no_sheet(cli, world, flags, advice):
    assert advice in cli.error("sample", world.path, "-n", 10, *flags, "--out", world.folder / "check.csv")
    assert not (world.folder / "check.csv").exists()


def test_picks_for_training_need_no_texts(world, caplog):
    sheet = newscoder.sample(world.coded.drop(columns="text"), 20, purpose="training")
    assert sheet["id"].nunique() == 20 and "no text for 20 items" in caplog.text


def test_the_texts_are_found_where_code_read_them_unless_they_have_changed(world, monkeypatch):
    texts = world.coded[["id", "text"]][:200].rename(columns={"text": "body"})
    model = newscoder.train(world.coded[["id", "text", "protest"]][:60], system="majority")
    monkeypatch.chdir(world.folder)
    newscoder.code(model, world.save(texts, "texts.csv").name, text_column="body", out="coded.csv")
    newscoder.merge("coded.csv", world.truth[:5], out="final.csv")
    monkeypatch.chdir(world.folder.parent)
    sheet = newscoder.sample(world.folder / "final.csv", 10)
    assert sheet["text"].tolist() == texts.set_index("id")["body"][sheet["id"]].tolist()
    world.save(texts.assign(id=texts["id"][::-1].to_numpy()), "texts.csv")
    assert set(newscoder.sample(world.folder / "final.csv", 10)["text"]) == {""}


@pytest.mark.parametrize("suffix", ["xlsx", "sav"])
def test_coders_get_all_of_a_text_that_is_too_long_for_a_cell(world, suffix):
    coded = world.coded[:3].assign(text=["é word" * 15_000 + " end", "short", "=1+1"])
    newscoder.sample(coded, 3, out=(sheet := world.folder / f"check.{suffix}"))
    assert sorted(read_sheet(sheet, ReadOptions()).frame["text"]) == sorted(coded["text"])
