"""Exports whose lines stand in other orders, and what archives leave in a text."""

import pytest
from made_files import WRITERS, write

import newscoder
from newscoder import NewscoderError

BODY = [
    "The harbour ferry sailed again on Tuesday, after four months in which the islanders took the bridge.",
    "MAYOR: We are glad to have it back.",
    "Fares will stay the same until the autumn.",
]
TITLE, SOURCE, DATE = "Ferry returns", "Eastport Courier", "June 8, 2021 Tuesday"
NOTICE, LENGTH, LOADED = "Copyright 2021 Eastport Media", "LENGTH: 40 words", "LOAD-DATE: June 9, 2021"
TERMS = "FERRIES (92%); TRANSPORT (WATER) (90%); TOURISM (71%)"
ROW = [TITLE, "2021-06-08", SOURCE, "\n\n".join(BODY)]


def rows(path, **options):
    return newscoder.read(path, **options)[["title", "date", "source", "text"]].to_numpy().tolist()


def uni(body, head=(TITLE, SOURCE, DATE, NOTICE, "Length: 40 words", "Body")):
    return [*head, *body, "Load-Date: June 9, 2021", "End of Document"]


@pytest.mark.parametrize("kind", ["txt", "docx"])
@pytest.mark.parametrize(
    "record",
    [
        [NOTICE, SOURCE, DATE, TITLE, LENGTH, *BODY, LOADED],
        [f"{NOTICE}\nAll Rights Reserved\n{SOURCE}", DATE, TITLE, LENGTH, *BODY, LOADED],
        [SOURCE, DATE, "Correction Appended", TITLE, LENGTH, *BODY, "CORRECTION: It was Monday.", LOADED],
        [SOURCE, f"{DATE}\nCorrection Appended", TITLE, "BYLINE: Ann Lee", *BODY, LOADED],
        [SOURCE, "Correction Appended", DATE, TITLE, LENGTH, *BODY, LOADED],
        [SOURCE, DATE, TITLE, *BODY, "SECTION: News", LENGTH, LOADED],
        [SOURCE, TITLE, DATE, *BODY, "SECTION: News", LENGTH, LOADED],
        [SOURCE, TITLE, DATE, LENGTH, *BODY, LOADED],
        [SOURCE, TITLE, DATE, *BODY, LOADED],
        [f"{SOURCE}, {DATE}", TITLE, LENGTH, *BODY, LOADED],
        [SOURCE, DATE, "SECTION: News", LENGTH, f"HEADLINE: {TITLE}", f"BODY:\n{BODY[0]}", *BODY[1:], LOADED],
        [
            SOURCE,
            "8 giugno 2021 martedì",
            TITLE,
            "SEZIONE: A",
            "LUNGHEZZA: 40 parole",
            *BODY,
            "LINGUA: ITALIANO",
        ],
        [SOURCE, "8 juni 2021 dinsdag", TITLE, "LENGTE: 40 woorden", *BODY, f"TREFWOORD: {TERMS}", LOADED],
        [SOURCE, "tisdag 8 juni 2021", TITLE, "AVDELNING: Inrikes", "LÄNGD: 40 ord", *BODY, "SPRÅK: SVENSKA"],
        [SOURCE, DATE, TITLE, LENGTH, "EDITIE: Noord", *BODY, "ÄMNE: färjor", LOADED],
    ],
)
def test_classic_nexis_is_read_whatever_the_order_and_language_of_its_lines(tmp_path, record, kind):
    path = write(tmp_path / f"a.{kind}", ["1 of 2 DOCUMENTS", *record, "2 of 2 DOCUMENTS", *record])
    assert rows(path) == [ROW] * 2


@pytest.mark.parametrize(
    ("head", "title", "lead"),
    [
        ([SOURCE, "LIVE: Ferry returns", DATE], "LIVE: Ferry returns", "EASTPORT, June 8"),
        ([SOURCE, DATE], "", " ".join(BODY)),
    ],
)
def test_lead_is_not_taken_for_the_title(tmp_path, head, title, lead):
    path = write(tmp_path / "a.txt", ["1 of 1 DOCUMENT", *head, lead, *BODY, LENGTH, LOADED])
    assert rows(path) == [[title, *ROW[1:3], f"{lead}\n\n{ROW[3]}"]]


