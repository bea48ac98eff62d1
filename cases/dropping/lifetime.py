"""Finding, locking, emptying and expiring drops."""

from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from cases.models import Drop, DroppedFile, DropState
from common.errors import Conflict
from jobs.hiding import PURGE
from jobs.queue import enqueue
from jobs.registry import Step

KEPT_FOR = timedelta(days=7)  # after the last change


def current_drops() -> QuerySet[Drop]:
    return Drop.objects.filter(touched_at__gt=timezone.now() - KEPT_FOR)


def lock_open(drop: Drop) -> None:
    """Lock a drop that can still be changed, and read it afresh. Call in a transaction."""
    if not Drop.objects.filter(pk=drop.pk, state=DropState.OPEN).update(touched_at=timezone.now()):
        raise Conflict("These files have been imported or discarded meanwhile.")
    drop.refresh_from_db()


def delete_files(files: Iterable[DroppedFile]) -> None:
    """Delete the rows, and queue the removal of their folders and of what the database freed."""
    gone = list(files)
    DroppedFile.objects.filter(pk__in=[file.pk for file in gone]).delete()
    names = [file.folder.relative_to(settings.MEDIA_ROOT).as_posix() for file in gone]
    # The job of endoquiz/erasure, which lies above this package. Its rewrite is needed here too:
    # paths name patients, and corrections move rows between pages, past `secure_delete`.
    step = Step("remove_folders", "Removing dropped files from the disk", {"names": names})
    enqueue(step, lock=PURGE)


@transaction.atomic
def discard_drop(drop: Drop) -> None:
    if not (found := Drop.objects.select_for_update().filter(pk=drop.pk).first()):
        return
    if found.job and not found.job.finished:
        raise Conflict("These files are just being imported. Try again once that has ended.")
    _delete(found)


def expire_drops() -> None:
    expired = Drop.objects.filter(touched_at__lte=timezone.now() - KEPT_FOR)
    for pk in list(expired.values_list("pk", flat=True)):
        with transaction.atomic():
            if drop := expired.select_for_update().filter(pk=pk).first():
                _delete(drop)


def _delete(drop: Drop) -> None:
    if drop.state != DropState.DONE:
        delete_files(drop.files.all())
    drop.delete()
