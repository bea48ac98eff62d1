"""Large changes that show at once, though they are written in many short transactions.

What is added goes under a hidden row, which one last update shows. What is removed is hidden by one
update, and purged afterwards. So a kill at any moment leaves only hidden rows, which a job purges.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from django.apps import apps
from django.conf import settings
from django.db import Error, IntegrityError, connection, models, transaction
from django.db.models import CASCADE, PROTECT, RESTRICT, ForeignObjectRel, QuerySet
from filelock import FileLock

from common.errors import Conflict
from jobs.batches import in_batches
from jobs.models import Job
from jobs.registry import Step

PURGE = "purge"  # the job's kind, and the lock of every job that purges
FEW_ROWS = 2000  # a request purges up to this many itself
_PURGE_ATTEMPTS = 5

Row = TypeVar("Row", bound="Hideable")


class Presence(models.TextChoices):
    SHOWN = "shown"
    STAGED = "staged"  # being filled
    DISCARDED = "discarded"  # waiting to be purged


class ShownManager(models.Manager[Row]):
    def get_queryset(self) -> QuerySet[Row]:
        return super().get_queryset().filter(presence=Presence.SHOWN)


class Hideable(models.Model):
    """A row that owns all that refers to it. Its default manager must be a `ShownManager`."""

    presence = models.CharField(
        max_length=10,
        choices=Presence,
        default=Presence.SHOWN,
        db_default=Presence.SHOWN,
        editable=False,
    )

    class Meta:
        abstract = True

    def after_purge(self) -> None:
        """Delete what only its rows kept in use. Called in the transaction that deletes it."""


@contextmanager
def staged(create: Callable[[], Row]) -> Iterator[Row]:
    """Yield a new, hidden row. Fill it in batches, and `show` it. Otherwise it is discarded."""
    if connection.in_atomic_block:  # the caller's transaction already makes it all or nothing
        with transaction.atomic():
            yield _set(create(), Presence.STAGED)
        return
    lock = None
    try:
        with transaction.atomic():
            row = _set(create(), Presence.STAGED)
            (lock := _writers_lock(row)).acquire()
        try:
            yield row
        finally:
            with suppress(Error):  # the database is full or away, so the clean-up must do it
                if _itself(row).filter(presence=Presence.STAGED).exists():
                    discard(row)
                    purge_if_small(row)
    finally:
        if lock:
            _release(lock)


def require_staged(row: Hideable, otherwise: str) -> None:
    """Lock a staged row for this transaction, or raise a conflict if it has been discarded."""
    if not _itself(row).filter(presence=Presence.STAGED).update(presence=Presence.STAGED):
        raise Conflict(otherwise)


def show(row: Hideable, otherwise: str) -> None:
    require_staged(row, otherwise)
    _set(row, Presence.SHOWN)


@transaction.atomic
def discard(row: Hideable) -> None:
    """Hide the row for good, and queue its purge."""
    _set(row, Presence.DISCARDED)
    _queue_purge()


def is_purging() -> bool:
    """Return whether anything that was discarded is still in the tables."""
    return bool(_hidden(Presence.DISCARDED))


def resume_purges() -> None:
    """Queue the purge of what was abandoned, and of what a failed job has left."""
    discard_abandoned()
    if is_purging() and not Job.objects.unfinished().filter(lock=PURGE).exists():
        _queue_purge()


def discard_abandoned() -> None:
    """Discard the staged rows whose writer was killed, or that came with a backup."""
    for row in _hidden(Presence.STAGED):
        with suppress(OSError):  # its writer has the lock, or the disk is full
            (lock := _writers_lock(row)).acquire()
            try:
                # Its writer may have shown it just before letting go.
                if _itself(row).filter(presence=Presence.STAGED).exists():
                    discard(row)
            finally:
                _release(lock)


def purge_discarded() -> None:
    discard_abandoned()
    while rows := _hidden(Presence.DISCARDED):
        purge(rows[0])


def purge_if_small(*discarded: Hideable) -> None:
    """Purge the rows now, unless that would keep their user waiting. Their job then does."""
    found: set[tuple[type[models.Model], Any]] = set()
    for rows in chain(*(_children_first(_itself(row)) for row in discarded)):
        found.update((rows.model, pk) for pk in rows.values_list("pk", flat=True)[: FEW_ROWS + 1])
        if len(found) > FEW_ROWS:
            return
    for row in discarded:
        purge(row)


def purge(row: Hideable) -> None:
    """Delete a discarded row and all that depends on it, in short transactions. Idempotent."""
    for _ in range(_PURGE_ATTEMPTS - 1):
        # A request that began before the row was hidden may yet add to what depends on it.
        with suppress(IntegrityError):
            return _purge(row)
    return _purge(row)


def _purge(row: Hideable) -> None:
    itself = _itself(row).filter(presence=Presence.DISCARDED)
    for rows in _children_first(itself):
        ids = list(rows.values_list("pk", flat=True))
        # The few go singly: deleting one class has the database search every answer.
        for batch in in_batches(ids, min(100, 1 + len(ids) // 20)):
            with transaction.atomic():
                if not itself.select_for_update(no_key=True).exists():  # two purges take turns
                    return
                rows.model._base_manager.filter(pk__in=batch).only("pk").delete()
                if rows is itself:
                    row.after_purge()


def _children_first(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    """Yield what depends on the rows, from the leaves up, and last the rows themselves."""
    if rows.exists():
        for relation, referring in referring_to(rows):
            # One half of a pair, as an item's answer, goes with the other.
            if relation.on_delete in (CASCADE, PROTECT, RESTRICT) and not relation.one_to_one:
                yield from _children_first(referring)
        yield rows


def referring_to(rows: QuerySet[Any]) -> Iterator[tuple[ForeignObjectRel, QuerySet[Any]]]:
    """Yield each foreign key to the rows' table, with those that refer to them by it."""
    relations = [
        field
        for field in rows.model._meta.get_fields(include_hidden=True)
        if isinstance(field, ForeignObjectRel) and not field.many_to_many
    ]
    for relation in relations:
        table: Any = relation.related_model
        yield (
            relation,
            table._base_manager.filter(**{f"{relation.field.name}__in": rows}).order_by(),
        )


def _queue_purge() -> None:
    from jobs.queue import enqueue  # it loads Celery, and models import this module

    enqueue(Step(PURGE, "Deleting what was undone or erased"), lock=PURGE)


def _hidden(presence: Presence) -> list[Hideable]:
    tables = [model for model in apps.get_models() if issubclass(model, Hideable)]
    return [row for table in tables for row in table._base_manager.filter(presence=presence)]


def _itself(row: Hideable) -> QuerySet[Any]:
    return type(row)._base_manager.filter(pk=row.pk)


def _set(row: Row, presence: Presence) -> Row:
    _itself(row).update(presence=presence)
    row.presence = presence
    return row


def _writers_lock(row: Hideable) -> FileLock:
    """Return the lock that a staged row's writer holds. The system frees that of a killed one."""
    name = f".{row._meta.db_table}-{row.pk}.lock"
    return FileLock(Path(settings.MEDIA_ROOT, name), blocking=False)


def _release(lock: FileLock) -> None:
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()
