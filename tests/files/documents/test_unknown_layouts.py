"""Exports of archives that no reader knows. All texts are model-written."""

import re

import pytest
from made_files import write

import newscoder
from newscoder.core.run import collecting_warnings

LEAD = "The harbour ferry sailed again on Tuesday, after four months in which the islanders took the bridge."
LONG = f"{LEAD} Fares will stay the same until the autumn, the mayor said. {LEAD}"
TITLES = ["Ferry returns to the bay", "Library stays open", "Growers expect an early harvest", "Pier is shut"]


def read(path, **options):
    with collecting_warnings() as warnings:
        return newscoder.read(path, **options), " ".join(warnings)


def export(item, titles=TITLES, cover=()):
    lines = (line.format(day=day, title=title) for day, title in enumerate(titles, 3) for line in item)
    return [*cover, *lines]


CONTENTS = ["Downloaded by Ann", *(f"{n}. {t}, Courier, 2021-06-0{n}" for n, t in enumerate(TITLES, 3))]
LEADERS = ["Contents", *(f"{title} . . . . . . . . {n}" for n, title in enumerate(TITLES, 2))]


@pytest.mark.parametrize(
    ("kind", "cover"), [("txt", ()), ("txt", CONTENTS), ("html", LEADERS), ("pdf", CONTENTS)], ids=range(4)
)
@pytest.mark.parametrize(
    "item",
    [
        ["{title}", "Courier, {day} June 2021", LONG, "© 2021 Paper {day} Ltd"],
        ["{title}", "Courier vom 0{day}.06.2021, Seite 3", LONG, "=========="],
        ["==========", "{title}", "----------", "Courier, 2021-06-0{day}", LONG],
        ["{title}", "Courier", "June {day}, 2021", LONG],
        ["{title}", LONG, "Quelle: Courier", "Datum: {day}. Juni 2021", "Nummer: 4455660{day}"],
        ["Title: {title}", "Source: Courier", "Date: 2021/06/0{day}", LONG],
    ],
    ids=range(6),
)
def test_lines_that_recur_with_a_date_part_the_articles(tmp_path, item, cover, kind):
    table, warnings = read(write(tmp_path / f"a.{kind}", export(item, cover=cover)))
    assert table[["title", "date", "source", "text"]].to_numpy().tolist() == [
        [title, f"2021-06-0{day}", "Courier", LONG] for day, title in enumerate(TITLES, 3)
    ]
    assert "split into 4 articles" in warnings


@pytest.mark.parametrize(
    ("titles", "item", "source"),
    [
        (
            ["渡轮恢复运营", "图书馆延长开放时间", "苹果提前成熟"],
            [
                "{title}",
                "来源：港口日报",
                "2021年6月{day}日",
                "港口渡轮在干船坞停留四个月后于周二再次起航。" * 3,
            ],
            "港口日报",
        ),
        (
            ["Паром снова ходит", "Библиотека открыта", "Ранний урожай"],
            [
                "{title}",
                "Вестник, {day} июня 2021",
                "Паром во вторник снова вышел в рейс. " * 4 + "Всё.",
                "* * *",
            ],
            "Вестник",
        ),
    ],
)
def test_articles_are_found_in_any_script(tmp_path, titles, item, source):
    table, _ = read(write(tmp_path / "a.txt", export(item, titles)))
    assert table[["title", "date", "source"]].to_numpy().tolist() == [
        [title, f"2021-06-0{day}", source] for day, title in enumerate(titles, 3)
    ]


@pytest.mark.parametrize("kind", ["txt", "docx"])
@pytest.mark.parametrize(
    "item",
    [
        ["Bote vom {day}.06.2021, Seite 3", "{title}.", LONG],
        ["{title}.", LONG, "Dokumentnummer: 4455660{day}"],
        ["{title}.", LONG, "© 2021 Paper {day} Ltd", "~~~~~"],
    ],
    ids=range(3),
)
def test_weaker_signs_give_a_warning_whose_pattern_splits_the_file(tmp_path, item, kind):
    path = write(tmp_path / f"a.{kind}", export(item))
    table, warnings = read(path)
    assert len(table) == 1
    pattern = re.search(r'about 4 articles.*--split-on "(.*)"', warnings)[1]
    texts = read(path, split_on=pattern)[0]["text"]
    assert [[title for title in TITLES if title in text] for text in texts] == [[title] for title in TITLES]


def test_suggested_pattern_never_cuts_in_the_table_of_contents(tmp_path):
    item = ["Courier, 2021-06-0{day}", "{title}.", LONG]
    path = write(tmp_path / "a.txt", export(item, cover=CONTENTS))
    pattern = re.search(r'about 4 articles.*--split-on "(.*)"', read(path)[1])[1]
    assert not any(re.search(pattern, line) for line in CONTENTS)


@pytest.mark.parametrize("mark", ["记者站电讯", "----", "Ref: {title}"])
def test_a_hundred_articles_without_dates_are_not_one_in_silence(tmp_path, mark):
    titles = [f"Story {chr(65 + n % 26)}{chr(97 + n // 26)}" for n in range(100)]
    _, warnings = read(write(tmp_path / "a.txt", export([mark, LONG], titles)))
    assert "about 100 articles" in warnings


def test_split_on_none_keeps_a_file_whole(tmp_path):
    path = write(tmp_path / "a.txt", export(["{title}", "June {day}, 2021", LONG, "====="]))
    table, warnings = read(path, split_on="none")
    assert (table["id"].tolist(), warnings) == (["a"], "")


