"""A sheet that can be read in two ways is refused, and following the advice gives the right codes."""

import numpy as np
import pandas as pd
import pytest
from sheet_support import codes, names, table
from support import load_sheets

from newscoder.core.errors import NewscoderError
from newscoder.core.numbers import read_numbers
from newscoder.core.options import StudyOptions
from newscoder.files.codebook import codebook_text, parse_codebook


def book(text):
    return parse_codebook(text, "The codebook")


def column(cells, **others):
    return pd.DataFrame({"id": [f"i{n}" for n in range(len(cells))], "v": cells, **others})


@pytest.mark.parametrize("gap", [".", "n/a", "None", "NaN", "-", "?"])
def test_a_word_for_nothing_among_numbers_is_not_coded(gap):
    assert list(codes(load_sheets(column(["1", "0", gap, "1"]))).values()) == ["1", "0", None, "1"]


def test_none_among_words_is_a_code():
    assert load_sheets(column(["none", "some", "none", "some"])).variables[0].codes == ("none", "some")


def test_scientific_notation_is_the_same_code():
    assert load_sheets(column(["0E+00", "1E+00", "1", "0"])).variables[0].codes == ("0", "1")


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ("5,000|300|1,250", [5000, 300, 1250]),
        ("5.000|300|1.250", [5000, 300, 1250]),
        ("1,234|2,5", [1.234, 2.5]),
        ("1,234|2.5", [1234, 2.5]),
        ("1.234|1.234.567", [1234, 1234567]),
        ("1 234,5|1'000|-0,125|1,00,000", [1234.5, 1000, -0.125, 100000]),
    ],
)
def test_a_column_shows_how_its_numbers_are_written(cells, numbers):
    assert list(read_numbers(cells.split("|"), "v").values()) == numbers


@pytest.mark.parametrize("cells", ["1,234|567", "5,000|2,500", "1,234|2,5|2.5"])
def test_a_column_that_reads_both_ways_is_refused_until_the_codebook_tells(cells):
    sheet = column(cells.split("|"))
    with pytest.raises(NewscoderError, match=r'could be .* decimal = "."'):
        load_sheets(sheet, book('[variables.v]\nlevel="interval"'))
    assert (
        max(load_sheets(sheet, book('[variables.v]\nlevel="interval"\ndecimal="."')).variables[0].values)
        > 1000
    )


def test_coders_who_write_thousands_differently_agree():
    sheets = [column(["5,000", "300", "1,200"]), column(["5000", "300", "1200"])]
    study = load_sheets(sheets, book('[variables.v]\nlevel="interval"'))
    assert study.variables[0].values == (300, 1200, 5000)
    assert study.codings.positions["v"].tolist() == [[2, 2], [0, 0], [1, 1]]


TICKS = ["X", "", "", "x", "", "X", ""]


def test_ticks_and_blanks_need_the_key_that_the_message_names():
    with pytest.warns(UserWarning, match=r"blank = 0 under \[variables.v\]"):
        assert names(load_sheets(column(TICKS, w=list("0101010")))) == ["w"]
    with pytest.raises(NewscoderError, match=r"blank = 0 under \[variables.v\]"):
        load_sheets(column(TICKS), book("[variables.v]"))
    study = load_sheets(column(TICKS), book("[variables.v]\nblank = 0"))
    assert (study.variables[0].positive, "".join(codes(study).values())) == ("X", "X00X0X0")


def test_a_tick_is_the_other_of_two_listed_codes_once_the_blank_is_explained():
    listed = '[variables.v]\ncodes = { 0 = "no", 1 = "yes" }\n'
    with pytest.raises(NewscoderError, match=r"If it is a tick .* blank = 0 under \[variables.v\]"):
        load_sheets(column(TICKS), book(listed))
    assert "".join(codes(load_sheets(column(TICKS), book(f"{listed}blank = 0"))).values()) == "1001010"


def test_one_coder_who_ticks_only_yes_is_refused_beside_others():
    sheets = [column(list("1001010")), column([cell and "1" for cell in TICKS])]
    with pytest.raises(NewscoderError, match='DataFrame 2 has only "1" and blanks'):
        load_sheets(sheets)
    study = load_sheets(sheets, book('[variables.v]\nblank = "not coded"'))
    assert len(study.codings.ids) == 3


def test_a_blank_means_no_only_in_a_row_that_was_read():
    sheet = column(["x", "", "", ""], w=["1", "0", "", "1"])
    study = load_sheets(sheet, book("[variables.v]\nblank = 0\n[variables.w]"))
    assert list(codes(study).values()) == ["x", "0", None, "0"]


