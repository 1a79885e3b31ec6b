"""Qualtrics, Spark, APIs and doccano, as they hand out their data."""

import bz2
import json
import lzma
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
from support import need

import newscoder
from newscoder.core.options import ReadOptions
from newscoder.files.dates import iso_date
from newscoder.files.sources import sheets_in
from newscoder.files.tables import read_sheet

QUALTRICS = [
    ["StartDate", "EndDate", "Finished", "ResponseId", "id", "text", "Q1"],
    ["Start Date", "End Date", "Finished", "Response ID", "Which article?", "Paste it", "About boats?"],
    [json.dumps({"ImportId": name}) for name in "abcdefg"],
    ["2021-06-10 08:00", "2021-06-10 08:02", "1", "R_1", "a", "A ferry.", "1"],
]


@pytest.mark.parametrize(
    ("name", "rows"), [("a.csv", [0, 1, 2, 3]), ("a.xlsx", [0, 1, 3]), ("a.csv", [0, 3])]
)
def test_qualtrics_has_no_data_in_its_header_rows_or_its_own_columns(tmp_path, name, rows):
    frame, path = pd.DataFrame([QUALTRICS[row] for row in rows]), tmp_path / name
    (frame.to_csv if name == "a.csv" else frame.to_excel)(path, header=False, index=False)
    sheet = read_sheet(path, ReadOptions())
    assert sheet.frame["id"].tolist() == ["a"]
    assert sheet.notes["Q1"].label == ("About boats?" if 1 in rows else "")
    assert [column for column, note in sheet.notes.items() if not note.no_variable] == ["id", "text", "Q1"]


def test_spark_folder_keeps_the_columns_that_its_folders_name(tmp_path):
    frame = pd.DataFrame(
        {"id": ["a", "b"], "text": ["A.", "B."], "source": ["Le Monde", "Sun"], "year": 2021}
    )
    frame.to_parquet(tmp_path / "t.parquet", partition_cols=["source", "year"])
    for name in (
        "_SUCCESS",
        "_committed_17",
        "_metadata",
        "record.json",
        "a.csv.meta.json",
        "a.bak",
        "a.lock",
    ):
        (tmp_path / "t.parquet" / name).touch()
    assert newscoder.read(tmp_path / "t.parquet")[["id", "source", "year"]].to_numpy().tolist() == [
        *(["a", "Le Monde", "2021"], ["b", "Sun", "2021"])
    ]


def record(name):
    body = f"<p>Fish &amp; {name}.</p><figure><figcaption>A boat</figcaption></figure><p>More.</p>"
    return {"id": name, "fields": {"body": body}, "tags": [{"id": "t1"}, {"id": "t2"}, {"id": "t3"}]}


def page(*names):
    return {"response": {"facets": [{"n": 1}] * 9, "total": 2, "results": list(map(record, names))}}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(page("a", "b")),
        json.dumps(page("a", "b"), indent=1),
        json.dumps([page("a"), page("b")]),
        f"{json.dumps(page('a'))}\n{json.dumps(page('b'))}\n",
        json.dumps([record("a"), record("b")]),
    ],
)
def test_records_are_found_in_an_apis_answers_and_lose_their_tags(tmp_path, content):
    (tmp_path / "a.json").write_text(content, encoding="utf-8")
    table = newscoder.read(tmp_path / "a.json", text_column="fields.body")
    assert table[["id", "text"]].to_numpy().tolist() == [[name, f"Fish & {name}.\n\nMore."] for name in "ab"]


def test_nested_answer_without_the_flag_names_its_columns(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"response": {"docs": [record("a")]}}), encoding="utf-8")
    with pytest.raises(newscoder.NewscoderError, match=r"fields\.body.*--text-column"):
        newscoder.read(tmp_path / "a.json")


def test_text_that_mentions_a_tag_stays_as_it_is():
    texts = ["Close it with </p>, she said.", "<script>alert(1)</script>", "a <b> c &amp; d"]
    assert newscoder.read(pd.DataFrame({"text": texts}))["text"].tolist() == texts


