"""only_if, multiple, recode, interval scales and examples."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sheet_support import codes, names, table
from support import load_sheets

from newscoder.core.eligibility import eligible, in_dependency_order, only_eligible
from newscoder.core.errors import NewscoderError
from newscoder.core.options import StudyOptions
from newscoder.core.variable import Variable
from newscoder.dataset.load_study import as_study
from newscoder.files.codebook import codebook_text, parse_codebook
from newscoder.sheets.importing import read_records
from newscoder.sheets.sources import open_codes
from newscoder.study.settling import settle

EVERYTHING = """
[variables.frames]
multiple = true
codes = { school = "Schools, and safety", race = "Race", guns = "", arms = "" }
recode = { arms = "guns" }
examples = { race = ["One.", "Two."] }

[variables.tone]
only_if = "frames=school"
codes = { 1 = "calm", 2 = "sharp", 3 = "hostile" }
recode = { 3 = 2 }

[variables.heat]
level = "interval"
only_if = "tone>=2"

[variables.flag]
examples = "A passage."
"""


def book(text):
    return parse_codebook(text, "The codebook")


def test_every_key_survives_writing_in_the_first_format():
    written = codebook_text(book(EVERYTHING))
    assert book(written).variables == book(EVERYTHING).variables
    assert written.startswith("format = 1")
    assert book(written).variables[3].examples == {"1": ("A passage.",)}


def test_codes_count_only_where_the_condition_is_met_and_violations_are_named():
    sheet = table("id,act,kill/a,1,1/b,1,0/c,0,0/d,0,1/e,0,/f,,1")
    study = load_sheets(sheet, book('[variables.kill]\nonly_if = "ACT = 1"'))
    assert names(study) == ["act", "kill"]
    assert codes(study, 1) == {"a": "1", "b": "0", "c": None, "d": None, "e": None, "f": "1"}
    assert study.summary.violations == {"kill": ("d",)}


def test_coders_are_compared_only_where_each_found_the_item_eligible():
    sheet = table("id,coder,act,kill/a,x,1,1/a,y,0,0/a,z,1,0/b,x,0,0/b,y,0,0/b,z,1,1")
    study = load_sheets(sheet, book('[variables.act]\n[variables.kill]\nonly_if = "act=1"'))
    assert study.codings.positions["kill"].tolist() == [[1, -1, 0], [-1, -1, 1]]
    assert (codes(study, 1), study.summary.ties) == ({"a": None, "b": None}, {"kill": 1})


@given(st.lists(st.tuples(*[st.integers(-1, 1)] * 3), min_size=1), st.permutations(range(3)))
def test_a_chain_of_conditions_holds_in_any_order(rows, order):
    chain = [
        Variable(name, ("0", "1"), only_if=rule) for name, rule in (("a", ""), ("b", "a=1"), ("c", "b!=0"))
    ]
    variables, matrix = [chain[n] for n in order], np.array(rows)[:, order]
    assert in_dependency_order(variables) == chain
    assert eligible(chain[2], variables, matrix).tolist() == [a == b == 1 for a, b, _ in rows]
    kept = only_eligible(variables, matrix, unknown=True)[:, order.index(2)]
    assert kept.tolist() == [-1 if 0 in (a, b) else c for a, b, c in rows]


def test_each_code_of_a_multiple_variable_is_a_variable_however_it_is_typed():
    cells = ["school; race", "Race,SCHOOL", "Schools, and safety | arms", '["guns"]', "none", "", "NA"]
    sheet = pd.DataFrame({"id": list("abcdefg"), "Frames": cells})
    study = load_sheets(sheet, book(EVERYTHING), StudyOptions(variables=["frames"]))
    assert names(study) == ["frames_school", "frames_race", "frames_guns"]
    assert study.targets.T.tolist() == [
        [1, 1, 1, 0, 0, -1, -1],
        [1, 1, 0, 0, 0, -1, -1],
        [0, 0, 1, 1, 0, -1, -1],
    ]


def test_multiple_needs_no_list_of_codes_and_survives_a_german_excel():
    study = load_sheets(table("id,f/a,1;3/b,1.3/c,2"), book("[variables.f]\nmultiple = true"))
    assert (names(study), study.targets.tolist()) == (
        ["f_1", "f_2", "f_3"],
        [[1, 0, 1], [1, 0, 1], [0, 1, 0]],
    )


def test_recode_merges_codes_and_their_labels():
    study = load_sheets(table("id,tone/a,1/b,3.0/c,hostile/d,sharp"), book(EVERYTHING))
    assert list(codes(study).values()) == ["1", "2", "2", "2"]
    assert (study.variables[0].positive, study.variables[0].code_labels["2"]) == ("2", "sharp / hostile")


def test_recode_may_give_new_codes_or_none():
    text = '[variables.v]\nrecode = { 1 = "Low", 2 = "Low", 3 = "High", 9 = "NA" }'
    assert list(codes(load_sheets(table("id,v/a,1/b,2/c,3/d,9"), book(text))).values()) == [
        "Low",
        "Low",
        "High",
        None,
    ]


def test_codes_may_be_named_by_their_labels():
    text = '[variables.v]\ncodes = { 1 = "no", 2 = "yes", 3 = "partly" }\nrecode = { Partly = "yes" }'
    assert list(codes(load_sheets(table("id,v/a,1/b,3"), book(text))).values()) == ["1", "2"]
    assert book('[variables.v]\ncodes = ["Yes", "No"]\nexamples = ["A."]').variables[0].examples == {
        "Yes": ("A.",)
    }


def test_a_later_sheet_is_read_by_the_models_variables_without_the_codebook():
    variables = [v for v in book(EVERYTHING).defined_variables() if v.name not in ("heat", "flag")]
    later = table("id,text,frames,tone/a,One,arms;school,hostile/b,Two,race,3/c,Three,school,1")
    study = as_study(later, None, None, StudyOptions(), known=variables).recoded(variables)
    assert study.targets.tolist() == [[1, 0, 1, 1], [0, 1, 0, -1], [1, 0, 0, 0]]
    records = read_records(open_codes(later, StudyOptions()), variables)
    assert settle(records, variables).codes.tolist() == study.targets.tolist()


def test_numbers_of_a_scale_are_one_code_however_they_are_typed():
    sheet = pd.DataFrame({"id": list("abcd"), "v": ["2.5", "2,50", "10", "-1"]})
    study = load_sheets(sheet, book('[variables.v]\nlevel = "interval"'))
    assert (study.variables[0].values, study.targets[:, 0].tolist()) == ((-1, 2.5, 10), [1, 1, 2, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[variables.v]\nonly_if="w=1"\n[variables.w]\nonly_if="v=1"', 'circle: "[vw]", which waits for'),
        ('[variables.v]\nonly_if="v=1"', "circle"),
        ('[variables.v]\nonly_if="w"', "Cannot read only_if"),
        ('[variables.v]\nonly_if="w=1 and x=1"', "one other variable"),
        ('[variables.v]\nonly_if="w>high"', "Cannot read only_if"),
        ('[variables.v]\nonly_if="ww=1"', 'Did you mean "w"'),
        ('[variables.v]\nonly_if="w=7"', 'codes of "w" are x, y'),
        ('[variables.w]\nrecode={z="y"}\n[variables.v]\nonly_if="w=z"', 'merges "z" into "y"'),
        ('[variables.w]\ncodes=["health","crime"]\nrecode={heath="crime"}', 'Did you mean "health"'),
        ("[variables.v]\nrecode={1.1=1}", '"1.1" = 1'),
        ("[variables.v]\nrecode={2=1, 3=2}", 'both gives the code "2"'),
        ('[variables.v]\nmultiple=true\nlevel="ordinal"', "cannot be ordinal"),
        ('[variables.w]\nlevel="interval"', "has .x., which is no number"),
        ('[variables.w]\nlevel="interval"\ncodes=["x"]', "no number"),
        ('[variables.v]\ncodes=[0,1]\nexamples={2="A."}', 'no code "2"'),
    ],
)
def test_mistake_is_named(text, message):
    with pytest.raises(NewscoderError, match=message):
        load_sheets(table("id,v,w/a,1,x/b,0,y"), book(text))
