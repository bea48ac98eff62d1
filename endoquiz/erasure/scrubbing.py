"""Clearing the data folder of what an erasure has removed from the tables."""

import os
import re
import time
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Q

from common.files import discard, is_scratch, remove, remove_abandoned_scratch
from jobs.batches import give_way
from jobs.hiding import PURGE
from jobs.models import Job
from jobs.queue import enqueue
from jobs.registry import Step

JOB_KIND = "remove_folders"
# These grow to millions of rows, and hold no name or typed text. Large ones are not rewritten.
NAMELESS_TABLES = {
    "accounts_auditevent",
    "difficulty_casedifficulty",
    "difficulty_rating",
    "difficulty_ratingcount",
    "quiz_answer",
    "quiz_frozendifficulty",
    "quiz_item",
    "ratings_readingitem",
}
LARGE_TABLE_ROWS = 20_000
_FEW_FRAMES = 1000
_TEMPFILE_NAME = re.compile(r"tmp[a-z0-9_]{8}(\.upload.*)?")


def request_scrub(folders: Iterable[Path] = ()) -> None:
    """Remove the folders once the transaction commits, and queue the rest."""
    names = [folder.relative_to(settings.MEDIA_ROOT).as_posix() for folder in folders]
    # The job does it all again, as we may be killed first. It outlives any collection's jobs.
    enqueue(Step(JOB_KIND, "Removing erased data from the disk", {"names": names}), lock=PURGE)

    def scrub_now() -> None:
        remove_files(names)
        _empty_log()

    transaction.on_commit(scrub_now, robust=True)


def erased_since(moment: datetime) -> bool:
    """Return whether an erasure may have been committed since then."""
    return Job.objects.filter(Q(ended_at=None) | Q(ended_at__gte=moment), kind=JOB_KIND).exists()


def remove_files(names: Iterable[str]) -> None:
    discard(Path(settings.MEDIA_ROOT, name) for name in names)
    remove_leftovers()


def remove_leftovers() -> None:
    """Remove the temporary files of killed processes, which may be copies of anything."""
    temporary = Path(settings.DATA_DIR, "tmp")
    # Release 1 kept its temporary files loose. Behind a link, such names may be another program's.
    for path in () if temporary.is_symlink() else temporary.glob("tmp*"):
        if _TEMPFILE_NAME.fullmatch(path.name):
            remove(path)
    for parent, folders, files in os.walk(settings.DATA_DIR, followlinks=True):
        scratch = {name for name in (*folders, *files) if is_scratch(Path(name))}
        if scratch:
            remove_abandoned_scratch(Path(parent))
            folders[:] = set(folders) - scratch


def rewrite_database() -> None:
    """Rewrite the embedded database's tables and empty its log, which waits for any backup.

    `secure_delete` blanks a deleted row, but not a copy left behind when it moved between pages.
    VACUUM would remove those too, but keeps every writer out until the whole file is rewritten.
    """
    for table in connection.introspection.table_names() if _can_scrub() else ():
        if not (table in NAMELESS_TABLES and _is_large(table)):
            began = time.monotonic()
            _rewrite_table(table)
            give_way(time.monotonic() - began)
    while not _empty_log():
        time.sleep(1)


def _is_large(table: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT 1 FROM {table} LIMIT 1 OFFSET {LARGE_TABLE_ROWS}")
        return bool(cursor.fetchone())


def _rewrite_table(table: str) -> None:
    """Empty a table and fill it again, in one transaction.

    With foreign keys off, SQLite empties it by freeing all its pages and those of its indexes,
    and `secure_delete` blanks them whole. The copy is kept in memory.
    """
    name = connection.ops.quote_name(table)
    with connection.constraint_checks_disabled(), connection.cursor() as cursor:
        cursor.execute("PRAGMA temp_store = MEMORY")
        try:
            with transaction.atomic():
                cursor.execute(f"CREATE TEMP TABLE kept AS SELECT * FROM {name}")
                cursor.execute(f"DELETE FROM {name}")
                cursor.execute(f"INSERT INTO {name} SELECT * FROM temp.kept")
                cursor.execute("DROP TABLE temp.kept")
        finally:
            cursor.execute("PRAGMA temp_store = DEFAULT")


def _empty_log() -> bool:
    """Truncate SQLite's write-ahead log. False if a reader still needs it."""
    if not _can_scrub():
        return True
    with connection.cursor() as cursor:
        # This does the copying, and keeps no writer out.
        busy, frames, copied = cursor.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        if busy or frames - copied > _FEW_FRAMES:
            return False
        (timeout,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        # While it waits for readers it keeps writers out.
        cursor.execute("PRAGMA busy_timeout = 300")
        try:
            busy, _, _ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {timeout}")
    return not busy


def _can_scrub() -> bool:
    return connection.vendor == "sqlite" and not connection.in_atomic_block
