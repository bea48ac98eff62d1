"""Running jobs, recording how they end, and recovering those of killed workers."""

import logging
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db import InterfaceError, OperationalError, connection
from django.db.models import F
from django.utils import timezone

from common.errors import Refusal
from jobs.attempt import Attempt, Postponed, Superseded
from jobs.batches import insert_rows
from jobs.models import UNFINISHED, Job, JobQuerySet, State, Worker
from jobs.queue import wake_workers
from jobs.registry import HANDLERS, Step, load_handlers

logger = logging.getLogger(__name__)

MAX_INTERRUPTIONS = 10
KEEP_ENDED = timedelta(days=30)


def run_next(jobs: JobQuerySet | None = None) -> bool:
    """Run the first of `jobs` that is ready. False if none is."""
    load_handlers()
    while job := (Job.objects.all() if jobs is None else jobs).ready().first():
        if attempt := Attempt.claim(job):
            with attempt.leased():
                try:
                    _run(attempt)
                except Superseded:
                    attempt.requeue()
            return True
    return False


def _run(attempt: Attempt) -> None:
    job = attempt.job
    try:
        steps = HANDLERS[job.kind](attempt, **job.arguments)
    except (Superseded, OperationalError, InterfaceError):
        # With the database away or full, nothing can be recorded. The sweep requeues the job.
        raise
    except Postponed:
        attempt.postpone()
    except Refusal as refusal:
        _end(attempt, str(refusal))
    except OSError as error:
        _end(attempt, f"Storage error: {error.strerror or error}.")
        logger.warning("Job %s (%s) failed: %s", job.pk, job.kind, error)
    except Exception as error:
        _end(attempt, f"Unexpected {type(error).__name__}: {error}")
        # Titles name cases, and no erasure reaches a log.
        logger.exception("Job %s (%s) failed", job.pk, job.kind)
    else:
        if steps is None:
            _end(attempt)
        else:
            _fan_out(attempt, steps)


def _end(attempt: Attempt, error: str = "") -> None:
    parent = Job.objects.filter(pk=attempt.job.parent_id or 0)
    with attempt.committing():
        attempt.update(
            state=State.FAILED if error else State.DONE,
            error=error,
            note=attempt.warning,
            holds_lock=False,
            ended_at=timezone.now(),
        )
        parent.update(done=F("done") + 1)
    # Only after the commit: two last steps would each see the other still running.
    resume_parents(parent)


def _fan_out(attempt: Attempt, steps: Sequence[Step]) -> None:
    job = attempt.job
    fields, rows = _rows_of(steps, job)  # before the lock is taken, as there may be thousands
    with attempt.committing():
        insert_rows(Job, fields, rows)
        attempt.update(
            state=State.WAITING if steps else State.QUEUED,
            stage=job.stage + 1,
            interruptions=0,
            done=0,
            total=len(steps),
            note="",
            sent_at=None,
        )
    wake_workers()


def _rows_of(steps: Sequence[Step], parent: Job) -> tuple[list[str], list[list[Any]]]:
    """Return the names of a job's fields, and the steps' values as the database takes them."""
    fields = [field for field in Job._meta.concrete_fields if not field.primary_key]
    jobs = (
        Job(**vars(step), subject=parent.subject, parent=parent, depth=parent.depth + 1)
        for step in steps
    )
    rows = [
        [field.get_db_prep_save(getattr(job, field.attname), connection) for field in fields]
        for job in jobs
    ]
    return [field.name for field in fields], rows


def resume_parents(jobs: JobQuerySet) -> None:
    """Queue again those of `jobs` whose steps have all ended."""
    for job in jobs.filter(state=State.WAITING):
        if not job.steps.filter(state__in=UNFINISHED).exists():
            Job.objects.filter(pk=job.pk, state=State.WAITING, stage=job.stage).update(
                state=State.QUEUED, done=0, total=0
            )


def sweep() -> None:
    now = timezone.now()
    expired = Job.objects.filter(state=State.RUNNING, leased_until__lt=now)
    if expired.exists():
        expired.filter(interruptions__gte=MAX_INTERRUPTIONS - 1).update(
            state=State.FAILED,
            holds_lock=False,
            note="",
            ended_at=now,
            error=f"Interrupted {MAX_INTERRUPTIONS} times. Check the server's memory and disk.",
        )
        expired.update(state=State.QUEUED, interruptions=F("interruptions") + 1, sent_at=None)
    resume_parents(Job.objects.all())
    wake_workers()


def delete_old_jobs() -> None:
    long_ago = timezone.now() - KEEP_ENDED
    Job.objects.filter(parent=None, ended_at__lt=long_ago).delete()
    Worker.objects.filter(seen_at__lt=long_ago).delete()
