import json
import pickle
from dataclasses import replace

import pandas as pd
import pytest
from support import VARIABLES

import newscoder
from newscoder.core.coded import CodedMeta
from newscoder.core.options import ReadOptions
from newscoder.core.settings import adapter
from newscoder.files.tables import read_sheet


def archive(variables=VARIABLES, unit="document", **columns):
    frame = pd.DataFrame(
        {"id": list("abcd"), "protest": [0, 1, 1, 0], "protest_confidence": 0.6, "topic": "sport"} | columns
    )
    meta = CodedMeta(variables=tuple(variables), verdicts={}, unit=unit)
    frame.attrs["newscoder"] = adapter(CodedMeta).dump_python(meta, mode="json")
    return frame


def sheet(ids, **columns):
    return pd.DataFrame({"id": list(ids), **columns})


def test_peoples_codes_replace_the_models_and_a_half_filled_sheet_counts_where_it_is_filled(caplog):
    merged = newscoder.merge(archive(), sheet("ABc", Protest=["1.0", "1", ""], topic=["Health ", "", ""]))
    assert list(merged)[:5] == ["id", "protest", "protest_by", "protest_model", "protest_confidence"]
    assert merged["protest"].tolist() == list("1110") and merged["protest_model"].tolist() == list("0110")
    assert merged["protest_by"].tolist() == ["human", "human", "model", "model"]
    assert merged["topic"].tolist() == ["health", "sport", "sport", "sport"]
    assert merged.attrs["newscoder"]["merged"]["variables"]["protest"]["changed"] == 1
    assert "1 item that people left blank: c" in caplog.text


@pytest.mark.parametrize("ending", ["csv", "tsv.gz", "jsonl", "xlsx", "parquet", "sav", "dta"])
def test_every_format_is_written_and_can_be_estimated_from(world, ending):
    world.record()
    out = world.folder / f"final.{ending}"
    result = pickle.loads(pickle.dumps(newscoder.merge(world.path, world.truth[990:1010], out=out)))
    assert result.to_frame()["human"].tolist() == [20, 20] and "coded 20 of them" in result.methods
    rows = read_sheet(out, ReadOptions()).frame
    assert rows["topic"][990:1010].tolist() == world.truth["topic"][990:1010].tolist()
    assert rows["protest_confidence"].astype(float).tolist() == world.coded["protest_confidence"].tolist()
    found = newscoder.estimate(out, world.random_sheet()).to_dict()
    assert found["merged"]["topic"]["by_people"] == 20 and found["variables"]["topic"]["known"] >= 19


def test_a_second_merge_keeps_the_first_and_names_what_it_replaces(caplog):
    merged = newscoder.merge(
        newscoder.merge(archive(), sheet("ab", protest=[1, 0])), sheet("bc", protest=[1, 0])
    )
    assert merged["protest"].tolist() == list("1100") and merged["protest_model"].tolist() == list("0110")
    assert merged["protest_by"].tolist() == ["human"] * 3 + ["model"] and "for the ids b" in caplog.text


def test_sheets_that_disagree_are_named_and_a_majority_or_a_decision_settles_them(caplog):
    votes = [sheet("abd", protest=1), sheet("abd", protest=0), sheet("b", protest=0)]
    merged = newscoder.merge(archive(), [*votes, sheet("d", protest=1, coder="final")])
    assert merged["protest"].tolist() == list("0011")
    assert merged["protest_by"].tolist() == ["model", "human", "model", "human"]
    assert "1 item: a. With no majority" in caplog.text and "1 item: b. The majority" in caplog.text


def test_an_id_that_the_archive_lacks_is_named(caplog):
    assert newscoder.merge(archive(), sheet("az", protest=1))["protest"][0] == "1"
    assert "whose id is not in The coded DataFrame: z" in caplog.text


@pytest.mark.parametrize(
    ("codes", "message"),
    [
        (sheet("ab", protest=[1, 11]), r'row \d: "protest" has "11"'),
        (sheet("xy", protest=1), "no id in common"),
        (sheet("ab", protest=""), "no person's code"),
        (sheet("ab", protest=1, protest_confidence=0.7), "no person's code"),
    ],
)
def test_sheets_that_cannot_be_merged_are_refused_and_leave_no_file(codes, message, tmp_path):
    with pytest.raises(newscoder.NewscoderError, match=message):
        newscoder.merge(archive(), codes, out=tmp_path / "final.csv")
    assert not list(tmp_path.iterdir())


