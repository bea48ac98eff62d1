"""Recovery from killed workers and lost messages."""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from jobs.models import Job, State, Worker
from jobs.queue import wake_workers
from jobs.running import resume_parents

MAX_INTERRUPTIONS = 10
KEEP_ENDED = timedelta(days=30)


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


def forget_old_jobs() -> None:
    long_ago = timezone.now() - KEEP_ENDED
    Job.objects.filter(parent=None, ended_at__lt=long_ago).delete()
    Worker.objects.filter(seen_at__lt=long_ago).delete()