@pytest.mark.parametrize(
    "record",
    [
        uni(BODY, [NOTICE, TITLE, SOURCE, DATE, "Length: 40 words", "Body"]),
        uni(BODY, [TITLE, NOTICE, SOURCE, DATE, "Length: 40 words", "Body"]),
        uni(BODY, [TITLE, "Correction Appended", SOURCE, DATE, NOTICE, "Length: 40 words", "Body"]),
        uni(BODY, ["Correction Appended", TITLE, SOURCE, DATE, "Length: 40 words", "Body"]),
        uni(BODY, [TITLE, SOURCE, DATE, "Correction Appended", NOTICE, "Length: 40 words", "Body"]),
        uni(BODY, [TITLE, f"{SOURCE}, {DATE}", NOTICE, "Length: 40 words", "Body"]),
        uni([*BODY, "Section: News", "Length: 40 words"], [TITLE, SOURCE, DATE, NOTICE, "Body"]),
        uni([*BODY, "Section: News", "Length: 40 words"], [TITLE, SOURCE, DATE, NOTICE]),
        uni([*BODY, f"Subject: {TERMS}", "Industry: SHIPPING (80%)"]),
        uni([*BODY, "Classificatie", "Taal: DUTCH; NEDERLANDS", f"Onderwerp: {TERMS}"]),
        uni([*BODY, "Klassificering", "Språk: SWEDISH", f"Ämne: {TERMS}"]),
        [TITLE, SOURCE, "8 giugno 2021", "Lunghezza: 40 parole", "Corpo", *BODY, "Fine del documento"],
        [TITLE, SOURCE, "terça-feira, 8 de junho de 2021", "Length: 40", "Body", *BODY, "Fim do documento"],
    ],
)
def test_nexis_uni_is_read_whatever_the_order_and_language_of_its_lines(tmp_path, record):
    assert rows(write(tmp_path / "a.txt", record * 2)) == [ROW] * 2


@pytest.mark.parametrize(
    "body",
    [
        [*BODY, "The-CNN-Wire", "™ & © 2021 Eastport Wire, Inc., a Harbour Company. All rights reserved."],
        [*BODY[:2], f"{BODY[2]} © 2021 Eastport Wire. All rights reserved."],
        [*BODY, "Eastport Media BV. Alle rechten voorbehouden."],
        [*BODY, "This material may not be published, broadcast, rewritten or redistributed."],
        [*BODY, "© RIPRODUZIONE RISERVATA"],
        [*BODY, "Illustration Caption: The ferry at dawn. (Photo: Ann Lee)"],
        [*BODY[:2], f"{BODY[2]} Credit: By Ann Lee Illustration Caption: The ferry at dawn."],
        [*BODY, "Illustration", "Caption: The ferry at dawn."],
        [BODY[0], "Click to view image", "https://example.org/1.jpg", *BODY[1:], "Link to PDF file"],
        [BODY[0].replace("ferry", "<b>f&#101;rry</b>").replace(",", "&amp;#44;"), *BODY[1:]],
    ],
)
def test_notices_captions_links_and_markup_are_no_text(tmp_path, body):
    assert rows(write(tmp_path / "a.txt", uni(body))) == [ROW]


@pytest.mark.parametrize(
    "last",
    [
        'The label said "All rights reserved", and the judge agreed.',
        "Copyright law has not changed since 1998, said R&D; staff at AT&T.",
        "The studio claims Copyright 2020 applies to the whole catalogue.",
        "Result: Labour (40%); Greens (12%)",
        "SMITH: Thank you. Good night.",
        "Source: a letter that the mayor sent on Monday.",
    ],
)
def test_news_that_looks_like_boilerplate_stays(tmp_path, last):
    assert rows(write(tmp_path / "a.txt", uni([*BODY, last]) + uni(BODY)))[0][3].endswith(last)


def test_article_keeps_the_id_that_it_had_with_its_boilerplate(tmp_path):
    path = write(tmp_path / "a.txt", uni(["A &#8212; B.", "TM & © 2021 Wire."]) * 2)
    assert newscoder.read(path).loc[0, ["id", "text"]].tolist() == ["doc-21485309ac3c", "A — B."]


@pytest.mark.parametrize(
    "body",
    [["https://example.org/a"], ["Click here to view the full text of this article", "www.example.org"]],
)
def test_article_that_is_only_a_link_is_empty(tmp_path, body, caplog):
    assert [row[3] for row in rows(write(tmp_path / "a.txt", uni(body) + uni(BODY)))] == ["", ROW[3]]
    assert "1 article with a link in place of a text: Ferry returns" in caplog.text


