"""Queueing rebuilds and recalibrations. Their handlers are in endoquiz/tasks.py."""

from cases.models import Collection
from jobs.models import Job
from jobs.queue import enqueue
from jobs.registry import Step

RECALIBRATION_DELAY_SECONDS = 120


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
