import gzip
import json
import zipfile

import openpyxl
import pandas as pd
import pytest

from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.files.decoding import decode
from newscoder.files.tables import read_sheet, read_table

CLEAN = [
    {"id": "007", "text": "Café owners protest, “loudly”; twice.", "protest": "1"},
    {"id": "a2", "text": 'He said "no".\nShe left.', "protest": "0"},
]


def as_csv(separator=",", **options):
    return pd.DataFrame(CLEAN).to_csv(index=False, sep=separator, lineterminator="\r\n", **options)


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sheet(tmp_path / name, ReadOptions(**options)).frame

    return read


@pytest.mark.parametrize(
    "content",
    [
        as_csv(),
        *(as_csv(separator) for separator in ";\t|"),
        *(as_csv(";").encode(encoding) for encoding in ("cp1252", "utf-16", "utf-32", "utf-8-sig")),
        "sep=;\r\n" + as_csv(";"),
        "Protest study, wave 1\r\n\r\n" + as_csv(),
        "Protest study;;\r\nCoder:;Anna;\r\n;;\r\n" + as_csv(";") + ";;\r\n\r\n",
        "Number,Article,Reports a protest\r\n" + as_csv(),
        as_csv().replace("\r\n", ",,\r\n"),
        as_csv().replace("id,text", " ID ,Text"),
        as_csv() + "id,text,protest\r\n",
        'id, text, protest\n007, "Café owners protest, “loudly”; twice.", 1\n'
        'a2, "He said ""no"".\nShe left.", 0',
        as_csv().replace('""', '\\"'),
    ],
)
def test_csv_as_people_save_it_reads_like_the_clean_one(read, content):
    assert read(content).to_dict("records") == CLEAN


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.jsonl", "\n\n".join(map(json.dumps, CLEAN))),
        ("t.json", "\n".join(map(json.dumps, CLEAN))),
        ("t.json", json.dumps(CLEAN, indent=1)),
        ("t.jsonl", json.dumps(CLEAN)),
        ("t.json", json.dumps({"status": "ok", "articles": CLEAN})),
        ("t.json", pd.DataFrame(CLEAN).to_json()),
        ("T.CSV.GZ", gzip.compress(as_csv().encode("utf-16"))),
        ("t.parquet", pd.DataFrame(CLEAN, index=[5, 3]).to_parquet()),
        ("t.parquet.gz", pd.DataFrame(CLEAN).to_parquet(compression="gzip")),
        ("t.parquet.gz", gzip.compress(pd.DataFrame(CLEAN).to_parquet(), mtime=0)),
    ],
    ids=range(10),
)
def test_other_formats_read_like_the_csv(read, name, content):
    assert read(content, name).to_dict("records") == CLEAN


@pytest.mark.parametrize(
    "text", ["é", "Zoë", "café", "£5", "Straße", "a", "ab", "“Yes”", "año €3", "naïve café"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_short_western_texts_are_decoded_right(text, encoding):
    assert decode(text.encode(encoding), "a.txt") == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Полиция задержала участников акции в центре города.", "cp1251"),
        ("Η αστυνομία συνέλαβε διαδηλωτές στο κέντρο της πόλης.", "cp1253"),
        ("警察は市の中心部で抗議活動の参加者を拘束した。", "shift_jis"),
        ("警方在市中心拘留了抗议活动的参与者。", "gb18030"),
        ("Policja zatrzymała uczestników protestu w Łodzi.", "cp1250"),
        ("Polis İstanbul'da göstericileri gözaltına aldı.", "cp1254"),
        ("Die Hafenfähre fährt für Bürger wieder.", "mac-roman"),
        ("Police held marchers in the centre.", "utf-16-le"),
    ],
)
def test_old_encodings_of_any_script_are_read(read, text, encoding):
    table = "id,text\n" + "".join(f"{n},{text}\n" for n in range(2))
    assert read(table.encode(encoding))["text"].tolist() == [text] * 2


def test_stated_encoding_settles_a_doubt_and_leaves_unicode_files_alone(read):
    assert read("id,text\n1,Ł\n".encode("cp1250"), encoding="Windows-1250")["text"].tolist() == ["Ł"]
    assert read("id,text\n1,Ł\n".encode("cp1250"), encoding="latin1")["text"].tolist() == ["£"]
    assert read("id,text\n1,Ł\n", encoding="windows-1250")["text"].tolist() == ["Ł"]
    with pytest.raises(NewscoderError, match='"klingon" is no encoding'):
        read("id,text\n1,a\n", encoding="klingon")


