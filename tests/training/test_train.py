import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from support import toy_frame

import newscoder
from newscoder.core.scores import Verdict
from newscoder.model.folder import fingerprint, predictor_of
from newscoder.training import publish


def trained(frame, **options):
    return newscoder.train(frame, system="fast", **options)


def test_the_report_has_the_contracts_keys_and_can_be_checked_from_the_predictions(fast_model):
    report = json.loads((fast_model / "report.json").read_text("utf-8"))["variables"]["topic"]
    assert {"n", "macro_f1", "macro_f1_ci", "alpha", "alpha_ci", "verdict"} <= set(report)
    rows = pd.read_csv(fast_model / "predictions.csv")
    assert report["macro_f1"] == pytest.approx(f1_score(rows["topic_human"], rows["topic"], average="macro"))
    assert (report["n"], report["verdict"], set(rows["fold"])) == (90, "reliable", {1, 2, 3, 4, 5})
    assert "hospital" in report["words"]["health"]
    assert report["learning_curve"]["documents"] == [18, 36, 72]


def test_random_codes_are_unreliable_even_when_each_text_comes_three_times():
    frame = toy_frame(150)[["text"]].assign(coin=np.random.default_rng(0).integers(2, size=150))
    report = trained(pd.concat([frame] * 3, ignore_index=True).reset_index(names="id")).report
    assert report.variables["coin"].scores.verdict == "unreliable"
    assert abs(report.variables["coin"].scores.alpha) < 0.2
    assert pd.DataFrame(report.predictions)["fold"].to_numpy().reshape(3, 150).std(axis=0).max() == 0


def test_blank_cell_is_not_trained_as_no():
    frame = toy_frame(120).astype(str)
    frame.loc[frame.index[frame["protest"] == "1"][12:], "protest"] = ""
    model, new = trained(frame), toy_frame(40, seed=1)
    assert model.report.variables["protest"].scores.n == (frame["protest"] != "").sum()
    found = model.code(new[new["protest"] == 1][["id", "text"]])["protest"]
    assert (found == "1").mean() > 0.6  # with the blanks as "no", most protests would be taught as none


def test_a_rare_variable_is_skipped_by_name_and_a_rare_code_is_named(cli, tmp_path):
    frame = toy_frame().assign(rare=[1] * 4 + [0] * 86)
    frame.loc[:1, "topic"] = "weather"
    frame.to_csv(tmp_path / "s.csv", index=False)
    result = cli.json("train", tmp_path / "s.csv", "--system", "fast", "--out", tmp_path / "m")
    assert (result["variables"]["rare"]["verdict"], result["variables"]["rare"]["alpha"]) == (
        "too few examples",
        None,
    )
    assert "rare" in result["warnings"][0] and "weather" in result["variables"]["topic"]["notes"][0]
    assert list(newscoder.load_model(tmp_path / "m").verdicts) == ["protest", "topic"]


def test_the_same_seed_gives_the_same_model_and_saving_changes_nothing(fast_model, toy_csv):
    model, loaded, new = trained(toy_csv), newscoder.load_model(fast_model), toy_frame(9, seed=1)
    assert fingerprint(predictor_of(model)) == fingerprint(predictor_of(loaded))
    pd.testing.assert_frame_equal(model.code(new, evidence=True), loaded.code(new, evidence=True))
    pd.testing.assert_frame_equal(model.report.to_frame(), loaded.report.to_frame())


def test_the_models_folder_quotes_nothing_and_the_examples_lie_beside_it(tmp_path):
    (book := tmp_path / "book.toml").write_text(
        '[variables.protest]\nexamples = { 1 = ["Workers went on strike at dawn"] }\n', "utf-8"
    )
    frame = toy_frame()
    frame.loc[0, ["id", "text", "protest"]] = "=1+1", "<script>alert(1)</script> Workers went on strike", 0
    trained(frame, codebook=book).save(tmp_path / "model")
    assert not any(b"went on strike" in file.read_bytes() for file in (tmp_path / "model").iterdir())
    page = (tmp_path / "model-examples" / "report.html").read_text("utf-8")
    assert "&lt;script&gt;" in page and "<script" not in page
    assert "'=1+1" in (tmp_path / "model-examples" / "suspects.csv").read_text("utf-8")
    trained(frame, quotes=False).save(tmp_path / "model", force=True)
    assert not any(b"went on strike" in file.read_bytes() for file in tmp_path.glob("model*/*"))


def test_picked_items_teach_but_are_not_scored():
    """Their codes are a coin's, as hard cases seem to be."""
    picked = toy_frame(90, seed=2).assign(id=range(500, 590), sample_purpose="training")
    picked["protest"] = np.where(np.arange(90) < 30, 1 - picked["protest"], picked["protest"])
    model = trained([toy_frame(150), picked], variables="protest")
    assert model.report.variables["protest"].scores.n == 150 and model.verdicts == {"protest": "reliable"}
    assert model.report.training.documents == 240
    assert "90 training documents had been picked" in model.report.methods
    assert trained(picked, variables="protest").verdicts == {"protest": "not validated"}
    with pytest.raises(newscoder.NewscoderError, match="picked"):
        newscoder.evaluate(trained(toy_frame(), variables="protest"), picked)


