import json
import shutil
import socket
from datetime import UTC, date, datetime, timedelta

import pytest
from studies import ANNA, BEN, code, make_round

from newscoder.core.errors import NewscoderError
from newscoder.files.study_folder import DATABASE
from newscoder.project import backups, links, opening
from newscoder.project.people import OWNER
from newscoder.project.project import Project

FIRST_DAY = date(2026, 1, 1)


def damage(project):
    """Overwrite the root page of the articles. The file still opens."""
    page = project.value("SELECT rootpage FROM sqlite_master WHERE name = 'bodies'")
    size = project.value("PRAGMA page_size")
    project.close()
    with (project.folder / DATABASE).open("rb+") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


def refusal(folder, **options):
    with pytest.raises(NewscoderError) as caught, opening.opened(folder, **options):
        pass
    return str(caught.value)


def test_a_damaged_database_never_displaces_a_sound_backup(project):
    backups.back_up_daily(project, FIRST_DAY)
    damage(project)
    with Project(project.folder) as damaged:
        for day in range(1, 9):
            with pytest.raises(backups.DamagedStudyError):
                backups.back_up_daily(damaged, FIRST_DAY + timedelta(day))
    assert [path.name for path in (project.folder / "backups").iterdir()] == ["2026-01-01.sqlite"]


@pytest.mark.parametrize("fault", ["damaged", "empty", "missing"])
def test_a_lost_database_is_refused_until_the_last_sound_backup_is_restored(project, fault):
    code(project, make_round(project), ANNA, 3)
    backups.back_up_daily(project, FIRST_DAY)
    folder, path = project.folder, project.folder / DATABASE
    damage(project)
    shutil.copy(path, folder / "backups" / "2026-01-02.sqlite")
    if fault == "empty":
        path.write_bytes(b"")
    elif fault == "missing":
        path.unlink()
    message = refusal(folder)
    assert f"is {fault}" in message and "last sound one is 2026-01-01.sqlite" in message
    assert "--restore" in message and path.exists() == (fault != "missing")
    with opening.opened(folder, restore=True) as restored:
        assert restored.value("SELECT count(*) FROM work WHERE state = 'done'") == 3
    assert len(list(folder.glob(f"backups/replaced-*/{DATABASE}"))) == (fault != "missing")
    assert "is sound" in refusal(folder, restore=True)


def test_a_restored_backup_revives_no_link(project, tmp_path):
    annas, bens = links.new(project, ANNA), links.new(project, BEN)
    backup = backups.back_up(project, "before")
    links.withdraw(project, ANNA)
    project.close()
    shutil.copy(backup, project.folder / DATABASE)
    with opening.opened(project.folder) as restored:
        assert (links.sign_in(restored, annas), links.sign_in(restored, bens)) == (None, bens)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    shutil.copy(backup, elsewhere / DATABASE)
    with opening.opened(elsewhere) as restored:
        assert links.sign_in(restored, annas) is None


@pytest.mark.parametrize("hours", [2, -2])
def test_the_owners_link_expires_before_the_browser_is_signed_out(project, hours):
    owners, annas = links.new(project, OWNER), links.new(project, ANNA)
    cookie = links.sign_in(project, owners)
    assert links.holder(project, owners) is None
    project.run("UPDATE links SET time = ?", [(datetime.now(UTC) - timedelta(hours=hours)).isoformat()])
    assert links.sign_in(project, owners) is None
    assert links.holder(project, cookie).is_owner
    project.run("UPDATE links SET time = '2020-01-01T00:00:00+00:00'")
    assert (links.holder(project, cookie), links.holder(project, annas).id) == (None, ANNA)


def test_a_study_left_open_elsewhere_is_refused_until_it_is_taken_over(project):
    note = project.folder / ".open.json"
    note.write_text(json.dumps({"machine": socket.gethostname(), "computer": "a namesake"}))
    assert "--take-over" in refusal(project.folder)
    with opening.opened(project.folder, take_over=True):
        left_by_a_crash = json.loads(note.read_text())
    note.write_text(json.dumps(left_by_a_crash | {"machine": "its-name-on-another-network"}))
    with opening.opened(project.folder):
        pass
    assert not note.exists()
