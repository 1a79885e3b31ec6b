from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newscoder.values.dates import find_dates, read_date
from newscoder.values.numbers import Number, find_numbers, parse_number, read_number
from newscoder.values.places import find_places, kilometres, place, read_place, suggest_places

WEDNESDAY = date(2021, 3, 10)


@pytest.mark.parametrize(
    ("words", "language", "value"),
    [
        ("about 2,000", "en", "2000"),
        ("rund 2.000", "de", "2000"),
        ("2,5 Millionen", "de", "2500000"),
        ("1.500", "en", "1.5"),
        ("1,234,567.5", "en", "1234567.5"),
        ("1,00,000", "en", "100000"),
        ("10 000", "fr", "10000"),
        ("twenty-one-year-old", "en", "21"),
        ("42-year-old", "en", "42"),
        ("two hundred and five", "en", "205"),
        ("1.5 million", "en", "1500000"),
        ("two dozen", "en", "24"),
        ("200 to 300", "en", "200..300"),
        ("200-300", "en", "200..300"),
        ("200..300", "en", "200..300"),
        ("between two and three million", "en", "2000000..3000000"),
        ("in his 20s", "en", "20..29"),
        ("Hundreds", "en", "200..999"),
        ("tens of thousands", "en", "20000..99999"),
        ("-3.5", "en", "-3.5"),
        ("12", "ru", "12"),
    ],
)
def test_numbers_are_read_as_news_writes_them(words, language, value):
    assert str(read_number(words, language)) == value


@pytest.mark.parametrize("words", ["", "many", "3 dead and 40 hurt", "300-200", "1" * 500, "dozens, or 40"])
def test_words_without_one_clear_number_give_none(words):
    assert read_number(words) is None


def test_a_codebook_changes_the_vague_numbers():
    assert read_number("hundreds", vague={"Hundreds": (100, 100)}) == Number(100, 100)
    assert read_number("a throng", vague={"throng": (50, 500)}) == Number(50, 500)


@settings(derandomize=True, max_examples=60)
@given(st.integers(-(10**12), 10**12), st.integers(0, 10**6))
def test_a_written_number_is_read_back(low, width):
    number = Number(low / 100, (low + width) / 100)
    assert parse_number(str(number)) == number
    assert read_number(f"{abs(low):,}") == Number(abs(low), abs(low))


@pytest.mark.parametrize(
    ("before", "words", "day"),
    [
        ("", "Monday", "2021-03-08"),
        ("", "Wednesday night", "2021-03-10"),
        ("", "last Wednesday", "2021-03-03"),
        ("They will march on ", "Monday", "2021-03-15"),
        ("They will appeal. They marched on ", "Monday", "2021-03-08"),
        ("It had been due to open ", "Monday", "2021-03-08"),
        ("", "next Wednesday", "2021-03-17"),
        ("", "late yesterday", "2021-03-09"),
        ("", "last night", "2021-03-09"),
        ("", "three days ago", "2021-03-07"),
        ("", "a week ago", "2021-03-03"),
        ("", "Dec. 28", "2020-12-28"),
        ("", "5 p.m. April 2nd", "2021-04-02"),
        ("", "the first of May", "2021-05-01"),
        ("", "Monday, 3 June 2019", "2019-06-03"),
        ("", "25/12/2020", "2020-12-25"),
        ("", "03/04/2020", "None"),
        ("", "February 30", "None"),
        ("", "March 2020", "None"),
        ("", "last week", "None"),
        ("", "99999999999 days ago", "None"),
    ],
)
def test_days_resolve_from_the_date_of_the_article(before, words, day):
    assert str(read_date(words, WEDNESDAY, before=before)) == day


@pytest.mark.parametrize(
    ("words", "language"),
    [("am Montagabend", "de"), ("vorgestern", "de"), ("8 de marzo", "es"), ("lundi dernier", "fr")],
)
def test_days_resolve_in_other_languages(words, language):
    assert read_date(words, "2021-03-10T08:00", language) == date(2021, 3, 8)


def test_without_the_date_of_the_article_only_a_full_date_resolves():
    assert read_date("Monday", "") is read_date("May 5", None) is None
    assert read_date("May 5, 2020", None) == date(2020, 5, 5)


@settings(derandomize=True, max_examples=60)
@given(st.dates(date(1950, 1, 1), date(2090, 1, 1)), st.integers(0, 200))
def test_a_recent_day_is_found_again_from_its_name(published, back):
    day = published - timedelta(back)
    assert read_date(f"{day:%B} {day.day}", published) == day
    assert back > 6 or read_date(f"{day:%A}", published) == day


def test_candidates_are_found_in_a_text():
    text = "On Monday, two hundred people and dozens of police met in St. Louis, as on 4 May."
    assert {text[a:b] for a, b in find_dates(text)} == {"Monday", "4 May"}
    assert {text[a:b] for a, b in find_numbers(text)} == {"two hundred", "dozens", "4"}
    assert "St. Louis" in {text[a:b] for a, b in find_places(text)}


@pytest.mark.parametrize(
    ("words", "context", "label"),
    [
        ("Paris", {}, "Paris, Île-de-France, France"),
        ("Paris, Texas", {}, "Paris, Texas, United States"),
        ("Paris", {"text": "A fire in Paris, Tenn., hurt two."}, "Paris, Tennessee, United States"),
        (
            "Springfield",
            {"text": "From Peoria to Decatur and Springfield"},
            "Springfield, Illinois, United States",
        ),
        ("Springfield", {"dateline": "Chicopee"}, "Springfield, Massachusetts, United States"),
        ("SAO PAULO", {"dateline": "Guarulhos"}, "São Paulo, São Paulo, Brazil"),
        ("Frankreich", {}, "France"),
        ("Egyptian", {}, "Egypt"),
    ],
)
def test_a_place_is_told_from_its_namesakes(words, context, label):
    assert read_place(words, **context).label == label


def test_an_unclear_or_unknown_place_is_no_answer():
    assert len(suggest_places("Washington County")) > 5
    assert read_place("Washington County") is None
    assert suggest_places("Xqzzy") == suggest_places("") == []
    assert place("0") is place("Paris") is place("9" * 30) is None


def test_the_distance_from_london_to_paris():
    assert kilometres(place(2643743), place("2988507")) == pytest.approx(343, abs=3)