def test_list_of_a_download_is_passed_over_whatever_its_name(tmp_path):
    cover = ["Auftragsnummer: 1", "Dokumente (1)", "Suchbegriffe: Fähre", f"1. {TITLE}", DATE]
    write(tmp_path / "Liste.docx", cover)
    with pytest.raises(NewscoderError, match="list of a Nexis download"):
        newscoder.read(tmp_path)
    write(tmp_path / "one.docx", uni(BODY))
    assert rows(tmp_path) == [ROW]


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize(
    "head",
    [
        [TITLE, "40 words", "8 June 2021", SOURCE, "EPC", "English", "(c) 2021 Eastport Media"],
        [NOTICE, TITLE, "40 woorden", "8 juni 2021", SOURCE, "EPC", "Nederlands"],
        [TITLE, f"{SOURCE}, 8 June 2021, 1,040 words, (English)"],
        [TITLE, f"{SOURCE}, 9:15 PM, June 8, 2021, 40 words, By Ann Lee, (English)"],
    ],
)
def test_factiva_loses_its_header_and_its_publisher(tmp_path, head, kind):
    record = [*head, *BODY, "Eastport Media, Inc."]
    lines = [line for number in (1, 2) for line in (*record, f"Document EPC000020210608eh680000{number}")]
    assert rows(write(tmp_path / f"a.{kind}", lines)) == [ROW] * 2


@pytest.mark.parametrize("kind", WRITERS)
def test_proquest_needs_no_rules_between_its_records(tmp_path, kind):
    lines = ["Search Strategy", "Table of contents", f"1. {TITLE}"]
    for number, title in enumerate([TITLE, "Opinion: Boats", "Opinion: Boats"]):
        lines += [title, "Author: Lee, Ann", f"Full text: {BODY[0]}", *BODY[1:], "Subject: Ferries"]
        lines += [f"Publication title: {SOURCE}", "Publication date: Jun 8, 2021"]
        lines += [f"ProQuest document ID: 1{number}", "Shelf mark: A", "Last updated: 2023-01-01"]
    path = write(tmp_path / f"a.{kind}", [*lines, "Contact ProQuest"])
    assert rows(path) == [ROW, *[["Opinion: Boats", *ROW[1:]]] * 2]


def test_europresse_in_english_has_its_author_section_and_id(tmp_path):
    article = f"""<article><header><span class="DocPublicationName">{SOURCE}, no. 12</span>
        <span class="DocHeader">Local, Tuesday, June 8, 2021 - 40 words, p. A3</span>
        <div class="titreArticle"><p class="rdp__subtitle">Transport</p>
        <p class="sm-margin-TopNews titreArticleVisu">Ferry <mark>returns</mark></p></div>
        <p class="sm-margin-bottomNews">Ann Lee</p></header><section><div class="DocText clearfix">
        <div class="docOcurrContainer"><p>{"</p><p>".join(BODY)}</p></div></div></section>
        <footer><div class="publiC-lblNodoc">web·20210608·EC·NUMBER</div></footer></article>"""
    path = tmp_path / "a.HTML"
    path.write_text("".join(article.replace("NUMBER", number) for number in "12"), encoding="utf-8")
    assert rows(path) == [ROW] * 2
    assert newscoder.read(path).loc[1, ["id", "author", "section"]].tolist() == [
        *("web·20210608·EC·2", "Ann Lee", "Local")
    ]


def test_other_xml_and_cut_off_xml_are_refused(tmp_path):
    for content, message in (("<rss/>", "not Factiva's"), ("<a><article>", "cut off")):
        (tmp_path / "a.xml").write_text(content, encoding="utf-8")
        with pytest.raises(NewscoderError, match=message):
            newscoder.read(tmp_path / "a.xml")


def test_second_speaker_within_a_cue_starts_a_paragraph(tmp_path):
    cue = "WEBVTT\n\n00:01.000 --> 00:04.000\n<v Ann>Is it back?</v> <v.loud Ben>It is.\n\n"
    (tmp_path / "a.vtt").write_text(
        f"{cue}00:05.000 --> 00:06.000\n<v Ben>Since Tuesday.\n", encoding="utf-8"
    )
    assert newscoder.read(tmp_path / "a.vtt")["text"][0] == "Is it back?\n\nIt is. Since Tuesday."
