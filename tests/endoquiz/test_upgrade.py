"""Which commands upgrade the database, and backups of schemas other than today's."""

import importlib
import os
import sys
import uuid
import zipfile

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from common.errors import Refusal
from endoquiz import cli
from endoquiz.backups.restoring import restore
from endoquiz.backups.schema import Schema, applied_migrations
from endoquiz.backups.writing import back_up

pytestmark = pytest.mark.django_db(transaction=True)

SQLITE = connection.vendor == "sqlite"
ID = "('id', models.AutoField(primary_key=True))"
CREATE = f"CreateModel('Note', [{ID}], options={{'db_table': 'note'}})"
ADD = "AddField('Note', 'text', models.TextField(default='default'))"


class Dependency:
    """Migrations that a test writes, installed under the label of an app that has none."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, *operations, after=None, replaces=()):
        (self.folder / f"{name}.py").write_text(
            "from django.db import migrations, models\n"
            "from django.db.migrations import *\n"
            "class Migration(migrations.Migration):\n"
            f"    dependencies = {[('csp', after)] if after else []}\n"
            f"    replaces = {[('csp', replaced) for replaced in replaces]}\n"
            f"    operations = [{', '.join(operations)}]\n"
        )
        sys.modules.pop(f"{self.folder.name}.{name}", None)
        importlib.invalidate_caches()

    def squash(self):
        self.write("0001_squashed", CREATE, ADD, replaces=["0001", "0002"])

    def delete_replaced(self):
        for name in ("0001", "0002"):
            (self.folder / f"{name}.py").unlink()

    def drop_replaces(self):
        self.write("0001_squashed", CREATE, ADD)


@pytest.fixture
def dependency(settings, tmp_path, monkeypatch):
    """Install a dependency whose first migration is applied and whose second is pending."""
    folder = tmp_path / f"migrations_{uuid.uuid4().hex}"
    folder.mkdir()
    (folder / "__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    settings.MIGRATION_MODULES = {"csp": folder.name}
    settings.DATA_DIR = tmp_path
    dependency = Dependency(folder)
    dependency.write("0001", CREATE)
    dependency.write("0002", ADD, after="0001")
    with connection.schema_editor() as editor:
        editor.create_model(Schema([["csp", "0001"]]).models()["note"])
    MigrationRecorder(connection).record_applied("csp", "0001")
    sql("INSERT INTO note (id) VALUES (7)")
    yield dependency
    sql("DROP TABLE note")
    sql("DELETE FROM django_migrations WHERE app = 'csp'")


@pytest.fixture
def run(monkeypatch):
    """Run the `endoquiz` command in this process, and return its exit status or message."""
    monkeypatch.setattr("jobs.isolation.limit_native_threads", lambda: None)
    monkeypatch.setattr("django.setup", lambda: None)
    monkeypatch.setattr("os.environ", dict(os.environ))

    def run(line):
        monkeypatch.setattr(sys, "argv", ["endoquiz", *line.split()])
        try:
            cli.main()
        except SystemExit as stop:
            return stop.code
        return 0

    return run


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


def restored_notes(backup):
    sql("DELETE FROM note")
    restore(backup)
    return sql("SELECT * FROM note")


def test_commands_that_only_look_upgrade_nothing(dependency, run, tmp_path):
    before = applied_migrations()
    statuses = {
        "": 0,
        "--help": 0,
        "--version": 0,
        "version": 0,
        "help start": 0,
        "start --help": 0,
        "start --version": 0,
        "start --prot 1": 2,
        "export": 2,
        "strat": 1,
        "migrate --help": 0,
        "migrate --plan --skip-checks": 0,
        "migrate --check --skip-checks": 1,
        "migrate --paln": 2,
        "migrate csp 0009 --skip-checks": 1,
        "showmigrations --skip-checks": 0,
        "sqlmigrate csp 0002 --skip-checks": 0,
        f"backup {tmp_path / 'backup.zip'} --skip-checks": 0,
    }
    for line, status in statuses.items():
        assert (line, run(line), applied_migrations()) == (line, status, before)
    assert sql("SELECT * FROM note") == [(7,)]
    assert not (tmp_path / "backups").exists()


def test_migrate_backs_up_the_embedded_database_once_and_first(dependency, run, tmp_path):
    dependency.write("0003", "RunSQL('UPDATE note SET id = id + 1')", after="0002")
    for _ in range(2):
        assert run("migrate --skip-checks") == 0
    assert sql("SELECT * FROM note") == [(8, "default")]
    copies = list(tmp_path.glob("backups/*"))
    assert len(copies) == SQLITE
    for copy in copies:
        with zipfile.ZipFile(copy) as archive:
            assert archive.read("tables/note.jsonl") == b'["id"]\n[7]\n'


def test_other_commands_upgrade_only_the_embedded_database(dependency, run, tmp_path):
    status = run("check_files --skip-checks")
    assert status == 0 if SQLITE else "needs an upgrade" in status
    assert (["csp", "0002"] in applied_migrations()) == SQLITE
    assert len(list(tmp_path.glob("backups/*"))) == SQLITE


@pytest.mark.parametrize(
    "steps",
    [
        "squash backup",
        "migrate backup squash delete_replaced",
        "squash migrate delete_replaced backup",
        "squash migrate delete_replaced drop_replaces backup",
    ],
)
@pytest.mark.one_database
def test_a_squash_in_a_dependency_backs_up_and_restores(dependency, steps, tmp_path):
    actions = {
        "backup": lambda: back_up(tmp_path / "backup.zip"),
        "migrate": lambda: call_command("migrate", verbosity=0),
    }
    for step in steps.split():
        (actions.get(step) or getattr(dependency, step))()
    assert restored_notes(tmp_path / "backup.zip") == [(7, "default")]
    assert ["csp", "0001_squashed"] in applied_migrations()


def test_a_squash_does_not_hide_migrations_that_cannot_be_replayed(dependency, tmp_path):
    dependency.squash()
    newer = [["csp", name] for name in ("0001", "0002", "0003", "0001_squashed")]
    assert Schema(newer).unknown() == "csp.0003"
    dependency.delete_replaced()
    with pytest.raises(Refusal, match=r"csp\.0001"):
        back_up(tmp_path / "backup.zip")


def test_a_table_that_two_models_share_keeps_every_column(dependency, tmp_path):
    moved = CREATE.replace("Note", "Moved")
    dependency.write("0003", f"SeparateDatabaseAndState([], [{moved}])", after="0002")
    call_command("migrate", verbosity=0)
    sql("UPDATE note SET text = 'kept'")
    back_up(tmp_path / "backup.zip")
    dependency.write("0004", "SeparateDatabaseAndState([], [DeleteModel('Moved')])", after="0003")
    assert restored_notes(tmp_path / "backup.zip") == [(7, "kept")]


def test_files_are_found_in_a_table_that_todays_models_lack(dependency, settings, tmp_path):
    key = uuid.uuid4()
    fields = {
        "key": f"UUIDField(default={key.hex!r})",
        "original": "TextField(default='lost.mp4')",
        **dict.fromkeys(["playable", "poster"], "TextField(default='')"),
        **dict.fromkeys(["trim_start", "trim_end"], "FloatField(null=True)"),
    }
    added = [f"AddField('Note', {name!r}, models.{field})" for name, field in fields.items()]
    dependency.write("0002", *added, after="0001")
    call_command("migrate", verbosity=0)
    lost = settings.MEDIA_ROOT / "cases" / key.hex / "lost.mp4"
    assert back_up(tmp_path / "backup.zip") == [lost]
