"""Notices of what is waiting for someone, on pages that they visit anyway."""

from typing import Any

from django import template

from courses.models import Course
from courses.services import unmanaged_collections

register = template.Library()


@register.inclusion_tag("courses/_instructor_notices.html", takes_context=True)
def instructor_notices(context: template.RequestContext, course: Course) -> dict[str, Any]:
    """Say what keeps the course's instructor from running it, however that came about."""
    others = Course.objects.exclude(pk=course.pk)
    unmanaged = [
        (each, others.filter(owner=each.owner_id, group__collection=each).count())
        for each in (unmanaged_collections(course) if course.owner.teaches else ())
    ]
    return {"user": context["user"], "course": course, "unmanaged": unmanaged}
