"""One worker's lease on one job."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import F
from django.utils import timezone

from jobs.models import LEASE, Job, JobQuerySet, State

POSTPONEMENT = timedelta(seconds=2)

in_job = ContextVar("in_job", default=False)  # whether this thread is running a job


class Superseded(Exception):
    """The attempt may write no more: its lease ran out, or its job is outdated or deleted."""


class Postponed(Exception):
    """Raised by a handler that gives way to another job. Its stage runs again shortly."""


class Attempt:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.stage = job.stage
        self.warning = ""  # shown with the ended job: it worked, but the user should know this
        self._reported_at = 0.0

    @classmethod
    def claim(cls, job: Job) -> "Attempt | None":
        """Take a queued job, unless another worker was quicker or its lock is held."""
        unchanged = Job.objects.filter(pk=job.pk, state=State.QUEUED, attempt=job.attempt)
        try:
            with transaction.atomic():
                claimed = unchanged.update(
                    state=State.RUNNING,
                    attempt=F("attempt") + 1,
                    holds_lock=True,
                    outdated=False,
                    leased_until=timezone.now() + LEASE,
                )
        except IntegrityError:
            return None
        job.attempt += 1
        return cls(job) if claimed else None

    @property
    def _row(self) -> JobQuerySet:
        return Job.objects.filter(pk=self.job.pk, state=State.RUNNING, attempt=self.job.attempt)

    def update(self, **fields: Any) -> None:
        """Renew the lease and write `fields`, unless the attempt is superseded."""
        current = self._row.filter(outdated=False)
        if not current.update(leased_until=timezone.now() + LEASE, **fields):
            raise Superseded

    def requeue(self) -> None:
        """Give the job back, to run its present stage again."""
        self._row.update(state=State.QUEUED, sent_at=None)

    def postpone(self) -> None:
        """Give the job back with its lock, to run its present stage again after a pause."""
        later = timezone.now() + POSTPONEMENT
        self._row.update(
            state=State.QUEUED, holds_lock=False, due_at=later, sent_at=None, done=0, total=0
        )

    def report(self, done: int, total: int, note: str = "") -> None:
        if time.monotonic() - self._reported_at > 0.5:
            self._reported_at = time.monotonic()
            self.update(done=done, total=total, note=note)

    @contextmanager
    def committing(self) -> Iterator[None]:
        """Open a transaction that only the current attempt can enter. Keep it short."""
        with transaction.atomic():
            self.update()
            yield

    @contextmanager
    def leased(self) -> Iterator[None]:
        """Keep renewing the lease from another thread."""
        ended = threading.Event()

        def renew() -> None:
            # Also while outdated, so that the next attempt does not run beside this one.
            while not ended.wait(LEASE.total_seconds() / 5):
                with suppress(DatabaseError):
                    self._row.update(leased_until=timezone.now() + LEASE)
                connection.close()

        threading.Thread(target=renew, daemon=True).start()
        token = in_job.set(True)
        try:
            yield
        finally:
            in_job.reset(token)
            ended.set()
