import csv
import json

import docx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support
from support import toy_frame

import newscoder
from newscoder.balancing import BALANCERS
from newscoder.model.folder import predictor_of
from newscoder.systems.majority import Majority
from newscoder.systems.svm import TfIdf

QUICK = {"tfidf": {"ngrams": 1, "max_features": "all", "penalty": "l2", "c": 1.0, "drop_stop_words": False}}
BOTH = ["majority", "tfidf"]


def noisy(rows=150, seed=0):
    """The toy study with a tenth of its codes flipped, and a word in each text that names its row."""
    frame = toy_frame(rows, seed)
    frame["protest"] ^= (np.arange(rows) % 10 == 0).astype(int)
    frame["text"] += [f" Item{seed}x{row} ends." for row in range(rows)]
    return frame


def marks(texts):
    return {word for text in texts for word in text.split() if word.startswith("Item")}


def trained_on(fits):
    return marks(text.original for data in fits for text in data.texts)


@pytest.fixture(scope="module")
def run(cli, tmp_path_factory, ppdb):
    folder = tmp_path_factory.mktemp("run")
    frame = noisy().rename(columns={"topic": "<b>top_ic&%"})
    again = frame.head(20).assign(
        coder="b", protest=lambda rows: rows["protest"] ^ (np.arange(20) < 3).astype(int)
    )
    pd.concat([frame.assign(coder="a"), again]).to_csv(folder / "study.csv", index=False)
    toml = "[tfidf]\nngrams = 1\nc = 1.0\n" + f"[synonyms]\nthesaurus = '{ppdb}'\namount = [0.3, 1]"
    (folder / "settings.toml").write_text(toml, encoding="utf-8")
    flags = ["--system", "majority", "--system", "tfidf", "--balance", "none", "--balance", "synonyms"]
    data = cli.json(
        "compare",
        folder / "study.csv",
        *flags,
        "--settings",
        folder / "settings.toml",
        "--out",
        folder / "model",
    )
    return folder, data, frame, again


def test_results_have_a_row_for_each_cell_and_the_winner_is_best_on_validation(run):
    folder, data, *_ = run
    results = pd.read_csv(folder / "model" / "results.csv")
    assert ",".join(results).startswith(
        "variable,system,balance,clean,part,precision,recall,f1,accuracy,chosen"
    )
    assert len(results) == len(data["results"]) == 2 * 2 * 3 * 2
    for _, rows in results[results["part"] == "validation"].groupby("variable"):
        assert rows.loc[rows["chosen"], "f1"].tolist() == [rows["f1"].max()]
    assert results.groupby(["variable", "part"])["counts"].nunique().eq(1).all()
    assert not (folder / "model.cells").exists()


def test_the_saved_model_gives_the_reported_test_scores(run):
    folder, data, frame, _ = run
    tested = pd.read_csv(folder / "model" / "predictions.csv").dropna(subset="protest_human")
    coded = newscoder.load_model(folder / "model").code(frame[["id", "text"]]).set_index("id")
    human, model = tested["protest_human"], coded.loc[tested["id"], "protest"].astype(int)
    row = next(
        r for r in data["results"] if (r["variable"], r["part"], r["chosen"]) == ("protest", "test", True)
    )
    expected = [
        *precision_recall_fscore_support(human, model, average="macro")[:3],
        accuracy_score(human, model),
    ]
    assert [row[name] for name in ("precision", "recall", "f1", "accuracy")] == pytest.approx(expected)
    assert row["positive_f1"] == pytest.approx(f1_score(human, model))
    report = json.loads((folder / "model" / "report.json").read_bytes())
    assert report["variables"]["protest"]["macro_f1"] == pytest.approx(row["f1"])


def test_paired_intervals_tell_a_real_lead_from_noise(run):
    rows = [
        r for r in run[1]["results"] if r["variable"] == "protest" and r["part"] == "test" and not r["chosen"]
    ]
    assert {(r["system"], r["lead_low"] > 0) for r in rows} == {("majority", True), ("tfidf", False)}


def test_the_human_row_scores_one_coder_against_the_other(run):
    _, data, frame, again = run
    expected = f1_score(frame["protest"].head(20), again["protest"], average="macro")
    assert data["people"]["protest"] == pytest.approx({"items": 20, "f1": expected, "accuracy": 0.85})


