"""Archives' exports in other languages, field sets and file formats than the samples."""

from unicodedata import normalize

import pytest
from made_files import WRITERS, write

import newscoder
from newscoder import NewscoderError

BODY = [
    "WASHINGTON: The council met on Monday and, after a debate that went on for most of the evening, voted "
    "to close the old bridge.",
    "UPDATE: Police have confirmed it.",
    "IN THE END the café stayed open.",
]
TEXT = "\n\n".join(BODY)
COLUMNS = ["title", "date", "source", "text"]
DATES = ["January 11, 2010 Monday", "Montag 11. Januar 2010", "lundi 11 janvier 2010", "11 de enero de 2010"]


def nexis(title, date=DATES[0], length="Length: 30 words", body="Body", end="End of Document"):
    head = [title, "The Courier", date, "Copyright 2010 Courier Ltd", "Section: NEWS", length]
    return [*head, *filter(None, [body]), *BODY, "Graphic", "A bridge.", "Load-Date: January 12, 2010", end]


def classic(opening, date, above, below):
    head = [opening, "The Courier", f"{date}\nLate Edition", "EXCLUSIVE: Bridge shut"]
    return [*head, *above, *BODY, *below, "Copyright 2010 Courier Ltd\nAll Rights Reserved"]


def factiva(number, words="1,030 words", date="11 January 2010", language="English", word="Document"):
    head = ["News", "The old bridge is shut for good", "By Ann Lee", words, date, "09:15", "The Courier"]
    return [
        *head,
        "COUR",
        "3",
        language,
        "Courier Ltd 2010",
        *BODY,
        f"{word} COUR000020100111e61b0000{number}",
    ]


def rows(path):
    return newscoder.read(path)[COLUMNS].to_numpy().tolist()


@pytest.mark.parametrize("kind", WRITERS)
def test_nexis_reads_alike_in_every_format(tmp_path, kind):
    cover = [
        "Job Number: 1",
        "Documents (2)",
        "1. Bridge shut",
        "Search Terms: bridge",
        "2. May 1, 2009 again",
    ]
    path = write(tmp_path / f"a.{kind}", [*cover, *nexis("Bridge shut"), *nexis("May 1, 2009 again")])
    assert rows(path) == [
        [title, "2010-01-11", "The Courier", TEXT] for title in ("Bridge shut", "May 1, 2009 again")
    ]


@pytest.mark.parametrize(
    "words",
    [
        (DATES[1], "Länge: 30 Wörter", "Textkörper", "Ende des Dokuments"),
        (DATES[2], "Longueur : 30 mots", "Corps", "Fin du document"),
        (DATES[3], "Extensión: 30 palabras", "Cuerpo", "Fin del documento"),
        (DATES[0], "Length: 30 words", "", "End of Document"),
    ],
)
def test_nexis_reads_in_other_languages_and_without_a_cover(tmp_path, words):
    path = write(tmp_path / "a.docx", nexis("One", *words) + nexis("Two", *words))
    assert rows(path) == [[title, "2010-01-11", "The Courier", TEXT] for title in ("One", "Two")]


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize(
    "words",
    [
        (
            "1 of 2 DOCUMENTS",
            DATES[0],
            ["LENGTH: 30 words", "DATELINE: ROME"],
            ["URL: x.org", "LANGUAGE: ENGLISH"],
        ),
        ("Dokument 1 von 2", DATES[1], ["AUTOR: Ann", "LÄNGE: 30 Wörter"], ["UPDATE: 12. Januar 2010"]),
        (
            "Document 1 de 2",
            DATES[2],
            ["RUBRIQUE: A", "LONGUEUR: 30 mots"],
            ["DATE-CHARGEMENT: 12 janvier 2010"],
        ),
        ("1 de 2 DOCUMENTOS", DATES[3], ["SECCIÓN: A\nLONGITUD: 30 palabras"], ["IDIOMA: ESPAÑOL"]),
    ],
)
def test_classic_nexis_reads_in_every_language_and_format(tmp_path, kind, words):
    path = write(tmp_path / f"a.{kind}", ["Download Request: 1-2", *classic(*words), *classic(*words)])
    assert rows(path) == [["EXCLUSIVE: Bridge shut", "2010-01-11", "The Courier", TEXT]] * 2


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize(
    "words",
    [
        (),
        ("30 Wörter", "11 Januar 2010", "Deutsch", "Dokument"),
        ("30 palabras", "11 enero 2010", "Español", "Documento"),
    ],
)
def test_factiva_without_field_codes_reads_in_every_format(tmp_path, kind, words):
    path = write(tmp_path / f"a.{kind}", [*factiva(1, *words), *factiva(2, *words), "Search Summary"])
    assert rows(path) == [["The old bridge is shut for good", "2010-01-11", "The Courier", TEXT]] * 2
    assert newscoder.read(path)["id"][1] == "COUR000020100111e61b00002"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252", "apart"])