def test_the_archive_is_never_written_over(world, cli):
    codes = world.save(world.truth[:5], "review.csv")
    cli.error("merge", world.path, "--codes", codes, "--out", world.path, "--force")
    assert "protest_by" not in pd.read_csv(world.folder / "coded.csv")


def test_a_conditional_variable_follows_the_peoples_code_for_its_condition(caplog):
    variables = [VARIABLES[0], replace(VARIABLES[1], only_if="protest=1")]
    coded = archive(variables, topic=["", "sport", "sport", ""])
    merged = newscoder.merge(coded, sheet("abd", protest=[1, 0, 1], topic=["money", "", ""]))
    assert merged["topic"].tolist() == ["money", "", "sport", ""]
    assert (
        merged["topic_by"].tolist() == ["human", "", "model", ""] and 'nobody coded "topic": d' in caplog.text
    )


def test_sentences_are_matched_by_their_number():
    coded = archive(unit="sentence", id=list("aabb"), sentence=[1, 2, 1, 2], start=0, end=9)
    merged = newscoder.merge(coded, sheet(["b#2"], protest=1))
    assert merged["protest"].tolist() == list("0111") and merged["id"].tolist() == list("aabb")


def test_another_classifiers_output_gets_a_sidecar_and_its_record(world, cli):
    world.coded.loc[1999, "topic"] = "weather"
    flags = (
        "--codes",
        world.save(world.truth[:3].assign(topic="mony"), "review.csv"),
        "--out",
        world.folder / "final.csv",
    )
    assert "unknown code mony" in cli.error("merge", world.path, *flags)
    world.save(world.truth[:3].assign(topic="weather"), "review.csv")
    cli("merge", world.path, *flags)
    sidecar = json.loads((world.folder / "final.csv.meta.json").read_bytes())
    assert sidecar["record"]["command"] == "merge" and "weather" in sidecar["variables"][1]["codes"]


def test_a_merged_random_sample_still_stands_for_the_rest(world):
    check = world.filled(newscoder.sample(world.coded, 200))
    before, after = (newscoder.estimate(c, check) for c in (world.coded, newscoder.merge(world.coded, check)))
    assert after.to_frame()["estimate"].tolist() == pytest.approx(before.to_frame()["estimate"].tolist())


def test_a_review_in_which_only_the_yeses_were_ticked_needs_the_meaning_of_a_blank(tmp_path):
    assert newscoder.merge(archive(), sheet("abcd", protest=[1, 1, "", ""]))["protest"].tolist() == list(
        "1110"
    )
    ticks = sheet("abcd", protest=[1, "", "", 1])
    with pytest.raises(newscoder.NewscoderError, match="blank = 0"):
        newscoder.merge(archive(), ticks)
    (book := tmp_path / "book.toml").write_text("[variables.protest]\nblank = 0")
    assert newscoder.merge(archive(), ticks, codebook=book)["protest"].tolist() == list("1001")


def test_the_methods_count_no_training_item_as_reviewed(world):
    world.record(trained_ids=tuple(world.truth["id"][:30]))
    first = newscoder.merge(world.path, world.truth[:30], out=world.folder / "first.csv")
    assert "30 that the classifier had learned from" in first.methods and "differs" not in first.methods
    second = newscoder.merge(first.out, world.truth[30:50], out=world.folder / "second.csv")
    assert "People coded 50 of them" in second.methods and second.variables["topic"]["reviewed"] == 20


def test_texts_or_a_sheet_in_place_of_the_coded_archive_are_refused(world):
    check = world.filled(newscoder.sample(world.coded, 20))
    with pytest.raises(newscoder.NewscoderError, match="no machine's codes"):
        newscoder.merge(world.coded[["id", "text"]], check)
    for job in (newscoder.merge, newscoder.estimate):
        with pytest.raises(newscoder.NewscoderError, match="Name the archive first"):
            job(check, world.coded)


def test_the_training_sheet_can_be_given_as_known_here_too(world, cli):
    sheets = (
        "--known",
        world.save(world.truth[:5], "study.csv"),
        "--codes",
        world.save(world.truth[5:8], "review.csv"),
    )
    result = cli.json("merge", world.path, *sheets, "--out", world.folder / "final.csv")
    assert result["variables"]["protest"]["human"] == 8
