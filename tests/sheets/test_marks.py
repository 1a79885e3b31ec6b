"""Tables of marks, sheets with words and values, and sheets of events."""

import numpy as np
import pandas as pd
import pytest

import newscoder
from newscoder.core.errors import NewscoderError
from newscoder.core.options import StudyOptions
from newscoder.files.codebook import parse_codebook
from newscoder.sheets.export import codes_sheet, marks_tables, with_ticks
from newscoder.sheets.importing import read_records
from newscoder.sheets.sources import open_codes

A = "😀 Nurses marched on Monday.\r\n“We won’t stop,” Ann Lee said. Hundreds came, she said. Then she left."
TEXTS = pd.DataFrame(
    {
        "id": ["a", "b", "c"],
        "title": ["Nurses walk out", "", ""],
        "date": "2024-03-06",
        "text": [A, "Rain fell.", "Sun."],
    }
)
BOOK = parse_codebook(
    """
    [variables.protest]
    codes = { 0 = "no", 1 = "yes" }
    [variables.speaker]
    kind = "passage"
    [variables.size]
    kind = "number"
    missing = [99]
    vague = { hundreds = [100, 999] }
    [variables.day]
    kind = "date"
    [variables.why]
    kind = "text"
    """,
    "The codebook",
)
EVENTS = parse_codebook(
    """
    [variables.protest]
    [variables.form]
    per = "event"
    codes = ["march", "strike"]
    [variables.date]
    per = "event"
    kind = "date"
    tolerance = 1
    [variables.who]
    per = "event"
    kind = "passage"
    only_if = "form=march"
    """,
    "The codebook",
)
ANN = A.index("Ann Lee")
pytestmark = pytest.mark.filterwarnings("ignore:.*has no column for")


def marks(*rows, **more):
    columns = ["id", "variable", "start", "end", "text", "value"]
    return pd.DataFrame([dict(zip(columns, row, strict=False)) for row in rows], columns=columns).assign(
        **more
    )


def sheet(text):
    header, *rows = (line.strip().split(";") for line in text.strip().splitlines())
    return pd.DataFrame(rows, columns=header)


def found(study, *columns):
    return study.marks[list(columns)].astype(object).where(study.marks.notna(), None).to_numpy().tolist()


@pytest.mark.parametrize(
    "shift", [0, 1, -1, len("Nurses walk out\n\n")], ids=["ours", "emoji twice", "line end once", "headline"]
)
def test_offsets_are_right_however_another_program_counts(shift):
    table = marks(("a", "speaker", ANN + shift, ANN + 7 + shift, "Ann Lee"), ("b",))
    study = newscoder.load_study(TEXTS, codebook=BOOK, marks=table)
    assert found(study, "id", "start", "end", "text") == [["a", ANN, ANN + 7, "Ann Lee"]]
    assert study.read["speaker"].to_dict() == {"a": True, "b": True, "c": False}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("a", "speaker", 900, 907, "Ann Lee"), "outside the text"),
        (("a", "speaker", 2, 8, "Ann Lee"), 'has "Nurses" and not "Ann Lee"'),
        (("a", "speaker", 8, 2), "the smaller first"),
        (("a", "speaker", None, None, "Bob"), "are not in the text"),
        (("a", "size", None, None, None, "lots"), "no number"),
        (("a", "day", None, None, None, "2024-02-31"), "no full date"),
        (("a", "protest", None, None, None, "2"), "none of its codes"),
        (("a", "speakr", 2, 8), 'Did you mean "speaker"'),
        (("a", None, 2, 8), "names no variable"),
    ],
)
def test_a_bad_mark_is_refused_with_its_row(row, message):
    with pytest.raises(NewscoderError, match=f"row 2: .*{message}"):
        newscoder.load_study(TEXTS, codebook=BOOK, marks=marks(("b", "speaker"), row))


def test_two_values_for_one_item_are_refused():
    table = marks(("a", "size", None, None, None, "5"), ("a", "size", None, None, None, "6"))
    with pytest.raises(NewscoderError, match='several values for "size": 5, 6'):
        newscoder.load_study(TEXTS, codebook=BOOK, marks=table)


def test_a_passage_justifies_the_sheets_code_and_is_no_second_coder():
    study = newscoder.load_study(
        TEXTS.assign(protest=[1, 0, 0]), codebook=BOOK, marks=marks(("a", "protest", 2, 16))
    )
    assert found(study, "variable", "text", "value") == [["protest", "Nurses marched", "1"]]
    assert study.codings is None


SHEET = sheet("""
    id;protest;speaker;size;day;why
    a;1;ann lee | she | she | "We won't stop";Hundreds;Monday;pay
    b;0;;99;13/01/2024;
    c;;;;;
""")