def test_export_saved_in_another_way_gives_the_same_rows_and_ids(tmp_path, encoding):
    path = write(tmp_path / "a.txt", classic("Dokument 1 von 1", DATES[1], ["LÄNGE: 9 Wörter"], []) * 2)
    clean, text = newscoder.read(path), path.read_text(encoding="utf-8").replace("\n", " \r\n")
    path.write_bytes(normalize("NFD", text).encode() if encoding == "apart" else text.encode(encoding))
    assert newscoder.read(path).equals(clean)
    assert clean["text"][0] == TEXT


def test_factiva_codes_may_start_their_lines(tmp_path):
    head = ["HD Bridge shut", "WC 30 words", "PD 1 février 2010", "SN The Courier", "LP", BODY[0], "TD"]
    tail = ["NS gcat : General News", "AN Document COUR000020100111e61b00001"]
    assert rows(write(tmp_path / "a.pdf", head + BODY[1:] + tail)) == [
        ["Bridge shut", "2010-02-01", "The Courier", TEXT]
    ]


@pytest.mark.parametrize(
    "labels",
    [
        ("Full text", "Publication title", "Publication date: Jan 11, 2010", "ProQuest document ID"),
        ("Volltext", "Titel der Publikation", "Publikationsdatum: Jan 11, 2010", "ProQuest-Dokument-ID"),
        (
            "Texte intégral ",
            "Titre de publication ",
            "Date de publication : 11 janv. 2010",
            "ID de document ProQuest",
        ),
        (
            "Texto completo",
            "Título de publicación",
            "Fecha de publicación: 11 ene 2010",
            "ID del documento de ProQuest",
        ),
    ],
)
def test_proquest_reads_in_other_languages_and_with_unknown_fields(tmp_path, labels):
    text, source, date, number = labels
    record = ["Opinion: Bridge shut", f"{text}: {BODY[0]}", *BODY[1:], "Narrative style: Plain"]
    record += [f"{source}: The Courier", date, f"{number}: 123", "_" * 60]
    path = write(tmp_path / "a.txt", ["_" * 60, *record, "Contact us at: ProQuest"])
    assert rows(path) == [["Opinion: Bridge shut", "2010-01-11", "The Courier", TEXT]]


@pytest.mark.parametrize(
    "paragraphs",
    [
        nexis("One") + nexis("Two")[:-5],
        factiva(1) + factiva(2)[:-2],
        (classic("1 of 2 DOCUMENTS", DATES[0], ["LENGTH: 30 words"], ["LANGUAGE: ENGLISH"]) * 2)[:-3],
        ["_" * 60, "One", "Full text: A.", "ProQuest document ID: 1", "_" * 60, "Two", "Full text: The coun"],
    ],
)
def test_export_that_breaks_off_in_an_article_is_refused(tmp_path, paragraphs):
    with pytest.raises(NewscoderError, match=r"a\.txt is cut off.*Download"):
        newscoder.read(write(tmp_path / "a.txt", paragraphs))


def test_text_that_looks_like_a_field_stays_and_a_missing_date_is_reported(tmp_path, caplog):
    body = ["Language: Hindi", "Update: May 5, 2020", "Length: 2 hours", "A fine film."]
    path = write(tmp_path / "a.docx", [*nexis("A film", "Spring 2010")[:7], *body, "End of Document"])
    assert rows(path) == [["A film", "", "The Courier", "\n\n".join(body)]]
    assert "1 article without a full date: A film" in caplog.text


def test_articles_keep_their_ids_in_another_download_and_share_none(tmp_path):
    write(tmp_path / "may" / "Files.docx", nexis("One") + nexis("Two"))
    write(tmp_path / "june" / "Files.docx", nexis("Three") + nexis("Four"))
    alone = newscoder.read(write(tmp_path / "other.rtf", nexis("Two") + nexis("Four")))
    both = newscoder.read([tmp_path / "may", tmp_path / "june"]).set_index("title")["id"]
    assert both.is_unique
    assert alone["id"].tolist() == [both["Two"], both["Four"]]


@pytest.mark.parametrize(
    ("head", "title", "author"),
    [
        (["Ferry returns", NAMES := "Alexandra Worthington and Ben van Dam, Leeds"], "Ferry returns", NAMES),
        (["News", "Ferry Returns", NAMES], "Ferry Returns", NAMES),
        (["Ferry Returns", ROLE := "Ann Lee, Transport Correspondent"], "Ferry Returns", ROLE),
        (["Ferry Back", WIRE := "Ann Lee in London; Editing by Omar Marsh"], "Ferry Back", WIRE),
        (["World news", "Police Arrest Protesters in Leeds"], "Police Arrest Protesters in Leeds", ""),
    ],
)
def test_factiva_in_plain_text_tells_a_long_byline_from_a_headline(tmp_path, head, title, author):
    found = newscoder.read(write(tmp_path / "a.txt", [*head, *factiva(1)[3:]]))
    assert found.reindex(columns=["title", "author"], fill_value="").iloc[0].tolist() == [title, author]
