"""Restoring a backup into an empty installation: all of it, or nothing."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from cases.core.drafts import written
from cases.core.limits import MIB
from endoquiz.backups import tables
from endoquiz.backups.layout import MEDIA, SECRET, Contents, table_member, too_new
from jobs.core.progress import Report, no_report
from jobs.core.refusal import Refusal

# Everything that people enter hangs on a user or a collection.
TELLING_TABLES = ("cases_user", "cases_collection")
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
NONSENSE = (KeyError, TypeError, ValueError, ValidationError, IntegrityError)


def restore(source: Path, report: Report = no_report) -> Contents:
    with _opened(source) as archive, FileLock(settings.DATA_DIR / "migrate.lock"):
        contents = Contents.read(archive)
        migrations = [(app, name) for app, name in contents.migrations]
        if tables.unknown_migrations(migrations):
            raise too_new()
        _check_empty()
        files = _files_to_unpack(archive, contents)
        # SQLite changes a schema within a transaction only while foreign keys are off.
        with (
            _undone_on_failure() as new_files,
            connection.constraint_checks_disabled(),
            transaction.atomic(),
        ):
            _drop_schema()
            _migrate_to(migrations)
            _load_tables(archive, contents, migrations, report)
            call_command("migrate", verbosity=0, skip_checks=True)
            for path, member in files.items():
                report(len(new_files), len(files), "Files")
                _unpack(archive, member, path)
                new_files.append(path)
            with written(settings.DATA_DIR / "secret") as draft:
                draft.touch(mode=0o600)
                draft.write_bytes(archive.read(SECRET))
    return contents


@contextmanager
def _opened(source: Path) -> Iterator[zipfile.ZipFile]:
    if not source.is_file():
        raise Refusal(f"There is no file {source}.")
    try:
        with zipfile.ZipFile(source) as archive:
            yield archive
    except (*DAMAGE, *NONSENSE) as error:
        raise Refusal(
            f"{source} is damaged, truncated or not a backup ({error}). Nothing was changed."
        ) from error


@contextmanager
def _undone_on_failure() -> Iterator[list[Path]]:
    new_files: list[Path] = []
    try:
        yield new_files
    except BaseException:
        for path in new_files:
            path.unlink()
        raise


def _check_empty() -> None:
    applied = tables.applied_migrations()
    models = tables.models_after(applied)
    if tables.unknown_migrations(applied) or any(
        models[table]._base_manager.exists() for table in TELLING_TABLES if table in models
    ):
        raise Refusal(
            "This installation already holds data, which a restore would overwrite. "
            "Point ENDOQUIZ_DATA at a new folder, and DATABASE_URL, if set, at an empty database."
        )


def _drop_schema() -> None:
    """Any command leaves today's schema behind, but the backup's may be older."""
    applied = tables.applied_migrations()
    with connection.schema_editor() as editor:
        for model in tables.models_after(applied).values():
            if not model._meta.auto_created:
                editor.delete_model(model)
    if applied:
        MigrationRecorder(connection).flush()


def _migrate_to(migrations: list[tuple[str, str]]) -> None:
    executor = MigrationExecutor(connection)
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    plan = [step for step in everything if (step[0].app_label, step[0].name) in migrations]
    executor.migrate(migrations, plan)


def _load_tables(
    archive: zipfile.ZipFile, contents: Contents, migrations: list[tuple[str, str]], report: Report
) -> None:
    models = tables.models_after(migrations)
    # Rows that a migration made are in the backup too.
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(models)))
    if connection.vendor == "postgresql":
        # Rows refer to later ones, and a migration may have made the checks immediate.
        with connection.cursor() as cursor:
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")
    for done, (table, rows) in enumerate(contents.rows.items()):
        report(done, len(contents.rows), "Tables")
        try:
            with archive.open(table_member(table)) as member:
                if tables.load(models[table], member) != rows:
                    raise ValueError(f"rows of {table} are missing")
        except DataError as error:
            raise Refusal(f"This database cannot hold a value in {table}: {error}") from error
    connection.check_constraints()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)


def _files_to_unpack(archive: zipfile.ZipFile, contents: Contents) -> dict[Path, zipfile.ZipInfo]:
    root, files = Path(settings.MEDIA_ROOT), {}
    members = [member for member in archive.infolist() if member.filename.startswith(MEDIA)]
    if len(members) != contents.files:
        raise ValueError("files are missing")
    for member in members:
        path = root / member.filename.removeprefix(MEDIA)
        if ".." in path.relative_to(root).parts:
            raise ValueError("it names a file outside the media folder")
        # The files are there already after an interrupted restore, or a change of database alone.
        if not path.exists():
            files[path] = member
        elif _crc(path) != member.CRC:
            raise Refusal(
                f"A restore would overwrite {path}, which differs from the backup's. "
                "Point ENDOQUIZ_DATA at a new folder."
            )
    return files


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    with written(target) as draft, archive.open(member) as source, draft.open("wb") as file:
        shutil.copyfileobj(source, file)


def _crc(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while piece := file.read(MIB):
            crc = zlib.crc32(piece, crc)
    return crc