def test_pasted_words_are_found_and_values_are_read():
    study = newscoder.load_study(TEXTS, SHEET, BOOK)
    assert [row for row in found(study, "variable", "text", "value") if row[0] != "speaker"] == [
        ["why", "", "pay"],
        ["day", "Monday", "2024-03-04"],
        ["size", "Hundreds", "100..999"],
        ["day", "", "2024-01-13"],
    ]
    speakers = study.marks[study.marks["variable"] == "speaker"]
    assert speakers["start"].tolist()[1:] == [ANN, A.index("she"), A.rindex("she")]
    assert all(A[start:end] == text for start, end, text in speakers[["start", "end", "text"]].to_numpy())
    assert study.read.to_numpy().astype(int).tolist() == [[1, 1, 1, 1], [1, 0, 1, 1], [0, 0, 0, 0]]


def test_records_come_back_from_their_export():
    documents = {each.id: each for each in newscoder.load_study(TEXTS, SHEET, BOOK).documents}
    records = read_records(open_codes(SHEET, StudyOptions(), BOOK), BOOK.variables, documents)
    assert codes_sheet(records)["size"].tolist() == ["100..999", "99", ""]
    before = newscoder.load_study(TEXTS, SHEET, BOOK)
    after = newscoder.load_study(TEXTS, codes_sheet(records), BOOK, marks=marks_tables(records))
    pd.testing.assert_frame_equal(before.marks, after.marks)
    pd.testing.assert_frame_equal(before.read, after.read, check_like=True)
    assert np.array_equal(before.targets, after.targets)


def test_columns_of_ticks_become_ticks():
    book = parse_codebook('[variables.f]\nmultiple = true\ncodes = ["x", "y"]', "The codebook")
    pool = open_codes(sheet("id;f_x;f_y\na;1;1\nb;0;0\nc;0;1"), StudyOptions(), book)
    assert codes_sheet(with_ticks(read_records(pool, book.variables)))["f"].tolist() == ["x; y", "none", "y"]


ANNA = sheet("""
    id;event;protest;form;date;who
    a;1;1;march;2024-03-04;Nurses
    a;2;;strike;2024-03-05;Ann Lee
    b;1;0;;;
""")


def test_a_sheet_of_events_keeps_each_event_and_the_articles_date():
    study = newscoder.load_study(TEXTS, ANNA, EVENTS)
    assert sorted(found(study, "event", "variable", "value", "text")) == [
        ["1", "date", "2024-03-04", "Monday"],
        ["1", "form", "march", ""],
        ["1", "who", "", "Nurses"],
        ["2", "date", "2024-03-05", ""],
        ["2", "form", "strike", ""],
    ]
    assert study.read.all(axis=None) and study.targets.tolist() == [[1], [0]]
    assert (study.documents[0].meta["date"], study.summary.repeats) == ("2024-03-06", ())


@pytest.mark.parametrize(
    ("change", "message"),
    [({"event": "1"}, "second row for the event 1"), ({"protest": list("100")}, "several values")],
)
def test_rows_of_one_item_must_fit_together(change, message):
    with pytest.raises(NewscoderError, match=message):
        newscoder.load_study(TEXTS, ANNA.assign(**change), EVENTS)


def test_events_are_compared_side_by_side_and_settled_in_that_sheet(tmp_path):
    ben = sheet("id;protest;form;date\na;1;strike;2024-03-06\nb;0;march;2024-01-01").assign(
        who="", coder="ben"
    )
    sheets = [ANNA.assign(coder="anna"), ben]
    result = newscoder.agreement(sheets, codebook=EVENTS, source=[TEXTS], out=tmp_path / "out")
    assert result.variables["number of events"].disagreements["a"] == {"anna": "2", "ben": "1"}
    assert (result.variables["date"].scores.agreement, result.variables["date"].measure) == (
        1,
        "within 1 day",
    )
    table = pd.read_excel(tmp_path / "out" / "events.xlsx", dtype=str, engine="openpyxl")
    assert table[["event", "coder"]].agg("".join, axis=1).tolist() == [
        "1anna",
        "2anna",
        "2ben",
        "0anna",
        "1ben",
    ]
    table["decision"] = ["", "", "x", "x", ""]
    study = newscoder.load_study(TEXTS, [*sheets, table], EVENTS)
    assert sorted(found(study, "id", "value")) == [["a", "2024-03-06"], ["a", "strike"]]
    assert study.read.all(axis=None)


def test_passages_and_values_are_settled_by_naming_a_coder(tmp_path):
    last = A.rindex("she")
    anna = marks(("a", "speaker", ANN, ANN + 7), ("a", "size", None, None, None, "200"), coder="anna")
    ben = marks(("a", "speaker", last, last + 3), ("a", "size", None, None, None, "500"), coder="ben")
    newscoder.agreement(marks=[anna, ben], codebook=BOOK, source=[TEXTS], out=tmp_path / "out")
    table = pd.read_excel(tmp_path / "out" / "disagreements.xlsx", dtype=str, engine="openpyxl").assign(
        decision="ben"
    )
    study = newscoder.load_study(TEXTS, table, BOOK, marks=[anna, ben])
    assert found(study, "variable", "start", "value") == [["size", None, "500"], ["speaker", last, ""]]


