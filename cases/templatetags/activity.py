from typing import Any

from django import template

from cases.models import Collection
from jobs.models import Worker
from jobs.status import needing_attention

register = template.Library()


def activity_context(collection: Collection) -> dict[str, Any]:
    # Recalibration is routine and changes nothing that a page is waiting for.
    jobs = list(needing_attention(collection.subject).exclude(kind="recalibrate", error="")[:5])
    busy = any(not job.finished for job in jobs)
    stalled = busy and all(job.state == "queued" for job in jobs) and not Worker.any_alive()
    return {"collection": collection, "jobs": jobs, "busy": busy, "stalled": stalled}


@register.inclusion_tag("cases/activity/_activity.html")
def activity(collection: Collection) -> dict[str, Any]:
    """The collection's running and failed jobs, kept up to date while any runs."""
    return activity_context(collection)
