"""Folders, globs, ZIP files, ids, metadata and bad input."""

import subprocess
import sys
import zipfile

import pandas as pd
import pytest
from fpdf import FPDF
from made_files import write, write_pdf
from PIL import Image

import newscoder
from newscoder.files.documents import base, listing


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "texts [2020]"
    write(folder / "10.txt", ["Ten."])
    write(folder / "2.DOCX", ["Two."])
    write(folder / "more" / "007.pdf", ["Seven."])
    (folder / "table.csv").write_text("ID;Text;outlet\nt1;Row.;Courier\n", encoding="utf-8")
    for litter in ("~$2.DOCX", ".DS_Store", "Thumbs.db", ".~lock.table.csv#", "._10.txt"):
        (folder / litter).write_bytes(b"\0\1")
    return folder


def zipped(folder, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in folder.rglob("*"):
            archive.write(file, file.relative_to(folder))
    return path


def texts(source, **options):
    return dict(newscoder.read(source, **options)[["id", "text"]].to_numpy().tolist())


def test_mixed_folder_is_read_in_order_without_its_litter(folder):
    table = newscoder.read(folder)
    assert table["id"].tolist() == ["2", "10", "007", "t1"]
    assert table["outlet"].tolist() == ["", "", "", "Courier"]


def test_zip_reads_like_its_folder_even_inside_another(folder, tmp_path):
    (tmp_path / "outer").mkdir()
    inner = zipped(folder, tmp_path / "outer" / "inner.zip")
    assert newscoder.read(inner).equals(newscoder.read(folder))
    assert newscoder.read(zipped(inner.parent, tmp_path / "outer.zip")).equals(newscoder.read(folder))


def test_glob_is_expanded_and_a_file_named_twice_is_read_once(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert newscoder.read(["**/*.pdf", "*.txt", folder / "10.txt"])["id"].tolist() == ["007", "10"]


def test_files_of_one_name_get_different_ids_and_a_warning(tmp_path, caplog):
    for name in ("times/1.txt", "sun/1.txt", "sun/2.txt", "sun/2.rtf", "sun/3.txt"):
        write(tmp_path / name, [name])
    assert list(texts(tmp_path)) == ["sun/1", "2.rtf", "2.txt", "3", "times/1"]
    assert "sun/1" in caplog.text


def test_rows_without_ids_get_the_same_ones_everywhere():
    ids = newscoder.read(pd.DataFrame({"text": ["One.", "Two.", "One."]}))["id"].tolist()
    assert ids == ["doc-52d4dbc628eb", "doc-ec3cd075ad26", "doc-52d4dbc628eb-2"]


def test_sheet_that_excel_saved_as_txt_is_a_table(tmp_path):
    (tmp_path / "a.txt").write_text("ID\tText\r\n1\tOne.\r\n2\tTwo.\r\n", encoding="utf-16")
    assert texts(tmp_path) == {"1": "One.", "2": "Two."}


def test_pictures_of_a_saved_page_are_passed_over(tmp_path):
    write(tmp_path / "story.html", ["The council voted to close the old bridge. " * 10])
    (tmp_path / "story_files").mkdir()
    (tmp_path / "story_files" / "logo.png").write_bytes(b"\x89PNG")
    assert list(texts(tmp_path)) == ["story"]


def test_output_in_the_source_folder_is_not_read_back(folder, cli):
    for _ in range(2):
        assert cli.json("read", folder, "--out", folder / "all.csv", "--force")["rows"] == 4
    assert "--force" in cli.error("read", folder, "--out", folder / "all.csv")


def test_metadata_is_joined_by_id_whatever_its_case(folder, caplog):
    (folder / "meta.csv").write_text("id,Date,context\n T1 ,3 May 2020,left\n007,,right\n", encoding="utf-8")
    table = newscoder.read(folder, metadata=folder / "meta.csv")
    assert table["context"].tolist() == ["", "", "right", "left"]
    assert table["date"].tolist() == ["", "", "", "2020-05-03"]
    assert "no row for 2 documents: 2, 10" in caplog.text


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,a\n10.txt,1\n", "Spell them alike"),
        ("id,a\n2,1\n2,3\n", "row 3"),
        ("file,a\n2,1\n", "--id-column"),
    ],
)
def test_metadata_that_cannot_be_joined_is_explained(folder, tmp_path, cli, table, message):
    (tmp_path / "meta.csv").write_text(table, encoding="utf-8")
    assert message in cli.error(
        "read", folder, "--metadata", tmp_path / "meta.csv", "--out", tmp_path / "o.csv"
    )


