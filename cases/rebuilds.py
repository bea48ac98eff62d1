"""Queueing rebuilds, the jobs that follow them, and recalibrations. See endoquiz/tasks.py."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from cases.models import Collection
from jobs.models import Job, JobQuerySet, State
from jobs.queue import enqueue, wake_workers
from jobs.registry import Step
from jobs.waiting import wait_for

RECALIBRATION_DELAY_SECONDS = 120
# What no quiz needs follows a rebuild's switch, in jobs of these kinds and titles.
STATISTICS, MOSAICS = "statistics", "mosaics"
FOLLOW_UPS = {
    STATISTICS: "Computing the dashboard's statistics",
    MOSAICS: "Making mosaics for the atlas",
}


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


def unfinished_rebuilds(collection: Collection) -> JobQuerySet:
    return Job.objects.unfinished().filter(subject=collection.subject, kind="rebuild")


def request_follow_up(kind: str, collection: Collection, can_wait: bool = False) -> None:
    """Queue one of FOLLOW_UPS, unless it is queued. It has its own lock, so no rebuild waits."""
    queued = follow_ups(kind, collection.subject).filter(state=State.QUEUED, stage=0)
    if queued.update(due_at=timezone.now()):  # it may have been postponed for this very rebuild
        transaction.on_commit(wake_workers, robust=True)
    else:
        step = Step(kind, FOLLOW_UPS[kind], {"collection_id": collection.pk})
        enqueue(step, subject=collection.subject, lock=f"{kind}:{collection.pk}", can_wait=can_wait)


def follow_ups(kind: str, subject: str) -> JobQuerySet:
    return Job.objects.filter(subject=subject, kind=kind)


def follow_up_of(rebuild: Job, kind: str) -> Job | None:
    """Return the job of that kind which completes a rebuild that is done, if it needed one."""
    outlasted = Q(ended_at=None) | Q(ended_at__gte=rebuild.created_at)
    jobs = follow_ups(kind, rebuild.subject).filter(outlasted, created_at__lte=rebuild.ended_at)
    return jobs.order_by("pk").last()


def wait_for_rebuild(rebuild: Job, kinds: Iterable[str] = FOLLOW_UPS) -> None:
    """Wait in a command for a rebuild and for what follows it, as no worker may be running."""
    wait_for(rebuild)
    for kind in kinds:
        if job := follow_up_of(rebuild, kind):
            wait_for(job)
