import textwrap
from email.message import EmailMessage

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_files import write, write_pdf
from support import toy_frame

import newscoder
from newscoder.files.documents.lines import prose
from newscoder.files.sources import read_upload

PARAGRAPHS = [" ".join(toy_frame(4, seed)["text"]) for seed in range(30)]
PAGE = f"""<html><head><title>Bridge shut | The Courier</title>
<meta property="og:title" content="Bridge shut"><meta property="og:site_name" content="The Courier">
<meta property="article:published_time" content="2020-05-03T10:00:00Z"></head><body>
<nav><a href="/">Home</a> <a href="/sport">Sport</a></nav>
<article><h1>Bridge shut</h1><p>{PARAGRAPHS[0]}</p><p>Café: {PARAGRAPHS[1]}</p></article>
<footer>Privacy policy</footer></body></html>"""


def text_of(name, data):
    (document,) = read_upload(name, data)
    return document.text


@pytest.mark.parametrize("kind", ["pdf", "docx", "rtf"])
def test_file_is_one_document_with_its_paragraphs(tmp_path, kind):
    paragraphs = ["Café shut", "3 May 2020", *PARAGRAPHS[:3]]
    (row,) = newscoder.read(write(tmp_path / f"007.{kind}", paragraphs)).to_dict("records")
    assert (row["id"], row["title"], row["date"]) == ("007", "Café shut", "2020-05-03")
    assert row["text"] == "\n\n".join(paragraphs)


def test_running_heads_and_page_numbers_are_no_text(tmp_path):
    text = newscoder.read(write_pdf(tmp_path / "a.pdf", PARAGRAPHS, head="The Courier"))["text"][0]
    assert text.split() == " ".join(PARAGRAPHS).split()


def test_hyphen_at_the_end_of_a_line_stays_only_in_a_compound(tmp_path):
    text = "It is known that the gov-\nernment has a well-\nknown and anti-\nEuropean view."
    found = newscoder.read(write_pdf(tmp_path / "a.pdf", [text]))["text"][0]
    assert found == "It is known that the government has a well-known and anti-European view."


def test_word_tables_and_line_breaks_are_read(tmp_path):
    document = docx.Document()
    document.add_paragraph("Before\tthe table.")
    document.add_table(1, 2).cell(0, 1).text = "In a cell."
    document.save(tmp_path / "a.docx")
    assert newscoder.read(tmp_path / "a.docx")["text"][0] == "Before the table.\n\nIn a cell."


def test_rtf_under_the_name_of_a_word_file_is_read():
    assert text_of("a.doc", rb"{\rtf1\ansi caf\'e9 \u-10179?\u-8704?\par C:\\par}") == "café 😀\n\nC:\\par"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_web_page_loses_its_navigation(encoding):
    (document,) = read_upload("a.html", PAGE.encode(encoding))
    assert document.text.endswith(f"{PARAGRAPHS[0]}\n\nCafé: {PARAGRAPHS[1]}")
    assert "Sport" not in document.text
    assert [document.meta[key] for key in ("title", "date", "source")] == [
        "Bridge shut",
        "2020-05-03",
        "The Courier",
    ]


def test_short_page_loses_its_navigation_too():
    page = b"<nav><a href=/>Home</a></nav><p>The bridge is shut.</p><footer>Imprint</footer>"
    assert text_of("a.html", page) == "The bridge is shut."


def test_web_page_saved_as_one_file_reads_the_same():
    message = EmailMessage()
    message.add_related(PAGE, subtype="html", cte="quoted-printable")
    assert text_of("a.mhtml", message.as_bytes()) == text_of("a.html", PAGE.encode())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_plain_text_stays_exactly_as_written(encoding):
    text = "  The café’s\r\nowner  said no.\r\n\r\n\r\n"
    assert text_of("a.txt", text.encode(encoding)) == text


def srt(*cues):
    return "".join(
        f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n\n" for n, cue in enumerate(cues, 1)
    ).encode()


def test_line_that_was_really_said_twice_stays():
    assert (
        text_of("a.srt", srt("<i>No.</i>", "No.", "{\\an8}Tom &amp; I are", "42")) == "No. No. Tom & I are 42"
    )


def test_captions_that_roll_or_grow_are_said_once():
    assert (
        text_of("a.srt", srt("one two", "one two\nthree", "three\nfour", "four five"))
        == "one two three four five"
    )


def test_notes_in_webvtt_are_no_speech():
    vtt = b"WEBVTT\n\nNOTE a\n\n00:01.000 --> 00:02.000\nOne.\n\nNOTE b\nc\n\n00:02.000 --> 00:03.000\nTwo.\n"
    assert text_of("a.vtt", vtt) == "One. Two."


@given(st.lists(st.sampled_from(PARAGRAPHS), min_size=1, max_size=4), st.integers(50, 120))
def test_unwrapping_undoes_wrapping(paragraphs, width):
    wrapped = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs)
    assert prose(wrapped.split("\n")) == "\n\n".join(paragraphs)


@pytest.mark.parametrize("text", ["A \x1b[1mstrike", "Short.\x1a", "GIF89a is thirty", "é"])
def test_utf8_is_read_however_short_or_odd(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert newscoder.read(tmp_path / "a.txt")["text"].tolist() == [text]


def test_a_guessed_encoding_is_named(tmp_path, cli):
    (tmp_path / "a.txt").write_bytes("Protest w Łodzi zgromadził tysiące osób.".encode("cp1250"))
    assert "read as cp1250" in cli("read", tmp_path / "a.txt", "--out", tmp_path / "a.csv").output
