import json

import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.core.variable import Variable
from newscoder.files.tables import check_table_path, read_sheet, write_table

FORMATS = ["csv", "tsv", "csv.gz", "jsonl", "jsonl.gz", "xlsx", "parquet", "sav", "dta"]
VARIABLES = [
    Variable("tone", ("-1", "1"), "1", label="Tone", code_labels={"-1": "bad", "1": "good"}),
    Variable("topic", ("a, b", "c"), "c", code_labels={"c": "crime"}),
]
CODED = pd.DataFrame(
    {
        "id": ["007", "12", "c"],
        "date": ["2020-01-31", None, "1999-12-01"],
        "text": ["=1+1", "<r>Zoë</r>", "- a list\nof two"],
        "tone": ["-1", "1", None],
        "tone_confidence": [0.75, 1.0, None],
        "topic": ["a, b", "c", None],
        "sentence": [1, 2, 3],
    }
)


def cells(path):
    return read_sheet(path, ReadOptions()).frame.to_numpy().tolist()


@pytest.mark.parametrize("extension", FORMATS)
def test_what_is_written_is_read_back(tmp_path, extension):
    path = tmp_path / f"t.{extension}"
    write_table(path, [CODED[:2], CODED[2:]], variables=VARIABLES)
    assert cells(path) == [
        ["007", "2020-01-31", "=1+1", "-1", "0.75", "a, b", "1"],
        ["12", "", "<r>Zoë</r>", "1", "1", "c", "2"],
        ["c", "1999-12-01", "- a list\nof two", "", "", "", "3"],
    ]


@pytest.mark.parametrize("extension", FORMATS)
def test_blank_first_batch_and_no_rows_are_written(tmp_path, extension):
    blank = pd.DataFrame({"id": ["a"], "tone": [None], "note": [None]})
    write_table(tmp_path / f"t.{extension}", [blank, blank.assign(tone="1", note="x")], variables=VARIABLES)
    assert cells(tmp_path / f"t.{extension}") == [["a", "", ""], ["a", "1", "x"]]
    write_table(tmp_path / f"none.{extension}", [CODED[:0]], variables=VARIABLES)
    assert (tmp_path / f"none.{extension}").exists()


@pytest.mark.parametrize("extension", ["csv", "tsv", "jsonl", "parquet"])
@given(
    texts=st.lists(
        st.text("'=+-@\"\\,;\t\r\n a1é\u2028") | st.text(st.characters(min_codepoint=32, codec="utf-8")),
        min_size=1,
    )
)
def test_any_text_survives(tmp_path_factory, extension, texts):
    path = tmp_path_factory.getbasetemp() / f"any.{extension}"
    write_table(path, [pd.DataFrame({"id": range(len(texts)), "text": texts})])
    assert [text for _, text in cells(path)] == texts


def test_csv_opens_in_excel_with_no_formula_and_numbers_as_numbers(tmp_path):
    write_table(tmp_path / "t.csv", [pd.DataFrame({"=a": ["=1+1", "@me", "-9", "-0.5", "-1+2"]})])
    assert (tmp_path / "t.csv").read_bytes() == b"\xef\xbb\xbf'=a\r\n'=1+1\r\n'@me\r\n-9\r\n-0.5\r\n'-1+2\r\n"


@pytest.mark.parametrize("extension", ["csv.gz", "xlsx", "parquet"])
def test_same_rows_give_the_same_bytes(tmp_path, extension):
    for name in "ab":
        write_table(tmp_path / f"{name}.{extension}", [CODED])
    assert (tmp_path / f"a.{extension}").read_bytes() == (tmp_path / f"b.{extension}").read_bytes()


def test_xlsx_has_ids_as_text_and_codes_as_numbers(tmp_path):
    write_table(tmp_path / "t.xlsx", [CODED], variables=VARIABLES)
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx")["data"]
    assert (sheet["A3"].value, sheet["D2"].value, sheet["C2"].data_type) == ("12", -1, "s")


@pytest.mark.parametrize("extension", FORMATS)
def test_odd_names_and_codes_are_read_back_the_same(tmp_path, extension):
    variables = [
        Variable("protest event", ("1.1", "1.10", "01"), label="A label"),
        Variable("with", ("1", "2")),
    ]
    frame = pd.DataFrame({"id": list("abc"), "protest event": ["1.1", "1.10", "01"], "with": list("121")})
    frame = frame.assign(
        **{"protest-event": "x", f"Größe {'x' * 90}": "y", "protest event_evidence": "z" * 300}
    )
    write_table(tmp_path / f"t.{extension}", [frame], variables=variables)
    assert read_sheet(tmp_path / f"t.{extension}", ReadOptions()).frame.to_dict("list") == frame.to_dict(
        "list"
    )


def test_pandas_reads_a_stata_file_with_our_notes(tmp_path):
    write_table(tmp_path / "t.dta", [pd.DataFrame({"a b": ["x" * 300], "c": [2]})])
    assert pd.read_stata(tmp_path / "t.dta").to_dict("list") == {"a_b": ["x" * 300], "c": [2]}


