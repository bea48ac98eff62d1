"""Setting a file's marks."""

from django.db import transaction

from cases.editing.services import lock_media
from cases.marks.paths import copy_frames, digest, drawn_frame, marks_of, unfollowed
from cases.marks.schema import checked_marks, to_document
from cases.models import Collection, Media
from common.errors import Conflict, Refusal
from jobs.models import Job
from jobs.queue import enqueue
from jobs.registry import Step


def marks_revision(media: Media) -> str:
    """Return a token for the marks and for the copy on whose frames an editor draws."""
    return digest(media.marks, media.checksum, media.frame_rate, media.trim_start)


@transaction.atomic
def set_marks(media: Media, marks: object, revision: str | None = None) -> None:
    """Replace a file's marks with a list of `schema.Mark` dictionaries, and queue their following.

    With a `revision`, refuse if the marks or the trim have changed since. Idempotent.
    """
    checked = checked_marks(marks)
    lock_media(media)
    if to_document(checked) == media.marks:
        return
    if revision is not None and revision != marks_revision(media):
        raise Conflict("This file's marks or its trim have been changed elsewhere.")
    # Without a trim at the end, the copy ends where the original does.
    if media.trim_end is None:
        for number, mark in enumerate(checked, 1):
            if drawn_frame(media, mark) >= copy_frames(media).stop and mark not in marks_of(media):
                raise Refusal(f"Mark {number} lies after the end of the clip.")
    media.marks = to_document(checked)
    media.save(update_fields=["marks"])
    request_following(media)


def request_following(media: Media) -> None:
    """Queue the following of any marks that lack a path. The handler is in retrieval/tasks.py."""
    if unfollowed(media):
        step = Step("follow_marks", "Following marks through a clip", {"media_id": media.pk})
        enqueue(step, subject=media.collection.subject, lock=_lock(media))


def is_following(media: Media) -> bool:
    return Job.objects.unfinished().filter(lock=_lock(media)).exists()


def _lock(media: Media) -> str:
    return f"marks:{media.pk}"


def request_all_following(collection: Collection) -> None:
    for media in collection.media.filter(marks__isnull=False):
        request_following(media)