@pytest.mark.parametrize(
    "lines",
    [
        [
            *("Ferry returns", "Published 8 June 2021", "Updated 9 June 2021", LONG, "© Getty Images", LONG),
            *("On 3 May 2020 it broke down.", LONG, "© Getty Images", "Call 0800123456", LONG),
            *("Call 0800123456", "© 2021 Eastport Courier"),
        ],
        ["A debate", "8 June 2021", *["THE MAYOR:", LONG, "(APPLAUSE)", "MS LEE: Thank you.", LONG] * 30],
    ],
    ids=["article", "transcript"],
)
def test_one_text_with_lines_that_recur_gets_no_warning(tmp_path, lines):
    table, warnings = read(write(tmp_path / "a.txt", lines))
    assert (len(table), warnings) == (1, "")


def test_dates_in_the_running_text_of_a_narrow_column_give_no_warning(tmp_path):
    column = [
        "On March {day}, 2019, a Harbour Line",
        "Ferry ran aground near the pier, and",
        "was towed to the dock in the night.",
    ]
    table, warnings = read(write(tmp_path / "a.txt", ["\n".join(export([*column, LONG, LONG]))]))
    assert (len(table), warnings) == (1, "")


@pytest.mark.parametrize(
    ("cover", "footer"),
    [
        (["Media Monitor", "Downloaded 3 July 2021"], ["End of the export", "Made 3 July 2021"]),
        (["Archive Ltd, 3 July 2021", "© 2021 Archive Ltd"], ["© 2021 Archive Ltd"]),
        ([], ["Terms", "This material is for the subscriber alone, and may not be passed on. " * 4]),
    ],
    ids=range(3),
)
def test_cover_and_footer_are_no_articles_and_each_has_its_outlet(tmp_path, cover, footer):
    rows = [
        [f"Story {chr(97 + n)} of the bay", f"2021-06-{n + 3:02}", ["Courier", "Post"][n % 2]]
        for n in range(20)
    ]
    items = [
        [title, source, f"{n + 3} June 2021", "By Ann Lee", LONG, "© 2021 Paper Ltd"]
        for n, (title, _, source) in enumerate(rows)
    ]
    table, _ = read(write(tmp_path / "a.txt", [*cover, *(line for item in items for line in item), *footer]))
    assert table[["title", "date", "source"]].to_numpy().tolist() == rows


def test_short_article_keeps_its_text(tmp_path):
    texts = [LONG * 3, LONG * 3, "The ferry sailed again on Tuesday, as the mayor had said.", LONG * 3]
    items = [[title, f"Courier, {n + 3} June 2021", "Local News", texts[n]] for n, title in enumerate(TITLES)]
    table, _ = read(write(tmp_path / "a.txt", [line for item in items for line in item]))
    assert table[["title", "text"]].to_numpy().T.tolist() == [TITLES, texts]


def test_dates_in_digits_are_read_in_the_order_that_fits_them_all(tmp_path):
    titles = [*TITLES[:3], "Is the pier safe?"]
    item = ["Title: {title}", "Source: Courier. 06/0{day}/2021.", "Accession Number: J0E1234567{day}", LONG]
    path = write(tmp_path / "a.txt", export(item, titles))
    table, warnings = read(path)
    assert table["date"].tolist() == ["", "", "", "2021-06-06"] and "--date-order" in warnings
    expected = [[title, f"2021-06-0{day}", "Courier"] for day, title in enumerate(titles, 3)]
    assert (
        read(path, date_order="month-first")[0][["title", "date", "source"]].to_numpy().tolist() == expected
    )
    path.write_text(path.read_text().replace("06/06/", "06/16/"))
    assert read(path)[0]["date"].tolist() == ["2021-06-03", "2021-06-04", "2021-06-05", "2021-06-16"]


def test_date_at_the_top_of_each_page_is_no_page_number(tmp_path):
    item = ['"Courier" vom 0{day}.06.2021, Seite 4', "{title}", LONG, "© 2021 Paper {day} Ltd", "\f"]
    table, _ = read(write(tmp_path / "a.pdf", export(item)[:-1]))
    assert table[["title", "source"]].to_numpy().tolist() == [[title, "Courier"] for title in TITLES]


@pytest.mark.parametrize(
    "header",
    [
        "{source} | 0{day}.06.2021 | Side 3 | 51{day} ord | Artikel-id: e84f1a2{day} | Original artikel",
        "{day}. juni 2021 {source} Sektion 1 Side 3 Ann Lee 51{day} ord Id: e84f1a2{day}",
        "{day}. juni 2021 {source} 51{day} ord Id: e84f1a2{day}",
        "{day}. juni 2021\n{source}\nSektion 1\nSide 3\nId: e84f1a2{day}",
    ],
)
def test_the_source_is_found_among_pages_and_word_counts_as_infomedia_gives_them(tmp_path, header):
    sources = ["Kristeligt Dagblad", "B.T.", "TV 2 Nyhederne", "Dr.dk"]
    notice = "Alt materiale i Infomedia er omfattet af lov om ophavsret."
    articles = [
        f"{title}\n{header.format(day=day, source=source)}\n\n{LONG}\n\n{notice}"
        for day, (title, source) in enumerate(zip(TITLES, sources, strict=True), 3)
    ]
    (tmp_path / "a.txt").write_text("\n\n".join(articles), "utf-8")
    found, _ = read(tmp_path / "a.txt")
    assert (found["source"].tolist(), found["title"].tolist()) == (sources, TITLES)