def test_page_word_and_latex_hold_the_tables_with_names_as_text(run):
    folder = run[0] / "model"
    page, latex = ((folder / name).read_text(encoding="utf-8") for name in ("comparison.html", "tables.tex"))
    cells = {
        cell.text
        for table in docx.Document(folder / "tables.docx").tables
        for row in table.rows
        for cell in row.cells
    }
    assert {"<b>top_ic&%", "Human coders (20 items)", "tfidf + synonyms (amount=0.3)"} <= cells
    assert r"\textless{}b\textgreater{}top\_ic\&\%" in latex
    assert "<b>top" not in page
    for piece in ("Human coders", "amount varied", "penalty=", "unseen in training"):
        assert piece in page
    assert "Synthetic texts" not in page
    assert "Synthetic texts" in (run[0] / "model-examples" / "comparison.html").read_text(encoding="utf-8")
    assert "comparison.html" in (folder / "report.html").read_text(encoding="utf-8")


def test_no_quotes_keeps_every_text_out_of_the_output(tmp_path, ppdb):
    newscoder.compare(
        noisy(), system="tfidf", balance=f"synonyms:{ppdb}", settings=QUICK, out=tmp_path / "m", quotes=False
    )
    assert not any(b"Item0x" in file.read_bytes() for file in (tmp_path / "m").iterdir())


@pytest.mark.parametrize("method", BALANCERS)
def test_no_text_made_from_a_validation_or_test_row_reaches_training(
    method, fits, ppdb, translations, monkeypatch
):
    from newscoder.systems import majority

    asked, predict = [], majority._Shares.predict

    def spy(self, texts, *rest):
        asked.append(marks(text.original for text in texts))
        return predict(self, texts, *rest)

    monkeypatch.setattr(majority._Shares, "predict", spy)
    frame = noisy(100).assign(context=["north", "south"] * 50)
    frame = pd.concat([frame, frame.head(30).assign(id=lambda rows: rows["id"] + "copy")])
    settings = {"synonyms": {"thesaurus": str(ppdb)}}
    for design in ({}, {"folds": 3}, {"hold_out": "context"}):
        fits.clear(), asked.clear()
        newscoder.compare(frame, system="majority", balance=method, settings=settings, **design)
        assert all(
            scored and not scored & trained_on([data]) for data, scored in zip(fits, asked, strict=False)
        )
        assert any(not data.real.all() for data in fits) == (
            method in ("oversample", "synonyms", "backtranslate")
        )


def test_the_default_split_is_stratified_64_16_20_and_keeps_groups_whole(fits):
    frame = noisy(200).assign(group=[f"g{row // 2}" for row in range(200)])
    results = newscoder.compare(frame, system="majority", variables=["protest"]).to_frame()
    assert [len(fits[0].texts), *results["n"]] == pytest.approx([128, 32, 40], abs=4)
    assert fits[0].targets.mean() == pytest.approx(frame["protest"].mean(), abs=0.02)
    assert all(f"Item0x{int(mark[6:]) ^ 1}" in trained_on(fits) for mark in trained_on(fits))


def test_the_test_codes_have_no_say_in_the_choice():
    study, test = noisy(), noisy(60, seed=1)
    for codes in (test, test.assign(protest=1 - test["protest"])):
        comparison = newscoder.compare(study, system=BOTH, settings=QUICK, test=codes, variables=["protest"])
        assert comparison.to_dict()["winners"]["protest"]["label"] == "tfidf"
    assert comparison.to_dict()["winners"]["protest"] == {
        "label": "tfidf",
        "lead_is": "reversed on test",
        "verdict": "unreliable",
    }


def test_texts_in_the_user_s_files_are_left_out_of_training_with_a_warning(fits, cli, tmp_path):
    study, validation, test = noisy(), noisy(40, seed=1), noisy(40, seed=2)
    test = pd.concat([test, study.head(7).assign(id=range(7), text=study["text"].head(7).str.upper())])
    study.to_csv(tmp_path / "study.csv", index=False)
    validation.rename(columns=str.upper).to_csv(tmp_path / "dev.csv", index=False, sep=";")
    test.assign(topic=test["topic"].str.title()).to_excel(tmp_path / "test.xlsx", index=False)
    files = "--validation", tmp_path / "dev.csv", "--test", tmp_path / "test.xlsx"
    data = cli.json(
        "compare", tmp_path / "study.csv", "--system", "majority", *files, "--out", tmp_path / "m"
    )
    assert trained_on(fits) == marks(study["text"][7:])
    assert [row["n"] for row in data["results"]] == [40, 47, 40, 47]
    assert "Left out of training: 7 texts" in data["warnings"][0]