def test_line_in_another_encoding_is_named_and_not_garbled(read):
    with pytest.raises(NewscoderError, match=r"t\.csv, line 9002, .* not utf-8.*--encoding"):
        read(("id,text\n" + "1,é\n" * 9000).encode() + "2,café x\n".encode("cp1252"))


@pytest.mark.parametrize(
    ("in_utf_8", "in_old", "encoding", "rows"),
    [
        ("Bürger", "Fähre für alle", "cp1252", 1),
        ("It’s shut", "Fähre für alle", "cp1252", 3000),
        ("Москва", "Полиция задержала участников акции", "cp1251", 3),
    ],
)
def test_a_file_that_mixes_two_encodings_is_refused(read, in_utf_8, in_old, encoding, rows):
    old, new = f"1,{in_old}\n".encode(encoding) * rows, f"2,{in_utf_8}\n".encode()
    for data in (old + new, new + old):
        with pytest.raises(NewscoderError, match=r"mixes two encodings|not utf-8"):
            read(b"id,text\n" + data)


def test_a_line_that_is_utf_8_by_accident_is_no_mixture(read):
    texts = ["Die Hafenfähre fährt für Bürger wieder.", "Ein Gruß“ an alle"]
    assert read("\n".join(["text", *texts]).encode("cp1252"))["text"].tolist() == texts


def test_title_is_found_without_a_column_that_we_know(read):
    frame = read("Study, 2020\n\nitem,a,b\nx,text,2\ny,video,1\n")
    assert frame.columns.tolist() == ["item", "a", "b"]
    assert frame.index.tolist() == [4, 5]


def test_single_column_keeps_its_commas(read):
    assert read("text\nOne, two\nThree\nFour, five, six\n")["text"].tolist() == [
        "One, two",
        "Three",
        "Four, five, six",
    ]


def test_tsv_without_quoting_keeps_its_quotation_marks(read):
    texts = ['"We won," he said.', '"Never closed', "plain", 'ends on one"', "C:\\new"]
    assert (
        read("id\ttext\n" + "".join(f"{n}\t{t}\n" for n, t in enumerate(texts)), "t.tsv")["text"].tolist()
        == texts
    )


def test_very_long_text_and_a_late_accent_are_read(read):
    frame = read(f"id,text\n1,{'word ' * 200_000}\n2,café\n".encode("cp1252"))
    assert frame["text"].map(len).tolist() == [1_000_000, 4]
    assert frame["text"].iloc[1] == "café"


def test_local_numbers_get_a_decimal_point_in_our_own_columns_only(read):
    frame = read("id;Sample Weight;a_p_1;codes\n1;1.200,5;0,25;1,2\n2;1,200.5;1;3\n3;1,125;0.5;4\n")
    assert frame["sample_weight"].tolist() == ["1200.5", "1200.5", "1.125"]
    assert frame["a_p_1"].tolist() == ["0.25", "1", "0.5"]
    assert frame["codes"].iloc[0] == "1,2"


def test_named_columns_take_their_roles_and_nothing_is_lost(read):
    frame = read("id,Item,Body\n1,a,Words\n", id_column="item", text_column="BODY")
    assert frame.to_dict("records") == [{"original_id": "1", "id": "a", "text": "Words"}]


def test_unknown_id_column_falls_back_to_id_or_is_named(read):
    assert read("id,a\n1,2\n", id_column="item")["id"].tolist() == ["1"]
    with pytest.raises(NewscoderError, match=r'no column "itm"\. Did you mean "item"'):
        read("item,a\n1,2\n", id_column="itm")


def test_short_row_is_filled_with_a_warning(read, caplog):
    assert read("id,a,b\n1,2,3\n2,1\n")["b"].tolist() == ["3", ""]
    assert "row 3" in caplog.text


def test_dataframe_is_read_as_text():
    frame = pd.DataFrame(
        {"a": [12.0, None], "date": pd.to_datetime(["2020-01-02 10:00", None])}, pd.Index([7, 8], name="ID")
    )
    assert read_sheet(frame, ReadOptions()).frame.to_numpy().tolist() == [
        ["7", "12", "2020-01-02"],
        ["8", "", ""],
    ]


def _long_csv(broken):
    rows = [f'{row},"Text, number {row}"\n' for row in range(3000)]
    return "id,text\n" + "".join(rows[:2500]) + broken + "".join(rows[2500:])


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("t.csv", _long_csv('x,"never closed\n'), 2502),
        ("t.csv", _long_csv("x,one,too many\n"), 2502),
        ("t.jsonl", '{"text": "a"}\n' * 2500 + '{"text": \n{"text": "a"}\n', 2501),
    ],
    ids=["quote", "cells", "json"],
)
def test_broken_row_is_named_after_the_rows_before_it(tmp_path, name, content, line):
    (tmp_path / name).write_text(content, encoding="utf-8")
    rows = 0
    with pytest.raises(NewscoderError, match=f"line {line}"):
        for frame in read_table(tmp_path / name, ReadOptions()):
            rows += len(frame)
    assert rows == 2500


