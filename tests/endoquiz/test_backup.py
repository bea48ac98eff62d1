"""With DATABASE_URL set, the round trip goes from PostgreSQL to SQLite and back."""

import io
import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import pytest
from axes.models import AccessLog
from django.apps import apps
from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from accounts.audit.models import AuditEvent
from accounts.models import User
from accounts.people import new_token
from cases.media.decoding import count_frames
from cases.models import Case, Collection, Media
from cases.rebuilds import STATISTICS
from common.errors import Refusal
from difficulty.lists import evaluation
from endoquiz.backups.restoring import restore
from endoquiz.backups.writing import back_up
from endoquiz.database import prepare_database
from endoquiz.management.commands.export import TABLES
from jobs.attempt import Attempt
from jobs.models import Job
from jobs.running import run_next, sweep
from ratings.importing.storing import import_ratings
from tests.rounds.reading import Link, start_round
from tests.support.factories import make_collection, make_user, rebuild, run_jobs
from tests.support.practice import Player

ACCESS_LOG = "tables/axes_accesslog.jsonl"

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def collection():
    collection = make_collection(4, criteria='Côlon "µ" \\ \n 🔬')
    new_token(trainee := make_user("trainee"))
    trainee.identities.create(issuer="https://login.example.org", subject="1", label="Éva")
    return collection


