"""Making a stored file's playable copy again, as after a trim."""

from cases.editing.services import lock_media
from cases.models import Kind, Media
from cases.rebuilds import request_rebuild
from common.errors import Refusal
from jobs.attempt import Attempt
from jobs.isolation import isolated
from jobs.models import Job
from jobs.queue import enqueue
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
    if end is not None and end <= (start or 0):
        raise Refusal("The end must come after the start.")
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


def trim(job: Attempt, media: Media, start: float | None, end: float | None) -> None:
    """Re-encode the playable copy. The original stays whole, so a trim can be undone."""
    from cases.media.playback import remake_playable

    former_copy = media.playable_path
    facts, pace = isolated(
        remake_playable, media.original_path, media.folder, start, end, media.frame_rate, media.mask
    )
    with job.committing():
        lock_media(media)  # a key frame may have been set while the clip was encoded
        if media.key_time is not None:
            media.key_time = round(retimed(media.key_time, media.trim_start, start) * pace, 6)
            if not 0 <= media.key_time <= facts.duration:
                media.key_time = None
                job.warning = "The key frame lay outside the trim. Choose a new one."
        media.trim_start, media.trim_end = start and start * pace, end and end * pace
        for name in MEDIA_FIELDS:
            setattr(media, name, getattr(facts, name))
        media.save(update_fields=["trim_start", "trim_end", "key_time", *MEDIA_FIELDS])
        request_rebuild(media.collection)
    if former_copy != media.playable_path:  # a picture's channels had been taken for a clip
        former_copy.unlink(missing_ok=True)
