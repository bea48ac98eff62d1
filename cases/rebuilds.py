"""Queueing rebuilds and recalibrations. Their handlers are in endoquiz/tasks.py."""

from cases.models import Collection
from jobs.models import Job, JobQuerySet
from jobs.queue import enqueue
from jobs.registry import Step
from jobs.waiting import wait_for

RECALIBRATION_DELAY_SECONDS = 120
MOSAICS = "mosaics"  # the kind of the job that follows a rebuild, in retrieval/mosaic_cache.py


def request_rebuild(collection: Collection) -> Job:
    """Queue a rebuild, in the transaction that changes cases, labels, parameters or ratings."""
    step = Step("rebuild", "Finding similar cases and difficulty", {"collection_id": collection.pk})
    return enqueue(step, subject=collection.subject, lock=collection.subject)


def request_recalibration(collection: Collection) -> Job:
    """Queue a recalibration after an answer. The delay lets one run take in many answers."""
    step = Step("recalibrate", "Learning from trainees' answers", {"collection_id": collection.pk})
    return enqueue(
        step, subject=collection.subject, lock=collection.subject, delay=RECALIBRATION_DELAY_SECONDS
    )


def latest_rebuild(collection: Collection) -> Job:
    return Job.objects.filter(subject=collection.subject, kind="rebuild").latest("pk")


def unfinished_mosaics(subject: str) -> JobQuerySet:
    return Job.objects.unfinished().filter(subject=subject, kind=MOSAICS)


def wait_for_rebuild(rebuild: Job) -> None:
    """Wait in a command for a rebuild and for the mosaics after it, as no worker may be running."""
    wait_for(rebuild)
    for job in unfinished_mosaics(rebuild.subject).order_by("pk"):
        wait_for(job)