@pytest.fixture
def backup(collection, tmp_path):
    back_up(tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def everything():
    models = apps.get_models(include_auto_created=True)
    rows = {model: list(model._base_manager.order_by("pk").values_list()) for model in models}
    files = {path: path.read_bytes() for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()}
    return rows, files


def wipe():
    call_command("flush", interactive=False)
    shutil.rmtree(settings.MEDIA_ROOT)


def archived(backup, table, column):
    with zipfile.ZipFile(backup) as archive:
        columns, *rows = map(json.loads, archive.open(f"tables/{table}.jsonl"))
    return [row[columns.index(column)] for row in rows]


def rewritten(backup, change):
    with zipfile.ZipFile(backup) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    contents = json.loads(members["backup.json"])
    change(members, contents)
    with zipfile.ZipFile(backup, "w") as archive:
        for name, data in (members | {"backup.json": json.dumps(contents)}).items():
            archive.writestr(name, data)
    return backup


def export(collection, table, **options):
    output = io.StringIO()
    call_command("export", collection.name, table, stdout=output, **options)
    return output.getvalue()


def exports(collection):
    tables = {table: export(collection, table) for table in TABLES}
    return tables | {"pseudonymised": export(collection, "answers", pseudonymise=True)}


@pytest.mark.one_database
def test_statistics_that_a_backup_lacks_follow_its_restore(collection, tmp_path):
    ratings = b"case,reader,diagnosis\ncase-000,Flo,benign"
    import_ratings(rebuild(collection), ratings, "ratings.csv")
    assert run_next(Job.objects.filter(kind="rebuild"))
    assert Attempt.claim(Job.objects.unfinished().get(kind=STATISTICS))
    back_up(tmp_path / "backup.zip")
    wipe()
    restore(tmp_path / "backup.zip")
    assert evaluation(collection)["outdated"]
    Job.objects.unfinished().update(leased_until=timezone.now())
    sweep()
    run_jobs()
    report = evaluation(collection)
    assert (report["ratings"]["count"], report["outdated"]) == (1, False)


def test_a_restore_elsewhere_and_back_changes_nothing(collection, trainee, client_of, tmp_path):
    ratings = "case,reader,diagnosis\ncase-000,Zoë,benign\ncase-001,Zoë,benign\n"
    import_ratings(collection, ratings.encode(), "ratings.csv")
    Link(start_round(collection, "Éva")[0].token, client_of(make_user("trainee"))).read(2)
    Session.objects.all().delete()  # which no backup holds
    player = Player(client_of(trainee), rebuild(collection))
    assert len(player.play(player.start(length=2), confidence="high")) == 2
    player.client.logout()

    def elsewhere(*arguments):
        environment = {**os.environ, "ENDOQUIZ_DATA": str(tmp_path / "data"), "DATABASE_URL": ""}
        command = [sys.executable, "-m", "endoquiz", *map(str, arguments)]
        return subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout

    before, exported = everything(), exports(collection)
    call_command("backup", tmp_path / "there.zip")
    assert AuditEvent.objects.latest("pk").kind == "backed_up"
    elsewhere("restore", tmp_path / "there.zip")
    assert (tmp_path / "data" / "secret").read_text() == settings.SECRET_KEY
    assert exported["cases"].count("case-00") >= 4
    assert elsewhere("export", collection.name, "cases").decode() == exported["cases"]
    elsewhere("backup", tmp_path / "back.zip")
    wipe()
    call_command("restore", tmp_path / "back.zip")
    since = AuditEvent.objects.order_by("pk")[len(before[0][AuditEvent]) :]
    assert [line.kind for line in since if line.kind != "exported"] == ["restored"] * 2
    AuditEvent.objects.filter(pk__in=since).delete()
    assert everything() == before
    assert exports(collection) == exported
    call_command("check_files")
    assert make_collection().pk > collection.pk


def test_writers_carry_on_and_the_backup_holds_one_moment(collection, tmp_path):
    def write():
        make_collection(1)
        connection.close()

    def meanwhile(done, total, note=""):
        if note == "Tables" and done in (1, total // 2):
            (writer := threading.Thread(target=write)).start()
            writer.join()

    back_up(tmp_path / "backup.zip", meanwhile)
    assert Collection.objects.count() == 3
    assert archived(tmp_path / "backup.zip", "cases_collection", "id") == [collection.pk]
    assert archived(tmp_path / "backup.zip", "cases_case", "collection_id") == [collection.pk] * 4


def test_a_case_erased_during_the_backup_is_not_left_without_its_files(collection, tmp_path):
    def erase(done, total, note=""):
        if note.startswith("Files") and (case := Case.objects.filter(name="case-002").first()):
            shutil.rmtree(case.lead.folder)
            case.delete()

    assert back_up(tmp_path / "backup.zip", erase) == []
    assert archived(tmp_path / "backup.zip", "cases_case", "name") == [
        "case-000",
        "case-001",
        "case-003",
    ]


def test_a_trim_during_the_backup_is_in_the_tables_too(collection, tmp_path):
    def trim(done, total, note=""):
        if note.startswith("Files"):
            Media.objects.filter(case__name="case-002").update(trim_end=1.5)

    back_up(tmp_path / "backup.zip", trim)
    assert archived(tmp_path / "backup.zip", "cases_media", "trim_end") == [None, None, 1.5, None]


def test_a_file_that_was_already_missing_is_named(collection, tmp_path):
    lost = collection.cases.first().lead.original_path
    lost.unlink()
    assert back_up(tmp_path / "backup.zip") == [lost]


def test_an_older_schema_is_loaded_and_migrated_on(collection, tmp_path):
    AccessLog.objects.create(username="ada")  # The next migration adds a column to it.
    rows = list(AccessLog.objects.values())
    call_command("migrate", "axes", "0008", verbosity=0)
    call_command("backup", tmp_path / "backup.zip")
    assert "session_hash" not in str(zipfile.ZipFile(tmp_path / "backup.zip").read(ACCESS_LOG))
    wipe()
    restore(tmp_path / "backup.zip")
    assert list(AccessLog.objects.values()) == rows
    call_command("migrate", check_unapplied=True)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only the embedded database upgrades")
def test_an_upgrade_makes_a_backup_first(collection):
    call_command("migrate", "axes", "0008", verbosity=0)
    prepare_database()
    call_command("flush", interactive=False)
    contents = restore(max((settings.DATA_DIR / "backups").iterdir()))
    assert max(name for app, name in contents.migrations if app == "axes").startswith("0008")
    assert [count_frames(case.lead.playable_path) for case in Case.objects.all()] == [1] * 4


def test_data_is_never_overwritten(backup):
    before, saved = everything(), backup.read_bytes()
    with pytest.raises(Refusal, match="already holds data"):
        restore(backup)
    with pytest.raises(Refusal, match="already exists"):
        back_up(backup)
    assert (everything(), backup.read_bytes()) == (before, saved)


@pytest.mark.parametrize(
    ("create", "drop"),
    [
        ("CREATE TABLE theirs (id integer)", "DROP TABLE theirs"),
        ("CREATE VIEW theirs AS SELECT 1 AS id", "DROP VIEW theirs"),
        ("ALTER TABLE cases_user RENAME TO theirs", "ALTER TABLE theirs RENAME TO cases_user"),
        ("INSERT INTO auth_group (name) VALUES ('theirs')", "DELETE FROM auth_group"),
        (
            "INSERT INTO django_migrations (app, name, applied) VALUES ('x', 'y', '2030-01-01')",
            "DELETE FROM django_migrations WHERE app = 'x'",
        ),
    ],
)
def test_a_database_with_anything_else_in_it_is_refused(create, drop, tmp_path):
    back_up(tmp_path / "backup.zip")
    connection.cursor().execute(create)
    try:
        with pytest.raises(Refusal, match=r"already holds data \((theirs|auth_group|x\.y)\)"):
            restore(tmp_path / "backup.zip")
    finally:
        connection.cursor().execute(drop)


def test_a_different_file_in_the_way_is_kept(backup):
    path = Case.objects.first().lead.playable_path
    path.write_bytes(b"newer")
    call_command("flush", interactive=False)
    with pytest.raises(Refusal, match="would overwrite"):
        restore(backup)
    assert path.read_bytes() == b"newer"


def flip_a_bit_in_the_last_file(backup):
    data = bytearray(backup.read_bytes())
    data[data.rindex(b"JFIF") + 300] ^= 1
    backup.write_bytes(data)


def lose_a_row(members, contents):
    lines = members["tables/cases_patient.jsonl"].splitlines(keepends=True)
    members["tables/cases_patient.jsonl"] = b"".join(lines[:-1])
    contents["rows"]["cases_patient"] -= 1


def name_a_file_outside(members, contents):
    members["media/../outside"] = b"text"
    contents["files"] += 1


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-2000]), "truncated"),
        (lambda path: zipfile.ZipFile(path, "w").close(), "not an EndoQuiz backup"),
        (Path.unlink, "no file"),
        (flip_a_bit_in_the_last_file, "damaged"),
        (lambda path: rewritten(path, lose_a_row), "damaged"),
        (lambda path: rewritten(path, name_a_file_outside), "outside the media folder"),
        (lambda path: rewritten(path, lambda _, c: c.update(format=2)), "newer"),
        (lambda path: rewritten(path, lambda _, c: c["migrations"].append(["quiz", "x"])), "newer"),
    ],
)
def test_a_bad_archive_is_refused_and_changes_nothing(backup, spoil, cause):
    spoil(backup)
    wipe()
    before = everything()
    with pytest.raises(Refusal, match=cause):
        restore(backup)
    assert everything() == before
    assert not User.objects.exists()


def test_check_files_names_each_bad_file(collection):
    output = io.StringIO()
    call_command("check_files")
    first, second, third, _ = collection.media.order_by("case__name")
    first.original_path.write_bytes(first.original_path.read_bytes() + b"\0")
    second.playable_path.write_bytes(second.playable_path.read_bytes()[:2000])
    third.poster_path.unlink()
    with pytest.raises(Refusal, match="damaged: 3"):
        call_command("check_files", stdout=output)
    assert [line.split(" (")[0].split(", ")[1] for line in output.getvalue().splitlines()] == [
        "case-000: the original does not match its checksum",
        "case-001: the playable copy is damaged",
        "case-002: the poster is missing",
    ]
