from typing import Any

from django import template
from django.db.models import Count

from cases.models import Collection
from courses.models import Course

register = template.Library()


@register.inclusion_tag("courses/_collection_access.html", takes_context=True)
def collection_access(context: template.RequestContext, collection: Collection) -> dict[str, Any]:
    """Say who can reach the collection, and offer to restrict it or assign it to a course."""
    assigned = Course.objects.filter(group__collection=collection).select_related("owner")
    taught = list(Course.objects.taught_by(context["user"]))
    courses = list(assigned.annotate(trainee_count=Count("group__user")).order_by("name"))
    return {
        "collection": collection,
        "courses": courses,
        "taught": taught,
        "assignable": [course for course in taught if course not in courses],
    }