def test_the_first_releases_names_are_restored_and_a_users_labels_are_not_taken_for_names(tmp_path):
    labels = {"a_b": "Label", "a_b_confidence": "a b_confidence", "my_var": "my var"}
    pyreadstat.write_sav(
        pd.DataFrame({name: [1] for name in labels}), tmp_path / "t.sav", column_labels=labels
    )
    assert list(read_sheet(tmp_path / "t.sav", ReadOptions()).frame) == ["a b", "a b_confidence", "my_var"]


def test_a_long_spss_text_shares_its_first_eight_letters_with_no_other_name(tmp_path):
    long = ["x" * 300]
    frame = pd.DataFrame(
        {"text": long, "protest_confidence": [1], "protest_evidence": long, "t1_protest": [1]}
    )
    write_table(tmp_path / "t.sav", [frame])
    names = pyreadstat.read_sav(tmp_path / "t.sav")[1].column_names
    assert names == ["text", "protest_confidence", "t2_protest_evidence", "t1_protest"]


@pytest.mark.parametrize(
    ("display", "number", "day"),
    [
        ("%td", 22354, "2021-03-15"),
        ("%tdnn/dd/CCYY", 22354, "2021-03-15"),
        ("%-tdMon_dd,_CCYY", -1, "1959-12-31"),
        ("%dD_m_Y", 22354, "2021-03-15"),
        ("%tcDDmonCCYY_HH:MM", 22354.5 * 86_400_000, "2021-03-15"),
        ("%tw", 61 * 52 + 1, "2021-01-08"),
        ("%tm", 61 * 12 + 2, "2021-03-01"),
        ("%tqCCYY!qq", 61 * 4 + 3, "2021-10-01"),
        ("MOYR8", 13_833_936_000, "2021-03-01"),
    ],
)
def test_dates_of_stata_and_spss_are_read_in_any_display_format(tmp_path, display, number, day):
    path, write = (
        (tmp_path / "t.sav", pyreadstat.write_sav)
        if display.isalnum()
        else (tmp_path / "t.dta", pyreadstat.write_dta)
    )
    write(
        pd.DataFrame({"id": ["a", "b"], "date": [float(number), None]}),
        path,
        variable_format={"date": display},
    )
    assert cells(path) == [["a", day], ["b", ""]]


@pytest.mark.parametrize("extension", ["xlsx", "sav", "dta"])
@pytest.mark.parametrize("rows", [1, 3000])
def test_a_full_disk_is_an_os_error(tmp_path, extension, rows):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    frame = pd.concat([CODED] * rows)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        with pytest.raises(OSError, match=r"large|space"):
            write_table(tmp_path / f"t.{extension}", [frame])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("extension", ["xlsx", "sav"])
def test_text_beyond_the_cell_limit_comes_back_whole(tmp_path, extension):
    texts = ["short", "é word  🙂\n" * 8000 + "end", "字" * 40_000, "x" * 32_767]
    batches = [pd.DataFrame({"id": [str(n)], "text": [text], "tone": ["1"]}) for n, text in enumerate(texts)]
    write_table(tmp_path / f"t.{extension}", batches)
    assert cells(tmp_path / f"t.{extension}") == [[str(n), text, "1"] for n, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("extension", "reader"), [("sav", pyreadstat.read_sav), ("dta", pyreadstat.read_dta)]
)
def test_spss_and_stata_get_labels_and_valid_names(tmp_path, extension, reader):
    odd = dict.fromkeys(["1st vote", "1st-vote", "with", "größe", "x" * 70, "x" * 71], 1)
    write_table(tmp_path / f"t.{extension}", [CODED.assign(**odd)], variables=VARIABLES)
    frame, meta = reader(tmp_path / f"t.{extension}")
    assert meta.variable_value_labels["tone"] == {-1: "bad", 1: "good"}
    assert meta.column_names_to_labels["tone"] == "Tone"
    assert frame.columns[7:11].tolist() == ["v1st_vote", "v1st_vote_2", "with_2", "größe"]
    assert meta.column_labels[-1] == "x" * 71


def test_jsonl_has_null_for_a_blank(tmp_path):
    write_table(tmp_path / "t.jsonl", [CODED[2:]])
    assert json.loads((tmp_path / "t.jsonl").read_bytes())["tone_confidence"] is None


def test_impossible_table_is_refused_before_the_work(tmp_path):
    with pytest.raises(NewscoderError, match=r"\.csv"):
        check_table_path(tmp_path / "t.xlsx.gz")
    with pytest.raises(NewscoderError, match="1,048,575 rows"):
        check_table_path(tmp_path / "t.xlsx", rows=1_048_576)


def test_column_that_comes_late_is_not_dropped_silently(tmp_path):
    with pytest.raises(NewscoderError, match="late"):
        write_table(tmp_path / "t.csv", [CODED, CODED.assign(late=1)])