def test_a_test_file_without_codes_takes_them_from_the_study_s_sheet():
    study, test = noisy(), noisy(40, seed=1)
    sheet = pd.concat([study, test]).drop(columns="text")
    results = newscoder.compare(
        study[["id", "text"]], codes=sheet, test=test[["id", "text"]], system="majority"
    ).to_frame()
    assert results.query("part == 'test'")["n"].tolist() == [40, 40]


def test_an_interrupted_run_goes_on_from_its_finished_cells(fits, tmp_path, monkeypatch):
    def compare(out, frame, **options):
        return newscoder.compare(
            frame, system=BOTH, settings=QUICK, folds=2, out=tmp_path / out, **options
        ).to_dict()

    def interrupt(*_):
        raise KeyboardInterrupt

    frame = noisy()
    whole = compare("whole", frame)
    for out in ("same", "changed"):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(TfIdf, "fit", interrupt)
            compare(out, frame)
        assert not (tmp_path / out).exists()
    fits.clear()
    assert compare("same", frame) == whole
    assert not fits
    compare("changed", frame.assign(protest=1 - frame["protest"]))
    assert len(fits) == 3


def test_a_failed_cell_is_reported_and_the_others_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(Majority, "fit", lambda *_: 1 / 0)
    balance = ["none", f"synonyms:{tmp_path / 'absent'}"]
    comparison = newscoder.compare(noisy(), system=BOTH, balance=balance, settings=QUICK, out=tmp_path / "m")
    with (tmp_path / "m" / "results.csv").open(encoding="utf-8-sig") as file:
        rows = {
            (r["system"], r["balance"][:4], r["status"], r["error"][:17], bool(r["f1"]))
            for r in csv.DictReader(file)
        }
    assert rows == {
        ("majority", "none", "failed", "ZeroDivisionError", False),
        ("majority", "syno", "failed", "There is no thesa", False),
        ("tfidf", "none", "ok", "", True),
        ("tfidf", "syno", "failed", "There is no thesa", False),
    }
    assert {entry.system for entry in comparison.model.report.variables.values()} == {"tfidf"}


def test_a_pair_that_cannot_work_is_left_out_with_the_reason():
    data = newscoder.compare(noisy(), system=["majority", "finetune"], balance="smote").to_dict()
    assert {row["system"] for row in data["results"]} == {"majority"}
    assert "finetune with smote was left out: SMOTE blends fixed features" in data["notes"][0]


def test_each_variable_gets_its_own_winner(tmp_path):
    frame = noisy().assign(coin=np.random.default_rng(0).random(150) < 0.15)
    validation = noisy(40, seed=1).assign(coin=False)
    comparison = newscoder.compare(
        frame, system=BOTH, settings=QUICK, validation=validation, out=tmp_path / "m"
    )
    assert "for coin, so the choice of a winner is close to chance" in comparison.standings.notes[0]
    parts = predictor_of(tmp_path / "m").parts
    winners = {variable.name: part.recipe.system for part in parts for variable in part.variables}
    assert winners == {"protest": "tfidf", "topic": "tfidf", "coin": "majority"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--system"),
        (["--system", "majority", "--folds", "1"], "--folds takes 2"),
        (["--system", "majority", "--test", "study.csv"], "Every training text is also in"),
        (["--system", "majority", "--test", "words.csv"], "words.csv has calm, unrest in protest"),
        (["--system", "majority", "--test", "absent.csv"], "absent.csv"),
        (["--system", "majority", "--hold-out", "country"], 'no column "country"'),
        (["--system", "majority", "--keywords", "rule"], "has keywords"),
        (["--system", "majority", "--balance", "synonyms:absent"], "no thesaurus"),
        (["--settings", "absent.toml"], "baginski, cardoza"),
    ],
)
def test_bad_input_is_named_and_leaves_no_output(cli, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    noisy().to_csv("study.csv", index=False)
    noisy(20, seed=1).assign(protest=["calm", "unrest"] * 10).to_csv("words.csv", index=False)
    assert message in cli.error("compare", "study.csv", *flags, "--out", "model")
    assert {path.name for path in tmp_path.iterdir()} == {"study.csv", "words.csv"}


def test_the_page_gives_each_winners_verdict(tmp_path):
    newscoder.compare(noisy(), system="majority", out=tmp_path / "m")
    first_table = (tmp_path / "m" / "comparison.html").read_text("utf-8").partition("</table>")[0]
    assert first_table.count("<td>unreliable</td>") == 2
