"""Restoring a backup into an empty installation: all of it, or nothing."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from textwrap import shorten

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.core.management.commands import migrate
from django.db import DataError, IntegrityError, connection, transaction

from accounts.audit.recording import Kind, record
from accounts.mail.outbox import give_up_after_restore
from common.errors import Refusal
from common.files import atomic_write
from common.limits import MIB
from common.progress import ProgressReporter, no_report
from endoquiz.backups import tables
from endoquiz.backups.layout import MEDIA, SECRET, Contents, table_member, too_new
from endoquiz.backups.schema import Models, Schema, applied_migrations
from endoquiz.backups.writing import LEFT_OUT
from endoquiz.database import migration_lock

# These have rows in an installation that was only started, or where a sign-in was tried.
DISPOSABLE = {
    "accounts_auditevent",
    "auth_permission",
    "axes_accessattempt",
    "django_content_type",
    *LEFT_OUT,
}
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
CONTENT_ERRORS = (KeyError, TypeError, ValueError, ValidationError, IntegrityError)


def restore(source: Path, report: ProgressReporter = no_report) -> Contents:
    with _opened(source) as archive, migration_lock():
        contents = Contents.read(archive)
        schema = Schema(contents.migrations)
        if unknown := schema.unknown():
            raise too_new(unknown)
        _check_empty()
        files = _files_to_unpack(archive, contents)
        # SQLite changes a schema within a transaction only while foreign keys are off.
        with (
            _undone_on_failure() as new_files,
            connection.constraint_checks_disabled(),
            transaction.atomic(),
        ):
            _drop_schema()
            schema.create()
            _load_tables(archive, contents, schema.models(), report)
            # Django's own command, since ours would back up what was just loaded.
            call_command(migrate.Command(), verbosity=0, skip_checks=True)
            give_up_after_restore()
            made = datetime.fromisoformat(contents.created_at)
            record(Kind.RESTORED, f"the backup of {made:%Y-%m-%d %H:%M} UTC")
            for path, member in files.items():
                report(len(new_files), len(files), "Files")
                _unpack(archive, member, path)
                new_files.append(path)
            with atomic_write(settings.DATA_DIR / "secret") as draft:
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
    except (*ZIP_ERRORS, *CONTENT_ERRORS) as error:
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
    """Refuse a database with any migration, table or view that is not ours, or with any data."""
    schema = Schema(applied_migrations())
    models = schema.models()
    found = schema.unknown() or ", ".join(
        table
        for table in connection.introspection.table_names(include_views=True)
        if table != "django_migrations"
        if table not in models or (table not in DISPOSABLE and models[table]._base_manager.exists())
    )
    if found:
        raise Refusal(
            f"This installation already holds data ({shorten(found, 80)}), which a restore would "
            "overwrite. Point ENDOQUIZ_DATA at a new folder, and DATABASE_URL, if set, at an empty "
            "database."
        )


def _drop_schema() -> None:
    """Drop the tables that an earlier command set up, since the backup's schema may be older."""
    with connection.schema_editor() as editor:
        for table in connection.introspection.table_names():
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})


def _load_tables(
    archive: zipfile.ZipFile, contents: Contents, models: Models, report: ProgressReporter
) -> None:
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
        except (DataError, IntegrityError) as error:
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
    target.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(target) as draft, archive.open(member) as source, draft.open("wb") as file:
        shutil.copyfileobj(source, file)


def _crc(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while piece := file.read(MIB):
            crc = zlib.crc32(piece, crc)
    return crc
