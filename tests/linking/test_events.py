"""`events` tells look-alike events apart, keeps ids and people's links, and counts with valid intervals."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import FILLER

import newscoder
from newscoder import NewscoderError
from newscoder.linking.people import b_cubed
from newscoder.stats.event_counts import corrected_count, draw_texts

TOWNS = {"Leeds": (53.8, -1.5), "Bristol": (51.5, -2.6), "Glasgow": (55.9, -4.3)}


def invented(number=60, seed=0):
    """Each event has one to five reports, which share some of its names. Half of the texts report none."""
    random, rows = np.random.default_rng(seed), []
    for story in range(2 * number):
        names = ["".join(random.choice(list("bdfgklmnprstvaeiou"), 7)).title() for _ in range(5)]
        day = pd.Timestamp("2020-01-01") + pd.Timedelta(days=int(random.integers(730)))
        for later in range(random.integers(1, 6)):
            words = [*random.choice(FILLER.split(), 8), *random.choice(names, 4, replace=False)]
            text = f"The {' '.join(random.permutation(words))}."
            rows.append((f"{day + pd.Timedelta(days=later):%Y-%m-%d}", text, story, int(story < number)))
    frame = pd.DataFrame(rows, columns=["date", "text", "story", "protest"]).sort_values(
        "date", ignore_index=True
    )
    return frame.assign(id=[f"a{row}" for row in frame.index])


ARCHIVE = invented()
CODED = ARCHIVE.drop(columns="story")


def score(reports, truth):
    found = reports.set_index("id")["event_id"].loc[truth["id"].astype(str)]
    return b_cubed(pd.factorize(truth["story"])[0], pd.factorize(found)[0])


def event_of(result):
    return result.reports.set_index("id")["event_id"]


def test_texts_alone_are_linked_without_a_number_of_events():
    result = newscoder.events(CODED, where="protest=1")
    assert score(result.reports, ARCHIVE.query("protest == 1")) == 1 and len(result.events) == 60
    firsts = ARCHIVE.query("protest == 1").drop_duplicates("story")
    assert result.events["first_date"].tolist() == firsts["date"].tolist()


def test_real_look_alike_stories_are_told_apart(shared):
    truth = pd.read_csv(shared / "marks" / "stories" / "reports.csv")
    assert score(newscoder.events(truth[["id", "text"]]).reports, truth) > 0.9


def test_b_cubed_matches_the_example_of_bagga_and_baldwin():
    truth, found = np.repeat([0, 1, 2], [5, 2, 5]), np.repeat([0, 1], [5, 7])
    assert b_cubed(truth, found) == pytest.approx(2 * (16 / 21) / (16 / 21 + 1))


@pytest.fixture
def marked():
    """The same notice for three towns and two weeks. The last text tells of two of those events."""
    texts, marks = [], []

    def report(name, event, town, day, size):
        place = {"name": town, "region": "R", "country": "UK", "value": str(list(TOWNS).index(town) + 1)}
        place |= dict(zip(("latitude", "longitude"), TOWNS[town], strict=True))
        fields = {"day": {"value": day}, "place": place, "size": {"value": size}}
        marks.extend({"id": name, "event": event, "variable": v, **cells} for v, cells in fields.items())

    for town in TOWNS:
        for day in ("2021-03-06", "2021-03-13"):
            for size in ("100", "200..999", "300"):
                texts.append((name := f"t{len(texts)}", day, "Nurses held their weekly vigil for fair pay."))
                report(name, "1", town, day, size)
    texts.append(("both", "2021-03-14", "Nurses held their weekly vigil for fair pay."))
    report("both", "1", "Leeds", "2021-03-13", "300")
    report("both", "2", "Bristol", "2021-03-13", "300")
    return pd.DataFrame(texts, columns=["id", "date", "text"]), pd.DataFrame(marks)


def test_day_and_place_part_what_the_wording_cannot_and_conflicts_are_shown(
    cli, marked, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    marked[0].to_csv("coded.csv", index=False)
    marked[1].to_csv("marks.csv", index=False)
    assert cli.json("events", "coded.csv", "--marks", "marks.csv", "--out", "out")["events"] == 6
    events = pd.read_csv("out/events.csv").set_index(["place", "day"])
    assert events["n_reports"].to_dict() == {
        (town, day): 3 + (day.endswith("13") and town != "Glasgow")
        for town in TOWNS
        for day in ("2021-03-06", "2021-03-13")
    }
    assert events.loc[("Leeds", "2021-03-06"), ["size", "size_low", "size_high"]].tolist() == [200, 100, 999]
    assert pd.read_csv("out/reports.csv").query("id == 'both'")["event_id"].nunique() == 2
    (first, *_) = json.loads((tmp_path / "out" / "events.geojson").read_bytes())["features"]
    assert first["geometry"]["coordinates"] == [-1.5, 53.8]
    assert (
        len(pd.read_stata("out/events.dta")) == len(pd.read_excel("out/events.xlsx", engine="openpyxl")) == 6
    )


def test_marks_that_excel_or_r_saved_again_give_the_same_events(marked):
    texts, marks = marked
    saved = marks.assign(value=marks["value"].str.replace(r"(\d{4})-(\d\d)-(\d\d)", r"\3/\2/\1", regex=True))
    saved.loc[0, "variable"] = "Day "
    saved.loc[1:, "variable"] = saved["variable"].replace("day", "Day")
    expected = newscoder.events(texts, marks=marks).to_frame()
    assert (
        newscoder.events(texts, marks=saved.astype(object).fillna("NA"))
        .to_frame()
        .rename(columns=str.lower)
        .equals(expected)
    )


def test_marks_of_an_earlier_archive_are_refused(marked):
    texts, marks = marked
    stale = pd.concat([marks[~marks["id"].isin(["t0", "t1"])], pd.DataFrame({"id": ["t0"]})])
    with pytest.raises(NewscoderError, match=r"lacks 1 text .* such as t1"):
        newscoder.events(texts, marks=stale)


def test_ids_stay_when_later_and_earlier_articles_arrive(tmp_path):
    before = event_of(newscoder.events(CODED[100:200], out=tmp_path / "out"))
    later = event_of(newscoder.events(CODED[100:]))
    assert later[before.index].equals(before)
    after = event_of(newscoder.events(CODED, out=tmp_path / "out", force=True))
    assert after[before.index].equals(before)


def test_peoples_links_hold_and_contradictions_are_refused():
    one, other = ARCHIVE.groupby("story")["id"].agg(list).loc[lambda ids: ids.str.len() == 2].iloc[:2]
    links = pd.DataFrame({"id": one[0], "other_id": [one[1], other[0]], "same": ["no", "Yes"]})
    event = event_of(newscoder.events(CODED, links=links))
    assert event[one[0]] == event[other[0]] != event[one[1]]
    circle = pd.DataFrame({"id": [one[1]], "other_id": [other[0]], "same": [1]})
    with pytest.raises(NewscoderError, match="contradict"):
        newscoder.events(CODED, links=[links, circle])


def test_a_column_of_earlier_items_teaches_what_counts_as_one_event():
    """Here people take each day's reports for an event of their own."""
    truth = ARCHIVE.assign(story=ARCHIVE.groupby(["story", "date"]).ngroup())
    truth = pd.concat([truth, truth.assign(id="copy" + truth["id"])]).sort_values("date", ignore_index=True)
    sheet = truth.assign(RE01=truth.groupby("story")["id"].shift().fillna("-9"))[["id", "RE01"]][:300]
    coded, rest = truth[["id", "date", "text"]], truth[300:]
    taught = newscoder.events(coded, links=sheet, link_column="RE01").reports
    assert score(taught, truth[:300]) == 1
    assert score(taught, rest) > score(newscoder.events(coded).reports, rest) + 0.2


