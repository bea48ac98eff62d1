"""Making a stored file's playable copy again, after a trim or under a new mask."""

from pathlib import Path

from django.db import DatabaseError

from accounts.audit import recording as audit
from cases.editing.services import lock_media
from cases.marks.schema import at_pace
from cases.marks.services import request_following
from cases.models import Collection, Kind, Media
from cases.rebuilds import request_rebuild
from common.errors import Refusal
from jobs.attempt import Attempt, Superseded
from jobs.isolation import isolated
from jobs.models import Job
from jobs.queue import enqueue, outdate
from jobs.registry import Step

# What a `Media` takes from the `MediaFacts` of its playable copy.
MEDIA_FIELDS = (
    "kind",
    "playable",
    "poster",
    "width",
    "height",
    "frame_rate",
    "duration",
    "mask",
    "field",
)


def request_trim(media: Media, start: float | None, end: float | None) -> None:
    if media.kind != Kind.VIDEO:
        raise Refusal("Only a clip can be trimmed.")
    _queue_conversion(media, f"Trimming {media.case.name}", start or None, end)


def request_reconversion(media: Media) -> Job:
    """Queue the making of a playable copy from its original, under its present trim."""
    return _queue_conversion(media, f"Converting {media.case.name}", **latest_trim(media))


def _queue_conversion(media: Media, title: str, start: float | None, end: float | None) -> Job:
    arguments = {"case_id": media.case_id, "media_id": media.pk, "start": start, "end": end}
    step = Step("trim", title, arguments)
    return enqueue(step, subject=media.collection.subject, lock=_trim_lock(media))


def latest_trim(media: Media) -> dict[str, float | None]:
    """Return the start and end that the clip will have once its queued trims are done."""
    for queued in (
        Job.objects.unfinished().filter(kind="trim", lock=_trim_lock(media)).order_by("-pk")
    ):
        if queued.arguments.get("media_id", media.pk) == media.pk:
            return {name: queued.arguments[name] for name in ("start", "end")}
    return {"start": media.trim_start, "end": media.trim_end}


def _trim_lock(media: Media) -> str:
    return f"case:{media.case_id}"


def retimed(seconds: float, old_start: float | None, new_start: float | None) -> float:
    """Return where a moment of the playable copy lies once the trim starts elsewhere."""
    return round(seconds + (old_start or 0) - (new_start or 0), 6)


def request_masking(collection: Collection) -> Job:
    """Queue the conversion of every file that has a `pending_mask`."""
    step = Step("masks", "Applying masks", {"collection_id": collection.pk})
    return enqueue(step, subject=collection.subject)


def is_masking(collection: Collection) -> bool:
    return Job.objects.unfinished().filter(kind="masks", subject=collection.subject).exists()


def masking_steps(collection: Collection) -> list[Step]:
    """Return a step for each waiting file: first those that exams and quizzes may need."""
    files = collection.media.filter(pending_mask__isnull=False)
    files = files.order_by("draft", "-case__patient__reserved", "duration", "pk")
    return [
        Step("mask", f"Masking {name}", {"media_id": pk})
        for pk, name in files.values_list("pk", "case__name")
    ]


def apply_mask(job: Attempt, media: Media) -> None:
    """Convert a file under its pending mask. One that fails becomes a draft, so no quiz waits."""
    try:
        while media.pending_mask and not _convert(job, media, media.trim_start, media.trim_end):
            pass
    except (Superseded, DatabaseError):
        raise
    except Exception:
        with job.committing():
            lock_media(media)
            if media.pending_mask and not media.draft:
                media.draft = True
                media.save(update_fields=["draft"])
                why = "1 file, which could not be masked"
                audit.record(
                    audit.Kind.UNPUBLISHED, why, collection=media.collection, case=media.case
                )
                media.collection.bump_bank_version()
        raise


def trim(job: Attempt, media: Media, start: float | None, end: float | None) -> None:
    """Re-encode the playable copy. The original stays whole, so a trim can be undone."""
    while not _convert(job, media, start, end, rebuild=True):
        pass


def _convert(
    job: Attempt, media: Media, start: float | None, end: float | None, rebuild: bool = False
) -> bool:
    """Make the copies under the newest mask. False if the trim or the mask changed meanwhile."""
    from cases.media.masks import remove_outdated
    from cases.media.playback import remake_playable

    if not media.original_path.is_file():
        raise Refusal("Its original is missing from the media folder. Restore a backup.")
    basis, mask = _basis(media), media.pending_mask or media.mask
    facts, pace = isolated(
        remake_playable, media.original_path, media.folder, start, end, media.frame_rate, mask
    )
    with job.committing():
        lock_media(media)  # a key frame may have been set while the clip was encoded
        if _basis(media) != basis:
            return False
        former_copy, was_pending = media.folder / media.playable, bool(media.pending_mask)
        if media.key_time is not None:
            media.key_time = round(retimed(media.key_time, media.trim_start, start) * pace, 6)
            if not 0 <= media.key_time <= facts.duration:
                media.key_time = None
                job.warning = "The key frame lay outside the trim. Choose a new one."
        media.trim_start, media.trim_end = start and start * pace, end and end * pace
        media.marks = at_pace(media.marks, pace)
        media.pending_mask = None
        for name in MEDIA_FIELDS:
            setattr(media, name, getattr(facts, name))
        timed = "trim_start", "trim_end", "key_time", "marks"
        media.save(update_fields=[*timed, "pending_mask", *MEDIA_FIELDS])
        request_following(media)
        if rebuild:
            request_rebuild(media.collection)
        if was_pending:
            if not media.draft:  # it may be about to read a description that goes now
                outdate(Job.objects.filter(subject=media.collection.subject, kind="rebuild"))
            # Under the lock, so that the copies under a still newer mask are not taken.
            remove_outdated(_derived_files(media), media.mask)
    if former_copy != media.playable_path:  # a picture's channels had been taken for a clip
        former_copy.unlink(missing_ok=True)
    return True


def _basis(media: Media) -> tuple[object, ...]:
    return media.pending_mask, media.mask, media.trim_start, media.trim_end


def _derived_files(media: Media) -> list[Path]:
    kinds = "playable", "poster", "survey", "mosaic", "description", "baselines"
    found = (path for kind in kinds for path in media.folder.glob(f"{kind}*"))
    return [path for path in found if path != media.original_path]