@pytest.mark.parametrize(
    ("labels", "spread"),
    [(["y#x", "x"], True), (["C#", "x"], False), (["#a", "b"], False), (["Frame#1", "b"], False)],
)
def test_hash_joins_labels_unless_it_is_part_of_a_code(labels, spread):
    frame = read_sheet(pd.DataFrame({"id": [1, 2], "text": "A.", "label": labels}), ReadOptions()).frame
    assert (frame["label"].tolist() != labels) == spread


def test_zip_gives_a_sheet_for_each_coder(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name in ("anna.jsonl", "ben.jsonl", "__MACOSX/._anna.jsonl"):
            archive.writestr(name, '{"id": 1, "text": "A.", "label": ["x"]}\n')
    sheets = sheets_in(tmp_path / "all.zip", ReadOptions())
    assert [(sheet.name.rpartition("/")[2], sheet.frame["label"].tolist()) for sheet in sheets] == [
        *(("anna.jsonl", ["x"]), ("ben.jsonl", ["x"]))
    ]


def test_more_zip_files_than_may_be_open_at_once(tmp_path):
    need(sys.platform != "win32", "Windows has no such limit")
    for number in range(300):
        with zipfile.ZipFile(tmp_path / f"{number}.zip", "w") as archive:
            archive.writestr(f"{number}.txt", "A text.")
    script = """import resource, sys, newscoder
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
print(len(newscoder.read(sys.argv[1])))"""
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "300"


@pytest.mark.parametrize(
    "text",
    [
        *(
            "4 maart 2021 donderdag",
            "giovedì 4 marzo 2021",
            "quinta-feira, 4 de março de 2021",
            "4 mrt. 2021",
        ),
        *(
            "4 marca 2021 r.",
            "4 марта 2021 г.",
            "4 Mart 2021 Perşembe",
            "4. maaliskuuta 2021",
            "4 Μαρτίου 2021",
        ),
        *(
            "2021. március 4.",
            "2021 m. kovo 4 d.",
            "2021年3月4日",
            "2021년 3월 4일",
            "4 मार्च 2021",
            "٤ مارس ٢٠٢١",
        ),
        *(
            "4 tháng 3, 2021",
            "4 Maret 2021",
            "4. ožujka 2021.",
            "den 4 mars 2021",
            "4 Machi 2021",
            "4 Mawrth 2021",
        ),
    ],
)
def test_months_are_read_in_any_language(text):
    assert iso_date(text) == "2021-03-04"


@pytest.mark.parametrize(
    "text",
    [
        *("2021-06-08 00:00:00+02", "20210608T101500Z", "20210608T1015-0330", "2021-06-08T10", "2021-06-08Z"),
        *("2021-159", "2021159", "2021-W23-2", "2021W232T10:15", "2021-06-08t10:15:00,5z", "+002021-06-08"),
        *("2021-06-08T23:59:59.123456789+05:45", "2021-06-08T10:15+02:00[Europe/Zurich]", "2021-06-08/P1D"),
    ],
)
def test_every_form_of_iso_8601_is_read(text):
    assert iso_date(text) == "2021-06-08"


@pytest.mark.parametrize(("suffix", "module"), [("xz", lzma), ("bz2", bz2)])
def test_other_compressions_are_read_like_gzip(tmp_path, suffix, module):
    packed = module.compress("id\ttext\n1\tFähre\n".encode())
    (path := tmp_path / f"a.tsv.{suffix}").write_bytes(packed)
    assert newscoder.read(path)["text"].tolist() == ["Fähre"]
    for broken in (packed[:-9], b"not packed"):
        path.write_bytes(broken)
        with pytest.raises(newscoder.NewscoderError, match="cut off or damaged"):
            newscoder.read(path)


@pytest.mark.parametrize("ending", ["… [+2140 chars]", "... [2140 chars]", "…"])
def test_texts_that_a_service_cut_short_are_reported(ending):
    with pytest.warns(newscoder.NewscoderWarning, match="3 texts that the service cut short"):
        newscoder.read(pd.DataFrame({"text": [f"Text {n} goes{ending}" for n in range(3)]}))


def test_one_name_for_two_months_is_told_apart_or_left_unread():
    texts = [
        "4 listopada 2021",
        "4. listopadu 2021",
        "4. listopada 2021.",
        "4. listopad 2021",
        "mar. 4 mai 2021",
    ]
    assert list(map(iso_date, texts)) == ["2021-11-04", "2021-11-04", "2021-10-04", None, "2021-05-04"]