@pytest.mark.parametrize("between", [", ", ";", " AND ", "\n"])
def test_a_report_that_names_several_earlier_items_is_no_new_event(between):
    coded = ARCHIVE[["id", "date", "text"]][:6].assign(id=list("abcdef"))
    earlier = ["", "", f"B{between}a", f"gone{between}a", "lost", "lost"]
    with pytest.warns(newscoder.NewscoderWarning) as said:
        found = newscoder.events(coded, links=coded[["id"]].assign(RE01=earlier), link_column="RE01").reports
    assert set(found.groupby("event_id")["id"].sum()) == {"ad", "bc", "ef"}
    messages = " ".join(str(warning.message) for warning in said)
    assert "joined the first" in messages and '1 item that "RE01" names: lost' in messages


@pytest.fixture(scope="module")
def checked(tmp_path_factory, cli):
    """The machine misses a third of the protests, and people fill in most of the sheet."""
    folder = tmp_path_factory.mktemp("events")
    CODED.assign(protest=CODED["protest"].mask(ARCHIVE["story"] % 3 == 0, 0)).to_csv(
        folder / "coded.csv", index=False
    )
    command = ["events", folder / "coded.csv", "--where", "protest=1", "--out", folder / "out", "--force"]
    cli(*command, "--sample", folder / "check.xlsx", "-n", 250)
    new = set(ARCHIVE.query("protest == 1").drop_duplicates("story")["id"])
    book = openpyxl.load_workbook(folder / "check.xlsx")
    header, *rows = book.worksheets[0].rows
    names = [cell.value for cell in header]
    for row in rows[:230]:
        row[names.index("events")].value = int(row[0].value in new)
    book.save(folder / "check.xlsx")
    return folder, command