def test_a_long_unanswered_end_is_unread_in_a_sample_and_refused_elsewhere():
    sheet, ticks = column(["x", ""] * 20 + [""] * 60), book("[variables.v]\nblank = 0")
    with pytest.raises(NewscoderError, match="row 40: from here on, 61 rows have no answer"):
        load_sheets(sheet, ticks)
    assert load_sheets(sheet.assign(sample_purpose="pilot"), ticks).counts(
        load_sheets(sheet[:39], ticks).variables[0]
    ).tolist() == [19, 20]


@pytest.mark.parametrize("entry", ["", '[variables.v]\ncodes = ["a", "b", "c"]'])
def test_several_codes_in_a_cell_are_refused_with_the_line_to_add(entry):
    sheet = column(["a", "b", "a; b", "c", "b; c", "a", "b"])
    with pytest.raises(NewscoderError, match=r"row 3: .* multiple = true under \[variables.v\]"):
        load_sheets(sheet, book(entry))
    assert names(load_sheets(sheet, book("[variables.v]\nmultiple = true"))) == ["v_a", "v_b", "v_c"]


def test_a_typo_among_ticks_is_refused():
    with pytest.raises(NewscoderError, match='row 2: "v" has "shool"'):
        load_sheets(
            column(["race", "race; shool"]),
            book('[variables.v]\nmultiple = true\ncodes = ["school", "race"]'),
        )


@pytest.mark.parametrize(
    ("rows", "sign"),
    [
        ("id,date,v/a,2020-01-01,1/b,2020-01-01,0/a,2020-01-05,1", "different dates"),
        ("id,event,v/a,1,1/b,1,0/a,2,0", 'differ in "event"'),
        ("id,place,v/a,Graz,1/a,Linz,0/b,Graz,0", "follow each other and differ in place, v"),
        ("id,v/a,1/b,0/c,1/a,0/b,1/c,0", "3 items have rows with different codes"),
        ("id,v/a,1/a,1/a,0/b,0", "most of them differ from the last"),
    ],
)
def test_repeated_rows_that_are_no_plain_correction_are_refused(rows, sign):
    with pytest.raises(NewscoderError, match=f'several rows for "a" .* {sign}'):
        load_sheets(table(rows), None, StudyOptions(variables=["v"]))
    last = table(rows).drop_duplicates("id", keep="last").set_index("id")["v"].to_dict()
    assert codes(load_sheets(table(rows), None, StudyOptions(variables=["v"], repeats="corrections"))) == last


def test_shuffled_rows_and_columns_give_the_same_codes():
    random = np.random.default_rng(0)
    rows = [(f"i{n}", coder, *random.choice(["0", "1", "2", ""], 2)) for n in range(30) for coder in "abc"]
    sheet = pd.DataFrame(rows, columns=["id", "coder", "v", "w"])
    options = StudyOptions(variables=["v"])
    shuffled = sheet.sample(frac=1, random_state=0)[["w", "coder", "v", "id"]]
    assert codes(load_sheets(sheet, None, options)) == codes(load_sheets(shuffled, None, options))


def test_every_key_of_a_codebook_survives_writing():
    text = """
    [variables.v]
    codes = { 0 = "no", 1 = "yes", 99 = "cannot be coded" }
    missing = [99]
    blank = "no"
    id = "a1"
    code_ids = { 1 = "2" }
    [variables.size]
    kind = "number"
    per = "event"
    tolerance = "10%"
    decimal = ","
    vague = { hundreds = [100, 999], "a few" = 3 }
    [variables.blame]
    kind = "text"
    groups = { state = ["police", "govern*"], other = "*" }
    """
    first = book(text)
    assert (first.variables[0].blank, first.variables[0].uncodable) == ("0", {"99": "cannot be coded"})
    assert book(codebook_text(first)).variables == first.variables


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[variables.v]\ncodes=[0,1]\nblank=2", "none of its codes"),
        ('[variables.v]\nkind="date"\ntolerance="10%"', "days for a date"),
        ('[variables.v]\nkind="number"\ncodes=[1,2]', "which has no codes"),
        ('[variables.v]\nkind="numbr"', 'wrong "kind"'),
        ('[variables.v]\nkind="date"\n[variables.w]\nonly_if="v=1"', "must name a category"),
    ],
)
def test_a_key_that_does_not_fit_is_named(text, message):
    with pytest.raises(NewscoderError, match=message):
        book(text)
