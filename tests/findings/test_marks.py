"""Numbers, places, passages and events, from the sheet to the findings and the merged data."""

import pickle

import krippendorff
import numpy as np
import openpyxl
import pandas as pd
import pytest

import newscoder
from newscoder import NewscoderError
from newscoder.core.codebook import Codebook
from newscoder.core.coded import CodedMeta
from newscoder.core.settings import adapter
from newscoder.core.variable import Variable
from newscoder.files.record import sidecar_path

SIZE = 1500
SALEM, PORTLAND, SEATTLE = "5750162", "5746545", "5809844"
MARKED = (
    Variable("age", (), kind="number"),
    Variable("speaker", (), kind="passage"),
    Variable("place", (), kind="place"),
)
PROTEST = Variable("protest", ("0", "1"), positive="1")


class Marked:
    """The model misses most young ages, police and Salem, and finds mayors where there are none."""

    def __init__(self, folder):
        random = np.random.default_rng(0)
        self.folder, ids = folder, [f"n{row}" for row in range(SIZE)]
        self.truth = truth = pd.DataFrame({"id": ids, "age": random.integers(12, 80, SIZE)})
        truth["speaker"] = random.choice(["Police", "The mayor", ""], SIZE, p=[0.4, 0.1, 0.5])
        truth["place"] = random.choice([SALEM, PORTLAND, SEATTLE], SIZE)
        truth["protest"] = (random.random(SIZE) < np.where(truth["place"] == SEATTLE, 0.6, 0.2)).astype(int)
        truth["text"] = truth["speaker"] + " spoke of someone aged " + truth["age"].astype(str)
        slips = random.random(SIZE) < 0.6
        found = truth.assign(
            age=truth["age"].mask(slips & (truth["age"] < 35), ""),
            speaker=truth["speaker"].mask(slips, truth["speaker"].replace({"Police": "", "": "The mayor"})),
            place=truth["place"].mask(slips & (truth["place"] == SALEM), SEATTLE),
        )
        self.marks(found).assign(confidence=0.8).to_csv(folder / "marks.csv", index=False)
        truth[["id", "text", "protest"]].to_csv(self.coded, index=False)
        meta = CodedMeta(variables=(PROTEST,), verdicts={}, marked_variables=MARKED, marks_file="marks.csv")
        sidecar_path(self.coded).write_bytes(adapter(CodedMeta).dump_json(meta))

    @property
    def coded(self):
        return self.folder / "coded.csv"

    @staticmethod
    def marks(items):
        rows = items.melt("id", ["age", "speaker", "place"]).astype(str).query("value != ''")
        words = rows["value"].where(rows["variable"] == "speaker", "")
        return rows.assign(event="", start="", end="", text=words, value=rows["value"].mask(words != "", ""))

    def filled(self, sheet):
        truth = self.truth.set_index("id").loc[sheet["id"]].replace({"speaker": {"": "none"}})
        names = {SALEM: "Salem, Oregon", PORTLAND: "Portland, Oregon", SEATTLE: "Seattle"}
        truth["place"] = truth["place"].map(names)
        return sheet.assign(
            **{name: truth[name].to_numpy() for name in truth.drop(columns="text") if name in sheet}
        )


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    return Marked(tmp_path_factory.mktemp("marked"))


@pytest.fixture(scope="module")
def sheet(marked):
    return marked.filled(newscoder.sample(marked.coded, 400))


def row(findings, variable, code, group=None):
    rows = findings.to_dict()
    return next(
        r
        for r in rows["estimates"] + rows["means"]
        if (r["variable"], r["group"]) == (variable, group) and r["code"].startswith(code)
    )


