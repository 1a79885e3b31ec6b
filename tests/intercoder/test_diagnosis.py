import pickle

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sheet_support import codes, table

import newscoder
from newscoder.core.variable import Variable
from newscoder.files.codebook import parse_codebook
from newscoder.intercoder.diagnosis import find_causes
from newscoder.study.settling import SharedItems

CODERS = ("anna", "ben", "cem")


def simulated(random, guessing, shares=(0.6, 0.4), items=100):
    """Each coder gives the true code, or else any."""
    truth = random.choice(len(shares), (items, 1), p=shares)
    size = items, len(guessing)
    return np.where(random.random(size) < guessing, random.integers(len(shares), size=size), truth)


def sheet(**positions):
    rows = [
        {"id": item, "coder": CODERS[coder], **{name: own[item, coder] for name, own in positions.items()}}
        for item, coder in np.ndindex(next(iter(positions.values())).shape)
    ]
    return pd.DataFrame(rows)


def named(tables):
    variables = [Variable(str(n), ("0", "1"), "1") for n in range(len(tables))]
    shared = SharedItems((), CODERS, {str(n): own for n, own in enumerate(tables)})
    return {cause.coder for cause in find_causes(variables, shared)} - {None}


@pytest.mark.parametrize("variables", [1, 5])
def test_a_careless_coder_is_named_and_good_ones_are_not(variables):
    random = np.random.default_rng(0)

    def runs(guessing):
        return [named([simulated(random, guessing) for _ in range(variables)]) for _ in range(100)]

    assert runs([0.03, 0.03, 0.27]).count({"cem"}) >= 90
    assert runs([0.15] * 3).count(set()) >= 90


def test_a_careless_coder_is_found_where_each_item_has_two_of_three():
    positions = simulated(np.random.default_rng(0), [0.03, 0.03, 0.5], items=300)
    positions[np.arange(300), np.arange(300) % 3] = -1
    assert named([positions]) == {"cem"}


def test_pairs_and_alpha_without_a_coder_equal_those_of_the_smaller_sheet():
    frame = sheet(v=simulated(np.random.default_rng(1), [0.02, 0.02, 0.5]))
    result, two = newscoder.agreement(frame), newscoder.agreement(frame[frame["coder"] != "cem"])
    found, expected = result.variables["v"].breakdown, two.variables["v"].scores
    assert found.alpha_without["cem"] == found.pairs[0].alpha == pytest.approx(expected.alpha)
    assert (found.pairs[0].coders, found.pairs[0].agreement) == (
        CODERS[:2],
        pytest.approx(expected.agreement),
    )
    assert "definitions" not in " ".join(result.to_dict()["advice"])
    assert "<table>" in pickle.loads(pickle.dumps(result))._repr_html_()


def test_confused_codes_are_named_and_the_advice_gives_the_alpha_it_promises():
    random = np.random.default_rng(0)
    positions = simulated(random, [0.03] * 3, [0.25] * 4)
    frame = sheet(v=np.where(positions > 1, random.integers(2, 4, positions.shape), positions))
    (cause,) = newscoder.agreement(frame).causes
    assert (cause.kind, cause.codes) == ("codes", ("2", "3"))
    line = cause.advice[cause.advice.index("recode") : cause.advice.index("}") + 1]
    merged = newscoder.agreement(frame, codebook=parse_codebook(f"[variables.v]\n{line}", "The codebook"))
    assert f"alpha of {merged.variables['v'].scores.alpha:.2f}" in cause.advice


def test_each_weak_variable_gets_its_own_cause(caplog):
    random = np.random.default_rng(0)
    truth = simulated(random, [0, 0])
    frame = sheet(
        rare=simulated(random, [0.06] * 2, (0.98, 0.02)),
        vague=simulated(random, [0.3] * 2, [0.2] * 5),
        strict=truth * np.c_[np.ones(100, int), random.random(100) < 0.5],
        spelled=truth + np.array([0, 2]),
        good=truth,
    )
    kinds = {cause.variables[0]: cause.kind for cause in newscoder.agreement(frame).causes}
    assert kinds == {"rare": "rare code", "vague": "definition", "strict": "threshold", "spelled": "spelling"}
    assert "share no code" in caplog.text


def test_the_filled_table_settles_the_disagreements(cli, tmp_path):
    rows = "a,One,anna,1,x,hm/a,One,ben,0,y,/b,Two,anna,0,y,/b,Two,ben,1,y,<b>"
    rows += "/c,Three,anna,1,z,/c,Three,ben,1,z,"
    table(f"id,text,coder,v,w,comment/{rows}").to_csv(codes_file := tmp_path / "codes.csv", index=False)
    cli("agreement", codes_file, "--out", tmp_path / "out")
    book = openpyxl.load_workbook(filled := tmp_path / "out" / "disagreements.xlsx")
    header, first, *_ = book["data"].values
    assert dict(zip(header, first, strict=True)) == {
        "id": "a",
        "variable": "v",
        "coder anna": 1,
        "coder ben": 0,
        "decision": None,
        "comment anna": "hm",
        "comment ben": None,
        "text": "One",
    }
    rules = {str(rule.sqref): rule.formula1 for rule in book["data"].data_validations.dataValidation}
    assert [cell.value for cell in book["choices"][rules["E3"].split("!")[1]][0]] == ["x", "y", "z"]
    book["data"]["E2"], book["data"]["E3"] = 0, "y"
    book.save(filled)

    study = newscoder.load_study(codes_file, [codes_file, filled])
    assert (codes(study), codes(study, 1)["a"]) == ({"a": "0", "b": None, "c": "1"}, "y")
    again = newscoder.agreement([codes_file, filled], out=tmp_path / "again.csv")
    assert (again.variables["v"].scores.agreement, again.settled) == (pytest.approx(1 / 3), 2)
    assert "2 of 3 disagreements" in again.methods
    assert pd.read_csv(tmp_path / "again.csv", dtype=str)["decision"].fillna("").tolist() == ["0", "y", ""]
    assert again.methods.split(".")[0] in (tmp_path / "out" / "agreement.html").read_text(encoding="utf-8")


def test_a_variable_that_nobody_coded_has_no_figures():
    result = newscoder.agreement(table("id,coder,v,w/a,x,1,/a,y,0,"), variables=["v", "w"])
    assert (result.variables["w"].scores.items, result.variables["w"].breakdown.pairs) == (0, [])


def test_texts_come_from_the_source_where_the_sheets_have_none(tmp_path):
    sheets = [table("id,v/a,1/b,0"), table("id,v/a,0/b,0")]
    newscoder.agreement(sheets, source=table("id,title,text/A,Head,One"), out=tmp_path / "t.csv")
    assert pd.read_csv(tmp_path / "t.csv")[["title", "text"]].to_numpy().tolist() == [["Head", "One"]]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("id,v_anna,v_ben/a,1,0/b,0,1", "--coder anna --coder ben"),
        ("id,coder,v/a,anna,1/a,model,0", "evaluate"),
        ("id,coder,v/a,anna,1/a,final,0", "decisions"),
    ],
)
def test_a_sheet_without_two_people_is_explained(text, advice):
    with pytest.raises(newscoder.NewscoderError, match=advice):
        newscoder.agreement(table(text))
