import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pytest
from studies import ANNA, change, code, make_round

import newscoder
from newscoder.core.errors import NewscoderError
from newscoder.core.run import cancellable
from newscoder.files import study_folder
from newscoder.project import answers, backups, people, queue
from newscoder.project.project import Project
from newscoder.study import migrations
from newscoder.study.store.database import StorageError


def query(path, statement):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(statement).fetchone()[0]


def add_migration(monkeypatch, tmp_path, script):
    (path := tmp_path / "next.sql").write_text(script)
    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, migrations.Migration(path)])
    monkeypatch.setattr(study_folder, "FORMAT", study_folder.FORMAT + 1)


def test_a_study_at_rest_is_one_file(project):
    code(project, make_round(project), ANNA)
    assert [path.name for path in project.folder.iterdir()] == [study_folder.DATABASE]
    assert project.value("PRAGMA journal_mode") == "delete"


def test_a_migration_comes_after_a_backup(project, tmp_path, monkeypatch):
    code(project, make_round(project), ANNA)
    before, codings = study_folder.FORMAT, project.value("SELECT count(*) FROM codings")
    add_migration(monkeypatch, tmp_path, "CREATE TABLE later (x);")
    with Project(project.folder) as migrated:
        assert migrated.value("PRAGMA user_version") == before + 1
        assert migrated.value("SELECT count(*) FROM codings") == codings > 0
    backup = project.folder / "backups" / f"format-{before}.sqlite"
    assert query(backup, "PRAGMA user_version") == before
    assert query(backup, "SELECT count(*) FROM codings") == codings


def test_a_migration_that_fails_changes_nothing(project, tmp_path, monkeypatch):
    before = project.value("PRAGMA user_version")
    add_migration(monkeypatch, tmp_path, "DELETE FROM settings; SELECT * FROM nowhere;")
    with pytest.raises(StorageError):
        Project(project.folder)
    assert (project.value("PRAGMA user_version"), project.setting("id")) == (before, project.id)


@pytest.mark.parametrize("opening", [Project, newscoder.read])
def test_a_newer_format_is_refused_by_name(project, opening):
    project.run("PRAGMA user_version = 99")
    with pytest.raises(NewscoderError, match=r"has format 99.*Upgrade newscoder"):
        opening(project.folder)


@pytest.mark.parametrize("opening", [Project, newscoder.read])
def test_a_damaged_file_points_to_the_backups(tmp_path, opening):
    (tmp_path / study_folder.DATABASE).write_bytes(b"not a database" * 100)
    with pytest.raises(NewscoderError, match=r"is damaged.*backups"):
        opening(tmp_path)


def test_each_day_has_one_backup_and_the_oldest_go(project):
    days = [date(2026, 1, 1) + timedelta(n) for n in range(10)]
    (kept := backups.back_up(project, "format-0")).stat()
    for day in [*days, days[-1]]:
        backups.back_up_daily(project, day)
    assert backups.existing(project) == [kept, *(kept.with_stem(str(day)) for day in days[:2:-1])]
    assert query(backups.existing(project)[1], "SELECT count(*) FROM texts") == 40


def test_what_is_saved_during_a_backup_is_in_it(project):
    project.run("INSERT INTO settings VALUES ('ballast', zeroblob(6000000))")
    names = iter(["Cem", "Dora"])

    def between_steps():
        if name := next(names, None):
            people.add(project, name)
        return False

    with cancellable(between_steps):
        path = backups.back_up(project, "now")
    assert query(path, "SELECT count(*) FROM people WHERE name IN ('Cem', 'Dora')") == 2
    assert query(path, "PRAGMA integrity_check") == "ok"


def test_a_full_disk_saves_nothing_and_says_so(project):
    number = make_round(project)
    item = queue.take(project, number, ANNA)[0]
    step = change(project, number, item, codes={"topic": "work"}, comment="long " * 1000)
    project.run("VACUUM")
    project.run("PRAGMA max_page_count = 1")
    with pytest.raises(StorageError, match="is full"):
        answers.save(project, ANNA, step)
    assert not project.one("SELECT 1 FROM codings")
    project.run("PRAGMA max_page_count = 100000")
    answers.save(project, ANNA, step)
    assert answers.item(project, number, item, ANNA)["codes"] == {"topic": "work"}


@pytest.mark.parametrize("statement", ["DELETE FROM codings", "UPDATE codings SET cell = ''"])
def test_codings_are_only_added(project, statement):
    code(project, make_round(project), ANNA, 1)
    with pytest.raises(sqlite3.IntegrityError):
        project.run(statement)