def test_six_peoples_sources(shared):
    folder = shared / "marks" / "sources"
    study = newscoder.load_study(folder / "train.csv", marks=folder / "coders.csv")
    assert [(own.items, round(own.alpha, 2)) for own in study.marks_agreement.values()] == [
        (16, 0.70),
        (16, 0.71),
    ]


def test_an_item_without_a_mark_for_a_yes_is_a_no():
    study = newscoder.load_study(TEXTS, codebook=BOOK, marks=marks(("a", "protest", 2, 16), ("b",)))
    assert study.to_frame()["protest"].fillna("").tolist() == ["1", "0", ""]


def test_a_blank_in_a_later_row_takes_no_value_back():
    study = newscoder.load_study(TEXTS, sheet("id;protest;size\na;0;200\nb;0;\na;1;"), BOOK)
    assert (found(study, "id", "value"), study.targets.tolist()) == ([["a", "200"]], [[1], [0]])


def test_a_place_keeps_its_id_in_a_cell_and_agrees_within_its_tolerance():
    book = parse_codebook('[variables.town]\nkind = "place"\ntolerance = 60', "The codebook")
    columns = {"anna": "Vienna (2761369);Berlin", "ben": "Bratislava;Hamburg"}
    sheets = [
        pd.DataFrame({"id": ["a", "b"], "coder": who, "town": cells.split(";")})
        for who, cells in columns.items()
    ]
    entry = newscoder.agreement(sheets, codebook=book).variables["town"]
    assert (entry.measure, list(entry.disagreements)) == ("within 60 km", ["b"])
    assert found(newscoder.load_study(TEXTS, sheets[0], book), "value") == [["2761369"], ["Berlin"]]


def test_a_typed_value_is_found_in_the_texts_own_words():
    texts = TEXTS.assign(text="On Monday, 2,000 marched past 40 police.")
    study = newscoder.load_study(texts, sheet("id;size;day\na;2000;2024-03-04"), BOOK)
    assert found(study, "text", "value") == [["Monday", "2024-03-04"], ["2,000", "2000"]]


def test_a_row_added_for_an_event_belongs_to_the_item_and_coder_above():
    added = ANNA.assign(id=["a", "", "b"], coder=["anna", "", "anna"], sample_weight=["2", "", "2"])
    study = newscoder.load_study(TEXTS, added, EVENTS)
    assert found(study, "id", "event", "value") == found(
        newscoder.load_study(TEXTS, ANNA, EVENTS), "id", "event", "value"
    )
    assert not study.marks_agreement


def speakers(*ids):
    return pd.DataFrame({"id": ids, "variable": "speaker", "start": "", "end": "", "text": "Ann Lee"})


@pytest.mark.parametrize("ids", [("a", "aa"), ("x1", "x2", "x3", "x4", "a", "aa", "a")])
def test_a_mistyped_id_in_a_table_of_marks_is_refused(ids):
    sheet = TEXTS.assign(protest=[1, 0, 0])
    refusal = f'row {ids.index("aa") + 1}: the id "aa" is not in'
    with pytest.raises(NewscoderError, match=refusal):
        newscoder.load_study(sheet, marks=speakers(*ids), codebook=BOOK)
    with pytest.raises(NewscoderError, match=refusal):
        newscoder.agreement(sheet, marks=speakers(*ids), codebook=BOOK)
    with pytest.raises(NewscoderError, match=refusal):
        newscoder.events(sheet, marks=speakers(*ids))
    problems = {each.kind: each.ids for each in newscoder.audit(sheet, marks=speakers(*ids)).problems}
    assert "aa" in problems["codes_without_text"]
    with pytest.raises(NewscoderError, match=refusal):
        newscoder.estimate(sheet, codes=sheet, marks=speakers(*ids), codebook=BOOK, random=True)


def test_a_table_of_marks_may_be_for_more_texts_than_are_given():
    marks = speakers("x1", "x2", "x3", "x4", "a")
    study = newscoder.load_study(TEXTS.assign(protest=[1, 0, 0]), marks=marks, codebook=BOOK)
    assert study.marks["id"].tolist() == ["a"]


@pytest.mark.parametrize("blank", ["", "NA", "n/a", "-", "NaN"])
def test_a_word_for_no_event_makes_no_event(blank):
    table = marks(("a1", "who", "", "", "Nurses"), event=blank).assign(id=TEXTS["id"][0])
    with pytest.raises(NewscoderError, match="Give the number of its event"):
        newscoder.load_study(TEXTS, codebook=EVENTS, marks=table)