def test_cut_off_gzip_is_named_after_its_whole_rows(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(_long_csv("").encode())[:-3000])
    texts = []
    with pytest.raises(NewscoderError, match="cut off") as error:
        for frame in read_table(tmp_path / "t.csv.gz", ReadOptions()):
            texts += frame["text"].tolist()
    assert len(texts) > 1000
    assert texts == [f"Text, number {row}" for row in range(len(texts))]
    assert f"line {len(texts) + 2}" in str(error.value)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "id,text\n", "is empty"),
        ("t.json", "[]", "is empty"),
        ("t.json", "[1, 2]", "must be an object"),
        ("t.csv", "id,text,Text\n1,a,b\n", "two columns"),
        ("t.csv", b"PK\x03\x04\x14\x00\x06\x00", "is a workbook"),
        ("t.xlsx", b"PK\x03\x04 cut", "cut off"),
        ("t.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("t.sav", "$FL2", "cut off"),
        ("t.dta", "<stata_dta>", "cut off"),
        ("t.parquet", "PAR1", "cut off"),
        ("t.rds", "x", "known format"),
    ],
)
def test_unreadable_table_is_named_with_the_cause(read, name, content, cause):
    with pytest.raises(NewscoderError, match=f"{name}.*{cause}"):
        read(content, name)


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read this first"])
    for name, code in (("Anna", 12.0), ("Ben", 2.5)):
        sheet = book.create_sheet(name)
        sheet["B2"] = "A title"
        sheet.append([None, "ID", "Date", "code"])
        sheet.append([None, "007", pd.Timestamp("2021-03-04").to_pydatetime(), code])
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


def test_workbook_gives_its_first_table_and_tells_of_the_others(workbook, caplog):
    assert read_sheet(workbook, ReadOptions()).frame.to_dict("index") == {
        4: {"id": "007", "date": "2021-03-04", "code": "12"}
    }
    assert "Ben" in caplog.text


def test_worksheet_can_be_chosen(workbook):
    assert read_sheet(workbook, ReadOptions(worksheet="ben")).frame["code"].tolist() == ["2.5"]
    with pytest.raises(NewscoderError, match='Did you mean "Anna"'):
        read_sheet(workbook, ReadOptions(worksheet="Ana"))


def test_without_a_known_column_the_fullest_worksheet_is_read(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Read me": ["One row for each item."]}).to_excel(book, sheet_name="Info", index=False)
        pd.DataFrame({"item": ["a", "b"], "tone": [1, 2]}).to_excel(book, sheet_name="Codes", index=False)
    assert read_sheet(tmp_path / "t.xlsx", ReadOptions()).frame.columns.tolist() == ["item", "tone"]


def test_ods_is_read(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="12"/>'
    rows = [cell.format("id") + cell.format("code"), cell.format("007") + number]
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr(
            "content.xml", f'<office:body><table:table table:name="a">{table}</table:table></office:body>'
        )
    assert read_sheet(tmp_path / "t.ods", ReadOptions()).frame.to_dict("records") == [
        {"id": "007", "code": "12"}
    ]


@pytest.mark.parametrize("name", ["Headline", "Überschrift", "fields.headline"])
def test_headlines_under_another_name_are_the_title(read, name):
    content = f"id,{name},text\na,Ferry returns after repairs,One.\nb,Library opens in the evening,Two.\n"
    assert read(content)["title"].tolist() == ["Ferry returns after repairs", "Library opens in the evening"]
    assert "title" not in read(content, text_column=name)


def test_variable_called_headline_is_no_title(read):
    assert "title" not in read("id,headline\na,1\nb,0\n")
    assert "title" not in read("id,headline\n" + "a,mentions the method used\n" * 3)


@pytest.mark.parametrize("title", ["", "Calls for help\n\n", "Calls for help, by day\n"])
def test_decimal_commas_are_no_separators_in_a_table_without_ids(tmp_path, title):
    rows = "".join(f"2021-01-0{day};16;1,{day}\n" for day in range(1, 6))
    (tmp_path / "a.csv").write_text(f"{title}date;calls;rain\n{rows}")
    frame = read_sheet(tmp_path / "a.csv", ReadOptions()).frame
    assert frame.iloc[0].to_dict() == {"date": "2021-01-01", "calls": "16", "rain": "1,1"}
