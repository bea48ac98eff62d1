"""Notices of what is waiting for someone, on pages that they visit anyway."""

from typing import Any

from django import template

from common.web.pages import paginate
from courses.models import Course
from courses.records import disputes
from courses.services import unmanaged_collections

register = template.Library()


@register.inclusion_tag("courses/_instructor_notices.html", takes_context=True)
def instructor_notices(context: template.RequestContext, course: Course) -> dict[str, Any]:
    """Say what keeps the course's instructors from running it, however that came about."""
    others = Course.objects.exclude(pk=course.pk)
    unmanaged = [
        (each, others.filter(owner=each.owner_id, group__collection=each).count())
        for each in (unmanaged_collections(course) if course.owner.teaches else ())
    ]
    return {"user": context["user"], "course": course, "unmanaged": unmanaged}


@register.inclusion_tag("courses/flags/_notices.html", takes_context=True)
def flag_notices(context: template.RequestContext) -> dict[str, Any]:
    """Tell a manager of flags that await a reply, and a trainee of replies to theirs."""
    user = context["user"]
    return {"awaiting": disputes.awaiting_reply(user), "replies": disputes.new_replies(user)}


@register.inclusion_tag("courses/flags/_own.html", takes_context=True)
def own_flags(context: template.RequestContext) -> dict[str, Any]:
    request, user = context.request, context["user"]
    page = paginate(request, disputes.own_disputes(user), 10)
    return {"page": page, "flags": disputes.as_shown(user, page)}
