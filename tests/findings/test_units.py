"""Archives of sentences, and their articles."""

import numpy as np
import pandas as pd
import pytest

import newscoder
from newscoder import NewscoderError


@pytest.fixture
def units():
    """Short articles are more often about protest, and then in most of their sentences."""
    random = np.random.default_rng(0)
    lengths = random.integers(2, 15, 400)
    article = np.arange(400).repeat(lengths)
    true = (random.random(400) < 1.5 / lengths)[article] & (random.random(len(article)) < 0.8)
    return pd.DataFrame(
        {
            "id": [f"s{row}" for row in range(len(article))],
            "group": [f"a{number}" for number in article],
            "text": [f"Sentence {row}." for row in range(len(article))],
            "protest": (true & (random.random(len(article)) < 0.5)).astype(int),
            "protest_confidence": 0.9,
            "true": true.astype(int),
        }
    )


def interval(findings):
    return findings.variables[0].shown(groups=False)[0].ci


def people(units):
    return units[["id", "true"]].rename(columns={"true": "protest"}).assign(sample_weight=1)


def test_units_of_one_article_that_were_drawn_together_widen_the_interval(units):
    sheet = people(units[units["group"].isin(units["group"].unique()[::8])])
    together, apart = (newscoder.estimate(coded, sheet) for coded in (units, units.drop(columns="group")))
    assert np.ptp(interval(together)) > 1.3 * np.ptp(interval(apart))
    assert "clustered by article" in together.methods
    single = people(units.sample(300, random_state=0))
    assert interval(newscoder.estimate(units, single)) == interval(
        newscoder.estimate(units.drop(columns="group"), single)
    )


def test_units_roll_up_as_a_share(units):
    findings = newscoder.estimate(units, people(units.sample(1500, random_state=0)), roll_up="share")
    (low, high), by_article = (
        interval(findings),
        units.groupby("group", sort=False)[["true", "protest"]].mean(),
    )
    assert units["true"].mean() < low < by_article["true"].mean() < high
    assert findings.items().set_index("id")["protest"].to_dict() == pytest.approx(
        by_article["protest"].to_dict()
    )


def test_units_roll_up_as_any_from_sheets_of_articles_or_of_all_their_units(units):
    true = units.groupby("group")["true"].max()
    sheet = newscoder.sample(units, 100, roll_up="any")
    assert sheet["text"][0] == "\n".join(units["text"][units["group"] == sheet["id"][0]])
    sheet["protest"] = true[sheet["id"]].to_numpy()
    findings = newscoder.estimate(units, sheet, roll_up="any")
    assert interval(findings)[0] < true.mean() < interval(findings)[1]
    assert findings.variables[0].estimates[1].raw == pytest.approx(
        units.groupby("group")["protest"].max().mean()
    )
    of_articles, of_units = (
        sheet[["id", "protest"]].assign(sample_weight=1),
        people(units[units["group"].isin(sheet["id"])]),
    )
    expected = interval(newscoder.estimate(units, of_articles, roll_up="any"))
    assert interval(newscoder.estimate(units, of_units, roll_up="any")) == pytest.approx(expected)


def test_single_units_cannot_correct_any(units):
    with pytest.raises(NewscoderError, match="sample --roll-up any"):
        newscoder.estimate(units, people(units.sample(300, random_state=0)), roll_up="any")
    with pytest.raises(NewscoderError, match="no units to roll up"):
        newscoder.estimate(units.drop(columns="group"), roll_up="share")


@pytest.mark.parametrize("with_text", [True, False])
def test_coder_sees_the_text_around_a_unit(with_text):
    places = {"id": list("aaab"), "sentence": [1, 2, 3, 1], "start": [0, 5, 10, 0], "end": [4, 9, 16, 5]}
    coded = pd.DataFrame(places | {"v": [0, 1, 0, 0], "v_confidence": 0.9})
    source = pd.DataFrame({"id": ["a", "b"], "text": ["One. Two. Three.", "Four."]})
    if with_text:
        coded, source = coded.assign(text=["One.", "Two.", "Three.", "Four."]), None
    sheet = newscoder.sample(coded, 4, source=source).set_index("id")[["text_before", "text", "text_after"]]
    assert sheet.loc["a#2"].tolist() == ["One.", "Two.", "Three."]
    assert sheet.loc["a#3"].tolist() == ["One. Two.", "Three.", ""]


def test_articles_keep_no_column_of_their_first_unit(units):
    coded = units.assign(outlet=units["group"].str[-1])
    assert list(newscoder.estimate(coded, roll_up="any").items()) == ["id", "outlet", "protest"]
    with pytest.raises(NewscoderError, match="Add --roll-up any"):
        newscoder.estimate(coded, pd.DataFrame({"id": units["group"].unique(), "protest": 0}))