def scanned(path):
    pdf = FPDF()
    pdf.add_page()
    pdf.image(Image.new("L", (20, 20)))
    pdf.output(path)


def halved(path):
    whole = zipped(path.parent / "more", path) if path.suffix == ".zip" else write(path, ["A text. " * 50])
    path.write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])


def locked_zip(path):
    data = bytearray(zipped(path.parent / "more", path).read_bytes())
    data[data.index(b"PK\1\2") + 8] |= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("name", "make", "advice"),
    [
        ("bad.pdf", scanned, "OCR"),
        ("bad.pdf", lambda path: write_pdf(path, ["A text."], password="secret"), "password"),
        ("bad.docx", lambda path: path.write_bytes(b"\xd0\xcf\x11\xe0" + bytes(500)), "password"),
        ("bad.zip", locked_zip, "password"),
        *((f"bad.{kind}", halved, "cut off") for kind in ("pdf", "docx", "rtf", "zip")),
        *(
            (f"bad.{kind}", lambda path: path.touch(), "again")
            for kind in ("pdf", "docx", "html", "srt", "zip")
        ),
        ("bad.txt", lambda path: path.write_bytes(bytes(300)), "damaged"),
        ("bad.pages", lambda path: path.write_bytes(b"?"), "Save it as"),
        ("bad.txt", lambda path: Image.new("L", (20, 20)).save(path, "PNG"), "no text file"),
        ("bad.csv", lambda path: path.write_bytes(b"id,body\n1,A text.\n"), "--text-column"),
    ],
)
def test_unreadable_file_stops_the_run_or_is_listed(folder, tmp_path, cli, name, make, advice):
    make(folder / name)
    message = cli.error("read", folder, "--out", tmp_path / "out.csv")
    assert all(part in message for part in (name, advice, "--skip-unreadable"))
    assert not (tmp_path / "out.csv").exists()
    result = cli.json("read", folder, "--out", tmp_path / "out.csv", "--skip-unreadable")
    assert result["rows"] == 4
    assert name in result["warnings"][0]


def test_missing_file_gets_a_suggestion(folder, tmp_path, cli):
    assert 'Did you mean "table.csv"' in cli.error("read", folder / "tabel.csv", "--out", tmp_path / "o.csv")


@pytest.mark.parametrize("name", ["long.txt", "long.jsonl"])
def test_document_past_the_limit_is_refused(tmp_path, cli, name):
    (tmp_path / name).write_text(
        '{"text": "' + "word " * (base.MAX_CHARACTERS // 5 + 1) + '"}', encoding="utf-8"
    )
    assert "the limit is 5,000,000" in cli.error("read", tmp_path / name, "--out", tmp_path / "o.csv")


def test_zip_past_the_limit_is_refused_unopened(folder, tmp_path, cli, monkeypatch):
    monkeypatch.setattr(listing, "MAX_UNPACKED_BYTES", 1000)
    assert "unpacks to more" in cli.error(
        "read", zipped(folder, tmp_path / "a.zip"), "--out", tmp_path / "o.csv"
    )


def test_plain_text_loads_no_other_parser(tmp_path):
    script = "import sys, newscoder; newscoder.read(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", script, write(tmp_path / "a.txt", ["A text."])]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not {"pypdfium2", "docx", "trafilatura", "dateparser", "striprtf"} & set(loaded)


@pytest.mark.parametrize("table", ["id,text,n\na,One.,3\nTotal,,3\n", "text,n\nOne.,3\nSumme:,3\n"])
def test_last_row_of_totals_is_no_document(tmp_path, table):
    (tmp_path / "a.csv").write_text(table)
    assert newscoder.read(tmp_path / "a.csv")["text"].tolist() == ["One."]
