"""Archives' PDFs, whose type tells the headline, and NewsBank, WISO and Retriever. All is model-written."""

import pytest
from fpdf import FPDF
from made_files import WRITERS, write
from support import toy_frame

import newscoder
from newscoder.core.run import collecting_warnings

SHORT = "Ferry returns"
LONG = (
    "Harbour ferry returns after four months of winter repairs as the council promises cheaper fares for "
    "pupils and older passengers"
)
VERY_LONG = (
    f"{LONG}, while shop owners near the pier hope for a better summer and a second boat in the autumn"
)
SOURCE, DAY = "Eastport Courier", "2021-06-08"
PARAGRAPHS = [" ".join(toy_frame(3, seed)["text"]) for seed in range(24)]
BODY = PARAGRAPHS[:2]
TEXT = "\n\n".join(BODY)


class Download(FPDF):
    head = foot = ""

    def header(self):
        """Like the archives, it draws its foot before the text."""
        self.set_font("Helvetica", size=10)
        if self.foot:
            self.text(270, 770, self.foot.format(page=self.page_no()))
        if self.head:
            self.text(490, 29, f"Page {self.page_no()} of 9")
            self.set_y(35)
            self.multi_cell(0, 12, self.head, align="C")
        self.set_y(72)

    def put(self, text, size=10, style="", after=9):
        self.set_font("Helvetica", style, size)
        self.multi_cell(0, 1.25 * size, text, align="L", new_x="LMARGIN", new_y="NEXT")
        self.ln(after)


def download(foot=""):
    pdf = Download(unit="pt", format="letter")
    pdf.set_margins(50, 50)
    pdf.set_auto_page_break(True, 60)
    pdf.foot = foot
    return pdf


def rows(path, *more):
    with collecting_warnings() as warnings:
        table = newscoder.read(path)
    assert not warnings
    table["text"] = [" ".join(text.split()) for text in table["text"]]
    return table[["title", "date", "source", "text", *more]].to_numpy().tolist()


def row(title, body=BODY, *more):
    return [title, DAY, SOURCE, " ".join(body), *more]


@pytest.mark.parametrize(("head_on_first_page", "foot"), [(False, "Ann Example"), (True, "")])
@pytest.mark.parametrize(
    "articles",
    [
        [(SHORT, 2)],
        [(SHORT, 24)],
        [(VERY_LONG, 24)],
        [(SHORT, 2)] * 2,
        [(LONG, 24), (SHORT, 2), (VERY_LONG, 24)],
    ],
    ids=["one page", "running head", "long head", "copies", "several"],
)
def test_nexis_pdf_keeps_its_header_and_loses_its_running_heads(tmp_path, articles, head_on_first_page, foot):
    pdf = download(foot)
    for title, length in articles:
        head = title if len(title) < 150 else f"{title[:150]}...."
        pdf.head = head if head_on_first_page else ""
        pdf.add_page()
        pdf.head = head
        pdf.put(title, 14, "B")
        for line in (SOURCE, "June 8, 2021 Tuesday"):
            pdf.put(line)
        pdf.put("Copyright 2021 Eastport Media All Rights Reserved", 8)
        pdf.put("Length: 900 words")
        pdf.put("Body", 14, "B")
        for paragraph in (*PARAGRAPHS[:length], "Load-Date: June 9, 2021", "End of Document"):
            pdf.put(paragraph)
    pdf.output(tmp_path / "a.pdf")
    assert rows(tmp_path / "a.pdf") == [row(title, PARAGRAPHS[:length]) for title, length in articles]


@pytest.mark.parametrize("style", ["B", ""])
@pytest.mark.parametrize("byline", ["", "Ann Lee and Benjamin Worthington"])
def test_factiva_pdf_has_its_wrapped_headline_whole(tmp_path, style, byline):
    pdf, titles = (
        download("Page {page} of 9 (c) 2021 Factiva, Inc."),
        [LONG, VERY_LONG, SHORT if style else f"New {LONG}"],
    )
    pdf.add_page()
    for title in titles:
        pdf.put(f"{title[:60]} {'.' * 40} 2", 9)
    for number, title in enumerate(titles):
        pdf.add_page()
        pdf.put("News", 9, after=0)
        pdf.put(title, 9, style, after=6)
        notice = f"Copyright 2021 Eastport Media. {'No part of it may be copied or stored. ' * 4}"
        for line in filter(None, (byline, "120 words", "8 June 2021", SOURCE, "EPC", "English", notice)):
            pdf.put(line, 9, after=0)
        pdf.ln(9)
        for paragraph in (*BODY, f"Document EPC000020210608eh680000{number}"):
            pdf.put(paragraph, 9)
    pdf.output(tmp_path / "a.pdf")
    assert rows(tmp_path / "a.pdf", "author") == [row(title, BODY, byline) for title in titles]