def test_misses_and_false_finds_are_both_corrected(marked, sheet):
    findings, truth = newscoder.estimate(marked.coded, sheet, out=marked.folder / "findings"), marked.truth
    for variable, code, true in (
        ("age", "mean", truth["age"].mean()),
        ("speaker", "Police", (truth["speaker"] == "Police").mean()),
        ("speaker", "The mayor", (truth["speaker"] == "The mayor").mean()),
        ("place", "Salem, Oregon, United States", (truth["place"] == SALEM).mean()),
    ):
        found = row(findings, variable, code)
        assert found["ci"][0] < true < found["ci"][1]
        assert not found["ci"][0] < found["raw"] < found["ci"][1]
    assert row(findings, "age", "mean")["count_ci"][0] > row(findings, "age", "mean")["raw_count"]
    assert "at least one such mark" in (marked.folder / "findings" / "report.html").read_text("utf-8")
    assert len(pickle.loads(pickle.dumps(findings)).items()) == SIZE


def test_table_of_marks_answers_for_the_sheets_items(marked, sheet):
    marks = marked.marks(marked.truth.set_index("id").loc[sheet["id"]].reset_index())
    blank = sheet.assign(age="", speaker="", place="", protest="")
    found, expected = (
        newscoder.estimate(marked.coded, variables=["age", "speaker"], **given).to_frame()
        for given in ({"codes": blank, "marks": marks}, {"codes": sheet})
    )
    pd.testing.assert_frame_equal(found, expected)
    with pytest.raises(NewscoderError, match="no sample_weight"):
        newscoder.estimate(marked.coded, marks=marks, variables="age")
    assert newscoder.estimate(marked.coded, marks=marks, variables="age", random=True).corrected


def test_other_variables_are_split_by_the_true_region_or_kept_by_the_true_age(marked, sheet):
    truth = marked.truth
    findings = newscoder.estimate(marked.coded, sheet, variables="protest", by="place_region")
    low, high = row(findings, "protest", "1", "Washington, United States")["ci"]
    assert low < truth["protest"][truth["place"] == SEATTLE].mean() < high
    assert findings.tests()["p"].max() < 0.001
    young = newscoder.estimate(marked.coded, sheet, variables="protest", where="age<18")
    low, high = row(young, "protest", "1")["count_ci"]
    assert low < truth["protest"][truth["age"] < 18].sum() < high


def test_peoples_marks_replace_the_models_where_they_read(cli, marked, tmp_path):
    review = newscoder.sample(marked.coded, 20, purpose="review", variables="speaker")
    marked.filled(review).to_csv(tmp_path / "review.csv", index=False)
    cli("merge", marked.coded, "--codes", tmp_path / "review.csv", "--out", tmp_path / "first.csv")
    pd.DataFrame({"id": ["n1"], "variable": "age", "value": 101}).to_csv(tmp_path / "more.csv", index=False)
    cli("merge", tmp_path / "first.csv", "--marks", tmp_path / "more.csv", "--out", tmp_path / "final.csv")
    marks = pd.read_csv(tmp_path / "final-marks.csv", dtype=str, keep_default_na=False)
    speakers = marks[(marks["variable"] == "speaker") & marks["id"].isin(review["id"])]
    truth = marked.truth[marked.truth["id"].isin(review["id"]) & (marked.truth["speaker"] != "")]
    assert (
        dict(zip(speakers["id"], speakers["text"], strict=True)) == truth.set_index("id")["speaker"].to_dict()
    )
    assert set(speakers["by"]) == {"human"} and set(speakers["start"]) == {"0"}
    assert marks.query("id == 'n1' and variable == 'age'")[["value", "by"]].to_numpy().tolist() == [
        ["101", "human"]
    ]
    assert (marks["variable"] == "place").sum() == SIZE
    raw = [
        row(newscoder.estimate(one), "speaker", "Police")["raw"]
        for one in (marked.coded, tmp_path / "final.csv")
    ]
    assert raw[0] == raw[1]


