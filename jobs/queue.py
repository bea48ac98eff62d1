"""Enqueueing and retrying jobs, and waking workers."""

import logging
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from common.errors import Conflict
from jobs.broker import app
from jobs.models import LEASE, Job, JobQuerySet, State, Worker
from jobs.registry import Step

logger = logging.getLogger(__name__)

# A woken worker thread keeps going until the queue is empty, so a few messages wake them all.
MESSAGES_AT_ONCE = 32
LAST_DEPTH = 100  # jobs are taken by depth, and no step lies this deep


def enqueue(
    step: Step, *, subject: str = "", lock: str = "", delay: float = 0, can_wait: bool = False
) -> Job:
    """Queue a job as part of the current transaction, or reuse an equal one not yet begun.

    Jobs that share a lock take effect in order, so of those only the last of its kind is reused.
    One that `can_wait` comes after all other work, even what is queued later, and so do its steps.
    """
    now = timezone.now()
    due_at = now + timedelta(seconds=delay)
    pending = Job.objects.filter(
        subject=subject, state=State.QUEUED, kind=step.kind, stage=0, attempt=0, parent=None
    )
    reusable = pending.filter(lock=lock).order_by("-pk")[:1] if lock else pending
    duplicate = next((job for job in reusable if job.arguments == step.arguments), None)
    if duplicate and now + timedelta(seconds=5) < duplicate.due_at <= due_at:
        return duplicate
    # The update locks the row, so no worker can start that job before our changes commit.
    if duplicate and pending.filter(pk=duplicate.pk).update(due_at=min(duplicate.due_at, due_at)):
        job = duplicate
    else:
        depth = LAST_DEPTH if can_wait else 0
        job = Job.objects.create(
            **vars(step), subject=subject, lock=lock, due_at=due_at, depth=depth
        )
    if not delay:
        transaction.on_commit(wake_workers, robust=True)
    return job


def retry(job: Job) -> None:
    """Run a failed job again from its start. A failed step is redone through its whole job."""
    while job.parent:
        job = job.parent
    with transaction.atomic():
        restarted = Job.objects.filter(pk=job.pk, state__in=(State.DONE, State.FAILED)).update(
            state=State.QUEUED,
            stage=0,
            attempt=F("attempt") + 1,
            interruptions=0,
            done=0,
            total=0,
            note="",
            error="",
            dismissed=False,
            sent_at=None,
            ended_at=None,
        )
        if not restarted:
            raise Conflict("This job is still running. Try again once it has ended.")
        job.steps.all().delete()
        transaction.on_commit(wake_workers, robust=True)


def outdate(jobs: JobQuerySet) -> None:
    """Make the running ones begin their stage again, and commit nothing from what they had read."""
    jobs.filter(state=State.RUNNING).update(outdated=True)


def wake_workers() -> None:
    """Send messages for ready jobs that have had none lately. The sweep repeats lost ones."""
    if not Worker.any_alive():
        return
    now = timezone.now()
    first = Job.objects.ready().values_list("pk", "sent_at")[:MESSAGES_AT_ONCE]
    unsent = [pk for pk, sent_at in first if not sent_at or sent_at < now - LEASE]
    try:
        for pk in unsent:
            app.send_task("jobs.run", [pk], retry=False)
    except Exception as error:  # each transport has errors of its own
        logger.warning("The broker cannot be reached, so jobs wait: %s", error)
    else:
        Job.objects.filter(pk__in=unsent, state=State.QUEUED).update(sent_at=now)
