from cases.models import Collection, User
from jobs.models import Job, JobQuerySet
from jobs.status import with_failures


def visible_jobs(user: User) -> JobQuerySet:
    """An admin sees every job, an instructor those of the collections that they manage."""
    jobs = with_failures(Job.objects.all())
    if user.is_admin:
        return jobs
    return jobs.filter(subject__in=[row.subject for row in Collection.objects.managed_by(user)])
