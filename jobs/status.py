"""Queries for showing running and failed jobs."""

from django.db.models import Count, Exists, OuterRef, Q

from jobs.models import UNFINISHED, Job, JobQuerySet, State


def with_failures(jobs: JobQuerySet) -> JobQuerySet:
    """Return top-level jobs, newest first, each with its number of `failed_steps`."""
    failed_steps = Count("steps", filter=Q(steps__state=State.FAILED))
    return jobs.filter(parent=None).annotate(failed_steps=failed_steps).order_by("-pk")


def needing_attention(subject: str) -> JobQuerySet:
    """Return unfinished jobs, and failures that are neither dismissed nor replaced by a rerun."""
    jobs = Job.objects.filter(subject=subject, parent=None)
    later = jobs.filter(kind=OuterRef("kind"), title=OuterRef("title"), pk__gt=OuterRef("pk"))
    failed = (Q(state=State.FAILED) | Q(failed_steps__gt=0)) & Q(dismissed=False)
    return with_failures(jobs).filter(Q(state__in=UNFINISHED) | failed & ~Exists(later))


def dismiss(job: Job) -> None:
    """Stop calling attention to an ended job. One that has been retried meanwhile is left alone."""
    Job.objects.filter(pk=job.pk).exclude(state__in=UNFINISHED).update(dismissed=True)
