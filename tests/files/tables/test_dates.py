from datetime import date

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.files.dates import iso_date
from newscoder.files.tables import read_sheet


def read(dates, **options):
    return read_sheet(pd.DataFrame({"date": dates}), ReadOptions(**options)).frame["date"].tolist()


@pytest.mark.parametrize(
    "text",
    [
        *("2021-03-14", "2021/3/14", "20210314", "2021-03-14T23:30:00-08:00", "2021-03-14 10:00:00.5Z"),
        "20210314101500",
        *("14.03.2021", "3/14/21", "3/14/2021 4:05 PM", "14-Mar-21", "14Mar2021", "March 14th, 2021"),
        *(
            "Sunday, March 14, 2021 at 9:00 a.m. EST",
            "Sun Mar 14 20:19:24 +0000 2021",
            "March 14, 2021 Sunday",
        ),
        *("Sonntag, 14. März 2021", "dimanche 14 mars 2021", "14 de marzo de 2021"),
    ],
)
def test_usual_spellings_are_read(text):
    assert iso_date(text) == "2021-03-14"


@pytest.mark.parametrize(
    "text", ["", "March 2021", "14 March", "yesterday", "2 days ago", "2021-02-30", "01/02/2021", "Page 12"]
)
def test_incomplete_or_ambiguous_date_is_not_guessed(text):
    assert iso_date(text) is None


@given(st.dates(date(1800, 1, 1), date(2100, 1, 1)))
def test_any_date_is_read_in_the_order_given(day):
    assert iso_date(f"{day:%d/%m/%Y}", "day-first") == iso_date(f"{day:%m/%d/%Y}", "month-first") == str(day)


def test_ambiguous_column_names_the_flag():
    with pytest.raises(NewscoderError, match=r"row 2.*01/02/2024.*--date-order"):
        read(["03/03/2024", "01/02/2024"])
    assert read(["01/02/2024"], date_order="month-first") == ["2024-01-02"]


def test_column_of_both_orders_is_ambiguous():
    with pytest.raises(NewscoderError, match="both kinds"):
        read(["13/01/2024", "01/13/2024", "01/02/2024"])


def test_a_date_in_a_later_batch_settles_the_order():
    assert read(["01/02/2024"] * 2500 + ["13/02/2024"])[0] == "2024-02-01"


def test_unreadable_dates_stay_as_typed_with_a_warning(caplog):
    assert read(["spring", "2020", "44269", "1615680000000"]) == [
        "spring",
        "2020",
        "2021-03-14",
        "2021-03-14",
    ]
    assert '1 date that cannot be read, such as "spring"' in caplog.text
