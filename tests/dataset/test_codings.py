"""Corrections, decisions, and machines among the coders."""

import json

import pandas as pd
import pytest
from sheet_support import codes, names, table
from support import load_sheets


def test_a_correction_replaces_its_coders_answer_and_a_blank_does_not():
    study = load_sheets(table("id,coder,v,w/a,x,0,1/a,x,0,1/a,X,1,/b,x,0,0/b,y,1,0/b,x,1,0"))
    assert (codes(study), codes(study, 1)) == ({"a": "1", "b": "1"}, {"a": "1", "b": "0"})
    assert study.codings.positions["v"].tolist() == [[1, 1]]


@pytest.mark.parametrize("machine", ["model", "Machine", "llm:gemma2", "GPT-4o"])
def test_a_machine_neither_votes_nor_agrees(machine):
    study = load_sheets(table(f"id,coder,v/a,anna,1/a,{machine},0/b,{machine},1"))
    assert (codes(study), study.codings) == ({"a": "1", "b": None}, None)
    assert study.machine_targets.tolist() == [[0], [1]]
    assert study.take([1]).only(study.variables).recoded(study.variables).machine_targets.tolist() == [[1]]


def test_our_output_is_known_by_its_confidences_and_a_coders_own_are_not():
    people = table("id,v,v_confidence/a,1,5/b,0,2")
    study = load_sheets([people, table("id,v,v_confidence/a,0,0.9/c,1,0.7")])
    assert (names(study), codes(study)) == (["v"], {"a": "1", "b": "0", "c": None})
    assert study.machine_targets[:, 0].tolist() == [0, -1, 1]


def test_our_output_is_known_by_its_sidecar_and_its_other_columns_are_metadata(tmp_path):
    table("id,section,v/a,x,1/b,y,0").to_csv(tmp_path / "coded.csv", index=False)
    meta = {"variables": [{"name": "v"}], "training_hashes": []}
    (tmp_path / "coded.csv.meta.json").write_text(json.dumps(meta), encoding="utf-8")
    study = load_sheets(tmp_path / "coded.csv")
    assert (names(study), study.targets.max()) == (["v"], -1)


def test_merged_data_keeps_peoples_cells_apart_and_a_studys_own_by_column_stays():
    study = load_sheets(table("id,v,v_by,v_model/a,1,human,0/b,0,model,0/c,1,model,1"))
    assert (names(study), codes(study)) == (["v"], {"a": "1", "b": None, "c": None})
    own = table("id,killed,killed_by,Comments,sample_round/a,1,police,hm,1/b,0,mob,ok,2")
    assert names(load_sheets(own)) == ["killed", "killed_by"]


@pytest.mark.parametrize("pair", [("TRUE", "FALSE"), ("WAHR", "FALSCH"), ("yes", "no"), ("ja", "nein")])
def test_words_for_yes_and_no_are_1_and_0(pair):
    study = load_sheets([table("id,v/a,1/b,0"), table("id,v/a,{}/b,{}".format(*pair))])
    assert study.codings.positions["v"].tolist() == [[1, 1], [0, 0]]


def test_languages_called_ja_and_da_stay_apart():
    assert len(load_sheets(table("id,v/a,ja/b,si/c,no/d,en/e,en")).variables[0].codes) == 4


@pytest.mark.parametrize("cells", ["ja ja nein", "Oui Oui non", "sí sí no"])
def test_yes_in_another_language_is_the_positive_code(cells):
    sheet = pd.DataFrame({"id": list("abc"), "v": cells.split()})
    assert load_sheets(sheet).variables[0].positive == cells.split()[0]
