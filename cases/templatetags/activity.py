from typing import Any

from django import template

from cases.models import Collection
from jobs.models import Worker
from jobs.status import needing_attention

register = template.Library()


@register.inclusion_tag("cases/activity/_activity.html", name="activity")
def activity_context(collection: Collection) -> dict[str, Any]:
    """Return the collection's running and failed jobs. The tag polls while any runs."""
    # Recalibration is routine and changes nothing that a page is waiting for.
    jobs = list(needing_attention(collection.subject).exclude(kind="recalibrate", error="")[:5])
    busy = any(not job.finished for job in jobs)
    stalled = busy and all(job.state == "queued" for job in jobs) and not Worker.any_alive()
    return {"collection": collection, "jobs": jobs, "busy": busy, "stalled": stalled}
