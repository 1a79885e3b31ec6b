"""What a release offered, and what users stored with it, keeps working."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from release import behaviour, stored
from release.surface import surface
from studies import finish

import newscoder
from newscoder.project import jobs
from newscoder.project.executor import JobRunner
from newscoder.project.project import Project
from newscoder.systems import SYSTEMS

HERE = Path(__file__).parent
DOCS = HERE.parents[1] / "docs"
MODELS = sorted((HERE / "fixtures").glob("format-*/*"))


@pytest.fixture
def among_the_fixtures(monkeypatch):
    """The models' tiny pretrained networks are found in the current folder."""
    monkeypatch.chdir(HERE / "fixtures")


def test_no_public_name_argument_or_flag_disappears_or_appears_unlisted():
    assert surface() == json.loads((HERE / "api.json").read_bytes())


def test_no_default_json_key_output_file_or_column_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    promised = set(json.loads((HERE / "behaviour.json").read_bytes()))
    assert sorted(promised - {*behaviour.defaults(), *behaviour.outputs()}) == []


def test_the_command_reference_has_every_flag():
    sections = {part.split("`")[0]: part for part in (DOCS / "commands.md").read_text("utf-8").split("## `")}
    flags = [line.rpartition(" ") for line in surface() if re.fullmatch(r"newscoder \w+ -.*", line)]
    assert flags and not [(name, flag) for name, _, flag in flags if flag not in sections[name]]


def test_every_system_has_a_saved_model():
    """Those that ask a language model lie beside its answers."""
    assert {folder.name for folder in MODELS} == set(SYSTEMS) - {"llm"}


@pytest.mark.parametrize("folder", MODELS, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def test_a_saved_model_still_gives_its_codes(folder, among_the_fixtures):
    coded = newscoder.load_model(folder).code("texts.csv", evidence=True, probabilities=True)
    expected = pd.read_csv(folder / "expected.csv", dtype=str, keep_default_na=False)
    assert list(coded) == list(expected)
    for name, column in coded.items():
        if column.dtype == float:
            assert column.tolist() == pytest.approx(expected[name].astype(float).tolist(), abs=0.01)
        else:
            assert column.tolist() == expected[name].tolist()


@pytest.fixture
def unfinished(tmp_path, monkeypatch):
    """A `code` that was stopped after one shard, and a `compare` that was stopped after two fits."""
    shutil.copytree(HERE / "fixtures" / "unfinished-1", tmp_path / "run")
    monkeypatch.chdir(tmp_path / "run")


def test_the_first_releases_unfinished_code_is_computed_again_and_never_misread(unfinished):
    model = HERE / "fixtures" / "format-1" / "fast"
    texts = pd.read_csv(HERE / "fixtures" / "texts.csv")["text"].tolist()
    archive = pd.DataFrame({"id": range(2100), "text": texts * 700})
    assert newscoder.code(model, archive, out="coded.csv", force=True).to_dict()["resumed_shards"] == 0
    coded, expected = pd.read_csv("coded.csv"), pd.read_csv(model / "expected.csv")
    assert coded["topic"].tolist() == expected["topic"].tolist() * 700


def test_an_earlier_releases_unfinished_compare_is_computed_again(cli, unfinished):
    result = cli("compare", "study.csv", "--system", "majority", "--system", "fast", "--out", "compared")
    assert "already finished" not in result.stderr
    assert newscoder.load_model("compared").code("study.csv")["topic"].nunique() == 3


def within(found, promised):
    """Leave out the keys that later releases have added."""
    if isinstance(promised, dict):
        return {key: within(found[key], value) for key, value in promised.items()}
    return found


@pytest.mark.parametrize("facts", sorted(HERE.glob("fixtures/study-*.json")), ids=lambda path: path.stem)
def test_a_stored_study_opens_whole_and_its_work_goes_on(facts, tmp_path):
    folder, promised = (
        shutil.copytree(facts.with_suffix(""), tmp_path / "study"),
        json.loads(facts.read_bytes()),
    )
    assert within(stored.read_study(folder), promised) == promised
    with Project(folder) as project, JobRunner(project).running():
        assert finish(project, jobs.latest(project, "final.csv").id).state == "done"
    assert pd.read_csv(folder / "final.csv")["protest_by"].value_counts().to_dict() == {
        "human": 120,
        "model": 79,
    }


@pytest.mark.parametrize("facts", sorted(HERE.glob("fixtures/sheets-*.json")), ids=lambda path: path.stem)
def test_stored_sheets_keep_their_draws_and_decisions(facts):
    promised = json.loads(facts.read_bytes())
    assert within(stored.read_sheets(facts.with_suffix("")), promised) == promised


@pytest.mark.parametrize("facts", sorted(HERE.glob("fixtures/answers-*.json")), ids=lambda path: path.stem)
def test_a_language_models_stored_answers_still_code_without_its_server(facts):
    assert stored.read_answers(facts.with_suffix("")) == json.loads(facts.read_bytes())


def test_a_saved_codebook_still_opens(among_the_fixtures):
    sheet = pd.DataFrame({"item": list("abc"), "text": list("xyz"), "protest": [1, 0, 99], "topic": "sport"})
    study = newscoder.load_study(sheet, codebook="codebook-1.toml")
    protest, topic = study.variables
    assert (protest.positive, protest.keywords, protest.describe("1")) == ("1", ("strike*",), "1 (yes)")
    assert (topic.codes, topic.level) == (("health", "money", "sport"), "nominal")
    assert study.targets.tolist() == [[1, 2], [0, 2], [-1, 2]]


def test_a_saved_guideline_pack_still_opens(among_the_fixtures):
    draft = "It was a once-in-a-century flood. The people have only themselves to blame for living there."
    findings = newscoder.check(text=draft, guidelines="pack-1.toml").to_dict()["findings"]
    found = {finding["rule"]: finding["level"] for finding in findings}
    assert found == {"return-period": "avoid", "blame": "consider", "shelter": "missing"}