def test_a_checked_sample_corrects_the_counts_and_shows_the_earlier_report(cli, checked):
    folder, command = checked
    whole, *years = cli.json(*command, "--codes", folder / "check.xlsx", "--by", "year")["counts"]
    assert whole["listed"] == 40 < whole["count_ci"][0] < 60 < whole["count_ci"][1]
    assert [year["group"] for year in years[:2]] == ["2020", "2021"] and years[0]["count_ci"]
    sheet, story = pd.read_excel(folder / "check.xlsx", engine="openpyxl"), ARCHIVE.set_index("id")["story"]
    later = sheet[sheet["id"].isin(ARCHIVE["id"][ARCHIVE["story"].duplicated()])]
    assert (
        story[later["earlier_1"].str.split().str[0]].to_numpy() == story[later["id"]].to_numpy()
    ).mean() > 0.9
    days = cli.json(*command, "--codes", folder / "check.xlsx", "--by", "week")
    assert "No interval for" in days["warnings"][0]


def test_the_counts_of_events_go_into_a_regression_over_time(cli, checked):
    folder, _ = checked
    months = ARCHIVE.query("protest == 1").drop_duplicates("story")["date"].str[:7].value_counts()
    months = months.reindex(pd.period_range("2020-01", "2021-12", freq="M").astype(str), fill_value=0)
    series = pd.DataFrame({"date": months.index, "arrests": 10 + 3 * months.to_numpy()})
    items = pd.read_csv(folder / "out" / "items.csv")
    fit = newscoder.regress(items, folder / "check.xlsx", "arrests ~ sum(events)", series=series)
    assert fit.coefficients[1].ci[0] < 3 < fit.coefficients[1].ci[1]


def test_a_sample_with_gaps_or_from_other_texts_is_refused_and_never_overwritten(cli, checked):
    folder, command = checked
    coded, sheet = pd.read_csv(folder / "coded.csv"), pd.read_excel(folder / "check.xlsx", engine="openpyxl")
    with pytest.raises(NewscoderError, match="row 6 has no answer"):
        newscoder.events(
            coded, where="protest=1", codes=sheet.assign(events=sheet["events"].mask(sheet.index == 5))
        )
    with pytest.raises(NewscoderError, match="drawn from other texts"):
        newscoder.events(coded[1:], where="protest=1", codes=sheet)
    assert "may hold people's answers" in cli.error(*command, "--sample", folder / "check.xlsx")


@given(st.lists(st.integers(0, 2), min_size=1, max_size=60), st.integers(3, 80))
def test_a_sample_stands_for_every_text(kinds, size):
    rows, weights = draw_texts(np.array(kinds), max(size, 12), 0)
    assert len(set(rows)) == len(rows) and weights.sum() == pytest.approx(len(kinds))


def test_a_count_is_exact_where_people_checked_every_text():
    assert corrected_count(10, np.array([1, -1, 1, 0]), np.ones(4), 3) == (11, 11, 11)


def test_the_replication_folder_repeats_the_corrected_counts_without_texts(cli, checked, tmp_path):
    folder, command = checked
    first, second = ARCHIVE.query("story in (1, 2)").drop_duplicates("story")["id"]
    pd.DataFrame({"id": [first, second], "event_id": "one"}).to_csv(tmp_path / "links.csv", index=False)
    given = ("--codes", folder / "check.xlsx", "--links", tmp_path / "links.csv", "--by", "year")
    assert cli.json(*command[:4], *given, "--out", tmp_path / "events")["counts"][0]["listed"] == 39
    assert newscoder.appendix(tmp_path / "events", out=tmp_path / "appendix").verified == ["events"]
    published = b" ".join(file.read_bytes() for file in tmp_path.glob("appendix/replication/data/*"))
    assert not any(text.encode() in published for text in ARCHIVE["text"])
    with pytest.raises(NewscoderError, match="has other reports"):
        newscoder.events(CODED, reports=tmp_path / "events" / "reports.csv")
