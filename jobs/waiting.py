"""Waiting for a job in a command, with or without a worker."""

import sys
import threading
import time
from contextlib import suppress

from django.db import Error, connection

from common.errors import Refusal
from jobs.isolation import default_threads
from jobs.models import Job, JobQuerySet, State, Worker
from jobs.running import run_next, sweep

PAUSE_SECONDS = 0.2


def wait_for(job: Job) -> None:
    """Show progress on standard error until the job ends. Refuse if it failed."""
    # Jobs on the same subject may hold the lock that this one needs.
    related = Job.objects.filter(subject=job.subject)
    ended = threading.Event()
    # Other threads cannot see rows that the caller has not committed.
    inline = connection.in_atomic_block
    fallbacks = [
        threading.Thread(target=_fallback_worker, args=[related, ended], daemon=True)
        for _ in range(0 if inline else default_threads())
    ]
    for thread in fallbacks:
        thread.start()
    shown, shown_at = "", 0.0
    try:
        job.refresh_from_db()
        while not job.finished:
            if time.monotonic() - shown_at > 1:
                shown_at = time.monotonic()
                sweep()
                if (line := _progress_line(job)) != shown:
                    print(shown := line, file=sys.stderr, flush=True)
            if not (inline and run_next(related)):
                time.sleep(PAUSE_SECONDS)
            job.refresh_from_db()
    except Job.DoesNotExist:
        raise Refusal(f"{job.title}: stopped, as its subject was erased meanwhile.") from None
    finally:
        ended.set()
    # A job that a fallback worker has begun would otherwise be cut off when the command exits.
    for thread in fallbacks:
        thread.join()
    for step in job.steps.filter(state=State.FAILED):
        print(f"{step.title}: {step.error}", file=sys.stderr)
    if job.note:
        print(job.note, file=sys.stderr)
    if job.state == State.FAILED:
        raise Refusal(f"{job.title}: {job.error}")


def _fallback_worker(jobs: JobQuerySet, ended: threading.Event) -> None:
    while not ended.is_set():
        # The waiting thread meets the same database error, and reports it.
        with suppress(Error):
            if Worker.any_alive():
                ended.wait(2)
            elif run_next(jobs):
                continue
        ended.wait(PAUSE_SECONDS)
    connection.close()


def _progress_line(job: Job) -> str:
    count = f"{job.done} of {job.total}" if job.total else ""
    return " · ".join(part for part in (job.title, job.note, count) if part)