def test_an_alpha_is_never_rounded_up_to_a_limit():
    report = trained(toy_frame(), variables="protest").report
    entry = report.variables["protest"]
    entry = replace(entry, scores=replace(entry.scores, alpha=0.79996, verdict=Verdict.TENTATIVE))
    report = replace(report, variables={"protest": entry})
    assert "0.799" in repr(report) and report.rounded_frame(4)["alpha"][0] == 0.7999
    assert "0.79996" in publish.reliability_page(report)


def test_peoples_poor_agreement_stands_beside_the_models():
    frame = toy_frame()
    second = frame.head(30).assign(protest=np.random.default_rng(0).integers(2, size=30))
    entry = trained(pd.concat([frame.assign(coder="a"), second.assign(coder="b")])).report.variables[
        "protest"
    ]
    assert entry.people.items == 30
    assert any("imitating" in note for note in entry.notes)


def test_texts_that_are_not_in_the_language_named_get_a_pointer(caplog):
    prose = "die der und nicht Arbeiter streikten gestern für höhere Löhne während Regierung schweigt"
    words = prose.split()
    random = np.random.default_rng(0)
    trained(toy_frame(40).assign(text=[" ".join(random.choice(words, 30)) for _ in range(40)]), language="en")
    assert "--language de" in caplog.text


def test_an_output_that_exists_is_kept_and_a_foreign_folder_even_with_force(
    cli, toy_csv, fast_model, tmp_path
):
    assert "--force" in cli.error("train", toy_csv, "--out", fast_model)
    (tmp_path / "thesis.docx").write_text("years of work", "utf-8")
    assert "did not write" in cli.error("train", toy_csv, "--out", tmp_path, "--force")
    assert (tmp_path / "thesis.docx").exists()


def test_ctrl_c_leaves_the_old_model_whole_and_nothing_else(fast_model, tmp_path, monkeypatch):
    def interrupt(report):
        raise KeyboardInterrupt

    folder = shutil.copytree(fast_model, tmp_path / "model")
    monkeypatch.setattr(publish, "reliability_page", interrupt)
    with pytest.raises(KeyboardInterrupt):
        newscoder.load_model(fast_model).save(folder, force=True)
    assert list(tmp_path.iterdir()) == [folder]
    assert {file.name for file in folder.iterdir()} == {file.name for file in fast_model.iterdir()}


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("part-1.npz", lambda data: data[:5000], "damaged in .*part-1.npz"),
        ("part-1.npz", lambda data: data[:900] + b"12345678" + data[908:], "damaged in .*part-1.npz"),
        ("manifest.json", lambda data: data[:100], "damaged in .*manifest.json"),
        ("manifest.json", lambda data: data.replace(b'"heads"', b'"hats"'), "damaged in .*manifest.json"),
        ("manifest.json", lambda data: data.replace(b'"format": 3', b'"format": 99'), "format 99.*Upgrade"),
    ],
)
def test_a_damaged_or_newer_model_is_refused_by_name(fast_model, tmp_path, file, change, message):
    path = shutil.copytree(fast_model, tmp_path / "model") / file
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(newscoder.NewscoderError, match=message):
        newscoder.load_model(path.parent)


def test_a_model_loads_without_its_report(fast_model, tmp_path):
    folder = shutil.copytree(fast_model, tmp_path / "m", ignore=shutil.ignore_patterns("report.*", "*.csv"))
    assert newscoder.load_model(folder).report.to_frame()["verdict"].tolist() == ["reliable"] * 2


def run_offline(*arguments, **environment):
    command = [sys.executable, "-m", "newscoder", *map(str, arguments)]
    environment = os.environ | {"HF_HUB_OFFLINE": "1"} | environment
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_without_network_or_encoder_the_message_names_the_system_fast(toy_csv, tmp_path):
    done = run_offline("train", toy_csv, "--out", tmp_path / "m", HF_HUB_CACHE=str(tmp_path / "empty"))
    assert done.returncode == 2 and "--system fast" in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "m").exists()


def test_with_the_encoder_on_disk_training_runs_offline(toy_csv, tmp_path):
    from newscoder.features.encoder import load_encoder

    load_encoder()
    done = run_offline("train", toy_csv, "-v", "protest", "--out", tmp_path / "m", "--json")
    assert json.loads(done.stdout)["variables"]["protest"]["verdict"] == "reliable"


def test_help_imports_nothing_heavy():
    done = run_offline("--help", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & {"numpy", "pandas", "torch"}


def test_fast_learns_real_headlines(shared):
    folder = shared / "benchmarks" / "gun-frames"
    model = newscoder.train(newscoder.load_study(folder / "train.csv", variables=["frame3"]), system="fast")
    assert (
        newscoder.evaluate(model, newscoder.load_study(folder / "test.csv")).to_frame()["macro_f1"][0] > 0.85
    )


def test_the_models_reports_name_no_coder(tmp_path):
    frame = pd.concat([toy_frame().assign(coder=name) for name in ("Annika", "Bertil", "Cosima")])
    trained(frame, where="coder!=Cosima", out=tmp_path / "model")
    files = [file for file in (tmp_path / "model").iterdir() if file.name != "record.json"]
    for name in (b"Annika", b"Bertil", b"Cosima"):
        assert not [file.name for file in files if name in file.read_bytes()]
