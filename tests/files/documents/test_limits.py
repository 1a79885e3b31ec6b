"""Small files that unpack to very much, and files that are pictures of text."""

import csv
import io
import lzma
import os
import zipfile
import zlib

import docx
import pytest
import xlsxwriter
from docx.shared import Cm
from fpdf import FPDF
from made_files import write_docx, write_pdf
from PIL import Image

from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.core.run import collecting_warnings
from newscoder.files import isolated
from newscoder.files.documents import keeping_margins
from newscoder.files.sources import read_upload
from newscoder.files.tables import delimited, read_sheet

TEXT = "The ferry sailed again on Tuesday after four months in dry dock. " * 5


def pdf_with_stream(content):
    packed = zlib.compress(content, 1)
    font = b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources%b/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream endobj\n"
        b"trailer<</Root 1 0 R>>\n%%%%EOF" % (font, len(packed), packed)
    )


def with_part_grown(data, part, mark, filler):
    grown = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(grown, "w", zipfile.ZIP_DEFLATED, 1, 1) as new,
    ):
        for name in old.namelist():
            new.writestr(
                name, old.read(name).replace(mark, filler + mark) if name == part else old.read(name)
            )
    return grown.getvalue()


def workbook(path, far_cell=None):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "text"])
        sheet.write_row(1, 0, ["a", "MARK"])
        if far_cell:
            sheet.write(far_cell, "x")
    return path


def picture():
    file = io.BytesIO()
    Image.new("L", (60, 80), 200).save(file, "png")
    return file


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(isolated, "MAX_MEMORY", 150_000_000)


def test_pdf_that_unpacks_to_too_much_is_refused_and_the_next_one_is_read(little_memory):
    line = b"BT /F 9 Tf 50 700 Td (Some words.) Tj ET\n"
    with pytest.raises(NewscoderError, match=r"a\.pdf has a page that is damaged, or too large"):
        read_upload("a.pdf", pdf_with_stream(line * 1_000_000))
    assert read_upload("b.pdf", pdf_with_stream(line))[0].text == "Some words."


def test_workbook_with_a_huge_cell_is_refused(tmp_path, little_memory):
    path = workbook(tmp_path / "a.xlsx")
    path.write_bytes(with_part_grown(path.read_bytes(), "xl/sharedStrings.xml", b"MARK", b"a" * 100_000_000))
    with pytest.raises(NewscoderError, match=r"a\.xlsx is too large.*save it as CSV"):
        read_sheet(path, ReadOptions())


def test_word_file_that_unpacks_to_too_much_is_refused(tmp_path):
    data = write_docx(tmp_path / "a.docx", ["MARK"]).read_bytes()
    with pytest.raises(NewscoderError, match=r"a\.docx unpacks to more text than the limit of 100 MB"):
        read_upload("a.docx", with_part_grown(data, "word/document.xml", b"MARK", b"a" * 101_000_000))


def test_parser_that_crashes_does_not_end_the_reader():
    with pytest.raises(isolated.OverLimitError):
        isolated.parsed(os._exit, 1)
    assert isolated.parsed(range, 2) == [0, 1]


def test_stray_cell_is_named(tmp_path):
    with pytest.raises(NewscoderError, match=r"stray cell .* XFD1048576.*Ctrl\+End"):
        read_sheet(workbook(tmp_path / "a.xlsx", "XFD1048576"), ReadOptions())


@pytest.mark.parametrize("cell", ["a" * 3000, '"' + "a\n" * 1500 + '"'], ids=["one line", "many lines"])
def test_oversized_cell_is_called_so(tmp_path, monkeypatch, cell):
    limit = csv.field_size_limit()
    monkeypatch.setattr(delimited, "LONGEST_CELL", 2000)
    (tmp_path / "a.csv.xz").write_bytes(lzma.compress(f"id,text\n1,{cell}\n".encode()))
    with pytest.raises(NewscoderError, match=r"line 2.* longer than the limit of 2,000 characters"):
        read_sheet(tmp_path / "a.csv.xz", ReadOptions())
    csv.field_size_limit(limit)


def test_scanned_page_with_a_stamp_is_named_and_a_page_with_a_photo_is_not():
    def made(*pages):
        pdf = FPDF()
        pdf.set_font("Helvetica", size=11)
        for words in pages:
            pdf.add_page()
            pdf.multi_cell(0, 5, words)
            pdf.image(picture(), 10, 60, 170, 220)
        return bytes(pdf.output())

    with collecting_warnings() as warnings:
        read_upload("a.pdf", made(TEXT, "Scanned with a phone 2"))
    assert [warning[:49] for warning in warnings] == ["a.pdf has 1 page with a picture and no text (2). "]
    with pytest.raises(NewscoderError, match="probably scanned"):
        read_upload("a.pdf", made("1", "2"))


@pytest.mark.parametrize(("width", "warned"), [(3, 0), (16, 1)])
def test_scan_in_a_word_file_is_named_and_a_logo_is_not(width, warned):
    document, file = docx.Document(), io.BytesIO()
    document.add_paragraph(TEXT)
    document.add_picture(picture(), width=Cm(width))
    document.save(file)
    with collecting_warnings() as warnings:
        read_upload("a.docx", file.getvalue())
    assert sum("1 large picture" in warning for warning in warnings) == len(warnings) == warned


def test_margins_are_kept_only_on_request(tmp_path):
    pdf = write_pdf(tmp_path / "a.pdf", [TEXT, "\f", "It was late."], head="A running head")
    for path in (pdf, write_docx(tmp_path / "a.docx", [TEXT])):
        assert "running head" not in read_upload(path.name, path.read_bytes())[0].text
        with keeping_margins():
            assert read_upload(path.name, path.read_bytes())[0].text.count("\n\nA running head") == 1