def test_sheet_of_events_gives_the_mean_of_all_events(tmp_path):
    size = Variable("size", (), kind="number", per="event")
    book = Codebook.of([PROTEST, size, Variable("form", ("march", "strike", "vigil"), per="event")])
    texts = pd.DataFrame({"id": range(6), "text": [f"Story {word}." for word in "abcdef"]})
    sheet = newscoder.sample(texts, 6, purpose="pilot", codebook=book, out=tmp_path / "pilot.xlsx")
    assert list(sheet)[5:9] == ["protest", "event", "size", "form"]
    prompts = [
        r.prompt
        for r in openpyxl.load_workbook(tmp_path / "pilot.xlsx").active.data_validations.dataValidation
    ]
    assert any("add a row" in prompt for prompt in prompts)
    sheet = sheet.assign(protest=1, event=[1, 1, 1, 0, 0, 0], size=["10", "20..40", "", "", "", ""])
    sheet["form"] = ["march", "march", "strike", "", "", ""]
    second = pd.DataFrame({"id": sheet["id"][:1], "event": 2, "size": "200", "form": "strike"})
    findings = newscoder.estimate(texts, pd.concat([sheet, second]), codebook=book)
    assert (
        row(findings, "size", "mean")["estimate"],
        row(findings, "size", "mean")["count"],
    ) == pytest.approx((80, 3))
    assert row(findings, "form", "strike")["count"] == 2


def test_a_marked_number_enters_a_regression_among_the_items_that_truly_have_one(marked, sheet):
    fit = newscoder.regress(marked.coded, sheet, "age ~ 1")
    (mean,) = fit.coefficients
    assert mean.ci[0] < marked.truth["age"].mean() < mean.ci[1] < mean.raw
    marks = marked.marks(marked.truth.set_index("id").loc[sheet["id"]].reset_index())
    blank = sheet.drop(columns=["age", "speaker", "place"])
    from_marks = newscoder.regress(marked.coded, blank, "age ~ 1", marks=marks)
    assert from_marks.coefficients[0].estimate == pytest.approx(mean.estimate)
    slope = newscoder.regress(marked.coded, sheet, "protest ~ age").coefficients[1]
    assert slope.ci[0] < np.polyfit(marked.truth["age"], marked.truth["protest"], 1)[0] < slope.ci[1]
    with pytest.raises(NewscoderError, match="only the numbers"):
        newscoder.regress(marked.coded, sheet, "protest ~ speaker")


@pytest.mark.parametrize(("reviewed", "verdict"), [(30, "unreliable"), (1100, "tentative")])
def test_merged_marks_get_the_verdict_of_the_final_data(marked, sheet, tmp_path, reviewed, verdict):
    others = marked.truth[~marked.truth["id"].isin(sheet["id"])]
    review = marked.filled(others[["id", "text", "age", "speaker", "place"]][:reviewed])
    newscoder.merge(marked.coded, review, out=tmp_path / "final.csv")
    judged = newscoder.estimate(tmp_path / "final.csv", sheet).merged.variables
    assert {"age", "speaker", "place"} <= set(judged)
    assert (judged["speaker"].by_people, judged["speaker"].verdict) == (reviewed, verdict)
    final = pd.read_csv(tmp_path / "final-marks.csv", dtype=str).query("variable == 'speaker'")
    found = final.set_index("id")["text"].reindex(marked.truth["id"]).fillna("")
    codes = pd.factorize(pd.concat([found, marked.truth["speaker"]]))[0].reshape(2, -1)
    low, high = judged["speaker"].alpha_ci
    assert low < krippendorff.alpha(codes, level_of_measurement="nominal") < high
    assert newscoder.estimate(tmp_path / "final.csv").merged.variables["age"].verdict == "not validated"


def test_the_replication_folder_repeats_shares_of_passages_from_their_wordings_alone(
    cli, marked, sheet, tmp_path
):
    lone = sheet.index[sheet["speaker"] == "none"][0]
    sheet = sheet.assign(speaker=sheet["speaker"].mask(sheet.index == lone, "spoke of someone"))
    sheet.to_csv(tmp_path / "check.csv", index=False)
    cli("estimate", marked.coded, "--codes", tmp_path / "check.csv", "--out", tmp_path / "findings")
    assert newscoder.appendix(tmp_path / "findings", out=tmp_path / "appendix").verified == ["findings"]
    published = b" ".join(file.read_bytes() for file in tmp_path.glob("appendix/replication/data/*"))
    assert b"The mayor" in published and b"spoke of someone" not in published
