"""Making a backup while the server runs."""

import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import UUIDField
from django.utils import timezone

from accounts.audit.recording import Kind, record
from cases.models import Collection
from common.errors import Refusal
from common.files import atomic_write
from common.progress import ProgressReporter, no_report
from endoquiz.backups import tables
from endoquiz.backups.layout import MEDIA, SECRET, Contents, table_member
from endoquiz.backups.schema import Models, Schema, applied_migrations
from endoquiz.database import has_pending_migrations
from jobs.hiding import Presence, is_purging, purge_discarded

# Who is signed in, which workers run and what was asked in the last hour is true only of the
# installation that they came from.
LEFT_OUT = {"django_session", "jobs_worker", "accounts_mailrequest"}
ATTEMPTS = 3
ERASABLE_TABLES = (
    "cases_user",
    "cases_collection",
    "cases_case",
    "cases_media",
    "ratings_round",
    "ratings_reading",
)
FILE_COLUMNS = ("key", "trim_start", "trim_end", "original", "playable", "poster")


def back_up(target: Path, report: ProgressReporter = no_report) -> list[Path]:
    """Write the database and the media. Return the cases' files that were already missing."""
    if target.is_dir() or (target.exists() and target.stat().st_size):
        raise Refusal(f"{target} already exists. Give the backup a new name.")
    if not target.parent.is_dir():
        raise Refusal(f"There is no folder {target.parent}.")
    if target.resolve().is_relative_to(settings.MEDIA_ROOT):
        raise Refusal("A backup cannot be written into the media folder.")
    up_to_date = not (has_pending_migrations() or Schema(applied_migrations()).unknown())
    with atomic_write(target) as draft:
        for _ in range(ATTEMPTS):
            if up_to_date:
                purge_discarded()  # or the backup would keep what is already erased
            with _new_archive(draft) as archive:
                with _snapshot():
                    migrations, models = _current_schema()
                    rows = _add_tables(archive, models, report)
                    needed, erasable = _case_files(models), _erasable(models)
                    keys, unpurged = _folder_keys(models), up_to_date and is_purging()
                added = _add_media(archive, keys, report)
                Contents(timezone.now().isoformat(), migrations, rows, len(added)).write(archive)
            # After a trim, rows and files disagree. After an erasure, a restore would undo it.
            now = _case_files(models)
            trimmed = any(now.get(path, trim) != trim for path, trim in needed.items())
            hidden = Collection.with_hidden.filter(presence=Presence.DISCARDED)
            erased = (up_to_date and hidden.exists()) or erasable - _erasable(models)
            if not (unpurged or erased or trimmed):
                return sorted(needed.keys() - added)
        raise Refusal("Cases kept changing while the backup was made. Try again later.")


def back_up_before_upgrade() -> Path:
    """Save the database alone, since migrations leave the media as they are."""
    now = timezone.now()
    upgrade_backups_folder().mkdir(exist_ok=True)
    target = upgrade_backups_folder() / f"before-upgrade-{now:%Y%m%d-%H%M%S}.zip"
    with atomic_write(target) as draft, _new_archive(draft) as archive, _snapshot():
        migrations, models = _current_schema()
        rows = _add_tables(archive, models, no_report)
        Contents(now.isoformat(), migrations, rows, files=0).write(archive)
    return target


def record_backup(detail: str) -> bool:
    """Add a finished backup to the audit log, and return whether that was possible.

    A backup must also work on a database that is full, read-only or not yet upgraded.
    """
    try:
        with transaction.atomic():
            record(Kind.BACKED_UP, detail)
    except DatabaseError:
        return False
    return True


def upgrade_backups_folder() -> Path:
    return Path(settings.DATA_DIR) / "backups"


def _new_archive(path: Path) -> zipfile.ZipFile:
    path.touch(mode=0o600)  # It is as sensitive as the data folder.
    archive = zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    archive.writestr(SECRET, settings.SECRET_KEY)
    return archive


@contextmanager
def _snapshot() -> Iterator[None]:
    """Open a read-only snapshot: every query sees the same moment, and no writer waits."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield
            return
        # On SQLite, `atomic` is set up to take the write lock.
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _current_schema() -> tuple[list[list[str]], Models]:
    if not (migrations := applied_migrations()):
        raise Refusal("The database is empty. Check ENDOQUIZ_DATA and DATABASE_URL.")
    schema = Schema(migrations)
    if unknown := schema.unknown():
        raise Refusal(f"The database belongs to a newer EndoQuiz ({unknown}). Use that one.")
    return migrations, schema.models()


def _add_tables(
    archive: zipfile.ZipFile, models: Models, report: ProgressReporter
) -> dict[str, int]:
    rows = {}
    for done, table in enumerate(sorted(models.keys() - LEFT_OUT)):
        report(done, len(models), "Tables")
        with archive.open(table_member(table), "w", force_zip64=True) as member:
            rows[table] = tables.dump(models[table], member)
    return rows


def _case_files(models: Models) -> dict[Path, tuple[float | None, float | None]]:
    """Map each case's files to their trim, from whichever tables have the file columns."""
    return {
        Path(settings.MEDIA_ROOT, "cases", key.hex, name): (start, end)
        for model in models.values()
        if {field.name for field in model._meta.concrete_fields}.issuperset(FILE_COLUMNS)
        for key, start, end, *names in model._base_manager.values_list(*FILE_COLUMNS)
        for name in names
        if name
    }


def _erasable(models: Models) -> set[tuple[str, int]]:
    return {
        (table, pk)
        for table in models.keys() & ERASABLE_TABLES
        for pk in models[table]._base_manager.values_list("pk", flat=True)
    }


def _folder_keys(models: Models) -> set[str]:
    """Return the names that rows give to folders in cases/ and incoming/."""
    return {
        key.hex
        for model in models.values()
        if any(field.name == "key" and isinstance(field, UUIDField) for field in model._meta.fields)
        for key in model._base_manager.values_list("key", flat=True)
    }


def _add_media(archive: zipfile.ZipFile, keys: set[str], report: ProgressReporter) -> set[Path]:
    root, added = Path(settings.MEDIA_ROOT), set()
    # An import moves files from incoming/ to cases/. In this order they are in one or the other.
    for folder in sorted(root.iterdir(), key=lambda path: path.name != "incoming"):
        paths = _files_in(folder)
        if folder.name in ("cases", "incoming"):
            # No erasure could find the files of a case that is not in the tables.
            paths = [path for path in paths if path.relative_to(folder).parts[0] in keys]
        for done, path in enumerate(paths):
            report(done, len(paths), f"Files in {folder.name}")
            name = MEDIA + path.relative_to(root).as_posix()
            with (
                suppress(FileNotFoundError),
                path.open("rb") as file,
                archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member,
            ):
                shutil.copyfileobj(file, member)
                added.add(path)
    return added


def _files_in(folder: Path) -> list[Path]:
    """List the files below a folder, less the hidden ones that `atomic_write` is writing."""
    paths = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(paths)
