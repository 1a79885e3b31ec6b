"""A study of format 1, made by that release: renumbered, partly sent back, and with a second upload."""

import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from studies import ANNA, BEN, code

from newscoder.core.draw import id_hashes
from newscoder.files import study_folder
from newscoder.project import answers, codebooks, exchange, links, queue, revisions, settling, texts
from newscoder.project.project import Project
from newscoder.study import migrations
from newscoder.study.settling import codes_frame, settle
from newscoder.study.store import read_records
from newscoder.study.store.corpus import read_corpus

ANNAS_LINK = "nzPtgVvqYO87byF4eyUe7tc6XpSORq7s"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "old").mkdir()
    shutil.copy(
        Path(__file__).with_name("changed-in-format-1.sqlite"), tmp_path / "old" / study_folder.DATABASE
    )
    return tmp_path / "old"


def test_the_format_is_the_number_of_migrations():
    assert len(migrations.MIGRATIONS) == study_folder.FORMAT


def test_a_command_reads_it_without_changing_it(folder):
    before = (folder / study_folder.DATABASE).read_bytes()
    records = read_records(folder)
    assert (folder / study_folder.DATABASE).read_bytes() == before
    codes = codes_frame(settle(records)).set_index("id").iloc[:6]
    # The second was decided, the third is tied, and the last cannot be coded.
    assert codes["tone"].tolist() == ["-1", "-1", "", "-1", "-1", ""]
    assert codes["topic"].tolist() == ["work", "work", "", "", "", ""]  # the others were sent back
    assert codes["tactics_sit"].tolist() == ["0", "1", "1", "1", "1", "1"]
    assert "gone" not in codes


def test_a_draw_knows_the_texts_that_it_stands_for(folder):
    records = read_records(folder)
    drawn = records.readings[records.readings["round"] == 1]
    assert (drawn["state"].tolist(), drawn["number"].tolist()) == (["unread"] * 3, [1, 2, 3])
    assert drawn["weight"].sum() == pytest.approx(5, abs=0.01)
    holds = records.rounds[1].draw.holds(id_hashes(["n001", "n011", "n012", "x"]))
    assert holds.tolist() == [True, True, False, False]


def test_a_filter_that_later_texts_never_passed_says_so(folder):
    ((reason, excluded),) = read_corpus(folder).steps
    assert (reason.startswith("Matching: search zebra (only among the texts of 20"), excluded) == (True, 1)


def test_its_history_links_and_open_work_go_on(folder, tmp_path):
    with Project(folder) as project:
        assert (folder / "backups" / "format-1.sqlite").exists()
        assert project.all("PRAGMA foreign_key_check") == []
        assert links.holder(project, ANNAS_LINK).name == "Anna"
        assert texts.columns(project) == ["leaning"]
        assert revisions.unreviewed(project) == []
        assert settling.case(project, 1, 2).decisions == {"tone": "-1"}
        assert queue.states(project, 2, BEN) == {"offline": 2}
        assert answers.item(project, 1, 3, ANNA)["returned"] == [(0, "topic")]
        assert code(project, 1, ANNA, coder=lambda *_: {"topic": "crime"}) == [3, 4, 5, 6]
        codebooks.restore(project, "gone")
        assert answers.item(project, 1, 1, ANNA)["codes"] == {
            "protest_event": "1",
            "tactics": "none",
            "topic": "work",
            "tone": "-1",
            "gone": "1",
        }
        exchange.export(project, tmp_path / "all.zip")
    with zipfile.ZipFile(tmp_path / "all.zip") as packed, packed.open("history.csv") as file:
        history = pd.read_csv(file, dtype=str)
    first = history[(history["id"] == "n003") & (history["variable"] == "tone")]
    assert first[["coder", "code", "codebook_version"]].values.tolist() == [
        ["Anna", "1", "1"],
        ["Ben", "3", "1"],
    ]