def nexis(*head):
    return [*head, "June 8, 2021", "Length: 40 words", "Body", *BODY, "End of Document"]


@pytest.mark.parametrize(
    ("head", "title"),
    [(["Ann Example", LONG, SOURCE], LONG), ([SHORT, "Islanders are glad", SOURCE], SHORT), ([SOURCE], "")],
    ids=["line above", "subtitle", "no title"],
)
def test_stray_or_missing_line_shifts_neither_title_nor_source(tmp_path, head, title):
    path = write(tmp_path / "a.txt", [*nexis("One", SOURCE), *nexis(*head), *nexis("Three", SOURCE)])
    assert rows(path)[1] == row(title)


def test_another_source_for_every_article_is_reported(tmp_path):
    lines = [
        line for title in ("Ferry returns", "Pier is shut", "Early harvest") for line in nexis(SOURCE, title)
    ]
    with collecting_warnings() as warnings:
        newscoder.read(write(tmp_path / "a.txt", lines))
    assert "each of its 3 articles has another source" in warnings[0]


@pytest.mark.parametrize(
    ("words", "date", "closing"),
    [
        ("120 字", "2021 年 6 月 8 日", "文件"),
        ("120 단어", "2021년 6월 8일", "문서"),
        ("120 słów", "8 czerwca 2021", "Plik"),
    ],
)
def test_factiva_html_is_known_by_its_markup(tmp_path, words, date, closing):
    header = "".join(f"<div>{line}</div>" for line in (words, date, "09:15", SOURCE, "EPC", "-"))
    text = "".join(f'<p class="articleParagraph enarticleParagraph">{paragraph}</p>' for paragraph in BODY)
    article = f"""<div class="article"><div class="article enArticle"><div>The long name of a section</div>
        <div id="hd"><span class="enHeadline">{SHORT}</span></div><div class="author">Ann Lee</div>{header}
        {text}<p>Eastport Media</p><p>{closing} EPC000020210608eh680000NUMBER</p></div></div>"""
    (tmp_path / "a.html").write_text("".join(article.replace("NUMBER", n) for n in "12"), encoding="utf-8")
    assert rows(tmp_path / "a.html", "author", "id") == [
        row(SHORT, BODY, "Ann Lee", f"EPC000020210608eh680000{n}") for n in "12"
    ]


LAYOUTS = {
    "NewsBank": [
        *("{title}", f"June 8, 2021 | {SOURCE}", "Author: Ann Lee Section: News 120 Words", "OpenURL Link"),
        *(*BODY, "Copyright (c) 2021 The Courier", "Citation (apa Style)"),
        "Lee, A. (2021, June 8). Available from NewsBank: https://example.org/view?docref=news/00000000000000A{n}.",
    ],
    "older NewsBank": [
        *("{title}", f"{SOURCE} - June 8, 2021", "Author: Ann Lee", *BODY, "Section: News", "Page: A1"),
        *("Record Number: 1234567{n}", "Copyright 2021 The Courier"),
    ],
    "WISO": [
        *(
            "{title}",
            *BODY,
            f"Quelle: {SOURCE} vom 08.06.2021, S. 3",
            "Ressort: Lokales",
            "Dokumentnummer: 1{n}",
        ),
        "Dauerhafte Adresse des Dokuments: https://example.org/document/EC__1{n}",
        *("Alle Rechte vorbehalten: (c) Eastport", "© GBI-Genios Deutsche Wirtschaftsdatenbank GmbH"),
    ],
    "WISO in cells": [
        *(f"{SOURCE} vom 08.06.2021 / Lokales", "{title}", *BODY, "Quelle:", f"{SOURCE} Nr. 23 v. 08.06.21"),
        *(
            "Dokumentnummer:",
            "1{n}",
            "Dauerhafte Adresse des Dokuments:",
            "https://example.org/document/E_{n}",
        ),
    ],
    "Retriever": [
        f"{{title}}\n{SOURCE}, 2021-06-08 09:31\nSida 4\nPublicerat i print.",
        *(*BODY, "©Eastport AB", "Se webartikeln på http://example.org/{n}\n" + "=" * 60),
    ],
    "Atekst": [
        f"{{title}}\n{'-' * 60}\n{SOURCE}, 08.06.2021\nLEE ANN\nSide 4\nPublisert på trykk.",
        *(BODY[0], f"{BODY[1]}© Eastport", "=" * 60),
    ],
}


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_newsbank_wiso_and_retriever_read_alike_in_every_format(tmp_path, layout, kind):
    titles = [SHORT, LONG, "Who pays?"]
    lines = [line.format(title=title, n=n) for n, title in enumerate(titles) for line in LAYOUTS[layout]]
    assert rows(write(tmp_path / f"a.{kind}", lines)) == list(map(row, titles))
