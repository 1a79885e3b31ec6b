"""The commands take a study's folder, and its export gives the same."""

import zipfile

import pandas as pd
import pytest
from studies import ANNA, BEN, DEMO, ITEMS, change, code, make_round, make_study

import newscoder
from newscoder.project import answers, exchange, removals, rounds, settling, uploads

ONE = ("-v", "protest_event")


def test_the_commands_go_from_a_folder_to_an_estimate(cli, tmp_path):
    with make_study(tmp_path / "study", (DEMO / "codebook.toml").read_text("utf-8"), ITEMS) as project:
        folder, coded, model = project.folder, project.folder / "coded.parquet", tmp_path / "model"
        pilot = rounds.start(project, rounds.Plan(purpose="pilot", size=80, overlap=20, coders=[ANNA, BEN]))
        known = {item for who in (ANNA, BEN) for item in code(project, pilot, who)}
        assert cli.json("agreement", folder)["variables"]["topic"]["items"] == 20
        cli("train", folder, *ONE, "--system", "fast", "--out", model)
        cli("code", model, folder, "--out", coded)
        assert len(pd.read_parquet(coded)) == 240

        check = rounds.start(project, rounds.Plan(purpose="validation", size=160, coders=[ANNA]))
        sampled = code(project, check, ANNA)
        assert len(known | set(sampled)) == 240
        assert len(newscoder.load_study(folder).documents) == 80
        found = cli.json("estimate", coded, "--codes", folder, *ONE)
        exchange.export(project, tmp_path / "study.zip")
    zipfile.ZipFile(tmp_path / "study.zip").extractall(files := tmp_path / "files")
    again = cli.json(
        "estimate", coded, "--codes", files / "validation.csv", "--known", files / "codes.csv", *ONE
    )
    assert found["variables"] == again["variables"]
    # Every item has a person's code, so the share is the demo's own.
    assert "25.0%" in cli("estimate", coded, "--codes", folder, *ONE).stdout


def test_texts_can_be_added_and_excluded_after_a_validation_round(tmp_path):
    """The second sample is of the new texts alone, and the earlier texts' share stays as it was."""
    book, frame = (DEMO / "codebook.toml").read_text("utf-8"), ITEMS[["id", "text"]]
    with make_study(tmp_path / "study", book, frame[:190].assign(part="old")) as project:
        folder, coded = project.folder, project.folder / "coded.parquet"

        def shares():
            found = newscoder.estimate(coded, folder, variables="protest_event", by="part").to_frame()
            return found[found["code"] == "1"].set_index("group")["estimate"].to_dict()

        def validate(size):
            newscoder.code(model, folder, out=coded, force=True)
            return code(
                project,
                rounds.start(project, rounds.Plan(purpose="validation", size=size, coders=[BEN])),
                BEN,
            )

        code(project, rounds.start(project, rounds.Plan(purpose="pilot", size=70, coders=[ANNA])), ANNA)
        model = newscoder.train(folder, variables="protest_event", system="fast")
        first, before = validate(70), shares()
        uploads.add(project, frame[190:].assign(part="new"), ["later.csv"])
        assert min(validate(25)) > 190
        assert shares()["old"] == pytest.approx(before["old"], abs=0.005)
        removals.remove(project, "texts", "By hand", [*first[:3], 1, 2, 240])
        newscoder.code(model, folder, out=coded, force=True)
        assert shares()["old"] == pytest.approx(before["old"], abs=0.03)


def test_a_decision_counts_in_place_of_the_coders_and_the_export_reads_alike(project, tmp_path):
    number = make_round(project, 20, overlap=20)
    for who in (ANNA, BEN):
        code(project, number, who)
    answers.save(project, BEN, change(project, number, 1, codes={"topic": "crime"}, comment="=1+1"))
    settling.decide(project, number, 1, {"topic": "politics"})
    exchange.export(project, tmp_path / "study.zip")
    zipfile.ZipFile(tmp_path / "study.zip").extractall(files := tmp_path / "files")
    study = newscoder.load_study(project.folder)
    again = newscoder.load_study(files / "texts.csv", files / "codes.csv", files / "codebook.toml")
    assert (study.variables, study.targets.tolist()) == (again.variables, again.targets.tolist())
    place = [variable.name for variable in study.variables].index("topic")
    assert study.variables[place].codes[study.targets[0, place]] == "politics"
    assert newscoder.agreement(project.folder).variables["topic"].scores.agreement == 0.95


def test_a_study_without_codes_says_so(project, cli, tmp_path):
    make_round(project)
    assert "has no codes yet" in cli.error("train", project.folder, "--out", tmp_path / "model")
