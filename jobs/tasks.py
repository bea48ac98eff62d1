from celery import shared_task
from django.db import connection

from jobs import hiding
from jobs.attempt import Attempt
from jobs.models import Job
from jobs.registry import CLEANUPS, handler
from jobs.running import run_next

CLEANUPS.append(hiding.resume_purges)


@shared_task(name="jobs.run")
def run(job_id: int) -> None:
    """Run the job, then whatever else is ready, so that no job depends on its own message."""
    try:
        run_next(Job.objects.filter(pk=job_id, depth=0))
        while run_next():
            pass
    finally:
        connection.close()


@handler(hiding.PURGE)
def purge(job: Attempt) -> None:
    hiding.purge_discarded()
